"""Checks the fields that many requests share. Errors name them as JSON does."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import TypeVar

from kairos.model.errors import Invalid
from kairos.model.jobs import readers
from kairos.model.text.wording import quoted
from kairos.model.time.durations import duration_or

Value = TypeVar("Value")

PAGE_SIZE = 100
MAX_PAGE_SIZE = 10_000


def bounded(value: int, field: str, default: int, most: int) -> int:
    """0 stands for the default."""
    if value < 0:
        raise Invalid("must not be negative", field)
    return min(value, most) or default


def page_size(value: int) -> int:
    return bounded(value, "pageSize", PAGE_SIZE, MAX_PAGE_SIZE)


def required(text: str, field: str) -> str:
    if not text:
        raise Invalid("is required", field)
    return text


def identifier(text: str, field: str) -> str:
    """The name of a team, a user or a secret."""
    return parsed(readers.identifier, required(text, field), field)


def words(given: Iterable[str], known: Iterable[StrEnum | str], field: str) -> frozenset[str]:
    """A mistyped filter must not pass for one that matches nothing."""
    chosen = frozenset(word.strip().lower() for word in given) - {""}
    choices = [str(word) for word in known if word]
    if unknown := chosen.difference(choices):
        raise Invalid(f"{quoted(min(unknown))} is not one of {', '.join(choices)}", field)
    return chosen


def parsed(parse: Callable[[str], Value], text: str, field: str) -> Value:
    try:
        return parse(text)
    except Invalid as error:
        raise Invalid(str(error), field) from None


def duration(text: str, field: str, default: int) -> int:
    return parsed(lambda each: duration_or(each, default), text, field)
