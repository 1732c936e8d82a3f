"""The limits that the manual states, each with a text of any size that is otherwise in order."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas

from timon_lab.client.templates import prompts_for
from timon_lab.daemon.automations.inbound import payload_of
from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.daemon.outside.placeholders import render
from timon_lab.daemon.plugins.manifest import MANIFEST, parse_manifest, read_contents
from timon_lab.daemon.skills.allowed_tools import split_entries
from timon_lab.daemon.skills.folders import read_limited
from timon_lab.daemon.toolservers.snippets import read_snippet
from timon_lab.daemon.workflows.document import Unreadable, read_document
from timon_lab.model.automations import Notify
from timon_lab.model.errors import TimonError


@dataclass(frozen=True)
class Limit:
    most: int
    read: Callable[[str], object]
    text: Callable[[int], str]
    far: int | None = None
    """A size well past it, if not that of the largest request."""

    def refusal(self, text):
        try:
            self.read(text)
        except (TimonError, Unreadable, ValueError) as error:
            return str(error)
        return None


def _padded(start, end=""):
    return lambda size: start.ljust(size - len(end), "a") + end


def _nested(depth):
    return "[" * depth + "1" + "]" * depth


def _from_file(name, read):
    def read_text(text):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "host.py").touch()
            Path(folder, name).write_text(text)
            read(Path(folder, name))

    return read_text


FRAME = pandas.DataFrame({"a": ["x"]})
PLUGIN = 'id = "a"\napi_version = 10\n#'
LIMITS = {
    "skill file": Limit(2 * 2**20, _from_file("SKILL.md", read_limited), _padded("")),
    "skill's allowed-tools": Limit(50_000, split_entries, _padded("")),
    "tool rule": Limit(4000, ToolRule.parse, _padded("Bash(", ")")),
    "map template": Limit(1_000_000, lambda text: prompts_for(FRAME, text), _padded("{a}")),
    "map template's widths": Limit(
        1_000_000, lambda text: prompts_for(FRAME, text), "{{a:{}}}".format, 10**12
    ),
    "placeholders' template": Limit(50_000, lambda text: Notify(title="a", body=text), _padded("")),
    "placeholders' values": Limit(200_000, lambda text: render("{a}", {"a": text}), _padded("")),
    "workflow": Limit(100_000, read_document, _padded("description: ")),
    "workflow's depth": Limit(20, read_document, _nested, 49_000),
    "webhook body's depth": Limit(64, lambda text: payload_of(text.encode(), "json"), _nested, 490_000),
    "server snippet": Limit(200_000, read_snippet, _padded('{"a": {"url": "', '"}}')),
    "server snippet's command": Limit(
        10_000, lambda text: read_snippet(f'{{"command": "{text}"}}', "a"), _padded(""), 190_000
    ),
    "plugin manifest's dots": Limit(100, parse_manifest, lambda size: PLUGIN + "." * size, 60_000),
    "plugin manifest": Limit(
        64_000,
        _from_file(MANIFEST, lambda path: read_contents(path.parent)),
        _padded(PLUGIN),
    ),
}
