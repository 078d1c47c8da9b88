"""Offers that are kept in hand while a revive would have to wait."""

from collections import Counter

import pytest

from kairos.core.commands.agent_commands import SetEligibility
from kairos.core.placement import offers
from kairos.core.placement.spares import Spares
from kairos.core.ports import events as ev
from kairos.core.ports.calls import Accept, Decline, Suppress
from kairos.core.ports.output import Count
from kairos.model.time.times import format_time
from tests.support.bench import AGENT, Bench, agent


def kept(bench):
    return set(bench.s.of(Spares).kept)


def busy(agents=5, frameworks=1, **settings):
    """Just after a revive for one run, which has been launched."""
    names = [f"a{n}" for n in range(agents)] if isinstance(agents, int) else agents
    bench = Bench(agents=names, **settings)
    bench.tell(ev.Inventory([], [], frameworks=frameworks))
    bench.wait(60_000)
    bench.submit({"name": "first"})
    bench.calls.clear()
    assert len(bench.offer()) == 1
    return bench


def declined(bench):
    return [offer for call in bench.sent(Decline) for offer in call.offer_ids]


@pytest.mark.parametrize(
    ("agents", "frameworks", "count"),
    [
        (5, 1, 3),
        (3, 1, 2),
        (4, 2, 1),
        (3, 2, 0),
        (12, 10, 0),
        (45, 10, 2),
        (60, 10, 3),
        (500, 2, 3),
        (19, None, 0),
        (40, None, 2),
    ],
)
def test_only_what_is_plainly_spare_is_kept(agents, frameworks, count):
    bench = busy(agents, frameworks)
    assert len(kept(bench)) == bench.counts[Count.OFFERS_KEPT] == count
    assert len(declined(bench)) == agents - 1 - count
    assert bool(bench.sent(Suppress)) == (not count)


@pytest.mark.parametrize(
    "settings", [{"spare_offers": 0}, {"min_revive_interval": 0}, {"revive_for_new_jobs": False}]
)
def test_settings_that_keep_nothing(settings):
    assert kept(busy(**settings)) == set()


def test_a_new_run_starts_at_once_and_still_counts_as_a_request():
    bench = busy()
    before, revives, requests = kept(bench), len(bench.revives), bench.counts[Count.REVIVE_REQUESTS]
    bench.wait(1_000)
    bench.submit({"name": "second"})
    (run,) = bench.live("second")
    assert run.launched == bench.now and {run.agent_id} == before - kept(bench)
    assert bench.sent(Accept)[-1].refuse_ms == 0
    bench.offer(run.agent_id)
    assert kept(bench) == before
    bench.wait(60_000)
    assert (len(bench.revives), bench.counts[Count.REVIVE_REQUESTS]) == (revives, requests + 1)


@pytest.mark.parametrize(("interval", "longest"), [(2_000, 2_000), (5_000, 5_000), (30_000, 5_000)])
def test_no_offer_is_kept_longer_than_the_interval_or_five_seconds(interval, longest):
    bench = busy(min_revive_interval=interval)
    bench.wait(longest - 1)
    assert len(kept(bench)) == 3
    bench.wait(1)
    assert kept(bench) == set() and len(declined(bench)) == 4
    assert {call.refuse_ms for call in bench.sent(Decline)} == {3_600_000}
    bench.wait(interval)
    assert bench.calls[-1] == Suppress()


def test_an_idle_kairos_keeps_nothing_after_registering():
    bench = Bench(agents="abc")
    bench.tell(ev.Inventory([], [], frameworks=1))
    bench.offer()
    assert kept(bench) == set() and len(declined(bench)) == 3


@pytest.mark.parametrize("away", [1_000, 10_000], ids=["revive put off", "revive spent"])
def test_a_new_leader_starts_at_once_what_follows_a_task_that_ended_meanwhile(away):
    bench = busy(spare_offers=1)
    bench.submit({"name": "child", "parents": ["first"]})
    bench.restart(after=away)
    bench.tell(ev.Inventory([], [], frameworks=1))
    bench.offer()
    bench.update(*bench.live("first"), "FINISHED")
    assert [run.launched for run in bench.live("child")] == [bench.now]


@pytest.mark.parametrize(("period", "count"), [(14, 3), (16, 0)])
def test_a_new_leader_keeps_offers_for_a_slot_that_is_due_before_the_next_revive(period, count):
    bench = Bench(agents="abc")
    bench.submit({"name": "j", "schedule": f"R/{format_time(bench.now + period * 1000)}/P1D"})
    bench.restart(after=10_000)
    bench.tell(ev.Inventory([], [], frameworks=1))
    bench.offer()
    assert len(kept(bench)) == count


def test_kept_offers_are_declined_before_the_next_revive():
    bench = busy([agent(name, rack=name) for name in "abcde"])
    (other,) = set("bcde") - kept(bench)
    bench.submit({"name": "picky", "constraints": [["rack", "EQUALS", other]]})
    bench.calls.clear()
    bench.wait(5_001)
    assert [type(call).__name__ for call in bench.calls if "Rec" not in repr(call)] == [
        "Decline",
        "Revive",
    ]


def test_the_agents_vary():
    bench, seen = busy(12), Counter()
    for n in range(20):
        bench.wait(6_000)
        bench.submit({"name": f"j{n}"})
        bench.offer()
        seen.update(kept(bench))
    assert len(seen) >= 10 and max(seen.values()) <= 12


def test_an_agent_with_gpus_is_not_kept_for_plain_work():
    assert kept(busy(["a", "b", agent("gpu", AGENT._replace(gpus=1000))])) == {"b"}


def test_a_rescinded_offer_is_neither_used_nor_declined():
    bench = busy(2)
    (offer,) = bench.s.of(Spares).kept["a1"].offers
    bench.tell(ev.Rescinded(offer.id))
    bench.submit({"name": "second"})
    bench.wait(6_000)
    assert bench.phases("second") == ["queued"] and declined(bench) == []


def test_offers_end_with_their_stream():
    bench = busy()
    bench.tell(ev.Disconnected("gone"), ev.Subscribed("framework", "master"))
    bench.submit({"name": "second"})
    assert bench.phases("second") == ["queued"]


@pytest.mark.parametrize("cause", ["a neighbour", "a cordon"])
def test_what_stops_being_spare_is_let_go_at_once(cause):
    bench = busy(2)
    if cause == "a neighbour":
        bench.tell(ev.Inventory([], [], frameworks=2))
    else:
        bench.do(SetEligibility, "a1", False)
    assert kept(bench) == set() and len(declined(bench)) == 1


def test_a_clock_jump_does_not_lengthen_the_keeping():
    bench = busy()
    bench.now -= 3_600_000
    bench.tell(ev.ClockJumped(-3_600_000))
    bench.wait(5_000)
    assert kept(bench) == set()


def test_a_service_is_not_packed_onto_the_kept_agents():
    bench = busy(10)
    bench.submit({"name": "web", "type": "service", "instances": 10})
    assert bench.phases("web").count("launching") == 3
    bench.wait(5_001)
    bench.offer()
    assert len({run.agent_id for run in bench.live("web")}) == 10


@pytest.mark.parametrize(("waited", "released"), [(4_999, False), (5_000, True)])
def test_a_burst_of_timers_does_not_lengthen_the_keeping(waited, released):
    bench = busy()
    bench.now += waited
    before = kept(bench)
    bench.core.handle(ev.Offered([bench.offer_of("a0")]), bench.now)
    offers.step(bench.s, more_due=True)
    assert (bool(bench.s.out.calls), before.isdisjoint(kept(bench))) == (released, released)


def test_kairos_wakes_to_suppress_though_it_found_nothing_to_keep():
    bench = busy(1)
    assert not kept(bench) and not bench.sent(Suppress)
    bench.now = bench.core.next_step()
    bench.settle()
    assert bench.now - bench.revives[-1] == 5_001 and bench.sent(Suppress)


def test_an_idle_kairos_keeps_nothing_while_a_restart_puts_off_its_first_revive():
    bench = Bench(agents="abc")
    bench.restart(after=1_000)
    bench.tell(ev.Inventory([], [], frameworks=1))
    bench.offer()
    assert kept(bench) == set() and len(declined(bench)) == 3


def test_with_no_interval_leftovers_are_not_asked_for_though_the_revive_is_unanswered():
    bench = Bench(min_revive_interval=0)
    bench.tell(ev.Inventory([], [], frameworks=1))
    bench.answers_revives = False
    bench.submit({"name": "j"})
    bench.offer()
    assert [call.refuse_ms for call in bench.sent(Accept)] == [3_600_000]
    assert bench.calls[-1] == Suppress()
