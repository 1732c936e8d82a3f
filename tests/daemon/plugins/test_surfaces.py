"""Plugins in a real server: the command line, their routes and their tools."""

import json

import pytest

from tests.support.accounts import account_on
from tests.support.errors import refused
from tests.support.plugin_folders import Barrier, write_plugin
from tests.support.puppets import call, steps, turn
from timon_lab.cli.plugins import new

WHO = """
@ctx.route(read_only=True)
async def who(times: int = 1):
    return [ctx.caller.account] * times

@ctx.route
async def hire(cwd: str):
    await ctx.agents.create("never-made", cwd=cwd, backend="demo")
"""


@pytest.fixture(autouse=True)
def no_plugin_is_left(lab):
    yield
    for each in lab.plugins.list():
        lab.plugins.remove(each.id)


def test_the_command_line_shows_what_is_asked_and_installs_only_on_a_yes(server, lab, tmp_path):
    assert server.cli("plugin", "new", "board", cwd=tmp_path).returncode == 0
    manifest = tmp_path / "board/timon-plugin.toml"
    manifest.write_text(manifest.read_text().replace('"agents:read"', '"agents:read", "skills:write"'))
    assert "is there already" in server.cli("plugin", "new", "board", cwd=tmp_path).stderr

    assert "no folder bored here" in server.cli("plugin", "install", "bored", cwd=tmp_path).stderr
    unanswered = server.cli("plugin", "install", "board", cwd=tmp_path)
    assert unanswered.returncode == 1 and "add --yes" in unanswered.stderr and lab.plugins.list() == []
    marked = [line.split()[0] for line in unanswered.stdout.splitlines() if "[sensitive]" in line]
    assert (
        marked == ["skills:write"]
        and "agents:read" in unanswered.stdout
        and "trusted code" in unanswered.stdout
    )
    assert "board is running." in server.cli("plugin", "install", "board", cwd=tmp_path, stdin="y\n").stdout

    pinned = json.loads(server.cli("plugin", "call", "board", "pin", "text=Ship it").stdout)
    assert pinned == lab.plugins.read("board", "note").value == {"text": "Ship it", "by": "user"}
    assert "running" in server.cli("plugin", "list").stdout
    assert "board is disabled." in server.cli("plugin", "disable", "board").stdout
    assert json.loads(server.cli("plugin", "enable", "board", "--json").stdout)["state"] == "running"
    assert server.cli("plugin", "remove", "board").stdout == "Removed board.\n"


def test_a_route_is_a_request_of_whoever_is_signed_in(server, lab, tmp_path):
    folder = write_plugin(tmp_path / "desk", WHO, permissions=["agents:manage"])
    lab.plugins.install(folder, grant=["agents:manage"])
    viewer, token, viewing = account_on(server, "viewer")
    _, _, developing = account_on(server, "developer")
    who, hire = "timon/plugins/desk/who", "timon/plugins/desk/hire"
    assert server.request(f"{who}?times=2", token=token) == (200, [viewer, viewer])
    assert server.request(who, {}) == (200, ["user"])
    assert [server.request(who, body, token=None)[0] for body in (None, {})] == [403, 403]
    assert server.request(f"{hire}?cwd=/")[1]["error"]["message"].endswith("Use a POST, or `plugin.call`.")
    with refused("forbidden", "plugins:use"):
        viewing.plugins.call("desk", "hire", {"cwd": str(tmp_path)})
    with refused("forbidden", "needs the right agents:manage"):
        developing.plugins.call("desk", "hire", {"cwd": str(tmp_path)})
    with refused("forbidden", "plugins:manage"):
        developing.plugins.install(folder, grant=["agents:manage"])


def test_its_tools_follow_the_agents_settings_and_no_agent_installs(lab, new_agent, tmp_path):
    new.main([str(folder := tmp_path / "our-words"), "--template", "tool"], standalone_mode=False)
    look_up, define = tools = lab.plugins.install(folder).tools
    assert all(each in lab.skills.get("our-words").text for each in tools)
    writing, reading = call(define, term="ARR", meaning="Yearly revenue"), call(look_up, term="arr")

    mission = (agent := new_agent()).spawn(steps(writing))
    (card,) = mission.requests(timeout=60)
    assert (card.call.tool, card.call.arguments["term"]) == ("mcp__timon__plugin_our_words_define", "ARR")
    lab.requests.answer(card.id, "deny")
    mission.wait(timeout=60)
    assert "The glossary has no 'arr'" in turn(mission, reading)
    assert "meaning is missing" in turn(mission, call(define, term="ARR"))
    assert '"required": ["term", "meaning"]' in turn(mission, call("tool_describe", name=define))

    lab.agents.update(agent.name, permission_mode="plan")
    assert "plan mode" in agent.run(steps(writing)).text
    lab.agents.update(agent.name, permission_mode="bypass", denied_tools=[look_up])
    mission = agent.spawn(steps(writing, reading))
    assert "denied tools" in mission.wait(timeout=60).text
    assert lab.plugins.read("our-words", "look_up", {"term": "ARR"}).value == "Yearly revenue"
    assert "plugins:manage" in turn(mission, call("plugin_install", folder=str(folder)))

    assert define in turn(mission, {"tools": "timon"})
    lab.plugins.disable("our-words")
    assert define not in turn(mission, {"tools": "timon"})


def test_jupyter_answers_and_stops_while_plugins_are_blocked(own_server, tmp_path):
    server = own_server(args=["--TimonPolicy.plugin_blocked_seconds=0.5"]).start()
    lab, on_the_loop, in_a_thread = server.connect(), Barrier(tmp_path), Barrier(tmp_path)
    stalling = f"""
        ctx.waiting = asyncio.create_task(asyncio.to_thread(lambda: {in_a_thread.code}))

        @ctx.every(seconds=60)
        async def stall():
            {on_the_loop.code}
        """
    lab.plugins.install(write_plugin(tmp_path / "stuck", stalling))
    in_a_thread.reached()
    on_the_loop.reached()
    cursor = lab.missions.events().cursor
    while lab.plugins.get("stuck").state != "blocked":
        cursor = lab.missions.events(after=cursor, timeout=50).cursor
    assert server.request("api/contents")[0] == 200 and lab.agents.list()
    assert "stuck: Its code has blocked" in server.cli("plugin", "list").stdout
    [check] = [each for each in lab.doctor() if each.name == "plugin stuck"]
    assert check.status == "failed" and "timon plugin log stuck" in check.fix
    server.process.terminate()
    assert server.process.wait(30) == 0
