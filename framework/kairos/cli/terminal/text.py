"""Makes text safe for a terminal, and times easy to read."""

import re
import time
from itertools import pairwise

_SECONDS = (("d", 86_400), ("h", 3_600), ("m", 60), ("s", 1))
# Controls other than tab and line feed; the marks that reorder a line or break it; surrogates.
_UNSAFE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"


def _spelled(found: re.Match[str]) -> str:
    return ascii(found[0])[1:-1]


def plain(text: str) -> str:
    """On one line, with whatever a terminal would act on spelled out, as in `\\x1b`."""
    return text if text.isprintable() else re.sub(f"[{_UNSAFE}\t\n]", _spelled, text)


def plain_lines(text: str) -> str:
    """The same for a task's output, which keeps its lines and tabs."""
    return re.sub(f"[{_UNSAFE}]", _spelled, re.sub(r"\r\n?", "\n", text))


def plain_json(text: str) -> str:
    """JSON lets some of those characters stand unescaped."""
    if text.isascii() and "\x7f" not in text:
        return text
    return re.sub(f"[{_UNSAFE}]", lambda found: f"\\u{ord(found[0]):04x}", text)


def now() -> int:
    return time.time_ns() // 1_000_000


def span(ms: int) -> str:
    """In its two largest units: "3h20m"."""
    if ms < 1000:
        return f"{max(ms, 0)}ms"
    seconds = ms // 1000
    if seconds >= 10 * 86_400:
        return f"{seconds // 86_400}d"
    for (unit, size), (lesser, lesser_size) in pairwise(_SECONDS):
        if seconds >= size:
            rest = seconds % size // lesser_size
            return f"{seconds // size}{unit}{rest}{lesser}" if rest else f"{seconds // size}{unit}"
    return f"{seconds}s"


def relative(moment: int, present: int) -> str:
    if abs(moment - present) < 1000:
        return "now"
    return f"in {span(moment - present)}" if moment > present else f"{span(present - moment)} ago"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
