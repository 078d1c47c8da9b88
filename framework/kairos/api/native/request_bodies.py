"""Turns the bytes of a request into its struct, within limits.

Decoding can take a hundred times a body's size: `{}` is two bytes, and becomes a dictionary. So
only SubmitJobs may be large, and its entries stay encoded until the handler reaches each. The
first bad one then ends the work.
"""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, overload

import msgspec
from google.protobuf.descriptor import Descriptor
from msgspec import Raw
from msgspec.structs import asdict, fields, replace

from kairos.api.limits import MAX_BATCH_JOBS, MAX_BODY, MIB
from kairos.api.messages import METHODS, api, from_protobuf, struct_of
from kairos.model.errors import Invalid, Refused
from kairos.model.limits import MAX_JOB_BYTES, MAX_NESTING
from kairos.model.text.decoding import decode_json
from kairos.model.text.wording import suggestion
from kairos.v1 import api_pb2

_BATCH = METHODS["SubmitJobs"].input_type
_ENTRY: Any = api_pb2.Submission.DESCRIPTOR
_SMALL = 128 * 1024  # Whatever this holds, decoding it at once takes only milliseconds.
_MAX_PROTOBUF_ENTRY = MAX_JOB_BYTES + 64 * 1024
_MAX_OTHER_FIELDS = 1_000
_TOO_MANY = f"holds more than {MAX_BATCH_JOBS:,} jobs; send them in several requests"


class TooLarge(Refused):
    """The request has more bytes than its method takes."""


def read_json(kind: Descriptor, body: bytes) -> api.Message:
    if kind is _BATCH and len(body) > _SMALL:
        return _json_batch(body)
    return read_document(kind, decode_json(body) if body.strip() else {})


@cache
def keys_of(kind: Descriptor) -> dict[str, bool]:
    """Each with whether it holds a list."""
    return {field.json_name: field.is_repeated for field in kind.fields}


def read_document(kind: Descriptor, document: object) -> api.Message:
    if not isinstance(document, dict):
        raise Invalid('The request must be a JSON object, such as {"name": "report"}.')
    known = keys_of(kind)
    for key in document:
        if key not in known:
            raise Invalid(f"{kind.name} has no such field{suggestion(key, known)}", key[:80])
    try:
        present = {key: value for key, value in document.items() if value is not None}
        return msgspec.convert(present, struct_of(kind), strict=False)
    except msgspec.ValidationError as error:
        raise _invalid(error) from None


def read_protobuf(kind: Descriptor, body: bytes) -> api.Message:
    if kind is _BATCH and len(body) > _SMALL:
        return _protobuf_batch(body)
    if len(body) > MAX_BODY:
        raise TooLarge(f"The request is larger than {MAX_BODY // MIB} MiB.")
    return from_protobuf(kind, body)


def _invalid(error: msgspec.ValidationError) -> Invalid:
    cause, _, path = str(error).partition(" - at `$.")
    cause = re.sub(r"^Object contains", "it has", cause[:200])
    return Invalid(cause[0].lower() + cause[1:], path.rstrip("`"))


class _Entries(Sequence[api.Submission]):
    """Decodes an entry each time that it is asked for."""

    def __init__(self, encoded: Sequence[Any], decode: Callable[[Any], api.Submission]) -> None:
        self._encoded, self._decode = encoded, decode

    def __len__(self) -> int:
        return len(self._encoded)

    def __iter__(self) -> Iterator[api.Submission]:
        return map(self.__getitem__, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> api.Submission: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[api.Submission]: ...
    def __getitem__(self, index: int | slice) -> api.Submission | Sequence[api.Submission]:
        if isinstance(index, slice):
            return _Entries(self._encoded[index], self._decode)
        try:
            return self._decode(self._encoded[index])
        except Invalid as error:
            raise Invalid(str(error), f"jobs[{index}]") from None


class _JsonEntry(api.Submission):
    job: Raw = Raw()

    def __post_init__(self) -> None:
        """msgspec checks a list's length only once it has built it all."""
        global _room
        if (_room := _room - 1) < 0:
            raise Invalid(_TOO_MANY, "jobs")
        if not len(self.job):
            raise ValueError("job: is required")


_room = 0  # For more entries, in the one call that is decoding.
_decode_batch = msgspec.json.Decoder(
    msgspec.defstruct(
        "Batch",
        [
            (field.name, list[_JsonEntry] | None if field.name == "jobs" else Raw, None)
            for field in fields(api.SubmitJobsRequest)
        ],
        bases=(api.Message,),
    ),
    strict=False,
).decode


def _json_batch(body: bytes) -> api.Message:
    global _room
    _room = MAX_BATCH_JOBS
    try:
        if (encoding := json.detect_encoding(body)) != "utf-8":
            body = body.decode(encoding).encode()
        batch: Any = _decode_batch(body)
    except msgspec.ValidationError as error:
        raise _invalid(error) from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Invalid(f"not valid JSON: {str(error).rpartition('malformed: ')[2]}") from None
    except RecursionError:
        raise Invalid(f"nested more than {MAX_NESTING} levels deep") from None
    entries = _Entries(batch.jobs or (), _json_entry)
    options = {
        field.encode_name: _decode_piece(raw, _SMALL)
        for field in fields(batch)
        if isinstance(raw := getattr(batch, field.name), Raw)
    }
    return replace(read_document(_BATCH, options), jobs=entries)


def _json_entry(entry: _JsonEntry) -> api.Submission:
    decoded = asdict(entry)
    decoded["job"] = _decode_piece(entry.job, MAX_BODY)
    return api.Submission(**decoded)


def _decode_piece(raw: Raw, most: int) -> object:
    if len(raw) > most:
        raise Invalid(f"a value takes {len(raw):,} bytes, and the limit is {most:,}")
    return decode_json(bytes(raw))


def _protobuf_batch(body: bytes) -> api.Message:
    """Fields that are laid end to end make a message, so the others can be decoded together."""
    entries: list[memoryview] = []
    others: list[memoryview] = []
    jobs = _BATCH.fields_by_name["jobs"].number
    for number, whole, value in _wire_fields(body):
        if number == jobs:
            entries.append(value)
        else:
            others.append(whole)
        if len(entries) > MAX_BATCH_JOBS:
            raise Invalid(_TOO_MANY, "jobs")
        if len(others) > _MAX_OTHER_FIELDS:
            break
    if len(others) > _MAX_OTHER_FIELDS or sum(map(len, others)) > _SMALL:
        raise TooLarge("Only `jobs` may be large.")
    return replace(from_protobuf(_BATCH, b"".join(others)), jobs=_Entries(entries, _protobuf_entry))


def _protobuf_entry(entry: memoryview) -> api.Submission:
    if len(entry) > _MAX_PROTOBUF_ENTRY:
        raise Invalid(f"the job takes {len(entry):,} bytes, and the limit is {MAX_JOB_BYTES:,}")
    submission = from_protobuf(_ENTRY, bytes(entry))
    assert isinstance(submission, api.Submission)
    return submission


def _wire_fields(body: bytes) -> Iterator[tuple[int, memoryview, memoryview]]:
    """Each field's number, all its bytes, and those of its value. protobuf has no lazy parser."""
    view, end = memoryview(body), 0
    try:
        while (start := end) < len(body):
            tag, at = _varint(body, start)
            if tag & 7 == 2:
                size, at = _varint(body, at)
                end = at + size
            else:
                end = _varint(body, at)[1] if tag & 7 == 0 else at + {1: 8, 5: 4}[tag & 7]
            if end > len(body):
                raise IndexError
            yield tag >> 3, view[start:end], view[at:end]
    except LookupError:
        raise Invalid(f"The body is not a {_BATCH.name} message.") from None


def _varint(body: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while (byte := body[at]) > 0x7F:
        value, shift, at = value | (byte & 0x7F) << shift, shift + 7, at + 1
        if shift > 63:
            raise IndexError
    return value | byte << shift, at + 1
