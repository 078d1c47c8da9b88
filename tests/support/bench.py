"""The core alone: events and commands in, calls out, and a store that is a dict."""

from collections import Counter
from itertools import count

from kairos.core.commands.job_commands import SetDisabled, Submit
from kairos.core.commands.run_commands import RunJob
from kairos.core.ports import calls
from kairos.core.ports import events as ev
from kairos.core.ports.events import TaskState
from kairos.core.queries import why
from kairos.core.scheduler import Scheduler
from kairos.core.settings import Settings
from kairos.core.teams.callers import KAIROS
from kairos.drivers.endings import exit_code_of
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.model.resources import Size
from kairos.model.run import Phase
from kairos.model.time.times import parse_time
from tests.support.commands import do
from tests.support.rebuild import indexes_equal_a_rebuild

START = "2026-06-01T00:00:00Z"
AGENT = Size.of(cpus=4, mem=4096, disk=10_000)
PORTS = ((31000, 31009),)
ON_DEMAND = "R0//P1D"


def agent(name, total=AGENT, **attributes):
    return ev.AgentFacts(name, name, {"hostname": name, **attributes}, total, PORTS)


class Bench:
    def __init__(self, agents=("a",), at=START, **policy):
        self.policy, self.now = Settings(**policy), parse_time(at)
        facts = [agent(each) if isinstance(each, str) else each for each in agents]
        self.agents = {each.id: each for each in facts}
        self.stored, self.calls, self.notices, self.counts = {}, [], [], Counter()
        self.revives, self.answers_revives, self._ids = [], True, count()
        self.results, self.failed, self.start_delays = [], [], []
        self.restart()
        self.calls.clear()

    @property
    def s(self):
        return self.core.state

    def restart(self, after=0, aside=()):
        self.now += after
        self.core = Scheduler(self.policy, dict(aside))
        self.core.load(dict(self.stored), self.now, next(iter(aside), ""))
        self.tell(ev.Subscribed("framework", "master"))
        self.tell(ev.Inventory(list(self.agents.values()), [], whole=True))

    def settle(self):
        while True:
            self.core.step(self.now)
            output = self.core.take()
            for key, value in output.changes.items():
                if value:
                    self.stored[key] = value
                else:
                    self.stored.pop(key, None)
            self.calls += output.calls
            self.notices += output.notices
            self.counts += output.counts
            self.results += output.results
            self.failed += output.failed
            self.start_delays += output.start_delays
            if any(isinstance(call, calls.Revive) for call in output.calls):
                self.revives.append(self.now)
                if self.answers_revives:
                    self.core.handle(ev.Revived(), self.now)
            elif (due := self.core.next_step()) is None or due > self.now:
                break
        if len(self.stored) < 300:
            indexes_equal_a_rebuild(self.s, self.stored)

    def tell(self, *events):
        for event in events:
            self.core.handle(event, self.now)
        self.settle()

    def do(self, action, *arguments, **options):
        """Executes a command, given by its class, or else calls a function of the core."""
        if isinstance(action, type):
            command = action(KAIROS, *arguments, **options)
        else:
            command = do(lambda s: action(s, *arguments, **options))
        answer = self.core.execute(command, self.now)
        self.settle()
        return answer

    def disable(self, name):
        self.do(SetDisabled, name, True)

    def enable(self, name):
        self.do(SetDisabled, name, False)

    def wait(self, duration):
        end = self.now + duration
        while (due := self.core.next_step()) is not None and due <= end:
            self.now = max(self.now, due)
            self.settle()
        self.now = end
        self.settle()

    def submit(self, *documents, **options):
        jobs = [read_job({"command": "true", **each}, JobDefaults()) for each in documents]
        return self.do(Submit, jobs, **options)

    def run(self, name, **options):
        return self.do(RunJob, name, **options)

    def add(self, facts):
        self.agents[facts.id] = facts
        self.tell(ev.Inventory([facts], []))

    def offer_of(self, name, size=None, **more):
        facts, tasks = self.agents[name], self.s.runs.on_agent.get(name, {}).values()
        free = facts.total
        for run in tasks:
            free = free.minus(Size(*run.size))
        offer_id = f"offer{next(self._ids)}"
        return ev.Offer(offer_id, name, name, facts.attributes, size or free, facts.ports, **more)

    def offer(self, *names, **more):
        """Offers what is free, on all agents by default. Returns the runs that were launched."""
        seen = len(self.calls)
        self.tell(ev.Offered([self.offer_of(name, **more) for name in names or self.agents]))
        accepts = [call for call in self.calls[seen:] if isinstance(call, calls.Accept)]
        return [launch.run for call in accepts for launch in call.launches]

    def start(self, *names, **more):
        launched = self.offer(*names, **more)
        for run in launched:
            self.update(run, "RUNNING")
        return launched

    def update(self, run, state, *, by_agent=True, **more):
        uuid = b"%d" % next(self._ids) if by_agent else b""
        reason = more["reason"] = ev.Reason(more.get("reason", ""))
        more.setdefault(
            "exit_code", exit_code_of(TaskState[state], reason, more.get("message", ""))
        )
        self.tell(ev.Update(run.id, run.agent_id, TaskState[state], uuid, **more))

    def finish(self, name, state="FINISHED", **more):
        """Starts whatever waits, and ends this job's task."""
        self.start()
        (run,) = self.live(name, Phase.RUNNING)
        self.update(run, state, **more)
        return run

    def confirm_kills(self):
        dying = [run for run in self.s.runs.values() if run.stop]
        for run in dying:
            self.update(run, "KILLED")
        return dying

    def live(self, name, phase=None):
        return [run for run in self.s.jobs[name].runs.values() if phase in (None, run.phase)]

    def instance(self, name, instance):
        (run,) = (run for run in self.live(name) if run.instance == instance)
        return run

    def phases(self, name):
        return [run.phase for run in self.live(name)]

    def outcomes(self, name):
        return [run.outcome for run in self.s.jobs[name].history]

    def status(self, name):
        return self.s.jobs[name].status

    def sent(self, kind):
        return [call for call in self.calls if isinstance(call, kind)]

    def news(self):
        return [(notice.kind, notice.spec.name) for notice in self.notices]

    def explain(self, name):
        return why.explain(self.s, self.s.jobs[name])

    def why(self, name):
        return [reason.code for reason in self.explain(name).reasons]
