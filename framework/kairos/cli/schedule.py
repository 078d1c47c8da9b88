"""`kairos schedule`: when a schedule would run. It needs no server."""

from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from itertools import islice

import click

from kairos.cli.terminal.printing import note, print_json, print_table
from kairos.cli.terminal.text import now, relative
from kairos.model.errors import Invalid
from kairos.model.time.schedule import Schedule, read_schedule
from kairos.model.time.times import format_time, parse_time
from kairos.model.time.zones import parse_zone

from .groups import Command, wants_json

MAX_COUNT = 100_000


@click.command(cls=Command)
@click.argument("expression")
@click.option("--zone", default="", metavar="ZONE", help="Such as Europe/Paris. [UTC]")
@click.option("--after", metavar="TIME", help="ISO 8601; in UTC unless it has an offset. [now]")
@click.option(
    "--count", type=click.IntRange(1, MAX_COUNT), default=5, metavar="N", help="How many. [5]"
)
def schedule(expression: str, zone: str, after: str | None, count: int) -> None:
    """Show when a schedule would run.

    EXPRESSION is cron, in quotes, or an ISO 8601 repeating interval:

    \b
      kairos schedule '30 2 * * mon-fri' --zone America/New_York
      kairos schedule R3/2030-01-31T06:00:00Z/P1M
    """
    present = now()
    try:
        parse_zone(zone)
    except Invalid as error:
        raise click.BadParameter(str(error), param_hint="--zone") from None
    try:
        start = present if after is None else parse_time(after)
    except Invalid as error:
        raise click.BadParameter(str(error), param_hint="--after") from None
    parsed = read_schedule(expression, zone)
    most = count if parsed.repeats is None else min(count, parsed.repeats)
    slots = list(islice(_slots(parsed, start), most))
    if _overdue(parsed, start):
        note("Its start has passed, so a new job with this finite schedule starts at once.")
    if wants_json():
        print_json([format_time(slot).replace(".000Z", "Z") for slot in slots])
    elif not slots:
        note("It has no runs.")
    else:
        zones = [UTC] if parsed.zone is UTC else [parsed.zone, UTC]
        print_table(
            [*map(str, zones), "WHEN"],
            ([*(_shown(slot, z) for z in zones), relative(slot, present)] for slot in slots),
        )


def _slots(parsed: Schedule, after: int) -> Iterator[int]:
    """Of a job submitted at `after`, leaving its repeat count aside."""
    slot = after if parsed.anchored or _overdue(parsed, after) else parsed.after(after, after)
    while slot is not None:
        yield slot
        slot = parsed.after(slot, after)


def _overdue(parsed: Schedule, after: int) -> bool:
    return bool(parsed.repeats) and parsed.start is not None and parsed.start <= after


def _shown(moment: int, zone: tzinfo) -> str:
    local = datetime.fromtimestamp(moment // 1000, zone)
    return local.strftime("%a %Y-%m-%d %H:%M:%S" + ("" if zone is UTC else " %Z"))
