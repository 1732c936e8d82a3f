"""Writing and publishing workflows."""

from pathlib import Path
from typing import Any

from timon_lab.daemon.core.arguments import FileText, FolderPath, Label, Ordinal
from timon_lab.daemon.core.clock import new_id, now
from timon_lab.daemon.core.operations import operation
from timon_lab.daemon.core.ownership import require_steers
from timon_lab.daemon.core.principals import Principal
from timon_lab.model.errors import TimonError
from timon_lab.model.workflows import Publication, Workflow, WorkflowCard, WorkflowGraph, WorkflowVersion

from .library import StoredWorkflow, Version, definition_of
from .nodes import WebhookNode
from .performer import secret_holder
from .sponsor import Sponsor
from .workflows import Workflows


def _require_current(workflow: StoredWorkflow, revision: int | None, editor: str) -> None:
    if revision not in (None, workflow.revision):
        raise TimonError(
            "conflict", f"{editor} has changed the draft of {workflow.name} since you read it. Read it again."
        )


class WorkflowOperations:
    def __init__(self, workflows: Workflows, root_dir: str) -> None:
        self._workflows, self._library, self._agents = workflows, workflows.library, workflows.agents
        self._secrets, self._root_dir = workflows.performer.secrets, root_dir

    @operation("workflow.list", right="workflows:read", callers="all")
    async def list_all(self, caller: Principal) -> list[WorkflowCard]:
        """List the workflows, each with the input that its published version takes."""
        last = await self._library.last_runs()
        return [await self._card(each, last.get(each.id, {})) for each in self._library.all()]

    @operation("workflow.get", right="workflows:read", callers="all")
    async def get(self, caller: Principal, name: Label) -> Workflow:
        """Show a workflow, with its draft and what is wrong with that."""
        workflow, last = self._library.named(name), await self._library.last_runs()
        return Workflow(
            **dict(await self._card(workflow, last.get(workflow.id, {}))),
            draft=await self._library.present(workflow.draft),
            revision=workflow.revision,
            edited_by=workflow.editor.shown(self._agents),
            folder=workflow.folder,
            problems=(await self._library.graph(workflow.draft, workflow.folder)).problems,
        )

    @operation("workflow.check", right="workflows:read", callers="all")
    async def check(
        self,
        caller: Principal,
        name: Label | None = None,
        *,
        draft: FileText | None = None,
        folder: FolderPath | None = None,
    ) -> WorkflowGraph:
        """Read a `draft`, or the named workflow's, into its graph and its problems. Nothing is saved."""
        if (saved := self._library.named(name) if name else None) is None and draft is None:
            raise TimonError("invalid", "Name a workflow, or give a `draft`.")
        earlier = saved.draft if saved else None
        source = earlier if earlier and draft is None else await self._library.source(draft or "", earlier)
        return await self._library.graph(
            source, self._folder(caller, folder or (saved.folder if saved else None))
        )

    @operation("workflow.create", right="workflows:manage", writes=True, callers="all")
    async def create(
        self, caller: Principal, name: Label, *, draft: FileText = "", folder: FolderPath | None = None
    ) -> Workflow:
        """Make a workflow from a draft in YAML, which the manual's page `workflows` describes.

        A draft with problems is kept too. It runs only once a person has published it. Notebooks' paths start
        from `folder`, or else from the folder that Jupyter serves.
        """
        author = Sponsor.of(caller, self._agents)
        async with self._library.changing:
            workflow = StoredWorkflow(
                id=new_id(),
                name=self._library.free_name(name),
                draft=await self._library.source(draft),
                folder=self._folder(caller, folder),
                creator=author,
                editor=author,
                updated_at=now(),
            )
            return await self.get(caller, (await self._library.keep(workflow)).id)

    @operation("workflow.update", right="workflows:manage", writes=True, callers="all")
    async def update(
        self,
        caller: Principal,
        name: Label,
        *,
        draft: FileText | None = None,
        folder: FolderPath | None = None,
        revision: Ordinal | None = None,
    ) -> Workflow:
        """Replace a workflow's draft or folder. Runs keep to the published version.

        With `revision`, it is refused if someone has changed the draft since.
        """
        async with self._library.changing:
            old = self._own(caller, name)
            _require_current(old, revision, old.editor.shown(self._agents))
            source = old.draft if draft is None else await self._library.source(draft, old.draft)
            changes = {"draft": source, "folder": self._folder(caller, folder or old.folder)}
            if (new := old.model_copy(update=changes)) != old:
                new.revision, new.updated_at = old.revision + 1, now()
                new.editor = Sponsor.of(caller, self._agents)
                await self._library.keep(new)
            return await self.get(caller, old.id)

    @operation("workflow.publish", right="workflows:manage", writes=True)
    async def publish(
        self, caller: Principal, name: Label, *, revision: Ordinal | None = None
    ) -> Publication:
        """Make the draft the version that new runs use. Runs in progress keep theirs.

        With `revision`, only if the draft is still the one that you read. The first version with a webhook
        returns the secret that signs the calls, this once.
        """
        async with self._library.changing:
            workflow = self._own(caller, name)
            _require_current(workflow, revision, workflow.editor.shown(self._agents))
            definition = await definition_of(workflow.draft)
            if not (await self._library.graph(workflow.draft, workflow.folder)).problems:
                self._workflows.performer.require_may_run(caller, workflow.draft, definition)
            version, holder = await self._library.publish(caller, workflow), secret_holder(workflow.id)
            calls_out = any(isinstance(node, WebhookNode) for node in definition.nodes.values())
            secret = (
                await self._secrets.issue(holder) if calls_out and not self._secrets.has(holder) else None
            )
        return Publication(workflow=workflow.name, version=version.number, secret=secret)

    @operation("workflow.rotate", right="workflows:manage", writes=True)
    async def rotate(self, caller: Principal, name: Label) -> Publication:
        """Replace the secret that signs a workflow's webhook calls, and return the new one, this once."""
        async with self._library.changing:
            if (version := (workflow := self._own(caller, name)).published) is None:
                raise TimonError("conflict", f"{workflow.name} is only a draft. Publishing makes its secret.")
            secret = await self._secrets.issue(secret_holder(workflow.id))
        return Publication(workflow=workflow.name, version=version.number, secret=secret)

    @operation("workflow.enable", right="workflows:manage", writes=True)
    async def enable(self, caller: Principal, name: Label) -> Workflow:
        """Let a workflow be run again."""
        return await self._switch(caller, name, True)

    @operation("workflow.disable", right="workflows:manage", writes=True)
    async def disable(self, caller: Principal, name: Label) -> Workflow:
        """Refuse new runs of a workflow. Those in progress go on."""
        return await self._switch(caller, name, False)

    @operation("workflow.delete", right="workflows:manage", writes=True)
    async def delete(self, caller: Principal, name: Label) -> None:
        """Delete a workflow with its versions, runs and executed notebooks. Its tasks and missions stay.

        Whoever has a trigger that runs it is warned.
        """
        async with self._library.changing:
            if runs := self._workflows.open_runs(workflow := self._own(caller, name)):
                fix = f"Let it end, or run `timon workflow cancel {runs[0].record.id}`."
                raise TimonError("conflict", f"A run of {workflow.name} is in progress. {fix}")
            await self._library.remove(workflow, "workflow_versions", "workflow_runs", "workflow_nodes")
            await self._workflows.runs.clear(workflow.id)
            if self._secrets.has(holder := secret_holder(workflow.id)):
                await self._secrets.drop(holder)
        for listener in self._workflows.on_deleted:
            await listener(workflow)

    @operation("workflow.version.list", right="workflows:read", callers="all")
    async def list_versions(self, caller: Principal, name: Label) -> list[WorkflowVersion]:
        """List a workflow's published versions, the newest first."""
        workflow = self._library.named(name)
        return [await self._version(workflow, each) for each in await self._library.versions(workflow.id)]

    @operation("workflow.version.get", right="workflows:read", callers="all")
    async def get_version(
        self, caller: Principal, name: Label, version: Ordinal | None = None
    ) -> WorkflowVersion:
        """Show the YAML of a published version, or of the newest."""
        workflow = self._library.named(name)
        number = version or (workflow.published.number if workflow.published else 1)
        if not (found := await self._library.versions(workflow.id, number)):
            fix = f"`timon workflow version list {workflow.name}` shows them."
            raise TimonError("not_found", f"{workflow.name} has no version {number}. {fix}")
        return await self._version(workflow, found[0])

    def _own(self, caller: Principal, name: str) -> StoredWorkflow:
        workflow = self._library.named(name)
        require_steers(caller, workflow.creator.account, f"The workflow {workflow.name}")
        return workflow

    def _folder(self, caller: Principal, given: str | None) -> str:
        own = self._agents.with_id(caller.agent_id).cwd if caller.kind == "agent" else None
        if not Path(folder := given or own or caller.root_dir or self._root_dir).is_absolute():
            raise TimonError("invalid", f"Timon cannot know where {folder!r} is. Give the whole path.")
        return folder

    async def _switch(self, caller: Principal, name: str, enabled: bool) -> Workflow:
        async with self._library.changing:
            changes = {"enabled": enabled, "updated_at": now()}
            workflow = await self._library.keep(self._own(caller, name).model_copy(update=changes))
            return await self.get(caller, workflow.id)

    async def _card(self, workflow: StoredWorkflow, last_run: dict[str, Any]) -> WorkflowCard:
        version = workflow.published
        definition = await definition_of(version.source if version else workflow.draft)
        return WorkflowCard(
            **workflow.model_dump(include={"id", "name", "enabled", "updated_at"}),
            **last_run,
            description=definition.heading.description,
            version=version.number if version else None,
            unpublished=await self._library.differs(workflow),
            input=definition.input if version else [],
            waiting=sum(run.record.status == "waiting" for run in self._workflows.open_runs(workflow)),
            owner=workflow.creator.account,
        )

    async def _version(self, workflow: StoredWorkflow, version: Version) -> WorkflowVersion:
        return WorkflowVersion(
            **version.model_dump(include={"published_by", "published_at"}),
            workflow=workflow.name,
            version=version.number,
            text=await self._library.present(version.source),
        )
