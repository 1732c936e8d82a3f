"""What a plugin's host half imports."""

from .model.errors import TimonError
from .model.plugin_api import PipelineOutline, PluginEvent, TriggerOutline
from .model.plugin_errors import PluginAutomationError, PluginCallerError, PluginPermissionError

__all__ = [
    "PipelineOutline",
    "PluginAutomationError",
    "PluginCallerError",
    "PluginEvent",
    "PluginPermissionError",
    "TimonError",
    "TriggerOutline",
]
