"""A job's `schedule`: an ISO 8601 repeating interval, `@every`, or cron."""

import re
from datetime import tzinfo
from functools import lru_cache

from kairos.model.errors import Invalid, Problem
from kairos.model.limits import MAX_SCHEDULE_LENGTH

from .intervals import Every, Interval
from .series import Schedule
from .zones import objection_to, parse_zone

__all__ = ["Schedule", "parse_schedule", "read_schedule"]

_OWN_ZONE = re.compile(r"""(?:CRON_)?TZ=["']?([^\s"']*)["']?\s+""")


@lru_cache(maxsize=8192)
def read_schedule(text: str, zone: str) -> Schedule:
    """For what a user submits. It also refuses a schedule that would not do what it says."""
    schedule = parse_schedule(text, zone)
    if (own := _OWN_ZONE.match(text.strip())) and (objection := objection_to(own[1])):
        raise Invalid(objection, "schedule")
    try:
        schedule.check()
    except Invalid as error:
        raise Invalid(str(error), "schedule") from None
    return schedule


@lru_cache(maxsize=8192)
def parse_schedule(text: str, zone: str) -> Schedule:
    """`zone` may be empty. Errors name the field `schedule` or `scheduleTimeZone`."""
    clock, problems = None, []
    try:
        clock = parse_zone(zone) if zone.strip() else None
    except Invalid as error:
        problems.append(Problem("scheduleTimeZone", str(error)))
    try:
        schedule = _parse(text.strip(), clock)
    except Invalid as error:
        problems.append(Problem("schedule", str(error)))
    if problems:
        raise Invalid.of(problems)
    return schedule


def _parse(text: str, zone: tzinfo | None) -> Schedule:
    if len(text) > MAX_SCHEDULE_LENGTH:
        raise Invalid(f"longer than {MAX_SCHEDULE_LENGTH} characters")
    if text.startswith(("R", "r")):
        return Interval(text, zone)
    line = text
    if found := _OWN_ZONE.match(text):
        if zone and zone != parse_zone(found[1]):
            raise Invalid("names another zone than scheduleTimeZone does; keep one of them")
        line, zone = text[found.end() :], parse_zone(found[1])
    if line[:6].lower() == "@every":
        return Every(text, line[6:], zone)
    from .cron import Cron  # Its library is loaded only where cron is used.

    return Cron(text, line, zone)
