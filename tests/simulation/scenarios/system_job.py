"""A system job through updates that change its agents, while those come, go and are cordoned."""

from contextlib import suppress

from kairos.model.errors import NotFound
from tests.simulation.checks.coverage import Covers
from tests.simulation.faults import Fault
from tests.simulation.mesos import FOR_EVER, Agent

from .rollouts import SETTLES, Operator

RACKS = ["r.", "r.", "r0", "r1", "r2", "r[01]", "r[12]"]


class SystemJob(Operator):
    def __init__(self, world):
        super().__init__(world, "daemon")
        self.check = world.watch(Covers(world, self.name))
        self.versions = 0
        self.update = {
            "batchSize": self.random.choice([1, 1, 2]),
            "batchWait": self.random.choice(["0s", "3s"]),
            "timeout": "40s",
            "minHealthy": "2s",
        }
        self.stable = self._version()
        self._submit(self.stable)
        self._settle(self.stable)

    def act(self):
        updates = [self.deploy, self.deploy, self.deploy_a_bad_version, self.deploy_a_misfit]
        self.random.choice([*updates, *updates, self.restart, self.drain])()

    def deploy(self):
        check, old, new = self.check, self.stable, self._version()
        meddle = self._prepare()
        with self._undisturbed() as calm:
            check.launches.clear()
            rollout = self._roll(new, meddle)
            if calm() and not meddle and check.homes(new) and not self.world.mesos.closed:
                assert rollout.phase == "done", f"a good version ended as {rollout}"
                self._settle(new)
                # One on a new agent may come before the update, which then replaces it.
                again = [host for host in check.homes(old) if check.launches[host] > 1]
                back = [
                    host for host in check.homes(old) - check.homes(new) if check.launches[host]
                ]
                assert not (again or back) or not calm(), f"needless tasks on {again + back}"
        self._conclude(new, good=True)

    def deploy_a_bad_version(self):
        new = self._version("1 fail")
        meddle = self._prepare()
        with self._undisturbed() as calm:
            rollout = self._roll(new, meddle)
            if calm() and not meddle and self.check.homes(new):
                assert rollout.phase == "failed", f"a bad version ended as {rollout}"
        self._conclude(new, good=False)

    def deploy_a_misfit(self):
        """It fits nowhere, or only on agents that are out of use."""
        world, check, new = self.world, self.check, self._version()
        way = self.random.choice(["size", "constraints", "cordon"])
        if way == "cordon":
            new["constraints"] = [["hostname", "EQUALS", "a5"]]
            self._cordon("a5")
        else:
            new |= {"cpus": 99} if way == "size" else {"constraints": [["rack", "EQUALS", "r9"]]}
        if self.random.random() < 0.3:
            self._change_master()
        # Without the list of agents, nothing shows that it fits nowhere.
        check.futile = Fault.CLOSED_INVENTORY not in world.faults and not check.homes(new)
        with self._undisturbed() as calm:
            rollout = self._roll(new, None)
            if calm() and check.futile and check.homes(self.stable):
                assert rollout.phase == "blocked", f"a misfit ended as {rollout}"
        check.futile = False
        self._conclude(new, good=way == "cordon")

    def restart(self):
        world = self.world
        with self._undisturbed() as calm:
            before = set(world.mesos.live_tasks(self.name))
            world.call_once("RestartJob", name=self.name, reschedule=self.random.random() < 0.5)
            rollout = self._end_of_rollout()
            kept = before.intersection(world.mesos.live_tasks())
            true = rollout.phase == "done" and rollout.replaced == len(before) and not kept
            assert true or not calm(), f"a sound restart ended as {rollout}"
        self._settle(self.stable)

    def drain(self):
        world, host = self.world, self.random.choice(sorted(self.check.homes(self.stable)))
        with suppress(NotFound):  # The master does not list an unreachable agent.
            world.call("DrainAgent", hostname=host)
            self.check.barred.add(host)
            agent = world.mesos.agents[host]
            world.wait_for(lambda: not agent.live(), SETTLES, f"{host} was never emptied")
        self._reopen()
        self._settle(self.stable)

    def _version(self, command=FOR_EVER):
        self.versions += 1
        return {
            "name": self.name,
            "type": "system",
            "command": f"{command} v{self.versions}",
            "cpus": 0.25,
            "constraints": [["rack", "LIKE", self.random.choice(RACKS)]],
            "update": self.update,
        }

    def _submit(self, version):
        self.world.call_once("SubmitJobs", jobs=[{"job": version}])

    def _prepare(self):
        """Gives what is to happen in the middle of the next update, if anything."""
        if self.random.random() < 0.3:
            self._cordon()
        ways = [self._cancel, self._crash_a_task, self._cordon, self._add_an_agent, self._reopen]
        ways += [self._change_master, self._crash_kairos, self._drain_briefly, self._kill]
        return self.random.choice(ways) if self.random.random() < 0.5 else None

    def _roll(self, version, meddle):
        check = self.check
        check.watched, check.most_down = check.homes(self.stable) & check.homes(version), 0
        with self._undisturbed() as calm:
            self._submit(version)
            if meddle:
                self.world.run_for(self.random.randrange(8_000))
                meddle()
            rollout = self._end_of_rollout()
            within = check.most_down <= self.update["batchSize"]
            excused = meddle not in (None, self._cancel, self._add_an_agent) or not calm()
            assert within or excused, f"{check.most_down} agents were without a task"
            if rollout.phase == "done" and not excused and check.homes(version):
                assert version["command"] in check.commands, "it is done, and never ran"
        return rollout

    def _cordon(self, host=None):
        host = host or self.random.choice(list(self.world.mesos.agents))
        with suppress(NotFound):
            self.world.call_once("SetEligibility", hostname=host, eligible=False)
            self.check.barred.add(host)

    def _reopen(self):
        for host in sorted(self.check.barred):
            self.check.barred.remove(host)
            with suppress(NotFound):  # A repeat of the request, if the agent is unreachable.
                self.world.call("SetEligibility", hostname=host, eligible=True)

    def _drain_briefly(self):
        host = self.random.choice(list(self.world.mesos.agents))
        with suppress(NotFound):
            self.world.call_once("DrainAgent", hostname=host)
            self.check.barred.add(host)
        self.world.run_for(self.random.randrange(3_000))
        self._reopen()

    def _kill(self):
        self._reopen()
        self.world.call("KillJob", name=self.name)

    def _crash_kairos(self):
        self.world.crash(500)

    def _add_an_agent(self):
        mesos = self.world.mesos
        mesos.join(Agent.of(f"a{len(mesos.agents)}", 4, rack=f"r{self.random.randrange(3)}"))

    def _conclude(self, version, good):
        """With every agent back in use, the job must come to what its last rollout says."""
        self._reopen()
        world, check = self.world, self.check

        def outcome():
            status = self._detail().service
            rollout = world.call("GetRollout", name=self.name)
            proved = status.stable_version == status.target_version
            degraded = status.state == "degraded"
            # If no task could try it before it took over, there is nothing to go back to.
            if (proved and not good) or (not status.stable_version and (degraded or not good)):
                return "amiss"
            effective = version if proved else self.stable
            if degraded and rollout.phase != "failed":
                return check.is_at_least_on(effective) and "amiss"
            at_rest = degraded or (status.state == "healthy" and proved)
            return at_rest and check.is_exactly_on(effective) and effective

        found = self._await(outcome)
        if found == "amiss":
            self._repair()
        else:
            self.stable = found

    def _repair(self):
        """A good version must mend whatever state the job is in."""
        world = self.world
        stormy, world.stormy = world.stormy, False
        world.run_for(max(0, world.disturbed - world.time) + 1_000)
        self.stable = self._version()
        self._submit(self.stable)
        self._settle(self.stable)
        world.stormy = stormy

    def _settle(self, version):
        def whole():
            if not self.check.is_exactly_on(version):
                return False
            status = self._detail().service
            if self.check.barred:
                return status.state != "updating"
            proved = status.state == "healthy" and status.stable_version == status.target_version
            return proved or status.state == "degraded"

        self._await(whole)

    def _await(self, look):
        """Gives what `look` finds, once that is stored too."""
        world, found = self.world, None

        def holds():
            nonlocal found
            found = look()
            return found and world.quiet()

        def complaint():
            status, layout = self._detail().service, self.check.layout()
            return f"the system job never settled: {status} on {layout}"

        world.wait_for(holds, SETTLES, complaint)
        return found
