"""`why` names the true cause.

Each case keeps the job "it" from starting in one way, and yields what `why` must then say. After
the yield it removes that cause and no other. If the job then starts, the cause was the true one.
"""

from typing import NamedTuple

from kairos.core.ports.events import TaskState
from kairos.core.settings import Settings
from kairos.model.time.times import format_time
from tests.simulation.checks import watch_always
from tests.simulation.faults import Fault
from tests.simulation.mesos import FOR_EVER, Agent

SETTINGS = Settings(failure_retry=40_000, rest_after_failures=0)
ON_DEMAND = {"schedule": "R0//P1D"}
INNOCENT = "innocent"  # The name of a job that is never the cause.
# These describe the job, or its past, and may stand beside the cause.
BESIDES = {"running", "last_run_failed", "slot_missing"}


class Cause(NamedTuple):
    code: str
    names: str = ""  # Its message must hold this.
    test: str = ""  # The funnel must lose its last agent at the test that holds this.
    then: tuple = ()  # Lesser reasons that follow from it.


def job(name="it", command="1 ok", **more):
    return {"name": name, "command": command, "cpus": 1, **more}


def filler(world, **more):
    """Takes something on every agent."""
    world.submit(job("filler", FOR_EVER, type="system", **more))
    agents = len(world.mesos.agents)
    world.wait_for(lambda: len(world.mesos.live_tasks("filler")) == agents, 20_000, "no filler")


def disabled(world):
    world.submit(job(type="service", disabled=True))
    yield Cause("disabled")
    world.call("EnableJob", name="it")


def no_instances(world):
    world.submit(job(type="service", instances=0))
    yield Cause("no_instances")
    world.submit(job(type="service", instances=1))


def not_due(world):
    due = format_time(world.wall // 1000 * 1000 + 40_000)
    world.submit(job(schedule=f"R/{due}/P1D"))
    yield Cause("not_due", due)


def on_demand(world):
    world.submit(job(**ON_DEMAND))
    yield Cause("on_demand")
    world.call("RunJob", name="it")


def a_parent_has_not_run(world):
    parents = [job(INNOCENT, **ON_DEMAND), job("late", **ON_DEMAND)]
    world.submit(*parents, job(parents=[INNOCENT, "late"]))
    world.call("RunJob", name=INNOCENT)
    yield Cause("waiting_for_parents", "late")
    world.call("RunJob", name="late")


def a_branch_failed(world):
    branches = [
        job(INNOCENT, parents=["root"]),
        job("broken", "1 fail", parents=["root"], retries=0),
    ]
    world.submit(job("root"), *branches, job(parents=[INNOCENT, "broken"]))
    yield Cause("waiting_for_parents", "broken")
    world.call("MarkSuccess", name="broken")


def a_parent_was_deleted(world):
    world.submit(job("gone", **ON_DEMAND), job(parents=["gone"]))
    world.call("DeleteJob", name="gone")
    yield Cause("parent_deleted", "gone")
    world.submit(job("gone"))


def the_last_run_goes_on(world):
    world.submit(job(command=FOR_EVER))
    world.call("RunJob", name="it")
    yield Cause("overlap")
    world.mesos.finish(*world.mesos.live_tasks("it"), TaskState.FINISHED)


def a_retry_waits(world):
    world.submit(job(command="1 fail"))
    yield Cause("retry")


def it_backs_off(world):
    world.submit(job(command="1 fail", type="service", backoff={"initial": "50s"}))
    yield Cause("backoff")


def it_is_too_big(world):
    resource, amount = world.random.choice([("cpus", 9), ("mem", 5000), ("disk", 10_000)])
    world.submit(job() | {resource: amount})
    yield Cause("unsatisfiable", test=resource)
    large = Agent.of(world.mesos.fresh("large"), 8)
    large.total = large.total.plus(large.total)
    world.mesos.join(large)


def no_agent_matches(world):
    world.submit(job(constraints=[["hostname", "LIKE", ".*"], ["zone", "EQUALS", "far"]]))
    yield Cause("unsatisfiable", test="zone")
    world.mesos.join(Agent.of("far", 4, zone="far"))


def the_agents_are_ineligible(world):
    for host in world.mesos.agents:
        world.call("SetEligibility", hostname=host, eligible=False)
    world.submit(job())
    yield Cause("no_offer", test="eligible")
    world.call("SetEligibility", hostname=host, eligible=True)


def the_agents_are_full(world):
    resource, amount = world.random.choice([("cpus", 3.5), ("mem", 4000), ("disk", 8900)])
    filler(world, **{resource: amount})
    world.submit(job())
    yield Cause("no_offer", test=resource)
    world.call("DeleteJob", name="filler")


def its_port_is_taken(world):
    filler(world, ports=[31_003])
    world.submit(job(ports=[31_003]))
    yield Cause("no_offer", test="port")
    world.call("DeleteJob", name="filler")


def every_rack_has_one(world):
    world.submit(job(command=FOR_EVER, overlap="allow", constraints=[["rack", "UNIQUE"]]))
    for _ in range(2):
        world.call("RunJob", name="it")
    yield Cause("no_offer", test="UNIQUE")
    world.mesos.finish(world.mesos.live_tasks("it")[0], TaskState.FINISHED)


def its_pool_is_full(world):
    world.call("SetPool", name=INNOCENT, size=9)
    world.call("SetPool", name="narrow", size=1)
    world.submit(job("first", FOR_EVER, pools=["narrow"]))
    world.run_for(100)
    world.submit(job(pools=[INNOCENT, "narrow"]))
    yield Cause("pool", "narrow")
    assert world.mesos.suppressed, "a run at a gate asks for offers"
    world.call("SetPool", name="narrow", size=2)


def the_cluster_is_paused(world):
    world.call("PauseCluster", duration="45s")
    world.submit(job())
    yield Cause("paused")
    assert world.mesos.suppressed, "a run at a gate asks for offers"


def the_room_is_held_for_another(world):
    for host in list(world.mesos.agents)[1:]:
        world.call("SetEligibility", hostname=host, eligible=False)
    world.submit(job("first", FOR_EVER))
    world.run_for(7_000)
    world.submit(job("large", cpus=4, priority=1), job())
    yield Cause("held_back", "large", then=("behind", "no_offer"))
    world.call("DeleteJob", name="large")


def its_agent_is_unreachable(world):
    world.submit(job(command=FOR_EVER, type="service", unreachableGrace="50s"))
    world.run_for(8_000)
    (task,) = world.mesos.live_tasks("it")
    world.mesos.partition(task.agent)
    yield Cause("unreachable", task.agent.id)


def mesos_is_away(world):
    world.mesos.disconnect(40_000)
    world.submit(job())
    yield Cause("disconnected")


CASES = [
    *(disabled, no_instances, not_due, on_demand),
    *(a_parent_has_not_run, a_branch_failed, a_parent_was_deleted),
    *(the_last_run_goes_on, a_retry_waits, it_backs_off),
    *(it_is_too_big, no_agent_matches, the_agents_are_ineligible, the_agents_are_full),
    *(its_port_is_taken, every_rack_has_one, its_agent_is_unreachable, mesos_is_away),
    *(its_pool_is_full, the_cluster_is_paused, the_room_is_held_for_another),
]


def play(world, case=None):
    random = world.random
    agents = [Agent.of(f"a{n}", 4, rack=f"r{n % 2}") for n in range(random.randrange(2, 5))]
    world.begin(SETTINGS, agents, but=list(Fault))
    watch_always(world)
    world.run_for(random.randrange(100, 8_000))
    case = case or random.choice(CASES)
    steps = case(world)
    cause = next(steps)
    world.run_for(15_000)
    started = _started(world)
    _judge(world, cause)
    if case is not mesos_is_away and random.random() < 0.5:
        world.crash(500)
    world.run_for(10_000)
    _judge(world, cause)
    assert _started(world) == started, f"it started in spite of {cause}"
    next(steps, None)
    world.wait_for(lambda: _started(world) > started, 40_000, f"{cause} was not the only cause")


def _started(world):
    return sum(task.job == "it" for task in world.mesos.executed.values())


def _judge(world, cause):
    answer = world.call("ExplainJob", name="it")
    reasons = [each for each in answer.reasons if each.code not in BESIDES]
    complaint = f"why should give {cause}, and gives {answer.reasons} with {answer.funnel}"
    assert [each.code for each in reasons] == [cause.code, *cause.then], complaint
    assert cause.names in reasons[0].message and INNOCENT not in reasons[0].message, complaint
    if cause.test:
        assert cause.test in next(each.test for each in answer.funnel if not each.agents), complaint
