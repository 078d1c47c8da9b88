"""Services that come together take their places in the queue as they were listed."""

from kairos.core.placement.queue import Queue
from kairos.core.services.instances import BUDGET
from tests.support.bench import Bench


def services(names, **fields):
    return [{"name": name, "type": "service", **fields} for name in names]


def test_the_first_listed_get_the_room():
    bench = Bench()
    bench.submit(*services("cadb", cpus=2))
    assert [run.job for run in bench.offer()] == ["c", "a"]


def test_the_order_holds_when_they_take_several_steps_to_queue():
    bench, names = Bench(), [f"s{n}" for n in range(BUDGET // 10 * 3)]
    bench.submit(*services(names, instances=10))
    assert [line.job.name for line in bench.s.of(Queue).lines()] == names
