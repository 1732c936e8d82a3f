"""Decides what an agent may do without asking, and what counts as the same request."""

import hashlib
import json
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.daemon.core.wording import one_line
from timon_lab.model.agents import PermissionMode
from timon_lab.model.tools import ToolCall, ToolKind

from .leeway import Leeway
from .matching import allows, denying_rule, files_of, host_of, words_of

READING: tuple[ToolKind, ...] = ("read", "search", "fetch")
REMEMBERED = "remembered answer"


@dataclass(frozen=True)
class Policy:
    mode: PermissionMode
    allowed: Sequence[ToolRule]
    denied: Sequence[ToolRule]
    remembered: Container[str]
    cwd: Path
    scratch: Path
    is_skill_file: Callable[[Path], bool] = lambda _: False
    """Whether it belongs to a skill that the mission was given."""
    in_any_skill: Callable[[Path], bool] = lambda _: False
    """A skill's folder may be a link to one outside the home."""
    home: Path | None = None
    """Timon's own, which a working folder such as `~` contains."""
    leeway: Leeway | None = None
    ceiling: PermissionMode = "bypass"
    """The operator's highest mode."""
    preapprovable: Sequence[ToolRule] = ()
    """What the operator lets be approved beforehand, although that mode would ask."""
    for_session: Container[str] = ()
    """Those of the `remembered` answers that were given for this process or map."""


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["allow", "deny", "ask"]
    by: str = ""
    note: str | None = None


@dataclass(frozen=True)
class Reach:
    """What a wider answer covers. Two requests are the same when their keys are."""

    key: str
    covers: str


def decide(call: ToolCall, policy: Policy) -> Verdict:
    if rule := denying_rule(call, policy.denied, policy.cwd):
        return Verdict("deny", "denied tools", f"{rule} is among this agent's denied tools.")
    if policy.mode == "plan" and call.kind not in READING:
        return Verdict("deny", "plan mode", "This agent is in plan mode, which is read-only.")
    if policy.mode == "bypass":
        return Verdict("allow", "bypass mode")
    if not may_be_preapproved(call, policy):
        leeway = policy.leeway and replace(policy.leeway, workspace=None)
        policy = replace(policy, allowed=(), remembered=policy.for_session, leeway=leeway)
    files = files_of(call, policy.cwd)
    if policy.mode == "accept-edits" and call.kind == "edit" and _ordinary_files(files, policy):
        return Verdict("allow", "accept-edits mode")
    if policy.leeway and (why := _within_leeway(call, files, policy.leeway, policy)):
        return Verdict("allow", why)
    if call.kind in ("read", "search") and _all_inside(files, policy.scratch):
        return Verdict("allow", "scratch folder")
    if call.kind == "read" and files and all(map(policy.is_skill_file, files)):
        return Verdict("allow", "its skills")
    if any(allows(rule, call, policy.cwd) for rule in policy.allowed):
        return Verdict("allow", "allowed tools")
    if (reach := reach_of(call, policy.cwd)) and reach.key in policy.remembered:
        return Verdict("allow", REMEMBERED)
    return Verdict("ask")


def may_be_preapproved(call: ToolCall, policy: Policy) -> bool:
    """Otherwise allowed tools, "always" and a project's autonomy would add up to a higher mode."""
    if policy.ceiling == "bypass" or call.kind in READING:
        return True
    if (
        policy.ceiling == "accept-edits"
        and call.kind == "edit"
        and _own_files(files_of(call, policy.cwd), policy)
    ):
        return True
    return any(allows(rule, call, policy.cwd) for rule in policy.preapprovable)


def reach_of(call: ToolCall, cwd: Path) -> Reach | None:
    """None when the CLI did not say enough to recognise the request again."""
    if call.kind == "shell":
        return (
            _reach(["shell", call.command], f"Exactly this command: {call.command}") if call.command else None
        )
    if call.kind in ("read", "edit"):
        files = sorted(map(str, files_of(call, cwd)))
        return _reach([call.tool, files], f"{call.tool} on {', '.join(files)}") if files else None
    if call.kind == "fetch":
        host = host_of(call)
        return _reach(["fetch", host], f"Fetching anything from {host}") if host else None
    if call.arguments is None:
        return None
    return _reach([call.tool, call.arguments], f"{call.tool} with exactly these arguments")


def _reach(identity: object, covers: str) -> Reach:
    key = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()
    return Reach(key, one_line(covers, 500))


def _all_inside(files: set[Path], folder: Path) -> bool:
    return bool(files) and all(file.is_relative_to(folder.resolve()) for file in files)


def _ordinary_files(files: set[Path], policy: Policy) -> bool:
    """Git's hooks run commands, and the home holds every agent's prompt and pre-approved tools."""
    home = policy.home and str(policy.home.resolve()).lower()
    if any(map(policy.in_any_skill, files)):
        return False
    return _all_inside(files, policy.cwd) and not any(
        ".git" in file.parts or (home and file.is_relative_to(home))
        for file in (Path(str(each).lower()) for each in files)
    )


def _own_files(files: set[Path], policy: Policy) -> bool:
    """Ordinary ones in its task's worktree, or else in its working folder."""
    if (leeway := policy.leeway) is None or leeway.workspace is None:
        return _ordinary_files(files, policy)
    home = None if policy.home and leeway.in_home(policy.home) else policy.home
    return _ordinary_files(files, replace(policy, cwd=leeway.workspace, home=home))


def _within_leeway(call: ToolCall, files: set[Path], leeway: Leeway, policy: Policy) -> str | None:
    folder = leeway.workspace or policy.cwd
    # A search that names no path is of the working folder.
    if call.kind in ("read", "search") and _all_inside(files or _searched(call, policy.cwd), folder):
        own = not policy.home or leeway.in_home(policy.home) or not _touches(files, policy.home)
        return "its task's folder" if own else None
    if call.tool == "mcp__timon__task_comment":
        return "its task"
    if leeway.workspace is None:
        return None
    if leeway.autonomy == "bypass":
        return "the project's autonomy"
    if call.kind == "edit":
        return "its worktree" if _own_files(files, policy) else None
    if call.kind == "shell" and (command := (call.command or "").strip()):
        looks = any(allows(rule, call, policy.cwd) for rule in leeway.harmless)
        if looks or (leeway.autonomy == "run" and not leeway.reaches_out(command, words_of(command))):
            return "the project's autonomy"
    return None


def _searched(call: ToolCall, cwd: Path) -> set[Path]:
    return {cwd.resolve()} if call.kind == "search" and not call.paths else set()


def _touches(files: set[Path], folder: Path) -> bool:
    return any(file.is_relative_to(folder.resolve()) for file in files)
