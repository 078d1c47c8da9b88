"""Constraints that depend on where a job's other tasks are. The rules are Marathon's."""

from collections import Counter
from collections.abc import Callable

from kairos.core.state.indexes import count
from kairos.core.state.job_table import Job
from kairos.core.state.parts import RunIndex
from kairos.core.state.tables import State, View
from kairos.model.jobs.constraints import Attributes, Constraint, Operator, spellings
from kairos.model.jobs.spec import Shape
from kairos.model.run import PLACED, Run


class Tally(Counter[str]):
    """Placed runs by the value of one attribute."""

    def __init__(self) -> None:
        self.levels: Counter[int] = Counter()  # How many values have each number of runs.


class Spread(RunIndex):
    phases = PLACED

    def __init__(self, s: State) -> None:
        super().__init__(s)
        self.tallies: dict[str, dict[str, Tally]] = {}  # By job and attribute.

    def entered(self, job: Job, run: Run) -> None:
        if run.spread:
            self._count(run, 1)

    def left(self, job: Job, run: Run) -> None:
        if run.spread:
            self._count(run, -1)

    def forget(self, job: Job) -> None:
        self.tallies.pop(job.name, None)

    def _count(self, run: Run, change: int) -> None:
        for attribute, value in run.spread:
            tally = self.tallies.setdefault(run.job, {}).setdefault(attribute, Tally())
            for level, step in ((tally[value], -1), (tally[value] + change, 1)):
                if level:
                    count(tally.levels, level, step)
            count(tally, value, change)


# Each is given the tasks by attribute value, the number with this agent's value, and the limit.
_RULES: dict[Operator, Callable[[Tally, int, int], bool]] = {
    Operator.UNIQUE: lambda counts, here, limit: here == 0,
    Operator.MAX_PER: lambda counts, here, limit: here < limit,
    Operator.CLUSTER: lambda counts, here, limit: here > 0 or not counts,
    Operator.GROUP_BY: lambda counts, here, limit: (
        here == 0 or (len(counts) >= limit and here == min(counts.levels))
    ),
}


def allows(s: View, job: str, constraint: Constraint, attributes: Attributes) -> bool:
    if not constraint.spreads:
        return True
    counts = s.of(Spread).tallies.get(job, {}).get(constraint.attribute) or Tally()
    here = counts[_value(attributes, constraint.attribute)]
    return _RULES[constraint.operator](counts, here, int(constraint.value or 0))


def footprint(shape: Shape, attributes: Attributes) -> tuple[tuple[str, str], ...]:
    """The values that a task on this agent is counted under."""
    names = dict.fromkeys(each.attribute for each in shape.constraints if each.spreads)
    return tuple((name, _value(attributes, name)) for name in names)


def per_node(shape: Shape) -> int | None:
    """The most tasks that the constraints allow on one machine."""
    caps = [
        1 if each.operator is Operator.UNIQUE else int(each.value)
        for each in shape.constraints
        if each.operator in (Operator.UNIQUE, Operator.MAX_PER)
    ]
    return min(caps, default=None)


def _value(attributes: Attributes, name: str) -> str:
    return ",".join(sorted(spellings(attributes.get(name))))
