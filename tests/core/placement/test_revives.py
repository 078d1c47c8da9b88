from itertools import pairwise

import pytest

from kairos.core.placement.revives import Revives
from kairos.core.ports import events as ev
from kairos.core.ports.calls import Accept, Decline, Revive, Suppress
from kairos.core.ports.output import Count
from tests.support.bench import AGENT, ON_DEMAND, Bench

HOUR = 3_600_000


def quiet(**more):
    """A scheduler whose registration revive is long past."""
    bench = Bench(**more)
    bench.wait(60_000)
    bench.revives.clear()
    bench.counts.clear()
    return bench


def test_registration_revives_and_an_idle_scheduler_then_suppresses():
    bench = Bench()
    bench.wait(10_000)
    bench.tell(ev.Disconnected("gone"), ev.Subscribed("framework", "master"))
    assert [type(call) for call in bench.calls[-2:]] == [Revive, Suppress]
    assert bench.counts[Count.REVIVE_REQUESTS] == bench.counts[Count.REVIVES] == 2


def test_the_trailing_revive_of_a_registration_is_never_dropped():
    bench = Bench()
    bench.tell(ev.Disconnected("gone"), ev.Subscribed("framework", "master"))
    assert len(bench.revives) == 1
    bench.wait(5_001)
    assert len(bench.revives) == 2


def test_the_interval_holds_across_a_restart():
    bench = Bench()
    bench.restart(after=1_000)
    bench.wait(10_000)
    assert bench.revives[1] - bench.revives[0] >= 5_000


def test_requests_within_the_interval_share_one_trailing_revive():
    bench = quiet()
    for name in "abc":
        bench.submit({"name": name})
        bench.wait(100)
    bench.wait(4_701)
    assert [time - bench.revives[0] for time in bench.revives] == [0, 5_001]
    assert (bench.counts[Count.REVIVE_REQUESTS], bench.counts[Count.REVIVES]) == (3, 2)


def test_the_trailing_revive_is_dropped_once_its_work_is_placed():
    bench = quiet()
    bench.submit({"name": "a"})
    bench.submit({"name": "b"})
    bench.start()
    bench.wait(60_000)
    assert len(bench.revives) == 1


def test_a_revive_counts_when_the_master_has_it_and_the_interval_runs_from_then():
    bench = quiet()
    bench.answers_revives = False
    bench.submit({"name": "a"})
    bench.wait(7_000)
    assert (len(bench.revives), bench.counts[Count.REVIVES]) == (1, 0)
    bench.tell(ev.Revived())
    bench.wait(5_001)
    assert bench.revives[1] - bench.revives[0] == 12_001


def test_a_thousand_jobs_due_together_with_one_too_big_make_one_revive():
    bench = quiet(agents=[f"a{n}" for n in range(30)])
    due = {"schedule": "R/2026-06-01T01:00:00Z/P1D"}
    bench.submit({"name": "big", "cpus": 99, **due})
    bench.submit(*({"name": f"j{n}", "mem": 1, "disk": 1, **due} for n in range(999)))
    bench.wait(HOUR - 60_000)
    assert len(bench.offer()) == 999
    assert isinstance(bench.calls[-1], Suppress)
    bench.wait(600_000)
    assert len(bench.revives) == 1
    assert bench.counts[Count.REVIVE_REQUESTS] == 999


def test_a_lost_revive_is_repeated_less_and_less_often():
    bench = quiet()
    bench.submit({"name": "a"})
    bench.wait(HOUR)
    gaps = [(after - before) // 1000 for before, after in pairwise(bench.revives)]
    assert gaps[:8] == [5, 10, 20, 40, 80, 160, 300, 300]
    assert len(bench.offer()) == 1


def test_unused_offers_and_leftovers_are_declined_for_the_set_time():
    bench = quiet(agents=["a", "b"], decline_duration=3_000_000)
    bench.submit({"name": "j"})
    bench.offer()
    accept, decline, suppress = bench.calls[-3:]
    assert (type(accept), accept.refuse_ms) == (Accept, 3_000_000)
    assert (type(decline), decline.refuse_ms) == (Decline, 3_000_000)
    assert isinstance(suppress, Suppress)


def test_a_decline_never_follows_the_revive_that_it_would_undo():
    bench = quiet()
    bench.submit({"name": "j", "cpus": 4, "schedule": "R/2026-06-01T01:00:00Z/P1D"})
    bench.now += HOUR
    bench.offer(size=bench.agents["a"].total._replace(cpus=1_000))
    assert [type(call) for call in bench.calls[-2:]] == [Decline, Revive]


def test_one_filter_is_cut_short_for_a_run_due_before_the_next_revive():
    bench = quiet(agents=["a", "b", "c"])
    bench.submit({"name": "now"}, {"name": "soon", "schedule": "R1/2026-06-01T00:01:03Z/P1D"})
    bench.calls.clear()
    bench.offer()
    filters = [call.refuse_ms for call in bench.calls if isinstance(call, Accept | Decline)]
    assert filters == [3_000, HOUR]
    assert not bench.sent(Suppress)
    bench.wait(3_000)
    assert [run.job for run in bench.offer("a")] == ["soon"]
    assert bench.sent(Suppress)


@pytest.mark.parametrize(("agents", "stays"), [(1, False), (10, True)])
def test_it_does_not_linger_on_a_small_cluster_that_it_shares(agents, stays):
    bench = quiet(agents=[f"a{n}" for n in range(agents)])
    bench.submit({"name": "now"}, {"name": "soon", "schedule": "R1/2026-06-01T00:01:03Z/P1D"})
    bench.offer(size=AGENT._replace(cpus=2_000))
    assert bench.s.of(Revives).suppressed != stays


def test_a_running_parent_keeps_offers_coming():
    bench = quiet()
    bench.submit({"name": "parent"}, {"name": "child", "parents": ["parent"]})
    bench.calls.clear()
    bench.finish("parent")
    assert not bench.sent(Suppress)
    bench.start()
    assert bench.sent(Suppress)


def test_with_the_flag_off_only_registration_revives_and_nothing_suppresses():
    bench = Bench(revive_for_new_jobs=False, decline_duration=5_000)
    bench.submit({"name": "j", "schedule": ON_DEMAND})
    bench.run("j")
    bench.wait(HOUR)
    bench.finish("j")
    assert bench.counts[Count.REVIVE_REQUESTS] == bench.counts[Count.REVIVES] == 1
    assert not bench.counts[Count.SUPPRESSES]


def test_a_clock_set_back_or_forward_neither_loses_nor_hurries_the_trailing_revive():
    for jump in (-HOUR, HOUR):
        bench = Bench()
        bench.submit({"name": "j"})
        bench.now += jump
        bench.tell(ev.ClockJumped(jump))
        bench.wait(4_900)
        assert len(bench.revives) == 1
        bench.wait(200)
        assert len(bench.revives) == 2


def test_no_revive_is_sent_while_there_is_no_subscription():
    bench = quiet()
    bench.submit({"name": "j"})
    bench.tell(ev.Disconnected("gone"))
    bench.revives.clear()
    bench.wait(60_000)
    assert not bench.revives


def test_a_new_subscription_is_suppressed_at_once_though_its_revive_must_wait():
    bench = Bench()
    bench.tell(ev.Disconnected("gone"), ev.Subscribed("framework", "master"))
    assert bench.sent(Revive | Suppress) == [Suppress()]


def test_the_revive_of_a_new_subscription_waits_for_the_offers_in_hand():
    bench = quiet()
    bench.tell(ev.Disconnected("gone"))
    bench.tell(ev.Subscribed("framework", "master"), ev.Offered([], more=True))
    assert not bench.revives
    bench.tell(ev.Offered([]))
    assert bench.revives == [bench.now]


def test_a_revive_does_not_wait_for_offers_that_have_been_unanswered_for_long():
    bench = quiet()
    bench.tell(ev.Congested(True))
    bench.offer()
    bench.wait(15_000)
    bench.submit({"name": "j"})
    assert bench.revives == [bench.now]
