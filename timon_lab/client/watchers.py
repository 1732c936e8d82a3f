"""Showing a turn as plain text, and choosing how to show one."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

from timon_lab.model.missions import Origin
from timon_lab.model.requests import Plan, Request
from timon_lab.model.transcript import NoticePart, Part, RequestPart, TextPart, ToolPart, Transcript
from timon_lab.text import printable

from .following import Answer, Watcher
from .progress import MapView, TerminalMapView
from .summaries import FROM_THE_CACHE, call_details, refusal_line, warning_line
from .transport import Route

KEYS = {"y": "allow", "s": "allow_session", "a": "allow_always", "n": "deny"}
LABELS = {"y": "allow", "s": "allow for this session", "a": "always allow", "n": "deny"}
PLAN_MENU = "[y] accept, [n] reject (a note may follow), [w] accept without the tasks whose numbers follow: "


def _key_and_rest(typed: str) -> tuple[str, str]:
    word, rest = re.split(r"[\s,:]+|$", typed.strip(), maxsplit=1)
    words = {"yes": "y", "accept": "y", "no": "n", "reject": "n"}
    return words.get(word.lower(), word.lower()), rest


def _ask_about_plan(plan: Plan, show: Callable[[str], None], read: Callable[[str], str]) -> Answer:
    keys = {str(number): task.key for number, task in enumerate(plan.tasks, 1)}
    while True:
        key, rest = _key_and_rest(read(PLAN_MENU))
        if key in ("y", "n"):
            return "accept" if key == "y" else "reject", rest
        if key == "w":
            numbers = set(rest.replace(",", " ").split())
            if numbers and numbers < keys.keys():
                return plan.without(*(keys[number] for number in numbers))
            show(f"After the w, give numbers from 1 to {len(keys)}, and leave at least one task.")


def ask_by_typing(request: Request, show: Callable[[str], None], read: Callable[[str], str]) -> Answer:
    if request.plan:
        show(f"{request.agent} proposes tasks for {request.plan.project}:\n{request.plan.as_text()}")
        return _ask_about_plan(request.plan, show, read)
    show(f"{request.agent} asks: {request.title}")
    if request.kind == "question":
        numbered = {str(number): choice for number, choice in enumerate(request.answers, 1)}
        for number, choice in numbered.items():
            show(f"  {number}. {choice}")
        while not (typed := read("Your answer: ").strip()):
            pass
        return numbered.get(typed, typed)
    if request.call:
        show(call_details(request.call))
    keys = [key for key, answer in KEYS.items() if answer in request.answers]
    labels = LABELS | ({"s": "allow for this map"} if request.batch_id else {})
    menu = ", ".join(f"[{key}] {labels[key]}" for key in keys)
    while True:
        key, note = _key_and_rest(read(f"{menu} (a note may follow): "))
        if key in keys:
            return KEYS[key], note


class ScriptWatcher(Watcher):
    """Silent, except that a refusal or a warning is never hidden."""

    def part(self, part: Part) -> None:
        if line := warning_line(part):
            print(printable(line), file=sys.stderr)


class TextWatcher(Watcher):
    """The answer goes to `out`, and everything else to `aside`."""

    shows_replays = True

    def __init__(self, out: TextIO | None, aside: TextIO, attended: bool) -> None:
        self.attended = attended
        self._out, self._aside = out, aside
        self._mid_line = self._spoke = False
        self._announced: set[int] = set()

    def text(self, text: str) -> None:
        if self._out is not None:
            print(printable(text), end="", file=self._out, flush=True)
            self._mid_line, self._spoke = not text.endswith("\n"), True

    def part(self, part: Part) -> None:
        if isinstance(part, TextPart) and self._spoke:
            self._end_line()
            self.text("\n")
        elif isinstance(part, NoticePart):
            self._say(part.text)
        elif isinstance(part, ToolPart) and part.call.status != "running" and part.seq not in self._announced:
            self._announced.add(part.seq)
            self._say(f"[{part.call.status}] {part.call.title or part.call.tool}")
        elif isinstance(part, RequestPart) and part.request.status == "open" and not self.attended:
            self._say(f"Waiting for an answer to card {part.request.id}: {part.request.title}")
            if part.request.plan:
                self._say(part.request.plan.as_text())
        elif line := refusal_line(part):
            self._say(line)

    def ask(self, request: Request) -> Answer:
        return ask_by_typing(request, self._say, self._read) if self.attended else None

    def finish(self, transcript: Transcript | None) -> None:
        self._end_line()

    def replay(self, transcript: Transcript) -> None:
        for part in transcript.parts:
            if isinstance(part, TextPart) and part.kind == "text":
                self.part(part)
                self.text(part.text)
        self._say(FROM_THE_CACHE)

    def _read(self, prompt: str) -> str:
        if self._aside is self._out:
            return input(prompt)
        # `input` would write its prompt into an answer that is being piped.
        print(prompt, end="", file=self._aside, flush=True)
        return input()

    def _end_line(self) -> None:
        if self._mid_line:
            self.text("\n")

    def _say(self, line: str) -> None:
        self._end_line()
        print(printable(line), file=self._aside, flush=True)


def _kernel_shell() -> Any:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


def kernel_here() -> str | None:
    """This kernel's ID, which Jupyter puts in the name of its connection file."""
    if _kernel_shell() is None:
        return None
    from ipykernel.connect import get_connection_file

    return Path(get_connection_file()).stem.removeprefix("kernel-")


def origin_here() -> Origin:
    return "cell" if _kernel_shell() else "api"


def map_view_for_here(route: Route, quiet: bool) -> MapView:
    if quiet or (shell := _kernel_shell()) is None:
        return MapView() if quiet else TerminalMapView()
    from timon_lab.notebook.map_view import CellMapView

    return CellMapView(shell, route)


def watcher_for_here(route: Route, quiet: bool) -> Watcher:
    if quiet or (shell := _kernel_shell()) is None:
        return ScriptWatcher()
    from timon_lab.notebook.cell import cell_watcher

    return cell_watcher(shell, route)
