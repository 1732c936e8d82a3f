import asyncio
import os
from pathlib import Path

from tests.support.boards import close, script, verdict, write
from tests.support.errors import refused
from tests.support.puppets import call, steps
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.kanban.mentions import mentioned_names


def comments(shop, task):
    return [(each.author, each.text) for each in shop.thread(task).comments if each.kind == "comment"]


def test_a_comment_reaches_the_agent_at_work_and_no_other_mission_can_be_woken(shop, lab, gate):
    task = shop.add(review=[gate.step, verdict()])
    gate.reached()
    coding, reviewing = shop.thread(task).missions
    lab.tasks.comment(task.id, "Mind the tax.")
    with refused("conflict", "has moved on from this mission"):
        lab.missions.send(coding.id, "One more thing.")
    gate.open()
    shop.rest(task)
    assert shop.told(reviewing.id)[1] == "user commented on the task:\nMind the tax."


def test_line_comments_send_the_task_back_to_its_coder_from_a_running_review(shop, lab, gate):
    task = shop.add(code_2=[write("b.txt", "b"), close()], review_1=[gate.step])
    gate.reached()
    line = {"path": "Add a file.txt", "line": 1, "quote": "Add a file", "text": "Say what it is for."}
    with refused("invalid", "Say what should change"):
        lab.tasks.request_changes(task.id, " ")
    lab.tasks.request_changes(task.id, lines=[line])
    task = shop.rest(task)

    assert (
        "Add a file.txt, line 1:\n```\nAdd a file\n```\nSay what it is for." in shop.told(task.mission_id)[1]
    )
    reviews = lab.sql("select * from reviews where task_id = ? order by round", [task.id]).fillna("")
    assert reviews[["round", "verdict", "person"]].values.tolist() == [
        [1, "changes_requested", "user"],
        [2, "pass", ""],
    ]
    with refused("conflict", "between the start of the work and its merge"):
        lab.tasks.request_changes(task.id, "Too late.")


def test_a_person_can_talk_a_blocked_tasks_agent_through_to_the_end(shop, lab):
    task = shop.rest(shop.add(code=[write("a.txt", "a")]), "blocked")
    lab.missions.send(task.mission_id, steps(close("At last.")))
    assert shop.reach(task, lambda it: it.status == "done").result == "At last."


def test_a_mention_is_answered_as_a_comment_and_a_chain_stops_after_three(shop, lab):
    ping, pong = shop.hire("analyst", "ping"), shop.hire("analyst", "pong", permission_mode="bypass")
    says = {ping: [{"say": f"@{pong} and @{ping}?"}], pong: [{"say": f"Ask @{ping}."}]}
    body = script(**says)
    task = lab.tasks.add("Talk", body=body, type="todo", project=shop.name)
    lab.tasks.comment(task.id, f"Well, @{ping.upper()}.")
    shop.reach(task, lambda _: any("No one was woken" in it.text for it in shop.thread(task).comments))

    assert [author for author, _ in comments(shop, task)] == ["user", ping, pong, ping]
    missions = shop.thread(task).missions
    assert [(each.agent, each.stage, each.permission_mode) for each in missions] == [
        (ping, "mention", "ask"),
        (pong, "mention", "plan"),
        (ping, "mention", "plan"),
    ]


def test_a_name_in_code_or_in_an_address_is_no_mention():
    text = "@a, (@B.c) me@d.org `@e`\n```\n@f\n```\nsee x/@g @a"
    assert mentioned_names(text) == ["a", "b.c"]


def test_a_comment_is_still_told_after_a_mission_could_not_be_started(shop, lab):
    lab.agents.stages.prompts.put(shop.coder, "code", text="Code.")
    (prompt := Path(lab.agents.get(shop.coder).folder, "prompts", "code.md")).write_text("")
    task = shop.add(options={"backlog": True}, code=[close()])
    lab.tasks.comment(task.id, "Use tabs.")
    lab.tasks.move(task.id, "ready")
    assert "code.md" in shop.rest(task, "blocked").blocked_reason
    prompt.write_text("Code.")
    lab.tasks.retry(task.id, note="Mended.")
    [told] = shop.told(shop.rest(task).mission_id)
    assert "Use tabs." in told and "Mended." in told


def test_a_comment_on_another_task_does_not_stand_for_the_answer_to_a_mention(shop, lab):
    lab.agents.update(shop.coder, permission_mode="bypass")
    other = shop.add("other", {"backlog": True})
    aside = call("task_comment", task_id=other.id, text="See the first.")
    task = shop.add("first", {"backlog": True}, mention=[aside, {"say": "It is fine."}])
    lab.tasks.comment(task.id, f"@{shop.coder}, is it fine?")
    shop.reach(task, lambda _: shop.thread(task).missions[0].state == "closed")
    assert comments(shop, other) == [(shop.coder, "See the first.")]
    assert comments(shop, task)[-1][1].endswith("It is fine.")


def wait_for_row(home, query):
    async def found():
        async with asyncio.timeout(50):
            events = (around := home.daemon.missions.around).events
            while (cursor := events.cursor) and not await around.store.rows(query):
                await events.read(cursor, lambda _: True, 50)

    home.run(found())


def test_a_comment_made_while_the_mission_starts_reaches_it_once(home, monkeypatch):
    kanban, prompts = home.daemon.kanban, home.daemon.missions.around.prompts
    build, commenting = prompts.build, asyncio.Queue()

    async def comment_meanwhile(*arguments, **options):
        [task] = kanban.board.open.values()
        commenting.put_nowait(asyncio.ensure_future(kanban.mentions.comment(Principal.user(), task, "Tabs.")))
        await kanban.board.until(lambda: task.comments)
        await kanban.board.commit()
        return await build(*arguments, **options)

    async def commented():
        await (await commenting.get())

    monkeypatch.setattr(prompts, "build", comment_meanwhile)
    body = script(research=[{"hold": "cancel"}], restart=[{"hold": "cancel"}])
    task = home("task.add", title="Look", type="research", assignee="worker", body=body)
    home.run(commented())
    wait_for_row(home, "FROM store.turns")
    [mission] = home("task.thread", task_id=task.id).missions
    assert [each.text for each in mission.queued] == ["user commented on the task:\nTabs."]

    # A restart drops the queue, so the message that goes on repeats it.
    wait_for_row(home.reopen(), "FROM store.parts WHERE turn = 3")
    told = [it.text for it in home("mission.transcript", mission_id=mission.id).parts if it.kind == "user"]
    assert [each.count("Tabs.") for each in told] == [0, 1, 1] and "Timon was restarted" in told[2]


def test_a_comment_queued_behind_a_turn_that_fails_goes_with_the_retry(home, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    body = script(research=[{"hold": str(pipe)}, {"exit": 1}])
    task = home("task.add", title="Look", type="research", assignee="worker", body=body)
    wait_for_row(home, "FROM store.turns")
    home("task.comment", task_id=task.id, text="Tabs.")
    home.run(asyncio.to_thread(pipe.write_text, ""))
    assert home("task.wait", task_id=task.id, timeout=50).status == "blocked"
    home("task.retry", task_id=task.id)
    wait_for_row(home, "FROM store.parts WHERE turn = 3 AND text LIKE '%Tabs.%'")


def test_a_mention_that_a_restart_cuts_off_says_so_once(home):
    task = home("task.add", title="Talk", type="todo", body=script(mention=[{"hold": "cancel"}]))
    home("task.comment", task_id=task.id, text="Well, @worker?")
    wait_for_row(home.reopen(), "FROM store.task_comments OFFSET 1")
    said = [each.text for each in home.reopen()("task.thread", task_id=task.id).comments]
    assert said == ["Well, @worker?", "worker did not answer. Timon was restarted, so ask again."]


def test_an_answer_that_a_crash_kept_from_the_thread_is_posted_once(home, monkeypatch):
    monkeypatch.setattr(home.daemon.kanban.mentions, "_follow", lambda *_: asyncio.sleep(0))
    task = home("task.add", title="Talk", type="todo", body=script(mention=[{"say": "Very well."}]))
    home("task.comment", task_id=task.id, text="Well, @worker?")
    home.finish(*home("task.thread", task_id=task.id).missions)
    assert len(home("task.thread", task_id=task.id).comments) == 1
    wait_for_row(home.reopen(), "FROM store.task_comments OFFSET 1")
    said = [(each.author, each.text) for each in home.reopen()("task.thread", task_id=task.id).comments]
    assert said == [("user", "Well, @worker?"), ("worker", "Very well.")]
