"""What the notifier asks of a way to reach people."""

from collections.abc import Sequence
from typing import Protocol

from kairos.core.ports.notices import Notice

from .letters import Letter


class Undelivered(Exception):
    """The message is safe to log. Those of libraries are not: they quote URLs and replies."""

    def __init__(self, why: str, *, final: bool, retry_after: float = 0) -> None:
        super().__init__(why)
        self.final = final  # Another attempt would end the same way.
        self.retry_after = retry_after  # Seconds for which the server asks to be left alone.


class Channel(Protocol):
    @property
    def name(self) -> str: ...

    def recipients(self, notice: Notice) -> Sequence[str]:
        """Each is tried, and tried again, apart from the others."""

    async def send(self, letter: Letter, recipient: str) -> None:
        """Raises `Undelivered`."""
