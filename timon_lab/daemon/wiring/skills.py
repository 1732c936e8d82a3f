from timon_lab.daemon.skills.attachment_operations import AttachmentOperations
from timon_lab.daemon.skills.operations import SkillOperations

from .parts import Groups

GROUPS: Groups = {
    SkillOperations: lambda parts: SkillOperations(parts.around.skills),
    AttachmentOperations: lambda parts: AttachmentOperations(parts.around.skills, parts.around.backends),
}
