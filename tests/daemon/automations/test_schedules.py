from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise, takewhile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.errors import refused
from timon_lab.daemon.automations.schedules import Cron

SPRING, AUTUMN = "2027-03-28T00:00+01:00", "2027-10-31T00:00+02:00"


@pytest.mark.parametrize(
    ("cron", "after", "expected"),
    [
        ("30 2 * * *", SPRING, ["03-28 03:00+0200", "03-29 02:30+0200"]),
        ("30 2 * * *", AUTUMN, ["10-31 02:30+0200", "11-01 02:30+0100"]),
        ("30 2 * * *", "2027-10-31T02:10+01:00", ["11-01 02:30+0100"]),
        ("*/30 2 * * *", SPRING, ["03-28 03:00+0200", "03-29 02:00+0200"]),
        ("*/30 2 * * *", AUTUMN, ["10-31 02:00+0200", "10-31 02:30+0200", "11-01 02:00+0100"]),
        ("0 */2 * * *", SPRING, ["03-28 03:00+0200", "03-28 04:00+0200"]),
        ("0 */2 * * *", AUTUMN, ["10-31 02:00+0200", "10-31 04:00+0100"]),
        ("0 0-23 * * *", AUTUMN, ["10-31 01:00+0200", "10-31 02:00+0200", "10-31 02:00+0100"]),
        ("@Hourly", SPRING, ["03-28 01:00+0100", "03-28 03:00+0200", "03-28 04:00+0200"]),
        ("0 9 31 * *", "2027-01-31T09:00+01:00", ["03-31 09:00+0200", "05-31 09:00+0200"]),
        ("0 9 L * *", "2028-01-31T09:00+01:00", ["02-29 09:00+0100", "03-31 09:00+0200", "04-30 09:00+0200"]),
        ("\ufeff 0  9 29 FEB *\r\n", SPRING, ["02-29 09:00+0100"]),
    ],
)
def test_the_next_runs_in_paris(cron, after, expected):
    schedule = Cron.checked(cron, "europe/paris")
    runs = islice(schedule.runs(datetime.fromisoformat(after)), len(expected))
    assert [f"{each.astimezone(schedule.zone):%m-%d %H:%M%z}" for each in runs] == expected


@pytest.mark.parametrize(
    ("cron", "zone", "words"),
    [
        ("0 0 30 2 *", "UTC", "never occurs"),
        ("0 0 31 4,6 *", "UTC", "never occurs"),
        ("0 0 32 * *", "UTC", "day-of-month"),
        ("* * * * *", "UTC", "every 5 minutes"),
        ("*/7 * * * *", "UTC", "4 min apart"),
        ("0,58 0,23 * * *", "UTC", "2 min apart"),
        ("0 0 9 * * *", "UTC", "five fields"),
        ("0 9 * * ²", "UTC", "five fields"),
        ("0 9 * * *", "Europe/Pariss", "Europe/Paris"),
        ("0 9 * * *", "../../etc/passwd", "no time zone"),
        ("0 9 * * *", "Europe", "no time zone"),
    ],
)
def test_a_schedule_that_cannot_be_kept_is_refused(cron, zone, words):
    with refused("invalid", words):
        Cron.checked(cron, zone)


# Each is two days before a change: by an hour at night, at midnight, and by half an hour.
CHANGES = [
    ("America/New_York", "2027-03-12"),
    ("America/New_York", "2027-11-05"),
    ("America/Santiago", "2027-09-03"),
    ("America/Santiago", "2027-04-02"),
    ("Australia/Lord_Howe", "2027-10-01"),
    ("Australia/Lord_Howe", "2027-04-02"),
]


@settings(max_examples=60)
@given(st.sampled_from(CHANGES), st.sampled_from([0, 1, 2, 3, 23]), st.integers(0, 59), st.integers(0, 7200))
def test_a_daily_run_comes_once_a_day_whenever_the_daemon_starts(change, hour, minute, restart):
    schedule = Cron.checked(f"{minute} {hour} * * *", change[0])
    start = datetime.fromisoformat(change[1]).replace(tzinfo=schedule.zone).astimezone(UTC) - timedelta(
        seconds=1
    )
    runs = list(islice(schedule.runs(start), 7))
    days = [each.astimezone(schedule.zone).date() for each in runs]
    assert {later - earlier for earlier, later in pairwise(days)} == {timedelta(days=1)}
    moment = start + timedelta(minutes=restart)
    assert next(schedule.runs(moment)) == next(each for each in runs if each > moment)


@pytest.mark.parametrize(("zone", "day"), CHANGES)
def test_a_frequent_run_keeps_its_pace_through_a_change(zone, day):
    start = datetime.fromisoformat(f"{day}T00:00Z")
    runs = takewhile(
        lambda it: it < start + timedelta(days=4), Cron.checked("*/15 * * * *", zone).runs(start)
    )
    assert {later - earlier for earlier, later in pairwise(runs)} == {timedelta(minutes=15)}
