from timon_lab.daemon.missions.relay_operations import RelayOperations
from timon_lab.daemon.toolservers.grant_operations import GrantOperations
from timon_lab.daemon.toolservers.operations import ServerOperations
from timon_lab.daemon.toolservers.outside_operations import OutsideServerOperations
from timon_lab.daemon.toolservers.sign_in_operations import SignInOperations
from timon_lab.daemon.toolservers.template_operations import GrantTemplateOperations

from .parts import Groups

GROUPS: Groups = {
    ServerOperations: lambda parts: ServerOperations(parts.around.tool_servers),
    SignInOperations: lambda parts: SignInOperations(
        parts.around.tool_servers, lambda: parts.around.public_url
    ),
    GrantOperations: lambda parts: GrantOperations(parts.around.tool_servers),
    GrantTemplateOperations: lambda parts: GrantTemplateOperations(parts.around.tool_servers),
    OutsideServerOperations: lambda parts: OutsideServerOperations(parts.around.tool_servers),
    RelayOperations: lambda parts: RelayOperations(parts.missions),
}
