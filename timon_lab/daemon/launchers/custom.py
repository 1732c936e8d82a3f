"""A launcher that is a command prefix, such as `srun`, `ssh HOST` or `docker run -i IMAGE`."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from timon_lab.daemon.backends.contract import CliState
from timon_lab.daemon.core.policy_checks import PLACEHOLDER

THROUGH = Path(__file__).with_name("through.py")


def filled(template: str, values: Mapping[str, str]) -> str:
    return PLACEHOLDER.sub(lambda found: values[found[1]], template)


class Prefix:
    confines = False

    def __init__(self, command: Sequence[str], values: Mapping[str, str]) -> None:
        self._command, self._cwd = [filled(word, values) for word in command], values["cwd"]

    def may_read(self, path: Path) -> bool:
        return True

    def wrap(self, command: Sequence[str], state: CliState) -> list[str]:
        return [sys.executable, "-I", "-S", str(THROUGH), json.dumps(self._command), self._cwd, *command]
