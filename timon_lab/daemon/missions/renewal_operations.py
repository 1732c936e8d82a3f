from typing import Any

from timon_lab.daemon.core.arguments import Label
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.missions import Attachment, Mission

from .messages import Order
from .starting import Starter
from .supervisor import Missions


class RenewalOperations:
    def __init__(self, missions: Missions) -> None:
        self._starter = Starter(missions)

    @operation("mission.renew", right="missions:run", writes=True)
    async def renew(
        self,
        caller: Principal,
        mission_id: str,
        text: str,
        *,
        attachments: list[Attachment] | None = None,
        unattended: bool = False,
        output_schema: dict[str, Any] | None = None,
        kernel_id: Label | None = None,
    ) -> Mission:
        """Send a follow-up in a new mission, which has the agent's present prompt and this one's history.

        Returns the new mission at once. The old one stays as it is.
        """
        order = Order(text, attachments or [], unattended, kernel_id, output_schema)
        return await self._starter.renew(caller, mission_id, order)
