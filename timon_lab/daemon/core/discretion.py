"""What the gate does about vault values in a call's arguments and its result."""

from collections.abc import Mapping
from typing import Any

from timon_lab.model.errors import TimonError

from .masking import MASK, masker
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


def require_no_value_lost(saved: str, edited: str, path: object) -> None:
    """For a file that people and agents read masked, and may save back."""
    if masker.holds(saved) and edited.count(MASK) > saved.count(MASK):
        raise TimonError(
            "conflict",
            f"`{MASK}` stands for a vault value here, and saving would lose it. Put the secret's variable "
            f"in its place, such as $NAME, or edit {path} itself.",
        )
