"""The ways a request can be refused. Each API turns them into its own status codes."""

from collections.abc import Sequence
from typing import NamedTuple, Self


class Problem(NamedTuple):
    field: str  # A path, such as `container.image`. Empty if it is about the input as a whole.
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class Refused(Exception):
    """The message is written for the user. Nothing was changed."""


class Invalid(Refused):
    """The input cannot be understood. `field` is that of the first of its `problems`."""

    def __init__(self, message: str, field: str = "") -> None:
        self.field = field
        self.problems: tuple[Problem, ...] = (Problem(field, message),)
        super().__init__(str(self.problems[0]))

    @classmethod
    def of(cls, problems: Sequence[Problem]) -> Self:
        """Reports several at once, a line for each."""
        error = cls("\n".join(map(str, problems)))
        error.field, error.problems = problems[0].field, tuple(problems)
        return error


class NotFound(Refused):
    """No such job, run or agent."""


class Conflict(Refused):
    """The job is no longer at the version that the edit was based on."""


class NotNow(Refused):
    """The request is sound, but the state of its subject rules it out."""


class Unavailable(Refused):
    """The server cannot act for the moment. Try again."""
