"""Walks a decoded document along job.proto's descriptors, reading each field by itself."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from google.protobuf.descriptor import FieldDescriptor

from kairos.model import limits
from kairos.model.errors import Invalid, Problem
from kairos.model.text.scalars import read_text
from kairos.model.text.wording import quoted, suggestion

from .fields import FIELDS
from .findings import Findings
from .spelling import near_miss

Fields = dict[str, Any]  # By proto name, as a message's constructor takes them. Only those set.

_LONGEST_LISTS = {"parents": limits.MAX_PARENTS, "constraints": limits.MAX_CONSTRAINTS}
_REQUIRED = {
    message: [name for name, field in fields.items() if field.rule.required]
    for message, fields in FIELDS.items()
}
_EXAMPLES = {
    "Job": '{"name": "report", "command": "make report"}',
    "Variable": '{"name": "A", "value": "1"}',
    "Pair": '{"key": "a", "value": "1"}',
    "Fetch": '{"uri": "https://example.com/app.tgz"}',
    "Constraint": '["rack", "EQUALS", "r1"]',
}


class _Field(NamedTuple):
    name: str
    read: Callable[[object], Any] | None  # None for a list, a map or a message.
    default: object  # The value that is left out.
    keeps_blank: bool  # Whether "" says more than leaving the field out.
    descriptor: Any


@cache
def _fields(message: Any) -> dict[object, _Field]:
    """Under every spelling."""
    table: dict[object, _Field] = {}
    for field in message.fields:
        simple = not field.is_repeated and not field.message_type
        unset = field.default_value if simple and not field.has_presence else None
        row = FIELDS[message.name][field.name]
        entry = _Field(
            field.name,
            row.read if simple else None,
            unset if row.default is None else row.default,
            field.has_presence and field.type == FieldDescriptor.TYPE_STRING,
            field,
        )
        table |= dict.fromkeys((field.name, field.camelcase_name, field.json_name), entry)
    return table


def read_fields(message: Any, document: object, path: str, found: Findings) -> Fields:
    """`message` is a descriptor, and `path` is where the document lies within the job.

    A field with a problem anywhere inside it is left out of the result.
    """
    fields: Fields = {}
    if not isinstance(document, dict):
        example = _EXAMPLES.get(message.name, "an object with named fields")
        found.refuse(f"{'' if path else 'a job '}must be written as {example}", path)
        return fields
    if len(document) > limits.MAX_LIST_LENGTH:
        raise Invalid(f"has more than {limits.MAX_LIST_LENGTH:,} fields", path)
    table = _fields(message)
    unread = set() if path else found.unread
    for key, value in document.items():
        if key not in table:
            if meant := _unknown(message, key, path, found):
                unread.add(table[meant.partition(".")[0]].name)
            continue
        name, read, default, keeps_blank, descriptor = table[key]
        if value is None or (value == "" and not keeps_blank):
            continue
        if read:
            try:
                value = read(value)
            except Invalid as error:
                found.refuse(str(error), _join(path, key))
                unread.add(name)
                continue
            if value == default:
                continue
        elif value == []:
            continue
        else:
            problems = len(found.problems)
            value = _compound(descriptor, value, _join(path, key), found)
            if len(found.problems) > problems:
                unread.add(name)
                continue
            if value is None:
                continue
        if name in fields:
            found.refuse("is given twice, under two spellings", _join(path, key))
        fields[name] = value
    for name in _REQUIRED[message.name]:
        if name not in fields and name not in unread:
            found.missing("is required", _join(path, table[name].descriptor.json_name))
    return fields


def _join(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def _unknown(message: Any, key: object, path: str, found: Findings) -> str | None:
    """Refuses a slip, and returns the field that it stands for. Warns of any other key."""
    key, meant, hint = _judge(message, key[:100] if isinstance(key, str) else "")
    if meant and not found.forgives_slips:
        found.refuse(f"is not a field{hint}", _join(path, key))
        return meant
    if len(found.unknown) < limits.MAX_WARNINGS:
        found.unknown.append(Problem(_join(path, key), hint))
        found.warn(f"unknown field {quoted(key)} is ignored{hint}", path)
    return None


@lru_cache(maxsize=256)
def _judge(message: Any, key: str) -> tuple[str, str | None, str]:
    """The key as it may be shown, the field that it is a slip for, and the end of a message."""
    meant = near_miss(message, key)
    # A line of a script that has lost its indentation becomes a key, whatever it holds.
    visible = key if meant else re.sub(r"(?s)(?<=\S)[=\s].+", "...", key)
    names = (field.json_name for field in message.fields)
    hint = f"; did you mean {meant}?" if meant else suggestion(key, names)
    return visible if visible.isprintable() else ascii(visible)[1:-1], meant, hint


def _compound(field: Any, value: object, path: str, found: Findings) -> object:
    """None if there is nothing in it."""
    kind = field.message_type
    if not field.is_repeated:
        if value == {} and _REQUIRED[kind.name]:
            return None
        return read_fields(kind, value, path, found)
    if kind and kind.GetOptions().map_entry:
        try:
            return read_mapping(value, path) or None
        except Invalid as error:
            found.refuse(error.problems[0].message, path)
            return None
    if kind and kind.name == "Variable":
        value = _long_variables(value)
    if not isinstance(value, list):
        found.refuse("must be a list, in square brackets", path)
        return None
    if len(value) > (most := _LONGEST_LISTS.get(field.name, limits.MAX_LIST_LENGTH)):
        found.refuse(f"has more than {most:,} items", path)
        return None
    if kind:
        if kind.name == "Constraint":
            alone = all(isinstance(item, str) for item in value)  # Without the outer brackets.
            value = map(_long_constraint, [value] if alone else value)
        items = [read_fields(kind, item, f"{path}[{n}]", found) for n, item in enumerate(value)]
        return list(filter(None, items)) or None
    read = FIELDS[field.containing_type.name][field.name].read
    assert read
    items = []
    for n, item in enumerate(value):
        try:
            items.append(read(item))
        except Invalid as error:
            found.refuse(str(error), f"{path}[{n}]")
    return items


def read_mapping(value: object, path: str) -> dict[str, str]:
    if not isinstance(value, dict):
        raise Invalid('must be written as {"name": "value"}', path)
    if len(value) > limits.MAX_LIST_LENGTH:
        raise Invalid(f"has more than {limits.MAX_LIST_LENGTH:,} items", path)
    if "" in value:
        raise Invalid("has an empty key", path)
    try:
        return {read_text(k): "" if v is None else read_text(v) for k, v in value.items()}
    except Invalid as error:
        raise Invalid(f"each key and value {error}", path) from None


def _long_constraint(item: object) -> object:
    if isinstance(item, list) and len(item) in (2, 3):
        return dict(zip(("attribute", "operator", "value"), item, strict=False))
    return item


def _long_variables(value: object) -> object:
    """Spells out {"A": "1"} and [{"A": "1"}], and a value that is {"secret": "name"}."""
    if not isinstance(value, list | dict):
        return value
    variables: list[object] = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict) and not is_one_variable(item, in_list=item is not value):
            variables += ({"name": name, "value": text} for name, text in item.items())
        else:
            variables.append(item)
        if len(variables) > limits.MAX_LIST_LENGTH:
            break  # It will be refused.
    return list(map(_with_secret, variables))


def is_one_variable(mapping: dict[str, Any], *, in_list: bool) -> bool:
    """Whether its keys are those of a variable, rather than the names of several."""
    own = mapping.keys() & {"name", "value", "Value"}
    return bool(own) and (in_list or mapping.keys() - own <= {"secret"})


def _with_secret(item: object) -> object:
    value = item.get("value") if isinstance(item, dict) else None
    if isinstance(item, dict) and isinstance(value, dict) and value.keys() == {"secret"}:
        return item | {"value": None, "secret": value["secret"] or " "}  # A blank is refused.
    return item
