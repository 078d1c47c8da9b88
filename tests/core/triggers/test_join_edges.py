"""What a child remembers of its parents' successes, and which it still waits for."""

import pytest

from kairos.core.commands.job_commands import Delete
from kairos.core.commands.run_commands import MarkSuccess, StartBackfill
from kairos.core.ports.events import Reason
from kairos.core.state import cell_table
from kairos.core.state.cell_table import CellTable
from kairos.core.triggers import joins, slots
from kairos.model.context import Context
from kairos.model.errors import NotNow
from kairos.model.run import Outcome
from kairos.model.time.durations import DAY, HOUR, MINUTE
from tests.support.bench import ON_DEMAND
from tests.support.pipelines import Pipeline, step

UNRELATED = {"a": "", "b": "", "end": "a b"}
DIAMOND = {"root": "", "a": "root", "b": "root", "end": "a b"}


def awaited(bench, name="end"):
    return joins.awaited(bench.s, bench.s.jobs[name])


def succeed(bench, *names):
    for name in names:
        bench.wait(MINUTE)
        bench.run(name)
        bench.work(holds=lambda job, _: job == "end")


def marks(bench):
    return sorted(key for key in bench.stored if key.startswith("mark/"))


def put(bench, name, slot, outcome="succeeded", **sources):
    def write(s):
        s.of(CellTable).open(s.jobs[name], Context(slot), sources or None)
        s.of(CellTable).close(s.jobs[name], Context(slot), Outcome(outcome), "")

    bench.do(write)


def test_a_join_waits_for_the_branches_that_lack_the_newest_slot_and_then_for_all_again():
    bench = Pipeline(DIAMOND)
    assert (awaited(bench), awaited(bench, "a"), awaited(bench, "root")) == (
        ["a", "b"],
        ["root"],
        [],
    )
    bench.days(1, holds=step("b"))
    assert awaited(bench) == ["b"]
    bench.work()
    assert awaited(bench) == ["a", "b"]


def test_a_family_that_is_complete_is_not_awaited_while_an_unrelated_parent_is():
    bench = Pipeline(DIAMOND | {"other": "", "end": "a b other"}, ON_DEMAND)
    succeed(bench, "root")
    assert awaited(bench) == ["other"] and marks(bench) == ["mark/end/a", "mark/end/b"]
    succeed(bench, "other")
    assert len(bench.live("end")) == 1 and not marks(bench)


@pytest.mark.parametrize(
    ("parents", "kept"), [(["a", "c"], ["mark/end/a"]), (["a"], []), (["c", "root"], [])]
)
def test_an_edit_keeps_the_successes_of_just_the_parents_that_are_still_joined(parents, kept):
    bench = Pipeline({**dict.fromkeys(["a", "b", "c", "root"], ""), "end": "a b c"}, ON_DEMAND)
    succeed(bench, "a", "b")
    bench.submit(bench.documents["end"] | {"parents": parents})
    assert marks(bench) == kept


@pytest.mark.parametrize(("gone", "kept"), [("a", ["mark/end/b"]), ("end", [])])
def test_a_success_goes_with_its_parent_or_its_child(gone, kept):
    bench = Pipeline(UNRELATED | {"c": "", "end": "a b c"}, ON_DEMAND)
    succeed(bench, "a", "b")
    bench.do(Delete, gone)
    assert marks(bench) == kept


def test_a_disabled_child_uses_up_no_success_and_takes_the_latest_of_each():
    bench = Pipeline(UNRELATED, ON_DEMAND)
    began = bench.now
    bench.disable("end")
    succeed(bench, "a", "b", "b")
    bench.enable("end")
    assert not bench.live("end") and not awaited(bench)
    succeed(bench, "a")
    cell = slots.newest_cell(bench.s, bench.s.jobs["end"])
    assert cell.sources == {"a": began + 4 * MINUTE, "b": began + 3 * MINUTE}


def test_a_success_still_counts_when_its_cell_has_been_trimmed(monkeypatch):
    monkeypatch.setattr(cell_table, "_KEPT", 1)
    bench = Pipeline(UNRELATED, ON_DEMAND)
    succeed(bench, "a")
    bench.wait(MINUTE)
    bench.run("a")
    bench.work(fails=step("a"))
    succeed(bench, "b")
    cell = slots.newest_cell(bench.s, bench.s.jobs["end"])
    assert cell.sources == {"a": bench.now - 2 * MINUTE, "b": bench.now}


@pytest.mark.parametrize(
    ("asked", "kept"),
    [({}, []), ({"arguments": "x"}, ["mark/end/a"]), ({"slot": "2026-05-01"}, ["mark/end/a"])],
)
def test_only_an_ordinary_start_of_the_child_uses_up_a_parents_success(asked, kept):
    bench = Pipeline(UNRELATED)
    succeed(bench, "a")
    bench.run("end", **asked)
    bench.work()
    assert marks(bench) == kept


def test_a_retry_of_the_child_uses_up_no_success_that_came_since_its_start():
    bench = Pipeline(UNRELATED, ON_DEMAND, end={"retries": 1})
    succeed(bench, "a", "b")
    bench.work(fails=step("end"))
    succeed(bench, "a")
    assert bench.phases("end") == ["running"] and marks(bench) == ["mark/end/a"]


@pytest.mark.parametrize(("day", "kept"), [("06-01", []), ("06-02", ["mark/end/a"])])
def test_a_rerun_is_left_for_another_parent_to_join_only_if_it_is_of_the_newest_slot(day, kept):
    bench = Pipeline(UNRELATED)
    bench.days(2, fails=lambda *_: True)
    bench.run("a", slot=f"2026-{day}")
    assert bench.work() == [("a", day)] and marks(bench) == kept


def test_a_backfill_leaves_no_success_for_a_live_run_to_join():
    bench = Pipeline(UNRELATED)
    bench.do(StartBackfill, "a", "2026-05-31", "2026-05-31")
    assert bench.work() == [("a", "05-31")] and not marks(bench)


def test_a_rerun_of_an_old_slot_leaves_a_newer_success_unused():
    bench = Pipeline(UNRELATED)
    bench.days(2, fails=step("b", "06-02"))
    bench.run("a", slot="2026-06-01")
    assert ("end", "06-01") in bench.work() and marks(bench) == ["mark/end/a"]


@pytest.mark.parametrize("asked", [{}, {"slot": "2026-06-01"}])
def test_a_join_does_not_run_without_a_related_parent_that_was_deleted(asked):
    bench = Pipeline(DIAMOND)
    bench.days(1)
    bench.do(Delete, "b")
    bench.run("root", **asked)
    assert [job for job, _ in bench.work()] == ["root", "a"] and awaited(bench)[-1] == "b"


def test_parents_that_are_related_only_through_a_third_join_by_its_pairing():
    graph = {"a": "", "b": "", "p": "a", "q": "b", "both": "a b", "end": "p q both"}
    bench = Pipeline(graph, b={"schedule": "30 2 * * *"})
    bench.days(1, holds=step("p"))
    assert bench.work() == [("p", "06-01"), ("end", "06-01")]
    cell = slots.newest_cell(bench.s, bench.s.jobs["end"])
    assert cell.sources == {"a": bench.now - 22 * HOUR, "b": bench.now - 21 * HOUR - 30 * MINUTE}


def test_the_cell_that_agrees_is_the_newest_that_counts_or_else_the_newest():
    bench = Pipeline(UNRELATED, ON_DEMAND)
    put(bench, "end", 10, a=10, b=5)
    put(bench, "end", 20, "failed", a=10, b=20)
    put(bench, "end", 30, "failed", a=30, b=20)
    put(bench, "end", 40, "skipped")

    def agreeing(**lineage):
        cell = joins.agreeing(bench.s, bench.s.jobs["end"], lineage)
        return cell and cell.slot

    assert [agreeing(a=10), agreeing(b=20), agreeing(a=40), agreeing(a=15)] == [10, 30, 40, None]
    assert [agreeing(a=10, b=20), agreeing(a=11, b=20), agreeing(a=1, b=2)] == [20, None, None]
    assert agreeing(a=10, b=5, elsewhere=99) == 10


def test_a_run_by_request_builds_on_its_old_pairing_or_else_on_what_each_source_last_did():
    bench = Pipeline(UNRELATED, ON_DEMAND)
    for name, slot, outcome in (("a", 10, "failed"), ("a", 15, "skipped"), ("b", 20, "succeeded")):
        put(bench, name, slot, outcome)
    put(bench, "end", 30, a=3, b=30)
    found = [joins.lineage_at(bench.s, bench.s.jobs["end"], slot) for slot in (19, 20, 30)]
    assert found == [{"a": 10}, {"a": 10, "b": 20}, {"a": 3, "b": 30}]
    assert joins.lineage_at(bench.s, bench.s.jobs["a"], 10) is None


@pytest.mark.parametrize(
    ("second", "counts"), [(None, None), ("skipped", 0), ("missed", None), ("succeeded", DAY)]
)
def test_an_earlier_success_stands_only_for_a_later_slot_that_was_skipped(second, counts):
    bench = Pipeline(UNRELATED)
    first = bench.now - 9 * DAY + 2 * HOUR
    put(bench, "a", first)
    if second:
        put(bench, "a", first + DAY, second)

    def counting(until):
        cell = slots.last_slot_counts(bench.s, bench.s.jobs["a"], until)
        return cell and cell.slot - first

    assert (counting(first + DAY - 1), counting(first + DAY)) == (0, counts)


def test_the_newest_slot_may_be_up_to_three_hours_ahead_of_the_clock():
    bench = Pipeline(UNRELATED)
    for ahead in (3 * HOUR, 3 * HOUR + 1):
        put(bench, "a", bench.now + ahead)
    assert slots.latest(bench.s, bench.s.jobs["end"]).slot == bench.now + 3 * HOUR


def test_a_child_does_not_start_while_a_related_parent_is_deleted():
    bench = Pipeline(DIAMOND)
    bench.do(Delete, "b")
    assert [job for job, _ in bench.days(1)] == ["root", "a"]


def test_parents_with_the_same_sources_must_descend_from_the_same_slots_of_them_all():
    bench = Pipeline({"a": "", "b": "", "x": "a b", "y": "a b", "end": "x y"}, ON_DEMAND)
    put(bench, "x", 20, a=10, b=20)
    for slot_of_a, joined in ((11, False), (10, True)):
        put(bench, "y", 20, a=slot_of_a, b=20)
        cell = bench.s.of(CellTable).of(bench.s.jobs["y"]).at(20)
        assert bool(bench.do(joins.offer, bench.s.jobs["end"], cell, Context(20))) == joined


def test_a_mark_for_an_old_slot_runs_each_descendant_once_and_in_order():
    bench = Pipeline(DIAMOND)
    bench.days(2)
    bench.do(MarkSuccess, "root", "2026-06-01")
    assert bench.work() == [("a", "06-01"), ("b", "06-01"), ("end", "06-01")]
    bench.do(MarkSuccess, "root", "2026-05-20")
    assert bench.work() == [("a", "05-20"), ("b", "05-20"), ("end", "05-20")]
    assert all(run.context.rerun for run in list(bench.s.jobs["end"].history)[2:])


def test_a_run_with_no_children_leaves_their_results_as_they_are():
    bench = Pipeline(DIAMOND)
    bench.days(1)
    bench.run("root", slot="2026-06-01", alone=True)
    assert list(bench.grid("end").values()) == ["queued succeeded succeeded succeeded"]
    assert bench.work() == [("root", "06-01")]


@pytest.mark.parametrize("other", ["0 1 * * *", "0 3 * * *"])
def test_a_job_whose_sources_differ_in_schedule_cannot_be_backfilled(other):
    bench = Pipeline(UNRELATED, b={"schedule": other})
    with pytest.raises(NotNow, match="follows 'a' and 'b', whose schedules differ"):
        bench.do(StartBackfill, "end", "2026-05-30", "2026-05-30")


@pytest.mark.parametrize("other", ["0 1 * * *", "0 2 * * *"])
def test_a_backfill_resumes_a_step_from_its_related_parent_and_not_from_another(other):
    bench = Pipeline({"a": "", "b": "", "end": "b a"}, b={"schedule": other})
    bench.days(1, fails=step("end"))
    bench.do(StartBackfill, "a", "2026-06-01", "2026-06-01")
    assert bench.work() == [("end", "06-01")]


def test_a_join_does_not_run_without_a_deleted_parent_that_its_other_parent_follows():
    bench = Pipeline({"root": "", "a": "root", "end": "root a"})
    bench.days(1, holds=step("a"))
    bench.do(Delete, "root")
    assert bench.work() == [("a", "06-01")] and awaited(bench) == ["root"]


def test_a_rerun_reopens_every_descendant_even_one_with_an_unrelated_parent():
    bench = Pipeline({"a": "", "b": "", "mid": "a", "end": "mid b"})
    bench.days(1)
    bench.run("a", slot="2026-06-01")
    assert list(bench.grid("end").values()) == ["queued succeeded waiting waiting"]
    assert bench.work() == [("a", "06-01"), ("mid", "06-01"), ("end", "06-01")]


def test_a_rerun_builds_on_the_last_success_of_a_parent_whose_schedule_is_over():
    bench = Pipeline(UNRELATED, b={"schedule": "R1/2026-06-01T02:00:00Z/P1D"})
    bench.days(3)
    bench.enable("b")
    bench.run("a", slot="2026-06-03")
    assert bench.work() == [("a", "06-03"), ("end", "06-03")]


def test_a_success_from_before_the_childs_last_slot_is_awaited_anew():
    bench = Pipeline(DIAMOND, ON_DEMAND)
    put(bench, "a", 10)
    put(bench, "end", 20)
    assert awaited(bench) == ["a", "b"]


def test_a_mark_for_a_slot_reopens_every_descendant_even_one_with_an_unrelated_parent():
    bench = Pipeline({"a": "", "b": "", "mid": "a", "end": "mid b"})
    bench.days(1)
    bench.do(MarkSuccess, "a", "2026-06-01")
    assert list(bench.grid("end").values()) == ["succeeded succeeded queued waiting"]


def test_a_plain_request_leaves_the_result_of_a_child_that_needs_an_unrelated_parent_anew():
    bench = Pipeline({"a": "", "b": "", "mid": "a", "end": "mid b"})
    bench.days(1)
    bench.run("mid")
    assert bench.work() == [("mid", "06-01")]
    assert list(bench.grid("end").values()) == ["succeeded succeeded succeeded succeeded"]


def test_a_rerun_does_not_build_on_an_older_success_of_a_parent_whose_source_failed():
    bench = Pipeline({"a": "", "b": "", "q": "b", "end": "a q"})
    bench.days(2, fails=step("b", "06-02"))
    bench.run("a", slot="2026-06-02")
    assert bench.work() == [("a", "06-02")]


def test_a_child_takes_a_parents_latest_slot_though_an_earlier_one_ended_last():
    bench = Pipeline(UNRELATED, a={"overlap": "allow"}, b={"schedule": "0 3 1 * *"})
    bench.wait(DAY + 2 * HOUR)
    bench.work(holds=lambda _, sees: sees["KAIROS_DATE"].endswith("06-01"))
    bench.finish("a")
    assert bench.work() == [("b", "06-01"), ("end", "06-02")]


def test_a_child_of_hundreds_of_unrelated_parents_runs_when_the_last_has_succeeded():
    names = [f"p{n}" for n in range(300)]
    bench = Pipeline(dict.fromkeys(names, "") | {"end": " ".join(names)})
    assert bench.days(1)[300:] == [("end", "06-01")]


@pytest.mark.parametrize(("parents", "joins_them"), [("a b", True), ("a b c", False)])
def test_where_its_peers_disagree_a_job_may_follow_only_one_with_just_its_own_sources(
    parents, joins_them
):
    graph = {"a": "", "b": "", "c": "", "w": parents, "x": "a b", "y": "a b", "end": "w x y"}
    bench = Pipeline(graph, ON_DEMAND)
    put(bench, "x", 20, a=10, b=20)
    put(bench, "w", 30, a=30, b=20, **{} if joins_them else {"c": 5})
    for name, slot in (("b", 20), ("a", 30)):
        put(bench, name, slot)
        cell = bench.s.of(CellTable).of(bench.s.jobs[name]).at(slot)
        joined = bench.do(joins.offer, bench.s.jobs["y"], cell, Context(slot))
    assert bool(joined) == joins_them


@pytest.mark.parametrize("fields", [{"instances": 2}, {"type": "sysbatch"}])
def test_only_the_first_task_of_a_round_uses_up_a_parents_success(fields):
    bench = Pipeline(UNRELATED, ON_DEMAND, bench={"agents": "xy"}, end={"cpus": 3} | fields)
    for name in "ab":
        bench.do(MarkSuccess, name)
    assert len(bench.start("x")) == 1
    bench.do(MarkSuccess, "a")
    assert len(bench.start("y")) == 1 and awaited(bench) == ["b"]


def test_a_child_that_starts_again_after_an_interruption_uses_up_no_success():
    bench = Pipeline(UNRELATED, ON_DEMAND)
    succeed(bench, "a", "b", "a")
    bench.finish("end", "KILLED", reason=Reason.AGENT_DRAINING)
    assert len(bench.start()) == 1 and awaited(bench) == ["b"]
