"""The process that forks a keeper for each task, which Kairos is too big to do quickly."""

import errno
import gc
import json
import os
import signal
import time
from math import inf
from typing import Any, NamedTuple

from . import processes
from .disk import DiskWatch
from .keeper import Keeper, not_launched
from .memory import Meter, Peak
from .orders import ADOPT, DRAIN, FIRST_ORDERS, KILL, LAUNCH, Order, Roll, abandoned, remove_pipes
from .sandboxes import Sandboxes

_PRESENCE_SECONDS = 1.0


class _Kept(NamedTuple):
    task_id: str
    room: Any
    peak: Peak


class Supervisor:
    def __init__(self, root: str, stem: str, later_orders: int, failover_timeout: float) -> None:
        """`stem` begins the paths of our named pipes: standard output, and `later_orders`."""
        self._sandboxes = Sandboxes(root)
        self._stem, self._later_orders = stem, later_orders
        self._failover_timeout = failover_timeout
        self._watch = processes.Watch(FIRST_ORDERS)
        self._lifeline, self._held_end = os.pipe()  # Keepers read an end of file when we go.
        self._kept: dict[int, _Kept] = {}  # By the keeper's pid.
        self._keepers: dict[str, int] = {}
        self._meter, self._disk = Meter(), DiskWatch(root)
        self._unread = b""
        self._retired = False  # No more launches will come.
        self._adopted = False
        self._last_seen = self._look_for_kairos_at = inf

    def run(self) -> None:
        gc.freeze()  # A collection in a keeper would copy every page that it shares with us.
        while self._kept or not self._retired:
            wake = min(self._meter.wake, self._disk.wake, self._look_for_kairos_at)
            if self._watch.wait(max(wake - time.monotonic(), 0) if self._kept else None)[0]:
                self._read()
            self._reap()
            now = time.monotonic()
            if now >= self._disk.wake and self._disk.has_shrunk():
                self._signal_all(processes.DISK_SIGNAL)
            if now >= self._meter.wake:
                self._meter.sample({pid: kept.peak for pid, kept in self._kept.items()})
            if now >= self._look_for_kairos_at:
                self._look_for_kairos(now)
        remove_pipes(self._stem)

    def _read(self) -> None:
        if not (data := os.read(self._watch.source, 1 << 16)):
            # Only now do we turn to a successor, so that the roll has every launch in it. We hold
            # both ends of the named pipe, so this happens once.
            self._watch.source, self._unread, self._retired = self._later_orders, b"", True
            self._last_seen = self._look_for_kairos_at = time.monotonic()
        *lines, self._unread = (self._unread + data).split(b"\n")
        for each in lines:
            verb, *details = json.loads(each)
            if verb == LAUNCH:
                self._launch(details[0], Order(*details[1:]))
            elif verb == KILL and (pid := self._keepers.get(details[0])):
                os.kill(pid, processes.KILL_SIGNAL)
            elif verb == DRAIN:
                self._retired = True
                self._signal_all(processes.DRAIN_SIGNAL)
            elif verb == ADOPT:
                self._call_roll(*details)

    def _launch(self, room: Any, order: Order) -> None:
        peak = self._meter.take()

        def keep() -> bool:
            for descriptor in (self._held_end, self._later_orders):
                os.close(descriptor)
            Keeper(
                order, self._sandboxes, processes.Watch(self._lifeline, inherits=True), peak
            ).run()
            return True

        try:
            pid = processes.fork(keep)
        except OSError as error:
            self._meter.release(peak)
            not_launched(order.task_id, error).send()
        else:
            self._kept[pid], self._keepers[order.task_id] = _Kept(order.task_id, room, peak), pid

    def _call_roll(self, token: str, failover_timeout: float) -> None:
        self._adopted, self._failover_timeout = True, failover_timeout
        self._last_seen = time.monotonic()
        for kept in self._kept.values():
            Roll(token, kept.task_id, kept.room).send()
        Roll(token).send()
        self._signal_all(processes.REPEAT_SIGNAL)

    def _look_for_kairos(self, now: float) -> None:
        """A named pipe opens for writing only while somebody has it open for reading."""
        self._look_for_kairos_at = now + _PRESENCE_SECONDS
        try:
            os.close(os.open(f"{self._stem}.reports", os.O_WRONLY | os.O_NONBLOCK))
            self._last_seen = now
        except OSError as error:
            # With the state directory deleted, no Kairos could ever find these tasks.
            if error.errno == errno.ENOENT or now - self._last_seen >= self._failover_timeout:
                self._signal_all(processes.EXPIRY_SIGNAL)

    def _signal_all(self, number: int) -> None:
        for pid in self._kept:
            os.kill(pid, number)

    def _reap(self) -> None:
        untold, failed = [], False
        for pid, (code, _) in processes.reap()[0].items():
            if kept := self._kept.pop(pid, None):
                self._keepers.pop(kept.task_id, None)
                self._meter.release(kept.peak)
                failed = failed or code != 0
                # A keeper on the roll may have made its last report just before the roll.
                if code or self._adopted:
                    untold.append(kept.task_id)
        for _ in range(100 if failed else 0):  # What a dead keeper leaves behind has become ours.
            if not processes.signal_descendants(signal.SIGKILL, but_trees=self._kept):
                break
            time.sleep(0.001)
            self._reap()
        for task_id in untold:
            (self._sandboxes.result(task_id) or abandoned(task_id)).send()
