"""Shell completion, and the arguments that it completes from the server."""

from collections.abc import Callable

import click

from kairos.model.errors import Refused

from .client import connect
from .groups import Command, not_empty

_SECONDS = 1.5  # Someone is waiting at a prompt.


def _from_server(
    method: str, key: str, field: str, **fields: object
) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    def complete(ctx: click.Context, _: click.Parameter, typed: str) -> list[str]:
        try:
            client = connect(ctx)
            client.timeout = _SECONDS
            items = client.collect(method, key, limit=10_000, search=typed, **fields)
        except Refused:
            return []
        names = dict.fromkeys(item[field] for item in items)
        return [name for name in names if name.startswith(typed) and name.isprintable()]

    return complete


job_names = _from_server("ListJobs", "jobs", "name", omitTotals=True)
job_argument = click.argument("name", callback=not_empty, shell_complete=job_names)
hostname_argument = click.argument(
    "hostname", shell_complete=_from_server("ListAgents", "agents", "hostname")
)


@click.command(cls=Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print a shell's completion script.

    \b
      eval "$(kairos completion bash)"     in ~/.bashrc
      eval "$(kairos completion zsh)"      in ~/.zshrc
      kairos completion fish | source      in ~/.config/fish/config.fish
    """
    from click.shell_completion import shell_complete

    shell_complete(ctx.find_root().command, {}, "kairos", "_KAIROS_COMPLETE", f"{shell}_source")
