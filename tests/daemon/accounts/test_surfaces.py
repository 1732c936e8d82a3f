"""One table of who may do what, tried on each way in."""

import asyncio
import json

import httpx2
import pytest
import websocket
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.errors import refused
from tests.support.puppets import call, shell, steps, turn
from timon_lab import TimonError
from timon_lab.cli.main import timon

ALLOWED = None
PRIVILEGED, MANAGE = "agents:privileged-config", "agents:manage"


def cases(agent, mission):
    """The operation, its arguments, its command, and the right that a developer and a viewer lack."""
    name, its = {"name": agent}, {"mission_id": mission}
    return [
        ("agent.get", name, f"agent get {agent}", ALLOWED, ALLOWED),
        ("task.list", {"limit": 1}, "task list --limit 1", ALLOWED, ALLOWED),
        ("agent.update", name | {"profile": ""}, f"agent update {agent} --profile=", ALLOWED, MANAGE),
        ("agent.update", name | {"model": "m"}, f"agent update {agent} --model m", MANAGE, MANAGE),
        (
            "agent.update",
            name | {"profile": "", "permission_mode": "plan"},
            f"agent update {agent} --profile= --permission-mode plan",
            MANAGE,
            MANAGE,
        ),
        ("message.send", {"to": agent, "text": "Hi"}, f"message send {agent} Hi", ALLOWED, "missions:run"),
        ("mission.get", its, f"mission get {mission}", "history:read", "history:read"),
        ("mission.stop", its, f"mission stop {mission}", "others:manage", "missions:run"),
        ("mcp.list", {}, "mcp list", PRIVILEGED, PRIVILEGED),
        ("vault.list", {}, "vault list", "vault:manage", "vault:manage"),
        ("history.query", {"query": "SELECT(1)"}, "sql SELECT(1)", "history:read", "history:read"),
        ("account.list", {}, "account list", "accounts:manage", "accounts:manage"),
    ]


def over_rest(server, account, table, _):
    for operation, arguments, *_ in table:
        status, body = server.request(
            f"timon/api/{operation.replace('.', '/')}", arguments, token=account.token
        )
        assert status in (200, 403), body
        yield None if status == 200 else body["error"]["message"]


def refusal_of(action, *arguments, **options):
    try:
        action(*arguments, **options)
    except TimonError as error:
        assert error.code == "forbidden", error
        return error.message
    return None


def in_python(server, account, table, _):
    for operation, arguments, *_ in table:
        noun, verb = operation.split(".")
        group = getattr(account.lab, noun + "s", None) or getattr(account.lab, noun)
        yield refusal_of(getattr(group, verb), **arguments)


def on_the_command_line(server, account, table, monkeypatch):
    monkeypatch.setenv("TIMON_URL", server.url)
    monkeypatch.setenv("TIMON_TOKEN", account.token)
    for _, _, command, *_ in table:
        yield refusal_of(timon.main, command.split(), standalone_mode=False)


def over_mcp(server, account, table, _):
    async def run():
        http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {account.token}"}, trust_env=False)
        async with (
            http,
            Client(streamable_http_client(f"{server.url}timon/mcp/timon", http_client=http)) as mcp,
        ):
            return [await mcp.call_tool(each[0].replace(".", "_"), each[1]) for each in table]

    return [each.content[0].text if each.is_error else None for each in asyncio.run(run())]


@pytest.mark.parametrize("surface", [over_rest, in_python, on_the_command_line, over_mcp])
def test_each_bundle_is_allowed_and_denied_the_same_on(surface, server, agent, join, monkeypatch):
    table = cases(agent.name, agent.run("Hello").mission_id)
    lacks = {
        "admin": [ALLOWED] * len(table),
        "developer": [each[3] for each in table],
        "viewer": [each[4] for each in table],
    }
    for bundle, expected in lacks.items():
        said = surface(server, join(bundle), table, monkeypatch)
        named = [each and each.partition("needs the right ")[2].partition(",")[0] for each in said]
        assert named == expected, bundle


def test_a_viewer_reads_no_backends_arguments_and_counts_no_others_missions(lab, agent, join):
    viewer = join("viewer").lab
    agent.run("Hello")
    assert [each.agents.references(agent.name).missions for each in (lab, viewer)] == [1, 0]

    whole, shown = ({it.name: it for it in each.backends.list()}["puppet"] for each in (lab, viewer))
    assert shown.command == whole.command[:1] != whole.command
    assert whole.command[-1] in whole.description
    assert whole.command[-1] not in shown.model_dump_json()


def heard_until(socket, last):
    """The events of a socket, up to the first for which `last` holds."""
    events = []
    while not any(map(last, events)):
        events += json.loads(socket.recv())["events"]
    return events


def test_an_open_socket_tells_only_what_its_account_may_read_now(server, lab, agent, join):
    watcher = join("developer")
    address, login = f"ws{server.url[4:]}timon/api/events", {"Authorization": f"Bearer {watcher.token}"}
    socket = websocket.create_connection(address, timeout=60, header=login)
    socket.recv()

    def round_of_work():
        missions = [each.agent(agent.name).run("Hello").mission_id for each in (lab, watcher.lab)]
        task = lab.tasks.add("Seen by all", type="todo")
        lab.tasks.delete(lab.tasks.cancel(task.id).id)
        heard = heard_until(socket, lambda it: it.get("task_id") == task.id and it["task"] is None)
        return [any(it.get("mission_id") == each for it in heard) for each in missions]

    def regrant(*given, **more):
        lab.accounts.grant(watcher.name, *given, **more)
        # The change comes as an event, or as the word to read everything again.
        while not (batch := json.loads(socket.recv()))["reset"]:
            if any(each.get("topic") == "accounts" for each in batch["events"]):
                return

    assert round_of_work() == [False, True]
    regrant("developer", rights=["history:read"])
    assert round_of_work() == [True, True]
    regrant("none")
    agent.run("Unheard")
    lab.tasks.delete(lab.tasks.cancel(lab.tasks.add("Unseen", type="todo").id).id)
    lab.accounts.tokens.create(watcher.name)
    assert {it.get("topic") for it in heard_until(socket, lambda it: "topic" in it)} == {"accounts"}
    socket.close()


def test_only_a_missions_owner_gives_always_allow_and_it_holds_for_them_alone(lab, agent, join):
    owner, colleague, admin = join("developer"), join("developer"), join("admin")
    asking = steps(shell("make build"))
    mission = owner.lab.agent(agent.name).spawn(asking)
    [card] = owner.lab.requests.list(mission.id, timeout=50)
    assert card.id not in [each.id for each in colleague.lab.requests.list()]
    for answer in ("allow", "allow_always"):
        with refused("forbidden", "needs the right others:manage"):
            colleague.lab.requests.answer(card.id, answer)
    for above in (admin.lab, lab):
        for answer in ("allow_always", "allow_session"):
            with refused("forbidden", f"Only {owner.name}, who owns the mission"):
                above.requests.answer(card.id, answer)
    owner.lab.requests.answer(card.id, "allow_always")
    assert mission.wait(timeout=50).text == "allowed"

    theirs = colleague.lab.agent(agent.name).spawn(asking)
    [card] = colleague.lab.requests.list(theirs.id, timeout=50)
    assert admin.lab.requests.answer(card.id, "deny").decided_by == admin.name
    [remembered] = owner.lab.permissions.list(agent.name)
    assert colleague.lab.permissions.list(agent.name) == []
    with refused("forbidden", "others:manage"):
        colleague.lab.permissions.revoke(remembered.id)
    owner.lab.permissions.revoke(remembered.id)


def test_a_running_agent_has_its_accounts_rights_of_the_moment(lab, new_agent, join):
    agent, person = new_agent(permission_mode="bypass"), join("developer")
    mission = person.lab.agent(agent.name).spawn("Hello")
    mission.wait(timeout=50)
    write = call("agent_doc_put", agent=agent.name, file="notes.md", text="Noted")
    assert "needs the right agents:manage" in turn(mission, write)
    lab.accounts.grant(person.name, "admin")
    assert "needs the right" not in turn(mission, write)
    assert "privileged-config" not in turn(mission, call("whoami"))
    lab.accounts.grant(person.name, "viewer")
    with refused("forbidden", f"Running an agent needs the right missions:run, which {person.name}"):
        lab.missions.send(mission.id, "Go on")


def test_a_conversation_is_its_accounts_in_every_list_and_in_the_cache(lab, agent, join):
    mine, other = lab.agent(agent.name).run("Private plans", cache=True), join("developer").lab
    assert other.missions.list(agent=agent.name) == other.missions.list(search=mine.mission_id) == []
    assert other.missions.summary(agent=agent.name).missions == 0
    [working] = [each for each in other.agents.working() if each.agent == agent.name]
    assert (working.mission_id, working.title) == (None, None)
    reads = other.missions.transcript, other.missions.export, other.missions.injections, other.requests.list
    for read in (*reads, other.missions.wait, other.prompts.status):
        with refused("forbidden", "history:read"):
            read(mine.mission_id)
    lab.budgets.set(mission=mine.mission_id, runs=9)
    with refused("forbidden", "history:read"):
        other.budgets.list(mission=mine.mission_id)
    for steer in (other.missions.kill, other.missions.close, other.missions.configure):
        with refused("forbidden", "others:manage"):
            steer(mine.mission_id)
    for write in (other.missions.send, other.missions.renew):
        with refused("forbidden", "others:manage"):
            write(mine.mission_id, "Mine now")
    assert other.agent(agent.name).run("Private plans", cache=True).mission_id != mine.mission_id

    held = [each.agent(agent.name).spawn(steps({"hold": "cancel"})) for each in (lab, other)]
    assert [each.id for each in other.missions.stop_all()] == [held[1].id]
    assert held[0].state in ("queued", "working")


def test_the_audit_says_who_called_from_where_also_when_refused(server, lab, agent, join):
    viewer = join("viewer")
    list(over_rest(server, viewer, [("agent.delete", {"name": agent.name})], None))
    over_mcp(server, viewer, [("agent.delete", {"name": agent.name})], None)
    refusal_of(viewer.lab.agents.delete, agent.name)
    ran = server.cli(
        "agent", "rename", agent.name, "x", env={"TIMON_URL": server.url, "TIMON_TOKEN": viewer.token}
    )
    assert "agents:manage" in ran.stderr
    rows = lab.sql("SELECT * FROM audit WHERE account = ? ORDER BY id", [viewer.name])
    assert list(rows.surface) == ["rest", "mcp", "python", "cli"]
    [token] = lab.accounts.tokens.list(name=viewer.name)
    assert set(zip(rows.outcome, rows.address, rows.token_id, strict=True)) == {
        ("refused", "127.0.0.1", token.id)
    }


def test_a_removed_accounts_token_ends(lab, join):
    gone = join("admin")
    lab.accounts.remove(gone.name)
    with refused("forbidden", "not valid"):
        gone.lab.whoami()
