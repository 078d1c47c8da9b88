import pytest

from kairos.core.placement.revives import Revives
from kairos.core.ports import events as ev
from kairos.core.ports.notices import NoticeKind
from kairos.core.queries import wishlist
from kairos.model.resources import NodeSize, Size
from tests.support.bench import Bench, agent

GRACE = 600_000
SMALL = NodeSize("small", Size.of(4, 8192, 50_000), 1.0, {})
LARGE = NodeSize("large", Size.of(16, 32768, 50_000), 3.0, {})
SIZES = (SMALL, LARGE)


def reason(bench, name="j"):
    run = bench.s.jobs[name].history[-1]
    assert run.outcome == "unsatisfiable"
    return run.message


def test_only_the_job_too_big_for_any_agent_is_cancelled_and_only_after_the_grace():
    bench = Bench()
    big = {"name": "j", "cpus": 64, "schedule": "R//PT1H"}
    plans = bench.submit({"name": "first", "cpus": 4}, big, {"name": "last", "cpus": 4})
    assert [bool(plan.warnings) for plan in plans] == [False, True, False]
    bench.start()
    bench.wait(GRACE // 2)
    bench.restart()
    bench.wait(GRACE // 2 - 1)
    assert bench.phases("j") == ["unfit"]
    bench.wait(1)
    assert "asks for 64 cpus" in reason(bench) and "largest has 4 cpus" in reason(bench)
    assert bench.news() == [(NoticeKind.UNSATISFIABLE, "j")]
    assert bench.phases("last") == ["queued"]
    bench.add(agent("big", Size.of(64, 4096, 4096)))
    bench.wait(3_000_000)
    assert bench.phases("j") == ["queued"]


def test_an_agent_that_appears_within_the_grace_saves_the_run():
    bench = Bench()
    bench.submit({"name": "j", "constraints": [["rack", "EQUALS", "r9"]]})
    assert "No agent meets the constraints rack EQUALS r9" in bench.explain("j").reasons[0].message
    bench.add(agent("b", rack="r9"))
    assert bench.offer("b")


def test_a_queued_run_is_judged_again_when_its_only_agent_leaves():
    bench = Bench(agents=["a", agent("big", Size.of(64, 4096, 4096))])
    bench.submit({"name": "j", "cpus": 64})
    bench.tell(ev.Inventory([], ["big"]))
    assert bench.phases("j") == ["unfit"] and bench.s.of(Revives).suppressed


@pytest.mark.parametrize(
    "news",
    [
        [ev.Inventory([], [], whole=True)],
        [ev.Inventory([agent("a")], [], whole=True, filling=True)],
        [ev.Disconnected("gone")],
        [ev.InventoryClosed("403")],
    ],
)
def test_nothing_is_decided_from_an_inventory_that_proves_nothing(news):
    bench = Bench()
    bench.submit({"name": "j", "cpus": 64})
    bench.tell(*news)
    bench.wait(2 * GRACE)
    assert not bench.outcomes("j")


def test_a_new_master_gets_time_for_its_agents_to_return():
    bench = Bench(node_sizes=(SMALL,))
    bench.tell(ev.Subscribed("framework", "another"), ev.Inventory([agent("a")], [], whole=True))
    bench.submit({"name": "j", "cpus": 64})
    assert not bench.outcomes("j")
    bench.wait(20_000)
    assert reason(bench)


def test_with_node_sizes_the_decision_is_immediate_and_a_purchasable_size_waits():
    bench = Bench(node_sizes=SIZES)
    bench.submit({"name": "j", "cpus": 17}, {"name": "buyable", "cpus": 16})
    assert "No agent or node size" in reason(bench) and "has 16 cpus" in reason(bench)
    bench.wait(2 * GRACE)
    assert bench.phases("buyable") == ["unfit"]


def test_max_nodes():
    bench = Bench(max_nodes=3)
    service = {"type": "service", "constraints": [["hostname", "UNIQUE"]]}
    bench.submit({"name": "j", "instances": 4, **service}, {"name": "k", "instances": 3, **service})
    assert "needs 4 distinct nodes" in reason(bench) and "--max_nodes is 3" in reason(bench)
    assert bench.news() == [(NoticeKind.UNSATISFIABLE, "j")]
    assert not bench.live("j") and len(bench.live("k")) == 3


def test_max_price_counts_only_nodes_that_would_have_to_be_bought():
    bench = Bench(node_sizes=SIZES, max_price=0.5)
    bench.submit({"name": "j", "cpus": 8}, {"name": "housed", "cpus": 4})
    assert reason(bench) == "Its nodes would cost 3 (1 of large at 3), and --max_price is 0.5."
    assert bench.phases("housed") == ["queued"]


def test_an_unsatisfiable_service_resumes_when_an_agent_that_fits_appears():
    bench = Bench()
    bench.submit({"name": "j", "type": "service", "instances": 2, "cpus": 8})
    bench.wait(GRACE)
    bench.restart()
    assert not bench.live("j") and bench.why("j") == ["unsatisfiable"]
    bench.add(agent("big", Size.of(16, 4096, 4096)))
    assert len(bench.offer()) == 2


def test_an_unsatisfiable_system_job_resumes_too():
    bench = Bench()
    bench.submit({"name": "j", "type": "system", "constraints": [["gpu", "EQUALS", "yes"]]})
    bench.wait(GRACE)
    assert reason(bench)
    bench.add(agent("b", gpu="yes"))
    assert len(bench.offer()) == 1 and not bench.status("j").unsatisfiable


@pytest.mark.parametrize(
    ("cpus", "expected"),
    [
        ([4], {"small": 1}),
        ([4] * 4, {"large": 1}),
        ([4] * 5, {"large": 1, "small": 1}),
        ([12, 2, 2], {"large": 1}),
        ([], {}),
    ],
)
def test_the_wishlist_is_the_cheapest_that_clears_the_queue(cpus, expected):
    bench = Bench(node_sizes=SIZES)
    bench.submit(*({"name": f"j{n}", "cpus": each} for n, each in enumerate(cpus)))
    wished = wishlist.wishlist(bench.s)
    assert {wish.node.name: wish.nodes for wish in wished.wishes} == expected
    assert (wished.runs, wished.unhelped) == (len(cpus), 0)


def test_a_master_that_changed_while_kairos_was_down_gets_that_time_too():
    bench = Bench(node_sizes=(SMALL,))
    bench.tell(ev.Subscribed("framework", "an earlier master"))
    bench.restart()
    bench.submit({"name": "j", "cpus": 64})
    assert not bench.outcomes("j")
