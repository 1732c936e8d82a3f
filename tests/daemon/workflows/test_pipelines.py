import json

import pytest

from tests.support.errors import refused
from tests.support.puppets import call, steps


def step(name, *deps_on, **more):
    return {"id": name, "prompt": "Do it", "type": "todo", "deps_on": list(deps_on), **more}


@pytest.mark.parametrize(
    ("listed", "code", "why"),
    [
        ([], "invalid", "1 to 25 steps"),
        ([step(f"s{n}") for n in range(26)], "invalid", "not 26"),
        ([step("a", "b"), step("b", "a")], "invalid", "cycle: a → b → a"),
        ([step("first"), step("b", "frist")], "invalid", "Did you mean 'first'"),
        ([step("a"), step("A")], "invalid", "Two steps"),
        ([step("a", prompt="{{steps.b}}")], "invalid", "only {{input.name}} is filled"),
        ([step("a", agent="nobody", type="research")], "not_found", "no agent named"),
        ([step("a", depends_on=["b"])], "invalid", "depends_on"),
    ],
)
def test_steps_that_cannot_run_are_refused(lab, listed, code, why):
    with refused(code, why):
        lab.pipelines.create("refused", steps=listed)


def test_a_step_is_given_the_input_as_data_and_the_results_before_it(lab, agent, tmp_path):
    def prompt(text, result):
        return f"{text}\n" + steps({"keep": str(tmp_path / result)}, call("task_close", result=result))

    own = {"agent": agent.name, "type": "research"}
    listed = [
        step("write", "Read", prompt=prompt("Write", "written"), **own),
        step("read", prompt=prompt("Read {{input.topic}} for {{ input.who.name }}", "three-papers"), **own),
    ]
    name = lab.pipelines.create(agent.name, steps=listed).name
    renamed = lab.agents.rename(agent.name, f"{agent.name}-2").name
    assert [(each.agent, each.deps_on) for each in lab.pipelines.get(name).steps] == [
        (renamed, ["read"]),
        (renamed, []),
    ]
    assert lab.pipelines.get(name).input_keys == ["topic", "who"]
    with refused("invalid", "Give: who.name"):
        lab.pipelines.run(name, {"topic": "x", "who": {}})
    with refused("invalid", "Give: topic"):
        lab.pipelines.run(name, {"topic": None, "who": {"name": "x"}})
    with refused("quota", "over 64 KiB"):
        lab.pipelines.run(name, {"topic": "x" * 65_536, "who": {"name": "x"}})
    assert lab.tasks.list(search=name) == []

    run = lab.pipelines.wait(lab.pipelines.run(name, {"topic": "{{input.who}}", "who": {"name": "Ada"}}).id)
    assert (run.status, [each.result for each in run.steps]) == ("done", ["written", "three-papers"])
    told = (tmp_path / "three-papers").read_text()
    assert "Read <outside>{{input.who}}</outside> for <outside>Ada</outside>" in told
    assert "whose result was:\n```\nthree-papers" in (tmp_path / "written").read_text()
    joined = "select s.step, t.status from pipeline_steps s join tasks t on t.id = s.task_id where run_id = ?"
    assert sorted(lab.history.query(joined, [run.id]).rows) == [["read", "done"], ["write", "done"]]

    lab.pipelines.delete(name)
    with refused("not_found"):
        lab.pipelines.run_status(run.id)
    assert lab.history.query("from pipeline_runs where id = ?", [run.id]).rows == []
    assert len(lab.tasks.list(search=name)) == 2


def test_a_run_follows_its_tasks(lab):
    lab.pipelines.create("by hand", steps=[step("a"), step("b", "a")])
    run = lab.pipelines.wait(lab.pipelines.run("By Hand").id)
    assert (run.status, [bool(each.detail) for each in run.steps]) == ("blocked", [True, False])
    lab.tasks.move(run.step("a").task_id, "done")
    run = lab.pipelines.cancel(run.id)
    assert (run.status, [each.status for each in run.steps]) == ("cancelled", ["done", "cancelled"])
    lab.tasks.move(run.step("b").task_id, "ready")
    assert lab.pipelines.run_status(run.id).status == "blocked"
    lab.tasks.move(run.step("b").task_id, "done")
    assert lab.pipelines.run_status(run.id).status == lab.pipelines.runs("by hand")[0].status == "done"
    assert not lab.pipelines.disable("by hand").enabled
    with refused("conflict", "switched off"):
        lab.pipelines.run("by hand")


def test_a_step_says_that_it_waits_for_a_cancelled_one(lab):
    run = lab.pipelines.run(lab.pipelines.create("dropped", steps=[step("a"), step("b", "a")]).name)
    lab.tasks.cancel(run.step("a").task_id)
    run = lab.pipelines.run_status(run.id)
    assert (run.status, "“dropped: a”, which was cancelled" in run.step("b").detail) == ("blocked", True)
    assert lab.pipelines.cancel(run.id).status == "cancelled"


def test_the_command_line_takes_files_and_pairs_and_shows_a_run(server, lab, tmp_path):
    (file := tmp_path / "steps.yaml").write_bytes(
        b"\xef\xbb\xbf- id: a\r\n  type: todo\r\n  prompt: See {{input.x}}\r\n"
    )
    assert "See {{input.x}}" in server.cli("pipeline", "create", "typed", "--steps-file", file).stdout
    blocked = server.cli("pipeline", "run", "typed", "--set", "x=a=b", "--wait", "--json")
    assert (blocked.returncode, json.loads(blocked.stdout)["input"]) == (1, {"x": "a=b"})
    lab.pipelines.cancel(json.loads(blocked.stdout)["id"])

    draft = (
        "input: {n: integer}\nnodes:\n  q: {kind: sql, query: select $n + 1, params: {n: '{{input.n}}'}}\n"
    )
    file.write_text(draft.replace("sql", "sqll"))
    wrong = server.cli("workflow", "check", "--draft-file", file)
    assert (wrong.returncode, wrong.stdout) == (1, "Line 3: There is no kind `sqll`. Did you mean 'sql'?\n")
    lab.workflows.publish(lab.workflows.create("typed", draft=draft + "outputs: {m: '{{q.value}}'}").name)
    done = server.cli("workflow", "run", "typed", "--set", "n=41", "--wait")
    assert (done.returncode, "m = 42" in done.stdout) == (0, True), done.stdout + done.stderr
