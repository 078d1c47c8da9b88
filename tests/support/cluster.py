"""A bench whose Mesos plays along by itself, and that notes how low a service has sunk."""

from collections import Counter

from kairos.core.ports.calls import Kill
from kairos.core.queries import services, status
from kairos.core.services.desired import Rollouts
from kairos.core.services.instances import Services
from kairos.model.run import PLACED, Phase
from tests.support.bench import Bench

W = {"name": "w", "type": "service", "command": "good"}
WEB = {**W, "ports": [0], "healthCheck": {"path": "/"}}
FIRST = {"order": "start-first"}
CHECKED = {"healthCheck": {"command": "true"}}
TICK = 500


class Cluster(Bench):
    """A task does what its command begins with: crash at once or late, stay sick, or work."""

    def __init__(self, job=None, agents="ab", **policy):
        self.refused = set()  # Agents that Mesos does not offer us.
        super().__init__(agents, **policy)
        self.file = job
        if job:
            self.submit(job)
            self.run_for(10_000)
        self.mark()

    @property
    def job(self):
        return self.s.jobs["w"]

    @property
    def rollout(self):
        return self.s.of(Rollouts).rows["w"]

    @property
    def condition(self):
        return services.summary(self.s, services.of(self.s, self.job)).condition

    @property
    def activity(self):
        return status.activity(self.s, self.job)

    def edit(self, **fields):
        (plan,) = self.submit({**self.file, **fields})
        return plan

    def mark(self):
        self.lowest = self.highest = len(self.serving()) if self.file else 0
        self.before = self.ids() if self.file else set()

    def serving(self):
        return list(services.endpoints(self.job))

    def ids(self):
        return {run.id for run in self.live("w") if run.phase in PLACED}

    def commands(self):
        return Counter(self._command(run) for run in self.live("w"))

    def hosts(self):
        return Counter(run.hostname for run in self.live("w"))

    def restart(self, after=0):
        super().restart(after)
        for run in list(self.s.runs.values()):
            if run.phase in PLACED:
                state = "STAGING" if run.phase is Phase.LAUNCHING else run.phase.upper()
                self.update(run, state, by_agent=False, healthy=run.healthy)

    def run_for(self, duration):
        for _ in range(duration // TICK):
            self.tick()

    def until(self, condition, limit=1_000_000):
        for _ in range(limit // TICK):
            if condition():
                return
            self.tick()
        raise AssertionError("it never came about")

    def finish_rollout(self):
        self.until(lambda: self.rollout.phase != "running")
        self.run_for(15_000)
        return self.rollout.phase

    def tick(self):
        killed = {call.task_id for call in self.sent(Kill)}
        for run in list(self.s.runs.values()):
            command = self._command(run)
            if run.id in killed and run.phase is not Phase.UNREACHABLE:
                self.update(run, "KILLED")
            elif run.phase is Phase.LAUNCHING and not command.startswith("crash"):
                self.update(run, "RUNNING")
            elif run.phase is Phase.LAUNCHING or (
                run.phase is Phase.RUNNING and command == "late" and self.now - run.started >= 2_000
            ):
                self.update(run, "FAILED", message="Command exited with status 1")
            elif run.phase is Phase.RUNNING and run.healthy is None and command != "sick":
                job = self.s.jobs.of(run)
                if job and job.spec_of(run).fields.health_check:
                    self.update(run, "RUNNING", healthy=True)
        offered = [name for name in self.agents if name not in self.refused]
        if offered and any(run.phase is Phase.QUEUED for run in self.s.runs.values()):
            self.offer(*offered)
        self.wait(TICK)
        if hasattr(self, "lowest") and "w" in self.s.jobs:
            self.lowest = min(self.lowest, len(self.serving()))
            self.highest = max(self.highest, self.job.placed)

    def _command(self, run):
        job = self.s.jobs.of(run)
        return job.spec_of(run).message.command if job else ""


def serving(instances=1, agents="a", more=(), policy=(), **update):
    """A job whose tasks are long since steady. `more` has its other fields."""
    c = Cluster(agents=agents, **dict(policy))
    c.file = {**W, "instances": instances, "update": update, **dict(more)}
    c.edit()
    for run in c.start():
        c.update(run, "RUNNING", healthy=True)
    c.wait(70_000)
    return c


def stopping(c):
    return sorted(run.instance for run in c.live("w") if run.stop)


def own(c):
    return c.s.of(Services).by_name["w"]
