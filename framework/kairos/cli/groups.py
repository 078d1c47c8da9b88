"""What all commands share: their common options, and how they fail."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any, TypeVar

import click

from kairos.cli.terminal.failures import Failure
from kairos.model.errors import Invalid, Refused
from kairos.model.text.wording import quoted, suggestion

F = TypeVar("F", bound=Callable[..., Any])

DEFAULT_URL = "http://127.0.0.1:8080"
INTERRUPTED = 130  # As a shell reports SIGINT.


def not_empty(ctx: click.Context, param: click.Parameter, value: object) -> object:
    """An unset shell variable must not come to mean another server, or every run."""
    if value == "":
        raise click.BadParameter("it is empty.")
    return value


def _remember(ctx: click.Context, option: click.Parameter, value: object) -> None:
    if not_empty(ctx, option, value):
        ctx.meta[f"kairos.{option.name}"] = value


def given(ctx: click.Context, name: str) -> Any:
    """A common option's value, wherever on the command line it stood. The last one counts."""
    return ctx.meta.get(f"kairos.{name}")


def wants_json() -> bool:
    return bool(given(click.get_current_context(), "json"))


def _common(name: str, **settings: Any) -> click.Option:
    return click.Option([name], expose_value=False, callback=_remember, **settings)


_JSON = _common("--json", is_flag=True, help="Print JSON.")
_CONNECTION = (
    _common("--url", metavar="URL", help=f"The server. [KAIROS_URL, or {DEFAULT_URL}]"),
    _common("--credentials", metavar="USER:PASSWORD", help="For the server. [KAIROS_CREDENTIALS]"),
    _common("--ca-file", metavar="FILE", help="Certificates to trust for https. [KAIROS_CA_FILE]"),
)


class Command(click.Command):
    """A command that takes the common options, and `_` for `-` in the name of any option."""

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self._common = [_JSON, *_CONNECTION]

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        own = len(self.params)
        params = super().get_params(ctx)
        return [*params[:own], *self._common, *params[own:]]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # Only while parsing: `serve`, below a group, would inherit a lasting setting.
        ctx.token_normalize_func = lambda token: token.replace("_", "-")
        try:
            return super().parse_args(ctx, args)
        finally:
            ctx.token_normalize_func = None


class Group(Command, click.Group):
    """`members` gives each subcommand as "module:name", to be imported when it is first used."""

    command_class = Command

    def __init__(self, *args: Any, members: Mapping[str, str] = {}, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self._members = members

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self._members, *self.commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("_", "-")
        if name not in self._members:
            return self.commands.get(name)
        module, _, attribute = self._members[name].partition(":")
        command: click.Command = getattr(import_module(f"kairos.cli.{module}"), attribute)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        command = self.get_command(ctx, name)
        if not (ctx.resilient_parsing or isinstance(command, Command)):
            if command is None:
                ctx.fail(f"There is no command {quoted(name)}{self._hint(ctx, name) or '.'}")
            for option in _CONNECTION:  # Ignored, --credentials would seem to protect a server.
                if given(ctx, str(option.name)):
                    ctx.fail(f"{option.opts[0]} is for client commands, not for {name}.")
        return super().resolve_command(ctx, args)

    def _hint(self, ctx: click.Context, name: str) -> str:
        job = self.get_command(ctx, "job")
        if isinstance(job, Group) and name in job.list_commands(ctx):
            return f"; did you mean job {name}?"
        return suggestion(name, self.list_commands(ctx))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except Refused as error:
            raise Failure(error, bool(given(ctx, "json"))) from None
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)


class Duration(click.ParamType):  # type: ignore[type-arg]
    """Checked here, so that the error names the option, and passed on as it was written."""

    name = "duration"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        from kairos.model.time.durations import parse_duration

        try:
            parse_duration(value)
        except Invalid as error:
            self.fail(str(error), param, ctx)
        return value


def filter_option(*names: str, words: Sequence[str]) -> Callable[[F], F]:
    """Keeps what has one of the given words, which come repeated or joined by commas."""
    return click.option(
        *names,
        multiple=True,
        metavar="WORD",
        help=f"Any of: {', '.join(words)}.",
        shell_complete=lambda ctx, param, typed: [w for w in words if w.startswith(typed)],
        callback=lambda ctx, param, values: [
            word.strip().lower() for value in values for word in value.split(",")
        ],
    )


if_version_option = click.option(
    "--if-version",
    type=click.IntRange(0),
    metavar="N",
    help="Refuse unless the job is at this version, or for 0, does not exist.",
)
