"""How many cells a job keeps, and which outcome a cell shows."""

import pytest

from kairos.core.state import cell_table
from kairos.core.state.cell_table import CellTable
from kairos.model.context import Context
from kairos.model.run import Outcome
from tests.support.bench import ON_DEMAND, Bench


def close(bench, contexts, outcome=Outcome.SUCCEEDED, name="j"):
    def all_of_them(s):
        return [s.of(CellTable).close(s.jobs[name], each, outcome, "") for each in contexts]

    return bench.do(all_of_them)


def keys(bench):
    return sorted(cell.key for cell in bench.s.of(CellTable).of(bench.s.jobs["j"]))


@pytest.fixture
def bench():
    bench = Bench()
    bench.submit(*({"name": name, "schedule": ON_DEMAND} for name in "jkl"))
    return bench


def test_live_slots_reruns_and_custom_runs_each_have_their_own_share(bench):
    live = [Context(20_000 + n) for n in range(401)]
    reruns = [Context(n, rerun=True) for n in range(10_001)]
    custom = [Context(20_005, variant=1 + n, rerun=True) for n in range(101)]
    close(bench, [*live[:-1], *reruns[:-1], *custom[:-1]])
    bench.restart()
    close(bench, [live[-1], reruns[-1], custom[-1]])
    assert keys(bench) == sorted(each.key for each in (*live[1:], *reruns[1:], *custom[1:]))


@pytest.mark.parametrize(("in_all", "kept"), [(92, 30), (30, 20)])
def test_the_jobs_share_a_total_but_each_keeps_twenty(bench, monkeypatch, in_all, kept):
    monkeypatch.setattr(cell_table, "_KEPT_IN_ALL", in_all)
    for name in "klj":
        close(bench, map(Context, range(50)), name=name)
    assert keys(bench) == [(slot, 0) for slot in range(50 - kept, 50)]


def test_the_cell_of_a_slot_that_some_run_works_on_is_not_dropped(bench):
    bench.submit({"name": "child", "parents": ["k"]})
    slot = bench.run("k").context.slot
    close(bench, [Context(slot + n) for n in range(402)])
    assert [key[0] - slot for key in keys(bench)[:2]] == [0, 2]


@pytest.mark.parametrize(
    ("first", "then", "shown"),
    [
        ("succeeded", "failed", "failed"),
        ("succeeded", "killed", "succeeded"),
        ("succeeded", "skipped", "succeeded"),
        ("failed", "killed", "killed"),
    ],
)
def test_an_end_that_says_nothing_of_the_work_leaves_a_success(bench, first, then, shown):
    close(bench, [Context(5)], Outcome(first))
    (cell,) = close(bench, [Context(5)], Outcome(then))
    assert cell.outcome == shown
