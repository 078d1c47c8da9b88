"""The core's tables. A run changes phase only through `move`, which keeps every index true."""

from collections import Counter, OrderedDict, deque
from copy import copy
from dataclasses import dataclass

from kairos.core.placement.queue import Queue
from kairos.core.ports.calls import Notice, NoticeKind
from kairos.core.ports.events import Offer, Window
from kairos.core.ports.output import Output
from kairos.core.settings import Settings
from kairos.model.errors import NotFound
from kairos.model.jobs.spec import JobType, Shape
from kairos.model.records import Framework, IdempotencyRecord
from kairos.model.resources import Size
from kairos.model.run import NEXT_PHASES, PLACED, Outcome, Phase, Run

from .agent_table import Fleet, Key, file_under, unfile
from .job_table import Job, Tally
from .storage import Record, key_of
from .timers import Alarm, Timers

_SERIAL_BLOCK = 10_000  # Serials are reserved in blocks, to spare a write for each.


@dataclass(slots=True)
class Pace:
    """Where we stand with the master's allocator. `pacing` decides from it."""

    suppressed: bool = False
    requested: bool = False  # A revive is wanted and has yet to be sent.
    forced: bool = False  # It must be sent even if no work waits by then.
    in_flight: bool = False
    sent: int = 0
    allowed: int = 0  # When the next REVIVE may leave.
    repeat_at: int = 0  # When work that is still unplaced asks again.
    repeats: int = 0
    warm_agent: str = ""  # The one agent on a short filter...
    warm_until: int = 0  # ...and when that filter ends.


class State:
    def __init__(self, policy: Settings, now: int) -> None:
        self.settings = policy
        self.now = now
        self.framework = Framework()
        self.serial = 1

        self.jobs: dict[str, Job] = {}
        self.runs: dict[str, Run] = {}  # The task table: every run that has not ended.
        self.history: OrderedDict[int, Run] = OrderedDict()  # By serial, oldest end first.
        self.receipts: OrderedDict[tuple[str, str], IdempotencyRecord] = OrderedDict()
        self.fleet = Fleet()

        self.children: dict[str, dict[str, Job]] = {}  # By parent, which may have been deleted.
        self.everywhere: dict[str, Job] = {}  # System and sysbatch jobs.
        self.kept_alive: dict[str, Job] = {}
        self.rolling: dict[str, Job] = {}
        self.running_parents: set[str] = set()
        self.queue = Queue()
        self.unfit: dict[str, Run] = {}
        self.launching: dict[str, Run] = {}
        self.on_agent: dict[str, dict[str, Run]] = {}
        self.pinned: dict[str, dict[str, Run]] = {}  # Waiting runs, by the agent they need.

        # Slots are calendar times and deadlines are elapsed ones. A clock jump moves only those.
        self.slots: Timers[str] = Timers()
        self.deadlines: Timers[tuple[Alarm, str]] = Timers()

        self.subscribed = False
        self.master = ""
        self.trouble = "not yet subscribed"
        self.pace = Pace()
        self.offers: dict[str, list[Offer]] = {}  # By agent. They are answered in the next step.
        self.kills: dict[str, tuple[str, int]] = {}  # Task id to agent id and KILLs sent.
        self.unheard: dict[str, None] = {}  # Asked about in this round of reconciliation.
        self.asked = 0  # How often.

        self.ended: deque[tuple[Job | None, Run]] = deque()  # With consequences yet to be drawn.
        self.dirty: dict[str, Record | None] = {}
        self.out = Output()

    def job(self, name: str) -> Job:
        if name not in self.jobs:
            raise NotFound(f"Job '{name}' not found")
        return self.jobs[name]

    def job_of(self, run: Run) -> Job | None:
        """None for a run that has outlived its job."""
        job = self.jobs.get(run.job)
        return job if job and run.serial > job.status.born else None

    def save(self, record: Record) -> None:
        self.dirty[key_of(record)] = record

    def erase(self, record: Record) -> None:
        self.dirty[key_of(record)] = None

    def next_serial(self) -> int:
        self.serial += 1
        if self.serial >= self.framework.serial_limit:
            self.framework.serial_limit = self.serial + _SERIAL_BLOCK
            self.save(self.framework)
        return self.serial

    def tell(self, news: NoticeKind, job: Job, detail: str = "", task_id: str = "") -> None:
        notice = Notice(news, job.spec, copy(job.status), self.now, detail, task_id)
        self.out.notices.append(notice)

    def used(self, agent_id: str) -> Size:
        """What our tasks hold there."""
        sizes = [run.size for run in self.on_agent.get(agent_id, {}).values()]
        return Size(*map(sum, zip(*sizes, strict=True)))

    def in_maintenance(self, window: Window | None, shape: Shape) -> bool:
        """Whether a run started now could be expected to reach into the window."""
        if window is None or (window.end is not None and self.now >= window.end):
            return False
        return self.now + (shape.time_limit or self.settings.maintenance_lead) > window.start

    def index_job(self, job: Job) -> None:
        spec = job.spec
        self.jobs[spec.name] = job
        for parent in spec.parents:
            file_under(self.children, parent, spec.name, job)
            self._note_parent(parent)
        if spec.type.on_every_agent:
            self.everywhere[spec.name] = job
        if spec.type.kept_alive:
            self.kept_alive[spec.name] = job

    def unindex_job(self, job: Job) -> None:
        for parent in job.spec.parents:
            unfile(self.children, parent, job.name)
            self._note_parent(parent)
        self.everywhere.pop(job.name, None)
        self.kept_alive.pop(job.name, None)

    def enter(self, run: Run) -> None:
        """Puts a new or loaded run in the task table."""
        job = self.job_of(run)
        self.runs[run.id] = run
        if job:
            assert run.instance not in job.runs, f"{run.id} would be a second copy"
            job.runs[run.instance] = run
            if job.spec.type is JobType.SYSBATCH:
                job.origins = job.origins or Counter()
                job.origins[run.origin] += 1
        self._index(job, run)
        if run.deadline:
            self.deadlines.set((Alarm.RUN, run.id), run.deadline)

    def move(self, run: Run, phase: Phase, deadline: int = 0, pin: str | None = None) -> None:
        assert phase in NEXT_PHASES[run.phase], f"{run.id}: {run.phase} to {phase}"
        job = self.job_of(run)
        if run.phase in PLACED and phase in PLACED:
            self.launching.pop(run.id, None)
            run.phase = phase
            if phase is Phase.LAUNCHING:
                self.launching[run.id] = run
        else:
            self._unindex(job, run)
            run.phase = phase
            if pin is not None:
                run.pin = pin
            self._index(job, run)
        self.set_deadline(run, deadline)

    def set_deadline(self, run: Run, deadline: int) -> None:
        if deadline:
            self.deadlines.set((Alarm.RUN, run.id), deadline)
        elif run.deadline:
            self.deadlines.cancel((Alarm.RUN, run.id))
        run.deadline = deadline
        self.save(run)

    def postpone(self, run: Run, until: int) -> None:
        """Looks at an overdue run again later. What is stored stays overdue."""
        self.deadlines.set((Alarm.RUN, run.id), until)

    def assume_launched(self, run: Run, agent_id: str) -> None:
        """For a task that turns out to exist, though we have no record of launching it."""
        job, agent = self.jobs[run.job], self.fleet.agents.get(agent_id)
        self.move(run, Phase.QUEUED)
        run.agent_id, run.launched, run.size = agent_id, self.now, job.spec_of(run).shape.size
        if agent:
            run.hostname, run.agent_address = agent.hostname, agent.address
        self.move(run, Phase.LAUNCHING, self.now + self.settings.launch_timeout)

    def end(self, run: Run, outcome: Outcome, message: str = "") -> None:
        job = self.job_of(run)
        self._leave(job, run)
        run.outcome, run.message, run.ended = outcome, message, self.now
        if job:
            self.archive(job, run)
        else:
            self.erase(run)
        self.ended.append((job, run))

    def discard(self, job: Job, run: Run) -> None:
        """Removes without trace a run that only stood for others."""
        self._leave(job, run)
        self.erase(run)

    def archive(self, job: Job, run: Run) -> None:
        job.history.append(run)
        self.history[run.serial] = run
        if len(job.history) > self.settings.history_per_job:
            self.forget(job, job.history[0])
        if len(self.history) > self.settings.history_total:
            oldest = next(iter(self.history.values()))
            self.forget(self.jobs[oldest.job], oldest)

    def forget(self, job: Job, run: Run) -> None:
        job.history.remove(run)
        del self.history[run.serial]
        self.erase(run)

    def set_spread(self, job: Job, run: Run, spread: tuple[tuple[str, str], ...]) -> None:
        _count_spread(job, run, -1)
        run.spread = spread
        _count_spread(job, run, 1)
        self.save(run)

    def _leave(self, job: Job | None, run: Run) -> None:
        self.move(run, Phase.ENDED)
        del self.runs[run.id]
        self.unheard.pop(run.id, None)
        if job:
            del job.runs[run.instance]
            if job.origins:
                _count(job.origins, run.origin, -1)

    def _index(self, job: Job | None, run: Run) -> None:
        if run.phase in PLACED:
            file_under(self.on_agent, run.agent_id, run.id, run)
            if run.phase is Phase.LAUNCHING:
                self.launching[run.id] = run
            self._count_placed(job, run, 1)
        elif job and run.phase is not Phase.ENDED:
            if run.pin:
                file_under(self.pinned, run.pin, run.id, run)
            if run.phase is Phase.QUEUED:
                self.queue.add(run, job.spec_of(run).shape)
            elif run.phase is Phase.UNFIT:
                self.unfit[run.id] = run
            elif run.phase is Phase.BLOCKED:
                job.blocked += (run,)

    def _unindex(self, job: Job | None, run: Run) -> None:
        if run.phase in PLACED:
            unfile(self.on_agent, run.agent_id, run.id)
            self.launching.pop(run.id, None)
            self._count_placed(job, run, -1)
        elif job:
            if run.pin:
                unfile(self.pinned, run.pin, run.id)
            if run.phase is Phase.QUEUED:
                self.queue.remove(run)
            elif run.phase is Phase.UNFIT:
                del self.unfit[run.id]
            elif run.phase is Phase.BLOCKED:
                job.blocked = tuple(other for other in job.blocked if other is not run)

    def _count_placed(self, job: Job | None, run: Run, change: int) -> None:
        if job:
            job.placed += change
            _count_spread(job, run, change)
            if run.job in self.children:
                self._note_parent(run.job)

    def _note_parent(self, name: str) -> None:
        if name in self.children and name in self.jobs and self.jobs[name].placed:
            self.running_parents.add(name)
        else:
            self.running_parents.discard(name)


def _count_spread(job: Job, run: Run, change: int) -> None:
    for attribute, value in run.spread:
        job.spread = job.spread or {}
        tally = job.spread.setdefault(attribute, Tally())
        for level, step in ((tally[value], -1), (tally[value] + change, 1)):
            if level:
                _count(tally.levels, level, step)
        _count(tally, value, change)


def _count(counts: Counter[Key], key: Key, change: int) -> None:
    counts[key] += change
    if not counts[key]:
        del counts[key]
