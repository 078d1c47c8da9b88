import pytest

from kairos.model.errors import Invalid
from kairos.model.node_sizes import read_node_sizes
from kairos.model.resources import NodeSize, Size, pick_ports

SMALL = {"cpus": "2", "mem": 4096, "disk": 10, "price": "0.5", "attributes": {"rack": 1}}


def test_amounts_add_up_exactly():
    tenth, left = Size.of(cpus=0.1), Size.of(cpus=0.3)
    assert left.times(tenth) == 3
    assert left.minus(tenth).minus(tenth) == tenth
    assert tenth.plus(Size.of(cpus=0.2)) == left


@pytest.mark.parametrize("resource", Size._fields)
def test_every_resource_must_fit(resource):
    have = Size(5, 5, 5, 5)
    assert have.holds(have)
    assert not have.holds(have._replace(**{resource: 6}))


def test_the_scarcest_resource_decides():
    assert Size.of(8, 1000).times(Size.of(1, 300)) == 3
    assert Size(1, 9, 3, 0).least(Size(2, 4, 3, 1)) == Size(1, 4, 3, 0)


def test_sizes_in_words():
    assert (str(Size.of(0.5, 1048576)), str(Size())) == ("0.5 cpus, 1048576 MB mem", "nothing")


@pytest.mark.parametrize(
    ("wanted", "taken", "picked"),
    [
        ((), set(), ()),
        ((0, 10, 0), set(), (11, 10, 20)),
        ((0,), {10, 11}, (20,)),
        ((10,), {10}, None),
        ((15,), set(), None),
        ((0, 0, 0), {11}, None),
    ],
)
def test_picking_ports(wanted, taken, picked):
    assert pick_ports(wanted, ((10, 11), (20, 20)), taken) == picked


@pytest.mark.parametrize(
    "document",
    [
        [{"name": "small", **SMALL}],
        {"sizes": [{"name": "small", **SMALL}]},
        {"small": SMALL},
        {"sizes": {"small": SMALL}},
    ],
)
def test_forms_of_node_sizes(document):
    assert read_node_sizes(document) == (
        NodeSize("small", Size.of(2, 4096, 10), 0.5, {"rack": "1"}),
    )


def test_a_node_size_without_disk_has_no_limit():
    (node,) = read_node_sizes({"n": {"cpus": 1, "mem": 1}})
    assert node.size.holds(Size.of(disk=10**12))


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([], "must be a list"),
        (["small"], "must be written as"),
        ([SMALL], r"sizes\[0\].name: is required"),
        ({"n": {"cpus": 1}}, "mem: is required"),
        ({"n": {**SMALL, "gpu": 1}}, "did you mean gpus"),
        ({"n": {**SMALL, "price": "$1"}}, "price: must be a plain number"),
        ([{"name": "n", **SMALL}] * 2, "used twice"),
    ],
)
def test_bad_node_sizes(document, message):
    with pytest.raises(Invalid, match=message):
        read_node_sizes(document)
