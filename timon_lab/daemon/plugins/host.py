"""The installed plugins: installing, starting, stopping and removing them."""

import asyncio
import os
import shutil
from collections.abc import Collection, Mapping
from datetime import timedelta
from functools import partial
from pathlib import Path

from timon_lab.daemon.automations.automations import Automations
from timon_lab.daemon.core.background import in_background
from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.dispatch import Dispatcher
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import did_you_mean, one_line
from timon_lab.daemon.inbox.post import Post
from timon_lab.daemon.inbox.senders import SYSTEM
from timon_lab.daemon.store.database import Connection
from timon_lab.home import typed_path
from timon_lab.model.backends import Check
from timon_lab.model.errors import TimonError
from timon_lab.model.events import ChangedEvent
from timon_lab.model.plugins import PluginKind, PluginOffer, RemovedPlugin, SettingValue

from .access import PluginAccess
from .diary import Diary
from .installed import Installed, Row, offer_of
from .leftovers import switch_off_automations
from .manifest import SKILLS, Contents, read_contents
from .permissions import PERMISSIONS
from .run import Grounds, Run
from .settings import Settings, checked, require_setting
from .sources import copy_folder, read_package, require_allowed

MOST_PLUGINS = 100
QUIET = timedelta(hours=1)


class Plugins:
    def __init__(self, automations: Automations, post: Post, access: PluginAccess) -> None:
        self._access = access
        self._automations, self._post, self._around = automations, post, automations.missions.around
        self._shelf = self._around.home.plugins
        self.by_id: dict[str, Installed] = {}
        self._changing = asyncio.Lock()
        self._grounds: Grounds | None = None

    @property
    def has_work_ahead(self) -> bool:
        """A timer needs the daemon to be there, with no one having to call it."""
        return any(each.is_active and each.run and each.run.additions.timers for each in self.by_id.values())

    async def load(self) -> None:
        for stored in await self._around.store.rows("SELECT data FROM store.plugins ORDER BY id"):
            row = Row.model_validate_json(stored["data"])
            plugin = self.by_id[row.id] = Installed(row, Diary(row.id))
            await self._read(plugin)

    def start(self, dispatcher: Dispatcher) -> None:
        """Waits for none of them."""
        around = self._around
        self._grounds = Grounds(
            around.store, around.policy, self._access, dispatcher, self._announce, self._notify
        )
        for plugin in self.by_id.values():
            self._launch(plugin)

    async def stop(self) -> None:
        async with self._changing:
            self._grounds = None
            await asyncio.gather(*(each.run.stop() for each in self.by_id.values() if each.run))

    def named(self, plugin_id: str) -> Installed:
        if plugin := self.by_id.get(plugin_id.strip().lower()):
            return plugin
        hint = did_you_mean(plugin_id, self.by_id) or " `timon plugin list` shows those that are."
        raise TimonError("not_found", f"No plugin {one_line(plugin_id, 80)!r} is installed.{hint}")

    def checks(self) -> list[Check]:
        return [
            Check(
                name=f"plugin {name}",
                status="failed" if each.problem else "ok",
                detail=each.problem or f"{each.state.capitalize()}.",
                fix=each.problem
                and f"See `timon plugin log {name}`. `timon plugin enable {name}` starts it afresh.",
            )
            for name, each in sorted(self.by_id.items())
        ]

    async def offer(self, folder: str | None, package: str | None) -> PluginOffer:
        kind, source, contents = await asyncio.to_thread(self._find, folder, package)
        known = self.by_id.get(contents.manifest.id)
        offer = offer_of(contents, kind, source, known.row.granted if known else ())
        return offer.model_copy(update={"installed": known is not None})

    async def install(
        self, caller: Principal, folder: str | None, package: str | None, grant: Collection[str]
    ) -> Installed:
        async with self._changing:
            kind, source, contents = await asyncio.to_thread(self._find, folder, package)
            plugin_id, copy = contents.manifest.id, self._shelf / ".incoming"
            if plugin_id not in self.by_id and len(self.by_id) >= MOST_PLUGINS:
                raise TimonError("quota", f"A home has {MOST_PLUGINS} plugins at most. Remove one.")
            _require_granted(contents, grant)
            if kind == "folder":
                await asyncio.to_thread(_stage, contents, copy)
            known = self.by_id.get(plugin_id)
            row = Row(
                id=plugin_id,
                kind=kind,
                source=source,
                granted=list(contents.manifest.permissions),
                settings=known.row.settings if known else {},
                installed_by=caller.account,
                installed_at=now(),
            )
            plugin = known or Installed(row, Diary(plugin_id))
            await self._save(row)
            if plugin.run:
                await plugin.run.stop()
            try:
                await asyncio.to_thread(self._discard_files, plugin_id)
                if kind == "folder":
                    await asyncio.to_thread(copy.rename, self._shelf / plugin_id)
            finally:
                await self._restart(plugin, row)
        return await _settled(plugin)

    async def switch(self, plugin_id: str, enabled: bool) -> Installed:
        async with self._changing:
            row = (plugin := self.named(plugin_id)).row.model_copy(update={"enabled": enabled})
            if enabled:
                require_allowed(self._around.policy.allowed_plugins, row.kind, row.id, row.source)
            await self._save(row)
            await self._restart(plugin, row)
        return await _settled(plugin)

    async def configure(self, plugin_id: str, values: Mapping[str, SettingValue | None]) -> Installed:
        async with self._changing:
            if (contents := (plugin := self.named(plugin_id)).contents) is None:
                raise TimonError("conflict", f"Its manifest cannot be read. {plugin.obstacle}")
            chosen = dict(plugin.row.settings)
            for name, value in values.items():
                require_setting(contents.manifest, name)
                chosen.pop(name, None)
                if value is not None:
                    chosen[name] = checked(contents.manifest, name, value, self._around.vault)
            if chosen != plugin.row.settings:
                await self._save(row := plugin.row.model_copy(update={"settings": chosen}))
                await self._restart(plugin, row)
        return await _settled(plugin)

    async def remove(self, plugin_id: str) -> RemovedPlugin:
        async with self._changing:
            plugin_id = (plugin := self.named(plugin_id)).row.id
            # First, so that it cannot switch anything back on.
            if plugin.run:
                await plugin.run.stop()
            removed = await switch_off_automations(self._automations, plugin_id)

            def forget(connection: Connection) -> None:
                connection.execute("DELETE FROM store.plugins WHERE id = ?", [plugin_id])
                connection.execute("DELETE FROM store.plugin_state WHERE plugin_id = ?", [plugin_id])

            await self._around.store.write(forget)
            del self.by_id[plugin_id]
            await self._access.dismiss(plugin_id)
            self._announce()
            await asyncio.to_thread(self._discard_files, plugin_id)
        return removed

    def _find(self, folder: str | None, package: str | None) -> tuple[PluginKind, str, Contents]:
        if (folder is None) == (package is None):
            raise TimonError("invalid", "Give either a `folder`, or the plugin's ID as `package`.")
        found: tuple[PluginKind, str, Contents]
        if folder is None:
            found = "package", *read_package(package or "")
        elif "\0" in folder or not (path := typed_path(folder)).is_absolute():
            raise TimonError("invalid", "Give the folder's absolute path.")
        elif (path := Path(os.path.realpath(path))).is_relative_to(self._shelf.resolve()):
            raise TimonError(
                "invalid",
                f"{self._shelf} holds Timon's copies of plugins, which it replaces and deletes. "
                "Move the folder elsewhere, and install it from there.",
            )
        else:
            contents = read_contents(path)
            found = "folder", str(contents.folder), contents
        require_allowed(self._around.policy.allowed_plugins, found[0], found[2].manifest.id, found[1])
        return found

    def _discard_files(self, plugin_id: str) -> None:
        if (folder := self._shelf / plugin_id).exists():
            shutil.rmtree(folder)

    async def _save(self, row: Row) -> None:
        change = "INSERT OR REPLACE INTO store.plugins VALUES (?, ?)"
        await self._around.store.execute(change, [row.id, row.model_dump_json()])

    async def _restart(self, plugin: Installed, row: Row) -> None:
        if plugin.run:
            await plugin.run.stop()
        await self._read(fresh := Installed(row, plugin.diary))
        # In one step, so that no one sees a plugin that is neither the old nor the new.
        plugin.row, plugin.contents, plugin.obstacle, plugin.run = row, fresh.contents, fresh.obstacle, None
        self.by_id[row.id] = plugin
        self._launch(plugin)

    async def _read(self, plugin: Installed) -> None:
        row, copy = plugin.row, self._shelf / plugin.row.id
        try:
            if row.kind == "package":
                row.source, plugin.contents = await asyncio.to_thread(read_package, row.id)
            elif await asyncio.to_thread(copy.is_dir):
                plugin.contents = await asyncio.to_thread(read_contents, copy)
            else:
                raise TimonError("not_found", f"Its files are gone from {copy}. Install it again.")
            require_allowed(self._around.policy.allowed_plugins, row.kind, row.id, row.source)
        except (TimonError, OSError) as error:
            plugin.obstacle = str(error)
        asked = plugin.contents.manifest.permissions if plugin.contents else PERMISSIONS
        self._access.admit(row.id, [each for each in row.granted if each in asked], row.installed_by)

    def _launch(self, plugin: Installed) -> None:
        row, contents, plugin.revision = plugin.row, plugin.contents, new_id()
        if row.enabled and plugin.obstacle:
            plugin.diary.logger.error(plugin.obstacle)
            self._notify(f"The plugin {row.id} has failed", plugin.obstacle)
        elif row.enabled and plugin.ungranted:
            self._notify(f"The plugin {row.id} asks for more permissions", plugin.ungranted)
        if plugin.is_active and contents and contents.host and self._grounds:
            plugin.diary.logger.info("Starting.")
            plugin.run = Run(
                self._grounds,
                row.id,
                contents.folder,
                row.source if row.kind == "package" else None,
                Settings(contents.manifest, row.settings, self._around.vault),
                plugin.diary.logger,
            )
        self._announce()

    def _announce(self) -> None:
        skills, folders = (
            self._around.skills,
            {
                name: each.contents.folder / SKILLS
                for name, each in sorted(self.by_id.items())
                if each.is_active and each.contents and each.contents.skills
            },
        )
        if folders or skills.shelf.plugin_folders:
            skills.shelf.plugin_folders = folders
            skills.announce()
        self._around.events.publish(ChangedEvent(topic="plugins"))

    def _notify(self, title: str, body: str) -> None:
        in_background(self._post.notifications.add_unless_recent(QUIET, SYSTEM, title, body, "warning"))


def _require_granted(contents: Contents, grant: Collection[str]) -> None:
    if missing := [each for each in contents.manifest.permissions if each not in grant]:
        raise TimonError(
            "invalid",
            f"The plugin {contents.manifest.id} asks for permissions that `grant` lacks: "
            f"{', '.join(missing)}. Inspect it to see what they allow, and name them all.",
        )


def _stage(agreed: Contents, copy: Path) -> None:
    remove = partial(shutil.rmtree, copy, ignore_errors=True)
    remove()
    try:
        copy_folder(agreed.folder, copy)
        if read_contents(copy).manifest != agreed.manifest:
            raise TimonError("conflict", "The manifest changed while it was being copied. Install it again.")
    except BaseException:
        remove()
        raise


async def _settled(plugin: Installed) -> Installed:
    if plugin.run:
        await plugin.run.settled.wait()
    return plugin
