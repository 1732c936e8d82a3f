"""An agent's settings: checking those that are given, and the row that holds them."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from timon_lab.daemon.backends.registry import Backends
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.daemon.store.database import Row
from timon_lab.model.agents import Agent
from timon_lab.model.errors import TimonError

from .credentials import refuse_credentials
from .stages import REPOSITORY_ROLES, tidied_stages

COLUMNS = {"id", "name", "owner", "created_at"}
DERIVED = {"folder", "own_picture", "main", "plugin", "library"}
SETTINGS = tuple(name for name in Agent.model_fields if name not in COLUMNS | DERIVED)
MODEL_SETTINGS = ("backend", "model", "thinking", "profile")
CLEARABLE = (
    *("role", "project", "model", "thinking", "reports_to", "profile", "fallback_profile"),
    *("reader_backend", "reader_model", "launcher"),
)
Kilobytes = Annotated[int, Field(ge=1, le=400)]


def require_folder(cwd: str) -> str:
    cwd = os.path.expanduser(cwd)  # noqa: PTH111 (pathlib raises for an unknown user)
    if Path(cwd).is_absolute() and Path(cwd).is_file():
        raise TimonError("invalid", f"{cwd} is a file. Choose a folder, such as {Path(cwd).parent}.")
    if not Path(cwd).is_absolute():
        raise TimonError("invalid", f"The working folder must be an absolute path, and {cwd!r} is not.")
    if not Path(cwd).is_dir():
        raise TimonError("invalid", f"The working folder {cwd} does not exist. Create it, or choose another.")
    return str(Path(cwd))


def require_workplace(agent: Agent) -> None:
    cwd = Path(require_folder(agent.cwd))
    # The pipeline's own roles need only a project's folder, since it also runs without git.
    needs_git = agent.needs_repository and (agent.role or "").lower() not in REPOSITORY_ROLES
    if needs_git and not any((folder / ".git").exists() for folder in (cwd, *cwd.parents)):
        raise TimonError(
            "invalid", f"{agent.name} needs a git repository, and {cwd} is not in one. Run `git init` there."
        )


def tidied(settings: dict[str, Any], backends: Backends) -> dict[str, Any]:
    """As far as they can be checked without knowing the other agents."""
    checked = settings | tidied_stages(settings)
    checked.update({key: (settings[key] or "").strip() or None for key in CLEARABLE if key in settings})
    if "description" in checked:
        refuse_credentials("The description", checked["description"])
        checked["description"] = masker.text(checked["description"])
    if "cwd" in checked:
        checked["cwd"] = require_folder(checked["cwd"])
    for key in ("backend", "reader_backend"):
        if checked.get(key) is not None:
            checked[key] = backends.allowed(checked[key].lower()).describe().name
    if checked.get("launcher"):
        checked["launcher"] = checked["launcher"].lower()
        if problem := backends.policy.launcher_problem(checked["launcher"]):
            raise TimonError("not_found", problem)
    for key in checked.keys() & {"allowed_tools", "denied_tools"}:
        checked[key] = [str(ToolRule.parse(rule)) for rule in checked[key] if rule.strip()]
    return checked


def settings_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those that an operation was given."""
    return {name: value for name, value in arguments.items() if name in SETTINGS and value is not None}


def settings_of(agent: Agent) -> dict[str, Any]:
    """Without the picture that it borrows from its project."""
    return agent.model_dump(include=set(SETTINGS)) | {"picture": agent.picture if agent.own_picture else None}


def row_of(agent: Agent) -> Row:
    # By relative path, so that the home can move.
    settings = agent.model_dump(mode="json", include=set(SETTINGS)) | {"folder": Path(agent.folder).name}
    settings |= {"plugin": agent.plugin} if agent.plugin else {}
    return agent.model_dump(include=COLUMNS) | {"settings": json.dumps(settings)}


def agent_of(row: Row, folders: Path) -> Agent:
    settings = json.loads(row["settings"])
    settings["folder"] = str(folders / settings["folder"])
    return Agent(**settings, **{name: row[name] for name in COLUMNS})


def changed_from(agent: Agent, settings: dict[str, Any]) -> dict[str, Any]:
    """Those that differ from the agent's. The model's settings go together, as one can clear the others."""
    present = settings_of(agent)
    changed = {name for name, value in settings.items() if value != present[name]}
    if changed & set(MODEL_SETTINGS):
        changed |= settings.keys() & set(MODEL_SETTINGS)
    if changed & {"backend", "reader_backend"}:
        changed |= settings.keys() & {"reader_model"}
    return {name: settings[name] for name in changed}


def moves_reader(agent: Agent, changes: dict[str, Any]) -> bool:
    """Whether they put its reader on another backend."""
    after = changes.get("reader_backend", agent.reader_backend) or changes.get("backend", agent.backend)
    return bool(after != (agent.reader_backend or agent.backend))
