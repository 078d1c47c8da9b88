"""What every kind of schedule can answer."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import tzinfo


class Schedule(ABC):
    """An endless series of slots. Immutable, and shared by all jobs with the same text.

    No method heeds `repeats`: only the core knows how many slots have made a run. `anchor` is the
    moment that stands for an empty start, and is otherwise ignored.
    """

    __slots__ = ("anchored", "repeats", "start", "zone")

    repeats: int | None  # None is unlimited.
    start: int | None  # None for an empty start, and for cron.
    anchored: bool  # Whether the slots depend on `anchor`.
    zone: tzinfo

    def check(self) -> None:  # noqa: B027
        """Raises `Invalid` if it has slots, but not those that its text suggests."""

    def between(self, a: int, b: int, anchor: int) -> Iterator[int]:
        """The slots from `a` to `b`, both included, as if the series had always been running."""
        slot = self.after(a - 1, anchor)
        while slot is not None and slot <= b:
            yield slot
            slot = self.after(slot, anchor)

    @abstractmethod
    def after(self, t: int, anchor: int) -> int | None:
        """The first slot later than `t`."""

    @abstractmethod
    def latest(self, t: int, anchor: int) -> int | None:
        """The last slot at or before `t`."""

    @abstractmethod
    def count(self, a: int, b: int, anchor: int) -> int:
        """The slots from `a` up to but not including `b`. Above 100,000 it may be an estimate."""

    @abstractmethod
    def cursor(self, next_slot: int | None, remaining: int | None, anchor: int) -> str:
        """What is left of the schedule, as the text that Chronos's API shows."""

    @abstractmethod
    def same_period(self, other: "Schedule") -> bool:
        """Whether the two differ at most in their start and count."""
