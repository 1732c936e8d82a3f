"""Reading the operator's policy, strictly and alike for every kind of server.

Jupyter skips a file that fails to load, only warns of an unknown setting, reads some files for JupyterLab
alone, and lets a user's own file outrank the system's. None of that will do for limits.
"""

import json
import os
import site
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from jupyter_core import paths
from jupyter_server.serverapp import ServerApp
from traitlets import Dict, List, TraitError
from traitlets.config import Config
from traitlets.config.loader import (
    DeferredConfigList,
    DeferredConfigString,
    LazyConfigValue,
    PyFileConfigLoader,
)

from timon_lab.daemon.core.policy import TimonPolicy
from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.model.errors import TimonError

SECTION = TimonPolicy.__name__
JSON, PY = "[jJ][sS][oO][nN]", "[pP][yY]"
PATTERNS = (f"jupyter*config.d/*.{JSON}", f"jupyter*config.{PY}", f"jupyter*config.{JSON}")
COMMAND_LINE = "the server's own options"


def _mistake(source: object, problem: str) -> TimonError:
    return TimonError("invalid", f"The operator's policy has a mistake, in {source}: {problem}")


def _files(folder: str) -> Iterator[Path]:
    for pattern in PATTERNS:
        for file in sorted(Path(folder).glob(pattern)):
            # The Hub's own is no server's, and may be for root's eyes only.
            if not file.name.startswith("jupyterhub"):
                yield file


def _load(file: Path) -> Config:
    try:
        content = file.read_bytes()
        # Without the zeros, UTF-16 is found too.
        if b"timonpol" not in content.lower().replace(b"\0", b""):
            return Config()
        if file.suffix.lower() == ".json":
            return Config(json.loads(content))
        return PyFileConfigLoader(file.name, str(file.parent)).load_config()
    except Exception as error:  # It is a program, and can raise anything.
        raise _mistake(file, f"the file cannot be loaded ({type(error).__name__}: {error}).") from None


def _section(config: Config, source: object) -> dict[str, Any]:
    known = TimonPolicy.class_trait_names(config=True)
    for name, held in config.items():
        if name != SECTION and get_close_matches(name.lower(), [SECTION.lower()], cutoff=0.85):
            raise _mistake(source, f"there is no {name}. Write {SECTION}.")
        if name.startswith(SECTION + "."):
            raise _mistake(source, f'put {name} inside an object: {{"{SECTION}": {{...}}}}.')
        if name == "TimonLab" and (astray := held.keys() & {SECTION, *known}):
            raise _mistake(source, f"{min(astray)} is not a setting of TimonLab. Write c.{SECTION}.NAME.")
    section = config.get(SECTION, {})
    if not isinstance(section, dict):
        raise _mistake(source, f"{SECTION} must hold settings, each by its name.")
    for name in section.keys() - set(known):
        hint = did_you_mean(name, known) or f" It has: {', '.join(sorted(known))}."
        raise _mistake(source, f"{SECTION} has no setting {name!r}.{hint}")
    return {name: _meant(name, value, source) for name, value in section.items()}


def _meant(name: str, value: Any, source: object) -> Any:
    """Left to traitlets, each of these forms could come to None, which means no limit."""
    trait = TimonPolicy.class_traits()[name]
    if isinstance(value, DeferredConfigString) and isinstance(trait, List):
        return DeferredConfigList([value])
    if isinstance(value, LazyConfigValue):
        whole = isinstance(trait, List | Dict) and value.get_value({} if isinstance(trait, Dict) else [])
        if not whole:
            raise _mistake(source, f"{name} is given no value. Write c.{SECTION}.{name} = VALUE.")
        return whole
    return value


def _personal_folders() -> list[str]:
    """Jupyter also reads the one that `pip install --user` fills."""
    in_site = [str(Path(site.getuserbase(), "etc", "jupyter"))] if site.ENABLE_USER_SITE else []
    return [*in_site, paths.jupyter_config_dir()]


def read_policy(own: Config) -> TimonPolicy:
    """`own` is what the server loaded. The wider a file's reach, the more it counts. Raises `TimonError`."""
    personal = _personal_folders()
    folders = dict.fromkeys([*paths.jupyter_config_path(), *paths.ENV_CONFIG_PATH, *paths.SYSTEM_CONFIG_PATH])
    wider = [each for each in folders if each not in personal and each not in paths.SYSTEM_CONFIG_PATH]
    sources: list[Path | None] = [*(file for folder in personal for file in _files(folder)), None]
    sources += [file for folder in (*wider, *paths.SYSTEM_CONFIG_PATH) for file in _files(folder)]
    # Files first, so that a mistake in one is reported with its name.
    sections: dict[Path | None, dict[str, Any]] = {
        file: _section(_load(file), file) for file in sources if file
    }
    sections[None] = _section(own, COMMAND_LINE)
    values: dict[str, Any] = {}
    origins: dict[str, Path | None] = {}
    for source in sources:
        for name, value in sections[source].items():
            if source or values.get(name, ...) != value:
                values[name], origins[name] = value, source
    for name, value in values.items():
        try:
            TimonPolicy(config=Config({SECTION: {name: value}}))
        except (TraitError, ValueError, TypeError, AttributeError, TimonError) as error:
            raise _mistake(origins[name] or COMMAND_LINE, f"{SECTION}.{name}: {error}") from None
    policy = TimonPolicy(config=Config({SECTION: values}))
    if problem := policy.launcher_problem(policy.required_launcher):
        raise _mistake(
            origins["required_launcher"] or COMMAND_LINE, f"{SECTION}.required_launcher: {problem}"
        )
    policy.files = tuple(dict.fromkeys(str(each) for each in origins.values() if each))
    return policy


def token_files(server: ServerApp) -> tuple[str, ...]:
    """Where this server may keep what lets a caller in, besides Jupyter's usual folders."""
    named = (server.runtime_dir, server.cookie_secret_file, server.keyfile, server.config_file)
    found = (*named, *server.loaded_config_files, os.environ.get("JUPYTER_TOKEN_FILE"))
    return tuple(str(Path(each).absolute()) for each in found if each)
