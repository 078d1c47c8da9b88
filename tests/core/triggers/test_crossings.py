"""Whatever an operator does to a graph with several sources, it comes to rest and then goes on."""

import random
from contextlib import suppress

import pytest

from kairos.core.commands.job_commands import Delete
from kairos.core.commands.pool_commands import PauseCluster, ResumeCluster, SetPool
from kairos.core.commands.run_commands import CancelBackfill, Kill, Report, StartBackfill
from kairos.core.triggers import backfills, requests
from kairos.model.errors import Refused
from kairos.model.run import Outcome
from kairos.model.time.durations import HOUR, MINUTE
from tests.support.pipelines import Pipeline

EXTRAS = [{}, {}, {"async": True}, {"softError": True}, {"retries": 1}, {"instances": 2}]
EXTRAS += [{"overlap": "queue"}, {"overlap": "replace"}]


class Operator:
    def __init__(self, seed):
        self.random = pick = random.Random(seed)
        self.names = names = list("abcdefg")
        self.sources = pick.randint(1, 3)
        graph = {name: " ".join(self.parents(name)) for name in names}
        fields = {name: dict(pick.choice(EXTRAS)) for name in names}
        for name in names[: self.sources]:
            fields[name]["schedule"] = pick.choice(["0 2 * * *", "0 2 * * *", "0 8 * * *"])
        self.bench = Pipeline(graph, each={"params": {"R": "eu"}}, **fields)
        self.bench.do(SetPool, "db", 1)
        for name in pick.sample(names, 2):
            self.bench.documents[name]["pools"] = ["db"]
            self.bench.submit(self.bench.documents[name])

    def parents(self, name):
        at = self.names.index(name)
        count = min(at, self.random.randint(1, 3)) * (at >= self.sources)
        return self.random.sample(self.names[:at], count)

    def advance(self, fails=0.0):
        """Takes one task a step further. Says whether there was one."""
        bench, pick = self.bench, self.random
        bench.start()
        if bench.confirm_kills():
            return True
        runs = [run for run in bench.s.runs.values() if run.started]
        for job in filter(None, map(bench.s.jobs.get, self.names)):
            runs += [run for run in job.history if run.outcome is Outcome.UNREPORTED]
        if not runs:
            return False
        run, failed = pick.choice(runs), pick.random() < fails
        reports = bench.documents[run.job].get("async") and not run.reported
        if reports and (run.outcome or pick.random() < 0.5):
            bench.do(Report, run.id, int(failed))
        else:
            bench.update(run, "FAILED" if failed else "FINISHED")
        return True

    def rest(self):
        while True:
            while self.advance():
                pass
            self.bench.wait(2 * MINUTE)
            if not self.advance():
                return

    def meddle(self):
        bench, pick = self.bench, self.random
        name, day = pick.choice(self.names), f"2026-05-{pick.randint(29, 31)}"

        def edit():
            if parents := self.parents(name):
                bench.submit(bench.documents[name] | {"parents": parents})
                bench.documents[name]["parents"] = parents

        def delete():
            bench.do(Delete, name)
            self.advance()
            bench.submit(bench.documents[name])

        def disable():
            bench.disable(name)
            self.advance()
            bench.enable(name)

        def pause():
            bench.do(PauseCluster)
            self.meddle()
            bench.do(ResumeCluster)

        actions = [
            *(edit, delete, disable, pause, bench.restart),
            lambda: bench.wait(6 * HOUR),
            lambda: bench.run(name),
            lambda: bench.run(name, slot=day),
            lambda: bench.run(name, params={"R": "us"}),
            lambda: bench.do(requests.mark_success, name, pick.choice(["", day])),
            lambda: bench.do(StartBackfill, name, day, "2026-05-31", 2, pick.random() < 0.5),
            lambda: bench.do(StartBackfill, "a", day, "2026-05-31"),
            lambda: bench.do(CancelBackfill, name),
            lambda: bench.do(Kill, name, True),
        ]
        with suppress(Refused):
            pick.choice(actions)()
        for _ in range(pick.randint(0, 4)):
            self.advance(fails=0.15)
        bench.grid(name), bench.reasons(name)


@pytest.mark.parametrize("seed", range(8))
def test_backfills_end_and_every_step_runs_daily_again(seed, monkeypatch):
    monkeypatch.setattr(backfills, "_LOOK_AGAIN", MINUTE)  # The bench checks every step it takes.
    operator = Operator(seed)
    bench = operator.bench
    for _ in range(15):
        operator.meddle()
    operator.rest()
    assert not bench.s.runs.values()
    assert not bench.s.of(backfills.Backfills).running
    for _ in range(4):
        before = {name: bench.status(name).success_count for name in operator.names}
        for _ in range(4):
            bench.wait(6 * HOUR)
            operator.rest()
    assert {bench.status(name).success_count - count for name, count in before.items()} == {1}
