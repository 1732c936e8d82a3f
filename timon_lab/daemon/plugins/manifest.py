"""Reading a plugin's folder, without running any of its code."""

import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timon_lab.daemon.core.wording import did_you_mean, one_line
from timon_lab.daemon.skills.folders import is_id, main_file, nearest_id, read_limited
from timon_lab.daemon.skills.shelf import parse as parse_skill
from timon_lab.model.errors import TimonError
from timon_lab.model.plugins import API_VERSION, SettingValue
from timon_lab.text import decode

from .permissions import PERMISSIONS

MANIFEST, HOST_HALF, BROWSER_HALF, SKILLS = "timon-plugin.toml", "host.py", "browser.js", "skills"
MANIFEST_BYTES = 64_000
LINE_DOTS = 100
"""`tomllib` takes time and memory with the square of a dotted key's parts."""
ID = re.compile(r"[a-z][a-z0-9-]{0,31}")
_KEYS = ("id", "api_version", "permissions", "name", "version", "description", "settings")


@dataclass(frozen=True)
class Setting:
    description: str
    default: SettingValue
    secret: bool


@dataclass(frozen=True)
class Manifest:
    id: str
    name: str
    version: str
    description: str
    permissions: tuple[str, ...]
    settings: dict[str, Setting]


@dataclass(frozen=True)
class Contents:
    folder: Path
    manifest: Manifest
    host: Path | None
    browser: Path | None
    skills: tuple[str, ...]


def read_contents(folder: Path) -> Contents:
    if not folder.is_dir():
        raise TimonError("not_found", f"There is no folder {folder}. Check the path.")
    named = {path.name.lower(): path for path in sorted(folder.iterdir())}
    if (path := named.get(MANIFEST)) is None or not path.is_file():
        raise TimonError(
            "invalid",
            f"{folder} has no {MANIFEST}. Name the folder that has it, or start one with `timon plugin new`.",
        )
    if path.stat().st_size > MANIFEST_BYTES:
        raise TimonError("invalid", f"{path} is over 64 kB. Keep data in other files.")
    manifest = parse_manifest(decode(path.read_bytes(), path))
    for name in (HOST_HALF, BROWSER_HALF, SKILLS):
        if name in named and named[name].name != name:
            raise TimonError("invalid", f"Rename {named[name]} to {name}, in lowercase.")
    skills = _skills_in(folder / SKILLS)
    if not (HOST_HALF in named or BROWSER_HALF in named or skills):
        raise TimonError(
            "invalid", f"{folder} adds nothing. Put a {HOST_HALF}, a {BROWSER_HALF} or {SKILLS}/ in it."
        )
    return Contents(folder, manifest, named.get(HOST_HALF), named.get(BROWSER_HALF), skills)


def parse_manifest(text: str) -> Manifest:
    if any(line.count(".") > LINE_DOTS for line in text.split("\n")):
        raise _invalid(f"a line has over {LINE_DOTS} dots. Shorten it.")
    try:
        given = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise _invalid(f"it is not TOML: {error}. {_mend(text, error)}") from None
    # First, since another version may have other keys.
    _require_version(given.get("api_version"))
    _require_known(given, _KEYS, "key")
    if not isinstance(plugin_id := given.get("id"), str) or not ID.fullmatch(plugin_id):
        raise _invalid(
            '`id` must be up to 32 lowercase letters, digits and `-`, starting with a letter: id = "my-sync".'
        )
    return Manifest(
        id=plugin_id,
        name=_text(given, "name", 60) or plugin_id,
        version=_text(given, "version", 40),
        description=_text(given, "description", 300),
        permissions=_permissions(given.get("permissions", [])),
        settings=_settings(given.get("settings", {})),
    )


def _invalid(problem: str) -> TimonError:
    return TimonError("invalid", f"In {MANIFEST}, {problem}")


def _mend(text: str, error: Exception) -> str:
    form = 'Write key = "text", with straight quotes and plain spaces.'
    if (place := re.search(r"at line (\d+)", str(error))) is None:
        return form
    # As Python spells it, so that a no-break space shows.
    line = text.split("\n")[int(place[1]) - 1]
    return f"Mend or remove {line[:100]!r}. {form}"


def _require_version(version: object) -> None:
    line = f"`api_version = {API_VERSION}`"
    if version is None:
        raise _invalid(f"the line {line} is missing. It must stand above any [table].")
    if type(version) is not int:
        raise _invalid(f"`api_version` must be a whole number. Write {line}, with no quotes.")
    if version != API_VERSION:
        fix = "Upgrade Timon Lab" if version > API_VERSION else "Get a newer release of the plugin"
        raise _invalid(
            f"`api_version` is {version}, and this Timon runs version {API_VERSION}. "
            f"{fix}, or adapt the plugin and write {line}."
        )


def _require_known(given: Collection[str], known: Collection[str], noun: str) -> None:
    for name in given:
        if name not in known:
            hint = did_you_mean(name, known) or f" There are: {', '.join(known)}."
            raise _invalid(f"there is no {noun} {one_line(name, 60)!r}.{hint}")


def _text(table: dict[str, Any], key: str, width: int) -> str:
    if not isinstance(value := table.get(key, ""), str):
        raise _invalid(f"`{key}` must be text. Put it between double quotes.")
    return one_line(value, width)


def _permissions(asked: object) -> tuple[str, ...]:
    if not isinstance(asked, list) or not all(isinstance(each, str) for each in asked):
        raise _invalid('`permissions` must be a list, such as ["agents:read"].')
    _require_known(asked, PERMISSIONS, "permission")
    return tuple(dict.fromkeys(asked))


def _settings(tables: object) -> dict[str, Setting]:
    if not isinstance(tables, dict) or not all(isinstance(each, dict) for each in tables.values()):
        raise _invalid("each setting must be a table: [settings.NAME], with its `default` on the next line.")
    return {name: _setting(name, table) for name, table in tables.items()}


def _setting(name: str, table: dict[str, Any]) -> Setting:
    if not re.fullmatch(r"[A-Za-z][\w-]{0,63}", name):
        raise _invalid(f"{one_line(name, 60)!r} cannot name a setting. Use letters, digits, `_` and `-`.")
    if "permissions" in table:
        raise _invalid(f"`permissions` stands below [settings.{name}], and so belongs to it. Move it up.")
    _require_known(table, ("description", "default", "secret"), "key of a setting")
    default, secret = table.get("default", ""), table.get("secret", False)
    if not isinstance(default, SettingValue) or not isinstance(secret, bool):
        raise _invalid(f"the setting {name} needs text, a number, true or false as its `default`.")
    if secret and default != "":
        raise _invalid(f"the secret setting {name} has a `default`. Remove it: a person names the secret.")
    return Setting(_text(table, "description", 300), default, secret)


def _skills_in(shelf: Path) -> tuple[str, ...]:
    found = []
    for folder in sorted(shelf.iterdir()) if shelf.is_dir() else ():
        if folder.is_dir() and (path := main_file(folder)):
            if not is_id(folder.name):
                fix = f"Rename it, to {nearest_id(folder.name) or 'my-skill'} for example."
                raise TimonError("invalid", f"The name of {folder} is not a skill's ID. {fix}")
            if parse_skill(read_limited(path)).tools.entries:
                raise TimonError(
                    "invalid", f"{path} has `allowed-tools`. Remove it: no plugin pre-approves tools."
                )
            found.append(folder.name)
    return tuple(found)
