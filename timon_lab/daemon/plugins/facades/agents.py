import os
from base64 import b64encode
from builtins import list as List
from collections.abc import Sequence
from typing import Any, Literal, TypedDict, Unpack

from timon_lab.api.wire import Folder
from timon_lab.daemon.plugins.line import Line
from timon_lab.model.agents import Agent, Doc, DocInfo, MemoryScope
from timon_lab.model.automations import RenamedAgent
from timon_lab.model.inbox import InboxMessage
from timon_lab.model.plugin_api import BackendOffer
from timon_lab.model.system import McpAccess

from .base import Facade


class AgentSettings(TypedDict, total=False):
    """All that a plugin may set. An empty string clears a setting."""

    prompt: str | None
    description: str | None
    backend: str | None
    model: str | None
    thinking: str | None
    profile: str | None
    permission_mode: Literal["plan", "ask", "accept-edits"] | None
    denied_tools: list[str] | None
    role: str | None
    project: str | None
    reports_to: str | None
    memory_scope: MemoryScope | None
    temporary: bool | None
    concurrent_tasks: int | None


class DocsFacade(Facade):
    async def list(self, agent: str) -> List[DocInfo]:
        """List an agent's Markdown docs."""
        return await self._call(List[DocInfo], "agent.doc.list", agent=agent)

    async def get(self, agent: str, file: str) -> Doc:
        """Read a doc, such as SOUL.md."""
        return await self._call(Doc, "agent.doc.get", agent=agent, file=file)

    async def put(self, agent: str, file: str, text: str) -> DocInfo:
        """Create or replace a doc, as a new version. The same text again changes nothing."""
        return await self._call(DocInfo, "agent.doc.put", agent=agent, file=file, text=text)

    async def rm(self, agent: str, file: str) -> None:
        """Remove a doc. Its versions stay."""
        await self._line.call("agent.doc.rm", agent=agent, file=file)


class AgentsFacade(Facade):
    def __init__(self, line: Line) -> None:
        super().__init__(line)
        self.docs = DocsFacade(line)

    async def list(self) -> List[Agent]:
        """List the agents. The plugin's own have its ID as their `plugin`."""
        return await self._call(List[Agent], "agent.list")

    async def get(self, name: str) -> Agent:
        """Read an agent's settings."""
        return await self._call(Agent, "agent.get", name=name)

    async def create(self, name: str, *, cwd: Folder, **settings: Unpack[AgentSettings]) -> Agent:
        """Save an agent of the plugin's own. `cwd` is the absolute path of its working folder."""
        return await self._call(Agent, "agent.create", name=name, cwd=os.fspath(cwd), **settings)

    async def update(
        self, name: str, *, cwd: Folder | None = None, **settings: Unpack[AgentSettings]
    ) -> Agent:
        """Change the settings that are given. A new `prompt` needs agents:docs:write too."""
        return await self._call(Agent, "agent.update", name=name, cwd=cwd and os.fspath(cwd), **settings)

    async def rename(self, name: str, new_name: str) -> RenamedAgent:
        """Rename an agent. All that points at it follows."""
        return await self._call(RenamedAgent, "agent.rename", name=name, new_name=new_name)

    async def delete(self, name: str) -> None:
        """Move an agent to the trash."""
        await self._line.call("agent.delete", name=name)

    async def set_avatar(self, name: str, image: bytes) -> Agent:
        """Give an agent a picture: a PNG, JPEG, GIF, WebP or AVIF image of 2 MB at most."""
        return await self._call(Agent, "agent.picture.set", agent=name, data=b64encode(image).decode())


class MessagesFacade(Facade):
    async def send(
        self,
        to: str,
        text: str = "",
        *,
        as_: str | None = None,
        kind: Literal["note", "request"] = "note",
        data: Any = None,
    ) -> InboxMessage:
        """Leave a message for an agent, from the plugin or `as_` one of its agents. A request needs `as_`."""
        return await self._call(InboxMessage, "message.send", to=to, text=text, as_=as_, kind=kind, data=data)

    async def recv(
        self,
        agent: str | None = None,
        *,
        status: Literal["pending", "picked", "replied", "all"] = "pending",
        sender: str | None = None,
        limit: int = 20,
    ) -> list[InboxMessage]:
        """Read the inbox of one of the plugin's agents, or else the calling account's. Newest first."""
        asked = {"agent": agent, "status": status, "sender": sender, "limit": limit}
        return await self._call(list[InboxMessage], "message.receive", **asked)

    async def pick(self, ids: str | Sequence[str]) -> None:
        """Mark one message, or several, as read."""
        await self._line.call("message.pick", ids=[ids] if isinstance(ids, str) else list(ids))

    async def reply(
        self, id: str, text: str = "", *, as_: str | None = None, data: Any = None
    ) -> InboxMessage:
        """Answer a message. Without `as_`, the agent that received it answers, or else the plugin."""
        return await self._call(InboxMessage, "message.reply", id=id, text=text, as_=as_, data=data)


class McpFacade(Facade):
    async def grant(self, agent: str) -> McpAccess:
        """Make the URL and token by which an agent that runs elsewhere calls Timon. Its last token ends."""
        return await self._call(McpAccess, "agent.token.grant", agent=agent)

    async def revoke(self, agent: str) -> None:
        """End an agent's token, if it has one."""
        await self._line.call("agent.token.revoke", agent=agent)


class BackendsFacade(Facade):
    async def list(self) -> List[BackendOffer]:
        """List the backends, each with its models and the calling account's profiles."""
        return await self._call(List[BackendOffer], "backend.list")
