"""Exactly when an alert is sent, and what it says."""

import pytest

from kairos.core.commands.job_commands import Delete
from kairos.core.ports.events import ClockJumped
from kairos.core.triggers import alerts, causes
from kairos.model.time.durations import DAY, HOUR, MINUTE, SECOND
from tests.support.bench import ON_DEMAND
from tests.support.pipelines import Pipeline, step

WITHIN_1H = {"alert": {"succeedWithin": "1h"}}


def late(bench):
    """The day and time of the first slot in each notice."""
    return [detail.partition("slot 2026-")[2][:11] for _, detail in bench.told("late")]


def lone(**alert):
    return Pipeline({"a": ""}, ON_DEMAND, a={"alert": alert})


def take(bench, duration, state="FINISHED"):
    bench.run("a")
    bench.start()
    bench.wait(duration)
    bench.finish("a", state)


def assert_told_after(bench, kind, duration):
    before = len(bench.told(kind))
    bench.wait(duration - 1)
    assert len(bench.told(kind)) == before
    bench.wait(1)
    assert len(bench.told(kind)) == before + 1


def jump(bench, by):
    bench.now += by
    bench.tell(ClockJumped(by))


@pytest.mark.parametrize("ago", [0, 30 * SECOND])
def test_a_slot_that_is_due_as_the_job_is_submitted_is_watched(ago):
    bench = Pipeline({})
    bench.wait(ago)
    bench.submit({"name": "a", "schedule": "@daily", **WITHIN_1H})
    assert_told_after(bench, "late", HOUR - ago)
    assert late(bench) == ["06-01T00:00"]


@pytest.mark.parametrize("other", [{}, {"alert": {"slowerThan": "9h"}}])
def test_an_alert_that_is_taken_off_and_put_back_forgets_the_slots_between(other):
    bench = Pipeline({"a": ""}, a=WITHIN_1H)
    plain = {key: value for key, value in bench.documents["a"].items() if key != "alert"}
    bench.wait(2 * HOUR)
    bench.work(fails=step("a"))
    bench.submit(plain | other)
    assert ("watch/a" in bench.stored) == bool(other)
    bench.wait(22 * HOUR)
    bench.submit(plain | WITHIN_1H)
    assert_told_after(bench, "late", 3 * HOUR)
    assert late(bench) == ["06-02T02:00"]


def test_a_shorter_deadline_applies_to_the_slot_that_is_awaited():
    bench = Pipeline({"a": ""}, a={"alert": {"succeedWithin": "9h"}})
    bench.wait(2 * HOUR + MINUTE)
    bench.submit(bench.documents["a"] | WITHIN_1H)
    assert_told_after(bench, "late", 59 * MINUTE)


def test_each_of_two_requests_in_one_millisecond_is_watched():
    bench = Pipeline({"a": ""}, ON_DEMAND, a=WITHIN_1H)
    bench.wait(MINUTE)
    take(bench, 0)
    take(bench, 0, "FAILED")
    assert_told_after(bench, "late", HOUR + 1)


def test_an_alert_on_a_second_step_is_woken_by_a_request_too():
    bench = Pipeline({"a": "", "b": "a", "c": "a"}, ON_DEMAND, b=WITHIN_1H)
    take(bench, MINUTE)
    bench.work()
    bench.submit(bench.documents["c"] | WITHIN_1H)
    take(bench, 0, "FAILED")
    bench.wait(HOUR)
    assert [name for name, _ in bench.told("late")] == ["b", "c"]


def test_a_job_with_two_sources_is_due_once_both_have_been():
    graph, later = {"a": "", "b": "", "end": "a b"}, {"schedule": "0 5 * * *"}
    bench = Pipeline(graph, b=later, end=WITHIN_1H)
    assert_told_after(bench, "late", 6 * HOUR)
    assert late(bench) == ["06-01T05:00"]


def test_a_job_is_not_late_while_one_of_its_sources_has_no_slot_in_sight():
    bench = Pipeline({"a": "", "b": "", "end": "a b"}, b={"schedule": ON_DEMAND}, end=WITHIN_1H)
    bench.days(1)
    assert not late(bench)


def test_no_slot_is_awaited_after_the_last_of_a_counted_schedule():
    bench = Pipeline({"a": ""}, "R1/2026-06-01T02:00:00Z/PT1H", a=WITHIN_1H)
    bench.days(1, fails=step("a"))
    assert late(bench) == ["06-01T02:00"]


def test_a_long_backlog_of_late_slots_is_told_in_pieces_and_none_is_lost():
    bench = Pipeline({"a": "", "b": "a"}, "* * * * *", a={"disabled": True}, b=WITHIN_1H)
    bench.restart(after=HOUR + 501 * MINUTE)
    assert late(bench) == ["06-01T00:00", "06-01T08:20"]
    first, second = (detail for _, detail in bench.told("late"))
    assert "nor for 499 later" in first and "nor for 1 later" in second


def test_a_deadline_follows_the_calendar_when_the_clock_jumps_ahead():
    bench = Pipeline({"a": ""}, a=WITHIN_1H)
    bench.wait(2 * HOUR)
    jump(bench, 40 * MINUTE)
    assert_told_after(bench, "late", 20 * MINUTE)


@pytest.mark.parametrize("stopped", [False, True])
def test_slots_are_watched_again_after_the_clock_has_gone_back_over_them(stopped):
    bench = Pipeline({"a": "", "b": "a"}, b=WITHIN_1H)
    bench.wait(2 * HOUR)
    bench.work()
    bench.wait(DAY)
    bench.work(holds=step("b"))
    if stopped:
        bench.restart(after=-2 * DAY - 2 * HOUR)
    else:
        jump(bench, -2 * DAY - 2 * HOUR)
    assert_told_after(bench, "late", 3 * HOUR)
    assert late(bench) == ["05-31T02:00"]


def test_nothing_is_told_of_a_job_that_is_set_aside():
    bench = Pipeline({"a": ""}, a=WITHIN_1H)
    bench.restart(after=DAY, aside={"a": "A bug."})
    assert not late(bench)


def test_a_deleted_watch_does_not_pass_to_a_new_job_of_the_same_name():
    bench = Pipeline({"a": ""}, a=WITHIN_1H)
    bench.wait(2 * HOUR)
    bench.do(Delete, "a")
    bench.wait(2 * HOUR)
    bench.submit(bench.documents["a"])
    assert not late(bench)


@pytest.mark.parametrize(
    ("seconds", "limit"),
    [
        ([10, 50, 20], 40_000),
        ([10, 50, 20, 30, 70], 60_000),
        ([0], 1_000),
        # Only with exactly the last twenty is the middle one 11 s.
        ([1, 99, *range(1, 20)], 22_000),
    ],
)
def test_a_multiple_is_of_the_median_of_the_latest_successes(seconds, limit):
    bench = Pipeline({"a": ""}, ON_DEMAND)
    for each in seconds:
        take(bench, each * SECOND)
    take(bench, HOUR, "FAILED")
    assert list(alerts.durations(bench.s.jobs["a"])) == [each * SECOND for each in seconds[::-1]]
    bench.submit(bench.documents["a"] | {"alert": {"slowerThan": "2x"}})
    bench.run("a")
    bench.start()
    assert_told_after(bench, "slow", limit)


def test_a_limit_that_is_set_while_a_task_runs_counts_from_its_start():
    bench = Pipeline({"a": ""}, ON_DEMAND)
    run = bench.run("a")
    bench.wait(MINUTE)
    bench.start()
    bench.wait(MINUTE)
    bench.submit(bench.documents["a"] | {"alert": {"slowerThan": "3m"}})
    assert_told_after(bench, "slow", 2 * MINUTE)
    (notice,) = bench.notices
    assert "slot 2026-06-01T00:00:00Z has taken 3m so far" in notice.detail
    assert notice.task_id == run.id


def test_a_task_found_slow_after_a_restart_is_told_of_with_its_whole_seconds():
    bench = lone(slowerThan="10s")
    bench.run("a")
    bench.start()
    bench.restart(after=45_999)
    [(_, detail)] = bench.told("slow")
    assert "has taken 45s so far" in detail


def test_a_run_that_waits_is_not_slow_and_neither_is_one_whose_limit_was_lifted():
    bench = lone(slowerThan="10s")
    bench.run("a")
    bench.restart(after=MINUTE)
    bench.start()
    bench.submit(bench.documents["a"] | WITHIN_1H)
    bench.wait(MINUTE)
    assert not bench.told("slow")


def test_a_task_that_ends_in_time_leaves_no_alarm_behind():
    bench = lone(slowerThan="1h")
    take(bench, MINUTE)
    assert bench.s.jobs["a"].history[0].id not in [subject for _, subject in bench.s.alarms.times]


@pytest.mark.parametrize(("message", "shown"), [("x" * 301, ": " + "x" * 300), ("Oh. \n", ": Oh")])
def test_a_cause_quotes_the_start_of_the_failures_message(message, shown):
    bench = Pipeline({"a": "", "b": "a"}, ON_DEMAND)
    slot = bench.run("a").context.slot
    bench.finish("a", "FAILED", message=message)
    assert causes.describe(bench.s, bench.s.jobs["b"], slot) == f"'a' failed{shown}."


def test_a_step_that_blocks_two_branches_is_blamed_once():
    bench = Pipeline({"a": "", "x": "a", "y": "a", "end": "x y"}, ON_DEMAND)
    slot = bench.run("a").context.slot
    bench.work(fails=step("a"))
    assert causes.describe(bench.s, bench.s.jobs["end"], slot) == "'a' failed: Oops."


def test_of_unrelated_parents_the_one_whose_own_last_slot_failed_is_blamed():
    bench = Pipeline({"a": "", "b": "", "end": "a b"}, a={"schedule": "0 1 * * *"})
    slot = bench.now + 2 * HOUR
    bench.days(1, fails=step("a"))
    assert causes.describe(bench.s, bench.s.jobs["end"], slot) == "'a' failed: Oops."


def test_several_late_slots_are_blamed_on_what_kept_the_first():
    bench = Pipeline({"a": ""}, a={"alert": {"succeedWithin": "1h"}})
    bench.wait(2 * HOUR)
    bench.work(fails=step("a"))
    bench.restart(after=DAY + 2 * HOUR)
    ((_, detail),) = bench.told("late")
    assert detail.endswith("nor for 1 later ones. 'a' failed: Oops.")


@pytest.mark.parametrize("hour", [1, 5])
def test_a_slot_that_has_yet_to_come_follows_an_edit_of_the_schedule(hour):
    bench = Pipeline({"a": ""}, a=WITHIN_1H)
    bench.submit(bench.documents["a"] | {"schedule": f"0 {hour} * * *"})
    assert_told_after(bench, "late", (hour + 1) * HOUR)
    assert late(bench) == [f"06-01T0{hour}:00"]


def test_with_several_sources_a_later_success_within_the_time_meets_the_slot():
    bench = Pipeline({"a": "", "b": "", "end": "a b"}, end=WITHIN_1H)
    bench.wait(2 * HOUR)
    bench.work(fails=step("b"))
    bench.wait(10 * MINUTE)
    bench.run("b")
    assert [job for job, _ in bench.work()] == ["b", "end"]
    bench.wait(2 * HOUR)
    assert not late(bench)


def test_a_disabled_source_that_was_to_run_once_makes_its_child_late_once():
    bench = Pipeline({"a": "", "b": "a"}, "R1/2026-06-01T02:00:00Z/P1D", b=WITHIN_1H)
    bench.disable("a")
    bench.wait(3 * DAY)
    assert late(bench) == ["06-01T02:00"]
