"""A Kairos process, with a simulated store and a simulated link to the master."""

import asyncio

from kairos.core.ports import calls
from kairos.core.ports import events as ev
from kairos.drivers.base import Superseded
from kairos.store.base import FORMAT, Deposed, StoreError
from tests.simulation.adapter import Kairos
from tests.simulation.clock import Loop
from tests.simulation.faults import Fault
from tests.simulation.mesos import Task


class Process:
    def __init__(self, world):
        self.world, self.loop, self.alive = world, Loop(world), True
        self.store, self.driver = Store(self), Driver(self)
        self.kairos = Kairos(world.settings, self.store, self.driver)
        self.kairos.runtime.listeners.append(self._on_output)
        self._tasks = {}
        self.spawn(self.kairos.runtime.run()).add_done_callback(self._on_exit)

    def spawn(self, work):
        task = self.loop.create_task(work)
        self._tasks[task] = None
        task.add_done_callback(self._tasks.pop)
        return task

    def kill(self):
        """As `kill -9`: its coroutines unwind, but nothing that they do gets out any more."""
        self.alive = False
        self.world.mesos.hang_up(self.driver.stream)
        for task in list(self._tasks):
            task.cancel()
        self.loop.thaw()

    def _on_output(self, output):
        for notice in output.notices if self.alive else ():
            self.world.announce("on_notice", notice)

    def _on_exit(self, task):
        if self.alive:
            if not isinstance(task.exception(), Superseded):
                raise task.exception()
            self.world.crash(1_000, self)  # It gave way to a rival, and is started again.


class Store:
    """One process's session with a store that elects a leader and fences, as ZooKeeper does."""

    connected, format = True, FORMAT

    def __init__(self, process):
        self.process, self.world = process, process.world
        self.lease = None  # While it leads: a future that ends when it no longer does.
        self.elected = None
        self.busy_until = 0

    async def lead(self):
        if not self.lease:
            self.elected = self.process.loop.create_future()
            self.world.stand(self.process)
            await self.elected

    async def deposed(self):
        if self.lease:
            await asyncio.shield(self.lease)

    async def load(self):
        return await self._request(self.world.random.randrange(1, 5), self.world.stored.copy)

    async def read_chronos(self, *, wait=True):
        return None

    async def commit(self, changes):
        world, changes = self.world, dict(changes)
        if changes and self.process is world.leader and world.random.random() < world.rebuilds:
            self.process.kairos.check_indexes(world.stored | changes)
        delay = world.random.randrange(1, 5)
        if world.unlucky(Fault.SLOW_COMMIT, 0.03):
            delay = world.random.choice([30, 30, 300, 300, 2_000, 2_000, 7_000, 24_000])
            world.disturb(delay)
        lease = self.lease
        await self._request(delay, lambda: self._apply(changes, lease))

    def _apply(self, changes, lease):
        world = self.world
        if lease is None or lease is not self.lease:
            raise Deposed("simulated")
        for stored in (False, True):  # A commit can fail on either side of taking effect.
            if stored:
                world.apply(changes)
            if world.crashes_here(self.process) or world.unlucky(Fault.FAILED_COMMIT, 0.003):
                world.disturb(self._recovery())
                raise StoreError("simulated")

    def _recovery(self):
        """After a failed commit Kairos pauses, loads, and then rests, for longer each time."""
        return 100 + min(250 * 2 ** max(self.process.kairos.runtime.terms - 1, 0), 15_000)

    def _request(self, delay, serve):
        """In order, and served even if the caller has stopped waiting."""
        world, reply = self.world, self.process.loop.create_future()

        def arrive():
            try:
                answer = reply.set_result, serve()
            except StoreError as error:
                answer = reply.set_exception, error
            self.process.loop.after(1, lambda: reply.done() or answer[0](answer[1]))

        if self.process.alive:
            self.busy_until = max(self.busy_until, world.time) + delay
            world.later(self.busy_until - world.time, arrive)
        return reply


class Stream:
    """A subscription. Messages keep their order, as on TCP, and stop once it is closed."""

    def __init__(self, process, tell):
        self.process, self.world, self._tell = process, process.world, tell
        self.ended = process.loop.create_future()  # With the pause before the next attempt.
        self.led = process is self.world.leader  # When it subscribed.
        self._to_us = self._to_master = 0

    def tell(self, event):
        self._to_us = max(self._to_us, self.world.time + self.world.latency())
        self.process.loop.after(self._to_us - self.world.time, self._deliver, event)

    def end(self, outcome):
        """`outcome` is the pause before the driver tries again, or else an exception."""
        self.process.loop.after(1, lambda: self.ended.done() or self.ended.set_result(outcome))

    def send(self, call):
        self._to_master = max(self._to_master, self.world.time + self.world.latency())
        self.world.later(self._to_master - self.world.time, self.world.mesos.on_call, self, call)

    def _deliver(self, event):
        if not self.ended.done() and self.process.alive:
            if self is self.world.mesos.stream:
                self.world.announce("on_told", event)
            self._tell(event)


class Driver:
    def __init__(self, process):
        self.process, self.world, self.stream = process, process.world, None

    async def run(self, framework_id, tell):
        mesos = self.world.mesos
        while True:
            await asyncio.sleep(self.world.latency() / 1000)
            self.stream = stream = Stream(self.process, tell)
            framework_id = framework_id or "framework"
            try:
                if self.process.alive:
                    mesos.subscribe(stream, framework_id)
                outcome = await stream.ended
            finally:
                self.stream = None
                mesos.hang_up(stream)
            if isinstance(outcome, Exception):
                raise outcome
            tell(ev.Disconnected("simulated"))
            await asyncio.sleep(outcome / 1000)

    def send(self, batch):
        if self.stream and self.process.alive:
            for call in batch:
                if isinstance(call, calls.Accept):  # The core goes on changing its runs.
                    tasks = [Task.of(launch) for launch in call.launches]
                    call = calls.Accept(list(call.offers), tasks, call.refuse_ms)
                if self.stream is self.world.mesos.stream:
                    self.world.announce("on_sent", call)
                self.stream.send(call)

    def check(self, spec):
        pass

    async def in_use(self):
        return None
