"""The native API's messages, and their two encodings.

Handlers take and return the structs in `api`, which scripts/generate-protos writes from api.proto.
They turn into JSON many times faster than protobuf's own messages do, and gRPC's messages become
structs at the edge. A Job has no struct: it is a `job_pb2.Job`, or in JSON the user's document.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar

import msgspec
from google.protobuf.descriptor import Descriptor, FieldDescriptor, MethodDescriptor
from google.protobuf.message import DecodeError, Message
from msgspec import UNSET, UnsetType
from msgspec.structs import asdict

from kairos.api import structs_pb2 as api
from kairos.model.errors import Invalid
from kairos.model.jobs.rendering import job_document
from kairos.v1 import api_pb2

__all__ = [
    "METHODS",
    "SERVICE",
    "api",
    "from_protobuf",
    "given",
    "maybe",
    "struct_of",
    "to_json",
    "to_protobuf",
]

Value = TypeVar("Value")

SERVICE = api_pb2.DESCRIPTOR.services_by_name["Kairos"]
METHODS: dict[str, MethodDescriptor] = dict(SERVICE.methods_by_name)


def maybe(value: Value | None) -> Value | UnsetType:
    """For a field of a reply that None leaves unset."""
    return UNSET if value is None else value


def given(value: Value | UnsetType) -> Value | None:
    """A request's optional field, or None."""
    return None if value is UNSET else value


def struct_of(kind: Descriptor) -> type[api.Message]:
    struct: type[api.Message] = getattr(api, kind.name)
    return struct


to_json: Callable[[object], bytes] = msgspec.json.Encoder(enc_hook=job_document).encode


def to_protobuf(struct: api.Message) -> bytes:
    message: Message = getattr(api_pb2, type(struct).__name__)(**_arguments(struct))
    return message.SerializeToString()


def from_protobuf(kind: Descriptor, encoded: bytes) -> api.Message:
    try:
        return _struct(getattr(api_pb2, kind.name).FromString(encoded))
    except DecodeError:
        raise Invalid(f"The body is not a {kind.name} message.") from None


def _struct(message: Any) -> api.Message:
    fields = {}
    for field, value in message.ListFields():
        if _holds_structs(field):
            value = _each(_struct, value)
        elif field.is_repeated:
            value = dict(value) if isinstance(value, Mapping) else list(value)
        fields[field.name] = value
    return struct_of(message.DESCRIPTOR)(**fields)


def _arguments(struct: api.Message) -> dict[str, Any]:
    fields = asdict(struct)
    for name, nested in _special(type(struct).__name__):
        if fields[name] is UNSET:
            del fields[name]
        elif nested:
            fields[name] = _each(_arguments, fields[name])
    return fields


def _each(convert: Callable[[Any], object], value: Any) -> object:
    """Converts a field's value, which is one message, or a map or a list of them."""
    if isinstance(value, api.Message | Message):
        return convert(value)
    if isinstance(value, Mapping):
        return {key: convert(each) for key, each in value.items()}
    return list(map(convert, value))


@cache
def _special(message: str) -> list[tuple[str, bool]]:
    """The fields that a message's constructor cannot take as they are."""
    return [
        (field.name, nested)
        for field in api_pb2.DESCRIPTOR.message_types_by_name[message].fields
        if (nested := _holds_structs(field)) or field.has_presence
    ]


@cache
def _holds_structs(field: FieldDescriptor) -> bool:
    inner = field.message_type
    if inner and inner.GetOptions().map_entry:
        inner = inner.fields_by_name["value"].message_type
    return inner is not None and inner.file is api_pb2.DESCRIPTOR
