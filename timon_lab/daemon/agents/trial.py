"""An agent as it would be with other settings, for forms that show the outcome before they save."""

from collections.abc import Mapping
from typing import Any

from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agents import Agent

from .directory import Agents
from .settings import CLEARABLE, settings_among

IN_ANY_CASE = ("backend", "profile", "fallback_profile", "role", "project")


def new_agent(agents: Agents, caller: Principal, name: str = "this agent") -> Agent:
    """One that is not saved, and so has no folder."""
    return Agent(
        id="unsaved",
        name=name,
        cwd="",
        folder="",
        backend=agents.backends.default_name(),
        owner=caller.account,
        created_at=now(),
    )


def tried(agent: Agent, arguments: Mapping[str, Any]) -> Agent:
    """With the settings among an operation's arguments, and without those that saving them would clear."""
    changes = settings_among(arguments)
    changes |= {name: changes[name].strip().lower() for name in IN_ANY_CASE if name in changes}
    changes |= {name: changes[name].strip() or None for name in CLEARABLE if name in changes}
    if changes.get("backend"):
        changes.setdefault("profile", None)
    changes["backend"] = changes.get("backend") or agent.backend
    if changes["backend"] != agent.backend or changes.get("profile"):
        changes = {"model": None, "thinking": None, **changes}
    return agent.model_copy(update=changes)
