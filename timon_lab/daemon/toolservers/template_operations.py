"""Saved sets of grants."""

from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.model.errors import TimonError
from timon_lab.model.servers import GrantTemplate, ServerAttachment, ServerGrant

from .grant_operations import attachment_of, stage_of
from .grants import Grant
from .registry import ToolServers


class GrantTemplateOperations:
    def __init__(self, servers: ToolServers) -> None:
        self._servers, self._attachments = servers, servers.attachments

    @operation("server.template.save", right="agents:manage", writes=True)
    async def save(
        self,
        caller: Principal,
        name: Label,
        *,
        agent: str | None = None,
        grants: list[ServerGrant] | None = None,
    ) -> GrantTemplate:
        """Save an agent's grants, or the `grants` given, as a template. One of that name is replaced."""
        if not (name := " ".join(name.split())):
            raise TimonError("invalid", "Give the template a name.")
        if (agent is None) == (grants is None):
            raise TimonError("invalid", "Give either the agent whose grants to save, or the grants.")
        async with self._servers.changing:
            saved = self._attachments.of(self._servers.agents.named(agent).id) if agent else {}
            for each in grants or ():
                saved[self._servers.catalogue.named(each.server).id] = Grant.of(
                    each.groups, each.tools, each.without
                )
            if not saved:
                raise TimonError("invalid", "There is no grant to save. Attach a server first.")
            name = self._spelled(name) or name
            await self._attachments.save_template(name, saved)
            return self._shown(name)

    @operation("server.template.list", right="agents:read")
    async def list_all(self, caller: Principal) -> list[GrantTemplate]:
        """List the grant templates."""
        return [self._shown(name) for name in sorted(self._attachments.templates, key=str.lower)]

    @operation("server.template.apply", right="agents:manage", writes=True)
    async def apply(
        self, caller: Principal, name: str, agent: str, *, stage: Label | None = None
    ) -> list[ServerAttachment]:
        """Give an agent a template's grants, in general or on a `stage`. Its other servers stay."""
        stage = stage_of(self._servers, stage)
        async with self._servers.changing:
            holder = self._servers.agents.named(agent)
            grants = self._attachments.by_name(self._attachments.templates[self._named(name)])
            await self._attachments.change(holder.id, {server.id: grant for server, grant in grants}, stage)
        await self._servers.relay.prune()
        return [attachment_of(self._servers, holder, server, stage) for server, _ in grants]

    @operation("server.template.delete", right="agents:manage", writes=True)
    async def delete(self, caller: Principal, name: str) -> None:
        """Delete a grant template. Agents keep what it gave them."""
        async with self._servers.changing:
            await self._attachments.save_template(self._named(name), {})

    def _spelled(self, name: str) -> str | None:
        return next(
            (each for each in self._attachments.templates if each.lower() == name.strip().lower()), None
        )

    def _named(self, name: str) -> str:
        if (spelled := self._spelled(name)) is None:
            hint = (
                did_you_mean(name, self._attachments.templates) or " `timon server template list` shows them."
            )
            raise TimonError("not_found", f"There is no grant template {name!r}.{hint}")
        return spelled

    def _shown(self, name: str) -> GrantTemplate:
        grants = self._attachments.by_name(self._attachments.templates[name])
        return GrantTemplate(name=name, grants=[grant.shown(server.name) for server, grant in grants])
