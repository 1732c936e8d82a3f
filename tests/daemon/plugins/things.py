"""Things for a plugin to try its `ctx` on. Each is made when it is first asked for."""

from functools import cached_property

import pytest

from tests.support.flows import published
from tests.support.probe import unique
from timon_lab.daemon.accounts.bundles import INCLUDED
from timon_lab.daemon.core.principals import RIGHTS
from timon_lab.plugin import TimonError

RARELY = "0 0 29 2 *"
NOTIFY = [{"type": "notify", "title": "Hello {who}"}]
ASKS = {"ok": {"kind": "approval", "title": "Go?"}}
# Reserved for documentation. It is only ever saved.
ELSEWHERE = "https://192.0.2.10/mcp"
WHO = ("job", "ann", "user")
OK, GONE, NO, BAD = "allowed", "not_found", "forbidden", "invalid"
APPROVING = "allowed-tools: Bash\n"
both = pytest.mark.parametrize("who", WHO[:2])


def all_rights_but(right):
    """Nor those that include it."""
    return [each for each in RIGHTS if right not in (each, *INCLUDED.get(each, ()))]


def skill_text(name, header=""):
    return f"---\nname: {name}\ndescription: For a plugin's tests.\n{header}---\nDo it.\n"


def trigger(ctx, action=NOTIFY[0], **settings):
    return ctx.triggers.create(unique(), actions=[action], **settings or {"cron": RARELY})


def task_for(agent, **more):
    return {"type": "task", "title": "Look", "agent": agent, **more}


def outcome_of(use):
    try:
        use()
    except TimonError as error:
        return error.code
    return OK


class Things:
    """Made through a plugin's `ctx`, or through a person's client."""

    def __init__(self, scene, maker):
        self._scene, self._maker, self._is_plugin = scene, maker, hasattr(maker, "mcp_servers")

    @cached_property
    def agent(self):
        return self._maker.agents.create(unique("agent"), cwd=self._scene.folder, backend="demo").name

    @cached_property
    def doc(self):
        return self._maker.agents.docs.put(self.agent, "SOUL.md", "Be kind.").name

    @cached_property
    def message(self):
        """From `ann`, in the agent's inbox."""
        return self._scene.ann.messages.send(self.agent, "Ready?", kind="request").id

    @cached_property
    def skill(self):
        return self._maker.skills.put(name := unique("skill"), skill_text(name)).id

    @cached_property
    def server(self):
        add = self._maker.mcp_servers.put if self._is_plugin else self._maker.servers.add
        return add(unique("server"), url=ELSEWHERE, headers={"X-Key": unique("k3y")}, check=False).name

    @cached_property
    def routine(self):
        return self._maker.routines.create(unique("routine"), agent=self.agent, cron=RARELY, prompt="Go").name

    @cached_property
    def trigger(self):
        return self._maker.triggers.create(unique("trigger"), cron=RARELY, actions=NOTIFY).name

    @cached_property
    def steps(self):
        return [{"id": "one", "agent": self.agent, "prompt": "Look at {{input.topic}}"}]

    @cached_property
    def pipeline(self):
        return self._maker.pipelines.create(unique("pipeline"), steps=self.steps).name

    @cached_property
    def workflow(self):
        """Always a person's. It waits for an approval."""
        return published(self._scene.lab, ASKS)
