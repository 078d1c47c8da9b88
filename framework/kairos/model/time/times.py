"""Moments, as epoch milliseconds and as ISO 8601 text.

A "wall" time is what a local clock shows, counted as if that clock were in UTC.
"""

import re
from datetime import date
from functools import lru_cache

from kairos.model.errors import Invalid
from kairos.model.text.wording import quoted

from .durations import DAY, HOUR, MINUTE, SECOND

EPOCH_DAY = date(1970, 1, 1).toordinal()
# Two days short of the year 10000, so that every zone can still show the time.
END_OF_TIME = (date(9999, 12, 30).toordinal() - EPOCH_DAY) * DAY

_TIME = re.compile(
    r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?|-W(\d\d?)(?:-(\d))?|-(\d{3}))?"
    r"(?:T(\d\d?)(?::(\d\d?)(?::(\d\d?))?)?(?:[.,](\d{1,18}))?)?"
    r"(?:(Z)|([+-])(\d\d)(?::?(\d\d))?)?",
    re.ASCII | re.IGNORECASE,
)
_COMPACT = re.compile(r"^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(?=\d\d)")  # 20260305T102030Z


@lru_cache(maxsize=4096)
def _minute_text(minute: int) -> str:
    day, hour = date.fromordinal(minute // 1440 + EPOCH_DAY), minute // 60 % 24
    return f"{day}T{hour:02}:{minute % 60:02}:"


def format_time(ms: int) -> str:
    """As Chronos does: 2014-03-08T16:57:17.507Z."""
    digits = str(ms % MINUTE + 100_000)
    return f"{_minute_text(ms // MINUTE)}{digits[1:3]}.{digits[3:]}Z"


def parse_time(text: str) -> int:
    """A time with no offset is in UTC."""
    wall, offset = parse_wall_time(text.strip().replace(" ", "T", 1))
    moment = wall - (offset or 0)
    if not 0 <= moment < END_OF_TIME:
        raise Invalid(f"{quoted(text)} is not between the years 1970 and 9999")
    return moment


def parse_wall_time(text: str) -> tuple[int, int | None]:
    """The wall time, and the offset from UTC if one is written."""
    found = _TIME.fullmatch(text) or _TIME.fullmatch(_COMPACT.sub(r"\1-\2-\3T\4:\5:", text))
    if not found:
        raise Invalid(f"{quoted(text)} is not a time such as 2026-03-05T10:20:30Z")
    year, month, day, week, weekday, ordinal, hour, minute, second, fraction, *zone = found.groups()
    utc, sign, zone_hours, zone_minutes = zone
    try:
        if week:
            when = date.fromisocalendar(int(year), int(week), int(weekday or 1))
        elif ordinal:
            when = date.fromordinal(date(int(year), 1, 1).toordinal() + int(ordinal) - 1)
        else:
            when = date(int(year), int(month or 1), int(day or 1))
        if ordinal and when.year != int(year):
            raise ValueError("the year has no such day")
        wall = (when.toordinal() - EPOCH_DAY) * DAY + _clock(hour, minute, second)
        offset = _clock(zone_hours, zone_minutes, None) if sign else 0 if utc else None
    except ValueError as error:
        raise Invalid(f"{quoted(text)} is not a real time: {error}") from None
    if fraction:
        wall += (
            (SECOND if second else MINUTE if minute else HOUR)
            * int(fraction)
            // 10 ** len(fraction)
        )
    return wall, -offset if offset and sign == "-" else offset


def _clock(hour: str | None, minute: str | None, second: str | None) -> int:
    hours, minutes, seconds = int(hour or 0), int(minute or 0), int(second or 0)
    if hours > 23 or minutes > 59 or seconds > 59:
        raise ValueError("hours go up to 23, and minutes and seconds to 59")
    return hours * HOUR + minutes * MINUTE + seconds * SECOND
