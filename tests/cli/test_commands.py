import gc
import json
import os
import plistlib
import pty
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import click
import pytest

from tests.support.puppets import call, question, said, shell, steps, submit
from tests.support.server import TIMON, until
from timon_lab.cli.main import main, timon
from timon_lab.cli.service import install_service
from timon_lab.client.transport import Route
from timon_lab.home import Home


def leaves(command, path=()):
    if not isinstance(command, click.Group):
        return {path: command}
    return {
        key: leaf
        for name, each in command.commands.items()
        for key, leaf in leaves(each, (*path, name)).items()
    }


def as_json(server, *arguments, **options):
    done = server.cli(*arguments, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_every_command_has_help_and_takes_json():
    commands = leaves(timon)
    assert [path for path, each in commands.items() if not each.help] == []
    assert [path for path, each in commands.items() if "as_json" not in [p.name for p in each.params]] == [
        ("lab",)
    ]


def test_every_group_has_help():
    groups = [timon]
    for group in groups:
        groups += [each for each in group.commands.values() if isinstance(each, click.Group)]
    assert [each.name for each in groups if not each.help] == []


def test_starting_the_cli_loads_nothing_heavy():
    code = "import sys, timon_lab.cli.main; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "click" in loaded and not loaded & {"pydantic", "tornado", "mcp", "duckdb", "pandas"}


def test_an_agent_is_made_from_a_prompt_file_as_editors_save_it(server, tmp_path):
    (tmp_path / "prompt.md").write_bytes("\ufeffÉén\r\nTwee\r\n".encode())
    flags = [
        "--cwd",
        ".",
        "--prompt-file",
        "prompt.md",
        "--backend",
        "demo",
        "--denied-tools",
        "Bash",
        "--temporary",
    ]
    made = as_json(server, "agent", "create", "from-cli", *flags, cwd=tmp_path)
    assert (made["cwd"], made["denied_tools"], made["temporary"]) == (str(tmp_path), ["Bash"], True)
    assert as_json(server, "agent", "doc", "get", "from-cli", "system-prompt.md")["text"] == "Één\nTwee\n"
    assert "from-cli" in server.cli("list").stdout


def test_an_update_changes_only_what_is_given_and_delete_removes_the_agent(server, lab, agent):
    as_json(server, "agent", "update", agent.name, "--description", "Tidies", "--temporary")
    as_json(server, "agent", "update", agent.name, "--permission-mode", "plan")
    now = agent.info()
    assert (now.description, now.temporary, now.permission_mode) == ("Tidies", True, "plan")
    as_json(server, "agent", "delete", agent.name)
    assert agent.name not in [each.name for each in lab.agents.list()]


def test_a_doc_comes_from_stdin_or_a_file(server, agent, tmp_path):
    (tmp_path / "b.md").write_text("From a file\n")
    server.cli("agent", "doc", "put", agent.name, "a.md", stdin="From a pipe\n")
    server.cli("agent", "doc", "put", agent.name, "b.md", "--file", tmp_path / "b.md")
    texts = [server.cli("agent", "doc", "get", agent.name, name).stdout for name in ("a.md", "b.md")]
    assert texts == ["From a pipe\n", "From a file\n"]


def test_a_backends_command_follows_two_dashes(server):
    server.cli("backend", "add", "mine", "--", sys.executable, "--json", "-x")
    (added,) = [each for each in as_json(server, "backend", "list") if each["name"] == "mine"]
    assert added["command"] == [sys.executable, "--json", "-x"]
    as_json(server, "backend", "remove", "mine")


def test_a_backend_is_checked_and_its_models_are_listed(server, lab):
    assert {each["status"] for each in as_json(server, "backend", "check", "demo")} == {"ok"}
    first, *_ = lab.backends.models("gemini")
    assert first.id in server.cli("backend", "models", "gemini").stdout


def test_spawn_and_send_stream_the_answer_and_sql_finds_it(server, agent):
    assert server.cli("spawn", agent.name, "hello").stdout == "Heard: hello\n"
    mission = server.cli("spawn", agent.name, "-", "--detach", stdin="piped").stdout.strip()
    assert as_json(server, "send", mission, "more")["text"] == "Heard: more"
    table = as_json(
        server,
        "sql",
        "select origin, sum(turns) from missions where id = ? group by 1",
        json.dumps([mission]),
    )
    assert table["rows"] == [["cli", 2]]
    assert "> piped\n\nHeard: piped" in server.cli("mission", "transcript", mission).stdout


def test_an_agents_text_cannot_redraw_the_terminal(server, agent):
    assert (
        server.cli("spawn", agent.name, steps({"say": "a\x1b]0;title\x07\rb"})).stdout
        == "a\\x1b]0;title\\x07\\rb\n"
    )


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["spawn", "nobody-by-that-name", "x"], "no agent named"),
        (["agent", "create", "x", "--cwd", ".", "--prompt-file", "missing.md"], "Cannot read missing.md"),
        (["sql", "select ?", "[oops"], "must be JSON"),
    ],
)
def test_a_failure_is_one_line_and_a_non_zero_exit(server, arguments, hint):
    done = server.cli(*arguments, "--json")
    assert (done.returncode, done.stderr.count("\n"), hint in done.stderr) == (1, 1, True)
    assert hint in json.loads(done.stdout)["error"]["message"]


def test_a_mistyped_command_is_one_line_too(server):
    done = server.cli("agent", "create", "x", "--json")
    assert (done.returncode, done.stderr.count("\n"), "--cwd" in done.stderr) == (2, 1, True)
    assert json.loads(done.stdout)["error"]["code"] == "invalid"


@pytest.fixture
def complaint(server, monkeypatch, tmp_path, capsys):
    """What a failing command says. It runs in this process."""
    monkeypatch.setenv("TIMON_HOME", str(server.home))
    monkeypatch.chdir(tmp_path)
    # What `main` sets for the life of its process.
    monkeypatch.setattr(Route, "program", Route.program)
    monkeypatch.setattr(gc, "freeze", lambda: None)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["timon", *shlex.split(line), "--json"])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert ended.value.code and err.endswith(f"timon: {json.loads(out)['error']['message']}\n")
        return err

    return run


def test_a_slip_is_answered_with_its_fix(complaint, tmp_path):
    (tmp_path / "merged.yaml").write_text("- id: a\n  prompt: One\n  id: b\n  prompt: Two\n")
    (tmp_path / "headed.yaml").write_text("steps:\n- id: a\n  prompt: One\n")
    for line, fix in {
        "--json list": "after the whole command",
        "spawn _main hello there": "in quotes",
        "spawn _main hello --data .": "Name each file",
        "spawn _main hello --data ~no-such-user.csv": "Check the path",
        "agent import ''": "A path is empty",
        "plugin install ~no-such-user": "There is no folder",
        "plugin new headed.yaml/below": "Not a directory",
        "pipeline create slip": "--steps-file",
        "pipeline create slip --steps-file merged.yaml": "line 3, gives a step a second `id`",
        "pipeline create slip --steps-file headed.yaml": "just a list of steps",
    }.items():
        assert fix in complaint(line)
    (gone := tmp_path / "gone").mkdir()
    os.chdir(gone)
    gone.rmdir()
    assert "has been deleted" in complaint("agent create slip --cwd .")


def test_an_editor_that_fails_is_named_and_what_it_saved_is_given_back(
    complaint, agent, monkeypatch, tmp_path
):
    (tmp_path / "latin").write_bytes(b"An hour's work in a caf\xe9")
    edit = f"prompt edit {agent.name} system-prompt.md"
    monkeypatch.setenv("VISUAL", "no-such-editor")
    assert "Set EDITOR" in complaint(edit)
    monkeypatch.setenv("VISUAL", "cp latin")
    assert "An hour's work" in (told := complaint(edit)) and "encoding to UTF-8" in told


def test_an_interrupted_turn_fails_the_command(server, agent):
    done = server.cli("spawn", agent.name, steps({"say": "so far"}, {"exit": 1}))
    assert (done.returncode, done.stdout, "crashed" in done.stderr) == (1, "so far\n", True)


def test_a_card_is_denied_without_a_terminal_and_asked_with_one(server, agent):
    unattended = server.cli("spawn", agent.name, steps(shell("make")))
    assert (unattended.stdout, "Nobody is there" in unattended.stderr) == ("denied\n", True)
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"what?\nY\n")
    command = [TIMON, "spawn", agent.name, steps(shell("make"))]
    attended = subprocess.run(command, stdin=terminal, capture_output=True, text=True, env=server.env)
    assert (attended.stdout, "[a] always allow" in attended.stderr) == ("allowed\n", True)


@pytest.mark.parametrize(("number", "state"), [(signal.SIGINT, "interrupted"), (signal.SIGKILL, "working")])
def test_control_c_stops_the_turn_but_closing_the_cli_stops_nothing(server, lab, agent, number, state):
    command = [TIMON, "spawn", agent.name, steps({"say": "busy\n"}, {"hold": "cancel"})]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env=server.env) as cli:
        assert cli.stdout.readline() == b"busy\n"
        cli.send_signal(number)
    assert lab.missions.list(agent=agent.name)[0].state == state


def test_a_card_is_listed_and_answered_and_the_permission_revoked(server, lab, agent):
    mission = agent.spawn(steps(shell("make")))
    (card,) = mission.requests(timeout=60)
    assert card.id in server.cli("request", "list").stdout
    as_json(server, "answer", card.id, "allow_always")
    assert mission.wait().text == "allowed"
    (permission,) = lab.permissions.list(agent.name)
    assert permission.id in server.cli("permission", "list").stdout
    as_json(server, "permission", "revoke", permission.id)
    assert lab.permissions.list(agent.name) == []


def test_a_question_takes_any_text_for_an_answer(server, agent):
    mission = agent.spawn(steps(question("Which colour?")))
    (card,) = mission.requests(timeout=60)
    as_json(server, "answer", card.id, "dark teal")
    assert "dark teal" in mission.wait().text


def test_send_can_interrupt_the_running_turn(server, lab, agent):
    mission = agent.spawn(steps({"say": "busy"}, {"hold": "cancel"}))
    said(lab, mission, "busy")
    assert server.cli("send", mission.id, "now", "--interrupt").stdout == "Heard: now\n"


def test_a_withdrawn_message_is_printed_whole(server, lab, agent):
    mission = agent.spawn(steps({"hold": "cancel"}))
    long_text = "Explain this. " * 200 + "\nThen that.\n"
    queued = as_json(server, "send", mission.id, long_text, "--detach")
    assert server.cli("mission", "withdraw", mission.id, str(queued["turn"])).stdout == long_text
    assert (mission.state, mission.info().queued) == ("working", [])


@pytest.mark.parametrize(
    ("command", "state"),
    [
        ("stop {mission}", "turn_done"),
        ("kill {mission}", "interrupted"),
        ("mission close {mission}", "closed"),
        ("stop-all --agent {agent}", "interrupted"),
    ],
)
def test_each_way_of_stopping_ends_the_turn_and_only_stop_sends_the_queue(server, lab, agent, command, state):
    mission = agent.spawn(steps({"say": "busy"}, {"hold": "cancel"}))
    said(lab, mission, "busy")
    lab.missions.send(mission.id, "next")
    as_json(server, *command.format(mission=mission.id, agent=agent.name).split())
    lab.missions.wait(mission.id)
    assert mission.state == state


@pytest.mark.real_cli
def test_doctor_checks_every_part_and_gives_a_fix_for_each_failure(own_server):
    with own_server(env={"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}) as server:
        done = server.cli("doctor", "--json")
    checks = {check["name"]: check for check in json.loads(done.stdout)}
    assert [checks[name]["status"] for name in ("daemon", "Lab extension", "git", "claude", "demo")] == [
        "ok"
    ] * 5
    assert (checks["claude sign-in"]["status"], done.returncode) == ("failed", 1)
    assert all(check["fix"] for check in checks.values() if check["status"] != "ok")


def test_install_writes_a_service_that_keeps_odd_paths_intact(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    home = Home(tmp_path / 'my "100%" home')
    unit = Path(install_service(home, "linux")["path"])
    assert unit.parent == tmp_path / ".config/systemd/user"
    assert f'Environment="TIMON_HOME={tmp_path}/my \\"100%%\\" home"' in unit.read_text()
    agent = plistlib.loads(Path(install_service(home, "darwin")["path"]).read_bytes())
    assert agent["EnvironmentVariables"]["TIMON_HOME"] == str(home.root)


def test_the_installed_services_command_runs_the_daemon(own_server, monkeypatch):
    place = own_server()
    monkeypatch.setenv("HOME", str(place.user_home))
    agent = plistlib.loads(Path(install_service(Home(place.home), "darwin")["path"]).read_bytes())
    with subprocess.Popen(agent["ProgramArguments"], env=place.env, stderr=subprocess.DEVNULL) as service:
        owner = until(Home(place.home).read_address, "the service to start")
        place.cli("daemon", "stop")
    assert (owner.pid, service.returncode) == (service.pid, 0)


def test_a_cached_follow_up_is_found_again_after_the_turn_that_it_names(server, lab, agent):
    mission_id = agent.run("First").mission_id
    recorded = lab.missions.send(mission_id, "Second", cache="use")
    lab.missions.wait(mission_id)
    again = as_json(server, "send", mission_id, "Second", "--cache", "--after-turn", 1)
    assert (again["cached"], again["turn"]) == (True, recorded.turn)
    assert "only with --cache" in server.cli("send", mission_id, "Second", "--after-turn", 1).stderr


def test_a_file_goes_in_and_a_typed_result_comes_out_once(server, agent, tmp_path):
    (tmp_path / "sales 2026.CSV").write_bytes(b"\xef\xbb\xbfunits\r\n3\r\n4\r\n")
    (tmp_path / "schema.json").write_bytes(b'\xef\xbb\xbf{"type": "array"}\r\n')
    script = steps(call("data_query", sql="select sum(units) from sales_2026"), submit("no"), submit([7]))
    options = ["--data", "sales 2026.CSV", "--output-schema", "schema.json", "--cache"]
    first, second = (server.cli("spawn", agent.name, script, *options, cwd=tmp_path) for _ in range(2))
    assert json.loads(first.stdout) == json.loads(second.stdout) == [7]
    assert "[[7]]" in first.stderr and "no model was called" in second.stderr
    assert "[7]" in server.cli("sql", f"select value from turns where agent = '{agent.name}'").stdout
    assert "0 of 0 tokens" in server.cli("spawn", agent.name, "Hello", "--max-tokens", 0).stderr
