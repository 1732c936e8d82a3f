import json
import sys

import pytest

from tests.daemon.kanban.planning import proposed, todo
from tests.support.boards import close, run, script, write
from tests.support.errors import refused
from tests.support.puppets import plan, quiet_main, steps, turn_reached
from timon_lab.client.watchers import TextWatcher

MENU = {"key": "menu", "title": "Write the menu", "body": script(code=[write("menu.txt", "tea"), close()])}
PRINT = {
    "title": "Print the menu",
    "body": script(code=[run("cp menu.txt printed.txt"), close("Printed.")]),
    "after": ["Menu"],
}


@pytest.fixture
def lead(shop, lab, request):
    if getattr(request, "param", None) == "main":
        yield lab.agent(lab.agents.update(lab.agents.main.get().name, backend="puppet").name)
        quiet_main(lab)
    else:
        yield lab.agent(shop.hire("orchestrator"))


@pytest.mark.parametrize("lead", ["main", "another"], indirect=True)
def test_an_orchestrator_turns_a_request_into_a_plan_the_tasks_run_and_one_recap_wakes_it(shop, lab, lead):
    mission, card = proposed(lead, plan(shop.name.upper(), PRINT, MENU, summary="A menu."))
    assert (card.kind, card.title) == ("plan", f"2 tasks for {shop.name}: Print the menu; Write the menu")
    assert (mission.state, lab.tasks.list(project=shop.name)) == ("waiting", [])

    second, first = lab.requests.answer(card.id, " Accept").plan.task_ids
    with refused("conflict", "no longer open"):
        lab.requests.answer(card.id, "accept")
    printing = shop.rest(lab.tasks.get(second))
    assert (shop.folder / "printed.txt").read_text() == "tea"
    assert (printing.after, printing.creator) == ([first], lead.name)

    turn_reached(lab, mission, 2)
    [_, recap] = shop.told(mission.id)
    assert "has ended: 2 done" in recap and first in recap and "Printed." in recap
    result, _ = json.JSONDecoder().raw_decode(shop.said(mission.id))
    assert result["tasks"] == {second: "Print the menu", first: "Write the menu"}
    assert (result["changes"], "end your turn" in result["next_step"]) == ([], True)
    assert {each.parent_id for each in shop.thread(printing).missions} == {mission.id}
    woken = (
        "SELECT count(*) AS n FROM messages WHERE agent = ? AND starts_with(text, 'Recap') AND text LIKE ?"
    )
    assert lab.sql(woken, [lead.name, f"%{shop.name}%"]).n[0] == 1


def test_a_bad_edit_adds_nothing_and_the_agent_is_told_of_a_good_one(shop, lab, lead, server):
    existing = lab.tasks.add("Older", type="todo", project=shop.name)
    mission, card = proposed(lead, plan(shop.name, todo("a"), todo("b", "a", existing.id), todo("c")))
    a, b, _ = card.plan.tasks
    for tasks, code, fault in [
        ([a, b, {"title": "D", "assignee": "nobody"}], "not_found", "Task 3, “D”: .*nobody"),
        ([todo("a", "b"), b], "invalid", "cycle"),
        ([b], "invalid", "comes after 'a'"),
        ([], "invalid", "at least one"),
    ]:
        with refused(code, fault):
            lab.requests.answer(card.id, "accept", tasks=tasks)
    with refused("invalid", "accept, reject"):
        lab.requests.answer(card.id, "allow")
    with refused("invalid", "only with accepting"):
        lab.requests.answer(card.id, "reject", tasks=[a])
    assert (len(lab.tasks.list(project=shop.name)), mission.requests()) == (1, [card])

    edited = json.dumps([todo("a", title="First"), b.model_dump(), {"title": "D", "type": "todo"}])
    server.cli("request", "answer", card.id, "accept", "--tasks", edited, "--note", "No hurry.")
    result = json.loads(mission.wait(timeout=50).text)
    assert result["changes"] == ["Removed “C”", 'Changed “A”: title = "First"', 'Added “D”: type = "todo"']
    first, second, third = map(lab.tasks.get, result["tasks"])
    assert [first.title, second.after, result["note"]] == ["First", [first.id, existing.id], "No hurry."]
    assert first.batch_id == third.batch_id != existing.batch_id


def test_a_bad_plan_is_refused_before_any_card(shop, lab):
    reviewer = shop.hire("reviewer")
    grouped = [{"key": "a", "group": "g"}, {"key": "b", "after": ["a"]}, {"group": "g", "after": ["b"]}]
    faults = [
        (plan(shop.name, todo("a", "b"), todo("b", "a")), "cycle: “A” → “B” → “A”"),
        (plan(shop.name, *({"title": "T", **each} for each in grouped)), "A group is merged whole"),
        (plan("nowhere", todo("a")), "nowhere"),
        (plan(shop.name, todo("a"), todo("A")), "Two tasks have the key"),
        (plan(shop.name, todo("a", depends_on=["b"])), "has no 'depends_on'"),
        (plan(shop.name, *(todo(f"t{n}") for n in range(51))), "at most 50"),
        (plan(shop.name, MENU | {"assignee": reviewer}), f"{shop.coder} may not assign a task to {reviewer}"),
    ]
    mission = lab.agent(shop.coder).spawn(steps(*(it for step, _ in faults for it in (step, {"say": "|"}))))
    answers = mission.wait(timeout=50).text.split("|")
    for (_, fault), answer in zip(faults, answers[:-1], strict=True):
        assert fault in answer
    assert "forbidden" in answers[-2] and "reporting lines" in answers[-2]
    assert not [part for part in lab.missions.transcript(mission.id).parts if part.kind == "request"]


def test_a_plan_is_rejected_with_a_note_declined_unattended_and_taken_by_a_handler(shop, lab, lead, capsys):
    asking = steps(plan(shop.name, todo("a"), todo("b", "a"), todo("c", "b")))
    rejected = json.loads(lead.run(asking, on_request=lambda card: ("reject", "Too many.")).text)
    assert (rejected["answer"], rejected["note"]) == ("reject", "Too many.")
    assert "unattended" in json.loads(lead.run(asking).text)["next_step"]
    assert f"Declined: 3 tasks for {shop.name}: A; B; C. Nobody is there" in capsys.readouterr().err
    assert lab.tasks.list(project=shop.name) == []

    reply = lead.run(asking, on_request=lambda card: card.plan.without("b"))
    a, c = json.loads(reply.text)["tasks"]
    assert lab.tasks.get(c).after == [a]
    assert "2. C (todo, after 1)" in lab.missions.export(reply.mission_id).text


def test_in_a_terminal_the_plan_is_shown_and_tasks_are_left_out_by_number(
    shop, lab, lead, capsys, monkeypatch
):
    typed = iter(["w 9", "w 1 2 3", "W 2"])
    monkeypatch.setattr("builtins.input", lambda: next(typed))
    watcher = TextWatcher(None, sys.stderr, attended=True)
    asking = steps(plan(shop.name, todo("a", body="Do it."), todo("b", "a"), todo("c", "b")))
    assert list(json.loads(lead.run(asking, on_request=watcher.ask).text)["tasks"].values()) == ["A", "C"]
    shown = capsys.readouterr().err
    assert "1. A (todo)\n   Do it.\n2. B (todo, after 1)" in shown and shown.count("leave at least one") == 2
