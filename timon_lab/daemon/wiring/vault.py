from timon_lab.daemon.profiles.operations import ProfileOperations
from timon_lab.daemon.vault.operations import VaultOperations

from .parts import Groups

GROUPS: Groups = {
    VaultOperations: lambda parts: VaultOperations(
        parts.around.vault, parts.around.agents, parts.around.profiles.users_of
    ),
    ProfileOperations: lambda parts: ProfileOperations(
        parts.around.profiles, parts.around.backends, parts.around.agents, parts.around.vault
    ),
}
