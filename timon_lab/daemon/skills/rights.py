"""Who may change what an agent receives. A skill with `allowed-tools` is a right, so it is guarded as one."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from timon_lab.daemon.agents.rights import require_person_for_auditor
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError

from .attachments import Changes
from .delivery import whole_text
from .scopes import Place, agent_places, ruling_on
from .shelf import Content

if TYPE_CHECKING:
    from .library import Skills


def require_privilege(caller: Principal, action: str, reason: str) -> None:
    if "agents:privileged-config" not in caller.rights:
        raise TimonError(
            "forbidden",
            f"{caller.name} may not {action}: {reason}, which needs the right agents:privileged-config. "
            "Ask a person who has it.",
        )


def require_harmless(caller: Principal, action: str, content: Content) -> None:
    if entries := content.tools.entries:
        require_privilege(caller, action, f"its allowed-tools pre-approve {', '.join(entries[:5])}")


def require_may_give(skills: "Skills", caller: Principal, agent: str, skill_ids: Iterable[str]) -> None:
    """Only the privileged hand out a skill that pre-approves tools or tells a secret. No agent is."""
    for skill in () if "agents:privileged-config" in caller.rights else skill_ids:
        if entry := skills.shelf.entries.get(skill.strip().lower()):
            action, text = f"give {agent} the skill {entry.id}", whole_text(entry)
            require_harmless(caller, action, entry.content)
            if skills.vault.mask(text) != text:
                require_privilege(caller, action, "it holds a vault value that an import tells in clear")


def require_may_change(skills: "Skills", caller: Principal, place: Place, changes: Changes) -> None:
    if place.agent_id is None:
        whom = "every agent" if place.scope == "all" else f"the {place.scope} {place.target}"
        require_privilege(caller, f"change the skills of {whom}", "that scope is wider than one agent")
        return
    agent = skills.agents.with_id(place.agent_id)
    require_person_for_auditor(caller, place.stage, "skills")
    skills.agents.require_may_change(caller, agent, "change the skills of")

    def received(skill: str) -> bool:
        wider = ruling_on(skill, skills.attachments.all, [it for it in agent_places(agent) if it != place])
        return (changes[skill] or (wider and wider.mode)) in ("catalogue", "import")

    require_may_give(skills, caller, agent.name, filter(received, changes))


def require_may_write(skills: "Skills", caller: Principal, skill: str, *contents: Content) -> None:
    """Changing a skill changes the prompt of every agent that receives it."""
    if caller.kind not in ("agent", "plugin"):
        return
    for content in contents:
        require_harmless(caller, f"change the skill {skill}", content)
    for agent in skills.agents.all():
        for ruling in (ruling for each, ruling in skills.received(agent) if each == skill):
            require_person_for_auditor(caller, ruling.place.stage, "skills")
            skills.agents.require_outranks(caller, agent, f"change {skill}, which is a skill of")
