"""A part of a Marathon app. Whatever is not taken from it is reported as left out."""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from kairos.model.errors import Invalid

T = TypeVar("T")


class Source:
    def __init__(self, document: object, path: str, note: Callable[[str], None]) -> None:
        if not isinstance(document, dict):
            raise Invalid("must be an object", path.rstrip("."))
        self._rest: dict[str, Any] = {k: v for k, v in document.items() if v is not None}
        self._path, self._note = path, note
        self._parts: list[Source] = []

    def __contains__(self, key: str) -> bool:
        return key in self._rest

    def take(self, key: str, kind: type[T]) -> T | None:
        if key not in self._rest:
            return None
        try:
            return msgspec.convert(self._rest.pop(key), kind, strict=False)
        except msgspec.ValidationError as error:
            raise Invalid(f"has the wrong type ({error})", self._path + key) from None

    def get(self, key: str, default: T) -> T:
        value = self.take(key, type(default))
        return default if value is None else value

    def part(self, key: str) -> "Source":
        return self.adopt(self._rest.pop(key, {}), key)

    def parts(self, key: str) -> list["Source"]:
        items: list[object] = self.get(key, [])
        return [self.adopt(item, f"{key}[{n}]") for n, item in enumerate(items)]

    def ignore(self, *keys: str, **usual: object) -> None:
        """`keys` have no bearing on what runs, and the others have none with these values."""
        for key in (*keys, *(key for key, value in usual.items() if self._rest.get(key) == value)):
            self._rest.pop(key, None)

    def note(self, key: str, message: str) -> None:
        self._note(f"{(self._path + key).rstrip('.')} {message}")

    def leave_out(self, why: str) -> None:
        self._rest, self._parts = {}, []
        self.note("", f"was left out: {why}")

    def report_rest(self) -> None:
        for key, value in self._rest.items():
            if value:
                self.note(key, "was left out: Kairos has nothing like it")
        for part in self._parts:
            part.report_rest()

    def adopt(self, document: object, key: str) -> "Source":
        self._parts.append(Source(document, f"{self._path}{key}.", self._note))
        return self._parts[-1]
