"""For an editor: all that is wrong with a job, and how the rest of it is read."""

import re
from typing import NamedTuple

from kairos.model.errors import Invalid, Problem
from kairos.v1 import job_pb2

from .findings import Findings
from .intake import JobDefaults, examine, read_job
from .spec import Counters

_NO_DEFAULTS = JobDefaults(0, 0, 0)


class Review(NamedTuple):
    job: job_pb2.Job | None  # The sound fields, in normal form, if they can be told from the rest.
    problems: list[Problem]
    warnings: list[str]


def review(document: object) -> Review:
    if not isinstance(document, dict):
        raise Invalid("must be an object with named fields", "job")
    try:
        submission = read_job(document, _NO_DEFAULTS)
    except Invalid as error:
        problems = list(error.problems)
    else:
        return Review(submission.spec.message, [], submission.warnings)
    found = Findings(from_chronos=False, forgives_slips=False)
    try:
        fields, _ = examine(document, found)
    except Invalid:
        return Review(None, problems, [])
    if "type" in found.unread:  # The type decides what the rest mean.
        return Review(None, problems, [])
    faulty = {re.split(r"[.[]", each.field)[0] for each in problems}.union(Counters._fields)
    descriptors = job_pb2.Job.DESCRIPTOR.fields_by_name
    sound = {
        name: value
        for name, value in fields.items()
        if faulty.isdisjoint((name, descriptors[name].json_name))
    }
    return Review(job_pb2.Job(**sound), problems, found.warnings)
