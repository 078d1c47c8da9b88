"""The life of a run up to its launch: made, held at a gate, then queued."""

from kairos.core.placement import filters, revives
from kairos.core.placement.homes import Homes
from kairos.core.ports.reasons import Why
from kairos.core.state.job_table import Job
from kairos.core.state.tables import State
from kairos.model.jobs.spec import JobType
from kairos.model.run import WAITING, Outcome, Phase, Run, Stop, Timer, Trigger

from . import gates, kills, shards
from .gates import Closed

_ASK_AGAIN = 5_000  # While the inventory cannot be trusted.
_NO_AGENT_YET = Closed(Why.NO_AGENT, "It waits for an eligible agent that matches.", Phase.UNFIT)


def make(
    s: State, job: Job, trigger: Trigger, due: int, instance: str = "", attempt: int = 0
) -> Run:
    """A run that is not yet in the table. Its id has the form of Chronos's task ids."""
    serial, name = s.next_serial(), job.spec.name
    run_id = f"ct:{due}:{attempt}:{name}:k{serial}"
    instance = instance or str(serial)
    return Run(run_id, name, serial, job.version, trigger, due, serial, instance, attempt=attempt)


def successor(s: State, job: Job, old: Run, attempt: int, instance: str = "", due: int = 0) -> Run:
    """The run that takes an ended one's place. It has an id of its own, as Mesos requires."""
    run = make(s, job, old.trigger, due or old.due, instance or old.instance, attempt)
    run.origin, run.arguments, run.context = old.origin, old.arguments, old.context
    run.shard = old.shard
    return run


def start(s: State, job: Job, run: Run, delay: int = 0) -> None:
    s.runs.enter(run)
    if delay:
        s.runs.set_timer(run, Timer.DELAY, s.now + delay)
    else:
        admit(s, job, run)


def admit(s: State, job: Job, run: Run) -> None:
    """Queues a waiting run, unless a gate is closed. Asking again does no harm."""
    if closed := gates.first_closed(s, job, run):
        _keep(s, run, closed)
    elif job.spec.type.on_every_agent and not run.pin:
        _fan_out(s, job, run)
    elif shards.are_due(job, run):
        _make_shards(s, job, run)
    elif job.spec.type is JobType.SYSBATCH and _unsuited(s, job, run.pin):
        s.runs.end(run, Outcome.CANCELLED, "Its agent no longer suits the job.")
    elif run.phase is not Phase.QUEUED:
        run.queued, run.message = s.now, ""
        s.runs.move(run, Phase.QUEUED)
        if run.pin:
            s.runs.set_timer(run, Timer.PIN_CHECK, s.now + s.settings.launch_timeout)
        revives.request(s)


def release(s: State, job: Job) -> None:
    """After a gate may have opened: lets the job's blocked runs go, in their order."""
    while job.blocked:
        first = next(iter(job.blocked.values()))
        admit(s, job, first)
        if first.phase is Phase.BLOCKED:
            return


def withdraw(s: State, run: Run, stop: Stop, message: str) -> None:
    if run.phase in WAITING:
        s.runs.end(run, Outcome.CANCELLED, message)
    else:
        kills.stop(s, run, stop)


def unpin(s: State, job: Job, run: Run) -> None:
    """Lets a waiting run go to any agent."""
    with s.runs.refiling(job, run):
        run.pin = ""
    if run.phase is not Phase.DELAYED:
        readmit(s, job, run)


def readmit(s: State, job: Job, run: Run) -> None:
    """As if it were new: it goes to the back of the queue, and asks for offers again."""
    s.runs.move(run, Phase.DELAYED)
    admit(s, job, run)


def on_unfit_too_long(s: State, job: Job, run: Run) -> None:
    if not s.agents.trusted:
        s.runs.postpone(run, s.now + _ASK_AGAIN)
    elif (closed := gates.first_closed(s, job, run)) and closed.code is Why.UNSATISFIABLE:
        s.runs.end(run, Outcome.UNSATISFIABLE, closed.message)
    else:
        admit(s, job, run)


def _keep(s: State, run: Run, closed: Closed) -> None:
    if closed.phase is Phase.ENDED:
        return s.runs.end(run, Outcome.UNSATISFIABLE, closed.message)
    timer, at = Timer.NONE, 0
    if closed.code is Why.UNSATISFIABLE:  # An agent that is big enough may yet come.
        timer = Timer.UNFIT_GRACE
        at = run.timer_at if run.timer is timer else s.now + s.settings.unsatisfiable_grace
    # A blocked run that moved again would lose its place among the others.
    if (run.phase, run.timer) != (closed.phase, timer):
        s.runs.move(run, closed.phase, timer, at)
    if run.message != closed.message:
        s.runs.edit(run).message = closed.message
    return None


def _unsuited(s: State, job: Job, agent_id: str) -> bool:
    agent = s.agents.get(agent_id)
    return agent is not None and not filters.could_hold(agent, job.spec.shape)


def _make_shards(s: State, job: Job, run: Run) -> None:
    """The run is the first shard. It waits until it has made the others, a piece at a time."""
    s.runs.move(run, Phase.DELAYED, Timer.DELAY, s.now + 1)  # Not within this step.
    for index in shards.next_piece(s, job, run):
        copy = successor(s, job, run, 0, f"{run.origin}/{index}")
        copy.shard = index
        start(s, job, copy)
    if not run.next_shard:
        admit(s, job, run)


def _fan_out(s: State, job: Job, run: Run) -> None:
    """A run with no agent stands for the whole job until there are agents to give one each."""
    if job.spec.type is JobType.SYSTEM:  # The reconciler gives each agent its run.
        return _keep(s, run, _NO_AGENT_YET)
    agents = [agent.id for agent in s.of(Homes).usable(job.spec.shape)]
    # A round that began while agents were still registering would leave them out.
    if not (agents and (s.agents.trusted or s.agents.closed)):
        return _keep(s, run, _NO_AGENT_YET)
    s.runs.discard(run)
    for agent_id in agents:
        copy = successor(s, job, run, 0, f"{run.origin}/{agent_id}")
        copy.pin = agent_id
        start(s, job, copy)
    return None
