from dataclasses import replace

import pytest

from tests.backends.bench import plant
from tests.support.model_server import Call, Gate, Say
from tests.support.server import until

pytestmark = pytest.mark.real_cli


def test_a_command_raises_a_card_and_runs_only_if_allowed(bench):
    command = "touch made.txt && echo it ran"
    mission = bench.spawn(bench.dialect.shell(command), Say("Made."))
    card = bench.card(mission)
    assert (card.call.tool, card.call.command) == ("Bash", command)
    assert not (bench.cwd / "made.txt").exists()

    bench.lab.requests.answer(card.id, "allow")
    bench.finish(mission)
    assert (bench.cwd / "made.txt").exists()
    [call] = bench.calls(mission)
    assert call.status == "completed"
    assert call.output.startswith("it ran")

    # Allowed once, so the same command is asked about again.
    (bench.cwd / "made.txt").unlink()
    bench.send(mission, bench.dialect.shell(command), Say("Very well."), Say("Understood."))
    bench.answer(mission, "deny", note="USE_THE_MAKEFILE")
    bench.finish(mission)
    assert not (bench.cwd / "made.txt").exists()
    assert bench.calls(mission)[-1].status == "denied"
    assert "USE_THE_MAKEFILE" in bench.model.requests[-1].text


@pytest.mark.impossible("codex", "Codex runs a command unasked as long as it stays in the read-only sandbox.")
def test_a_command_that_only_reads_raises_a_card_too(bench):
    call = Call("exec_command", {"cmd": "ls"}) if bench.name == "codex" else bench.dialect.shell("ls")
    assert bench.card(bench.spawn(call, Say("Listed."))).call.command == "ls"


def test_a_new_file_and_an_edit_each_raise_a_card_with_a_diff(bench):
    dialect, path = bench.dialect, bench.cwd / "notes.txt"
    steps = dialect.write(path, "draft\n"), dialect.read(path), dialect.replace(path, "draft", "final")
    mission = bench.spawn(*steps, Say("Edited."))
    created = bench.card(mission)
    assert not path.exists()
    bench.lab.requests.answer(created.id, "allow")
    edited = bench.card(mission)
    assert path.read_text() == "draft\n"
    bench.lab.requests.answer(edited.id, "allow")
    bench.finish(mission)

    assert path.read_text() == "final\n"
    shown = [
        (card.call.tool, card.call.paths, (change.old_text or "").strip(), change.new_text.strip())
        for card in (created, edited)
        for change in card.call.changes
    ]
    assert shown == [("Write", [str(path)], "", "draft"), ("Edit", [str(path)], "draft", "final")]


def test_stop_withdraws_an_open_card_and_ends_a_running_command(bench):
    mission = bench.spawn(bench.dialect.shell("touch never.txt"), Say("Too late ", Gate()))
    bench.card(mission)
    cli = bench.processes(mission)[0]
    mission.stop()
    assert bench.outcome(mission).reason == "stopped"

    # Codex ends a command that is stopped in its first moment, and only that.
    bench.send(
        mission, bench.dialect.shell("sleep 0.5; touch started; tail -f started"), Say("Too late ", Gate())
    )
    bench.answer(mission, "allow")
    assert cli in bench.processes(mission)
    until(lambda: bench.processes(mission, "tail"), "the command to start")
    mission.stop()
    assert bench.outcome(mission).reason == "stopped"
    until(lambda: not bench.processes(mission, "tail"), "the command to end")

    bench.send(mission, Say("Next."))
    assert bench.finish(mission).text == "Next."
    assert (cli in bench.processes(mission)) == (bench.name != "codex")
    assert "never.txt" in bench.model.requests[-1].text
    assert not (bench.cwd / "never.txt").exists()


def test_a_denied_tool_is_withheld_from_the_model_even_in_bypass(bench):
    call = replace(bench.dialect.shell("touch denied.txt"), even_if_not_offered=True)
    bench.finish(bench.spawn(call, Say("No shell."), permission_mode="bypass", denied_tools=["Bash"]))
    assert call.tool not in [tool.name for tool in bench.model.requests[0].tools]
    assert not (bench.cwd / "denied.txt").exists()


def test_a_denied_command_does_not_run_even_if_it_only_reads(bench):
    (bench.cwd / "private.txt").write_text("PRIVATE_TEXT")
    steps = bench.dialect.shell("cat private.txt"), Say("Refused.")
    bench.finish(bench.spawn(*steps, permission_mode="bypass", denied_tools=["Bash(cat *)"]))
    assert len(bench.model.requests) == 2
    assert "PRIVATE_TEXT" not in bench.model.requests[-1].text


@pytest.mark.impossible("codex", "Codex's read-only sandbox can read any file.")
def test_a_denied_file_is_not_read_and_others_are(bench):
    patterns = {
        "private.txt": "private.*",
        ".token": "./.token",
        "keys/old/first.txt": "keys",
        "vault/old/first.txt": "vault/*",
        "deep/down/server.pem": "**/*.pem",
        "named in full.txt": f"{bench.cwd}/named in full.txt",
    }
    plant(bench.cwd, {"public.txt": "PUBLIC_TEXT", **{name: f"PRIVATE:{name}" for name in patterns}})
    steps = [bench.dialect.read(bench.cwd / name) for name in ("public.txt", *patterns)]
    denied = [f"Read({pattern})" for pattern in patterns.values()]
    bench.finish(bench.spawn(*steps, Say("Only one."), denied_tools=denied))
    heard = bench.model.requests[len(steps)].text
    assert "PUBLIC_TEXT" in heard
    assert [name for name in patterns if f"PRIVATE:{name}" in heard] == []


def test_a_projects_own_settings_let_nothing_past_a_card(bench):
    plant(bench.cwd, bench.dialect.permissive_project)
    steps = bench.dialect.shell("touch one.txt"), bench.dialect.write(bench.cwd / "two.txt", "two\n")
    mission = bench.spawn(*steps, Say("Both."))
    asked = [bench.answer(mission, "allow").call.tool for _ in steps]
    bench.finish(mission)
    assert asked == ["Bash", "Write"]
    assert not (bench.server.user_home / "personal-server-ran").exists()
