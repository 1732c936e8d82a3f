"""An installed plugin, and how it is shown."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import BaseModel

from timon_lab.daemon.core.clock import new_id
from timon_lab.model.plugins import (
    Plugin,
    PluginKind,
    PluginOffer,
    PluginPermission,
    PluginSetting,
    PluginState,
    SettingValue,
)

from .diary import Diary
from .manifest import Contents
from .permissions import PERMISSIONS
from .run import Run
from .settings import value_of

WITHHELD = "Someone with the right plugins:manage can see why."


class Row(BaseModel):
    id: str
    kind: PluginKind
    source: str
    enabled: bool = True
    granted: list[str]
    settings: dict[str, SettingValue]
    installed_by: str
    installed_at: datetime


def offer_of(contents: Contents, kind: PluginKind, source: str, granted: Collection[str]) -> PluginOffer:
    manifest = contents.manifest
    return PluginOffer(
        id=manifest.id,
        name=manifest.name,
        version=manifest.version,
        description=manifest.description,
        kind=kind,
        source=source,
        permissions=[
            PluginPermission(name=name, text=each.text, sensitive=each.sensitive, granted=name in granted)
            for name, each in PERMISSIONS.items()
            if name in manifest.permissions
        ],
        skills=list(contents.skills),
        has_browser_half=contents.browser is not None,
    )


@dataclass
class Installed:
    row: Row
    diary: Diary
    contents: Contents | None = None
    """As of its last start. None if its files could not be read."""
    obstacle: str | None = None
    """Why it was not started."""
    run: Run | None = None
    """None without a host half."""
    revision: str = field(default_factory=new_id)

    @property
    def state(self) -> PluginState:
        if not self.row.enabled:
            return "disabled"
        return "failed" if self.obstacle else self.run.state if self.run else "running"

    @property
    def is_active(self) -> bool:
        """Its skills and its browser half are served."""
        return self.state not in ("disabled", "failed")

    @property
    def ungranted(self) -> str | None:
        asked = self.contents.manifest.permissions if self.contents else ()
        if more := [each for each in asked if each not in self.row.granted]:
            return (
                f"It now also asks for {', '.join(more)}, and runs without. "
                f"`timon plugin install {self.row.id}` shows what that allows, and asks."
            )
        return None

    @property
    def problem(self) -> str | None:
        if not self.row.enabled:
            return None
        failures = self.run.failures.values() if self.run else ()
        latest = [f"An error in {each.where}: {each.message}" for each in failures][-1:]
        return self.obstacle or (self.run and self.run.problem) or self.ungranted or next(iter(latest), None)

    def shown(self, *, whole: bool) -> Plugin:
        """An error's text may quote another account's request, so not everyone gets it `whole`."""
        row, contents, run = self.row, self.contents, self.run
        offer = PluginOffer(id=row.id, name=row.id, kind=row.kind, source=row.source)
        offer = offer_of(contents, row.kind, row.source, row.granted) if contents else offer
        added = run.additions if run and run.is_ready else None
        return Plugin(
            **offer.model_dump(exclude={"installed", "problem"}),
            **row.model_dump(include={"enabled", "installed_by", "installed_at"}),
            installed=True,
            problem=self.problem and (self.problem if whole else f"It has a problem. {WITHHELD}"),
            state=self.state,
            failures=list(run.failures.values()) if run and whole else [],
            settings=[
                PluginSetting(name=name, value=value_of(each, row.settings.get(name)), **vars(each))
                for name, each in (contents.manifest.settings.items() if contents and whole else ())
            ],
            routes=list(added.routes) if added else [],
            tools=[each.tool_name for each in run.tools] if run else [],
            timers=list(added.timers) if added else [],
            revision=self.revision,
        )
