"""Replaces one instance's run by choice, and never in a way that `update` does not allow.

Start-first gives the instance a second run, and stops the old one once the new one is steady.
Stop-first stops the old run, and its successor is made when it has ended, as after a crash.
"""

from enum import StrEnum

from kairos.core.placement.homes import Homes
from kairos.core.placement.spread import Spread
from kairos.core.runs import admission, kills
from kairos.core.runs.reconciliation import Reconciliation, is_current
from kairos.core.state.tables import State, View
from kairos.model.jobs.batches import batch_size
from kairos.model.jobs.fields import UpdateOrder
from kairos.model.jobs.spec import JobType, Spec
from kairos.model.resources import Size
from kairos.model.run import WAITING, Phase, Run, Stop

from .desired import RolloutKind
from .instances import Service, count, must_leave
from .vacancies import Vacancies


class Stall(StrEnum):
    """Why a move cannot begin."""

    NONE = ""
    NO_ROOM = "No agent has room for a replacement."
    TOO_FEW = "Stopping a task would leave more instances down than the batch size allows."


def version_for(service: Service, instance: str, old: Run | None) -> int:
    """What the instance's next run is to be, if it follows `old`."""
    job, stable, progress = service.job, service.desired.stable, service.progress
    if progress and progress.updating and (instance in service.batch or progress.extending):
        return job.version
    if not stable or job.spec_at(stable) is job.spec:
        return job.version
    if old and not job.outdated(old) and not job.spec.fields.update.revert:
        return job.version
    return stable


def spec_for(service: Service, instance: str, old: Run | None) -> Spec:
    return service.job.spec_at(version_for(service, instance, old))


def due(s: View, service: Service, run: Run) -> Stop:
    """Why the run is to be replaced, if it is."""
    job, desired = service.job, service.desired
    if must_leave(s, job, run):
        return Stop.DRAIN
    if service.is_old(run):
        restart = service.progress and service.progress.rollout.kind is RolloutKind.RESTART
        return Stop.RESTART if restart else Stop.RESCHEDULE
    strayed = desired.reverting and job.spec_of(run) is not job.spec_at(desired.stable)
    return Stop.RESCHEDULE if strayed or run.id == service.crowding else Stop.NONE


def size_of_batch(service: Service) -> int:
    if service.progress and not service.progress.updating:
        return service.progress.rollout.batch_size
    return batch_size(service.job.spec.fields.update.batch_size, max(1, service.count))


def allowance(s: View, service: Service) -> int:
    """How many serving tasks may now be stopped before their replacements serve.

    An instance counts as down whatever the cause, and also while we cannot be sure that it is up.
    """
    job = service.job
    unheard = s.of(Reconciliation).unheard

    def up(run: Run) -> bool:
        return job.serves(run) and run.id not in unheard

    wanted_again = min(len(service.retiring), max(0, job.instances - service.count))
    down = len(service.unready) + len(service.warming) + wanted_again
    down -= sum(not service.steady(each) and up(run) for each, run in service.previous.items())
    if unheard:
        newest = service.newest.items()
        down += sum(service.steady(each) and run.id in unheard for each, run in newest)
    return size_of_batch(service) - down


class Beginning:
    """Begins the moves of one batch."""

    def __init__(self, s: State, service: Service) -> None:
        self._s, self._service = s, service
        self.vacancies = Vacancies(s)
        self._extras = 0
        self._allowance: int | None = None

    def begin(self, run: Run, why: Stop) -> Stall:
        """`run` is the instance's newest, and `why` says why it is due."""
        s, service, instance = self._s, self._service, run.instance
        service.batch[instance] = None
        if run.phase in WAITING or run.stop or instance in service.previous:
            service.unattended[instance] = None
            return Stall.NONE  # `attend` takes it from here.
        spec = spec_for(service, instance, run)
        if service.job.spec.type is not JobType.SERVICE:
            agent = s.agents.get(run.agent_id)
            unwanted = (
                spec.type is JobType.SYSTEM and agent and not spec.shape.admits(agent.attributes)
            )
            kills.stop(s, run, Stop.UNWANTED if unwanted else why)
            return Stall.NONE
        s.of(Spread).set_outgoing(run, True)
        stall = self._replace(run, spec, why)
        if stall:
            s.of(Spread).set_outgoing(run, False)
            del service.batch[instance]
        return stall

    def _replace(self, old: Run, spec: Spec, why: Stop) -> Stall:
        s, service, job = self._s, self._service, self._service.job
        in_place = why is Stop.RESTART
        starts_first = old.started and order(service, spec) is UpdateOrder.START_FIRST
        if starts_first:
            room = self.vacancies.claim(spec.shape, old, beside=True, in_place=in_place)
            if room or not s.agents.trusted:
                self._extras += 1
                new = successor(s, service, old, 0)
                new.pin = old.agent_id if in_place else ""
                admission.start(s, job, new)
                return Stall.NONE
            if self._extras:  # Their old tasks will leave room for the next batch.
                return Stall.NO_ROOM
        cost = 0
        if job.serves(old):
            if self._allowance is None:
                self._allowance = allowance(s, service)
            # Otherwise it counts as down already.
            cost = service.steady(old.instance) and is_current(s, old)
            if self._allowance < cost:
                homeless = s.agents.trusted and not s.of(Homes).has_home(spec.shape)
                return Stall.NO_ROOM if homeless else Stall.TOO_FEW
        # Without the master's list we may never have seen its agent, which can take it back.
        unlisted = s.agents.closed and old.agent_id not in s.agents and why is not Stop.DRAIN
        if not (unlisted or self.vacancies.claim(spec.shape, old, beside=False, in_place=in_place)):
            return Stall.NO_ROOM
        if self._allowance is not None:
            self._allowance -= cost
        if starts_first:
            fall_back(s, service, old)
        else:
            kills.stop(s, old, why)
        return Stall.NONE


def order(service: Service, spec: Spec) -> UpdateOrder:
    """The stable version may have volumes that the target lacks, so both have a say."""
    own = spec.fields.update.order
    return own if own == service.job.spec.fields.update.order else UpdateOrder.STOP_FIRST


def successor(s: State, service: Service, old: Run, attempt: int) -> Run:
    """Failures of another version do not count against this one."""
    job, version = service.job, version_for(service, old.instance, old)
    same = job.spec_at(version) is job.spec_of(old)
    new = admission.successor(s, job, old, attempt if same else 0, due=s.now)
    new.version = version
    return new


def attend(s: State, service: Service, instance: str) -> bool:
    """Takes an instance's move a step further. Says whether that stopped a run."""
    job, new, old = service.job, service.newest[instance], service.previous.get(instance)
    if new.stop:
        return False
    if old is None or old.stop:
        waits = new.phase in WAITING and job.spec.type.kept_alive
        if waits and job.spec_of(new) is not spec_for(service, instance, new):
            admission.withdraw(s, new, Stop.UNWANTED, "Another version took its place.")
            return True
        if old is None:
            over = not waits and instance in service.batch
        else:  # An unreachable one may never be heard of.
            over = old.phase is Phase.UNREACHABLE and not due(s, service, new)
        if over:
            _end_move(s, service, new)
        return False
    if not s.link.subscribed:
        return False
    why = due(s, service, old)
    wanted = why and job.spec_of(new) is spec_for(service, instance, old)
    if service.steady(instance) and (wanted or not job.serves(old)):
        if not is_current(s, new):
            return False
        kills.stop(s, old, why or Stop.RESCHEDULE)
    elif not wanted and ((job.serves(old) and is_current(s, old)) or not job.serves(new)):
        admission.withdraw(s, new, Stop.UNWANTED, "The task that it was to replace stays.")
    else:
        return False
    return True


def would_make_room(s: View, service: Service, old: Run, new: Run) -> bool:
    """Whether `new`, for which no offer has come, could have the room that `old` holds."""
    agent, shape = s.agents.get(old.agent_id), service.job.spec_of(new).shape
    if must_leave(s, service.job, old) or (agent and not s.of(Homes).takes(agent.id, shape)):
        return False
    return Size(*old.size).plus(agent.spare if agent else Size()).holds(shape.size)


def fall_back(s: State, service: Service, old: Run) -> None:
    said = "There was no room for an extra task, so it fell back to stop-first."
    kills.stop(s, old, due(s, service, old))
    s.runs.edit(old).message = said
    if service.progress:
        service.progress.fell_back = said


def _end_move(s: State, service: Service, run: Run) -> None:
    """A run that is itself due, as when its agent was drained meanwhile, awaits a later batch."""
    instance = run.instance
    if service.steady(instance) or due(s, service, run):
        service.batch.pop(instance, None)
        if service.progress:
            count(service, service.progress, instance)
