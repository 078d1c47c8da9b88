"""`kairos job backfill`: runs a job and its descendants for a range of past slots."""

import shlex
from functools import partial

import click

from kairos.cli.client import Client, Message, connect, poll
from kairos.cli.completion import job_argument
from kairos.cli.groups import Command, wants_json
from kairos.cli.jobs import slot_range
from kairos.cli.terminal.printing import note, print_json, print_table, report
from kairos.model.errors import Refused


@click.command(cls=Command)
@job_argument
@slot_range.options
@click.option("--parallel", type=click.IntRange(1), metavar="N", help="Slots at a time. [1]")
@click.option("--all", "everything", is_flag=True, help="Also run what has succeeded.")
@click.option("--dry-run", is_flag=True, help="Only list what would run.")
@click.option("--wait", is_flag=True, help="Follow it; exit with 0 only if every slot succeeded.")
@click.option("--cancel", is_flag=True, help="Stop the backfill. Tasks that run may finish.")
@click.pass_context
def backfill(
    ctx: click.Context,
    name: str,
    first: str | None,
    last: str | None,
    parallel: int | None,
    everything: bool,
    dry_run: bool,
    wait: bool,
    cancel: bool,
) -> None:
    """Run a job and its descendants for past slots, or show how that is going."""
    starts = bool(first or last or parallel or everything or dry_run)
    if cancel and (starts or wait):
        raise click.UsageError("--cancel goes with no other option.")
    if starts and not (first and last):
        raise click.UsageError("Give both --from and --to.")
    if dry_run and wait:
        raise click.UsageError("A dry run starts nothing to wait for.")
    client = connect()
    if cancel:
        state = client.call("CancelBackfill", name=name)
        report(state, _line(state))
        return
    if starts:
        options = {"parallel": parallel, "all": everything, "dryRun": dry_run}
        state = slot_range.call(
            client, "StartBackfill", name=name, first=first, last=last, **options
        )
    else:
        state = client.call("GetBackfill", name=name)
    if dry_run:
        _print_plan(state)
        return
    if wait:
        state = _follow(client, state)
    report(state, _line(state))
    if state["failedSlots"] and not wants_json():
        range_ = f"--from {state['failedSlots'][0]} --to {state['last']}"
        note(f"What did not succeed: kairos job grid {shlex.quote(name)} {range_}")
    ctx.exit(int(state["phase"] in ("failed", "cancelled")))


def _follow(client: Client, first: Message) -> Message:
    told = ""
    for state in poll(partial(client.call, "GetBackfill", name=first["job"])):
        if state["id"] != first["id"]:
            raise Refused(
                "The backfill has ended, and another has begun. 'job grid' has the result."
            )
        if state["phase"] != "running":
            break
        if told != (told := _counts(state)):
            note(told)
    return state


def _line(state: Message) -> str:
    what = f"Backfill of {state['job']} from {state['first']} to {state['last']}"
    return f"{what}: {state['phase']}. {_counts(state)} {state['message']}".rstrip()


def _counts(state: Message) -> str:
    others = {
        "had succeeded before": state["leftOut"],
        "did not succeed": state["failed"],
        "under way": len(state["underWay"]),
    }
    rest = "".join(f", {count:,} {what}" for what, count in others.items() if count)
    return f"Slots: {state['succeeded']:,} of {state['total']:,} succeeded{rest}."


def _print_plan(state: Message) -> None:
    if wants_json():
        return print_json(state)
    if state["plan"]:
        print_table(
            ("SLOT", "STEPS"), ((each["slot"], ", ".join(each["steps"])) for each in state["plan"])
        )
    return note(
        f"{len(state['plan']):,} of {state['total']:,} slots would run. Nothing was started."
    )
