"""Which runs are watched for being passed, how often that is looked at, and its bounds."""

from itertools import product

import pytest

from kairos.core.commands.run_commands import Kill, StartBackfill
from kairos.core.placement import holds
from kairos.core.placement.holds import Holds
from kairos.core.placement.queue import Queue
from kairos.core.placement.turns import Level
from kairos.core.ports import events as ev
from kairos.model.resources import Size
from tests.core.placement.test_hold_terms import LARGE, held, occupied, passes
from tests.support.bench import Bench

ALLOW = {"overlap": "allow", "schedule": "R0//P1D"}


def watched(bench):
    return [[run.job for run in runs] for runs in bench.s.of(Holds).watched.values()]


def survey(bench):
    bench.s.now = bench.now
    return holds.survey(bench.s)


def kinds(count, **fields):
    return ({"name": f"j{n:03}", "mem": 1 + n, **fields} for n in range(count))


def test_a_level_outranks_by_being_live_and_by_priority_but_not_by_being_tied():
    levels = [Level(*each) for each in product([False, True], [False, True], [-1, 0, 1])]
    for one, other in product(levels, repeat=2):
        merits = [(not each.backfill, -each.demotion) for each in (one, other)]
        assert one.outranks(other) == (merits[0] > merits[1])


@pytest.mark.parametrize(("count", "seen"), [(15, 15), (16, 16), (17, 16), (18, 16)])
def test_the_first_sixteen_kinds_are_watched(count, seen):
    bench = Bench(hold_after=0)
    bench.submit(*kinds(count))
    survey(bench)
    assert watched(bench) == [[f"j{n:03}"] for n in range(seen)]


@pytest.mark.parametrize(("agents", "most"), [(1, 1), (7, 1), (8, 2), (11, 2), (12, 3)])
def test_no_more_runs_of_a_job_are_watched_than_agents_may_be_held(agents, most):
    bench = Bench(agents=[f"a{n}" for n in range(agents)], hold_after=0)
    bench.submit({"name": "j", "instances": 5})
    bench.wait(10)
    survey(bench)
    assert watched(bench) == [["j"] * most]


@pytest.mark.parametrize(("waited", "seen"), [(999, []), (1_000, [["j"]])])
def test_the_queue_is_surveyed_once_a_second(waited, seen):
    bench = Bench(hold_after=500)
    bench.submit({"name": "j"})
    survey(bench)
    bench.wait(waited)
    survey(bench)
    assert watched(bench) == seen


def test_a_newcomer_of_another_level_is_surveyed_at_once_and_one_of_the_same_is_not():
    bench = Bench(hold_after=0)
    for name, priority, seen in (("j", 0, 1), ("k", 0, 1), ("l", 1, 3)):
        bench.submit({"name": name, "mem": ord(name), "priority": priority})
        survey(bench)
        assert len(watched(bench)) == seen
    bench.s.of(Holds).watched = {}
    survey(bench)
    assert not watched(bench)


@pytest.mark.parametrize(("count", "effort", "pause"), [(3, 0, 0), (49, 12, 0), (100, 25, 2)])
def test_a_long_survey_counts_as_effort_and_is_not_repeated_at_once(count, effort, pause):
    bench = Bench()
    bench.submit(*kinds(count))
    assert survey(bench) == effort
    assert bench.s.of(Holds).earliest_survey == bench.now + pause


def test_a_survey_looks_no_further_than_its_bounds(monkeypatch):
    monkeypatch.setattr(holds, "_LINES_SURVEYED", 2)
    bench = Bench(agents=[f"a{n}" for n in range(12)], hold_after=0)
    bench.submit(*kinds(3, instances=3))
    bench.wait(10)
    survey(bench)
    assert sorted(map(len, watched(bench))) == [1, 3]


def test_only_the_runs_that_have_waited_long_enough_are_watched():
    bench = Bench(agents="abcdefgh")
    bench.submit({"name": "j", **ALLOW})
    for _ in range(2):
        bench.run("j")
        bench.wait(30_000)
    survey(bench)
    assert watched(bench) == [["j"]]


def test_a_run_that_has_its_hold_is_watched_no_more():
    bench = occupied(600)
    bench.submit(LARGE)
    assert not passes(bench, "a")
    assert held(bench) == {"a": "large"} and not watched(bench)


def test_a_run_that_was_passed_elsewhere_is_still_defended_on_its_own_agent():
    bench = occupied(600, 600)
    bench.submit({**LARGE, "constraints": [["hostname", "EQUALS", "b"]]})
    bench.submit({"name": "x", "cpus": 3}, {"name": "y", "cpus": 3})
    assert [run.job for run in bench.offer("a", "b")] == ["x"]
    assert held(bench) == {"b": "large"}


@pytest.mark.parametrize(("first", "other"), ["ab", "ba"])
def test_a_hold_moves_to_where_room_now_comes_sooner(first, other):
    limits = {first: 600, other: 6000, "c": 9000}
    bench = occupied(*map(limits.get, "abc"))
    bench.submit(LARGE)
    assert not passes(bench, first)
    bench.do(Kill, f"on-{other}")
    bench.wait(60_000)
    bench.offer("c")
    assert held(bench) == {other: "large"}


def test_two_runs_of_a_job_both_keep_their_holds_from_term_to_term():
    bench = occupied(900, 600, 700, 800, agents="abcdefgh")
    bench.submit({**LARGE, "instances": 2})
    bench.wait(10)
    assert passes(bench, "a")
    bench.wait(60_000)
    assert passes(bench, "a", "later")
    assert held(bench) == {"b": "large", "c": "large"}
    assert {hold.chosen for hold in bench.s.of(Holds).by_run.values()} == {bench.now}


def test_when_agents_leave_no_hold_is_added_to_those_that_are_now_too_many():
    bench = occupied(900, 600, 700, 800, agents="abcdefgh")
    bench.submit({**LARGE, "instances": 2})
    bench.wait(10)
    assert passes(bench, "a")
    bench.tell(ev.Inventory([], ["h"]))
    bench.submit({**LARGE, "name": "third", "mem": 1})
    assert passes(bench, "d", "later")
    assert held(bench) == {"b": "large", "c": "large"}


def test_the_offer_that_ends_a_hold_is_used_by_the_runs_that_were_kept_off():
    bench = occupied(600)
    bench.submit(LARGE)
    assert not passes(bench, "a")
    less = Size.of(2, 1000, 1000)
    assert not bench.offer(size=less)
    assert [run.job for run in bench.offer(size=less)] == ["small"]
    assert held(bench) == {}


def test_what_the_holder_leaves_of_its_agent_goes_to_the_others_in_the_same_offer():
    bench = occupied(600)
    bench.submit({**LARGE, "cpus": 3.5})
    assert not passes(bench, "a")
    bench.update(*bench.live("on-a"), "FINISHED")
    assert [run.job for run in bench.offer()] == ["large", "small"]


@pytest.mark.parametrize("teams", [("", ""), ("red", "blue")])
def test_a_run_that_is_withdrawn_uses_up_no_turn(teams):
    bench = Bench()
    for name, team in zip("jk", teams, strict=True):
        bench.submit({"name": name, **ALLOW} | ({"team": team} if team else {}))
    first, _, _ = map(bench.run, "jjk")
    bench.do(Kill, "j", waiting_too=True, run_id=first.id)
    assert [line.job.name for line in bench.s.of(Queue).lines()] == ["j", "k"]


def test_the_last_kind_that_is_watched_may_have_several_runs():
    bench = Bench(agents="abcdefgh", hold_after=0)
    bench.submit(*kinds(15), {"name": "last", "mem": 99, "instances": 2})
    bench.wait(10)
    survey(bench)
    assert watched(bench)[15:] == [["last", "last"]]


def test_a_run_does_not_take_the_agent_that_is_held_for_its_equal():
    bench = occupied(600, 700, 800, agents="abcdefgh")
    bench.submit(LARGE)
    assert passes(bench, "c")
    bench.submit({**LARGE, "name": "equal", "mem": 1})
    assert passes(bench, "c", "later")
    assert held(bench) == {"a": "large", "b": "equal"}


def test_a_run_that_finds_every_hold_taken_rests_and_one_that_renews_its_own_does_not():
    bench = occupied(600, 700)
    bench.submit(LARGE)
    assert passes(bench, "b")
    bench.wait(60_000)
    assert passes(bench, "b", "later")
    assert not bench.s.of(Holds).hopeless
    bench.submit({**LARGE, "name": "equal", "mem": 1})
    assert passes(bench, "b", "last")
    assert list(bench.s.of(Holds).hopeless.values()) == [bench.now]


def test_a_run_is_defended_from_a_backfill_of_any_priority():
    bench = occupied(600)
    bench.submit({"name": "large", "cpus": 4})
    bench.submit({"name": "old", "schedule": "0 2 * * *", "priority": 9})
    bench.do(StartBackfill, "old", "2026-05-30", "2026-05-30")
    assert not bench.offer()
    assert held(bench) == {"a": "large"}


def test_why_names_three_of_the_agents_that_are_held_and_counts_the_rest():
    bench = occupied(*[600] * 8, agents=[*"abcdefgh", *(f"x{n}" for n in range(24))])
    bench.submit({**LARGE, "instances": 8})
    bench.wait(10)
    assert not passes(bench, "a")
    said = next(each for each in bench.explain("small").reasons if each.code == "held_back")
    assert "c for job 'large' and 5 more." in said.message
