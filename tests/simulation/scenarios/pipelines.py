"""A random graph whose tasks fail now and then: live slots, reruns, marks, backfills and kills."""

from collections import Counter, defaultdict
from contextlib import suppress
from datetime import datetime

from kairos.core.settings import Settings
from kairos.model.errors import NotFound, NotNow
from kairos.model.run import Outcome, Trigger
from kairos.model.time.times import format_time
from tests.simulation.checks import safety, watch_always
from tests.simulation.checks.joins import Pipeline, Slot
from tests.simulation.clock import EPOCH
from tests.simulation.faults import Fault
from tests.simulation.mesos import Agent
from tests.simulation.scenarios import peers, strangers

SETTINGS = Settings(
    min_revive_interval=1_000,
    reconciliation_interval=30_000,
    unreachable_grace=20_000,
    failure_retry=1_000,
    rest_after_failures=0,
    history_per_job=10_000,
)
HOUR, DAY = 3_600_000, 86_400_000
PAST_SLOTS = 4


def slot_of(run):
    return run.context.slot


class Tasks:
    """Makes some tasks fail, and sees that each is told what it is for."""

    def __init__(self, world):
        self.world, self.region = world, "eu"
        self.fails = defaultdict(lambda: world.random.random() < 0.13)  # Retries and all.

    def on_execute(self, task):
        run, variables = self.world.runs[task.id], task.environment
        told = datetime.fromisoformat(variables["KAIROS_SLOT"])
        assert round(told.timestamp() * 1000) == slot_of(run), f"{task.id} is told the wrong slot"
        assert variables["KAIROS_DATE"] == str(told.date()), f"{task.id} is told the wrong date"
        region = self.region if slot_of(run) < EPOCH - HOUR // 2 else "eu"
        assert variables["REGION"] == region, f"{task.id} is told the wrong parameter"
        if self.fails[run.origin, run.shard] or self.world.random.random() < 0.03:
            task.command = "0.2 fail"


class Operator:
    """Works on past slots, and judges what each of its requests brought about."""

    def __init__(self, world, pipeline, past):
        self.world, self.random, self.pipeline = world, world.random, pipeline
        self.slots = {time: Slot(pipeline, format_time(time)) for time in past}
        self.tasks = world.watch(Tasks(world))
        self.judged = set()
        self.abandoned = False  # The model cannot tell how far a cancelled backfill had got.
        self.parallel = None  # Of the backfill under way.
        world.watch(self)

    def on_stored(self, changes):
        if self.parallel and changes:
            busy = {slot_of(run) for run in self.world.unended.values()} & self.slots.keys()
            assert len(busy) <= self.parallel, "a backfill runs too many slots at once"

    def rerun(self):
        asked = {}
        for time in self.random.sample(list(self.slots), self.random.randrange(1, 4)):
            name, children = self._pick(self.slots[time]), self.random.random() < 0.85
            self._run(name, time, noChildren=not children)
            asked[time] = name, children
        runs = self._outcome(asked)
        for time, (name, children) in asked.items():
            self.slots[time].judge_request(name, runs[time], children)

    def kill_a_rerun(self):
        """At once, or wherever it has got to."""
        world, random = self.world, self.random
        time, slot = random.choice(list(self.slots.items()))
        name = random.choice(list(slot.results) or ["s0"])
        self._run(name, time)
        world.run_for(random.choice([0, 0, random.randrange(3_000)]))
        runs = [run for run in world.unended.values() if slot_of(run) == time]
        victims = [run for run in runs if random.random() < 0.8]
        for run in victims:
            with suppress(NotFound, NotNow):  # It has ended meanwhile.
                world.call("KillJob", name=run.job, runId=run.id)
        slot.judge_request(name, self._outcome([time])[time], killed={run.job for run in victims})

    def mark(self):
        time, slot = self.random.choice(list(self.slots.items()))
        name = self._pick(slot)
        self.world.call_once("MarkSuccess", name=name, slot=slot.label)
        slot.judge_mark(name, self._outcome([time])[time])

    def run_with_a_parameter(self):
        """It is a slot of its own, and leaves the plain one as it was."""
        time, self.tasks.region = self.random.choice(list(self.slots)), "us"
        self._run("s0", time, params={"REGION": "us"})
        Slot(self.pipeline, "a custom slot").judge_request("s0", self._outcome([time])[time])
        self.tasks.region = "eu"

    def backfill(self):
        world, random = self.world, self.random
        name = random.choice(["s0", "s0", random.choice(list(self.pipeline.steps))])
        times = list(self.slots)[random.randrange(2) :]
        everything, self.parallel = random.random() < 0.3, random.randrange(1, 4)
        span = {"first": format_time(times[0]), "last": format_time(times[-1])}
        world.call_once("StartBackfill", name=name, parallel=self.parallel, all=everything, **span)

        def report():
            return world.call("GetBackfill", name=name)

        if random.random() < 0.25:
            self._cancel(name, report)
            return self._judge_cancelled(name, times, everything)

        def over():
            return not self._busy() and report().phase != "running"

        world.wait_for(over, 300_000, "a backfill never ended")
        runs, self.parallel = self._outcome(times), None
        begun = [min(run.serial for run, _ in runs[time]) for time in times if runs[time]]
        assert begun == sorted(begun), "a backfill did not take the oldest slot first"
        ends = Counter(self.slots[at].judge_backfill(name, runs[at], everything) for at in times)
        said = report()
        counted = Counter({end: getattr(said, end) for end in ("succeeded", "failed", "left_out")})
        truth = len(times), ends, "failed" if ends["failed"] else "done"
        assert (said.total, counted, said.phase) == truth, f"{said} should say {truth}"
        return None

    def _cancel(self, name, report):
        """Tasks that have started may finish, and nothing follows them."""
        world = self.world
        world.run_for(self.random.choice([0, self.random.randrange(3_000)]))
        with suppress(NotNow):
            world.call("CancelBackfill", name=name)
        world.wait_for(world.quiet, 60_000, "Kairos never comes to rest")
        launched = {run.id for run in world.runs.values() if run.launched}
        world.wait_for(lambda: not self._busy(), 300_000, "a cancelled backfill never ended")
        late = [run.id for run in world.runs.values() if run.launched and run.backfill]
        assert launched.issuperset(late), "a cancelled backfill went on"
        assert report().phase != "running", f"{report()} was cancelled"

    def _judge_cancelled(self, name, times, everything):
        runs, self.parallel = self._outcome(times), None
        reached = max((time for time in times if runs[time]), default=0)
        for time in times:
            slot = self.slots[time]
            if time <= reached:
                slot.judge_backfill(name, runs[time], everything, cancelled=True)
            elif (needed := slot.needed(name, everything)) and name not in needed:
                self.abandoned = True  # It may have been taken up with no step ready to start.

    def look_at_the_grid(self):
        span = {"first": format_time(min(self.slots)), "last": format_time(max(self.slots))}
        grid = self.world.call("GetGrid", name="s0", **span)
        shown = defaultdict(set)
        for row in (row for row in grid.rows if not row.custom):
            time = round(datetime.fromisoformat(row.slot).timestamp() * 1000)
            cells = zip(grid.steps, row.cells, strict=True)
            shown[time] = {step for step, cell in cells if cell.state == "succeeded"}
        for time, slot in self.slots.items():
            assert shown[time] == slot.succeeded, f"the grid shows {shown[time]} for {slot.label}"

    def _pick(self, slot):
        """Mostly the first hole, as an operator would."""
        steps = list(self.pipeline.steps)
        holes = [name for name in steps if name not in slot.succeeded]
        return holes[0] if holes and self.random.random() < 0.7 else self.random.choice(steps)

    def _run(self, name, time, **more):
        key = self.world.mesos.fresh("request")
        self.world.call("RunJob", name=name, slot=format_time(time), idempotencyKey=key, **more)

    def _busy(self):
        return any(slot_of(run) in self.slots for run in self.world.unended.values())

    def _outcome(self, times):
        self.world.wait_for(lambda: not self._busy(), 300_000, "a slot never ended")
        self.world.call("GetCluster")
        runs = by_slot(run for run in self.world.runs.values() if run.id not in self.judged)
        for time in runs.keys() & self.slots.keys():
            assert time in times, f"{runs[time][0][0].id} ran for a slot that nobody asked for"
            self.judged.update(run.id for run, _ in runs[time])
        return runs


def by_slot(runs):
    found = defaultdict(list)
    for run in runs:
        if run.outcome is not Outcome.MISSED and run.trigger is not Trigger.MARKED:
            found[slot_of(run)].append((run, run.shard or 0))
    return found


def play(world):
    random = world.random
    world.begin(SETTINGS, [Agent.of(f"a{n}", 8) for n in range(2)], but=[Fault.CLOCK_JUMP])
    watch_always(world)
    (part,) = random.choices([strangers.play, peers.play, _work_on_a_graph], [15, 12, 73])
    part(world)


def _work_on_a_graph(world):
    random = world.random
    # Overlap may merge live slots, which the model leaves to `churn`. It may not merge the others.
    live = random.random() < 0.5
    period, start = (6_000, EPOCH - HOUR) if live else (DAY, EPOCH - 9 * DAY - HOUR)
    steps = _steps(random, ["allow"] if live else ["queue", "queue", "skip", "replace", "allow"])
    steps[0]["schedule"] = f"R/{format_time(start)}/PT{period // 1000}S"
    pipeline = Pipeline(steps)
    operator = Operator(world, pipeline, [start + n * period for n in range(PAST_SLOTS)])
    world.submit(*steps)
    actions = [operator.rerun] * 3 + [operator.backfill, operator.mark]
    actions += [operator.kill_a_rerun] * 2
    for _ in range(2 if live else 5):
        random.choice([*actions, operator.backfill, operator.run_with_a_parameter])()
        if operator.abandoned:
            break
        operator.look_at_the_grid()

    world.submit(steps[0] | {"schedule": "R0//P1D"})
    world.wait_for(lambda: not world.unended, 300_000, "a live slot never ended")
    for time, runs in by_slot(world.runs.values()).items():
        if time not in operator.slots:
            assert live, f"{runs[0][0].id} ran for a slot that nobody asked for"
            Slot(pipeline, format_time(time)).judge_request("s0", runs)
    for name in pipeline.steps:
        safety.no_attempt_ran_twice(world, name)


def _steps(random, overlaps):
    steps = []
    for n in range(random.randrange(4, 8)):
        earlier = [step["name"] for step in steps]
        step = {
            "name": f"s{n}",
            "command": f"{random.choice([0.1, 0.1, 0.5, 2, 9])} ok",
            "retries": 1,
            "overlap": random.choice(overlaps),
            "softError": random.random() < 0.1,
            "params": {"REGION": "eu"},
        }
        if earlier:
            step["parents"] = random.sample(earlier, min(n, random.choice([1, 2, 2, 3])))
        steps.append(step | ({"instances": 3} if random.random() < 0.15 else {}))
    return steps
