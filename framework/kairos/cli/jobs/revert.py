"""`kairos job revert`."""

import click

from kairos.cli.client import connect
from kairos.cli.completion import job_argument
from kairos.cli.groups import Command, wants_json
from kairos.cli.terminal import formats
from kairos.cli.terminal.printing import print_json, say, warn


@click.command(cls=Command)
@job_argument
@click.argument("version", type=click.IntRange(1), required=False)
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
def revert(name: str, version: int | None, dry_run: bool) -> None:
    """Submit an earlier version of a job again, or bring back a deleted job.

    VERSION is by default the one before the present, or the last of a deleted job.
    """
    result = connect().call("RevertJob", name=name, version=version, dryRun=dry_run)
    for warning in result["warnings"]:
        warn(warning)
    if wants_json():
        return print_json(result)
    outcome = {
        "created": f"Would bring back {name}." if dry_run else f"Brought back {name}.",
        "updated": f"Would revert {name}." if dry_run else f"Reverted {name}.",
    }.get(result["change"], f"{name} is already the same as that version.")
    say(outcome + (f" Next run: {formats.when(result['nextRun'])}." if result["nextRun"] else ""))
    return formats.print_differences(result["differences"])
