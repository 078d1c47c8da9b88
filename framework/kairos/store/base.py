"""What the runtime needs of a store. Keys and values mean nothing to it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

FORMAT = 2  # Of new state. `core/state/migrations.py` leads here from each earlier one.

Changes = Mapping[str, bytes | None]  # None deletes the key.


class StoreError(Exception):
    """Something failed that may work later, such as a write to a full disk."""


class Deposed(StoreError):
    """Another process leads now."""


class StoreUnusable(Exception):
    """Only an operator can help: the state is corrupt, locked, or of a newer format."""


def require_known_format(found: int, what: str) -> None:
    if found > FORMAT:
        raise StoreUnusable(
            f"{what} has format {found}, and this Kairos reads up to format {FORMAT}. "
            "It is not damaged, and was left untouched. Run the newer Kairos that wrote it."
        )


def not_understood(error: Exception) -> StoreUnusable:
    """For a record that passed its checksum, and so is exactly what some Kairos wrote."""
    return StoreUnusable(
        f"This Kairos cannot make sense of the stored state ({error!r}). The records match their "
        "checksums, and nothing was changed. Keep the state, run the Kairos that last wrote it, "
        "and report this."
    )


@dataclass(frozen=True)
class ChronosState:
    framework_id: str  # Empty if Chronos never registered.
    jobs: dict[str, bytes]  # Name to raw JSON.
    unreadable: dict[str, str]  # Name to the reason.
    planned: tuple[str, ...] = ()  # The ids of tasks that Chronos 2.x had yet to see running.
    running: bool = False  # A Chronos is alive, so all of this may yet change.


class Store(Protocol):
    """No method blocks the event loop. Error messages say what to do, and hold no secrets."""

    @property
    def connected(self) -> bool:
        """Whether the state can be reached at this moment."""

    @property
    def format(self) -> int:
        """The format of what `load` last returned, or `commit` last stored."""

    async def open(self, *, read_only: bool = False) -> None:
        """A read-only store needs no lock or leadership, and can only `load`."""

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

    async def commit(self, changes: Changes, *, format: int | None = None) -> None:
        """Stores all of the changes durably, or none. With none, it still proves a write.

        A `format` is stored in the same commit, so the number always describes the records.
        """

    async def read_chronos(self, *, wait: bool = True) -> ChronosState | None:
        """What Chronos keeps in the same place, if anything. `wait`: until none is alive."""

    async def close(self) -> None: ...
