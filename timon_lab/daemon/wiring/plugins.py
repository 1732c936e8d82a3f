from timon_lab.daemon.plugins.agent_tokens import AgentTokens
from timon_lab.daemon.plugins.operations import PluginOperations

from .parts import Groups

GROUPS: Groups = {
    AgentTokens: lambda parts: parts.plugin_access.tokens,
    PluginOperations: lambda parts: PluginOperations(parts.plugins),
}
