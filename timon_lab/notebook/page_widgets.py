"""Whole pages as widgets. They hold names and IDs only; the page reads the rest."""

from typing import Any

from traitlets import Enum, Unicode

from .widget import TimonWidget


class InjectionsWidget(TimonWidget):
    """What `agent` would be told now on `stage`, or what `mission_id` was told. `item` is the open one."""

    view = Enum(("injections",), "injections").tag(sync=True)
    agent = Unicode().tag(sync=True)
    mission_id = Unicode().tag(sync=True)
    compare_with = Unicode().tag(sync=True)
    stage = Unicode().tag(sync=True)
    item = Unicode().tag(sync=True)

    def __repr__(self, *_: Any) -> str:
        return f"What {self.agent or 'an agent'} is told. Run this cell in JupyterLab to see it."


class SkillReadsWidget(TimonWidget):
    """The reads of `agent`, or of all agents. `skill` is the selected one."""

    view = Enum(("skill-reads",), "skill-reads").tag(sync=True)
    agent = Unicode().tag(sync=True)
    skill = Unicode().tag(sync=True)

    def __repr__(self, *_: Any) -> str:
        return "Which skills are read. Run this cell in JupyterLab to see it."


class WorkingWidget(TimonWidget):
    """The working agents of `project`, or all. `agent` and `mission_id` are those of the row clicked last."""

    view = Enum(("working",), "working").tag(sync=True)
    project = Unicode().tag(sync=True)
    agent = Unicode().tag(sync=True)
    mission_id = Unicode().tag(sync=True)

    def __repr__(self, *_: Any) -> str:
        return "The working agents. Run this cell in JupyterLab to see them, or call lab.agents.working()."


class BoardWidget(TimonWidget):
    """The tasks that `project`, `agent` and `search` leave. `task` is the ID of the open one."""

    view = Enum(("board",), "board").tag(sync=True)
    project = Unicode().tag(sync=True)
    agent = Unicode().tag(sync=True)
    search = Unicode().tag(sync=True)
    task = Unicode().tag(sync=True)

    def __repr__(self, *_: Any) -> str:
        return f"The board of {self.project or 'all projects'}. Run this cell in JupyterLab to see it."


class GraphWidget(TimonWidget):
    """The organisation, as a graph or a tree. `agent` is the selected one."""

    view = Enum(("graph",), "graph").tag(sync=True)
    agent = Unicode().tag(sync=True)
    mode = Enum(("graph", "tree"), "graph").tag(sync=True)

    def __repr__(self, *_: Any) -> str:
        return f"The agents {self.mode}. Run this cell in JupyterLab to see it."


class RoutinesWidget(TimonWidget):
    """`item` is the name or the ID of the open routine."""

    view = Enum(("routines",), "routines").tag(sync=True)
    item = Unicode().tag(sync=True)

    def __repr__(self, *_: Any) -> str:
        return "The routines. Run this cell in JupyterLab to see them."


class TriggersWidget(TimonWidget):
    """`item` is the name or the ID of the open trigger."""

    view = Enum(("triggers",), "triggers").tag(sync=True)
    item = Unicode().tag(sync=True)

    def __repr__(self, *_: Any) -> str:
        return "The triggers. Run this cell in JupyterLab to see them."


class PipelinesWidget(TimonWidget):
    """`item` is the name or the ID of the open pipeline."""

    view = Enum(("pipelines",), "pipelines").tag(sync=True)
    item = Unicode().tag(sync=True)

    def __repr__(self, *_: Any) -> str:
        return "The pipelines. Run this cell in JupyterLab to see them."


class WorkflowsWidget(TimonWidget):
    """`item` is the name or the ID of the open workflow."""

    view = Enum(("workflows",), "workflows").tag(sync=True)
    item = Unicode().tag(sync=True)

    def __repr__(self, *_: Any) -> str:
        return "The workflows. Run this cell in JupyterLab to see them."
