"""A plugin's agents: their messages, their MCP servers, and one that runs elsewhere."""

from urllib.parse import urlsplit

import pytest

from tests.support.errors import refused
from tests.support.guarded_server import GuardedServer
from tests.support.probe import unique
from tests.support.receiver import receiving
from timon_lab.daemon.outside import elsewhere
from timon_lab.plugin import (
    PluginPermissionError,
)

from .things import ELSEWHERE, GONE, OK, Things, both, outcome_of


@both
def test_its_agents_write_within_their_team_and_are_answered(scene, who):
    ctx = scene.ctx(who)
    asker, mate, outsider = (Things(scene, ctx).agent for _ in range(3))
    scene.lab.teams.create(unique(), [asker, mate])
    with refused("forbidden", "messages only its team"):
        ctx.messages.send(outsider, "Hi", as_=asker)
    asked = ctx.messages.send(mate, data={"n": 1}, as_=asker, kind="request")
    ctx.messages.reply(asked.id, "Two")
    assert (asked.sender, asked.sender_kind) == (asker, "agent")
    assert [(each.sender, each.text) for each in ctx.messages.recv(asker)] == [(mate, "Two")]


def test_a_request_has_its_accounts_messages_and_no_others(scene):
    own = Things(scene, job := scene.ctx("job"))
    answer = job.messages.reply(own.message, "Yes")
    assert answer.id in [each.id for each in scene.ctx("ann").messages.recv()]
    for who in ("job", "user"):
        with refused("not_found"):
            scene.ctx(who).messages.pick(answer.id)
    assert scene.ctx("ann").messages.reply(answer.id, "Thanks").sender == "plugin:probe"


def test_an_account_can_keep_plugins_from_writing_to_its_agents(scene):
    scene.lab.accounts.grant(name := unique(), "admin")
    person, ctx = scene.client(name), scene.ctx(name)
    theirs, plugins = Things(scene, person).agent, Things(scene, ctx).agent
    assert not person.messages.configure(from_plugins=False).from_plugins
    for who in (name, "user"):
        with refused("forbidden", "take no messages from plugins"):
            scene.ctx(who).messages.send(theirs, "Hi")
    assert ctx.messages.send(plugins, "Hi") and scene.ann.messages.send(theirs, "Hi")
    assert scene.ann.messages.settings().from_plugins
    person.messages.configure(from_plugins=True)
    assert ctx.messages.send(theirs, "Hi")


@both
def test_a_persons_secret_never_follows_a_plugins_server_to_another_address(scene, who):
    ctx, lab = scene.ctx(who), scene.lab
    server = Things(scene, ctx).server
    assert ctx.mcp_servers.put(server, url=ELSEWHERE, headers={"X-Key": "***"}).headers == {"X-Key": "***"}
    lab.servers.update(server, headers={"X-Key": "${RICH_KEY}"}, check=False)
    with refused("invalid", "never sent to a new address"):
        ctx.mcp_servers.put(server, url=ELSEWHERE + "2", headers={"X-Key": "***"})
    assert ctx.mcp_servers.put(server, url=ELSEWHERE + "2").headers == {}
    lab.servers.update(server, issuer="https://192.0.2.10", client_id="app", check=False)
    with refused("forbidden", "A person set up the sign-in"):
        ctx.mcp_servers.put(server, url=ELSEWHERE)


def test_a_plugins_server_is_not_connected_to_on_this_machine_after_an_edit(scene):
    with receiving() as receiver:
        edited = scene.lab.servers.update(
            Things(scene, scene.ctx("job")).server, url=receiver.url, headers={}
        )
        assert edited.state == "down" and "it is this machine" in edited.problem
        assert receiver.calls.empty()
        scene.lab.servers.add(unique(), url=receiver.url)
        assert not receiver.calls.empty()


def test_a_plugins_server_is_reached_at_the_address_that_was_checked(scene, monkeypatch):
    """The test's own server stands in for one that is elsewhere."""
    checked = []
    monkeypatch.setattr(
        elsewhere, "require_elsewhere", lambda host, addresses, own: checked.extend(addresses)
    )
    with GuardedServer() as guarded:
        guarded.access_tokens.add(key := unique("k3y"))
        url, headers = guarded.url.replace("127.0.0.1", "crm.localhost"), {"Authorization": f"Bearer {key}"}
        server = scene.ctx("job").mcp_servers.put(unique(), url=url, headers=headers, check=True)
    assert (server.state, server.problem) == ("up", None) and server.tools
    assert guarded.headers_seen[-1]["Host"] == urlsplit(url).netloc
    assert len(checked) > len(guarded.headers_seen)


@both
def test_an_agent_that_runs_elsewhere_has_the_tools_that_the_manifest_allows(scene, stage, who):
    manifest = {"permissions": ("agents:manage", "messages:send")}
    ctx = scene.ctx(who, plugin := unique(), **manifest)
    name, mate = (Things(scene, ctx).agent for _ in range(2))
    ended, token = (ctx.mcp.grant(name).token for _ in range(2))
    agent = scene.client(lambda: scene.daemon.tokens.resolve(token))
    assert agent.messages.send(mate, "Hi").sender == agent.whoami().name == name
    assert agent.memory.record("Noted").agent == name
    assert outcome_of(lambda: agent.messages.send(stage.anns.agent, "Hi")) == (GONE if who == "job" else OK)
    with pytest.raises(PluginPermissionError, match="kanban:write"):
        agent.tasks.add("Look", assignee=name, type="research")
    with refused("forbidden", "runs elsewhere may not use"):
        agent.agents.update(name, description="Mine")
    ctx.agents.update(name, permission_mode="plan")
    with refused("forbidden", "plan mode"):
        agent.messages.send(mate, "Hi")
    assert scene.daemon.tokens.resolve(ended) is None
    assert token not in "".join(
        path.read_text(errors="ignore") for path in scene.home.root.glob("*.*") if path.is_file()
    )
    scene.lab.plugins.disable(plugin)
    assert scene.daemon.tokens.resolve(token) is None
    scene.lab.plugins.enable(plugin)
    assert agent.whoami().name == name


def test_removing_a_plugin_ends_its_agents_tokens_also_in_the_trash(scene):
    ctx = scene.ctx("job", plugin := unique(), permissions=("agents:manage",))
    kept, trashed = (Things(scene, ctx).agent for _ in range(2))
    tokens = [ctx.mcp.grant(name).token for name in (kept, trashed)]
    assert all(map(scene.daemon.tokens.resolve, tokens))
    scene.lab.agents.delete(trashed)
    scene.lab.plugins.remove(plugin)
    scene.lab.agents.trash.restore(trashed)
    assert scene.lab.plugins.install(scene.folder / plugin, grant=["agents:manage"]).state == "running"
    assert [scene.daemon.tokens.resolve(each) for each in tokens] == [None, None]
