"""A running turn as a cell's output."""

import os
import sys
from typing import Any

from IPython.display import DisplayHandle, display

from timon_lab.client.following import Watcher
from timon_lab.client.transport import Route
from timon_lab.client.watchers import TextWatcher
from timon_lab.home import Home
from timon_lab.model.missions import Mission
from timon_lab.model.transcript import Transcript

from .static import transcript_bundle


class HeadlessWatcher(Watcher):
    """Under nbconvert, papermill and the like: only the finished transcript."""

    wants_transcript = shows_replays = True

    def finish(self, transcript: Transcript | None) -> None:
        if transcript is not None:
            self.replay(transcript)

    def replay(self, transcript: Transcript) -> None:
        display(transcript_bundle(transcript), raw=True)


class WidgetWatcher(HeadlessWatcher):
    """A live widget, replaced at the end by a transcript that needs no kernel."""

    attended = True

    def __init__(self, route: Route) -> None:
        self._route = route

    def begin(self, mission: Mission) -> None:
        from .widget import ChatWidget

        self._output = DisplayHandle()
        self._widget = ChatWidget(
            self._route, view="turn", agent=mission.agent, mission_id=mission.id, turn=mission.turn
        )
        self._output.display(self._widget)

    def finish(self, transcript: Transcript | None) -> None:
        if transcript is not None and hasattr(self, "_widget"):
            self._output.update(transcript_bundle(transcript), raw=True)
            self._widget.close()


def cell_watcher(shell: Any, route: Route) -> Watcher:
    request = shell.kernel.get_parent()
    # A front end that cannot take `input()` has no person behind it.
    if not request.get("content", {}).get("allow_stdin"):
        return HeadlessWatcher()
    # VS Code can attach to a server's kernel, and gives its cells' addresses as their IDs.
    in_vs_code = str(request.get("metadata", {}).get("cellId")).startswith("vscode-notebook-cell:")
    if "TIMON_SERVER_PID" in os.environ and route.home == Home.locate() and not in_vs_code:
        return WidgetWatcher(route)
    # The page has no server of this home, and a blocked kernel would take no click.
    return TextWatcher(sys.stdout, sys.stdout, attended=True)
