"""More runs than room, of many sizes, priorities and constraints."""

from kairos.core.settings import Settings
from tests.simulation.checks import accounts, safety, watch_always
from tests.simulation.checks.constraints import ConstraintsHoldAtLaunch
from tests.simulation.checks.order import LaunchOrder
from tests.simulation.mesos import Agent

CONSTRAINTS = [
    ["rack", "EQUALS", "r1"],
    ["hostname", "LIKE", "a[02]"],
    ["hostname", "UNLIKE", "a0"],
    ["ssd", "EQUALS", "yes"],
    ["hostname", "UNIQUE"],
    ["rack", "MAX_PER", "2"],
    ["rack", "CLUSTER"],
    ["rack", "GROUP_BY", "2"],
]


def play(world):
    random = world.random
    agents = [Agent.of(f"a{n}", 4, rack=f"r{n % 2}") for n in range(random.randrange(2, 5))]
    agents[0].attributes["ssd"] = "yes"
    settings = Settings(
        min_revive_interval=random.choice([0, 1_000, 5_000, 5_000]),
        reconciliation_interval=30_000,
        unreachable_grace=20_000,
        failure_retry=3_000,
        rest_after_failures=0,
    )
    world.begin(settings, agents)
    jobs = {f"j{n}": _job(random, f"j{n}") for n in range(random.randrange(3, 8))}
    watch_always(world)
    world.watch(LaunchOrder(world, jobs))
    world.watch(ConstraintsHoldAtLaunch(world, jobs))
    counters = world.watch(accounts.Counters(world))
    world.submit(*jobs.values())
    for _ in range(14):
        name = random.choice(list(jobs))
        for _ in range(random.choice([1, 1, 2, 4, 9])):
            world.ask("RunJob", name=name)
        world.run_for(random.choice([0, 20, 700, 3_000]))

    world.wait_for(lambda: not world.unended, 400_000, lambda: f"{world.unended} never ran")
    for name in jobs:
        safety.no_attempt_ran_twice(world, name)
        safety.results_are_true(world, name)
        accounts.retries_are_as_set(world, jobs[name])
    counters.judge()


def _job(random, name):
    return {
        "name": name,
        "command": f"{random.choice([0.3, 2, 2, 5])} {'fail' if random.random() < 0.1 else 'ok'}",
        "retries": random.randrange(3),
        "schedule": "R0//P1D",
        "overlap": "allow",
        "cpus": random.choice([0.5, 1, 1, 1.5, 2, 4]),
        "mem": random.choice([128, 128, 1500]),
        "disk": 10,
        "highPriority": random.random() < 0.3,
        "constraints": [random.choice(CONSTRAINTS)] if random.random() < 0.5 else [],
    }
