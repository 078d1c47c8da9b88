"""A random graph of steps, some of which fail in each round."""

from collections import Counter

from kairos.core.settings import Settings
from kairos.model.run import Outcome
from tests.simulation.checks import safety, watch_always
from tests.simulation.mesos import Agent

SETTINGS = Settings(
    min_revive_interval=1_000,
    reconciliation_interval=30_000,
    unreachable_grace=20_000,
    failure_retry=1_000,
    rest_after_failures=0,
)


class Failures:
    """Decides which tasks fail."""

    def __init__(self):
        self.doomed = []

    def on_execute(self, task):
        if task.job in self.doomed:
            task.command = "0.2 fail"


def play(world):
    random = world.random
    world.begin(SETTINGS, [Agent.of(f"a{n}", 8) for n in range(2)])
    parents = {"s0": []}
    for n in range(1, random.randrange(4, 9)):
        parents[f"s{n}"] = random.sample(list(parents), min(n, random.choice([1, 1, 2, 2, 3])))
    watch_always(world)
    failures = world.watch(Failures())
    soft = [name for name in parents if random.random() < 0.1]
    world.submit(*(_step(random, name, up, name in soft) for name, up in parents.items()))
    for turn in range(6):
        failures.doomed = [name for name in list(parents)[1:] if random.random() < 0.2]
        earlier = set(world.runs)
        world.call("RunJob", name="s0", idempotencyKey=str(turn))
        world.wait_for(lambda: not world.unended, 200_000, "a round never ended")
        runs = [run for run in world.runs.values() if run.id not in earlier]
        started = Counter(job for job, _ in {(run.job, run.origin) for run in runs})
        passed = {run.job for run in runs if run.outcome is Outcome.SUCCEEDED or run.job in soft}
        for name, up in parents.items():
            due = passed.issuperset(up)
            assert started[name] >= due, f"{name} did not follow its parents in round {turn}"
            assert started[name] <= due, f"{name} ran without its parents in round {turn}"
    for name in parents:
        safety.no_attempt_ran_twice(world, name)
        safety.results_are_true(world, name)


def _step(random, name, parents, soft):
    trigger = {"parents": parents} if parents else {"schedule": "R0//P1D"}
    command = f"{random.choice([0.1, 0.5, 3])} ok"
    return {"name": name, "command": command, "retries": 1, "softError": soft, **trigger}
