"""Jobs that come from Chronos, where it gave a value another meaning than Kairos does."""

from contextlib import suppress
from typing import Any

from kairos.model.errors import Invalid
from kairos.model.text.wording import quoted
from kairos.model.time.times import parse_wall_time
from kairos.model.time.zones import known_to_java, parse_zone

from .fields import FIELDS

Document = dict[str, Any]

_ZONE = "scheduleTimeZone"
# Chronos stores these without a check. It launches with the default for a negative amount.
_UNCHECKED = (
    *("cpus", "mem", "disk", "retries", "max_completion_time", "last_success", "last_error"),
    *("success_count", "error_count", "errors_since_last_success"),
)
_BLANK_IN_AN_EXPORT = (
    *("errorCount", "errorsSinceLastSuccess", "lastSuccess", "lastError"),
    *("softError", "executor", "executorFlags"),
)


def is_export(document: Document) -> bool:
    """Chronos writes out every field, where Kairos leaves out these if they are blank."""
    blank = (document[key] in (0, "0", "") for key in _BLANK_IN_AN_EXPORT if key in document)
    return "successCount" in document and any(blank)


def as_exported(document: Document, warnings: list[str]) -> Document:
    """One zone that nobody knows does not hold up a whole export: its job has been running."""
    if zone := _foreign_zone(document):
        try:
            parse_zone(zone)
        except Invalid:
            return _in_gmt(document, zone, warnings)
    return document


def zone_warning(document: Document) -> str | None:
    """For a job that Kairos runs at other times than Chronos did."""
    if _ZONE in document and (zone := _foreign_zone(document)):
        return (
            f"{_ZONE}: Chronos did not know {quoted(zone)}, and used GMT. Kairos knows it, so the "
            "job will run at other times; write UTC to keep them"
        )
    return None


def as_stored(document: Document, warnings: list[str]) -> Document:
    """The job that does what Chronos did with this one."""
    document = dict(document)
    offset = _written_offset(document)
    zone = _foreign_zone(document) or (document.get(_ZONE) == "null" and offset and "null")
    if zone:
        document = _in_gmt(document, zone, warnings)
    elif offset is None and not document.get(_ZONE):
        warnings.append(
            "schedule: its start has no offset, so Chronos read it in its server's zone. Kairos "
            f"reads it in UTC; set {_ZONE} if that is another"
        )
    for name in _UNCHECKED:
        field = FIELDS["Job"][name]
        key = field.descriptor.json_name
        try:
            if field.read and document.get(key):
                field.read(document[key])
        except Invalid as error:
            warnings.append(f"{key} was left out: {error}")
            del document[key]
    with suppress(AttributeError, KeyError, TypeError):  # No container, or one that is refused.
        networks = document["container"]["networkInfos"]
        if any(network.get("portMappings") for network in networks):
            plain = [network | {"portMappings": None} for network in networks]
            document["container"] = document["container"] | {"networkInfos": plain}
            warnings.append(
                "container.networkInfos: its portMappings were left out, because Chronos never "
                "sent them to Mesos. Submit the job again to use them"
            )
    return document


def _foreign_zone(document: Document) -> str:
    """The job's zone, if it is one that Chronos took for GMT although it is not."""
    zone = document.get(_ZONE)
    if not isinstance(zone, str) or zone in ("", "null") or known_to_java(zone):
        return ""
    schedule = document.get("schedule")
    if document.get("parents") or not (isinstance(schedule, str) and schedule.startswith("R")):
        return ""  # Chronos had no use for the zone, or never had the job.
    return "" if zone.strip().upper() in ("UTC", "GMT", "Z", "ETC/UTC") else zone


def _in_gmt(document: Document, zone: str, warnings: list[str]) -> Document:
    warnings.append(
        f"{_ZONE}: Chronos did not know {quoted(zone)}, and used GMT. It is now UTC, so that the "
        "job runs at the same times"
    )
    return document | {_ZONE: "UTC"}


def _written_offset(document: Document) -> int | None:
    """None for a start that has none. 0 if there is no start."""
    with suppress(Invalid, IndexError):
        return parse_wall_time(str(document.get("schedule")).split("/")[1])[1]
    return 0
