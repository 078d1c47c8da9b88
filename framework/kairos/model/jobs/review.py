"""Finds every faulty field of a job at once, for an editor. Submitting stops at the first."""

import re
from typing import Any, NamedTuple

from kairos.model.errors import Invalid, Problem
from kairos.v1 import job_pb2

from .intake import JobDefaults, read_job

_NO_DEFAULTS = JobDefaults(0, 0, 0)
_JSON_NAMES = {
    spelling: field.json_name
    for field in job_pb2.Job.DESCRIPTOR.fields
    for spelling in (field.name, field.camelcase_name)
}
# A faulty field is left out of the next reading. Where others depend on it, something sound
# takes its place, or they would be blamed for its absence.
_STAND_INS: dict[str, object] = {
    "name": "unnamed",
    "command": "true",
    "container": {"image": "image"},
    "executor": "executor",
    "ports": [0] * 16,
}


class Review(NamedTuple):
    job: job_pb2.Job | None  # The sound fields, in normal form, if they can be told from the rest.
    problems: list[Problem]  # At most one for each top-level field.
    warnings: list[str]


def review(document: object) -> Review:
    if not isinstance(document, dict):
        raise Invalid("must be an object with named fields", "job")
    rest: dict[str, Any] = {_JSON_NAMES.get(key, key): value for key, value in document.items()}
    if len(rest) < len(document):
        rest = dict(document)  # A field has two spellings, which reading it will report.
    problems: dict[str, Problem] = {}
    while True:
        try:
            submission = read_job(rest, _NO_DEFAULTS)
            break
        except Invalid as error:
            name = re.split(r"[.[]", error.field)[0]
            stuck = name in problems or not name or name == "type"  # The type decides the rest.
            problems.setdefault(name, error.problems[0])
            if stuck:
                return Review(None, list(problems.values()), [])
            rest.pop(name, None)
            if name in _STAND_INS:
                rest[name] = _STAND_INS[name]
    job = job_pb2.Job.FromString(submission.spec.encoded)
    for field, _ in job.ListFields():
        if field.json_name in problems:
            job.ClearField(field.name)  # type: ignore[arg-type]
    return Review(job, list(problems.values()), submission.warnings)
