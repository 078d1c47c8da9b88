"""The commands that do one thing to one job, and return at once."""

import click

from kairos.cli.client import Client, connect
from kairos.cli.completion import job_argument
from kairos.cli.groups import Command, if_version_option, not_empty
from kairos.cli.terminal import formats
from kairos.cli.terminal.asking import can_ask, confirm
from kairos.cli.terminal.printing import note, report
from kairos.cli.terminal.text import counted

_NAMED_CHILDREN = 5


@click.command(cls=Command)
@job_argument
@click.option("--run", "run_id", metavar="ID", callback=not_empty, help="Only this run.")
def kill(name: str, run_id: str | None) -> None:
    """Kill a job's running and waiting runs.

    The tasks of a service or system job are replaced. To stop one for good, disable it.
    """
    reply = connect().call("KillJob", name=name, runId=run_id)
    count = len(reply["runIds"])
    done = f"Stopping {counted(count, 'run')} of {name}."
    report(reply, done if count else f"{name} has nothing to kill.")


@click.command(cls=Command)
@job_argument
@if_version_option
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def delete(name: str, if_version: int | None, yes: bool) -> None:
    """Delete a job and its history, and kill its tasks.

    Typed at a shell, it asks first if the job has runs or children. In a script it never asks.
    """
    client = connect()
    if not yes and can_ask() and (losses := _losses(client, name)):
        note(f"Deleting {name} {'; '.join(losses)}.")
        confirm("Delete it?")
    reply = client.call("DeleteJob", name=name, ifVersion=if_version)
    lines = [f"Deleted {name}."]
    if reply["stopped"]:
        lines.append(f"Stopping {counted(reply['stopped'], 'run')}.")
    if reply["blocked"]:
        lines.append(f"Blocked until it exists again: {', '.join(reply['blocked'])}.")
    report(reply, *lines)


def _losses(client: Client, name: str) -> list[str]:
    """What `job revert` would not make good."""
    detail, losses = client.call("GetJob", name=name), []
    if tasks := detail["summary"]["running"]:
        losses.append(f"kills {counted(tasks, 'task')}")
    if client.call("ListRuns", name=name, pageSize=1)["runs"]:
        losses.append("forgets its runs for good")
    if children := detail["children"][:_NAMED_CHILDREN]:
        more = detail["childCount"] - len(children)
        losses.append(f"blocks {', '.join(children)}" + (f" and {more:,} more" if more else ""))
    return losses


@click.command(cls=Command)
@job_argument
@if_version_option
def enable(name: str, if_version: int | None) -> None:
    """Let a disabled job run again."""
    summary = connect().call("EnableJob", name=name, ifVersion=if_version)
    upcoming = f" Next run: {formats.when(summary['nextRun'])}." if summary["nextRun"] else ""
    report(summary, f"Enabled {name}.{upcoming}")


@click.command(cls=Command)
@job_argument
@if_version_option
def disable(name: str, if_version: int | None) -> None:
    """Keep a job from running.

    A batch run that has started goes on. The tasks of a service or system job are stopped.
    """
    summary = connect().call("DisableJob", name=name, ifVersion=if_version)
    report(summary, f"Disabled {name}.")
