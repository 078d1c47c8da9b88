"""The core's indexes are never stored, so they must equal a rebuild from what is."""

from msgspec.structs import replace

from kairos.core.loading import load
from kairos.core.state import storage
from kairos.core.state.timers import Alarm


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
