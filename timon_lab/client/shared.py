"""What the blocking and the awaitable client have in common."""

import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any, Literal

from timon_lab.home import Home
from timon_lab.model.errors import TimonError
from timon_lab.model.missions import Attachment, MissionState, Origin

from .identity import Endpoint
from .transport import Route

if TYPE_CHECKING:
    import pandas

    from timon_lab.notebook.mission_widgets import MissionsWidget, MultichatWidget
    from timon_lab.notebook.page_widgets import (
        BoardWidget,
        GraphWidget,
        InjectionsWidget,
        PipelinesWidget,
        RoutinesWidget,
        SkillReadsWidget,
        TriggersWidget,
        WorkflowsWidget,
        WorkingWidget,
    )
    from timon_lab.notebook.widget import ChatWidget

SqlParameters = Sequence[Any] | Mapping[str, Any] | None
Attachments = list[Attachment] | None
HomePath = str | os.PathLike[str] | None
NULLABLE = {
    "bool": "boolean",
    **{f"{kind.lower()}{bits}": f"{kind}{bits}" for kind in ("Int", "UInt") for bits in (8, 16, 32, 64)},
}
"""By Arrow's names. NumPy's own types have no null, and a float in their place would lose digits."""


def route_to(home: HomePath, url: str | None, token: str | None) -> Route:
    if (url is None) != (token is None):
        raise TimonError("invalid", "Pass `url` and `token` together, or neither.")
    return Route(Home.locate(home), Endpoint(url, token or "") if url else None)


def sql_parameters(params: SqlParameters) -> list[Any] | dict[str, Any] | None:
    if isinstance(params, str):
        raise TimonError("invalid", f"Pass the parameters as a list: [{params!r}].")
    return None if params is None else dict(params) if isinstance(params, Mapping) else list(params)


def dataframe(arrow_stream: bytes) -> "pandas.DataFrame":
    import pandas
    import pyarrow

    table = pyarrow.ipc.open_stream(arrow_stream).read_all()
    for index, field in enumerate(table.schema):
        # The sum of an integer column is a decimal, which pandas would hold as Python objects.
        if pyarrow.types.is_decimal(field.type):
            try:
                # Through text, because Arrow's own cast makes 0.30000000000000004 of 0.3.
                column = table.column(index).cast("string").cast("float64" if field.type.scale else "int64")
            except pyarrow.ArrowInvalid:
                continue
            table = table.set_column(index, field.name, column)
        # pandas would hold date offsets, which it can neither compare nor add up. Only months need those.
        elif pyarrow.types.is_interval(field.type):
            spans = table.column(index).to_pylist()
            if not any(each and each.months for each in spans):
                lengths = [each and timedelta(each.days, 0, each.nanoseconds // 1000) for each in spans]
                table = table.set_column(index, field.name, pyarrow.array(lengths, pyarrow.duration("us")))
    frame: pandas.DataFrame = table.to_pandas(integer_object_nulls=True)
    for index, column in enumerate(table.columns):
        if column.null_count and (name := NULLABLE.get(str(column.type))):
            mapper = {column.type: pandas.api.types.pandas_dtype(name)}.get
            frame.isetitem(index, column.to_pandas(types_mapper=mapper))
    return frame


def chat_widget(route: Route, agent: str, mission_id: str = "") -> "ChatWidget":
    from timon_lab.notebook.widget import ChatWidget

    return ChatWidget(route, view="chat", agent=agent, mission_id=mission_id)


class Widgets:
    """They are made without a call, so both clients share them."""

    _route: Route

    def mission_table(
        self,
        *,
        search: str = "",
        agent: str = "",
        state: MissionState | Literal[""] = "",
        project: str = "",
        backend: str = "",
        origin: Origin | Literal[""] = "",
        since: str | date = "",
        until: str | date = "",
    ) -> "MissionsWidget":
        """The Missions table, as a widget. Its `mission_id` is the selected row."""
        filters = {name: value for name, value in locals().items() if name != "self"}
        from traitlets import TraitError

        from timon_lab.notebook.mission_widgets import MissionsWidget

        try:
            return MissionsWidget(self._route, **filters)
        except TraitError as error:
            raise TimonError("invalid", str(error)) from None

    def multichat(self, *agents: str | Iterable[str]) -> "MultichatWidget":
        """A widget that sends one message to several agents, side by side."""
        from timon_lab.notebook.mission_widgets import MultichatWidget

        names = [name.lower() for each in agents for name in ([each] if isinstance(each, str) else each)]
        return MultichatWidget(self._route, agents=names)

    def injections(
        self, agent: str = "", *, stage: str = "", mission_id: str = "", compare_with: str = ""
    ) -> "InjectionsWidget":
        """A widget with all that an agent would be told now, or that a mission was told, to read and edit."""
        from timon_lab.notebook.page_widgets import InjectionsWidget

        return InjectionsWidget(
            self._route,
            agent=agent.lower(),
            stage=stage.lower(),
            mission_id=mission_id,
            compare_with=compare_with,
        )

    def board(self, project: str = "", *, agent: str = "", search: str = "", task: str = "") -> "BoardWidget":
        """A widget with the tasks of one project or of all, to watch, add and move."""
        from timon_lab.notebook.page_widgets import BoardWidget

        return BoardWidget(self._route, project=project, agent=agent.lower(), search=search, task=task)

    def working_agents(self, project: str = "") -> "WorkingWidget":
        """A widget with a row for each agent that is at work or has just finished."""
        from timon_lab.notebook.page_widgets import WorkingWidget

        return WorkingWidget(self._route, project=project)

    def graph(self, agent: str = "", *, tree: bool = False) -> "GraphWidget":
        """A widget with the poles, projects and reporting lines, to see and to change by dragging."""
        from timon_lab.notebook.page_widgets import GraphWidget

        return GraphWidget(self._route, agent=agent.lower(), mode="tree" if tree else "graph")

    def routines_page(self, name: str = "") -> "RoutinesWidget":
        """A widget with the routines, to edit, run and follow."""
        from timon_lab.notebook.page_widgets import RoutinesWidget

        return RoutinesWidget(self._route, item=name)

    def triggers_page(self, name: str = "") -> "TriggersWidget":
        """A widget with the triggers, to edit, test and follow."""
        from timon_lab.notebook.page_widgets import TriggersWidget

        return TriggersWidget(self._route, item=name)

    def pipelines_page(self, name: str = "") -> "PipelinesWidget":
        """A widget with the pipelines, to edit, run and follow."""
        from timon_lab.notebook.page_widgets import PipelinesWidget

        return PipelinesWidget(self._route, item=name)

    def workflows_page(self, name: str = "") -> "WorkflowsWidget":
        """A widget with the workflows, to edit, publish, run and approve."""
        from timon_lab.notebook.page_widgets import WorkflowsWidget

        return WorkflowsWidget(self._route, item=name)

    def skill_reads(self, agent: str = "") -> "SkillReadsWidget":
        """A widget with how often each catalogue skill was read, by one agent or by all."""
        from timon_lab.notebook.page_widgets import SkillReadsWidget

        return SkillReadsWidget(self._route, agent=agent.lower())
