"""Rows that only some steps have, squares' runs, and which slots count as holes."""

import pytest

from kairos.core.commands.run_commands import MarkSuccess
from kairos.core.queries import grid
from kairos.model.time.durations import DAY, HOUR
from kairos.model.time.times import END_OF_TIME
from tests.support.bench import ON_DEMAND
from tests.support.pipelines import Pipeline, step

LONE, CHAIN = {"a": ""}, {"a": "", "b": "a"}


def slot(day, hour=2):
    return f"2026-06-{day:02}T{hour:02}:00:00Z"


def holes(bench, name):
    return [each.text for each in grid.holes(bench.s, bench.s.jobs[name])]


def newest_squares(bench):
    table = grid.Grid(bench.s, bench.s.jobs["a"])
    return table.squares(next(table.rows(0, (END_OF_TIME, 0))))


def test_a_disabled_jobs_slot_is_missing_from_its_very_moment_on():
    bench = Pipeline(LONE, a={"disabled": True})
    bench.wait(2 * HOUR - 1)
    assert bench.grid("a") == {}
    bench.wait(1)
    assert bench.grid("a") == {slot(1): "missing"}


def test_a_slot_at_the_moment_of_submission_is_a_row_in_the_jobs_zone():
    bench = Pipeline(LONE, a={"disabled": True, "scheduleTimeZone": "Europe/Paris"})
    assert bench.grid("a") == {"2026-06-01T02:00:00+02:00": "missing"}


def test_a_slot_that_waits_out_its_jitter_is_not_missing():
    bench = Pipeline(LONE, a={"jitter": "1h"})
    bench.wait(2 * HOUR)
    assert bench.grid("a") == {}


def test_a_counted_schedule_has_no_rows_after_its_last_run():
    bench = Pipeline(LONE, f"R1/{slot(1)}/P1D")
    bench.days(1)
    bench.disable("a")
    bench.wait(2 * DAY)
    assert bench.grid("a") == {slot(1): "succeeded"}


@pytest.mark.parametrize(
    ("edit", "rows"),
    [
        ({"command": "false"}, [slot(2), slot(1)]),
        ({"schedule": "0 5 * * *"}, [slot(2, 5)]),
        ({"scheduleTimeZone": "Africa/Lagos"}, ["2026-06-02T02:00:00+01:00"]),
    ],
)
def test_missing_slots_go_back_as_far_as_the_present_schedule_does(edit, rows):
    bench = Pipeline(LONE, a={"disabled": True})
    bench.wait(DAY)
    bench.submit(bench.documents["a"] | edit)
    bench.wait(DAY)
    assert bench.grid("a") == dict.fromkeys(rows, "missing")


def test_slots_that_were_forgotten_are_not_missing_even_after_a_rerun_of_an_older_one():
    bench = Pipeline(LONE, bench={"history_per_job": 2}, schedule="*/30 * * * *")
    for _ in range(4):
        bench.work()
        bench.wait(HOUR // 2)
    bench.run("a", slot="2026-05-01T00:00:00Z")
    assert [text[5:16] for text in bench.grid("a")] == [
        "06-01T02:00",
        "06-01T01:30",
        "06-01T01:00",
        "05-01T00:00",
    ]


def test_a_source_has_no_square_in_the_rows_of_another():
    bench = Pipeline({"a": "", "b": "", "end": "a b"}, b={"schedule": "0 1 * * *"})
    bench.days(1)
    assert bench.grid("end") == {slot(1): "succeeded - succeeded", slot(1, 1): "- succeeded -"}


def test_a_run_with_arguments_has_its_own_row_in_which_the_steps_above_have_no_square():
    bench = Pipeline(CHAIN | {"c": "b"})
    bench.days(1)
    for words in "xy":
        bench.run("b", slot="2026-06-01", arguments=words)
    table = grid.Grid(bench.s, bench.s.jobs["a"])
    rows = list(table.rows(0, (END_OF_TIME, 0)))
    assert [[square.state for square in table.squares(row)] for row in rows] == [
        ["", "queued", "waiting"],
        ["", "queued", "waiting"],
        ["succeeded"] * 3,
    ]
    assert [list(table.rows(0, row.key)) for row in rows] == [rows[1:], rows[2:], []]


def test_a_step_waits_while_its_parent_has_yet_to_report():
    bench = Pipeline(CHAIN, a={"async": True})
    bench.days(1)
    assert bench.grid("b") == {slot(1): "unreported waiting"}


def test_one_failed_parent_blocks_a_step_though_another_is_under_way():
    bench = Pipeline({"a": "", "x": "a", "y": "a", "end": "x y"})
    bench.days(1, fails=step("x"), holds=step("y"))
    assert bench.grid("a") == {slot(1): "succeeded failed running blocked"}


def test_a_soft_error_is_a_hole_of_its_own_job_and_blocks_nothing_below():
    bench = Pipeline(CHAIN, a={"softError": True}, b={"disabled": True})
    bench.days(1, fails=step("a"))
    assert bench.grid("b") == {slot(1): "failed missing"}
    assert (holes(bench, "a"), holes(bench, "b")) == ([slot(1)], [])


def test_a_slot_is_no_hole_while_the_job_runs_for_it_nor_once_it_has_succeeded():
    bench = Pipeline(CHAIN)
    bench.days(3, fails=step("a"))
    bench.run("b", slot="2026-06-01")
    bench.do(MarkSuccess, "b", "2026-06-02")
    bench.run("b", slot="2026-06-03", arguments="x")
    assert holes(bench, "b") == [slot(3)]


def test_a_skipped_slot_is_no_hole():
    bench = Pipeline(CHAIN, a={"overlap": "skip"})
    bench.wait(DAY + 2 * HOUR)
    assert bench.grid("b")[slot(2)] == "skipped blocked" and not holes(bench, "b")


def test_why_lists_an_old_failure_once_the_job_has_recovered():
    bench = Pipeline(CHAIN)
    bench.days(2, fails=step("a", "06-01"))
    assert f"for the slot {slot(1)}. 'a' failed: Oops." in bench.reasons("a")


def test_why_lists_no_holes_of_a_lone_job():
    bench = Pipeline(LONE)
    bench.days(2, fails=step("a", "06-01"))
    assert "slot_missing" not in bench.why("a")


def test_a_square_leads_to_the_run_that_is_furthest_on():
    bench = Pipeline(LONE, ON_DEMAND, a={"instances": 2, "retries": 1})
    bench.run("a")
    bench.wait(1)
    assert newest_squares(bench)[0][:2] == ("queued", bench.live("a")[0].id)
    first, second = bench.start()
    bench.update(first, "FAILED")
    assert newest_squares(bench)[0][:2] == ("running", second.id)
    bench.wait(HOUR // 120)
    bench.update(second, "FAILED")
    assert newest_squares(bench)[0].state == "retrying"
    bench.wait(HOUR // 120)
    assert newest_squares(bench)[0].state == "queued"
    bench.wait(HOUR)
    bench.work()
    assert newest_squares(bench)[0][:2] == ("succeeded", bench.s.jobs["a"].history[-1].id)


def test_a_grid_has_a_hundred_steps_and_holes_are_sought_among_as_many():
    bench = Pipeline({"a": "", "s0": "a", **{f"s{n}": f"s{n - 1}" for n in range(1, 100)}})
    bench.days(1, fails=step("a"))
    table = grid.Grid(bench.s, bench.s.jobs["a"])
    assert table.truncated and table.steps[-1] == "s98"
    assert (holes(bench, "s98"), holes(bench, "s99")) == ([slot(1)], [])


def test_why_names_the_last_three_missing_slots_whichever_steps_are_to_blame():
    bench = Pipeline(CHAIN | {"c": "b"})
    for name in "abab":
        bench.days(1, fails=step(name))
    missing = [each.message for each in bench.explain("c").reasons if each.code == "slot_missing"]
    assert missing == [
        f"It has not succeeded for the slot {slot(day)}. '{name}' failed: Oops."
        for day, name in ((4, "b"), (3, "a"), (2, "b"))
    ]


def test_a_run_with_its_own_arguments_leaves_nothing_missing_in_another_branch():
    bench = Pipeline({"a": "", "b": "a", "c": "a"})
    bench.days(1)
    bench.run("b", arguments="own")
    bench.work()
    assert [each.state or "-" for each in newest_squares(bench)] == ["-", "succeeded", "-"]
