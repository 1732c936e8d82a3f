from timon_lab.daemon.plugins.operations import PluginOperations

from .parts import Groups

GROUPS: Groups = {PluginOperations: lambda parts: PluginOperations(parts.plugins)}
