"""Where each record is stored. With the records' field names, this is the state's format."""

from collections.abc import Callable
from typing import Any

from msgspec.msgpack import Decoder, Encoder

from kairos.model.records import (
    Cordon,
    Framework,
    IdempotencyRecord,
    JobStatus,
    ParentSuccess,
    Rollout,
    Version,
)
from kairos.model.run import Run

Record = (
    Run | JobStatus | Version | ParentSuccess | Rollout | Cordon | IdempotencyRecord | Framework
)

_KEYS: dict[type[Record], Callable[[Any], str]] = {
    Run: lambda run: f"run/{run.serial:012}",
    JobStatus: lambda standing: f"standing/{standing.job}",
    Version: lambda version: f"version/{version.job}/{version.number}",
    ParentSuccess: lambda mark: f"mark/{mark.child}/{mark.parent}",
    Rollout: lambda rollout: f"rollout/{rollout.job}",
    Cordon: lambda cordon: f"cordon/{cordon.hostname}",
    IdempotencyRecord: lambda receipt: f"receipt/{receipt.serial:012}",
    Framework: lambda _: "framework/",
}
_FORMER_NAMES = {JobStatus: "standing", ParentSuccess: "mark", IdempotencyRecord: "receipt"}
_DECODERS: dict[str, Decoder[Record]] = {
    _FORMER_NAMES.get(kind, kind.__name__.lower()): Decoder(kind) for kind in _KEYS
}

encode = Encoder().encode


def key_of(record: Record) -> str:
    return _KEYS[type(record)](record)


def decode(key: str, value: bytes) -> Record:
    return _DECODERS[key.partition("/")[0]].decode(value)
