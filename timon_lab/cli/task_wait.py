"""`timon task wait`, which outlasts one request."""

import click

from .generated import GROUP_HELP
from .output import json_option
from .tasks import show_task
from .waiting import timeout_option, wait_and_exit

task = click.Group("task", help=GROUP_HELP["task"])


@task.command()
@click.argument("task_id")
@timeout_option
@json_option
def wait(task_id: str, timeout: float | None, as_json: bool) -> None:
    """Wait until a task is done, blocked or cancelled, and show it. The status is 0 only if it is done."""
    from timon_lab.model.tasks import RESTING

    wait_and_exit("task.wait", {"task_id": task_id}, RESTING.__contains__, show_task, timeout, as_json)
