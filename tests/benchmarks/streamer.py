"""The puppet with two more steps, which write chunks of 21 characters:

{"stream": [SHAPE, COUNT]}   flat out
{"stamped": [COUNT, RATE]}   each with its number and the time, at a rate per second or else flat out
"""

import sys
import time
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

    def stamped(self, order):
        count, rate = order
        start = time.monotonic()
        for number in range(count):
            if rate:
                time.sleep(max(0, start + number / rate - time.monotonic()))
            self.say(f"c{number:05}:{time.time() * 1000:.0f}" + (" " if (number + 1) % 10 else "\n\n"))


if __name__ == "__main__":
    puppet.Turn = Streamer
    puppet.main()
