"""How a concern keeps state of its own, without the rest of the core having to know of it.

Declaring a subclass is enough: every `State` makes one of each, which `s.of(TheClass)` finds.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from kairos.model.records import Record
from kairos.model.run import Phase, Run

if TYPE_CHECKING:
    from .job_table import Job
    from .tables import State

Row = TypeVar("Row", bound=Record)

# The records that were loaded, by their class.
Stored = Mapping[type[Record], list[Any]]

PARTS: list[type["Part"]] = []


class Part:
    """Working state. It is rebuilt at every start, from the records that it `stores` if any."""

    stores: ClassVar[tuple[type[Record], ...]] = ()

    def __init_subclass__(cls, *, abstract: bool = False) -> None:
        super().__init_subclass__()
        if not abstract:
            PARTS.append(cls)

    def __init__(self, s: "State") -> None:
        self._s = s

    def restore(self, stored: Stored) -> None:
        """At a start. The jobs and runs are in their tables by then."""

    def forget(self, job: "Job") -> None:
        """The job is being deleted."""

    def shift(self, by: int) -> None:
        """The clock has jumped. Times at which a wait begins or ends move with it."""


class Table(Part, Generic[Row], abstract=True):
    """Records of one class, by their identity."""

    def __init__(self, s: "State") -> None:
        super().__init__(s)
        self.rows: dict[str, Row] = {}

    def restore(self, stored: Stored) -> None:
        self.rows.update((row.identity, row) for row in stored[self.stores[0]])

    def put(self, row: Row) -> Row:
        self.rows[row.identity] = row
        return self.edit(row)

    def edit(self, row: Row) -> Row:
        """For changing it. It is stored as it stands when the step's output is taken."""
        self._s.journal.save(row)
        return row

    def drop(self, identity: str) -> None:
        if row := self.rows.pop(identity, None):
            self._s.journal.erase(row)


class RunIndex(Part, abstract=True):
    """Follows the runs that are in some phases. Runs that outlive their job are left out."""

    phases: ClassVar[frozenset[Phase]]

    def entered(self, job: "Job", run: Run) -> None:
        raise NotImplementedError

    def left(self, job: "Job", run: Run) -> None:
        raise NotImplementedError

    def stopping(self, run: Run) -> None:
        """Kairos has decided to kill its task, or has changed its reason."""
