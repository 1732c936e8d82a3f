import os

from standardwebhooks import Webhook

from tests.support.flows import reached, states, write_notebook
from tests.support.puppets import puppet_agent, said, steps, submit
from tests.support.receiver import receiving

NIGHTLY = """\
input:
  day: string
nodes:
  evaluate:
    kind: notebook
    path: evaluate.ipynb
    parameters: {{day: "{{{{input.day}}}}"}}
    outputs: {{accuracy: number}}
  judge:
    kind: agent
    agent: judge
    prompt: |
      Is {{{{evaluate.accuracy}}}} good enough?
      {judging}
    outputs: {{good: boolean}}
  is_good:
    kind: condition
    value: "{{{{judge.good}}}}"
  sign_off:
    kind: approval
    when: is_good
    title: Ship the model of {{{{input.day}}}}?
  ship:
    kind: webhook
    when: sign_off
    url: {url}
    body: {{accuracy: "{{{{evaluate.accuracy}}}}", by: "{{{{sign_off.by}}}}"}}
outputs:
  accuracy: "{{{{evaluate.accuracy}}}}"
"""
CUT_OFF = """\
nodes:
  call: {{kind: webhook, url: "{url}"}}
  ask: {{kind: approval, title: Still there}}
  chore: {{kind: task, type: todo, title: Only once}}
  again: {{kind: notebook, path: slow.ipynb, parameters: {{gate: again}}}}
  once: {{kind: notebook, path: slow.ipynb, parameters: {{gate: once}}, repeatable: false}}
"""


def test_a_kill_repeats_no_finished_node_and_each_that_it_cut_off_goes_on_in_its_own_way(own_server):
    server = own_server().start()
    lab, root = server.connect(), server.root
    puppet_agent(lab, root, "judge")
    for gate in ("judge", "again", "once"):
        os.mkfifo(root / gate)
    write_notebook(root / "evaluate.ipynb", "print(day, file=open('ran', 'a'), flush=True)\naccuracy = 0.93")
    write_notebook(root / "slow.ipynb", "open(gate).read()")
    judging = steps({"say": "Looking."}, {"hold": str(root / "judge")}, submit({"good": True}))
    with receiving() as hook, receiving() as slow_hook:
        lab.workflows.create("nightly", draft=NIGHTLY.format(judging=judging, url=hook.url))
        lab.workflows.create("cut", draft=CUT_OFF.format(url=slow_hook.url))
        secret = lab.workflows.publish("nightly").secret
        assert lab.workflows.publish("nightly").secret is None
        lab.workflows.publish("cut")
        lab.pipelines.create("chores", steps=[{"id": "one", "type": "todo", "prompt": "Do it"}])
        slow_hook.answers.append(None)
        cut, chores = lab.workflows.run("cut"), lab.pipelines.run("chores")
        action = {"type": "workflow", "workflow": "nightly", "input": {"day": "{weekday}"}}
        lab.triggers.create("Each night", cron="0 2 29 2 *", actions=[action])
        lab.triggers.execute("Each night", payload={"weekday": "Monday"})

        [mission] = reached(
            lab, lambda: [it for it in lab.missions.list(agent="judge") if it.state == "working"]
        )
        said(lab, mission, "Looking.")
        with (root / "judge").open("w"), (root / "again").open("w"), (root / "once").open("w"):
            _, unanswered, _ = slow_hook.calls.get(timeout=50)
            server.kill()
            for gate in ("judge", "again", "once"):
                (root / gate).unlink()
                (root / gate).touch()
        server.start()

        [nightly] = lab.workflows.runs("nightly")
        run = lab.workflows.wait(nightly.id)
        assert (run.status, run.detail) == ("waiting", "sign_off: Ship the model of Monday?")
        assert ([each.turn for each in lab.missions.list(agent="judge")], hook.calls.qsize()) == ([2], 0)
        assert "<outside>0.93</outside>" in run.node("judge").input["prompt"]
        lab.workflows.approve(run.id)
        assert lab.workflows.wait(run.id).outputs == {"accuracy": 0.93}
        [(_, headers, body)] = hook.calls.queue
        assert Webhook(secret).verify(body, headers) == {"accuracy": 0.93, "by": "user"}
        assert (root / "ran").read_text() == "Monday\n"

        cut = lab.workflows.wait(cut.id)
        assert list(states(cut).values()) == ["done", "waiting", "waiting", "done", "failed"]
        assert "not `repeatable`" in cut.node("once").detail
        [(_, repeated, _)] = slow_hook.calls.queue
        assert repeated["webhook-id"] == unanswered["webhook-id"]
        assert sorted(each.title for each in lab.tasks.list()) == ["Only once", "chores: one"]
        assert [each.title for each in lab.notifications.list()].count("cut waits for your approval") == 1
        lab.tasks.move(chores.steps[0].task_id, "done")
        assert lab.pipelines.run_status(chores.id).status == "done"
    server.stop()
    kept = [*server.home.glob(".store/*"), server.log]
    assert not any(secret.encode() in each.read_bytes() for each in kept if each.is_file())
