"""The modes, models and thinking levels that an agent offers for a session."""

from dataclasses import dataclass, replace

from timon_lab.model.backends import Thinking

from ..config_files import Json
from .calls import object_at, objects


@dataclass(frozen=True)
class Choice:
    titles: dict[str, str]
    """By value, in the agent's order."""
    current: str | None
    method: str
    parameter: str
    config_id: str | None = None

    def chosen(self, value: str) -> "Choice":
        return replace(self, current=value)

    def request(self, value: str) -> Json:
        return {self.parameter: value, **({"configId": self.config_id} if self.config_id else {})}


def _titles(entries: list[Json], key: str) -> dict[str, str]:
    return {str(each[key]): str(each.get("name") or each[key]) for each in entries if key in each}


def choices_in(session: Json) -> dict[str, Choice]:
    """By category. Config options win over the older fields for modes and models."""
    found = {}
    for category, listed in (("mode", "availableModes"), ("model", "availableModels")):
        state = object_at(session, f"{category}s")
        if titles := _titles(objects(state.get(listed)), "id" if category == "mode" else "modelId"):
            current = state.get(f"current{category.title()}Id")
            found[category] = Choice(titles, current, f"session/set_{category}", f"{category}Id")
    for option in reversed(objects(session.get("configOptions"))):
        entries = [
            each
            for group in objects(option.get("options"))
            for each in objects(group.get("options")) or [group]
        ]
        found[str(option.get("category") or option.get("id"))] = Choice(
            _titles(entries, "value"),
            option.get("currentValue"),
            "session/set_config_option",
            "value",
            option.get("id"),
        )
    return found


def thinking_of(choice: Choice | None) -> Thinking:
    levels = [level for level in choice.titles if level != "default"] if choice else []
    if set(levels) == {"off", "on"}:
        return Thinking(control="switch", levels=["off", "on"])
    return Thinking(control="levels", levels=levels) if levels else Thinking()
