"""Walks a decoded document along job.proto's descriptors, reading each field by itself."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from google.protobuf.descriptor import FieldDescriptor

from kairos.model import limits
from kairos.model.errors import Invalid
from kairos.model.text.scalars import read_text
from kairos.model.text.wording import quoted, suggestion

from .fields import FIELDS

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


def read_fields(message: Any, document: object, path: str, warnings: list[str]) -> Fields:
    """`message` is a descriptor, and `path` is where the document lies within the job."""
    if not isinstance(document, dict):
        example = _EXAMPLES.get(message.name, "an object with named fields")
        raise Invalid(f"{'' if path else 'a job '}must be written as {example}", path)
    if len(document) > limits.MAX_LIST_LENGTH:
        raise Invalid(f"has more than {limits.MAX_LIST_LENGTH:,} fields", path)
    table = _fields(message)
    fields: Fields = {}
    for key, value in document.items():
        if key not in table:
            if len(warnings) < limits.MAX_WARNINGS:
                warning = _unknown(message, key[:100] if isinstance(key, str) else "")
                warnings.append(f"{path}: {warning}" if path else warning)
            continue
        name, read, default, keeps_blank, descriptor = table[key]
        if value is None or (value == "" and not keeps_blank):
            continue
        if read:
            try:
                value = read(value)
            except Invalid as error:
                raise Invalid(str(error), _join(path, key)) from None
            if value == default:
                continue
        elif (
            value == []
            or (value := _compound(descriptor, value, _join(path, key), warnings)) is None
        ):
            continue
        if name in fields:
            raise Invalid("is given twice, under two spellings", _join(path, key))
        fields[name] = value
    for name in _REQUIRED[message.name]:
        if name not in fields:
            raise missing("is required", _join(path, table[name].descriptor.json_name), warnings)
    return fields


def missing(message: str, field: str, warnings: list[str]) -> Invalid:
    """A misspelt name is the likely cause, and a refusal has no other place for warnings."""
    return Invalid(f"{message} ({warnings[-1]})" if warnings else message, field)


def _join(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


@lru_cache(maxsize=256)
def _unknown(message: Any, key: str) -> str:
    hint = suggestion(key, (field.json_name for field in message.fields))
    return f"unknown field {quoted(key)} is ignored{hint}"


def _compound(field: Any, value: object, path: str, warnings: list[str]) -> object:
    """None if there is nothing in it."""
    kind = field.message_type
    if not field.is_repeated:
        if value == {} and _REQUIRED[kind.name]:
            return None
        return read_fields(kind, value, path, warnings)
    if kind and kind.GetOptions().map_entry:
        return read_mapping(value, path) or None
    if kind and kind.name == "Variable":
        value = _long_variables(value)
    if not isinstance(value, list):
        raise Invalid("must be a list, in square brackets", path)
    most = _LONGEST_LISTS.get(field.name, limits.MAX_LIST_LENGTH)
    if len(value) > most:
        raise Invalid(f"has more than {most:,} items", path)
    if kind:
        if kind.name == "Constraint":
            value = map(_long_constraint, value)
        items = [read_fields(kind, item, f"{path}[{n}]", warnings) for n, item in enumerate(value)]
        return items or None
    read = FIELDS[field.containing_type.name][field.name].read
    assert read
    items = []
    try:
        for item in value:
            items.append(read(item))
    except Invalid as error:
        raise Invalid(str(error), f"{path}[{len(items)}]") from None
    return items


def read_mapping(value: object, path: str) -> dict[str, str]:
    if not isinstance(value, dict):
        raise Invalid('must be written as {"team": "data"}', path)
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
        if isinstance(item, dict) and not item.keys() & {"name", "value", "Value"}:
            variables += ({"name": name, "value": text} for name, text in item.items())
        else:
            variables.append(item)
        if len(variables) > limits.MAX_LIST_LENGTH:
            break  # It will be refused.
    return list(map(_with_secret, variables))


def _with_secret(item: object) -> object:
    value = item.get("value") if isinstance(item, dict) else None
    if isinstance(item, dict) and isinstance(value, dict) and value.keys() == {"secret"}:
        return item | {"value": None, "secret": value["secret"] or " "}  # A blank is refused.
    return item
