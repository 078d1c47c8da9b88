"""The jobs, with their versions and status."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter
from typing import TYPE_CHECKING

from msgspec import Struct, field

from kairos.core.ports.output import Result
from kairos.model.errors import NotFound
from kairos.model.job_status import Halt, JobStatus
from kairos.model.jobs.spec import JobType, Spec
from kairos.model.records import Version
from kairos.model.run import Phase, Run
from kairos.model.time.schedule import Schedule

from .indexes import file_under, unfile
from .parts import Part, Stored
from .timers import Timers

if TYPE_CHECKING:
    from .tables import State

KEPT_VERSIONS = 10


class Job(Struct, eq=False, gc=False):
    spec: Spec
    versions: list[Version]  # Oldest first. The last is `spec`.
    status: JobStatus
    history: list[Run] = field(default_factory=list)  # Ended, oldest first. `History` keeps it.
    earlier: dict[int, Spec] | None = None  # By version, once `spec_at` has needed them.

    # `RunTable` keeps these.
    runs: dict[str, Run] = field(default_factory=dict)  # Not yet ended, by id.
    placed: int = 0
    blocked: OrderedDict[str, Run] | None = None  # By id, in the order of their arrival.

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def version(self) -> int:
        return self.versions[-1].number

    @property
    def disabled(self) -> bool:
        """By an operator: with a command, or else in the job itself."""
        override = self.status.disabled
        return self.spec.disabled if override is None else override

    @property
    def enabled(self) -> bool:
        """A spent job is enabled in this sense: it has no slots left, but may still run."""
        status = self.status
        if status.halt and status.halt is Halt.FAILURES:
            return False
        return not (self.spec.disabled if status.disabled is None else status.disabled)

    @property
    def shown_disabled(self) -> bool:
        """As Chronos has it, which disables a job that has used up its count."""
        return self.disabled or bool(self.status.halt)

    @property
    def instances(self) -> int:
        """How many copies are wanted, with an operator's override."""
        override = self.status.instances
        if override is None or self.spec.type is not JobType.SERVICE:
            return self.spec.fields.instances
        return override

    @property
    def active(self) -> int:
        return len(self.runs) - len(self.blocked or ())

    def remaining(self, schedule: Schedule) -> int | None:
        return None if schedule.repeats is None else max(0, schedule.repeats - self.status.fired)

    def outdated(self, run: Run) -> bool:
        return run.version < self.status.task_version and self.spec_at(run.version) is not self.spec

    def spec_of(self, run: Run) -> Spec:
        return self.spec if run.version >= self.status.task_version else self.spec_at(run.version)

    def spec_at(self, version: int) -> Spec:
        """The latest spec whose tasks run the same as that version's. So `is` compares tasks."""
        if version >= self.status.task_version or not version:
            return self.spec
        if self.earlier is None:
            latest, self.earlier = {self.spec.task: self.spec}, {}
            for each in reversed(self.versions):
                spec = Spec(each.encoded)
                self.earlier[each.number] = latest.setdefault(spec.task, spec)
        return self.earlier.get(version, self.spec)

    def serves(self, run: Run) -> bool:
        """Whether it runs, passes its health check if it has one, and is not about to stop."""
        if run.phase is not Phase.RUNNING or run.stop or run.killing:
            return False
        return self.spec_of(run).fields.health_check is None if run.healthy is None else run.healthy

    def find(self, run_id: str) -> Run | None:
        """Among the ended runs."""
        return next((run for run in reversed(self.history) if run.id == run_id), None)


class Jobs(Part, Mapping[str, Job], abstract=True):
    """By name, oldest first."""

    def __init__(self, s: "State") -> None:
        super().__init__(s)
        self.children: dict[str, dict[str, Job]] = {}  # By parent, which may have been deleted.
        self.everywhere: dict[str, Job] = {}  # System and sysbatch jobs.
        self.kept_alive: dict[str, Job] = {}
        self.by_team: dict[str, dict[str, Job]] = {}  # Without the jobs that have none.
        self.team_changes = 0  # Rises whenever `by_team` may have changed.
        self.running_parents: set[str] = set()
        self.slots: Timers[str] = Timers()  # When each schedule is next due.
        self.aside: dict[str, str] = {}  # Jobs that nothing is decided about, and the bug why.

    def newest_first(self) -> Iterator[Job]:
        raise NotImplementedError

    def named(self, name: str) -> Job:
        if name not in self:
            raise NotFound(f"Job '{name}' not found")
        return self[name]

    def among(self, names: Iterable[str]) -> list[Job]:
        """Those that exist. The graph also names parents that have been deleted."""
        return [self[name] for name in names if name in self]

    def of(self, run: Run) -> Job | None:
        """None for a run that has outlived its job."""
        job = self.get(run.job)
        return job if job and run.serial > job.status.born else None


class JobTable(dict[str, Job], Jobs):
    stores = (Version, JobStatus)

    def __init__(self, s: "State") -> None:
        Jobs.__init__(self, s)

    def restore(self, stored: Stored) -> None:
        versions: dict[str, list[Version]] = defaultdict(list)
        for version in sorted(stored[Version], key=attrgetter("number")):
            versions[version.job].append(version)
        for status in sorted(stored[JobStatus], key=attrgetter("born")):
            own = versions[status.job]
            self._index(Job(Spec(own[-1].encoded), own, status))

    def newest_first(self) -> Iterator[Job]:
        return reversed(self.values())

    def create(self, spec: Spec) -> Job:
        s = self._s
        version = Version(spec.name, 1, s.now, spec.encoded)
        job = Job(spec, [version], JobStatus(spec.name, s.next_serial()))
        s.journal.save(version)
        s.journal.save(job.status)
        self._index(job)
        return job

    def edit(self, job: Job) -> JobStatus:
        """For changing its status, which is stored as it stands when the output is taken."""
        self._s.journal.save(job.status)
        return job.status

    def add_version(self, job: Job, spec: Spec, stable: int) -> None:
        s, new_task = self._s, spec.task != job.spec.task
        self._unindex(job)
        job.spec, job.earlier = spec, None
        self._index(job)
        job.versions.append(Version(job.name, job.version + 1, s.now, spec.encoded))
        s.journal.save(job.versions[-1])
        if new_task:
            self.edit(job).task_version = job.version
        # Edits that leave the tasks alone must not push out what there is to go back to.
        in_use = {stable, job.status.task_version - 1, *(run.version for run in job.runs.values())}
        for version in job.versions[:-KEPT_VERSIONS]:
            if version.number not in in_use:
                job.versions.remove(version)
                s.journal.erase(version)

    def remove(self, job: Job) -> None:
        """Its waiting runs must have ended. Every part forgets it."""
        for part in self._s.parts:
            part.forget(job)
        for record in (job.status, *job.versions):
            self._s.journal.erase(record)
        self._unindex(job)
        self.slots.cancel(job.name)
        self.running_parents.discard(job.name)
        self.aside.pop(job.name, None)
        del self[job.name]

    # The later of `last_success` and `last_error` says how the job last ended, so they never tie.

    def clear_errors(self, job: Job) -> None:
        status = self.edit(job)
        status.errors_since_last_success = 0
        status.last_success = max(self._s.now, status.last_error + 1)

    def count_error(self, job: Job, message: str) -> None:
        status = self.edit(job)
        status.error_count += 1
        status.errors_since_last_success += 1
        status.last_error = max(self._s.now, status.last_success + 1)
        status.last_message = message
        self._s.out.results.append(Result(job.name, False, None))

    def note_parent(self, name: str) -> None:
        """After a change in whether the job has children, or tasks."""
        if name in self.children and name in self and self[name].placed:
            self.running_parents.add(name)
        else:
            self.running_parents.discard(name)

    def _index(self, job: Job) -> None:
        spec = job.spec
        self[spec.name] = job
        for parent in spec.parents:
            file_under(self.children, parent, spec.name, job)
            self.note_parent(parent)
        if spec.type.on_every_agent:
            self.everywhere[spec.name] = job
        if spec.type.kept_alive:
            self.kept_alive[spec.name] = job
        if spec.team:
            file_under(self.by_team, spec.team, spec.name, job)
            self.team_changes += 1

    def _unindex(self, job: Job) -> None:
        for parent in job.spec.parents:
            unfile(self.children, parent, job.name)
            self.note_parent(parent)
        self.everywhere.pop(job.name, None)
        self.kept_alive.pop(job.name, None)
        if job.spec.team:
            unfile(self.by_team, job.spec.team, job.name)
            self.team_changes += 1
