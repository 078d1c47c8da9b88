"""A job as a document, in the user's form and in Chronos's, and how two versions differ."""

from collections.abc import Callable, Iterator
from functools import cache
from sys import intern
from typing import Any, NamedTuple

import msgspec

from kairos.v1 import job_pb2

from .fields import FIELDS
from .masking import shown

Document = dict[str, Any]

_FIRST_OWN_FIELD = job_pb2.Job.TYPE_FIELD_NUMBER  # Chronos knows none from here on.
# Chronos leaves these out when they are unset, and shows every other field.
_OPTIONAL = {
    "Fetch.output_file",
    "Container.network_name",
    "Network.protocol",
    "PortMapping.protocol",
    "Volume.host_path",
    "Volume.external",
    "Job.container",
    "Job.parents",
}


def job_document(message: job_pb2.Job) -> Document:
    """What a user would write: only the fields that are set."""
    return _sparse(message)


def chronos_document(message: job_pb2.Job, mirror: bool = False) -> Document:
    """As Chronos's GET shows a job. `mirror` repeats `fetch` in `uris`, as its listing does.

    An unset `epsilon` shows as "", since any duration would set it when posted back.
    """
    document = _filled(message)
    if "parents" in document:
        del document["schedule"], document["scheduleTimeZone"]
    # Entries with no options may have been sent in either field, so they show in both.
    if document["fetch"] and (mirror or all(len(f.ListFields()) == 1 for f in message.fetch)):
        document["uris"] = [entry.uri for entry in message.fetch]
    return document


def _sparse(message: Any) -> Document:
    document = {}
    for field, value in message.ListFields():
        key, convert = _writer(field, False)
        document[key] = convert(value) if convert else value
    return document


def _filled(message: Any) -> Document:
    """A listing calls this for every job, so all that can be is worked out once."""
    defaults, writers = _template(message.DESCRIPTOR)
    document = defaults.copy()
    for field, value in message.ListFields():
        key, convert = writers[field]
        document[key] = convert(value) if convert else value
    return document


@cache
def _template(message: Any) -> tuple[Document, dict[Any, Any]]:
    """The keys that Chronos always shows, with their defaults, and each field's writer."""
    defaults = {}
    for field in sorted(message.fields, key=lambda field: field.number):
        name = f"{message.name}.{field.name}"
        if field.number < _FIRST_OWN_FIELD and name not in _OPTIONAL:
            default = () if field.is_repeated else FIELDS[message.name][field.name].default
            default = field.default_value if default is None else default
            defaults[intern(field.json_name)] = "0" if name == "PortMapping.host_port" else default
    return defaults, {field: _writer(field, True) for field in message.fields}


@cache
def _writer(field: Any, chronos: bool) -> tuple[str, Callable[[Any], object] | None]:
    """The field's key, and what turns its value into plain data."""
    kind, key = field.message_type, intern(field.json_name)
    if not kind:
        if chronos and field.containing_type.name == "PortMapping":
            return key, str
        return key, list if field.is_repeated else None
    if kind.GetOptions().map_entry:
        return key, lambda mapping: dict(sorted(mapping.items()))
    one: Callable[[Any], object] = _sparse
    if kind.name == "Constraint":
        one = _constraint
    elif chronos and field.number < _FIRST_OWN_FIELD:
        one = _filled
    return key, (lambda items: [one(item) for item in items]) if field.is_repeated else one


def _constraint(constraint: job_pb2.Constraint) -> list[str]:
    words = [constraint.attribute, constraint.operator]
    return [*words, constraint.value] if constraint.value else words


class Difference(NamedTuple):
    field: str  # A path, such as `container.image`.
    before: str  # Empty if it was unset and has no default to show.
    after: str


class _Both(NamedTuple):
    """A part of a job as it is, which is compared, and as it may be shown."""

    real: Any
    visible: Any

    def part(self, key: str, default: object = None) -> "_Both":
        return _Both((self.real or {}).get(key, default), (self.visible or {}).get(key, default))


def differences(old: job_pb2.Job, new: job_pb2.Job) -> list[Difference]:
    """With credentials hidden. A change within one is only said to have happened."""
    was, now = dict(old.ListFields()), dict(new.ListFields())
    before, after = _beyond(was, now), _beyond(now, was)
    return list(_compare(job_pb2.Job.DESCRIPTOR, before, after, ""))


def _beyond(fields: dict[Any, Any], other: dict[Any, Any]) -> _Both:
    """Only the fields that `other` has otherwise, since hiding is slow and most edits are small."""
    rest = job_pb2.Job(**{f.name: value for f, value in fields.items() if value != other.get(f)})
    real, visible = _sparse(rest), shown(rest)
    return _Both(real, real if visible == rest else _sparse(visible))


def _compare(message: Any, old: _Both, new: _Both, prefix: str) -> Iterator[Difference]:
    fields = _by_key(message)
    for key in filter({*(old.real or ()), *(new.real or ())}.__contains__, fields):
        field = fields[key]
        kind = field.message_type
        default = FIELDS[message.name][field.name].default
        default = None if default == "" else default
        before, after = old.part(key, default), new.part(key, default)
        if before.real == after.real:
            continue
        parts: list[Difference] = []
        if kind and not field.is_repeated:
            parts += _compare(kind, before, after, f"{prefix}{key}.")
        elif kind and (kind.name == "Variable" or kind.GetOptions().map_entry):
            was, now = _Both(*map(_by_name, before)), _Both(*map(_by_name, after))
            parts += (
                _difference(f"{prefix}{key}.{name}", was.part(name), now.part(name))
                for name in was.real | now.real
                if was.real.get(name) != now.real.get(name)
            )
        yield from parts or [_difference(prefix + key, before, after)]


@cache
def _by_key(message: Any) -> dict[str, Any]:
    return {field.json_name: field for field in message.fields}


def _difference(field: str, old: _Both, new: _Both) -> Difference:
    before, after = _text(old.visible), _text(new.visible)
    return Difference(field, before, f"{after} (changed)" if before == after else after)


def _by_name(items: Any) -> Document:
    if isinstance(items, list):
        return {
            item.get("name", ""): (
                {"secret": item["secret"]} if "secret" in item else item.get("value", "")
            )
            for item in items
        }
    return items or {}


def _text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.15g}"
    return value if value and isinstance(value, str) else msgspec.json.encode(value).decode()
