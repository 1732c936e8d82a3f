"""A running map as a cell's output: a progress bar, and the row whose card is next."""

from html import escape
from typing import TYPE_CHECKING, Any

from IPython.display import DisplayHandle

from timon_lab.client.following import Answer
from timon_lab.client.progress import MapView, Progress
from timon_lab.client.transport import Route
from timon_lab.model.requests import Request
from timon_lab.model.transcript import NoticePart, Part, RequestPart

from .cell import WidgetWatcher, cell_watcher
from .static import aside, framed

if TYPE_CHECKING:
    from .widget import ChatWidget

BAR = "width:100%;max-width:480px;accent-color:var(--jp-brand-color1)"
NOTHING = {"text/plain": "", "text/html": "<span></span>"}


def _bundle(progress: Progress, over: bool, asking: int = 0) -> dict[str, str]:
    lines = [progress.headline, *progress.remarks(over)]
    if asking:
        who = "A row waits" if asking == 1 else f"{asking} rows wait"
        lines.append(f"{who} for your answer. Stop ends one row; interrupt the kernel to end the map.")
    bar = (
        f'<progress value="{progress.done + progress.failed}" max="{progress.rows or 1}"'
        f' aria-label="{escape(progress.headline)}" style="{BAR}"></progress>'
    )
    body = ("" if over else bar) + "".join(map(aside, lines))
    html = framed(body, alarming=over and progress.done < progress.rows)
    return {"text/html": f'<div class="timon-map">{html}</div>', "text/plain": "\n".join(lines)}


class CellMapView(MapView):
    def __init__(self, shell: Any, route: Route) -> None:
        self._route, self._asker = route, cell_watcher(shell, route)
        self.attended = self._asker.attended
        self._bar: DisplayHandle | None = None
        self._running: Progress | None = None
        self._cards: dict[str, RequestPart] = {}
        self._slot: DisplayHandle | None = None
        self._widget: ChatWidget | None = None

    def ask(self, request: Request) -> Answer:
        return self._asker.ask(request)

    def show(self, progress: Progress) -> None:
        self._running = progress
        self._draw_running()

    def end(self, progress: Progress) -> None:
        self._running = None
        self._draw(_bundle(progress, over=True))
        self._cards.clear()
        self._show_next_card()

    def part(self, part: Part) -> None:
        if isinstance(part, RequestPart) and isinstance(self._asker, WidgetWatcher):
            if part.request.status == "open":
                self._cards[part.request.id] = part
            elif self._cards.pop(part.request.id, None) is None:
                return
            self._draw_running()
            self._show_next_card()
        elif isinstance(part, NoticePart) and part.warning:
            # The next row may be long in ending.
            self._draw_running()

    def _draw_running(self) -> None:
        if self._running is not None:
            asking = {card.request.mission_id for card in self._cards.values()}
            self._draw(_bundle(self._running, over=False, asking=len(asking)))

    def _draw(self, bundle: dict[str, str]) -> None:
        if self._bar is None:
            self._bar = DisplayHandle()
            self._bar.display(bundle, raw=True)
        else:
            self._bar.update(bundle, raw=True)

    def _show_next_card(self) -> None:
        from .widget import ChatWidget

        card, shown = next(iter(self._cards.values()), None), self._widget
        if card is not None and shown is not None:
            # One answer can settle many cards, faster than a page could start a widget for each.
            with shown.hold_sync():
                shown.mission_id, shown.turn = card.request.mission_id, card.turn
        elif card is not None:
            turn = card.request.model_dump(include={"agent", "mission_id"})
            self._widget = ChatWidget(self._route, view="turn", turn=card.turn, **turn)
            self._fill_slot(self._widget)
        elif shown is not None:
            self._widget = None
            self._fill_slot(None)
            shown.close()

    def _fill_slot(self, widget: "ChatWidget | None") -> None:
        if self._slot is None:
            self._slot = DisplayHandle()
            self._slot.display(NOTHING, raw=True)
        self._slot.update(widget or NOTHING, raw=widget is None)
