"""Which nodes an autoscaler should add to clear the queue.

Packing is NP-hard, so this is first-fit with the dearest runs first. Each new node is of the size
that would carry all the remaining work most cheaply, and is then swapped for the cheapest size
that holds what it was given. Last, nodes are merged where one larger size costs less than two.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from math import ceil
from operator import attrgetter, itemgetter
from typing import NamedTuple

from kairos.core.placement import fit
from kairos.core.placement.queue import Queue
from kairos.core.state.tables import View
from kairos.model.jobs.spec import Shape
from kairos.model.resources import NodeSize, Size

_OPEN_NODES = 32  # Only the latest are tried for room, which keeps the cost linear.


class Wish(NamedTuple):
    node: NodeSize
    nodes: int


class Wishlist(NamedTuple):
    wishes: list[Wish]
    runs: int  # That these nodes would take.
    unhelped: int  # Waiting runs that no purchasable size could take.


@dataclass(slots=True, eq=False)
class _Node:
    kind: NodeSize
    options: list[NodeSize]  # The sizes that everything in it could also use.
    load: Size
    runs: Counter[Shape] = field(default_factory=Counter)


def wishlist(s: View) -> Wishlist:
    waiting = [run for line in s.of(Queue).lines() for run in line.runs.values()]
    waiting += s.runs.unfit.values()
    demand = Counter(s.jobs[run.job].spec_of(run).shape for run in waiting if not run.pin)
    options = {shape: list(fit.purchasable(s, shape)) for shape in demand}
    shapes = [shape for shape in demand if options[shape]]
    shapes.sort(key=lambda shape: _share(shape, options[shape]))
    left = Size()
    for shape in shapes:
        left = left.plus(_scaled(shape.size, demand[shape]))

    nodes: list[_Node] = []
    for shape in reversed(shapes):
        count = demand[shape]
        for node in nodes[-_OPEN_NODES:]:
            count -= _pack(node, shape, count, options[shape])
        left = left.minus(_scaled(shape.size, demand[shape] - count))
        while count:
            kind = min(options[shape], key=lambda each: _cost(each, shape, count, left))
            nodes.append(_Node(kind, options[shape], Size()))
            packed = _pack(nodes[-1], shape, count, options[shape])
            count, left = count - packed, left.minus(_scaled(shape.size, packed))

    for node in nodes:
        node.kind = _cheapest(node.options, node.load) or node.kind
    nodes[-_OPEN_NODES:] = min(_mergers(nodes[-_OPEN_NODES:]), key=_bill)
    bought = Counter(node.kind.name for node in nodes)
    helped = sum(demand[shape] for shape in shapes)
    wishes = [Wish(node, bought[node.name]) for node in s.settings.node_sizes if bought[node.name]]
    return Wishlist(wishes, helped, demand.total() - helped)


def _pack(node: _Node, shape: Shape, count: int, options: list[NodeSize]) -> int:
    room = node.kind.size.minus(node.load)
    if not (count and room.holds(shape.size) and node.kind in options) or _clash(node, shape):
        return 0
    packed = min(count, fit.copies(room, shape))
    node.load = node.load.plus(_scaled(shape.size, packed))
    node.options = [each for each in node.options if each in options]
    node.runs[shape] += packed
    return packed


def _mergers(nodes: list[_Node]) -> Iterator[list[_Node]]:
    """Ever fewer nodes for the same runs. A merger that saves nothing may lead to one that does."""
    while True:
        yield nodes
        pairs = [
            (both.kind.price - one.kind.price - other.kind.price, both, {one, other})
            for one, other in combinations(nodes, 2)
            if (both := _union(one, other))
        ]
        if not pairs:
            return
        _, both, replaced = min(pairs, key=itemgetter(0))
        nodes = [*(node for node in nodes if node not in replaced), both]


def _union(one: _Node, other: _Node) -> _Node | None:
    load, options = one.load.plus(other.load), [o for o in one.options if o in other.options]
    if (kind := _cheapest(options, load)) is None:
        return None
    runs = one.runs + other.runs
    for shape in other.runs:
        if runs[shape] > fit.copies(kind.size, shape) or _clash(one, shape):
            return None
    return _Node(kind, options, load, runs)


def _clash(node: _Node, shape: Shape) -> bool:
    """Whether a run on the node has a fixed port that the shape needs."""
    return any(port in each.ports for port in shape.ports if port for each in node.runs)


def _cheapest(options: list[NodeSize], load: Size) -> NodeSize | None:
    large_enough = (each for each in options if each.size.holds(load))
    return min(large_enough, key=attrgetter("price"), default=None)


def _cost(node: NodeSize, shape: Shape, count: int, left: Size) -> tuple[float, float]:
    needed = max(_volume(left, node), count / fit.copies(node.size, shape))
    # Whole nodes count for the last one alone: a remainder can go on a smaller size.
    return node.price * (needed if needed >= 1 else ceil(needed)), node.price


def _share(shape: Shape, options: list[NodeSize]) -> tuple[float, Size]:
    """What the room for one run costs at best."""
    return min(node.price * _volume(shape.size, node) for node in options), shape.size


def _volume(size: Size, node: NodeSize) -> float:
    """In nodes, by the resource that runs out first."""
    return max(want / have for want, have in zip(size, node.size, strict=True) if have)


def _bill(nodes: list[_Node]) -> float:
    return round(sum(node.kind.price for node in nodes), 9)


def _scaled(size: Size, times: int) -> Size:
    return Size(*(amount * times for amount in size))
