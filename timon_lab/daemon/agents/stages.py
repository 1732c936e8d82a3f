"""Which stages there are, and what an agent's settings come to on one."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Any

from timon_lab.daemon.core.wording import did_you_mean, one_line
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError
from timon_lab.model.organisation import Project
from timon_lab.model.stages import (
    AUDITOR,
    BUILT_IN_STAGES,
    CHAT,
    PIPELINE_STAGES,
    StageInfo,
    StageSettings,
    auditor_of,
    is_auditor,
    kind_of,
    layers_of,
)

COLUMN_TURNS, CHAT_TURNS, AUDITOR_TURNS = 20, 30, 5
LONGEST_STAGE = 40
MOST_STAGES = 200
REPOSITORY_ROLES = ("coder", "reviewer", "merger")


def slug(name: str) -> str:
    """As a column's name becomes its stage's."""
    letters = unicodedata.normalize("NFKC", name).lower()
    return re.sub(r"\W+", "-", letters).strip("-")


def well_formed(name: str) -> str:
    """The name of a stage or of its auditor, however it was typed."""
    head, dot, rest = name.partition(".")
    if dot and slug(head) == AUDITOR:
        return auditor_of(_plain(rest))
    return _plain(name)


def _plain(name: str) -> str:
    if not 0 < len(stage := slug(name)) <= LONGEST_STAGE or len(stage.encode()) > 100:
        raise TimonError(
            "invalid",
            f"{one_line(name, 60)!r} cannot name a stage. Use up to {LONGEST_STAGE} letters and digits.",
        )
    return stage


def tidied_stages(settings: dict[str, Any]) -> dict[str, Any]:
    """The checked `stages` and `stage_settings` among these."""
    checked: dict[str, Any] = {}
    if "stages" in settings:
        names = (name for each in settings["stages"] for name in each.split(",") if name.strip())
        checked["stages"] = list(dict.fromkeys(map(well_formed, names)))
        if wrong := next((each for each in checked["stages"] if is_auditor(each) or each == "pick"), None):
            raise TimonError("invalid", f"An agent cannot list {wrong}. `timon stage list` shows the stages.")
    if "stage_settings" in settings:
        given = settings["stage_settings"].items()
        found = {well_formed(stage): StageSettings.model_validate(each) for stage, each in given}
        checked["stage_settings"] = {key: each for key, each in found.items() if each != StageSettings()}
    if any(len(each) > MOST_STAGES for each in checked.values()):
        raise TimonError("quota", f"An agent has {MOST_STAGES} stages at most. Take some off.")
    return checked


def known_stages(projects: Iterable[Project]) -> dict[str, StageInfo]:
    """Columns that share a name in several projects are one stage."""
    known = {
        stage: StageInfo.model_validate(
            {
                "stage": stage,
                "title": stage.title(),
                "kind": "pipeline" if stage in PIPELINE_STAGES else stage,
            }
        )
        for stage in BUILT_IN_STAGES
    }
    for project in projects:
        for column in project.columns:
            blank = StageInfo(stage=column.stage, title=column.name, kind="column")
            known.setdefault(column.stage, blank).projects.append(project.name)
    return known


def stage_named(name: str, projects: Iterable[Project], *, or_gone: bool = False) -> str:
    """By its own name or its column's. With `or_gone`, one whose column was deleted passes too."""
    known, stage = known_stages(projects), well_formed(name)
    own = stage.partition(".")[2] if is_auditor(stage) else stage
    titled = {slug(each.title): key for key, each in known.items()}
    found = own if own in known or not own else titled.get(own, own if or_gone else None)
    if found is None:
        hint = did_you_mean(own, known) or f" There are: {', '.join(list(known)[:30])}."
        raise TimonError("not_found", f"There is no stage {own!r}.{hint}")
    if is_auditor(stage) and found in (CHAT, "mention"):
        raise TimonError("invalid", f"A {found} ends no work on a task, so it has no auditor.")
    return auditor_of(found) if is_auditor(stage) else found


def as_listed(names: Iterable[str], listed: Collection[str], projects: Iterable[Project]) -> list[str]:
    """The stages that someone means by these. One may come before its column, unless it looks like a slip."""
    known = known_stages(projects)
    titled = {slug(each.title): key for key, each in known.items()}

    def meant(stage: str) -> str:
        if stage in known or stage in listed:
            return stage
        if stage not in titled and (close := get_close_matches(stage, [*known], n=1, cutoff=0.85)):
            raise TimonError(
                "not_found",
                f"There is no stage {stage!r}. Did you mean {close[0]!r}? Else add its column first.",
            )
        return titled.get(stage, stage)

    return [*map(meant, tidied_stages({"stages": names})["stages"])]


def is_valid_for(agent: Agent, stage: str | None) -> bool:
    return not agent.stages or is_auditor(stage) or layers_of(stage)[-1] in agent.stages


def require_valid_for(agent: Agent, stage: str | None) -> None:
    if not is_valid_for(agent, stage):
        raise TimonError(
            "invalid",
            f"{agent.name} is only for the stages {', '.join(agent.stages)}, and not for "
            f"{layers_of(stage)[-1]}. Choose another agent, or add the stage on its Stages tab.",
        )


def settings_on(agent: Agent, stage: str | None) -> StageSettings:
    """An auditor's own come before its defaults."""
    merged: dict[str, Any] = {}
    for layer in layers_of(stage):
        own = agent.stage_settings.get(layer, StageSettings()).model_dump(exclude_defaults=True)
        # One CLI's model names mean nothing to another.
        if own.get("backend", merged.get("backend")) != merged.get("backend"):
            merged.pop("model", None)
        merged |= own
    return StageSettings(**merged)


def turn_limit(agent: Agent, stage: str | None) -> int | None:
    defaults = {"column": COLUMN_TURNS, AUDITOR: AUDITOR_TURNS, CHAT: CHAT_TURNS if agent.stages else None}
    return settings_on(agent, stage).max_turns or defaults.get(kind_of(stage or CHAT) or "")


def as_auditor(agent: Agent, stage: str) -> Agent:
    """`agent` has its profile resolved. On another backend the auditor has none, and so the default one."""
    own = settings_on(agent, stage)
    if own.backend not in (None, agent.backend):
        changes = {"backend": own.backend, "model": own.model, "profile": None, "thinking": None}
        return agent.model_copy(update=changes)
    return agent.model_copy(update={"model": own.model or agent.model})
