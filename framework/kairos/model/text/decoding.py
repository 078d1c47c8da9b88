"""JSON and YAML, from bytes to plain data, within limits.

Errors give a position but never the text around it, which may hold a secret.
"""

import json
import re
from itertools import pairwise
from typing import Any

import msgspec

from kairos.model.errors import Invalid
from kairos.model.limits import MAX_NESTING

from .wording import quoted

_TOO_DEEP = f"nested more than {MAX_NESTING} levels deep"


def decode_json(data: bytes) -> object:
    return _from_json(decode_text(data))


def decode_yaml(data: bytes) -> list[object]:
    """Its documents, less empty ones. Every scalar but null stays text, exactly as written."""
    from .yaml_documents import read_documents  # PyYAML is slow to load.

    return read_documents(decode_text(data))


def decode_file(data: bytes, name: str) -> list[object]:
    """The documents of a file of either kind. A key given twice is refused.

    Where the name does not tell, a file that starts with a bracket is JSON.
    """
    text, name = decode_text(data), name.lower()
    if name.endswith((".yaml", ".yml")) or not (
        name.endswith(".json") or re.match(r"\s*[\[{]", text)
    ):
        return decode_yaml(data)
    document = _from_json(text)
    json.loads(text, object_pairs_hook=_check_keys, parse_int=len, parse_float=len)
    return [document]


def decode_text(data: bytes) -> str:
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        where = _position(error.object[: error.start])
        raise Invalid(f"{where}: not valid {error.encoding.upper()}; save it as UTF-8") from None


def _position(before: bytes) -> str:
    line = before.count(b"\n") + 1
    column = len(before.rpartition(b"\n")[2].decode(errors="replace")) + 1
    return f"line {line}, column {column}"


def _from_json(text: str) -> object:
    try:
        document = msgspec.json.decode(text)
    except RecursionError:
        raise Invalid(_TOO_DEEP) from None
    except msgspec.ValidationError:
        raise Invalid("not valid JSON: a number is too large") from None
    except msgspec.DecodeError as error:
        found = re.fullmatch(r"(?:JSON is malformed: )?(.*) \(byte (\d+)\)", str(error))
        cause = found[1] if found else "it ends too early" if text.strip() else "it is empty"
        if cause == "invalid character":
            cause += " (JSON has no comments, single quotes, bare words or NaN)"
        where = _position(text.encode()[: int(found[2]) if found else None])
        raise Invalid(f"{where}: not valid JSON: {cause}") from None
    if text.count("[") + text.count("{") > MAX_NESTING:
        _check_nesting(document)
    return document


def _check_nesting(document: object) -> None:
    level: list[Any] = [[document]]
    for _ in range(MAX_NESTING + 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise Invalid(_TOO_DEEP)


def _check_keys(pairs: list[tuple[str, object]]) -> None:
    values = dict(pairs)
    if len(values) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        twice = next(key for key, other in pairwise(keys) if key == other)
        name = values.get("name")
        where = f" in {quoted(name)}" if isinstance(name, str) else ""
        raise Invalid(f"the key {quoted(twice)} is given twice{where}")
