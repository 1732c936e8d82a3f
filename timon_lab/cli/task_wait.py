"""`timon task wait`, which outlasts one request."""

import click

from .generated import GROUP_HELP, call_daemon
from .output import json_option, show
from .tasks import show_task

task = click.Group("task", help=GROUP_HELP["task"])


@task.command()
@click.argument("task_id")
@click.option(
    "--timeout", type=click.FloatRange(min=0), metavar="SECONDS", help="Without it, there is no limit."
)
@json_option
def wait(task_id: str, timeout: float | None, as_json: bool) -> None:
    """Wait until a task is done, blocked or cancelled, and show it. The status is 0 only if it is done."""
    from timon_lab.client.replies import waits
    from timon_lab.model.tasks import RESTING

    for seconds in waits(timeout):
        if (found := call_daemon("task.wait", {"task_id": task_id, "timeout": seconds}))["status"] in RESTING:
            break
    if as_json:
        show(found, as_json)
    else:
        show_task(found)
    click.get_current_context().exit(found["status"] != "done")
