"""Five-field cron. cronsim reads the fields and picks the days; the zone is applied here."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, tzinfo
from functools import lru_cache

from cronsim import CronSim, CronSimError

from kairos.model.errors import Invalid
from kairos.model.text.wording import quoted

from .durations import DAY, HOUR, MINUTE
from .series import Schedule
from .times import END_OF_TIME, EPOCH_DAY
from .zones import moment_of, offset_at, offsets_around

_NICKNAMES = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_LAST_DAY = END_OF_TIME // DAY - 1
_CALENDAR_CYCLE = 28 * 366  # Days in which every date has fallen on every weekday.
_EXACT_COUNT = 100_000


def _read(fields: str) -> CronSim:
    return CronSim(fields, datetime(1970, 1, 1))


@lru_cache(maxsize=2048)
def _times_of_day(minute: str, hour: str) -> tuple[tuple[int, ...], bool]:
    """The times, and whether they cover every hour."""
    read = _read(f"{minute} {hour} * * *")
    times = sorted(h * HOUR + m * MINUTE for h in read.hours for m in read.minutes)
    return tuple(times), len(read.hours) == 24


@lru_cache(maxsize=1024)
def _calendar(day: str, month: str, weekday: str) -> CronSim:
    """Shared, since it takes kilobytes and most jobs use one of a few."""
    return _read(f"0 0 {day} {month} {weekday}")


class Cron(Schedule):
    """One that names every hour follows elapsed time, so a repeated hour leaves it no pause."""

    __slots__ = ("_calendar", "_fields", "_hourly", "_text", "_times", "_zone")

    def __init__(self, text: str, zone: tzinfo | None) -> None:
        self.repeats = self.start = None
        self.anchored = False
        self._text = text
        self._zone = zone or UTC
        self._fields = fields = tuple(_NICKNAMES.get(text.lower(), text).upper().split())
        if len(fields) != 5 or not text.isascii():
            raise Invalid(
                f"{quoted(text)} is neither R[count]/[start]/period nor cron, which has five "
                f"fields (minute hour day month weekday) or is one of {', '.join(_NICKNAMES)}"
            )
        try:
            self._times, self._hourly = _times_of_day(*fields[:2])
            self._calendar = _calendar(*fields[2:])
        except (CronSimError, ValueError) as error:
            raise Invalid(f"{quoted(text)} is not valid cron: {str(error).lower()}") from None
        if not any(map(self._runs_on, range(_CALENDAR_CYCLE))):
            raise Invalid(f"{quoted(text)} names a day that never comes")

    def after(self, t: int, anchor: int) -> int | None:
        for base, times in self._days(range(self._day_of(t), _LAST_DAY + 1)):
            if (index := bisect_right(times, t - base)) < len(times):
                return base + times[index]
        return None

    def latest(self, t: int, anchor: int) -> int | None:
        for base, times in self._days(range(self._day_of(t + 1), -2, -1)):
            if index := bisect_right(times, t - base):
                return base + times[index - 1]
        return None

    def count(self, a: int, b: int, anchor: int) -> int:
        total = 0
        for base, times in self._days(range(self._day_of(a - 1), self._day_of(b) + 1)):
            total += max(0, bisect_left(times, b - base) - bisect_left(times, a - base))
            if total > _EXACT_COUNT and base + DAY < b:
                return total * (min(b, END_OF_TIME) - a) // (base + DAY - a)
        return total

    def cursor(self, next_slot: int | None, remaining: int | None, anchor: int) -> str:
        return self._text

    def same_period(self, other: Schedule) -> bool:
        if not isinstance(other, Cron):
            return False
        return self._fields == other._fields and self._zone == other._zone

    def _day_of(self, t: int) -> int:
        t = max(0, min(t, END_OF_TIME))
        return min((t + offset_at(self._zone, t)) // DAY, _LAST_DAY)

    def _runs_on(self, day: int) -> bool:
        when, calendar = date.fromordinal(day + EPOCH_DAY), self._calendar
        if when.month not in calendar.months:
            return False
        if calendar.day_and:
            return calendar.match_dom(when) and calendar.match_dow(when)
        return calendar.match_dom(when) or calendar.match_dow(when)

    def _days(self, days: range) -> Iterator[tuple[int, Sequence[int]]]:
        """For each local day with slots, a moment and how long after it each slot is."""
        for day in filter(self._runs_on, days):
            midnight = day * DAY
            offset = offsets_around(self._zone, midnight)[0]
            steady = offset == offsets_around(self._zone, midnight + DAY - 1)[1]
            yield midnight - offset, self._times if steady else _changing_day(self, day, offset)


@lru_cache(maxsize=256)
def _changing_day(cron: Cron, day: int, offset: int) -> list[int]:
    """The times of a day on which the clocks change, counted from its midnight at `offset`."""
    zone, midnight = cron._zone, day * DAY
    slots = set()
    for wall in (midnight + time for time in cron._times):
        if not cron._hourly:
            slots.add(moment_of(zone, wall))
            continue
        before, after = offsets_around(zone, wall)
        if before >= after:
            slots.update((wall - before, wall - after))
    if cron._times[0] == 0 and cron._runs_on(day + 1):
        slots.discard(moment_of(zone, midnight + DAY))  # Where a gap ends at midnight.
    return sorted(slot - midnight + offset for slot in slots)
