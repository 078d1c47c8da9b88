"""A model of Mesos in simulated time, for the faults and the pace that the real one cannot give.

It follows the real allocator's filters and the real rules for updates and reconciliation. The
end-to-end tests hold the same claims to the real master.
"""

from collections import deque
from dataclasses import dataclass, field

from kairos.core.ports import calls
from kairos.core.ports import events as ev
from kairos.core.ports.events import TaskState
from kairos.model.resources import Size

ALLOCATION_INTERVAL = 1_000
UPDATE_RETRY = 10_000
LIVE = (TaskState.STAGING, TaskState.RUNNING)
RECONCILED = "REASON_RECONCILIATION"


@dataclass(eq=False)
class Agent:
    id: str
    total: Size
    attributes: dict
    reachable: bool = True
    offer: ev.Offer | None = None
    filters: list = field(default_factory=list)
    tasks: dict = field(default_factory=dict)  # Until their last update is acknowledged.

    def free(self):
        free = self.total
        for task in self.tasks.values():
            if task.state in LIVE:
                free = free.minus(task.size)
        return free


@dataclass(eq=False)
class Task:
    id: str
    job: str
    origin: int
    attempt: int
    instance: str
    healthy: bool | None
    agent: Agent
    size: Size
    state: TaskState = TaskState.STAGING
    forwarded: TaskState = TaskState.STAGING
    unacknowledged: deque = field(default_factory=deque)


class Mesos:
    def __init__(self, world, agents):
        self.world, self.random = world, world.random
        self.agents = {agent.id: agent for agent in agents}
        self.executed = {}
        self.revives = []
        self.suppressed = self.closed = self.listing = False
        self.epoch = self.counter = self.deaf_until = 0
        self.allocate_for_ever()

    def fresh(self, prefix):
        self.counter += 1
        return f"{prefix}{self.counter}"

    def on_subscribe(self, framework_id):
        self.suppressed = False
        noticed = not self.world.unlucky(0.5)
        for agent in self.agents.values():
            agent.offer = None
            if noticed:
                agent.filters.clear()
        self.world.tell(ev.Subscribed(framework_id or "framework", f"master{self.epoch}", "sim"))
        self.listing = False
        self.world.later(self.random.choice([0, 50, 3_000]), self.list_agents, self.world.stream)
        for agent in self.agents.values():
            for task in agent.tasks.values():
                self.forward(task)

    def list_agents(self, stream):
        """The list comes by another connection, so offers and updates may be ahead of it."""
        if stream is self.world.stream:
            self.listing = not self.closed
            facts = [self.facts(agent) for agent in self.agents.values() if agent.reachable]
            whole = ev.Inventory(facts, [], whole=True)
            self.world.tell(whole if self.listing else ev.InventoryClosed("403"))

    def facts(self, agent):
        return ev.AgentFacts(agent.id, agent.attributes["hostname"], agent.attributes, agent.total)

    def allocate_for_ever(self):
        self.allocate()
        self.world.later(ALLOCATION_INTERVAL, self.allocate_for_ever)

    def allocate(self):
        if self.suppressed or not self.world.stream:
            return
        offers = []
        for agent in self.agents.values():
            free = agent.free()
            agent.filters = [each for each in agent.filters if each[1] > self.world.time]
            hidden = any(size.holds(free) for size, _ in agent.filters)
            if agent.reachable and not agent.offer and not hidden:
                name = agent.attributes["hostname"]
                agent.offer = ev.Offer(self.fresh("offer"), agent.id, name, agent.attributes, free)
                offers.append(agent.offer)
        if offers:
            self.world.tell(ev.Offered(offers))
        for offer in offers:
            if self.world.unlucky(0.03):
                self.world.later(self.random.randrange(40), self.rescind, offer)

    def rescind(self, offer):
        agent = self.agents[offer.agent_id]
        if agent.offer is offer:
            agent.offer = None
            self.world.tell(ev.Rescinded(offer.id))

    def on_call(self, call):
        match call:
            case calls.Accept():
                self.accept(call)
            case calls.Decline():
                for agent in self.agents.values():
                    if agent.offer and agent.offer.id in call.offer_ids:
                        self.refuse(agent, agent.offer.size, call.refuse_ms)
            case calls.Suppress():
                self.suppressed = True
            case calls.Revive():
                self.revive()
            case calls.Kill():
                task = self.find(call.task_id, call.agent_id)
                if not task:
                    self.reconcile(call.task_id, call.agent_id)
                elif self.world.time >= self.deaf_until and not self.world.unlucky(0.3):
                    self.world.later(50, self.finish, task, TaskState.KILLED)
            case calls.Acknowledge():
                task = self.find(call.task_id, call.agent_id)
                if task and not self.world.unlucky(0.05):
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

    def revive(self):
        self.revives.append(self.world.time)
        self.world.tell(ev.Revived())
        if not self.world.unlucky(0.1):
            self.suppressed = False
            for agent in self.agents.values():
                agent.filters.clear()
            self.allocate()

    def refuse(self, agent, size, duration):
        agent.offer = None
        if duration:
            agent.filters.append((size, self.world.time + max(duration, ALLOCATION_INTERVAL)))

    def accept(self, call):
        agent = self.agents[call.offers[0].agent_id]
        if [agent.offer] != call.offers:
            if agent.offer in call.offers:
                agent.offer = None
            for launch in call.launches:
                self.invent(launch.run.id, agent.id, TaskState.DROPPED, "REASON_INVALID_OFFERS")
            return
        left = agent.offer.size
        for launch in call.launches:
            left = left.minus(Size(*launch.run.size))
            assert left.holds(Size()), "an offer was overdrawn"
            self.execute(agent, launch)
        self.refuse(agent, left, call.refuse_ms)

    def execute(self, agent, launch):
        """A command is "SECONDS ok" or "SECONDS fail"."""
        run = launch.run
        assert run.id not in self.executed, f"{run.id} was launched twice"
        check = launch.spec.message.health_check.command
        healthy = check == "true" if check else None
        size = Size(*run.size)
        task = Task(run.id, run.job, run.origin, run.attempt, run.instance, healthy, agent, size)
        self.world.on_execute(task, launch.spec)
        self.executed[run.id] = agent.tasks[run.id] = task
        self.report(task, TaskState.RUNNING)
        seconds, result = launch.spec.message.command.split()
        ending = TaskState.FINISHED if result == "ok" else TaskState.FAILED
        self.world.later(int(float(seconds) * 1000), self.finish, task, ending)
        if healthy is False:
            self.world.later(8_000, self.finish, task, TaskState.KILLED)

    def finish(self, task, state):
        if task.state in LIVE:
            self.report(task, state)

    def report(self, task, state):
        task.state = state
        task.unacknowledged.append((state, self.fresh("update").encode()))
        if len(task.unacknowledged) == 1:
            self.forward_until_acknowledged(task, task.unacknowledged[0])

    def forward_until_acknowledged(self, task, update):
        if task.unacknowledged and task.unacknowledged[0] is update:
            self.forward(task)
            self.world.later(UPDATE_RETRY, self.forward_until_acknowledged, task, update)

    def forward(self, task):
        if task.unacknowledged and task.agent.reachable and not self.world.unlucky(0.05):
            task.forwarded, uuid = task.unacknowledged[0]
            for _ in range(1 + self.world.unlucky(0.1)):
                self.world.tell(
                    ev.Update(task.id, task.agent.id, task.forwarded, uuid, healthy=task.healthy)
                )

    def acknowledge(self, task, uuid):
        if task.unacknowledged and task.unacknowledged[0][1] == uuid:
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
        self.invent(task_id, agent_id, task.forwarded if task else missing, RECONCILED)

    def invent(self, task_id, agent_id, state, reason):
        """The master's own updates are sent once, and can be lost."""
        if not self.world.unlucky(0.1):
            task = self.find(task_id, agent_id)
            healthy = task and task.healthy
            self.world.tell(ev.Update(task_id, agent_id, state, reason=reason, healthy=healthy))

    def partition(self, agent):
        if agent.reachable:
            if agent.offer:
                self.rescind(agent.offer)
            agent.reachable = False
            if self.listing:
                self.world.tell(ev.Inventory([], [agent.id]))
            for task in agent.tasks.values():
                self.invent(task.id, agent.id, TaskState.UNREACHABLE, "REASON_AGENT_REMOVED")

    def heal(self, agent):
        if not agent.reachable:
            agent.reachable = True
            agent.filters.clear()
            if self.listing:
                self.world.tell(ev.Inventory([self.facts(agent)], []))
            for task in agent.tasks.values():
                self.invent(task.id, agent.id, task.forwarded, "REASON_AGENT_REREGISTERED")

    def live_tasks(self):
        tasks = (task for agent in self.agents.values() for task in agent.tasks.values())
        return [task for task in tasks if task.state in LIVE]
