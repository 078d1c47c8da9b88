"""Kairos never by choice takes a service below what its `update` allows. See docs/services.md."""

from kairos.core.ports import calls
from kairos.model.run import PLACED, Phase
from tests.simulation.world import SLACK


class StaysUp:
    """It goes by the stored runs, since Kairos can only be blamed for what it had been told."""

    def __init__(self, world, name, has_check, stop_delay, min_healthy):
        self.world, self.has_check, self.stop_delay = world, has_check, stop_delay
        self.name, self.min_healthy = name, min_healthy
        self.wanted = []  # While a request is under way, the old count and the new one.
        self.may_lack = 0  # How many instances may be down by choice.
        self.barred = set()  # Hosts that get no new task.
        self._began = {}  # When each task began to serve.
        self._stopped = {}  # When each serving task was taken out of use.

    def serves(self, run):
        up = run and run.job == self.name and run.phase is Phase.RUNNING and not run.stop
        return bool(up and (run.healthy or not self.has_check))

    def serving(self):
        return [run for run in self.world.unended.values() if self.serves(run)]

    def on_stored(self, changes):
        for before, run in changes:
            if self.serves(run):
                self._began.setdefault(run.id, self.world.time)
            if run.phase in PLACED and not (before and before.launched):
                assert run.hostname not in self.barred, f"{run.id} went to a drained agent"
        went = [run for before, run in changes if self.serves(before) and not self.serves(run)]
        chosen = [run for run in went if run.stop and run.phase is Phase.RUNNING]
        self._stopped |= {run.id: self.world.time for run in chosen}
        # One that failed in the same commit may have failed after the choice was made.
        served = {run.instance for run in self.serving() + went if run not in chosen}
        floor = min(self.wanted) - self.may_lack
        if any(run.instance not in served for run in chosen):
            assert len(served) >= floor, f"Kairos left {len(served)} tasks up, and not {floor}"
        for old in chosen:
            for new in (run for run in self.serving() if run.instance == old.instance):
                since = self._began[new.id]
                proved = self.world.time - since + SLACK >= self.min_healthy
                excused = new.serial < old.serial or self.world.disturbed >= since - SLACK
                assert proved or excused, f"{old.id} was stopped before {new.id} had proved itself"

    def on_sent(self, call):
        world = self.world
        if isinstance(call, calls.Kill) and (since := self._stopped.pop(call.task_id, None)):
            # A slow commit is stored long after its decisions were made.
            prompt = world.disturbed < since - SLACK
            waited = world.time - since + SLACK
            assert waited >= self.stop_delay or not prompt, f"{call.task_id} was killed too soon"
