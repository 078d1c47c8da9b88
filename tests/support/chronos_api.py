"""Chronos's routes over a real runtime, store and embedded agent, all in the test's process."""

import asyncio
from contextlib import asynccontextmanager, suppress

from aiohttp.test_utils import TestClient, TestServer

from kairos.api import chronos, submitting
from kairos.api.http import metrics_routes
from kairos.core.commands.job_commands import Submit
from kairos.core.settings import Settings
from kairos.core.teams.callers import KAIROS
from kairos.drivers.local.driver import LocalDriver
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.report.metrics import Metrics
from kairos.runtime.runtime import Runtime
from kairos.store.sqlite import SqliteStore
from tests.support.callers import app_for_an_admin
from tests.support.commands import do
from tests.support.embedded import TOTAL, until

LATER = "R/2999-01-01T00:00:00Z/P1D"


def job(name, command="true", **fields):
    """One that runs only when asked, unless it is given a schedule or parents."""
    when = {} if "parents" in fields else {"schedule": LATER}
    return {"name": name, "command": command, **when, **fields}


class Api:
    def __init__(self, client, runtime, metrics, prefix):
        self.client, self.runtime, self.metrics, self.prefix = client, runtime, metrics, prefix

    async def call(self, method, path, expect, **options):
        response = await self.client.request(method, self.prefix + path, **options)
        assert response.status == expect, await response.text()
        return response

    async def get(self, path):
        return await (await self.call("GET", path, 200)).json()

    async def text(self, path):
        return await (await self.call("GET", path, 200)).text()

    async def refused(self, method, path, **options):
        body = await (await self.call(method, path, 400, **options)).json()
        assert body.keys() == {"message", "status"} and body["status"] == "Bad Request"
        return body["message"]

    async def post(self, *jobs):
        for each in jobs:
            path = "/dependency" if "parents" in each else "/iso8601"
            response = await self.call("POST", path, 204, json=each)
        return response

    async def submit(self, *jobs):
        """As the native API would."""
        read = [read_job(each, JobDefaults()) for each in jobs]
        await submitting.submit(self.runtime, Submit(KAIROS, read))

    async def run(self, name, **query):
        await self.call("PUT", f"/job/{name}", 204, params=query)

    async def finish(self, name, **query):
        await self.run(name, **query)
        await self.idle(name)

    async def started(self, name):
        """The id of its running task."""
        runs = self.held(name).runs
        return await until(lambda: next((run.id for run in runs.values() if run.started), None))

    async def idle(self, name):
        await until(lambda: not self.held(name).runs)
        await self.runtime.execute(do())  # Listeners have now heard of it.

    def held(self, name):
        return self.runtime.view().jobs[name]


@asynccontextmanager
async def serving(folder, prefix="/v1/scheduler", **policy):
    store = SqliteStore(folder / "state")
    await store.open()
    driver = LocalDriver(folder / "agent", user="", resources=TOTAL, hostname="here")
    policy = Settings(min_revive_interval=0, failure_retry=1, **policy)
    runtime = Runtime(policy, JobDefaults(), store, driver, elected=False)
    metrics, app = Metrics(runtime), app_for_an_admin()
    chronos.add_routes(app, runtime, metrics, leader="here:8080", history_limit=2)
    metrics_routes.add_routes(app, metrics)
    running = asyncio.create_task(runtime.run())
    try:
        await until(lambda: runtime.health().ready and runtime.view().agents.trusted)
        async with TestClient(TestServer(app)) as client:
            api = Api(client, runtime, metrics, prefix)
            api.running = running
            yield api
    finally:
        running.cancel()
        with suppress(asyncio.CancelledError):
            await running
        await driver.close()
        await store.close()
