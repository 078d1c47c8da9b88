"""ISO 8601 repeating intervals: R[count]/[start]/period."""

import re
from collections.abc import Iterator
from datetime import UTC, date, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

from kairos.model.errors import Invalid
from kairos.model.text.wording import quoted

from .durations import DAY, HOUR, MINUTE, SECOND, parse_duration
from .series import Schedule
from .times import END_OF_TIME, EPOCH_DAY, format_time, parse_wall_time
from .zones import fixed_zone, moment_of, offset_at, offsets_around

_FORM = re.compile(r"R(\d{0,18})(?:/(?!P)([^/]*))?(?:/([^/]*))?", re.ASCII | re.IGNORECASE)
_PERIOD = re.compile(
    r"P(?:{0}Y)?(?:{0}M)?(?:{0}W)?(?:{0}D)?(?:T(?=.)(?:{0}H)?(?:{0}M)?(?:{0}{1}S)?)?".format(
        r"(\d{1,12})", r"(?:[.,](\d{1,9}))?"
    ),
    re.ASCII | re.IGNORECASE,
)
_AVERAGE_MONTH = 146_097 * DAY // 4800  # 400 years have that many days and months.


class Period(NamedTuple):
    months: int
    days: int
    elapsed: int

    @property
    def average(self) -> int:
        return self.months * _AVERAGE_MONTH + self.days * DAY + self.elapsed


@lru_cache(maxsize=1024)
def _parse_period(text: str) -> Period:
    found = _PERIOD.fullmatch(text)
    if not found:
        mended = re.sub(r"(?=[\d.,]+[HS]|\d+M[\d.,]+S)", "T", text.upper(), count=1)
        hint = f"did you mean {mended}?"
        if not _PERIOD.fullmatch(mended):
            hint = "write one such as PT30M, PT12H, P1D or P1M, in whole numbers"
        raise Invalid(f"{quoted(text)} is not an ISO 8601 period; {hint}")
    years, months, weeks, days, hours, minutes, seconds = map(int, found.groups("0")[:7])
    elapsed = hours * HOUR + minutes * MINUTE + seconds * SECOND
    elapsed += int((found[8] or "").ljust(3, "0")[:3])
    return Period(years * 12 + months, weeks * 7 + days, elapsed)


def _add_months(wall: int, months: int) -> int:
    """Stays within the month that it lands in."""
    day, clock = divmod(wall, DAY)
    start = date.fromordinal(day + EPOCH_DAY)
    year, month = divmod(start.year * 12 + start.month - 1 + months, 12)
    if not date.min.year < year <= date.max.year:
        return END_OF_TIME if months > 0 else -END_OF_TIME
    last = 31 if month == 11 else (date(year, month + 2, 1) - timedelta(1)).day
    return (date(year, month + 1, min(start.day, last)).toordinal() - EPOCH_DAY) * DAY + clock


class Interval(Schedule):
    """Slot n is the start plus n periods, so a short month or a clock change shifts only one."""

    __slots__ = ("_period", "_period_text", "_wall")

    def __init__(self, text: str, zone: tzinfo | None) -> None:
        found = _FORM.fullmatch(text)
        if not found:
            raise Invalid(
                f"{quoted(text)} is not R[count]/[start]/period, such as R/2026-03-05T10:00:00Z/P1D"
            )
        count, start, period = (part.strip() for part in found.groups(""))
        self.repeats = int(count) if count else None
        if not period and self.repeats not in (0, 1):
            raise Invalid(f"{quoted(text)} has no period; end it with one, such as /P1D or /PT30M")
        # Chronos's clients read a period. A single time must have no second slot to fall back on.
        self._period_text = period or ("PT0S" if start else "PT24H")
        self._period = _parse_period(self._period_text)
        length = self._period.average
        if length < SECOND and (length or self.repeats not in (0, 1)):
            raise Invalid("the period must be at least a second (PT1S); only R1 may have PT0S")

        self.anchored = not start
        self.start = None
        self.zone = zone or UTC
        self._wall = 0
        if start:
            self._wall, offset = parse_wall_time(start.replace(" ", "T", 1))
            if offset and not zone:
                self.zone = fixed_zone(offset)
            if 0 <= self._wall < END_OF_TIME + DAY:
                # A zone overrides the written offset, which can still tell a repeated hour's two
                # passes apart.
                before, after = offsets_around(self.zone, self._wall)
                fits = offset == after <= before
                self.start = self._wall - after if fits else moment_of(self.zone, self._wall)
            if self.start is None or self.start >= END_OF_TIME:
                raise Invalid("the start must be from 1970-01-01 to 9999-12-29")

    def after(self, t: int, anchor: int) -> int | None:
        slot = self._slot(self._slots_until(t, anchor), anchor)
        return slot if t < slot < END_OF_TIME else None

    def latest(self, t: int, anchor: int) -> int | None:
        passed = self._slots_until(t, anchor)
        return self._slot(passed - 1, anchor) if passed else None

    def count(self, a: int, b: int, anchor: int) -> int:
        numbers = range(self._slots_until(a - 1, anchor), self._slots_until(b - 1, anchor))
        if len(numbers) > 1 and self._period == (0, 1, 0):
            # A zone that crossed the date line skipped a whole day, which can merge two slots.
            first, last = (self._slot(n, anchor) for n in (numbers[0], numbers[-1]))
            if last - first < (len(numbers) - 1.5) * DAY and len(numbers) <= 100_000:
                return len({self._slot(n, anchor) for n in numbers})
        return len(numbers)

    def between(self, a: int, b: int, anchor: int) -> Iterator[int]:
        start, length = anchor if self.start is None else self.start, self._period.average
        if length and a < start:
            last = a - 1
            # The calendar makes an average period wrong by a step or two.
            for n in range(max((a - start) // length - 2, -(start // length) - 1), 0):
                if last < (slot := self._slot(n, anchor)) <= b:
                    yield (last := slot)
                elif slot > b:
                    return
        yield from super().between(a, b, anchor)

    def cursor(self, next_slot: int | None, remaining: int | None, anchor: int) -> str:
        if next_slot is None:
            next_slot = self._slot(0, anchor)
        offset = offset_at(self.zone, next_slot)
        start = format_time(next_slot + offset)
        if offset:
            hours, minutes = divmod(abs(offset) // MINUTE, 60)
            start = f"{start[:-1]}{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}"
        return f"R{'' if remaining is None else remaining}/{start}/{self._period_text}"

    def same_period(self, other: Schedule) -> bool:
        if not isinstance(other, Interval):
            return False
        return self._period == other._period and self.zone == other.zone

    def _slot(self, n: int, anchor: int) -> int:
        """Never falls as `n` rises. Past the end of time it is not exact."""
        months, days, elapsed = self._period
        start = anchor if self.start is None else self.start
        if n and (months or days):
            wall = anchor + offset_at(self.zone, anchor) if self.anchored else self._wall
            wall = (_add_months(wall, n * months) if months else wall) + n * days * DAY
            start = moment_of(self.zone, wall) if -DAY < wall < END_OF_TIME else wall
            start = min(start, END_OF_TIME)
        return start + n * elapsed

    def _slots_until(self, t: int, anchor: int) -> int:
        """How many are at or before `t`."""
        t = min(t, END_OF_TIME - 1)
        since = t - (anchor if self.start is None else self.start)
        length = self._period.average
        if since < 0 or not length:
            return int(since >= 0)
        n = since // length + 1
        if length != self._period.elapsed:  # The calendar makes that wrong by a step or two.
            while self._slot(n, anchor) <= t:
                n += 1
            while self._slot(n - 1, anchor) > t:
                n -= 1
        return n


class Every(Interval):
    """`@every 90m`. It counts from a Monday's midnight, so its slots are round and never move."""

    __slots__ = ("_text",)

    def __init__(self, text: str, duration: str, zone: tzinfo | None) -> None:
        length = parse_duration(duration.strip())
        if length < SECOND:
            raise Invalid("the period must be at least a second")
        # As in an ISO period, days follow the zone's clock and hours are elapsed time.
        in_days = not length % DAY and duration.strip()[-1] in "dwDW"
        period = f"P{length // DAY}D" if in_days else f"PT{length // SECOND}.{length % SECOND:03}S"
        super().__init__(f"R/2001-01-01/{period}", zone)
        self._text = text

    def cursor(self, next_slot: int | None, remaining: int | None, anchor: int) -> str:
        return self._text
