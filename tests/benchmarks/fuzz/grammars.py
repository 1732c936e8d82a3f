"""The parsers that Timon has of its own, each with the pieces that its texts are made of."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import pandas

from timon_lab.client.templates import prompts_for
from timon_lab.daemon.agents import exports
from timon_lab.daemon.agents.credentials import without_secrets
from timon_lab.daemon.automations import filters
from timon_lab.daemon.automations.inbound import payload_of
from timon_lab.daemon.automations.schedules import Cron
from timon_lab.daemon.backends.profiles.gemini import _without_imports
from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.daemon.kanban.mentions import mentioned_names
from timon_lab.daemon.missions.leeway import LOOKING, Leeway
from timon_lab.daemon.missions.policy import Policy, decide
from timon_lab.daemon.notebooks.headings import _fetching
from timon_lab.daemon.outside import placeholders
from timon_lab.daemon.outside.addresses import checked_url
from timon_lab.daemon.plugins.manifest import parse_manifest
from timon_lab.daemon.reads.opening import opened_paths
from timon_lab.daemon.skills import lint, shelf
from timon_lab.daemon.toolservers import placeholders as references
from timon_lab.daemon.toolservers.snippets import read_snippet
from timon_lab.daemon.workflows import conditions, source, templates
from timon_lab.daemon.workflows.definition import read_definition
from timon_lab.model.automations import TriggerFilter
from timon_lab.model.errors import TimonError
from timon_lab.model.moments import parse_moment
from timon_lab.model.tools import ToolCall
from timon_lab.notebook.magics import SQL_PARAMETER

# Every parser gets these too. Half a character is left out: no surface lets one in.
ODD = (
    "a",
    " ",
    "\n",
    "1",
    "\\",
    '"',
    "'",
    "\t",
    "\r",
    "\0",
    "é",
    "²",
    "İ",
    "\xa0",
    "\u2028",
    "😀",
    "\x1b[1m",
)
FOLDER = Path("/nowhere/shop")
RULES = [
    "Bash(git log *)",
    "Bash(rm * -rf *)",
    "Edit(docs/**/*.md)",
    "Read(~/.ssh)",
    "WebFetch(*.example.org)",
]
FRAME = pandas.DataFrame({"a": ["x", None], "n": [1, -2], "f": [0.5, float("inf")], "l": [[1], []]})
PAYLOAD = {"a": {"a": [1, None, "{a}"]}, "input": {"a": "x"}}


@dataclass(frozen=True)
class Parser:
    read: Callable[[str], object]
    own_pieces: str
    """Separated by `¦`."""
    openings: tuple[str, ...] = ()
    """What a text starts with, to get far into the parser."""
    longest: int = 1_000_000
    """The most characters that reach it. A million stands in where only a request's size bounds it."""
    endings: tuple[str, ...] = ("", "a")

    @property
    def pieces(self):
        return [*self.own_pieces.split("¦"), *ODD]

    def __call__(self, text):
        with suppress(TimonError):
            self.read(text)


def _skill(text):
    content = shelf.parse(text)
    content.document.without({"hooks"})
    return [each.text for each in content.document.fields]


def _skill_lint(text):
    return list(lint._header_departures(shelf.parse(text).document, "sums"))


def _judge(rules, text):
    rules = list(map(ToolRule.parse, rules))
    leeway = Leeway(FOLDER, "run", LOOKING, "/nowhere/own")
    for call in (
        ToolCall(id="1", tool="Bash", kind="shell", command=text),
        ToolCall(id="1", tool="WebFetch", kind="fetch", url=text),
        ToolCall(id="1", tool="Edit", kind="edit", paths=[text]),
        ToolCall(id="1", tool=text),
    ):
        for allowed, denied in ((rules, ()), ((), rules)):
            decide(call, Policy("ask", allowed, denied, (), FOLDER, FOLDER / "scratch", leeway=leeway))


def _placeholders(text):
    placeholders.render_prompt(text, PAYLOAD, "a test")
    placeholders.mark_outside(text)
    templates.missing(text, PAYLOAD)
    templates.as_value([text], PAYLOAD)
    templates.as_marked(text, text, PAYLOAD, "a test")


def _workflow(text):
    read_definition.cache_clear()
    source.renamed(text, {"a": "b"})


def _condition(text):
    for test in conditions.TESTS:
        for settings in ({"value": text}, {"value": text, test: 1}, {"value": [1.5], test: text}):
            # The performer makes this a TimonError.
            with suppress(ValueError):
                conditions.holds(settings)


def _cron(text):
    cron = Cron.checked(text, "Europe/Paris")
    return cron.words, next(cron.runs(datetime(2026, 3, 1, tzinfo=UTC)), None)


def _filter(text):
    filters.holds(filters.checked(TriggerFilter(field="a", op="regex", value=text[:500])), text)
    filters.checked(TriggerFilter(field=text[:200], op="equals", value="a"))


def _delivery(text):
    payload_of(text.encode(), "application/x-www-form-urlencoded")


SKILL = (
    "---\n¦...\n¦description:¦name: ¦allowed-tools: ¦a:¦a: b\n¦tools: a\n¦: ¦>¦|¦#¦- "
    "¦<!--¦-->¦```¦![¦Bash(¦(¦)¦[¦]¦,¦\n\n¦===¦{¦&a¦*a",
    ("---\n", "---\ndescription: ", '---\ndescription: "', "---\nallowed-tools: ", "---\nname: a\n---\n"),
    2 * 2**20,
    ("", "\n---\na"),
)
SHELL = "git ¦git -c ¦-c ¦--a ¦branch ¦-d¦push¦rm ¦cat ¦sh -c ¦a=¦env ¦;¦|¦<<¦>¦(¦$¦#¦/¦../¦~¦*¦[¦@¦:¦http://"
JSON = '{¦}¦[¦]¦,¦:¦"a":¦null¦1e999¦"\\ud800"¦//¦/* ¦*/¦\\"'
NODE = "nodes:\n  a:\n    kind: "
PARSERS = {
    "skill header": Parser(_skill, *SKILL),
    "skill lint": Parser(_skill_lint, *SKILL),
    "tool rule": Parser(
        lambda text: _judge([f"{text})" if "(" in text else text], "git log a"),
        "Bash¦(¦)¦*¦**/¦/¦~¦..¦[¦]¦?¦:*¦domain:¦mcp__¦-",
        ("Bash(", "Edit(", "Edit(~", "WebFetch("),
        4000,
    ),
    "tool call": Parser(lambda text: _judge(RULES, text), SHELL, ("git ", "git branch ", "http://", "~")),
    "shell reads": Parser(
        lambda text: opened_paths(ToolCall(id="1", tool="Bash", kind="shell", command=text)),
        SHELL,
        ("cat ",),
        20_000,
    ),
    "map template": Parser(
        lambda text: prompts_for(FRAME, text),
        "{¦}¦{a}¦{n:¦{f:¦{l¦!r¦!x¦:¦.¦[¦>¦c}¦f}¦%¦,¦999999999999",
        ("{a:", "{n:", "{f:."),
    ),
    "placeholders": Parser(_placeholders, "{¦}¦{{¦}}¦.¦a.¦0¦input¦-¦<¦/¦outside¦{a}", ("{", "{{", "{{{")),
    "vault references": Parser(
        lambda text: (references.is_reference(text), references.fill(text, {"a": "x"}.get)),
        "${¦}¦:-¦$¦{¦HOME¦/¦Bearer ",
        ("${", "${a:-"),
    ),
    "workflow": Parser(
        _workflow,
        "\n  b:\n    kind: ¦\n    ¦condition¦agent¦agent: ¦after: ¦when: ¦value: ¦outputs: ¦input:¦type: "
        "¦default: ¦choices: ¦{{¦}}¦{¦}¦[¦]¦: ¦- ¦,¦&a ¦*a¦<<: ¦!¦#¦|¦null¦1e99¦---",
        (NODE, NODE + "condition\n    value: ", NODE + "agent\n    agent: a\n    prompt: ", "input:\n  a: "),
        100_000,
    ),
    "condition": Parser(_condition, JSON + "¦true¦-¦.¦e"),
    "cron": Parser(
        _cron,
        "*¦* ¦0 ¦/¦-¦,¦L¦W¦#¦5¦31¦feb¦mon¦@daily¦1,",
        ("0 0 * * ", "0 0 ", "0 0 L * "),
        200,
        ("", "1 * * * *"),
    ),
    "trigger filter": Parser(_filter, "(¦)¦[¦]¦*¦+¦?¦{¦}¦{999}¦|¦.¦\\p¦\\C¦(?", (), 500),
    "moment": Parser(
        lambda text: parse_moment("since", text), "0001-01-01¦9999-12-31¦T¦00:00¦+23:59¦d¦w¦-¦9"
    ),
    "URL": Parser(
        lambda text: checked_url(text, local=False),
        "[¦]¦:¦::¦@¦.¦/¦%¦0x¦example.org",
        ("http://", "http://["),
    ),
    "server snippet": Parser(
        lambda text: read_snippet(text, "a"),
        JSON + '¦"mcpServers":¦"command":¦"args":¦"url":¦"env":¦${¦input:¦```',
        ('{"command":', '{"command":"'),
        200_000,
        ("", '"}'),
    ),
    "agent export": Parser(
        lambda text: exports.parse("a.json", text),
        JSON + '¦"agents":¦"version":¦"name":',
        (f'{{"format":"{exports.FORMAT}",',),
    ),
    "plugin manifest": Parser(
        parse_manifest,
        "=¦[¦]¦{¦}¦,¦.¦a.¦name=¦permissions=¦[settings.a]\n¦settings=¦type=¦default=¦true¦nan¦#",
        ('id="a"\napi_version=10\n',),
        64_000,
        ("", "a=1", "a]"),
    ),
    "webhook body": Parser(_delivery, JSON + "¦payload=¦&¦=¦%¦%7B"),
    "mentions": Parser(mentioned_names, "@¦`¦```¦.¦-", (), 20_000),
    "keys in text": Parser(
        without_secrets, "sk-¦ant-¦ghp_¦xoxb-¦x¦-¦_¦-----BEGIN PRIVATE KEY-----¦-----END ¦your", ("sk-ant-",)
    ),
    "notebook headings": Parser(_fetching, "# ¦<h1>¦<a¦<¦>¦![¦src¦=¦style", ("# ", "<h1>"), 40_000),
    "imports in a prompt": Parser(_without_imports, "`¦``¦@¦./"),
    "SQL parameters": Parser(SQL_PARAMETER.findall, "$¦--¦/* ¦*/"),
}
