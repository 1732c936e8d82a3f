import asyncio
import json
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.plugin_folders import write_plugin
from tests.support.puppets import steps


@asynccontextmanager
async def client(url, token, **options):
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60, trust_env=False)
    async with http, Client(streamable_http_client(url, http_client=http), **options) as connected:
        yield connected


def listed(url, token, **options):
    async def run():
        async with client(url, token, **options) as connected:
            return (await connected.list_tools()).tools

    return asyncio.run(run())


def token_of(agent):
    return json.loads(agent.run(steps({"report": "environment"})).text)["TIMON_TOKEN"]


def call(tool, **arguments):
    return steps({"mcp": ["timon", tool, arguments]})


def write_doc(name):
    return call(
        "tool_write", name="agent_doc_put", arguments={"agent": name, "file": "notes.md", "text": "Noted"}
    )


@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}])
def test_a_mission_is_offered_a_short_list_of_what_it_may_use(server, new_agent, options):
    token = token_of(new_agent(denied_tools=["mcp__timon__agent_get"]))
    tools = listed(f"{server.url}timon/mcp/timon", token, **options)
    names = {tool.name for tool in tools}
    assert {"agent_list", "tool_search", "tool_describe", "tool_read", "tool_write"} <= names
    assert not names & {"agent_get", "history_query", "ask_question"}
    # At three characters to a token, which is cautious for JSON.
    assert len(tools) <= 30 and sum(len(tool.model_dump_json(exclude_none=True)) for tool in tools) <= 12_000
    asking = listed(f"{server.url}timon/mcp/timon_ask", token, **options)
    assert {tool.name for tool in asking} == {"ask_question", "ask_plan"}


def test_unlisted_tools_are_found_described_and_called(agent):
    found = agent.run(call("tool_search", query="mission")).text
    assert "mission_list (tool_read)" in found and "mission_kill" not in found
    assert (
        "limit"
        in json.loads(agent.run(call("tool_describe", name="mission_list")).text)["inputSchema"]["properties"]
    )
    for script in (call("tool_read", name="mission_list"), call("mission_list")):
        assert {each["agent"] for each in json.loads(agent.run(script).text)["items"]} == {agent.name}


def test_errors_tell_the_agent_what_to_do(agent, new_agent):
    other = new_agent().run("secret").mission_id
    for script, hint in [
        (call("agent_lst"), "Did you mean 'agent_list'"),
        (call("agent_get"), "name: Field required"),
        (call("tool_read", name="agent_doc_rm"), "Call it with tool_write"),
        (call("request_answer", request_id="x", answer="allow"), "Only a person"),
        (
            call("tool_write", name="backend_add", arguments={"name": "x", "command": ["sh"]}),
            "needs the right",
        ),
        (call("history_query", query="from missions"), "history:read"),
        (call("mission_transcript", mission_id=other), "no mission"),
    ]:
        assert hint in agent.run(script).text


def test_a_write_is_judged_by_the_operation_really_called(lab, agent):
    mission = agent.spawn(write_doc(agent.name))
    (card,) = mission.requests(timeout=60)
    assert (card.call.tool, card.call.arguments["text"]) == ("mcp__timon__agent_doc_put", "Noted")
    lab.requests.answer(card.id, "deny", note="Not now.")
    assert "Not now." in mission.wait().text
    assert len(lab.agents.docs.list(agent.name)) == 1
    agent.run(write_doc(agent.name), on_request=lambda _: True)
    assert lab.agents.docs.get(agent.name, "notes.md").text == "Noted"


def test_settings_hold_for_timons_own_tools_by_any_route(new_agent, agent):
    planner = new_agent(permission_mode="plan")
    assert "plan mode" in planner.run(write_doc(planner.name)).text
    barred = new_agent(permission_mode="bypass", denied_tools=["agent_doc_put"])
    assert "denied tools" in barred.run(write_doc(barred.name)).text
    by_shell = steps({"shell": f"echo x | timon agent doc put {barred.name} notes.md"})
    assert "denied tools" in barred.run(by_shell).text
    assert "reporting lines" in new_agent(permission_mode="bypass").run(write_doc(agent.name)).text


def test_an_outside_client_acts_as_the_user_until_its_token_is_revoked(own_server):
    with own_server() as server:
        access = json.loads(server.cli("mcp", "token", "--json").stdout)
    with server:

        async def run():
            async with client(access["url"], access["token"]) as connected:
                return await connected.call_tool("history_query", {"query": "select 1 as x"})

        assert json.loads(asyncio.run(run()).content[0].text)["rows"] == [[1]]
        assert not [
            path
            for path in server.home.rglob("*")
            if path.is_file() and access["token"].encode() in path.read_bytes()
        ]
        assert server.request("timon/mcp/timon", b"{}")[0] == 401
        origin = {"Origin": "https://elsewhere.example"}
        assert server.request("timon/mcp/timon", b"{}", token=access["token"], headers=origin)[0] == 403
        server.connect().mcp.revoke(access["id"])
        assert server.request("timon/mcp/timon", b"{}", token=access["token"])[0] == 401


def test_a_plugins_agent_that_runs_elsewhere_is_offered_only_its_tools(lab, tmp_path):
    setup = """
    @ctx.route
    async def hire():
        await ctx.agents.create("far-away", cwd=ctx.folder, backend="demo")
        return await ctx.mcp.grant("far-away")
    """
    needed = ["agents:manage"]
    lab.plugins.install(write_plugin(tmp_path / "far", setup, permissions=needed), grant=needed)
    try:
        access = lab.plugins.call("far", "hire").value
        names = {each.name for each in listed(access["url"], access["token"])}
        assert "memory_record" in names
        assert names.isdisjoint({"agent_list", "mission_spawn", "task_add"})
    finally:
        lab.agents.delete("far-away")
        lab.plugins.remove("far")
