"""The main seat: the one orchestrator that recaps and notifications go to."""

import asyncio
from itertools import count
from pathlib import Path

from timon_lab.daemon.core.principals import Principal
from timon_lab.model.backends import Backend

from .chart import ORCHESTRATOR
from .directory import Agents
from .docs import SYSTEM_PROMPT
from .holder import seat_faults

NAME = "_main"
DESCRIPTION = "Hands out work, and receives recaps and notifications."
PROMPT = """\
You are the user's main orchestrator, and the first agent that they talk to.

Answer questions and do small jobs yourself. Hand larger work to other agents, and create one if none fits.
Recaps of tasks and Timon's notifications arrive in your inbox.
"""
_ANSWERED = (
    "SELECT 1 FROM store.missions m JOIN store.turns t ON t.mission_id = m.id"
    " WHERE m.agent_id = ? AND m.backend = ? AND t.state = 'done' LIMIT 1"
)


def working_folder(served: Path, own: Path) -> str:
    """An agent reads in its folder unasked, so it is not handed the user's whole home unasked."""
    if served.is_dir() and not Path.home().resolve().is_relative_to(served.resolve()):
        return str(served)
    own.mkdir(exist_ok=True)
    return str(own)


class MainSeat:
    def __init__(self, agents: Agents) -> None:
        self._agents, self._backends = agents, agents.backends

    async def open(self, served_folder: str) -> None:
        """Fills the seat of a home that has none, and from then on keeps its holder on a usable backend."""
        if self._agents.seat.holder is None:
            await self._fill(served_folder)
        await self.follow()
        self._backends.on_change.append(self.follow)

    async def follow(self, arrival: Backend | None = None) -> None:
        """Until someone chooses the holder's backend, it leaves one that has never given a real answer."""
        if not self._agents.seat.follows_backends:
            return
        main, usable = self._agents.main(), self._usable()
        if arrival and arrival.name in usable:
            if main.backend in usable and await self._agents.store.rows(_ANSWERED, [main.id, main.backend]):
                return
            backend = arrival.name
        else:
            backend = main.backend if main.backend in usable else self._backends.default_name()
        if backend != main.backend and self._agents.seat.follows_backends:
            await self._agents.update(Principal.system(), self._agents.main().name, {"backend": backend})

    def _usable(self) -> set[str]:
        described = [each for each in self._backends.describe_all() if not each.forbidden]
        return {each.name for each in described if each.installed and each.capabilities.has_model}

    async def _fill(self, served_folder: str) -> None:
        agents, chart = self._agents, self._agents.chart()
        if NAME in chart and not seat_faults(chart[NAME]):
            await agents.move_seat(chart[NAME])
            return
        name = next(each for n in count(1) if (each := f"{NAME}-{n}" if n > 1 else NAME) not in chart)
        cwd = await asyncio.to_thread(working_folder, Path(served_folder), agents.home.workspace)
        settings = {"role": ORCHESTRATOR, "cwd": cwd, "description": DESCRIPTION}
        made = await agents.create(Principal.system(), name, {SYSTEM_PROMPT: PROMPT}, settings)
        await agents.move_seat(made, follows_backends=True)
