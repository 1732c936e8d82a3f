"""One secret takes every route into Timon's records, and is then looked for in all of them."""

import json
import os
import re
from urllib.parse import quote

import duckdb
import pandas
import pytest

from tests.support.errors import refused
from tests.support.model_server import Fail, Say
from tests.support.puppets import call, puppet_agent, question, said, shell, steps, submit
from timon_lab.daemon.missions.clipping import TOOL_CHARACTERS
from timon_lab.daemon.vault.sealed import SealedFile

# Every escaped form has these pieces too, and half of the value is as bad as all of it.
PIECES = ("Zq7head", "w9Ktail")
SECRET = f'{PIECES[0]}"\\é/ {PIECES[1]}'


def update(kind, **fields):
    return {"update": {"sessionUpdate": kind, **fields}}


def long_result():
    text = "x" * (TOOL_CHARACTERS - len(PIECES[0])) + SECRET + json.dumps(SECRET)
    content = [{"type": "content", "content": {"type": "text", "text": text}}]
    return update("tool_call", toolCallId="long", title=SECRET, rawInput={SECRET: SECRET}, content=content)


def agent_lets_it_out(lab, agent, pause):
    os.mkfifo(pause)
    script = steps(
        {"shell": 'printf "printed %s " "$PLANTED"'},
        {"say": f"split {SECRET[:4]}"},
        {"hold": str(pause)},
        *({"say": each} for each in SECRET[4:] + " "),
        *({"think": each} for each in SECRET),
        update("plan", entries=[{"content": SECRET, "status": "pending", "priority": "high"}]),
        long_result(),
        shell(f"curl -H {SECRET}"),
        question(f"Is it {SECRET}?", choices=[SECRET, "No"]),
        call("memory_record", text=f"The token is {SECRET}"),
        call("agent_get", name=SECRET),
        submit({"token": SECRET}),
    )
    pasted = {"name": SECRET, "text": SECRET}
    message = f"{'a' * 70} {SECRET}\n{script}"
    mission = lab.missions.spawn(agent.name, message, attachments=[pasted], output_schema={"type": "object"})
    said(lab, mission, "split")
    pause.write_bytes(b"")
    [card] = lab.requests.list(mission.id, timeout=30)
    queued = lab.missions.send(mission.id, "q" * 185 + SECRET + "\n" + steps({"exit": 1}))
    lab.requests.answer(card.id, "allow_always", note=SECRET)
    while cards := lab.requests.list(mission.id, timeout=30):
        lab.requests.answer(cards[0].id, "allow" if cards[0].kind == "permission" else "***")
    turn = lab.missions.wait(mission.id, turn=1)
    assert turn.text.startswith("printed *** split *** ") and turn.value == {"token": "***"}
    assert '"answer":"***"' in turn.text
    assert lab.missions.wait(mission.id, turn=queued.turn).reason == "crashed"
    return mission


def model_lets_it_out(lab, model, cwd):
    lab.backends.add_gateway("local", model.url)
    lab.profiles.put("usual", backend="local", model="large")
    lab.agents.create("chatty", cwd=cwd, profile="usual", prompt=f"Use {SECRET}", description=SECRET)
    model.script(Say(f"It is {SECRET}"), Fail(500, f"Bad key {SECRET}"))
    mission = lab.agent("chatty").spawn(f"Here: {SECRET}")
    assert mission.wait().text == "It is ***"
    sent = [each["content"] for each in model.requests[0].body["messages"]]
    assert SECRET in sent[0] and sent[1] == f"Here: {SECRET}"
    mission.send("Again")
    assert "Bad key ***" in lab.missions.wait(mission.id).detail
    return mission


def user_types_it(server, lab, cwd):
    lab.agents.docs.put("chatty", "SOUL.md", f"Token: {SECRET}")
    with refused("conflict", "vault value"):
        lab.agents.docs.put("chatty", "SOUL.md", lab.agents.docs.get("chatty", "SOUL.md").text + " More.")
    for setting in ("model", "role", "project", "cwd"):
        with refused("invalid", "holds a value from the vault"):
            lab.agents.update("chatty", **{setting: SECRET})
    lab.projects.create("shop", folder=cwd, description=SECRET)
    lab.instructions.put(SECRET)
    lab.memory.rules.put(SECRET, scope="agent", target="chatty")
    return server.request(f"timon/api/agent/get?name={quote(SECRET)}")


def every_read(server, lab, missions):
    """Each operation that only reads, with whichever of these arguments it takes."""
    paths = server.request("timon/api/openapi.json")[1]["paths"]
    for path, reading in ((path, each["get"]) for path, each in paths.items() if "get" in each):
        taken = {each["name"] for each in reading.get("parameters", [])}
        if path.endswith(("doctor", "check", "wait", "models")):
            continue
        for mission in missions:
            known = {"mission_id": mission.id, "agent": "chatty", "name": "chatty", "file": "SOUL.md"}
            query = "&".join(f"{name}={known[name]}" for name in taken & known.keys())
            yield server.request(f"timon/api/{path.partition('timon/api/')[2] or path.strip('/')}?{query}")


def tables(database):
    with duckdb.connect(database, read_only=True) as connection:
        names = connection.sql(
            "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'store'"
        ).fetchall()
        return {name: connection.sql(f"SELECT t::TEXT FROM store.{name} t").fetchall() for (name,) in names}


def test_a_planted_secret_appears_nowhere_and_the_vault_outlives_a_restart(own_server, model, tmp_path):
    server = own_server().start()
    lab, exported = server.connect(), tmp_path / "export"
    lab.vault.put("PLANTED", SECRET)
    start = lab.missions.events().cursor
    missions = [
        agent_lets_it_out(lab, puppet_agent(lab, server.root), tmp_path / "pause"),
        model_lets_it_out(lab, model, server.root),
    ]
    seen = {
        "an error": user_types_it(server, lab, server.root),
        "reads": [*every_read(server, lab, missions)],
    }
    assert sum(status == 200 and "***" in str(body) for status, body in seen["reads"]) > 10

    seen["agents' export"] = lab.agents.export()
    lab.missions.stop_all()
    lab.vault.put("KEPT", "kept-over-a-restart")
    # Without the value, the gate masks nothing: what follows is as it was recorded.
    lab.vault.rm("PLANTED")
    seen["events"] = lab.missions.events(after=start).model_dump_json()
    assert "printed ***" in seen["events"]
    lab.history.export(exported)
    seen |= {file.name: pandas.read_parquet(file).to_csv() for file in exported.iterdir()}
    server.stop()

    seen |= tables(server.home / ".store" / "timon.duckdb")
    users_own = ("system-prompt.md", "SOUL.md", "instructions.md")
    files = [each for each in (*server.home.rglob("*"), server.log) if each.is_file()]
    assert any(each.parent.name == "results" for each in files) and b"name=***" in server.log.read_bytes()
    seen |= {str(each): each.read_bytes() for each in files if each.name not in users_own}
    found = {place: re.search("|".join(PIECES), str(content)) for place, content in seen.items()}
    assert {place: at.string[at.start() - 80 : at.end() + 40] for place, at in found.items() if at} == {}

    lab = server.start().connect()
    model.script(Say("Back: kept-over-a-restart"))
    assert lab.agent("chatty").run("Hello").text == "Back: ***"
    assert model.requests[0].body["model"] == "large"


def test_rows_from_before_a_value_was_stored_are_read_masked(lab, agent, put, tmp_path):
    mission = agent.spawn("My key is tok-typed-too-early")
    mission.wait()
    put("EARLY", "tok-typed-too-early")
    lab.history.export(tmp_path / "export")
    queried = lab.sql("select * from messages where mission_id = ?", [mission.id])
    exported = pandas.read_parquet(tmp_path / "export" / "messages.parquet").query(
        "mission_id == @mission.id"
    )
    shown = [part.text for part in lab.missions.transcript(mission.id).parts if part.kind != "end"]
    assert (
        sorted(queried.text)
        == sorted(exported.text)
        == sorted(shown)
        == ["Heard: My key is ***", "My key is ***"]
    )


@pytest.mark.parametrize("damaged", ["key", "secrets"])
def test_a_damaged_vault_is_never_taken_for_an_empty_one(tmp_path, damaged):
    file = SealedFile(tmp_path, tmp_path / "secrets")
    file.write(b"{}")
    (tmp_path / damaged).write_bytes(b"half")
    with refused("unavailable", "Put back a copy"):
        file.read()
