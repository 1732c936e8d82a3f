"""The Missions table and Multichat as widgets. They hold names and IDs only; the page reads the rest."""

from datetime import date
from functools import partial
from typing import Any, get_args

from traitlets import Dict, Enum, List, TraitError, TraitType, Unicode, validate

from timon_lab.api.blocking import MissionsApi
from timon_lab.client.transport import call
from timon_lab.model.base import Records
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import Mission, MissionState, Origin
from timon_lab.model.moments import parse_moment

from .widget import TimonWidget

PAGE = 1000


class Filter(TraitType[str, str | date | None]):
    """Empty for no filter. It also takes what an empty dropdown or a date picker gives."""

    def __init__(self, choices: tuple[str, ...] = ()) -> None:
        super().__init__("")
        self._choices = choices
        self.tag(sync=True, filter=True)

    def validate(self, obj: Any, value: Any) -> str:
        text = value.isoformat() if isinstance(value, date) else value or ""
        if not isinstance(text, str):
            raise TraitError(f"{self.name} cannot be {text!r}. Give a string.")
        if text and self._choices and text not in self._choices:
            raise TraitError(f"{self.name} cannot be {text!r}. Choose one of: {', '.join(self._choices)}.")
        return text


class MissionsWidget(TimonWidget):
    """The filters are those of `lab.missions.list`, and `mission_id` is the selected row."""

    view = Enum(("missions",), "missions").tag(sync=True)
    search = Filter()
    agent = Filter()
    state = Filter(get_args(MissionState))
    project = Filter()
    backend = Filter()
    origin = Filter(get_args(Origin))
    since = Filter()
    until = Filter()
    mission_id = Unicode().tag(sync=True)

    @validate("since", "until")
    def _require_a_time(self, proposal: dict[str, Any]) -> Any:
        try:
            if proposal["value"]:
                parse_moment(proposal["trait"].name, proposal["value"])
        except TimonError as error:
            raise TraitError(error.message) from None
        return proposal["value"]

    def missions(self) -> Records[Mission]:
        """Every mission that passes the filters now, the newest first."""
        filters = {name: value for name, value in self.trait_values(filter=True).items() if value}
        read = partial(MissionsApi(partial(call, self._route)).list, **filters, order="started", limit=PAGE)
        page = read()
        found = Records(Mission, page)
        while len(page) == PAGE:
            page = read(after=page[-1].id)
            found.extend(page)
        return found

    def __repr__(self, *_: Any) -> str:
        return "The Missions table. Run this cell in JupyterLab to use it."


class MultichatWidget(TimonWidget):
    """`agents` are the columns, and `mission_ids` maps each that has had a message to its mission."""

    view = Enum(("multichat",), "multichat").tag(sync=True)
    agents = List(Unicode()).tag(sync=True)
    mission_ids = Dict(Unicode(), key_trait=Unicode()).tag(sync=True)

    def __repr__(self, *_: Any) -> str:
        who = f" with {', '.join(self.agents)}" if self.agents else ""
        return f"Multichat{who}. Run this cell in JupyterLab to use it."
