"""`kairos serve`. The server reads its own flags, and is imported only once it is wanted."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click
from click.shell_completion import CompletionItem

if TYPE_CHECKING:
    from kairos.server.flags import Flag


class ServerCommand(click.Command):
    """Leaves in `ctx.args` whatever it does not declare, and shows the server's flags in help."""

    allow_extra_args = ignore_unknown_options = True

    def groups(self) -> dict[str, tuple["Flag", ...]]:
        from kairos.server.flags import GROUPS

        return GROUPS

    def get_help_option_names(self, ctx: click.Context) -> list[str]:
        return ["--help"]  # click would find -h inside a value such as -xhx.

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, ["--help"] if args == ["-h"] else args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_options(ctx, formatter)
        for title, flags in self.groups().items():
            with formatter.section(title):
                formatter.write_dl([_help_row(flag) for flag in flags], col_max=36)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        flags = [flag for group in self.groups().values() for flag in group]
        names = [f"--{name}" for flag in flags for name in (flag.name, flag.negation) if name]
        ours = [CompletionItem(name) for name in names if name.startswith(incomplete)]
        return super().shell_complete(ctx, incomplete) + ours


def _help_row(flag: "Flag") -> tuple[str, str]:
    usage = f"--{flag.name} {flag.kind.placeholder}".rstrip()
    if flag.negation:
        usage += f", --{flag.negation}"
    shown = flag.default not in (None, "", ()) and flag.default is not False
    return usage, flag.help + (f". Default: {flag.kind.show(flag.default)}" if shown else "")


@contextmanager
def one_line_errors() -> Iterator[None]:
    from kairos.drivers.base import Rejected
    from kairos.model.errors import Invalid
    from kairos.store.base import StoreError, StoreUnusable

    try:
        yield
    except (Invalid, Rejected, StoreError, StoreUnusable) as error:
        raise click.ClickException(str(error)) from None


def _import_aiohttp() -> None:
    """Its import reads the system's certificates and media types, which is a sixth of a start.

    So it is shown none. Each of our clients that speaks TLS brings a context of its own, and each
    reply names its own type.
    """
    import mimetypes

    mimetypes.knownfiles = []
    name = "SSL_CERT_FILE"
    given, os.environ[name] = os.environ.get(name), os.devnull
    try:
        import aiohttp  # noqa: F401
    finally:
        if given is None:
            del os.environ[name]
        else:
            os.environ[name] = given


@click.command(cls=ServerCommand)
@click.pass_context
def serve(ctx: click.Context) -> None:
    """Run the scheduler.

    Flags take _ or -. Each can be a variable too: KAIROS_HTTP_PORT or CHRONOS_HTTP_PORT.
    A DURATION has a unit, as in 30s or 1h30m; where S or MS follows, a bare number is in
    seconds or milliseconds, as in Chronos.
    """
    import gc

    gc.disable()  # Importing makes many objects and no garbage.
    with one_line_errors():
        from kairos.server.reading import Flags

        flags = Flags(ctx.args, os.environ)

        _import_aiohttp()
        import uvloop

        from kairos.server import serving

        gc.freeze()
        gc.enable()
        uvloop.new_event_loop().run_until_complete(serving.serve(flags))
    # Everything is stored and closed. Freeing each job, or joining a thread that is still loading
    # them, would only take time.
    os._exit(0)
