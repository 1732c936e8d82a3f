from timon_lab.daemon.skills.attachment_operations import AttachmentOperations
from timon_lab.daemon.skills.operations import SkillOperations
from timon_lab.daemon.skills.transfer_operations import TransferOperations

from .parts import Groups

GROUPS: Groups = {
    SkillOperations: lambda parts: SkillOperations(parts.around.skills),
    AttachmentOperations: lambda parts: AttachmentOperations(parts.around.skills, parts.around.backends),
    TransferOperations: lambda parts: TransferOperations(parts.around.skills),
}
