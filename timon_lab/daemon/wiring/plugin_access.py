from timon_lab.daemon.plugins.agent_tokens import AgentTokens

from .parts import Groups

GROUPS: Groups = {AgentTokens: lambda parts: parts.plugin_access.tokens}
