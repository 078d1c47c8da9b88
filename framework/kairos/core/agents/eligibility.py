"""Takes agents out of use: at an operator's word, for maintenance, or because jobs fail there."""

from kairos.core.placement import revives
from kairos.core.ports.calls import AnswerInverseOffer
from kairos.core.ports.events import InverseOffer
from kairos.core.runs import kills, retries
from kairos.core.state.agent_table import Agent
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.core.state.timers import Alarm
from kairos.model.errors import NotFound
from kairos.model.jobs.spec import JobType
from kairos.model.records import Cordon
from kairos.model.run import Outcome, Run, Stop

from . import inventory

DRAIN_DEADLINE = 3_600_000
_FAILURE_MEMORY = 600_000
_ASK_AGAIN = 10_000


def make_ineligible(s: State, hostname: str) -> None:
    """On a draining host, this calls the drain off and leaves it ineligible."""
    _cordon(s, hostname, 0)


def drain(s: State, hostname: str, deadline: int = DRAIN_DEADLINE) -> None:
    """Services move at once. Batch runs may finish until the deadline. System tasks go last."""
    _cordon(s, hostname, s.now + deadline)
    advance_drain(s, hostname)


def make_eligible(s: State, hostname: str) -> None:
    agents = _agents(s, hostname)
    if cordon := s.fleet.cordons.pop(hostname, None):
        s.erase(cordon)
    s.deadlines.cancel((Alarm.DRAIN, hostname))
    for agent in agents:
        agent.resting = False
        s.deadlines.cancel((Alarm.RESTED, agent.id))
    _reopen(s, agents)


def advance_drain(s: State, hostname: str) -> None:
    cordon = s.fleet.cordons.get(hostname)
    if not (cordon and cordon.drain_by):
        return
    tasks = [(run, _type(s, run)) for run in _tasks_on(s, hostname)]
    overdue = s.now >= cordon.drain_by
    only_system = all(kind is JobType.SYSTEM for _, kind in tasks)
    for run, kind in tasks:
        if overdue or only_system or kind is JobType.SERVICE:
            kills.stop(s, run, Stop.DRAIN)
    if not overdue:
        s.deadlines.set((Alarm.DRAIN, hostname), cordon.drain_by)


def on_inverse_offer(s: State, event: InverseOffer) -> None:
    """Mesos asks again when our filter ends, so a window that is called off needs no undoing."""
    window = event.window
    tasks = list(s.on_agent.get(event.agent_id, {}).values())
    early = window.start - s.settings.maintenance_lead - s.now
    over = window.end is not None and s.now >= window.end
    if early <= 0 and not over:
        for run in tasks:
            if _type(s, run) is JobType.SERVICE:
                kills.stop(s, run, Stop.DRAIN)
    agree = all(_type(s, run) is JobType.SYSTEM for run in tasks)
    longest = max(s.settings.decline_duration, _ASK_AGAIN)
    refuse = longest if over else min(max(early, _ASK_AGAIN), longest)
    s.out.calls.append(AnswerInverseOffer(event.offer_id, agree, refuse))


def on_ended(s: State, job: Job | None, run: Run) -> None:
    if run.hostname in s.fleet.cordons:
        advance_drain(s, run.hostname)
    agent = s.fleet.agents.get(run.agent_id)
    if agent is None or job is None:
        return
    if run.outcome is Outcome.SUCCEEDED:
        agent.failures = None
    elif run.outcome is Outcome.LOST:
        inventory.forget_agent(s, agent.id)
    # A job that fails wherever it goes says nothing about this agent.
    elif run.outcome is Outcome.FAILED and not (job.status.failing or retries.rejected(run)):
        _blame(s, agent, job.name)


def on_rested(s: State, agent_id: str) -> None:
    if agent := s.fleet.agents.get(agent_id):
        agent.resting = False
        _reopen(s, [agent])


def _blame(s: State, agent: Agent, name: str) -> None:
    policy, agents = s.settings, s.fleet.agents
    if not policy.rest_after_failures or agent.resting:
        return
    recent = {job: at for job, at in (agent.failures or {}).items() if at > s.now - _FAILURE_MEMORY}
    agent.failures = recent | {name: s.now}
    if len(agent.failures) < max(2, policy.rest_after_failures):
        return
    agent.failures = None
    if sum(other.resting for other in agents.values()) + 1 <= policy.rest_max_share * len(agents):
        agent.resting = True
        s.deadlines.set((Alarm.RESTED, agent.id), s.now + policy.rest_duration)
        inventory.review(s, [agent])


def _cordon(s: State, hostname: str, drain_by: int) -> None:
    agents = _agents(s, hostname)
    cordon = s.fleet.cordons.setdefault(hostname, Cordon(hostname, s.now))
    cordon.drain_by = drain_by
    s.save(cordon)
    inventory.review(s, agents)


def _reopen(s: State, agents: list[Agent]) -> None:
    inventory.review(s, agents)
    if s.queue:
        revives.request(s)  # We declined these agents for a long time.


def _agents(s: State, hostname: str) -> list[Agent]:
    fleet = s.fleet
    if fleet.trusted and hostname not in fleet.by_hostname and hostname not in fleet.cordons:
        raise NotFound(f"Agent '{hostname}' not found")
    return list(fleet.by_hostname.get(hostname, {}).values())


def _tasks_on(s: State, hostname: str) -> list[Run]:
    known = s.fleet.by_hostname.get(hostname)
    places = [s.on_agent.get(agent_id, {}) for agent_id in known] if known else s.on_agent.values()
    return [run for tasks in places for run in tasks.values() if run.hostname == hostname]


def _type(s: State, run: Run) -> JobType:
    job = s.job_of(run)
    return job.spec.type if job else JobType.BATCH
