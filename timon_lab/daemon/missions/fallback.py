"""Going on with an agent's fallback profile when a turn meets a usage limit."""

from timon_lab.daemon.backends.contract import Interrupted
from timon_lab.daemon.profiles.resolution import fallback_problem
from timon_lab.model.missions import Mission
from timon_lab.model.profiles import Profile

from .guard import Guard
from .surroundings import Surroundings

GO_ON = (
    "Your model reached a usage limit, so you now run on {title}, whatever your prompt says. "
    "Go on with the user's last message from where the record ends, and do not repeat what is done."
)


def fallback_for(around: Surroundings, guard: Guard, mission: Mission, failure: Interrupted) -> Profile:
    """Raises the failure if nothing takes over, with the reason if a fallback profile cannot."""
    agent = around.agents.with_id(mission.agent_id)
    name = agent.fallback_profile
    if (
        failure.reason != "usage_limit"
        or name is None
        or name == mission.profile
        or mission.origin == "reader"
    ):
        raise failure
    problem = fallback_problem(around.profiles, around.backends, agent, mission.backend, mission.owner)
    if problem is None:
        profile = around.profiles.all[name]
        if (overrun := guard.unmeasured(profile.backend) or guard.overrun()) is None:
            return profile
        problem = overrun.detail
    raise Interrupted(
        "usage_limit", f"The fallback profile {name} cannot take over. {problem} {failure.detail}"
    )
