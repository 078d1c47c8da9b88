"""Tells a job that can never run from one that only has to wait. Being busy counts for nothing."""

from collections.abc import Iterator
from enum import StrEnum
from itertools import islice
from math import ceil
from typing import NamedTuple

from kairos.core.state.tables import State
from kairos.model.jobs.fields import setting
from kairos.model.jobs.spec import JobType, Shape, Spec
from kairos.model.resources import NodeSize, Size

from . import spread


class Limit(StrEnum):
    SIZE = "size"  # No agent or node size is big enough, or meets the constraints.
    MAX_NODES = "max_nodes"
    MAX_PRICE = "max_price"
    AUTOSCALER = "autoscaler"  # No agent fits, but one could be bought. It waits for that.


class Misfit(NamedTuple):
    limit: Limit
    message: str
    certain: bool  # Waiting for more agents cannot change it.


def instances(spec: Spec) -> int:
    return int(setting(spec.message, "instances")) if spec.type is JobType.SERVICE else 1


def judge(s: State, spec: Spec) -> Misfit | None:
    policy = s.settings
    limited = policy.max_nodes is not None or policy.max_price is not None
    key = (spec.shape, instances(spec) if limited else 1, s.fleet.trusted)
    if key in s.fleet.memo:
        known: Misfit | None = s.fleet.memo[key]
        return known
    return s.fleet.remember(key, _judge(s, key[0], key[1]))


def purchasable(s: State, shape: Shape) -> Iterator[NodeSize]:
    """A machine that is yet to be bought has no hostname to test."""
    for node in s.settings.node_sizes:
        if node.size.holds(shape.size) and all(
            (each.attribute == "hostname" and not each.exact) or each.admits(node.attributes)
            for each in shape.constraints
        ):
            yield node


def _judge(s: State, shape: Shape, count: int) -> Misfit | None:
    policy, fleet = s.settings, s.fleet
    nodes = list(purchasable(s, shape))
    homeless = fleet.trusted and not fleet.has_holder(shape)
    if homeless and not nodes:
        return Misfit(Limit.SIZE, _too_big(s, shape), certain=bool(policy.node_sizes))
    if policy.max_nodes is not None or policy.max_price is not None:
        # An agent for each task settles both limits, unless that many are too many.
        enough = count if policy.max_nodes is None or count <= policy.max_nodes else None
        holders = islice(fleet.holders(shape), enough)
        rooms = [copies(agent.total, shape) for agent in holders if agent.total]
        if over := _over_max_nodes(s, shape, count, rooms, nodes):
            return over
        if fleet.trusted and (over := _over_max_price(s, shape, count - sum(rooms), nodes)):
            return over
    if homeless:
        cheapest = min(nodes, key=lambda node: node.price)
        message = f"No agent can hold {shape.size}. It waits for a node such as {cheapest.name}."
        return Misfit(Limit.AUTOSCALER, message, certain=False)
    return None


def copies(total: Size, shape: Shape) -> int:
    """How many runs of this shape one machine could hold."""
    cap = 1 if any(shape.ports) else spread.per_node(shape)
    return min(total.times(shape.size), cap) if cap else total.times(shape.size)


def _over_max_nodes(
    s: State, shape: Shape, count: int, rooms: list[int], nodes: list[NodeSize]
) -> Misfit | None:
    sizes = rooms + [copies(node.size, shape) for node in nodes] if s.fleet.trusted else []
    most = max(sizes, default=spread.per_node(shape) or count or 1)
    needed, limit = ceil(count / most), s.settings.max_nodes
    if limit is None or needed <= limit:
        return None
    message = (
        f"It needs {needed} distinct nodes ({count} tasks, at most {most} on each), "
        f"and --max_nodes is {limit}."
    )
    return Misfit(Limit.MAX_NODES, message, certain=True)


def _over_max_price(s: State, shape: Shape, unhoused: int, nodes: list[NodeSize]) -> Misfit | None:
    """Agents that are already here cost nothing more."""
    limit = s.settings.max_price
    if limit is None or unhoused <= 0 or not nodes:
        return None
    orders = [(ceil(unhoused / copies(node.size, shape)), node) for node in nodes]
    number, node = min(orders, key=lambda order: order[0] * order[1].price)
    cost = round(number * node.price, 9)
    if cost <= limit:
        return None
    message = (
        f"Its nodes would cost {cost:g} ({number} of {node.name} at {node.price:g}), "
        f"and --max_price is {limit:g}."
    )
    return Misfit(Limit.MAX_PRICE, message, certain=True)


def _too_big(s: State, shape: Shape) -> str:
    nothing = shape._replace(size=Size(), ports=())
    totals = dict.fromkeys(agent.total for agent in s.fleet.holders(nothing))
    sizes = [total for total in totals if total] + [node.size for node in purchasable(s, nothing)]
    what = "agent or node size" if s.settings.node_sizes else "agent"
    if not sizes:
        rules = " and ".join(map(str, shape.constraints))
        return f"No {what} meets the constraints {rules} (of {len(s.fleet.agents)} registered)."

    def shortfall(total: Size) -> float:
        return min(have / want for have, want in zip(total, shape.size, strict=True) if want)

    largest = max(sizes, key=shortfall)
    which = "largest that meets the constraints" if shape.constraints else "largest"
    if largest.holds(shape.size):
        return f"No {what} that is big enough has the ports {list(shape.ports)}."
    return f"No {what} is big enough: it asks for {shape.size}; the {which} has {largest}."
