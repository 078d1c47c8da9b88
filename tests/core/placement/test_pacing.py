"""When offers are answered, for how long they are declined, and when revives leave."""

from itertools import pairwise

import pytest

from kairos.core.commands.agent_commands import SetEligibility
from kairos.core.placement import filling, offers
from kairos.core.placement.queue import Queue
from kairos.core.placement.revives import Revives
from kairos.core.placement.spares import Spares
from kairos.core.ports import events as ev
from kairos.core.ports.calls import Accept, Decline, Revive
from kairos.core.ports.output import Count
from kairos.model.resources import Size
from kairos.model.time.times import format_time
from tests.support.bench import AGENT, Bench, agent

HOUR = 3_600_000
HALF = Size.of(2, 2048, 5000)


def quiet(**more):
    bench = Bench(**more)
    bench.wait(60_000)
    bench.revives.clear()
    bench.calls.clear()
    bench.counts.clear()
    return bench


def one_step(bench, *events, after=0, more_due=False):
    """Returns every call since the bench last settled."""
    bench.now += after
    for event in (ev.Congested(False), *events):
        bench.core.handle(event, bench.now)
    offers.step(bench.s, more_due=more_due)
    return bench.s.out.calls


def all_offered(bench, **more):
    return ev.Offered([bench.offer_of(name) for name in bench.agents], **more)


def refusals(bench):
    accepts = {call.offers[0].agent_id: call.refuse_ms for call in bench.sent(Accept)}
    return {name: wait for name, wait in accepts.items() if wait != HOUR}


def test_every_offer_is_counted_as_used_declined_or_rescinded():
    bench = quiet(agents="abc", spare_offers=0)
    bench.submit({"name": "j"}, {"name": "k"}, {"name": "l"})
    made = [bench.offer_of(name, HALF) for name in "aabbcc"]
    bench.tell(ev.Offered(made), ev.Rescinded(made[-1].id))
    kinds = ("offers_received", "offers_used", "offers_declined", "offers_rescinded", "launches")
    assert [bench.counts[kind] for kind in kinds] == [6, 2, 3, 1, 3]
    assert bench.sent(Decline) == [Decline([made[-2].id], HOUR)]
    assert bench.counts[Count.SUPPRESSES] == 1


def test_a_second_offer_of_a_kept_agent_joins_the_first_and_is_let_go_with_it():
    bench = quiet(agents="ab", min_revive_interval=20_000)
    bench.tell(ev.Inventory([], [], frameworks=1))
    bench.submit({"name": "j"})
    bench.offer("a")
    bench.offer("b", size=HALF)
    bench.wait(4_000)
    bench.offer("b", size=HALF)
    assert len(bench.s.of(Spares).kept["b"].offers) == 2
    bench.wait(1_000)
    assert [offer.agent_id for offer in bench.sent(Accept)[-1].offers] == ["b", "b"]


def test_what_other_frameworks_hold_is_learnt_from_offers_and_our_own_tasks():
    bench = quiet(spare_offers=0)
    bench.submit({"name": "j", "cpus": 1, "mem": 96, "disk": 1000})
    bench.start(size=HALF)
    assert bench.s.agents["a"].reach == HALF
    bench.tell(ev.Offered([bench.offer_of("a", Size.of(1, 100, 100)) for _ in range(2)]))
    assert bench.s.agents["a"].reach == Size.of(3, 296, 1200)
    bench.offer()
    assert bench.s.agents["a"].reach is None


@pytest.mark.parametrize(("passed", "wait"), [(1_234, 1_234), (0, 0), (-50, 0)])
def test_the_time_in_the_queue_is_reported_and_is_never_negative(passed, wait):
    bench = quiet()
    bench.submit({"name": "j"})
    one_step(bench, all_offered(bench), after=passed)
    assert bench.s.out.queue_waits == [wait]


def test_an_offer_waits_half_a_second_for_a_burst_and_its_rest_is_asked_for_again():
    bench = quiet()
    bench.submit({"name": "j"})
    assert not one_step(bench, all_offered(bench), more_due=True)
    assert not one_step(bench, after=499, more_due=True)
    (accept,) = one_step(bench, after=1, more_due=True)
    assert (len(accept.launches), accept.refuse_ms) == (1, 0)


def test_each_burst_is_waited_for_afresh():
    bench = quiet()
    bench.submit({"name": "j"})
    one_step(bench, more_due=True)
    one_step(bench, after=600)
    assert not one_step(bench, all_offered(bench), more_due=True)


@pytest.mark.parametrize(
    ("runs", "agents", "waits"),
    [
        (299, 0, True),
        (300, 0, False),
        (301, 0, False),
        (300, 1, True),
        (300, 299, True),
        (300, 300, False),
    ],
)
def test_hundreds_of_runs_do_not_wait_for_a_burst_unless_few_agents_are_in_hand(
    runs, agents, waits
):
    bench = quiet(agents=[f"a{n}" for n in range(agents or 1)])
    bench.submit({"name": "j", "instances": runs})
    bench.wait(10)
    assert len(bench.s.of(Queue)) == runs
    news = [all_offered(bench)] if agents else []
    assert bool(one_step(bench, *news, after=9_000, more_due=True)) != waits


@pytest.mark.parametrize(("kind", "at_once"), [("batch", True), ("service", False)])
def test_only_a_job_that_spreads_waits_for_the_rest_of_a_round(kind, at_once):
    bench = quiet()
    bench.submit({"name": "j", "type": kind})
    bench.tell(all_offered(bench, more=True))
    assert bench.phases("j") == ["launching" if at_once else "queued"]
    bench.tell(ev.Offered([]))
    assert bench.phases("j") == ["launching"]


def test_a_service_that_has_left_the_queue_no_longer_delays_a_round():
    bench = quiet()
    bench.submit({"name": "web", "type": "service"})
    bench.start()
    bench.submit({"name": "j"})
    bench.tell(all_offered(bench, more=True))
    assert bench.phases("j") == ["launching"]


@pytest.mark.parametrize("jump", [0, HOUR])
def test_a_revive_waits_10_s_for_a_round_that_never_ends(jump):
    bench = quiet()
    bench.submit({"name": "j"})
    bench.tell(ev.Offered([], more=True))
    bench.now += jump
    bench.tell(ev.ClockJumped(jump))
    bench.wait(9_999)
    assert len(bench.revives) == 1
    bench.wait(1)
    assert len(bench.revives) == 2


def test_congestion_and_unanswered_offers_end_with_their_stream():
    bench = quiet()
    bench.submit({"name": "j"})
    bench.tell(ev.Congested(True), all_offered(bench, more=True))
    bench.now += 6_000
    bench.tell(ev.Disconnected("gone"), ev.Subscribed("framework", "master"))
    assert (bench.phases("j"), len(bench.revives)) == (["queued"], 2)
    assert len(bench.offer()) == 1


def test_a_step_launches_on_a_few_dozen_agents_and_leaves_the_rest_in_order():
    bench = quiet(agents=[f"a{n}" for n in range(100)])
    bench.submit({"name": "j", "instances": 100, "cpus": 4})
    bench.wait(10)
    used = [call.offers[0].agent_id for call in one_step(bench, all_offered(bench))]
    assert 20 <= len(used) <= 40 and used == list(bench.agents)[: len(used)]


def test_an_offer_that_a_spent_step_did_not_reach_is_used_by_the_next(monkeypatch):
    monkeypatch.setattr(filling, "MOST_EFFORT", 1)
    bench = quiet(agents="abc", spare_offers=0)
    bench.submit(*({"name": f"j{n}", "cpus": 4} for n in range(3)))
    assert sorted(run.hostname for run in bench.offer()) == ["a", "b", "c"]
    assert not bench.sent(Decline)


def slot_in(bench, wait, **fields):
    """A revive leaves now, and a slot falls due after `wait`."""
    due = bench.now + 10_000
    bench.submit({"name": "soon", "schedule": f"R1/{format_time(due)}/P1D", **fields})
    bench.wait(10_000 - wait)
    bench.submit({"name": "now"})
    bench.calls.clear()


@pytest.mark.parametrize(
    ("wait", "short"), [(999, {"a": 0}), (1_000, {"a": 1_000}), (5_000, {"a": 5_000}), (5_001, {})]
)
def test_one_agent_is_declined_only_until_a_slot_that_no_revive_could_serve(wait, short):
    bench = quiet(agents="ab", spare_offers=0)
    slot_in(bench, wait)
    bench.offer()
    assert refusals(bench) == short


def test_a_decline_is_never_made_longer_for_a_slot():
    bench = quiet(spare_offers=0, decline_duration=2_000)
    slot_in(bench, 3_000)
    bench.offer()
    assert refusals(bench) == {"a": 2_000}


def test_the_agent_that_comes_back_for_a_slot_can_take_its_run_and_stays_the_same():
    tiny = agent("tiny", Size.of(0.5, 4096, 4096), rack="r")
    racked = [agent(name, rack="r") for name in ("barred", "good", "next")]
    bench = quiet(agents=["plain", tiny, *racked], spare_offers=0)
    bench.do(SetEligibility, "barred", False)
    slot_in(bench, 3_000, cpus=1, constraints=[["rack", "EQUALS", "r"]])
    bench.offer()
    assert refusals(bench) == {"good": 3_000}
    bench.wait(1_000)
    bench.offer("next", "good")
    assert refusals(bench) == {"good": 2_000}


def test_an_agent_with_gpus_does_not_come_back_for_a_slot_of_plain_work():
    bench = quiet(agents=[agent("gpu", AGENT._replace(gpus=1000)), "plain"], spare_offers=0)
    slot_in(bench, 3_000)
    bench.offer()
    assert refusals(bench) == {"plain": 3_000}


def test_no_decline_is_cut_short_for_a_slot_while_an_offer_is_kept():
    bench = quiet(agents="abc", spare_offers=1)
    bench.tell(ev.Inventory([], [], frameworks=1))
    slot_in(bench, 3_000)
    bench.offer()
    assert len(bench.s.of(Spares).kept) == 1 and refusals(bench) == {}


@pytest.mark.parametrize("places", [1, 2, 3])
def test_leftovers_are_asked_for_again_only_to_fill_the_places_for_spares(places):
    bench = quiet(agents="abcd", spare_offers=places)
    bench.tell(ev.Inventory([], [], frameworks=1))
    bench.submit(*({"name": f"j{n}", "cpus": 3} for n in range(3)))
    bench.offer()
    assert list(refusals(bench).values()) == [0] * (places - 1)


def test_leftovers_that_are_on_their_way_back_count_as_spares():
    bench = quiet(agents="abc", spare_offers=2)
    bench.tell(ev.Inventory([], [], frameworks=1))
    bench.submit(*({"name": f"j{n}", "cpus": 3} for n in range(3)))
    for name in "abc":
        bench.offer(name)
    assert refusals(bench) == {"a": 0, "b": 0}


def test_an_agent_that_is_kept_stays_so_when_others_are_offered():
    bench = quiet(agents="abcdefgh", spare_offers=1)
    bench.tell(ev.Inventory([], [], frameworks=1))
    bench.submit({"name": "j", "cpus": 4})
    bench.offer("a", "b")
    bench.offer(*"cdefgh")
    assert list(bench.s.of(Spares).kept) == ["b"]


def test_the_share_of_spares_is_counted_afresh_at_each_revive():
    bench = quiet(agents="abcdefgh")
    bench.tell(ev.Inventory([], [], frameworks=2))
    for name, offered, kept in (("j", "abcdefgh", 2), ("k", "abc", 0)):
        bench.submit({"name": name})
        bench.offer(*offered)
        assert len(bench.s.of(Spares).kept) == kept
        bench.wait(60_000)


def test_an_agent_with_gpus_is_kept_after_a_run_that_needs_them():
    bench = quiet(agents=[agent(name, AGENT._replace(gpus=1000)) for name in "ab"])
    bench.tell(ev.Inventory([], [], frameworks=1))
    bench.submit({"name": "j", "gpus": 1})
    bench.offer()
    assert list(bench.s.of(Spares).kept) == ["b"]


def test_spares_are_kept_while_the_master_has_yet_to_answer_the_revive():
    bench = quiet(agents="ab")
    bench.tell(ev.Inventory([], [], frameworks=1))
    bench.answers_revives = False
    bench.submit({"name": "j"})
    bench.offer()
    bench.wait(4_999)
    assert list(bench.s.of(Spares).kept) == ["b"]
    bench.wait(1)
    assert not bench.s.of(Spares).kept


@pytest.mark.parametrize(
    ("interval", "gaps"), [(0, [5_000, 10_000]), (8_000, [8_001, 16_000]), (400_000, [400_001] * 2)]
)
def test_repeats_begin_at_5_s_or_the_interval_whichever_is_longer(interval, gaps):
    bench = Bench(min_revive_interval=interval)
    bench.wait(500_000)
    bench.submit({"name": "j"})
    bench.wait(sum(gaps))
    assert [after - before for before, after in pairwise(bench.revives[1:])] == gaps


def test_new_work_starts_the_repeats_afresh():
    bench = quiet(min_revive_interval=0)
    bench.submit({"name": "j"})
    bench.wait(100_000)
    bench.revives.clear()
    bench.submit({"name": "k"})
    bench.wait(15_000)
    assert [time - bench.now for time in bench.revives] == [-15_000, -10_000, 0]
    assert bench.counts[Count.REVIVE_REQUESTS] == bench.counts[Count.REVIVES]


@pytest.mark.parametrize("jump", [-HOUR, HOUR])
def test_a_repeat_keeps_the_time_that_it_had_left_when_the_clock_is_set(jump):
    bench = quiet(min_revive_interval=0)
    bench.submit({"name": "j"})
    bench.now += jump
    bench.tell(ev.ClockJumped(jump))
    bench.wait(5_000)
    assert bench.revives[1:] == [bench.now]


@pytest.mark.parametrize(("answered", "left"), [(True, 2_001), (False, 5_001)])
def test_after_a_crash_an_unanswered_revive_counts_as_leaving_then(answered, left):
    bench = quiet()
    bench.answers_revives = answered
    bench.submit({"name": "j"})
    bench.restart(after=3_000)
    bench.wait(left)
    assert bench.revives[1:] == [bench.now]


def test_a_revive_that_a_broken_stream_left_unanswered_counts_from_the_break():
    bench = quiet()
    bench.answers_revives = False
    bench.submit({"name": "j"})
    bench.wait(3_000)
    bench.tell(ev.Disconnected("gone"), ev.Subscribed("framework", "master"))
    bench.wait(5_001)
    assert bench.revives[1:] == [bench.now]


def test_a_clock_that_went_back_during_a_restart_delays_a_revive_by_one_interval_only():
    bench = Bench()
    bench.restart(after=-HOUR)
    bench.wait(5_001)
    assert bench.revives[1:] == [bench.now]


def test_a_registration_is_revived_for_though_the_run_that_also_asked_has_been_placed():
    bench = Bench()
    bench.restart()
    bench.submit({"name": "j"})
    bench.start()
    bench.wait(60_000)
    assert len(bench.sent(Revive)) == 1


@pytest.mark.parametrize(
    ("kind", "listed", "stays"),
    [("system", False, True), ("system", True, False), ("service", False, False)],
)
def test_offers_stay_on_for_a_system_job_only_if_agents_are_not_listed(kind, listed, stays):
    bench = quiet(spare_offers=0)
    if not listed:
        bench.tell(ev.InventoryClosed("403"))
        bench.offer()
    bench.submit({"name": "j", "type": kind})
    assert len(bench.start()) == 1
    bench.wait(60_000)
    assert bench.s.of(Revives).suppressed != stays
