"""What the runtime needs of a store. Keys and values mean nothing to it."""

from collections.abc import Mapping
from typing import Protocol

FORMAT = 1

Changes = Mapping[str, bytes | None]  # None deletes the key.


class StoreError(Exception):
    """Something failed that may work later, such as a write to a full disk."""


class Deposed(StoreError):
    """Another process leads now."""


class StoreUnusable(Exception):
    """Only an operator can help: the state is corrupt, locked, or of a newer format."""


class Store(Protocol):
    """No method blocks the event loop. Error messages say what to do, and hold no secrets."""

    async def open(self) -> None: ...

    async def lead(self) -> None:
        """Returns once this process is the only writer, at once if it already is."""

    async def deposed(self) -> None:
        """Returns when the right to write, won by `lead`, has been lost."""

    async def resign(self) -> None:
        """Lets another process lead."""

    def leader(self) -> str | None:
        """The URL of the process that leads, while that is another one and is known."""

    async def load(self) -> dict[str, bytes]:
        """Everything, as of the last commit that took effect. Never a part of it."""

    async def commit(self, changes: Changes) -> None:
        """Stores all of the changes durably, or none. With none, it still proves a write."""

    async def close(self) -> None: ...
