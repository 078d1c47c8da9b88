"""How long to wait after a failure."""

from kairos.core.state.timers import doubled, scatter
from kairos.model.jobs.fields import Backoff
from kairos.model.jobs.spec import Spec
from kairos.model.run import Run

CRASH_LOOP = 3  # Failures with no stable run between them.
_DEFAULT = Backoff()


def delay(spec: Spec, failed: Run) -> int:
    """Jittered by a quarter, so that instances that failed together do not return together."""
    policy = spec.fields.backoff or _DEFAULT
    wait, longest = float(policy.initial), policy.max
    for _ in range(min(failed.attempt, 1_000)):
        wait = min(wait * policy.factor, longest)
    return max(1, int(min(wait, longest) * (1 - scatter(failed.id) / 4)))


def stable_after(spec: Spec) -> int:
    return (spec.fields.backoff or _DEFAULT).reset_after


def after_drop(dropped: Run) -> int:
    """A stale offer is bad luck and costs no wait. An agent that drops everything is not."""
    return 0 if dropped.drops < 2 else doubled(250, dropped.drops, 60_000)
