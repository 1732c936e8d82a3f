"""The puppet with one more step, {"stream": [SHAPE, COUNT]}: that many chunks of 21 characters, flat out."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from tests.support import puppet

CHUNK_CHARACTERS = 21
# The chunks that each shape repeats.
SHAPES = {
    "paragraph": ["chunk {:06} of text "],
    "code": ["item_{:06} = f(1.5)\n"],
    "markdown": [
        "## Section {:06}..\n\n",
        *["chunk {:06} of text "] * 8,
        "**{:06}** and `x`.\n\n",
        *["- item {:06} listed\n"] * 3,
        "\n```python\n# {:06}.\n",
        *["item_{:06} = f(1.5)\n"] * 5,
        "# {:06} is it.\n```\n\n",
    ],
}


def chunk(shape, number):
    cycle = SHAPES[shape]
    return cycle[number % len(cycle)].format(number)


class Streamer(puppet.Turn):
    def stream(self, order):
        shape, count = order
        for number in range(count):
            self.say(chunk(shape, number))


if __name__ == "__main__":
    puppet.Turn = Streamer
    puppet.main()
