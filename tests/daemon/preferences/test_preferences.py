import asyncio

import pytest

from timon_lab.daemon.core.events import EventStream
from timon_lab.daemon.core.principals import Principal
from timon_lab.daemon.preferences import operations
from timon_lab.daemon.store.database import Store
from timon_lab.model.errors import TimonError


def test_a_preference_comes_back_as_it_was_set_and_is_announced(lab):
    cursor = lab.missions.events(timeout=0).cursor
    for value in ({"open": ["é", 1.5, None]}, False, 0, "", [], None):
        lab.preferences.set("test.value", value)
        assert repr(lab.preferences.get("test.value").value) == repr(value)
    events = lab.missions.events(after=cursor, timeout=0).events
    assert "preferences" in {getattr(each, "topic", None) for each in events}


def nested(levels):
    return [nested(levels - 1)] if levels else 1


@pytest.mark.parametrize(
    ("key", "value", "code"),
    [("test.kept", "x" * 256_000, "quota"), ("test.kept", nested(21), "quota"), ("Two words", 1, "invalid")],
    ids=["large", "deep", "key"],
)
def test_a_refused_preference_leaves_the_last_one(lab, key, value, code):
    lab.preferences.set("test.kept", nested(20))
    with pytest.raises(TimonError) as refusal:
        lab.preferences.set(key, value)
    assert (refusal.value.code, lab.preferences.get("test.kept").value) == (code, nested(20))


def test_each_account_has_its_own_preferences_and_its_own_quota(tmp_path, monkeypatch):
    monkeypatch.setattr(operations, "MOST_KEYS", 1)
    ada, bob = Principal.user("ada"), Principal.user("bob")

    async def journey():
        store = Store(tmp_path / "timon.duckdb")
        preferences = operations.PreferenceOperations(store, EventStream())
        try:
            await preferences.set(ada, "pins", 1)
            await preferences.set(bob, "pins", 2)
            await preferences.set(ada, "pins", 3)
            with pytest.raises(TimonError, match="1 preferences at most"):
                await preferences.set(ada, "folds", 4)
            return [(await preferences.get(each, "pins")).value for each in (ada, bob)]
        finally:
            await store.close()

    assert asyncio.run(journey()) == [3, 2]
