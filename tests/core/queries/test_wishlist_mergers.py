"""Where the wishlist takes one larger node in place of several, and where it must not."""

import pytest

from kairos.core.queries.wishlist import wishlist
from kairos.model.resources import NodeSize, Size
from tests.support.bench import Bench, agent

NODES = (
    NodeSize("small", Size.of(2, 2048, 10**6), 1.0, {}),
    NodeSize("roomy", Size.of(4, 16384, 10**6), 2.2, {}),
    NodeSize("large", Size.of(8, 8192, 10**6), 3.0, {}),
)
HEAVY, LIGHT = {"cpus": 2, "mem": 6000}, {"cpus": 1, "mem": 512}


def bought(*jobs):
    bench = Bench(agents=[agent("tiny", Size.of(0.1, 1, 1))], node_sizes=NODES)
    bench.submit(*({"name": f"j{n}", **job} for n, job in enumerate(jobs)))
    return {wish.node.name: wish.nodes for wish in wishlist(bench.s).wishes}


@pytest.mark.parametrize(
    ("jobs", "nodes"),
    [
        ([HEAVY, {"cpus": 3, "mem": 2048}], {"large": 1}),
        ([LIGHT] * 3 + [{"cpus": 1, "mem": 2048}], {"roomy": 1}),
        ([HEAVY] * 3 + [{"cpus": 3, "mem": 512}] * 2, {"roomy": 1, "large": 1}),
    ],
)
def test_it_finds_the_cheapest_nodes_where_filling_one_after_another_does_not(jobs, nodes):
    assert bought(*jobs) == nodes


def test_a_merger_keeps_a_limit_for_each_host():
    service = {"type": "service", "instances": 4, "cpus": 2}
    assert bought(service) == {"large": 1}
    assert bought(service | {"constraints": [["hostname", "MAX_PER", "3"]]}) == {"small": 4}


@pytest.mark.parametrize(("port", "nodes"), [(0, 1), (31001, 1), (31000, 2)])
def test_runs_that_need_the_same_port_get_a_node_each(port, nodes):
    jobs = [{"cpus": 1, "ports": [31000]}, {"cpus": 0.5, "ports": [port]}]
    assert bought(*jobs) == {"small": nodes}
