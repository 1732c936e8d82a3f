"""What an agent would run on, in words, and whether its fallback profile could take over."""

from timon_lab.daemon.backends.contract import Interrupted
from timon_lab.daemon.backends.registry import Backends
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.profiles import Profile, Resolution

from .fallback import misfit
from .registry import Profiles


def credential_words(backends: Backends, backend: str, profile: Profile | None) -> str:
    if profile and profile.secret:
        return f"The secret {profile.secret}"
    if profile and profile.folder:
        return f"The sign-in in {profile.folder}"
    for gateway in backends.gateways:
        if gateway.name == backend:
            return f"The gateway's secret {gateway.secret}" if gateway.secret else "None"
    return "Your usual sign-in"


def fallback_problem(
    profiles: Profiles, backends: Backends, agent: Agent, begun_on: str, account: str
) -> str | None:
    try:
        profile = profiles.named(agent.fallback_profile or "", account)
        profiles.credential(profile.name, profile.backend, agent, account)
        return misfit(agent, backends.get(begun_on).describe(), backends.allowed(profile.backend).describe())
    except (TimonError, Interrupted) as error:
        return str(error)


def resolution(profiles: Profiles, backends: Backends, agent: Agent, account: str) -> Resolution:
    agent, profile = profiles.resolve(agent), profiles.followed_by(agent)
    if profile and not profile.is_given_to(account):
        problem = f"Its profile is not given to {account}. Choose another."
        return Resolution(backend=agent.backend, credential="Unknown", problem=problem)
    found = Resolution(
        **agent.model_dump(include={"backend", "model", "thinking", "profile"}),
        credential=credential_words(backends, agent.backend, profile),
    )
    try:
        if not backends.allowed(agent.backend).describe().capabilities.has_model:
            found.credential = "None"
        profiles.credential(agent.profile, agent.backend, agent, account)
    except (TimonError, Interrupted) as error:
        found.problem = str(error)
    if agent.fallback_profile and agent.fallback_profile == agent.profile:
        found.fallback_problem = "This is the profile that it runs on. Choose another."
    elif agent.fallback_profile:
        found.fallback_problem = fallback_problem(profiles, backends, agent, agent.backend, account)
    return found
