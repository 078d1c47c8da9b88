"""Upkeep of indexes, which leaves no empty entry behind to grow without bound."""

from collections import Counter
from collections.abc import Hashable
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


def file_under(index: dict[Key, dict[str, Value]], key: Key, name: str, value: Value) -> None:
    index.setdefault(key, {})[name] = value


def unfile(index: dict[Key, dict[str, Value]], key: Key, name: str) -> None:
    del index[key][name]
    if not index[key]:
        del index[key]


def count(counts: Counter[Key], key: Key, change: int) -> None:
    counts[key] += change
    if not counts[key]:
        del counts[key]
