"""The puppet, with its steps in a file, so that messages and tasks read as a person would write them.

The file maps a phrase of a message to steps, or a task's title to the steps of each stage.
"""

import json
import re
import sys
from pathlib import Path

from tests.support import puppet


class Turn(puppet.Turn):
    def steps(self):
        parts = json.loads(Path(sys.argv[1]).read_text())
        if found := re.findall(r"^Task \w+, (\w+), round \d+: (.*)", self.text, re.MULTILINE):
            stage, title = found[-1]
            return next(steps[stage] for phrase, steps in parts["tasks"].items() if phrase in title)
        return next((steps for phrase, steps in parts["chats"].items() if phrase in self.text), None)

    def mcp(self, call):
        while "same call again" in puppet.call_tool(*call).partition("{")[0]:
            pass

    def shell(self, command):
        import subprocess

        subprocess.run(command, shell=True, check=True, stdin=subprocess.DEVNULL, capture_output=True)


if __name__ == "__main__":
    puppet.Turn = Turn
    puppet.main()
