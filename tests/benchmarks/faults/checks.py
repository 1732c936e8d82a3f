"""What every scene asks."""

from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.processes import alive
from tests.support.server import until


def require(holds, otherwise):
    if not holds:
        raise AssertionError(otherwise)


def flood_text(count):
    """What the puppet says for `{"flood": count}`."""
    return "".join(f"chunk {number:06} of text " for number in range(count))


def processes(server):
    """All that the daemon has started. They are found by their folder, so without Timon's own marker."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != server.process.pid and Path(process.cwd()).is_relative_to(server.root.parent):
                found.append(process)
    return found


def require_ended(find, what):
    try:
        until(lambda: not [each for each in find() if alive(each.pid)], what, timeout=20)
    except AssertionError:
        left = [each.as_dict(["pid", "cmdline"]) for each in find() if alive(each.pid)]
        raise AssertionError(f"Processes are left {what}: {left}") from None


def require_no_process(server):
    """Zombies count as well, which have no folder."""
    daemon = psutil.Process(server.process.pid)
    require_ended(lambda: processes(server), "with every mission ended")
    until(lambda: not daemon.children(), "the daemon to reap its children", timeout=20)
