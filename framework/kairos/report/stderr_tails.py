"""Keeps the end of each failed task's stderr, since its agent may be gone when someone looks."""

import asyncio
import logging
from collections import deque

from kairos.core.commands.report_commands import KeepStderr
from kairos.core.ports.output import Output
from kairos.core.teams.callers import KAIROS
from kairos.model.errors import Refused
from kairos.model.jobs.spec import Spec
from kairos.model.run import Run
from kairos.runtime import task_logs
from kairos.runtime.runtime import Runtime

log = logging.getLogger(__name__)

TAIL = 4096  # Bytes.
_READERS = 4
_BACKLOG = 1_000  # In a flood of failures, only the latest are read.


class StderrTails:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._waiting: deque[tuple[Run, Spec]] = deque(maxlen=_BACKLOG)
        self._readers: set[asyncio.Task[None]] = set()
        runtime.listeners.append(self._listen)

    def _listen(self, output: Output) -> None:
        if output.failed:
            self._waiting += output.failed
            self._readers = {task for task in self._readers if not task.done()}
            for _ in range(min(len(self._waiting), _READERS - len(self._readers))):
                self._readers.add(asyncio.create_task(self._work()))

    async def _work(self) -> None:
        while self._waiting:
            run, spec = self._waiting.pop()
            try:
                if data := await self._read(run, spec):
                    await self._runtime.execute(KeepStderr(KAIROS, run.serial, data))
            except Refused:
                pass  # The sandbox is out of reach already, or we no longer lead.
            except Exception as error:
                log.error("A bug lost the stderr of %s (%s)", run.id, type(error).__name__)

    async def _read(self, run: Run, spec: Spec) -> bytes:
        runtime = self._runtime
        data, size = await task_logs.read_log(runtime, run, spec, "stderr", 0, TAIL)
        if size > len(data):
            data, _ = await task_logs.read_log(
                runtime, run, spec, "stderr", max(0, size - TAIL), TAIL
            )
        # A secret that has changed since the launch cannot be masked, as its old value is gone.
        values = runtime.vault.values_for(runtime.view(), run, spec)
        if values is None:
            return b""
        for value in map(str.encode, values):  # Those too short to be masked in a log.
            data = data.replace(value, b"*" * len(value))
        return data
