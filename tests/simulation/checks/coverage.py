"""A system job is where its version belongs, and leaves only for a reason. See docs/services.md."""

from collections import Counter

from kairos.model.resources import Size
from kairos.model.run import Phase
from tests.simulation.checks.constraints import suits


def fits(version, agent):
    return suits(version, agent) and agent.total.holds(Size.of(version["cpus"]))


class Covers:
    def __init__(self, world, name):
        self.world, self.name = world, name
        self.barred = set()  # Hosts that are out of use.
        self.futile = False  # The latest version fits on no eligible agent.
        self.launches = Counter()  # By host, since the operator last cleared it.
        self.commands = set()  # That any task has run.
        self.most_down = 0  # Of `watched`, likewise.
        self.watched = set()  # Hosts that are to have a task throughout.

    def on_execute(self, task):
        if task.job == self.name:
            self.launches[task.agent.id] += 1
            self.commands.add(task.command)

    def on_stored(self, changes):
        for before, run in changes:
            if run.job == self.name and run.stop and not (before and before.stop):
                assert not self.futile, f"{run.id} was stopped for a version that fits nowhere"
                left_alone = run.hostname not in self.barred or run.stop == "drain"
                assert left_alone, f"{run.id} was stopped on an ineligible agent"
        runs = [run for run in self.world.unended.values() if run.job == self.name]
        up = {run.hostname for run in runs if run.phase is Phase.RUNNING and not run.stop}
        self.most_down = max(self.most_down, len(self.watched - up))

    def homes(self, version):
        agents = self.world.mesos.agents.values()
        return {each.id for each in agents if fits(version, each)} - self.barred

    def layout(self):
        """The commands that run on eligible agents, with their hosts."""
        tasks = self.world.mesos.live_tasks(self.name)
        return sorted((it.agent.id, it.command) for it in tasks if it.agent.id not in self.barred)

    def is_exactly_on(self, version):
        return self.layout() == sorted((host, version["command"]) for host in self.homes(version))

    def is_at_least_on(self, version):
        """After an update that stopped half way, any version will do."""
        return self.homes(version) <= {host for host, _ in self.layout()}
