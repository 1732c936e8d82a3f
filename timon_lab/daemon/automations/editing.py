"""Making a definition of what was asked for, or refusing it before anything is saved."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from timon_lab.daemon.agents.directory import Agents
from timon_lab.daemon.agents.names import require_label
from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.outside.placeholders import paths_in
from timon_lab.daemon.toolservers.placeholders import PLACEHOLDER as VAULT_REFERENCE
from timon_lab.model.automations import Action
from timon_lab.model.errors import TimonError

from . import filters
from .definitions import Definition, Definitions, Kind
from .effects import Effects
from .rendering import literal, require_shallow
from .rights import Rights
from .schedules import Cron

MOST = 500
MOST_OF_AN_AGENT = 25
ACTION_CHARACTERS = 100_000
SETTINGS = {"schedule": ("cron", "timezone"), "event": ("event",), "webhook": ("slug", "auth")}
ONE_SOURCE = "Give a `cron` for a schedule, an `event`, or a `slug` for a webhook."


def _source(given: Mapping[str, Any], before: Definition | None) -> dict[str, Any]:
    """The source, with its own settings and no other's."""
    named = {source for source, keys in SETTINGS.items() if given.keys() & keys}
    named |= {given["source"]} if "source" in given else set()
    if len(named) > 1 or not (named or before):
        raise TimonError("invalid", f"A trigger has one source. {ONE_SOURCE}")
    source = named.pop() if named else before and before.source
    settings = {key: None for keys in SETTINGS.values() for key in keys}
    own = {key: given.get(key, getattr(before, key, None)) for key in SETTINGS[source or ""]}
    return settings | own | {"source": source}


class Editor:
    def __init__(
        self,
        agents: Agents,
        definitions: Definitions,
        effects: Effects,
        rights: Rights,
        clock: Callable[[], datetime],
    ) -> None:
        self._agents, self._definitions, self._effects = agents, definitions, effects
        self._rights, self._clock = rights, clock

    def define(
        self, caller: Principal, kind: Kind, before: Definition | None, given: Mapping[str, Any]
    ) -> Definition:
        """Saves nothing. `given` are the fields to set, among which None stands for no change."""
        given, moment = {key: each for key, each in given.items() if each is not None}, self._clock()
        if before:
            self._rights.require_own(caller, before, "change")
        else:
            self._require_room(caller, kind)
        fields = dict(before) if before else {"id": new_id(), "kind": kind, "created_at": moment}
        fields |= given | _source(given, before)
        after = Definition(**fields | {"creator": self._rights.keeper(caller, before), "updated_at": moment})
        after.name = self._free_name(after)
        actor = self._rights.principal(after.creator)
        self._rights.require_may_rewrite(caller, actor, after)
        self._check_source(caller, before, after)
        after.filters = [filters.checked(each) for each in after.filters]
        if "actions" in given:
            self._take_actions(actor, after)
        is_same = before and before.enabled == after.enabled and before.schedule == after.schedule
        return masker.within(after if is_same else after.scheduled(moment))

    def switched(self, caller: Principal, before: Definition, enabled: bool) -> Definition:
        """What was due while it was off is not made up for."""
        self._rights.require_own(caller, before, "switch")
        creator = (
            self._rights.keeper(caller, before) if caller.kind == "agent" and enabled else before.creator
        )
        after = before.model_copy(
            update={"enabled": enabled, "creator": creator, "updated_at": self._clock()}
        )
        return before if before.enabled == enabled else after.scheduled(self._clock())

    def actions_of(self, definition: Definition) -> list[Action]:
        """With their agents' present names."""
        return [
            each.model_copy(update={"agent": name})
            if each.type == "task"
            and (name := self._agents.name_of(definition.agent_ids.get(each.agent or "")))
            else each
            for each in definition.actions
        ]

    def _require_room(self, caller: Principal, kind: Kind) -> None:
        known = self._definitions.of_kind(kind)
        if len(known) >= MOST:
            raise TimonError("quota", f"There are {MOST} {kind}s already. Delete some.")
        if (
            caller.agent_id
            and sum(each.creator.agent_id == caller.agent_id for each in known) >= MOST_OF_AN_AGENT
        ):
            raise TimonError("quota", f"An agent sets up {MOST_OF_AN_AGENT} {kind}s at most. Delete some.")

    def _free_name(self, after: Definition) -> str:
        name = require_label(after.kind, after.name)
        if (other := self._definitions.find(after.kind, name)) and other.id != after.id:
            raise TimonError("conflict", f"A {after.kind} named {other.name!r} exists. Choose another name.")
        return name

    def _check_source(self, caller: Principal, before: Definition | None, after: Definition) -> None:
        if after.source == "schedule":
            schedule = Cron.checked(after.cron or "", after.timezone)
            after.cron, after.timezone = schedule.cron, schedule.timezone
        elif after.source == "event" and after.event is None:
            raise TimonError("invalid", "Name the `event`. `timon trigger events` lists them.")
        elif after.source == "webhook":
            from_name = re.sub(r"[^a-z0-9]+", "-", after.name.lower()).strip("-") or after.id
            after.slug, after.auth = (after.slug or "").strip().lower() or from_name, after.auth or "standard"
            if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,63}", after.slug):
                raise TimonError("invalid", "A slug has up to 64 letters, digits, - and _, as in new-order.")
            if (other := self._definitions.with_slug(after.slug)) and other.id != after.id:
                raise TimonError(
                    "conflict", f"Another trigger has the slug {after.slug}. Give another `slug`."
                )
            if after.auth == "none" and after.creator.plugin:
                raise TimonError(
                    "forbidden",
                    "A plugin's webhook always authenticates. Choose standard, github or bearer.",
                )
            # Also for an edit: a person opened it to everyone as it was then.
            if after.auth == "none" and caller.kind != "user":
                raise TimonError(
                    "forbidden",
                    f"Only a person may have a webhook without authentication, and {caller.name} is not one. "
                    "Choose standard, github or bearer, or ask the user.",
                )

    def _take_actions(self, actor: Principal, after: Definition) -> None:
        after.agent_ids, checked = {}, []
        for number, action in enumerate(after.actions, 1):
            try:
                checked.append(self._checked(actor, after, action.model_copy()))
            except TimonError as error:
                place = f"Action {number}: " if len(after.actions) > 1 else ""
                raise TimonError(error.code, place + error.message) from None
        after.actions = checked

    def _checked(self, actor: Principal, after: Definition, action: Action) -> Action:
        self._rights.require_may_act(actor, action)
        require_shallow(action.model_dump(), "It")
        if len(action.model_dump_json()) > ACTION_CHARACTERS:
            raise TimonError("quota", f"An action has {ACTION_CHARACTERS:,} characters at most. Shorten it.")
        for name in {"title", "command", "workflow"} & type(action).model_fields.keys():
            if not getattr(action, name).strip():
                raise TimonError("invalid", f"A {action.type} action needs a {name}. Give one.")
        if masker.holds(getattr(action, "url", "") + getattr(action, "command", "")):
            raise TimonError(
                "invalid", "It holds a value from the vault. Leave that out; a webhook's URL can be ${NAME}."
            )
        if action.type == "webhook":
            action.url = action.url.strip()
            self._effects.url(actor, action.url)
            if not VAULT_REFERENCE.fullmatch(action.url) and "{" in urlsplit(action.url).netloc:
                raise TimonError("invalid", "A payload cannot choose the host. Use placeholders after it.")
        chosen = [getattr(action, name, None) or "" for name in ("agent", "project")]
        by_payload = [after.kind == "trigger" and bool(paths_in(each)) for each in chosen]
        if action.type == "task" and action.agent and not by_payload[0]:
            agent = self._agents.named(action.agent.strip())
            self._agents.require_orchestrates(actor, agent, "assign a task to")
            action.agent, after.agent_ids[agent.name] = agent.name, agent.id
        if (action.type == "task" or action.type == "todo") and action.project and not by_payload[1]:
            action.project = self._agents.projects.named(action.project).name
        if not any(by_payload):
            self._effects.check(actor, literal(action))
        return action
