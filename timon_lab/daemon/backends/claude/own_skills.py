"""Where Claude Code keeps the user's own skills, commands and plugins."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from ..config_files import Json, read_settings
from ..contract import Interrupted


class Found(NamedTuple):
    name: str
    kind: Literal["skill", "command", "plugin"]
    path: Path
    """A skill's folder, or a command's file."""
    plugin: str | None = None


def own_skills() -> Iterator[Found]:
    root = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    yield from (Found(folder.name, "skill", folder) for folder in _folders(root / "skills"))
    yield from (Found(name, "command", file) for name, file in _commands(root))
    for plugin, folder in _plugins(root / "plugins").items():
        for skill in dict.fromkeys(_plugin_skills(folder)):
            yield Found(f"{plugin}-{skill.name}", "plugin", skill, plugin)
        yield from (Found(f"{plugin}-{name}", "command", file, plugin) for name, file in _commands(folder))


def _folders(parent: Path) -> list[Path]:
    return sorted(path for path in parent.glob("*") if path.is_dir())


def _commands(root: Path) -> Iterator[tuple[str, Path]]:
    for file in sorted((root / "commands").rglob("*.[mM][dD]")):
        yield "-".join(file.relative_to(root / "commands").with_suffix("").parts), file


def _settings(path: Path) -> Json:
    """One broken plugin hides no other."""
    with suppress(Interrupted, OSError):
        return read_settings(path)
    return {}


def _plugins(root: Path) -> dict[str, Path]:
    installed = _settings(root / "installed_plugins.json").get("plugins")
    if not isinstance(installed, dict):
        # The cache is laid out as marketplace, plugin, version.
        versions = sorted(
            filter(Path.is_dir, root.glob("cache/*/*/*")), key=lambda path: path.stat().st_mtime
        )
        return {version.parent.name: version for version in versions}
    return {
        name.partition("@")[0]: Path(install["installPath"])
        for name, installs in sorted(installed.items())
        for install in (installs if isinstance(installs, list) else [installs])
        if isinstance(install, dict) and isinstance(install.get("installPath"), str)
    }


def _plugin_skills(folder: Path) -> Iterator[Path]:
    yield from _folders(folder / "skills")
    declared = _settings(folder / ".claude-plugin" / "plugin.json").get("skills")
    for path in declared if isinstance(declared, list) else [declared]:
        if isinstance(path, str) and ".." not in path and not path.startswith("/"):
            yield from [folder / path] if (folder / path / "SKILL.md").is_file() else _folders(folder / path)
