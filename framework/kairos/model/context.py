"""What a batch run is for. Its retries and its descendants inherit this unchanged."""

from functools import lru_cache

from msgspec import Struct

from .time.durations import MINUTE
from .time.times import format_time

# A slot and a variant. Runs of a pipeline that have the same key belong together.
Key = tuple[int, int]


class Context(Struct, frozen=True, omit_defaults=True, gc=False):
    slot: int
    offset: int = 0  # From UTC at that moment, in the zone of the job that made the slot.
    variant: int = 0  # A serial, if its request had arguments or parameters. Otherwise 0.
    params: tuple[tuple[str, str], ...] = ()
    rerun: bool = False  # Asked for in particular, so that no other run can stand for it.
    alone: bool = False  # Its success triggers no children.
    backfill: int = 0  # The serial of the backfill that it belongs to.

    @property
    def key(self) -> Key:
        return self.slot, self.variant

    @property
    def text(self) -> str:
        return format_slot(self.slot, self.offset)


@lru_cache(maxsize=256)  # The runs of a burst share their slot.
def format_slot(slot: int, offset: int) -> str:
    """RFC 3339, such as 2026-12-29T02:00:00+01:00. The first ten characters are the date."""
    minutes = int(offset / MINUTE)  # The format has no seconds in an offset.
    wall = format_time(slot + minutes * MINUTE)[:-1].removesuffix(".000")
    if not minutes:
        return f"{wall}Z"
    return f"{wall}{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"
