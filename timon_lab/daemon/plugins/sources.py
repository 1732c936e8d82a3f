"""Where a plugin's code comes from: a folder, of which Timon runs a copy, or an installed package."""

import importlib
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.model.errors import TimonError
from timon_lab.model.plugins import PluginKind

from .manifest import MANIFEST, Contents, read_contents

ENTRY_POINTS = "timon_lab.plugins"
MOST_FILES, MOST_BYTES = 5000, 100_000_000
NOT_COPIED = ("__pycache__", "node_modules", "venv")


def _notice_new_files() -> None:
    # `importlib.invalidate_caches` raises if another thread calls it too, or imports meanwhile.
    sys.path_importer_cache.clear()


def packages() -> dict[str, str]:
    """The import name of each package that declares a plugin, by the plugin's ID."""
    _notice_new_files()
    return {each.name: each.value.partition(":")[0].strip() for each in entry_points(group=ENTRY_POINTS)}


def read_package(plugin_id: str) -> tuple[str, Contents]:
    if (name := (known := packages()).get(plugin_id)) is None:
        hint = did_you_mean(plugin_id, known) or " Install its package in the environment that runs Jupyter."
        raise TimonError("not_found", f"No Python package declares the plugin {plugin_id!r}.{hint}")
    contents = read_contents(_folder_of(name))
    if contents.manifest.id != plugin_id:
        raise TimonError(
            "invalid",
            f"The entry point of {name} is named {plugin_id}, but its {MANIFEST} has the ID "
            f"{contents.manifest.id}. Make them the same.",
        )
    return name, contents


def _folder_of(package: str) -> Path:
    # importlib's find_spec would run the packages above it, and trust what was imported before an upgrade.
    top, *below = package.split(".")
    specs = (finder.find_spec(top, None) for finder in sys.meta_path if hasattr(finder, "find_spec"))
    spec = next(filter(None, specs), None)
    for location in (spec and spec.submodule_search_locations) or ():
        if (folder := Path(location, *below)).is_dir():
            return folder
    raise TimonError(
        "not_found",
        f"Python finds no package {package}. The entry point must name the package that holds {MANIFEST}. "
        "After `pip install -e`, restart Jupyter.",
    )


def require_allowed(allowed: Sequence[str] | None, kind: PluginKind, plugin_id: str, source: str) -> None:
    """A folder is allowed by its place, since anyone can write any ID into a manifest."""
    if allowed is None or (kind == "package" and plugin_id in allowed):
        return
    places = [Path(each).resolve() for each in allowed if Path(each).is_absolute()]
    if kind == "folder" and any(Path(source).is_relative_to(place) for place in places):
        return
    entry = source if kind == "folder" else plugin_id
    raise TimonError(
        "forbidden",
        f"This server's operator does not allow the plugin {plugin_id}. "
        f"Ask them to add {entry} to `TimonPolicy.allowed_plugins`.",
    )


def copy_folder(source: Path, copy: Path) -> None:
    """Whoever can write to `source` later, as an agent might, changes nothing that the daemon runs."""
    files, size = [], 0
    for path in _entries(source):
        files.append(path)
        size += path.stat().st_size if path.is_file() else 0
        if len(files) > MOST_FILES or size > MOST_BYTES:
            raise TimonError(
                "quota",
                f"{source} has over {MOST_FILES} files or {MOST_BYTES // 10**6} MB. "
                "Give the plugin a folder of its own, or make it a Python package.",
            )
    for path in filter(Path.is_file, files):
        (target := copy / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)


def _entries(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [each for each in folders if not each.startswith(".") and each not in NOT_COPIED]
        yield from (Path(parent, name) for name in (*folders, *files) if not name.startswith("."))


def import_host(folder: Path, package: str, installed: bool) -> ModuleType:
    """Runs the plugin's code as it is now. A folder becomes a package, for its relative imports."""
    forget_modules(package)
    _notice_new_files()
    if not installed:
        init = folder / "__init__.py"
        spec = spec_from_file_location(package, init) if init.is_file() else None
        spec = spec or ModuleSpec(package, None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        module = sys.modules[package] = module_from_spec(spec)
        if spec.loader:
            spec.loader.exec_module(module)
    return importlib.import_module(f"{package}.host")


def forget_modules(package: str) -> None:
    for name in list(sys.modules):
        if name == package or name.startswith(f"{package}."):
            sys.modules.pop(name, None)
