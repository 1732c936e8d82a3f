"""The daemon is outside the sandbox, and does for an agent no more than the agent could do inside."""

from pathlib import Path

from timon_lab.daemon.backends.contract import Interrupted
from timon_lab.daemon.launchers.sandbox import Sandbox
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import Mission

from .surroundings import Surroundings


async def sandbox_of(around: Surroundings, mission: Mission) -> Sandbox | None:
    try:
        return await around.launchers.sandbox_of(mission, around.agents.with_id(mission.agent_id))
    except Interrupted as failure:
        raise TimonError("unavailable", failure.detail) from None


def require_within(sandbox: Sandbox | None, file: Path, *, writing: bool = False) -> None:
    if sandbox and not (sandbox.may_write if writing else sandbox.may_read)(file):
        verb = "write" if writing else "read"
        raise TimonError(
            "forbidden", f"The sandbox does not let you {verb} {file}. Keep to your working folder."
        )
