"""Which nodes an autoscaler should add to clear the queue.

Packing is NP-hard, so this is first-fit with the largest runs first. Each new node is of the size
that would carry all the remaining work most cheaply, and is then swapped for the cheapest size
that holds what it was given.
"""

from collections import Counter
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from kairos.core.placement import fit
from kairos.core.placement.queue import Queue
from kairos.core.state.tables import View
from kairos.model.jobs.spec import Shape
from kairos.model.resources import NodeSize, Size
from kairos.model.run import Run

_OPEN_NODES = 32  # Only the latest are tried for room, which keeps the cost linear.


class Wish(NamedTuple):
    node: NodeSize
    nodes: int


class Wishlist(NamedTuple):
    wishes: list[Wish]
    runs: int  # That these nodes would take.
    unhelped: int  # Waiting runs that no purchasable size could take.


@dataclass(slots=True)
class _Node:
    kind: NodeSize
    options: list[NodeSize]  # The sizes that everything in it could also use.
    load: Size


def wishlist(s: View) -> Wishlist:
    waiting: list[Run] = [run for _, members in s.of(Queue).groups() for run in members]
    demand = Counter(
        s.jobs[run.job].spec_of(run).shape
        for run in (*waiting, *s.runs.unfit.values())
        if not run.pin
    )
    options = {shape: list(fit.purchasable(s, shape)) for shape in demand}
    shapes = sorted((shape for shape in demand if options[shape]), key=lambda shape: shape.size)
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

    bought = Counter(
        min((each for each in node.options if each.size.holds(node.load)), key=_price).name
        for node in nodes
    )
    helped = sum(demand[shape] for shape in shapes)
    wishes = [
        Wish(node, bought[node.name]) for node in s.settings.node_sizes if node.name in bought
    ]
    return Wishlist(wishes, helped, demand.total() - helped)


def _pack(node: _Node, shape: Shape, count: int, options: list[NodeSize]) -> int:
    room = node.kind.size.minus(node.load)
    if not (count and room.holds(shape.size) and node.kind in options):
        return 0
    packed = min(count, fit.copies(room, shape))
    node.load = node.load.plus(_scaled(shape.size, packed))
    node.options = [each for each in node.options if each in options]
    return packed


def _cost(node: NodeSize, shape: Shape, count: int, left: Size) -> tuple[float, float]:
    by_volume = max(want / have for want, have in zip(left, node.size, strict=True) if have)
    by_count = count / fit.copies(node.size, shape)
    needed = max(by_volume, by_count)
    # Whole nodes count for the last one alone: a remainder can go on a smaller size.
    return node.price * (needed if needed >= 1 else ceil(needed)), node.price


def _price(node: NodeSize) -> float:
    return node.price


def _scaled(size: Size, times: int) -> Size:
    return Size(*(amount * times for amount in size))
