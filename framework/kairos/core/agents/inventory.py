"""Follows agents as they come and go, and draws the consequences for runs."""

from collections.abc import Iterable

from kairos.core.placement import fit, revives
from kairos.core.ports.events import Inventory, Offer
from kairos.core.runs import admission
from kairos.core.services import keepalive, rollouts
from kairos.core.state.agent_table import Agent
from kairos.core.state.tables import State
from kairos.core.state.timers import Alarm
from kairos.model.jobs.spec import JobType
from kairos.model.run import Outcome, Run

# A master that keeps its registry in memory cannot say that agents are still to return.
SETTLING = 20_000


def on_new_master(s: State) -> None:
    s.fleet.settling = True
    s.deadlines.set((Alarm.SETTLED, ""), s.now + SETTLING)


def on_settled(s: State) -> None:
    s.fleet.settling = False
    _drop_pins_to_absent_agents(s)
    review(s, [], shrunk=True)


def on_inventory(s: State, event: Inventory) -> None:
    fleet = s.fleet
    was_trusted = fleet.trusted
    fleet.listed, fleet.closed, fleet.current = True, "", not event.filling
    kept = {facts.id for facts in event.agents}
    gone = [each for each in fleet.agents if each not in kept] if event.whole else event.removed
    for agent_id in gone:
        if agent := fleet.agents.get(agent_id):
            fleet.remove(agent)
    changed, shrunk = [], bool(gone)
    for facts in event.agents:
        agent = Agent(facts.id, facts.hostname, facts.attributes, facts.total, facts.ports)
        agent.address, agent.active, agent.draining = facts.address, facts.active, facts.draining
        if old := fleet.agents.get(facts.id):
            agent.resting, agent.failures, agent.shared = old.resting, old.failures, old.shared
            agent.offered, agent.spare, agent.window = old.offered, old.spare, old.window
            fleet.remove(old)
            shrunk = True
        fleet.add(agent)
        changed.append(agent)
    _drop_pins_to_absent_agents(s)
    review(s, changed, shrunk=shrunk or not was_trusted)


def on_closed(s: State, reason: str) -> None:
    fleet = s.fleet
    newly = not fleet.closed
    fleet.listed, fleet.closed = False, reason
    if newly:
        for agent in list(fleet.agents.values()):
            fleet.remove(agent)
        if s.everywhere:
            revives.request(s, forced=s.settings.revive_for_new_jobs)
        review(s, [])


def learn(s: State, offers: Iterable[Offer]) -> None:
    """Without the master's list, offers are all that we know of agents."""
    fleet = s.fleet
    new = []
    for offer in () if fleet.listed else offers:
        if offer.agent_id not in fleet.agents:
            new.append(Agent(offer.agent_id, offer.hostname, offer.attributes, None))
            new[-1].address = offer.address
            fleet.add(new[-1])
    if new:
        review(s, new)


def forget_agent(s: State, agent_id: str) -> None:
    """Nothing says when an agent known only from offers has left. Its next offer restores it."""
    agent = s.fleet.agents.get(agent_id)
    if agent and agent.total is None:
        s.fleet.remove(agent)
    if agent_id not in s.fleet.agents and s.fleet.closed:
        _drop_pins(s, agent_id, "is gone")


def on_pin_deadline(s: State, run: Run) -> None:
    s.set_deadline(run, s.now + s.settings.launch_timeout)
    admission.admit(s, s.jobs[run.job], run)  # The agent may have changed meanwhile.
    if run.pin not in s.on_agent:
        forget_agent(s, run.pin)


def review(s: State, agents: Iterable[Agent], *, shrunk: bool = False) -> None:
    """After these agents have appeared or changed, or others have gone if `shrunk`."""
    fleet = s.fleet
    fleet.memo.clear()
    systems = [job for job in s.everywhere.values() if job.spec.type is JobType.SYSTEM]
    for agent in agents:
        if why := fleet.barred(agent):
            _drop_pins(s, agent.id, f"is {why}")
        for job in systems:
            keepalive.cover(s, job, agent)
    # A parked run stays parked while the list is in doubt: its agent would be news, if it came.
    doubtful = fleet.listed and not fleet.trusted
    for run in list(s.unfit.values()):
        job = s.jobs[run.job]
        if not doubtful or fleet.has_holder(job.spec_of(run).shape):
            admission.admit(s, job, run)
    if shrunk and fleet.trusted:
        _review_queue(s)
    for job in s.kept_alive.values():
        keepalive.reconsider(s, job)
        if job.rollout and job.rollout.skipped:
            rollouts.update(s, job)


def _review_queue(s: State) -> None:
    limited = s.settings.max_nodes is not None or s.settings.max_price is not None
    for shape, members in list(s.queue.groups()):
        if limited or not s.fleet.has_holder(shape):
            for run in list(members):
                job = s.jobs[run.job]
                if not run.pin and fit.judge(s, job.spec_of(run)):
                    admission.admit(s, job, run)


def _drop_pins_to_absent_agents(s: State) -> None:
    if s.fleet.whole:
        for agent_id in [each for each in s.pinned if each not in s.fleet.agents]:
            _drop_pins(s, agent_id, "is gone")


def _drop_pins(s: State, agent_id: str, why: str) -> None:
    for run in list(s.pinned.get(agent_id, {}).values()):
        job = s.jobs[run.job]
        if job.spec.type.on_every_agent:
            s.end(run, Outcome.CANCELLED, f"Its agent {why}.")
        else:
            admission.unpin(s, job, run)
