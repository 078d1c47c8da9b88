"""How a job's fields are declared, and how a stored job becomes a typed value.

A field is declared once, in fields.py, as `name: Annotated[type, Rule(...)] = default`.
"""

from collections.abc import Callable, Mapping
from enum import Enum, StrEnum, auto
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar, get_args

from google.protobuf.descriptor import FieldDescriptor
from msgspec import Struct, structs

from kairos.model.text.scalars import read_flag, read_number, read_text, read_whole
from kairos.model.time.durations import format_duration, parse_duration
from kairos.v1 import job_pb2

from . import readers

T = TypeVar("T")


class Credential(Enum):
    """Whether a field can hold a password, a key or a token."""

    NEVER = auto()
    INSIDE = auto()  # Somewhere in text that is otherwise worth showing, such as a URL.
    WHOLE = auto()  # The value itself may be one.


class Rule(NamedTuple):
    """What job.proto cannot say about a field."""

    # From what a user wrote to what is stored; for a list, one item. Default: by the field's type.
    read: Callable[[object], Any] | None = None
    # From what is stored to the typed value. Default: by the field's type.
    parse: Callable[[Any], Any] | None = None
    types: tuple[str, ...] = ()  # The types of job that may set it. Default: all.
    restarts: bool = True  # Whether a change to it changes what a task runs.
    credential: Credential = Credential.NEVER
    required: bool = False
    implied: bool = False  # Its default depends on other fields; `spec.py` works it out.


class Field(NamedTuple):
    """A row of the table: a declaration joined with its field of job.proto."""

    descriptor: Any
    rule: Rule
    read: Callable[[object], Any] | None  # None for a message or a map.
    parse: Callable[[Any], Any] | None  # None if the stored value will do.
    # In stored form. A field that holds it is stored as unset, so equal jobs have equal bytes.
    default: object


_READERS: dict[int, Callable[[object], Any]] = {
    FieldDescriptor.TYPE_STRING: read_text,
    FieldDescriptor.TYPE_BOOL: read_flag,
    FieldDescriptor.TYPE_DOUBLE: read_number,
    FieldDescriptor.TYPE_INT32: read_whole,
    FieldDescriptor.TYPE_INT64: read_whole,
}
_DECLARED: dict[type, dict[str, Field]] = {}


def declare(*classes: type, message: str = "") -> dict[str, dict[str, Field]]:
    """The rows by message and field. A class stands for the message of its own name, by default."""
    table: dict[str, dict[str, Field]] = {}
    for cls in classes:
        descriptor = job_pb2.DESCRIPTOR.message_types_by_name[message or cls.__name__]
        defaults = _defaults(cls)
        _DECLARED[cls] = {
            name: _field(descriptor.fields_by_name[name], *get_args(hint), default=defaults[name])
            for name, hint in cls.__annotations__.items()
        }
        table.setdefault(descriptor.name, {}).update(_DECLARED[cls])
    return table


def typed(cls: type[T], message: Any) -> T:
    """The fields of a stored message that `cls` declares."""
    declared, values = _DECLARED[cls], {}
    for descriptor, value in message.ListFields():
        if field := declared.get(descriptor.name):
            values[descriptor.name] = field.parse(value) if field.parse else value
    return cls(**values)


def _defaults(cls: Any) -> Mapping[str, object]:
    if issubclass(cls, Struct):
        return structs.asdict(cls())
    return dict.fromkeys(cls._fields) | dict(cls._field_defaults)


def _field(descriptor: Any, hint: Any, rule: Rule, *, default: Any) -> Field:
    if descriptor.message_type and descriptor.message_type.GetOptions().map_entry:
        return Field(descriptor, rule, None, lambda items: MappingProxyType(dict(items)), None)
    kind = (get_args(hint) or (hint,))[0]  # Of `kind`, `kind | None` and `tuple[kind, ...]`.
    read, parse = rule.read, rule.parse
    if descriptor.message_type:
        parse, default = partial(typed, kind), None
    elif issubclass(kind, StrEnum):
        read, parse, default = readers.one_of(*kind), kind, default and str(default)
    elif kind is int and descriptor.type == FieldDescriptor.TYPE_STRING:
        read, parse = read or readers.duration, parse_duration
        default = None if default is None else format_duration(default)
    else:
        read = read or _READERS[descriptor.type]
    if descriptor.is_repeated:
        one = parse
        parse, default = (lambda items: tuple(map(one, items))) if one else tuple, None
    return Field(descriptor, rule, read, parse, None if rule.implied else default)
