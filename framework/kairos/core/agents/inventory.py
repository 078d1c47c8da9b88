"""Follows agents as they come and go, and draws the consequences for runs."""

from collections.abc import Iterable

from kairos.core.placement import fit, revives
from kairos.core.placement.homes import Homes
from kairos.core.placement.queue import Queue
from kairos.core.ports.events import Inventory, InventoryClosed, Offer
from kairos.core.runs import admission
from kairos.core.services import reconciler
from kairos.core.state.agent_table import Agent
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.core.state.timers import Alarm
from kairos.model.run import Outcome, Run, Timer

# A master that keeps its registry in memory cannot say that agents are still to return.
SETTLING = 20_000


def on_new_master(s: State) -> None:
    s.agents.settling = True
    _settled.set(s, s.now + SETTLING)


@Alarm
def _settled(s: State, _: str) -> None:
    s.agents.settling = False
    _drop_pins_to_absent_agents(s)
    review(s, [], shrunk=True)


def on_inventory(s: State, event: Inventory) -> None:
    agents = s.agents
    was_trusted = agents.trusted
    agents.listed, agents.closed, agents.current = True, "", not event.filling
    agents.frameworks = event.frameworks
    kept = {facts.id for facts in event.agents}
    gone = [each for each in agents if each not in kept] if event.whole else event.removed
    for agent in filter(None, map(agents.get, gone)):
        agents.remove(agent)
    shrunk = bool(gone) or any(each in agents for each in kept)
    changed = [agents.put(facts) for facts in event.agents]
    _drop_pins_to_absent_agents(s)
    review(s, changed, shrunk=shrunk or not was_trusted)


def on_closed(s: State, event: InventoryClosed) -> None:
    agents = s.agents
    newly = not agents.closed
    agents.listed, agents.closed, agents.frameworks = False, event.reason, None
    if newly:
        for agent in list(agents.values()):
            agents.remove(agent)
        if s.jobs.everywhere:
            revives.request(s, forced=s.settings.revive_for_new_jobs)
        review(s, [])


def learn(s: State, offers: Iterable[Offer]) -> None:
    """Without the master's list, offers are all that we know of agents."""
    agents = s.agents
    if not agents.listed and (
        new := [agents.learn(offer) for offer in offers if offer.agent_id not in agents]
    ):
        review(s, new)


def forget_agent(s: State, agent_id: str) -> None:
    """Nothing says when an agent known only from offers has left. Its next offer restores it."""
    agent = s.agents.get(agent_id)
    if agent and agent.total is None:
        s.agents.remove(agent)
    if agent_id not in s.agents and s.agents.closed:
        _drop_pins(s, agent_id, "is gone")


def check_pin(s: State, job: Job, run: Run) -> None:
    s.runs.set_timer(run, Timer.PIN_CHECK, s.now + s.settings.launch_timeout)
    admission.admit(s, job, run)  # The agent may have changed meanwhile.
    if run.pin not in s.runs.on_agent:
        forget_agent(s, run.pin)


def review(s: State, agents: list[Agent], *, shrunk: bool = False) -> None:
    """After these agents have appeared or changed, or others have gone if `shrunk`."""
    for agent in agents:
        if why := s.agents.barred(agent):
            _drop_pins(s, agent.id, f"is {why}")
    # A parked run stays parked while the list is in doubt: its agent would be news, if it came.
    doubtful = s.agents.listed and not s.agents.trusted
    for run in list(s.runs.unfit.values()):
        job, s.subject = s.jobs[run.job], run.job
        if not doubtful or s.of(Homes).has_holder(job.spec_of(run).shape):
            admission.admit(s, job, run)
    if shrunk and s.agents.trusted:
        _review_queue(s)
    reconciler.on_agents(s, agents)


def _review_queue(s: State) -> None:
    for shape, members in list(s.of(Queue).groups()):
        if s.settings.limits_nodes or not s.of(Homes).has_holder(shape):
            for run in list(members):
                job = s.jobs[run.job]
                if not run.pin and fit.judge(s, job.spec_of(run), job.instances):
                    admission.admit(s, job, run)


def _drop_pins_to_absent_agents(s: State) -> None:
    if s.agents.whole:
        for agent_id in [each for each in s.runs.pinned if each not in s.agents]:
            _drop_pins(s, agent_id, "is gone")


def _drop_pins(s: State, agent_id: str, why: str) -> None:
    for run in list(s.runs.pinned.get(agent_id, {}).values()):
        job = s.jobs[run.job]
        if job.spec.type.on_every_agent:
            s.runs.end(run, Outcome.CANCELLED, f"Its agent {why}.")
        else:
            admission.unpin(s, job, run)
