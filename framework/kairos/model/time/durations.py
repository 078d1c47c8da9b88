"""Lengths of time, as people write them."""

import re
from decimal import Decimal
from functools import lru_cache

from kairos.model.errors import Invalid
from kairos.model.text.wording import quoted

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
LONGEST = 100 * 365 * DAY  # Mesos counts nanoseconds in 64 bits, which ends at 292 years.

_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND, "ms": 1}
_NUMBER = r"(\d{1,15}(?:[.]\d{1,9})?)"
_PLAIN = "".join(f"(?:{_NUMBER} ?{unit} ?)?" for unit in _UNITS)
_ISO = "p(?=.)(?:#w)?(?:#d)?(?:t(?=.)(?:#h)?(?:#m)?(?:#s)?)?".replace("#", _NUMBER)


@lru_cache(maxsize=1024)
def parse_duration(text: str) -> int:
    """Milliseconds, from "30s", "1h30m", "500ms", "2d" or ISO 8601's "PT30S"."""
    plain = text.strip().lower()
    if plain == "0":
        return 0
    found = re.fullmatch(_ISO if plain.startswith("p") else _PLAIN, plain, re.ASCII)
    if not plain or not found:
        raise Invalid(
            f"{quoted(text)} is not a duration; write a number with a unit (ms, s, m, h, d or w), "
            "such as 30s, 1h30m or PT30S"
        )
    parts = zip(found.groups(), _UNITS.values(), strict=False)
    exact = sum(Decimal(number) * unit for number, unit in parts if number)
    if 0 < exact < 1:
        raise Invalid(f"{quoted(text)} is shorter than a millisecond")
    if exact > LONGEST:
        raise Invalid(f"{quoted(text)} is longer than 100 years")
    return round(exact)


def format_duration(ms: int) -> str:
    """Exact, in the largest units up to days: "1m30s"."""
    if ms < 0:
        return "-" + format_duration(-ms)
    text = ""
    for unit in ("d", "h", "m", "s", "ms"):
        count, ms = divmod(ms, _UNITS[unit])
        if count:
            text += f"{count}{unit}"
    return text or "0s"


def duration_or(text: str, default: int) -> int:
    """For a job's fields, where empty text stands for the default."""
    return parse_duration(text) if text else default
