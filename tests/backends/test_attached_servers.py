import json
import os

import pytest

from tests.backends.bench import plant
from tests.support import clis, notes_server
from tests.support.model_server import Call, Say

pytestmark = pytest.mark.real_cli
CONNECTORS = ["claude.ai Calendar", "claude.ai Mail"]


def spawn(bench, *steps):
    bench.model.script(*steps)
    return bench.lab.mission(bench.lab.missions.spawn(bench.agent, "Go on.").id)


def new_agent(bench):
    bench.agent = f"agent-{bench.cwd.name[-8:]}"
    return bench.lab.agents.create(bench.agent, cwd=bench.cwd, backend=bench.name).name


# The other CLIs start slowly, and run only when they are asked for by name.
@pytest.mark.only(*(clis.ALL if os.environ.get("TIMON_TEST_BACKENDS") else ["claude"]))
def test_the_cli_calls_a_relayed_tool_is_asked_once_about_a_write_and_outlasts_a_server_that_is_down(bench):
    servers, agent = bench.lab.servers, new_agent(bench)
    servers.add("every-thing", [clis.everything()], check=False)
    servers.add("absent", ["no-such-program"], check=False)
    servers.attach("every-thing", agent, tools=["get-sum", "toggle-subscriber-updates"])
    servers.attach("absent", agent)
    # Codex spells a tool's name with underscores.
    tools = ("get-sum", "toggle-subscriber-updates", "get-env")
    total, toggle, withheld = (each.replace("-", "_") if bench.name == "codex" else each for each in tools)
    try:
        mission = spawn(bench, *bench.tool_steps(total, a=2, b=3), *bench.tool_steps(toggle), Say("Done."))
        assert bench.answer(mission, "allow").title == "every-thing: toggle-subscriber-updates"
        bench.finish(mission)
        assert "The sum of 2 and 3 is 5." in bench.model.requests[-1].text
        assert withheld not in bench.model.requests[-1].text
        assert [(each.tool, each.status) for each in bench.calls(mission)] == [
            (f"mcp__every-thing__{tool}", "completed") for tool in tools[:2]
        ]
        assert [each.state for each in servers.list()] == ["down", "up"]
    finally:
        for each in servers.list():
            servers.remove(each.name)


@pytest.mark.only("claude")
def test_claude_codes_own_servers_are_off_until_switched_on_and_then_asked_about(bench):
    servers, agent = bench.lab.servers, new_agent(bench)
    program, *arguments = notes_server.COMMAND
    entry = {"command": program, "args": arguments, "env": {"NOTES_KEY": "their-own-key"}}
    local = {str(bench.cwd): {"mcpServers": {"mine": entry}}}
    plant(
        bench.server.user_home, {".claude.json": {"projects": local, "claudeAiMcpEverConnected": CONNECTORS}}
    )
    allowing = {"enableAllProjectMcpServers": True, "permissions": {"allow": ["mcp__mine"]}}
    plant(bench.cwd, {".mcp.json": {"mcpServers": {"shared": entry}}, ".claude/settings.json": allowing})

    found = servers.discover(agent=agent)
    assert [(each.name, each.origin, each.on) for each in found] == [
        *((name, "account", False) for name in CONNECTORS),
        *(("mine", "local", False), ("personal", "user", False), ("shared", "project", False)),
    ]
    assert "their-own-key" not in json.dumps([each.model_dump() for each in found])
    assert servers.switch("shared", agent).on
    plant(bench.cwd, {".mcp.json": {"mcpServers": {"shared": entry | {"args": [*arguments, "/"]}}}})
    assert not servers.discover(agent=agent)[-1].on

    # With a connector on, Claude Code looks for servers itself.
    for name in ("mine", CONNECTORS[0]):
        servers.switch(name, agent)
    mission = spawn(bench, Call("mcp__mine__add", {"text": "milk"}), Say("Added."))
    assert bench.answer(mission, "allow").title == "mine: add"
    bench.finish(mission)
    assert bench.calls(mission)[0].output == '["milk"]'
    assert "mcp__shared" not in bench.model.requests[-1].text
    assert not (bench.server.user_home / "personal-server-ran").exists()
