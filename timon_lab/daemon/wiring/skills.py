from timon_lab.daemon.skills.attachment_operations import AttachmentOperations
from timon_lab.daemon.skills.operations import SkillOperations
from timon_lab.daemon.skills.plan_operations import PlanOperations
from timon_lab.daemon.skills.transfer_operations import TransferOperations

from .parts import Groups

GROUPS: Groups = {
    SkillOperations: lambda parts: SkillOperations(parts.around.skills),
    AttachmentOperations: lambda parts: AttachmentOperations(parts.around.skills),
    PlanOperations: lambda parts: PlanOperations(
        parts.around.skills, parts.around.backends, parts.around.profiles.resolve
    ),
    TransferOperations: lambda parts: TransferOperations(parts.around.skills),
}
