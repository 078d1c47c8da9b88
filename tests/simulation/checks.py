"""What must hold, whatever goes wrong."""

from collections import Counter, defaultdict
from itertools import pairwise

from msgspec.structs import replace

from kairos.core.loading import load
from kairos.core.ports.events import TaskState
from kairos.core.state import storage
from kairos.core.state.timers import Alarm
from kairos.model.jobs.spec import JobType, Overlap
from kairos.model.run import Outcome, Phase, Trigger

FINAL = {Outcome.SUCCEEDED, Outcome.KILLED, Outcome.CANCELLED, Outcome.UNSATISFIABLE}


def work_is_not_left_suppressed(s):
    if s.subscribed and s.queue and s.pace.suppressed:
        assert s.pace.requested, "work waits, offers are suppressed, and no revive is coming"


def snapshot(s):
    """Every table and index, in a form that ignores order."""

    def names(index):
        return {key: set(members) for key, members in index.items()}

    def of_job(job):
        # A restart gives the batch under way its full time again.
        rollout = job.rollout and replace(job.rollout, deadline=0)
        return {
            "records": [job.status, job.versions, rollout],
            "marks": {parent: mark.cycles for parent, mark in job.marks.items()},
            "runs": {instance: run.id for instance, run in job.runs.items()},
            "history": {run.id for run in job.history},
            "placed": job.placed,
            "blocked": {run.id for run in job.blocked},
            "spread": {
                name: (dict(each), each.levels) for name, each in (job.spread or {}).items() if each
            },
            "origins": dict(job.origins or {}),
        }

    return {
        **{f"{name}: {k}": v for name, job in s.jobs.items() for k, v in of_job(job).items()},
        "jobs": set(s.jobs),
        "runs": {run.id: storage.encode(run) for run in (*s.runs.values(), *s.history.values())},
        "queue": {run.id: shape for shape, runs in s.queue.groups() for run in runs},
        "high": s.queue.high,
        "sets": [
            set(each)
            for each in (s.unfit, s.launching, s.running_parents, s.everywhere, s.kept_alive)
        ],
        "indexes": [names(each) for each in (s.on_agent, s.pinned, s.children)],
        "slots": s.slots.times,
        "deadlines": {name for alarm, name in s.deadlines.times if alarm is Alarm.RUN},
        "cordons": s.fleet.cordons,
        "rolling": set(s.rolling),
    }


def indexes_equal_a_rebuild(s, stored):
    fresh = load(s.settings, {key: value for key, value in stored.items() if value}, s.now)
    ours, theirs = snapshot(s), snapshot(fresh)
    for part in ours:
        assert ours[part] == theirs[part], f"{part}: {ours[part]} but rebuilt {theirs[part]}"
    assert all(run.id in s.kills for run in s.runs.values() if run.stop), "a kill was forgotten"


def launch_is_allowed(world, task, spec):
    recorded = world.ledger.get(int(task.id.rpartition(":k")[2]))
    assert recorded and recorded.launched, f"{task.id} was launched before it was stored"
    exclusive = spec.type is JobType.BATCH and spec.overlap is not Overlap.ALLOW
    for other in world.mesos.live_tasks():
        if other.job == task.job and (exclusive or other.instance == task.instance):
            run = world.ledger[int(other.id.rpartition(":k")[2])]
            given_up = run.outcome is Outcome.LOST or (run.stop and run.phase is Phase.ENDED)
            job = world.core.state.jobs.get(run.job)
            deleted = run.stop and (job is None or run.serial < job.status.born)
            assert given_up or deleted, f"{task.id} runs beside {run.id}"


def no_attempt_ran_twice(world, name):
    """For a batch job. Only a drain or a restart repeats an attempt, on purpose."""
    outcomes = {run.id: run.outcome for run in world.ledger.values()}
    attempts = Counter(
        (task.origin, task.attempt)
        for task in world.mesos.executed.values()
        if task.job == name and outcomes[task.id] is not Outcome.INTERRUPTED
    )
    assert all(times == 1 for times in attempts.values()), f"{name} ran an attempt twice"


def results_are_true(world, name):
    """For a batch job that was never deleted."""
    runs = [run for run in world.ledger.values() if run.job == name]
    for run in runs:
        task = world.mesos.executed.get(run.id)
        if run.outcome is Outcome.SUCCEEDED:
            assert task.state is TaskState.FINISHED
        elif run.outcome is Outcome.DROPPED:
            assert task is None, f"{run.id} ran, but is recorded as never started"
        elif task and task.state is TaskState.FINISHED:
            excused = run.stop or "out of reach" in run.message
            assert excused, f"{run.id} succeeded, but is recorded as {run.outcome}"
    successes = sum(run.outcome is Outcome.SUCCEEDED for run in runs)
    assert world.core.state.jobs[name].status.success_count == successes


def every_slot_has_one_outcome(world, name, first, period):
    chains = defaultdict(list)
    for run in world.ledger.values():
        if run.job == name and run.trigger is Trigger.SCHEDULE:
            assert run.phase is Phase.ENDED, f"{run.id} never ended"
            chains[run.origin].append(run)
    slots = []
    for chain in chains.values():
        assert not any(run.outcome in FINAL for run in chain[:-1]), f"{chain[0].id} ended twice"
        slots += [chain[0].due + period * index for index in range(chain[0].slots)]
    due = range(first, world.core.state.jobs[name].status.next_slot, period)
    assert sorted(slots) == list(due), f"{name} lost or doubled a slot"


def revives_keep_their_spacing(world):
    interval = world.policy.min_revive_interval
    for before, after in pairwise(world.mesos.revives):
        # Across a crash, only the stored wall time tells how long ago the last one was.
        unsure = any(before - interval <= time <= after for time in world.clock_unsure)
        assert after - before >= interval or (unsure and world.life), "two revives came too close"
