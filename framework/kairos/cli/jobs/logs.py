"""`kairos job logs`: what a run wrote."""

import codecs
import sys
from base64 import b64decode
from collections.abc import Callable, Iterator
from functools import partial

import click

from kairos.cli.client import Client, Message, connect, patiently, poll
from kairos.cli.completion import job_argument
from kairos.cli.groups import Command, not_empty, wants_json
from kairos.cli.terminal.printing import note, print_json, say_output, write_bytes

_CHUNK = 1 << 20
_TAIL_CHUNK = 1 << 16

Read = Callable[..., Message]


@click.command(cls=Command)
@job_argument
@click.option("--follow", "-f", is_flag=True, help="Go on until the run ends.")
@click.option("--stderr", is_flag=True, help="Its standard error instead of its standard output.")
@click.option(
    "--run", "run_id", metavar="ID", callback=not_empty, help="From 'job history'. [the latest]"
)
@click.option("--tail", "-n", type=click.IntRange(0), metavar="N", help="Only the last N lines.")
def logs(name: str, follow: bool, stderr: bool, run_id: str | None, tail: int | None) -> None:
    """Print a run's output."""
    client = connect()
    if follow:
        run_id = _await_start(client, name, run_id)
    stream = "stderr" if stderr else "stdout"
    first = client.call("ReadLog", name=name, runId=run_id, stream=stream, length=1)
    if first["kept"]:
        note("Its sandbox is out of reach. This is the end of its stderr, which Kairos kept.")
    read = partial(client.call, "ReadLog", runId=first["runId"], stream=stream)
    start = 0 if tail is None else _start_of_tail(read, first["size"], tail)
    chunks = _following(read, start) if follow else _between(read, start, first["size"])
    if wants_json():
        for text in codecs.iterdecode(chunks, "utf-8", "backslashreplace"):
            print_json({"runId": first["runId"], "stream": stream, "text": text}, indent=-1)
    elif sys.stdout.isatty():
        for text in _whole_line_ends(codecs.iterdecode(chunks, "utf-8", "backslashreplace")):
            say_output(text)
    else:
        for chunk in chunks:
            write_bytes(chunk)
    if not (wants_json() or (read(length=1) if follow else first)["size"]):
        errors = not stderr and read(stream="stderr", length=1)["size"]
        if errors or sys.stdout.isatty():
            hint = " It has written to stderr: add --stderr." if errors else ""
            note(f"Run {first['runId']} has written nothing to {stream}.{hint}")


def _await_start(client: Client, name: str, run_id: str | None) -> str | None:
    """Just after `job run`, the run to follow is the one about to start, not the one before."""
    if not run_id:
        soon = ["queued", "launching", "running"]
        runs = client.collect("ListRuns", "runs", name=name, phase=soon)
        if not runs:
            return None
        run_id = next((run for run in runs if run["launched"]), runs[0])["id"]
    else:
        client.call("GetRun", runId=run_id)  # A server that is away from the start is an error.
    for looks, run in enumerate(poll(partial(client.call, "GetRun", runId=run_id))):
        if run["started"] or run["outcome"]:
            break
        if looks == 10:
            note(f"Waiting for run {run_id} to start.")
    return run_id


def _between(read: Read, start: int, end: int) -> Iterator[bytes]:
    while start < end:
        chunk = patiently(partial(read, offset=start, length=min(end - start, _CHUNK)))
        if not chunk["data"]:
            return  # The task has cut its file short.
        start = chunk["nextOffset"]
        yield b64decode(chunk["data"])


def _following(read: Read, start: int) -> Iterator[bytes]:
    for state in poll(partial(read, length=1)):
        if state["size"] < start:
            start = 0  # The file was emptied, or rotated.
        yield from _between(read, start, state["size"])
        start = state["size"]
        if state["ended"]:
            return


def _start_of_tail(read: Read, size: int, lines: int) -> int:
    if not lines:
        return size
    end = size - 1  # A line feed at the very end begins no line.
    while end > 0:
        start = max(0, end - _TAIL_CHUNK)
        data = b"".join(_between(read, start, end))
        before, *rest = data.rsplit(b"\n", lines)
        if len(rest) == lines:
            return start + len(before) + 1
        lines, end = lines - len(rest), start
    return 0


def _whole_line_ends(texts: Iterator[str]) -> Iterator[str]:
    """A CR and its LF can fall in different chunks, and are still one line end."""
    after_return = False
    for text in texts:
        yield text.removeprefix("\n") if after_return else text
        after_return = text.endswith("\r")
