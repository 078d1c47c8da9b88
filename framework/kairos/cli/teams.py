"""`kairos user`, `kairos secret` and `kairos audit`."""

import sys
from collections.abc import Callable
from typing import Any

import click

from kairos.cli.terminal.printing import (
    cut,
    note,
    print_json,
    print_table,
    report,
    warn,
)
from kairos.cli.terminal.text import counted
from kairos.model.errors import Invalid

from .client import Message, connect
from .groups import Command, Duration, Group, not_empty, wants_json
from .terminal import formats

_AUDIT_ROWS = 50
_NAMED_JOBS = 3
_MOST_READ = 128 * 1024  # Bytes. The server has the exact limit.

user = Group("user", help="Give people and programs their own tokens and rights.")
secret = Group("secret", help="Keep passwords out of job files.")
team_option = click.option(
    "--team", callback=not_empty, help="The team that it belongs to. [yours, if you have one]"
)


def _names_option(name: str, metavar: str, help: str) -> Callable[[Any], Any]:
    """The names come repeated, or joined by commas."""
    return click.option(
        name,
        multiple=True,
        metavar=metavar,
        help=help,
        callback=lambda ctx, param, values: [w.strip() for v in values for w in v.split(",")],
    )


@user.command("add")
@click.argument("name")
@_names_option("--read", "TEAMS", "May see these teams' jobs, runs and logs. '*' is every team.")
@_names_option("--run", "TEAMS", "May also run, kill and restart them.")
@_names_option("--write", "TEAMS", "May also change and delete them, and set their secrets.")
@_names_option("--run-as", "ACCOUNTS", "The accounts that the user's jobs may run as.")
@click.option("--max-priority", type=int, metavar="N", help="For the user's jobs. [0]")
@click.option("--admin", is_flag=True, help="May do everything.")
def add_user(name: str, run_as: list[str], max_priority: int | None, **rights: object) -> None:
    """Add a user, and print its token. The token cannot be shown again."""
    reply = connect().call("AddUser", name=name, runAs=run_as, maxPriority=max_priority, **rights)
    for warning in reply["warnings"]:
        warn(warning)
    report(reply, reply["token"])


@user.command("list")
def list_users() -> None:
    """List users and their rights."""
    users = connect().call("ListUsers")["users"]
    if wants_json():
        return print_json(users)
    if not users:
        return note("There are no users.")

    def row(each: Message) -> tuple[str, ...]:
        if each["admin"]:
            return each["name"], "yes", "*", "*", "*", "*", "any"
        lists = (",".join(each[key]) for key in ("read", "run", "write", "runAs"))
        return each["name"], "no", *lists, str(each["maxPriority"])

    headings = ("NAME", "ADMIN", "READ", "RUN", "WRITE", "RUN AS", "MAX PRIORITY")
    return print_table(headings, map(row, users))


@user.command("delete")
@click.argument("name")
def delete_user(name: str) -> None:
    """Delete a user. Its token stops working at once, and its jobs stay."""
    report(connect().call("DeleteUser", name=name), f"Deleted {name}.")


@secret.command("set")
@click.argument("name")
@team_option
def set_secret(name: str, team: str | None) -> None:
    """Store a secret, read from standard input without its last line ending.

    A job uses it as the value of a variable: {secret: NAME}. Running tasks keep the old value.
    """
    client = connect()
    stored = client.call("SetSecret", name=name, team=team, value=_read_value())
    report(stored, f"Stored {_described(stored)}.")


def _read_value() -> str:
    if sys.stdin.isatty():
        return str(click.prompt("Value", hide_input=True, err=True))
    if len(data := sys.stdin.buffer.read(_MOST_READ)) == _MOST_READ:
        raise Invalid("The value is far too long for a variable.")
    try:
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid("The value is not UTF-8 text. Encode it first, with base64.") from None
    return text.removesuffix("\r\n") if text.endswith("\r\n") else text.removesuffix("\n")


@secret.command("list")
def list_secrets() -> None:
    """List secrets, without their values."""
    secrets = connect().call("ListSecrets")["secrets"]
    if wants_json():
        return print_json(secrets)
    if not secrets:
        return note("There are no secrets.")
    rows = ((s["name"], s["team"], formats.when(s["updated"]), s["updatedBy"]) for s in secrets)
    print_table(("NAME", "TEAM", "SET", "BY"), rows)
    if locked := [each["name"] for each in secrets if not each["readable"]]:
        warn(f"The server's --secret_key_file lacks the key to {', '.join(locked)}.")
    return None


@secret.command("delete")
@click.argument("name")
@team_option
def delete_secret(name: str, team: str | None) -> None:
    """Delete a secret that no job uses."""
    deleted = connect().call("DeleteSecret", name=name, team=team)
    report(deleted, f"Deleted {_described(deleted)}.")


@secret.command()
def rekey() -> None:
    """Encrypt every secret under the first key in the server's --secret_key_file."""
    reply = connect().call("RekeySecrets")
    done = counted(len(reply["secrets"]), "secret")
    report(reply, f"Encrypted {done} under the first key. Only older backups need the others.")


def _described(found: Message) -> str:
    return f"the secret {found['name']}" + (f" of team {found['team']}" if found["team"] else "")


@click.command(cls=Command)
@click.option("--job", metavar="NAME", callback=not_empty, help="Only what was done to this job.")
@click.option("--user", metavar="NAME", callback=not_empty, help="Only what this user did.")
@click.option("--since", type=Duration(), help="Only this far back, such as 12h.")
@click.option(
    "--limit",
    type=click.IntRange(0),
    metavar="N",
    help=f"The newest N; 0 is all. [{_AUDIT_ROWS}, or all with --since or --json]",
)
def audit(job: str | None, user: str | None, since: str | None, limit: int | None) -> None:
    """Show who changed what, when and from where, newest first."""
    brief = limit is None and not (since or wants_json())
    most = _AUDIT_ROWS + 1 if brief else limit or 0
    entries = connect().collect("ListAudit", "entries", most, name=job, user=user, since=since)
    if wants_json():
        return print_json(entries)
    if not entries:
        return note("Nothing matches." if job or user or since else "Nothing has been changed.")
    rows = (
        (formats.clock(e["time"]), e["user"], e["address"], e["action"], e["team"], _subject(e))
        for e in (entries[:_AUDIT_ROWS] if brief else entries)
    )
    print_table(("TIME (UTC)", "USER", "FROM", "ACTION", "TEAM", "SUBJECT"), rows, cut)
    if brief and len(entries) > _AUDIT_ROWS:
        note("There is more. Add --limit 0 to see it all.")
    return None


def _subject(entry: Message) -> str:
    jobs = entry["jobs"]
    more = f" and {len(jobs) - _NAMED_JOBS:,} more" if len(jobs) > _NAMED_JOBS else ""
    return " ".join(filter(None, (", ".join(jobs[:_NAMED_JOBS]) + more, entry["detail"])))
