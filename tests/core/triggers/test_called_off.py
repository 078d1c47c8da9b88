"""What a slot remembers when a rerun or a backfill of it is cancelled."""

import pytest

from kairos.core.commands.run_commands import CancelBackfill, Kill, MarkSuccess, StartBackfill
from kairos.core.state.cell_table import Cells, CellTable
from kairos.model.run import Outcome
from tests.support.commands import do
from tests.support.pipelines import Pipeline, step

DIAMOND = {"a": "", "x": "a", "y": "a", "end": "x y"}
DAY = "2026-06-01"
ALL_WELL = "succeeded succeeded succeeded succeeded"
BRANCHES = [f"b{n}" for n in range(150)]


def after_a_day(fails=lambda *_: False, **fields):
    bench = Pipeline(DIAMOND, **fields)
    bench.days(1, fails=fails)
    return bench


def row(bench):
    return bench.grid("a")[f"{DAY}T02:00:00Z"]


def kill(bench, name):
    bench.do(Kill, name, waiting_too=True)
    bench.confirm_kills()


def repaired(bench):
    bench.do(StartBackfill, "a", DAY, DAY)
    return sorted(job for job, _ in bench.work())


@pytest.mark.parametrize("instances", [1, 3])
@pytest.mark.parametrize("started", [False, True])
@pytest.mark.parametrize(("name", "slot"), [("a", DAY), ("x", DAY), ("x", "")])
def test_a_rerun_that_is_stopped_before_any_result_leaves_the_slot_as_it_was(
    name, slot, started, instances
):
    bench = after_a_day(each={"instances": instances})
    bench.run(name, slot=slot)
    bench.restart(after=10)
    if started:
        bench.start()
    kill(bench, name)
    assert row(bench) == ALL_WELL and "shards" not in bench.reasons(name)
    assert repaired(bench) == []


@pytest.mark.parametrize(
    "stop", [lambda it: it.do(CancelBackfill, "a"), lambda it: it.disable("a")]
)
def test_a_cancelled_backfill_leaves_the_slots_that_it_had_only_queued_as_they_were(stop):
    bench = Pipeline(DIAMOND)
    bench.days(2, fails=step("y", "06-02"))
    before = bench.grid("a")
    bench.do(StartBackfill, "a", DAY, "2026-06-02", 2, True)
    stop(bench)
    assert bench.grid("a") == before


def test_steps_whose_input_has_been_made_again_are_still_to_be_repaired():
    bench = after_a_day()
    bench.do(StartBackfill, "a", DAY, DAY, 1, True)
    bench.finish("a")
    bench.do(CancelBackfill, "a")
    assert row(bench) == "succeeded cancelled cancelled blocked"
    assert repaired(bench) == ["end", "x", "y"]


def test_a_join_does_not_take_the_old_success_of_a_branch_that_was_cancelled():
    bench = after_a_day()
    bench.do(MarkSuccess, "a", DAY)
    kill(bench, "x")
    assert bench.work() == [("y", "06-01")]


def test_an_attempt_that_failed_is_not_hidden_by_cancelling_its_retry():
    bench = after_a_day(a={"retries": 1})
    bench.run("a", slot=DAY)
    bench.finish("a", "FAILED")
    kill(bench, "a")
    assert row(bench) == "cancelled blocked blocked blocked"


def test_shards_that_were_stopped_after_another_had_succeeded_are_still_to_run():
    bench = after_a_day(a={"instances": 3})
    bench.run("a", slot=DAY)
    bench.work(holds=lambda _, sees: sees["KAIROS_INSTANCE"] != "0")
    kill(bench, "a")
    assert repaired(bench) == ["a", "a", "end", "x", "y"]


def test_a_backfill_that_goes_on_does_not_count_a_killed_run_as_a_success():
    bench = after_a_day()
    backfill = bench.do(StartBackfill, "a", DAY, DAY, 1, True)
    kill(bench, "a")
    assert (backfill.phase, backfill.failed) == ("failed", 1)


def test_a_step_that_two_reruns_lead_to_waits_for_both_to_be_stopped():
    bench = after_a_day()
    for name in "xy":
        bench.run(name, slot=DAY)
    kill(bench, "x")
    assert row(bench) == "succeeded succeeded queued waiting"
    kill(bench, "y")
    assert row(bench) == ALL_WELL


def test_cancelling_twice_does_not_bring_back_what_is_out_of_date():
    bench = Pipeline({"a": "", "b": "a", "c": "b"})
    bench.days(1)
    bench.do(MarkSuccess, "a", DAY)
    kill(bench, "b")
    bench.run("b", slot=DAY)
    kill(bench, "b")
    assert repaired(bench) == ["b", "c"]


@pytest.mark.parametrize("soft", [False, True])
def test_a_failure_is_kept_as_a_success_is(soft):
    bench = after_a_day(step("x"), x={"softError": soft})
    before = row(bench)
    bench.run("x", slot=DAY)
    kill(bench, "x")
    assert row(bench) == before
    bench.run("y", slot=DAY)
    assert (("end", "06-01") in bench.work()) == soft


def test_a_launch_that_is_dropped_after_its_backfill_was_cancelled_is_no_result():
    bench = after_a_day()
    bench.do(StartBackfill, "a", DAY, DAY, 1, True)
    (run,) = bench.offer()
    bench.do(CancelBackfill, "a")
    bench.update(run, "DROPPED", by_agent=False)
    assert (run.outcome, row(bench)) == ("dropped", ALL_WELL)


@pytest.mark.parametrize(("end", "shards"), [("FINISHED", 3), ("FAILED", 3), ("KILLED", 1)])
def test_all_shards_run_again_after_a_parent_has_a_result_that_starts_nothing(end, shards):
    def fails(job, sees):
        return job == "a" or sees["KAIROS_INSTANCE"] == "0"

    bench = Pipeline({"a": "", "b": "a"}, a={"softError": True}, b={"instances": 3})
    bench.days(1, fails=fails)
    bench.do(StartBackfill, "a", DAY, DAY)
    (run,) = bench.start()
    bench.do(CancelBackfill, "a")
    if end == "KILLED":
        bench.do(Kill, "a")
    bench.update(run, end)
    bench.run("b", slot=DAY)
    assert len(bench.work()) == shards


@pytest.fixture
def looks(monkeypatch):
    seen, at = [], Cells.at
    monkeypatch.setattr(Cells, "at", lambda *given: seen.append(1) or at(*given))
    return seen


def test_a_shard_does_not_look_at_every_child(looks):
    bench = Pipeline({"a": ""} | dict.fromkeys(BRANCHES, "a"), a={"instances": len(BRANCHES)})
    bench.days(1)
    looks.clear()
    assert len(bench.days(1)) == 2 * len(BRANCHES) and len(looks) < 20 * len(BRANCHES)


def test_each_stopped_branch_does_not_look_at_all_that_follows_the_join(looks):
    tail = {f"t{n + 1}": f"t{n}" for n in range(len(BRANCHES))}
    graph = {"a": ""} | dict.fromkeys(BRANCHES, "a") | {"t0": " ".join(BRANCHES)} | tail
    bench = Pipeline(graph, each={"softError": True})
    bench.days(1, fails=lambda job, _: job != "a")
    bench.do(StartBackfill, "a", DAY, DAY)
    looks.clear()
    bench.do(CancelBackfill, "a")
    assert len(looks) < 20 * len(BRANCHES)
    cells = bench.s.of(CellTable).kept
    assert {cell.outcome for name in graph if name != "a" for cell in cells[name]} == {"failed"}


def test_a_cancelled_rerun_does_not_look_at_all_the_others_that_wait(monkeypatch):
    bench = Pipeline({"a": "", "b": "a"})
    bench.days(3)
    before = bench.grid("a")
    for day in "123":
        bench.run("a", slot=f"2026-06-0{day}")

    class Unread(dict):
        def values(self):
            pytest.fail("it searched the job's runs")

    def cancel(s):
        job = s.jobs["a"]
        for run in list(job.runs.values()):
            s.runs.end(run, Outcome.CANCELLED)
        monkeypatch.setattr(job, "runs", Unread(job.runs))

    bench.core.execute(do(cancel), bench.now)
    monkeypatch.undo()
    assert bench.grid("a") == before
