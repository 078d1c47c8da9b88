"""What every command has."""

from collections.abc import Iterable
from typing import Generic, TypeVar

from msgspec import Struct

from kairos.core.state.tables import State, View
from kairos.core.teams.callers import Caller

Answer = TypeVar("Answer")


class Command(Struct, Generic[Answer], frozen=True):
    caller: Caller

    def jobs(self, s: View) -> Iterable[str]:
        """The names of the jobs that it acts on."""
        return ()

    def apply(self, s: State) -> Answer:
        """If this raises `Refused`, it must have changed nothing."""
        raise NotImplementedError


class JobCommand(Command[Answer], Generic[Answer], frozen=True):
    name: str

    def jobs(self, s: View) -> Iterable[str]:
        return (self.name,)
