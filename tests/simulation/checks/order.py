"""Runs are launched in the order of a plain sorted list. See docs/offers.md."""

from kairos.core.ports import calls
from kairos.core.ports import events as ev
from kairos.model.resources import Size
from kairos.model.run import Phase
from tests.simulation.checks.constraints import spreads, suits


def size_of(job):
    return Size.of(job["cpus"], job["mem"], job["disk"])


def priority_of(job):
    return 50 if job.get("highPriority") else 0


class LaunchOrder:
    """No run is left waiting that would have fitted an offer had those behind it stayed out.

    Kairos decides between commits. So a run is surely in its queue at a decision only if it was
    stored as queued before that decision's commit, and still is after it.
    """

    def __init__(self, world, jobs):
        self.world, self.jobs = world, jobs
        self.commits = 0
        self.queued_in = {}  # By run, the commit that queued it.
        self.offers = {}

    def on_stored(self, changes):
        self.commits += 1
        for before, run in changes:
            if run.phase is Phase.QUEUED and not (before and before.phase is Phase.QUEUED):
                self.queued_in[run.id] = self.commits

    def on_told(self, event):
        if isinstance(event, ev.Offered):
            self.offers |= {offer.id: offer for offer in event.offers}

    def on_sent(self, call):
        if isinstance(call, calls.Accept):
            self._judge(call.offers, [self.world.runs[task.id] for task in call.launches])
        elif isinstance(call, calls.Decline):
            for name in call.offer_ids:
                self._judge([self.offers[name]], [])

    def _judge(self, offers, launched):
        agent = self.world.mesos.agents[offers[0].agent_id]
        offered = Size(*map(sum, zip(*(offer.size for offer in offers), strict=True)))
        for run in self._left_waiting():
            job, room = self.jobs[run.job], offered
            behind = [other for other in launched if self._ahead(run, other)]
            for other in launched:
                if other not in behind:
                    room = room.minus(Size(*other.size))
            if room.holds(size_of(job)) and suits(job, agent) and not spreads(job):
                assert not behind, f"{behind[0].id} was launched ahead of {run.id}"
                raise AssertionError(f"{run.id} was left waiting beside room on {agent.id}")

    def _left_waiting(self):
        return [
            run
            for run in self.world.unended.values()
            if run.phase is Phase.QUEUED and self.queued_in[run.id] < self.commits
        ]

    def _ahead(self, run, other):
        ours, theirs = priority_of(self.jobs[run.job]), priority_of(self.jobs[other.job])
        if ours != theirs:
            return ours > theirs
        # The stored time alone would mislead after the clock was set.
        sooner = self.queued_in[run.id] < self.queued_in.get(other.id, self.commits)
        return sooner and run.queued < other.queued
