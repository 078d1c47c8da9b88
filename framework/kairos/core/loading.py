"""Rebuilds the core from what was stored. Indexes are never stored."""

from collections import defaultdict
from collections.abc import Mapping
from operator import attrgetter
from typing import Any

from kairos.core.state.job_table import Job
from kairos.core.state.storage import decode
from kairos.core.state.tables import State
from kairos.core.state.timers import Alarm
from kairos.model.jobs.spec import Spec
from kairos.model.records import (
    Cordon,
    Framework,
    IdempotencyRecord,
    JobStatus,
    ParentSuccess,
    Rollout,
    RolloutPhase,
    Version,
)
from kairos.model.run import Phase, Run

from .services import rollouts
from .settings import Settings
from .triggers import schedules


def load(policy: Settings, stored: Mapping[str, bytes], now: int) -> State:
    s = State(policy, now)
    records: dict[type, list[Any]] = defaultdict(list)
    for key, value in stored.items():
        record = decode(key, value)
        records[type(record)].append(record)

    for framework in records[Framework]:
        s.framework, s.serial = framework, framework.serial_limit
        # A REVIVE that may have left just before the crash counts as leaving now.
        revived = now if framework.reviving else min(framework.revived, now)
        s.pace.allowed = revived + policy.min_revive_interval + 1

    _load_jobs(s, records)
    _load_runs(s, records[Run])
    for receipt in sorted(records[IdempotencyRecord], key=attrgetter("serial")):
        s.receipts[receipt.job, receipt.key] = receipt
    busy = {run.hostname for run in s.runs.values()}
    for cordon in records[Cordon]:
        s.fleet.cordons[cordon.hostname] = cordon
        if cordon.drain_by and cordon.hostname in busy:
            s.deadlines.set((Alarm.DRAIN, cordon.hostname), cordon.drain_by)
    for rollout in records[Rollout]:
        job = s.jobs[rollout.job]
        job.rollout = rollout
        if rollout.phase is RolloutPhase.RUNNING:
            rollouts.resume(s, job, rollout)
    return s


def _load_jobs(s: State, records: dict[type, list[Any]]) -> None:
    versions: dict[str, list[Version]] = defaultdict(list)
    for version in sorted(records[Version], key=attrgetter("number")):
        versions[version.job].append(version)
    for status in sorted(records[JobStatus], key=attrgetter("born")):
        own = versions[status.job]
        job = Job(Spec(own[-1].encoded), own, status)
        s.index_job(job)
        schedules.arm(s, job)
    for mark in records[ParentSuccess]:
        s.jobs[mark.child].marks[mark.parent] = mark


def _load_runs(s: State, runs: list[Run]) -> None:
    for run in sorted(runs, key=attrgetter("ended", "queued", "serial")):
        if run.phase is Phase.ENDED:
            s.archive(s.jobs[run.job], run)
        else:
            s.enter(run)
            if run.stop:
                s.kills[run.id] = run.agent_id, 0
