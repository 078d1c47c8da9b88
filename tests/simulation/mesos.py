"""A model of Mesos in simulated time, for the faults and the pace that the real one cannot give.

It follows the real allocator's filters and the real rules for updates and reconciliation. The
end-to-end tests hold the same claims to the real master.
"""

import math
from collections import deque
from dataclasses import dataclass, field

from kairos.core.ports import calls
from kairos.core.ports import events as ev
from kairos.core.ports.events import Reason, TaskState
from kairos.drivers.base import Superseded
from kairos.drivers.command import command_of
from kairos.model.resources import Size
from tests.simulation.faults import Fault

ALLOCATION_INTERVAL = 1_000
UPDATE_RETRY = 10_000
LIVE = (TaskState.STAGING, TaskState.RUNNING)
PORTS = range(31_000, 31_016)
FOR_EVER = "1000000 ok"


@dataclass(eq=False)
class Agent:
    id: str  # Its hostname too.
    total: Size
    attributes: dict
    reachable: bool = True
    window: ev.Window | None = None  # Of maintenance.
    ask_back_at: float = 0  # When it may next have an inverse offer.
    offers: dict = field(default_factory=dict)
    filters: list = field(default_factory=list)
    tasks: dict = field(default_factory=dict)  # Until their last update is acknowledged.

    @classmethod
    def of(cls, name, cpus, **attributes):
        return cls(name, Size.of(cpus, 4096, 9000), {"hostname": name, **attributes})

    def live(self):
        return [task for task in self.tasks.values() if task.state in LIVE]

    def unoffered(self):
        free = self.total
        for holder in (*self.live(), *self.offers.values()):
            free = free.minus(holder.size)
        return free

    def unoffered_ports(self):
        held = {port for task in self.live() for port in task.ports}
        held.update(low for offer in self.offers.values() for low, _ in offer.ports)
        return tuple((port, port) for port in PORTS if port not in held)

    def facts(self):
        return ev.AgentFacts(
            self.id, self.id, self.attributes, self.total, ((PORTS[0], PORTS[-1]),)
        )


@dataclass(eq=False)
class Task:
    """Its command is "SECONDS ok" or "SECONDS fail", and its health check "true" or "false"."""

    id: str
    job: str
    command: str
    check: str
    environment: dict
    size: Size
    ports: tuple
    agent: Agent = None
    began: int = 0
    ended: int = 0
    healthy: bool | None = None
    state: TaskState = TaskState.STAGING
    forwarded: TaskState = TaskState.STAGING
    unacknowledged: deque = field(default_factory=deque)

    @classmethod
    def of(cls, launch):
        run, job = launch.run, launch.spec.message
        variables, check = command_of(run, job, launch).environment, job.health_check.command
        return cls(run.id, run.job, job.command, check, variables, Size(*run.size), run.ports)


class Mesos:
    def __init__(self, world, agents):
        self.world, self.random = world, world.random
        self.agents = {agent.id: agent for agent in agents}
        self.executed = {}
        self.stream = None
        self.suppressed = self.closed = self.listing = self.loses_launches = False
        self.epoch = self.counter = self.deaf_until = 0
        self.frameworks = 1
        self.allocate_for_ever()

    def fresh(self, prefix):
        self.counter += 1
        return f"{prefix}{self.counter}"

    def lost(self, chance):
        return self.world.unlucky(Fault.LOST_MESSAGE, chance)

    def tell(self, event):
        if self.stream:
            self.stream.tell(event)

    def live_tasks(self, job=None):
        tasks = (task for agent in self.agents.values() for task in agent.live())
        return [task for task in tasks if job in (None, task.job)]

    # Subscriptions

    def subscribe(self, stream, framework_id):
        if old := self.stream:
            self.hang_up(old)
            old.end(Superseded("simulated"))
        self.stream, self.suppressed, self.listing = stream, False, False
        if not self.lost(0.5):  # Or else the master never noticed that we were gone.
            self.clear_filters()
        self.tell(ev.Subscribed(framework_id, f"master{self.epoch}", "simulated"))
        late = self.world.unlucky(Fault.SLOW_NETWORK, 0.5)
        delay = 3_000 if late else self.random.choice([0, 50])
        self.world.disturb(delay)
        self.world.later(delay, self.list_agents, stream)
        for agent in self.agents.values():
            for task in agent.tasks.values():
                self.forward(task)

    def hang_up(self, stream):
        if stream and stream is self.stream:
            self.stream = None
            for agent in self.agents.values():
                agent.offers.clear()
                agent.ask_back_at = 0
            self.world.announce("on_hang_up")

    def disconnect(self, duration):
        if stream := self.stream:
            self.hang_up(stream)
            stream.end(duration)

    def fail_over(self, duration):
        self.epoch += 1
        self.clear_filters()
        self.disconnect(duration)

    def congest(self, duration):
        """The driver says that launches are piling up on their way to the master."""
        if stream := self.stream:
            stream.tell(ev.Congested(True))
            self.world.later(duration, stream.tell, ev.Congested(False))
            self.world.disturb(duration)

    def list_agents(self, stream):
        """The list comes by another connection, so offers and updates may be ahead of it."""
        if stream is self.stream:
            self.listing = not self.closed
            if self.closed:
                self.tell(ev.InventoryClosed("403"))
            self.tell_inventory([each for each in self.agents.values() if each.reachable], [], True)

    def tell_inventory(self, agents, removed, whole=False):
        if self.listing:
            facts = [agent.facts() for agent in agents]
            self.tell(ev.Inventory(facts, removed, whole, frameworks=self.frameworks))

    # The allocator

    def allocate_for_ever(self):
        self.allocate()
        self.ask_back()
        self.world.later(ALLOCATION_INTERVAL, self.allocate_for_ever)

    def allocate(self):
        if self.suppressed or not self.stream:
            return
        offers = []
        for agent in self.agents.values():
            free = agent.unoffered()
            agent.filters = [each for each in agent.filters if each[1] > self.world.time]
            hidden = any(size.holds(free) for size, _ in agent.filters)
            if agent.reachable and (free.cpus or free.mem) and not hidden:
                name, ports = self.fresh("offer"), agent.unoffered_ports()
                offer = ev.Offer(name, agent.id, agent.id, agent.attributes, free, ports)
                offer.window = agent.window
                offers.append(agent.offers.setdefault(name, offer))
        if len(offers) > 2 and self.random.random() < 0.2:  # As drivers tell a large round.
            self.tell(ev.Offered(offers[:2], more=True))
            self.tell(ev.Offered(offers[2:]))
        elif offers:
            self.tell(ev.Offered(offers))
        for offer in offers:
            if self.world.unlucky(Fault.RESCIND, 0.08):
                self.world.later(self.random.choice([0, 5, 20, 2_000]), self.rescind, offer)

    def ask_back(self):
        """Inverse offers come even while offers are suppressed. Each waits for its answer."""
        for agent in self.agents.values() if self.stream else ():
            if agent.window and agent.live() and agent.ask_back_at <= self.world.time:
                agent.ask_back_at = math.inf
                self.tell(ev.InverseOffer(agent.id, agent.id, agent.window))

    def rescind(self, offer):
        if self.agents[offer.agent_id].offers.pop(offer.id, None):
            self.tell(ev.Rescinded(offer.id))

    def clear_filters(self):
        for agent in self.agents.values():
            agent.filters.clear()

    def refuse(self, agent, size, duration):
        if duration:
            agent.filters.append((size, self.world.time + max(duration, ALLOCATION_INTERVAL)))

    # Calls

    def on_call(self, stream, call):
        if stream is not self.stream:
            return
        self.world.announce("on_call", call)
        match call:
            case calls.Accept():
                self.accept(call)
            case calls.Decline():
                for agent in self.agents.values():
                    for name in call.offer_ids:
                        if offer := agent.offers.pop(name, None):
                            self.refuse(agent, offer.size, call.refuse_ms)
            case calls.AnswerInverseOffer():
                self.agents[call.offer_id].ask_back_at = self.world.time + call.refuse_ms
            case calls.Suppress():
                self.suppressed = True
            case calls.Revive():
                self.tell(ev.Revived())
                if not self.lost(0.1):
                    self.suppressed = False
                    self.clear_filters()
                    self.allocate()
            case calls.Kill():
                task = self.find(call.task_id, call.agent_id)
                if not task:
                    self.reconcile(call.task_id, call.agent_id)
                elif self.world.time >= self.deaf_until and not self.lost(0.3):
                    self.world.later(50, self.finish, task, TaskState.KILLED)
            case calls.Acknowledge():
                task = self.find(call.task_id, call.agent_id)
                if task and not self.lost(0.05):
                    self.acknowledge(task, call.uuid)
            case calls.Reconcile():
                known = [
                    (task_id, agent.id)
                    for agent in self.agents.values()
                    if agent.reachable
                    for task_id in agent.tasks
                ]
                for task_id, agent_id in call.tasks or known:
                    self.reconcile(task_id, agent_id)

    def accept(self, call):
        agent = self.agents[call.offers[0].agent_id]
        offers = [agent.offers.pop(offer.id, None) for offer in call.offers]
        if None in offers:
            for task in call.launches:
                self.invent(task.id, agent.id, TaskState.DROPPED, Reason.INVALID_OFFERS)
            return
        if self.loses_launches and self.world.unlucky(Fault.PARTITION, 0.05):
            self.lose_on_the_way(agent, call.launches)
            return
        left, ports = Size(), {low for offer in offers for low, _ in offer.ports}
        for offer in offers:
            left = left.plus(offer.size)
        for task in call.launches:
            left = left.minus(task.size)
            assert left.holds(Size()), "an offer was overdrawn"
            assert ports >= set(task.ports), "a task took a port that was not on offer"
            ports -= set(task.ports)
            self.execute(agent, task)
        self.refuse(agent, left, call.refuse_ms)

    # Tasks

    def execute(self, agent, task):
        assert task.id not in self.executed, f"{task.id} was launched twice"
        task.agent, task.began = agent, self.world.time
        self.world.announce("on_execute", task)  # A scenario may change its command here.
        self.executed[task.id] = agent.tasks[task.id] = task
        self.report(task, TaskState.RUNNING)
        seconds, result = task.command.split()[:2]
        ending = TaskState.FINISHED if result == "ok" else TaskState.FAILED
        self.world.later(int(float(seconds) * 1000), self.finish, task, ending)
        if task.check == "true":
            self.world.later(self.random.randrange(200, 2_000), self.set_health, task, True)
        elif task.check:
            self.world.later(4_000, self.set_health, task, False)

    def set_health(self, task, healthy):
        if task.state in LIVE:
            task.healthy = healthy
            self.report(task, TaskState.RUNNING)
            if not healthy:
                self.world.later(4_000, self.finish, task, TaskState.KILLED)

    def finish(self, task, state):
        if task.state in LIVE:
            task.ended = self.world.time
            self.report(task, state)

    def report(self, task, state):
        task.state = state
        uuid = self.fresh("update").encode()
        update = ev.Update(task.id, task.agent.id, state, uuid, healthy=task.healthy)
        task.unacknowledged.append(update)
        if len(task.unacknowledged) == 1:
            self.forward_until_acknowledged(task, update)

    def forward_until_acknowledged(self, task, update):
        if task.unacknowledged and task.unacknowledged[0] is update:
            self.forward(task)
            self.world.later(UPDATE_RETRY, self.forward_until_acknowledged, task, update)

    def forward(self, task):
        if task.unacknowledged and task.agent.reachable and not self.lost(0.05):
            task.forwarded = task.unacknowledged[0].state
            for _ in range(1 + self.lost(0.1)):  # The agent repeats what it thinks was lost.
                self.tell(task.unacknowledged[0])

    def acknowledge(self, task, uuid):
        if task.unacknowledged and task.unacknowledged[0].uuid == uuid:
            task.unacknowledged.popleft()
            if task.unacknowledged:
                self.forward_until_acknowledged(task, task.unacknowledged[0])
            elif task.state not in LIVE:
                del task.agent.tasks[task.id]

    def find(self, task_id, agent_id):
        agent = self.agents[agent_id]
        return agent.tasks.get(task_id) if agent.reachable else None

    def reconcile(self, task_id, agent_id):
        task = self.find(task_id, agent_id)
        missing = TaskState.GONE if self.agents[agent_id].reachable else TaskState.UNREACHABLE
        self.invent(task_id, agent_id, task.forwarded if task else missing, Reason.RECONCILIATION)

    def invent(self, task_id, agent_id, state, reason=Reason.OTHER):
        """The master's own updates are sent once, and can be lost."""
        if not self.lost(0.1):
            task = self.find(task_id, agent_id)
            sent = task and (task.unacknowledged[0] if task.unacknowledged else task)
            healthy = sent and sent.healthy
            self.tell(ev.Update(task_id, agent_id, state, reason=reason, healthy=healthy))

    # Agents

    def partition(self, agent):
        if agent.reachable:
            for offer in list(agent.offers.values()):
                self.rescind(offer)
            agent.reachable = False
            self.tell_inventory([], [agent.id])
            for task in agent.tasks.values():
                self.invent(task.id, agent.id, TaskState.UNREACHABLE)

    def lose_on_the_way(self, agent, launches):
        """The agent restarts before they arrive. Its return brings no news of them."""
        self.partition(agent)
        for task in launches:
            self.invent(task.id, agent.id, TaskState.UNREACHABLE)
        self.world.later(5_000, self.heal, agent)
        self.world.disturb(5_000)

    def heal(self, agent):
        if not agent.reachable:
            agent.reachable = True
            agent.filters.clear()
            self.tell_inventory([agent], [])
            for task in agent.tasks.values():
                self.invent(task.id, agent.id, task.forwarded)

    def announce(self, agent, window):
        """None calls the maintenance off."""
        agent.window, agent.ask_back_at = window, 0
        agent.filters.clear()
        for offer in list(agent.offers.values()):
            self.rescind(offer)

    def join(self, agent):
        self.agents[agent.id] = agent
        self.tell_inventory([agent], [])
