"""The core's indexes are never stored, so they must equal a rebuild from what is."""

from msgspec.structs import replace

from kairos.core.placement.queue import Queue
from kairos.core.placement.spread import Spread
from kairos.core.runs.kills import Kills
from kairos.core.services.desired import Rollout
from kairos.core.services.instances import Services
from kairos.core.state import storage
from kairos.core.state.cell_table import CellTable
from kairos.core.state.parts import Table
from kairos.core.state.tables import State
from kairos.core.triggers import schedules
from kairos.core.triggers.joins import Successes


def names(index):
    return {key: set(members) for key, members in index.items() if members}


def comparable(row):
    # A restart gives the batch under way its full time again.
    return storage.encode(replace(row, deadline=0) if isinstance(row, Rollout) else row)


def snapshot(s):
    """Every table and index, in a form that ignores order."""

    def of_job(job):
        tallies = s.of(Spread).tallies.get(job.name, {})
        return {
            "records": [job.status, job.versions],
            "successes": s.of(Successes).of(job.name),
            "runs": set(job.runs),
            "history": {run.id for run in job.history},
            "placed": job.placed,
            "blocked": set(job.blocked or ()),
            "spread": {name: each.placed for name, each in tallies.items() if each.placed},
        }

    jobs, runs, cells = s.jobs, s.runs, s.of(CellTable)
    return {
        **{f"{name}: {k}": v for name, job in jobs.items() for k, v in of_job(job).items()},
        **{
            type(part).__name__: {key: comparable(row) for key, row in part.rows.items()}
            for part in s.parts
            if isinstance(part, Table)
        },
        "jobs": set(jobs),
        "cells": {
            name: (list(each), each.by_slot) for name, each in cells.kept.items() if any(each)
        },
        "slots under way": (cells.under_way, cells.backfill_runs),
        "runs": {run.id: storage.encode(run) for run in (*runs.values(), *s.history.values())},
        "queue": {run.id: shape for shape, members in s.of(Queue).groups() for run in members},
        "sets": [
            set(each)
            for each in (runs.unfit, runs.launching, jobs.running_parents, jobs.everywhere)
        ],
        "unreachable": set(runs.unreachable),
        "kept alive": set(jobs.kept_alive),
        "instances": {
            (name, instance): [run.id for run in service.runs_of(instance)]
            for name, service in s.of(Services).by_name.items()
            if name in jobs.kept_alive
            for instance in service.newest
        },
        "indexes": [names(each) for each in (runs.on_agent, runs.pinned, runs.orphans)],
        "children": names(jobs.children),
        "unreported": names(s.history.unreported),
        "slots": jobs.slots.times,
        "timers": {run_id for run_id in runs.timers.times if runs[run_id].job not in jobs.aside},
        "cordons": s.agents.cordons,
    }


def indexes_equal_a_rebuild(s, stored):
    fresh = State(s.settings)
    fresh.now, fresh.journal.writable = s.now, True
    fresh.jobs.aside.update(s.jobs.aside)
    fresh.restore({key: value for key, value in stored.items() if value})
    for job in fresh.jobs.values():
        schedules.arm(fresh, job)
    ours, theirs = snapshot(s), snapshot(fresh)
    for part in ours:
        assert ours[part] == theirs[part], f"{part}: {ours[part]} but rebuilt {theirs[part]}"
    pending = s.of(Kills).pending
    assert all(run.id in pending for run in s.runs.values() if run.stop), "a kill was forgotten"
