"""Generated arguments, changed so that they name no program, address or path but the run's own."""

import json
import re
import sys

from tests.support.notes_server import COMMAND
from tests.support.puppets import PUPPET

PATHS = ("cwd", "folder", "path")


class Tamer:
    def __init__(self, folder, url):
        """`url` is that of a mock."""
        self._folder = folder
        self._everywhere = {"backend": "demo", "reader_backend": "demo", "url": url}
        self._by_noun = {
            "project": {"setup": "true", "check": "true"},
            "trigger": {"command": "true"},
            "backend": {"name": "demo", "command": PUPPET},
            "notebook": {"source": "1 + 1", "new_source": "1 + 2"},
            "plugin": {"package": "absent"},
            "server": {
                **dict.fromkeys(("issuer", "page", "address"), url),
                "command": COMMAND,
                "env": {"NOTES_KEY": "a-dummy-key"},
                "text": json.dumps({"command": sys.executable, "args": COMMAND[1:]}),
            },
        }

    def pinned(self, path):
        """The arguments that are run or connected to, at any depth, with the only value that each gets."""
        return self._everywhere | self._by_noun.get(path.split("/")[1], {})

    def __call__(self, path, value, key=None):
        if value is not None and key in (pinned := self.pinned(path)):
            return pinned[key]
        if isinstance(value, bytes):
            return b"not JSON " + value
        if isinstance(value, dict):
            return {self(path, name): self(path, each, name) for name, each in value.items()}
        if isinstance(value, list):
            return [self(path, each, key) for each in value]
        if not isinstance(value, str):
            return value
        text = re.sub(r"^(\s*)([/~])", r"\1_\2", value).replace("..", "._").replace("://", ":_/")
        return f"{self._folder}/{text}" if key in PATHS else text
