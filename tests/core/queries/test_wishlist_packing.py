"""What the wishlist counts, and what limits the runs on one node."""

import pytest

from kairos.core.queries.wishlist import wishlist
from kairos.model.resources import NodeSize, Size
from tests.support.bench import Bench, agent


def node(name, cpus, price, **attributes):
    return NodeSize(name, Size.of(cpus, 10**6, 10**6), price, attributes)


def wished(nodes, *jobs):
    bench = Bench(agents=[agent("own", Size.of(64, 4096, 4096))], node_sizes=tuple(nodes))
    bench.submit(*({"name": f"j{n}", **job} for n, job in enumerate(jobs)))
    answer = wishlist(bench.s)
    return {wish.node.name: wish.nodes for wish in answer.wishes}, answer.runs, answer.unhelped


def test_runs_too_big_for_every_size_are_counted_apart_and_tied_runs_not_at_all():
    jobs = [{"cpus": 1}, {"cpus": 9}, {"cpus": 9}, {"type": "sysbatch"}]
    assert wished([node("n", 8, 1)], *jobs) == ({"n": 1}, 1, 2)


@pytest.mark.parametrize(
    ("rule", "nodes"), [(["hostname", "UNIQUE"], 5), (["hostname", "MAX_PER", "2"], 3)]
)
def test_a_limit_for_each_host_needs_more_nodes_and_so_the_cheapest(rule, nodes):
    service = {"type": "service", "instances": 5, "constraints": [rule]}
    assert wished([node("big", 16, 1.5), node("small", 2, 1)], service) == ({"small": nodes}, 5, 0)


def test_a_node_is_not_swapped_for_a_cheaper_size_that_one_of_its_runs_cannot_use():
    nodes = [node("wide", 8, 3, zone="b"), node("narrow", 6, 2.5)]
    picky = {"cpus": 1, "constraints": [["zone", "EQUALS", "b"]]}
    plain = [{"cpus": 5}, {"cpus": 4}, {"cpus": 4}]
    assert wished(nodes, *plain, {"cpus": 1})[0] == {"wide": 1, "narrow": 1}
    assert wished(nodes, *plain, picky)[0] == {"wide": 2}


def test_small_runs_fill_the_gaps_of_every_node_before_another_is_added():
    assert wished([node("n", 4, 1)], *[{"cpus": 3}] * 3, *[{"cpus": 1}] * 3)[0] == {"n": 3}
    assert wished([node("n", 4, 1)], *[{"cpus": 3}] * 3, *[{"cpus": 1}] * 4)[0] == {"n": 4}


def test_of_two_sizes_that_cost_the_same_in_all_the_smaller_steps_are_bought():
    assert wished([node("big", 4, 2), node("small", 2, 1)], *[{"cpus": 2}] * 2)[0] == {"small": 2}


def test_the_best_value_is_bought_though_it_leaves_a_remainder_for_a_smaller_size():
    nodes = [node("big", 8, 5), node("middle", 3, 2.1), node("small", 1, 1)]
    assert wished(nodes, *[{"cpus": 1}] * 9)[0] == {"big": 1, "small": 1}
