"""One service through deploys, restarts, scaling and drains."""

from kairos.core.ports import calls
from kairos.core.settings import Settings
from kairos.model.run import Phase, Stop
from tests.simulation.checks import watch_always
from tests.simulation.checks.constraints import broken, suits
from tests.simulation.faults import Fault
from tests.simulation.mesos import FOR_EVER, Agent

SETTINGS = Settings(reconciliation_interval=30_000, unreachable_grace=20_000, rest_after_failures=0)
CONSTRAINTS = [
    [],
    [["hostname", "UNIQUE"]],
    [["rack", "MAX_PER", "2"]],
    [["rack", "LIKE", "r[01]"]],
]


class StaysUp:
    """A rollout takes down no more tasks than its batch, and none go to a drained host."""

    def __init__(self, world, job):
        self.world, self.job = world, job
        self.drained = None

    def on_stored(self, changes):
        replaced = [
            run
            for before, run in changes
            if run.stop in (Stop.RESTART, Stop.RESCHEDULE) and not (before and before.stop)
        ]
        runs = self.world.unended.values()
        up = sum(run.phase is Phase.RUNNING and not run.stop for run in runs)
        floor = self.job["instances"] - self.job["update"]["batchSize"]
        assert not replaced or up >= floor, f"a rollout left {up} tasks up, and not {floor}"

    def on_sent(self, call):
        if isinstance(call, calls.Accept) and call.launches:
            assert call.offers[0].hostname != self.drained, "a task went to a drained agent"


def play(world):
    random = world.random
    agents = [Agent.of(f"a{n}", 4, rack=f"r{n % 3}") for n in range(6)]
    world.begin(SETTINGS, agents, but=[Fault.PARTITION, Fault.CLOCK_JUMP])
    job = {
        "name": "web",
        "type": "service",
        "command": f"{FOR_EVER} v0",
        "cpus": 1,
        "instances": random.randrange(1, 5),
        "constraints": random.choice(CONSTRAINTS),
        "update": {"batchSize": random.choice([1, 2]), "timeout": "1h"},
    }
    watch_always(world)
    check = world.watch(StaysUp(world, job))

    def settle():
        def whole():
            tasks = world.mesos.live_tasks()
            current = [task.command for task in tasks] == [job["command"]] * job["instances"]
            runs = [run.phase for run in world.unended.values() if not run.stop]
            moved = all(task.agent.id != check.drained for task in tasks)
            return current and moved and runs == [Phase.RUNNING] * job["instances"]

        world.wait_for(whole, 120_000, lambda: f"it never settled (drained: {check.drained})")
        world.run_for(6_000)
        hosts = [task.agent for task in world.mesos.live_tasks()]
        rule = broken(job, hosts, agents)
        assert not rule and all(suits(job, each) for each in hosts), f"the constraint {rule} broke"

    world.submit(job)
    settle()
    for turn in range(1, 5):
        if random.random() < 0.6:
            job["command"] = f"{FOR_EVER} v{turn}"
            world.submit(job)
            settle()
        else:
            host = random.choice(world.mesos.live_tasks()).agent.id
            world.call("DrainAgent", hostname=host)
            check.drained = host
            settle()
            check.drained = None
            world.call("SetEligibility", hostname=host, eligible=True)
