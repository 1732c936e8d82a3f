from timon_lab.daemon.vault.operations import VaultOperations

from .parts import Groups

GROUPS: Groups = {
    VaultOperations: lambda parts: VaultOperations(
        parts.around.vault, parts.around.agents, parts.around.backends, parts.around.profiles.users_of
    ),
}
