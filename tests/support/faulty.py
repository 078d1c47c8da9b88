"""The real runtime on a real SQLite store that can be made to stall or fail."""

import asyncio
from contextlib import asynccontextmanager
from copy import copy

from kairos.core.commands.job_commands import Submit
from kairos.core.settings import Settings
from kairos.core.state import storage
from kairos.core.teams.callers import KAIROS
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.runtime.runtime import Runtime
from kairos.store.sqlite import SqliteStore
from tests.support.drivers import eventually


class FaultyStore(SqliteStore):
    def __init__(self, folder):
        super().__init__(folder)
        self.stored = {}  # The records that are on disk.
        self.stalled = False
        self.stall_on = lambda record: False
        self.read_error = self.write_error = None
        self.failures = 0

    async def load(self):
        self._fail_with(self.read_error)
        return await super().load()

    async def commit(self, changes, **options):
        records = {key: value and storage.decode(key, value) for key, value in changes.items()}
        self.stalled = any(map(self.stall_on, records.values()))
        await eventually(lambda: not self.stalled)
        self._fail_with(self.write_error)
        await super().commit(changes, **options)
        self.stored |= records

    def resume(self):
        self.stalled, self.stall_on = False, lambda record: False

    def _fail_with(self, error):
        if error:
            self.failures += 1
            raise copy(error)  # A traceback on the original would keep old terms alive.


class Tap:
    """A real driver, with a record of what passes each way."""

    def __init__(self, driver):
        self.driver = driver
        self.ids, self.events, self.calls = [], [], []

    async def run(self, framework_id, tell):
        def listen(event):
            self.events.append(event)
            tell(event)

        self.ids.append(framework_id)
        self.tell = listen
        await self.driver.run(framework_id, listen)

    def send(self, calls):
        self.calls += calls
        self.driver.send(calls)

    def sent(self, kind):
        return [call for call in self.calls if isinstance(call, kind)]


class Rig(Runtime):
    def __init__(self, folder, driver, *, elected=False):
        policy = Settings(min_revive_interval=0)
        super().__init__(policy, JobDefaults(), FaultyStore(folder), Tap(driver), elected=elected)

    async def submit(self, name, command="true", **fields):
        job = read_job({"name": name, "command": command, **fields}, self.defaults)
        await self.execute(Submit(KAIROS, [job]))

    async def until(self, condition):
        """Waits for something to be true of the state in memory."""

        def check():
            if self.task.done():
                self.task.result()
            return self.health() == (True, "leader", "") and condition(self.view())

        return await eventually(check)

    async def ready(self):
        await self.until(lambda s: True)

    @asynccontextmanager
    async def running(self):
        await self.store.open()
        self.task = asyncio.create_task(self.run())
        try:
            yield self
        finally:
            self.task.cancel()
            await asyncio.gather(self.task, return_exceptions=True)
            await self.driver.driver.close()
            await self.store.close()
