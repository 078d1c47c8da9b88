"""A job as Chronos shows it: what was asked for, together with what has happened since."""

from collections.abc import Iterator, Mapping
from operator import attrgetter

import msgspec

from kairos.core.queries import status
from kairos.core.state.job_table import Job
from kairos.core.triggers import schedules
from kairos.model.jobs.rendering import Document, chronos_document
from kairos.model.run import Phase
from kairos.report.letters import time_or_blank

_AT_ONCE = 50
# Everything that `document` reads. While these are equal, so is the document.
_inputs = attrgetter(
    *("spec.encoded", "status.success_count", "status.error_count", "status.last_success"),
    *("status.errors_since_last_success", "status.last_error", "status.disabled"),
    *("status.halt", "status.fired", "status.next_slot", "status.anchor"),
)


def document(job: Job, mirror: bool = False) -> Document:
    shown, past = chronos_document(job.spec.message, mirror), job.status
    shown["successCount"] = past.success_count
    shown["errorCount"] = past.error_count
    shown["errorsSinceLastSuccess"] = past.errors_since_last_success
    shown["lastSuccess"] = time_or_blank(past.last_success)
    shown["lastError"] = time_or_blank(past.last_error)
    shown["disabled"] = job.shown_disabled
    if past.fired and "schedule" in shown:
        shown["schedule"] = schedules.cursor(job)
    return shown


def summary(job: Job) -> Document:
    return {
        "name": job.name,
        "status": status.verdict(job),
        "state": activity(job),
        "schedule": schedules.cursor(job),
        "parents": job.spec.parents,
        "disabled": job.shown_disabled,
    }


def activity(job: Job) -> str:
    if job.placed:
        return f"{job.placed} running"
    return "queued" if any(run.phase is not Phase.DELAYED for run in job.runs.values()) else "idle"


class Listing:
    """Makes GET /jobs quick, by keeping each job's JSON for as long as it is true."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[object, bytes]] = {}

    def members(self, jobs: list[Job], stored: Mapping[str, Job]) -> Iterator[bytes | None]:
        """As work for `in_turns`, several jobs at a time."""
        for start in range(0, len(jobs), _AT_ONCE):
            yield b",".join(map(self._encode, jobs[start : start + _AT_ONCE]))
        if len(self._kept) > len(stored):  # Some have been deleted.
            for name in list(self._kept):
                if name not in stored:
                    self._kept.pop(name, None)
                yield None

    def _encode(self, job: Job) -> bytes:
        name, inputs = job.spec.name, _inputs(job)
        kept = self._kept.get(name)
        if kept is None or kept[0] != inputs:
            kept = self._kept[name] = inputs, msgspec.json.encode(document(job, mirror=True))
        return kept[1]
