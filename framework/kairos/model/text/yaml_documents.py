"""Builds plain data from a YAML parser's events.

PyYAML's own loaders turn `no`, `010` and `12:30` into other things, take the last of two equal
keys, expand aliases without limit and overflow the C stack on deep nesting.
"""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from kairos.model.errors import Invalid
from kairos.model.limits import ALIAS_ALLOWANCE, ALIAS_FACTOR, MAX_NESTING

from .wording import quoted

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_TAGS = {f"tag:yaml.org,2002:{tag}" for tag in ("str", "int", "float", "bool", "map", "seq")}
# Web pages and word processors put these where a space was typed. To YAML they are letters.
_ODD_SPACES = "\xa0\u2007\u2009\u200b\u202f\u3000"
_ODD_SPACE = "a no-break or other special space; retype it as a plain one"
_IN_LAYOUT = re.compile(rf"[ -]*(?:\w+:? *)?[{_ODD_SPACES}]")
_RESERVED = "quote text that starts with * or @, as in '*/5 * * * *'"


def read_documents(text: str) -> list[object]:
    events: Iterator[Any] = yaml.parse(text, _LOADER)
    builder = _Builder(events, ALIAS_ALLOWANCE + ALIAS_FACTOR * len(text))
    try:
        documents = [
            builder.build(next(events), 0)
            for event in events
            if type(event) is yaml.DocumentStartEvent
        ]
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text) from None
    except yaml.reader.ReaderError as error:
        number = text.encode().count(b"\n", 0, error.position) + 1
        raise Invalid(f"line {number}: not valid YAML: {error.reason}") from None
    except UnicodeDecodeError:
        raise Invalid("not valid YAML: a tag has % escapes that are not UTF-8") from None
    if any(isinstance(document, str) for document in documents):  # No key was seen as one.
        _check_spaces(text)
    return [document for document in documents if document is not None]


def _explained(error: yaml.MarkedYAMLError, text: str) -> Invalid:
    cause = " ".join(filter(None, (error.problem, error.context)))
    mark: Any = error.problem_mark
    lines = text.split("\n")[: mark.line + 1]
    _check_spaces("\n".join(lines), max(0, mark.line - 1))  # The parser may notice a line late.
    if "\t" in lines[-1]:
        cause += " (YAML is indented with spaces, not tabs)"
    elif "scanning an alias" in cause or lines[-1].startswith("@", mark.column):
        cause = _RESERVED
    return _refusal(mark, f"not valid YAML: {cause}")


def _check_spaces(text: str, first_line: int = 0) -> None:
    for number, line in enumerate(text.split("\n")[first_line:], first_line + 1):
        if found := _IN_LAYOUT.match(line):
            raise Invalid(f"line {number}, column {found.end()}: {_ODD_SPACE}")


def _refusal(mark: Any, message: str) -> Invalid:
    return Invalid(f"line {mark.line + 1}, column {mark.column + 1}: {message}")


def _quoted(event: Any) -> bool:
    return bool(getattr(event, "style", None))


class _Builder:
    def __init__(self, events: Iterator[Any], limit: int) -> None:
        self.events = events
        self.limit = limit
        self.size = 0  # So far, in characters, with the aliases written out.
        self.deepest = 0
        self.anchors: dict[str, tuple[object, int, int]] = {}  # The value, its size and its height.

    def build(self, event: Any, depth: int) -> object:
        if type(event) is yaml.AliasEvent:
            return self._alias(event, depth)
        if event.anchor is None:
            return self._node(event, depth)
        size, deepest, self.deepest = self.size, self.deepest, depth
        value = self._node(event, depth)
        self.anchors[event.anchor] = value, self.size - size, self.deepest - depth
        self.deepest = max(deepest, self.deepest)
        return value

    def _alias(self, event: Any, depth: int) -> object:
        if event.anchor not in self.anchors:
            raise _refusal(event.start_mark, "unknown alias; quote text that starts with *")
        value, size, height = self.anchors[event.anchor]
        self._reach(event, depth + height)
        self.size += size
        if self.size > self.limit:
            raise _refusal(event.start_mark, f"aliases expand past {self.limit:,} characters")
        return value

    def _reach(self, event: Any, depth: int) -> None:
        if depth > MAX_NESTING:
            raise _refusal(event.start_mark, f"nested more than {MAX_NESTING} levels deep")
        self.deepest = max(self.deepest, depth)

    def _node(self, event: Any, depth: int) -> object:
        # Ruby writes a bare "!" before some quoted text. Before a shell command it would be lost.
        tag = event.tag
        if tag and tag not in _TAGS and not (tag == "!" and _quoted(event)):
            raise _refusal(
                event.start_mark, "tags are not supported; quote text that starts with !"
            )
        if type(event) is yaml.ScalarEvent:
            self.size += len(event.value) + 2
            return None if event.value in _NULLS and not (event.style or tag) else event.value
        self.size += 2
        self._reach(event, depth + 1)
        if type(event) is yaml.MappingStartEvent:
            return self._mapping(depth + 1)
        items = []
        while type(event := next(self.events)) is not yaml.SequenceEndEvent:
            items.append(self.build(event, depth + 1))
        return items

    def _mapping(self, depth: int) -> dict[str, object]:
        own: dict[str, object] = {}
        merged: dict[str, object] = {}
        while type(event := next(self.events)) is not yaml.MappingEndEvent:
            key = self.build(event, depth)
            if not isinstance(key, str):
                raise _refusal(event.start_mark, "a key must be text; quote text that has { or [")
            if not key.isascii() and key != key.strip(_ODD_SPACES) and not _quoted(event):
                # Indented like this, a container's image would be an unknown field of the job.
                raise _refusal(event.start_mark, f"this key has {_ODD_SPACE}")
            if key in own:
                raise _refusal(event.start_mark, f"the key {quoted(key)} is given twice")
            value = self.build(next(self.events), depth)
            if key != "<<" or _quoted(event):
                own[key] = value
                continue
            for source in reversed(value) if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    raise _refusal(event.start_mark, "<< can only merge mappings")
                merged |= source
        return merged | own if merged else own
