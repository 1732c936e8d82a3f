"""Finding what changed, whoever wrote it, and telling the plugins that may know."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

from timon_lab.daemon.automations.definitions import Definition
from timon_lab.daemon.automations.routine_operations import RoutineOperations
from timon_lab.daemon.automations.trigger_operations import TriggerOperations
from timon_lab.daemon.core.dispatch import calling
from timon_lab.daemon.core.masking import masker
from timon_lab.daemon.core.principals import Principal, Right
from timon_lab.daemon.workflows.pipeline_operations import PipelineOperations
from timon_lab.daemon.workflows.pipelines import StoredPipeline
from timon_lab.daemon.workflows.sponsor import Sponsor
from timon_lab.model.agents import Agent
from timon_lab.model.automations import Trigger
from timon_lab.model.base import Record
from timon_lab.model.pipelines import Pipeline, PipelineRun, PipelineRunCard
from timon_lab.model.plugin_api import Origin, PluginEvent
from timon_lab.model.workflows import WorkflowRun

from .rules import automations, flows
from .rules.call import Realm

T = TypeVar("T")
# They move by themselves, or follow from another field.
UNTOLD = frozenset({"next_run", "last_run_at", "last_status", "updated_at", "when", "url", "own_picture"})
RIGHT_TO_HEAR: dict[str, Right] = {
    "agent": "agents:read",
    "routine": "kanban:read",
    "trigger": "triggers:manage",
    "pipeline": "kanban:read",
    "workflow": "workflows:read",
}


def origin_of(author: Principal | None) -> Origin:
    if author is None or author.kind == "system":
        return Origin(kind="system")
    return Origin(kind=author.kind, id=author.plugin if author.kind == "plugin" else author.name)


def differences(before: Mapping[str, T], after: Mapping[str, T]) -> Iterator[tuple[T | None, T | None]]:
    for key in {**before, **after}:
        if (old := before.get(key)) is not (new := after.get(key)) and old != new:
            yield old, new


def event_fields(noun: str, before: Any, after: Any) -> dict[str, Any] | None:
    """Of two records, either of which may be None. It is None if nothing worth telling has changed."""
    if before is None:
        return {"name": f"{noun}_created", "snapshot": after}
    if after is None:
        return {"name": "trigger_removed" if noun == "trigger" else f"{noun}_deleted", "snapshot": before}
    changed = [name for name, value in after if name not in UNTOLD and value != getattr(before, name)]
    previous = before.name if "name" in changed else None
    fields = {"name": f"{noun}_updated", "snapshot": after, "changed": changed, "previous_name": previous}
    return fields if changed else None


class Changes:
    """Each noun announces a change at once, in its writer's context. So the order is that of the writes."""

    def __init__(self, realm: Realm) -> None:
        self._realm, self._watching = realm, False
        self._routines, self._triggers = (
            RoutineOperations(realm.automations),
            TriggerOperations(realm.automations),
        )
        self._pipelines = PipelineOperations(realm.workflows.pipelines)
        self._known: dict[str, Mapping[str, Any]] = {}

    def watch(self) -> None:
        """Until a plugin asks, no write pays for it."""
        if self._watching:
            return
        self._watching, around, workflows = True, self._realm.around, self._realm.workflows
        self._known = {noun: self._present(noun) for noun in ("agent", "routine", "trigger", "pipeline")}
        around.events.on_changed.append(self._look)
        around.agents.docs.on_recorded.append(self._doc_changed)
        workflows.pipelines.on_start.append(self._pipeline_started)
        workflows.engine.on_start.append(self._workflow_started)
        workflows.on_end.append(self._workflow_ended)

    def _present(self, noun: str) -> Mapping[str, Any]:
        if noun == "agent":
            return {each.id: each for each in self._realm.around.agents.all() if each.plugin}
        if noun == "pipeline":
            return dict(self._realm.workflows.pipelines.by_id)
        return {
            key: each for key, each in self._realm.automations.definitions.by_id.items() if each.kind == noun
        }

    def _shown(self, stored: Agent | Definition | StoredPipeline | None) -> Record | None:
        if isinstance(stored, StoredPipeline):
            return self._pipelines.shown(stored, {})
        if not isinstance(stored, Definition):
            return stored
        if stored.kind == "routine":
            return self._routines.shown(stored)
        return self._triggers.shown(Principal.system(stored.creator.account), stored)

    def _look(self, topic: str) -> None:
        if (noun := topic.removesuffix("s")) not in self._known:
            return
        before, self._known[noun] = self._known[noun], self._present(noun)
        for old, new in differences(before, self._known[noun]):
            stored: Any = new or old
            is_system = noun != "agent" and stored.creator.kind == "system"
            if not is_system and (fields := event_fields(noun, self._shown(old), self._shown(new))):
                maker, owner = fields["snapshot"].plugin, fields["snapshot"].owner
                self._tell(calling.get(), {maker}, account=None if maker else owner, **fields)

    def _doc_changed(self, author: Principal | None, agent_id: str, file: str) -> None:
        # The first docs of an agent are written before it exists, and are part of its creation.
        if agent := self._known["agent"].get(agent_id):
            self._tell(author, {agent.plugin}, name="agent_updated", snapshot=agent, changed=[f"doc:{file}"])

    def _pipeline_started(self, run: PipelineRun, sponsor: Sponsor) -> None:
        maker = self._realm.workflows.pipelines.named(run.pipeline_id).creator.plugin
        snapshot = run if sponsor.plugin else PipelineRunCard(**dict(run))
        self._of_a_run("pipeline_run_started", calling.get(), snapshot, sponsor, maker)

    def _workflow_started(self, run: WorkflowRun, sponsor: Sponsor) -> None:
        self._of_a_run("workflow_run_started", calling.get(), run, sponsor)

    def _workflow_ended(self, run: WorkflowRun, sponsor: Sponsor) -> None:
        if run.status == "cancelled":
            self._of_a_run("workflow_run_cancelled", calling.get(), run, sponsor)
        self._of_a_run("workflow_run", None, run, sponsor)

    def _of_a_run(
        self, name: str, author: Principal | None, run: Record, sponsor: Sponsor, maker: str | None = None
    ) -> None:
        if sponsor.kind != "system":
            account = None if sponsor.in_job else sponsor.account
            self._tell(author, {maker, sponsor.plugin}, name=name, snapshot=run, account=account)

    def _tell(self, author: Principal | None, makers: set[str | None], **fields: Any) -> None:
        """`makers` are the plugins that had a hand in it. No other hears of it."""
        event = masker.within(PluginEvent(origin=origin_of(author), **fields))
        for plugin, line in self._realm.lines.items():
            if line.closed or event.name not in line.listeners or not makers <= {None, plugin}:
                continue
            if (standing := self._realm.installed.get(plugin)) is None:
                continue
            person = self._realm.around.accounts.principal(event.account or standing.account)
            may_use = event.account is None or "plugins:use" in person.rights
            if may_use and RIGHT_TO_HEAR[event.name.partition("_")[0]] in person.rights:
                cut = event.model_copy(update={"snapshot": _cut(plugin, event.snapshot)})
                line.post(cut.model_copy(deep=True), person if event.account else "job")


def _cut(plugin: str, snapshot: Record) -> Record:
    if isinstance(snapshot, Trigger):
        return automations.cut(plugin, snapshot)
    return flows.cut(plugin, snapshot) if isinstance(snapshot, Pipeline) else snapshot
