"""The public views of what agents were told, and of what they read."""

from .view_parts import View

PROMPT_VIEWS: tuple[View, ...] = ()
