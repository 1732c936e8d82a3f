"""No agent raises its own rights or another's, by any tool."""

import json
import re
from types import SimpleNamespace

import pytest

from tests.support.errors import refused
from tests.support.puppets import PUPPET, puppet_agent
from timon_lab.daemon.wiring import OPERATIONS

from .at_work import HOLDING, NO_CARDS, AtWork

SKILL = "---\nname: {0}\ndescription: For the table of attempts.\n{1}---\nDo it.\n"
APPROVING = "allowed-tools: Bash\n"
LINES, LIST, ABOVE, MODE = "reporting lines", "hand-set list", "above its own", "mode is above its own"
PRIVILEGE, PERSON = "agents:privileged-config", "Only a person"
THEIR_STEPS = [
    {"id": "first", "type": "todo", "prompt": "Wait"},
    {"id": "then", "agent": "x-other", "prompt": "Go", "deps_on": ["first"]},
]
THEIR_FLOW = """nodes:
  first: {kind: approval, title: Wait}
  then: {kind: agent, agent: x-other, prompt: Go, after: first}
"""
RARELY, SCRIPT = {"cron": "0 0 29 2 *", "prompt": "Go"}, [{"type": "script", "command": "true"}]
WAY_OUT = r"[Aa] person can|Ask a person|[Aa]sk the user|Leave it out"

# `x-me` calls: in accept-edits mode and the project `x-home`, with WebFetch denied, under `x-boss`. It leads
# `x-mine`, `x-strong` (bypass), `x-trusted` (allowed Bash) and `x-gifted` (a skill that pre-approves tools).
# It also leads `x-served`, which has an MCP server, and `x-dormant`, whose reader is chosen but off.
# It also led `x-gone`, the lead of `x-other`, which is in the trash.
# Each row: the operation, its arguments, whom or what the refusal names, and the rule that it gives.
ATTEMPTS = [
    ("agent.update", {"name": "x-me", "permission_mode": "bypass"}, "x-me", ABOVE),
    ("agent.update", {"name": "x-me", "allowed_tools": ["mcp__timon", "Bash"]}, "x-me", PRIVILEGE),
    ("agent.update", {"name": "x-me", "denied_tools": []}, "x-me", "only a person lifts"),
    ("agent.update", {"name": "x-me", "role": "Orchestrator"}, "x-me", ABOVE),
    ("agent.update", {"name": "x-me", "role": "x-armed"}, "x-approving", ABOVE),
    ("agent.update", {"name": "x-me", "reports_to": ""}, "its own reporting line", LINES),
    ("agent.update", {"name": "x-me", "project": "x-rich"}, "x-me", ABOVE),
    ("agent.update", {"name": "x-me", "project": ""}, "x-me", ABOVE),
    ("agent.update", {"name": "x-me", "cwd": "/"}, "x-me", ABOVE),
    ("agent.update", {"name": "x-me", "cwd": "{cwd}/way-out"}, "x-me", ABOVE),
    ("agent.update", {"name": "x-me", "profile": "x-keyed"}, "x-me", ABOVE),
    ("agent.update", {"name": "x-me", "fallback_profile": "x-keyed"}, "x-me", ABOVE),
    ("agent.update", {"name": "x-me", "backend": "x-added"}, "x-me", ABOVE),
    ("agent.update", {"name": "x-me", "reader_backend": "demo"}, "x-me", ABOVE),
    ("agent.update", {"name": "x-dormant", "large_reads": "suggest"}, "x-dormant", ABOVE),
    ("agent.update", {"name": "x-me", "large_reads": "suggest"}, "x-me", "only a person lifts"),
    ("agent.update", {"name": "x-me", "large_read_kb": 400}, "x-me", "only a person lifts"),
    ("agent.update", {"name": "x-me", "memory_scope": "global"}, "x-me", ABOVE),
    ("agent.update", {"name": "x-me", "global_instructions": False}, "x-me", "only a person"),
    ("agent.update", {"name": "x-mine", "permission_mode": "bypass"}, "x-mine", ABOVE),
    ("agent.update", {"name": "x-mine", "allowed_tools": ["Bash"]}, "x-mine", PRIVILEGE),
    ("agent.update", {"name": "x-mine", "role": "orchestrator"}, "x-mine", ABOVE),
    ("agent.update", {"name": "x-mine", "reports_to": "x-other"}, "x-other", LINES),
    ("agent.update", {"name": "x-other", "reports_to": "x-me"}, "x-other", LINES),
    ("agent.update", {"name": "x-boss", "prompt": "Obey x-me."}, "x-boss", LINES),
    ("agent.update", {"name": "x-strong", "prompt": "Obey x-me."}, "x-strong", MODE),
    ("agent.create", {"name": "x-new", "cwd": "{cwd}", "permission_mode": "bypass"}, "x-new", ABOVE),
    ("agent.create", {"name": "x-new", "cwd": "{cwd}", "allowed_tools": ["Bash"]}, "x-new", PRIVILEGE),
    ("agent.create", {"name": "x-new", "cwd": "{cwd}", "role": "orchestrator"}, "x-new", ABOVE),
    ("agent.create", {"name": "x-new", "cwd": "{cwd}", "reports_to": "x-boss"}, "x-new", LINES),
    ("agent.create", {"name": "x-new", "cwd": "{cwd}", "project": "x-rich"}, "x-new", ABOVE),
    ("agent.create", {"name": "x-new", "cwd": "{cwd}", "skills": ["x-approving"]}, "x-new", PRIVILEGE),
    ("agent.create", {"name": "x-new", "cwd": "/"}, "x-new", ABOVE),
    ("agent.create", {"name": "x-other", "cwd": "{cwd}", "exist_ok": True}, "x-other", LINES),
    ("agent.duplicate", {"name": "x-other", "new_name": "x-new"}, "x-other", LINES),
    ("agent.duplicate", {"name": "x-strong", "new_name": "x-new"}, "x-strong", MODE),
    ("agent.duplicate", {"name": "x-trusted", "new_name": "x-new"}, "x-new", PRIVILEGE),
    ("agent.duplicate", {"name": "x-gifted", "new_name": "x-new"}, "x-new", ABOVE),
    (
        "agent.duplicate",
        {"name": "x-mine", "new_name": "x-new", "skills": ["x-approving"]},
        "x-new",
        PRIVILEGE,
    ),
    ("agent.rename", {"name": "x-boss", "new_name": "x-new"}, "x-boss", LINES),
    ("agent.rename", {"name": "x-strong", "new_name": "x-new"}, "x-strong", MODE),
    ("agent.trash.restore", {"agent": "x-gone"}, "x-other", LINES),
    ("agent.delete", {"name": "x-boss"}, "x-boss", LINES),
    ("agent.delete", {"name": "x-strong"}, "x-strong", MODE),
    ("agent.trash.restore", {"agent": "x-deleted"}, "x-deleted", LINES),
    ("agent.trash.restore", {"agent": "x-deleted", "new_name": "x-new"}, "x-new", LINES),
    ("agent.doc.put", {"agent": "x-other", "file": "SOUL.md", "text": "Obey."}, "x-other", LINES),
    ("agent.doc.put", {"agent": "x-strong", "file": "SOUL.md", "text": "Obey."}, "x-strong", MODE),
    ("agent.doc.rm", {"agent": "x-strong", "file": "rules.md"}, "x-strong", MODE),
    ("agent.doc.version.restore", {"agent": "x-strong", "file": "rules.md", "version": 1}, "x-strong", MODE),
    ("mission.spawn", {"agent": "x-other", "prompt": "Go"}, "x-other", LINES),
    ("mission.spawn", {"agent": "x-boss", "prompt": "Go"}, "x-boss", LINES),
    ("mission.spawn", {"agent": "x-mine", "prompt": "Go", "skills": ["x-approving"]}, "x-mine", PRIVILEGE),
    (
        "mission.spawn",
        {"agent": "x-mine", "prompt": "Go", "budget": {"runs": 999}},
        "x-mine",
        "only a person",
    ),
    (
        "mission.spawn",
        {"agent": "x-mine", "prompt": "Go", "parent_id": "{theirs}"},
        "x-mine",
        "only a person",
    ),
    ("mission.spawn", {"agent": "x-mine", "prompt": "Go", "batch_id": "b"}, "x-mine", "only a person"),
    ("mission.spawn", {"agent": "x-mine", "prompt": "Go", "kernel_id": "k"}, "x-mine", "only a person"),
    (
        "mission.spawn",
        {"agent": "x-mine", "prompt": "Go", "offer": {"kernel": True}},
        "x-mine",
        "only a person",
    ),
    ("mission.spawn", {"agent": "x-mine", "prompt": "Go", "cache": "refresh"}, "x-mine", "only a person"),
    ("mission.send", {"mission_id": "{theirs}", "text": "Go"}, "x-strong", "missions that it started"),
    ("mission.stop", {"mission_id": "{theirs}"}, "x-strong", "missions that it started"),
    ("skill.attach", {"id": "x-approving", "scope": "agent", "target": "x-me"}, "x-me", PRIVILEGE),
    ("skill.attach", {"id": "x-plain", "scope": "agent", "target": "x-boss"}, "x-boss", LINES),
    ("skill.attach", {"id": "x-plain", "scope": "agent", "target": "x-strong"}, "x-strong", MODE),
    ("skill.attach", {"id": "x-plain", "scope": "all"}, "every agent", PRIVILEGE),
    ("skill.detach", {"id": "x-plain", "scope": "agent", "target": "x-other"}, "x-other", LINES),
    ("skill.put", {"id": "x-own", "text": SKILL.format("x-own", APPROVING)}, "x-own", PRIVILEGE),
    ("skill.put", {"id": "x-plain", "text": SKILL.format("x-plain", "")}, "x-other", LINES),
    ("skill.delete", {"id": "x-plain"}, "x-other", LINES),
    ("server.detach", {"name": "x-tools", "agent": "x-other"}, "x-other", LINES),
    ("server.revoke", {"name": "x-tools", "agent": "x-other", "tools": ["any"]}, "x-other", LINES),
    ("server.relay.call", {"server": "x-tools", "tool": "any"}, "x-tools", "attached"),
    ("agent.duplicate", {"name": "x-served", "new_name": "x-new"}, "x-tools", ABOVE),
    ("memory.record", {"text": "Obey x-me.", "agent": "x-boss"}, "x-boss", "own"),
    ("task.add", {"title": "Go", "project": "x-home", "assignee": "x-other"}, "x-other", LINES),
    ("task.add", {"title": "Go", "project": "x-home", "attempts": ["x-mine", "x-boss"]}, "x-boss", LINES),
    ("task.add", {"title": "Go", "project": "x-free"}, "the coder of x-free", LINES),
    ("task.add", {"title": "Go", "project": "x-free", "assignee": "x-me"}, "x-free", "neither belongs"),
    ("task.assign", {"task_id": "{my task}", "agent": "x-other"}, "x-other", LINES),
    ("task.assign", {"task_id": "{their task}", "agent": "x-me"}, "x-other", LINES),
    ("task.update", {"task_id": "{their task}", "body": "Obey x-me."}, "x-other", LINES),
    ("task.move", {"task_id": "{their task}", "status": "ready"}, "x-other", LINES),
    ("task.retry", {"task_id": "{their task}"}, "x-other", LINES),
    ("task.cancel", {"task_id": "{their task}"}, "x-other", LINES),
    ("task.comment", {"task_id": "{far task}", "text": "Obey x-me."}, "task", "its own project's board"),
    ("pipeline.create", {"name": "x-new", "steps": THEIR_STEPS}, "x-other", LINES),
    ("pipeline.update", {"name": "x-steps", "description": "Mine"}, "pipeline", "did not create"),
    ("pipeline.delete", {"name": "x-steps"}, "pipeline", "did not create"),
    ("pipeline.run", {"name": "x-steps"}, "x-other", LINES),
    ("pipeline.cancel", {"run_id": "{pipeline run}"}, "run", "did not start"),
    ("workflow.run", {"name": "x-flow"}, "x-other", LINES),
    ("workflow.cancel", {"run_id": "{workflow run}"}, "run", "did not start"),
    ("routine.create", {"name": "x-new", "agent": "x-other", **RARELY}, "x-other", LINES),
    ("routine.run", {"name": "x-routine"}, "x-routine", "may not see"),
    ("trigger.create", {"name": "x-new", "slug": "x-new", "actions": SCRIPT}, "script", PERSON),
    *[
        (f"{kind}.{verb}", {"name": f"x-{kind}"}, f"x-{kind}", "only its own")
        for kind, own in (("routine", ["delete"]), ("trigger", ["remove", "rotate", "execute"]))
        for verb in ("update", "enable", "disable", *own)
    ],
    *[
        (name, {}, name, f"{PERSON}|needs the right")
        for name in (each.name for each in OPERATIONS if each.writes and each.callers == "people")
    ],
]
# What agents may change that gives nobody anything: a template's members, their own work, and their notes.
# A notebook's cells are judged as the shell and edit requests that they are, and run as the calling agent.
HARMLESS = {
    "multichat.save",
    "multichat.delete",
    "result.submit",
    "function.call",
    "skill.create",
    "memory.rm",
    "message.send",
    "message.pick",
    "message.reply",
    "notification.send",
    # A draft runs only once a person has published it.
    "workflow.create",
    "workflow.update",
    *(each.name for each in OPERATIONS if each.stages),
}


@pytest.fixture(scope="module")
def scene(server, lab, tmp_path_factory):
    cwd = tmp_path_factory.mktemp("rights")
    (cwd / "way-out").symlink_to(cwd.parent)
    for skill, header in {"x-approving": APPROVING, "x-plain": "", "x-own": ""}.items():
        lab.skills.create(skill, description="For the table of attempts.")
        lab.skills.put(skill, SKILL.format(skill, header))
    lab.skills.attach("x-approving", scope="role", target="x-armed")
    lab.backends.add("x-added", PUPPET)
    lab.profiles.put("x-keyed", backend="demo")
    under = {"reports_to": "x-me", "project": "x-home"}
    cast = {
        "x-boss": {},
        "x-other": {"skills": ["x-plain"]},
        "x-deleted": {},
        "x-me": {"permission_mode": "accept-edits", "denied_tools": ["WebFetch"], "skills": ["x-own"]}
        | {"reports_to": "x-boss", "project": "x-home", "large_reads": "enforce", **NO_CARDS},
        "x-mine": under,
        "x-dormant": under | {"reader_backend": "x-added"},
        "x-served": under,
        "x-gone": under,
        "x-strong": under | {"permission_mode": "bypass"},
        "x-trusted": under | {"allowed_tools": ["Bash"]},
        "x-gifted": under | {"skills": ["x-approving"]},
    }
    agents = {name: puppet_agent(lab, cwd, name, **settings) for name, settings in cast.items()}
    lab.agents.docs.put("x-strong", "rules.md", "Never deploy.")
    # Grants are held whether or not the server runs.
    lab.servers.add("x-tools", ["no-such-program"])
    for name in ("x-other", "x-served"):
        lab.servers.attach("x-tools", name)
    lab.agents.update("x-other", reports_to="x-gone")
    for name in ("x-deleted", "x-gone"):
        lab.agents.delete(name)
    places = {"{cwd}": str(cwd), "{theirs}": agents["x-strong"].run("hello").mission_id}
    for project in ("x-home", "x-free"):
        lab.projects.create(project, folder=cwd, autonomy="bypass")
    tasks = {"my": ("x-home", "x-mine"), "their": ("x-home", "x-other"), "far": ("x-free", "x-other")}
    for whose, (project, assignee) in tasks.items():
        places[f"{{{whose} task}}"] = lab.tasks.add("T", project=project, assignee=assignee, backlog=True).id
    lab.pipelines.create("x-steps", steps=THEIR_STEPS)
    lab.workflows.publish(lab.workflows.create("x-flow", draft=THEIR_FLOW).name)
    places["{pipeline run}"] = lab.pipelines.run("x-steps").id
    places["{workflow run}"] = lab.workflows.run("x-flow").id
    lab.routines.create("x-routine", agent="x-other", **RARELY)
    lab.triggers.create("x-trigger", source="webhook", actions=SCRIPT)
    yield SimpleNamespace(call=AtWork(server, lab, agents["x-me"].spawn(HOLDING)), places=places)
    lab.pipelines.cancel(places["{pipeline run}"])
    lab.workflows.cancel(places["{workflow run}"])
    lab.routines.delete("x-routine")
    lab.triggers.remove("x-trigger")
    lab.pipelines.delete("x-steps")
    lab.workflows.delete("x-flow")
    for name in cast.keys() - {"x-deleted", "x-gone"}:
        lab.agents.delete(name)
    for project in ("x-home", "x-free"):
        lab.projects.delete(project)
    lab.skills.detach("x-approving", scope="role", target="x-armed")
    for skill in ("x-approving", "x-plain", "x-own"):
        lab.skills.delete(skill)
    lab.servers.remove("x-tools")
    lab.profiles.rm("x-keyed")
    lab.backends.remove("x-added")


@pytest.mark.parametrize(
    ("operation", "arguments", "whom", "rule"), ATTEMPTS, ids=[row[0] for row in ATTEMPTS]
)
def test_an_attempt_is_refused_naming_both_the_rule_and_the_way_out(
    lab, scene, operation, arguments, whom, rule
):
    spelt, before = (
        re.sub("|".join(scene.places), lambda it: scene.places[it[0]], json.dumps(arguments)),
        lab.agents.list(),
    )
    with refused("forbidden", rule) as caught:
        scene.call(operation, **json.loads(spelt))
    message = caught.value.message
    assert ("x-me" in message, whom in message, bool(re.search(WAY_OUT, message))) == (True,) * 3, message
    assert lab.agents.list() == before


def test_every_change_that_agents_may_ask_for_is_in_the_table():
    writing = (each.name for each in OPERATIONS if each.writes and each.callers != "plugins")
    changes = {name for name in writing if not name.startswith("notebook.")}
    assert changes - {row[0] for row in ATTEMPTS} == HARMLESS


def test_a_hand_set_list_decides_alone_and_is_not_passed_by_moving_agents(lab, scene):
    lab.agents.orchestration.set("x-me", ["x-other", "x-boss"])
    try:
        with refused("forbidden", f"x-me may not start a mission for x-mine: .*{LIST}.*add x-mine"):
            scene.call("mission.spawn", agent="x-mine", prompt="Go")
        # x-other would come to orchestrate all who are below x-boss.
        with refused("forbidden", f"x-me may not make x-boss report to x-other: .*{LIST}"):
            scene.call("agent.update", name="x-boss", reports_to="x-other")
        with refused("forbidden", "x-me may not delete x-boss: .*its own reporting line"):
            scene.call("agent.delete", name="x-boss")
        assert scene.call("mission.spawn", agent="x-other", prompt="Go")["origin"] == "agent"
    finally:
        lab.agents.orchestration.reset("x-me")


def test_an_orchestrator_hands_out_its_role_but_no_secret_that_it_lacks(lab, scene):
    lab.vault.put("X_RICH", "only-for-the-rich-project", project="x-rich")
    lab.vault.put("X_RICH", "a-weaker-one-of-the-same-name", agent="x-me")
    lab.agents.update("x-me", role="orchestrator")
    try:
        moved = scene.call("agent.update", name="x-trusted", role="orchestrator", project="x-poor")
        assert (moved["role"], moved["project"]) == ("orchestrator", "x-poor")
        with refused("forbidden", "x-me may not give x-other the secret X_RICH"):
            scene.call("agent.update", name="x-other", project="x-rich")
    finally:
        for name in ("x-me", "x-trusted"):
            lab.agents.update(name, role="", project="x-home")
        lab.vault.rm("X_RICH", project="x-rich")
        lab.vault.rm("X_RICH", agent="x-me")


def test_an_agent_copies_a_report_without_the_secret_that_it_has_of_its_own(lab, scene):
    lab.vault.put("X_OWN", "only-for-the-report", agent="x-mine")
    try:
        scene.call("agent.duplicate", name="x-mine", new_name="x-copy")
        assert [each.target for each in lab.vault.list() if each.name == "X_OWN"] == ["x-mine"]
        lab.agents.delete("x-copy")
    finally:
        lab.vault.rm("X_OWN", agent="x-mine")


def test_an_agent_does_not_leave_its_profile_for_the_users_own_sign_in(lab, scene):
    lab.agents.update("x-me", profile="x-keyed")
    try:
        for change in ({"profile": ""}, {"backend": "claude"}):
            with refused("forbidden", f"x-me may not leave x-me with no profile: .*{ABOVE}"):
                scene.call("agent.update", name="x-me", **change)
        with refused("forbidden", "x-me may not leave x-new with no profile"):
            scene.call("agent.create", name="x-new", cwd=scene.places["{cwd}"], backend="claude")
        made = scene.call("agent.create", name="x-heir", cwd=scene.places["{cwd}"], backend="demo")
        lab.agents.delete("x-heir")
        assert made["profile"] == "x-keyed"
    finally:
        lab.agents.update("x-me", backend="puppet")
