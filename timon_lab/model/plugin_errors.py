"""What a plugin's `ctx` raises besides a plain `TimonError`."""

from .errors import TimonError


class PluginPermissionError(TimonError):
    """The manifest lacks the permission that a call needs. Its code is `forbidden`."""


class PluginCallerError(TimonError):
    """The request is anonymous, or its account lacks the right. Its code is `forbidden`."""


class PluginAutomationError(TimonError):
    """Any other refusal about a routine, a trigger, a pipeline or a workflow."""
