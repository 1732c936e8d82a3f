"""One real CLI behind a real Timon server, with a scripted model."""

import json
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.backends.dialects import Dialect
from tests.support import clis
from tests.support.model_server import Call, ModelServer
from tests.support.server import Server
from timon_lab.daemon.core.processes import MARKER

PATIENCE = 50  # The longest that one call may wait.


def plant(folder: Path, files: dict[str, str | dict]) -> None:
    for name, content in files.items():
        path = folder / name
        if path.exists():
            present = path.read_text()
            content = json.loads(present) | content if isinstance(content, dict) else f"{present}\n{content}"
        clis.write(path, content)


@dataclass
class Bench:
    name: str
    dialect: Dialect
    server: Server
    model: ModelServer
    cwd: Path

    def __post_init__(self):
        self.lab = self.server.connect()

    def spawn(self, *steps, message="Go on.", attachments=None, **settings):
        """A new agent's first turn, in which the model takes these steps."""
        self.agent = f"agent-{uuid.uuid4().hex[:8]}"
        settings = {"prompt": "You are under test.", **settings}
        self.lab.agents.create(self.agent, cwd=str(self.cwd), backend=self.name, **settings)
        self.model.script(*steps)
        return self.lab.mission(self.lab.missions.spawn(self.agent, message, attachments=attachments).id)

    def send(self, mission, *steps, message="And again."):
        self.model.script(*steps)
        mission.send(message)

    def outcome(self, mission):
        return self.lab.missions.wait(mission.id, timeout=PATIENCE)

    def finish(self, mission):
        turn = self.outcome(mission)
        assert turn.state == "done", turn
        return turn

    def card(self, mission):
        cards = mission.requests(timeout=PATIENCE)
        assert len(cards) == 1, self.parts(mission)
        return cards[0]

    def answer(self, mission, answer, **note):
        card = self.card(mission)
        self.lab.requests.answer(card.id, answer, **note)
        return card

    def parts(self, mission, kind=None):
        return [part for part in self.lab.missions.transcript(mission.id).parts if kind in (None, part.kind)]

    def calls(self, mission):
        return [part.call for part in self.parts(mission, "tool")]

    def hear(self, mission, text):
        """Waits until the agent has said this."""
        while True:
            transcript = self.lab.missions.transcript(mission.id)
            if any(part.kind == "text" and text in part.text for part in transcript.parts):
                return
            assert transcript.mission.state in ("queued", "working"), transcript
            self.lab.missions.events(mission.id, after=transcript.cursor)

    def tool_steps(self, tool, **arguments):
        search = [Call("tool_search", {"query": tool})] if self.dialect.searches_for_tools else []
        return [*search, Call(tool, arguments)]

    def processes(self, mission, name=None):
        found = []
        for process in psutil.Process(self.server.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                if mission.id in process.environ().get(MARKER, "") and name in (None, process.name()):
                    found.append(process)
        return found
