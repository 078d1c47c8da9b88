"""All of the core's state: a `View` for those who read, and a `State` for those who decide."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, TypeVar

from kairos.core.ports.notices import Notice, NoticeKind
from kairos.core.ports.output import Output
from kairos.core.settings import Settings

from .agent_table import Agents, AgentTable
from .framework_table import Framework, FrameworkTable
from .history_table import History, HistoryTable
from .job_table import Job, Jobs, JobTable
from .notice_table import NoticeTable
from .parts import PARTS, Part, RunIndex
from .run_table import Runs, RunTable
from .storage import Journal, decode_all
from .timers import Alarm, Timers

Kind = TypeVar("Kind", bound=Part)

# Restored first, and in this order, because the other parts refer to what they hold.
_FIRST: tuple[type[Part], ...] = (FrameworkTable, JobTable, AgentTable, HistoryTable, RunTable)


@dataclass(slots=True)
class Link:
    """Where we stand with the master."""

    subscribed: bool = False
    master: str = ""
    trouble: str = "not yet subscribed"


class View:
    """Its tables have no method that writes, and the journal refuses whoever finds a way."""

    settings: Settings
    now: int
    link: Link
    jobs: Jobs
    runs: Runs
    history: History
    agents: Agents
    alarms: Timers[tuple[Alarm, str]]
    _parts: dict[type[Part], Any]
    _framework: FrameworkTable

    def of(self, kind: type[Kind]) -> Kind:
        part: Kind = self._parts[kind]
        return part

    @property
    def framework(self) -> Framework:
        return self._framework.record

    @property
    def serial(self) -> int:
        return self._framework.serial


class State(View):
    jobs: JobTable
    runs: RunTable
    history: HistoryTable
    agents: AgentTable

    def __init__(self, settings: Settings) -> None:
        self.settings, self.now = settings, 0
        self.link, self.alarms, self.journal, self.out = Link(), Timers(), Journal(), Output()
        self.subject = ""  # The job that is being decided about, to blame if that raises.

        # By name, so that nothing depends on the order of imports.
        others = sorted(set(PARTS).difference(_FIRST), key=lambda kind: kind.__name__)
        self._parts = {kind: kind(self) for kind in (*_FIRST, *others)}
        self.parts: list[Part] = list(self._parts.values())
        self.jobs, self.runs = self.of(JobTable), self.of(RunTable)
        self.history, self.agents = self.of(HistoryTable), self.of(AgentTable)
        self._framework = self.of(FrameworkTable)
        self.next_serial, self.edit_framework = self._framework.next_serial, self._framework.edit
        self.runs.connect([part for part in self.parts if isinstance(part, RunIndex)])

    def restore(self, stored: Mapping[str, bytes]) -> None:
        """Rebuilds every table and index. Indexes are never stored."""
        records = decode_all(stored)
        for part in self.parts:
            part.restore(records)

    def tell(self, kind: NoticeKind, job: Job, detail: str = "", task_id: str = "") -> None:
        notice = Notice(kind, job.spec, copy(job.status), self.now, detail, task_id)
        self.of(NoticeTable).add(notice)
