"""Runs are launched in the order of a plain sorted list, and take turns. See docs/queue.md.

Kairos decides between commits. So a run is surely in its queue at a decision only if it was stored
as queued before that decision's commit, and still is after it.
"""

from collections import Counter, defaultdict

from kairos.core.ports import calls
from kairos.core.ports import events as ev
from kairos.model.resources import Size
from kairos.model.run import Phase
from tests.simulation.checks.constraints import spreads, suits

A_FEW = 2  # How often one job or team may go while another's run waits for its turn.


def size_of(job):
    return Size.of(job["cpus"], job["mem"], job["disk"])


def priority_of(job):
    return 50 if job.get("highPriority") else job.get("priority", 0)


def group_of(job):
    """The jobs of one group take turns, and so do the groups of one priority."""
    return priority_of(job), job.get("team")


class LaunchOrder:
    """No run is left waiting that would have fitted an offer had those behind it stayed out."""

    def __init__(self, world, jobs):
        self.world, self.jobs = world, jobs
        self.commits = 0
        self.queued_in = {}  # By run, the commit that queued it.
        self.offers = {}
        self.just_left = []  # Runs that the last commit took off the queue.
        self.passed_by = defaultdict(Counter)  # By job or group: who went while it waited.
        self.held = set()  # Agents that only a hold can explain, in the last commit.

    def on_stored(self, changes):
        self.commits += 1
        self.just_left = []
        self.held.clear()
        for before, run in changes:
            was_queued = before and before.phase is Phase.QUEUED
            if run.phase is Phase.QUEUED and not was_queued:
                self.queued_in[run.id] = self.commits
            elif run.phase is not Phase.QUEUED and (was_queued or run.phase is Phase.LAUNCHING):
                self.just_left.append(run)
                self.passed_by.pop(run.job, None)
                self.passed_by.pop(group_of(self.jobs[run.job]), None)

    def on_hang_up(self):
        self.passed_by.clear()  # Whose turn it is, is not stored.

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
        queued = [run for run in self.world.unended.values() if run.phase is Phase.QUEUED]
        left = _less(offered, launched)
        oldest = {}
        for run in queued:
            oldest.setdefault(run.job, run)
        for run in oldest.values():
            job = self.jobs[run.job]
            if self.queued_in[run.id] == self.commits or spreads(job) or not suits(job, agent):
                continue
            behind = [other for other in launched if self._ahead(run, other)]
            room = _less(offered, [other for other in launched if other not in behind])
            may_be_held = self._may_be_held(agent, left, run, queued)
            if room.holds(size_of(job)):
                fault = f"{run.id} was left waiting beside room on {agent.id}"
                fault = f"{behind[0].id} was launched ahead of {run.id}" if behind else fault
                assert may_be_held, fault
                self._count_hold(agent)
            elif not may_be_held:
                self._count_turns(run, offered, launched)

    def _ahead(self, run, other):
        ours, theirs = priority_of(self.jobs[run.job]), priority_of(self.jobs[other.job])
        if ours != theirs:
            return ours > theirs
        # The stored time alone would mislead after the clock was set.
        sooner = self.queued_in[run.id] < self.queued_in.get(other.id, self.commits)
        return run.job == other.job and sooner and run.queued < other.queued

    def _may_be_held(self, agent, left, run, queued):
        """Whether a larger run, of no lower priority, may be keeping this one off the agent."""
        world, ours = self.world, self.jobs[run.job]
        lowest = min(map(priority_of, self.jobs.values()))
        for other in (*queued, *self.just_left):
            job = self.jobs[other.job]
            overdue = world.jumps or world.wall - other.queued >= world.settings.hold_after
            if (
                (overdue or priority_of(job) > lowest)
                and priority_of(job) >= priority_of(ours)
                and not size_of(ours).holds(size_of(job))
                and not left.holds(size_of(job))
                and suits(job, agent)
            ):
                return True
        return False

    def _count_hold(self, agent):
        self.held.add(agent.id)
        # A hold ends when its run leaves the queue, and another may begin.
        most = max(1, len(self.world.mesos.agents) // 4) + len(self.just_left)
        assert len(self.held) <= most, f"too many agents are held: {sorted(self.held)}"

    def _count_turns(self, run, room, launched):
        job = self.jobs[run.job]
        ours = group_of(job)
        for other in launched:
            theirs = group_of(self.jobs[other.job])
            if room.holds(size_of(job)) and ours[0] == theirs[0]:
                waiter, passer = (run.job, other.job) if ours == theirs else (ours, theirs)
                served = [(each.job, group_of(self.jobs[each.job])) for each in self.just_left]
                if not any(waiter in each for each in served):
                    tally = self.passed_by[waiter]
                    tally[passer, run.job] += 1
                    assert tally[passer, run.job] <= A_FEW, f"{passer} took the turn of {waiter}"
            room = _less(room, [other])


def _less(room, runs):
    for run in runs:
        room = room.minus(Size(*run.size))
    return room
