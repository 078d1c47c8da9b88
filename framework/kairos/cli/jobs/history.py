"""`kairos job history`: the runs of one job or of all, or a job's versions."""

import click

from kairos.cli.client import Message, connect
from kairos.cli.completion import job_names
from kairos.cli.groups import Command, filter_option, not_empty, wants_json
from kairos.cli.terminal import formats
from kairos.cli.terminal.printing import cut, note, print_json, print_table, say
from kairos.model.run import Outcome, Phase

OUTCOMES = [outcome.value for outcome in Outcome if outcome]
PHASES = [phase.value for phase in Phase]
_ROWS = 20


@click.command(cls=Command)
@click.argument("name", required=False, callback=not_empty, shell_complete=job_names)
@click.option(
    "--since", metavar="WHEN", callback=not_empty, help="A duration such as 12h, or a time."
)
@click.option("--versions", is_flag=True, help="List its versions instead of its runs.")
@click.option("--diff", is_flag=True, help="Show what each version changed.")
@filter_option("--outcome", words=OUTCOMES)
@filter_option("--phase", words=PHASES)
@click.option(
    "--limit",
    type=click.IntRange(0),
    metavar="N",
    help=f"The newest N; 0 is all. [{_ROWS}, or all with --since or --json]",
)
def history(
    name: str | None,
    since: str | None,
    versions: bool,
    diff: bool,
    outcome: list[str],
    phase: list[str],
    limit: int | None,
) -> None:
    """List a job's runs or versions, newest first. Without a name, the runs of all jobs."""
    if versions or diff:
        if outcome or phase or since:
            raise click.UsageError("--outcome, --phase and --since are for runs, not for versions.")
        if not name:
            raise click.UsageError("Name the job whose versions you want.")
        kept = connect().call("ListVersions", name=name)["versions"]
        return _print_versions(kept[: limit or None], diff)
    if since and limit is None:
        limit = 0
    most = _ROWS + 1 if limit is None and not wants_json() else limit or 0
    filters = {"outcome": outcome, "phase": phase, "since": since}
    runs = connect().collect("ListRuns", "runs", most, name=name, **filters)
    if wants_json():
        return print_json(runs)
    if not runs:
        return note(
            "No run matches." if any(filters.values()) or not name else f"{name} has not run yet."
        )
    formats.print_runs(runs[:_ROWS] if limit is None else runs, of_many_jobs=not name)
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
