"""The accounts of a home. Their rights are worked out at each call, so a change holds at once."""

import asyncio
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import cast

from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import now
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.daemon.core.principals import BUNDLES, LOCAL_ACCOUNT, RIGHTS, Principal, Right
from timon_lab.daemon.core.visitors import Visitor, account_of
from timon_lab.daemon.store.database import Connection, Store
from timon_lab.model.accounts import Account, Allowance, Bundle
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent

from .bundles import known_rights, rights_of, widest_bundle

log = logging.getLogger(__name__)

SEEN_AGAIN = timedelta(minutes=5)


@dataclass(frozen=True)
class _Seen:
    """What the Hub said at the last visit."""

    groups: tuple[str, ...] = ()
    hub_admin: bool = False
    at: datetime | None = None


def _from_operator(policy: TimonPolicy) -> Iterator[Allowance]:
    settings: Mapping[str, dict[str, str | list[str]]] = {
        "account": policy.account_rights,
        "group": policy.group_rights,
    }
    for kind, setting in settings.items():
        for name, value in setting.items():
            words = {each.strip().lower() for each in ([value] if isinstance(value, str) else value)}
            try:
                rights = known_rights(words - BUNDLES.keys())
            except TimonError as error:
                raise TimonError(
                    "invalid",
                    f"TimonPolicy.{kind}_rights gives {name!r} what is neither a right nor one of the "
                    f"bundles ({', '.join(BUNDLES)}). {error.message}",
                ) from None
            yield Allowance(
                kind="account" if kind == "account" else "group",
                name=account_of(name) if kind == "account" else name,
                bundle=next((each for each in BUNDLES if each in words), "none"),
                rights=list(rights),
                source="operator",
            )


class Accounts:
    def __init__(self, store: Store, events: EventStream, policy: TimonPolicy) -> None:
        self._store, self._events, self._policy = store, events, policy
        self._seen: dict[str, _Seen] = {}
        self._fixed: dict[tuple[str, str], Allowance] = {
            (each.kind, each.name): each for each in _from_operator(policy)
        }
        self._given: dict[tuple[str, str], Allowance] = {}
        self._rights: dict[str, frozenset[Right]] = {}
        self.changing = asyncio.Lock()

    async def load(self) -> None:
        for row in await self._store.rows("SELECT * FROM store.accounts"):
            self._seen[row["name"]] = _Seen(tuple(row["hub_groups"]), row["hub_admin"], row["last_seen_at"])
        for row in await self._store.rows("SELECT * FROM store.allowances"):
            self._given[row["kind"], row["name"]] = Allowance.model_validate(row)
        self._rights.clear()

    @property
    def default(self) -> frozenset[Right]:
        """What a visitor has who was given nothing."""
        return BUNDLES[cast(Bundle, self._policy.visitor_bundle)]

    def principal(self, account: str) -> Principal:
        """The account's person, with the rights that it has now."""
        return Principal("user", account, account, self.rights(account), superadmin=self._is_above(account))

    def rights(self, account: str) -> frozenset[Right]:
        if account not in self._rights:
            above = self._is_above(account)
            self._rights[account] = frozenset(RIGHTS) if above else rights_of(self._allowances_of(account))
        return self._rights[account]

    def visit(self, visitor: Visitor) -> Principal:
        """Takes the Hub's word for the visitor's groups, and keeps it for what runs in their absence."""
        account, groups = account_of(visitor.name), tuple(sorted(visitor.groups))
        before, seen = self._seen.get(account), _Seen(groups, visitor.admin, now())
        is_news = before is None or replace(before, at=seen.at) != seen
        if is_news or not (before and before.at and now() - before.at < SEEN_AGAIN):
            self._seen[account] = seen
            in_background(self._remember(account))
        if is_news:
            self._changed()
        return self.principal(account)

    def knows(self, account: str) -> bool:
        return account == LOCAL_ACCOUNT or account in self._seen or ("account", account) in self._fixed

    def names(self) -> list[str]:
        fixed = (name for kind, name in self._fixed if kind == "account")
        return [LOCAL_ACCOUNT, *sorted({*self._seen, *fixed}, key=lambda name: (name.casefold(), name))]

    def allowances(self) -> list[Allowance]:
        return sorted([*self._fixed.values(), *self._given.values()], key=lambda each: (each.kind, each.name))

    def given(self, kind: str, name: str) -> Allowance | None:
        return self._given.get((kind, name))

    def describe(self, account: str) -> Account:
        rights, seen = self.rights(account), self._seen.get(account, _Seen())
        bundle = widest_bundle(rights)
        return Account(
            name=account,
            superadmin=self._is_above(account),
            bundle=bundle,
            extra_rights=sorted(rights - BUNDLES[bundle]),
            rights=sorted(rights),
            groups=list(seen.groups),
            because=self._reasons(account),
            last_seen_at=seen.at,
        )

    async def give(self, allowance: Allowance) -> None:
        key = [allowance.kind, allowance.name]

        def change(connection: Connection) -> None:
            row = [*key, allowance.bundle, allowance.rights]
            connection.execute("DELETE FROM store.allowances WHERE kind = ? AND name = ?", key)
            connection.execute("INSERT INTO store.allowances VALUES (?, ?, ?, ?)", row)
            if allowance.kind == "account":
                connection.execute("INSERT OR IGNORE INTO store.accounts (name) VALUES (?)", key[1:])

        await self._store.write(change)
        self._given[allowance.kind, allowance.name] = allowance
        if allowance.kind == "account":
            self._seen.setdefault(allowance.name, _Seen())
        self._changed()

    async def take_back(self, kind: str, name: str) -> None:
        await self._store.execute("DELETE FROM store.allowances WHERE kind = ? AND name = ?", [kind, name])
        self._given.pop((kind, name), None)
        self._changed()

    async def forget(self, account: str) -> None:
        def change(connection: Connection) -> None:
            connection.execute("DELETE FROM store.allowances WHERE kind = 'account' AND name = ?", [account])
            connection.execute("DELETE FROM store.accounts WHERE name = ?", [account])

        await self._store.write(change)
        self._given.pop(("account", account), None)
        self._seen.pop(account, None)
        self._changed()

    def _is_above(self, account: str) -> bool:
        return account == LOCAL_ACCOUNT or self._seen.get(account, _Seen()).hub_admin

    def _named(self, account: str) -> list[Allowance]:
        groups = self._seen.get(account, _Seen()).groups
        keys = [("account", account), *(("group", group) for group in groups)]
        return [table[key] for key in keys for table in (self._fixed, self._given) if key in table]

    def _allowances_of(self, account: str) -> list[Allowance]:
        if not self.knows(account):
            return []
        default = Allowance(kind="account", name=account, bundle=self._policy.visitor_bundle)
        return self._named(account) or [default]

    def _reasons(self, account: str) -> list[str]:
        if self._is_above(account):
            return ["owner of the server" if account == LOCAL_ACCOUNT else "Hub admin"]
        reasons = [
            ("given" if each.kind == "account" else f"group {each.name}")
            + (" by the operator" if each.source == "operator" else "")
            for each in self._named(account)
        ]
        return reasons or ["default for visitors"]

    async def _remember(self, account: str) -> None:
        if seen := self._seen.get(account):
            row = [account, list(seen.groups), seen.hub_admin, seen.at]
            try:
                await self._store.execute("INSERT OR REPLACE INTO store.accounts VALUES (?, ?, ?, ?)", row)
            except TimonError as error:
                log.warning("The visit of %r was not recorded: %s", account, error.message)

    def _changed(self) -> None:
        self._rights.clear()
        self._events.publish(ChangedEvent(topic="accounts"))
