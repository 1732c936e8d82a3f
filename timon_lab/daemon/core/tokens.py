"""Bearer tokens that open Timon's routes, and nothing else of Jupyter's. Only their hashes are kept."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from pydantic import TypeAdapter

from timon_lab.home import Home, write_atomically
from timon_lab.model.errors import TimonError
from timon_lab.model.system import McpToken

from .clock import new_id, now
from .principals import AGENT_RIGHTS, LOCAL_ACCOUNT, Origin, Principal
from .token_text import digest_of, new_token

_SAVED = TypeAdapter(dict[str, McpToken])


class Tokens:
    def __init__(self, home: Home, principal_of: Callable[[str], Principal]) -> None:
        self._principal_of = principal_of
        self._path = home.tokens
        self._passing: dict[str, Principal] = {}
        self._vouching: str | None = None
        self._saved = _SAVED.validate_json(self._path.read_bytes()) if self._path.exists() else {}
        self._saving = asyncio.Lock()
        self.resolvers: list[Callable[[str], Principal | None]] = []
        """For tokens that are kept elsewhere."""

    def resolve(self, token: str) -> Principal | None:
        """Its holder, with no right that the account lacks now."""
        digest = digest_of(token)
        if saved := self._saved.get(digest):
            person = self._principal_of(saved.account)
            issuer = self._principal_of(saved.issued_by or saved.account)
            return replace(
                person,
                rights=person.rights & issuer.rights,
                superadmin=person.superadmin and issuer.superadmin,
                origin=Origin(token_id=saved.id),
            )
        if (holder := self._passing.get(digest)) is None:
            return next(filter(None, (resolve(token) for resolve in self.resolvers)), None)
        person = self._principal_of(holder.account)
        most = {"user": person.rights, "agent": AGENT_RIGHTS}.get(holder.kind, holder.rights)
        return replace(
            holder, rights=person.rights & most, superadmin=holder.superadmin and person.superadmin
        )

    def issue(self, principal: Principal) -> str:
        """A token that ends with the daemon at the latest."""
        token = new_token()
        self._passing[digest_of(token)] = principal
        return token

    def issue_for_home(self) -> str:
        """The token in the home's address file. Other servers on the home vouch for their logins with it."""
        token = self.issue(self._principal_of(LOCAL_ACCOUNT))
        self._vouching = digest_of(token)
        return token

    def vouches(self, token: str) -> bool:
        return digest_of(token) == self._vouching

    def rename(self, agent_id: str, name: str) -> None:
        for digest, holder in self._passing.items():
            if holder.agent_id == agent_id:
                self._passing[digest] = replace(holder, name=name)

    def revoke(self, token: str) -> None:
        self._passing.pop(digest_of(token), None)

    def saved(self, account: str | None = None) -> list[McpToken]:
        return [each for each in self._saved.values() if account in (None, each.account)]

    async def issue_saved(self, account: str, label: str, by: Principal) -> tuple[McpToken, str]:
        """A token that is made with another keeps that one's issuer."""
        used = next((each for each in self._saved.values() if each.id == by.origin.token_id), None)
        if used and used.issued_by and account != used.account:
            raise TimonError(
                "forbidden", "A token that another made for you makes none for a third. Sign in."
            )
        issuer = (used and used.issued_by) or (None if by.account == account else by.account)
        record = McpToken(id=new_id(), label=label, account=account, created_at=now(), issued_by=issuer)
        token = new_token()
        async with self._saving:
            await self._save({**self._saved, digest_of(token): record})
        return record, token

    async def revoke_saved(self, account: str, token_id: str) -> None:
        if token_id not in [each.id for each in self.saved(account)]:
            raise TimonError("not_found", f"There is no token {token_id!r}. `timon mcp list` shows them.")
        await self.end_saved(lambda each: each.id == token_id)

    async def end_saved(self, chosen: Callable[[McpToken], bool]) -> None:
        async with self._saving:
            await self._save({digest: each for digest, each in self._saved.items() if not chosen(each)})

    async def _save(self, saved: dict[str, McpToken]) -> None:
        await asyncio.to_thread(write_atomically, self._path, _SAVED.dump_json(saved))
        self._saved = saved
