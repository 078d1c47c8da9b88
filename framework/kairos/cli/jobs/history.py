"""`kairos job history`: a job's runs, or its versions."""

import click

from kairos.cli.client import Message, connect
from kairos.cli.completion import job_argument
from kairos.cli.groups import Command, filter_option, wants_json
from kairos.cli.terminal import formats
from kairos.cli.terminal.printing import cut, note, print_json, print_table, say
from kairos.model.run import Outcome, Phase

OUTCOMES = [outcome.value for outcome in Outcome if outcome]
PHASES = [phase.value for phase in Phase]
_ROWS = 20


@click.command(cls=Command)
@job_argument
@click.option("--versions", is_flag=True, help="List its versions instead of its runs.")
@click.option("--diff", is_flag=True, help="Show what each version changed.")
@filter_option("--outcome", words=OUTCOMES)
@filter_option("--phase", words=PHASES)
@click.option(
    "--limit",
    type=click.IntRange(0),
    metavar="N",
    help=f"The newest N; 0 is all. [{_ROWS}, or all with --json]",
)
def history(
    name: str, versions: bool, diff: bool, outcome: list[str], phase: list[str], limit: int | None
) -> None:
    """List a job's runs or versions, newest first."""
    if versions or diff:
        if outcome or phase:
            raise click.UsageError("--outcome and --phase are for runs, not for versions.")
        kept = connect().call("ListVersions", name=name)["versions"]
        return _print_versions(kept[: limit or None], diff)
    most = _ROWS + 1 if limit is None and not wants_json() else limit or 0
    runs = connect().collect("ListRuns", "runs", most, name=name, outcome=outcome, phase=phase)
    if wants_json():
        return print_json(runs)
    if not runs:
        return note("No run matches." if outcome or phase else f"{name} has not run yet.")
    formats.print_runs(runs[:_ROWS] if limit is None else runs)
    if limit is None and len(runs) > _ROWS:
        note("There are older runs. Add --limit 0 to see them all.")
    return None


def _print_versions(versions: list[Message], diff: bool) -> None:
    if wants_json():
        print_json(versions)
    elif diff:
        for each in versions:
            say(f"Version {each['version']}, {formats.when(each['submitted'])}")
            formats.print_differences(each["differences"])
    else:
        rows = (
            (
                str(each["version"]),
                formats.when(each["submitted"]),
                ", ".join(difference["field"] for difference in each["differences"]),
            )
            for each in versions
        )
        print_table(("VERSION", "SUBMITTED", "CHANGED"), rows, cut)
