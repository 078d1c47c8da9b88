"""Which agents a job may use."""

from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import lru_cache
from typing import Annotated, NamedTuple
from weakref import WeakValueDictionary

from kairos.model.errors import Invalid
from kairos.model.limits import MAX_PATTERN_BYTES

from .table import Rule

# Text, a scalar, a set, or None for ranges, which match nothing.
Attribute = str | float | frozenset[str] | None
Attributes = Mapping[str, Attribute]  # Always has "hostname".


class Operator(StrEnum):
    EQUALS = "EQUALS"
    LIKE = "LIKE"
    UNLIKE = "UNLIKE"
    UNIQUE = "UNIQUE"
    CLUSTER = "CLUSTER"
    GROUP_BY = "GROUP_BY"
    MAX_PER = "MAX_PER"


class Constraint(NamedTuple):
    attribute: Annotated[str, Rule(required=True)]
    operator: Annotated[Operator, Rule(required=True)]
    value: Annotated[str, Rule()] = ""

    @property
    def spreads(self) -> bool:
        """Whether the answer also depends on where the job's other tasks are."""
        if self.operator is Operator.CLUSTER:
            return not self.value
        return self.operator in (Operator.UNIQUE, Operator.GROUP_BY, Operator.MAX_PER)

    @property
    def exact(self) -> bool:
        """Whether only an attribute spelled as `value` can match, so that it can be looked up."""
        if self.operator is Operator.LIKE:
            return self.value.replace("-", "").replace("_", "").isalnum()
        return self.operator in (Operator.EQUALS, Operator.CLUSTER) and not self.spreads

    def admits(self, attributes: Attributes) -> bool:
        """The part of the answer that depends on the agent alone."""
        if self.attribute not in attributes:
            return False
        attribute = attributes[self.attribute]
        if self.operator is Operator.LIKE or self.operator is Operator.UNLIKE:
            if attribute is None:
                return False
            found = any(_matches(self.value, each) for each in spellings(attribute))
            return found == (self.operator is Operator.LIKE)
        if self.spreads:
            return attribute is not None
        return not isinstance(attribute, frozenset) and self.value in spellings(attribute)

    def __str__(self) -> str:
        return " ".join(self).rstrip()


def spellings(attribute: Attribute) -> tuple[str, ...]:
    """Mesos reads `rack:1` as a number. Chronos shows it as 1.0 and people write 1."""
    if isinstance(attribute, str):
        return (attribute,)
    if isinstance(attribute, float):
        return (
            (str(attribute), str(int(attribute))) if attribute.is_integer() else (str(attribute),)
        )
    return tuple(attribute or ())


class Pattern(str):
    """The text of a LIKE or UNLIKE, which keeps its compiled form for as long as a job has it.

    A cache of a fixed size would do for a few, but past its size every match would compile.
    """

    _fullmatch: Callable[[str], object] | None = None

    def compile(self) -> Callable[[str], object]:
        """RE2 takes linear time, so no pattern can stall the scheduler. Raises `Invalid`."""
        if self._fullmatch is None:
            import re2  # Slow to load, and most processes never need it.

            options = re2.Options()
            options.log_errors = False
            options.max_mem = MAX_PATTERN_BYTES
            try:
                self._fullmatch = re2.compile(str(self), options).fullmatch
            except re2.error as error:
                cause = error.args[0].decode(errors="replace")
                raise Invalid(f"not an RE2 pattern ({cause})") from None
        return self._fullmatch


_in_use: WeakValueDictionary[str, Pattern] = WeakValueDictionary()


@lru_cache(maxsize=256)  # Keeps one alive from the check of a job until it has a shape.
def pattern(text: str) -> Pattern:
    """Jobs with the same text share one."""
    return _in_use.setdefault(str(text), Pattern(text))


@lru_cache(maxsize=65_536)
def _matches(text: str, value: str) -> bool:
    """Whether the pattern matches all of the value."""
    compiled = (text if isinstance(text, Pattern) else pattern(text)).compile()
    return compiled(value) is not None
