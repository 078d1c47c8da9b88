"""Gives an ended run its successor: a batch run's retry, or a service's replacement."""

from kairos.core.placement.homes import Homes
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.jobs.spec import JobType
from kairos.model.run import Outcome, Run, Stop

from . import admission, backoff

FAILURES = frozenset({Outcome.FAILED, Outcome.LOST})
BLAMELESS = frozenset({Outcome.DROPPED, Outcome.INTERRUPTED})


def retry(s: State, job: Job, old: Run, outcome: Outcome) -> bool:
    """Starts a batch or sysbatch run again, if it deserves that. Says whether it did."""
    failed = outcome in FAILURES
    if not (failed or outcome in BLAMELESS):
        return False
    if not job.enabled or old.stop in (Stop.USER, Stop.OVERLAP, Stop.UNWANTED):
        return False
    if failed and (old.rejected or old.attempt >= job.spec.fields.retries):
        return False
    if job.spec.type is JobType.SYSBATCH and not s.of(Homes).takes_back(old, job.spec.shape):
        return False
    # A task whose result came through the API may still be running under the old instance.
    instance = f"{old.instance}+" if old.reported else ""
    replace(s, job, old, admission.successor(s, job, old, old.attempt + failed, instance))
    return True


def replace(s: State, job: Job, old: Run, new: Run) -> None:
    """Starts `new` where `old` must be followed, after the wait that its end calls for."""
    spec = job.spec_of(new)
    restarted = old.stop is Stop.RESTART and s.of(Homes).takes_back(old, spec.shape)
    if restarted or spec.type.on_every_agent:
        new.pin = old.agent_id or old.pin
    wait = 0
    if new.attempt > old.attempt:
        new.message = old.message
        backs_off = spec.type.kept_alive or spec.fields.backoff
        wait = backoff.delay(spec, old) if backs_off else max(1, s.settings.failure_retry)
    elif old.outcome is Outcome.DROPPED:
        new.drops, new.pin, wait = old.drops + 1, new.pin or old.pin, backoff.after_drop(old)
    admission.start(s, job, new, wait)
