"""`kairos job scale`."""

import click

from kairos.cli.client import connect
from kairos.cli.completion import job_argument
from kairos.cli.groups import Command
from kairos.cli.terminal.printing import report
from kairos.cli.terminal.text import counted


@click.command(cls=Command)
@job_argument
@click.argument("instances", metavar="N", type=click.IntRange(0, 2**31 - 1))
def scale(name: str, instances: int) -> None:
    """Set how many instances a service has, without making a new version.

    It lasts until the next scale, or until a submitted file changes `instances`.
    """
    summary = connect().call("ScaleJob", name=name, instances=instances)
    later = ", once it is enabled" if summary["disabled"] else ""
    report(summary, f"Scaling {name} to {counted(instances, 'instance')}{later}.")
