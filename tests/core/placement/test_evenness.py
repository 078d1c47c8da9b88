"""When a service's task waits for an emptier agent than the one in hand."""

from collections import Counter

import pytest

from kairos.core.commands.agent_commands import SetEligibility
from kairos.core.commands.service_commands import Restart, Scale
from kairos.core.placement import filling, offers
from kairos.core.placement.evenness import Evenness
from kairos.core.placement.queue import Queue
from kairos.core.ports import events as ev
from kairos.core.ports.calls import Accept, Decline
from kairos.model.resources import Size
from tests.support.bench import AGENT, Bench, agent

WEB = {"name": "w", "type": "service", "mem": 1, "disk": 1}
HOUR = 3_600_000


def having(counts, agents=None, **fields):
    """The service has so many tasks on agents a, b and so on, and a revive has just gone."""
    bench = Bench(agents=agents or "abcdef"[: len(counts)], spare_offers=0)
    bench.submit({**WEB, "instances": 0, **fields})
    for name, count in zip(bench.agents, counts, strict=False):
        bench.wait(6_000)
        grow(bench, count)
        assert len(bench.start(name)) == count
    bench.wait(6_000)
    bench.submit({"name": "primer"})
    bench.finish("primer")
    bench.wait(1)
    return bench


def grow(bench, by, name="w"):
    bench.do(Scale, name, bench.s.jobs[name].instances + by)


@pytest.mark.parametrize(
    ("counts", "taken"),
    [
        ((0, 0), 1),
        ((1, 0), 1),
        ((2, 0), 0),
        ((1, 1), 1),
        ((1, 3), 3),
        ((2, 1), 0),
        ((1, 3, 2), 2),
        ((1, 2, 3), 2),
        ((1, 3, 0), 1),
    ],
)
def test_before_its_revive_an_agent_gets_only_what_it_would_get_among_all(counts, taken):
    bench = having(counts)
    grow(bench, 3)
    assert len(bench.offer("a")) == taken
    bench.wait(5_000)
    assert len(bench.offer("a")) == 3 - taken


@pytest.mark.parametrize("flaw", ["small", "unknown", "ineligible", "full", "gpus"])
def test_an_empty_agent_that_could_not_take_the_task_is_not_waited_for(flaw):
    total = {"small": Size.of(0.5, 99, 999), "gpus": AGENT._replace(gpus=1_000)}.get(flaw, AGENT)
    bench = having([1], ["a", agent("b", total)], cpus=1)
    if flaw == "unknown":
        bench.add(agent("b", None))
    if flaw == "ineligible":
        bench.do(SetEligibility, "b", False)
    if flaw == "full":
        bench.submit({"name": "hog", "cpus": 4})
        bench.start("b")
    grow(bench, 2)
    assert len(bench.offer("a")) == 2


def test_a_service_that_is_done_does_not_keep_another_from_doubling_up():
    bench = Bench(agents="ab", spare_offers=0)
    bench.submit({**WEB, "instances": 2}, {**WEB, "name": "x", "instances": 5})
    bench.wait(6_000)
    assert len(bench.offer()) == 7


@pytest.mark.parametrize("counts", [(0,), (0, 0, 0), (2, 0, 0), (1, 1, 3), (2, 2, 2), (3, 1, 0)])
def test_the_share_that_spares_passes_is_never_more_than_every_agent_reaches(counts):
    bench = having(counts)
    level = list(counts)
    for _ in range(10):
        grow(bench, 1)
        level[level.index(min(level))] += 1
        line = bench.s.of(Queue).front
        share = Evenness(bench.s, bench.agents)._even_share(line)
        if len(line.runs) < len(counts):
            assert share == 0
        elif 0 in counts:
            assert share == min(level)
        else:
            assert 0 < share <= min(level)


def test_a_room_that_a_spent_step_left_unfinished_is_asked_for_again(monkeypatch):
    monkeypatch.setattr(filling, "MOST_EFFORT", 90)
    bench = Bench(agents="ab", spare_offers=0)
    bench.submit({**WEB, "instances": 30, "constraints": [["hostname", "GROUP_BY"]]})
    bench.wait(6_000)
    assert 0 < len(bench.offer()) < 30
    assert [call.refuse_ms for call in bench.sent(Accept)] == [0, 0]


@pytest.mark.parametrize(
    ("operator", "after", "refusal"),
    [("GROUP_BY", 1_499, 0), ("GROUP_BY", 1_500, HOUR), ("UNIQUE", 1, HOUR)],
)
def test_an_agent_that_is_ahead_is_asked_for_again_while_the_other_groups_catch_up(
    operator, after, refusal
):
    bench = Bench(agents="abc", spare_offers=0)
    bench.submit({**WEB, "instances": 9, "constraints": [["hostname", operator]]})
    bench.wait(6_000)
    assert len(bench.offer("a")) == 1
    bench.wait(after)
    bench.calls.clear()
    assert not bench.offer("a")
    assert [call.refuse_ms for call in bench.sent(Accept) + bench.sent(Decline)] == [refusal]


def test_an_agent_is_not_asked_for_again_because_some_other_job_is_launching():
    bench = Bench(agents="abc", spare_offers=0)
    grouped = {**WEB, "constraints": [["hostname", "GROUP_BY"]]}
    bench.submit({**grouped, "instances": 9})
    bench.wait(6_000)
    assert len(bench.offer("a")) == 1
    bench.submit({**grouped, "name": "other", "instances": 1})
    bench.wait(6_000)
    assert [run.job for run in bench.offer("a")] == ["other"]
    bench.calls.clear()
    assert not bench.offer("a")
    assert [call.refuse_ms for call in bench.sent(Decline)] == [HOUR]


@pytest.mark.parametrize("jump", [False, True])
@pytest.mark.parametrize(("after", "waits"), [(1_499, True), (1_500, False)])
def test_an_agent_whose_leftovers_are_on_their_way_is_waited_for_a_round(
    after, waits, jump, monkeypatch
):
    monkeypatch.setattr(offers, "MOST_EFFORT", 3)
    bench = having([0, 0, 5])
    grow(bench, 4)
    bench.wait(6_000)
    assert {run.agent_id for run in bench.offer("a", "c")} == {"a"}
    if jump:
        bench.tell(ev.ClockJumped(0))
    bench.wait(after)
    assert bool(bench.offer("c")) != (waits and not jump)


def test_the_rooms_of_one_round_are_decided_together_for_a_service():
    bench = Bench(agents=[f"a{n}" for n in range(60)], spare_offers=0)
    bench.submit({**WEB, "instances": 150})
    bench.wait(6_000)
    assert sorted(Counter(run.agent_id for run in bench.offer()).values()) == [2] * 30 + [3] * 30


def test_an_agent_that_has_yet_to_be_answered_is_waited_for(monkeypatch):
    monkeypatch.setattr(offers, "MOST_EFFORT", 3)
    bench = having([2, 0])
    grow(bench, 1)
    bench.wait(6_000)
    assert [run.agent_id for run in bench.offer("a", "b")] == ["b"]


def test_an_empty_agent_that_a_constraint_rules_out_is_not_waited_for():
    racks = [agent("a", rack="1"), agent("b", rack="2"), agent("c", rack="2")]
    bench = having([1, 2], racks, constraints=[["rack", "GROUP_BY"]])
    grow(bench, 1)
    assert len(bench.offer("a")) == 1


def test_a_room_is_saved_for_the_service_that_was_ahead_and_then_goes_to_later_runs():
    bench = having([1, 1], cpus=1)
    grow(bench, 1)
    bench.submit(*({"name": name, "cpus": cpus} for name, cpus in (("x", 3), ("y", 3), ("z", 2))))
    assert sorted(run.job for run in bench.offer()) == ["w", "x", "z"]


def test_a_room_that_a_service_turns_down_for_good_still_goes_to_later_runs():
    bench = having([1], constraints=[["hostname", "UNIQUE"]])
    grow(bench, 1)
    bench.submit({"name": "later"})
    assert [run.job for run in bench.offer()] == ["later"]


def test_a_batch_job_that_has_constraints_is_not_evened_out():
    bench = Bench(agents="ab")
    bench.submit({"name": "j", "instances": 3, "constraints": [["hostname", "MAX_PER", "3"]]})
    bench.wait(10)
    assert [run.agent_id for run in bench.offer()] == ["a"] * 3


@pytest.mark.parametrize(("gpus", "plain", "taken"), [(0, True, 2), (1, True, 1), (0, False, 1)])
def test_a_rack_of_gpus_is_a_group_only_for_work_that_may_go_there(gpus, plain, taken):
    rich = AGENT._replace(gpus=4_000)
    first = rich if gpus or not plain else AGENT
    bench = Bench(agents=[agent("a", first, rack="1"), agent("b", rich, rack="2")])
    bench.submit({**WEB, "instances": 2, "gpus": gpus, "constraints": [["rack", "GROUP_BY"]]})
    bench.wait(6_000)
    assert len(bench.offer("a")) == taken


@pytest.mark.parametrize("gpus", [0, 1])
def test_racks_that_all_have_gpus_are_filled_evenly(gpus):
    rich = AGENT._replace(gpus=4_000)
    bench = Bench(agents=[agent(name, rich, rack=name) for name in "ab"])
    bench.submit({**WEB, "instances": 4, "gpus": gpus, "constraints": [["rack", "GROUP_BY"]]})
    assert sorted(run.agent_id for run in bench.offer()) == list("aabb")


def stick(bench):
    """Queues a run ahead of all others that no agent will ever take."""
    unique = {"priority": 9, "cpus": 0.01, "constraints": [["hostname", "UNIQUE"]]}
    bench.submit({**WEB, "name": "stuck", "instances": len(bench.agents) + 1, **unique})
    assert len(bench.start()) == len(bench.agents)


def crowd(bench):
    bench.submit({"name": "later", "instances": 9, "cpus": 0.9, "priority": -1})
    bench.wait(6_000)


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_service_that_cannot_be_placed_does_not_make_the_next_uneven(order):
    bench = having([1, 0])
    stick(bench)
    grow(bench, 1)
    assert [run.agent_id for run in bench.offer(*order)] == ["b"]


@pytest.mark.parametrize("stuck", [False, True])
@pytest.mark.parametrize("rules", [[], [["hostname", "GROUP_BY"]], [["hostname", "MAX_PER", "3"]]])
def test_later_runs_get_only_what_a_service_leaves_once_it_has_spread(rules, stuck):
    bench = having([0, 0], cpus=1, constraints=rules)
    if stuck:
        stick(bench)
    grow(bench, 5)
    crowd(bench)
    assert Counter(run.job for run in bench.offer()) == {"w": 5, "later": 3}


def test_a_service_that_is_done_does_not_cost_the_next_its_place():
    bench = having([1, 0], cpus=1, priority=1)
    bench.submit({**WEB, "name": "x", "instances": 2, "cpus": 1})
    bench.start()
    grow(bench, 1)
    grow(bench, 1, "x")
    crowd(bench)
    assert Counter(run.job for run in bench.offer()) == {"w": 1, "x": 1, "later": 3}


def test_an_offer_that_a_spent_step_had_put_off_for_a_service_is_used_by_the_next(monkeypatch):
    bench = having([1, 0])
    grow(bench, 2)
    bench.wait(6_000)
    monkeypatch.setattr(filling, "MOST_EFFORT", 30)
    assert [run.agent_id for run in bench.offer()] == ["b", "a"]


def test_offers_that_were_of_no_use_give_no_reason_to_wait_for_another_round(monkeypatch):
    monkeypatch.setattr(offers, "_USUAL_EFFORT", 1)
    bench = having([2, 0], ["a", "b", agent("tiny", Size.of(0.5, 99, 99))], cpus=1)
    grow(bench, 1)
    bench.wait(6_000)
    assert [run.agent_id for run in bench.offer("tiny", "a")] == ["a"]


def test_a_task_that_is_restarted_in_place_does_not_wait_for_an_emptier_agent():
    bench = having([3, 0])
    bench.do(Restart, "w")
    bench.confirm_kills()
    assert bench.offer("a")


def only_on(host):
    return {"constraints": [["hostname", "EQUALS", host]]}


@pytest.mark.parametrize("order", ["ab", "ba"])
@pytest.mark.parametrize("counts", [(1, 0), (2, 1)])
def test_a_service_behind_a_run_that_is_put_off_does_not_double_up_meanwhile(counts, order):
    bench = having(counts)
    stick(bench)
    bench.submit({"name": "between", "priority": 5, **only_on("b")})
    grow(bench, 1)
    bench.wait(6_000)
    launched = {run.job: run.agent_id for run in bench.offer(*order)}
    assert launched == {"between": "b", "w": "b"}


def test_a_service_behind_a_run_that_is_put_off_keeps_its_place():
    bench = having([1, 0], cpus=1, constraints=[["hostname", "GROUP_BY"]])
    stick(bench)
    bench.submit({"name": "between", "priority": 5, **only_on("b")})
    grow(bench, 3)
    crowd(bench)
    assert Counter(run.job for run in bench.offer())["w"] == 3
