"""The options --from and --to, which the API calls `first` and `last`."""

from collections.abc import Callable
from typing import Any

import click

from kairos.cli.client import Client, Message
from kairos.cli.groups import not_empty
from kairos.cli.terminal.failures import ApiError

_OPTIONS = {"first": "--from", "last": "--to", "parallel": "--parallel"}


def options(command: Callable[..., Any]) -> Callable[..., Any]:
    for field, text in (("last", "The same, and included."), ("first", "A date or a time.")):
        add = click.option(_OPTIONS[field], field, metavar="WHEN", callback=not_empty, help=text)
        command = add(command)
    return command


def call(client: Client, method: str, **fields: object) -> Message:
    """A refusal names the option that the user typed."""
    try:
        return client.call(method, **fields)
    except ApiError as error:
        if error.field not in _OPTIONS:
            raise
        message = _OPTIONS[error.field] + str(error).removeprefix(error.field)
        raise ApiError(error.code, message, error.field) from None
