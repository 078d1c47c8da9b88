"""Time zones, and the step between a moment and the wall time that a zone shows for it."""

import re
from bisect import bisect_left
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache

from kairos.model.errors import Invalid
from kairos.model.text.wording import quoted, suggestion

from .durations import HOUR, MINUTE

# Java's short ids. As in Chronos, EST and MST observe daylight saving; the tz database's do not.
_JAVA_NAMES = {
    "ACT": "Australia/Darwin",
    "AET": "Australia/Sydney",
    "AGT": "America/Argentina/Buenos_Aires",
    "ART": "Africa/Cairo",
    "AST": "America/Anchorage",
    "BET": "America/Sao_Paulo",
    "BST": "Asia/Dhaka",
    "CAT": "Africa/Harare",
    "CNT": "America/St_Johns",
    "CST": "America/Chicago",
    "CTT": "Asia/Shanghai",
    "EAT": "Africa/Addis_Ababa",
    "ECT": "Europe/Paris",
    "EST": "America/New_York",
    "HST": "Pacific/Honolulu",
    "IET": "America/Indiana/Indianapolis",
    "IST": "Asia/Kolkata",
    "JST": "Asia/Tokyo",
    "MIT": "Pacific/Apia",
    "MST": "America/Denver",
    "NET": "Asia/Yerevan",
    "NST": "Pacific/Auckland",
    "PLT": "Asia/Karachi",
    "PNT": "America/Phoenix",
    "PRT": "America/Puerto_Rico",
    "PST": "America/Los_Angeles",
    "SST": "Pacific/Guadalcanal",
    "VST": "Asia/Ho_Chi_Minh",
}
_EPOCH = datetime(1970, 1, 1)
_EPOCH_UTC = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)


@cache
def _known_names() -> dict[str, str]:
    """Only these reach the file system, so a zone's name cannot pick any other file."""
    from importlib.resources import files  # Slow to load, and UTC does not need it.

    names = files("tzdata").joinpath("zones").read_text(encoding="ascii").split()
    return {name.upper(): name for name in names} | _JAVA_NAMES


@lru_cache(maxsize=1024)
def parse_zone(name: str) -> tzinfo:
    """A tz database name in any letter case, a Java short id, or GMT+2. Nothing means UTC."""
    key = name.strip().upper()
    if key in ("", "UTC", "GMT", "Z"):
        return UTC
    if found := re.fullmatch(r"(?:GMT|UTC)?([+-])([01]?\d|2[0-3])(?::?([0-5]\d))?", key, re.ASCII):
        offset = int(found[2]) * HOUR + int(found[3] or 0) * MINUTE
        return fixed_zone(-offset if found[1] == "-" else offset)
    known = _known_names()
    if key not in known:
        hint = suggestion(name, known.values()) or "; write a name such as Europe/Paris"
        raise Invalid(f"unknown time zone {quoted(name)}{hint}")
    from zoneinfo import ZoneInfo

    return ZoneInfo(known[key])


def objection_to(name: str) -> str | None:
    """For a short name that most people use for another zone, as they do BST."""
    if (key := name.strip().upper()) not in ("ART", "AST", "BST", "ECT", "NST", "SST"):
        return None
    return (
        f"to Java and Chronos {quoted(name)} is {_JAVA_NAMES[key]}; write the full name of the "
        "zone that you mean, such as Europe/London"
    )


def known_to_java(name: str) -> bool:
    """Java, and so Chronos, takes any other name for GMT."""
    if name in _JAVA_NAMES or name in ("UTC", "GMT"):
        return True
    if re.fullmatch(r"GMT[+-]([01]?\d|2[0-3])(:?[0-5]\d)?", name, re.ASCII):
        return True
    return _known_names().get(name.upper()) == name


@cache
def fixed_zone(offset: int) -> tzinfo:
    return timezone(offset * _MILLISECOND)


def offset_at(zone: tzinfo, moment: int) -> int:
    if zone is UTC:
        return 0
    offset = (_EPOCH_UTC + moment * _MILLISECOND).astimezone(zone).utcoffset()
    return offset // _MILLISECOND if offset else 0


def offsets_around(zone: tzinfo, wall: int) -> tuple[int, int]:
    """The offsets before and after a change of clocks that skips or repeats this wall time.

    They are equal at any other time. The first is lower if it is skipped, higher if repeated.
    """
    if zone is UTC:
        return 0, 0
    local = _EPOCH + wall * _MILLISECOND
    before, after = zone.utcoffset(local), zone.utcoffset(local.replace(fold=1))
    return before // _MILLISECOND if before else 0, after // _MILLISECOND if after else 0


def moment_of(zone: tzinfo, wall: int) -> int:
    """The first time that the clock shows this, or, if it never does, when the gap ends."""
    before, after = offsets_around(zone, wall)
    if before >= after:
        return wall - before
    gap = range(wall - after, wall - before + 1)
    return gap[bisect_left(gap, after, key=lambda moment: offset_at(zone, moment))]
