"""Finds which of thousands of values a pattern matches, without trying each in turn."""

from collections.abc import Iterator
from itertools import chain

from kairos.model.limits import MAX_PATTERN_BYTES

from .constraints import Constraint

_PAGE = 100  # Values. One search of a page takes as long as matching about three of them.
# Between other lines, these would not mean what they mean in a value that stands alone.
_UNSAFE = ("\\A", "\\z", "\\Q", "(?")


class Values:
    """Those that agents have for one attribute."""

    def __init__(self, texts: list[str]) -> None:
        pages = (texts[at : at + _PAGE] for at in range(0, len(texts), _PAGE))
        self._pages = {"\n".join(page).encode(errors="replace"): page for page in pages}

    def matching(self, like: Constraint) -> Iterator[str]:
        texts = chain.from_iterable(self._likely_pages(like.value))
        return (text for text in texts if like.admits({like.attribute: text}))

    def _likely_pages(self, pattern: str) -> Iterator[list[str]]:
        if len(self._pages) == 1 or any(each in pattern for each in _UNSAFE):
            return iter(self._pages.values())
        import re2  # Slow to load, and most processes never need it.

        options = re2.Options()
        options.max_mem, options.never_capture = 4 * MAX_PATTERN_BYTES, True
        search = re2.compile(f"(?m)^(?:{pattern})$".encode(), options).search
        return (page for text, page in self._pages.items() if search(text))
