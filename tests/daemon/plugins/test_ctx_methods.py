"""Every method of `ctx`: it works with its permission alone, and needs that and the account's right."""

import re
from pathlib import Path

import pytest

from tests.support.errors import refused
from tests.support.probe import unique
from timon_lab.daemon.plugins.permissions import PERMISSIONS
from timon_lab.daemon.plugins.rules import RULES
from timon_lab.plugin import PluginAutomationError, PluginCallerError, PluginPermissionError, TimonError

from .things import ELSEWHERE, NOTIFY, RARELY, Things, all_rights_but, skill_text

PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(32)


def names(records):
    return [getattr(each, "name", None) or each.id for each in records]


class Own(Things):
    """With what only a request or a job of its own can start, and the superadmin's client to look with."""

    def __init__(self, scene, ctx):
        super().__init__(scene, ctx)
        self.lab, self.folder, self.new, self.holder = (
            scene.lab,
            scene.folder,
            unique(),
            scene.daemon.tokens.resolve,
        )

    def pipeline_run(self):
        return self._maker.pipelines.run(self.pipeline, {"topic": "tea"}).id

    def workflow_run(self):
        return self._scene.ctx("ann").workflows.run(self.workflow).id

    def notified(self):
        return [
            (it.title, it.sender) for each in (self.lab, self._scene.ann) for it in each.notifications.list()
        ]

    def token(self):
        return self._maker.mcp.grant(self.agent).token


class Anything:
    """For a call that is refused before its arguments are looked at."""

    def __getattr__(self, name):
        return (lambda: "x") if name in ("pipeline_run", "workflow_run", "token") else "x"


# Each row: the method, its permissions, the account's right, and a use of it that is true if it worked.
# fmt: off
METHODS = [
    ("agents.list", "agents:read", "agents:read", lambda do, o: o.agent in names(do())),
    ("agents.get", "agents:read", "agents:read", lambda do, o: do(o.agent).plugin == "probe"),
    ("agents.create", "agents:manage", "agents:manage",
     lambda do, o: do(o.new, cwd=o.folder, prompt="Hi") and o.lab.agents.get(o.new).plugin == "probe"),
    ("agents.update", "agents:manage", "agents:manage",
     lambda do, o: do(o.agent, memory_scope="global") and o.lab.agents.get(o.agent).memory_scope == "global"),
    ("agents.rename", "agents:manage", "agents:manage", lambda do, o: do(o.agent, o.new).name == o.new),
    ("agents.delete", "agents:manage", "agents:manage",
     lambda do, o: do(o.agent) or o.agent in names(o.lab.agents.trash.list())),
    ("agents.set_avatar", "agents:manage", "agents:manage", lambda do, o: do(o.agent, PNG).own_picture),
    ("agents.docs.list", "agents:docs:read", "agents:read", lambda do, o: o.doc in names(do(o.agent))),
    ("agents.docs.get", "agents:docs:read", "agents:read",
     lambda do, o: do(o.agent, o.doc).text == "Be kind."),
    ("agents.docs.put", "agents:docs:write", "agents:manage",
     lambda do, o: do(o.agent, "a.md", "New") and o.lab.agents.docs.get(o.agent, "a.md").text == "New"),
    ("agents.docs.rm", "agents:docs:write", "agents:manage",
     lambda do, o: do(o.agent, o.doc) or o.doc not in names(o.lab.agents.docs.list(o.agent))),
    ("messages.send", "messages:send", "missions:run",
     lambda do, o: do(o.agent, "Hi") and o.lab.messages.receive(o.agent)[0].sender == "plugin:probe"),
    ("messages.recv", "messages:read", "missions:read", lambda do, o: [o.message] == names(do(o.agent))),
    ("messages.pick", "messages:read", "missions:run",
     lambda do, o: do(o.message) or o.lab.messages.receive(o.agent, status="picked")),
    ("messages.reply", "messages:send", "missions:run", lambda do, o: do(o.message, "Yes").sender == o.agent),
    ("skills.list", "skills:read", "agents:read", lambda do, o: o.skill in names(do())),
    ("skills.get", "skills:read", "agents:read", lambda do, o: do(o.skill).own),
    ("skills.put", "skills:write", "skills:manage",
     lambda do, o: do(o.new, skill_text(o.new)).plugin == "probe"),
    ("skills.rm", "skills:write", "skills:manage",
     lambda do, o: do(o.skill) or not o.lab.skills.list(o.skill)),
    ("mcp_servers.list", "mcp-servers:read", "agents:read", lambda do, o: o.server in names(do())),
    ("mcp_servers.get", "mcp-servers:read", "agents:read",
     lambda do, o: do(o.server).headers == {"X-Key": "***"}),
    ("mcp_servers.put", "mcp-servers:write", "agents:privileged-config",
     lambda do, o: do(o.new, url=ELSEWHERE) and o.lab.servers.get(o.new).plugin == "probe"),
    ("mcp_servers.rm", "mcp-servers:write", "agents:privileged-config",
     lambda do, o: do(o.server) or o.server not in names(o.lab.servers.list())),
    ("mcp.grant", "agents:manage", "agents:manage", lambda do, o:
     (token := do(o.agent).token) and o.holder(token).name == o.agent),
    ("mcp.revoke", "agents:manage", "agents:manage",
     lambda do, o: (token := o.token()) and (do(o.agent) or o.holder(token) is None)),
    ("backends.list", "backends:read", "agents:read",

     lambda do, o: sum(it.default for it in do()) == 1 and any(it.models for it in do())),
    ("routines.list", "routines:read", "kanban:read", lambda do, o: o.routine in names(do())),
    ("routines.create", "routines:write kanban:write", "kanban:write",
     lambda do, o: do(o.new, agent=o.agent, cron=RARELY, prompt="Go").plugin == "probe"),
    ("routines.update", "routines:write kanban:write", "kanban:write",
     lambda do, o: do(o.routine, prompt="Other").prompt == "Other"),
    ("routines.delete", "routines:write", "kanban:write",
     lambda do, o: do(o.routine) or o.routine not in names(o.lab.routines.list())),
    ("triggers.list", "triggers:read", "triggers:manage", lambda do, o: o.trigger in names(do())),
    ("triggers.list", "triggers:disable", "triggers:manage", lambda do, o: o.trigger in names(do())),
    ("triggers.get", "triggers:read", "triggers:manage", lambda do, o: do(o.trigger).cron == RARELY),
    ("triggers.create", "triggers:write notify", "triggers:manage",
     lambda do, o: do(o.new, slug=o.new, actions=NOTIFY).secret.startswith("whsec_")),
    ("triggers.disable", "triggers:disable", "triggers:manage", lambda do, o: not do(o.trigger).enabled),
    ("triggers.remove", "triggers:write", "triggers:manage",
     lambda do, o: do(o.trigger) or o.trigger not in names(o.lab.triggers.list())),
    ("triggers.test", "triggers:read notify", "triggers:manage",
     lambda do, o: do(o.trigger, {"who": "you"}).actions[0]["title"] == "Hello you"),
    ("triggers.execute", "triggers:execute notify", "triggers:manage",
     lambda do, o: do(o.trigger, {"who": o.new}).status == "done"
     and (f"Hello {o.new}", "plugin:probe") in o.notified()),
    ("pipelines.list", "pipelines:read", "kanban:read", lambda do, o: o.pipeline in names(do())),
    ("pipelines.get", "pipelines:read", "kanban:read",
     lambda do, o: do(o.pipeline).steps[0].agent == o.agent),
    ("pipelines.create", "pipelines:write", "kanban:write",
     lambda do, o: do(o.new, steps=o.steps).plugin == "probe"),
    ("pipelines.delete", "pipelines:write", "kanban:write",
     lambda do, o: do(o.pipeline) or o.pipeline not in names(o.lab.pipelines.list())),
    ("pipelines.run", "pipelines:run", "kanban:write",
     lambda do, o: do(o.pipeline, {"topic": "tea"}).steps[0].task_id),
    ("pipelines.run_status", "pipelines:read", "kanban:read",
     lambda do, o: do(o.pipeline_run()).status == "running"),
    ("workflows.list", "workflows:read", "workflows:read", lambda do, o: o.workflow in names(do())),
    ("workflows.get", "workflows:read", "workflows:read", lambda do, o: do(o.workflow).version == 1),
    ("workflows.run", "workflows:run", "workflows:run", lambda do, o: do(o.workflow).owner == "ann"),
    ("workflows.status", "workflows:read", "workflows:read",
     lambda do, o: do(o.workflow_run()).nodes[0].id == "ok"),
    ("workflows.cancel", "workflows:run", "workflows:run",
     lambda do, o: do(o.workflow_run()).status == "cancelled"),
]
# fmt: on
each_method = pytest.mark.parametrize(
    ("method", "permissions", "right", "works"), METHODS, ids=[f"{row[0]}-{row[1]}" for row in METHODS]
)


def method_of(ctx, path):
    for name in path.split("."):
        ctx = getattr(ctx, name)
    return ctx


def test_the_table_has_every_method():
    assert {f"ctx.{row[0]}" for row in METHODS} == {rule.method for rule in RULES.values()} - {""}


@each_method
@pytest.mark.parametrize("who", ["job", "ann"])
def test_a_method_works_with_its_permissions_alone(scene, who, method, permissions, right, works):
    do = method_of(scene.ctx(who, permissions=tuple(permissions.split())), method)
    own = Own(scene, scene.ctx(who))
    if who == "ann" or not method.startswith("workflows."):
        assert works(do, own)
    elif method == "workflows.list":
        assert own.workflow and do() == []
    else:
        with pytest.raises(PluginAutomationError, check=lambda error: error.code == "not_found"):
            works(do, own)


@each_method
def test_a_method_needs_its_permission_and_its_accounts_right(scene, method, permissions, right, works):
    scene.lab.accounts.grant("kim", "admin")
    scene.install("kims", by="kim")
    scene.lab.accounts.grant("kim", "none", rights=all_rights_but(right))
    for who in ("job", "kim"):
        with pytest.raises(PluginPermissionError, match=permissions.split()[0]) as lacking:
            works(method_of(scene.ctx(who, "bare", permissions=()), method), Anything())
        with pytest.raises(PluginCallerError, match=f"the right {right}, and the account kim") as denied:
            works(method_of(scene.ctx(who, "kims", by="kim"), method), Anything())
        assert lacking.value.code == denied.value.code == "forbidden"


@pytest.mark.parametrize("who", ["job", "ann"])
@pytest.mark.parametrize(
    ("lacking", "use"),
    [
        ("kanban:write", lambda ctx, o: ctx.routines.create(o.new, agent="x", cron=RARELY, prompt="Go")),
        ("kanban:write", lambda ctx, o: ctx.routines.update("x", prompt="Other")),
        ("agents:docs:write", lambda ctx, o: ctx.agents.update("x", prompt="Other")),
        ("agents:read", lambda ctx, o: ctx.agents.list()),
        ("skills:read", lambda ctx, o: ctx.skills.list()),
        ("triggers:execute", lambda ctx, o: ctx.triggers.execute("x")),
        ("pipelines:run", lambda ctx, o: ctx.pipelines.run("x")),
    ],
)
def test_no_other_permission_stands_in_for_one(scene, who, lacking, use):
    others = tuple(each for each in PERMISSIONS if each != lacking)
    with pytest.raises(PluginPermissionError, match=f"permission {lacking},"):
        use(scene.ctx(who, "other", permissions=others), Own(scene, None))


@pytest.mark.parametrize("who", ["job", "ann"])
def test_writing_automations_includes_reading_them(scene, who):
    own = Things(scene, scene.ctx(who))
    made = {"routines": own.routine, "triggers": own.trigger, "pipelines": own.pipeline}
    ctx = scene.ctx(who, permissions=tuple(f"{noun}:write" for noun in made))
    for noun, name in made.items():
        assert name in names(getattr(ctx, noun).list())


def test_an_anonymous_request_is_refused(scene):
    async def as_nobody(ctx):
        with ctx.agents._line.request(None):
            await ctx.agents.list()

    with pytest.raises(PluginCallerError, match="Nobody is signed in"):
        scene.ctx("job").inside(as_nobody)


def test_the_gate_refuses_what_no_facade_offers(scene):
    plugin = scene.client(lambda: scene.daemon.accounts.principal("user").as_plugin("probe", in_job=False))
    own = Things(scene, scene.ctx("user"))
    for use in (
        lambda: plugin.skills.attach(own.skill, target=own.agent),
        lambda: plugin.triggers.update(own.trigger, enabled=False),
        lambda: plugin.workflows.create(unique()),
        lambda: plugin.missions.spawn(own.agent, "Go"),
    ):
        with refused("forbidden", "No plugin may use"):
            use()


def test_a_misspelt_argument_or_event_is_named_with_the_right_one(scene):
    with refused("invalid", "no argument 'modle'.*model"):
        scene.ctx("job").agents.update("x", modle="m")
    with refused("invalid", "no event 'agent_update'.*agent_updated"):
        scene.ctx("job").events.on("agent_update", print)


def test_the_manuals_example_runs(scene):
    page = (Path(__file__).parents[3] / "docs/plugin-api.md").read_text()
    needed = ("agents:read", "agents:manage", "agents:docs:write", "events:subscribe")
    scene.install("manual", needed, host=re.search(r"```py\n(.*?)```", page, re.DOTALL)[1])
    given = {"name": (name := unique()), "cwd": str(scene.folder)}
    first, again = (scene.ann.plugins.call("manual", "hire", given | {"voice": it}).value for it in "ab")
    assert first == again == scene.lab.agents.get(name).id
    assert scene.lab.agents.docs.get(name, "SOUL.md").text == "b"


def test_its_errors_are_timons():
    assert all(
        issubclass(it, TimonError) for it in (PluginAutomationError, PluginCallerError, PluginPermissionError)
    )
