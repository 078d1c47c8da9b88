"""Drives the embedded agent as the runtime would, and looks at the processes it makes."""

import asyncio
import subprocess
import sys
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import pytest

from kairos.core.ports.calls import Accept, Acknowledge, Launch, Reconcile
from kairos.core.ports.events import Inventory, Offered, TaskState, Update
from kairos.drivers.local.driver import LocalDriver
from kairos.model.jobs.spec import Spec
from kairos.model.resources import Size
from kairos.model.run import Run, Trigger
from kairos.v1.job_pb2 import Job

TOTAL = Size.of(32, 3200, 3200)
ONE = Size.of(1, 100, 100)
ENDS = set(TaskState) - {TaskState.STAGING, TaskState.RUNNING, TaskState.KILLING}


def launch_of(task_id, command="true", *, held_ports=(), size=ONE, **fields):
    run = Run(task_id, "job", 1, 1, Trigger.MANUAL, 0, 1, "", size=size, ports=held_ports)
    return Launch(run, Spec.of(Job(name="job", command=command, **fields)))


async def until(condition):
    async with asyncio.timeout(60):
        while not (found := condition()):
            await asyncio.sleep(0.005)
    return found


class Agent:
    def __init__(self, folder, failover_timeout=120, total=TOTAL):
        self.folder = folder
        self.driver = LocalDriver(
            folder, user="", resources=total, hostname="here", failover_timeout=failover_timeout
        )

    def start(self):
        self.events, self.offers = [], []
        self.running = asyncio.create_task(self.driver.run("framework", self._hear))

    async def subscribe(self):
        self.start()
        self.id = (await until(lambda: self.told(Inventory)))[0].agents[0].id

    async def unsubscribe(self):
        self.running.cancel()
        with suppress(asyncio.CancelledError):
            await self.running

    def _hear(self, event):
        self.events.append(event)
        if isinstance(event, Offered):
            self.offers += event.offers

    def told(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def updates(self, task_id):
        return [update for update in self.told(Update) if update.task_id == task_id]

    async def take_offers(self):
        await until(lambda: self.offers)
        offers, self.offers = self.offers, []
        return offers

    async def launch(self, *args, **fields):
        self.driver.send([Accept(await self.take_offers(), [launch_of(*args, **fields)], 0)])

    async def end(self, task_id):
        return (await until(lambda: [u for u in self.updates(task_id) if u.state in ENDS]))[0]

    async def complete(self, task_id, *args, **fields):
        await self.launch(task_id, *args, **fields)
        return await self.end(task_id)

    def acknowledge(self, *updates):
        self.driver.send([Acknowledge(each.task_id, each.agent_id, each.uuid) for each in updates])

    async def reconcile(self, task_id, agent_id=None):
        seen = len(self.updates(task_id))
        self.driver.send([Reconcile([(task_id, self.id if agent_id is None else agent_id)])])
        return (await until(lambda: self.updates(task_id)[seen:]))[0]

    async def settle(self):
        """Returns once all that earlier calls cause at once has been told."""
        await self.reconcile("nothing")

    async def log(self, task_id, stream="stdout", offset=0, length=1 << 20):
        launch = launch_of(task_id)
        return await self.driver.read_log(launch.run, launch.spec, stream, offset, length)

    async def output(self, task_id):
        return (await self.log(task_id)).data.decode()

    async def printed(self, task_id, count):
        """Waits until the task has printed this many words."""
        path = self.folder / "runs" / task_id / "stdout"
        await until(lambda: path.exists() and len(path.read_text().split()) >= count)
        return path.read_text().split()


@asynccontextmanager
async def embedded(folder, *, stop_tasks=True, **settings):
    agent = Agent(folder, **settings)
    await agent.subscribe()
    try:
        yield agent
    finally:
        await agent.unsubscribe()
        await agent.driver.close(stop_tasks=stop_tasks)


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=64m", "kairos", tmp_path]).returncode:
        pytest.skip("mounting a small disk needs root on Linux")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def status_of(pid):
    """The fields of /proc/PID/stat after the name: state, parent... None once it is dead."""
    with suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return fields if fields[0] not in "ZX" else None
    return None


async def _host(folder, command):
    async with embedded(Path(folder)) as agent:
        await agent.complete("done", "exit 7")
        await agent.launch("task", command)
        await asyncio.sleep(120)


if __name__ == "__main__":  # A scheduler for tests to kill.
    asyncio.run(_host(*sys.argv[1:]))
