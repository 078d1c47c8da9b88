"""Five-field cron. cronsim reads the fields and picks the days; the zone is applied here."""

from bisect import bisect_left, bisect_right
from calendar import monthrange
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, tzinfo
from functools import lru_cache

from cronsim import CronSim, CronSimError

from kairos.model.errors import Invalid
from kairos.model.text.wording import quoted

from .cron_text import check_steps, plain_fields
from .durations import DAY, HOUR, MINUTE
from .series import Schedule
from .times import END_OF_TIME, EPOCH_DAY
from .zones import moment_of, offset_at, offsets_around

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


class _Calendar:
    """The days that a line names. Shared, since it takes kilobytes and few are common."""

    __slots__ = ("_fields",)

    def __init__(self, day: str, month: str, weekday: str) -> None:
        self._fields = _read(f"0 0 {day} {month} {weekday}")
        if self.nearest(0, 1, _CALENDAR_CYCLE) is None:
            raise CronSimError("it names a day that never comes")

    def has(self, when: date) -> bool:
        fields = self._fields
        if when.month not in fields.months:
            return False
        if fields.day_and:
            return fields.match_dom(when) and fields.match_dow(when)
        return fields.match_dom(when) or fields.match_dow(when)

    def nearest(self, day: int, step: int, stop: int) -> int | None:
        """The first of its days in `range(day, stop, step)`."""
        while (stop - day) * step > 0:
            when = date.fromordinal(day + EPOCH_DAY)
            if self.has(when):
                return day
            if when.month in self._fields.months:
                day += step
            else:  # To the near end of the next month.
                day += (
                    monthrange(when.year, when.month)[1] - when.day + 1 if step > 0 else -when.day
                )
        return None


_calendar = lru_cache(maxsize=1024)(_Calendar)
# A leap day is years away, and each job that is submitted or fires today asks the same question.
_nearest_day = lru_cache(maxsize=4096)(_Calendar.nearest)


class Cron(Schedule):
    """One that names every hour follows elapsed time, so a repeated hour leaves it no pause."""

    __slots__ = ("_calendar", "_fields", "_hourly", "_text", "_times")

    def __init__(self, text: str, line: str, zone: tzinfo | None) -> None:
        """`line` is the part of `text` that follows any CRON_TZ."""
        self.repeats = self.start = None
        self.anchored = False
        self.zone = zone or UTC
        self._text = text
        self._fields = fields = plain_fields(line)
        try:
            self._times, self._hourly = _times_of_day(*fields[:2])
            self._calendar = _calendar(*fields[2:])
        except (CronSimError, ValueError) as error:
            raise Invalid(f"{quoted(line)} is not valid cron: {str(error).lower()}") from None

    def check(self) -> None:
        check_steps(self._fields)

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
        return self._fields == other._fields and self.zone == other.zone

    def _day_of(self, t: int) -> int:
        t = max(0, min(t, END_OF_TIME))
        return min((t + offset_at(self.zone, t)) // DAY, _LAST_DAY)

    def _days(self, days: range) -> Iterator[tuple[int, Sequence[int]]]:
        """For each local day with slots, a moment and how long after it each slot is."""
        start = days.start
        while (day := _nearest_day(self._calendar, start, days.step, days.stop)) is not None:
            start = day + days.step
            midnight = day * DAY
            offset = offsets_around(self.zone, midnight)[0]
            steady = offset == offsets_around(self.zone, midnight + DAY - 1)[1]
            yield midnight - offset, self._times if steady else _changing_day(self, day, offset)


@lru_cache(maxsize=256)
def _changing_day(cron: Cron, day: int, offset: int) -> list[int]:
    """The times of a day on which the clocks change, counted from its midnight at `offset`."""
    zone, midnight = cron.zone, day * DAY
    slots = set()
    for wall in (midnight + time for time in cron._times):
        if not cron._hourly:
            slots.add(moment_of(zone, wall))
            continue
        before, after = offsets_around(zone, wall)
        if before >= after:
            slots.update((wall - before, wall - after))
    if cron._times[0] == 0 and cron._calendar.has(date.fromordinal(day + 1 + EPOCH_DAY)):
        slots.discard(moment_of(zone, midnight + DAY))  # Where a gap ends at midnight.
    return sorted(slot - midnight + offset for slot in slots)
