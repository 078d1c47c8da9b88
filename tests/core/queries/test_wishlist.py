"""The wishlist against an exhaustive search, on problems small enough for one."""

import random
from functools import cache
from itertools import product

import pytest

from kairos.core.queries.wishlist import wishlist
from kairos.model.resources import NodeSize, Size
from tests.support.bench import Bench, agent

NODES = (
    NodeSize("small", Size.of(2, 2048, 10**6), 1.0, {}),
    NodeSize("roomy", Size.of(4, 16384, 10**6), 2.2, {}),
    NodeSize("large", Size.of(8, 8192, 10**6), 3.0, {"zone": "b"}),
)
PRICES = {node.name: node.price for node in NODES}


def wished(*jobs):
    bench = Bench(agents=[agent("tiny", Size.of(0.1, 1, 1))], node_sizes=NODES)
    bench.submit(*({"name": f"j{n}", **job} for n, job in enumerate(jobs)))
    return wishlist(bench.s)


def bought(answer):
    return {wish.node.name: wish.nodes for wish in answer.wishes}


@cache
def cheapest(runs):
    """The first run goes on a node with some of the others."""
    prices = []
    for chosen in product([True, False], repeat=len(runs) - 1) if runs else ():
        along = [runs[0], *(run for run, taken in zip(runs[1:], chosen, strict=True) if taken)]
        rest = tuple(run for run, taken in zip(runs[1:], chosen, strict=True) if not taken)
        load = Size.of(*map(sum, zip(*along, strict=True)))
        prices += [node.price + cheapest(rest) for node in NODES if node.size.holds(load)]
    return min(prices, default=0)


def test_it_is_never_too_little_and_close_to_the_cheapest():
    chance, excess = random.Random(0), []
    for _ in range(120):
        shapes = [(chance.choice([1, 1, 2, 3]), chance.choice([512, 2048, 6000])) for _ in range(3)]
        runs = tuple(sorted(chance.choices(shapes, k=chance.randrange(1, 8))))
        answer = wished(*({"cpus": cpus, "mem": mem} for cpus, mem in runs))
        price = sum(PRICES[name] * count for name, count in bought(answer).items())
        assert (answer.runs, answer.unhelped) == (len(runs), 0)
        excess.append(round(price / cheapest(runs) - 1, 6))
    assert min(excess) == 0
    assert excess.count(0) > 100 and sum(excess) / len(excess) < 0.035


@pytest.mark.parametrize(
    ("jobs", "nodes"),
    [
        ([{"cpus": 1}] * 2, {"small": 1}),
        ([{"cpus": 1}] * 17, {"large": 2, "small": 1}),
        ([{"cpus": 8}] * 50, {"large": 50}),  # More nodes than are tried for room.
        ([{"cpus": 1, "mem": 4096}] * 8, {"roomy": 2}),
        ([{"cpus": 6}] * 2 + [{"cpus": 1}] * 4, {"large": 2}),
        ([{"cpus": 6}] * 2 + [{"cpus": 1}] * 6, {"large": 2, "small": 1}),
        ([{"cpus": 1.5, "constraints": [["zone", "EQUALS", "b"]]}, {"cpus": 0.5}], {"large": 1}),
    ],
)
def test_worked_examples(jobs, nodes):
    assert bought(wished(*jobs)) == nodes
