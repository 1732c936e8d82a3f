"""The chat in a real JupyterLab page, which is never reloaded."""

from contextlib import contextmanager, suppress
from itertools import count

import psutil
from playwright.sync_api import expect

from tests.browser.lab_page import LabPage
from tests.support.puppets import puppet_agent, steps
from tests.support.server import until

SLOWLY = [{"flood": 10}, {"shell": "sleep 0.05"}] * 15


class Page:
    def __init__(self, context, server):
        self._lab, self._numbers = server.connect(), count()
        agent = puppet_agent(self._lab, server.root)
        self._mission = agent.spawn("Hello")
        self._ui = LabPage(context, server)
        self._chat = self._ui.load().open_chat(agent.name)

    @contextmanager
    def answering(self):
        """What is done within meets an answer on its way. The page must then show just what is stored."""
        opening, answer = f"Answer {next(self._numbers)}: ", self._chat.answers.last
        turn = self._mission.send(steps({"say": opening}, *SLOWLY)).info().turn
        expect(answer).to_contain_text(opening)
        with self._ui.page.expect_websocket(lambda each: "timon/api/events" in each.url):
            yield
        stored = self._lab.missions.wait(self._mission.id, turn=turn, timeout=50).text
        expect(self._ui.panel.locator(".timon-banner")).to_have_count(0)
        # A crash may come before the first words are committed.
        if stored:
            expect(answer).to_have_text(stored)
        else:
            expect(self._chat.answers.filter(has_text=opening)).to_have_count(0)

    def kill_connections(self):
        """Chromium holds them all in one process, which it starts again."""
        until(_network_process, "Chromium's network process").kill()


def _network_process():
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if "network.mojom.NetworkService" in " ".join(process.cmdline()):
                return process
    return None
