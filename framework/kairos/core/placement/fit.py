"""Tells a job that can never run from one that only has to wait. Being busy counts for nothing."""

from collections.abc import Iterator
from enum import StrEnum
from functools import reduce
from itertools import islice
from math import ceil
from typing import NamedTuple

from kairos.core.state.agent_table import Agent
from kairos.core.state.tables import View
from kairos.model.jobs.spec import JobType, Shape, Spec
from kairos.model.resources import NodeSize, Size

from . import spread
from .homes import Homes

_RESERVED_TRIED = 200  # Agents. Only the wording of a message depends on them.


class Limit(StrEnum):
    SIZE = "size"  # No agent or node size is big enough, or meets the constraints.
    MAX_NODES = "max_nodes"
    MAX_PRICE = "max_price"
    AUTOSCALER = "autoscaler"  # No agent fits, but one could be bought. It waits for that.


class Misfit(NamedTuple):
    limit: Limit
    message: str
    certain: bool  # Waiting for more agents cannot change it.


def judge(s: View, spec: Spec, instances: int) -> Misfit | None:
    """Only a service needs room for all of its instances at once."""
    count = instances if spec.type is JobType.SERVICE and s.settings.limits_nodes else 1
    return s.of(Homes).remembered(_judge, spec.shape, count, s.agents.trusted)


def purchasable(s: View, shape: Shape) -> Iterator[NodeSize]:
    """A machine that is yet to be bought has no hostname to test."""
    for node in s.settings.node_sizes:
        if node.size.holds(shape.size) and all(
            (each.attribute == "hostname" and not each.exact) or each.admits(node.attributes)
            for each in shape.constraints
        ):
            yield node


def _judge(s: View, shape: Shape, count: int, trusted: bool) -> Misfit | None:
    settings, homes = s.settings, s.of(Homes)
    nodes = list(purchasable(s, shape))
    homeless = trusted and not homes.has_holder(shape)
    if homeless and not nodes:
        return Misfit(Limit.SIZE, _too_big(s, shape), certain=bool(settings.node_sizes))
    if settings.limits_nodes:
        # An agent for each task settles both limits, unless that many are too many.
        enough = count if settings.max_nodes is None or count <= settings.max_nodes else None
        holders = islice(homes.holders(shape), enough)
        rooms = [copies(agent.total, shape) for agent in holders if agent.total]
        if over := _over_max_nodes(s, shape, count, rooms, nodes):
            return over
        if trusted and (over := _over_max_price(s, shape, count - sum(rooms), nodes)):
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
    s: View, shape: Shape, count: int, rooms: list[int], nodes: list[NodeSize]
) -> Misfit | None:
    sizes = rooms + [copies(node.size, shape) for node in nodes] if s.agents.trusted else []
    most = max(sizes, default=spread.per_node(shape) or count or 1)
    needed, limit = ceil(count / most), s.settings.max_nodes
    if limit is None or needed <= limit:
        return None
    message = (
        f"It needs {needed} distinct nodes ({count} tasks, at most {most} on each), "
        f"and --max_nodes is {limit}."
    )
    return Misfit(Limit.MAX_NODES, message, certain=True)


def _over_max_price(s: View, shape: Shape, unhoused: int, nodes: list[NodeSize]) -> Misfit | None:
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


def reserving_roles(s: View, shape: Shape) -> str:
    """Names the other roles without whose reservations more agents could hold the shape."""
    roles: set[str] = set()
    for agent in s.of(Homes).remembered(_partly_reserved):
        whole = reduce(Size.plus, (size for _, size in agent.reserved), agent.total or Size())
        short = agent.total is not None and not agent.total.holds(shape.size)
        if short and whole.holds(shape.size) and shape.admits(agent.attributes):
            roles.update(role for role, _ in agent.reserved)
    names = ", ".join(f"'{role}'" for role in sorted(roles)[:5])
    return names and f"{'the role' if len(roles) == 1 else 'the roles'} {names}"


def _partly_reserved(s: View) -> list[Agent]:
    reserved = (agent for agent in s.agents.values() if agent.reserved)
    return list(islice(reserved, _RESERVED_TRIED))


def _totals(s: View, shape: Shape) -> list[Size]:
    return list(dict.fromkeys(agent.total for agent in s.of(Homes).holders(shape) if agent.total))


def _too_big(s: View, shape: Shape) -> str:
    nothing, homes = Shape(Size(), (), shape.constraints, 0, 0, ""), s.of(Homes)
    totals = homes.remembered(_totals, nothing) if homes.has_holder(nothing) else []
    sizes = totals + [node.size for node in purchasable(s, nothing)]
    what = "agent or node size" if s.settings.node_sizes else "agent"
    if not sizes:
        rules = " and ".join(map(str, shape.constraints))
        return f"No {what} meets the constraints {rules} (of {len(s.agents)} registered)."

    def shortfall(total: Size) -> float:
        return min(have / want for have, want in zip(total, shape.size, strict=True) if want)

    if roles := reserving_roles(s, shape):
        return f"Every agent that has {shape.size} keeps too much of it reserved for {roles}."
    largest = max(sizes, key=shortfall)
    which = "largest that meets the constraints" if shape.constraints else "largest"
    if largest.holds(shape.size):
        return f"No {what} that is big enough has the ports {list(shape.ports)}."
    return f"No {what} is big enough: it asks for {shape.size}; the {which} has {largest}."
