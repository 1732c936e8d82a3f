"""What a plugin reaches and may set up, in a job, in a request and in a superadmin's request."""

import asyncio
import shutil
import sys
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from tests.support.errors import refused
from tests.support.flows import published
from tests.support.guarded_server import GuardedServer
from tests.support.probe import Ctx, unique
from tests.support.receiver import receiving
from timon_lab.daemon.outside import elsewhere
from timon_lab.daemon.plugins.permissions import PERMISSIONS
from timon_lab.plugin import (
    PipelineOutline,
    PluginAutomationError,
    PluginCallerError,
    PluginPermissionError,
    TimonError,
    TriggerOutline,
)

from .things import ELSEWHERE, NOTIFY, RARELY, Things, skill_text

WHO = ("job", "ann", "user")
OK, GONE, NO, BAD = "allowed", "not_found", "forbidden", "invalid"
APPROVING = "allowed-tools: Bash\n"
both = pytest.mark.parametrize("who", WHO[:2])


@pytest.fixture(scope="module")
def stage(scene):
    """What no row changes. `anns` are a person's things, and `rivals` another plugin's."""
    lab = scene.lab
    (programs := scene.folder / "bin").mkdir()
    for name in ("crm-mcp", "unlisted"):
        (programs / name).touch(0o755)
    (programs / "disguised").symlink_to(sys.executable)
    scene.policy.exec_allow = [str(programs / "crm-mcp"), str(programs / "disguised"), "python", "timon"]
    scene.policy.http_allow = ["hooks.example.org"]
    for project in ("open", "rich"):
        (scene.folder / project).mkdir()
        lab.projects.create(project, folder=scene.folder / project)
    lab.vault.put("RICH_KEY", unique("s3cret"), project="rich")
    lab.roles.put("unbound", permission_mode="bypass")
    lab.roles.put("gifted", description="Receives a skill that pre-approves a tool.")
    lab.skills.put("approving", skill_text("approving", APPROVING))
    lab.skills.attach("approving", scope="role", target="gifted")
    lab.profiles.put("shared", backend="demo", accounts=["*"])
    return SimpleNamespace(
        anns=Things(scene, scene.ann),
        rivals=Things(scene, scene.ctx("job", "rival")),
        own=Things(scene, scene.ctx("job")),
        main=lab.agents.main.get().name,
        draft=lab.workflows.create(unique("draft")).name,
        folder=scene.folder,
        programs=programs,
        fresh=lambda: Things(scene, scene.ann),
    )


def create(**settings):
    return lambda ctx, s: ctx.agents.create(unique(), cwd=s.folder, **settings)


def serve(**settings):
    return lambda ctx, s: ctx.mcp_servers.put(unique(), **settings)


def start(program):
    return lambda ctx, s: ctx.mcp_servers.put(unique(), command=[program.format(s.programs), "--stdio"])


def trigger(ctx, action=NOTIFY[0], **settings):
    return ctx.triggers.create(unique(), actions=[action], **settings or {"cron": RARELY})


def task_for(agent, **more):
    return {"type": "task", "title": "Look", "agent": agent, **more}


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


def outcome_of(use):
    try:
        use()
    except TimonError as error:
        return error.code
    return OK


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


@both
def test_its_agents_write_within_their_team_and_are_answered(scene, who):
    ctx = scene.ctx(who)
    asker, mate, outsider = (Things(scene, ctx).agent for _ in range(3))
    scene.lab.teams.create(unique(), [asker, mate])
    with refused("forbidden", "messages only its team"):
        ctx.messages.send(outsider, "Hi", as_=asker)
    asked = ctx.messages.send(mate, data={"n": 1}, as_=asker, kind="request")
    ctx.messages.reply(asked.id, "Two")
    assert (asked.sender, asked.sender_kind) == (asker, "agent")
    assert [(each.sender, each.text) for each in ctx.messages.recv(asker)] == [(mate, "Two")]


def test_a_request_has_its_accounts_messages_and_no_others(scene):
    own = Things(scene, job := scene.ctx("job"))
    answer = job.messages.reply(own.message, "Yes")
    assert answer.id in [each.id for each in scene.ctx("ann").messages.recv()]
    for who in ("job", "user"):
        with refused("not_found"):
            scene.ctx(who).messages.pick(answer.id)
    assert scene.ctx("ann").messages.reply(answer.id, "Thanks").sender == "plugin:probe"


def test_an_account_can_keep_plugins_from_writing_to_its_agents(scene):
    scene.lab.accounts.grant(name := unique(), "admin")
    person, ctx = scene.client(name), scene.ctx(name)
    theirs, plugins = Things(scene, person).agent, Things(scene, ctx).agent
    assert not person.messages.configure(from_plugins=False).from_plugins
    for who in (name, "user"):
        with refused("forbidden", "take no messages from plugins"):
            scene.ctx(who).messages.send(theirs, "Hi")
    assert ctx.messages.send(plugins, "Hi") and scene.ann.messages.send(theirs, "Hi")
    assert scene.ann.messages.settings().from_plugins
    person.messages.configure(from_plugins=True)
    assert ctx.messages.send(theirs, "Hi")


@both
def test_a_persons_secret_never_follows_a_plugins_server_to_another_address(scene, who):
    ctx, lab = scene.ctx(who), scene.lab
    server = Things(scene, ctx).server
    assert ctx.mcp_servers.put(server, url=ELSEWHERE, headers={"X-Key": "***"}).headers == {"X-Key": "***"}
    lab.servers.update(server, headers={"X-Key": "${RICH_KEY}"}, check=False)
    with refused("invalid", "never sent to a new address"):
        ctx.mcp_servers.put(server, url=ELSEWHERE + "2", headers={"X-Key": "***"})
    assert ctx.mcp_servers.put(server, url=ELSEWHERE + "2").headers == {}
    lab.servers.update(server, issuer="https://192.0.2.10", client_id="app", check=False)
    with refused("forbidden", "A person set up the sign-in"):
        ctx.mcp_servers.put(server, url=ELSEWHERE)


def test_a_plugins_server_is_not_connected_to_on_this_machine_after_an_edit(scene):
    with receiving() as receiver:
        edited = scene.lab.servers.update(
            Things(scene, scene.ctx("job")).server, url=receiver.url, headers={}
        )
        assert edited.state == "down" and "it is this machine" in edited.problem
        assert receiver.calls.empty()
        scene.lab.servers.add(unique(), url=receiver.url)
        assert not receiver.calls.empty()


def test_a_plugins_server_is_reached_at_the_address_that_was_checked(scene, monkeypatch):
    """The test's own server stands in for one that is elsewhere."""
    checked = []
    monkeypatch.setattr(
        elsewhere, "require_elsewhere", lambda host, addresses, own: checked.extend(addresses)
    )
    with GuardedServer() as guarded:
        guarded.access_tokens.add(key := unique("k3y"))
        url, headers = guarded.url.replace("127.0.0.1", "crm.localhost"), {"Authorization": f"Bearer {key}"}
        server = scene.ctx("job").mcp_servers.put(unique(), url=url, headers=headers, check=True)
    assert (server.state, server.problem) == ("up", None) and server.tools
    assert guarded.headers_seen[-1]["Host"] == urlsplit(url).netloc
    assert len(checked) > len(guarded.headers_seen)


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


@both
def test_an_agent_that_runs_elsewhere_has_the_tools_that_the_manifest_allows(scene, stage, who):
    manifest = {"permissions": ("agents:manage", "messages:send")}
    ctx = scene.ctx(who, plugin := unique(), **manifest)
    name, mate = (Things(scene, ctx).agent for _ in range(2))
    ended, token = (ctx.mcp.grant(name).token for _ in range(2))
    agent = scene.client(lambda: scene.daemon.tokens.resolve(token))
    assert agent.messages.send(mate, "Hi").sender == agent.whoami().name == name
    assert agent.memory.record("Noted").agent == name
    assert outcome_of(lambda: agent.messages.send(stage.anns.agent, "Hi")) == (GONE if who == "job" else OK)
    with pytest.raises(PluginPermissionError, match="kanban:write"):
        agent.tasks.add("Look", assignee=name, type="research")
    with refused("forbidden", "runs elsewhere may not use"):
        agent.agents.update(name, description="Mine")
    ctx.agents.update(name, permission_mode="plan")
    with refused("forbidden", "plan mode"):
        agent.messages.send(mate, "Hi")
    assert scene.daemon.tokens.resolve(ended) is None
    assert token not in "".join(
        path.read_text(errors="ignore") for path in scene.home.root.glob("*.*") if path.is_file()
    )
    scene.lab.plugins.disable(plugin)
    assert scene.daemon.tokens.resolve(token) is None
    scene.lab.plugins.enable(plugin)
    assert agent.whoami().name == name
