"""What a plugin reaches and owns, in a job, in a request and in a superadmin's request."""

import shutil

import pytest

from tests.support.errors import refused
from tests.support.probe import Ctx, unique
from timon_lab.plugin import (
    PluginCallerError,
    TimonError,
)

from .things import (
    APPROVING,
    BAD,
    ELSEWHERE,
    GONE,
    NO,
    OK,
    RARELY,
    WHO,
    Things,
    both,
    outcome_of,
    skill_text,
    task_for,
    trigger,
)


def create(**settings):
    return lambda ctx, s: ctx.agents.create(unique(), cwd=s.folder, **settings)


def serve(**settings):
    return lambda ctx, s: ctx.mcp_servers.put(unique(), **settings)


def start(program):
    return lambda ctx, s: ctx.mcp_servers.put(unique(), command=[program.format(s.programs), "--stdio"])


def step(ctx, agent, **extra):
    return ctx.pipelines.create(unique(), steps=[{"id": "one", "agent": agent, "prompt": "Go", **extra}])


def listed(records, name):
    if name not in [getattr(each, "name", None) or each.id for each in records]:
        raise TimonError("not_found", "It is not in the list.")


# The outcomes are those of a job, a request and a superadmin's request.
# fmt: off
CASES = {
    "list another's agent": ((GONE, OK, OK), lambda ctx, s: listed(ctx.agents.list(), s.anns.agent)),
    "read another's agent": ((GONE, OK, OK), lambda ctx, s: ctx.agents.get(s.anns.agent)),
    "read another's docs": ((GONE, OK, OK), lambda ctx, s: ctx.agents.docs.list(s.anns.agent)),
    "change another's agent": ((GONE, NO, OK),
        lambda ctx, s: ctx.agents.update(s.anns.agent, description="New")),
    "change a plugin's agent": ((GONE, NO, OK),
        lambda ctx, s: ctx.agents.update(s.rivals.agent, description="New")),
    "rename another's agent": ((GONE, NO, OK), lambda ctx, s: ctx.agents.rename(s.fresh().agent, unique())),
    "delete another's agent": ((GONE, NO, OK), lambda ctx, s: ctx.agents.delete(s.fresh().agent)),
    "write another's docs": ((GONE, NO, OK), lambda ctx, s: ctx.agents.docs.put(s.anns.agent, "a.md", "New")),
    "change the main seat": ((GONE, NO, NO), lambda ctx, s: ctx.agents.update(s.main, description="New")),
    "read the main seat's docs": ((GONE, NO, NO), lambda ctx, s: ctx.agents.docs.list(s.main)),
    "write the main seat's docs": ((GONE, NO, NO), lambda ctx, s: ctx.agents.docs.put(s.main, "a.md", "New")),
    "a token for another's agent": ((GONE, NO, NO), lambda ctx, s: ctx.mcp.grant(s.anns.agent)),
    "accept-edits": ((OK, OK, OK), create(permission_mode="accept-edits", role="coder", project="open")),
    "bypass": ((NO, NO, NO), create(permission_mode="bypass")),
    "bypass through a role": ((NO, NO, NO), create(role="unbound")),
    "allowed tools": ((NO, NO, NO), create(allowed_tools=["Bash"])),
    "a launcher": ((NO, NO, NO), create(launcher="sandbox")),
    "skills for a new agent": ((NO, NO, NO), create(skills=["approving"])),
    "take over by exist_ok": ((NO, NO, NO), create(exist_ok=True)),
    "the orchestrator role": ((NO, NO, NO), create(role="Orchestrator")),
    "a project's reviewer": ((NO, NO, NO), create(role="reviewer", project="open")),
    "pre-approved tools through a role": ((NO, NO, NO), create(role="gifted")),
    "a project's secrets": ((NO, NO, NO), create(project="rich")),
    "an account's profile": ((GONE, OK, OK), create(profile="shared")),
    "see an account's profile": ((GONE, OK, OK), lambda ctx, s: listed(
        [profile for each in ctx.backends.list() for profile in each.profiles], "shared")),
    "another's agent as lead": ((GONE, OK, OK), lambda ctx, s: create(reports_to=s.anns.agent)(ctx, s)),
    "lift a denied tool": ((NO, NO, NO), lambda ctx, s: ctx.agents.update(
        create(denied_tools=["Bash"])(ctx, s).name, denied_tools=[])),

    "message another's agent": ((GONE, OK, OK), lambda ctx, s: ctx.messages.send(s.anns.agent, "Hi")),
    "write as another's agent": ((GONE, NO, NO),
        lambda ctx, s: ctx.messages.send(s.own.agent, "Hi", as_=s.anns.agent)),
    "a request from no agent": ((BAD, BAD, BAD),
        lambda ctx, s: ctx.messages.send(s.own.agent, "?", kind="request")),
    "read another's inbox": ((GONE, NO, NO), lambda ctx, s: ctx.messages.recv(s.anns.agent)),
    "read the account's inbox": ((GONE, OK, OK), lambda ctx, s: ctx.messages.recv()),
    "pick another's message": ((GONE, GONE, GONE), lambda ctx, s: ctx.messages.pick(s.anns.message)),
    "answer another's message": ((GONE, GONE, GONE),
        lambda ctx, s: ctx.messages.reply(s.anns.message, "Yes")),
    "answer a plugin": ((BAD, BAD, BAD),
        lambda ctx, s: ctx.messages.reply(ctx.messages.send(s.own.agent, "Hi").id, "Yes")),

    "list another's skill": ((GONE, OK, OK), lambda ctx, s: listed(ctx.skills.list(), s.anns.skill)),
    "read another's skill": ((GONE, OK, OK), lambda ctx, s: ctx.skills.get(s.anns.skill)),
    "write another's skill": ((GONE, NO, OK),
        lambda ctx, s: ctx.skills.put(s.anns.skill.upper(), skill_text(s.anns.skill))),
    "delete another's skill": ((GONE, NO, OK), lambda ctx, s: ctx.skills.rm(s.fresh().skill)),
    "write a system skill": ((GONE, NO, NO),
        lambda ctx, s: ctx.skills.put("timon-task", skill_text("timon-task"))),
    "delete a system skill": ((GONE, NO, NO), lambda ctx, s: ctx.skills.rm("timon-task")),
    "a skill's other file": ((OK, OK, OK),
        lambda ctx, s: ctx.skills.put(s.own.skill, "More", file="notes.md")),
    "pre-approve tools": ((NO, NO, NO),
        lambda ctx, s: ctx.skills.put(s.own.skill, skill_text(s.own.skill, APPROVING))),
    "add to a skill that pre-approves": ((GONE, NO, NO),
        lambda ctx, s: ctx.skills.put("approving", "rm", file="run.sh")),

    "list another's server": ((GONE, GONE, OK), lambda ctx, s: listed(ctx.mcp_servers.list(), s.anns.server)),
    "read another's server": ((GONE, GONE, OK), lambda ctx, s: ctx.mcp_servers.get(s.anns.server)),
    "write another's server": ((GONE, GONE, OK),
        lambda ctx, s: ctx.mcp_servers.put(s.anns.server, url=ELSEWHERE)),
    "remove another's server": ((GONE, GONE, OK), lambda ctx, s: ctx.mcp_servers.rm(s.fresh().server)),
    "write Timon's own server": ((NO, NO, NO), lambda ctx, s: ctx.mcp_servers.put("timon", url=ELSEWHERE)),
    "a server on this machine": ((NO, NO, NO), serve(url="http://localhost:1/mcp")),
    "a server that is no HTTP": ((BAD, BAD, BAD), serve(url="ftp://192.0.2.10/mcp")),
    "a vault secret in a header": ((NO, NO, NO), serve(url=ELSEWHERE, headers={"X-Key": "${RICH_KEY}"})),
    "a vault secret in the URL": ((NO, NO, NO), serve(url=ELSEWHERE + "/${RICH_KEY}")),
    "a listed program": ((NO, NO, OK), start("{}/crm-mcp")),
    "an unlisted program": ((NO, NO, NO), start("{}/unlisted")),
    "a listed launcher": ((NO, NO, NO), start("python")),
    "a link to a launcher": ((NO, NO, NO), start("{}/disguised")),
    "Timon's command": ((NO, NO, NO), start("timon")),

    "list another's routine": ((GONE, OK, OK), lambda ctx, s: listed(ctx.routines.list(), s.anns.routine)),
    "change another's routine": ((GONE, NO, NO),
        lambda ctx, s: ctx.routines.update(s.anns.routine, prompt="New")),
    "delete another's routine": ((GONE, NO, NO), lambda ctx, s: ctx.routines.delete(s.anns.routine)),
    "a routine for another's agent": ((GONE, OK, OK), lambda ctx, s: ctx.routines.create(
        unique(), agent=s.anns.agent, cron=RARELY, prompt="Go")),
    "list a system routine": ((GONE, GONE, OK), lambda ctx, s: listed(ctx.routines.list(), s.system)),
    "change a system routine": ((GONE, GONE, NO),
        lambda ctx, s: ctx.routines.update(s.system, enabled=False)),
    "delete a system routine": ((GONE, GONE, NO), lambda ctx, s: ctx.routines.delete(s.system)),

    "read another's trigger": ((GONE, OK, OK), lambda ctx, s: ctx.triggers.get(s.anns.trigger)),
    "disable another's trigger": ((GONE, NO, NO), lambda ctx, s: ctx.triggers.disable(s.anns.trigger)),
    "remove another's trigger": ((GONE, NO, NO), lambda ctx, s: ctx.triggers.remove(s.anns.trigger)),
    "test another's trigger": ((GONE, NO, NO), lambda ctx, s: ctx.triggers.test(s.anns.trigger)),
    "execute another's trigger": ((GONE, NO, NO), lambda ctx, s: ctx.triggers.execute(s.anns.trigger)),
    "update a trigger by exist_ok": ((NO, NO, NO), lambda ctx, s: trigger(ctx, cron=RARELY, exist_ok=True)),
    "a script": ((NO, NO, NO), lambda ctx, s: trigger(ctx, {"type": "script", "command": "true"})),
    "an open webhook": ((NO, NO, NO), lambda ctx, s: trigger(ctx, slug=unique(), auth="none")),
    "a task for its agent": ((OK, OK, OK), lambda ctx, s: trigger(ctx, task_for(s.own.agent))),
    "a task for another's agent": ((GONE, OK, OK), lambda ctx, s: trigger(ctx, task_for(s.anns.agent))),
    "a task for a project's coder": ((GONE, OK, OK),
        lambda ctx, s: trigger(ctx, task_for(None, project="rich"))),
    "a to-do": ((OK, OK, OK), lambda ctx, s: trigger(ctx, {"type": "todo", "title": "Call"})),
    "a workflow action": ((GONE, OK, OK),
        lambda ctx, s: trigger(ctx, {"type": "workflow", "workflow": s.anns.workflow})),
    "a listed host": ((OK, OK, OK),
        lambda ctx, s: trigger(ctx, {"type": "webhook", "url": "https://HOOKS.example.org/a"})),
    "an unlisted host": ((NO, NO, NO),
        lambda ctx, s: trigger(ctx, {"type": "webhook", "url": "https://example.org/a"})),
    "a URL from the vault": ((NO, NO, NO),
        lambda ctx, s: trigger(ctx, {"type": "webhook", "url": "${RICH_KEY}"})),

    "read another's pipeline": ((GONE, OK, OK), lambda ctx, s: ctx.pipelines.get(s.anns.pipeline)),
    "run another's pipeline": ((GONE, OK, OK),
        lambda ctx, s: ctx.pipelines.run(s.anns.pipeline, {"topic": "tea"})),
    "delete another's pipeline": ((GONE, NO, NO), lambda ctx, s: ctx.pipelines.delete(s.anns.pipeline)),
    "a step for another's agent": ((GONE, OK, OK), lambda ctx, s: step(ctx, s.anns.agent)),
    **{f"a step with {extra}": ((BAD, BAD, BAD),
        lambda ctx, s, extra=extra: step(ctx, s.own.agent, **{extra: "x"}))
       for extra in ("skills", "servers", "allowed_tools", "model", "permission_mode")},
    "list a draft": ((GONE, GONE, GONE), lambda ctx, s: listed(ctx.workflows.list(), s.draft)),
    "read a draft": ((GONE, GONE, GONE), lambda ctx, s: ctx.workflows.get(s.draft)),
    "run a draft": ((GONE, GONE, GONE), lambda ctx, s: ctx.workflows.run(s.draft)),
}
# fmt: on


@pytest.mark.parametrize("case", CASES)
def test_the_outcome_in_a_job_a_request_and_a_superadmins_request(scene, stage, case):
    expected, use = CASES[case]
    stage.system = scene.daemon.automations.system.declared[0].name
    assert tuple(outcome_of(lambda who=who: use(scene.ctx(who), stage)) for who in WHO) == expected


@both
def test_what_it_created_stays_its_own_and_a_copy_is_not(scene, who):
    lab, own = scene.lab, Things(scene, scene.ctx(who))
    agent, skill, server, routine, name = (unique() for _ in range(5))
    lab.routines.update(own.routine, new_name=routine)
    lab.triggers.update(own.trigger, new_name=name)
    lab.pipelines.update(pipeline := own.pipeline, description="Edited")
    lab.servers.update(own.server, new_name=server, check=False)
    lab.skills.put(own.skill, skill_text(own.skill) + "Edited")
    lab.agents.update(lab.agents.rename(own.agent, agent).name, description="Edited")
    copy = lab.agents.duplicate(agent, unique()).name
    shutil.copytree(scene.home.skills / own.skill, scene.home.skills / skill)
    token = scene.ctx(who).mcp.grant(agent).token
    scene.restart()
    job = scene.ctx("job")
    assert job.agents.get(agent).description == job.pipelines.get(pipeline).description == "Edited"
    assert job.skills.get(own.skill).own
    assert scene.daemon.tokens.resolve(token).name == agent
    assert job.mcp_servers.get(server).plugin == job.triggers.get(name).plugin == "probe"
    assert job.routines.update(routine, prompt="Mine").plugin == "probe"
    assert lab.agents.get(copy).plugin is lab.skills.list(skill)[0].plugin is None
    lab.skills.delete(own.skill)
    assert lab.skills.put(own.skill, skill_text(own.skill)).plugin is None


@pytest.mark.parametrize(("maker", "changer"), [("job", "ann"), ("ann", "job")])
def test_a_job_and_a_request_change_what_the_other_created(scene, maker, changer):
    own, ctx = Things(scene, scene.ctx(maker)), scene.ctx(changer)
    assert ctx.agents.update(own.agent, description="New").description == "New"
    assert ctx.routines.update(own.routine, prompt="New").prompt == "New"
    assert not ctx.triggers.disable(own.trigger).enabled
    assert ctx.skills.put(own.skill, skill_text(own.skill) + "New").plugin == "probe"


def test_a_job_is_not_told_the_names_of_others(scene, stage):
    with refused("not_found", "A job reaches only") as error:
        scene.ctx("job").agents.get(stage.anns.agent[:-1])
    assert stage.anns.agent not in error.value.message


def test_an_agent_that_calls_the_plugin_gets_a_jobs_reach_and_no_right_that_it_lacks(scene, stage):
    boss = scene.lab.agents.main.get()
    agent = scene.daemon.accounts.principal("user").as_agent(boss.name, boss.id, "")

    def for_the_agent(work):
        async def in_its_call(ctx):
            with ctx.agents._line.request(agent):
                return await work(ctx)

        return scene.ctx("job").inside(in_its_call)

    ctx = Ctx(for_the_agent)
    assert ctx.agents.get(stage.own.agent)
    assert outcome_of(lambda: ctx.agents.get(stage.anns.agent)) == GONE
    with pytest.raises(PluginCallerError, match="agents:privileged-config"):
        ctx.mcp_servers.put(unique(), url=ELSEWHERE)


def test_get_says_whose_a_skill_is(scene, stage):
    found = [scene.ctx("ann").skills.get(each) for each in (stage.own.skill, stage.anns.skill, "timon-task")]
    assert [(each.own, each.system) for each in found] == [(True, False), (False, False), (False, True)]
