"""What a plugin's host half imports."""

from .daemon.plugins.context import Context
from .model.agents import Agent
from .model.errors import TimonError
from .model.plugin_api import PipelineOutline, PluginEvent, TriggerOutline
from .model.plugin_errors import PluginAutomationError, PluginCallerError, PluginPermissionError

__all__ = [
    "Agent",
    "Context",
    "PipelineOutline",
    "PluginAutomationError",
    "PluginCallerError",
    "PluginEvent",
    "PluginPermissionError",
    "TimonError",
    "TriggerOutline",
]
