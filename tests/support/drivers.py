"""Plays the core's part against a driver."""

import asyncio
import importlib.util
import itertools
from contextlib import asynccontextmanager, suppress

import pytest

from kairos.core.ports.calls import Accept, Acknowledge, Launch, Revive
from kairos.core.ports.events import Disconnected, Offered, Rescinded, Subscribed, Update
from kairos.drivers.mesos.driver import MesosDriver
from kairos.drivers.mesos.options import MesosSettings
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.model.resources import pick_ports
from kairos.model.run import Run, Trigger

PATIENCE = 60
_serials = itertools.count(1)


def spec_of(**fields):
    document = {"name": "job", "command": "true", "cpus": 0.1, "mem": 32, "disk": 8, **fields}
    return read_job(document, JobDefaults()).spec


def run_of(spec, offer=None, **fields):
    serial = next(_serials)
    values = {"due": 1_800_000_000_000, "origin": serial, "instance": ""}
    values["size"] = tuple(spec.shape.size)
    if offer:
        values |= {"agent_id": offer.agent_id, "hostname": offer.hostname}
        values["agent_address"] = offer.address
        values["ports"] = pick_ports(spec.shape.ports, offer.ports)
    return Run(f"{spec.name}.{serial}", spec.name, serial, 1, Trigger.MANUAL, **values | fields)


def mesos_driver(master, transport="http", **settings):
    if transport == "pymesos" and not importlib.util.find_spec("pymesos"):
        pytest.skip("pymesos is not installed: run scripts/install-pymesos")
    return MesosDriver(MesosSettings(master=master, transport=transport, **settings))


async def eventually(condition):
    async with asyncio.timeout(PATIENCE):
        while not (result := condition()):
            await asyncio.sleep(0.02)
    return result


class Player:
    """Keeps every event, and holds offers until a test uses them."""

    def __init__(self, driver):
        self.driver = driver
        self.acknowledging = True
        self.events = []
        self.unread = []
        self.offers = []
        self.framework_id = ""
        self.task = None

    def start(self, framework_id=""):
        self.task = asyncio.create_task(self.driver.run(framework_id, self.tell))

    async def stop(self):
        self.task.cancel()
        with suppress(asyncio.CancelledError):
            await self.task

    async def ending(self):
        """The exception that ends the driver's run."""
        await eventually(self.task.done)
        return self.task.exception()

    def send(self, *calls):
        self.driver.send(calls)

    def tell(self, event):
        self.events.append(event)
        self.unread.append(event)
        match event:
            case Subscribed():
                self.framework_id, self.offers = event.framework_id, []
            case Disconnected():
                self.offers = []
            case Offered():
                self.offers += event.offers
            case Rescinded():
                self.offers = [offer for offer in self.offers if offer.id != event.offer_id]
            case Update() if event.uuid and self.acknowledging:
                self.send(Acknowledge(event.task_id, event.agent_id, event.uuid))

    def heard(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    async def until(self, condition):
        def check():
            if not (result := condition()) and self.task.done():
                self.task.result()
            return result

        try:
            return await eventually(check)
        except TimeoutError:
            pytest.fail(f"gave up waiting; the last events were {self.events[-8:]}"[:4000])

    async def next(self, kind, **fields):
        """Takes the oldest unread event of that kind with those values."""

        def find():
            for index, event in enumerate(self.unread):
                if isinstance(event, kind) and all(
                    getattr(event, name) == value for name, value in fields.items()
                ):
                    return self.unread.pop(index)
            return None

        return await self.until(find)

    async def update(self, run, state):
        return await self.next(Update, task_id=run.id, state=state)

    async def offer(self, hostname=None):
        def find():
            return next((each for each in self.offers if hostname in (None, each.hostname)), None)

        offer = await self.until(find)
        self.offers.remove(offer)
        return offer

    async def room(self, size, hostname=None):
        """An offer that holds `size`. Smaller ones go back, to come again as one."""
        while not (offer := await self.offer(hostname)).size.holds(size):
            parts = [offer] + [each for each in self.offers if each.agent_id == offer.agent_id]
            self.offers = [each for each in self.offers if each not in parts]
            self.send(Accept(parts, [], 0), Revive())
        return offer

    async def launch(self, spec, hostname=None, secrets=None, **fields):
        offer = await self.room(spec.shape.size, hostname)
        run = run_of(spec, offer, **fields)
        self.send(Accept([offer], [Launch(run, spec, secrets)], 0))
        return run

    async def output(self, run, spec, stream="stdout"):
        return (await self.driver.read_log(run, spec, stream, 0, 1 << 20)).data


@asynccontextmanager
async def playing(driver, framework_id="", mesos=None):
    """With `mesos`, the framework and its tasks are removed from that cluster afterwards."""
    player = Player(driver)
    player.start(framework_id)
    try:
        yield player
    finally:
        player.task.cancel()
        await asyncio.gather(player.task, return_exceptions=True)
        await driver.close()
        if mesos and player.framework_id:
            mesos.operator("TEARDOWN", framework_id={"value": player.framework_id})
