"""`kairos job run`: starts a run, and can follow it to its result. And `mark-success`."""

import shlex
from functools import partial

import click

from kairos.cli.client import Client, Message, connect, patiently, poll
from kairos.cli.completion import job_argument
from kairos.cli.groups import Command, not_empty, wants_json
from kairos.cli.terminal import formats
from kairos.cli.terminal.printing import note, report
from kairos.model.errors import NotFound, Refused

_slot_option = click.option(
    "--slot", metavar="WHEN", callback=not_empty, help="A time, or a date that has one slot."
)
_NOT_OVER = ["", "unreported"]


def _read_params(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    params: dict[str, str] = {}
    for name, equals, value in (each.partition("=") for each in given):
        if not (name and equals):
            raise click.BadParameter("write NAME=VALUE.")
        if params.setdefault(name, value) != value:
            raise click.BadParameter(f"{name} is given twice.")
    return params


@click.command(cls=Command)
@job_argument
@click.option("--wait", is_flag=True, help="Follow the run and its retries; exit with its result.")
@_slot_option
@click.option(
    "--param",
    "params",
    metavar="NAME=VALUE",
    multiple=True,
    callback=_read_params,
    help="Sets one of the job's params, for this run and its descendants.",
)
@click.option("--arguments", metavar="TEXT", help="For this run only; split as a shell would.")
@click.option("--no-children", is_flag=True, help="Its success starts no other job.")
@click.option("--key", help="A repeat with the same key starts no second run.")
@click.pass_context
def run(
    ctx: click.Context,
    name: str,
    wait: bool,
    slot: str | None,
    params: dict[str, str],
    arguments: str | None,
    no_children: bool,
    key: str | None,
) -> None:
    """Run a job now, or run one of its slots again."""
    client = connect()
    own = {"slot": slot, "params": params, "arguments": arguments, "noChildren": no_children}
    result = client.call("RunJob", name=name, idempotencyKey=key, **own)
    if wait:
        result = _follow(client, result)
    lines = [f"Run {result['id']} {formats.run_line(result)}"]
    if result["slot"] and formats.moment(result["slot"]) < formats.moment(
        result["due"] or result["slot"]
    ):
        lines.append(f"It is for the slot {result['slot']}.")
    report(result, *lines)
    if result["outcome"] in ("succeeded", *_NOT_OVER):
        return
    if result["launched"] and not wants_json():
        note(f"Its errors: kairos job logs {shlex.quote(name)} --stderr --run {result['id']}")
    code = result.get("exitCode", 1)
    ctx.exit(code if 0 < code < 256 else 1)


@click.command("mark-success", cls=Command)
@job_argument
@_slot_option
def mark_success(name: str, slot: str | None) -> None:
    """Count a success without a run, so that children start."""
    client = connect()
    summary = client.call("MarkSuccess", name=name, slot=slot)
    newest = client.collect("ListRuns", "runs", 1, name=name, outcome=["succeeded"])
    which = "".join(f" for {each['slot']}" for each in newest if each["trigger"] == "marked")
    report(summary, f"Marked {name} as successful{which}.")


def _follow(client: Client, first: Message) -> Message:
    """The run that decides the result: the last attempt, or the worst one of a round."""
    name = first["job"]
    told: dict[str, tuple[str, str]] = {}
    counted = 0  # A round is followed by its size alone, as it may have thousands of runs.
    ours = partial(client.call, "ListRuns", name=name, origin=first["origin"])
    for live in poll(partial(ours, live=True, pageSize=1)):
        if live["total"] > 1:
            if not 0 < counted * 0.8 < live["total"]:
                note(f"{live['total']:,} of its runs have yet to end.")
                counted = live["total"]
            continue
        runs: list[Message] = patiently(partial(ours, pageSize=10_000))["runs"]
        if all(each["outcome"] not in _NOT_OVER for each in runs):
            break
        for each in reversed([] if counted else runs):
            if told.get(each["id"]) != (state := (each["phase"], each["outcome"])):
                told[each["id"]] = state
                note(f"Attempt {each['attempt'] + 1} {formats.run_line(each)}")
    if not runs:
        raise NotFound(
            f"Run {first['id']} has ended, but the history of {name} no longer has its result."
        )
    if "shard" in runs[0] or "/" in runs[0]["instance"]:
        return _decisive(client, runs[0])
    return runs[0]


def _decisive(client: Client, last: Message) -> Message:
    """A round can have more runs than the history holds, so the grid says how it ended."""
    name, slot = last["job"], last["slot"]
    grid = patiently(partial(client.call, "GetGrid", name=name, first=slot, last=slot))
    custom = "arguments" in last or bool(last["params"])
    rows = [row for row in grid["rows"] if (row["slot"], row["custom"]) == (slot, custom)]
    cell = rows[0]["cells"][grid["steps"].index(name)] if rows else {"detail": "", "runId": ""}
    if cell["detail"]:
        note(cell["detail"])
    runs = client.collect("ListRuns", "runs", name=name, origin=last["origin"])
    for each in runs:
        if each["id"] == cell["runId"] and each["outcome"] == cell["state"]:
            return each
    last_attempts = {each["instance"]: each for each in reversed(runs)}.values()
    if bad := [each for each in last_attempts if each["outcome"] != "succeeded"]:
        return bad[0]
    if cell.get("state") != "succeeded":
        raise Refused("Not all of its runs are known to have succeeded. See 'kairos job grid'.")
    return last
