"""The event feed. It keeps the latest stored changes as they are, and renders them when read.

The scheduler never waits for a reader. One that falls off the end of what is kept is told so.
"""

import asyncio
import os
import time
from bisect import bisect_right
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import suppress
from operator import attrgetter
from typing import NamedTuple

from kairos.api.messages import api, given, maybe
from kairos.core.ports.output import Output
from kairos.core.services.desired import Rollout
from kairos.core.state import storage
from kairos.core.state.agent_table import Cordon
from kairos.core.state.tables import View
from kairos.core.teams import users
from kairos.core.teams.callers import Caller, Right
from kairos.core.teams.deleted_jobs import DeletedJob
from kairos.model.errors import Invalid, Unavailable
from kairos.model.job_status import JobStatus
from kairos.model.run import Run
from kairos.runtime.runtime import Runtime

from . import views

KEPT_CHANGES = 50_000
KEPT_BYTES = 8 * 1024 * 1024
HEARTBEAT = 10.0  # Seconds.
PATIENCE = 30.0  # How long a transport waits for a reader to take what it was sent.
_TURN = 200  # Changes decoded before the scheduler gets a turn.
_PAUSE_PER_READER = 0.001  # Seconds. Many readers take fewer, larger portions.
_KEPT_RENDERED = 10_000
_TOO_OLD = "The events after this cursor are no longer kept."
_FOREIGN = "Kairos has restarted, or its leader has changed, since this cursor."


class _Batch(NamedTuple):
    start: int  # How many changes came before it.
    time: int
    keys: tuple[str, ...]
    values: tuple[bytes | None, ...]
    size: int


Encode = Callable[[api.Event], bytes]


class _Rendered(NamedTuple):
    name: str  # Of the job.
    team: str | None  # None for an event about no job, which only admins get.
    encoded: bytes  # Empty for a change that makes no event.


class Feed:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._batches: deque[_Batch] = deque()
        self._start = self._end = self._size = 0
        self._process = os.urandom(6).hex()
        self._term = 0
        self._closed = False
        self._news = asyncio.Event()
        self._readers = 0
        self._rendered: dict[tuple[Encode, int], _Rendered] = {}  # By position, for all readers.
        self._rendered_size = 0
        runtime.listeners.append(self._on_output)

    def close(self) -> None:
        """Ends every stream, so that none holds up a stop."""
        self._closed = True
        self._news.set()

    async def watch(
        self, request: api.WatchEventsRequest, caller: Caller, encode: Encode
    ) -> AsyncGenerator[list[bytes], None]:
        """Gives the events that are ready together. Ends only with an exception.

        Readers that pass the same `encode` share its results.
        """
        self._runtime.view()
        epoch, _, number = (request.cursor or self._cursor(self._end)).rpartition("-")
        if not (epoch and number.isdecimal() and len(number) < 20):
            raise Invalid("is not one that this method gave", "cursor")
        position, silent_until = int(number), 0.0
        self._readers += 1
        try:
            while not self._closed:
                s, events, moved = self._runtime.view(), [], False
                users.require_current(s, caller)
                foreign = epoch != self._epoch() or position > self._end
                if foreign or position < self._start:
                    epoch, position = self._epoch(), self._end
                    why = _FOREIGN if foreign else _TOO_OLD
                    events = [encode(self._note(s, "reset", position, why))]
                elif time.monotonic() >= silent_until:
                    events = [encode(self._note(s, "heartbeat", position))]
                elif position < self._end:
                    stop = min(self._end, position + _TURN)
                    events = list(self._events(s, position, stop, request.name, caller, encode))
                    position, moved = stop, True
                else:
                    await self._wait(silent_until - time.monotonic())
                if events:
                    yield events
                    silent_until = time.monotonic() + HEARTBEAT
                # Waking a reader costs far more than one more event in its portion does.
                caught_up = moved and position >= self._end
                await asyncio.sleep(caught_up * (self._readers - 1) * _PAUSE_PER_READER)
        finally:
            self._readers -= 1
        raise Unavailable("Kairos is stopping.")

    async def _wait(self, seconds: float) -> None:
        self._news.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._news.wait()

    def _on_output(self, output: Output) -> None:
        if not (changes := output.changes):
            return
        if self._term != self._runtime.terms:
            self._term, self._size = self._runtime.terms, 0
            self._start = self._end
            self._batches.clear()
            self._rendered.clear()
        keys, values = tuple(changes), tuple(changes.values())
        if output.overtaken and (ends := list(_ends(output))):
            # They go first, as each came before whatever erased it or took its key.
            keys = (*(key for key, _ in ends), *keys)
            values = (*(value for _, value in ends), *values)
        size = sum(map(len, filter(None, values)))
        now = time.time_ns() // 1_000_000
        self._batches.append(_Batch(self._end, now, keys, values, size))
        self._end += len(values)
        self._size += size
        while self._end - self._start > KEPT_CHANGES or self._size > KEPT_BYTES:
            oldest = self._batches.popleft()
            self._start += len(oldest.keys)
            self._size -= oldest.size
        self._news.set()

    def _epoch(self) -> str:
        """Between two terms, changes may have been stored that no listener saw."""
        return f"{self._process}.{self._runtime.terms}"

    def _cursor(self, position: int) -> str:
        return f"{self._epoch()}-{position}"

    def _note(self, s: View, kind: str, position: int, message: str = "") -> api.Event:
        cursor = self._cursor(position)
        return api.Event(kind=kind, cursor=cursor, time=views.time(s.now), message=message)

    def _events(
        self, s: View, position: int, stop: int, only: str, caller: Caller, encode: Encode
    ) -> Iterator[bytes]:
        number = bisect_right(self._batches, position, key=attrgetter("start")) - 1
        rendered, needle = self._rendered, only.encode()
        admin, teams = caller.admin, caller.teams(Right.READ)
        while position < stop:
            batch = self._batches[number]
            for index in range(position - batch.start, min(len(batch.keys), stop - batch.start)):
                position += 1
                if (
                    only
                    and only not in batch.keys[index]
                    and needle not in (batch.values[index] or b"")
                ):
                    continue
                event = rendered.get((encode, position)) or self._render(s, batch, index, encode)
                readable = admin or (
                    event.team is not None and (teams is None or event.team in teams)
                )
                if readable and event.encoded and only in ("", event.name):
                    yield event.encoded
            number += 1

    def _render(self, s: View, batch: _Batch, index: int, encode: Encode) -> _Rendered:
        position, made = batch.start + index + 1, _Rendered("", None, b"")
        if event := _describe(s, batch.keys[index], batch.values[index]):
            event.cursor, event.time = self._cursor(position), views.time(batch.time)
            made = _Rendered(event.name, _team(s, event), encode(event))
        if len(self._rendered) >= _KEPT_RENDERED or self._rendered_size > KEPT_BYTES:
            self._rendered.clear()
            self._rendered_size = 0
        self._rendered[encode, position] = made
        self._rendered_size += len(made.encoded)
        return made


def _ends(output: Output) -> Iterator[tuple[str, bytes | None]]:
    """The changes that would have been stored, had each had a commit to itself."""
    work = (each for each in output.overtaken if isinstance(each, Run | Rollout))
    for each in sorted(work, key=attrgetter("serial")):
        if isinstance(each, Rollout) or each.outcome:
            yield storage.key_of(each), storage.encode(each)
    for record in output.overtaken:
        if isinstance(record, JobStatus) and output.changes[key := storage.key_of(record)]:
            yield key, None  # The job was deleted, and a new one has its name.


def _team(s: View, event: api.Event) -> str | None:
    if event.kind == "agent":
        return None
    if run := given(event.run):
        return run.team
    rollout = given(event.rollout)
    serial = rollout.id if rollout else 0 if event.deleted else s.serial
    found = views.owner(s, event.name, serial)
    return found.team if isinstance(found, DeletedJob) else found.spec.team if found else ""


def _describe(s: View, key: str, value: bytes | None) -> api.Event | None:
    """Every edit of a job saves its status. A run's end comes before the change that erases it."""
    table, _, subject = key.partition("/")
    if table == "standing":
        job = s.jobs.get(subject) if value else None
        summary = maybe(views.summary(s, job) if job else None)
        return api.Event(kind="job", name=subject, deleted=not value, job=summary)
    if table not in ("run", "rollout", "cordon"):
        return None
    record = storage.decode(key, value) if value else None
    if isinstance(record, Run):
        return api.Event(kind="run", name=record.job, run=views.run(s, record))
    if isinstance(record, Rollout):
        return api.Event(kind="rollout", name=record.job, rollout=views.rollout(s, record))
    if table == "cordon":
        cordon = record if isinstance(record, Cordon) else None
        return api.Event(kind="agent", host=views.host(s, subject, cordon))
    return None
