"""Pools and the pause, the runs that have a place in a pool, and those that wait at either gate."""

from collections import deque
from itertools import count

from kairos.core.placement.queue import Queue
from kairos.core.placement.turns import Turns
from kairos.core.state.indexes import file_under, unfile
from kairos.core.state.job_table import Job
from kairos.core.state.parts import RunIndex, Stored, Table
from kairos.core.state.tables import State
from kairos.model.records import Record
from kairos.model.run import PLACED, Phase, Run

PoolNames = tuple[str, ...]


class Pool(Record):
    prefix = "pool"

    name: str
    size: int

    @property
    def identity(self) -> str:
        return self.name


class Pause(Record):
    """While there is one, no batch work is launched."""

    prefix = "pause"

    since: int
    until: int = 0  # 0 is until an operator resumes.

    @property
    def identity(self) -> str:
        return ""


class Pauses(Table[Pause]):
    stores = (Pause,)

    @property
    def current(self) -> Pause | None:
        return self.rows.get("")

    def restore(self, stored: Stored) -> None:
        super().restore(stored)
        if self.current:  # The last leader may have stopped while it called runs back.
            self.recall()

    def shift(self, by: int) -> None:
        if (pause := self.current) and pause.until:
            self.edit(pause).until += by

    def recall(self) -> None:
        for line in self._s.of(Queue).lines():
            if not line.job.spec.type.kept_alive:
                self._s.of(Gated).recalled += line.runs.values()


class Pools(Table[Pool]):
    stores = (Pool,)

    def size(self, name: str) -> int:
        return pool.size if (pool := self.rows.get(name)) else 0

    def free(self, name: str) -> int:
        """Negative if the pool has shrunk below its use."""
        return self.size(name) - len(self._s.of(Places).taken.get(name, ()))

    def recall(self, name: str) -> None:
        """The runs that came last are the first to give their places back."""
        if (excess := -self.free(name)) > 0:
            users = self._s.of(Places).taken[name].values()
            queued = [run for run in users if run.phase is Phase.QUEUED]
            self._s.of(Gated).recalled += queued[-excess:]


class Places(RunIndex):
    """The runs that count against pools."""

    phases = PLACED | {Phase.QUEUED}

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.taken: dict[str, dict[str, Run]] = {}  # By pool.
        self._pools_of: dict[str, PoolNames] = {}  # By run id, since the job may be edited.

    def entered(self, job: Job, run: Run) -> None:
        if names := job.spec.shape.pools:
            self._pools_of[run.id] = names
            for name in names:
                file_under(self.taken, name, run.id, run)
                # It passed no gate if it was loaded, or if its job named the pool only later.
                if self._s.of(Pools).free(name) < 0:
                    self._s.of(Gated).overfull[name] = None

    def left(self, job: Job | None, run: Run) -> None:
        for name in self._pools_of.pop(run.id, ()):
            unfile(self.taken, name, run.id)
            self._s.of(Gated).stir(name)


class Gated(RunIndex):
    """The runs that wait for a place or for the end of a pause, in the queue's order."""

    phases = frozenset({Phase.GATED})

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.waiting: dict[PoolNames, Turns] = {}  # By the pools that they need, if any.
        self.by_pool: dict[str, dict[PoolNames, Turns]] = {}
        self.stirred: dict[PoolNames, None] = {}  # Something has changed for these pools.
        self.overfull: dict[str, None] = {}  # Pools that may have to call queued runs back.
        self.recalled: deque[Run] = deque()  # Queued runs whose gate may have closed on them.
        self.passing: Run | None = None  # It is being let through, as its turn has come.
        self._pools_of: dict[str, PoolNames] = {}
        self._tickets = count()

    def __len__(self) -> int:
        return len(self._pools_of)

    def count_for(self, name: str) -> int:
        return sum(map(len, self.by_pool.get(name, {}).values()))

    def stir(self, name: str) -> None:
        if name in self.by_pool:
            self.stirred[(name,)] = None

    def contenders(self) -> dict[PoolNames, Turns]:
        """All who may now be able to go, and all for whom they may have to leave a place.

        Runs that need several pools link those, so a change in one can be felt in any other.
        """
        found = {names: self.waiting[names] for names in self.stirred if names in self.waiting}
        to_visit = {name for names in self.stirred for name in names}
        visited: set[str] = set()
        while to_visit:
            visited.add(name := to_visit.pop())
            for names, turns in self.by_pool.get(name, {}).items():
                found[names] = turns
                to_visit |= set(names) - visited
        return found

    def entered(self, job: Job, run: Run) -> None:
        names = self._pools_of[run.id] = job.spec.shape.pools
        if names not in self.waiting:
            self.waiting[names] = Turns(self._tickets)
            for name in names:
                self.by_pool.setdefault(name, {})[names] = self.waiting[names]
        self.waiting[names].add(job, run)
        self.stirred[names] = None

    def left(self, job: Job, run: Run) -> None:
        names = self._pools_of.pop(run.id)
        self.waiting[names].remove(run, served=run is self.passing)
        if not self.waiting[names]:
            del self.waiting[names]
            for name in names:
                del self.by_pool[name][names]
                if not self.by_pool[name]:
                    del self.by_pool[name]
        self.stirred[names] = None  # Others may have been leaving a place for it.
