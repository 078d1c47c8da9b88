"""`kairos job submit`: sends job files as they are. The server checks them."""

import sys
from contextlib import nullcontext

import click

from kairos.cli.client import Message, connect
from kairos.cli.groups import Command, if_version_option, not_empty, wants_json
from kairos.cli.terminal import formats
from kairos.cli.terminal.printing import print_json, say, warn
from kairos.cli.terminal.progress import progress_bar
from kairos.cli.terminal.text import counted, plain
from kairos.model.errors import Invalid

from .files import load_job_files
from .waiting import await_services

_FEW = 50  # With more jobs than this, new and unchanged ones are only counted.
_ANSWER_SECONDS = 600
_VERBS = {"created": "create", "updated": "update", "deleted": "delete"}


@click.command(cls=Command)
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(readable=False)
)
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@click.option(
    "--prune", is_flag=True, help="Also delete their teams' other jobs. No team counts as one."
)
@click.option("--team", callback=not_empty, help="Give the jobs this team, and touch no other's.")
@click.option("--wait", is_flag=True, help="Exit 0 only once each service is healthy on it.")
@if_version_option
def submit(
    paths: tuple[str, ...],
    dry_run: bool,
    prune: bool,
    team: str | None,
    wait: bool,
    if_version: int | None,
) -> None:
    """Create or update jobs from files: all of them, or none.

    A PATH is a JSON or YAML file, a Chronos export, a folder of those, or - for standard input.
    """
    if wait and dry_run:
        raise click.UsageError("A dry run changes nothing, so there is nothing to --wait for.")
    client = connect()
    client.timeout = _ANSWER_SECONDS
    typing = "-" in paths and sys.stdin.isatty()
    with nullcontext() if typing else progress_bar() as advance:
        if advance:
            advance("Reading", 0, None)
        jobs = load_job_files(paths)
        if prune and not jobs:
            raise Invalid("The files hold no jobs, so --prune would delete every job.")
        if if_version is not None and len(jobs) != 1:
            raise Invalid(f"--if-version is for one job, and the files hold {len(jobs):,}.")
        if advance:
            advance(
                f"{'Checking' if dry_run else 'Submitting'} {counted(len(jobs), 'job')}", 0, None
            )
        submissions: list[Message] = [{"job": job, "origin": plain(origin)} for origin, job in jobs]
        if if_version is not None:
            submissions[0]["ifVersion"] = if_version
        few = len(jobs) <= _FEW
        brief = not (few or dry_run or wait or wants_json())
        reply = client.call(
            "SubmitJobs", jobs=submissions, dryRun=dry_run, prune=prune, team=team, brief=brief
        )

    for result in reply["results"]:
        for warning in result["warnings"]:
            warn(f"{result['origin']}: {result['name']}: {warning}")
    if not wants_json():
        counted_only = () if few else ("unchanged",) if dry_run else ("unchanged", "created")
        for result in reply["results"]:
            if result["change"] not in counted_only:
                _print_result(result, dry_run)
        _print_totals(reply, dry_run)
    verdicts = await_services(client, reply["results"]) if wait else []
    if wants_json():
        print_json({**reply, "services": verdicts} if wait else reply)
    if not all(each["succeeded"] for each in verdicts):
        click.get_current_context().exit(1)


def _print_result(result: Message, dry_run: bool) -> None:
    change = result["change"]
    verb = f"Would {_VERBS[change]}" if dry_run and change in _VERBS else change.capitalize()
    upcoming = f" Next run: {formats.when(result['nextRun'])}." if result["nextRun"] else ""
    say(f"{verb} {result['name']}.{upcoming}")
    if dry_run:
        formats.print_differences(result["differences"])


def _print_totals(reply: Message, dry_run: bool) -> None:
    counts = {change: reply[change] for change in (*_VERBS, "unchanged") if reply[change]}
    words = {change: f"to {verb}" for change, verb in _VERBS.items()} if dry_run else {}
    tally = ", ".join(f"{n:,} {words.get(change, change)}" for change, n in counts.items())
    if dry_run:
        say(f"Dry run: {tally or 'no jobs'}. Nothing was changed.")
    elif sum(counts.values()) != 1:
        say(f"{tally or 'The files hold no jobs'}.")
