"""Kairos processes between a store, a master and an operator. One seed gives one history.

A check is an object with some of these methods, which the world calls as things happen:

    on_stored(changes)   a commit took effect; `changes` pairs each run's last form with its new one
    on_told(event)       the leader's driver is about to tell it this
    on_sent(call)        the leader gave its driver this; an `Accept` holds the model's tasks
    on_call(call)        the call reached the master
    on_execute(task)     an agent is about to start this
    on_notice(notice)    Kairos has this to tell a job's owners
    on_hang_up()         the subscription ended
"""

import logging
import random
from collections import defaultdict
from contextlib import contextmanager
from unittest import mock

from kairos.model.errors import Refused, Unavailable
from kairos.model.run import Phase
from tests.simulation import adapter, faults
from tests.simulation.clock import Agenda, Loop, virtual_time
from tests.simulation.faults import Fault
from tests.simulation.mesos import Mesos
from tests.simulation.process import Process

SESSION = 2_000  # How long the store waits for a silent leader.
SLACK = 100  # For a few commits and messages at their usual speed.
_PATIENCE = 300_000


class World(Agenda):
    def __init__(self, seed):
        super().__init__()
        self.random = random.Random(seed)
        self.faults, self.stormy = [], True
        self.disturbed = 0  # Until when a fault may be holding Kairos up.
        self.rebuilds = 0.01  # The share of commits at which the indexes are checked.
        self.crash_at = None  # Which side of which commit to crash at, counting both sides.
        self.commits = self.boundaries = self.crashes = self.terms = 0
        self.jumps = []  # When the clock was set.
        self.stored = {}
        self.runs = {}  # By id, the last stored form of every run, even those since forgotten.
        self.unended = {}
        self.processes, self.leader, self._candidates = [], None, []
        self._hooks = defaultdict(list)
        self.trace = None  # Is given a line for everything that happens.

    @contextmanager
    def existing(self):
        """The runtime logs a bug and starts afresh. Here a bug ends the history."""
        catcher = logging.Handler()
        catcher.emit = lambda record: record.exc_info and self._fail(record.exc_info[1])
        log = logging.getLogger("kairos")
        with virtual_time(self), mock.patch.multiple(log, handlers=[catcher], propagate=False):
            try:
                yield self
            finally:
                self._dismantle()

    def begin(self, settings, agents, but=()):
        """`but` lists the faults that the scenario rules out."""
        self.settings, self.mesos = settings, Mesos(self, agents)
        self.faults = faults.choose(self.random, but)
        self.later(self.random.randrange(8_000), faults.strike_for_ever, self)
        self._start()

    def _fail(self, error):
        self.error = self.error or error

    def _dismantle(self):
        # A task that lost its wake-up would never unwind, until it was collected in a later world.
        self._entries[:] = sorted(
            entry
            for entry in self._entries
            if isinstance(getattr(entry[2], "__self__", None), Loop)
        )
        self._hooks.clear()
        self.error = self.trace = None
        for process in self.processes:
            process.kill()
        self.run_for(0)

    # Checks

    def watch(self, check):
        for name in dir(check):
            if name.startswith("on_"):
                self._hooks[name].append(getattr(check, name))
        return check

    def announce(self, hook, *what):
        if self.trace:
            self.trace(hook, *what)
        for method in self._hooks[hook]:
            method(*what)

    def expect(self, limit, holds, complaint):
        """`holds()` must be true `limit` from now, or from the end of the last fault."""

        def look():
            if not holds():
                wait = self.disturbed + limit + SLACK - self.time
                assert wait > 0, complaint
                self.later(wait, look)

        self.later(limit + SLACK, look)

    def wait_for(self, holds, limit, complaint):
        """Looks once a second. Time in which a fault holds Kairos up does not count."""
        began = self.time
        while not holds():
            overdue = self.time >= max(began, self.disturbed) + limit
            assert not overdue, complaint() if callable(complaint) else complaint
            if self.time > began + limit:
                self.calm()  # Or the wait might never end.
            self.run_for(1_000)

    # Faults

    def unlucky(self, fault, chance):
        if self.stormy and fault in self.faults and self.random.random() < chance:
            self.disturb(0)
            return True
        return False

    def disturb(self, duration):
        self.disturbed = max(self.disturbed, self.time + duration)

    def calm(self):
        """No new fault strikes."""
        if self.stormy:
            self.stormy = False
            self.disturb(0)

    def quiet(self):
        """Whether what Kairos would answer now is also what it has stored."""
        idle = self.leader and self.leader.store.busy_until + 1 < self.time
        return idle and self.time > self.disturbed

    def latency(self):
        if self.unlucky(Fault.SLOW_NETWORK, 0.01):
            self.disturb(delay := self.random.randrange(3_000))
            return delay
        return 1 + self.random.getrandbits(3)

    def jump(self, by):
        self.announce("on_fault", f"the clock jumps by {by}")
        self.skew += by
        self.jumps.append(self.time)
        self.disturb(1_000)

    def crash(self, downtime, process=None):
        if (process := process or self.leader) and process.alive:
            self.announce("on_fault", f"crash for {downtime}")
            self.crashes += 1
            self.processes.remove(process)
            process.kill()
            # Its last commit may yet arrive, until its session ends.
            self.later(min(downtime, SESSION), self._expire, process)
            self.later(downtime, self._start)
            self.disturb(downtime + SESSION)

    def crashes_here(self, process):
        self.boundaries += self.stormy
        planned = self.stormy and self.boundaries == self.crash_at
        if planned or self.unlucky(Fault.CRASH, 0.002):
            self.crash(self.random.choice([10, 500, 4_000]), process)
            return True
        return False

    def freeze(self, duration):
        """As SIGSTOP. If it lasts, a standby takes over, and the leader wakes up none the wiser."""
        if (process := self.leader) and process.alive and not process.loop.frozen:
            self.announce("on_fault", f"freeze for {duration}")
            process.loop.freeze()
            self.later(duration, process.loop.thaw)
            self.disturb(duration)
            if duration > SESSION:
                self.later(SESSION, self._expire, process, duration - SESSION)
                if self.random.random() < 0.5:  # It will subscribe again as soon as it wakes.
                    self.mesos.disconnect(0)
                if len(self.processes) < 2:
                    self._start()

    # The store

    def stand(self, process):
        self._candidates.append(process)
        self.later(1, self._elect)

    def _start(self):
        self.processes.append(Process(self))

    def _elect(self):
        self._candidates = [each for each in self._candidates if each.alive]
        if self._candidates and not self.leader:
            self.leader = process = self._candidates.pop(0)
            process.store.lease = process.loop.create_future()
            process.store.elected.set_result(None)
            self.terms += 1
            self.disturb(0)

    def _expire(self, process, asleep=0):
        if process is self.leader:
            lease, process.store.lease, self.leader = process.store.lease, None, None
            process.loop.after(asleep + self.random.choice([1, 1_000]), lease.set_result, None)
            self.disturb(asleep + 1_000)
            self._elect()

    def apply(self, changes):
        self.commits += 1
        moved = []
        for key, value in changes.items():
            if value is None:
                last = self.stored.pop(key, None)
                if last and (run := adapter.stored_run(key, last)):
                    self.unended.pop(run.id, None)
                continue
            self.stored[key] = value
            if run := adapter.stored_run(key, value):
                moved.append((self.runs.get(run.id), run))
                self.runs[run.id] = self.unended[run.id] = run
                if run.phase is Phase.ENDED:
                    del self.unended[run.id]
        self.announce("on_stored", moved)

    def runs_of(self, job):
        return [run for run in self.runs.values() if run.job == job]

    # The operator

    def ask(self, method, on_reply=None, /, **fields):
        """One request to the API. `on_reply` gets its answer or its refusal."""

        async def request(kairos):
            try:
                return await kairos.call(method, fields)
            except Refused as refusal:
                return refusal

        def replied(task):
            reply = task.result() if process.alive else Unavailable("The connection was lost.")
            self.announce("on_reply", method, fields, reply)
            if on_reply:
                on_reply(reply)

        self.announce("on_request", method, fields)
        if (process := self.leader) and process.alive:
            process.spawn(request(process.kairos)).add_done_callback(replied)
        elif on_reply:
            on_reply(Unavailable("No leader is known."))

    def call(self, method, /, **fields):
        """Repeats a request until it is answered, while everything else goes on."""
        for _ in range(_PATIENCE // 500):
            replies = []
            self.ask(method, replies.append, **fields)
            assert replies or self.run_for(_PATIENCE, replies.__len__), f"{method} hangs"
            if not isinstance(replies[0], Refused):
                return replies[0]
            if not isinstance(replies[0], Unavailable):
                raise replies[0]
            self.run_for(500)
        raise AssertionError(f"{method} stays unavailable: {replies[0]}")

    def call_once(self, method, /, **fields):
        """For a request that is not safe to repeat. No fault strikes until it is answered."""
        stormy, self.stormy = self.stormy, False
        self.run_for(max(0, self.disturbed + SLACK - self.time))
        self.call("GetCluster")
        reply = self.call(method, **fields)
        self.stormy = stormy
        return reply

    def submit(self, *jobs, **options):
        return self.call("SubmitJobs", jobs=[{"job": job} for job in jobs], **options)
