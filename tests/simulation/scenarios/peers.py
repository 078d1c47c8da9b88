"""Two jobs that join the same unrelated sources. It is a part of the scenario `pipelines`.

In each round the sources run once, so `x`, which joins them directly, pairs the slots of one round.
`y` joins them through steps that often fail, and must keep to the same pairs for `end` to run.
"""

from collections import defaultdict

from kairos.model.run import Outcome

BRANCHES = {"a": "p", "b": "q"}
PARENTS = {"p": ["a"], "q": ["b"], "x": ["a", "b"], "y": ["p", "q"], "end": ["x", "y"]}


class Failures:
    def __init__(self, world):
        self.random, self.chance = world.random, 0.35

    def on_execute(self, task):
        if task.job in BRANCHES.values() and self.random.random() < self.chance:
            task.command = "0.3 fail"


class Follower:
    """What docs/pipelines.md expects of `y`."""

    def __init__(self):
        self.rounds = {}  # Of each parent's success that it has yet to use.
        self.waited = set()  # The parents whose success came, and found no partner of its round.

    def starts(self, parent, number):
        """Gives the jobs that this success starts."""
        self.rounds[parent] = number
        if len(self.rounds) < len(BRANCHES):
            return []
        in_step = set(self.rounds.values()) == {number}
        if not in_step and parent not in self.waited:
            self.waited.add(parent)
            return []
        self.rounds, self.waited = {}, set()
        return ["y", "end"] if in_step else ["y"]


def play(world):
    failures = world.watch(Failures(world))
    sure = {"command": "0.3 ok", "retries": 50}  # Or a fault might fail it.
    jobs = {name: sure | {"name": name, "schedule": "R0//P1D"} for name in BRANCHES}
    jobs |= {name: sure | {"name": name, "parents": above} for name, above in PARENTS.items()}
    for name in BRANCHES.values():
        jobs[name]["retries"] = 0
    world.submit(*jobs.values())
    order = world.random.sample(list(BRANCHES), 2)
    _follow(world, order * 6)

    # However they stand now, they fall into step once nothing fails.
    failures.chance = 0
    world.calm()
    world.wait_for(world.quiet, 60_000, "Kairos never comes to rest")
    ends = [len({run.origin for run in _run(world, source)["end"]}) for source in order * 4]
    assert sum(ends[-4:]) == 2, f"peers stay out of step: end ran {ends} times"


def _follow(world, sources):
    """Ends if `y` stops waiting, as `x` must then keep to the pairs of `y` in its turn."""
    follower = Follower()
    for turn, source in enumerate(sources):
        runs, branch = _run(world, source), BRANCHES[source]
        due = ["x"] if turn % 2 else []
        if runs[branch][-1].outcome is Outcome.SUCCEEDED:
            due += follower.starts(branch, turn // 2)
        for name in ("x", "y", "end"):
            ran = list({run.origin: run.context.slot for run in runs[name]}.values())
            slots = [runs[source][0].context.slot] if name in due else []
            assert ran == slots, f"{name} is out of step: it ran for {ran}, and not for {slots}"
        if "y" in due and "end" not in due:
            return


def _run(world, source):
    """Gives the runs that came of it, by job."""
    earlier, runs = set(world.runs), defaultdict(list)
    world.call("RunJob", name=source, idempotencyKey=world.mesos.fresh("request"))
    world.wait_for(lambda: not world.unended, 300_000, "a run never ended")
    for run in world.runs.values():
        if run.id not in earlier:
            runs[run.job].append(run)
    return runs
