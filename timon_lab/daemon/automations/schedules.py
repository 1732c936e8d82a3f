"""Cron schedules in a time zone. Pure, but for the name of the machine's own zone."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import pairwise, takewhile
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from timon_lab.daemon.core.wording import did_you_mean
from timon_lab.model.errors import TimonError

GAP_MINUTES = 5
LEAST_GAP = timedelta(minutes=GAP_MINUTES)
STEP_BACK = timedelta(days=1)
"""A clock that goes back by up to this repeats no slot. A time further ahead was read off a wrong clock."""
SHORTHANDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
FORM = "Give five fields: minute, hour, day of the month, month and day of the week, as in `0 9 * * mon-fri`."
ANY_DAY = datetime(2001, 1, 1)


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def zone_name(typed: str | None) -> str:
    """Without one, the machine's."""
    if not (typed := (typed or "").strip()):
        from tzlocal import get_localzone_name

        with suppress(LookupError):
            return zone_name(get_localzone_name() or "UTC")
        return "UTC"
    with suppress(LookupError, ValueError, OSError):
        return ZoneInfo(typed).key
    if name := _zones().get(typed.lower()):
        return name
    hint = did_you_mean(typed, _zones().values()) or " Give one such as Europe/Paris or UTC."
    raise TimonError("invalid", f"There is no time zone {typed!r}.{hint}")


def _parsed(cron: str) -> CronSim:
    never = TimonError(
        "invalid", f"`{cron}` names a date that never occurs. For a month's last day, write L."
    )
    if len(fields := cron.split()) != 5:
        raise TimonError("invalid", f"{cron!r} is not a cron schedule. {FORM}")
    try:
        # With every month first, so that a day which its month lacks is told from a mistyped one.
        CronSim(" ".join([*fields[:3], "*", fields[4]]), ANY_DAY)
        CronSim(f"0 0 * {fields[3]} *", ANY_DAY)
    except (CronSimError, ValueError) as error:
        raise TimonError("invalid", f"{error} in {cron!r}. {FORM}") from None
    try:
        next(CronSim(cron, ANY_DAY))
    except (CronSimError, StopIteration):
        raise never from None
    return CronSim(cron, ANY_DAY)


def _least_gap(parsed: CronSim) -> int:
    minutes = sorted(parsed.minutes)
    if any((hour + 1) % 24 in parsed.hours for hour in parsed.hours):
        minutes.append(minutes[0] + 60)
    return min((later - earlier for earlier, later in pairwise(minutes)), default=60)


@dataclass(frozen=True)
class Cron:
    cron: str
    timezone: str

    @classmethod
    def checked(cls, cron: str, timezone: str | None) -> "Cron":
        cron = " ".join(cron.removeprefix("\ufeff").split())
        cron = SHORTHANDS.get(cron.lower(), cron)
        if (gap := _least_gap(_parsed(cron))) < GAP_MINUTES:
            raise TimonError(
                "invalid",
                f"`{cron}` has runs {gap} min apart, and the most often is every {GAP_MINUTES} minutes: "
                f"`*/{GAP_MINUTES} * * * *`.",
            )
        return cls(cron, zone_name(timezone))

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def words(self) -> str:
        return f"{CronSim(self.cron, ANY_DAY).explain()} ({self.timezone})"

    def runs(self, after: datetime, last: datetime | None = None) -> Iterator[datetime]:
        """In UTC. A slot too soon after the `last` run is left out, as that run stands for it."""
        for slot in CronSim(self._by_the_wall_clock(), after.astimezone(self.zone)):
            # Two times of one zone compare by their faces, which an hour that comes twice makes wrong.
            slot = slot.astimezone(UTC)
            if slot > after and (last is None or slot - last >= LEAST_GAP):
                yield (last := slot)

    def latest(self, slot: datetime, until: datetime) -> datetime:
        """The last slot from this one up to `until`. It looks back ever further, as years may lie between."""
        after, span = until, LEAST_GAP
        while after > slot:
            after, span = max(slot, until - span), span * 2
            if passed := list(takewhile(lambda it: it <= until, self.runs(after))):
                return passed[-1]
        return slot

    def _by_the_wall_clock(self) -> str:
        """`cronsim` runs a skipped or repeated time once only if neither time field starts with a star.

        A schedule for every hour goes by real time instead, so it has no pause when an hour comes twice.
        """
        parsed = CronSim(self.cron, ANY_DAY)
        minutes, hours = (",".join(map(str, each)) for each in (parsed.minutes, parsed.hours))
        return " ".join([minutes, "*" if len(parsed.hours) == 24 else hours, *self.cron.split()[2:]])
