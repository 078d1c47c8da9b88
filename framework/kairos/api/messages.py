"""A msgspec twin of each message in api.proto, made from its descriptor.

Handlers build twins, which turn into JSON many times faster than protobuf's own messages do.
A twin has its message's constructor and attributes, so type checkers are shown the messages.
A Job has no twin: it is a `job_pb2.Job` in a reply, and the user's own document in a request.
"""

from collections.abc import Callable
from functools import cache
from types import GenericAlias, SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from msgspec import UNSET, Meta, Struct, UnsetType
from msgspec.structs import asdict

from kairos.model.jobs.rendering import job_document
from kairos.v1 import api_pb2, job_pb2

__all__ = ["METHODS", "SERVICE", "api", "given", "maybe", "to_json", "to_protobuf", "twin"]

SERVICE: Any = api_pb2.DESCRIPTOR.services_by_name["Kairos"]
METHODS: dict[str, Any] = dict(SERVICE.methods_by_name)

_SCALARS: dict[int, Any] = {
    FieldDescriptor.TYPE_STRING: str,
    FieldDescriptor.TYPE_BYTES: bytes,
    FieldDescriptor.TYPE_BOOL: bool,
    FieldDescriptor.TYPE_DOUBLE: float,
    FieldDescriptor.TYPE_INT32: Annotated[int, Meta(ge=-(2**31), le=2**31 - 1)],
    FieldDescriptor.TYPE_INT64: Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)],
}


class _Twin(Struct, rename="camel", forbid_unknown_fields=True, gc=False):
    pass


@cache
def twin(message: Any) -> Any:
    """The class for this descriptor."""
    return msgspec.defstruct(message.name, map(_declare, message.fields), bases=(_Twin,))


def _declare(field: Any) -> tuple[str, Any, Any]:
    inner = field.message_type
    if inner and inner.GetOptions().map_entry:
        return field.name, dict, {}
    kind = _SCALARS[field.type] if not inner else twin(inner) if _has_twin(inner) else Any
    if field.is_repeated:
        return field.name, GenericAlias(list, kind), ()
    if field.has_presence:
        return field.name, kind if kind is Any else kind | UnsetType, UNSET
    return field.name, kind, field.default_value


def _has_twin(message: Any) -> bool:
    return message is not job_pb2.Job.DESCRIPTOR and not message.GetOptions().map_entry


if TYPE_CHECKING:
    api = api_pb2
else:
    api = SimpleNamespace(
        **{name: twin(each) for name, each in api_pb2.DESCRIPTOR.message_types_by_name.items()}
    )


def maybe(value: object) -> Any:
    """For a field of a reply that None leaves unset."""
    return UNSET if value is None else value


def given(request: Any, name: str) -> Any:
    """A request's optional field, or None. The request may be a message or a twin."""
    value = getattr(request, name)
    unset = value is UNSET if isinstance(request, _Twin) else not request.HasField(name)
    return None if unset else value


to_json: Callable[[object], bytes] = msgspec.json.Encoder(enc_hook=job_document).encode


def to_protobuf(reply: Any) -> bytes:
    message: Message = getattr(api_pb2, type(reply).__name__)(**_arguments(reply))
    return message.SerializeToString()


def _arguments(reply: Any) -> dict[str, Any]:
    fields = asdict(reply)
    for name, repeated, nested in _special(type(reply).__name__):
        value = fields[name]
        if value is UNSET:
            del fields[name]
        elif nested:
            fields[name] = list(map(_arguments, value)) if repeated else _arguments(value)
    return fields


@cache
def _special(message: str) -> list[tuple[str, bool, bool]]:
    """The fields that a message's constructor cannot take as they are."""
    return [
        (field.name, field.is_repeated, nested)
        for field in api_pb2.DESCRIPTOR.message_types_by_name[message].fields
        if (nested := bool(field.message_type) and _has_twin(field.message_type))
        or field.has_presence
    ]
