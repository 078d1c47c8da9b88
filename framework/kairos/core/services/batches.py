"""Chooses the instances that move together, and keeps a rollout's clock."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

from kairos.core.placement import revives, spread
from kairos.core.runs.reconciliation import is_current
from kairos.core.state.tables import State
from kairos.core.state.timers import Alarm
from kairos.model.jobs.spec import JobType
from kairos.model.run import PLACED, WAITING, Phase, Run
from kairos.model.time.durations import format_duration

from . import moves, rollouts, scaling
from .desired import Desires, RolloutKind, RolloutPhase, Rollouts
from .instances import WHOLE_JOB, Progress, Service, Services
from .moves import Stall

# Nothing tells us that room has come free, and looking for it visits every agent.
_RETRY = {Stall.NO_ROOM: 5_000, Stall.TOO_FEW: 1_000}
_ASK_AGAIN = 1_000
_LOOK_AGAIN = 60_000


def advance(s: State, service: Service, budget: int) -> int:
    """Begins the next batch once the last is over. Says how many moves it began."""
    if service.moving and not (service.batch or service.picked):
        _rest(s, service)
    if not (service.batch or service.picked or service.stalled):
        service.picked = _pick(s, service)[::-1]
    begun, stall = 0, Stall.NONE
    beginning = moves.Beginning(s, service) if service.picked else None
    while beginning and service.picked and begun < budget:
        if len(service.batch) >= service.quota:
            service.picked = []
            break
        instance = service.picked.pop()
        run, previous = service.newest.get(instance), service.previous.get(instance)
        if run is None:
            continue
        why = moves.due(s, service, run)
        if not (why or (previous and moves.due(s, service, previous))):
            continue
        serial = s.serial
        if refusal := beginning.begin(run, why):
            stall = refusal
            continue
        if not service.moving and service.progress:
            s.of(Rollouts).edit(service.progress.rollout).batch_from = serial
            set_deadline(s, service.progress, s.now + service.progress.rollout.timeout)
        service.moving = True
        begun += 1
    if begun:
        _watch_extras(s, service)
    elif stall and not service.batch:
        service.stalled, service.crowding = stall, ""
        if service.leaving:  # The next try begins with another, whose rack may have room.
            first = next(iter(service.leaving))
            service.leaving[first] = service.leaving.pop(first)
        _retry.set(s, s.now + _RETRY[stall], service.job.name)
        # Without the master's list, only offers can show us the other agents.
        unsure = beginning and (beginning.vacancies.met_window or s.agents.closed)
        if unsure and _asked_for_offers.due(s) is None:
            revives.request(s, forced=s.settings.revive_for_new_jobs)
            _asked_for_offers.set(s, s.now + _LOOK_AGAIN)
    if progress := service.progress:
        _conclude(s, service, progress)
    return begun


def on_subscribed(s: State, service: Service) -> None:
    """Nothing could move while Mesos or Kairos was away, so a batch gets its time afresh."""
    service.unattended.update(dict.fromkeys([*service.batch, *service.previous]))
    service.stalled = ""
    _watch_extras(s, service)
    if progress := service.progress:
        resting = service.rested > s.now and not service.batch
        set_deadline(s, progress, service.rested if resting else s.now + progress.rollout.timeout)


def set_deadline(s: State, progress: Progress, deadline: int) -> None:
    s.of(Rollouts).edit(progress.rollout).deadline = deadline
    _on_deadline.set(s, deadline, progress.rollout.job)


def _rest(s: State, service: Service) -> None:
    progress, service.moving, service.crowding = service.progress, False, ""
    wait = progress.rollout.batch_wait if progress else service.job.spec.fields.update.batch_wait
    service.rested = s.now + wait
    if wait:
        _retry.set(s, service.rested, service.job.name)
    if progress:
        s.of(Rollouts).edit(progress.rollout).batch_from = s.serial
        resting = wait and progress.remaining
        set_deadline(s, progress, service.rested if resting else s.now + progress.rollout.timeout)


def _pick(s: State, service: Service) -> list[str]:
    """Instances that are down come first: moving them costs nothing, and may bring them up."""
    progress = service.progress
    if _awaits_agents(s, service):
        return []
    updating = progress and progress.updating and (progress.remaining or _is_down(service))
    if (updating or _lacks_a_trial(service)) and (why := rollouts.misfit(s, service)):
        rollouts.give_up(s, service, RolloutPhase.BLOCKED, why, resumes=True)
        return []
    # A drain has a deadline of its own, and cannot sit out the long wait that a restart may have.
    resting = s.now < service.rested
    if resting and not (progress and service.leaving):
        return []
    if progress:
        todo: Iterable[str] = () if resting else progress.remaining
    elif service.desired.reverting:
        todo = _strays(s, service)
    else:
        todo = () if service.leaving else _crowding(s, service)
    if not (todo or service.leaving):
        return []

    down = [each for each in service.unready if each in todo]
    skipped: dict[str, str] = {}
    picked = dict.fromkeys(
        _unhindered(s, service, (each for each in down if _hopeless(service, each)), skipped)
    )
    # A system job's run that waits for room on its agent would hold up the others.
    queued = {
        each for each in down if _waits_for_its_agent(s, service, each) and each not in picked
    }
    size = moves.size_of_batch(service)
    service.quota = max(size, len(picked))
    # Those that must leave may have nowhere to go, so others are picked to stand in for them.
    for group in (service.leaving, down, todo):
        rest = (each for each in group if each not in queued and each not in picked)
        picked.update(dict.fromkeys(list(islice(_unhindered(s, service, rest, skipped), size))))
    if progress:
        progress.skipped.update(skipped)
        for instance in skipped:
            del progress.remaining[instance]
    return list(picked)


def _awaits_agents(s: State, service: Service) -> bool:
    """A system job's tasks stop first, so its update must know that the target fits somewhere."""
    doubt = not (s.agents.whole or s.agents.closed)
    return doubt and service.updating and service.job.spec.type is JobType.SYSTEM


def _hopeless(service: Service, instance: str) -> bool:
    """It is down, and not just starting. All such instances join the batch, whatever its size."""
    run = service.newest[instance]
    if any(service.job.serves(each) for each in service.runs_of(instance)):
        return False
    failing = run.attempt or run.healthy is False or run.phase is Phase.UNFIT
    return bool(failing or (service.job.spec.type.kept_alive and not service.desired.stable))


def _waits_for_its_agent(s: State, service: Service, instance: str) -> bool:
    """Not so the successor of a task that has just ended, which should soon have its room."""
    run = service.newest[instance]
    if service.job.spec.type is not JobType.SYSTEM or run.phase not in WAITING:
        return False
    return run.serial == run.origin or s.now - run.due >= _patience(s)


def _unhindered(
    s: State, service: Service, instances: Iterable[str], skipped: dict[str, str]
) -> Iterator[str]:
    progress = service.progress
    for instance in instances:
        run, why = service.newest[instance], ""
        if progress and instance in progress.remaining and instance not in service.leaving:
            why, blamed = rollouts.obstacle(s, service.job, progress.rollout.kind, run)
            if blamed:
                progress.spoilt = "Some agents have no room for the new version."
        elif service.job.spec.type is JobType.SYSTEM:
            why = rollouts.obstacle(s, service.job, RolloutKind.RESTART, run)[0]
        if why:
            skipped[instance] = f"{run.hostname}: {why}"
        else:
            yield instance


def _strays(s: State, service: Service) -> dict[str, None]:
    job, desired = service.job, service.desired
    stable = job.spec_at(desired.stable)
    found = [run for run in job.runs.values() if job.spec_of(run) is not stable]
    if not found:
        s.of(Desires).edit(desired).reverting = False
    return dict.fromkeys(run.instance for run in found if not run.stop)


def _crowding(s: State, service: Service) -> list[str]:
    """One task at a time, since only its landing shows which group is then the fullest."""
    if not service.desired.rebalance or service.unready or service.warming or service.retiring:
        return []
    group = spread.overfull(s, service.job.spec_at(service.desired.stable).shape)
    runs = (run for run in reversed(service.newest.values()) if group in run.spread)
    if group and (run := next(runs, None)):
        service.crowding = run.id
        return [run.instance]
    if s.agents.whole or s.agents.closed:
        s.of(Desires).edit(service.desired).rebalance = False
    return []


def _conclude(s: State, service: Service, progress: Progress) -> None:
    rollouts.record(s, progress)
    if _on_deadline.due(s, progress.rollout.job) != progress.rollout.deadline:
        _on_deadline.set(s, max(s.now, progress.rollout.deadline), progress.rollout.job)
    if service.batch or service.changed:
        return
    if not all(_waits_for_its_agent(s, service, each) for each in progress.remaining):
        return
    if service.job.spec.type.kept_alive and any(_unproven(service, progress)):
        return
    progress.remaining.clear()  # They are no tasks, and get the target once it is stable.
    if progress.spoilt:
        rollouts.give_up(s, service, RolloutPhase.BLOCKED, progress.spoilt, resumes=True)
    elif _lacks_a_trial(service):
        _seek_a_trial(s, service, progress)
    else:
        rollouts.succeed(s, service)


def _seek_a_trial(s: State, service: Service, progress: Progress) -> None:
    """If none comes by the deadline, the stable version returns to the agents that it has left."""
    job, tasks = service.job, map(service.newest.__getitem__, progress.skipped)
    back = [run for run in tasks if not rollouts.obstacle(s, job, RolloutKind.UPDATE, run)[0]]
    if back:
        for run in back:
            del progress.skipped[run.instance]
            s.of(Services).touch(run)
    elif not progress.extending:
        progress.extending = True
        set_deadline(s, progress, s.now + progress.rollout.timeout)
        s.of(Services).review(service, service.unready)
        scaling.plan(s, service)
    elif (s.agents.whole or progress.skipped) and not rollouts.has_left_agents(s, service):
        rollouts.succeed(s, service)  # No agent in use could run either version.


def _lacks_a_trial(service: Service) -> bool:
    """A system job's tasks try the target on their own agents, of which it may suit none."""
    job = service.job
    return service.updating and job.spec.type is JobType.SYSTEM and not rollouts.is_tried(job)


def _unproven(service: Service, progress: Progress) -> Iterator[Run]:
    """The tasks that stand between a rollout and its end, once it has nothing left to replace."""
    untried = progress.updating and _is_down(service)
    if progress.extending:  # The tasks that it skipped may be serving.
        untried = service.serving == sum(each not in service.unready for each in service.outdated)
    for instance in chain(service.warming, service.unready):
        run = service.newest[instance]
        lost = run.phase is Phase.UNREACHABLE and service.job.spec.type is JobType.SYSTEM
        awaited = untried and instance != WHOLE_JOB and not service.is_old(run)
        counts = run.phase in PLACED or awaited or _is_looping_on_target(service, run)
        if counts and instance not in progress.skipped and not lost:
            yield run


def _is_down(service: Service) -> bool:
    """Its waiting runs may take the target with no move, and that proves nothing about it."""
    return bool(service.job.instances) and not service.serving


def _is_looping_on_target(service: Service, run: Run) -> bool:
    """An update back to the version that is crash looping has nothing to replace."""
    return service.updating and run.instance in service.looping and not service.is_old(run)


@Alarm
def _on_deadline(s: State, name: str) -> None:
    service = s.of(Services).rolling.get(name)
    if not (service and (progress := service.progress) and _may_decide(s, name)):
        return
    rollout = progress.rollout
    runs = [run for each in service.batch for run in service.runs_of(each)]
    if not (runs or progress.remaining):
        runs = list(_unproven(service, progress))
    new = [run for run in runs if run.phase in PLACED and not run.stop and not service.is_old(run)]
    late = [run for run in new if not service.steady(run.instance)]
    if not runs and rollout.deadline <= service.rested:
        set_deadline(s, progress, s.now + rollout.timeout)
        s.of(Services).wake(service)
    elif _awaits_agents(s, service) or not all(is_current(s, run) for run in runs):
        set_deadline(s, progress, s.now + _ASK_AGAIN)
    elif any(run.phase is not Phase.UNREACHABLE for run in late):
        tasks = "A new task was" if len(late) == 1 else f"{len(late)} new tasks were"
        limit, host = format_duration(rollout.timeout), late[0].hostname
        rollouts.give_up(
            s, service, RolloutPhase.FAILED, f"{tasks} not healthy within {limit} ({host})."
        )
    elif looping := next((run for run in runs if _is_looping_on_target(service, run)), None):
        rollouts.give_up(s, service, RolloutPhase.FAILED, f"It is crash looping: {looping.message}")
    elif any(run.stop for run in runs):  # A kill has a time limit of its own.
        set_deadline(s, progress, s.now + rollout.timeout)
    else:
        why = "A new task is unreachable." if late else service.stalled or Stall.NO_ROOM
        waited = f"It waited for {format_duration(rollout.timeout)}."
        # With no other version to run, its instances go on waiting, and may yet prove this one.
        job = service.job
        resumes = not service.outdated and job.spec_at(service.desired.stable) is job.spec
        rollouts.give_up(s, service, RolloutPhase.BLOCKED, f"{why} {waited}", resumes=resumes)


@Alarm
def _retry(s: State, name: str) -> None:
    if service := s.of(Services).by_name.get(name):
        service.stalled = ""
        s.of(Services).wake(service)


@Alarm
def _asked_for_offers(s: State, _: str) -> None:
    """While this is set, we do not ask again."""


def _may_decide(s: State, name: str) -> bool:
    """If not, the alarm is set again when that changes."""
    s.subject = name
    return s.link.subscribed and name not in s.jobs.aside


def _patience(s: State) -> int:
    """Long enough for a revive, its repeat, and the offers that they bring."""
    return 15_000 + 3 * s.settings.min_revive_interval


def _watch_extras(s: State, service: Service) -> None:
    if service.previous and _on_no_offer.due(s, service.job.name) is None:
        _on_no_offer.set(s, s.now + _patience(s), service.job.name)


@Alarm
def _on_no_offer(s: State, name: str) -> None:
    """Other frameworks may hold the room that we counted on for an extra task."""
    services = s.of(Services)
    service = services.by_name.get(name)
    if not (service and service.previous and _may_decide(s, name)):
        return
    allowance = moves.allowance(s, service)
    for instance, old in list(service.previous.items()):
        new = service.newest[instance]
        waited = s.now - max(new.queued, services.subscribed_at)
        if new.phase is not Phase.QUEUED or waited < _patience(s) or old.stop:
            continue
        cost = service.job.serves(old)
        allowed = (allowance > 0 or not cost) and moves.due(s, service, old)
        if allowed and moves.would_make_room(s, service, old, new):
            allowance -= cost
            moves.fall_back(s, service, old)
    _on_no_offer.set(s, s.now + _RETRY[Stall.NO_ROOM], name)
