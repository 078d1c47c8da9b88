"""One service through good and bad deploys, restarts, scaling, crashes and drains.

When it has been scaled to nothing, a system job has the cluster.
"""

from contextlib import contextmanager, suppress

from kairos.core.ports.events import Window
from kairos.core.settings import Settings
from kairos.model.errors import NotFound
from tests.simulation.checks import watch_always
from tests.simulation.checks.availability import StaysUp
from tests.simulation.checks.constraints import broken, suits
from tests.simulation.faults import Fault
from tests.simulation.mesos import FOR_EVER, Agent

from .rollouts import SETTLES, Operator
from .system_job import SystemJob

SETTINGS = Settings(reconciliation_interval=30_000, unreachable_grace=20_000, rest_after_failures=0)
ROOMY = [[], [], [["rack", "LIKE", "r[01]"]]]
TIGHT = [[["hostname", "UNIQUE"]], [["rack", "MAX_PER", "2"]], *[[["rack", "GROUP_BY"]]] * 2]
# With these, an offer for an extra task can stay away although there is room.
HIDES_ROOM = {Fault.LOST_MESSAGE, Fault.PARTITION, Fault.RESCIND}


class Service(Operator):
    """The operator, who knows what is wanted and what last worked."""

    def __init__(self, world):
        super().__init__(world, "web")
        random = world.random
        self.versions = 0
        self.count = random.randrange(1, 5)
        self.batch, order = random.choice([1, 1, 2]), random.choice(["start-first", "stop-first"])
        rules, cpus = random.choice([*ROOMY, *TIGHT]), random.choice([0.25, 0.25, 0.25, 3])
        update = {"batchSize": self.batch, "order": order, "timeout": "40s", "minHealthy": "3s"}
        self.stable = self.target = {
            "name": "web",
            "type": "service",
            "command": f"{FOR_EVER} v0",
            "cpus": cpus,
            "ports": [0],
            "constraints": [] if cpus == 3 else rules,
            "healthCheck": random.choice([None, {"command": "true"}]),
            "update": update,
        }
        has_check = bool(self.stable["healthCheck"])
        self.check = world.watch(StaysUp(world, "web", has_check, 2_000, 3_000))
        roomy = rules in ROOMY and cpus < 1 and HIDES_ROOM.isdisjoint(world.faults)
        self.check.may_lack = 0 if order == "start-first" and roomy else self.batch
        self.check.wanted = [self.count]
        self.in_file = self.count
        self._submit(self.stable)
        self._settle(self.stable)
        world.wait_for(lambda: self._detail().service.state == "healthy", SETTLES, "never healthy")
        assert world.faults or not self._broken(), f"a deploy left {self._broken()} broken"

    def deploy(self):
        self._roll(self._version(FOR_EVER), good=True)

    def deploy_a_bad_version(self):
        bad = [self._version("1 fail"), self._version(FOR_EVER) | {"mem": 1e6}]
        if self.check.has_check:
            bad.append(self._version(FOR_EVER) | {"healthCheck": {"command": "false"}})
        self._roll(self.random.choice(bad), good=False)

    def go_back(self):
        """Tasks are compared by what they run, so none is restarted, except to even out groups."""
        with self._undisturbed() as calm:
            before, uneven = set(self.world.mesos.live_tasks()), self._broken()
            self._submit(self.stable)
            self.world.run_for(8_000)
            self._settle(self.stable)
            same = set(self.world.mesos.live_tasks()) == before
            assert same or uneven or not calm(), "tasks were restarted for the version they ran"

    def restart(self):
        if self.target is not self.stable:
            return self.go_back()
        self.world.wait_for(
            lambda: self._detail().service.state != "updating", SETTLES, "a rollout never ended"
        )
        with self._undisturbed() as calm:
            before = set(self.world.mesos.live_tasks())
            self.world.call_once("RestartJob", name="web", reschedule=self.random.random() < 0.5)
            rollout = self._end_of_rollout()
            self._settle(self.stable)
            kept = before.intersection(self.world.mesos.live_tasks())
            assert rollout.phase == "done" or not calm(), f"a sound restart ended as {rollout}"
            if rollout.phase == "done" and calm():
                assert not kept and rollout.replaced == self.count, f"{rollout} is untrue"
        return None

    def scale(self):
        with self._undisturbed() as calm:
            spread = not self._broken()
            self._scale()
            self._settle(self.stable)
            assert not (spread and calm() and self._broken()), "scaling broke a constraint"

    def lose_a_task(self):
        self._crash_a_task()
        self.world.run_for(100)
        self._settle(self.stable)

    def drain(self):
        with self._drained():
            self._settle(self.stable)

    def announce_maintenance(self):
        world = self.world
        busy = [task.agent for task in world.mesos.live_tasks()] or [world.mesos.agents["a0"]]
        agent = self.random.choice(busy)
        world.mesos.announce(agent, Window(world.wall + 230_000, None))
        self._settle(self.stable)
        world.mesos.announce(agent, None)
        world.run_for(40_000)  # Only the master's silence tells Kairos so.

    def drain_as_a_task_fails(self):
        self._crash_a_task()
        self.world.run_for(100)
        self.drain()

    def interrupt_a_deploy(self):
        meddle = self.random.choice([self._kill, self._change_master])
        self._roll(self._version(FOR_EVER), good=True, meddle=meddle)

    def disable_during_a_deploy(self):
        """It comes back on its latest version, unless that had failed already."""
        world = self.world
        self._submit(self._version(FOR_EVER))
        world.run_for(self.random.randrange(8_000))
        self.check.wanted = [0]
        world.call("DisableJob", name="web")
        world.run_for(self.random.randrange(4_000))
        world.call("EnableJob", name="web")
        self.check.wanted = [self.count]
        if self._detail().service.state != "degraded":
            self.stable = self.target
        self._settle(self.stable)

    def scale_to_nothing_during_an_update(self):
        world, command = self.world, self.random.choice([FOR_EVER, "1 fail"])
        self._submit(self._version(command))
        world.run_for(self.random.choice([0, self.random.randrange(8_000)]))
        self._scale_to_nothing()
        status = self._detail().service
        ran = any(task.command == self.target["command"] for task in world.mesos.executed.values())
        assert ran or status.stable_version != status.target_version, "it is stable, and never ran"

    def try_to_cure_a_crash_loop(self):
        """From nothing, so that no version has proved itself and no task is there to replace."""
        world = self.world
        self._submit(self._version("0.5 fail") | {"healthCheck": None})
        world.call("ScaleJob", name="web", instances=1)
        world.run_for(self.random.randrange(1_000, 6_000))
        with self._undisturbed() as calm:
            self._submit(self._version("0.5 fail") | {"healthCheck": None})
            rollout = self._end_of_rollout()
            assert rollout.phase == "failed" or not calm(), f"a false cure ended as {rollout}"
        self._scale_to_nothing()

    def _scale_to_nothing(self):
        world = self.world
        self.check.wanted = [0]
        world.call("ScaleJob", name="web", instances=0)
        self._end_of_rollout()
        world.wait_for(
            lambda: not (world.unended or world.mesos.live_tasks()), SETTLES, "tasks are left"
        )

    def _version(self, command):
        self.versions += 1
        return self.stable | {"command": f"{command} v{self.versions}"}

    def _submit(self, version):
        self.target = version
        self.world.call_once("SubmitJobs", jobs=[{"job": version | {"instances": self.in_file}}])

    def _scale(self):
        self.count = self.random.randrange(1, 5)
        self.check.wanted.append(self.count)
        self.world.call("ScaleJob", name="web", instances=self.count)
        self.check.wanted = [self.count]

    def _kill(self):
        self.check.wanted = [0]
        self.world.call("KillJob", name="web")
        self.check.wanted = [self.count]

    def _drain_briefly(self):
        with self._drained():
            self.world.run_for(self.random.randrange(12_000))

    @contextmanager
    def _drained(self):
        """One host at least suits the service and is left, for each instance."""
        world = self.world
        busy = [task.agent.id for task in world.mesos.live_tasks()] or ["a0"]
        hosts = list(dict.fromkeys(self.random.choices(busy, k=2)))
        hosts = hosts[:1] if self.stable["constraints"] else hosts
        for host in hosts:
            with suppress(NotFound):  # The master does not list an unreachable agent.
                world.call("DrainAgent", hostname=host)
                self.check.barred.add(host)
        yield
        for host in sorted(self.check.barred):
            self.check.barred.remove(host)
            with suppress(NotFound):  # A repeat of the request, if the agent is unreachable.
                world.call("SetEligibility", hostname=host, eligible=True)

    def _roll(self, version, good, meddle=None):
        world, count = self.world, self.count
        meddle = meddle or self.random.choice(
            [None] * 4 + [self._scale, self._crash_a_task, self._cancel, self._drain_briefly]
        )
        with self._undisturbed() as calm:
            self._submit(version)
            if meddle:
                world.run_for(self.random.randrange(10_000))
                meddle()
            rollout = self._end_of_rollout()
            if rollout.phase == "done":
                self._judge_done(rollout, good, exact=calm() and not meddle)
                assert good or not calm(), f"a bad version ended as {rollout}"
            else:
                assert rollout.message, f"{rollout} gives no reason"
                assert not good or meddle or not calm(), f"a good version ended as {rollout}"
                assert self._detail().service.state != "healthy", "it is not shown as degraded"
            if rollout.phase == "done" and good:
                self.stable = version
            elif rollout.phase in ("done", "cancelled") or (good and rollout.phase == "blocked"):
                return self._repair()
            self._settle(self.stable)
            if rollout.phase == "done" and calm() and self.count == count and not meddle:
                assert not self._broken(), f"a rollout left {self._broken()} broken"
        return None

    def _judge_done(self, rollout, good, exact):
        executed = self.world.mesos.executed
        kept = [run for run in self.world.unended.values() if not run.stop and run.id in executed]
        commands = {executed[run.id].command for run in kept}
        assert commands <= {self.target["command"]}, f"{rollout} is untrue: {commands} still run"
        assert rollout.total == rollout.replaced + rollout.skipped, f"{rollout} does not add up"
        if good and exact:
            up = len(self.check.serving())
            assert rollout.replaced == up == self.count, f"{rollout} is untrue: {up} are up"

    def _repair(self):
        """Versions are mixed, or a bad one slipped through while Kairos could not see it fail."""
        self.world.calm()
        self.world.run_for(max(0, self.world.disturbed - self.world.time) + 1_000)
        self.stable = self._version(FOR_EVER)
        self._submit(self.stable)
        rollout = self._end_of_rollout()
        assert rollout.phase == "done", f"a good version ended as {rollout}"
        self._settle(self.stable)

    def _closed(self, agent):
        return agent.window or agent.id in self.check.barred

    def _broken(self):
        hosts = [task.agent for task in self.world.mesos.live_tasks()]
        agents = [each for each in self.world.mesos.agents.values() if not self._closed(each)]
        return broken(self.stable, hosts, agents)

    def _settle(self, version):
        world = self.world

        def whole():
            tasks = world.mesos.live_tasks()
            return (
                [task.command for task in tasks] == [version["command"]] * self.count
                and len(world.unended) == self.count
                and {run.id for run in self.check.serving()} == {task.id for task in tasks}
                and not any(self._closed(task.agent) for task in tasks)
            )

        def complaint():
            tasks = [(task.command, task.agent.id) for task in world.mesos.live_tasks()]
            wanted = f"{self.count} of {version['command']}"
            return f"it never settled (drained: {sorted(self.check.barred)}) on {wanted}: {tasks}"

        world.wait_for(whole, SETTLES, complaint)
        assert all(suits(version, task.agent) for task in world.mesos.live_tasks())
        rule = self._broken()  # A drain or a failure may leave groups uneven, until a rollout.
        assert not rule or rule[1] == "GROUP_BY", f"the constraint {rule} is broken"
        addresses = sorted(f"{task.agent.id}:{task.ports[0]}" for task in world.mesos.live_tasks())
        listed = world.call("ListEndpoints", name="web").addresses
        assert list(listed) == addresses or not whole() or not world.quiet(), f"{listed} are listed"


def play(world):
    world.begin(
        SETTINGS, [Agent.of(f"a{n}", 4, rack=f"r{rack}") for n, rack in enumerate("000112")]
    )
    watch_always(world)
    web = Service(world)
    often = [web.deploy, web.deploy_a_bad_version, web.drain]
    if Fault.CLOCK_JUMP not in world.faults:  # The window might begin, and end all the tasks.
        often.append(web.announce_maintenance)
    for _ in range(5):
        world.random.choice(
            [*often, *often, web.go_back, web.restart, web.scale, web.lose_a_task]
        )()
    crossings = [web.interrupt_a_deploy, web.disable_during_a_deploy]
    world.random.choice([*crossings, *[web.drain_as_a_task_fails] * 2])()
    web.scale_to_nothing_during_an_update()
    if world.random.random() < 0.3:
        web.try_to_cure_a_crash_loop()
    daemon = SystemJob(world)
    for _ in range(2):
        daemon.act()
