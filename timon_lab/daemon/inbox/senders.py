"""Who sent something. An agent is stored by ID, so that its name is read as it is today."""

from dataclasses import dataclass

from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.store.database import Row
from timon_lab.model.inbox import SenderKind


@dataclass(frozen=True)
class Sender:
    kind: SenderKind
    name: str
    agent_id: str | None = None

    @classmethod
    def of(cls, caller: Principal) -> "Sender":
        if caller.agent_id:
            return cls("agent", caller.name, caller.agent_id)
        if caller.kind == "plugin":
            return cls("plugin", caller.name)
        return cls("person", caller.account) if caller.kind == "user" else SYSTEM

    @property
    def columns(self) -> Row:
        return {"sender": self.name, "sender_kind": self.kind, "sender_id": self.agent_id}


SYSTEM = Sender("system", "system")
