"""A large run among a steady stream of small ones. Neither may starve the other."""

from collections import Counter

from kairos.core.settings import Settings
from tests.simulation.checks import watch_always
from tests.simulation.faults import Fault
from tests.simulation.mesos import FOR_EVER, Agent

HOLD_AFTER = 10_000
SETTINGS = Settings(hold_after=HOLD_AFTER, rest_after_failures=0)
LONGEST = 7_000  # Of the small runs.
OFFER_COMES = 7_000  # A revive interval, and two rounds of the allocator.
# These make a start late by any amount, or hide the agents' sizes.
RULED_OUT = [Fault.LOST_MESSAGE, Fault.PARTITION, Fault.CLOCK_JUMP, Fault.CLOSED_INVENTORY]


def job(name, cpus, command, **more):
    trigger = {} if "type" in more else {"schedule": "R0//P1D", "overlap": "allow"}
    return {"name": name, "cpus": cpus, "command": command, **trigger, **more}


class Stream:
    """Keeps a few small runs waiting. Their lengths differ, so no agent empties by chance."""

    def __init__(self, world, **more):
        self.world = world
        world.submit(job("small", 1, "1 ok", **more))
        world.watch(self)
        self.top_up()

    def top_up(self):
        world = self.world
        waiting = sum(run.job == "small" and not run.launched for run in world.unended.values())
        for _ in range(len(world.mesos.agents) * 2 - waiting):
            world.ask("RunJob", name="small")
        world.later(1_000, self.top_up)

    def on_execute(self, task):
        if task.job == "small":
            task.command = f"{self.world.random.uniform(4, LONGEST / 1000):.2f} ok"


def occupy_every_agent(world, **more):
    blocker = job("long", 1, FOR_EVER, constraints=[["hostname", "UNIQUE"]], **more)
    agents = len(world.mesos.agents)
    world.submit(blocker | ({"instances": agents} if "type" in more else {}))
    for n in range(0 if "type" in more else agents):
        world.call("RunJob", name="long", idempotencyKey=str(n))
    world.wait_for(lambda: len(world.mesos.live_tasks()) == agents, 60_000, "they never started")


def expect_small_runs_on(world, agents, complaint):
    """Among those launched after the large run has had its chance of a hold."""
    world.run_for(HOLD_AFTER + 3_000)
    since = world.time

    def used():
        tasks = world.mesos.executed.values()
        return Counter(task.agent.id for task in tasks if task.began > since)

    world.wait_for(lambda: len(used()) >= agents, LONGEST + OFFER_COMES, complaint)


def the_large_run_starts(world):
    urgent = world.random.random() < 0.5
    Stream(world, **world.random.choice([{}, {"maxCompletionTime": 8}]))
    world.submit(job("large", 4, "1 ok", priority=int(urgent)))
    world.run_for(9_000)
    run = world.call("RunJob", name="large", idempotencyKey="once")
    # A run that was let in to end before the room came may have been misjudged, once.
    limit = (0 if urgent else HOLD_AFTER) + 2 * LONGEST + OFFER_COMES
    world.wait_for(lambda: world.runs[run.id].launched, limit, "the large run starves")


def short_runs_fill_in(world):
    occupy_every_agent(world, maxCompletionTime=10_000)
    world.submit(job("large", 4, "1 ok", priority=1))
    world.call("RunJob", name="large", idempotencyKey="once")
    Stream(world, maxCompletionTime=8)
    expect_small_runs_on(world, len(world.mesos.agents), "a hold keeps short runs off its agent")


def nothing_is_held_behind_services(world):
    occupy_every_agent(world, type="service")
    world.submit(job("large", 4, "1 ok", priority=1))
    world.call("RunJob", name="large", idempotencyKey="once")
    Stream(world, maxCompletionTime=10**8)
    expect_small_runs_on(world, len(world.mesos.agents), "an agent is held behind a service")


def at_most_a_quarter_are_held(world):
    occupy_every_agent(world, maxCompletionTime=10_000)
    agents = len(world.mesos.agents)
    world.submit(*(job(f"large{n}", 4, "1 ok", priority=1) for n in range(agents)))
    for n in range(agents):
        world.call("RunJob", name=f"large{n}", idempotencyKey="once")
    Stream(world, maxCompletionTime=20_000)
    expect_small_runs_on(world, agents - max(1, agents // 4), "too many agents are held")


def a_backfill_delays_no_live_slot(world):
    """It could fill the cluster for minutes, and has the higher `priority`."""
    history = job("history", 1, f"{LONGEST // 1000} ok", priority=50) | {"schedule": "@monthly"}
    world.submit(history, job("live", 1, "1 ok"))
    world.call_once(
        "StartBackfill", name="history", first="2000-01-01", last="2020-01-01", parallel=40
    )
    world.run_for(world.random.randrange(9_000))
    live = world.call("RunJob", name="live", idempotencyKey="once").id
    limit = LONGEST + OFFER_COMES
    world.wait_for(lambda: world.runs[live].launched, limit, "a backfill delays live work")


CASES = [
    *[the_large_run_starts] * 3,
    *(short_runs_fill_in, nothing_is_held_behind_services, at_most_a_quarter_are_held),
    a_backfill_delays_no_live_slot,
]


def play(world):
    agents = [Agent.of(f"a{n}", 4) for n in range(world.random.randrange(1, 5))]
    world.begin(SETTINGS, agents, but=RULED_OUT)
    watch_always(world)
    world.random.choice(CASES)(world)
