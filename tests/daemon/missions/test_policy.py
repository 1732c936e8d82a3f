from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.errors import refused
from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.daemon.missions.policy import Policy, decide, reach_of
from timon_lab.model.agents import PermissionMode
from timon_lab.model.tools import ToolCall

CWD, SCRATCH = Path("/project"), Path("/timon/scratch")


def bash(command):
    return ToolCall(id="1", tool="Bash", kind="shell", command=command)


def touch(tool, *paths):
    return ToolCall(id="1", tool=tool, kind="read" if tool == "Read" else "edit", paths=list(map(str, paths)))


def fetch(url):
    return ToolCall(id="1", tool="WebFetch", kind="fetch", url=url)


def mcp(arguments):
    return ToolCall(id="1", tool="mcp__db__query", kind="mcp", arguments=arguments)


def outcome(call, mode="ask", allowed=(), denied=(), remembered=(), cwd=CWD):
    rules = [[ToolRule.parse(rule) for rule in each] for each in (allowed, denied)]
    return decide(call, Policy(mode, *rules, remembered, cwd, SCRATCH)).outcome


words = st.text("ab /.;-*$", max_size=8)
calls = st.one_of(
    words.map(bash),
    st.builds(touch, st.sampled_from(["Read", "Edit", "Write"]), words),
    words.map(lambda word: fetch(f"https://{word}")),
    st.dictionaries(words, words, max_size=2).map(mcp),
)
modes = st.sampled_from(get_args(PermissionMode))


@given(calls, modes)
def test_a_denied_tool_is_never_allowed_by_any_route(call, mode):
    reach = reach_of(call, CWD)
    assert outcome(call, mode, [call.tool], [call.tool], [reach.key] if reach else []) == "deny"


@given(calls)
def test_a_higher_mode_never_allows_less(call):
    ranks = [["deny", "ask", "allow"].index(outcome(call, mode)) for mode in get_args(PermissionMode)]
    assert ranks == sorted(ranks)


@given(calls)
def test_plan_mode_changes_nothing_whatever_was_allowed(call):
    assert (outcome(call, "plan", [call.tool]) == "allow") == (call.kind in ("read", "fetch"))


@given(words.filter(bool), words.filter(bool))
def test_only_the_very_same_command_is_the_same_request(first, second):
    assert (reach_of(bash(first), CWD).key == reach_of(bash(second), CWD).key) == (first == second)


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        (touch("Edit", "a.py"), touch("Edit", "/project/src/../a.py"), True),
        (touch("Edit", "a.py"), touch("Write", "a.py"), False),
        (touch("Edit", "a.py"), touch("Edit", "a.py", "b.py"), False),
        (fetch("https://a.example/x"), fetch("https://A.example/y?z"), True),
        (fetch("https://a.example/"), fetch("https://a.example@b.example/"), False),
        (fetch("https://a.example/"), fetch("https://b.example\\@a.example/"), False),
        (mcp({"a": 1, "b": 2}), mcp({"b": 2, "a": 1}), True),
        (mcp({"a": 1}), mcp({"a": 2}), False),
    ],
)
def test_what_counts_as_the_same_request(first, second, same):
    assert (reach_of(first, CWD).key == reach_of(second, CWD).key) is same


@pytest.mark.parametrize("call", [bash(None), touch("Edit"), fetch(None), fetch("http://["), mcp(None)])
def test_a_request_of_unknown_reach_cannot_be_remembered(call):
    assert reach_of(call, CWD) is None


@pytest.mark.parametrize(
    ("rule", "call", "expected"),
    [
        ("Bash(git log *)", bash("git log -3"), "allow"),
        ("bash(git log:*)", bash("git log"), "allow"),
        ("Bash(git log *)", bash("git logs"), "ask"),
        ("Bash(git log *)", bash("git log; rm x"), "ask"),
        ("Bash(git log *)", bash("git log $(rm x)"), "ask"),
        ("Bash(git log *)", bash("git log > x"), "ask"),
        ("Bash(make && make test)", bash("make && make test"), "allow"),
        ("Edit(docs/*)", touch("Write", "docs/a/b.md"), "allow"),
        ("Edit(docs/*)", touch("Edit", "docs/../setup.py"), "ask"),
        ("Edit(docs/*)", touch("Edit", "docs/a.md", "setup.py"), "ask"),
        ("WebFetch(domain:*.example.org)", fetch("https://docs.example.org/x"), "allow"),
        ("WebFetch(example.org)", fetch("https://example.org.evil.example/"), "ask"),
        ("mcp__db", mcp({}), "allow"),
        ("mcp__d", mcp({}), "ask"),
    ],
)
def test_allowed_tools(rule, call, expected):
    assert outcome(call, allowed=[rule]) == expected


@pytest.mark.parametrize(
    ("rule", "call", "expected"),
    [
        ("Bash(rm *)", bash("cd x&&sudo /bin/rm  y"), "deny"),
        ("Bash(rm *)", bash("sh -c 'rm y'"), "deny"),
        ("Bash(rm *)", bash("terraform plan"), "allow"),
        ("Bash(rm *)", bash(None), "deny"),
        ("Edit", touch("Write", "a"), "deny"),
        ("Edit(**/*.lock)", touch("Edit", "a.py", "uv.lock"), "deny"),
        ("Read(secrets)", touch("Read", "secrets/key"), "deny"),
        ("Read(.env)", touch("Read", "a.py"), "allow"),
        ("Read(.env)", ToolCall(id="1", tool="Grep", kind="search", paths=[".env"]), "deny"),
        ("Read(.env)", ToolCall(id="1", tool="Grep", kind="search"), "allow"),
        ("Read", ToolCall(id="1", tool="Grep", kind="search"), "deny"),
    ],
)
def test_denied_tools_hold_in_bypass_mode(rule, call, expected):
    assert outcome(call, "bypass", denied=[rule]) == expected


@pytest.mark.parametrize(
    ("rule", "hint"), [("Edit(a\0)", "not a tool rule"), (f"Bash({'a' * 4000})", "at most")], ids=range(2)
)
def test_a_rule_that_could_not_be_applied_is_refused(rule, hint):
    with refused("invalid", hint):
        ToolRule.parse(rule)


def test_a_path_too_long_to_resolve_is_in_doubt():
    call = touch("Read", "./" * 3000 + "a.py")
    assert (outcome(call, allowed=["Read(*)"]), outcome(call, denied=["Read(.env)"])) == ("ask", "deny")


def test_accept_edits_covers_only_ordinary_files_in_the_folder(tmp_path):
    (cwd := tmp_path / "project").mkdir()
    (cwd / "link").symlink_to(tmp_path)
    paths = ["a.py", "../a.py", "link/a.py", ".git/hooks/pre-commit"]
    assert [outcome(touch("Edit", path), "accept-edits", cwd=cwd) for path in paths] == [
        "allow",
        "ask",
        "ask",
        "ask",
    ]
    assert outcome(bash("ls"), "accept-edits") == "ask"


def test_reading_the_scratch_folder_needs_no_card():
    calls = [touch("Read", SCRATCH / "a"), touch("Read", SCRATCH / "../a"), touch("Edit", SCRATCH / "a")]
    assert [outcome(call) for call in calls] == ["allow", "ask", "ask"]
