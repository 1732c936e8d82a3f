from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Field

from timon_lab.daemon.core.arguments import Count, Label, Seconds
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.outside.placeholders import as_text
from timon_lab.model.automations import (
    Action,
    AutomationRun,
    EventKind,
    EventName,
    Rehearsal,
    SavedTrigger,
    Trigger,
    TriggerFilter,
    TriggerSource,
    WebhookAuth,
)
from timon_lab.model.errors import TimonError

from . import filters as filtering
from .automations import Automations
from .definitions import Definition
from .effects import signing_key
from .happenings import EVENTS
from .inbound import secret_key
from .rendering import missing, require_shallow, values_of
from .scheduler import payload_at

PAYLOAD_CHARACTERS = 1_000_000
Actions = Annotated[list[Action], Field(min_length=1, max_length=10)]
Filters = Annotated[list[TriggerFilter], Field(max_length=20)]
SETTINGS = ("source", "cron", "timezone", "event", "slug", "auth", "filters", "actions", "enabled")


def _outline(action: Action) -> Action:
    """For an agent that did not set it up. A URL's path or a command may hold a secret."""
    if action.type == "webhook":
        return action.model_copy(update={"url": urlsplit(action.url).hostname or "", "payload": None})
    return action.model_copy(update={"command": "(hidden)"}) if action.type == "script" else action


class TriggerOperations:
    def __init__(self, automations: Automations) -> None:
        self._all, self._definitions, self._rights = automations, automations.definitions, automations.rights
        self._around, self._secrets = automations.missions.around, automations.effects.secrets
        checks = automations.missions.prechecks
        checks["trigger.create"] = lambda caller, given: self._define(caller, None, given)
        checks["trigger.update"] = lambda caller, given: self._define(
            caller, self._named(given["name"]), given
        )
        for verb in ("enable", "disable", "remove", "rotate", "execute"):
            checks[f"trigger.{verb}"] = lambda caller, given: self._own(caller, given["name"], "handle")

    @operation("trigger.create", right="triggers:manage", writes=True, callers="all")
    async def create(
        self,
        caller: Principal,
        name: Label,
        *,
        actions: Actions,
        source: TriggerSource | None = None,
        cron: Label | None = None,
        timezone: Label | None = None,
        event: EventName | None = None,
        slug: Label | None = None,
        auth: WebhookAuth | None = None,
        filters: Filters | None = None,
        enabled: bool | None = None,
        exist_ok: bool = False,
    ) -> SavedTrigger:
        """Have actions run on a schedule (`cron`), an `event`, or a webhook (`slug`), if all filters pass.

        An action is a task, todo, notify, workflow, webhook or script, as in {"type": "task", "agent":
        "shop.coder", "title": "Check order {order.id}"}. A filter is {"field": "order.status", "op":
        "equals", "value": "failed"}, or has contains or regex. Secrets are returned this once. With
        `exist_ok`, a trigger of that name is changed. Only a person may have a script, or the `auth` none.
        """
        return await self._save(caller, None, dict(locals()))

    @operation("trigger.update", right="triggers:manage", writes=True, callers="all")
    async def update(
        self,
        caller: Principal,
        name: Label,
        *,
        new_name: Label | None = None,
        actions: Actions | None = None,
        source: TriggerSource | None = None,
        cron: Label | None = None,
        timezone: Label | None = None,
        event: EventName | None = None,
        slug: Label | None = None,
        auth: WebhookAuth | None = None,
        filters: Filters | None = None,
        enabled: bool | None = None,
    ) -> SavedTrigger:
        """Change what is given of a trigger. It keeps its secrets, and returns any that it now needs."""
        return await self._save(caller, name, dict(locals()))

    @operation("trigger.rotate", right="triggers:manage", writes=True, callers="all")
    async def rotate(self, caller: Principal, name: Label, *, signing: bool = False) -> SavedTrigger:
        """Replace a webhook's secret, or the `signing` secret of its calls. The old one stops working."""
        async with self._definitions.changing:
            trigger = self._own(caller, name, "replace the secret of")
            field = "signing_secret" if signing else "secret"
            if (key := self._needed(trigger).get(field)) is None:
                lacks = "has no webhook action" if signing else "takes no authenticated webhook"
                raise TimonError("invalid", f"“{trigger.name}” {lacks}, so it has no such secret.")
            return self._revealed(caller, trigger, {field: await self._secrets.issue(key)})

    @operation("trigger.list", right="triggers:read", callers="all")
    async def list_all(self, caller: Principal) -> list[Trigger]:
        """List the triggers."""
        return [self.shown(caller, each) for each in self._all.visible(caller, "trigger")]

    @operation("trigger.get", right="triggers:read", callers="all")
    async def get(self, caller: Principal, name: Label) -> Trigger:
        """Show a trigger, without its secrets."""
        return self.shown(caller, self._rights.require_sees(caller, self._named(name)))

    @operation("trigger.events", right="triggers:read", callers="all")
    async def events(self, caller: Principal) -> list[EventKind]:
        """List the events that a trigger can listen for, each with an example of its payload."""
        return list(EVENTS.values())

    @operation("trigger.enable", right="triggers:manage", writes=True, callers="all")
    async def enable(self, caller: Principal, name: Label) -> Trigger:
        """Switch a trigger on."""
        return self.shown(caller, await self._all.switch(caller, "trigger", name, True))

    @operation("trigger.disable", right="triggers:manage", writes=True, callers="all")
    async def disable(self, caller: Principal, name: Label) -> Trigger:
        """Switch a trigger off. A run that has started goes on."""
        return self.shown(caller, await self._all.switch(caller, "trigger", name, False))

    @operation(
        "trigger.remove", right="triggers:manage", writes=True, callers="all", aliases=("trigger delete",)
    )
    async def remove(self, caller: Principal, name: Label) -> None:
        """Delete a trigger with its history and secrets, and stop its runs. Its tasks stay."""
        await self._all.remove(caller, "trigger", name)

    @operation("trigger.test", right="triggers:read", callers="all")
    async def test(
        self, caller: Principal, name: Label, *, payload: dict[str, Any] | None = None
    ) -> Rehearsal:
        """Show which filters a payload passes, and the actions with it filled in. Nothing is run.

        Without a payload, it takes the time, an example of the event, or a webhook's last delivery.
        """
        trigger = self._own(caller, name, "test")
        payload = await self._payload(trigger, payload)
        values, actions, problems = values_of(payload), [], []
        for number, (action, shown) in enumerate(
            zip(trigger.actions, self._all.editor.actions_of(trigger), strict=True), 1
        ):
            fields = shown.model_dump()
            try:
                step = self._all.runner.step(trigger, action, payload)
                fields |= step.fields | ({"agent": fields["agent"]} if step.agent_id else {})
                fields |= {"body": step.marked["body"]} if step.marked and step.type == "task" else {}
                actor = self._rights.principal(self._rights.runner(trigger, caller))
                self._rights.require_may_act(actor, action)
                self._all.effects.check(actor, step)
                if action.type == "workflow":
                    await self._all.effects.check_workflow(actor, step)
            except TimonError as error:
                problems.append(f"Action {number}: {error.message}")
            actions.append(fields)
        found = await filtering.outcomes(trigger.filters, values)
        return Rehearsal(
            matched=all(each.passed for each in found),
            filters=found,
            actions=actions,
            missing=list(dict.fromkeys(path for each in trigger.actions for path in missing(each, values))),
            problems=problems,
            payload=payload,
        )

    @operation(
        "trigger.execute", right="triggers:manage", writes=True, callers="all", aliases=("trigger run",)
    )
    async def execute(
        self,
        caller: Principal,
        name: Label,
        *,
        payload: dict[str, Any] | None = None,
        force: bool = False,
        timeout: Seconds = 30,
    ) -> AutomationRun:
        """Run a trigger's actions now, even if it is switched off, with the payload that `test` would take.

        Its filters hold, unless you `force` it. The run is returned when it ends, or at the timeout.
        """
        trigger, runner = self._own(caller, name, "run"), self._all.runner
        payload = await self._payload(trigger, payload)
        runner.require_room(trigger)
        found = await filtering.outcomes([] if force else trigger.filters, values_of(payload))
        chain, skipped = self._around.agents.chain_of(caller), filtering.why_not(found)
        async with self._definitions.changing:
            run = runner.draft(trigger, "manual", payload, chain=chain, caller=caller, skipped=skipped)
            await runner.start(run)
        await runner.wait(run, timeout)
        return self._all.history.shown(trigger, run)

    @operation("trigger.runs", right="triggers:read", callers="all", aliases=("trigger history",))
    async def runs(self, caller: Principal, name: Label, *, limit: Count = 50) -> list[AutomationRun]:
        """List a trigger's runs, the newest first, each with its payload and what its actions did."""
        return await self._all.history.runs(self._own(caller, name, "read the runs of"), limit)

    def _named(self, name: str) -> Definition:
        return self._definitions.named("trigger", name)

    def _own(self, caller: Principal, name: str, doing: str) -> Definition:
        return self._rights.require_own(caller, self._named(name), doing)

    async def _payload(self, trigger: Definition, given: dict[str, Any] | None) -> dict[str, Any]:
        if given is not None:
            require_shallow(given, "The payload")
            if len(as_text(given)) > PAYLOAD_CHARACTERS:
                raise TimonError("quota", f"A payload has {PAYLOAD_CHARACTERS:,} characters at most.")
            return given
        if trigger.source == "webhook":
            runs = await self._all.history.runs(trigger, 10)
            return next((each.payload for each in runs if each.cause == "webhook" and each.payload), {})
        return EVENTS[trigger.event].example if trigger.event else payload_at(trigger, self._all.clock())

    def _define(self, caller: Principal, before: Definition | None, given: dict[str, Any]) -> Definition:
        if given.get("exist_ok"):
            before = self._definitions.find("trigger", given["name"])
        name = given.get("new_name") or (before.name if before else given["name"])
        settings = {key: given.get(key) for key in SETTINGS}
        return self._all.editor.define(caller, "trigger", before, settings | {"name": name})

    async def _save(self, caller: Principal, name: str | None, given: dict[str, Any]) -> SavedTrigger:
        for action in given["actions"] or ():
            if action.type == "workflow" and action.workflow.strip():
                await self._all.effects.check_input_names(caller, action.workflow, action.input)
        async with self._definitions.changing:
            after = self._define(caller, None if name is None else self._named(name), given)
            needed = self._needed(after)
            await self._definitions.save(after)
            new = {
                field: await self._secrets.issue(key)
                for field, key in needed.items()
                if not self._secrets.has(key)
            }
            for key in {secret_key(after), signing_key(after)} - set(needed.values()):
                await self._secrets.drop(key)
        return self._revealed(caller, after, new)

    def _needed(self, trigger: Definition) -> dict[str, str]:
        """The keys of its secrets, by the fields that show them."""
        calls = any(each.type == "webhook" for each in trigger.actions)
        inbound = {} if trigger.auth in (None, "none") else {"secret": secret_key(trigger)}
        return inbound | ({"signing_secret": signing_key(trigger)} if calls else {})

    def _revealed(self, caller: Principal, trigger: Definition, secrets: dict[str, str]) -> SavedTrigger:
        return SavedTrigger(**dict(masker.within(self.shown(caller, trigger))), **secrets)

    def shown(self, caller: Principal, trigger: Definition) -> Trigger:
        actions, is_own = self._all.editor.actions_of(trigger), self._rights.is_own(caller, trigger)
        fields = self._all.common_fields(trigger) | trigger.model_dump(include=set(SETTINGS) - {"actions"})
        if not is_own and trigger.slug:
            # Without authentication, the address alone would let the agent fire it.
            fields |= {"slug": None, "when": "On a webhook"}
        return Trigger(
            **fields,
            url=fields["slug"] and f"{self._around.public_url}timon/hooks/{trigger.slug}",
            last_refusal=self._all.inbound.refusals.get(trigger.id),
            actions=actions if is_own else list(map(_outline, actions)),
        )
