"""What becomes of a removed plugin's routines and triggers."""

from timon_lab.daemon.automations.automations import Automations
from timon_lab.daemon.automations.definitions import Kind
from timon_lab.model.plugins import RemovedPlugin


async def switch_off_automations(automations: Automations, plugin_id: str) -> RemovedPlugin:
    definitions = automations.definitions

    async def switch_off(kind: Kind) -> list[str]:
        own = [each for each in definitions.of_kind(kind) if each.creator.plugin == plugin_id]
        for each in own:
            if each.enabled:
                off = each.model_copy(update={"enabled": False, "updated_at": automations.clock()})
                await definitions.save(off.scheduled(automations.clock()))
        return [each.name for each in own]

    async with definitions.changing:
        return RemovedPlugin(
            id=plugin_id, routines=await switch_off("routine"), triggers=await switch_off("trigger")
        )
