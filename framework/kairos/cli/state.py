"""`kairos state`: works on the store itself, not through a server."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .serve import ServerCommand, one_line_errors
from .terminal.printing import warn
from .terminal.text import counted

if TYPE_CHECKING:
    from kairos.server.flags import Flag
    from kairos.store.base import Store


class _StoreCommand(ServerCommand):
    def groups(self) -> dict[str, tuple["Flag", ...]]:
        return {"State, as for kairos serve": super().groups()["State"]}


def _store(arguments: list[str]) -> tuple[Callable[[], "Store"], str]:
    from kairos.server import stores
    from kairos.server.flags import STORE
    from kairos.server.reading import Flags

    flags = Flags(arguments, os.environ, only=[flag.name for flag in STORE])
    for warning in flags.warnings:
        warn(warning)
    return lambda: stores.make_store(flags), stores.describe_store(flags)


def _secrets(records: dict[str, bytes], arguments: list[str]) -> tuple[int, int, Path | None]:
    """How many there are, how many of them the key file does not open, and that file."""
    from kairos.model.errors import Invalid
    from kairos.runtime.vault import Vault
    from kairos.server.flags import GROUPS
    from kairos.server.reading import Flags
    from kairos.server.secret_keys import keys_needed, make_vault

    if not (needed := keys_needed(records)):
        return 0, 0, None
    try:
        vault = make_vault(Flags(arguments, os.environ, [each.name for each in GROUPS["State"]]))
    except Invalid as error:  # A backup may well run where the key cannot be read.
        warn(str(error))
        vault = Vault()
    held = vault.key_ids()
    return len(needed), sum(key not in held for key in needed), vault.path


def _file_and_flags(ctx: click.Context) -> tuple[Path, list[str]]:
    """Each of the store's flags takes a value, so the file is the first word that is not one."""
    for n, word in enumerate(ctx.args):
        before = ctx.args[n - 1] if n else ""
        if not word.startswith("--") and (not before.startswith("--") or "=" in before):
            return Path(word), ctx.args[:n] + ctx.args[n + 1 :]
    raise click.UsageError("Missing argument 'FILE'.")


@click.group()
def state() -> None:
    """Back up, restore or repair the stored state."""


@state.command(cls=_StoreCommand, options_metavar="FILE [OPTIONS]")
@click.pass_context
def backup(ctx: click.Context) -> None:
    """Copy the state to FILE. The scheduler may be running."""
    import asyncio

    from kairos.store import backup

    file, arguments = _file_and_flags(ctx)
    with one_line_errors():
        make_store, place = _store(arguments)
        records = asyncio.run(backup.backup(make_store(), file))
    click.echo(f"Backed up {len(records):,} records from {place} to {file}.")
    secrets, locked, key = _secrets(records, arguments)
    if secrets:
        where = key if key and not locked else "the scheduler's --secret_key_file"
        click.echo(
            f"It holds {counted(secrets, 'secret')}, unreadable without the key, which is in no "
            f"backup. Keep a copy of {where} apart from it."
        )


@state.command(cls=_StoreCommand, options_metavar="FILE [OPTIONS]")
@click.option("--overwrite", is_flag=True, help="Replace whatever the store holds.")
@click.pass_context
def restore(ctx: click.Context, overwrite: bool) -> None:
    """Fill the store from FILE. Stop the scheduler first."""
    import asyncio

    from kairos.store import backup

    file, arguments = _file_and_flags(ctx)
    with one_line_errors():
        make_store, place = _store(arguments)
        records = asyncio.run(backup.restore(make_store(), file, overwrite=overwrite))
    click.echo(f"Restored {len(records):,} records from {file} to {place}.")
    _, locked, key = _secrets(records, arguments)
    if locked:
        remedy = f"put it in {key}, or give" if key else "give"
        warn(
            f"{counted(locked, 'secret')} cannot be read without the key, which is in no backup. "
            f"Runs that need a secret will fail until you {remedy} it as --secret_key_file."
        )


@state.command("reset-framework", cls=_StoreCommand)
@click.pass_context
def reset_framework(ctx: click.Context) -> None:
    """Forget the framework id, and keep the jobs. Stop the scheduler first.

    This is for a framework that Mesos has removed. Tasks that still run under the old id are
    lost to Kairos, and may be started again.
    """
    import asyncio

    from kairos.server.repair import forget_framework

    with one_line_errors():
        make_store, place = _store(ctx.args)
        old = asyncio.run(forget_framework(make_store))
    if old:
        click.echo(f"Forgot framework {old}. The jobs are kept, and the next start gets a new id.")
    else:
        click.echo(f"The state in {place} has no framework id. Nothing was changed.")
