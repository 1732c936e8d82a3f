"""Workflows on a real server, with real kernels, and puppets for agents."""

import json

import nbformat
import pytest

from tests.daemon.agents.at_work import HOLDING, NO_CARDS, AtWork
from tests.support.errors import refused
from tests.support.flows import published, reached, states, write_notebook
from tests.support.puppets import call, steps, submit
from tests.support.receiver import receiving

ASK = {"kind": "approval", "title": "Go on?"}
TRICKY = "'; drop table x; --\"\n{{input.n}} __import__('os')\n%reset"


def test_values_reach_a_query_and_a_notebook_as_data_and_its_kernel_has_no_token(lab, server, tmp_path):
    write_notebook(
        tmp_path / "a b.ipynb",
        "import os, timon_lab\nechoed, doubled = text, n * 2\nprint('seen', n)",
        "held = ' '.join(os.environ.values())\n"
        "try:\n    refusal = timon_lab.connect().agents.list()\n"
        "except timon_lab.TimonError as error:\n    refusal = error.code",
        "assert n < 5, 'too many'",
        defaults="text, n = 'unset', 0",
    )
    original = (tmp_path / "a b.ipynb").read_bytes()
    name = published(
        lab,
        {
            "q": {"kind": "sql", "query": "select $t as t", "params": {"t": "{{input.text}}"}},
            "nb": {
                "kind": "notebook",
                "path": "a b.ipynb",
                "parameters": {"text": "{{q.value}}", "n": "{{input.n}}"},
                "outputs": {"echoed": "string", "doubled": "integer", "held": "string", "refusal": "string"},
            },
            "tell": {"kind": "notify", "title": "Twice is {{nb.doubled}}"},
        },
        tmp_path,
        input={"text": "string", "n": "integer"},
        outputs={"echoed": "{{nb.echoed}}"},
    )
    good, bad = (lab.workflows.run(name, {"text": TRICKY, "n": n}) for n in (2, 9))

    good = lab.workflows.wait(good.id)
    assert (good.status, good.outputs) == ("done", {"echoed": TRICKY}), good.detail
    seen = good.node("nb").output
    assert (server.token in seen["held"], "hub-secret" in seen["held"]) == (False, False)
    assert seen["refusal"] == "forbidden"
    copy = nbformat.reads(lab.workflows.notebook(good.id).text, 4)
    nbformat.validate(copy)
    assert copy.cells[2].outputs[0].text == "seen 2\n"
    assert not any("drop table" in cell.source for cell in copy.cells)
    assert (tmp_path / "a b.ipynb").read_bytes() == original

    bad = lab.workflows.wait(bad.id)
    assert (bad.status, bad.detail) == ("failed", "nb: Cell 4 failed. AssertionError: too many")
    assert states(bad) == {"q": "done", "nb": "failed", "tell": "skipped"}
    assert nbformat.read(bad.node("nb").notebook, 4).cells[-1].outputs[0].ename == "AssertionError"
    titles = reached(lab, lambda: [it.title for it in lab.notifications.list() if name in it.title])
    assert titles == [f"The workflow {name} failed"]
    assert "Twice is 4" in [each.title for each in lab.notifications.list()]
    notes = lab.messages.receive(lab.agents.main.get().name, limit=200)
    assert any("Twice is <outside>4</outside>" in each.text for each in notes)

    counts = "select state, count(*) from workflow_nodes where workflow = ? group by 1 order by 1"
    assert lab.history.query(counts, [name]).rows == [["done", 4], ["failed", 1], ["skipped", 1]]
    assert lab.history.query("select input->>'n' from workflow_runs where id = ?", [bad.id]).rows == [["9"]]
    lab.workflows.delete(name)
    assert not list(server.home.glob(f"workflows/{good.workflow_id}"))
    with refused("not_found"):
        lab.workflows.status(good.id)


def test_a_run_keeps_its_version_and_follows_a_rename_as_the_draft_does(lab, new_agent):
    old = new_agent().name
    draft = f"# Mine\r\nnodes:\r\n  ask: {json.dumps(ASK)}\r\n  say:\r\n    kind: agent\r\n    after: ask\r\n"
    draft += f"    agent:  {old}  # the judge\r\n    prompt: First\r\n"
    name = lab.workflows.create(old, draft="\ufeff" + draft).name
    with refused("conflict", "only a draft"):
        lab.workflows.run(name)
    assert [lab.workflows.publish(name).version for _ in range(2)] == [1, 1]
    run = lab.workflows.wait(lab.workflows.run(name, key="once").id)
    assert (run.status, lab.workflows.run(name.upper(), key="once").id) == ("waiting", run.id)

    lab.agents.rename(old, new := f"{old}-new")
    expected = draft.replace("\r", "").replace(old, new)
    assert (lab.workflows.get(name).draft, lab.workflows.versions.get(name).text) == (expected, expected)
    assert (lab.workflows.get(name).unpublished, lab.workflows.status(run.id).node("say").agent) == (
        False,
        new,
    )
    # An editor that was open during the rename still has the old name.
    saved = lab.workflows.update(name, draft=draft.replace("First", "Second"), revision=1)
    assert (saved.draft, saved.problems) == (expected.replace("First", "Second"), [])
    with refused("conflict", "has changed the draft"):
        lab.workflows.publish(name, revision=1)
    assert lab.workflows.publish(name, revision=2).version == 2
    new_agent(name=old)

    lab.workflows.approve(run.id)
    said = lab.workflows.wait(run.id).node("say")
    assert (said.output, lab.missions.get(said.mission_id).agent) == ({"text": "Heard: First"}, new)
    with refused("conflict", "has no open approval"):
        lab.workflows.approve(run.id)
    assert not any(run.id in each.body for each in lab.notifications.list())
    # The agent that has its first name now is another one.
    assert (lab.agents.references(new).workflows, lab.agents.references(old).workflows) == ([name], [])
    lab.agents.delete(new)
    assert [each.message.split(".")[0] for each in lab.workflows.get(name).problems] == [
        f"There is no agent named {new!r}"
    ]
    lab.workflows.update(name, draft=draft.replace(old, "nobody"))
    with refused("invalid", "Line 7: There is no agent named 'nobody'"):
        lab.workflows.publish(name)
    lab.workflows.disable(name)
    with refused("conflict", "switched off"):
        lab.workflows.run(name)


def test_cancelling_ends_the_work_and_a_retry_repeats_only_what_was_not_done(lab, agent):
    with receiving() as hook:
        lab.vault.put("FLOW_HOOK", f"{hook.url}/not-for-drafts")
        with refused("invalid", "holds a value from the vault"):
            published(lab, {"first": {"kind": "webhook", "url": f"{hook.url}/not-for-drafts"}})
        name = published(
            lab,
            {
                "first": {"kind": "webhook", "url": "${FLOW_HOOK}"},
                "chore": {"kind": "task", "type": "todo", "title": "Sign", "after": "first"},
                "slow": {"kind": "agent", "agent": agent.name, "prompt": HOLDING, "after": "first"},
                "last": ASK | {"after": ["chore", "slow"]},
            },
        )
        run_id = lab.workflows.run(name).id

        def under_way():
            run = lab.workflows.status(run_id)
            started = [each for each in lab.missions.list(agent=agent.name) if each.state == "working"]
            return started and run.node("chore").state == "waiting" and run

        run = reached(lab, under_way)
        with refused("conflict", "in progress"):
            lab.workflows.delete(name)
        cancelled = lab.workflows.cancel(run_id)
        assert (cancelled.status, list(states(cancelled).values())) == (
            "cancelled",
            ["done", *["cancelled"] * 3],
        )
        assert lab.tasks.get(run.node("chore").task_id).status == "cancelled"
        assert lab.mission(run.node("slow").mission_id).state == "closed"

        lab.workflows.retry(run_id)
        again = reached(lab, under_way)
        lab.tasks.move(again.node("chore").task_id, "done")
        reached(lab, lambda: lab.workflows.status(run_id).node("chore").state == "done")
        lab.missions.stop_all()
        assert (lab.workflows.status(run_id).status, hook.calls.qsize()) == ("cancelled", 1)
        assert hook.calls.get()[0] == "/hook/not-for-drafts"
        lab.vault.rm("FLOW_HOOK")
        with refused("unavailable", "Node first: .*FLOW_HOOK"):
            lab.workflows.run(name)


@pytest.fixture
def lead(server, lab, new_agent):
    """An agent in the middle of a turn, in the mode ask, and a stronger one that reports to it."""
    me = new_agent(permission_mode="ask", denied_tools=["Bash"], **NO_CARDS)
    mine = new_agent(permission_mode="bypass", reports_to=me.name)
    return AtWork(server, lab, me.spawn(HOLDING)), mine.name


def test_what_an_agent_starts_has_its_mode_and_rights_and_waits_for_a_person(lab, lead, tmp_path):
    me, mine = lead
    closing = steps(call("task_close", result="Looked."))
    name = published(
        lab,
        {
            "ask": ASK,
            "judge": {"kind": "agent", "agent": mine, "prompt": steps(submit({"n": 1})), "when": "ask"}
            | {"outputs": {"n": "integer"}},
            "look": {
                "kind": "task",
                "type": "research",
                "agent": mine,
                "title": "{{ask.note}}",
                "body": closing,
            }
            | {"when": "ask"},
        },
    )
    run = me("workflow.wait", run_id=me("workflow.run", name=name)["id"])
    assert run["status"] == "waiting"
    for operation, arguments in {"approve": {"run_id": run["id"]}, "publish": {"name": name}}.items():
        with refused("forbidden", "Only a person"):
            me(f"workflow.{operation}", **arguments)
    lab.workflows.approve(run["id"], note="Look")
    run = lab.workflows.wait(run["id"])
    assert (run.node("judge").output["n"], run.node("look").output["result"]) == (1, "Looked.")
    missions = [run.node("judge").mission_id, lab.tasks.get(run.node("look").task_id).mission_id]
    assert [lab.missions.get(each).permission_mode for each in missions] == ["ask", "ask"]
    assert lab.tasks.get(run.node("look").task_id).title == "Look"
    assert ": <outside>Look</outside>" in lab.missions.transcript(missions[1]).parts[0].text

    theirs = lab.workflows.run(name)
    assert [each["id"] for each in me("workflow.runs", name=name)] == [run.id]
    with refused("forbidden", "did not start"):
        me("workflow.status", run_id=theirs.id)
    lab.workflows.cancel(theirs.id)

    write_notebook(tmp_path / "code.ipynb", "1")
    for node, why in (
        ({"kind": "sql", "query": "from messages"}, "history:read"),
        ({"kind": "notebook", "path": "code.ipynb"}, "denied"),
    ):
        with refused("forbidden", why):
            me("workflow.run", name=published(lab, {"it": node}, tmp_path))


def test_a_query_keeps_each_of_the_columns_that_share_a_name(lab):
    query = "select 1 as n, 2 as n, 3 as n_1, 4 as n"
    run = lab.workflows.wait(lab.workflows.run(published(lab, {"q": {"kind": "sql", "query": query}})).id)
    row = {"n": 1, "n_2": 2, "n_1": 3, "n_3": 4}
    assert run.nodes[0].output == {"rows": [row], "count": 1, "first": row, "value": 1}


def test_a_dataframe_keeps_its_index_unless_that_only_numbers_the_rows(lab, tmp_path):
    frames = {
        "df.groupby('model')[['n']].sum()": {"model": "a", "n": 3},
        "df.groupby(['model', 'n']).size().to_frame('size')": {"model": "a", "n": 1, "size": 1},
        "df[['n']].describe()": {"index": "count", "n": 2},
        "df[df.n > 1]": {"model": "a", "n": 2},
        "df.set_index('model', drop=False)": {"model": "a", "n": 1},
        "df.groupby('model').agg({'model': 'count'})": {"model_": "a", "model": 2},
        "df[['n']].set_axis(pd.period_range('2027-01', periods=2, freq='M'))": {"index": "2027-01", "n": 1},
        "df.groupby(pd.cut(df.n, [0, 5]), observed=True)[['model']].count()": {"n": "(0, 5]", "model": 2},
    }
    start = "import pandas as pd\ndf = pd.DataFrame({'model': ['a', 'a'], 'n': [1, 2]})"
    write_notebook(tmp_path / "n.ipynb", start, f"frames = [{', '.join(frames)}]")
    node = {"kind": "notebook", "path": "n.ipynb", "outputs": {"frames": "array"}}
    run = lab.workflows.wait(lab.workflows.run(published(lab, {"n": node}, str(tmp_path))).id)
    assert run.status == "done", run.nodes[0].detail
    assert [rows[0] for rows in run.nodes[0].output["frames"]] == list(frames.values())
