"""Commands that start, stop and check the server."""

import os
import sys
import time
from typing import Any

import click

from timon_lab.client.discovery import running_daemon, start_daemon
from timon_lab.client.identity import Endpoint, given_endpoint
from timon_lab.client.transport import Route
from timon_lab.home import Home
from timon_lab.model.errors import TimonError

from .generated import call_daemon
from .output import json_option, show, show_checks

STOP_SECONDS = 60.0


def running_route(home: Home) -> Route | None:
    """A route that never starts a daemon."""
    if endpoint := given_endpoint():
        return Route(home, endpoint)
    address = running_daemon(home)
    return Route(home, Endpoint(address.url, address.token)) if address else None


def _status(route: Route) -> dict[str, Any]:
    return {"running": True, **call_daemon("daemon.status", {}, route)}


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def lab(options: tuple[str, ...]) -> None:
    """Start JupyterLab with Timon. OPTIONS are passed to `jupyter lab`."""
    # Root is the usual account in a container, and the daemon without a browser accepts it too.
    own = ("--allow-root", "--TimonLab.launcher=lab")
    os.execv(sys.executable, [sys.executable, "-P", "-m", "jupyterlab", *options, *own])


@click.group()
def daemon() -> None:
    """Run Timon without a browser."""


@daemon.command()
@json_option
def start(as_json: bool) -> None:
    """Start the daemon in the background, on loopback, until it is stopped or `timon lab` takes over."""
    home = Home.locate()
    if given_endpoint() is None and ((owner := running_daemon(home)) is None or owner.launcher == "auto"):
        start_daemon(home, "headless", replacing=owner)
    show(_status(Route(home)), as_json)


@daemon.command()
@json_option
def status(as_json: bool) -> None:
    """Show where the daemon runs. Fails if it does not."""
    home = Home.locate()
    if (route := running_route(home)) is None:
        if as_json:
            show({"running": False, "pid": None, "url": None, "home": str(home.root)}, as_json)
        raise click.ClickException(f"No daemon runs for {home.root}. Start one with `timon daemon start`.")
    show(_status(route), as_json)


@daemon.command()
@click.option("--when-idle", is_flag=True, help="Return at once, and let running turns finish first.")
@json_option
def stop(when_idle: bool, as_json: bool) -> None:
    """Stop the daemon. Running turns are marked interrupted."""
    home = Home.locate()
    if route := running_route(home):
        owner = home.read_address()
        # TIMON_URL may name another home's daemon, and then this home's stays.
        is_own = given_endpoint() is None or (owner is not None and _status(route)["pid"] == owner.pid)
        call_daemon("daemon.stop", {"when_idle": when_idle}, route)
        deadline = time.monotonic() + STOP_SECONDS
        while is_own and not when_idle and home.is_owned() and home.read_address() == owner:
            if time.monotonic() > deadline:
                raise TimonError("unavailable", f"The daemon is still stopping. See {home.log}.")
            time.sleep(0.05)
    show(None, as_json)


@daemon.command()
@json_option
def install(as_json: bool) -> None:
    """Write a systemd user unit or a launchd agent that runs the daemon from login."""
    from .service import install_service

    show(install_service(Home.locate(), sys.platform), as_json)


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check the daemon, the Lab extension, git and each backend, and give the fix for what fails."""
    try:
        checks = call_daemon("doctor", {})
    except TimonError as error:
        checks = [
            {"name": "daemon", "status": "failed", "detail": "It does not answer.", "fix": error.message}
        ]
    show_checks(checks, as_json)
