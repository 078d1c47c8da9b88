"""What a job's owners are told."""

from enum import StrEnum

from msgspec import Struct

from kairos.model.job_status import JobStatus
from kairos.model.jobs.spec import Spec


class NoticeKind(StrEnum):
    FAILED = "failed"
    DISABLED = "disabled"  # By --disable_after_failures. It replaces FAILED.
    SPENT = "spent"
    DELETED = "deleted"
    RECOVERED = "recovered"
    MISSED = "missed"
    SKIPPED = "skipped"  # An earlier run is in the way of later ones.
    LATE = "late"  # It has not succeeded within `alert.succeedWithin` of a slot.
    SLOW = "slow"  # A run has passed `alert.slowerThan`.
    CLOCK_STEPPED = "clock-stepped"  # Its schedule went back with the system clock.
    SET_ASIDE = "set-aside"  # Kairos keeps hitting a bug while deciding about it.
    ORPHANED = "orphaned"  # A parent was deleted.
    UNSATISFIABLE = "unsatisfiable"
    CRASH_LOOPING = "crash-looping"
    ROLLOUT_FAILED = "rollout-failed"


class Notice(Struct):
    kind: NoticeKind
    spec: Spec
    status: JobStatus  # A copy, taken after the event was counted.
    time: int
    detail: str = ""  # Mesos's message, or a sentence of ours.
    task_id: str = ""
    serial: int = 0  # Under which it is stored until it has been sent.
