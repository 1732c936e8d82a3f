from timon_lab.daemon.automations.schedules import zone_name
from timon_lab.daemon.profiles.operations import ProfileOperations
from timon_lab.daemon.vault.operations import VaultOperations

from .parts import Groups, Parts


def _exact_settings(parts: Parts) -> dict[str, object]:
    """Without prose, a workflow's aside: a key that was pasted there by mistake is better masked."""
    around, workflows, prose = parts.around, parts.workflows, {"prompt", "description"}
    attached = (skill for modes in around.skills.attachments.all.values() for skill in modes)
    return {
        **{f"role {each.name}": each.model_dump(exclude=prose) for each in around.roles.all()},
        **{f"skill {skill}": skill for skill in (*around.skills.shelf.entries, *attached)},
        **{
            f"MCP server {each.name}": each.definition.model_dump(exclude=prose)
            for each in around.tool_servers.catalogue.all()
        },
        **{
            f"{each.kind} {each.name}": each.model_dump(exclude={"actions": {"__all__": {"title", "body"}}})
            for each in parts.automations.definitions.by_id.values()
        },
        **{f"workflow {each.name}": each.model_dump() for each in workflows.library.all()},
        **{
            f"pipeline {each.name}": each.model_dump(
                exclude={"description": True, "steps": {"__all__": prose}}
            )
            for each in workflows.pipelines.all()
        },
        # A schedule that names no zone gets this one.
        "this machine's time zone": zone_name(None),
    }


def _vault_operations(parts: Parts) -> VaultOperations:
    around = parts.around
    around.vault.settings.append(lambda: _exact_settings(parts))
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
