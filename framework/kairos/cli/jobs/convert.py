"""`kairos job convert`: turns a crontab or a Marathon app into jobs. It needs no server."""

import os
import re
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kairos.cli.groups import Command, wants_json
from kairos.cli.terminal.printing import note, print_json, warn
from kairos.cli.terminal.text import counted
from kairos.model.convert.recognition import is_crontab, is_marathons
from kairos.model.errors import Invalid
from kairos.model.text.decoding import decode_file, decode_text
from kairos.model.time.zones import parse_zone

from .export import print_yaml
from .files import origin_of, read_file

if TYPE_CHECKING:
    from kairos.model.convert.conversion import Conversion


@click.command(cls=Command)
@click.argument("path", metavar="FILE", type=click.Path(readable=False, allow_dash=True))
@click.option("--zone", metavar="ZONE", help="Where the crontab ran. [this machine's zone]")
@click.option(
    "--user-column/--no-user-column",
    default=None,
    help="Whether an account follows each schedule, as in /etc/crontab. [judged from the file]",
)
def convert(path: str, zone: str | None, user_column: bool | None) -> None:
    """Print a crontab, or a Marathon app or group, as jobs.

    Whatever cannot be carried over is named on standard error, and the exit status is 1 if that is
    a whole line or app. FILE may be - for standard input:

    \b
      crontab -l | kairos job convert - > jobs.yaml
    """
    try:
        parse_zone(zone or "")
    except Invalid as error:
        raise click.BadParameter(str(error), param_hint="--zone") from None
    origin = origin_of(path)
    try:
        result = _convert(read_file(path), path, zone, user_column)
    except Invalid as error:
        raise Invalid(f"{origin}: {error}") from None
    for each in result.notes:
        warn(f"{origin}: {each}")
    if not result.jobs:
        raise Invalid(f"{origin}: it has nothing that could be made into a job")
    (print_json if wants_json() else print_yaml)(result.jobs)
    lost = f", and left out {result.left_out:,}" if result.left_out else ""
    note(f"Made {counted(len(result.jobs), 'job')}{lost}. Nothing was submitted.")
    if result.left_out:  # Or a script would go on to remove the crontab, and those lines with it.
        click.get_current_context().exit(1)


def _convert(data: bytes, path: str, zone: str | None, user_column: bool | None) -> "Conversion":
    # They load protobuf, which `kairos job --help` should not wait for.
    from kairos.model.convert.crontab import convert_crontab
    from kairos.model.convert.marathon import convert_marathon

    text = decode_text(data)
    is_json = re.search(r"(?m)^\s*[\[{]\s*[\[{\"\]}]", text)
    if not is_json and (is_crontab(text) or not re.search(r"(?m)^[ -]*\w+:", text)):
        path = "" if path == "-" else os.path.abspath(path)
        return convert_crontab(text, path, cache(lambda: zone or _local_zone()), user_column)
    documents = decode_file(data, ".json" if is_json else ".yaml")
    items = [item for each in documents for item in (each if isinstance(each, list) else [each])]
    if items and not any(map(is_marathons, items)):
        raise Invalid(
            "it is neither a crontab nor a Marathon app, which has an id; "
            "jobs of Kairos or Chronos go to `kairos job submit` as they are"
        )
    return convert_marathon(documents)


def _local_zone() -> str:
    names = [os.environ.get("TZ", ""), os.path.realpath("/etc/localtime")]
    with suppress(OSError):
        names.append(Path("/etc/timezone").read_text(encoding="utf-8"))
    for name in names:
        name = re.sub(r"^:|.*/zoneinfo[^/]*/(posix/)?", "", name.strip())
        # To the C library UTC+8 is eight hours behind, so only a place's name can be trusted.
        if name == "UTC" or "/" in name:
            with suppress(Invalid):
                parse_zone(name)
                return name
        if os.environ.get("TZ"):
            break
    if not time.timezone and not time.daylight:
        return "UTC"
    raise Invalid("cannot tell this machine's time zone; give it with --zone")
