"""Carrying out a node of any kind. Each can be taken up again after a restart."""

from itertools import count

from timon_lab.daemon.core.clock import new_id
from timon_lab.daemon.core.dispatch import Dispatch
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.core.wording import one_line
from timon_lab.daemon.inbox.notifications import BODY_CHARACTERS, TITLE_CHARACTERS
from timon_lab.daemon.inbox.post import Post
from timon_lab.daemon.inbox.senders import SYSTEM, Sender
from timon_lab.daemon.kanban.kanban import Kanban
from timon_lab.daemon.outside.addresses import checked_url
from timon_lab.daemon.outside.calls import deliver
from timon_lab.daemon.outside.secrets import WebhookSecrets
from timon_lab.daemon.toolservers.placeholders import PLACEHOLDER as VAULT_REFERENCE
from timon_lab.daemon.toolservers.placeholders import fill
from timon_lab.model.errors import TimonError
from timon_lab.model.inbox import NotificationLevel
from timon_lab.model.system import Table

from . import templates
from .agent_nodes import AgentNodes
from .conditions import holds
from .definition import Definition
from .denials import require_not_denied
from .job import SOURCE, Job, Values
from .library import Library
from .nodes import (
    AgentNode,
    ApprovalNode,
    Node,
    NotebookNode,
    NotifyNode,
    SqlNode,
    TaskNode,
    WebhookNode,
)
from .notebook_node import NotebookNodes
from .runs import Runs
from .source import Source
from .values import OUTPUT_BYTES, require_small


def secret_holder(workflow_id: str) -> str:
    return f"workflow/{workflow_id}/outbound"


def filled(node: Node, scope: Values) -> Values:
    """What a node is given. A path into a node that gave nothing is empty; any other must be there."""
    for path in templates.missing(node.templates, scope):
        if path.partition(".")[0] in scope:
            raise TimonError("invalid", f"There is nothing at {{{{{path}}}}}. Check what comes before it.")
    templates.require_room(node.templates, scope)
    given = node.model_dump(include={"path", "query"})
    for name, template in node.templates.items():
        if name in node.PROMPTS:
            given[name] = templates.as_prompt(template, scope, SOURCE)
        else:
            given[name] = (templates.as_text if name in node.TEXTS else templates.as_value)(template, scope)
    require_small(given, "What the node is given", OUTPUT_BYTES)
    return given


class Performer:
    def __init__(self, kanban: Kanban, post: Post, library: Library, runs: Runs, dispatch: Dispatch) -> None:
        around = kanban.missions.around
        self._post, self._store, self._dispatch = post, around.store, dispatch
        self._agents = around.agents
        self.agent_nodes, self._notebooks = AgentNodes(kanban, library), NotebookNodes(around, runs)
        self._vault, self.secrets = around.vault, WebhookSecrets(around.vault)

    def require_may_run(self, caller: Principal, source: Source, definition: Definition) -> None:
        """So that a run is refused whole, and not halfway. Each node checks again when it starts."""
        for name, node in definition.nodes.items():
            try:
                require_not_denied(self._agents, caller, node.kind, "run it")
                if isinstance(node, AgentNode):
                    self.agent_nodes.agent_for(caller, source, node)
                elif isinstance(node, TaskNode):
                    self.agent_nodes.task_for(caller, source, node)
                elif isinstance(node, SqlNode):
                    _require_history(caller)
                elif isinstance(node, WebhookNode):
                    self._url(node)
            except TimonError as error:
                raise TimonError(error.code, f"Node {name}: {error.message}") from None

    async def perform(self, job: Job) -> Values | None:
        """Its output, or None if a person will give it."""
        if job.node.begun == 1:
            require_not_denied(self._agents, job.caller, job.node.kind, "run it")
        match node := job.run.definition.nodes[job.node.id]:
            case AgentNode():
                return await self.agent_nodes.ask(job, node)
            case TaskNode():
                return await self.agent_nodes.hand_over(job, node)
            case NotebookNode():
                return await self._notebooks.execute(job, node)
            case SqlNode():
                return await self._select(job, node)
            case ApprovalNode():
                await self._ask_a_person(job, node)
                return None
            case NotifyNode():
                sender = Sender.of(job.caller) if job.caller.kind == "agent" else SYSTEM
                title, body = job.given["title"], job.given.get("body", "")
                await self._tell(job, sender, title, body, node.level, job.marked(node.title, node.body))
                return {}
            case WebhookNode():
                return await self._call(job, node)
        try:
            return {"result": holds(job.given)}
        except ValueError as error:
            raise TimonError("invalid", f"What it tests {error}.") from None

    async def _select(self, job: Job, node: SqlNode) -> Values:
        asked = {"query": node.query, "params": job.given.get("params")}
        table: Table = await self._dispatch(job.caller, "history.query", asked)
        columns = _distinct(table.columns)
        rows = [dict(zip(columns, row, strict=True)) for row in table.rows]
        first = rows[0] if rows else dict.fromkeys(columns)
        return {"rows": rows, "count": len(rows), "first": first, "value": next(iter(first.values()))}

    async def _ask_a_person(self, job: Job, node: ApprovalNode) -> None:
        where = f"Answer on its page, or run: timon workflow approve {job.run.record.id}"
        title, question = f"{job.workflow} waits for your approval", one_line(job.given["title"], 400)
        marked = {"body": "\n".join(job.marked(node.title, where).values())}
        # First, so that a run that is cancelled meanwhile can withdraw it.
        await job.note(notice=(notice := new_id()))
        notice = await self._tell(job, SYSTEM, title, f"{question}\n{where}", "warning", marked, notice)
        await job.note(state="waiting", detail=question, opened=True, notice=notice)

    async def _tell(
        self,
        job: Job,
        sender: Sender,
        title: str,
        body: str,
        level: NotificationLevel,
        marked: dict[str, str],
        notice: str | None = None,
    ) -> str:
        """Returns the notification's ID. The main orchestrator reads what is `marked`."""
        title, body = one_line(title, TITLE_CHARACTERS) or job.title, body[:BODY_CHARACTERS]
        sent = "SELECT id FROM store.notifications WHERE title = ? AND body = ? AND sent_at >= ?"
        if job.node.begun > 1 and (rows := await self._store.rows(sent, [title, body, job.node.started_at])):
            return str(rows[0]["id"])
        about = job.caller.chain, marked, job.run.record.workflow_id, notice
        return (
            await self._post.notify_as(
                sender.about(job.caller.account), title, body, level, None, None, *about
            )
        ).id

    def _url(self, node: WebhookNode) -> str:
        """One that is itself a secret is in the vault."""
        if not VAULT_REFERENCE.fullmatch(node.url):
            return node.url
        return checked_url(fill(node.url, lambda name: self._vault.value(name, None)), local=True)

    async def _call(self, job: Job, node: WebhookNode) -> Values:
        """A person published the URL, so it may be on this machine, whoever started the run."""
        record = job.run.record
        secret = self.secrets.get(secret_holder(record.workflow_id))
        message_id = f"{record.id}-{list(job.run.definition.nodes).index(job.node.id) + 1}"
        delivery = await deliver(
            self._url(node), job.given.get("body", {}), secret, message_id, chain=job.caller.chain
        )
        return {"status": delivery.status, "attempts": delivery.attempts}


def _distinct(columns: list[str]) -> list[str]:
    """A second `n` becomes `n_1`, unless another column has that name."""
    names: list[str] = []
    for column in columns:
        numbered = (f"{column}_{number}" for number in count(1))
        free = (each for each in numbered if each not in names and each not in columns)
        names.append(next(free) if column in names else column)
    return names


def _require_history(caller: Principal) -> None:
    if "history:read" not in caller.rights:
        lack = f"A query needs the right history:read, which {caller.name} does not have."
        raise TimonError("forbidden", f"{lack} Ask a person to run it.")
