from timon_lab.daemon.core.arguments import Ordinal, PipedText
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.agent_history import DocVersion, DocVersionText
from timon_lab.model.agents import Doc, DocInfo

from .directory import Agents


class DocOperations:
    def __init__(self, agents: Agents) -> None:
        self._agents, self._docs = agents, agents.docs

    @operation("agent.doc.list", right="agents:read", callers="all", featured=True)
    async def list_all(self, caller: Principal, agent: str) -> list[DocInfo]:
        """List the Markdown docs that make up an agent's prompt, then those of its stages."""
        return await self._docs.look(self._agents.named(agent))

    @operation("agent.doc.get", right="agents:read", callers="all", featured=True)
    async def get(self, caller: Principal, agent: str, file: str) -> Doc:
        """Read one of an agent's docs, such as system-prompt.md."""
        return await self._docs.get(self._agents.named(agent), file)

    @operation("agent.doc.put", right="agents:manage", writes=True, callers="all")
    async def put(self, caller: Principal, agent: str, file: str, text: PipedText) -> DocInfo:
        """Create or replace one of an agent's docs, as a new version. New missions get the new text.

        An agent writes its own docs, and those of an agent it orchestrates whose mode is not above its own.
        """
        return await self._agents.save_doc(caller, self._agents.named(agent), file, text)

    @operation("agent.doc.rm", right="agents:manage", writes=True, callers="all")
    async def remove(self, caller: Principal, agent: str, file: str) -> None:
        """Remove one of an agent's docs. Its versions stay. system-prompt.md cannot be removed."""
        async with self._agents.changing:
            owner = self._agents.named(agent)
            self._agents.require_may_write(caller, owner, file)
            await self._docs.remove(caller, owner, file)

    @operation("agent.doc.version.list", right="agents:read", callers="all")
    async def versions(self, caller: Principal, agent: str, file: str | None = None) -> list[DocVersion]:
        """List the versions of one doc, or of all, newest first. The last 50 of each are kept."""
        return await self._docs.versions(self._agents.named(agent), file)

    @operation("agent.doc.version.get", right="agents:read", callers="all")
    async def version(self, caller: Principal, agent: str, file: str, version: Ordinal) -> DocVersionText:
        """Read an earlier text of a doc."""
        return await self._docs.version(self._agents.named(agent), file, version)

    @operation("agent.doc.version.restore", right="agents:manage", writes=True, callers="all")
    async def restore(self, caller: Principal, agent: str, file: str, version: Ordinal) -> DocInfo:
        """Bring back an earlier text of a doc, also of a removed one. That is one more version."""
        owner = self._agents.named(agent)
        earlier = await self._docs.version(owner, file, version)
        return await self._agents.save_doc(caller, owner, earlier.file, earlier.text, restored=True)
