"""A home that was written by a release opens whole."""

import json
from base64 import b64encode
from datetime import UTC, datetime

import pytest
from pydantic_core import to_jsonable_python

from tests.promises.furnish import SECRET, digests
from tests.promises.homes import HOMES, placed, unpack
from tests.support.boards import repository
from tests.support.homes import open_home  # noqa: F401
from tests.support.server import until

# They follow from the clock, a file's time or the server's address, and are not kept in a home.
PASSING = {"cursor", "url", "modified_at", "revision", "reads", "missions_read", "missions_offered"}
pytestmark = pytest.mark.parametrize("kept", sorted(HOMES.iterdir()), ids=lambda kept: kept.name)


def release(kept):
    return json.loads((kept / "release.json").read_text())


def lost(before, after, place):
    """Where `after` lacks something of `before`. It may have more fields and more items."""
    if isinstance(before, dict) and isinstance(after, dict):
        for name in before.keys() - PASSING:
            yield from lost(before[name], after.get(name, "nothing"), f"{place}.{name}")
    elif isinstance(before, list) and isinstance(after, list):
        for number, each in enumerate(before):
            tries = (list(lost(each, other, f"{place}[{number}]")) for other in after)
            yield from min(tries, key=len, default=[f"{place} is empty"])
    elif before != after:
        yield f"{place} was {before!r}, and is {after!r}"


def test_no_released_migration_is_edited(kept):
    released = release(kept)["migrations"]
    assert digests()[: len(released)] == released, "Put it back, and append a migration instead."


def test_it_answers_as_it_did_and_its_work_goes_on(kept, open_home, tmp_path, monkeypatch):  # noqa: F811
    # Or its trash would have expired.
    monkeypatch.setattr("timon_lab.daemon.agents.trash.now", lambda: datetime(2020, 1, 1, tzinfo=UTC))
    repository(tmp_path / "work" / "shop")
    unpack(kept, tmp_path)
    home = open_home(nightly_backup=False)
    until(lambda: home("plugin.get", id="keeper").state != "starting", "the plugin to start")

    answers = map(json.loads, placed(kept / "answers.jsonl", tmp_path).splitlines())
    now = ((name, was, to_jsonable_python(home(name, **given))) for name, given, was in answers)
    assert [each for name, was, answer in now for each in lost(was, answer, name)] == []
    for view, rows in release(kept)["rows"].items():
        assert len(home.rows(f"FROM {view}")) >= rows, view

    ada = home("agent.get", name="ada")
    assert home.daemon.missions.around.vault.environment(ada) == {"SHOP_KEY": SECRET}
    assert {"mine", "local"} <= {each.name for each in home("backend.list")}
    assert home("agent.trash.restore", agent="gone").name == "gone"
    [task] = home("task.list", search="Count the stock")
    assert home("task.file.get", task_id=task.id, name="list.txt").data == b64encode(b"flour\n").decode()
    [chat] = home("mission.list", search="herons")
    assert "herons" in home.finish(home("mission.send", mission_id=chat.id, text="history")).text
    [run] = home("workflow.runs", name="flow")
    home("workflow.approve", run_id=run.id)
    assert home("workflow.wait", run_id=run.id, timeout=50).status == "done"
