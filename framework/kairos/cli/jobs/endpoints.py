"""`kairos job endpoints`: where a load balancer should send a service's requests."""

import time
from collections.abc import Iterator

import click

from kairos.cli.client import Client, Message, connect
from kairos.cli.completion import job_argument
from kairos.cli.groups import Command, wants_json
from kairos.cli.terminal.failures import ApiError
from kairos.cli.terminal.printing import note, print_json, say
from kairos.model.errors import Unavailable

_SILENCE_SECONDS = 15  # Half as long again as the server's heartbeat.
# Both must be well below `update.stopDelay`, which is all the time that a balancer gets.
_PAUSE_SECONDS = 0.05
_RETRY_SECONDS = 0.2


@click.command(cls=Command)
@job_argument
@click.option("--watch", is_flag=True, help="Print them again on each change, until interrupted.")
@click.option("--port-index", type=click.IntRange(0), default=0, help="Which of its ports. [0]")
def endpoints(name: str, watch: bool, port_index: int) -> None:
    """List HOST:PORT of a service's tasks that are healthy and not about to stop.

    With --watch, an empty line ends each list.
    """
    client = connect()
    if not watch:
        found = client.call("ListEndpoints", name=name, portIndex=port_index)
        if wants_json():
            print_json(found)
        elif found["addresses"]:
            say(*found["addresses"])
        return
    client.timeout = _SILENCE_SECONDS
    shown = None
    for found in _follow(client, name, port_index):
        if found != shown and wants_json():
            print_json(found, indent=-1)
        elif found != shown:
            say(*found["addresses"], "")
        shown = found


def _follow(client: Client, name: str, port_index: int) -> Iterator[Message]:
    """Never gives up on the server: tasks outlive it, so the last list stays the best there is."""
    answered, away = False, False
    while True:
        try:
            # The stream opens before the read, so no change falls between the two. Opening it
            # anew each time drops the events that the read has already taken in.
            events = client.stream("WatchEvents", name=name)
            next(events)
            try:
                found = client.call("ListEndpoints", name=name, portIndex=port_index)
            except ApiError as error:
                if not (answered and error.code in ("NOT_FOUND", "FAILED_PRECONDITION")):
                    raise
                found = {"addresses": []}
            answered, away = True, False
            yield found
            next(event for event in events if event["kind"] != "heartbeat")
            time.sleep(_PAUSE_SECONDS)
        except Unavailable as error:
            if not away:
                note(f"{error} Trying again.")
            away = True
            time.sleep(_RETRY_SECONDS)
