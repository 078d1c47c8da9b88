"""Takes agents out of use: at an operator's word, for maintenance, or because jobs fail there."""

from kairos.core.placement import revives, room
from kairos.core.placement.queue import Queue
from kairos.core.ports.calls import AnswerInverseOffer
from kairos.core.ports.events import InverseOffer
from kairos.core.runs import kills
from kairos.core.services import reconciler, vacancies
from kairos.core.state.agent_table import Agent
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.core.state.timers import Alarm
from kairos.model.errors import NotFound
from kairos.model.jobs.spec import JobType
from kairos.model.run import Outcome, Run, Stop

from . import inventory

DRAIN_DEADLINE = 3_600_000
_FAILURE_MEMORY = 600_000
_ASK_AGAIN = 10_000


def make_ineligible(s: State, hostname: str) -> None:
    """On a draining host, this calls the drain off and leaves it ineligible."""
    _cordon(s, hostname, 0)


def drain(s: State, hostname: str, deadline: int = DRAIN_DEADLINE) -> list[str]:
    """Services move in batches, batch runs may finish, and system tasks go last. Gives warnings."""
    _cordon(s, hostname, s.now + deadline)
    advance_drain(s, hostname)
    return [
        f"Service '{name}' has a task here for which no other agent has room. "
        "It stays until there is room, or is stopped at the deadline."
        for name in vacancies.stranded(s, _tasks_on(s, hostname))
    ]


def make_eligible(s: State, hostname: str) -> None:
    agents = _agents(s, hostname)
    s.agents.uncordon(hostname)
    reconciler.on_moving(s, _tasks_on(s, hostname))
    _drain_deadline.cancel(s, hostname)
    for agent in agents:
        s.agents.set_resting(agent, False)
        rest_over.cancel(s, agent.id)
    _reopen(s, agents)


def on_start(s: State) -> None:
    busy = {run.hostname for run in s.runs.values()}
    for cordon in s.agents.cordons.values():
        if cordon.drain_by and cordon.hostname in busy:
            _drain_deadline.set(s, cordon.drain_by, cordon.hostname)


def advance_drain(s: State, hostname: str) -> None:
    cordon = s.agents.cordons.get(hostname)
    if not (cordon and cordon.drain_by):
        return
    tasks, overdue = _tasks_on(s, hostname), s.now >= cordon.drain_by
    if overdue or all(_type(s, run) is JobType.SYSTEM for run in tasks):
        for run in tasks:
            kills.stop(s, run, Stop.DRAIN)
    if not overdue:
        _drain_deadline.set(s, cordon.drain_by, hostname)


_drain_deadline = Alarm(advance_drain)


def on_inverse_offer(s: State, event: InverseOffer) -> None:
    """Mesos asks again when our filter ends. Only its silence shows that a window is called off."""
    window = event.window
    tasks = list(s.runs.on_agent.get(event.agent_id, {}).values())
    early = room.leeway(s, window)
    if early <= 0:
        _vacate(s, event.agent_id, True)
        _window_lapsed.set(s, s.now + 3 * _ASK_AGAIN, event.agent_id)
        for run in tasks if s.now >= window.start else ():
            if _type(s, run) is JobType.SERVICE:
                kills.stop(s, run, Stop.DRAIN)
    agree = all(_type(s, run) is JobType.SYSTEM for run in tasks)
    refuse = int(max(min(early, s.settings.decline_duration), _ASK_AGAIN))
    s.out.calls.append(AnswerInverseOffer(event.offer_id, agree, refuse))


@Alarm
def _window_lapsed(s: State, agent_id: str) -> None:
    _vacate(s, agent_id, False)


def _vacate(s: State, agent_id: str, vacating: bool) -> None:
    s.agents.set_vacating(agent_id, vacating)
    reconciler.on_moving(s, s.runs.on_agent.get(agent_id, {}).values())


def on_ended(s: State, job: Job | None, run: Run) -> None:
    if run.hostname in s.agents.cordons:
        advance_drain(s, run.hostname)
    agent = s.agents.get(run.agent_id)
    if agent is None or job is None:
        return
    if run.outcome is Outcome.SUCCEEDED:
        agent.failures = None
    elif run.outcome is Outcome.LOST:
        inventory.forget_agent(s, agent.id)
    # A job that fails wherever it goes says nothing about this agent.
    elif run.outcome is Outcome.FAILED and not (_keeps_failing(job) or run.rejected):
        _blame(s, agent, job.name)


@Alarm
def rest_over(s: State, agent_id: str) -> None:
    if agent := s.agents.get(agent_id):
        s.agents.set_resting(agent, False)
        _reopen(s, [agent])


def _keeps_failing(job: Job) -> bool:
    status = job.status
    return status.failing if job.spec.type.kept_alive else status.last_error > status.last_success


def _blame(s: State, agent: Agent, name: str) -> None:
    settings, agents = s.settings, s.agents
    if not settings.rest_after_failures or agent.resting:
        return
    recent = {job: at for job, at in (agent.failures or {}).items() if at > s.now - _FAILURE_MEMORY}
    agent.failures = recent | {name: s.now}
    if len(agent.failures) < max(2, settings.rest_after_failures):
        return
    agent.failures = None
    if sum(other.resting for other in agents.values()) + 1 <= settings.rest_max_share * len(agents):
        s.agents.set_resting(agent, True)
        rest_over.set(s, s.now + settings.rest_duration, agent.id)
        inventory.review(s, [agent])


def _cordon(s: State, hostname: str, drain_by: int) -> None:
    agents = _agents(s, hostname)
    s.agents.cordon(hostname, drain_by)
    reconciler.on_moving(s, _tasks_on(s, hostname))
    inventory.review(s, agents)


def _reopen(s: State, agents: list[Agent]) -> None:
    inventory.review(s, agents)
    if s.of(Queue):
        revives.request(s)  # We declined these agents for a long time.


def _agents(s: State, hostname: str) -> list[Agent]:
    agents = s.agents
    # The master does not list an unreachable agent, but our tasks there show that it exists.
    known = hostname in agents.by_hostname or hostname in agents.cordons or _tasks_on(s, hostname)
    if agents.trusted and not known:
        raise NotFound(f"Agent '{hostname}' not found")
    return list(agents.by_hostname.get(hostname, {}).values())


def _tasks_on(s: State, hostname: str) -> list[Run]:
    on_agent, known = s.runs.on_agent, s.agents.by_hostname.get(hostname)
    places = [on_agent.get(agent_id, {}) for agent_id in known or on_agent]
    return [run for tasks in places for run in tasks.values() if run.hostname == hostname]


def _type(s: State, run: Run) -> JobType:
    job = s.jobs.of(run)
    return job.spec.type if job else JobType.BATCH
