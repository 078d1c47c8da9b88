"""Bounds what one request may create. A few kilobytes of jobs could ask for millions of tasks."""

from collections.abc import Iterable

from kairos.core.state.tables import View
from kairos.model.errors import Invalid
from kairos.model.jobs.spec import JobType, Spec

MOST_NEW_TASKS = 250_000
_BATCH = JobType.BATCH


def check(s: View, specs: Iterable[Spec]) -> None:
    """Only growth counts, so whatever is stored can always be submitted again."""
    added = 0
    for spec in specs:
        if spec.type is not _BATCH or spec.fields.instances > 1:
            job = s.jobs.get(spec.name)
            added += max(0, _tasks(s, spec) - (_tasks(s, job.spec) if job else 0))
    if added > MOST_NEW_TASKS:
        raise Invalid(
            f"these jobs would add {added:,} tasks, and one request may add {MOST_NEW_TASKS:,}. "
            "Submit them in parts",
            "instances",
        )


def _tasks(s: View, spec: Spec) -> int:
    return len(s.agents) if spec.type.on_every_agent else spec.fields.instances
