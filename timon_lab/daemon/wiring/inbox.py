from timon_lab.daemon.agents.seat_operations import SeatOperations
from timon_lab.daemon.inbox.message_operations import MessageOperations
from timon_lab.daemon.inbox.notification_operations import NotificationOperations

from .parts import Groups

GROUPS: Groups = {
    SeatOperations: lambda parts: SeatOperations(parts.around.agents),
    MessageOperations: lambda parts: MessageOperations(parts.post),
    NotificationOperations: lambda parts: NotificationOperations(parts.post),
}
