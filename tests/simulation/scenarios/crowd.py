"""Services that grow among short runs of all priorities, behind a stuck service or a held agent."""

from kairos.core.ports.events import TaskState
from kairos.core.settings import Settings
from tests.simulation.checks import watch_always
from tests.simulation.checks.spreading import Spreading
from tests.simulation.faults import Fault
from tests.simulation.mesos import FOR_EVER, Agent
from tests.simulation.scenarios.holds import job

CPUS = 7
# An offer can show the room of tasks whose end Kairos has yet to hear of. Even so, the large run
# never seems about to fit, and services never seem to leave it too little.
LARGE, LONG = 3 * CPUS, 5 * CPUS
# These could end the task that the large run waits for, or hide when it will end.
RULED_OUT = [Fault.PARTITION, Fault.CLOCK_JUMP, Fault.CLOSED_INVENTORY]
FIXED = [[], [], [["hostname", "UNLIKE", "a1"]], [["hostname", "UNLIKE", "a0"]]]


def play(world):
    random = world.random
    held = random.random() < 0.5
    agents = [Agent.of(f"a{n}", CPUS) for n in range(random.randrange(2, 5))]
    if held:
        agents[0] = Agent.of("a0", CPUS + LONG)
    settings = Settings(
        min_revive_interval=random.choice([0, 5_000]),
        spare_offers=random.choice([0, 3]),
        reconciliation_interval=30_000,
        rest_after_failures=0,
    )
    world.begin(settings, random.sample(agents, len(agents)), but=RULED_OUT)
    watch_always(world)
    services = [_service(random, f"web{n}") for n in range(random.randrange(1, 4))]
    shorts = [_short(random, f"short{n}") for n in range(random.randrange(2, 4))]
    stuck = [_stuck(random, len(agents))] if random.random() < 0.6 else []
    world.watch(Spreading(world, {each["name"]: each for each in services + shorts + stuck}))
    if held:
        _hold_an_agent(world)
    world.submit(*services, *shorts, *stuck)
    for _ in range(6):
        world.run_for(random.choice([1_000, 3_000, 7_000]))
        _stir(world, services, shorts)
    world.run_for(7_000)


def _hold_an_agent(world):
    """The large run waits for a larger task that ends late, so all others are let in."""
    on_a0 = {"constraints": [["hostname", "EQUALS", "a0"]], "priority": 99}
    world.submit(
        job("long", LONG, FOR_EVER, maxCompletionTime=100_000, **on_a0),
        job("large", LARGE, "1 ok", **on_a0),
    )
    world.call("RunJob", name="long", idempotencyKey="once")
    world.wait_for(world.mesos.live_tasks, 400_000, "it never started")
    world.call("RunJob", name="large", idempotencyKey="once")


def _service(random, name):
    more = {"priority": random.randrange(4), "constraints": random.choice(FIXED)}
    return job(name, 1, FOR_EVER, type="service", instances=random.randrange(4), **more)


def _short(random, name):
    more = {"priority": random.randrange(-1, 4), "constraints": random.choice(FIXED)}
    return job(name, 1, f"{random.choice([0.5, 2, 4])} ok", maxCompletionTime=600, **more)


def _stuck(random, agents):
    more = {"priority": random.choice([2, 9, 9]), "constraints": [["hostname", "UNIQUE"]]}
    return job("stuck", 1, FOR_EVER, type="service", instances=agents + 1, **more)


def _stir(world, services, shorts):
    """All at once, so that they meet in one round of offers."""
    random = world.random
    for name in (each["name"] for each in services):
        tasks = world.mesos.live_tasks(name)
        if tasks and random.random() < 0.2:
            world.mesos.finish(random.choice(tasks), TaskState.FAILED)
        change = random.choice([-4, 0, 1, 2, 3, 5])
        world.ask("ScaleJob", name=name, instances=max(0, len(tasks) + change))
    for each in shorts:
        for _ in range(random.choice([0, 1, 2, 6])):
            world.ask("RunJob", name=each["name"])
