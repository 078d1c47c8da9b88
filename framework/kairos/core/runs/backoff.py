"""How long to wait after a failure."""

from kairos.core.state.timers import doubled
from kairos.model.jobs.fields import duration, setting
from kairos.model.jobs.spec import Spec
from kairos.model.run import Run

from .admission import scatter

CRASH_LOOP = 3  # Failures with no stable run between them.


def delay(spec: Spec, failed: Run) -> int:
    """Jittered by a quarter, so that instances that failed together do not return together."""
    policy = spec.message.backoff
    factor = setting(policy, "factor")
    wait, longest = float(duration(policy, "initial")), duration(policy, "max")
    for _ in range(min(failed.attempt, 1_000)):
        wait = min(wait * factor, longest)
    return max(1, int(min(wait, longest) * (1 - scatter(failed.id) / 4)))


def stable_after(spec: Spec) -> int:
    return duration(spec.message.backoff, "reset_after")


def after_drop(dropped: Run) -> int:
    """A stale offer is bad luck and costs no wait. An agent that drops everything is not."""
    return 0 if dropped.drops < 2 else doubled(250, dropped.drops, 60_000)
