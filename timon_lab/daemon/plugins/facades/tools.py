from builtins import list as List
from collections.abc import Mapping, Sequence

from timon_lab.model.plugin_api import PluginSkillFile
from timon_lab.model.servers import McpServer
from timon_lab.model.skills import Skill

from .base import Facade


class SkillsFacade(Facade):
    async def list(self, query: str = "") -> List[Skill]:
        """List the skills, or those with `query` in their ID or description."""
        return await self._call(List[Skill], "skill.list", query=query)

    async def get(self, id: str, *, file: str | None = None) -> PluginSkillFile:
        """Read a skill's SKILL.md or another `file`, and whether it is its `own` or a `system` one."""
        return await self._call(PluginSkillFile, "skill.get", id=id, file=file)

    async def put(self, id: str, text: str, *, file: str | None = None) -> Skill:
        """Create or replace a skill's SKILL.md, or another `file` of it. A person attaches it."""
        return await self._call(Skill, "skill.put", id=id, text=text, name=file)

    async def rm(self, id: str) -> None:
        """Delete a skill and its attachments."""
        await self._line.call("skill.delete", id=id)


class McpServersFacade(Facade):
    async def list(self) -> List[McpServer]:
        """List the plugin's MCP servers."""
        return await self._call(List[McpServer], "server.list")

    async def get(self, name: str) -> McpServer:
        """Read a server's settings. Its secrets read as `***`."""
        return await self._call(McpServer, "server.get", name=name)

    async def put(
        self,
        name: str,
        *,
        url: str | None = None,
        headers: Mapping[str, str] | None = None,
        sse: bool = False,
        command: Sequence[str] | None = None,
        env: Mapping[str, str] | None = None,
        description: str = "",
        check: bool = False,
    ) -> McpServer:
        """Declare a server, or replace its settings. `***` keeps a saved secret; `check` connects."""
        where = {"url": url, "sse": sse, "headers": dict(headers or {}), "command": command}
        rest = {"env": dict(env or {}), "description": description, "check": check}
        return await self._call(McpServer, "server.add", name=name, **where, **rest)

    async def rm(self, name: str) -> None:
        """Remove a server and its secrets, and detach it from every agent."""
        await self._line.call("server.remove", name=name)
