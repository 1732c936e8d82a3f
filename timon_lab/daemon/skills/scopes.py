"""Which attachment decides about a skill: the narrowest that reaches the agent."""

from collections.abc import Mapping
from typing import NamedTuple, get_args

from timon_lab.model.agents import Agent
from timon_lab.model.skills import AttachmentMode, AttachmentScope
from timon_lab.model.stages import is_auditor, layers_of

WIDEST_FIRST: tuple[AttachmentScope, ...] = get_args(AttachmentScope)


class Place(NamedTuple):
    scope: AttachmentScope
    target: str = ""
    """An agent's ID, that and `:STAGE`, or a project's or role's name in lowercase."""

    @property
    def agent_id(self) -> str | None:
        return self.target.partition(":")[0] if self.scope in ("agent", "stage") else None

    @property
    def stage(self) -> str | None:
        return self.target.partition(":")[2] if self.scope == "stage" else None


class Ruling(NamedTuple):
    place: Place
    mode: AttachmentMode


Attached = Mapping[Place, Mapping[str, AttachmentMode]]


def named_place(scope: AttachmentScope, name: str) -> Place:
    return Place(scope, name.strip().lower())


def places_of(project: str | None, role: str | None, agent_id: str | None) -> list[Place]:
    """Widest first."""
    names = dict(zip(WIDEST_FIRST[1:-1], (project, role, agent_id), strict=True))
    return [Place("all"), *(named_place(scope, name) for scope, name in names.items() if name)]


def agent_places(agent: Agent) -> list[Place]:
    return places_of(agent.project, agent.role, agent.id)


def stage_place(agent_id: str, stage: str) -> Place:
    return Place("stage", f"{agent_id}:{stage}")


def places_on(agent: Agent, stage: str | None) -> list[Place]:
    """With no stage, those of a chat. An auditor has only its own."""
    own = [stage_place(agent.id, layer) for layer in layers_of(stage)]
    return own if is_auditor(stage) else [*agent_places(agent), *own]


def resolve(attached: Attached, places: list[Place]) -> dict[str, Ruling]:
    """By skill, in the order of their IDs. Exclusions are among them."""
    rulings = {
        skill: Ruling(place, mode) for place in places for skill, mode in attached.get(place, {}).items()
    }
    return dict(sorted(rulings.items()))


def ruling_on(skill: str, attached: Attached, places: list[Place]) -> Ruling | None:
    found = (
        Ruling(place, attached[place][skill]) for place in places[::-1] if skill in attached.get(place, ())
    )
    return next(found, None)
