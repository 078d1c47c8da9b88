"""The event feed. It keeps the latest stored changes as they are, and each reader decodes its own.

The scheduler never waits for a reader. One that falls off the end of what is kept is told so.
"""

import asyncio
import os
import time
from bisect import bisect_right
from collections import deque
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress
from operator import attrgetter
from typing import Any, NamedTuple

from kairos.api.messages import api, maybe
from kairos.core.ports.output import Output
from kairos.core.state import storage
from kairos.core.state.tables import State
from kairos.model.errors import Invalid, Unavailable
from kairos.model.records import Cordon, Rollout
from kairos.model.run import Run
from kairos.runtime.runtime import Runtime

from . import views

KEPT_CHANGES = 50_000
KEPT_BYTES = 8 * 1024 * 1024
HEARTBEAT = 10.0  # Seconds.
PATIENCE = 30.0  # How long a transport waits for a reader to take what it was sent.
_TURN = 200  # Changes decoded before the scheduler gets a turn.
_TOO_OLD = "The events after this cursor are no longer kept."
_FOREIGN = "Kairos has restarted, or its leader has changed, since this cursor."


class _Batch(NamedTuple):
    start: int  # How many changes came before it.
    time: int
    keys: tuple[str, ...]
    values: tuple[bytes | None, ...]
    size: int


class Feed:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._batches: deque[_Batch] = deque()
        self._start = self._end = self._size = 0
        self._process = os.urandom(6).hex()
        self._term = 0
        self._closed = False
        self._news = asyncio.Event()
        runtime.listeners.append(self._on_output)

    def close(self) -> None:
        """Ends every stream, so that none holds up a stop."""
        self._closed = True
        self._news.set()

    async def watch(self, request: api.WatchEventsRequest) -> AsyncGenerator[list[api.Event], None]:
        """Gives the events that are ready together. Ends only with an exception."""
        self._runtime.view()
        epoch, _, number = (request.cursor or self._cursor(self._end)).rpartition("-")
        if not (epoch and number.isdecimal() and len(number) < 20):
            raise Invalid("is not one that this method gave", "cursor")
        position, silent_until = int(number), 0.0
        while not self._closed:
            s, events = self._runtime.view(), []
            foreign = epoch != self._epoch() or position > self._end
            if foreign or position < self._start:
                epoch, position = self._epoch(), self._end
                events = [self._note(s, "reset", position, _FOREIGN if foreign else _TOO_OLD)]
            elif time.monotonic() >= silent_until:
                events = [self._note(s, "heartbeat", position)]
            elif position < self._end:
                stop = min(self._end, position + _TURN)
                events, position = list(self._events(s, position, stop, request.name)), stop
            else:
                self._news.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(silent_until - time.monotonic()):
                        await self._news.wait()
            if events:
                yield events
                silent_until = time.monotonic() + HEARTBEAT
            await asyncio.sleep(0)
        raise Unavailable("Kairos is stopping.")

    def _on_output(self, output: Output) -> None:
        if not (changes := output.changes):
            return
        if self._term != self._runtime.terms:
            self._term, self._size = self._runtime.terms, 0
            self._start = self._end
            self._batches.clear()
        values = tuple(changes.values())
        size = sum(map(len, filter(None, values)))
        now = time.time_ns() // 1_000_000
        self._batches.append(_Batch(self._end, now, tuple(changes), values, size))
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

    def _note(self, s: State, kind: str, position: int, message: str = "") -> api.Event:
        cursor = self._cursor(position)
        return api.Event(kind=kind, cursor=cursor, time=views.time(s.now), message=message)

    def _events(self, s: State, position: int, stop: int, name: str) -> Iterator[api.Event]:
        number = bisect_right(self._batches, position, key=attrgetter("start")) - 1
        while position < stop:
            batch = self._batches[number]
            for index in range(position - batch.start, min(len(batch.keys), stop - batch.start)):
                position += 1
                if fields := _describe(s, batch.keys[index], batch.values[index], name):
                    cursor = self._cursor(position)
                    yield api.Event(cursor=cursor, time=views.time(batch.time), **fields)
            number += 1


def _describe(s: State, key: str, value: bytes | None, only: str) -> dict[str, Any] | None:
    """Every edit of a job saves its status. A run is erased only to trim the history."""
    table, _, subject = key.partition("/")
    if table == "standing" and only in ("", subject):
        job = s.jobs.get(subject) if value else None
        summary = maybe(views.summary(s, job) if job else None)
        return {"kind": "job", "name": subject, "deleted": not value, "job": summary}
    if table not in ("run", "rollout", "cordon"):
        return None
    record = storage.decode(key, value) if value and only.encode() in value else None
    if isinstance(record, Run) and only in ("", record.job):
        return {"kind": "run", "name": record.job, "run": views.run(s, record)}
    if isinstance(record, Rollout) and only in ("", record.job):
        return {"kind": "rollout", "name": record.job, "rollout": views.rollout(s, record)}
    if table == "cordon" and not only:
        cordon = record if isinstance(record, Cordon) else None
        return {"kind": "agent", "host": views.host(s, subject, cordon)}
    return None
