"""A job's `schedule`: an ISO 8601 repeating interval, or cron."""

from functools import lru_cache

from kairos.model.errors import Invalid
from kairos.model.limits import MAX_SCHEDULE_LENGTH

from .intervals import Interval
from .series import Schedule
from .zones import parse_zone

__all__ = ["Schedule", "parse_schedule"]


@lru_cache(maxsize=8192)
def parse_schedule(text: str, zone: str) -> Schedule:
    """`zone` may be empty. Errors name the field `schedule` or `scheduleTimeZone`."""
    try:
        clock = parse_zone(zone) if zone.strip() else None
    except Invalid as error:
        raise Invalid(str(error), "scheduleTimeZone") from None
    text = text.strip()
    try:
        if len(text) > MAX_SCHEDULE_LENGTH:
            raise Invalid(f"longer than {MAX_SCHEDULE_LENGTH} characters")
        if text.startswith(("R", "r")):
            return Interval(text, clock)
        from .cron import Cron  # Its library is loaded only where cron is used.

        return Cron(text, clock)
    except Invalid as error:
        raise Invalid(str(error), "schedule") from None
