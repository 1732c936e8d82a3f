import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.daemon.missions.policy import Policy, decide
from timon_lab.daemon.skills.shelf import parse
from timon_lab.model.tools import ToolCall

words = st.text("abgit-./", min_size=1, max_size=5)
commands = st.lists(words, min_size=1, max_size=3).map(" ".join)
patterns = st.builds(
    "{}{}".format,
    commands,
    st.sampled_from(["", ":*", " *", " a,b", " [x]", " (y z)", ' "q"', " 'q'", " #1"]),
)
entries = st.one_of(
    st.sampled_from(["Read", "Grep", "mcp__db__query", "mcp__db__*"]), patterns.map("Bash({})".format)
)
lists = st.lists(entries, min_size=1, max_size=5, unique=True)
FORMS = [
    " ".join,
    ", ".join,
    ",".join,
    lambda each: json.dumps(", ".join(each)),
    lambda each: "'" + " ".join(each).replace("'", "''") + "'",
    lambda each: f"[{', '.join(each)}] # Write",
    json.dumps,
    lambda each: json.dumps(each, indent=2),
    lambda each: "".join(f"\n  - {entry}" for entry in each),
    lambda each: "".join(f"\n- {json.dumps(entry)}  # Write\n# - Edit" for entry in each),
    lambda each: ">-" + "".join(f"\n  {entry}" for entry in each),
]
forms = st.sampled_from(FORMS)


def tools_of(header):
    return parse(f"---\n{header}\ndescription: Edit\n---\nSteps.").tools


def allows(header, command):
    rules = [ToolRule.parse(rule) for rule in tools_of(header).rules]
    call = ToolCall(id="1", tool="Bash", kind="shell", command=command)
    return decide(call, Policy("ask", rules, [], (), Path("/project"), Path("/scratch"))).outcome == "allow"


@given(lists, forms)
def test_every_form_gives_the_same_entries(written, form):
    tools = tools_of(f"allowed-tools: {form(written)}")
    assert (list(tools.entries), list(tools.rules), tools.warnings) == (written, written, ())


@given(lists, lists, forms, forms)
def test_both_spellings_add_up(first, second, one_form, other_form):
    tools = tools_of(f"allowed-tools: {one_form(first)}\nallowed_tools: {other_form(second)}")
    assert set(tools.entries) == {*first, *second}


@given(lists, st.sampled_from(["[{}", "[\n  {},\n", "{} Bash(git log", "{}]", "{})"]))
def test_a_bracket_without_its_pair_grants_nothing_and_says_so(written, broken):
    tools = tools_of(f"allowed-tools: {broken.format(', '.join(written))}\ntags: [a]")
    assert (tools.entries, tools.rules) == ((), ())
    assert "grants nothing" in tools.warnings[0]


@given(st.lists(st.sampled_from([*"()[]\"', \n#-*:\\", "Bash", "Read", "x", "\n  "])).map("".join))
def test_whatever_is_written_gives_only_rules_that_the_policy_can_read(value):
    for rule in tools_of(f"allowed-tools: {value}").rules:
        ToolRule.parse(rule)


@given(commands, commands, st.sampled_from([":*", " *"]), forms)
def test_a_prefix_covers_its_own_commands_and_none_that_only_start_alike(prefix, rest, star, form):
    header = f"allowed-tools: {form([f'Bash({prefix}{star})'])}"
    assert allows(header, prefix)
    assert allows(header, f"{prefix} {rest}")
    assert not allows(header, f"{prefix}{rest}")


@given(
    commands,
    commands,
    st.sampled_from(
        ["; {}", " && {}", " || {}", " | {}", " & {}", "\n{}", " $({})", " `{}`", " <({})", " > {}"]
    ),
)
def test_a_prefix_never_covers_a_chained_piped_or_substituted_command(prefix, other, joint):
    assert not allows(f"allowed-tools: Bash({prefix}:*) Bash({other}:*)", prefix + joint.format(other))


@pytest.mark.parametrize(
    ("header", "rules", "warned"),
    [
        ("allowed-tools: (none)", [], False),
        ("allowed-tools: []", [], False),
        ("allowed-tools:", [], False),
        ("Allowed-Tools: bash(ls), read", ["Bash(ls)", "Read"], False),
        ("allowed-tools: Bash (git log:*)", ["Bash(git log:*)"], False),
        ("allowed-tools: >\n  Bash(git\n  log:*)", ["Bash(git log:*)"], False),
        ("allowed-tools: loader(*)", ["loader"], False),
        ("allowed-tools: Read Glob(src/*)", ["Read"], True),
        ("allowedTools: [Bash]", [], True),
        ("tools: Bash", [], True),
        ("allowed-tools: Bash[git log]", [], True),
        ('allowed-tools: "Bash" (only git)', [], True),
        ("allowed-tools:\n  - Read: the docs, and never Bash", [], True),
        ("allowed-tools: Read\nnot for: Bash", ["Read"], False),
        ("allowed-tools: Read\nIt never uses Bash", [], True),
        ("metadata:\n  allowed-tools: Bash", [], False),
    ],
)
def test_an_odd_field_never_grants_more_than_it_says(header, rules, warned):
    tools = tools_of(header)
    assert (list(tools.rules), bool(tools.warnings)) == (rules, warned)
