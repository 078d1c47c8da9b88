"""Everything that one step of the core produces."""

from collections import Counter
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from kairos.model.jobs.spec import Spec
from kairos.model.records import Record
from kairos.model.run import Run

from .calls import Call
from .notices import Notice


class Count(StrEnum):
    REVIVE_REQUESTS = "revive_requests"
    REVIVES = "revives"
    SUPPRESSES = "suppresses"
    OFFERS_RECEIVED = "offers_received"
    OFFERS_USED = "offers_used"
    OFFERS_DECLINED = "offers_declined"
    OFFERS_KEPT = "offers_kept"  # For a while. Each is then also used, declined or rescinded.
    OFFERS_RESCINDED = "offers_rescinded"
    LAUNCHES = "launches"
    SLOTS_MISSED = "slots_missed"
    SLOTS_SKIPPED = "slots_skipped"
    STRAYS = "strays"  # Tasks that we had no record of.


class Result(NamedTuple):
    """A success or a final failure, as it was added to the job's counters."""

    job: str
    succeeded: bool
    took: int | None  # Milliseconds from queueing to the end, if a task ran to success.


@dataclass(slots=True)
class Output:
    """`changes` must be stored before anything else here is acted on."""

    changes: dict[str, bytes | None] = field(default_factory=dict)
    # Records whose last change is not in `changes`, as they were then erased or lost their key.
    overtaken: list[Record] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    counts: Counter[Count] = field(default_factory=Counter)
    results: list[Result] = field(default_factory=list)
    failed: list[tuple[Run, Spec]] = field(default_factory=list)  # Tasks whose stderr may say why.
    queue_waits: list[int] = field(default_factory=list)  # From queued to launched.
    start_delays: list[int] = field(default_factory=list)  # From a slot to its task running.
