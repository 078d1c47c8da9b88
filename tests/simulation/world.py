"""The real core between a simulated store, network and clock. One seed gives one history."""

import random
from heapq import heappop, heappush
from itertools import count

from kairos.core.ports import events as ev
from kairos.core.scheduler import Scheduler
from kairos.core.state import storage
from kairos.model.errors import Refused
from kairos.model.run import Run
from tests.simulation import checks
from tests.simulation.mesos import Mesos

EPOCH = 1_800_000_000_000


class World:
    """It orders things as the runtime does: decide, commit, and only then call and reply."""

    def __init__(self, seed, policy, agents, crash_at=None):
        self.random = random.Random(seed)
        self.policy, self.crash_at = policy, crash_at
        self.time = self.skew = 0
        self.faulty, self.calm = True, False
        self._agenda, self._order = [], count()
        self.stored = {}
        self.ledger = {}  # The last stored form of every run, even those since forgotten.
        self.promises = []  # What replies have promised, as checks on a freshly loaded state.
        self.boundaries = self.life = 0
        self.core = self.stream = self._wake = None
        self.clock_unsure = []  # Times at which a jump may have been lost in a crash.
        self.mesos = Mesos(self, agents)
        self.start()

    @property
    def wall(self):
        return EPOCH + self.time + self.skew

    def unlucky(self, chance):
        return self.faulty and self.random.random() < chance

    def later(self, delay, action, *arguments):
        heappush(self._agenda, (self.time + delay, next(self._order), action, arguments))

    def run_for(self, duration):
        end = self.time + duration
        while self._agenda[0][0] <= end:
            self.time, _, action, arguments = heappop(self._agenda)
            action(*arguments)
        self.time = end

    def latency(self):
        return self.random.randrange(3_000) if self.unlucky(0.01) else self.random.randrange(1, 9)

    def in_this_life(self, delay, action, *arguments):
        life = self.life
        self.later(delay, lambda: life == self.life and action(*arguments))

    def start(self):
        self.core = Scheduler(self.policy, dict(self.stored), self.wall)
        self.forgotten, erase = [], self.core.state.erase
        # A full history can drop a run in the very batch that ends it.
        self.core.state.erase = lambda record: (self.forgotten.append(record), erase(record))
        self.replies, self.committing, self._wake, self.streams = [], False, None, 0
        for promise in self.promises:
            promise(self.core.state)
        self.in_this_life(self.latency(), self.subscribe)
        self.step()

    def crash(self, downtime):
        if self.core:
            self.core = self.stream = None
            self.life += 1
            self.later(downtime, self.start)

    def jump(self, by):
        if self.core:
            self.skew += by
            self.clock_unsure.append(self.time)
            self.handle(ev.ClockJumped(by))

    def subscribe(self):
        self.stream = {"to_us": self.time, "to_master": self.time}
        self.mesos.on_subscribe(self.core.state.framework.id)

    def disconnect(self, duration):
        if self.stream:
            self.stream = None
            self.handle(ev.Disconnected("simulated"))
            self.in_this_life(duration, self.subscribe)

    def carry(self, way, deliver, message):
        """In order, as TCP does, and not at all once the stream has gone."""
        if stream := self.stream:
            stream[way] = max(stream[way], self.time + self.latency())
            self.later(stream[way] - self.time, lambda: stream is self.stream and deliver(message))

    def tell(self, event):
        self.carry("to_us", self.handle, event)

    def handle(self, event):
        self.streams += isinstance(event, ev.Subscribed | ev.Disconnected)
        self.core.handle(event, self.wall)
        self.step()

    def command(self, action, on_reply=None):
        if self.core:
            try:
                answer = self.core.command(action, self.wall)
            except Refused:
                return
            if on_reply:
                self.replies.append(lambda: on_reply(answer))
            self.step()

    def step(self):
        self.core.step(self.wall)
        checks.work_is_not_left_suppressed(self.core.state)
        due = self.core.next_step()
        if due is not None:
            at = self.time + max(0, due - self.wall)
            if self._wake is None or at < self._wake:
                self._wake = at
                self.in_this_life(at - self.time, self.wake, at)
        self.commit()

    def wake(self, at):
        if self._wake == at:
            self._wake = None
            self.step()

    def commit(self):
        if self.committing:
            return
        output, replies, self.replies = self.core.take(), self.replies, []
        if not output.changes:
            self.release(output, replies, self.streams)
            return
        if self.random.random() < 0.02:
            checks.indexes_equal_a_rebuild(self.core.state, self.stored | output.changes)
        self.committing = True
        self.leaving = [each for each in self.forgotten if isinstance(each, Run) and each.outcome]
        self.forgotten.clear()
        self.in_this_life(self.latency(), self.committed, output, replies, self.streams)

    def committed(self, output, replies, streams):
        if self.crashes_here():
            return
        for key, value in output.changes.items():
            if value is None:
                self.stored.pop(key, None)
            else:
                self.stored[key] = value
                if isinstance(record := storage.decode(key, value), Run):
                    self.ledger[record.serial] = record
        self.ledger |= {run.serial: run for run in self.leaving}
        if self.crashes_here():
            return
        self.committing = False
        self.release(output, replies, streams)
        self.commit()

    def crashes_here(self):
        self.boundaries += not self.calm
        if (self.boundaries == self.crash_at and not self.calm) or self.unlucky(0.004):
            self.crash(self.random.choice([10, 500, 4_000]))
        return self.core is None

    def release(self, output, replies, streams):
        for call in output.calls if streams == self.streams else ():
            self.carry("to_master", self.mesos.on_call, call)
        for reply in replies:
            reply()

    def on_execute(self, task, spec):
        checks.launch_is_allowed(self, task, spec)
