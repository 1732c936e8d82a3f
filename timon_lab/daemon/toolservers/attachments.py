"""What each agent has been granted, the saved templates, and the switches of Claude Code's own servers."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from pydantic import TypeAdapter

from timon_lab.daemon.store.database import Connection, Store, insert
from timon_lab.model.stages import is_auditor, layers_of

from .catalogue import Catalogue, Server
from .grants import Grant

Grants = dict[str, Grant]
"""By the server's ID."""
_GRANTS = TypeAdapter(Grants)


class Attachments:
    """An agent in the trash keeps its rows, so that it comes back whole.

    A stage's grants are stored under AGENT_ID:STAGE. Each takes the place of the general one for its server.
    """

    def __init__(self, store: Store, catalogue: Catalogue) -> None:
        self._store, self._catalogue = store, catalogue
        self._grants: defaultdict[str, dict[str, Grants]] = defaultdict(dict)
        """By agent and stage. The general ones have an empty stage."""
        self._switched_on: defaultdict[str, set[str]] = defaultdict(set)
        self.templates: dict[str, Grants] = {}

    async def load(self) -> None:
        for row in await self._store.rows("FROM store.server_grants"):
            agent_id, _, stage = row["agent_id"].partition(":")
            grant = Grant.model_validate_json(row["grant"])
            self._grants[agent_id].setdefault(stage, {})[row["server_id"]] = grant
        for row in await self._store.rows("FROM store.grant_templates"):
            self.templates[row["name"]] = _GRANTS.validate_json(row["grants"])
        for row in await self._store.rows("FROM store.outside_servers"):
            self._switched_on[row["agent_id"]].add(row["outside_id"])

    def of(self, agent_id: str, stage: str | None = None) -> Grants:
        """What is saved for the agent in general, or for that one stage."""
        saved = self._grants[agent_id].get(stage or "", {})
        return {key: grant for key, grant in saved.items() if key in self._catalogue.by_id}

    def by_stage(self, agent_id: str) -> dict[str, Grants]:
        stages = sorted(filter(None, self._grants[agent_id]))
        return {stage: grants for stage in stages if (grants := self.of(agent_id, stage))}

    def in_effect(self, agent_id: str, stage: str | None) -> Grants:
        """For a mission at this stage, or in a chat. An auditor has only its own."""
        grants = {} if is_auditor(stage) else self.of(agent_id)
        for layer in layers_of(stage):
            grants |= self.of(agent_id, layer)
        return {key: grant for key, grant in grants.items() if grant != Grant()}

    def by_name(self, grants: Grants) -> list[tuple[Server, Grant]]:
        """Without the servers that have been removed since."""
        return [(server, grants[server.id]) for server in self._catalogue.all() if server.id in grants]

    def switched_on(self, agent_id: str) -> frozenset[str]:
        return frozenset(self._switched_on[agent_id])

    async def change(
        self, agent_id: str, changes: Mapping[str, Grant | None], stage: str | None = None
    ) -> None:
        """A server with no tool left is detached. On a stage it is withheld; None follows the agent."""
        grants, holder = self.of(agent_id, stage), f"{agent_id}:{stage}" if stage else agent_id
        for key, grant in changes.items():
            empty = grant is None or grant.is_empty(self._catalogue.by_id[key].groups)
            if grant is None or (empty and stage is None):
                grants.pop(key, None)
            else:
                grants[key] = Grant() if empty else grant
        rows = [
            {"agent_id": holder, "server_id": key, "grant": grant.model_dump_json()}
            for key, grant in grants.items()
        ]
        await self._replace("server_grants", "agent_id", holder, rows)
        self._grants[agent_id][stage or ""] = grants
        self._catalogue.announce()

    async def replace(self, agent_id: str, grants: Grants, stage: str | None = None) -> None:
        await self.change(agent_id, {**dict.fromkeys(self.of(agent_id, stage)), **grants}, stage)

    async def switch(self, agent_id: str, on: Collection[str]) -> None:
        rows = [{"agent_id": agent_id, "outside_id": each} for each in on]
        await self._replace("outside_servers", "agent_id", agent_id, rows)
        self._switched_on[agent_id] = set(on)
        self._catalogue.announce()

    async def save_template(self, name: str, grants: Grants) -> None:
        """With no grants, it is removed."""
        rows = [{"name": name, "grants": _GRANTS.dump_json(grants).decode()}] if grants else []
        await self._replace("grant_templates", "name", name, rows)
        self.templates = {key: each for key, each in (self.templates | {name: grants}).items() if each}
        self._catalogue.announce()

    async def _replace(self, table: str, column: str, key: str, rows: list[dict[str, str]]) -> None:
        def write(connection: Connection) -> None:
            connection.execute(f"DELETE FROM store.{table} WHERE {column} = ?", [key])
            insert(connection, table, rows)

        await self._store.write(write)
