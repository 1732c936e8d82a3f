from typing import Annotated

from pydantic import Field

from timon_lab.daemon.budgets.gauges import Gauge, Spent
from timon_lab.daemon.budgets.ledger import Key, require_measurable
from timon_lab.daemon.core.arguments import Count, Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.budgets import Amount, Budget, BudgetStatus, Dollars, Limits, Period
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent

from .sight import require_sees
from .supervisor import Missions


class BudgetOperations:
    def __init__(self, missions: Missions) -> None:
        self._missions, self._around = missions, missions.around
        self._ledger = missions.around.ledger

    @operation("budget.set", right="agents:privileged-config", writes=True)
    async def set(
        self,
        caller: Principal,
        *,
        agent: str | None = None,
        project: Label | None = None,
        mission: str | None = None,
        per: Period | None = None,
        tokens: Amount | None = None,
        usd: Dollars | None = None,
        runs: Amount | None = None,
        replace: bool = False,
    ) -> BudgetStatus:
        """Set a budget for one agent, project or mission, or with none named, for all agents together.

        It is `per` day, or for each mission. Limits that are not given stay as they are, or with `replace`
        are dropped.
        """
        key, backend = await self._key(agent, project, mission, per)
        given = Budget(tokens=tokens, usd=usd, runs=runs)
        if given == Budget():
            raise TimonError("invalid", "Give `tokens`, `usd` or `runs`. `budget clear` removes a budget.")
        if backend is not None:
            require_measurable(given, self._around.backends.get(backend).describe())
        before = Budget() if replace else self._ledger.budgets.get(key, Budget())
        await self._ledger.put(key, before.model_copy(update=given.model_dump(exclude_none=True)))
        return await self._status(key)

    @operation("budget.clear", right="agents:privileged-config", writes=True)
    async def clear(
        self,
        caller: Principal,
        *,
        agent: str | None = None,
        project: Label | None = None,
        mission: str | None = None,
        per: Period | None = None,
    ) -> None:
        """Remove a budget, named as for `budget.set`."""
        key, _ = await self._key(agent, project, mission, per)
        if key not in self._ledger.budgets:
            raise TimonError("not_found", "There is no such budget. `timon budget list` shows them.")
        await self._ledger.put(key, None)

    @operation("budget.list", right="missions:read", callers="all")
    async def list_all(self, caller: Principal, *, mission: str | None = None) -> list[BudgetStatus]:
        """List the budgets with what is spent of them. That of a single mission shows when it is named."""
        if Key("mission", mission or "", "mission") in self._ledger.budgets:
            require_sees(caller, (await self._missions.conversation(mission or "")).mission)
        keys = [
            key
            for key in sorted(self._ledger.budgets)
            if (
                key.target == mission
                if key.scope == "mission"
                else key.scope == "daemon" or self._ledger.target_name(key)
            )
        ]
        imposed = [
            self._described(
                Key("daemon", "", per), self._ledger.imposed_gauge(per, Spent()), by_operator=True
            )
            for per in self._ledger.imposed
        ]
        return imposed + [await self._status(key) for key in keys]

    @operation("limit.get", right="missions:read", callers="all")
    async def limits(self, caller: Principal) -> Limits:
        """Show the limits on concurrent missions, delegation depth and silence."""
        return self._around.places.limits

    @operation("limit.set", right="agents:privileged-config", writes=True)
    async def set_limits(
        self,
        caller: Principal,
        *,
        concurrent_missions: Count | None = None,
        delegation_depth: Annotated[int, Field(ge=0, le=100)] | None = None,
        silence_seconds: Annotated[float, Field(ge=1, le=1e7)] | None = None,
    ) -> Limits:
        """Change the limits that are given. No running turn loses its place."""
        given = {name: value for name, value in locals().items() if name in Limits.model_fields}
        await self._around.places.change(
            **{name: value for name, value in given.items() if value is not None}
        )
        self._around.events.publish(ChangedEvent(topic="budgets"))
        return self._around.places.limits

    async def _key(
        self, agent: str | None, project: str | None, mission: str | None, per: Period | None
    ) -> tuple[Key, str | None]:
        """Also the one backend that the budget is for, if there is only one."""
        named = [each for each in (agent, project, mission) if each is not None]
        if len(named) > 1 or not all(map(str.strip, named)):
            raise TimonError("invalid", "Name one agent, project or mission, or none for all agents.")
        if mission is not None:
            if per == "day":
                raise TimonError("invalid", "A mission's budget is for all of it. Leave out `per`.")
            found = (await self._missions.conversation(mission)).mission
            return Key("mission", found.id, "mission"), found.backend
        if agent is not None:
            saved = self._around.agents.named(agent)
            return Key("agent", saved.id, per or "day"), saved.backend
        return Key("project" if project else "daemon", (project or "").strip().lower(), per or "day"), None

    async def _status(self, key: Key) -> BudgetStatus:
        by_mission = Spent()
        if key.scope == "mission":
            by_mission = (await self._missions.conversation(key.target)).guard.spent
        return self._described(key, self._ledger.gauge(key, by_mission))

    def _described(self, key: Key, gauge: Gauge, by_operator: bool = False) -> BudgetStatus:
        counted = key.per == "day" or key.scope == "mission"
        return BudgetStatus(
            title=gauge.title.removeprefix("the "),
            scope=key.scope,
            target=self._ledger.target_name(key) or None,
            per=key.per,
            state=gauge.state,
            by_operator=by_operator,
            **gauge.budget.model_dump(),
            **{f"spent_{name}": figure for name, figure in vars(gauge.spent).items() if counted},
        )
