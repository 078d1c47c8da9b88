"""What a measurement may ask of a contender, so that each is written once for all of them."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from .measurement import Work

SLOTS = 32  # The cores that the one real agent declares...
MEMORY = 16_000  # ...and its MB.


class Runner(Protocol):
    def run(self, jobs: Sequence[Work]) -> float:
        """Hands over jobs to be run once, now. Returns the time at which that began."""

    def finish(self, total: int) -> float:
        """Returns the time at which it knew that so many runs had ended, since it started."""

    def succeeded(self) -> int: ...


class Server(Protocol):
    port: int
    ready_path: str
    job_path: str  # Followed by a name.
    listings: Mapping[str, str]  # Paths that list all jobs, by name.

    @property
    def pid(self) -> int: ...

    def launch(self) -> None: ...

    def kill(self) -> None: ...

    def registration(self, job: Work, /, *, scheduled: bool) -> bytes:
        """The request that stores a job for the year 2099, or else runs it now."""

    def stored(self) -> int: ...
