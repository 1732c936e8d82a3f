from timon_lab.daemon.profiles.operations import ProfileOperations
from timon_lab.daemon.vault.operations import VaultOperations

from .parts import Groups, Parts


def _vault_operations(parts: Parts) -> VaultOperations:
    around, prose = parts.around, {"prompt", "description"}
    around.vault.settings.append(
        lambda: {f"role {each.name}": each.model_dump(exclude=prose) for each in around.roles.all()}
    )
    return VaultOperations(around.vault, around.agents, around.profiles.users_of)


GROUPS: Groups = {
    VaultOperations: _vault_operations,
    ProfileOperations: lambda parts: ProfileOperations(
        parts.around.profiles,
        parts.around.backends,
        parts.around.agents,
        parts.around.vault,
        parts.around.roles,
    ),
}
