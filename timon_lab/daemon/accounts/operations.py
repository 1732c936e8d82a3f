from collections.abc import Callable, Iterable
from typing import Annotated, Literal

from pydantic import Field

from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import BUNDLES, LOCAL_ACCOUNT, RIGHTS, Principal, Right
from timon_lab.daemon.core.tokens import Tokens
from timon_lab.daemon.core.visitors import PREFIX, account_of
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.model.accounts import Account, Allowance, Bundle, RightInfo
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.system import McpAccess, McpToken

from .bundles import known_rights, rights_of
from .directory import Accounts

Name = Annotated[str, Field(min_length=1, max_length=260)]
Rights = Annotated[list[str], Field(max_length=100)]
Kind = Literal["account", "group"]

MOST_ALLOWANCES = 5000


def _require_held(caller: Principal, rights: Iterable[Right], doing: str) -> None:
    if lacking := sorted(set(rights) - caller.rights):
        raise TimonError(
            "forbidden",
            f"{caller.name} may not {doing}: nobody gives or takes a right that they lack, here "
            f"{', '.join(lacking)}. Ask a superadmin.",
        )


def _require_well_formed(kind: Kind, name: str) -> None:
    if name != name.strip() or not name.isprintable():
        raise TimonError("invalid", f"{name!r} is not a Hub name. Type it on one line, with no space around.")
    if kind == "group":
        return
    if name == LOCAL_ACCOUNT:
        raise TimonError(
            "invalid",
            f"{name!r} is the server's owner, who has every right. A visitor with that Hub name is "
            f"{account_of(name)!r}.",
        )
    if (account := account_of(name.removeprefix(PREFIX))) != name:
        raise TimonError("invalid", f"No account is named {name!r}. A visitor of that name is {account!r}.")


class AccountOperations:
    def __init__(
        self, accounts: Accounts, tokens: Tokens, events: EventStream, url: Callable[[], str]
    ) -> None:
        self._accounts, self._tokens, self._events, self._url = accounts, tokens, events, url

    @operation("account.list", right="accounts:manage")
    async def list_accounts(self, caller: Principal) -> list[Account]:
        """List those who have visited or were given rights, with what each may do now."""
        return [self._accounts.describe(name) for name in self._accounts.names()]

    @operation("account.get", right="accounts:manage")
    async def get(self, caller: Principal, name: Name) -> Account:
        """Show an account's rights, and where they come from."""
        return self._accounts.describe(self._known(name))

    @operation("account.rights", right=None, callers="all")
    async def rights(self, caller: Principal) -> list[RightInfo]:
        """List the rights that there are, and the bundles that hold each."""
        return [
            RightInfo(name=right, allows=text, bundles=[name for name in BUNDLES if right in BUNDLES[name]])
            for right, text in RIGHTS.items()
        ]

    @operation("account.grant", right="accounts:manage", writes=True)
    async def grant(
        self,
        caller: Principal,
        name: Name,
        bundle: Bundle,
        *,
        rights: Rights | None = None,
        group: bool = False,
    ) -> Allowance:
        """Give an account, or with `group` a Hub group, a bundle and further `rights`.

        It replaces what that name was given before, and holds at once, also for running agents.
        """
        kind: Kind = "group" if group else "account"
        _require_well_formed(kind, name)
        allowance = Allowance(kind=kind, name=name, bundle=bundle, rights=list(known_rights(rights or ())))
        async with self._accounts.changing:
            before = self._accounts.given(kind, name)
            if before is None and len(self._accounts.allowances()) >= MOST_ALLOWANCES:
                raise TimonError("quota", f"A home has {MOST_ALLOWANCES} grants at most. Grant by group.")
            _require_held(caller, rights_of(filter(None, [before, allowance])), f"grant this to {name}")
            await self._accounts.give(allowance)
        return allowance

    @operation("account.revoke", right="accounts:manage", writes=True)
    async def revoke(self, caller: Principal, name: Name, *, group: bool = False) -> None:
        """Take back what an account, or with `group` a Hub group, was given in Timon.

        An account that is left with no grant has the default for visitors. To shut one out, grant it `none`.
        """
        kind = "group" if group else "account"
        async with self._accounts.changing:
            if (before := self._accounts.given(kind, name)) is None:
                raise TimonError(
                    "not_found",
                    f"The {kind} {name!r} was given nothing in Timon. `timon account grants` shows what was.",
                )
            _require_held(caller, rights_of([before]) | self._accounts.default, f"revoke this from {name}")
            await self._accounts.take_back(kind, name)

    @operation("account.grants", right="accounts:manage")
    async def grants(self, caller: Principal) -> list[Allowance]:
        """List what accounts and Hub groups were given, in Timon and by the operator."""
        return self._accounts.allowances()

    @operation("account.remove", right="accounts:manage", writes=True)
    async def remove(self, caller: Principal, name: Name) -> None:
        """Forget an account that has left: its grant, its groups and its tokens.

        What it owns is kept, and runs no more. If the Hub lets it in again, it is a new visitor.
        """
        _require_well_formed("account", name)
        async with self._accounts.changing:
            self._require_not_above(caller, name, f"remove {name}")
            before = self._accounts.given("account", name)
            _require_held(caller, self._accounts.default if before else (), f"remove {name}")
            await self._tokens.end_saved(lambda token: name in (token.account, token.issued_by))
            await self._accounts.forget(name)

    @operation("account.token.create", right="accounts:manage", writes=True)
    async def create_token(self, caller: Principal, name: Name, *, label: Label = "") -> McpAccess:
        """Make a token with which a script, the CLI or an MCP client acts as an account. It is shown once.

        It has the rights that both that account and you have at the time of each call.
        """
        async with self._accounts.changing:
            self._require_not_above(caller, name, f"make a token for {name}")
            record, token = await self._tokens.issue_saved(name, label, caller)
        self._events.publish(ChangedEvent(topic="accounts"))
        return McpAccess(id=record.id, url=f"{self._url()}timon/mcp/timon", token=token)

    @operation("account.token.list", right="accounts:manage")
    async def list_tokens(self, caller: Principal, *, name: Name | None = None) -> list[McpToken]:
        """List the saved tokens of every account, or of one."""
        return self._tokens.saved(name)

    @operation("account.token.revoke", right="accounts:manage", writes=True)
    async def revoke_token(self, caller: Principal, token_id: str) -> None:
        """End a token of any account."""
        if (found := next((each for each in self._tokens.saved() if each.id == token_id), None)) is None:
            raise TimonError(
                "not_found", f"There is no token {token_id!r}. `timon account token list` shows them."
            )
        self._require_not_above(caller, found.account, f"end a token of {found.account}")
        await self._tokens.end_saved(lambda token: token.id == token_id)
        self._events.publish(ChangedEvent(topic="accounts"))

    def _known(self, name: str) -> str:
        if not self._accounts.knows(name):
            hint = did_you_mean(name, self._accounts.names()) or " `timon account grant` makes one."
            raise TimonError("not_found", f"There is no account {name!r}.{hint}")
        return name

    def _require_not_above(self, caller: Principal, name: str, doing: str) -> None:
        other = self._accounts.principal(self._known(name))
        if other.superadmin and not caller.superadmin:
            raise TimonError("forbidden", f"{caller.name} may not {doing}, a superadmin. Ask a superadmin.")
        _require_held(caller, other.rights, doing)
