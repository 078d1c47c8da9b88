"""Jobs of every trigger get a new schedule. Their first slots are as docs/schedules.md says."""

from kairos.core.settings import Settings
from kairos.model.run import Trigger
from kairos.model.time.times import format_time
from tests.simulation.checks import watch_always
from tests.simulation.clock import EPOCH
from tests.simulation.faults import Fault
from tests.simulation.mesos import Agent
from tests.simulation.scenarios import registrations

PERIOD, MINUTE = 20_000, 60_000
PAST, ONCE = EPOCH - 3_607_000, EPOCH + 1_000
BEFORE = [
    {"schedule": "R0//P1D"},
    {"schedule": f"R1/{format_time(ONCE)}/P1D"},
    {"schedule": f"R/{format_time(EPOCH + 10**9)}/P1D"},
    {"parents": ["root"]},
]


def following(start, period, time):
    return time + period - (time - start) % period


# Each gives the first slot, from the time of the edit and the job's last slot, if it had one.
AFTER = {
    "R//PT20S": lambda time, last: following(last or time, PERIOD, time),
    f"R/{format_time(PAST)}/PT20S": lambda time, _: following(PAST, PERIOD, time),
    f"R5/{format_time(PAST)}/PT20S": lambda time, _: following(PAST, PERIOD, time),
    "* * * * *": lambda time, _: following(0, MINUTE, time),
    "R1//PT24H": lambda time, _: time,
}


def play(world):
    random = world.random
    agents = [Agent.of(f"a{n}", 8) for n in range(2)]
    world.begin(Settings(reconciliation_interval=30_000), agents, but=[Fault.CLOCK_JUMP])
    watch_always(world)
    triggers = {f"j{n}": random.choice(BEFORE) for n in range(5)}
    jobs = ({"name": name, "command": "1 ok", **when} for name, when in triggers.items())
    world.submit({"name": "root", "command": "1 ok", "schedule": "R0//P1D"}, *jobs)
    world.call("RunJob", name=random.choice(["root", "j0"]), idempotencyKey="once")
    once = [name for name, when in triggers.items() if when is BEFORE[1]]
    world.wait_for(lambda: all(_slots(world, name) for name in once), MINUTE, "one never ran")

    expected = {}
    for name in triggers:
        world.run_for(random.randrange(5_000))
        schedule, earlier, asked = random.choice(list(AFTER)), _slots(world, name), world.wall
        world.submit({"name": name, "command": "1 ok", "schedule": schedule})
        # The edit took effect at some time between the request and its answer.
        bounds = (AFTER[schedule](at, max(earlier, default=None)) for at in (asked, world.wall))
        expected[name] = schedule, len(earlier), *bounds
    for name, edit in expected.items():
        _judge(world, name, *edit)
    registrations.play(world)


def _judge(world, name, schedule, earlier, soonest, latest):
    what = f"the edit of {name} to {schedule}"
    world.wait_for(lambda: _slots(world, name)[earlier:], 2 * MINUTE, f"no slot followed {what}")
    first = _slots(world, name)[earlier]
    assert first >= soonest, f"{what} started a run {soonest - first} ms before its first slot"
    assert first <= latest, f"{what} lost its first slot"


def _slots(world, name):
    runs = (run for run in world.runs_of(name) if run.trigger is Trigger.SCHEDULE)
    return [run.due for run in runs if run.serial == run.origin]
