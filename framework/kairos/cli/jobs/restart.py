"""`kairos job restart` and `rollout`. The server carries a rollout out; these only watch."""

import shlex
from functools import partial
from itertools import chain

import click

from kairos.cli.client import Client, Message, connect, poll
from kairos.cli.completion import job_argument
from kairos.cli.groups import Command, Duration
from kairos.cli.terminal import formats
from kairos.cli.terminal.printing import note, report
from kairos.cli.terminal.progress import progress_bar
from kairos.model.errors import Refused

_detach_option = click.option("--detach", is_flag=True, help="Do not wait for it to end.")


@click.command(cls=Command)
@job_argument
@click.option("--reschedule", is_flag=True, help="Tasks may come back on any agent.")
@click.option("--batch-size", metavar="N|N%", help="How many tasks at a time. [1]")
@click.option("--batch-wait", type=Duration(), help="Between batches. [0s]")
@click.option("--timeout", type=Duration(), help="For each batch to come back. [5m]")
@_detach_option
@click.option("--cancel", is_flag=True, help="Stop the rollout that is under way.")
def restart(
    name: str,
    reschedule: bool,
    batch_size: str | None,
    batch_wait: str | None,
    timeout: str | None,
    detach: bool,
    cancel: bool,
) -> None:
    """Replace a job's running tasks, in batches."""
    client = connect()
    if cancel:
        if reschedule or batch_size or batch_wait or timeout:
            raise click.UsageError("--cancel takes none of the options that begin a restart.")
        return _conclude(client.call("CancelRollout", name=name))
    begun = client.call(
        "RestartJob",
        name=name,
        reschedule=reschedule,
        batchSize=batch_size,
        batchWait=batch_wait,
        timeout=timeout,
    )
    return _watch(client, begun, detach)


@click.command(cls=Command)
@job_argument
@_detach_option
def rollout(name: str, detach: bool) -> None:
    """Follow a job's latest update or restart."""
    client = connect()
    _watch(client, client.call("GetRollout", name=name), detach)


def _watch(client: Client, current: Message, detach: bool) -> None:
    if current["phase"] == "running" and not detach:
        try:
            current = _follow(client, current)
        except KeyboardInterrupt:
            name = shlex.quote(current["job"])
            note(f"The rollout goes on. To stop it: kairos job restart {name} --cancel")
            raise
    _conclude(current)
    if current["phase"] not in ("running", "done"):
        click.get_current_context().exit(1)


def _follow(client: Client, first: Message) -> Message:
    """It ends because every batch has a deadline on the server."""
    told = ""
    with progress_bar() as advance:
        for current in chain([first], poll(partial(client.call, "GetRollout", name=first["job"]))):
            if current["id"] != first["id"]:
                raise Refused(
                    f"The rollout has ended and another has begun ({formats.rollout_line(current)})"
                    " Follow that with 'kairos job rollout'."
                )
            if current["phase"] != "running":
                break
            line = f"{current['job']}: {formats.rollout_line(current)}"
            if advance:
                advance(line, current["replaced"] + current["skipped"], current["total"])
            elif line != told:
                note(line)
            told = line
    return current


def _conclude(current: Message) -> None:
    lines = [f"{current['job']}: {formats.rollout_line(current)}"]
    if current["phase"] == "done" and not current["total"]:
        lines = [f"{current['job']}: {current['kind']} done. No running task had to be replaced."]
    lines += [f"  Skipped {why}" for why in current["notes"]]
    if (untold := current["skipped"] - len(current["notes"])) > 0:
        lines.append(f"  Skipped {untold:,} more")
    report(current, *lines)
