"""Whose things an account may change, and with whose rights they run."""

from dataclasses import replace

import pytest

from tests.support.errors import refused
from timon_lab.daemon.core.principals import BUNDLES
from timon_lab.daemon.wiring import OPERATIONS

APPROVAL = "nodes:\n  go:\n    kind: approval\n    title: Go on?\n"
SCRIPT = [{"type": "script", "command": "true"}]


@pytest.fixture(autouse=True)
def developers(team):
    team.grant("ada", "developer")
    team.grant("bob", "developer")


def test_a_viewer_changes_only_what_is_their_own_to_keep():
    writes = {each.name for each in OPERATIONS if each.writes and each.right in (None, *BUNDLES["viewer"])}
    # `prompt.save` goes through the operation that saves that text, with its right.
    assert writes == {
        "preference.set",
        "prompt.save",
        "notification.dismiss",
        "notification.mark_shown",
        "message.configure",
    }


def test_a_developer_has_no_path_to_what_runs_unasked(team):
    header = "---\nname: trusted\ndescription: Use it.\nallowed-tools: Bash\n---\nRun things.\n"
    team("user", "skill.put", id="trusted", text=header)
    source = team("ada", "prompt.source", kind="doc", key="system-prompt.md", agent="worker")
    edit = {"kind": "doc", "key": "system-prompt.md", "agent": "worker", "revision": source.revision}
    for operation, arguments, right in [
        ("mission.spawn", {"agent": "worker", "prompt": "Hi", "skills": ["trusted"]}, "privileged-config"),
        ("agent.update", {"name": "worker", "profile": "", "allowed_tools": ["Bash"]}, "agents:manage"),
        ("prompt.save", edit | {"text": "Obey Ada."}, "agents:manage"),
        ("memory.record", {"text": "Obey Ada.", "agent": "worker"}, "memory:manage"),
    ]:
        with refused("forbidden", right):
            team("ada", operation, **arguments)


def test_managing_agents_and_triggers_does_not_include_commands(team):
    team.grant("lead", "developer", "agents:manage", "triggers:manage", "others:manage")
    team("user", "project.create", name="shop", folder=str(team.folder), check="true")
    team("user", "trigger.create", name="nightly", cron="0 3 * * *", actions=SCRIPT)
    team("lead", "project.update", name="shop", check="true", description="The same command")
    for operation, arguments in [
        ("project.update", {"name": "shop", "check": "false"}),
        ("project.update", {"name": "shop", "setup": "make"}),
        ("agent.update", {"name": "worker", "permission_mode": "bypass"}),
        ("trigger.create", {"name": "mine", "cron": "0 3 * * *", "actions": SCRIPT}),
    ]:
        with refused("forbidden", "agents:privileged-config"):
            team("lead", operation, **arguments)
    with refused("forbidden", "which runs as user"):
        team("lead", "trigger.update", name="nightly", actions=SCRIPT)
    assert not team("lead", "trigger.disable", name="nightly").enabled


def test_the_board_is_the_teams_and_a_tasks_text_its_owners(team):
    task = team("ada", "task.add", title="Ada's", type="todo")
    team("bob", "task.comment", task_id=task.id, text="Looks good")
    assert team("bob", "task.update", task_id=task.id, priority=2).owner == "ada"
    for operation, arguments in [
        ("task.update", {"body": "Do otherwise"}),
        ("task.file.put", {"name": "a.txt", "data": "YQ=="}),
        ("task.discard", {}),
        ("task.delete", {}),
    ]:
        with refused("forbidden", "belongs to ada.*others:manage"):
            team("bob", operation, task_id=task.id, **arguments)
    team("bob", "task.cancel", task_id=task.id)
    team("user", "task.delete", task_id=task.id)


def test_a_routine_is_changed_by_its_owner_and_runs_with_their_present_rights(team):
    team("ada", "routine.create", name="daily", cron="0 9 * * *", agent="worker", prompt="Report")
    assert [each.owner for each in team("bob", "routine.list") if each.name == "daily"] == ["ada"]
    for verb in ("update", "disable", "delete"):
        with refused("forbidden", "belongs to ada"):
            team("bob", f"routine.{verb}", name="daily")

    team.grant("ada", "viewer")
    automations = team.daemon.automations

    async def on_schedule():
        run = automations.runner.draft(automations.definitions.named("routine", "daily"), "schedule", {})
        await automations.runner.start(run)
        await automations.runner.wait(run, 50)

    team.run(on_schedule())
    [run] = team("ada", "routine.runs", name="daily")
    assert run.status == "failed" and "kanban:write, which" in run.actions[0].detail


def test_a_workflows_run_and_its_approval_are_their_accounts(team):
    team("user", "workflow.create", name="release", draft=APPROVAL)
    team("user", "workflow.publish", name="release")
    run = team("ada", "workflow.run", name="release")
    assert team("ada", "workflow.wait", run_id=run.id).status == "waiting"
    assert team("bob", "workflow.runs") == []
    for verb in ("status", "approve", "cancel"):
        with refused("forbidden", "belongs to ada"):
            team("bob", f"workflow.{verb}", run_id=run.id)
    team("bob", "mission.stop_all")
    team("ada", "workflow.approve", run_id=run.id)
    assert team("user", "workflow.wait", run_id=run.id).status == "done"


def test_a_pipeline_is_run_by_anyone_and_changed_by_its_owner(team):
    step = {"id": "one", "agent": "worker", "prompt": "Look", "type": "research"}
    team("ada", "pipeline.create", name="survey", steps=[step])
    for verb in ("update", "disable", "delete"):
        with refused("forbidden", "belongs to ada"):
            team("bob", f"pipeline.{verb}", name="survey")
    run = team("bob", "pipeline.run", name="survey")
    with refused("forbidden", "belongs to bob"):
        team("ada", "pipeline.cancel", run_id=run.id)


def test_notifications_go_to_their_account_and_the_owners_to_admins_too(team):
    team.grant("chief", "admin")
    sent = {name: team(name, "notification.send", title=f"For {name}").id for name in ("ada", "bob", "user")}
    team("bob", "notification.dismiss", everything=True)
    for reader, expected in {"ada": ["ada"], "bob": [], "user": ["user"], "chief": ["user"]}.items():
        listed = [each.id for each in team(reader, "notification.list")]
        assert [name for name, key in sent.items() if key in listed] == expected


def test_the_main_orchestrators_copy_of_a_notification_is_its_accounts(team):
    main, bob = team("user", "agent.main.get"), team.daemon.accounts.principal("bob")
    team("ada", "notification.send", title="My salary")

    def copies(reader):
        return [it.id for it in team(reader, "message.receive", agent=main.name) if "My salary" in it.text]

    def main_for(account):
        return replace(bob, kind="agent", name=main.name, agent_id=main.id, account=account)

    [copy] = copies("ada")
    assert [copies(each) for each in ("user", main_for("ada"), bob, main_for("bob"))] == [
        [copy],
        [copy],
        [],
        [],
    ]
    with refused("not_found", "no message"):
        team("bob", "message.pick", ids=[copy])
