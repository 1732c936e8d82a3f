from collections.abc import Callable
from dataclasses import dataclass

from timon_lab.daemon.automations.automations import Automations
from timon_lab.daemon.core.dispatch import Dispatch
from timon_lab.daemon.health import Hosting
from timon_lab.daemon.inbox.post import Post
from timon_lab.daemon.kanban.kanban import Kanban
from timon_lab.daemon.missions.supervisor import Missions
from timon_lab.daemon.missions.surroundings import Surroundings
from timon_lab.daemon.notebooks.workshop import Notebooks
from timon_lab.daemon.plugins.access import PluginAccess
from timon_lab.daemon.plugins.host import Plugins
from timon_lab.daemon.store.history import QueryLimits
from timon_lab.daemon.upkeep import Upkeep
from timon_lab.daemon.workflows.workflows import Workflows


@dataclass(frozen=True)
class Parts:
    """What the groups of operations are made from."""

    around: Surroundings
    missions: Missions
    notebooks: Notebooks
    post: Post
    kanban: Kanban
    workflows: Workflows
    automations: Automations
    plugin_access: PluginAccess
    plugins: Plugins
    upkeep: Upkeep
    hosting: Hosting
    limits: QueryLimits
    tool_names: frozenset[str]
    dispatch: Dispatch
    """For an operation that goes through another, with that one's checks."""


Groups = dict[type, Callable[[Parts], object]]
