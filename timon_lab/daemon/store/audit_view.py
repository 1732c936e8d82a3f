"""The public view of who changed what."""

from .view_parts import Column, View

_MEANINGS = {
    "id": "Grows with time",
    "at": "When the call ended",
    "account": "The account that it was made for",
    "actor_kind": "user, agent, plugin or system",
    "actor": "The account, agent or plugin that called, by its name then",
    "mission_id": "The mission in which an agent called",
    "operation": "Such as agent.update",
    "arguments": "Names and settings. Secrets are masked, and of a text only the size is kept",
    "subject": "The ID of what the call returned",
    "outcome": "done, refused or failed",
    "error": "Why it was refused, or the code of the failure",
    "surface": "browser, cli, python, rest, mcp, or daemon for a call from inside",
    "address": "The caller's IP address, as the Jupyter server sees it",
    "token_id": "The saved token that was used",
}
_EXPRESSIONS = {"arguments": "arguments::JSON"}

AUDIT = View(
    "audit",
    "One row per call of an operation that changes something",
    "store.audit",
    tuple(Column(name, _EXPRESSIONS.get(name, f'"{name}"'), text) for name, text in _MEANINGS.items()),
)
