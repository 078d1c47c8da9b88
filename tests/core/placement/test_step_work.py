"""How much one step does, and that the core asks for a step just when it has something to do."""

import random

import pytest

from kairos.core.commands.service_commands import Restart
from kairos.core.placement import filling, offers
from kairos.core.placement.filling import Candidate, Filling
from kairos.core.placement.offers import Offers
from kairos.core.ports import events as ev
from kairos.core.ports.calls import Accept, Suppress
from kairos.model.run import Phase
from kairos.model.time.times import format_time
from tests.core.placement.test_pacing import HOUR, all_offered, one_step, quiet
from tests.support.bench import Bench

TINY = {"cpus": 0.01, "mem": 1, "disk": 1}


def effort(runs, length):
    bench = Bench()
    bench.submit({"name": "j", "instances": runs, "command": "x" * length, **TINY})
    bench.wait(10)
    work = Filling(bench.s)
    work.add(Candidate(work, [bench.offer_of("a")], bench.now))
    assert work.launches == runs
    return work.effort


def test_a_launch_costs_a_two_thousandth_of_a_step_and_8_mb_cost_a_whole_one():
    searching = 1
    assert effort(3, 1) - effort(2, 1) == filling.MOST_EFFORT / 2_000 + searching
    assert effort(2, 8_001) - effort(2, 1) == filling.MOST_EFFORT * 2 * 8_000 / 8_000_000


@pytest.mark.parametrize("most", [100, 200, 300])
def test_a_step_stops_launching_once_its_effort_is_spent(most, monkeypatch):
    monkeypatch.setattr(filling, "MOST_EFFORT", most)
    bench = quiet(agents="abc", spare_offers=0)
    bench.submit({"name": "j", "instances": 30, **TINY})
    bench.wait(10)
    (accept,) = (call for call in one_step(bench, all_offered(bench)) if type(call) is Accept)
    assert (len(accept.launches), accept.refuse_ms) == (-((12 - most) // 21), 0)
    assert sorted(bench.s.of(Offers).unanswered) == ["b", "c"]


def test_an_offer_that_waits_keeps_its_age_when_the_clock_is_set():
    bench = quiet()
    bench.tell(ev.Congested(True), all_offered(bench))
    bench.now += HOUR
    bench.tell(ev.ClockJumped(HOUR))
    assert bench.s.of(Offers).unanswered["a"].since == bench.now


def test_an_idle_core_has_nothing_to_do_about_offers():
    assert offers.next_step(quiet().s) is None


def test_a_revive_that_waits_behind_offers_is_due_10_s_after_the_first_of_them():
    bench = quiet()
    bench.tell(ev.Congested(True), all_offered(bench))
    began = bench.now
    bench.wait(3_000)
    bench.submit({"name": "j"})
    assert offers.next_step(bench.s) == began + 10_000


@pytest.mark.parametrize("seed", range(8))
def test_a_step_that_was_not_asked_for_finds_nothing_to_do(seed):
    pick = random.Random(seed)
    bench = quiet(agents="abc", spare_offers=seed % 4)
    bench.tell(ev.Inventory([], [], frameworks=1))
    bench.submit({"name": "j", "schedule": "R0//P1D", "overlap": "allow", "cpus": 2})
    for _ in range(12):
        pick.choice([lambda: bench.run("j"), bench.start, bench.start])()
        if (tasks := bench.live("j", Phase.RUNNING)) and pick.random() < 0.5:
            bench.update(tasks[0], "FINISHED")
        end = bench.now + pick.choice([100, 3_000, 12_000])
        while bench.now < end:
            seen, due = len(bench.calls), min(end, bench.core.next_step() or end)
            bench.now = due - 1
            bench.settle()
            assert not bench.calls[seen:]
            bench.wait(1)


@pytest.mark.parametrize("earlier", [0, 1, 2])
def test_the_interval_after_a_restart_ends_a_millisecond_past_its_length(earlier):
    bench = quiet()
    bench.wait(earlier)
    bench.submit({"name": "j"})
    bench.restart(after=1_000)
    bench.wait(5_000)
    assert bench.revives[1] - bench.revives[0] == 5_001


def test_offers_are_suppressed_after_a_new_subscription_too():
    bench = quiet()
    bench.tell(ev.Disconnected("gone"), ev.Subscribed("framework", "master"))
    assert bench.sent(Suppress) == [Suppress()] and bench.counts["suppresses"] == 1


def test_with_no_system_job_offers_are_suppressed_though_agents_are_not_listed():
    bench = quiet()
    bench.tell(ev.Subscribed("framework", "master"), ev.InventoryClosed("forbidden"))
    assert bench.sent(Suppress)


def test_offers_are_not_suppressed_until_a_rollout_is_over():
    bench = quiet(spare_offers=0)
    bench.submit({"name": "w", "type": "service"})
    bench.start()
    bench.wait(10_000)
    bench.do(Restart, "w")
    bench.confirm_kills()
    bench.calls.clear()
    bench.start()
    bench.wait(4_999)
    assert not bench.sent(Suppress)
    bench.wait(1)
    assert bench.sent(Suppress)


@pytest.mark.parametrize(("due", "expected"), [(5_000, True), (5_001, False)])
def test_a_slot_is_expected_only_if_it_falls_due_before_a_revive_is_allowed(due, expected):
    bench = quiet(spare_offers=0)
    bench.submit({"name": "soon", "schedule": f"R/{format_time(bench.now + due)}/P1D"})
    bench.submit({"name": "j"})
    bench.offer()
    assert bool(bench.sent(Suppress)) != expected


def test_only_an_offer_says_whether_an_agents_maintenance_is_near_or_called_off():
    bench = quiet()
    for window, closing in [(60_000, True), (None, False), (HOUR, False), (0, True)]:
        bench.offer(window=None if window is None else ev.Window(bench.now + window, None))
        assert bench.s.agents["a"].closing == closing


def test_a_revive_that_was_answered_long_ago_does_not_delay_the_first_after_a_restart():
    bench = quiet()
    bench.restart()
    assert bench.revives == [bench.now]


@pytest.mark.parametrize("bar", ["resting", "excluded"])
def test_an_offer_of_an_agent_that_is_resting_or_excluded_is_not_used(bar):
    bench = quiet(agents="ab")
    bench.submit({"name": "j"})
    setattr(bench.s.agents["a"], bar, True if bar == "resting" else "too old")
    assert [run.agent_id for run in bench.offer()] == ["b"]


@pytest.mark.parametrize(("due", "expected"), [(4_999, True), (5_000, False)])
def test_while_a_revive_is_unanswered_the_next_is_taken_to_be_an_interval_away(due, expected):
    bench = quiet(spare_offers=0)
    bench.answers_revives = False
    bench.submit({"name": "soon", "schedule": f"R/{format_time(bench.now + due)}/P1D"})
    bench.submit({"name": "j"})
    bench.offer()
    assert bool(bench.sent(Suppress)) != expected


def test_one_spare_offer_is_enough_to_put_off_suppressing_until_the_interval_ends():
    bench = quiet(spare_offers=1)
    bench.tell(ev.Inventory([], [], frameworks=1))
    bench.submit({"name": "j"})
    bench.start()
    bench.wait(5_000)
    assert not bench.sent(Suppress)
    bench.wait(1)
    assert bench.sent(Suppress)


def test_a_step_fires_forty_timers_and_offers_wait_for_the_rest():
    bench = quiet(spare_offers=0)
    bench.submit(*({"name": f"j{n}", "schedule": "1 2 * * *", **TINY} for n in range(45)))
    bench.wait(2 * HOUR - 1)
    bench.core.handle(all_offered(bench), bench.now + 1)
    bench.core.step(bench.now + 1)
    assert len(bench.s.runs) == 40 and not bench.s.runs.launching
