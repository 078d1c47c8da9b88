"""The `kairos` command. A subcommand's module is imported only when that subcommand is used."""

from importlib import import_module

import click

_COMMANDS = ("serve", "state")


class _Root(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"kairos.cli.{cmd_name}"), cmd_name)
        return command


@click.group(cls=_Root)
def kairos() -> None:
    """A job scheduler for Apache Mesos."""


def main() -> None:
    kairos(prog_name="kairos")
