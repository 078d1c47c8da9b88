"""Writes a msgspec struct for each message of api.proto. generate-protos runs it.

Usage: generate_structs.py DESCRIPTOR_SET > structs_pb2.py
"""

import keyword
import sys
from pathlib import Path

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    FieldDescriptorProto,
    FileDescriptorProto,
    FileDescriptorSet,
)

HEADER = '''\
# Generated from kairos/v1/api.proto by scripts/generate-protos. Do not edit.
"""The native API's messages as msgspec structs. See `kairos.api.messages`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated

import msgspec
from msgspec import UNSET, UnsetType

from kairos.v1 import job_pb2

Int32 = Annotated[int, msgspec.Meta(ge=-(2**31), le=2**31 - 1)]
Int64 = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


class Message(msgspec.Struct, rename="camel", forbid_unknown_fields=True, gc=False):
    pass
'''

# The annotation, and protobuf's default.
SCALARS = {
    FieldDescriptorProto.TYPE_STRING: ("str", '""'),
    FieldDescriptorProto.TYPE_BYTES: ("bytes", 'b""'),
    FieldDescriptorProto.TYPE_BOOL: ("bool", "False"),
    FieldDescriptorProto.TYPE_DOUBLE: ("float", "0.0"),
    FieldDescriptorProto.TYPE_INT32: ("Int32", "0"),
    FieldDescriptorProto.TYPE_INT64: ("Int64", "0"),
}


def module(file: FileDescriptorProto) -> str:
    messages = {message.name: message for message in file.message_type}
    requests = {_short(method.input_type) for each in file.service for method in each.method}
    requests |= {_short(field.type_name) for name in requests for field in messages[name].field}
    classes = [
        f"\n\nclass {name}(Message):\n"
        + "".join(f"    {line}\n" for line in _fields(message, name in requests) or ["pass"])
        for name, message in messages.items()
    ]
    return HEADER + "".join(classes)


def _fields(message: DescriptorProto, in_request: bool) -> list[str]:
    maps = {each.name: each.field for each in message.nested_type if each.options.map_entry}
    lines = []
    for field in message.field:
        if keyword.iskeyword(field.name):
            sys.exit(f"{message.name}.{field.name} is a Python keyword. Give it another name.")
        if entry := maps.get(_short(field.type_name)):
            key, value = (_kind(each, in_request) for each in entry)
            declared = f"Mapping[{key}, {value}] = {{}}"
        elif field.label == field.LABEL_REPEATED:
            declared = f"Sequence[{_kind(field, in_request)}] = ()"
        elif (kind := _kind(field, in_request)) == "object":
            declared = "object = UNSET"
        elif field.proto3_optional or field.type == field.TYPE_MESSAGE:
            declared = f"{kind} | UnsetType = UNSET"
        else:
            declared = f"{kind} = {SCALARS[field.type][1]}"
        lines.append(f"{field.name}: {declared}")
    return lines


def _kind(field: FieldDescriptorProto, in_request: bool) -> str:
    if field.type in SCALARS:
        return SCALARS[field.type][0]
    if field.type != field.TYPE_MESSAGE:
        sys.exit(f"The field {field.name} has a type that the JSON mapping does not describe.")
    if (name := _short(field.type_name)) != "Job":
        return name
    # JSON brings the user's own document, of any shape, and gRPC a Job message.
    return "object" if in_request else "job_pb2.Job"


def _short(type_name: str) -> str:
    return type_name.rpartition(".")[2]


if __name__ == "__main__":
    (described,) = FileDescriptorSet.FromString(Path(sys.argv[1]).read_bytes()).file
    sys.stdout.write(module(described))
