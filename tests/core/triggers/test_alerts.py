import pytest

from kairos.core.commands.job_commands import Delete
from kairos.core.state import cell_table
from kairos.model.time.durations import DAY, HOUR, MINUTE
from tests.support.bench import ON_DEMAND
from tests.support.pipelines import Pipeline, step

WITHIN_4H = {"alert": {"succeedWithin": "4h"}}
CHAIN = {"a": "", "b": "a"}


def test_the_owner_is_told_once_at_the_deadline_of_a_step_that_never_started():
    bench = Pipeline(report=WITHIN_4H)
    bench.days(1)
    bench.wait(2 * HOUR)
    bench.work(fails=step("t2"))
    bench.restart(after=4 * HOUR - 1)
    assert not bench.told("late")
    bench.wait(1)
    said = "It has not succeeded for the slot 2026-06-02T02:00:00Z within 4h. 't2' failed: Oops."
    assert bench.told("late") == [("report", said)]
    bench.restart(after=18 * HOUR)
    bench.days(2)
    assert len(bench.told("late")) == 1


@pytest.mark.parametrize("kept", [400, 3])
def test_a_later_success_does_not_hide_a_failed_slot(kept, monkeypatch):
    monkeypatch.setattr(cell_table, "_KEPT", kept)
    bench = Pipeline(CHAIN, "*/30 * * * *", b=WITHIN_4H)
    for half_hours in range(12):
        bench.work(fails=lambda *_, first=half_hours == 1: first)
        bench.wait(30 * MINUTE)
    [(_, detail)] = bench.told("late")
    assert "slot 2026-06-01T00:30:00Z" in detail


def test_a_later_success_stands_for_a_slot_that_overlap_dropped():
    bench = Pipeline(CHAIN, "*/30 * * * *", b=WITHIN_4H)
    bench.work(holds=step("b"))
    for _ in range(3):
        bench.wait(30 * MINUTE)
        bench.work(holds=step("b"))
    for _ in range(12):
        bench.work()
        bench.wait(30 * MINUTE)
    assert "skipped" in bench.outcomes("b") and not bench.told("late")


def test_a_disabled_source_is_a_cause_and_a_disabled_or_deleted_job_is_not_watched():
    bench = Pipeline(CHAIN, b=WITHIN_4H)
    bench.disable("a")
    bench.days(2)
    assert [detail[-16:] for _, detail in bench.told("late")] == ["'a' is disabled."] * 2
    bench.disable("b")
    bench.days(1)
    bench.do(Delete, "b")
    bench.days(1)
    assert len(bench.told("late")) == 2 and "watch/b" not in bench.stored


def test_a_slot_by_request_is_watched_and_earlier_ones_are_not():
    bench = Pipeline(CHAIN, ON_DEMAND)
    bench.run("a")
    bench.work(fails=step("a"))
    bench.wait(MINUTE)
    bench.submit(bench.documents["b"] | WITHIN_4H)
    bench.wait(DAY)
    bench.run("a")
    bench.work(holds=step("b"))
    bench.wait(DAY)
    [(_, detail)] = bench.told("late")
    assert "2026-06-02T00:01:00Z" in detail and detail.endswith("'b' is still running.")


def test_slots_that_passed_while_kairos_was_away_make_one_notice():
    bench = Pipeline({"a": ""}, a=WITHIN_4H)
    bench.restart(after=3 * DAY)
    [(_, detail)] = bench.told("late")
    assert "slot 2026-06-01T02:00:00Z within 4h, nor for 2 later ones" in detail


@pytest.mark.parametrize(("limit", "minutes"), [("30m", 30), ("2x", 20)])
def test_a_slow_run_is_told_of_once_and_goes_on(limit, minutes):
    bench = Pipeline({"a": ""}, ON_DEMAND, a={"alert": {"slowerThan": limit}, "instances": 2})
    for took in (10 * MINUTE, minutes * MINUTE - 1):
        bench.work()
        bench.run("a")
        bench.start()
        bench.wait(took)
    bench.restart()
    assert not bench.told("slow")
    bench.wait(1)
    bench.restart(after=HOUR)
    assert len(bench.told("slow")) == 1 and bench.phases("a") == ["running"] * 2


@pytest.mark.parametrize("schedule", ["0 2 * * *", ON_DEMAND])
def test_a_slot_that_was_made_without_children_is_not_expected_of_them(schedule):
    bench = Pipeline(CHAIN, schedule, b=WITHIN_4H)
    bench.wait(MINUTE)
    bench.run("a", alone=True)
    bench.work()
    bench.restart()
    bench.days(2)
    assert not bench.told("late")


def test_a_slot_that_was_made_without_children_is_expected_of_its_own_job():
    bench = Pipeline(CHAIN, ON_DEMAND, each=WITHIN_4H)
    bench.wait(MINUTE)
    bench.run("a", alone=True)
    bench.days(1, fails=step("a"))
    assert [name for name, _ in bench.told("late")] == ["a"]


@pytest.mark.parametrize("order", [(True, False), (False, True)])
def test_a_slot_that_was_also_run_with_children_is_expected_of_them(order):
    bench = Pipeline(CHAIN, ON_DEMAND, b=WITHIN_4H)
    bench.wait(HOUR)
    for alone in order:
        bench.run("a", slot="2026-06-01T00:30:00Z", alone=alone)
        bench.work(fails=step("b"))
    bench.days(1)
    assert [name for name, _ in bench.told("late")] == ["b"]
