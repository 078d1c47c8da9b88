"""`kairos events`: changes as they happen."""

from collections.abc import Iterator
from itertools import chain

import click

from kairos.cli.terminal.printing import note, print_json, say
from kairos.model.errors import Unavailable

from .client import Client, Message, connect, patiently
from .completion import job_names
from .groups import Command, wants_json
from .terminal import formats

_SILENCE_SECONDS = 30  # Three heartbeats.


@click.command(cls=Command)
@click.option("--job", metavar="NAME", shell_complete=job_names, help="Only this job's events.")
@click.option("--cursor", help="Go on from an event that --json printed.")
def events(job: str | None, cursor: str | None) -> None:
    """Print changes as they happen, until interrupted."""
    client = connect()
    client.timeout = _SILENCE_SECONDS
    for event in _resuming(client, job, cursor):
        if wants_json():
            print_json(event, indent=-1)
        elif event["kind"] != "heartbeat":
            say(f"{formats.clock(event['time'])}  {event['kind']:7}  {_describe(event)}")


def _resuming(client: Client, job: str | None, cursor: str | None) -> Iterator[Message]:
    def opened() -> Iterator[Message]:
        stream = client.stream("WatchEvents", name=job, cursor=cursor)
        return chain([next(stream)], stream)

    stream = opened()
    note("Watching for events. Times are in UTC.")
    while True:
        try:
            for event in stream:
                cursor = event["cursor"]
                yield event
        except Unavailable:
            stream = patiently(opened)


def _describe(event: Message) -> str:
    if "run" in event:
        return f"{event['run']['id']} {formats.run_line(event['run'])}"
    if "rollout" in event:
        return f"{event['name']}: {formats.rollout_line(event['rollout'])}"
    if "host" in event:
        return f"{event['host']['hostname']} is {event['host']['eligibility']}"
    if "job" in event:
        job = event["job"]
        upcoming = f", next run {formats.when(job['nextRun'])}" if job["nextRun"] else ""
        return f"{job['name']} is {job['activity']}, version {job['version']}{upcoming}"
    if event["kind"] == "job":  # It has gone since, so there is no more to say of it.
        return f"{event['name']} was {'deleted' if event['deleted'] else 'changed'}"
    return str(event["message"])
