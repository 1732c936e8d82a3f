"""What the dispatcher asks about each call that is made through a plugin."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

from timon_lab.daemon.core.dispatch import Dispatch, validated
from timon_lab.daemon.core.operations import Operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.model.errors import TimonError
from timon_lab.model.plugin_errors import PluginCallerError

from .permissions import require_permissions
from .rules import ELSEWHERE, RULES, agents
from .rules.call import Call, Realm


class Gate:
    def __init__(self, realm: Realm) -> None:
        self._realm = realm
        self._counting: defaultdict[str | None, asyncio.Lock] = defaultdict(asyncio.Lock)

    def authorise(self, caller: Principal, operation: Operation) -> None:
        if caller.kind == "agent":
            self._authorise_elsewhere(caller, operation)
            return
        if (rule := RULES.get(operation.name)) is None:
            raise TimonError("forbidden", f"No plugin may use {operation.name}. Ask the user to do it.")
        what = rule.method or operation.name
        self._realm.require_permissions(caller, rule.needs, what)
        if (right := rule.right or operation.right) and right not in caller.rights:
            whose = f"the account {caller.account}" + (", which stands behind this job," * caller.in_job)
            raise PluginCallerError(
                "forbidden", f"{what} needs the right {right}, and {whose} lacks it. Ask a person who has it."
            )

    async def escort(
        self, caller: Principal, operation: Operation, arguments: Mapping[str, Any], run: Dispatch
    ) -> Any:
        if caller.kind == "agent":
            if operation.name == "message.send":
                agents.seen(self._realm, caller, dict(validated(operation, arguments))["to"])
            return await run(caller, operation.name, arguments)
        rule, given = RULES[operation.name], dict(arguments)
        if rule.takes and (extra := given.keys() - set(rule.takes)):
            name, known = min(extra), {each.name for each in operation.parameters}
            if name in known:
                raise TimonError("forbidden", f"No plugin may set `{name}`. A person can.")
            hint = did_you_mean(name, rule.takes)
            raise TimonError("invalid", f"{rule.method}: there is no argument {name!r}.{hint}")
        as_ = given.pop("as_", None)
        valid = dict(validated(operation, given))
        # Counted and made in one go, or calls at once could pass a quota together.
        async with self._counting[caller.plugin] if rule.counts else nullcontext():
            return await rule.apply(Call(self._realm, caller, operation.name, given, valid, as_, run))

    def _authorise_elsewhere(self, caller: Principal, operation: Operation) -> None:
        """Nobody is there to answer a card, so the manifest stands in for the user."""
        if (needs := ELSEWHERE.get(operation.name)) is None:
            raise TimonError(
                "forbidden", f"An agent that runs elsewhere may not use {operation.tool_name}. Ask the user."
            )
        plugin = caller.plugin or ""
        require_permissions(plugin, self._realm.standing(plugin).permissions, needs, operation.tool_name)
        if operation.writes and operation.judged and self._realm.around.agents.mode_of(caller) == "plan":
            raise TimonError(
                "forbidden", f"{caller.name} is in plan mode, and changes nothing. Ask the user."
            )
