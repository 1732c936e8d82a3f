"""Whether a tool rule covers a call, and which files, host or words the call has."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import urlsplit

from timon_lab.daemon.core.tool_rules import ToolRule
from timon_lab.model.tools import ToolCall, ToolKind

# A rule for one of these tools covers every tool of its kind, whatever the CLI calls it.
TOOL_OF_KIND: dict[ToolKind, str] = {"shell": "Bash", "read": "Read", "edit": "Edit", "fetch": "WebFetch"}
PATH_CHARACTERS = 4096
"""No system opens a longer one, and resolving one takes time with the square of its length."""
SHELL_SYNTAX = re.compile(r"[;&|`$<>(){}\n\r]")
WORD_BREAKS = re.compile(r"[\s;&|`$<>(){}]+")


def files_of(call: ToolCall, cwd: Path) -> set[Path]:
    named = {*call.paths, *(change.path for change in call.changes)}
    if any("\0" in path or len(path) > PATH_CHARACTERS for path in named):
        return set()
    return {Path(os.path.realpath(cwd / os.path.expanduser(path))) for path in named}  # noqa: PTH111


def host_of(call: ToolCall) -> str | None:
    try:
        # Browsers read a backslash as a slash, and Python does not.
        return urlsplit((call.url or "").replace("\\", "/")).hostname
    except ValueError:
        return None


def denying_rule(call: ToolCall, denied: Sequence[ToolRule], cwd: Path) -> ToolRule | None:
    return next((rule for rule in denied if _denies(rule, call, cwd)), None)


def _names(rule: ToolRule, call: ToolCall) -> bool:
    return rule.tool == TOOL_OF_KIND.get(call.kind) or rule.names(call.tool)


def _wildcard(text: str, pattern: str) -> bool:
    """Only `*` is special. A final ` *` also matches nothing, so `git log *` covers `git log`."""
    literal = re.sub(r"([?\[])", r"[\1]", re.sub(r":\*$", " *", pattern))
    return fnmatchcase(text, literal) or fnmatchcase(text, literal.removesuffix(" *"))


def _file_matches(file: Path, pattern: str, cwd: Path) -> bool:
    whole = os.path.realpath(cwd / os.path.expanduser(pattern))  # noqa: PTH111
    return any(_wildcard(str(file), each) for each in (whole, whole.replace("/**/", "/"), f"{whole}/*"))


def _host_matches(host: str, pattern: str) -> bool:
    return _wildcard(host, pattern.lower().removeprefix("domain:"))


def allows(rule: ToolRule, call: ToolCall, cwd: Path) -> bool:
    """In doubt, no."""
    if not _names(rule, call):
        return False
    if rule.pattern is None:
        return True
    if rule.tool == "Bash":
        command = (call.command or "").strip()
        simple = bool(command) and not SHELL_SYNTAX.search(command)
        return command == rule.pattern or (simple and _wildcard(command, rule.pattern))
    if rule.tool == "WebFetch":
        return bool(host := host_of(call)) and _host_matches(host or "", rule.pattern)
    files = files_of(call, cwd)
    return bool(files) and all(_file_matches(file, rule.pattern, cwd) for file in files)


def _denies(rule: ToolRule, call: ToolCall, cwd: Path) -> bool:
    """In doubt, yes."""
    if rule.tool == "Read" and call.kind == "search" and (call.paths or rule.pattern is None):
        call = call.model_copy(update={"kind": "read"})
    if not _names(rule, call):
        return False
    if rule.pattern is None:
        return True
    if rule.tool == "Bash":
        # Anywhere in the line, so that `cd x && sudo /bin/rm y` is still `rm`.
        words, wanted = words_of(call.command or ""), words_of(re.sub(r"[: ]\*$", "", rule.pattern))
        # IPython hands `!rm y` and `%rm y` to a shell.
        readings = (words, words_of(re.sub("[!%]", " ", words)))
        return not words or any(
            _wildcard(f" {reading} ", f"*{before}{wanted} *") for reading in readings for before in " /"
        )
    if rule.tool == "WebFetch":
        return not (host := host_of(call)) or _host_matches(host.rstrip("."), rule.pattern)
    files = files_of(call, cwd)
    return not files or any(_file_matches(file, rule.pattern, cwd) for file in files)


def words_of(command: str) -> str:
    return WORD_BREAKS.sub(" ", re.sub(r"['\"\\]", "", command)).strip()
