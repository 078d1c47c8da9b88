"""Constraints that depend on where a job's other tasks are. The rules are Marathon's."""

from collections.abc import Callable

from kairos.core.state.job_table import Job, Tally
from kairos.model.jobs.constraints import Attributes, Constraint, Operator, spellings
from kairos.model.jobs.spec import Shape

# Each is given the tasks by attribute value, the number with this agent's value, and the limit.
_RULES: dict[Operator, Callable[[Tally, int, int], bool]] = {
    Operator.UNIQUE: lambda counts, here, limit: here == 0,
    Operator.MAX_PER: lambda counts, here, limit: here < limit,
    Operator.CLUSTER: lambda counts, here, limit: here > 0 or not counts,
    Operator.GROUP_BY: lambda counts, here, limit: (
        here == 0 or (len(counts) >= limit and here == min(counts.levels))
    ),
}


def allows(job: Job, constraint: Constraint, attributes: Attributes) -> bool:
    if not constraint.spreads:
        return True
    counts = (job.spread or {}).get(constraint.attribute) or Tally()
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
