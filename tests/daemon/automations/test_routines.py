from datetime import UTC, datetime

from tests.support.boards import close, script
from tests.support.errors import refused


def history(clocked, name="report"):
    runs = clocked("routine.runs", name=name)[::-1]
    return [f"{each.started_at.astimezone(UTC):%m-%d %H:%M} {each.status}" for each in runs]


def create(clocked, cron, name="report", timezone="UTC"):
    return clocked(
        "routine.create", name=name, agent="worker", prompt="Say {date}.", cron=cron, timezone=timezone
    )


def test_a_routine_runs_once_on_the_night_of_each_clock_change_and_at_each_months_end(clocked):
    clocked.at("2027-03-27T12:00Z")
    create(clocked, "30 2 * * *", timezone="Europe/Paris")
    for time in ("00:30", "00:59", "01:00", "01:30", "02:30"):
        clocked.at(f"2027-03-28T{time}Z")
        clocked.end_tasks()
    clocked("routine.disable", name="report")
    create(clocked, "0 12 L * *", "books")
    for day in ("03-30", "03-31", "04-01", "04-30"):
        clocked.at(f"2027-{day}T12:00Z")
        clocked.end_tasks()
    assert history(clocked, "books") == ["03-31 12:00 done", "04-30 12:00 done"]
    clocked("routine.delete", name="books")

    clocked.at("2027-10-30T12:00Z")
    clocked("routine.enable", name="report")
    for time in ("00:29", "00:30", "01:00", "01:30", "02:30"):
        clocked.at(f"2027-10-31T{time}Z")
        clocked.end_tasks()
    assert history(clocked) == ["03-28 01:00 done", "10-31 00:30 done"]
    assert [each.title for each in clocked("task.list")].count("books") == 2


def test_after_three_days_of_downtime_it_runs_once_and_never_beside_its_last_task(clocked):
    create(clocked, "0 * * * *")
    assert clocked.daemon.automations.has_work_ahead
    clocked.close()
    clocked.time = datetime.fromisoformat("2027-01-04T00:58Z")
    clocked.open()
    for time in ("00:58", "01:00", "02:00"):
        clocked.at(f"2027-01-04T{time}Z")
    # The slot at 01:00 would have come two minutes after the late run.
    assert history(clocked) == ["01-04 00:58 done", "01-04 02:00 skipped"]
    [card] = clocked("task.list")
    task = clocked("task.get", task_id=card.id)
    assert (task.title, task.body, task.type, task.creator) == (
        "report",
        "Say {date}.",
        "research",
        "automation",
    )
    with refused("conflict", task.id):
        clocked("routine.run", name="report")

    for hour in (3, 4, 5):
        clocked.end_tasks("blocked", blocked_reason="No key.")
        clocked.at(f"2027-01-04T0{hour}:00Z")
    assert history(clocked)[2:] == ["01-04 03:00 done", "01-04 04:00 done", "01-04 05:00 skipped"]

    clocked.end_tasks("cancelled")
    clocked("agent.delete", name="worker")
    for hour in (6, 7):
        clocked.at(f"2027-01-04T0{hour}:00Z")
    assert "worker was deleted" in clocked("routine.runs", name="report")[0].detail
    assert [each.title for each in clocked("notification.list")] == ["A run of the routine “report” failed"]
    clocked("routine.disable", name="report")
    assert not clocked.daemon.automations.has_work_ahead


def test_a_routine_is_saved_run_and_found_from_python_the_terminal_and_sql(server, lab, agent, name):
    settings = {"agent": agent.name.upper(), "prompt": script(research=[close("All quiet.")])}
    with refused("invalid", "never occurs"):
        lab.routines.create(name, cron="0 0 30 2 *", **settings)
    made = lab.routines.create(name, cron="30 2 29 2 *", timezone="Europe/Paris", **settings)
    with refused("conflict"):
        lab.routines.create(name.upper(), cron="@daily", **settings)
    assert lab.routines.create(name, cron=made.cron, exist_ok=True, **settings).next_run == made.next_run
    assert lab.routines.preview(made.cron, timezone="Europe/Paris", count=1) == [made.next_run]
    times = lab.routines.preview(
        "30 2 * * *", timezone="Europe/Paris", after=datetime(2027, 3, 27, 3), count=2
    )
    assert [each.isoformat() for each in times] == ["2027-03-28T03:00:00+02:00", "2027-03-29T02:30:00+02:00"]

    run = lab.routines.run(name)
    task = lab.tasks.wait(run.task_id)
    assert (task.result, task.creator, task.assignee) == ("All quiet.", "user", agent.name)
    lab.routines.update(name, new_name=f"{name} 2", enabled=False)
    found = lab.sql("select name, cause, status from automation_runs where task_id = ?", [task.id])
    assert found.to_numpy().tolist() == [[f"{name} 2", "manual", "done"]]
    assert f"{task.id} done" in server.cli("routine", "history", made.id).stdout


def test_a_clock_that_was_far_ahead_stops_no_schedule_and_a_small_step_back_repeats_no_slot(clocked):
    def dates(name):
        return sorted(each.payload["date"] for each in clocked("routine.runs", name=name))

    def nine_on(*days):
        for day in days:
            clocked.at(f"{day}T09:00Z")
            clocked.end_tasks()

    create(clocked, "0 9 * * *")
    nine_on("2028-01-01")
    create(clocked, "0 9 * * *", "made then")
    clocked.at("2027-01-01T08:00Z")
    nine_on("2027-01-01")
    for back in ("2027-01-01T08:50Z", "2026-12-31T20:00Z", "1970-01-01T00:00Z"):
        clocked.at(back)
        nine_on("2027-01-01")
    nine_on("2027-01-02")
    assert dates("made then") == ["2027-01-01", "2027-01-02"]
    assert dates("report") == ["2027-01-01", "2027-01-02", "2028-01-01"]
    assert clocked("routine.get", name="report").last_run_at == clocked.time
