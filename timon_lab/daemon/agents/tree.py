"""The organisation as one tree: a pure function of the agents, projects and poles."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from timon_lab.model.agents import Agent
from timon_lab.model.organisation import Pole, Project, Team, TreeNode

from .chart import ORCHESTRATOR


def project_names(projects: Iterable[Project], agents: Iterable[Agent]) -> dict[str, str]:
    """By their lower case. A project may be a mere label that agents carry."""
    names = [*(each.name for each in projects), *(each.project for each in agents if each.project)]
    return {name.lower(): name for name in reversed(names)}


def _project_id(name: str) -> str:
    return f"project:{name.lower()}"


def _key(agent: Agent) -> str:
    return (agent.project or "").lower()


def _orchestrators(agents: Sequence[Agent], projects: Sequence[Project]) -> dict[str, Agent]:
    """By project: the member that is pinned to the role, or else the oldest that has it and no such lead."""
    pinned = {(each.name.lower(), each.pinned.get(ORCHESTRATOR)) for each in projects}
    able = {
        each.name: each
        for each in agents
        if each.project and ((each.role or "").lower() == ORCHESTRATOR or (_key(each), each.id) in pinned)
    }

    def rank(agent: Agent) -> tuple[bool, bool, float]:
        lead = able.get(agent.reports_to or "")
        is_under_one = lead is not None and _key(lead) == _key(agent)
        return (_key(agent), agent.id) in pinned, not is_under_one, -agent.created_at.timestamp()

    return {_key(each): each for each in sorted(able.values(), key=rank)}


def _parent_id(agent: Agent, lead: Agent | None, top: Agent | None) -> str | None:
    """An agent stays in its project, whomever it reports to. One that has no project goes with its lead."""
    if not agent.project:
        return lead.id if lead else None
    if agent is not top and lead and _key(lead) == _key(agent):
        return lead.id
    return top.id if top and agent is not top else _project_id(agent.project)


def _in_order(nodes: Iterable[TreeNode]) -> list[TreeNode]:
    """Each is followed by all that are below it."""

    def rank(node: TreeNode) -> tuple[bool, int, str]:
        kinds = ("agent", "project") if node.parent_id else ("pole", "project", "agent")
        return not node.main, kinds.index(node.kind), node.name.casefold()

    below = defaultdict[str | None, list[TreeNode]](list)
    for node in sorted(nodes, key=rank, reverse=True):
        below[node.parent_id].append(node)
    ordered, waiting = [], below[None]
    while waiting:
        ordered.append(node := waiting.pop())
        for child in below[node.id]:
            child.depth = node.depth + 1
            waiting.append(child)
    return ordered


def tree(
    agents: Sequence[Agent], projects: Sequence[Project], poles: Sequence[Pole], teams: Sequence[Team]
) -> list[TreeNode]:
    """The projects, poles and teams are as they are stored, with agents by ID."""
    by_name, tops = {each.name: each for each in agents}, _orchestrators(agents, projects)
    names: Mapping[str | None, str] = {each.id: each.name for each in agents}
    pole_of = {project: pole.id for pole in poles for project in pole.projects}
    pole_led = {pole.lead: pole.id for pole in reversed(poles)}
    teams_of = defaultdict[str, list[str]](list)
    for team in teams:
        for member in team.agents:
            teams_of[member].append(team.name)

    nodes = [
        TreeNode(id=pole.id, kind="pole", name=pole.name, colour=pole.colour, lead=names.get(pole.lead))
        for pole in poles
    ]
    for key, name in project_names(projects, agents).items():
        top = tops[key].name if key in tops else None
        nodes.append(
            TreeNode(id=_project_id(key), kind="project", name=name, parent_id=pole_of.get(key), lead=top)
        )
    for agent in agents:
        parent_id = _parent_id(agent, by_name.get(agent.reports_to or ""), tops.get(_key(agent)))
        if agent.id in pole_led and not agent.project and not agent.main:
            parent_id = pole_led[agent.id]
        facts = agent.model_dump(include={"id", "name", "role", "reports_to", "main"})
        nodes.append(TreeNode(**facts, kind="agent", parent_id=parent_id, teams=teams_of[agent.id]))
    return _in_order(nodes)
