"""How a refusal reaches the user: as a line of text, or with --json as the API's error object."""

import json
from typing import IO, Any

import click

from kairos.model.errors import Invalid, NotFound, Refused, Unavailable

from .text import plain_lines

_OWN_CODES = {Invalid: "INVALID_ARGUMENT", NotFound: "NOT_FOUND", Unavailable: "UNAVAILABLE"}


class ApiError(Refused):
    """The server's refusal, in its own terms."""

    def __init__(self, code: str, message: str, field: str = "") -> None:
        super().__init__(message)
        self.code, self.field = code, field


class Failure(click.ClickException):
    def __init__(self, error: Refused, as_json: bool) -> None:
        super().__init__(plain_lines(str(error)))
        self._error, self._as_json = error, as_json

    def show(self, file: IO[Any] | None = None) -> None:
        if not self._as_json:
            return super().show(file)
        error = self._error
        code = error.code if isinstance(error, ApiError) else _OWN_CODES.get(type(error), "UNKNOWN")
        body = {"code": code, "message": str(error), "field": getattr(error, "field", "")}
        return click.echo(json.dumps(body), file, err=True)
