"""Backups, retention and usage."""

from timon_lab.daemon.backups.operations import BackupOperations
from timon_lab.daemon.usage.export import UsageOperations

from .parts import Groups

GROUPS: Groups = {
    BackupOperations: lambda parts: BackupOperations(
        parts.upkeep.backups, parts.missions, lambda: parts.hosting.reopen()
    ),
    UsageOperations: lambda parts: UsageOperations(parts.upkeep.usage),
}
