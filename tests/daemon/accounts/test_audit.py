import asyncio
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from timon_lab import TimonError
from timon_lab.daemon.accounts.redaction import ALL_CHARACTERS, account_of_arguments
from timon_lab.daemon.wiring import OPERATIONS

SECRET = "sk-never-in-the-audit"
UPDATE = next(each for each in OPERATIONS if each.name == "agent.update")


def test_each_write_is_recorded_with_its_outcome_and_no_read_is(team):
    team.grant("ada", "developer")
    task = team("ada", "task.add", title="Count stock", body="Private words", type="todo")
    team("ada", "task.list")
    for operation, arguments in [("agent.delete", {"name": "worker"}), ("task.cancel", {"task_id": "no"})]:
        with suppress(TimonError):
            team("ada", operation, **arguments)
    team.close()
    team.open()
    failed, denied, done = team("user", "audit.list", account="ada")
    assert (done.operation, done.outcome, done.subject) == ("task.add", "done", task.id)
    assert json.loads(done.arguments) == {"title": "Count stock", "body": "(13 characters)", "type": "todo"}
    assert denied.outcome == "refused" and "agents:manage" in denied.error
    assert (failed.outcome, failed.error) == ("failed", "not_found")
    assert team("user", "audit.list", account="ada", operation="task", before=failed.id) == [done]
    assert team("user", "audit.list", search="count STOCK", since="1h") == [done]


@pytest.mark.parametrize("account", ["user", "nobody"])
def test_a_secret_is_kept_out_whether_or_not_the_call_went_through(team, account):
    secret, hook = f"{SECRET}-{account}", {"type": "webhook", "url": f"https://example.org/{SECRET}"}
    for operation, arguments in [
        ("vault.put", {"name": f"{secret} typed first", "value": "KEY"}),
        ("vault.put", {"name": "KEY", "valeu": secret}),
        ("server.add", {"name": "a", "url": f"https://me:{secret}@example.org/{secret}?k={secret}"}),
        ("server.add", {"name": "b", "command": ["tool", "--key", secret], "env": {"KEY": secret}}),
        ("server.import", {"text": secret}),
        ("trigger.create", {"name": "t", "cron": "0 3 * * *", "actions": [hook]}),
        ("vault.put", {"name": "KEY", "value": secret}),
    ]:
        with suppress(TimonError):
            team(account, operation, **arguments)
    stored = team.run(team.daemon.missions.around.audit.settle()) or team.run(
        team.daemon.missions.around.store.rows("FROM store.audit WHERE account = ?", [account])
    )
    assert len(stored) >= 7 and SECRET not in str(stored) and "https://example.org" in str(stored)


@pytest.mark.parametrize(
    ("name", "arguments", "kept"),
    [
        ("trigger.create", {"actions": [{"command": f"curl -u {SECRET}"}]}, [{"command": "curl …"}]),
        ("trigger.update", {"actions": [{"command": f"KEY={SECRET} deploy"}]}, [{"command": "***"}]),
        ("project.update", {"setup": f"pip install -i https://me:{SECRET}@example.org"}, "pip …"),
        ("project.create", {"check": f"pytest --key {SECRET}"}, "pytest …"),
        ("server.add", {"check": False}, False),
        ("notebook.accept", {"old_source": "a = 1"}, "(5 characters)"),
        ("notebook.accept", {"new_source": "a = 12"}, "(6 characters)"),
        ("column.add", {"instructions": "Be brief."}, "(9 characters)"),
        ("skill.import", {"document": "{}"}, "(2 characters)"),
    ],
)
def test_of_any_command_the_program_is_kept_and_of_any_content_the_size(name, arguments, kept):
    operation = next(each for each in OPERATIONS if each.name == name)
    assert [*json.loads(account_of_arguments(operation, arguments, failed=False)).values()] == [kept]


def test_counts_of_tokens_and_keys_that_are_names_are_kept(team):
    team("user", "budget.set", agent="worker", tokens=5000)
    team("user", "preference.set", key="working", value={"pins": []})
    with suppress(TimonError):
        team("user", "mission.spawn", agent="none", prompt="", budget={"tokens": SECRET, "key": SECRET})
    assert [json.loads(each.arguments) for each in team("user", "audit.list", limit=3)] == [
        {"agent": "none", "prompt": "(0 characters)", "budget": {"tokens": "***", "key": "***"}},
        {"key": "working", "value": "***"},
        {"agent": "worker", "tokens": 5000},
    ]


def test_a_pages_receipts_are_recorded_only_when_refused(team):
    for account in ("user", "onlooker"):
        with suppress(TimonError):
            team(account, "notebook.page.take", page_id="tab")
    [row] = team("user", "audit.list", operation="notebook.page")
    assert (row.account, row.outcome) == ("onlooker", "refused")


def test_a_change_whose_caller_hangs_up_is_recorded_too(team):
    async def hang_up():
        person, agents = team.daemon.accounts.principal("user"), team.daemon.missions.around.agents
        async with agents.changing:
            given = {"name": "worker", "description": "Left early"}
            calling = asyncio.create_task(team.daemon.dispatcher.dispatch(person, "agent.update", given))
            await asyncio.sleep(0)
            calling.cancel()
            await asyncio.wait([calling])
        await team.daemon.dispatcher.dispatch(person, "agent.update", {"name": "worker", "model": "after"})

    team.run(hang_up())
    assert [each.outcome for each in team("user", "audit.list", search="Left early")] == ["done"]


def test_many_writes_share_one_commit_and_odd_text_loses_none(team, monkeypatch):
    store, commits = team.daemon.missions.around.store, []
    team.run(team.daemon.missions.around.audit.settle())
    monkeypatch.setattr("timon_lab.daemon.accounts.audit.GATHER_SECONDS", 600)
    monkeypatch.setattr(store, "write", lambda change, write=store.write: commits.append(1) or write(change))
    for name in ["half \ud800 pair", "nul \0", *map(str, range(98))]:
        with suppress(TimonError):
            team("crowd", "agent.delete", name=name)
    count = "SELECT count(arguments->>'name') FROM audit WHERE account = 'crowd'"
    assert (team("user", "history.query", query=count).rows, commits) == ([[100]], [1])


VALUES = st.recursive(
    st.integers() | st.floats() | st.text() | st.integers(1, 20_000).map(lambda size: "é\n" * size),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=10,
)


@settings(max_examples=30)
@given(
    st.dictionaries(
        st.sampled_from([each.name for each in UPDATE.parameters]) | st.text(), VALUES, max_size=5
    )
)
def test_what_is_kept_of_any_arguments_is_short_and_strict_json(arguments):
    kept = account_of_arguments(UPDATE, arguments, failed=False)
    assert len(kept) < 1.5 * ALL_CHARACTERS
    json.loads(kept, parse_constant=pytest.fail)
