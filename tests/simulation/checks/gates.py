"""Pools and the pause keep runs back, and no longer than they must. See docs/queue.md."""

from kairos.model.run import PLACED, Phase
from tests.simulation.checks.order import priority_of

INSIDE = {Phase.QUEUED, *PLACED}


class Gates:
    """The operator changes pools and the pause through this, so that it knows what is in force."""

    def __init__(self, world, jobs):
        self.world, self.jobs = world, jobs
        # While a request is under way, both the old value and the new one are listed.
        self.sizes, self.paused = {}, [False]

    def resize(self, pool, size):
        self.sizes.setdefault(pool, []).append(size)
        self.world.call("SetPool", name=pool, size=size)
        self.sizes[pool] = [size]
        self._expect_open()

    def pause(self, paused):
        self.paused.append(paused)
        self.world.call("PauseCluster" if paused else "ResumeCluster")
        self.paused = [paused]
        self._expect_open()

    def on_stored(self, changes):
        moved = {run.id for _, run in changes}
        for before, run in changes:
            was = before.phase if before else None
            launched = run.phase in PLACED and was not in PLACED
            assert not (launched and all(self.paused)), f"{run.id} was launched during a pause"
            if run.phase in INSIDE and was not in INSIDE:
                self._judge_entry(run, moved, was)
        if any(run.phase in (Phase.ENDED, Phase.GATED) for _, run in changes):
            self._expect_open()

    def _judge_entry(self, run, moved, was):
        job = self.jobs[run.job]
        for pool in job["pools"]:
            assert self._inside(pool) <= max(self.sizes[pool]), f"{run.id} overfills {pool}"
        for other in self._gated() if job["pools"] and was is Phase.GATED else ():
            rival = self.jobs[other.job]
            ahead = rival["pools"] == job["pools"] and priority_of(rival) > priority_of(job)
            assert other.id in moved or not ahead, f"{run.id} passed the gate before {other.id}"

    def _inside(self, pool):
        runs = self.world.unended.values()
        return sum(run.phase in INSIDE and pool in self.jobs[run.job]["pools"] for run in runs)

    def _gated(self):
        return [run for run in self.world.unended.values() if run.phase is Phase.GATED]

    def _expect_open(self):
        def nothing_waits_in_vain():
            full = {pool for pool, sizes in self.sizes.items() if self._inside(pool) >= min(sizes)}
            for run in self._gated():  # One that needs two places is left those that come free.
                pools, waited = self.jobs[run.job]["pools"], self.world.wall - run.due
                if len(pools) > 1 and (
                    waited >= self.world.settings.hold_after or self.world.jumps
                ):
                    full.update(pools)
            kept = (full.intersection(self.jobs[run.job]["pools"]) for run in self._gated())
            return any(self.paused) or all(kept)

        self.world.expect(0, nothing_waits_in_vain, "a run waits at an open gate")
