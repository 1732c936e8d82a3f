import json
import os
import subprocess

import pytest

import timon_lab
from tests.support.puppets import call, puppet_agent, steps, turn
from timon_lab.daemon.backends.contract import CliState
from timon_lab.daemon.launchers.custom import Prefix

# As ssh does: it greets, forgets the folder and the variables, and has a shell split its arguments anew.
LIKE_SSH = """#!/bin/sh
echo "Welcome to $1"; host=$1; shift; cd /
exec env -i PATH=/usr/bin:/bin FAR_HOST="$host" sh -c "$*"
"""
AWKWARD = "a 'b' \"c\" $HOME `d` \\ é\n;e"


@pytest.fixture
def like_ssh(tmp_path):
    (script := tmp_path / "like ssh").write_text(LIKE_SSH)
    script.chmod(0o700)
    return str(script)


def through(prefix, cwd, *command, stdin=""):
    wrapped = Prefix(prefix, {"cwd": str(cwd)}).wrap(command, CliState())
    environment = {"PATH": os.defpath, "VALUE": AWKWARD, "not a name": "x", "SLURM_JOB_ID": "7"}
    return subprocess.run(wrapped, input=stdin, env=environment, capture_output=True, text=True)


def test_arguments_variables_folder_and_input_arrive_whole_whatever_the_prefix_quotes(like_ssh, tmp_path):
    (cwd := tmp_path / AWKWARD).mkdir()
    for prefix in ([like_ssh, "node"], ["env", "-i"]):
        script = 'printf "%s|" "$1" "$VALUE" "$PWD" "$SLURM_JOB_ID"; cat; exit 3'
        done = through(prefix, cwd, "sh", "-c", script, "sh", AWKWARD, stdin="x" * 200_000)
        assert (done.returncode, done.stdout) == (3, f"{AWKWARD}|{AWKWARD}|{cwd}||{'x' * 200_000}")


def test_a_launcher_that_fails_says_so(like_ssh, tmp_path):
    said = through([like_ssh, "node"], tmp_path / "not there", "true").stderr
    assert "not there" in said
    assert "before it started the agent" in said


def test_a_daemon_without_jupyterlab_keeps_the_policy_and_uses_its_launcher(own_server, like_ssh, tmp_path):
    server = own_server()
    launcher = {"command": [like_ssh, "node-of-{agent}"], "url": "http://localhost:{port}{base_url}"}
    (server.user_home / ".jupyter").mkdir()
    # Jupyter itself reads this file only for JupyterLab.
    (server.user_home / ".jupyter/jupyter_lab_config.py").write_text(
        f"c.TimonPolicy.launchers = {{'far': {launcher!r}}}\nc.TimonPolicy.required_launcher = 'far'\n"
    )

    shown = server.cli("policy")

    assert 'required_launcher = "far"' in shown.stdout, shown.stderr
    assert "jupyter_lab_config.py" in shown.stdout
    agent = puppet_agent(timon_lab.connect(server.home), tmp_path, "roamer")
    mission = agent.spawn(steps({"shell": 'echo "$FAR_HOST $PWD $TIMON_URL"'}))
    assert mission.wait(timeout=60).text.startswith(f"node-of-roamer {tmp_path} http://localhost:")
    assert json.loads(turn(mission, call("whoami")))["name"] == "roamer"


def test_a_mistyped_policy_starts_no_daemon(own_server):
    server = own_server()
    (server.user_home / ".jupyter").mkdir()
    (server.user_home / ".jupyter/jupyter_server_config.py").write_text("c.TimonPolicy.daily_budgets = {}")
    started = server.cli("daemon", "start")
    assert started.returncode == 1
    assert "Did you mean 'daily_budget'?" in started.stderr
