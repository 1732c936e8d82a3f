"""The one question that creating a project asks in a terminal."""

import sys
from typing import Any

import click

QUESTION = """What may this project's agents do on a task, with no one watching?

  edit    Read and edit the task's files, look at its git history, and run the project's check.
          Any other command waits for your answer.
  run     Also run commands, so an ordinary task gets merged without you. They still ask before they
          push, change branches, use sudo or gh, name your own checkout in a command, or use another tool.
  bypass  Anything. They ask for nothing, and may change files anywhere. Denied tools still hold.

Commands are not sandboxed unless the agent has `--launcher sandbox`. They run under your account, and a
script or a test that an agent wrote can do whatever you can.
`timon project update NAME --autonomy ...` changes the answer.
"""
ANSWERS = click.Choice(("edit", "run", "bypass"), case_sensitive=False)


def ask_for_autonomy(root: click.Group) -> None:
    """Wraps the generated `project create`, so that its flags still follow the operation."""
    projects = root.commands["project"]
    assert isinstance(projects, click.Group)
    command = projects.commands["create"]
    create = command.callback
    assert create

    def ask_first(**given: Any) -> None:
        # With --exist-ok, Enter would replace the answer that the project has.
        if given["autonomy"] is None and not given["exist_ok"] and sys.stdin.isatty():
            click.echo(QUESTION, err=True)
            given["autonomy"] = click.prompt("Autonomy", type=ANSWERS, default="run", err=True)
        create(**given)

    command.callback = ask_first
