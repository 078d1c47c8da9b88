"""Keeps the number of instances: replaces ended runs, and adds and removes instances."""

import itertools
from collections import Counter

from kairos.core.placement import filters
from kairos.core.placement.homes import Homes
from kairos.core.runs import admission, retries
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.jobs.spec import JobType
from kairos.model.run import WAITING, Phase, Run, Stop, Trigger

from . import moves
from .instances import WHOLE_JOB, Service

_UNWANTED = "The job no longer needs this instance."


def wanted(job: Job) -> int:
    """Of a service."""
    return job.instances if job.enabled else 0


def plan(s: State, service: Service) -> None:
    """After the job has changed. `carry_out` does the work, a little at a time."""
    job = service.job
    service.missing, service.surplus = None, []
    if job.spec.type is JobType.SYSTEM:
        service.uncovered = dict.fromkeys([*service.newest, *s.agents, WHOLE_JOB])
    elif service.count > wanted(job):
        count = wanted(job)
        service.surplus = _best_first(service)[count:] if count else list(service.newest)
    else:
        service.missing = map(str, itertools.count())


def carry_out(s: State, service: Service, budget: int) -> int:
    """Says how many instances it added or removed."""
    job, done = service.job, 0
    while service.uncovered and done < budget:
        # Many at a time, since a dict finds its first key only after all that were deleted.
        for agent_id in list(itertools.islice(service.uncovered, budget - done)):
            del service.uncovered[agent_id]
            done += _cover(s, service, agent_id)
    count = wanted(job)
    while service.surplus and done < budget:
        instance = service.surplus.pop()
        if service.count > count:
            done += _remove(s, service, instance, _UNWANTED)
    while service.missing and done < budget:
        # A retiring instance counts: if it is wanted again, `replace` refills it when it has ended.
        if len(service.newest) >= count or job.status.unsatisfiable:
            service.missing = None
        elif (instance := next(service.missing)) not in service.newest:
            _add(s, service, instance)
            done += 1
            if instance not in service.newest:  # It can never fit, so neither can the others.
                service.missing = None
    return done


def replace(s: State, service: Service, old: Run) -> None:
    """After a run has ended."""
    job, instance = service.job, old.instance
    if other := service.newest.get(instance):
        # An extra task that failed is tried again, for as long as the old one has to go.
        extra = other.serial < old.serial and instance in service.batch and not other.stop
        if not (extra and old.stop is not Stop.UNWANTED and moves.due(s, service, other)):
            return
        if job.spec_of(old) is not moves.spec_for(service, instance, other):
            return
    elif job.spec.type is JobType.SYSTEM:
        shape = moves.spec_for(service, instance, old).shape
        stays = job.enabled and instance != WHOLE_JOB and not _is_being_left(s, service, instance)
        if not (stays and s.of(Homes).takes_back(old, shape)):
            service.uncovered[WHOLE_JOB] = None
            return
    elif service.count >= wanted(job):
        return
    # An instance that was given up and is wanted again is a new one, with no failures behind it.
    attempt = 0 if old.stop is Stop.UNWANTED else old.attempt + (old.outcome in retries.FAILURES)
    retries.replace(s, job, old, moves.successor(s, service, old, attempt))


def _is_being_left(s: State, service: Service, agent_id: str) -> bool:
    """The stable version must not return where the update under way would stop it again."""
    agent = s.agents.get(agent_id)
    return bool(agent and service.updating and not service.job.spec.shape.admits(agent.attributes))


def _add(s: State, service: Service, instance: str, pin: str = "") -> None:
    run = admission.make(s, service.job, Trigger.KEEP_ALIVE, s.now, instance)
    run.version, run.pin = moves.version_for(service, instance, None), pin
    admission.start(s, service.job, run)


def _remove(s: State, service: Service, instance: str, message: str) -> bool:
    runs = service.runs_of(instance)
    for run in runs:
        admission.withdraw(s, run, Stop.UNWANTED, message)
    return bool(runs)


def _cover(s: State, service: Service, agent_id: str) -> bool:
    """Brings a system job into line on one agent. Says whether that took a start or a stop."""
    job, run, agent = service.job, service.newest.get(agent_id), s.agents.get(agent_id)
    if not job.enabled:
        return _remove(s, service, agent_id, _UNWANTED)
    if run is None and agent_id == WHOLE_JOB:
        # With no instance at all, one run stands for the job, and says why it has no agent.
        if service.newest or job.status.unsatisfiable:
            return False
        _add(s, service, WHOLE_JOB)
        return True
    if agent is None:
        return False
    if run is None:
        shape = moves.spec_for(service, agent_id, None).shape
        if _is_being_left(s, service, agent_id) or not s.of(Homes).takes(agent_id, shape):
            return False
        if stand_in := service.newest.get(WHOLE_JOB):
            s.runs.discard(stand_in)
        _add(s, service, agent_id, pin=agent_id)
        return True
    # A task goes by its own version's constraints. Another version's reach it in a batch.
    shape = job.spec_of(run).shape
    if run.phase in WAITING:
        suits = filters.could_hold(agent, shape)
    else:
        suits = bool(s.agents.barred(agent)) or shape.admits(agent.attributes)
    return not suits and _remove(s, service, agent_id, "The agent no longer suits the job.")


def _best_first(service: Service) -> list[str]:
    """In the order in which they are worth keeping."""
    job = service.job
    right = job.spec_at(service.desired.stable) if service.desired.degraded else job.spec
    ranked = []
    for instance in service.newest.keys() - service.retiring.keys():
        runs = service.runs_of(instance)
        run = next((each for each in runs if job.serves(each)), runs[-1])
        down = run.phase is not Phase.RUNNING or bool(run.stop)
        # A task that is still warming up may yet turn out to be of a bad version.
        untried = instance in service.warming and run is runs[-1]
        rank = down, not job.serves(run), untried, instance in service.leaving
        ranked.append(((*rank, job.spec_of(run) is not right), int(instance), run))
    ranked.sort(key=lambda each: each[:2])
    # Among equals the first task on each agent comes before any second one, and then likewise in
    # each group. So whatever is cut from the end, what is left is spread.
    for places in (lambda run: [run.agent_id], lambda run: run.spread):
        seen: Counter[object] = Counter()
        depths = {}
        for _, number, run in ranked:
            depths[number] = max((seen[place] for place in places(run)), default=0)
            seen.update(places(run))
        ranked.sort(key=lambda each: (each[0], depths[each[1]]))
    return [run.instance for _, _, run in ranked]
