"""Brings state that an earlier Kairos stored up to the present format.

A new field or record with a default needs nothing here. A step is for data whose key, name or
meaning changes. Steps see plain keys and bytes, never the record classes, because those describe
only the present format and would change under a step that was written earlier.
"""

from collections.abc import Callable

from .format_1_joins import give_cycles_slots
from .format_1_timers import name_timers

Step = Callable[[dict[str, bytes]], None]  # Edits all of the records in place.

# The steps that lead from each format to the next, in order. Append new ones.
STEPS: dict[int, tuple[Step, ...]] = {
    # Format 2 adds fields and records. 0.1.0 would drop those in silence, so the number must rise
    # even where no step applies.
    1: (
        name_timers,
        give_cycles_slots,
    ),
}


def migrate(stored: dict[str, bytes], found: int) -> dict[str, bytes | None]:
    """Edits `stored`, which has format `found`. Returns what changed; None deletes the key."""
    steps = [step for number in sorted(STEPS) if number >= found for step in STEPS[number]]
    if not steps:
        return {}
    before = dict(stored)
    for step in steps:
        step(stored)
    removed: dict[str, bytes | None] = dict.fromkeys(key for key in before if key not in stored)
    return removed | {key: value for key, value in stored.items() if value != before.get(key)}
