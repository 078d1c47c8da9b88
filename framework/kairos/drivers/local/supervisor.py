"""The process that forks a keeper for each task, which Kairos is too big to do quickly."""

import gc
import json
import os
import signal
import time
from contextlib import suppress

from . import processes
from .keeper import Keeper, not_launched
from .orders import DRAIN, KILL, LAUNCH, SOCKET, Order, abandoned
from .sandboxes import Sandboxes


class Supervisor:
    def __init__(self, root: str) -> None:
        self._sandboxes = Sandboxes(root)
        self._watch = processes.Watch(SOCKET)
        self._lifeline, self._held_end = os.pipe()  # Keepers read an end of file when we go.
        self._task_ids: dict[int, str] = {}
        self._keepers: dict[str, int] = {}
        self._draining = False

    def run(self) -> None:
        gc.freeze()  # A collection in a keeper would copy every page that it shares with us.
        unread = b""
        while self._keepers or not self._draining:
            if self._watch.wait(None)[0]:
                data = b""
                with suppress(ConnectionError):
                    data = os.read(SOCKET, 1 << 16)
                if not data:
                    return
                *lines, unread = (unread + data).split(b"\n")
                for each in lines:
                    verb, *details = json.loads(each)
                    if verb == LAUNCH:
                        self._launch(Order(*details))
                    elif verb == KILL and (pid := self._keepers.get(details[0])):
                        os.kill(pid, processes.KILL_SIGNAL)
                    elif verb == DRAIN:
                        self._drain()
            self._reap()

    def _launch(self, order: Order) -> None:
        def keep() -> bool:
            os.close(self._held_end)
            Keeper(order, self._sandboxes, processes.Watch(self._lifeline)).run()
            return True

        try:
            pid = processes.fork(keep)
        except OSError as error:
            not_launched(order.task_id, error).send()
        else:
            self._task_ids[pid], self._keepers[order.task_id] = order.task_id, pid

    def _drain(self) -> None:
        self._draining = True
        for pid in self._task_ids:
            os.kill(pid, processes.DRAIN_SIGNAL)

    def _reap(self) -> None:
        failed = []
        for pid, code in processes.reap()[0].items():
            if task_id := self._task_ids.pop(pid, None):
                self._keepers.pop(task_id, None)
                if code:
                    failed.append(task_id)
        if not failed:
            return
        for _ in range(100):  # What a dead keeper leaves behind has become ours.
            if not processes.signal_descendants(signal.SIGKILL, but_trees=self._task_ids):
                break
            time.sleep(0.001)
            self._reap()
        for task_id in failed:
            (self._sandboxes.result(task_id) or abandoned(task_id)).send()
