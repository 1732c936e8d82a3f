"""A plugin's routines, triggers, pipelines and workflow runs."""

import asyncio
from urllib.parse import urlsplit

import pytest

from tests.support.errors import refused
from tests.support.flows import published
from tests.support.probe import unique
from tests.support.receiver import receiving
from timon_lab.daemon.plugins.permissions import PERMISSIONS
from timon_lab.plugin import (
    PipelineOutline,
    PluginAutomationError,
    PluginPermissionError,
    TriggerOutline,
)

from .things import (
    GONE,
    NO,
    NOTIFY,
    OK,
    RARELY,
    WHO,
    Things,
    both,
    outcome_of,
    task_for,
    trigger,
)


@pytest.mark.parametrize(("noun", "quota"), [("routines", 50), ("triggers", 100), ("pipelines", 50)])
def test_calls_at_once_stop_at_the_quota(scene, noun, quota):
    job = scene.ctx("job", plugin := unique())
    own = Things(scene, job)
    given = {
        "routines": {"agent": own.agent, "cron": RARELY, "prompt": "Go"},
        "triggers": {"cron": RARELY, "actions": NOTIFY},
        "pipelines": {"steps": own.steps},
    }[noun]

    async def flood(ctx):
        calls = [getattr(ctx, noun).create(unique(), **given) for _ in range(quota + 2)]
        return await asyncio.gather(*calls, return_exceptions=True)

    errors = [each for each in job.inside(flood) if isinstance(each, Exception)]
    assert [(type(each), each.code) for each in errors] == [(PluginAutomationError, "quota")] * 2
    with refused("quota", f"has {quota} {noun}"):
        getattr(scene.ctx("user", plugin), noun).create(unique(), **given)


@pytest.mark.parametrize(
    ("permission", "action"),
    [
        ("kanban:write", task_for("x")),
        ("kanban:write", {"type": "todo", "title": "Call"}),
        ("notify", NOTIFY[0]),
        ("workflows:run", {"type": "workflow", "workflow": "x"}),
        ("http:outbound", {"type": "webhook", "url": "https://hooks.example.org/a"}),
    ],
)
def test_an_action_needs_its_permission_whoever_asks(scene, stage, permission, action):
    others = tuple(each for each in PERMISSIONS if each != permission)
    for who in WHO:
        with pytest.raises(PluginPermissionError, match=f"permission {permission},"):
            trigger(scene.ctx(who, "other", permissions=others), action)


@both
def test_the_manifest_caps_a_trigger_after_an_edit_and_at_each_run(scene, who):
    lab, plugin = scene.lab, unique()
    name = trigger(scene.ctx(who, plugin, permissions=("triggers:write", "notify")), slug=unique()).name
    for edit, why in (
        ({"actions": [{"type": "script", "command": "true"}]}, "runs a script"),
        ({"actions": [{"type": "todo", "title": "Call"}]}, "permission kanban:write"),
        ({"auth": "none"}, "always authenticates"),
    ):
        with refused("forbidden", why):
            lab.triggers.update(name, **edit)
    lab.plugins.disable(plugin)
    assert lab.triggers.execute(name).status == "done"
    lab.plugins.enable(plugin)
    scene.install(plugin, ("triggers:write",))
    assert "permission notify" in lab.triggers.execute(name).detail
    lab.plugins.remove(plugin)
    assert "was removed" in lab.triggers.execute(name).detail
    assert lab.triggers.update(name, actions=NOTIFY).plugin is None
    assert lab.triggers.execute(name).status == "done"


@both
def test_a_webhooks_host_is_checked_at_each_run(scene, stage, who, monkeypatch):
    ctx = scene.ctx(who)
    with receiving() as receiver:
        with monkeypatch.context() as operator:
            operator.setattr(scene.policy, "http_allow", [urlsplit(receiver.url).hostname])
            name = trigger(ctx, {"type": "webhook", "url": receiver.url}).name
            assert ctx.triggers.execute(name).status == "done"
        assert "http_allow" in ctx.triggers.execute(name).detail
        assert "http_allow" in scene.lab.triggers.execute(name).detail
        assert receiver.calls.qsize() == 1


@pytest.mark.parametrize(("who", "reaches"), [("job", False), ("ann", True)])
def test_a_jobs_trigger_keeps_a_jobs_reach(scene, stage, who, reaches):
    ctx = scene.ctx(who)
    name = trigger(ctx, task_for("{agent}")).name
    assert ctx.triggers.execute(name, {"agent": stage.own.agent}).status == "done"
    assert (scene.lab.triggers.execute(name, payload={"agent": stage.anns.agent}).status == "done") is reaches
    name = trigger(ctx, {"type": "notify", "title": "{task.creator}"}, event="task.created").name
    (scene.lab if who == "job" else scene.ann).tasks.add("A person's", type="todo")
    ctx.pipelines.run(stage.own.pipeline, {"topic": "tea"})
    scene.wait(scene.daemon.kanban.board.commit())
    scene.wait(scene.daemon.automations.happenings.settle())
    creators = [each.payload["task"]["creator"] for each in scene.lab.triggers.runs(name)]
    ctx.triggers.remove(name)
    assert creators == (["ann", "ann"] if reaches else ["plugin:probe"])


def test_anothers_trigger_and_pipeline_are_outlines(scene, stage):
    actions = [{"type": "webhook", "url": "https://hooks.example.org/s3cret?k=1"}, NOTIFY[0]]
    theirs, ctx = scene.ann.triggers.create(unique(), slug=unique(), actions=actions), scene.ctx("ann")
    outline = TriggerOutline(
        **dict(theirs), action_types=["webhook", "notify"], webhook_hosts=["hooks.example.org"]
    )
    assert ctx.triggers.get(theirs.name) == outline
    assert outline in ctx.triggers.list()
    pipeline = scene.ann.pipelines.get(stage.anns.pipeline)
    outline = PipelineOutline(id=pipeline.id, name=pipeline.name, step_count=1, input_keys=["topic"])
    assert ctx.pipelines.get(pipeline.name) == outline
    assert outline in ctx.pipelines.list()
    assert not hasattr(ctx.workflows.get(stage.anns.workflow), "draft")


def test_a_pipelines_run_belongs_to_the_caller_or_the_plugin_and_only_they_read_it(scene, stage):
    runs = {who: scene.ctx(who).pipelines.run(stage.own.pipeline, {"topic": "tea"}) for who in WHO}
    tasks = [scene.lab.tasks.get(run.steps[0].task_id) for run in runs.values()]
    assert [(each.creator, each.owner) for each in tasks] == [
        ("plugin:probe", "user"),
        ("ann", "ann"),
        ("user", "user"),
    ]
    runs["by hand"] = scene.ann.pipelines.run(stage.own.pipeline, {"topic": "tea"})
    for who in WHO:
        read = {
            key: outcome_of(lambda it=run, who=who: scene.ctx(who).pipelines.run_status(it.id))
            for key, run in runs.items()
        }
        assert read == dict.fromkeys(runs, GONE) | {who: OK}


def test_a_workflows_run_is_read_by_its_account_and_cancelled_by_its_starter(scene, stage):
    ctx, by_hand = scene.ctx("ann"), scene.ann.workflows.run(stage.anns.workflow, key="k")
    assert ctx.workflows.status(by_hand.id).id == by_hand.id
    assert outcome_of(lambda: scene.ctx("user").workflows.status(by_hand.id)) == GONE
    assert outcome_of(lambda: ctx.workflows.cancel(by_hand.id)) == NO
    first, again = (ctx.workflows.run(stage.anns.workflow, key="k").id for _ in range(2))
    assert first == again != by_hand.id


def test_a_trigger_runs_a_workflow_with_no_permission_to_read_one(scene):
    flow = published(scene.lab, {"count": {"kind": "sql", "query": "select 7"}})
    ctx = scene.ctx("ann", "other", permissions=("triggers:write", "triggers:execute", "workflows:run"))
    [action] = ctx.triggers.execute(trigger(ctx, {"type": "workflow", "workflow": flow}).name).actions
    assert scene.ann.workflows.wait(action.workflow_run_id).node("count").output["value"] == 7
