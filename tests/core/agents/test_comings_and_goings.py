"""Drains, maintenance windows, and agents that the master lists or stops listing."""

import pytest

from kairos.core.commands.agent_commands import Drain, SetEligibility
from kairos.core.commands.service_commands import Restart
from kairos.core.ports import events as ev
from kairos.core.ports.calls import AnswerInverseOffer
from kairos.model.errors import NotFound
from kairos.model.resources import Size
from tests.support.bench import Bench, agent

HOUR = 3_600_000
BATCH = {"name": "batch"}
SERVICE = {"name": "service", "type": "service"}
SYSTEM = {"name": "system", "type": "system"}
SYSBATCH = {"name": "j", "type": "sysbatch"}
BIG = Size.of(cpus=16, mem=4096, disk=10_000)


def running(*jobs, agents="a", **policy):
    bench = Bench(agents, **policy)
    bench.submit(*jobs)
    bench.start("a")
    bench.wait(5_000)
    return bench


def stopping(bench):
    return sorted(run.job for run in bench.s.runs.values() if run.stop)


def pins(bench, name="j"):
    return sorted(run.pin for run in bench.live(name))


def ask(bench, start, end=None):
    window = ev.Window(bench.now + start, None if end is None else bench.now + end)
    bench.tell(ev.InverseOffer("inverse", "a", window))
    return bench.sent(AnswerInverseOffer)[-1]


@pytest.mark.parametrize("restart", [False, True])
def test_a_drain_stops_everything_after_an_hour_by_default(restart):
    bench = running(BATCH, SERVICE, SYSTEM)
    bench.do(Drain, "a")
    if restart:
        bench.restart()
    bench.now += HOUR - 1
    bench.settle()
    assert not stopping(bench)
    bench.wait(1)
    assert stopping(bench) == ["batch", "service", "system"]


@pytest.mark.parametrize("eligible", [False, True])
def test_setting_the_eligibility_calls_a_drain_off(eligible):
    bench = running(BATCH, SERVICE, SYSTEM)
    bench.do(Drain, "a", 10_000)
    bench.do(SetEligibility, "a", eligible)
    bench.add(agent("b"))
    bench.wait(20_000)
    bench.restart()
    assert not stopping(bench) and "draining" not in bench.why("service")
    assert bench.s.agents.barred(bench.s.agents["a"]) == ("" if eligible else "ineligible")


def test_a_drain_stops_system_tasks_at_once_if_they_are_alone_and_only_on_its_host():
    bench = running(SYSTEM, agents="ab")
    bench.submit(BATCH)
    bench.start("b")
    bench.do(Drain, "a")
    assert [run.hostname for run in bench.confirm_kills()] == ["a"]


@pytest.mark.parametrize("command", [(Drain, "x"), (SetEligibility, "x", True)])
def test_an_unknown_host_is_refused_only_if_the_list_of_agents_proves_it_unknown(command):
    bench = running(BATCH)
    with pytest.raises(NotFound, match="Agent 'x' not found"):
        bench.do(*command)
    bench.tell(ev.InventoryClosed("403"))
    bench.do(*command)
    assert not stopping(bench)


def test_a_host_that_has_left_can_be_made_eligible_again():
    bench = Bench("ab")
    bench.do(SetEligibility, "b", False)
    bench.tell(ev.Inventory([], ["b"]))
    bench.do(SetEligibility, "b", True)
    assert not bench.s.agents.cordons


@pytest.mark.parametrize(("waiting", "requests"), [(False, 0), (True, 1)])
def test_an_agent_that_is_back_in_use_is_asked_for_only_if_a_run_waits(waiting, requests):
    bench = Bench()
    bench.do(SetEligibility, "a", False)
    bench.submit({**BATCH, "disabled": not waiting})
    before = bench.counts["revive_requests"]
    bench.do(SetEligibility, "a", True)
    assert bench.counts["revive_requests"] - before == requests


@pytest.mark.parametrize(
    ("start", "end", "policy", "refuse"),
    [
        (2 * HOUR, None, {}, HOUR),
        (310_001, None, {}, 10_001),
        (309_999, None, {}, 10_000),
        (-5, 1, {}, 10_000),
        (-5, 0, {}, HOUR),
        (-5, -1, {}, HOUR),
        (2 * HOUR, None, {"decline_duration": 1_000}, 10_000),
    ],
)
def test_mesos_is_told_to_ask_again_when_the_answer_may_have_changed(start, end, policy, refuse):
    assert ask(Bench(**policy), start, end) == AnswerInverseOffer("inverse", True, refuse)


@pytest.mark.parametrize(
    ("start", "end", "moves"),
    [(300_001, None, False), (300_000, None, True), (-5, 1, True), (-5, 0, False)],
)
def test_a_service_moves_from_5_min_before_a_window_until_its_end(start, end, moves):
    bench = running(SERVICE, agents="ab")
    ask(bench, start, end)
    assert bool(stopping(bench)) == moves


@pytest.mark.parametrize(("start", "stopped"), [(1, []), (0, ["service"]), (-1, ["service"])])
def test_the_start_of_a_window_stops_only_services(start, stopped):
    bench = running(BATCH, SERVICE, SYSTEM)
    assert not ask(bench, start).agree
    assert stopping(bench) == stopped


def test_system_tasks_do_not_stand_in_the_way_of_maintenance():
    assert ask(running(SYSTEM), 0).agree


def test_a_window_is_taken_to_be_called_off_when_mesos_has_missed_three_turns_to_ask():
    bench = running(SERVICE)
    refuse = ask(bench, 200_000).refuse_ms
    bench.wait(3 * refuse - 1)
    assert "draining" in bench.why("service")
    bench.wait(1)
    assert "draining" not in bench.why("service")


def test_agents_have_20_s_to_find_a_new_master():
    bench = Bench("ab")
    bench.submit(SYSBATCH, {**BATCH, "constraints": [["hostname", "EQUALS", "b"]]})
    bench.tell(ev.Subscribed("framework", "next"), ev.Inventory([agent("a")], [], whole=True))
    bench.wait(19_999)
    assert (pins(bench), bench.phases("batch")) == (["a", "b"], ["queued"])
    bench.wait(1)
    assert (pins(bench), bench.phases("batch")) == (["a"], ["unfit"])
    assert bench.s.jobs["j"].history[-1].message == "Its agent is gone."


@pytest.mark.parametrize(("filling", "left"), [(False, ["a"]), (True, ["a", "b"])])
def test_the_same_master_is_believed_at_once_unless_it_still_waits_for_agents(filling, left):
    bench = Bench("ab")
    bench.submit(SYSBATCH)
    listed = ev.Inventory([agent("a")], [], whole=True, filling=filling)
    bench.tell(ev.Subscribed("framework", "master"), listed)
    assert pins(bench) == left


@pytest.mark.parametrize("news", [ev.Inventory([], ["big"]), ev.Inventory([agent("big")], [])])
def test_a_queued_run_is_parked_when_its_only_agent_leaves_or_shrinks(news):
    bench = Bench(["a", agent("big", BIG)])
    bench.submit({**BATCH, "cpus": 9}, {"name": "small"})
    bench.tell(news)
    assert bench.phases("batch") + bench.phases("small") == ["unfit", "queued"]


def test_while_the_list_is_in_doubt_a_parked_run_stays_so_until_its_agent_comes():
    bench = Bench()
    bench.submit({**BATCH, "cpus": 9})
    bench.tell(ev.Inventory([agent("b")], [], filling=True))
    assert bench.phases("batch") == ["unfit"]
    bench.tell(ev.Inventory([agent("big", BIG)], [], filling=True))
    assert bench.phases("batch") == ["queued"]


def test_a_restarted_task_may_go_anywhere_once_its_agent_is_out_of_use():
    bench = running(BATCH, agents="ab")
    bench.do(Restart, "batch")
    bench.confirm_kills()
    assert not bench.offer("b")
    bench.do(SetEligibility, "a", False)
    assert bench.offer("b")


def test_offers_tell_of_agents_only_while_the_master_will_not():
    bench = Bench()
    bench.agents["b"] = agent("b")
    bench.offer("b")
    assert list(bench.s.agents) == ["a"]
    bench.tell(ev.InventoryClosed("403"))
    assert not bench.s.agents
    bench.offer("b")
    bench.tell(ev.InventoryClosed("403"))
    assert list(bench.s.agents) == ["b"]


@pytest.mark.parametrize(
    ("closed", "state", "known"),
    [(True, "GONE", []), (True, "FAILED", ["a"]), (False, "GONE", ["a"])],
)
def test_an_agent_known_only_from_offers_is_forgotten_with_a_lost_task(closed, state, known):
    bench = Bench()
    if closed:
        bench.tell(ev.InventoryClosed("403"))
    bench.submit(BATCH)
    bench.finish("batch", state)
    assert list(bench.s.agents) == known


def test_a_run_waits_one_launch_timeout_for_an_unlisted_agent_that_has_no_task_of_ours():
    bench = Bench("ab", launch_timeout=60_000)
    bench.tell(ev.InventoryClosed("403"))
    bench.submit(BATCH)
    (task,) = bench.start("a")
    bench.offer("b")
    bench.submit(SYSBATCH)
    for left, wait in (["a", "b"], 59_999), (["a"], 1):
        bench.wait(wait)
        assert pins(bench) == left
    bench.update(task, "FINISHED")
    for left, wait in (["a"], 59_999), ([], 1):
        bench.wait(wait)
        assert pins(bench) == left


def test_a_run_waits_for_its_agent_for_as_long_as_the_master_does():
    bench = Bench("ab", launch_timeout=60_000)
    bench.submit(SYSBATCH)
    bench.tell(ev.Inventory([agent("a")], [], whole=True, filling=True))
    bench.wait(120_000)
    assert pins(bench) == ["a", "b"]


def test_a_parked_run_asks_for_offers_once_the_master_stops_listing_agents():
    bench = Bench()
    bench.submit({**BATCH, "cpus": 9})
    bench.tell(ev.InventoryClosed("403"))
    assert bench.phases("batch") == ["queued"]


def test_a_parked_run_gives_the_reason_that_holds_now():
    bench = Bench()
    for cpus in (9, 8, 9):
        bench.submit({**BATCH, "cpus": cpus})
        assert f"asks for {cpus} " in bench.live("batch")[0].message


def test_a_run_that_is_freed_from_its_agent_asks_for_the_others():
    bench = running(BATCH, agents="ab")
    bench.do(Restart, "batch")
    bench.confirm_kills()
    before = bench.counts["revive_requests"]
    bench.do(SetEligibility, "a", False)
    assert bench.counts["revive_requests"] > before
