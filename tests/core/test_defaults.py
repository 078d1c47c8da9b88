"""Whatever is left out of a record, a command or an event means nothing, none or off.

For a record that is part of the stored format, as a field at its default is not written.
"""

import importlib
import pkgutil

import msgspec

import kairos.core

# The only defaults that say something.
SPOKEN = {
    "AgentFacts.active": True,
    "Restart.size": "1",
    "Restart.timeout": 300_000,
    "Drain.deadline": 3_600_000,
    "StartBackfill.parallel": 1,
    "Rollout.phase": "running",
}


def defaults():
    for found in pkgutil.walk_packages(kairos.core.__path__, "kairos.core."):
        for kind in vars(importlib.import_module(found.name)).values():
            if isinstance(kind, msgspec.StructMeta) and kind.__module__ == found.name:
                values = zip(
                    kind.__struct_fields__[::-1], kind.__struct_defaults__[::-1], strict=False
                )
                yield from ((f"{kind.__name__}.{name}", value) for name, value in values)


def test_no_other_field_has_a_default_that_says_something():
    plain = {name: value for name, value in defaults() if isinstance(value, int | float | str)}
    assert {name: value for name, value in plain.items() if value} == SPOKEN
