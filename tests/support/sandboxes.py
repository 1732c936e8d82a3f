import os

import pytest

from timon_lab.daemon.launchers.registry import sandbox_problem


def require_sandbox():
    if problem := sandbox_problem():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(problem)
