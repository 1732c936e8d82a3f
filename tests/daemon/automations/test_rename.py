import json

import pytest

from tests.daemon.agents.at_work import NO_CARDS, ask
from tests.support.boards import close, script
from tests.support.puppets import call, steps
from timon_lab.daemon.automations import filters
from timon_lab.model.automations import TriggerFilter

NOTIFY = [{"type": "notify", "title": "Seen"}]


@pytest.mark.parametrize(
    ("op", "value", "outcome"),
    [
        ("equals", "shop.coder", "mall.dev"),
        ("contains", "Shop.Coder", "mall.dev"),
        ("regex", "^shop.coder$", r"^mall\.dev$"),
        ("regex", r"^shop\.coder$", r"^mall\.dev$"),
        ("regex", r"^shop\.", "check"),
        ("regex", r"^(shop\.coder|other)$", "check"),
        ("regex", r"by \bshop\.coder\b today", "check"),
        ("regex", "dev$", "check"),
        ("contains", "coder", "check"),
        ("equals", "shop.coder is done", "check"),
        ("equals", "shop.coder2", None),
        ("regex", "^reviewer$", None),
    ],
)
def test_a_filter_is_rewritten_reported_or_left(op, value, outcome):
    each, names = TriggerFilter(field="a", op=op, value=value), ("shop.coder", "mall.dev")
    rewritten = filters.renamed(each, *names)
    assert (rewritten.value if rewritten else "check" if filters.may_match(each, *names) else None) == outcome


def test_one_of_everything_follows_a_rename(lab, new_agent, name, tmp_path):
    old, new, work = f"{name}.old", f"{name}.new", script(research=[close("Followed.")])
    agent = new_agent(name=old, **NO_CARDS)
    report = new_agent(reports_to=old)
    lab.agents.docs.put(old, "SOUL.md", "Calm.")
    lab.memory.record("A note", agent=old)
    lab.vault.put("RENAMED", "kept-through-a-rename", agent=old)
    lab.projects.create(name, folder=tmp_path, pinned={"analyst": old})
    lab.columns.add(name, "QA", agent=old)
    lab.teams.create(name, [old, report.name])
    lab.poles.create(name, lead=old)
    lab.multichats.save(name, [old])
    lab.messages.send(old, "For you")
    waiting = lab.tasks.add("Later", type="research", assignee=old, backlog=True)
    lab.routines.create(name, agent=old, cron="0 0 29 2 *", prompt=work)
    lab.pipelines.create(name, steps=[{"id": "a", "agent": old, "prompt": work}])
    draft = "nodes:\n  ask:\n    kind: agent\n    agent: {}\n    prompt: Hello\n"
    lab.workflows.publish(lab.workflows.create(name, draft=draft.format(old)).name)
    spelled = [
        {"field": "task.assignee", "value": old},
        {"field": "task.creator", "op": "regex", "value": f"^{old}$"},
        {"field": "task.project", "value": old},
    ]
    task = {"type": "task", "title": "Go", "agent": old, "backlog": True}
    lab.triggers.create(name, event="task.cancelled", filters=spelled, actions=[task])
    loose = [{"field": "by", "op": "regex", "value": r"\.old$"}]
    lab.triggers.create(f"{name} loose", source="webhook", filters=loose, actions=NOTIFY)
    own = {"name": f"{name} own", "agent": report.name, "cron": "0 0 29 2 *", "prompt": work}
    tools = [call("message_send", to=report.name, text="From me"), call("routine_create", **own)]
    chat = agent.spawn(steps(*tools, call("routine_run", name=own["name"]), {"usage": [70, 7]}))
    chat.wait()
    handed = lab.tasks.wait(lab.routines.runs(own["name"])[0].task_id)
    folder = agent.info().folder

    renamed = lab.agents.rename(old, new)

    assert (renamed.folder, lab.agents.docs.get(new, "SOUL.md").text.strip()) == (folder, "Calm.")
    assert renamed.triggers_to_check == [f"{name} loose"]
    assert f"Check the filters of the trigger “{name} loose”" in [it.title for it in lab.notifications.list()]
    assert lab.triggers.get(f"{name} loose").filters[0].value == r"\.old$"
    trigger = lab.triggers.get(name)
    assert [each.value for each in trigger.filters] == [new, f"^{name}\\.new$", old]
    assert [each.text for each in lab.memory.search(agent=new)] == ["A note"]
    assert lab.workflows.get(name).draft == draft.format(new)
    metrics = lab.sql("select agent from missions where id = ? and input_tokens >= 70", [chat.id])
    runs = lab.sql("select started_by from automation_runs where task_id = ?", [handed.id])
    names = {
        "mission": chat.info().agent,
        "open chat": json.loads(ask(chat, call("whoami")))["name"],
        "mission that it led to": lab.missions.get(handed.mission_id).started_by,
        "metrics": metrics.agent[0],
        "task": lab.tasks.get(waiting.id).assignee,
        "task that it added": lab.tasks.get(handed.id).creator,
        "routine": lab.routines.get(name).agent,
        "its own routine": lab.routines.get(own["name"]).creator,
        "run that it asked for": lab.routines.runs(own["name"])[0].started_by,
        "that run in SQL": runs.started_by[0],
        "trigger": trigger.actions[0].agent,
        "message to it": lab.messages.receive(new)[-1].to,
        "message from it": lab.messages.receive(report.name)[0].sender,
        "secret": next(each.target for each in lab.vault.list() if each.name == "RENAMED"),
        "project role": lab.projects.get(name).pinned["analyst"],
        "column": lab.columns.list(name)[0].agent,
        "reporting line": report.info().reports_to,
        "team": next(each for each in lab.teams.get(name).agents if each != report.name),
        "pole": lab.poles.get(name).lead,
        "pipeline": lab.pipelines.get(name).steps[0].agent,
        "template": next(each.agents[0] for each in lab.multichats.list() if each.name == name),
    }
    assert names == dict.fromkeys(names, new)
    assert lab.agents.references(new).automations == [name, own["name"], name]

    # They still reach it, though another agent has its old name now.
    new_agent(name=old)
    assert lab.tasks.get(lab.triggers.execute(name, force=True).task_id).assignee == new
    assert lab.tasks.wait(lab.routines.run(name).task_id).assignee == new
    assert lab.workflows.wait(lab.workflows.run(name).id).status == "done"
    assert lab.missions.list(agent=old) == []

    for each in lab.tasks.list(agent=new, status="backlog"):
        lab.tasks.cancel(each.id)
    for kind in (lab.workflows, lab.pipelines, lab.teams, lab.poles, lab.multichats, lab.projects):
        kind.delete(name)
    lab.vault.rm("RENAMED", agent=new)
