"""Conditions of placement that no ordinary case decides."""

import pytest
from msgspec.structs import replace

from kairos.core.placement import filling, fit
from kairos.core.placement.homes import Homes
from kairos.core.placement.spares import Spares
from kairos.core.ports import events as ev
from kairos.core.queries.wishlist import wishlist
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.model.resources import NodeSize, Size
from tests.support.bench import Bench, agent


def shape(**fields):
    return read_job({"name": "j", "command": "true", **fields}, JobDefaults()).spec.shape


@pytest.mark.parametrize(
    ("rule", "helps"),
    [
        (["hostname", "LIKE", "web.*"], True),  # A new node may yet be given such a name.
        (["hostname", "EQUALS", "web1"], False),
        (["zone", "LIKE", "b"], True),
        (["zone", "LIKE", "c"], False),
    ],
)
def test_a_node_size_must_meet_every_constraint_but_a_pattern_of_hostnames(rule, helps):
    bench = Bench(node_sizes=(NodeSize("n", Size.of(4, 4096, 4096), 1.0, {"zone": "b"}),))
    assert bool(list(fit.purchasable(bench.s, shape(constraints=[rule])))) == helps


def test_when_the_known_holder_leaves_the_others_are_searched_again():
    bench, wanted = Bench(agents="abc"), shape(constraints=[["hostname", "UNLIKE", "c"]])
    for leaving in "ab":
        assert bench.s.of(Homes).has_holder(wanted)
        bench.tell(ev.Inventory([], [leaving]))
    assert not bench.s.of(Homes).has_holder(wanted)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"cpus": 6}, "the role 'db'"),
        ({"cpus": 2}, ""),
        ({"cpus": 9}, ""),
        ({"cpus": 6, "constraints": [["hostname", "EQUALS", "b"]]}, ""),
    ],
)
def test_a_role_is_blamed_only_if_its_reservation_is_all_that_is_in_the_way(fields, named):
    bench = Bench(agents=[replace(agent("a"), reserved=(("db", Size.of(4)),))])
    assert fit.reserving_roles(bench.s, shape(**fields)) == named


def keeping(spare, **settings):
    """After a launch on one agent, another is offered with this much."""
    bench = Bench(agents="ab", **settings)
    bench.tell(ev.Inventory([], [], frameworks=1))
    bench.wait(60_000)
    bench.submit({"name": "first", "cpus": 1})
    bench.offer("a")
    bench.offer("b", size=spare)
    return bench


@pytest.mark.parametrize(("cpus", "mem", "kept"), [(0.1, 32, 1), (0.099, 32, 0), (0.1, 31.999, 0)])
def test_a_crumb_is_not_worth_keeping(cpus, mem, kept):
    assert len(keeping(Size.of(cpus, mem, 1000)).s.of(Spares).kept) == kept


@pytest.mark.parametrize("step", [60_000, -60_000])
def test_an_offer_is_kept_for_5_s_whatever_the_clock_is_set_to(step):
    bench = keeping(None, min_revive_interval=20_000)
    bench.now += step
    bench.tell(ev.ClockJumped(step))
    bench.wait(4_999)
    assert bench.s.of(Spares).kept
    bench.wait(1)
    assert not bench.s.of(Spares).kept


def test_the_wishlist_puts_no_run_on_a_node_that_does_not_suit_it():
    size = Size.of(8, 8192, 8192)
    nodes = tuple(NodeSize(zone, size, 1.0, {"zone": zone}) for zone in "ab")
    bench = Bench(node_sizes=nodes)
    bench.submit(*({"name": zone, "constraints": [["zone", "EQUALS", zone]]} for zone in "ab"))
    assert [(each.node.name, each.nodes) for each in wishlist(bench.s).wishes] == [
        ("a", 1),
        ("b", 1),
    ]


def test_a_step_that_has_spent_its_effort_leaves_the_other_agents_for_later(monkeypatch):
    monkeypatch.setattr(filling, "MOST_EFFORT", 1)
    bench = Bench(agents="abc")
    bench.submit(*({"name": f"j{n}", "cpus": 4} for n in range(3)))
    bench.core.handle(ev.Offered([bench.offer_of(name) for name in "abc"]), bench.now)
    bench.core.step(bench.now)
    assert len(bench.s.runs.launching) == 1


@pytest.mark.parametrize(("ahead", "end"), [(3, "job 'j2'."), (4, "job 'j2' and others.")])
def test_why_names_three_jobs_that_are_ahead(ahead, end):
    bench = Bench()
    bench.submit(*({"name": f"j{n}"} for n in range(ahead + 1)))
    reasons = {each.code: each.message for each in bench.explain(f"j{ahead}").reasons}
    assert reasons["behind"].endswith(end)


def test_a_run_that_no_agent_could_be_held_for_gets_a_hold_once_one_can():
    bench = Bench()
    bench.submit({"name": "w", "type": "service", "cpus": 1})
    bench.start()
    bench.submit({"name": "large", "cpus": 4, "priority": 1}, {"name": "early"})
    assert [run.job for run in bench.start()] == ["early"]
    bench.disable("w")
    bench.confirm_kills()
    bench.wait(6_000)
    bench.submit({"name": "late"})
    assert not bench.offer()


def test_an_agent_that_the_last_run_could_not_use_is_kept_last():
    bench = Bench(agents=[f"a{n}" for n in range(9)], spare_offers=1)
    bench.tell(ev.Inventory([], [], frameworks=1))
    bench.wait(60_000)
    bench.submit({"name": "first", "constraints": [["hostname", "LIKE", "a[07]"]]})
    bench.offer()
    assert list(bench.s.of(Spares).kept) == ["a7"]


def test_a_limit_that_was_lowered_below_what_runs_lets_no_more_in():
    bench = Bench()
    for limit, runs in (("2", 2), ("1", 1)):
        rule = ["hostname", "MAX_PER", limit]
        bench.submit(
            {"name": "j", "schedule": "R0//P1D", "overlap": "allow", "constraints": [rule]}
        )
        for _ in range(runs):
            bench.run("j")
        bench.start()
    assert bench.phases("j") == ["running", "running", "queued"]
