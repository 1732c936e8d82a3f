from tests.support.boards import close, script
from tests.support.flows import reached
from tests.support.puppets import call, steps


def notes(shop, agent, start):
    """The notes about this shop, once there is one."""

    def found():
        inbox = shop.lab.messages.receive(agent=agent, limit=200)
        return [each.text for each in inbox if each.text.startswith(start) and shop.name in each.text]

    cursor = shop.lab.missions.events().cursor
    while not (texts := found()):
        batch = shop.lab.missions.events(after=cursor, timeout=50)
        assert batch.events
        cursor = batch.cursor
    return texts


def test_a_blocked_task_and_the_end_of_its_batch_each_send_one_recap(shop, lab, gate):
    main = lab.agents.main.get().name
    slow = shop.add("slow", code=[gate.step, close("Slow is done.")])
    blocked = shop.add("blocked", code=[call("task_block", reason="No key.")])
    shop.add("behind", {"after": [blocked.id]})
    [first] = notes(shop, main, "Recap from Timon. A task")
    assert "No key." in first and slow.id not in first

    gate.open()
    [last] = notes(shop, main, "Recap from Timon. A batch")
    assert "1 done, 1 still open" in last and "Slow is done." in last
    assert len(notes(shop, main, "Recap")) == 2


def test_work_on_the_demo_backend_does_not_wake_the_main_orchestrator(shop, lab):
    main = lab.agents.main.get().name
    lab.agents.update(shop.coder, backend="demo")
    trial = lab.tasks.add("A trial", project=shop.name, flow="code-self")
    assert trial.id in notes(shop, main, "Recap from Timon.")[0]

    lab.agents.update(shop.coder, backend="puppet")
    real = shop.add("real", code=[call("task_block", reason="No key.")])
    query = "select text from messages where agent = ? and contains(text, ?)"
    reached(lab, lambda: len(lab.sql(query, [main, real.id])))
    assert lab.sql(query, [main, trial.id]).empty


def test_an_orchestrator_is_sent_the_result_of_a_task_that_it_added_at_its_own_mode(shop, lab):
    lead = shop.hire("orchestrator", allowed_tools=["mcp__timon"])
    lab.agents.update(shop.coder, permission_mode="bypass")
    body = script(code=[close(f"For {shop.name}.")])
    reply = lab.agent(lead).run(steps(call("task_add", title="Handed down", body=body)))
    [task] = lab.tasks.list(project=shop.name)
    [mission] = shop.thread(shop.rest(task)).missions

    assert notes(shop, lead, "Your task") == [
        f"Your task “Handed down” ({task.id}) is done: For {shop.name}."
    ]
    assert (mission.started_by, mission.parent_id, mission.permission_mode) == (lead, reply.mission_id, "ask")
