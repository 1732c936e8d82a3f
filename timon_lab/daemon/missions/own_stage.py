"""An agent cannot leave its stage's MCP grants by handing work to itself."""

from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError
from timon_lab.model.stages import CHAT

from .surroundings import Surroundings


def stage_of(caller: Principal) -> str | None:
    """For an agent, the stage whose MCP grants bound it."""
    return caller.stage or (CHAT if caller.agent_id and caller.mission_id else None)


def require_within_stage(around: Surroundings, caller: Principal, agent_id: str, stage: str = CHAT) -> None:
    """Work runs with the grants of its own stage."""
    if agent_id != caller.agent_id or (own := stage_of(caller)) is None:
        return
    here, there = (around.tool_servers.attachments.in_effect(agent_id, each) for each in (own, stage))
    if any(here.get(server) != grant for server, grant in there.items()):
        raise TimonError(
            "forbidden",
            f"{caller.name} may not hand work to itself from the stage {own}: the stage {stage} has "
            "MCP grants that this one does not. Do the work here, or ask the user.",
        )
