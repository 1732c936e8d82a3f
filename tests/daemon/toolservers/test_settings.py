import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import notes_server
from tests.support.errors import refused
from timon_lab.daemon.toolservers.definitions import Definition, Secrets, revised
from timon_lab.daemon.toolservers.grants import Grant
from timon_lab.daemon.toolservers.snippets import read_snippet

URL = "https://example.org/mcp"
ENTRY = '{"command": "npx", "args": ["-y", "files", 8], "env": {"KEY": "${MY_KEY}"}}'


@pytest.mark.parametrize(
    "text",
    [
        f'{{"mcpServers": {{"My Files": {ENTRY}}}}}',
        f'\ufeff{{\r\n  // Mine\r\n  "mcpServers": {{"my_files": {ENTRY},}},\r\n}}\r\n',
        f'```json\n{{"my-files": {ENTRY}}}\n```',
        f'"my-files": {ENTRY},',
        f'{{"mcp": {{"inputs": [], "servers": {{"my-files": {ENTRY.replace("MY_KEY", "input:my-key")}}}}}}}',
        '{"mcp": {"my-files": {"command": ["npx", "-y", "files", "8"],'
        ' "environment": {"KEY": "{env:MY_KEY}"}}}}',
        '{"servers": {"my-files": {"command": "npx -y files 8", "env": {"KEY": "${env:MY_KEY}"}}}}',
    ],
)
def test_a_snippet_reads_the_same_however_it_was_written(text):
    [found] = read_snippet(text)
    assert (found["name"], found["command"], found["env"]) == (
        "my-files",
        ["npx", "-y", "files", "8"],
        {"KEY": "${MY_KEY}"},
    )


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("", "no server"),
        ('{"mcpServers": ', "cannot be read"),
        ("[]", "not a JSON object"),
        (ENTRY, "Give a name"),
        ('{"a": {"command": "x", "args": "y"}}', "a: args has the wrong form"),
        ('{"a": 1}', "a: its entry has the wrong form"),
        ('{"a":' * 5000, "nested too deeply"),
        # What never closes is refused, and not searched again from each later opening.
        ('{"a":"' + '\\"' * 99_000, "Unterminated string"),
        ("{} " + "/* " * 66_000, "Extra data"),
        ('{"a": {"command": "' + "x" * 10_001 + '"}}', "Use `args`"),
    ],
    ids=range(10),
)
def test_a_wrong_snippet_is_refused_with_the_cause(text, why):
    with refused("invalid", why):
        read_snippet(text)


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({}, "either a command"),
        ({"command": ["x"], "url": URL}, "either a command"),
        ({"name": "My_Files", "url": URL}, "Try 'my-files'"),
        ({"name": "timon", "url": URL}, "reserved"),
        ({"url": "file:///etc/hosts"}, "whole http"),
        ({"url": "https://example.org:port/"}, "whole http"),
        ({"url": "https://me:word@example.org/"}, "Authorization header"),
        ({"url": f"{URL}?apiKey=abcdef123456"}, "apiKey=\\${MY_KEY}"),
        ({"url": URL, "headers": {"X-Key": "a\r\nHost: b"}}, "one line"),
        ({"url": URL, "headers": {"X-Key:": "a"}}, "no colon"),
        ({"url": URL, "headers": {"X-Key": "***"}}, "no saved value"),
        ({"url": URL, "headers": {"Authorization": "Bearer ***"}}, "inside it"),
        ({"url": URL, "env": {"A": "b"}}, "headers instead"),
        ({"url": URL, "client_id": "mine"}, "issuer"),
        ({"command": ["npx -y files"]}, "word of its own"),
        ({"command": ["./server.py"]}, "absolute path"),
        ({"command": ["x"], "env": {"TIMON_PROCESS": "other"}}, "variable's name"),
    ],
)
def test_wrong_settings_are_refused_with_the_fix(settings, why):
    with refused("invalid", why):
        revised(Definition(name="a"), Secrets(), settings)


def test_an_ordinary_value_is_not_masked_unless_its_name_says_that_it_is_a_secret():
    env = {"NODE_ENV": "production", "ROOT": "/home/ada/shop", "PASSWORD": "hunter", "DB": "pg://a:b@c/d"}
    assert Secrets(env=env).to_mask() == ["hunter", "pg://a:b@c/d"]


TOOLS = st.sets(st.sampled_from("abcde"))
GRANTS = st.builds(Grant.of, st.sets(st.sampled_from(["read", "write"])), TOOLS, TOOLS)
KNOWN = st.fixed_dictionaries(dict.fromkeys("abcde", st.sampled_from(["read", "write", "by_name"])))


@given(GRANTS, KNOWN, TOOLS)
def test_a_grant_changes_by_exactly_the_tools_named_and_no_group_covers_a_by_name_tool(grant, known, tools):
    had = set(grant.among(known))
    assert set(grant.adding(tools).among(known)) == had | tools
    assert set(grant.removing(tools).among(known)) == had - tools
    assert {tool for tool in had if known[tool] == "by_name"} <= grant.tools
    assert grant.is_empty(known) == (not had)


def test_a_snippet_is_added_whole_or_not_at_all_from_the_terminal(server, servers):
    program, *arguments = notes_server.COMMAND
    entries = {"Notes": {"command": program, "args": arguments}, "broken": {"url": "example.org"}}
    with refused("invalid", "broken: The URL"):
        servers.import_(json.dumps({"mcpServers": entries}))
    with refused("invalid", "looks like a GitHub token"):
        servers.add("keyed", ["server", "--token", "ghp_" + "a1B2" * 9])
    assert servers.list() == []
    del entries["broken"]
    assert "notes  stdio      up" in server.cli("server", "import", stdin=json.dumps(entries)).stdout
    assert "  about, notes, add, crash, wipe\n" in server.cli("server", "get", "notes").stdout
    with refused("conflict"):
        servers.add("notes", ["other"])


def test_templates_copies_exports_and_the_trash_carry_grants(lab, servers, new_agent):
    servers.add("notes", notes_server.COMMAND, env={"NOTES_KEY": "planted-key-4f9a1c"})
    first, second = new_agent().name, new_agent().name

    def granted(agent):
        return [each.granted for each in servers.attachments.list(agent=agent)]

    with refused("not_found", "Did you mean 'wipe'"):
        servers.attach("notes", first, tools=["wip"])
    wanted = [servers.attach("notes", first, groups=["read"], tools=["wipe"], without=["about"]).granted]
    assert wanted == [["notes", "wipe"]]
    servers.templates.save("Tidy up", agent=first)
    servers.update("notes", new_name="jottings", check=False)
    servers.templates.apply("tidy UP", second)
    servers.templates.delete("Tidy up")
    assert (granted(second), servers.templates.list()) == (wanted, [])

    copy = lab.agents.duplicate(first, f"{first}-copy").name
    lab.agents.delete(copy)
    assert copy not in servers.get("jottings").agents
    lab.agents.trash.restore(copy)
    assert granted(copy) == wanted

    document = lab.agents.export([copy]).text
    assert "NOTES_KEY" not in document
    servers.detach("jottings", copy)
    assert f"{copy} now has your MCP server jottings." in lab.agents.import_(document)[0].notes
    assert granted(copy) == wanted
    servers.remove("jottings")
    assert granted(first) == []
    assert "no MCP server jottings here" in " ".join(lab.agents.import_(document)[0].notes)
    lab.agents.delete(copy)
    lab.agents.trash.purge(copy)
