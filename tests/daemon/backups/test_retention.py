from datetime import timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.errors import refused
from timon_lab.daemon.backups.shelf import AUTOMATIC, expired
from timon_lab.daemon.core.clock import now
from timon_lab.model.backups import Backup

NOW = now()
REASONS = st.sampled_from(["nightly", "migration", "manual", "restore"])
DAYS = st.none() | st.integers(1, 20)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 30), REASONS, st.booleans()), max_size=12), DAYS, DAYS)
def test_only_old_backups_are_pruned_and_three_good_automatic_ones_stay(drawn, days, manual_days):
    backups = [
        Backup(
            name=str(n),
            path="",
            size=1,
            created_at=NOW - timedelta(age),
            reason=why,
            problem="x" * bad or None,
        )
        for n, (age, why, bad) in enumerate(sorted(drawn))
    ]
    gone = expired(backups, NOW, days, manual_days)
    latest = [each for each in backups if each.reason in AUTOMATIC and not each.problem][:3]
    for each in backups:
        limit = days if each.reason in AUTOMATIC else manual_days
        is_old = limit is not None and (NOW - each.created_at).days > limit
        assert (each in gone) == (is_old and not each.problem and each not in latest)


def clean_up(home, days_on):
    return home.run(home.daemon.upkeep.nightly.clean_up(now() + timedelta(days_on)))


def test_history_is_erased_only_by_policy_and_what_was_spent_stays(open_home):
    home = open_home()
    home.hire(prompt="A private prompt.")
    home("budget.set", per="day", tokens=200)
    old = home.spawn({"say": "A private answer."}, {"result": 10}, {"usage": [100, 20]})
    home.finish(old)
    needed = home.spawn({"say": "Still needed."}, {"usage": [100, 0]})
    home.finish(needed)
    task = home("task.add", title="Call Ada", type="todo")
    store = home.daemon.missions.around.store
    home.run(store.execute("UPDATE store.missions SET task_id = ? WHERE id = ?", [task.id, needed.id]))
    home("notification.send", title="A private notice")
    home("skill.create", id="style")
    home("skill.delete", id="style")
    spending = "select agent, turn, input_tokens, output_tokens, started_at from turns order by started_at"
    spent, said = home.reopen().rows(spending), home.rows("select text from messages order by all")
    clean_up(home, 10_000)
    assert home.rows("select text from messages order by all") == said and len(said) >= 4
    assert list((home.home.trash / "skills").iterdir())

    home.close()
    home = open_home(history_days=30, trash_days=7)
    assert clean_up(home, 6).endswith("0 folders from the trash, erased 0 conversations.")
    assert "1 folder from the trash" in clean_up(home, 31)
    assert home.rows(spending) == spent and not home.home.mission(old.id).exists()
    assert {key for [key] in home.rows("select mission_id from messages")} == {needed.id}
    assert home("notification.list") == [] and not home.run(
        home.daemon.missions.around.store.rows("FROM store.audit")
    )
    transcript = home("mission.transcript", mission_id=old.id)
    assert (transcript.mission.title, transcript.mission.input_tokens) == ("(erased)", 100)
    assert [part.kind for part in transcript.parts] == ["notice"]
    assert clean_up(home, 31).endswith("erased 0 conversations.")
    with refused("conflict", "was erased"):
        home("mission.send", mission_id=old.id, text="Go on.")
    assert home.finish(home.reopen().spawn({"say": "Free again?"})).reason == "budget"

    assert home("agent.trash.configure").days == 7 and home("agent.trash.configure", days=3).days == 3
    with refused("forbidden", "7 days at most"):
        home("agent.trash.configure", days=8)
