"""Single values from JSON or YAML, read leniently but never guessed.

No message here repeats the value, which may be a secret that landed in the wrong field.
"""

import re
from functools import lru_cache

from kairos.model.errors import Invalid
from kairos.model.limits import MAX_AMOUNT

_NUMBER = re.compile(r"[+-]?(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][+-]?\d{1,3})?", re.ASCII)
_SURROGATE = re.compile("[\ud800-\udfff]")
_FLAGS = {
    **dict.fromkeys(("true", "yes", "on", "1"), True),
    **dict.fromkeys(("false", "no", "off", "0"), False),
}


def read_text(value: object) -> str:
    if isinstance(value, str):
        if "\0" in value:
            raise Invalid("must not contain a NUL character")
        if not value.isascii() and _SURROGATE.search(value):
            raise Invalid("is not valid Unicode: it has half of a surrogate pair")
        return value
    if isinstance(value, int | float) and abs(value) < 1e300:
        return str(value).lower()
    raise Invalid("must be text" + ("" if value is None else "; put it in quotes"))


def read_flag(value: object) -> bool:
    if value is True or value is False:
        return value
    if isinstance(value, str) and (word := value.strip().lower()) in _FLAGS:
        return _FLAGS[word]
    if value in (0, 1):
        return bool(value)
    raise Invalid("must be true or false")


def read_number(value: object, most: float = MAX_AMOUNT) -> float:
    """From 0 to `most`."""
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value.strip())
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        raise Invalid("must be a plain number, such as 2 or 0.5, with no unit or comma")
    if not 0 <= value <= most:
        raise Invalid(f"must be from 0 to {most:,}")
    return float(value)


def read_whole(value: object, most: int = 2**31 - 1) -> int:
    number = read_number(value, most)
    if not number.is_integer():
        raise Invalid("must be a whole number")
    return int(number)


def read_amount(value: object) -> float:
    """Of a resource. Mesos keeps three decimals, and rejects what they would turn into 0."""
    return _plain_amount(value) if type(value) in (int, float) else _amount(value)


def _amount(value: object) -> float:
    number = read_number(value)
    rounded = round(number * 1000) / 1000
    if number and not rounded:
        raise Invalid("is too small: Mesos counts in steps of 0.001")
    return rounded


_plain_amount = lru_cache(maxsize=1024)(_amount)  # Every job has some, and few differ.
