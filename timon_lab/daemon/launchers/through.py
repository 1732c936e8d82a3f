"""`through.py PREFIX CWD COMMAND...`: runs a command behind a prefix, with this process's variables.

The prefix is given the one word `/bin/sh`, and that shell reads the rest from its input. So it does not
matter whether the prefix quotes its arguments (`srun`) or not (`ssh`), or passes the environment on, and no
secret is on a command line or a disk.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from io import BufferedReader
from typing import IO, cast

READY = "Timon has started the agent."
DRAIN_SECONDS = 0.25
# These describe the machine, the shell or the job that the daemon is in, and the other side has its own.
LOCAL = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|(OLD)?PWD|HOSTNAME|TMPDIR|DISPLAY|SHLVL|_|E?UID|PPID|(SHELL|BASH)OPTS"
    r"|XDG_RUNTIME_DIR|KRB5CCNAME|(BASH|SSH|SLURM|PBS|LD|DBUS|KUBERNETES)_.*|.*_VISIBLE_DEVICES"
)


def script(cwd: str, variables: Mapping[str, str], command: Sequence[str]) -> str:
    """One compound command, which a shell reads whole before it runs any of it."""
    passed = [
        f"{name}={shlex.quote(value)}"
        for name, value in variables.items()
        if name.isascii() and name.isidentifier() and not LOCAL.fullmatch(name)
    ]
    path = f'PATH="$PATH":{shlex.quote(variables.get("PATH", os.defpath))}'
    steps = [f"cd {shlex.quote(cwd)}", " ".join(["export", path, *passed]), f"echo {READY}"]
    return f"{{ {' && '.join(steps)} && exec {shlex.join(command)}; exit 1; }}\n"


def _copy(source: BufferedReader, target: IO[bytes]) -> None:
    with suppress(OSError), target:
        while chunk := source.read1():
            target.write(chunk)
            target.flush()


def main(prefix: list[str], cwd: str, command: list[str]) -> int:
    try:
        shell = subprocess.Popen([*prefix, "/bin/sh"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        sys.exit(f"The launcher's command cannot be run: {error}")
    given, printed = cast(IO[bytes], shell.stdin), cast(BufferedReader, shell.stdout)
    with suppress(BrokenPipeError):
        given.write(os.fsencode(script(cwd, os.environ, command)))
        given.flush()
    # Until then the shell would swallow the agent's input. A greeting before it is no part of the protocol.
    while READY.encode() not in (line := printed.readline()):
        if not line:
            sys.exit(f"The launcher {prefix[0]} ended with code {shell.wait()} before it started the agent.")
        os.write(2, line)
    threading.Thread(target=_copy, args=(sys.stdin.buffer, given), daemon=True).start()
    answers = threading.Thread(target=_copy, args=(printed, sys.stdout.buffer), daemon=True)
    answers.start()
    code = shell.wait()
    answers.join(DRAIN_SECONDS)
    return code if code >= 0 else 128 - code


if __name__ == "__main__":
    # An ordinary exit would wait for the thread that reads the input.
    os._exit(main(json.loads(sys.argv[1]), sys.argv[2], sys.argv[3:]))
