"""What the notifier asks of a way to reach people."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Protocol

from .letters import Letter

TIMEOUT = 10.0  # Seconds, for one attempt.

Delivery = Callable[[], Awaitable[None]]


class Undelivered(Exception):
    """The message is safe to log. Those of libraries are not: they quote URLs and replies."""

    def __init__(self, why: str, *, final: bool) -> None:
        super().__init__(why)
        self.final = final  # Another attempt would end the same way.


class Channel(Protocol):
    @property
    def name(self) -> str: ...

    def deliveries(self, letter: Letter) -> Iterable[Delivery]:
        """Each is tried, and tried again, apart from the others."""
