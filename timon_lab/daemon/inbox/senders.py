"""Who sent something. An agent is stored by ID, so that its name is read as it is today."""

from dataclasses import dataclass, field, replace

from timon_lab.daemon.core.principals import LOCAL_ACCOUNT, Principal
from timon_lab.daemon.store.database import Row
from timon_lab.model.inbox import SenderKind


@dataclass(frozen=True)
class Sender:
    kind: SenderKind
    name: str
    agent_id: str | None = None
    account: str = field(default=LOCAL_ACCOUNT, compare=False)
    """Whose work it is about, and so who gets it if it is a notification."""

    @classmethod
    def of(cls, caller: Principal) -> "Sender":
        if caller.agent_id:
            return cls("agent", caller.name, caller.agent_id, caller.account)
        if caller.kind == "plugin":
            return cls("plugin", caller.name, account=caller.account)
        return (cls("person", caller.account) if caller.kind == "user" else SYSTEM).about(caller.account)

    def about(self, account: str) -> "Sender":
        return replace(self, account=account)

    @property
    def columns(self) -> Row:
        return {"sender": self.name, "sender_kind": self.kind, "sender_id": self.agent_id}


SYSTEM = Sender("system", "system")
