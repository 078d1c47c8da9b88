"""The master's part of the embedded agent: offers, the task table and status updates."""

import asyncio
import logging
import os
import uuid
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn, TypeVar

from msgspec import Struct

from kairos.core.ports import events
from kairos.core.ports.calls import (
    Accept,
    Acknowledge,
    Call,
    Decline,
    Forget,
    Kill,
    Launch,
    Reconcile,
    Revive,
    Suppress,
)
from kairos.core.ports.events import Event, Reason, TaskState, Update
from kairos.drivers.base import EMBEDDED_ID, Chunk, Rejected
from kairos.drivers.endings import exit_code_of
from kairos.model.errors import Invalid, NotFound
from kairos.model.jobs.spec import Spec
from kairos.model.resources import Size
from kairos.model.run import Run

from . import ports
from .allocator import Allocator, Room, machine_size
from .collector import Collector
from .link import Link
from .orders import KILL, LAUNCH, Report, Roll, abandoned
from .runnable import Admission
from .sandboxes import Sandboxes, job_of
from .supervision import Supervision

log = logging.getLogger(__name__)
T = TypeVar("T")

MIN_REFUSAL_MS = 50  # Or declining without a filter would spin.
RECHECK_SECONDS = 5.0  # Between looks at the ports that other programs were using.
_PART = 200  # Events told or records read in one go.
_LIVE = frozenset({TaskState.STAGING, TaskState.RUNNING, TaskState.KILLING})
_RECONCILIATION = Reason.RECONCILIATION


class _Task(Struct):
    """Kept until its last update is acknowledged."""

    link: Link
    room: Room
    latest: Report
    unacknowledged: dict[bytes, Update]
    orphaned: bool = False  # Its job has been deleted, so its sandbox goes with it.

    @property
    def live(self) -> bool:
        return self.latest.state in _LIVE


class LocalDriver:
    def __init__(
        self,
        sandboxes: Path,
        *,
        user: str,
        resources: Size | None = None,
        hostname: str,
        failover_timeout: float = 0,
    ) -> None:
        """`failover_timeout` is the seconds for which tasks go on while no Kairos is here."""
        root = os.path.abspath(sandboxes)
        self._sandboxes = Sandboxes(root)
        self._admission = Admission(user)
        self._supervision = Supervision(root, self, failover_timeout)
        self._resources, self._hostname = resources, hostname
        self._agent: events.AgentFacts | None = None
        self._agent_id = self._framework_id = ""
        self._allocator = Allocator(Room())
        self._withheld: set[int] = set()  # Ports that other programs are using.
        self._tasks: dict[str, _Task] = {}
        self._collector = Collector(self._sandboxes, self._tasks)
        self._closed = False

        self._subscribed = False
        self._outbox: deque[Event] = deque()
        self._lookups: deque[tuple[str, str]] = deque()  # Asked about, and not in the table.
        self._stirred = asyncio.Event()

    async def run(self, framework_id: str, tell: Callable[[Event], None]) -> NoReturn:
        agent = self._agent = self._agent or await self._open(tell)
        self._framework_id = framework_id or self._framework_id or f"{EMBEDDED_ID}{uuid.uuid4()}"
        self._allocator.reset()
        self._subscribed = True
        self._tell(events.Subscribed(self._framework_id, agent.id, "local"))
        self._tell(events.Inventory([agent], [], whole=True, frameworks=1))
        for task in self._tasks.values():
            self._outbox.extend(task.unacknowledged.values())
        collector = asyncio.create_task(self._collector.run())
        try:
            while True:
                await self._turn(agent, tell)
        finally:
            collector.cancel()
            self._subscribed = False
            self._outbox.clear()
            self._lookups.clear()

    def send(self, calls: Sequence[Call]) -> None:
        if not self._subscribed or self._closed:
            return
        for call in calls:
            match call:
                case Acknowledge():
                    self._acknowledge(call)
                case Accept():
                    self._accept([offer.id for offer in call.offers], call.launches, call.refuse_ms)
                case Decline():
                    for offer_id in call.offer_ids:
                        self._accept([offer_id], [], call.refuse_ms)
                case Suppress():
                    self._allocator.suppressed = True
                case Revive():
                    self._allocator.revive()
                    self._tell(events.Revived())
                case Kill() if (task := self._tasks.get(call.task_id)) and task.live:
                    task.link.send(KILL, call.task_id)
                case Kill():
                    self._reconcile([(call.task_id, call.agent_id)])
                case Reconcile():
                    self._reconcile(call.tasks or [(task_id, "") for task_id in self._tasks])
                case Forget():
                    self._forget(set(call.jobs))
        self._stirred.set()

    async def reach(self) -> None:
        pass

    def check(self, spec: Spec) -> None:
        self._admission.check(spec.message)

    async def read_log(self, run: Run, spec: Spec, stream: str, offset: int, length: int) -> Chunk:
        try:
            part = await asyncio.to_thread(self._sandboxes.read, run.id, stream, offset, length)
        except OSError:
            why = "it has not started, or its sandbox has been cleaned up"
            raise NotFound(f"run {run.id} has no {stream}: {why}") from None
        return Chunk(*part)

    async def in_use(self) -> dict[str, Size] | None:
        return None

    async def maintenance(self) -> dict[str, events.Window] | None:
        return {}

    async def close(self, *, stop_tasks: bool = True) -> None:
        self._closed = True
        if not stop_tasks and (live := sum(task.live for task in self._tasks.values())):
            log.info("Tasks that go on, to be adopted at the next start: %d", live)
        await self._supervision.close(stop_tasks=stop_tasks)

    async def _open(self, tell: Callable[[Event], None]) -> events.AgentFacts:
        try:
            self._agent_id = await asyncio.to_thread(self._sandboxes.prepare)
            await self._supervision.take_over(lambda why: tell(events.Disconnected(why)))
            total = Room.whole(self._resources or machine_size(self._sandboxes.root))
        except OSError as error:
            raise Rejected(
                f"The embedded agent cannot use {self._sandboxes.root}, where it keeps files and "
                f"named pipes: {error}"
            ) from error
        self._allocator = Allocator(total)
        for task in self._tasks.values():
            if task.live:
                self._allocator.occupy(task.room)
        attributes = {"hostname": self._hostname}
        return events.AgentFacts(
            self._agent_id, self._hostname, attributes, total.size, total.ranges()
        )

    async def _turn(self, agent: events.AgentFacts, tell: Callable[[Event], None]) -> None:
        """The one place that tells, so never from inside `send`. An offer follows what freed it."""
        loop = asyncio.get_running_loop()
        self._stirred.clear()
        if self._lookups:
            await self._look_up(_take(self._lookups))
        if not self._closed and (offered := self._allocator.offer(loop.time())):
            offer_id, room = offered
            facts = agent.id, agent.hostname, agent.attributes
            self._outbox.append(
                events.Offered([events.Offer(offer_id, *facts, room.size, room.ranges())])
            )
        for event in _take(self._outbox):
            tell(event)
        await asyncio.sleep(0)
        if self._outbox or self._lookups:
            return
        until = 0 if self._closed else self._allocator.hidden_until()
        timer = loop.call_at(until, self._stirred.set) if until else None
        try:
            await self._stirred.wait()
        finally:
            if timer:
                timer.cancel()

    def _tell(self, event: Event) -> None:
        if self._subscribed:
            self._outbox.append(event)
            self._stirred.set()

    def _accept(self, offer_ids: list[str], launches: list[Launch], refuse_ms: int) -> None:
        taken = [self._allocator.take(offer_id) for offer_id in offer_ids]
        room = Room()
        for part in filter(None, taken):
            room = room.plus(part)
        if not taken or None in taken:
            self._allocator.release(room)
            stale = "Task launched with invalid offers", "REASON_INVALID_OFFERS"
            for launch in launches:
                self._tell(self._update(Report(launch.run.id, TaskState.DROPPED, *stale)))
            return
        before = room = self._withhold_ports(room, launches)
        for launch in launches:
            if taken_ports := self._withheld.intersection(launch.run.ports):
                why = f"Another program on this machine is using port {min(taken_ports)}"
                self._tell(self._update(Report(launch.run.id, TaskState.DROPPED, why)))
                continue
            try:
                room = room.minus(self._launch(launch, room))
            except Invalid as error:
                report = Report(launch.run.id, TaskState.ERROR, str(error), "REASON_TASK_INVALID")
                self._tell(self._update(report))
        if room == before:
            refuse_ms = max(refuse_ms, MIN_REFUSAL_MS)
        self._allocator.refuse(room, asyncio.get_running_loop().time() + refuse_ms / 1000)

    def _withhold_ports(self, room: Room, launches: list[Launch]) -> Room:
        """Returns the rest of the room. One port in use has all tried, or each would cost a run."""
        if not ports.in_use(port for launch in launches for port in launch.run.ports):
            return room
        busy = ports.in_use(room.numbers())
        if busy and not self._withheld:
            asyncio.get_running_loop().call_later(RECHECK_SECONDS, self._recheck_ports)
        self._withheld.update(busy)
        return room.minus(Room.of(Size(), busy))

    def _recheck_ports(self) -> None:
        if freed := self._withheld.difference(ports.in_use(self._withheld)):
            self._withheld -= freed
            self._allocator.release(Room.of(Size(), freed))
            self._stirred.set()
        if self._withheld and not self._closed:
            asyncio.get_running_loop().call_later(RECHECK_SECONDS, self._recheck_ports)

    def _launch(self, launch: Launch, room: Room) -> Room:
        """Returns the room that the task takes."""
        run = launch.run
        order = self._admission.order(launch)
        need = Room.of(Size(*run.size), run.ports)
        if run.id in self._tasks:
            raise Invalid("Task has duplicate ID")
        if not room.holds(need):
            raise Invalid(f"Task uses more resources ({need.size}) or other ports than offered")
        link = self._supervision.own
        self._tasks[run.id] = _Task(link, need, Report(run.id, TaskState.STAGING), {})
        link.send(LAUNCH, need, *order)
        return need

    def on_adopted(self, link: Link, roll: Roll) -> None:
        """It counts as staging until its keeper, which has been asked to, says more."""
        size, held = roll.room
        staging = Report(roll.task_id, TaskState.STAGING)
        self._tasks[roll.task_id] = _Task(link, Room(Size(*size), held), staging, {})

    def on_report(self, report: Report) -> None:
        task = self._tasks.get(report.task_id)
        if task is None or not task.live:
            return
        task.latest = report
        if not task.live:
            self._allocator.release(task.room)
        update = self._update(report, uuid.uuid4().bytes)
        task.unacknowledged[update.uuid] = update
        self._tell(update)

    def on_end(self, link: Link) -> None:
        self._supervision.forget(link)
        for task_id, task in self._tasks.items():
            if task.link is link and task.live:
                self.on_report(self._sandboxes.result(task_id) or abandoned(task_id))

    def _acknowledge(self, call: Acknowledge) -> None:
        if task := self._tasks.get(call.task_id):
            update = task.unacknowledged.pop(call.uuid, None)
            if update and update.state not in _LIVE:
                del self._tasks[call.task_id]
                if task.orphaned:
                    self._collector.discard_task(call.task_id)

    def _forget(self, jobs: set[str]) -> None:
        for task_id, task in self._tasks.items():
            task.orphaned |= job_of(task_id) in jobs
        self._collector.discard_jobs(jobs)

    def _reconcile(self, asked: list[tuple[str, str]]) -> None:
        for task_id, agent_id in asked:
            if task := self._tasks.get(task_id):
                self._tell(self._update(task.latest._replace(reason=_RECONCILIATION)))
            else:
                self._lookups.append((task_id, agent_id))

    async def _look_up(self, asked: list[tuple[str, str]]) -> None:
        files = self._sandboxes
        found = await asyncio.to_thread(
            lambda: [(files.result(t), files.ended(t)) for t, _ in asked]
        )
        for (task_id, agent_id), (result, ended) in zip(asked, found, strict=True):
            if task_id in self._tasks:  # Launched while we were reading.
                self._reconcile([(task_id, agent_id)])
            elif result:
                update = self._update(result._replace(reason=result.reason or _RECONCILIATION))
                update.ended = ended
                self._tell(update)
            else:
                # GONE is taken for "never started", which we can say only of our own agent.
                state = TaskState.GONE if agent_id == self._agent_id else TaskState.UNKNOWN
                message = "Reconciliation: Task is unknown"
                self._tell(Update(task_id, agent_id, state, b"", _RECONCILIATION, message))

    def _update(self, report: Report, key: bytes = b"") -> Update:
        state, reason, message = TaskState(report.state), Reason(report.reason), report.message
        code = exit_code_of(state, reason, message)
        return Update(
            report.task_id,
            self._agent_id,
            state,
            key,
            reason,
            message,
            report.healthy,
            "",
            code,
            report.peak_memory,
        )


def _take(queue: deque[T]) -> list[T]:
    return [queue.popleft() for _ in range(min(len(queue), _PART))]
