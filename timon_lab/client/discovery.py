"""Finding the daemon that owns a home, and starting one if there is none."""

import os
import subprocess
import sys
import tempfile
import time

from timon_lab.home import Address, Home, Launcher
from timon_lab.hub import this_hub
from timon_lab.model.errors import TimonError

START_SECONDS = 90.0
POLL_SECONDS = 0.05
SUCCESSION_SECONDS = 1.5
FAILURE = "Timon could not start: "


def running_daemon(home: Home) -> Address | None:
    """Waits for an owner that is still opening the home."""
    home.refuse_if_anothers()
    deadline = time.monotonic() + START_SECONDS
    while home.is_owned():
        if address := home.read_address():
            if address.problem:
                raise TimonError(
                    "unavailable", f"{address.problem} Then restart the server at {address.url}."
                )
            return address
        if time.monotonic() > deadline:
            raise TimonError("unavailable", f"A server holds {home.root} and does not answer. See its log.")
        time.sleep(POLL_SECONDS)
    return None


def await_successor(home: Home) -> Address:
    """A server that is standing by takes the home an instant after its owner lets go."""
    deadline = time.monotonic() + SUCCESSION_SECONDS
    while (address := running_daemon(home)) is None:
        if time.monotonic() > deadline:
            raise TimonError("unavailable", "Timon was stopped during this turn. Send a message to go on.")
        time.sleep(POLL_SECONDS)
    return address


def start_daemon(home: Home, launcher: Launcher, replacing: Address | None = None) -> Address:
    if this_hub():
        raise TimonError(
            "unavailable", "No daemon is running, and under JupyterHub none is started. Start your server."
        )
    try:
        home.create()
        logged_before = home.log.stat().st_size if home.log.exists() else 0
        # It turns to the log once it knows that the home is not a newer release's, which must stay untouched.
        with tempfile.TemporaryFile() as early:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "timon_lab.server.headless", launcher],
                cwd=home.root,
                env=os.environ | {"TIMON_HOME": str(home.root)},
                stdin=subprocess.DEVNULL,
                stdout=early,
                stderr=early,
                start_new_session=True,
            )
            if address := _await_start(home, process, replacing):
                return address
            early.seek(0)
            logged = home.log.read_bytes()[logged_before:] if home.log.exists() else b""
            said = (early.read() + logged).decode(errors="replace")
    except OSError as error:
        raise TimonError.from_disk(error) from None
    reason = said.partition(FAILURE)[2].partition("\n")[0]
    raise TimonError("unavailable", FAILURE + (reason or (f"see {home.log}." if logged else said[-2000:])))


def _await_start(home: Home, process: "subprocess.Popen[bytes]", replacing: Address | None) -> Address | None:
    """None if the process has ended, and nobody else has the home."""
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        exited = process.poll() is not None
        # The owner may be another's: two clients can start one at the same moment.
        if (address := running_daemon(home)) and address != replacing:
            return address
        if exited:
            return None
        time.sleep(POLL_SECONDS)
    raise TimonError("unavailable", f"The daemon has not taken over {home.root} yet. See {home.log}.")
