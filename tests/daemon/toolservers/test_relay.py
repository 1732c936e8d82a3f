import json
import os
import signal
from pathlib import Path

from tests.support import notes_server
from tests.support.errors import refused
from tests.support.guarded_server import consent
from tests.support.processes import alive
from tests.support.puppets import call, puppet_agent, relayed, steps, turn

ABOUT, NOTES, LISTED = relayed("notes", "about"), relayed("notes", "notes"), {"tools": "notes"}
PID = {"report": "pid"}
KEY = "planted-key-4f9a1c"


def add(text):
    return relayed("notes", "add", text=text)


def started(agent):
    mission = agent.spawn("Hello.")
    mission.wait(timeout=60)
    return mission


def test_an_agent_has_the_default_groups_and_a_by_name_tool_only_once_granted(servers, notes, new_agent):
    assert {each.name: each.group for each in notes.tools} == {
        "about": "read",
        "notes": "read",
        "add": "write",
        "crash": "write",
        "wipe": "by_name",
    }
    agent = new_agent(permission_mode="bypass")
    assert servers.attach("notes", agent.name).count == "4/5"
    mission, wipe = started(agent), relayed("notes", "wipe")
    assert turn(mission, LISTED) == "about notes add crash"
    assert turn(mission, add("milk")) == '["milk"]'
    assert turn(mission, wipe).startswith(
        f"forbidden: The tool wipe of the MCP server notes is not granted to {agent.name}"
    )
    assert "Did you mean 'notes'" in turn(mission, relayed("notes", "note"))
    assert turn(mission, NOTES) == '["milk"]'
    assert agent.run(steps(NOTES)).text == "[]"

    # A CLI lists its tools once, so it is started again.
    before = turn(mission, PID)
    assert servers.grant("notes", agent.name, ["wipe"]).count == "5/5"
    assert turn(mission, PID) != before
    assert turn(mission, add("eggs"), wipe).split() == ['["eggs"]', "[]"]

    assert servers.revoke("notes", agent.name, ["about", "notes", "add", "crash"]).granted == ["wipe"]
    assert not servers.revoke("notes", agent.name, ["wipe"]).attached
    assert servers.get("notes").agents == []


def test_a_write_follows_the_mode_the_allowed_and_denied_tools_and_remembered_answers(
    lab, servers, notes, agent
):
    servers.attach("notes", agent.name)
    mission = agent.spawn(steps(add("one"), add("one"), NOTES))
    [card] = mission.requests(timeout=60)
    assert card.title == "notes: add"
    lab.requests.answer(card.id, "allow_session")
    assert mission.wait(timeout=60).text.endswith('["one", "one"]')

    mission.send(steps(add("two")))
    lab.requests.answer(mission.requests(timeout=60)[0].id, "deny")
    assert "This was denied" in mission.wait(timeout=60).text

    mission.send(steps(add("three")))
    [card] = mission.requests(timeout=60)
    servers.regroup("notes", "add", "by_name")
    lab.requests.answer(card.id, "allow")
    assert "is not granted" in mission.wait(timeout=60).text
    servers.regroup("notes", "add", "annotated")

    lab.agents.update(agent.name, allowed_tools=["mcp__notes"])
    assert turn(mission, add("four")) == '["one", "one", "four"]'
    lab.agents.update(agent.name, permission_mode="plan")
    assert "plan mode" in turn(mission, add("five"))
    assert turn(mission, NOTES) == '["one", "one", "four"]'

    lab.agents.update(agent.name, denied_tools=["mcp__notes__notes", "mcp__timon"])
    assert turn(mission, LISTED) == "about add crash"
    assert "among the denied tools" in turn(mission, NOTES)
    with refused("conflict", "would stop applying"):
        servers.update("notes", new_name="jottings")
    lab.agents.update(agent.name, denied_tools=[])


def test_a_process_gets_its_secrets_and_folder_but_no_token_and_ends_with_the_mission(
    lab, server, servers, agent
):
    lab.vault.put("OTHER_KEY", "from-the-vault-77", agent=agent.name, variable=False)
    env = {"NOTES_KEY": KEY, "SECOND": "${OTHER_KEY}", "NODE_ENV": "production"}
    added = servers.add("notes", [*notes_server.COMMAND, "${AGENT_FOLDER}"], env=env)
    assert added.env == {"NOTES_KEY": "***", "SECOND": "${OTHER_KEY}", "NODE_ENV": "***"}
    assert "needs the secret OTHER_KEY" in added.problem
    servers.update("notes", env=added.env, check=False)
    servers.attach("notes", agent.name)

    mission = started(agent)
    about = json.loads(turn(mission, ABOUT))
    assert about["argv"] == [lab.agents.get(agent.name).folder]
    assert about["backwards"] == KEY[::-1]
    assert [about["env"][name] for name in env] == ["***", "***", "production"]
    assert [name for name in about["env"] if name.startswith(("TIMON", "JUPYTER"))] == ["TIMON_PROCESS"]
    assert Path(about["cwd"]).is_relative_to(server.home)
    # What the agent received, before anything that Timon records is masked.
    direct = "timon server relay call notes about --json > received.json; env >> received.json"
    turn(mission, {"shell": direct})
    received = Path(lab.agents.get(agent.name).cwd, "received.json").read_text()
    assert KEY[::-1] in received
    assert KEY not in received
    assert "from-the-vault-77" not in received

    assert all(map(alive, about["pids"]))
    lab.missions.close(mission.id)
    assert not any(map(alive, about["pids"]))
    assert not [
        file for file in server.home.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()
    ]
    lab.vault.rm("OTHER_KEY", agent=agent.name)


def test_a_secret_written_beside_a_placeholder_is_masked_too(servers, agent):
    env = {
        "NOTES_KEY": "${ABSENT:-" + KEY + "}",
        "DATABASE": "postgres://ada:planted-7c2e@db/${ABSENT:-shop}",
        "MAYBE": "${ABSENT:-open-sesame}",
        "NODE_ENV": "${ABSENT:-production}",
        "AUTH_FOLDER": "${WORKING_FOLDER}/auth",
    }
    servers.add("notes", notes_server.COMMAND, env=env, check=False)
    servers.attach("notes", agent.name)
    about = json.loads(agent.run(steps(ABOUT)).text)
    assert about["backwards"] == KEY[::-1]
    assert [about["env"][name] for name in env] == [*["***"] * 3, "production", f"{agent.info().cwd}/auth"]


def test_moving_an_agents_last_tool_to_another_group_detaches_the_server(servers, notes, new_agent):
    reader, writer = new_agent().name, new_agent().name
    servers.attach("notes", reader, groups=["read"], without=["about"])
    servers.attach("notes", writer)
    servers.regroup("notes", "notes", "by_name")
    assert [(each.agent, each.count) for each in servers.attachments.list()] == [(writer, "3/5")]


def test_a_server_that_is_down_stops_nothing_and_its_grants_apply_once_it_is_up(servers, new_agent, tmp_path):
    agent, database = new_agent(permission_mode="bypass"), tmp_path / "database"
    down = servers.add("notes", [*notes_server.COMMAND, str(database)], env={"NOTES_KEY": KEY})
    assert (down.state, down.tools) == ("down", None)
    assert down.problem == "Its process ended.\nIt said: No database, with the key ***"
    assert servers.attach("notes", agent.name, without=["about"]).count == "?"
    mission = started(agent)
    assert turn(mission, LISTED) == "none"
    assert turn(mission, NOTES).startswith("unavailable: The MCP server notes is down.")

    before = turn(mission, PID)
    database.touch()
    assert turn(mission, PID) != before
    assert turn(mission, LISTED) == "notes add crash"
    assert (servers.get("notes").state, servers.attachments.list(server="notes")[0].count) == ("up", "3/5")

    assert "may or may not have taken effect" in turn(mission, add("lost"), relayed("notes", "crash"))
    assert turn(mission, NOTES) == "[]"


def test_a_read_is_repeated_on_a_new_process_and_detaching_ends_the_process(servers, notes, agent):
    servers.attach("notes", agent.name)
    mission = started(agent)
    first = json.loads(turn(mission, ABOUT))["pids"]
    os.kill(first[0], signal.SIGKILL)
    second = json.loads(turn(mission, ABOUT))["pids"]
    assert not any(map(alive, first))
    assert all(map(alive, second))
    servers.detach("notes", agent.name)
    assert not any(map(alive, second))


def test_an_agent_narrows_only_those_it_orchestrates_and_widens_nobody(
    lab, server, servers, notes, new_agent
):
    agent, other = new_agent(permission_mode="bypass"), new_agent()
    servers.attach("notes", other.name)
    mission = started(agent)
    for attempt, why in [
        (call("server_attach", name="notes", agent=agent.name), "Only a person"),
        (call("server_grant", name="notes", agent=other.name, tools=["wipe"]), "Only a person"),
        (call("server_template_apply", name="any", agent=agent.name), "Only a person"),
        (call("server_add", name="mine", command=["sh"]), "agents:privileged-config"),
        (
            {"mcp": ["timon", "server_regroup", {"name": "notes", "tool": "wipe", "group": "read"}]},
            "agents:privileged-config",
        ),
        (call("server_switch", name="any", agent=agent.name), "agents:privileged-config"),
        (
            call("server_detach", name="notes", agent=other.name),
            f"{agent.name} may not change the MCP servers of {other.name}",
        ),
    ]:
        said = turn(mission, attempt)
        assert said.startswith("forbidden")
        assert why in said
    assert "is not attached" in turn(mission, {"shell": "timon server relay call notes notes"})
    lab.agents.update(other.name, reports_to=agent.name)
    assert '"count":"3/5"' in turn(
        mission, call("server_revoke", name="notes", agent=other.name, tools=["add"])
    )
    token = lab.mcp.token()
    assert server.request("timon/mcp/notes", {}, token=token.token)[0] == 404
    lab.mcp.revoke(token.id)


def test_all_is_kept_across_a_restart_and_no_server_outlives_the_daemon(own_server, guarded, tmp_path):
    server = own_server().start()
    lab = server.connect()
    agent = puppet_agent(lab, tmp_path)
    lab.servers.add("notes", notes_server.COMMAND, env={"NOTES_KEY": KEY})
    lab.servers.regroup("notes", "crash", "by_name")
    lab.servers.add("remote", url=guarded.url)
    server.request(consent(lab.servers.sign_in("remote").url).removeprefix(server.url))
    attached = [lab.servers.attach(name, agent.name, without=["add"]) for name in ("notes", "remote")]
    template = lab.servers.templates.save("Mine", agent=agent.name)
    pids = json.loads(agent.run(steps(ABOUT)).text)["pids"]
    server.stop()
    assert not any(map(alive, pids))

    server.start()
    assert [each.granted for each in lab.servers.attachments.list()] == [each.granted for each in attached]
    assert lab.servers.templates.list() == [template]
    about = json.loads(agent.run(steps(ABOUT)).text)
    assert (about["backwards"], about["env"]["NOTES_KEY"]) == (KEY[::-1], "***")
    assert agent.run(steps(relayed("remote", "notes"))).text == "You sent Bearer ***"
