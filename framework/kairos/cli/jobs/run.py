"""`kairos job run`: starts a run, and can follow it to its result."""

import shlex
from functools import partial

import click

from kairos.cli.client import Client, Message, connect, patiently, poll
from kairos.cli.completion import job_argument
from kairos.cli.groups import Command, wants_json
from kairos.cli.terminal import formats
from kairos.cli.terminal.printing import note, report
from kairos.model.errors import NotFound, Refused


@click.command(cls=Command)
@job_argument
@click.option("--wait", is_flag=True, help="Follow the run and its retries; exit with its result.")
@click.option("--arguments", metavar="TEXT", help="For this run only; split as a shell would.")
@click.option("--key", help="A repeat with the same key starts no second run.")
@click.pass_context
def run(ctx: click.Context, name: str, wait: bool, arguments: str | None, key: str | None) -> None:
    """Run a job now."""
    client = connect()
    result = client.call("RunJob", name=name, arguments=arguments, idempotencyKey=key)
    if wait:
        result = _follow(client, result)
    report(result, f"Run {result['id']} {formats.run_line(result)}")
    if result["outcome"] in ("", "succeeded", "unreported"):
        return
    if result["launched"] and not wants_json():
        note(f"Its errors: kairos job logs {shlex.quote(name)} --stderr --run {result['id']}")
    code = result.get("exitCode", 1)
    ctx.exit(code if 0 < code < 256 else 1)


def _follow(client: Client, first: Message) -> Message:
    """The run that decides the result: the last attempt, or a sysbatch job's worst one."""
    name = first["job"]
    told: dict[str, tuple[str, str]] = {}
    runs: list[Message] = []
    read = partial(client.collect, "ListRuns", "runs", name=name, origin=first["origin"])
    for runs in poll(read):
        if all(each["outcome"] not in ("", "unreported") for each in runs):
            break
        for each in reversed(runs):
            if told.get(each["id"]) != (state := (each["phase"], each["outcome"])):
                told[each["id"]] = state
                note(f"Attempt {each['attempt'] + 1} {formats.run_line(each)}")
    if not runs:
        raise NotFound(f"Run {first['id']} is no longer in the history of {name}.")
    summary = patiently(partial(client.call, "GetJob", name=name))["summary"]
    if summary["type"] != "sysbatch":
        return runs[0]
    last_attempts = {each["instance"]: each for each in reversed(runs)}.values()
    if bad := [each for each in last_attempts if each["outcome"] != "succeeded"]:
        return bad[0]
    if summary["lastOutcome"] != "success":  # The history holds fewer runs than a large round has.
        raise Refused("It failed on an agent whose run has since left the history.")
    return runs[0]
