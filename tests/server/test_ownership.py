"""One daemon per home: who starts it, who keeps it, and who hands it over."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.errors import refused
from tests.support.processes import alive
from tests.support.puppets import puppet_agent, shell, steps
from tests.support.server import TIMON, until
from timon_lab import connect
from timon_lab.home import Home


def status(server):
    return json.loads(server.cli("daemon", "status", "--json").stdout)


def until_owner(server):
    until(lambda: server.connect().daemon.status().pid == server.process.pid, "the server to take the home")
    assert status(server)["pid"] == server.process.pid


def test_the_daemon_lives_in_jupyter_and_opens_no_port_of_its_own(server):
    listening = [
        each.laddr.port
        for each in psutil.Process(server.process.pid).net_connections()
        if each.status == "LISTEN"
    ]
    assert (listening, status(server)["url"]) == ([server.port], server.url)
    assert server.home.stat().st_mode & 0o777 == 0o700


def test_start_status_and_stop(own_server):
    place = own_server()
    assert (place.cli("daemon", "status").returncode, status(place)["running"]) == (1, False)
    started = json.loads(place.cli("daemon", "start", "--json").stdout)
    assert started["url"].startswith("http://127.0.0.1:")
    assert json.loads(place.cli("daemon", "start", "--json").stdout)["pid"] == started["pid"]
    place.url = started["url"]
    assert place.request("timon/api/whoami", token=None)[0] == 403
    assert place.cli("daemon", "stop").returncode == 0
    assert not status(place)["running"]
    until(lambda: not alive(started["pid"]), "the daemon to exit")


def test_a_command_that_is_streaming_does_not_restart_a_daemon_that_was_stopped(own_server):
    server = own_server().start()
    agent = puppet_agent(server.connect(), server.root)
    command = [TIMON, "spawn", agent.name, steps({"say": "busy\n"}, {"hold": "cancel"})]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env=server.env) as cli:
        assert cli.stdout.readline() == b"busy\n"
        server.stop()
    assert (cli.returncode, status(server)["running"]) == (1, False)


def test_clients_that_start_together_share_one_daemon(own_server):
    place = own_server()
    script = [sys.executable, "-c", "import timon_lab; print(timon_lab.connect().daemon.status().pid)"]
    pids = set(
        ThreadPoolExecutor(3).map(lambda _: int(subprocess.check_output(script, env=place.env)), range(3))
    )
    assert pids == {status(place)["pid"]}


def test_a_daemon_started_on_demand_leaves_when_it_is_unused_and_has_no_schedule(own_server):
    place = own_server()
    (place.user_home / ".jupyter").mkdir()
    (place.user_home / ".jupyter/jupyter_server_config.py").write_text("c.TimonLab.idle_daemon_seconds = 2")
    place.cli("routine", "create", "leap", "--agent=_main", "--cron=0 0 29 2 *", "--prompt=Hello")
    with pytest.raises(psutil.TimeoutExpired):
        psutil.Process(Home(place.home).read_address().pid).wait(2.5)
    assert "_main" in place.cli("routine", "disable", "leap").stdout
    until(lambda: not Home(place.home).is_owned(), "the daemon to leave")


def test_a_daemon_started_on_demand_is_relayed_to_and_hands_over_once_no_turn_runs(own_server):
    server = own_server(plain=True)
    server.cli("list")
    lab = connect(server.home)
    mission = puppet_agent(lab, server.root).spawn(steps(shell("pause")))
    (card,) = mission.requests(timeout=60)
    relayed = server.start().connect()
    assert relayed.daemon.status().pid != server.process.pid
    todo = lab.tasks.add("Outlast the handover", type="todo")
    waiting = ThreadPoolExecutor().submit(connect(server.home).tasks.wait, todo.id, timeout=50)
    relayed.requests.answer(card.id, "allow")
    until_owner(server)
    relayed.tasks.move(todo.id, "done")
    assert waiting.result().status == "done"
    # The same client follows the daemon to its new address.
    assert mission.wait().text == "allowed"
    assert mission.send("still there?").wait().text == "Heard: still there?"


def test_timon_lab_takes_over_from_timon_daemon_start(own_server):
    server = own_server()
    server.cli("daemon", "start")
    until_owner(server.start())


def test_jupyter_starts_even_if_the_daemon_cannot_and_everyone_is_told_why(own_server):
    server = own_server()
    (database := Home(server.home).database).parent.mkdir(parents=True)
    database.write_bytes(b"junk" * 9000)
    assert "damaged" in server.cli("list").stderr
    server.start()
    assert server.request("api/status")[0] == 200
    with refused("unavailable", "damaged"):
        server.connect().agents.list()
    doctor = server.cli("doctor")
    assert (doctor.returncode, "damaged" in doctor.stdout) == (1, True)
    with refused("unavailable", f"damaged.*restart the server at {server.url}"):
        own_server().start().connect().agents.list()


def test_under_a_hub_nothing_starts_by_itself(own_server):
    place = own_server(env={"JUPYTERHUB_API_URL": "unused"})
    assert "under JupyterHub" in place.cli("list").stderr
    assert not place.home.exists()
