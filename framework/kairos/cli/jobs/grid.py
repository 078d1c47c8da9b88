"""`kairos job grid`: a pipeline's slots down, and its steps across."""

import click

from kairos.cli.client import Message, connect
from kairos.cli.completion import job_argument
from kairos.cli.groups import Command, wants_json
from kairos.cli.jobs import slot_range
from kairos.cli.terminal.printing import note, print_json, print_table

_ROWS = 20
_PAGE = 1_000


@click.command(cls=Command)
@job_argument
@slot_range.options
@click.option(
    "--limit",
    type=click.IntRange(0),
    metavar="N",
    help=f"The newest N slots; 0 is all. [{_ROWS}, or all with --from or --json]",
)
def grid(name: str, first: str | None, last: str | None, limit: int | None) -> None:
    """Show how each step of a job's pipeline fared for each slot."""
    most = limit if limit is not None else 0 if first or wants_json() else _ROWS
    client, token = connect(), ""
    rows: list[Message] = []
    while True:
        size = min(most - len(rows), _PAGE) if most else _PAGE
        page = slot_range.call(
            client, "GetGrid", name=name, first=first, last=last, pageSize=size, pageToken=token
        )
        rows += page["rows"]
        token = page["nextPageToken"]
        if not token or len(rows) == most:
            break
    if wants_json():
        return print_json({**page, "rows": rows})
    if not rows:
        return note(f"{name} has no slot {'in that range' if first or last else 'yet'}.")
    print_table(("SLOT", *page["steps"]), map(_line, rows))
    if any(row["custom"] for row in rows):
        note("* A run with arguments or parameters of its own.")
    if page["truncated"]:
        note(f"Only the {len(page['steps'])} steps nearest to {name} are shown.")
    if token and limit is None:
        note("There are older slots. Add --limit 0 to see them all.")
    return None


def _line(row: Message) -> tuple[str, ...]:
    return row["slot"] + "*" * row["custom"], *(cell["state"] or "-" for cell in row["cells"])
