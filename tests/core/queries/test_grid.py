"""Each state of a cell, which slots have a row, and what is blamed for a hole."""

import pytest

from kairos.core.commands.job_commands import Delete
from kairos.core.commands.run_commands import Kill
from kairos.core.queries import grid
from kairos.core.triggers import causes
from kairos.model.time.durations import DAY, HOUR
from kairos.model.time.times import END_OF_TIME, parse_time
from tests.support.pipelines import Pipeline, step

CHAIN = {"a": "", "b": "a", "c": "b"}


def slot(day):
    return f"2026-06-{day:02}T02:00:00Z"


def blamed(bench, name="c"):
    return causes.describe(bench.s, bench.s.jobs[name], parse_time(slot(1)))


def test_a_row_through_its_life():
    bench, seen = Pipeline(CHAIN, b={"retries": 1}), []

    def look():
        seen.append((bench.grid("c")[slot(1)], blamed(bench)))

    bench.wait(2 * HOUR - 1)
    assert bench.grid("c") == {}
    bench.wait(1)
    look()
    bench.start()
    look()
    bench.work(fails=step("b"))
    look()
    bench.wait(60_000)
    look()
    bench.work(fails=step("b"))
    look()
    assert seen == [
        ("queued waiting waiting", "'a' is waiting to run."),
        ("running waiting waiting", "'a' is still running."),
        ("succeeded retrying waiting", "'b' is waiting to run."),
        ("succeeded queued waiting", "'b' is waiting to run."),
        ("succeeded failed blocked", "'b' failed: Oops."),
    ]


@pytest.mark.parametrize(
    ("hinder", "row", "cause"),
    [
        (lambda bench: bench.disable("b"), "succeeded missing blocked", "'b' is disabled."),
        (
            lambda bench: bench.do(Delete, "a"),
            "missing blocked",
            "'b' has a parent that was deleted.",
        ),
        (
            lambda bench: bench.do(Kill, "a", True),
            "cancelled blocked blocked",
            "'a' was cancelled: ",
        ),
    ],
)
def test_what_keeps_a_step_from_running_is_named(hinder, row, cause):
    bench = Pipeline(CHAIN)
    bench.wait(2 * HOUR)
    hinder(bench)
    bench.work()
    assert bench.grid("c").get(slot(1), "missing blocked") == row
    assert blamed(bench).startswith(cause)


def test_the_first_three_steps_to_blame_are_named_and_another_teams_only_if_a_parent():
    branches = dict.fromkeys("wxyz", "a")
    bench = Pipeline({"a": "", **branches, "b": "w x y z", "c": "b"}, x={"team": "other"})
    bench.days(1, fails=lambda job, sees: job in branches)
    assert blamed(bench, "b") == "'w' failed: Oops. 'x' failed. 'y' failed: Oops."
    assert "Another team's job failed. 'y'" in blamed(bench)


def test_a_step_has_no_cell_for_the_slots_before_it_was_added():
    bench = Pipeline(CHAIN)
    bench.days(1)
    bench.submit({"name": "d", "parents": ["c"]})
    bench.days(1)
    assert list(bench.grid("a").values()) == [
        "succeeded " * 3 + "succeeded",
        "succeeded " * 3 + "-",
    ]


def test_rows_are_paged_by_their_bounds():
    bench = Pipeline(CHAIN)
    bench.days(2)
    bench.disable("a")
    bench.wait(2 * DAY)
    table = grid.Grid(bench.s, bench.s.jobs["b"])

    def days(first, before):
        return [row.text for row in table.rows(first, (before, 0))]

    assert days(0, END_OF_TIME) == [slot(4), slot(3), slot(2), slot(1)]
    assert days(parse_time(slot(2)), parse_time(slot(4))) == [slot(3), slot(2)]
    assert days(parse_time(slot(2)) + 1, parse_time(slot(4)) + 1) == [slot(4), slot(3)]


@pytest.mark.parametrize(("most", "truncated"), [(2, True), (3, False)])
def test_a_wide_pipeline_is_cut_short_and_says_so(monkeypatch, most, truncated):
    monkeypatch.setattr(grid, "MAX_STEPS", most)
    bench = Pipeline(CHAIN)
    table = grid.Grid(bench.s, bench.s.jobs["a"])
    assert (len(table.steps), table.truncated) == (most, truncated)


def test_why_lists_the_three_latest_holes_but_not_a_failure_that_it_tells_anyway():
    bench = Pipeline(CHAIN)
    bench.days(5, fails=step("b"))

    def holes(name):
        reasons = [each for each in bench.explain(name).reasons if each.code == "slot_missing"]
        return [day for each in reasons for day in range(1, 6) if slot(day) in each.message]

    assert (holes("a"), holes("b"), holes("c")) == ([], [4, 3, 2], [5, 4, 3])
