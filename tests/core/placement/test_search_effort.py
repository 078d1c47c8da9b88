"""An offer meets only the lines that it might suit, however long the queue is."""

import random
from dataclasses import dataclass, field

import pytest

from kairos.core.commands.job_commands import Delete
from kairos.core.placement.queue import Queue
from kairos.model.resources import Size
from tests.support.bench import AGENT, Bench


@dataclass
class Room:
    """It turns every line away, and so sees all that the search has for it."""

    size: Size = AGENT
    attributes: dict = field(default_factory=lambda: {"hostname": "a"})
    agent_id: str = "a"
    effort: int = 0
    met: list = field(default_factory=list)

    def accepts(self, line):
        self.met.append(line.job.name)
        return False


def queued(*jobs):
    bench = Bench(agents=[])
    bench.submit(*({"name": f"j{n:02}", **job} for n, job in enumerate(jobs)))
    return bench


def search(bench, **fields):
    room = Room(**fields)
    assert not list(bench.s.of(Queue).fitting(room))
    return room


@pytest.mark.parametrize("resource", Size._fields)
def test_a_room_meets_a_run_that_fits_exactly_and_not_one_that_is_a_thousandth_over(resource):
    small = {"cpus": 1, "mem": 1, "disk": 1, "gpus": 0}
    bench = queued({**small, resource: 8}, small)
    exact = Size.of(**{**small, resource: 8})
    assert search(bench, size=exact).met == ["j00", "j01"]
    assert search(bench, size=exact._replace(**{resource: 7_999})).met == ["j01"]


@pytest.mark.parametrize(
    "misfit",
    [
        lambda n: {"constraints": [["hostname", "EQUALS", f"b{n}"]]},
        lambda n: {"constraints": [["hostname", "LIKE", f"b{n}.*"]]},
        lambda n: {"cpus": 5 + n},
        lambda n: {"mem": 5_000 * 2**n},
        lambda n: {"disk": 11_000 * 2**n},
        lambda n: {"gpus": 1 + n},
    ],
)
def test_more_runs_that_do_not_suit_cost_a_second_offer_no_more(misfit):
    efforts = []
    for count in (2, 12):
        bench = queued(*map(misfit, range(count)), {})
        assert search(bench).met == [f"j{count:02}"]
        efforts.append(search(bench).effort)
    assert efforts[0] == efforts[1]


def test_a_pattern_that_refused_one_agent_is_still_tried_on_another():
    bench = queued({"constraints": [["hostname", "LIKE", "b.*"]]})
    assert search(bench).met == []
    assert search(bench, attributes={"hostname": "b1"}).met == ["j00"]


def test_a_run_that_was_too_big_is_not_forgotten_with_the_pattern_behind_it():
    bench = queued({"cpus": 4}, {"constraints": [["hostname", "LIKE", "b.*"]]})
    assert search(bench, size=AGENT._replace(cpus=1_000)).met == []
    assert search(bench).met == ["j00"]


def test_lines_are_met_in_order_across_sizes_and_constraints_also_after_one_leaves():
    here = {"constraints": [["hostname", "EQUALS", "a"]]}
    bench = queued({"cpus": 1}, {"cpus": 3}, here, {"cpus": 0.9}, {"cpus": 2.9}, {"cpus": 1})
    assert search(bench).met == ["j00", "j01", "j02", "j03", "j04"]  # The last is like the first.
    bench.do(Delete, "j00")
    assert search(bench).met == ["j01", "j02", "j03", "j04", "j05"]


def pattern(text):
    return {"constraints": [["hostname", "LIKE", text]]}


@pytest.mark.parametrize(
    ("jobs", "first", "second"),
    [
        ([{"cpus": 5}], 1, 1),
        ([{}], 6, 6),
        ([{"mem": 100}, {"mem": 101}], 7, 7),
        ([{"cpus": 1}, {"cpus": 3}], 12, 12),
        ([pattern("b.*")], 4, 1),
        ([pattern("b.*"), pattern("c.*"), {}], 12, 6),
        ([{}, pattern("b.*")], 10, 10),
        ([{"cpus": 5}, pattern("b.*")], 4, 4),
    ],
)
def test_a_search_counts_one_for_each_look_and_three_for_each_match(jobs, first, second):
    bench = queued(*jobs)
    assert [search(bench).effort for _ in range(2)] == [first, second]


def test_a_pattern_that_was_added_later_is_also_matched_only_once():
    bench = queued(pattern("b.*"))
    search(bench)
    bench.submit({"name": "later", **pattern("c.*")})
    assert [search(bench).effort for _ in range(2)] == [4, 1]


def test_a_lane_that_its_small_run_has_left_is_searched_in_vain_only_once():
    bench = queued(*({"cpus": 2.1 + n / 10} for n in range(13)))
    bench.do(Delete, "j00")
    room = AGENT._replace(cpus=2_100)
    assert [search(bench, size=room).effort for _ in range(3)] == [8, 1, 1]


def test_a_search_goes_on_after_its_shelf_has_been_emptied():
    bench = queued({"cpus": 1}, {"cpus": 3}, {"constraints": [["hostname", "EQUALS", "a"]]})
    room = Room()
    room.accepts = lambda line: True
    lines = bench.s.of(Queue).fitting(room)
    assert next(lines).job.name == "j00"
    for name in ("j00", "j01"):
        bench.do(Delete, name)
    assert [line.job.name for line in lines] == ["j02"]


@pytest.mark.parametrize("seed", range(10))
def test_lines_are_met_once_each_and_in_order_however_many_lanes_there_are(seed):
    pick = random.Random(seed)
    rules = [{}, {}, pattern("a.*"), pattern("b.*"), {"constraints": [["hostname", "EQUALS", "a"]]}]
    jobs = [
        {"cpus": pick.choice([0.3, 1, 3, 5]), "mem": 100 + n} | pick.choice(rules)
        for n in range(20)
    ]
    suit = [n for n, job in enumerate(jobs) if job["cpus"] < 5 and "b.*" not in str(job)]
    bench = queued(*jobs)
    for _ in range(2):
        assert search(bench).met == [f"j{n:02}" for n in suit]
