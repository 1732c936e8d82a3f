"""Makes one run of one cell in a Python kernel act as an agent, and end with its lease."""

from timon_lab.model.notebooks import Disguise

from .leases import Lease

# The kernel itself puts the variables back, so that it happens after an error, an interrupt or a closed tab.
# It may run any Python 3, and need not have Timon installed.
HOOKS = """
import contextlib, os, signal, threading
from IPython import get_ipython

shell, before, depth = get_ipython(), {}, 0
ended, ending = threading.Event(), threading.Lock()
# A kernel on another machine sees none of Timon's files.
leased = bool(lease) and os.path.isdir(home)
if leased and not os.path.exists(lease):
    raise RuntimeError("The run was called off.")

def watch():
    while os.path.exists(lease):
        if ended.wait(0.05):
            return
    with ending:
        if not ended.is_set():
            # As Jupyter does, so that it reaches a shell command too.
            (os.killpg if os.getpgrp() == os.getpid() else os.kill)(os.getpid(), signal.SIGINT)

def enter(info):
    global depth
    if depth:
        depth += 1
    elif info.raw_cell == source:
        depth = 1
        before.update({name: os.environ.pop(name, None) for name in [*withheld, *variables]})
        os.environ.update(variables)
        if leased:
            with contextlib.suppress(OSError), open(holder, "w") as file:
                file.write(str(os.getpid()))
            # Not at once: IPython would swallow an interrupt that came during this hook.
            watcher = threading.Timer(0.05, watch)
            watcher.daemon = True
            watcher.start()

def leave(result):
    global depth
    if depth == 1:
        call_off()
    depth = max(depth - 1, 0)

def call_off():
    for name, value in before.items():
        os.environ.pop(name, None)
        if value is not None:
            os.environ[name] = value
    # Replaced, not changed: IPython may be going through these lists.
    for event, hook in (("pre_run_cell", enter), ("post_run_cell", leave)):
        shell.events.callbacks[event] = [each for each in shell.events.callbacks[event] if each is not hook]
    del shell._timon_call_off
    with ending:
        ended.set()
    with contextlib.suppress(OSError):
        os.remove(holder)

getattr(shell, "_timon_call_off", int)()
shell._timon_call_off = call_off
shell.events.register("pre_run_cell", enter)
shell.events.register("post_run_cell", leave)
"""
CALL_OFF = "getattr(__import__('IPython').get_ipython(), '_timon_call_off', int)()"

SERVERS_TOKENS = ("JUPYTERHUB_API_TOKEN", "JPY_API_TOKEN", "JUPYTER_TOKEN")
"""A user's kernel inherits these, and an agent's code must not come upon them."""


def disguise(source: str, url: str, token: str, lease: Lease | None = None) -> Disguise:
    """As expressions, which a kernel neither echoes to its clients nor keeps in its history."""
    files = (lease.home, lease.path, lease.holder) if lease else ("", "", "")
    given = {
        "source": source,
        "withheld": SERVERS_TOKENS,
        "variables": {"TIMON_URL": url, "TIMON_TOKEN": token},
        **dict(zip(("home", "lease", "holder"), map(str, files), strict=True)),
    }
    put_on = f"__import__('builtins').exec({HOOKS!r}, {given!r})"
    return Disguise(put_on=put_on, call_off=CALL_OFF, secret=token)
