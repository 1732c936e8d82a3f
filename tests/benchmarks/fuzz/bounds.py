"""What keeps a run within its time, off the network, and in its scratch folder."""

import signal
import sys
from pathlib import Path

from tests.support.network import enter_loopback_only_network
from tests.support.server import Server

PROJECT = Path(__file__).parents[3]
SYSTEM = (
    "/usr",
    "/bin",
    "/lib",
    "/lib64",
    "/etc/passwd",
    "/etc/hosts",
    "/etc/localtime",
    "/etc/alternatives",
)


def end_after(minutes):
    """A run that is cut short has not passed."""
    signal.signal(signal.SIGALRM, lambda *_: sys.exit(f"The run did not end within {minutes} minutes."))
    signal.alarm(minutes * 60)


def confinement(folder):
    """The start of a command that sees only the system's programs and Timon, and writes only in `folder`."""
    visible = [
        *SYSTEM,
        sys.base_prefix,
        sys.prefix,
        PROJECT / "timon_lab",
        PROJECT / "tests",
        PROJECT / "docs",
    ]
    mounts = [word for path in visible for word in ("--ro-bind-try", path, path)]
    mounts += ["--dev", "/dev", "--proc", "/proc", "--bind", folder, folder]
    mounts += [word for path in ("/", "/dev", "/proc") for word in ("--remount-ro", path)]
    apart = ["--unshare-pid", "--unshare-ipc", "--new-session", "--die-with-parent", "--cap-drop", "ALL"]
    return ["bwrap", *map(str, mounts), *apart]


def confined_server(folder, args=()):
    if not enter_loopback_only_network():
        sys.exit("This needs a loopback-only network namespace. Run it on Linux, with user namespaces on.")
    (temporary := Path(folder, "tmp")).mkdir()
    server = Server(folder, args=args, env={"TMPDIR": str(temporary)})
    server.command[:0] = confinement(server.root.parent)
    return server
