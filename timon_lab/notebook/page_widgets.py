"""Agent injections and skill reads as widgets. They hold names and IDs only; the page reads the rest."""

from typing import Any

from traitlets import Enum, Unicode

from .widget import TimonWidget


class InjectionsWidget(TimonWidget):
    """What `agent` would be told now, or what `mission_id` was told. `item` is the open item's name."""

    view = Enum(("injections",), "injections").tag(sync=True)
    agent = Unicode().tag(sync=True)
    mission_id = Unicode().tag(sync=True)
    compare_with = Unicode().tag(sync=True)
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
