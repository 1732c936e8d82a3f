import asyncio
from typing import Any

from timon_lab.daemon.core.arguments import FolderPath, Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError
from timon_lab.model.plugins import Plugin, PluginOffer, PluginReply, PluginText, RemovedPlugin
from timon_lab.text import read_text

from .host import Plugins
from .installed import WITHHELD, Installed
from .sources import packages

MODULE_BYTES = 10_000_000


def _manages(caller: Principal) -> bool:
    return "plugins:manage" in caller.rights


class PluginOperations:
    def __init__(self, plugins: Plugins) -> None:
        self._plugins = plugins

    @operation("plugin.list", right="agents:read")
    async def list_all(self, caller: Principal) -> list[Plugin]:
        """List the installed plugins, each with its state and any problem."""
        return [each.shown(whole=_manages(caller)) for _, each in sorted(self._plugins.by_id.items())]

    @operation("plugin.get", right="agents:read")
    async def get(self, caller: Principal, id: Label) -> Plugin:
        """Show a plugin's state, permissions and settings, and what it adds."""
        return self._plugins.named(id).shown(whole=_manages(caller))

    @operation("plugin.available", right="plugins:manage")
    async def available(self, caller: Principal) -> list[PluginOffer]:
        """List the plugins that Python packages declare, and that are not installed."""
        offers = []
        for name, package in sorted((await asyncio.to_thread(packages)).items()):
            if name not in self._plugins.by_id:
                try:
                    offers.append(await self._plugins.offer(None, name))
                except (TimonError, OSError) as error:
                    offers.append(
                        PluginOffer(id=name, name=name, kind="package", source=package, problem=str(error))
                    )
        return offers

    @operation("plugin.inspect", right="plugins:manage")
    async def inspect(
        self, caller: Principal, folder: FolderPath | None = None, *, package: Label | None = None
    ) -> PluginOffer:
        """Show what a plugin asks for, without running it. `package` is the ID that a package declares."""
        return await self._plugins.offer(folder, package)

    @operation("plugin.install", right="plugins:manage", writes=True)
    async def install(
        self,
        caller: Principal,
        folder: FolderPath | None = None,
        *,
        package: Label | None = None,
        grant: list[str] | None = None,
    ) -> Plugin:
        """Install a plugin or replace it, and start it. `grant` must name each permission that it asks for.

        A plugin is trusted code: it can do all that the server's user can. A folder is copied.
        """
        return (await self._plugins.install(caller, folder, package, grant or ())).shown(whole=True)

    @operation("plugin.enable", right="plugins:manage", writes=True)
    async def enable(self, caller: Principal, id: Label) -> Plugin:
        """Switch a plugin on, or start it afresh."""
        return (await self._plugins.switch(id, True)).shown(whole=True)

    @operation("plugin.disable", right="plugins:manage", writes=True)
    async def disable(self, caller: Principal, id: Label) -> Plugin:
        """Stop a plugin. What it created stays as it is, and its routines and triggers go on running."""
        return (await self._plugins.switch(id, False)).shown(whole=True)

    @operation("plugin.configure", right="plugins:manage", writes=True)
    async def configure(
        self, caller: Principal, id: Label, settings: dict[str, bool | int | float | str | None]
    ) -> Plugin:
        """Change the settings that are given, and start the plugin afresh. A null restores a default."""
        return (await self._plugins.configure(id, settings)).shown(whole=True)

    @operation("plugin.remove", right="plugins:manage", writes=True)
    async def remove(self, caller: Principal, id: Label) -> RemovedPlugin:
        """Remove a plugin with its settings and state. Its routines and triggers stay, switched off."""
        return await self._plugins.remove(id)

    @operation("plugin.log", right="plugins:manage")
    async def log(self, caller: Principal, id: Label) -> PluginText:
        """Show the latest of a plugin's log since the daemon started, with its errors' tracebacks."""
        return PluginText(text=self._plugins.named(id).diary.text)

    @operation("plugin.call", right="plugins:use", writes=True)
    async def call(
        self, caller: Principal, id: Label, route: Label, arguments: dict[str, Any] | None = None
    ) -> PluginReply:
        """Call one of a plugin's routes, as a request of your account."""
        return await self._ask(caller, id, route, arguments, only_reading=False)

    @operation("plugin.read", right="agents:read")
    async def read(
        self, caller: Principal, id: Label, route: Label, arguments: dict[str, Any] | None = None
    ) -> PluginReply:
        """Call one of a plugin's read-only routes, as a request of your account."""
        return await self._ask(caller, id, route, arguments, only_reading=True)

    @operation("plugin.module", right="agents:read")
    async def module(self, caller: Principal, id: Label) -> PluginText:
        """For Lab: the source of a plugin's browser half."""
        contents = self._active(caller, id).contents
        if contents is None or (path := contents.browser) is None:
            raise TimonError("not_found", f"The plugin {id} has no browser half.")
        if (await asyncio.to_thread(path.stat)).st_size > MODULE_BYTES:
            raise TimonError("quota", f"{path.name} is over 10 MB. Make it smaller.")
        return PluginText(text=await asyncio.to_thread(read_text, path))

    async def _ask(
        self, caller: Principal, id: str, route: str, arguments: dict[str, Any] | None, only_reading: bool
    ) -> PluginReply:
        if (run := self._active(caller, id).run) is None:
            raise TimonError("not_found", f"The plugin {id} has no host half, and so no routes.")
        handler = await run.route(route)
        if only_reading and not handler.read_only:
            raise TimonError("invalid", f"The route {route} is not read-only. Use a POST, or `plugin.call`.")
        return PluginReply(value=await run.ask(caller, handler, arguments or {}))

    def _active(self, caller: Principal, id: str) -> Installed:
        if not (plugin := self._plugins.named(id)).row.enabled:
            raise TimonError(
                "unavailable", f"The plugin {id} is disabled. `timon plugin enable {id}` starts it."
            )
        if not plugin.is_active:
            why = plugin.problem if _manages(caller) else WITHHELD
            raise TimonError("unavailable", f"The plugin {id} has failed. {why}")
        return plugin
