"""More runs than room, of many sizes, priorities, teams, constraints and pools."""

from kairos.core.settings import Settings
from tests.simulation.checks import accounts, safety, watch_always
from tests.simulation.checks.constraints import ConstraintsHoldAtLaunch
from tests.simulation.checks.gates import Gates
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
SIZES = [(cpus, mem) for cpus in (0.5, 1, 1, 1.5, 2, 4) for mem in (128, 128, 1500)]
RANKS = [{}, {}, {}, {"priority": -10}, {"highPriority": True}, {"priority": 80}]
POOLS = ["p", "q"]


def play(world):
    random = world.random
    agents = [Agent.of(f"a{n}", 4, rack=f"r{n % 2}") for n in range(random.randrange(2, 5))]
    agents[0].attributes["ssd"] = "yes"
    settings = Settings(
        min_revive_interval=random.choice([0, 1_000, 5_000, 5_000]),
        reconciliation_interval=30_000,
        unreachable_grace=20_000,
        failure_retry=3_000,
        hold_after=random.choice([5_000, 60_000]),
        spare_offers=random.choice([0, 1, 3, 3]),
        rest_after_failures=0,
    )
    world.begin(settings, agents)
    world.mesos.frameworks = random.choice([1, 1, 2, 9])
    # With one size nothing is held, and with one rank turns decide everything.
    sizes, ranks = (random.choice([each, [random.choice(each)]]) for each in (SIZES, RANKS))
    pools = random.choice([[], POOLS])
    names = [f"j{n}" for n in range(random.randrange(3, 8))]
    jobs = {name: _job(random, name, sizes, pools) | random.choice(ranks) for name in names}
    watch_always(world)
    world.watch(LaunchOrder(world, jobs))
    world.watch(ConstraintsHoldAtLaunch(world, jobs))
    counters = world.watch(accounts.Counters(world))
    gates = world.watch(Gates(world, jobs))
    for pool in pools:
        gates.resize(pool, random.randrange(1, 5))
    world.submit(*jobs.values())
    for _ in range(14):
        name = random.choice(list(jobs))
        for _ in range(random.choice([1, 1, 2, 4, 9])):
            world.ask("RunJob", name=name)
        world.run_for(random.choice([0, 20, 700, 3_000]))
        if pools and random.random() < 0.15:
            gates.resize(random.choice(pools), random.randrange(5))
        elif pools and random.random() < 0.15:
            gates.pause(not any(gates.paused))

    gates.pause(False)
    for pool in pools:
        gates.resize(pool, 4)
    world.wait_for(lambda: not world.unended, 400_000, lambda: f"{world.unended} never ran")
    for name in jobs:
        safety.no_attempt_ran_twice(world, name)
        safety.results_are_true(world, name)
        accounts.retries_are_as_set(world, jobs[name])
    counters.judge()


def _job(random, name, sizes, pools):
    cpus, mem = random.choice(sizes)
    return {
        "name": name,
        "command": f"{random.choice([0.3, 2, 2, 5])} {'fail' if random.random() < 0.1 else 'ok'}",
        "retries": random.randrange(3),
        "schedule": "R0//P1D",
        "overlap": "allow",
        "cpus": cpus,
        "mem": mem,
        "disk": 10,
        "team": random.choice([None, None, "red", "blue"]),
        "pools": [pool for pool in pools if random.random() < 0.35],
        "maxCompletionTime": random.choice([0, 0, 6]),
        "constraints": [random.choice(CONSTRAINTS)] if random.random() < 0.5 else [],
    }
