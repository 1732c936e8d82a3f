from timon_lab.daemon.accounts.audit_operations import AuditOperations
from timon_lab.daemon.accounts.mcp_operations import McpTokenOperations
from timon_lab.daemon.accounts.operations import AccountOperations

from .parts import Groups

GROUPS: Groups = {
    AccountOperations: lambda parts: AccountOperations(
        parts.around.accounts, parts.around.tokens, parts.around.events, lambda: parts.around.public_url
    ),
    McpTokenOperations: lambda parts: McpTokenOperations(
        parts.around.tokens, lambda: parts.around.public_url
    ),
    AuditOperations: lambda parts: AuditOperations(parts.around.store),
}
