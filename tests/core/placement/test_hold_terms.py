"""When a hold begins, moves and ends, and who is let in meanwhile."""

import pytest

from kairos.core.commands.agent_commands import SetEligibility
from kairos.core.commands.run_commands import Kill
from kairos.core.placement import forecast
from kairos.core.placement.holds import Holds
from kairos.core.placement.queue import Queue
from kairos.core.ports import events as ev
from kairos.model.resources import Size
from tests.support.bench import AGENT, Bench, agent

HOUR = 3_600_000
LARGE = {"name": "large", "cpus": 4, "priority": 1}


def held(bench):
    return {agent: hold.run.job for agent, hold in bench.s.of(Holds).by_agent.items()}


def occupied(*limits, agents=None, **settings):
    """Agents a, b... each have a task of one cpu, with a time limit of so many seconds."""
    names = "abcdefgh"[: len(limits)]
    bench = Bench(agents=agents or names, spare_offers=0, **settings)
    for name, limit in zip(names, limits, strict=True):
        bench.submit({"name": f"on-{name}", "cpus": 1, "maxCompletionTime": limit})
        bench.start(name)
    return bench


def passes(bench, on, name="small", **fields):
    bench.submit({"name": name, **fields})
    return name in [run.job for run in bench.start(on)]


@pytest.mark.parametrize(("waited", "passed"), [(59_999, True), (60_000, False)])
def test_a_run_is_defended_from_exactly_hold_after(waited, passed):
    bench = occupied(600)
    bench.submit({"name": "large", "cpus": 4})
    bench.wait(waited)
    assert passes(bench, "a") == passed


@pytest.mark.parametrize("jump", [0, -HOUR])
@pytest.mark.parametrize(
    ("hold_after", "waited", "where"),
    [
        (60_000, 59_999, "a"),
        (60_000, 60_000, "b"),
        (60_000, 75_000, "b"),
        (0, 9_999, "a"),
        (0, 10_000, "b"),
    ],
)
def test_the_agent_is_chosen_again_after_hold_after_or_at_least_10_s(
    hold_after, waited, where, jump
):
    bench = occupied(600, 6000, 9000, hold_after=hold_after)
    bench.submit(LARGE)
    assert not passes(bench, "a")
    bench.do(Kill, "on-b")
    bench.now += jump
    bench.tell(ev.ClockJumped(jump))
    bench.wait(waited)
    bench.offer("c")
    assert held(bench) == {where: "large"}


def test_a_hold_stays_on_an_agent_that_is_as_good_as_another_and_begins_a_new_term():
    bench = occupied(600, 600, 9000)
    bench.submit(LARGE)
    assert not passes(bench, "b")
    bench.wait(60_000)
    assert [run.job for run in bench.start("a")] == ["small"]
    assert held(bench) == {"b": "large"}
    bench.do(Kill, "on-c")
    bench.wait(59_000)
    assert passes(bench, "a", "later")
    assert held(bench) == {"b": "large"}


def test_a_hold_stays_where_the_room_has_already_come():
    bench = occupied(600, 6000)
    bench.submit(LARGE)
    assert not passes(bench, "a")
    bench.update(*bench.live("on-a"), "FINISHED")
    bench.wait(60_000)
    assert [run.job for run in bench.offer("b")] == ["small"]
    assert held(bench) == {"a": "large"}


def test_an_empty_agent_is_not_held():
    bench = occupied(600, agents="ab")
    bench.submit(LARGE)
    assert not passes(bench, "a")
    assert held(bench) == {"a": "large"}


def test_a_hold_leaves_an_agent_that_is_made_ineligible():
    bench = occupied(600, 6000)
    bench.submit(LARGE)
    assert not passes(bench, "a")
    bench.do(SetEligibility, "a", False)
    bench.wait(1_000)
    assert not bench.offer("b")
    assert held(bench) == {"b": "large"}


def test_being_passed_on_an_agent_that_it_could_never_use_earns_no_hold():
    bench = occupied(600, agents=["a", agent("small", Size.of(1, 4096, 4096))])
    bench.submit(LARGE)
    assert passes(bench, "small") and held(bench) == {}


def test_a_tied_run_holds_its_own_agent_and_only_when_passed_there():
    bench = occupied(600, 6000, 9000)
    only_b = [["hostname", "EQUALS", "b"]]
    bench.submit({**LARGE, "type": "sysbatch", "constraints": only_b})
    assert passes(bench, "c", "elsewhere") and held(bench) == {}
    assert not passes(bench, "b") and held(bench) == {"b": "large"}


@pytest.mark.parametrize(("waited", "passed"), [(4_999, True), (5_000, False)])
def test_a_search_that_found_no_agent_to_hold_is_repeated_after_5_s(waited, passed):
    bench = Bench(spare_offers=0)
    bench.submit({"name": "web", "type": "service"})
    bench.start()
    bench.submit(LARGE)
    assert passes(bench, "a", "early")
    bench.disable("web")
    bench.confirm_kills()
    bench.wait(waited)
    assert passes(bench, "a") == passed


def test_two_runs_of_one_job_hold_an_agent_each_the_soonest_first():
    bench = occupied(900, 600, 700, 800, agents="abcdefgh")
    bench.submit({**LARGE, "instances": 3})
    bench.wait(10)
    assert passes(bench, "a")
    assert held(bench) == {"b": "large", "c": "large"}


def test_it_is_the_lowest_priority_that_gives_up_its_hold():
    bench = occupied(600, 700, 800, agents="abcdefgh")
    for host, priority in zip("abc", (2, 1, 3), strict=True):
        only = [["hostname", "EQUALS", host]]
        bench.submit({"name": f"p{priority}", "cpus": 4, "priority": priority, "constraints": only})
        bench.wait(1_000)
        assert not passes(bench, host, f"small-{host}", constraints=only)
    assert held(bench) == {"a": "p2", "c": "p3"}


def test_an_offer_that_shows_the_room_coming_clears_an_earlier_doubt():
    bench = occupied(600)
    bench.submit(LARGE)
    assert not passes(bench, "a")
    for size in (Size.of(2, 1000, 1000), None) * 2:
        assert not bench.offer(size=size)
    assert held(bench) == {"a": "large"}


def test_short_runs_fill_a_held_agent_by_turns_as_far_as_they_fit_and_suit():
    bench = occupied(600, agents="ab")
    bench.submit(LARGE)
    assert not passes(bench, "a")
    short = {"cpus": 0.5, "maxCompletionTime": 60}
    bench.submit({"name": "picky", "constraints": [["hostname", "EQUALS", "b"]], **short})
    bench.submit({"name": "one", **short})
    for name in "xy":
        bench.submit({"name": name, "instances": 4, **short})
        bench.wait(10)
    assert [run.job for run in bench.offer("a")] == ["one", "x", "y", "x", "y", "x"]


def test_short_runs_on_a_held_agent_do_not_share_a_port():
    bench = occupied(600)
    bench.submit(LARGE)
    bench.submit(*({"name": name, "ports": [31000], "maxCompletionTime": 60} for name in "xy"))
    assert [run.job for run in bench.offer()] == ["x"]


def test_services_together_may_take_only_what_the_holder_will_not_need():
    bench = occupied(600, agents="ab")
    bench.submit({**LARGE, "cpus": 3.5})
    for name in "xyz":
        bench.submit({"name": name, "type": "service", "cpus": 0.25})
    assert [run.job for run in bench.offer("a")] == ["x", "y"]


@pytest.mark.parametrize(
    ("holders", "own", "goes"), [([31000], [0], False), ([31000], [], True), ([], [0], True)]
)
def test_a_service_is_kept_off_if_it_could_take_the_holders_port(holders, own, goes):
    bench = occupied(600, agents="ab")
    bench.submit({**LARGE, "cpus": 3.5, "ports": holders})
    assert passes(bench, "a", type="service", ports=own) == goes


def test_a_service_with_nowhere_else_to_go_still_yields_to_another_service():
    bench = occupied(600)
    bench.submit({**LARGE, "type": "service"})
    assert not passes(bench, "a", type="service")


def opening(bench, **fields):
    bench.submit({"name": "j", **fields})
    found = forecast.room_comes(bench.s, bench.s.agents["a"], bench.s.of(Queue).front)
    return found and (found.time - bench.now, found.surplus.cpus)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"cpus": 1}, (0, 0)),
        ({"cpus": 1.5}, (100_000, 500)),
        ({"cpus": 3}, (200_000, 0)),
        ({"cpus": 1, "ports": [31000]}, (200_000, 2_000)),
        ({"cpus": 4}, (300_000, 0)),
    ],
)
def test_room_comes_when_enough_tasks_have_ended_and_the_port_is_free(fields, expected):
    bench = Bench()
    for limit, ports in ((300, []), (100, []), (200, [31000])):
        bench.submit({"name": f"t{limit}", "cpus": 1, "maxCompletionTime": limit, "ports": ports})
    bench.start()
    assert opening(bench, **fields) == expected


def test_no_room_is_expected_for_plain_work_on_an_agent_with_gpus():
    assert opening(Bench(agents=[agent("a", AGENT._replace(gpus=1000)), "b"])) is None


def test_a_run_is_defended_though_the_one_ahead_of_it_has_just_left_the_queue():
    bench = occupied(*[600] * 8)
    bench.submit({"name": "large", "cpus": 4, "schedule": "R0//P1D", "overlap": "allow"})
    first, second = bench.run("large"), bench.run("large")
    bench.wait(60_000)
    assert not bench.offer("a")
    assert bench.do(Kill, "large", waiting_too=True, run_id=first.id) == [first]
    assert not passes(bench, "a")
    assert list(bench.s.of(Holds).by_run) == [second.id]


def test_a_run_that_has_waited_is_defended_though_a_like_one_has_only_just_come():
    bench = occupied(*[600] * 8)
    bench.submit({"name": "large", "cpus": 4, "schedule": "R0//P1D", "overlap": "allow"})
    first = bench.run("large")
    bench.wait(60_000)
    bench.submit({"name": "lowly", "cpus": 4, "priority": -1})
    bench.run("large")
    assert not passes(bench, "a")
    assert list(bench.s.of(Holds).by_run) == [first.id]


def test_a_new_hold_outlasts_one_offer_that_casts_doubt_on_it():
    bench = occupied(600, 6000)
    bench.submit(LARGE)
    assert passes(bench, "b")
    bench.offer("a", size=Size.of(2, 1000, 1000))
    assert held(bench) == {"a": "large"}


def test_a_run_does_not_take_the_agent_that_is_held_for_a_higher_priority():
    bench = occupied(600, 700, 800, agents="abcdefgh")
    bench.submit({**LARGE, "priority": 2})
    assert passes(bench, "c")
    bench.submit({**LARGE, "name": "lower"})
    assert passes(bench, "c", "later")
    assert held(bench) == {"a": "large", "b": "lower"}


def test_a_service_of_higher_priority_goes_before_the_holder_though_it_must_double_up():
    bench = occupied(600)
    web = {"name": "web", "type": "service", "cpus": 1, "priority": 2}
    assert passes(bench, "a", **web)
    bench.submit({**LARGE, "cpus": 3})
    assert not passes(bench, "a")
    bench.submit({**web, "instances": 2})
    bench.update(*bench.live("on-a"), "FINISHED")
    assert [run.job for run in bench.offer()][:1] == ["web"]


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_service_that_is_let_in_on_a_held_agent_still_spreads(order):
    bench = occupied(600, agents="ab")
    bench.submit({**LARGE, "cpus": 3.5, "constraints": [["hostname", "EQUALS", "a"]]})
    bench.submit({"name": "web", "type": "service", "instances": 4})
    assert sorted(run.agent_id for run in bench.offer(*order)) == list("aabb")
    assert held(bench) == {"a": "large"}


def test_short_runs_on_a_held_agent_do_not_take_the_place_of_a_service_that_spreads():
    bench = occupied(600)
    bench.submit({**LARGE, "priority": 2})
    rule = [["hostname", "MAX_PER", "3"]]
    bench.submit({"name": "web", "type": "service", "instances": 3, "cpus": 1, "constraints": rule})
    bench.submit({"name": "short", "cpus": 2, "maxCompletionTime": 60, "priority": -1})
    assert [run.job for run in bench.offer()] == ["web"] * 3


def test_short_runs_fill_a_held_agent_by_priority():
    bench = occupied(600)
    bench.submit(LARGE)
    for name, priority in (("low", -1), ("usual", 0)):
        short = {"instances": 2, "cpus": 1, "maxCompletionTime": 60}
        bench.submit({"name": name, "priority": priority, **short})
    bench.wait(10)
    assert [run.job for run in bench.offer()] == ["usual", "usual", "low"]


def test_a_service_that_is_put_off_on_a_held_agent_does_not_make_one_offer_count_twice():
    bench = occupied(600)
    assert passes(bench, "a", "web", type="service")
    bench.submit({**LARGE, "cpus": 3.5})
    assert not passes(bench, "a")
    bench.submit({"name": "web", "type": "service", "instances": 2})
    assert [run.job for run in bench.offer(size=Size.of(2, 1000, 1000))] == ["web"]
    assert held(bench) == {"a": "large"}


def held_for_a_second_instance():
    """Agent a has the service's first task, and is expected to have room before b."""
    bench = occupied(600, 900)
    assert passes(bench, "a", "web", type="service", cpus=1)
    for name, cpus in (("a", 1.5), ("b", 2.5)):
        assert passes(bench, name, f"more-{name}", cpus=cpus, maxCompletionTime=1_000)
    bench.submit({"name": "web", "type": "service", "cpus": 1, "instances": 2})
    assert passes(bench, "b", priority=-1, cpus=0.1) and held(bench) == {"a": "web"}
    for run in bench.live("on-a") + bench.live("on-b"):
        bench.update(run, "FINISHED")
    return bench


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_service_takes_an_emptier_agent_on_offer_rather_than_the_one_held_for_it(order):
    bench = held_for_a_second_instance()
    assert [run.agent_id for run in bench.offer(*order)] == ["b"] and not held(bench)


def test_a_service_takes_the_agent_held_for_it_rather_than_wait_for_an_emptier_one():
    bench = held_for_a_second_instance()
    assert [run.agent_id for run in bench.offer("a")] == ["a"]
