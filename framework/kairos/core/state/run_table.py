"""Every run that has not ended. Its phase changes only in `move`, which keeps all indexes true."""

from collections import OrderedDict, deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import product
from operator import attrgetter
from typing import TYPE_CHECKING

from kairos.model.resources import Size
from kairos.model.run import NEXT_PHASES, PLACED, Outcome, Phase, Run, Stop, Timer, Trigger

from .indexes import file_under, unfile
from .job_table import Job
from .parts import Part, RunIndex, Stored
from .timers import Timers

if TYPE_CHECKING:
    from .tables import State

# Python 3.11 is slow to look up an enum's member, and every move of a run would do so many times.
_ENDED, _LAUNCHING, _UNFIT, _BLOCKED = Phase.ENDED, Phase.LAUNCHING, Phase.UNFIT, Phase.BLOCKED
_UNREACHABLE = Phase.UNREACHABLE


class Runs(Part, Mapping[str, Run], abstract=True):
    """By id."""

    def __init__(self, s: "State") -> None:
        super().__init__(s)
        self.on_agent: dict[str, dict[str, Run]] = {}
        self.launching: dict[str, Run] = {}
        self.unreachable: dict[str, Run] = {}
        self.pinned: dict[str, dict[str, Run]] = {}  # Waiting runs, by the agent that they need.
        self.unfit: dict[str, Run] = {}
        self.orphans: dict[str, dict[str, Run]] = {}  # Tasks of deleted jobs, by the job's name.
        self.timers: Timers[str] = Timers()

    def used(self, agent_id: str) -> Size:
        """What our tasks hold there."""
        sizes = [run.size for run in self.on_agent.get(agent_id, {}).values()]
        return Size(*map(sum, zip(*sizes, strict=True)))


class RunTable(dict[str, Run], Runs):
    stores = (Run,)

    def __init__(self, s: "State") -> None:
        Runs.__init__(self, s)
        self.ended: deque[tuple[Job | None, Run]] = deque()  # With consequences yet to be drawn.
        # The indexes that follow the first phase and not the second.
        self._only: dict[Phase, dict[Phase, list[RunIndex]]] = {phase: {} for phase in Phase}

    def connect(self, indexes: list[RunIndex]) -> None:
        self._indexes = indexes
        for one, other in product(Phase, Phase):
            self._only[one][other] = [
                index for index in indexes if one in index.phases and other not in index.phases
            ]

    def restore(self, stored: Stored) -> None:
        s = self._s
        for run in sorted(stored[Run], key=attrgetter("ended", "queued", "serial")):
            if run.phase is Phase.ENDED:
                s.history.file(s.jobs[run.job], run)
                continue
            s.subject = run.job
            if run.phase is Phase.QUEUED and run.job in s.jobs.aside:
                self.edit(run).phase = Phase.BLOCKED
            self._file(run)
        s.subject = ""

    def forget(self, job: Job) -> None:
        for run in job.runs.values():
            self.edit(run).kill_grace = job.spec_of(run).fields.kill_grace or 0
            file_under(self.orphans, job.name, run.id, run)

    def shift(self, by: int) -> None:
        """The moments that waits are counted from move too, so no reader need know of a jump.

        `launched` stays. It is compared with times that do not move, such as a secret's.
        """
        self.timers.shift(by)
        for run in self.values():
            self.edit(run)
            if run.timer:
                run.timer_at += by
            if run.phase is Phase.QUEUED:
                run.queued += by
            if run.started:
                run.started += by
            if run.killing:
                run.killing += by
            if run.trigger is Trigger.KEEP_ALIVE:  # Any other run's is a slot.
                run.due += by

    def edit(self, run: Run) -> Run:
        """For changing fields that no index depends on."""
        self._s.journal.save(run)
        return run

    @contextmanager
    def refiling(self, job: Job, run: Run) -> Iterator[Run]:
        """For changing those that one does, such as its pin, or its job's shape."""
        self._unindex(job, run, _ENDED)
        yield self.edit(run)
        self._index(job, run, _ENDED)

    def enter(self, run: Run) -> None:
        self._file(self.edit(run))

    def move(self, run: Run, phase: Phase, timer: Timer = Timer.NONE, at: int = 0) -> None:
        assert phase in NEXT_PHASES[run.phase], f"{run.id}: {run.phase} to {phase}"
        job, before = self._s.jobs.of(run), run.phase
        self._unindex(job, run, phase)
        run.phase = phase
        self._index(job, run, before)
        self.set_timer(run, timer, at)

    def set_stop(self, run: Run, why: Stop) -> None:
        self.edit(run).stop = why
        for index in self._indexes:
            index.stopping(run)

    def set_timer(self, run: Run, timer: Timer, at: int = 0) -> None:
        if timer:
            self.timers.set(run.id, at)
        elif run.timer:
            self.timers.cancel(run.id)
        self._s.journal.save(run)
        run.timer, run.timer_at = timer, at

    def postpone(self, run: Run, until: int) -> None:
        """Looks at an overdue run again later. What is stored stays overdue."""
        self.timers.set(run.id, until)

    def end(self, run: Run, outcome: Outcome, message: str = "", at: int = 0) -> None:
        """`at` is for a task that ended while we were away, which is no part of its duration."""
        s = self._s
        job = self._leave(run)
        ended = min(max(at, run.launched, run.started), s.now) if at else s.now
        run.outcome, run.message, run.ended = outcome, message, ended
        if job:
            s.history.file(job, run)
        else:
            s.journal.erase(run)
        self.ended.append((job, run))

    def discard(self, run: Run) -> None:
        """Removes a run that only stood for others. It has an outcome if it was seen to wait."""
        waited = run.timer or run.phase is not Phase.DELAYED
        self._leave(run)
        if waited:
            run.outcome, run.ended = Outcome.CANCELLED, self._s.now
            run.message = "A run for each agent took its place."
        self._s.journal.erase(run)

    def _file(self, run: Run) -> None:
        job = self._s.jobs.of(run)
        self[run.id] = run
        if job:
            job.runs[run.id] = run
        else:
            file_under(self.orphans, run.job, run.id, run)
        self._index(job, run, _ENDED)
        if run.timer:
            self.timers.set(run.id, run.timer_at)

    def _leave(self, run: Run) -> Job | None:
        job = self._s.jobs.of(run)
        self._unindex(job, run, _ENDED)
        run.phase = _ENDED
        self.set_timer(run, Timer.NONE)
        del self[run.id]
        if job:
            del job.runs[run.id]
        else:
            unfile(self.orphans, run.job, run.id)
        return job

    def _index(self, job: Job | None, run: Run, before: Phase) -> None:
        phase = run.phase
        if phase in PLACED:
            if phase is _LAUNCHING:
                self.launching[run.id] = run
            elif phase is _UNREACHABLE:
                self.unreachable[run.id] = run
            if before not in PLACED:
                file_under(self.on_agent, run.agent_id, run.id, run)
                self._count_placed(job, 1)
        elif job:
            if run.pin:
                file_under(self.pinned, run.pin, run.id, run)
            if phase is _UNFIT:
                self.unfit[run.id] = run
            elif phase is _BLOCKED:
                job.blocked = job.blocked or OrderedDict()
                job.blocked[run.id] = run
        if job:
            for index in self._only[phase][before]:
                index.entered(job, run)

    def _unindex(self, job: Job | None, run: Run, after: Phase) -> None:
        phase = run.phase
        if job:
            for index in self._only[phase][after]:
                index.left(job, run)
        if phase in PLACED:
            (self.unreachable if phase is _UNREACHABLE else self.launching).pop(run.id, None)
            if after not in PLACED:
                unfile(self.on_agent, run.agent_id, run.id)
                self._count_placed(job, -1)
        elif job:
            if run.pin:
                unfile(self.pinned, run.pin, run.id)
            if phase is _UNFIT:
                del self.unfit[run.id]
            elif phase is _BLOCKED and job.blocked:
                del job.blocked[run.id]

    def _count_placed(self, job: Job | None, change: int) -> None:
        if job:
            job.placed += change
            if job.spec.name in self._s.jobs.children:
                self._s.jobs.note_parent(job.spec.name)
