"""A run's slot as tasks see it, and slots as people type them."""

import re
from datetime import UTC, tzinfo
from typing import NamedTuple

from .context import Context
from .errors import Invalid
from .jobs.spec import Spec
from .run import Run
from .text.wording import quoted
from .time.durations import DAY, SECOND
from .time.times import END_OF_TIME, parse_wall_time
from .time.zones import moment_of, offset_at

_DATE = re.compile(r"\d{4}-\d\d?-\d\d?", re.ASCII)


class Span(NamedTuple):
    """The moments that a date or a time stands for. Both ends are included."""

    first: int
    last: int


def zone_of(spec: Spec | None) -> tzinfo:
    return schedule.zone if spec and (schedule := spec.schedule) else UTC


def context_of(run: Run, spec: Spec | None) -> Context:
    """A plain run of a lone job is spared a context of its own: it is for the time it was due."""
    return run.context or Context(run.due, offset_at(zone_of(spec), run.due))


def variables(run: Run, spec: Spec) -> dict[str, str]:
    """What a batch task is told of its context. It sees only parameters that its job declares."""
    context, declared = context_of(run, spec), spec.fields.params
    slot = context.text
    told = {**declared, "KAIROS_SLOT": slot, "KAIROS_DATE": slot[:10]}
    if context.params:
        told |= {name: value for name, value in context.params if name in declared}
    if run.shard is not None:
        told["KAIROS_INSTANCE"] = str(run.shard)
    return told


def parse_span(text: str, zone: tzinfo, field: str) -> Span:
    """A date, or a time. Either is in `zone` unless it has an offset."""
    # A query string turns the plus of an offset into a space.
    tidy = re.sub(r" (?=\d\d:?\d\d$)", "+", re.sub("(?i)[ t]", "T", text.strip(), count=1))
    whole_day = bool(_DATE.fullmatch(tidy))
    if not (whole_day or _DATE.fullmatch(tidy.partition("T")[0])):
        message = "is neither a date such as 2026-03-05 nor a time such as 2026-03-05T02:00:00Z"
        raise Invalid(f"{quoted(text)} {message}", field)
    try:
        wall, offset = parse_wall_time(tidy)
    except Invalid as error:
        raise Invalid(str(error), field) from None
    if not 2 * DAY <= wall < END_OF_TIME - 2 * DAY:
        raise Invalid(f"{quoted(text)} is not between the years 1970 and 9999", field)
    if whole_day:
        return _day(wall, zone)
    moment = moment_of(zone, wall) if offset is None else wall - offset
    # An interval with no start has slots at odd milliseconds, which nobody should have to type.
    return Span(moment, moment if "." in tidy else moment + SECOND - 1)


def day_of(moment: int, zone: tzinfo) -> Span:
    return _day((moment + offset_at(zone, moment)) // DAY * DAY, zone)


def _day(midnight: int, zone: tzinfo) -> Span:
    return Span(moment_of(zone, midnight), moment_of(zone, midnight + DAY) - 1)
