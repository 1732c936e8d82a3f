"""Carrying out an action. Each is safe to repeat after a crash, but for a script, which is not repeated."""

import asyncio
import shlex
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from timon_lab.daemon.core.dispatch import Dispatch
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.inbox.post import Post
from timon_lab.daemon.inbox.senders import Sender
from timon_lab.daemon.kanban.intake import Draft
from timon_lab.daemon.kanban.work import Work
from timon_lab.daemon.outside.addresses import checked_url
from timon_lab.daemon.outside.calls import deliver
from timon_lab.daemon.outside.secrets import WebhookSecrets
from timon_lab.daemon.repos.commands import run_command
from timon_lab.daemon.toolservers.placeholders import PLACEHOLDER as VAULT_REFERENCE
from timon_lab.daemon.toolservers.placeholders import fill
from timon_lab.daemon.workflows.values import checked
from timon_lab.daemon.workflows.workflows import Workflows
from timon_lab.home import typed_path
from timon_lab.model.automations import ActionOutcome, AgentTaskType
from timon_lab.model.errors import TimonError
from timon_lab.model.workflows import Workflow

from .definitions import Definition
from .rendering import Step
from .rights import UNATTENDED

OPEN_TASKS = 200
TYPE_OF: dict[str, AgentTaskType] = {"analyst": "research", "reviewer": "review", "librarian": "doc"}


def signing_key(definition: Definition) -> str:
    return f"trigger/{definition.id}/outbound"


def _may_call_nearby(actor: Principal) -> bool:
    """A plugin calls only hosts that the operator has named, who knows where they are."""
    return actor.kind in ("user", "plugin")


class Effects:
    def __init__(self, workflows: Workflows, post: Post, dispatch: Dispatch) -> None:
        self._workflows, kanban = workflows, workflows.kanban
        self._around, self._board, self._intake = kanban.missions.around, kanban.board, kanban.intake
        self._agents, self._post, self._dispatch = self._around.agents, post, dispatch
        self.secrets = WebhookSecrets(self._around.vault)

    def open_tasks(self, definition: Definition) -> list[Work]:
        return [each for each in self._board.open.values() if each.automation_id == definition.id]

    def check(self, actor: Principal, step: Step) -> None:
        """Raises what can be known beforehand. Nothing is changed."""
        if step.type in ("task", "todo"):
            self._prepare(actor, step)
        elif step.type == "webhook":
            self.url(actor, step.fields["url"])
        elif step.type == "script" and not self._folder(step).is_dir():
            raise TimonError(
                "invalid", f"There is no folder {self._folder(step)}. Give `cwd` as a whole path."
            )

    async def check_input_names(self, actor: Principal, name: str, template: dict[str, Any]) -> None:
        """The values are not known yet, nor is what a draft will take."""
        # A plugin that may only run workflows has no permission to read one, and is not given it here.
        asking = replace(actor, plugin=None)
        workflow: Workflow = await self._dispatch(asking, "workflow.get", {"name": name})
        if workflow.version:
            untyped = [each.model_copy(update={"type": "any", "choices": []}) for each in workflow.input]
            try:
                checked(template, untyped, "input")
            except TimonError as error:
                raise TimonError(error.code, f"The workflow {workflow.name}: {error.message}") from None

    async def check_workflow(self, actor: Principal, step: Step) -> None:
        _, _, definition = await self._workflows.runnable(actor, step.fields["workflow"])
        checked(step.fields["input"], definition.input, "input")

    def url(self, actor: Principal, url: str) -> str:
        if VAULT_REFERENCE.fullmatch(url):
            if actor.kind != "user":
                raise TimonError(
                    "forbidden", "Only a person's webhook takes its URL from the vault. Ask the user."
                )
            url = fill(url, lambda name: self._around.vault.value(name, None))
        return checked_url(url, local=_may_call_nearby(actor))

    async def perform(self, definition: Definition, actor: Principal, step: Step) -> ActionOutcome:
        does = {
            "task": self._add_task,
            "todo": self._add_task,
            "notify": self._notify,
            "workflow": self._run_workflow,
            "webhook": self._call,
            "script": self._run_script,
        }[step.type]
        return ActionOutcome(**{"type": step.type, "status": "done", **await does(definition, actor, step)})

    def _prepare(self, actor: Principal, step: Step) -> Work:
        fields = step.fields
        name = self._agents.name_of(step.agent_id) if step.agent_id else fields.get("agent")
        if step.agent_id and not name:
            raise TimonError(
                "not_found", f"Its agent {fields['agent']} was deleted. Restore it, or choose another."
            )
        agent = self._agents.named(name) if name else None
        is_adrift = agent and not fields["project"] and not self._agents.projects.find(agent.project)
        usual = "research" if is_adrift else TYPE_OF.get(((agent and agent.role) or "").lower(), "code")
        # A to-do is for a person, who needs no marks. An agent that is asked about it gets them.
        body = step.marked.get("body", fields["body"]) if step.type == "task" else fields["body"]
        given = {key: fields[key] for key in ("title", "project", "priority", "backlog") if key in fields}
        kind = "todo" if step.type == "todo" else fields["task_type"] or usual
        try:
            task = self._intake.prepare(actor, Draft(**given, body=body, type=kind, assignee=name))
        except ValidationError:
            raise TimonError("quota", "Its body is too long for a task. Name smaller fields.") from None
        marked = {getattr(task, key): self._around.vault.mask(text) for key, text in step.marked.items()}
        task.id, task.marked = step.id, {plain: text for plain, text in marked.items() if text != plain}
        return task

    async def _add_task(self, definition: Definition, actor: Principal, step: Step) -> dict[str, Any]:
        if (task := self._board.tasks.get(step.id)) is None:
            if len(self.open_tasks(definition)) >= OPEN_TASKS:
                raise TimonError("quota", f"{OPEN_TASKS} of its tasks are still open. Finish or cancel some.")
            task = self._prepare(actor, step)
            task.automation_id = definition.id
            self._board.say(self._intake.admit(task), f"Added by {definition.label}.")
        await self._board.commit()
        return {"detail": task.title, "task_id": task.id}

    async def _notify(self, definition: Definition, actor: Principal, step: Step) -> dict[str, Any]:
        sender = (
            Sender("system", UNATTENDED, account=actor.account)
            if actor.name == UNATTENDED
            else Sender.of(actor)
        )
        title, body, level = (step.fields[key] for key in ("title", "body", "level"))
        if not await self._around.store.rows("FROM store.notifications WHERE id = ?", [step.id]):
            await self._post.notify_as(
                sender, title, body, level, None, None, actor.chain, step.marked, notification_id=step.id
            )
        return {"detail": title}

    async def _run_workflow(self, definition: Definition, actor: Principal, step: Step) -> dict[str, Any]:
        arguments = {"name": step.fields["workflow"], "input": step.fields["input"], "key": step.id}
        run = await self._dispatch(actor, "workflow.run", arguments)
        return {"detail": run.workflow, "workflow_run_id": run.id}

    async def _call(self, definition: Definition, actor: Principal, step: Step) -> dict[str, Any]:
        url, secret = self.url(actor, step.fields["url"]), self.secrets.get(signing_key(definition))
        is_local = _may_call_nearby(actor)
        sent = await deliver(url, step.fields["payload"], secret, step.id, local=is_local, chain=actor.chain)
        attempt = f", at attempt {sent.attempts}" if sent.attempts > 1 else ""
        return {"detail": f"{urlsplit(url).hostname} answered {sent.status}{attempt}"}

    def _folder(self, step: Step) -> Path:
        return Path.home() / typed_path(step.fields["cwd"] or "~")

    async def _run_script(self, definition: Definition, actor: Principal, step: Step) -> dict[str, Any]:
        around, fields = self._around, step.fields
        command = fields["command"].removeprefix("\ufeff")
        # With this token, what the script asks of Timon stays in the chain.
        token = around.tokens.issue(actor)
        try:
            with tempfile.NamedTemporaryFile(prefix="timon-payload-", suffix=".json") as file:
                await asyncio.to_thread(Path(file.name).write_bytes, fields["stdin"].encode())
                result = await run_command(
                    around.home,
                    f"trigger-{step.id}",
                    f"exec < {shlex.quote(file.name)}; {command}",
                    self._folder(step),
                    {},
                    fields["timeout"],
                    {"TIMON_URL": around.url, "TIMON_TOKEN": token, "TIMON_PAYLOAD": file.name},
                )
        finally:
            around.tokens.revoke(token)
        output, _, ending = result.output.replace(token, "***").rpartition("\n")
        return {"status": "done" if result.ok else "failed", "detail": ending.strip("[]"), "output": output}
