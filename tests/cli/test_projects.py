import os
import pty
import subprocess

from tests.support.server import TIMON


def test_creating_a_project_asks_for_its_autonomy_only_in_a_terminal(server, lab, tmp_path):
    def create(name, typed, *flags):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, typed)
        command = [TIMON, "project", "create", name, "--folder", tmp_path, *flags]
        stdin = terminal if typed else subprocess.DEVNULL
        done = subprocess.run(
            command, stdin=stdin, capture_output=True, text=True, env=server.env, check=True
        )
        os.close(keyboard)
        os.close(terminal)
        autonomy = lab.projects.get(name).autonomy
        lab.projects.delete(name)
        return "not sandboxed" in done.stderr, autonomy

    assert create("asked", b"what?\nEDIT\n") == (True, "edit")
    assert create("told", b"edit\n", "--autonomy", "bypass") == (False, "bypass")
    assert create("scripted", b"") == (False, "run")
