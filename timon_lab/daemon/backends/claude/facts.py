"""What is known of Claude Code without loading its SDK."""

import importlib.util
from pathlib import Path

from ..failures import typed_as

TITLE = "Claude Code"
EFFORTS = ["low", "medium", "high", "xhigh", "max"]
BUDGETS = {"low": 4_000, "medium": 10_000, "high": 31_999}
"""Thinking tokens, for a model that has no effort levels."""


def sdk_folder() -> Path | None:
    spec = importlib.util.find_spec("claude_agent_sdk")
    return Path(spec.origin).parent if spec and spec.origin else None


def sign_in_fix() -> str:
    folder = sdk_folder()
    cli = typed_as("claude", folder / "_bundled" / "claude") if folder else "claude"
    return f"Run `{cli} auth login` in a terminal, or set ANTHROPIC_API_KEY before you start Timon."
