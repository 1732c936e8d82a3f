"""Whether a fallback profile can take over a conversation, whose prompt is fixed."""

from timon_lab.model.agents import Agent
from timon_lab.model.backends import Backend


def misfit(agent: Agent, begun_on: Backend, other: Backend) -> str | None:
    """Why a prompt and history written for one backend would mislead a model on the other."""
    if not other.installed:
        return f"{other.title} is not installed. {other.fix}"
    needs = {"has_model": "a model", "tools": "Timon's tools", "files": "files"}
    if agent.skill_delivery == "native":
        needs["native_skills"] = "native skills"
    had, has = begun_on.capabilities, other.capabilities
    if lacks := [words for name, words in needs.items() if getattr(had, name) and not getattr(has, name)]:
        return (
            f"A conversation on {begun_on.title} counts on {' and '.join(lacks)}, which {other.title} lacks. "
            "Choose a profile on another backend."
        )
    return None
