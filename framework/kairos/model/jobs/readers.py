"""Each reads one value as a user wrote it, and returns it as it is stored."""

import re
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from kairos.model import limits
from kairos.model.errors import Invalid
from kairos.model.text.scalars import read_number, read_text, read_whole
from kairos.model.text.wording import quoted, suggestion
from kairos.model.time.durations import LONGEST, SECOND, format_duration, parse_duration
from kairos.model.time.times import parse_time

from . import batches

T = TypeVar("T")

_NAME = re.compile(r"[A-Za-z0-9_ .#-]+")
_IDENTIFIER = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")


def job_name(value: object) -> str:
    name = read_text(value)
    if len(name) > limits.MAX_NAME_LENGTH:
        raise Invalid(f"is longer than {limits.MAX_NAME_LENGTH} characters")
    if not _NAME.fullmatch(name):
        raise Invalid(f"{quoted(name)} may only have A-Z, a-z, 0-9, spaces and _ . # -")
    if name in (".", "..") or name.isspace():
        raise Invalid(f"{quoted(name)} cannot be a job's name")
    return name


def one_of(*choices: str) -> Callable[[object], str]:
    by_lower = {choice.lower(): str(choice) for choice in choices}

    def read(value: object) -> str:
        word = read_text(value).strip()
        if word.lower() not in by_lower:
            hint = suggestion(word, choices)
            raise Invalid(f"{quoted(word)} is not one of {', '.join(choices)}{hint}")
        return by_lower[word.lower()]

    return read


def trimmed(value: object) -> str:
    return read_text(value).strip()


def nullable(read: Callable[[object], T]) -> Callable[[object], T]:
    """Chronos stores a JSON null as the text "null", in fields where that can mean nothing else."""
    return lambda value: read("" if value == "null" else value)


def duration(value: object) -> str:
    return format_duration(parse_duration(read_text(value)))


def positive_duration(value: object) -> str:
    text = duration(value)
    if text == "0s":
        raise Invalid("must be longer than 0s")
    return text


def epsilon(value: object) -> str:
    """Chronos's clients expect ISO 8601 here, and compare it as text with what they sent."""
    if not (text := trimmed(value).upper()):
        return ""
    seconds, ms = divmod(parse_duration(read_text(value)), SECOND)
    if text.startswith("P"):
        return text
    if ms:
        return f"PT{seconds}.{ms:03}S"
    if not seconds or seconds % 60:
        return f"PT{seconds}S"
    return f"PT{seconds // 60}M" if seconds % 3600 else f"PT{seconds // 3600}H"


def moment(value: object) -> int:
    return parse_time(text) if (text := trimmed(value)) else 0


def batch_size(value: object) -> str:
    text = trimmed(value)
    return f"{batches.batch_size(text, 100)}{'%' if text.endswith('%') else ''}"


def factor(value: object) -> float:
    number = read_number(value, 1000)
    if number < 1:
        raise Invalid("must be at least 1")
    return number


def variable_name(value: object) -> str:
    name = read_text(value)
    if "=" in name:
        raise Invalid('must not contain "="; write {"name": "A", "value": "1"}')
    return name


def output_file(value: object) -> str:
    path = read_text(value)
    if path.startswith("/") or ".." in path.split("/"):
        raise Invalid("must be a relative path inside the sandbox")
    return path


def url_path(value: object) -> str:
    path = read_text(value)
    if not path.startswith("/"):
        raise Invalid('must start with "/"')
    return path


def identifier(value: object) -> str:
    """The name of a team, a pool or a secret."""
    name = trimmed(value)
    if len(name) > limits.MAX_IDENTIFIER_LENGTH:
        raise Invalid(f"is longer than {limits.MAX_IDENTIFIER_LENGTH} characters")
    if not _IDENTIFIER.fullmatch(name):
        raise Invalid("must start with a letter or a digit, and have only A-Z, a-z, 0-9 and _ . -")
    return name


def priority(value: object) -> int:
    most = limits.MAX_PRIORITY
    found = re.fullmatch(r"([+-]?\d{1,9})(\.0*)?", trimmed(value), re.ASCII)
    if not found or abs(int(found[1])) > most:
        raise Invalid(f"must be a whole number from -{most} to {most}")
    return int(found[1])


def slowness(value: object) -> str:
    text = trimmed(value).lower()
    try:
        if not text.endswith("x"):
            return positive_duration(text)
        if (times := factor(text[:-1])) > 1:
            return f"{times:g}x"
    except Invalid:
        pass
    raise Invalid("must be a duration, such as 30m, or a multiple over 1 of the usual, such as 2x")


port = partial(read_whole, most=65535)
count = partial(read_whole, most=10**15)
instances = partial(read_whole, most=limits.MAX_INSTANCES)
seconds = partial(read_whole, most=LONGEST // SECOND)
