"""Constraints that depend on where a job's other tasks are.

UNIQUE and MAX_PER are limits, so they count every task. CLUSTER and GROUP_BY are about where the
tasks end up, so they leave out those that are outgoing: being stopped, or being replaced.
"""

from collections import Counter
from dataclasses import dataclass, field

from kairos.core.state.indexes import count
from kairos.core.state.job_table import Job
from kairos.core.state.parts import RunIndex
from kairos.core.state.tables import State, View
from kairos.model.jobs.constraints import Attributes, Constraint, Operator, spellings
from kairos.model.jobs.spec import JobType, Shape
from kairos.model.run import PLACED, Run

from .homes import Homes


@dataclass(slots=True, eq=False)
class Tally:
    """One job's tasks by the value of one attribute."""

    placed: Counter[str] = field(default_factory=Counter)
    staying: Counter[str] = field(default_factory=Counter)
    # CLUSTER goes by the staying tasks that are bound by it. Others may be on any value, such as
    # those of the version before, and would lead their replacements there.
    bound: set[str] = field(default_factory=set)  # Run ids.
    clustered: Counter[str] = field(default_factory=Counter)
    # So that GROUP_BY need not visit every value for every task: the values that it last asked
    # about, and how many of them have each number of staying tasks.
    groups: frozenset[str] = frozenset()
    levels: Counter[int] = field(default_factory=Counter)

    def stay(self, run: Run, value: str, change: int) -> None:
        if run.id in self.bound:
            count(self.clustered, value, change)
        if value in self.groups:
            count(self.levels, self.staying[value], -1)
            count(self.levels, self.staying[value] + change, 1)
        count(self.staying, value, change)

    def fewest(self, groups: frozenset[str]) -> int:
        if groups is not self.groups:
            self.groups, self.levels = groups, Counter(self.staying[each] for each in groups)
        return min(self.levels, default=0)


class Spread(RunIndex):
    phases = PLACED

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.tallies: dict[str, dict[str, Tally]] = {}  # By job and attribute.
        self.on_agent: dict[str, Counter[str]] = {}  # Each service's staying tasks, by agent id.
        self.outgoing: set[str] = set()

    def entered(self, job: Job, run: Run) -> None:
        if not (run.spread or run.job in self._s.jobs.kept_alive):
            return
        if run.job not in self.on_agent and job.spec.type is JobType.SERVICE:
            self.on_agent[run.job] = Counter()
        for attribute, value in run.spread:
            tallies = self.tallies.setdefault(run.job, {})
            tally = tallies.get(attribute) or tallies.setdefault(attribute, Tally())
            count(tally.placed, value, 1)
            if _clusters(job, run, attribute):
                tally.bound.add(run.id)
        self._stay(run, 1)

    def left(self, job: Job, run: Run) -> None:
        if not (run.spread or run.job in self._s.jobs.kept_alive):
            return
        if run.id in self.outgoing:
            self.outgoing.remove(run.id)
        else:
            self._stay(run, -1)
        for attribute, value in run.spread:
            tally = self.tallies[run.job][attribute]
            count(tally.placed, value, -1)
            tally.bound.discard(run.id)

    def set_outgoing(self, run: Run, outgoing: bool) -> None:
        if outgoing == (run.id in self.outgoing) or run.phase not in PLACED:
            return
        if outgoing:
            self.outgoing.add(run.id)
        else:
            self.outgoing.remove(run.id)
        self._stay(run, -1 if outgoing else 1)

    def forget(self, job: Job) -> None:
        self.tallies.pop(job.name, None)
        self.on_agent.pop(job.name, None)
        self.outgoing.difference_update(job.runs)

    def tally(self, job: str, attribute: str) -> Tally:
        return self.tallies.get(job, {}).get(attribute) or Tally()

    def _stay(self, run: Run, change: int) -> None:
        if run.job in self.on_agent:
            count(self.on_agent[run.job], run.agent_id, change)
        for attribute, value in run.spread:
            self.tallies[run.job][attribute].stay(run, value, change)


def _clusters(job: Job, run: Run, attribute: str) -> bool:
    """A batch run is never replaced by an update, so it counts under the job's latest version."""
    spec = job.spec_of(run) if job.spec.type.kept_alive else job.spec
    return any(
        each.attribute == attribute and each.operator is Operator.CLUSTER
        for each in spec.shape.constraints
    )


def allows(s: View, shape: Shape, attributes: Attributes, pinned: bool) -> bool:
    if not shape.constraints:
        return True
    for each in shape.constraints:
        if most := cap(each):
            tally = s.of(Spread).tally(shape.job, each.attribute)
            if tally.placed[value_of(attributes, each)] >= most:
                return False
    return evens(s, shape, attributes, pinned)


def evens(s: View, shape: Shape, attributes: Attributes, pinned: bool) -> bool:
    """CLUSTER and GROUP_BY. A pinned run goes back where it was, and so changes no group."""
    for each in () if pinned else shape.constraints:
        if each.spreads and not cap(each):
            tally = s.of(Spread).tally(shape.job, each.attribute)
            value = value_of(attributes, each)
            if each.operator is Operator.CLUSTER:
                if tally.clustered and value not in tally.clustered:
                    return False
            elif (here := tally.staying[value]) and here > _fewest(s, shape, each, tally):
                return False
    return True


def overfull(s: View, shape: Shape) -> tuple[str, str] | None:
    """The attribute and value of a group that has two tasks more than another could have."""
    for each in shape.constraints:
        if each.operator is Operator.GROUP_BY:
            tally, groups = s.of(Spread).tally(shape.job, each.attribute), _groups(s, shape, each)
            fullest = max(sorted(groups), key=tally.staying.__getitem__, default="")
            if groups and tally.staying[fullest] > tally.fewest(groups) + 1:
                return each.attribute, fullest
    return None


def footprint(shape: Shape, attributes: Attributes) -> tuple[tuple[str, str], ...]:
    """The values that a task on this agent is counted under."""
    if not shape.constraints:
        return ()
    spreading = (each for each in shape.constraints if each.spreads)
    return tuple({each.attribute: value_of(attributes, each) for each in spreading}.items())


def cap(constraint: Constraint) -> int:
    """The most tasks that it allows for one value, or 0 if it sets no such limit."""
    if constraint.operator is Operator.MAX_PER:
        return int(constraint.value)
    return int(constraint.operator is Operator.UNIQUE)


def per_node(shape: Shape) -> int | None:
    """The most tasks that the constraints allow on one machine."""
    return min(filter(None, map(cap, shape.constraints)), default=None)


def value_of(attributes: Attributes, constraint: Constraint) -> str:
    return ",".join(sorted(spellings(attributes.get(constraint.attribute))))


def _fewest(s: View, shape: Shape, constraint: Constraint, tally: Tally) -> int:
    """Where the constraint names more groups than there are, the missing ones count as empty."""
    groups = _groups(s, shape, constraint)
    return tally.fewest(groups) if len(groups) >= int(constraint.value or 0) else 0


def _groups(s: View, shape: Shape, constraint: Constraint) -> frozenset[str]:
    return s.of(Homes).remembered(_eligible_values, shape._replace(job=""), constraint)


def _eligible_values(s: View, shape: Shape, constraint: Constraint) -> frozenset[str]:
    usable, vacating = s.of(Homes).usable(shape), s.agents.vacating
    agents = [agent for agent in usable if not (agent.closing or agent.id in vacating)]
    # Placement keeps plain work off GPU agents while there are others.
    if not shape.size.gpus and s.of(Homes).has_plain_home(shape):
        agents = [agent for agent in agents if not (agent.total and agent.total.gpus)]
    return frozenset(value_of(agent.attributes, constraint) for agent in agents)
