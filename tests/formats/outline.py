"""Everything in the code that stored state depends on, a fact to a line."""

from enum import Enum

from msgspec import structs

from kairos.core import scheduler  # noqa: F401  It brings in every table.
from kairos.core.state.storage import record_classes
from kairos.v1 import job_pb2

# The names that these records had when the samples were written. A class name is not stored.
FORMER_NAMES = {"JobStatus": "Standing", "ParentSuccess": "Mark", "IdempotencyRecord": "Receipt"}


def outline(kinds=None):
    lines = set()
    for kind in kinds or record_classes():
        for field in structs.fields(kind):
            record = FORMER_NAMES.get(kind.__name__, kind.__name__)
            name, type_ = f"{record}.{field.encode_name}", field.type
            # Defaults are not stored, so changing one changes what old records say.
            default = "required" if field.required else f"default {_plain(field.default)!r}"
            lines.add(f"{name}: {default}")
            if isinstance(type_, type) and issubclass(type_, Enum):
                lines |= {f"{name}: may be {member.value!r}" for member in type_}
            else:
                lines.add(f"{name}: type {_type_name(type_)}")
    for message in job_pb2.DESCRIPTOR.message_types_by_name.values():
        for field in message.fields:
            lines.add(f"{field.full_name}: number {field.number}, protobuf type {field.type}")
    return lines


def _plain(value):
    return value.value if isinstance(value, Enum) else value


def _type_name(type_):
    return type_.__name__ if isinstance(type_, type) else str(type_)
