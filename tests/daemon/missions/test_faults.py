"""Misbehaving agents, and a daemon that dies."""

import asyncio
import json
import os
import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.errors import refused
from tests.support.homes import open_home  # noqa: F401
from tests.support.processes import alive
from tests.support.puppets import puppet_agent, question, said, shell, steps
from tests.support.server import until
from timon_lab.daemon.backends.acp.process import AgentProcess
from timon_lab.daemon.core.processes import agent_environment


@pytest.fixture
def bystander(lab, new_agent):
    """A mission in mid-turn, which must finish unharmed after the test."""
    mission = new_agent().spawn(steps({"say": "before "}, shell("pause")))
    (card,) = mission.requests(timeout=60)
    yield
    lab.requests.answer(card.id, "allow")
    assert mission.wait().text == "before \n\nallowed"


def test_a_10_mb_result_is_kept_whole_and_shown_cut(lab, agent, bystander):
    reply = agent.run(steps({"result": 10_000_000}, {"say": "read it"}))
    part = lab.missions.transcript(reply.mission_id).parts[1]
    assert (reply.text, part.cut, part.call.output[-32:]) == (
        "read it",
        True,
        "[cut: 9,984,000 more characters]",
    )
    assert lab.missions.tool_call(reply.mission_id, part.seq).output == "x" * 9_999_997 + "END"


def test_300_kb_prompts_arrive_whole_and_by_pipe(new_agent, bystander):
    system, message = "système " * 40_000 + "end", "message " * 40_000
    mission = new_agent(prompt=system).spawn(f"{message}\n{steps({'report': 'prompt'})}")
    received = json.loads(mission.wait().text)
    assert system in received and message in received
    process = psutil.Process(int(mission.send(steps({"report": "pid"})).wait().text))
    assert "système" not in str([process.cmdline(), process.environ()])


def test_junk_on_stdout_is_passed_over(agent, bystander):
    junk = ["Welcome!", "{", "[1, 2]", "null", '{"jsonrpc": "2.0", "id": 424242, "result": 1}', "\x00\x1b[2J"]
    odd = [
        {"sessionUpdate": "novel"},
        {"sessionUpdate": "agent_message_chunk", "content": 7},
        {"sessionUpdate": "tool_call"},
    ]
    script = [
        {"say": "a"},
        *({"raw": line} for line in junk),
        *({"update": each} for each in odd),
        {"say": "b"},
    ]
    assert agent.run(steps(*script)).text == "ab"


def test_a_character_split_over_two_chunks_is_put_together(agent):
    assert agent.run(steps({"say": "a\ud83d"}, {"say": "\ude00b\udc00\x00"})).text == "a😀b\ufffd\x00"


def test_a_figure_that_cannot_be_stored_is_unknown(lab, agent, bystander):
    context = {"sessionUpdate": "usage_update", "used": 10**20, "size": 10**20}
    reply = agent.run(steps({"update": context}, {"usage": [10**20, 7]}))
    mission = lab.missions.get(reply.mission_id)
    assert (mission.context_used, mission.input_tokens, mission.output_tokens) == (None, None, 7)


def test_an_agent_that_dies_is_reported_and_can_go_on(agent, bystander):
    running = {"sessionUpdate": "tool_call", "toolCallId": "t", "title": "Build", "status": "in_progress"}
    mission = agent.spawn(steps({"say": "last words"}, {"update": running}, {"exit": 3}))
    with refused("unavailable", "(?s)crashed.*The puppet gives up") as error:
        mission.wait()
    assert (error.value.reply.text, mission.transcript().parts[2].call.status) == ("last words", "cancelled")
    assert mission.send("again").wait().text == "Heard: again"


def test_an_agent_killed_while_its_card_is_open_leaves_no_card(agent):
    mission = agent.spawn(steps({"report": "pid"}))
    pid = int(mission.wait().text)
    assert mission.send(steps(shell("make"))).requests(timeout=60)
    os.kill(pid, signal.SIGKILL)
    with refused("unavailable", "crashed"):
        mission.wait()
    assert mission.requests() == []


def test_an_agent_killed_between_turns_leaves_no_process(agent):
    mission = agent.spawn(steps({"shell": "sleep 600 >/dev/null 2>&1 & echo $!"}, {"report": "pid"}))
    child, pid = mission.wait().text.split()
    assert alive(child)
    os.kill(int(pid), signal.SIGKILL)
    until(lambda: not alive(child), "what it left running to be ended")


def test_an_agent_gets_its_own_token_and_no_other(server, agent):
    mission = agent.spawn(steps({"report": "environment"}))
    environment = json.loads(mission.wait().text)
    others = [
        server.token,
        "hub-secret-for-tests",
        json.loads((server.home / ".daemon.json").read_text())["token"],
    ]
    assert not [secret for secret in others if secret in str(environment)]
    identity = json.loads(mission.send(steps({"shell": "timon whoami --json"})).wait().text)
    assert (identity["kind"], identity["name"], identity["mission_id"]) == ("agent", agent.name, mission.id)
    token = environment["TIMON_TOKEN"]
    assert [server.request(path, token=token)[0] for path in ("timon/api/whoami", "api/contents")] == [
        200,
        403,
    ]
    mission.kill()
    assert server.request("timon/api/whoami", token=token)[0] == 401


def test_after_kill_9_the_history_is_there_and_the_mission_goes_on(own_server):
    server = own_server().start()
    lab = server.connect()
    agent = puppet_agent(lab, server.root, flags=["--clingy"], project="shop")
    agent.run(steps(shell("make")), on_request=lambda _: "allow_always")
    mission = agent.spawn(steps({"report": "pid"}))
    pid = mission.wait().text
    mission.send(steps({"say": "streamed so far"}, {"hold": "forever"})).send("queued")
    # SQL sees only what is committed, and nothing here asks for a commit.
    until(lambda: len(lab.sql("from messages where text = 'streamed so far'")), "the text to be committed")
    carded = agent.spawn(steps(shell("deploy")))
    asking = agent.spawn(steps(question("Which?")))
    assert carded.requests(timeout=60) and asking.requests(timeout=60)
    settings = agent.info()

    server.kill()
    assert alive(pid)
    server.start()

    assert not alive(pid)
    assert [(each.state, each.reason) for each in (mission, carded, asking)] == [
        ("interrupted", "restart")
    ] * 3
    texts = [part.text for part in mission.transcript().parts if part.kind in ("user", "text")]
    assert texts[-2:] == ["streamed so far", "queued"]
    assert (carded.requests(), agent.info(), len(lab.permissions.list())) == ([], settings, 1)
    assert mission.send("go on").wait().text == "Heard: go on"
    lab.requests.answer(asking.requests()[0].id, "This one")
    assert asking.wait().text == "Heard: My answer: This one"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_server_that_is_asked_to_stop_leaves_no_process(own_server, number):
    server = own_server().start()
    mission = puppet_agent(lab := server.connect(), server.root, flags=["--clingy"]).spawn(
        steps({"report": "pid"})
    )
    pid = mission.wait().text
    said(lab, mission.send(steps({"say": "busy"}, {"hold": "forever"})), "busy")
    server.process.send_signal(number)
    server.process.wait()
    assert not alive(pid)
    server.start()
    assert mission.reason == "restart"


@pytest.mark.skipif(sys.platform != "linux", reason="Changes another process's file size limit")
def test_when_nothing_can_be_written_the_agent_is_stopped_and_the_error_is_clear(own_server):
    server = own_server().start()
    agent = puppet_agent(lab := server.connect(), server.root)
    mission = agent.spawn(steps({"report": "pid"}))
    pid = mission.wait().text

    def allow(size):
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    mission.send(steps({"say": "so far"}, {"hold": "forever"}))
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(lab.missions.wait, mission.id, timeout=50)
        until(lambda: len(lab.sql("from messages where text = 'so far'")), "the text to be committed")
        allow(1000)
        with refused("unavailable", "free some space"):
            mission.send("more")
        with refused("unavailable", "free some space"):
            waiting.result(timeout=30)
    until(lambda: not alive(pid), "the agent to be stopped")
    allow(resource.RLIM_INFINITY)
    until(lambda: mission.state == "interrupted", "the turn's end to be recorded")
    assert mission.send("with room").wait().text == "Heard: with room"
    allow(1000)
    with refused("unavailable", "free some space"):
        mission.send("more").wait()
    with refused("unavailable", "free some space"):
        mission.info()
    server.process.terminate()
    server.process.wait()
    server.start()
    assert mission.transcript().parts[1].text == pid


def test_a_daemon_that_cannot_start_still_ends_the_agents_of_the_last(open_home):  # noqa: F811
    (opened := open_home()).close()
    opened.home.database.write_text("not a database")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env=agent_environment(opened.home, "m")) as agent:
        with refused("unavailable", "cannot open its database"):
            opened.open()
        assert agent.poll() == -signal.SIGTERM


def test_a_database_that_has_lost_every_mission_is_not_passed_off_as_empty(own_server):
    server = own_server().start()
    lab = server.connect()
    puppet_agent(lab, server.root).run("Remember this.")
    server.kill()
    with (server.home / ".store" / "timon.duckdb.wal").open("r+b") as log:
        log.write(bytes(4096))
    server.start()
    with refused("unavailable", "missing or damaged"):
        lab.sql("from missions")


def test_the_folder_of_a_first_mission_that_a_crash_left_unstored_is_no_lost_history(open_home):  # noqa: F811
    (opened := open_home()).close()
    (opened.home.mission("never-stored") / "backend").mkdir(parents=True)
    assert opened.open()("mission.list") == []


def test_stopping_an_agent_as_it_starts_waits_for_none_of_its_children(tmp_path):
    os.mkfifo(forked := tmp_path / "forked")
    others = set(psutil.Process().children())

    async def start_and_stop():
        command = ["sh", "-c", "sleep 300 & echo $! > forked; wait"]
        starting = asyncio.create_task(AgentProcess(print).start(command, tmp_path, dict(os.environ)))
        while set(psutil.Process().children()) <= others:
            await asyncio.sleep(0)
        child = psutil.Process(int(forked.read_text()))
        starting.cancel()
        ended, _ = await asyncio.wait([starting], timeout=30)
        child.kill()
        return ended

    assert asyncio.run(start_and_stop())
