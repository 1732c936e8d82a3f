"""What the commands that wait for a task or a run share."""

from collections.abc import Callable
from typing import Any

import click

from timon_lab.client.waits import until

from .generated import call_daemon
from .output import show

Json = dict[str, Any]
timeout_option = click.option(
    "--timeout", type=click.FloatRange(min=0), metavar="SECONDS", help="Without it, a wait has no limit."
)


def wait_and_exit(
    operation: str,
    subject: Json,
    rests: Callable[[str], bool],
    printer: Callable[[Json], None],
    timeout: float | None,
    as_json: bool,
) -> None:
    """`rests` is asked about its status. The exit status is 0 only if it is done."""

    def ask(timeout: float) -> Any:
        return call_daemon(operation, subject | {"timeout": timeout})

    found = until(lambda each: rests(each["status"]), ask, timeout)
    if as_json:
        show(found, as_json)
    else:
        printer(found)
    click.get_current_context().exit(found["status"] != "done")
