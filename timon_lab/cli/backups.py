"""Listing and restoring backups, which also work when no daemon runs, or none can."""

import os
from pathlib import Path
from typing import Any

import click

from timon_lab.client.transport import Route
from timon_lab.home import Home
from timon_lab.model.errors import TimonError
from timon_lab.text import printable

from .backup_output import show_backups
from .daemon import running_route
from .generated import GROUP_HELP, call_daemon, whole_path
from .output import json_option, show

backup = click.Group("backup", help=GROUP_HELP["backup"])


@backup.command("list")
@json_option
def list_all(as_json: bool) -> None:
    """List the home's backups, the latest first. It starts no daemon."""
    home = Home.locate()
    if route := _working(home):
        found = call_daemon("backup.list", {}, route)
    else:
        from timon_lab.daemon.backups.shelf import listed

        found = [each.model_dump(mode="json") for each in listed(home)]
    if as_json:
        show(found, as_json)
    else:
        show_backups(found)


@backup.command()
@click.argument("name", metavar="BACKUP")
@json_option
def restore(name: str, as_json: bool) -> None:
    """Put the home back as it was in a backup, given by its name or as a file. It starts no daemon.

    The home may be empty. If it is not, what it holds becomes a backup, so a restore can be undone.
    """
    home = Home.locate()
    if os.sep in name or Path(name).exists():
        name = whole_path(name)
    if route := _working(home):
        done = call_daemon("backup.restore", {"backup": name}, route)
        # Answered once the daemon has opened what was restored.
        call_daemon("daemon.status", {})
    else:
        done = _restore_at_rest(home, name)
    if as_json:
        show(done, as_json)
        return
    what = f"{done['backup']['name']} into {done['home']}"
    waiting = f"Restart the Jupyter server to finish restoring {what}."
    click.echo(printable(waiting if done["needs_restart"] else f"Restored {what}."))
    if done["replaced"]:
        click.echo(printable(f"What the home held before is kept as {done['replaced']}."))


def _working(home: Home) -> Route | None:
    """None also where a server holds the home and could not open it."""
    address = home.read_address() if home.root.is_dir() else None
    return None if address and address.problem else running_route(home)


def _restore_at_rest(home: Home, name: str) -> dict[str, Any]:
    from timon_lab.daemon.backups.restoring import restore_at_rest
    from timon_lab.daemon.backups.shelf import located

    try:
        return restore_at_rest(home, located(home, name)).model_dump(mode="json")
    except OSError as error:
        raise TimonError.from_disk(error) from None
