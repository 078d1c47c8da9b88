"""A nightly pipeline in the core alone, and a way to let it run."""

from kairos.core.ports.events import TaskState, Update
from kairos.core.queries.grid import Grid
from kairos.model.slots import variables
from kairos.model.time.durations import DAY, HOUR
from kairos.model.time.times import END_OF_TIME
from tests.support.bench import Bench

NIGHTLY = {"extract": "", "t1": "extract", "t2": "extract", "t3": "extract"}
NIGHTLY |= {"load": "t1 t2 t3", "report": "load"}
STEPS = list(NIGHTLY)


class Pipeline(Bench):
    """It begins on 2026-06-01 at 00:00 UTC, and its sources run daily at 02:00."""

    def __init__(self, parents=NIGHTLY, schedule="0 2 * * *", each=None, bench=None, **fields):
        super().__init__(reconciliation_interval=1000 * DAY, **(bench or {}))
        self.ran = []  # Job and variables of each task that has ended, in order.
        self.documents = {
            name: {"name": name, "retries": 0, "cpus": 0.001, "mem": 1, "disk": 1}
            | ({"parents": above.split()} if above else {"schedule": schedule})
            | (each or {})
            | fields.get(name, {})
            for name, above in parents.items()
        }
        self.submit(*self.documents.values())

    def sees(self, run):
        return variables(run, self.s.jobs[run.job].spec)

    def work(self, fails=lambda job, sees: False, holds=lambda job, sees: False):
        """Runs tasks until none is left but those that `holds` picks. Gives what ran."""
        before = len(self.ran)
        while True:
            while any(run.next_shard for run in self.s.runs.values()):
                self.wait(1)
            self._report((run, TaskState.RUNNING, "") for run in self.offer())
            tasks = [run for run in self.s.runs.values() if run.started]
            if not (tasks := [run for run in tasks if not holds(run.job, self.sees(run))]):
                return [(job, sees["KAIROS_DATE"][5:]) for job, sees in self.ran[before:]]
            self.ran += [(run.job, self.sees(run)) for run in tasks]
            self._report(
                (run, TaskState.FAILED, "Oops")
                if fails(run.job, self.sees(run))
                else (run, TaskState.FINISHED, "")
                for run in tasks
            )

    def _report(self, changes):
        """All in one step, since the bench rebuilds the whole state after each."""
        if updates := [Update(r.id, r.agent_id, state, b"u", message=m) for r, state, m in changes]:
            self.tell(*updates)

    def days(self, count, **how):
        """Each ends at midnight."""
        done = []
        for _ in range(count):
            self.wait(3 * HOUR)
            done += self.work(**how)
            self.wait(DAY - 3 * HOUR)
        return done

    def grid(self, name):
        """Each row's states by its slot, newest first."""
        grid = Grid(self.s, self.s.jobs[name])
        return {
            row.text + "*" * bool(row.variant): " ".join(s.state or "-" for s in grid.squares(row))
            for row in grid.rows(0, (END_OF_TIME, 0))
        }

    def reasons(self, name):
        return " ".join(reason.message for reason in self.explain(name).reasons)

    def told(self, kind):
        return [(each.spec.name, each.detail) for each in self.notices if each.kind == kind]


def step(name, day=""):
    """Picks the tasks of a job, or those for a day such as "06-02"."""
    return lambda job, sees: job == name and sees["KAIROS_DATE"].endswith(day)
