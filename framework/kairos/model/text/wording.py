"""Pieces of the messages that refuse input."""

from collections.abc import Iterable


def quoted(text: str) -> str:
    """Short, on one line and free of control characters, whatever the user sent."""
    return repr(text if len(text) <= 80 else text[:77] + "...")


def suggestion(word: str, choices: Iterable[str]) -> str:
    """The end of a message that offers the nearest choice, or nothing if none is near."""
    import difflib  # Only mistakes need it.

    by_lower = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(word[:80].lower(), by_lower, n=1)
    return f"; did you mean {by_lower[nearest[0]]}?" if nearest else ""
