"""A child whose parents have no ancestor in common. It is a part of the scenario `pipelines`."""

from kairos.model.run import Outcome
from kairos.model.time.times import format_time


class Failures:
    def __init__(self, world):
        self.random = world.random

    def on_execute(self, task):
        if task.job != "child" and self.random.random() < 0.2:
            task.command = "0.3 fail"


def play(world):
    random = world.random
    parents = ["p0", "p1", "p2"][: random.choice([2, 3])]
    root = {"command": "0.3 ok", "schedule": "R0//P1D", "retries": 0}
    child = {"name": "child", "command": "0.3 ok", "parents": parents}
    world.watch(Failures(world))
    world.submit(*(root | {"name": name} for name in parents), child)
    results = {name: {} for name in parents}  # By slot, whether it succeeded.

    def run(name, **more):
        """Gives the parent's slot if it succeeded, and those that the child then ran for."""
        earlier = set(world.runs)
        world.call("RunJob", name=name, idempotencyKey=world.mesos.fresh("request"), **more)
        world.wait_for(lambda: not world.unended, 300_000, "a run never ended")
        runs = [each for each in world.runs.values() if each.id not in earlier]
        last = [each for each in runs if each.job == name][-1]
        passed = results[name][last.context.slot] = last.outcome is Outcome.SUCCEEDED
        joins = {each.origin: each.context.slot for each in runs if each.job == "child"}
        return passed and last.context.slot, list(joins.values())

    # Each parent must succeed anew, and the child takes the latest of their slots.
    fresh, enabled = {}, True
    for _ in range(10):
        if random.random() < 0.15:
            enabled = not enabled
            world.call("EnableJob" if enabled else "DisableJob", name="child")
        slot, joins = run(name := random.choice(parents))
        fresh |= {name: slot} if slot else {}
        due = [slot] if slot and enabled and len(fresh) == len(parents) else []
        assert joins == due, f"the child ran for {joins}, and not for {due}"
        fresh = {} if due else fresh

    # In a rerun, another parent counts if it succeeded for its last slot at or before that one.
    world.call("EnableJob", name="child")
    slots = [(each, at) for each in parents for at in results[each]]
    for name, time in random.sample(slots, 3):
        slot, joins = run(name, slot=format_time(time))
        lasts = {
            each: max((at for at in results[each] if at <= time), default=0) for each in parents
        }
        due = [time] if slot and all(results[each].get(at) for each, at in lasts.items()) else []
        assert joins == due, f"in a rerun, the child ran for {joins}, and not for {due}"
