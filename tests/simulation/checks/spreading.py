"""Services spread, and no lower priority takes their room meanwhile. See docs/queue.md.

It judges each round of offers as a whole. A commit may hold changes from both before and after the
decision, so what they touch is counted in whichever way is kinder to Kairos.
"""

from collections import Counter
from math import inf

from kairos.core.ports import calls
from kairos.core.ports import events as ev
from kairos.model.run import PLACED, Phase
from tests.simulation.checks.constraints import suits
from tests.simulation.checks.order import priority_of


def most_on_a_host(job):
    for _, operator, *value in job.get("constraints", ()):
        if operator in ("UNIQUE", "MAX_PER"):
            return int(value[0]) if value else 1
    return inf


class Spreading:
    """For `jobs` that take one cpu each, and that no hold may keep off an agent with room."""

    def __init__(self, world, jobs):
        self.world, self.jobs = world, jobs
        self.offers, self.rounds = {}, 0  # By id, each with the number of its round.
        self.answers = []  # Each agent's offers and the tasks put on them, yet to be judged.
        self.newly_queued, self.just_ended = set(), []  # In the last commit.

    def on_stored(self, changes):
        self.newly_queued = {
            run.id for before, run in changes if not (before and before.phase is Phase.QUEUED)
        }
        self.just_ended = [run for _, run in changes if run.launched and run.ended]

    def on_told(self, event):
        if isinstance(event, ev.Offered):
            self.offers |= {offer.id: (offer, self.rounds) for offer in event.offers}
            self.rounds += not event.more

    def on_sent(self, call):
        if isinstance(call, calls.Accept):
            self.answers.append((call.offers, call.launches))
        elif isinstance(call, calls.Decline):
            self.answers += [([self.offers[name][0]], []) for name in call.offer_ids]
        self.world.later(0, self._judge)

    def _judge(self):
        answers, self.answers = self.answers, []
        if len({self.offers[offers[-1].id][1] for offers, _ in answers}) != 1:
            return  # After a slow commit, the answers to several rounds leave together.
        launched = {offers[0].agent_id: tasks for offers, tasks in answers}
        left = {
            offers[0].agent_id: sum(offer.size.cpus for offer in offers)
            - sum(task.size.cpus for task in tasks)
            for offers, tasks in answers
        }
        for job in self.jobs.values():
            self._judge_job(job, launched, left)

    def _judge_job(self, job, launched, left):
        name, runs = job["name"], self.world.unended.values()
        placed = [run for run in runs if run.phase in PLACED]
        at_least = Counter(run.agent_id for run in placed if run.job == name and not run.stop)
        at_most = Counter(run.agent_id for run in placed + self.just_ended if run.job == name)
        suitable = [each.id for each in self.world.mesos.agents.values() if suits(job, each)]
        # The agents of this round that it could have had, and a task that should have given way.
        passers = {
            host: next((task for task in launched[host] if self._outranks(job, task)), None)
            for host in suitable
            if host in launched and at_most[host] < most_on_a_host(job)
        }
        if job.get("type") == "service":
            # It may wait for an emptier agent that was not on offer.
            awaited = min(
                (at_least[host] for host in suitable if host not in launched), default=inf
            )
            passers = {host: task for host, task in passers.items() if at_most[host] <= awaited}
            ours = [task for tasks in launched.values() for task in tasks if task.job == name]
            if self.newly_queued.isdisjoint(task.id for task in ours):
                roomy = [host for host, task in passers.items() if task or left[host] >= 1_000]
                for task in ours:
                    used = self.world.runs[task.id].agent_id
                    emptier = [host for host in roomy if at_most[host] + 1 < at_least[used]]
                    assert not emptier, f"{task.id} doubled up on {used}, and {emptier} had room"
        waiting = (run for run in runs if run.job == name and run.phase is Phase.QUEUED)
        if run := next((run for run in waiting if run.id not in self.newly_queued), None):
            for host, task in passers.items():
                assert not task, f"{task.id} took the room of {run.id} on {host}"

    def _outranks(self, job, task):
        return task.job in self.jobs and priority_of(job) > priority_of(self.jobs[task.job])
