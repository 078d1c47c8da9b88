"""What Kairos says agrees with what happened. See docs/runs.md and docs/metrics.md."""

from collections import Counter, defaultdict

from kairos.core.ports import calls
from kairos.core.ports import events as ev
from kairos.model.run import PLACED, Outcome, Phase

FAILURES = (Outcome.FAILED, Outcome.LOST)


class Counters:
    """The cluster's counters, against the messages. They start afresh with each process."""

    def __init__(self, world):
        self.world, self.seen = world, Counter()

    def on_told(self, event):
        self.seen["offers_received"] += len(event.offers) if isinstance(event, ev.Offered) else 0
        self.seen["offers_rescinded"] += isinstance(event, ev.Rescinded)
        self.seen["revives"] += isinstance(event, ev.Revived)

    def on_sent(self, call):
        self.seen["suppresses"] += isinstance(call, calls.Suppress)
        if isinstance(call, calls.Accept):
            self.seen["launches"] += len(call.launches)
            self.seen["offers_used" if call.launches else "offers_declined"] += len(call.offers)
        elif isinstance(call, calls.Decline):
            self.seen["offers_declined"] += len(call.offer_ids)

    def on_hang_up(self):
        self.seen["hang-ups"] += 1  # What was decided just then is counted, and never sent.

    def judge(self):
        self.world.wait_for(self.world.quiet, 60_000, "Kairos never comes to rest")
        said = self.world.call("GetCluster").counters
        if not self.seen.pop("hang-ups", 0) and self.world.terms == 1:
            assert {name: said[name] for name in self.seen} == self.seen, f"{said} are miscounted"


def answers_match_the_store(world):
    """At a quiet moment: the lists of jobs and agents, and `why`, against the stored runs."""
    if not world.quiet():
        return
    runs, commits = list(world.unended.values()), world.commits
    jobs, agents = world.call("ListJobs").jobs, world.call("ListAgents").agents
    reasons = {job.name: world.call("ExplainJob", name=job.name).reasons for job in jobs}
    if not world.quiet() or world.commits != commits:
        return
    for agent in agents:
        phases = [run.phase for run in runs if run.agent_id == agent.id and run.phase in PLACED]
        state = "assigned" if set(phases) == {Phase.LAUNCHING} else "occupied"
        state = "disabled" if agent.eligibility != "eligible" else state if phases else "available"
        assert (agent.tasks, agent.state) == (len(phases), state), f"{agent} has {phases}"
    for job in jobs:
        own = [run for run in runs if run.job == job.name and run.serial > job.incarnation]
        placed = [run for run in own if run.phase in PLACED]
        assert job.running == len(placed), f"{job} has {len(placed)} tasks"
        codes = {reason.code for reason in reasons[job.name]}
        reachable = [run for run in placed if run.phase is not Phase.UNREACHABLE]
        truth = {
            "disabled": job.disabled,
            "unreachable": placed != reachable,
            "launching": any(run.phase is Phase.LAUNCHING and not run.stop for run in placed),
            "stopping": any(run.stop for run in reachable),
        }
        for code, holds in truth.items():
            assert (code in codes) == holds, f"why gives {reasons[job.name]} for {own}"
        assert codes, f"nothing explains {job.name}"


def retries_are_as_set(world, job):
    """For a batch job that was left alone: each failure is retried, after a wait, and no more."""
    chains = defaultdict(list)
    for run in world.runs_of(job["name"]):
        chains[run.origin, run.instance].append(run)
    for chain in chains.values():
        for run, follower in zip(chain, [*chain[1:], None], strict=True):
            failed = run.outcome in FAILURES
            again = run.attempt < job["retries"] if failed else run.outcome is Outcome.DROPPED
            assert bool(follower) == again, f"{run.id} was {run.outcome}, and then came {follower}"
            if follower:
                assert follower.attempt == run.attempt + failed, f"{follower.id} is miscounted"
                early = follower.queued < run.ended + world.settings.failure_retry
                assert not (failed and early) or world.jumps, f"{follower.id} came too soon"
