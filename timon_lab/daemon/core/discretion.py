"""What the gate does about vault values in a call's arguments and its result, and in a file saved back."""

from collections import Counter, defaultdict, deque
from collections.abc import Mapping
from typing import Any

from timon_lab.model.errors import TimonError

from .masking import MASK, Mask, masker
from .operations import Operation

# Their results are on the way between an agent and the user's own code, notebook or answer.
# What is recorded of them is masked like any tool call.
PASSED_ON = ("ask.", "function.call", "client.next_calls", "notebook.")
# They return a webhook secret that they have just made. Nothing shows it again.
REVEALING = frozenset(
    {"trigger.create", "trigger.update", "trigger.rotate", "workflow.publish", "workflow.rotate"}
)
# Stored masked, these would name something else, or make a rule match more.
EXACT = frozenset(
    {"name", "new_name", "id", "label", "file", "cwd", "folder", "command", "url", "role", "project"}
    | {"model", "models", "thinking", "allowed_tools", "denied_tools", "secret", "variable"}
    | {"setup", "check", "copy_files", "group", "cron", "timezone", "slug"}
)


def require_storable(operation: Operation, arguments: Mapping[str, Any]) -> None:
    if not masker or not operation.writes or operation.name.startswith(PASSED_ON):
        return
    for name in EXACT & arguments.keys():
        if masker.within(arguments[name]) != arguments[name]:
            raise TimonError(
                "invalid",
                f"`{name}` holds a value from the vault, and Timon stores those nowhere else. "
                "Leave it out, and use the secret by its name.",
            )


def shown(operation: Operation, result: Any) -> Any:
    is_exact = operation.name.startswith(PASSED_ON) or operation.name in REVEALING
    return result if is_exact else masker.within(result)


def unmask(edited: str, saved: str, mask: Mask, path: object) -> str:
    """`edited`, with the values back in the lines that were left alone. Refuses to guess about the others."""
    if MASK not in edited or (shown := mask(saved)) == saved:
        return edited
    behind: dict[str, deque[str]] = defaultdict(deque)
    for line in saved.split("\n"):
        behind[mask(line)].append(line)
    hiding = {line for line, originals in behind.items() if set(originals) != {line}}
    lines = edited.split("\n")
    counts = Counter(lines)
    gone = any(counts[line] < len(behind[line]) for line in hiding)
    reworded = gone and any(MASK in line and line not in behind for line in lines)
    mixed_up = any(
        len(set(behind[line])) > 1 and counts[line] not in (0, len(behind[line])) for line in hiding
    )
    spans_lines = not behind.keys() >= set(shown.split("\n"))
    if reworded or mixed_up or spans_lines:
        raise TimonError(
            "conflict",
            f"`{MASK}` stands for a vault value here, and saving would lose it. Leave each line with "
            f"`{MASK}` as it was or remove it, or edit {path} itself.",
        )
    for number, line in enumerate(lines):
        if line in hiding:
            lines[number] = behind[line][0]
            behind[line].rotate(-1)
    return "\n".join(lines)
