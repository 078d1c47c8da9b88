"""What skips, failures and the passing of slots leave in a job's status, and who is told."""

import pytest

from kairos.core.commands.job_commands import Delete
from kairos.core.commands.run_commands import Kill, MarkSuccess, StartBackfill
from kairos.core.ports.events import AgentFacts, ClockJumped, Offer, Offered
from kairos.core.triggers.results import Rounds
from kairos.model.time.durations import DAY, HOUR, MINUTE
from tests.support.bench import AGENT, ON_DEMAND, agent
from tests.support.pipelines import Pipeline, step

LONE, CHAIN = {"a": ""}, {"a": "", "b": "a"}
HOURLY = "R/2026-06-01T01:00:00Z/PT1H"


def history(bench):
    return [(run.outcome, run.slots) for run in bench.s.jobs["a"].history]


def test_skips_in_a_row_share_an_entry_and_a_notice_but_each_is_counted():
    bench = Pipeline(LONE, HOURLY, a={"overlap": "skip"})
    bench.wait(HOUR)
    (first,) = bench.start()
    bench.wait(3 * HOUR)
    assert history(bench) == [("skipped", 3)] and bench.counts["slots_skipped"] == 3
    (notice,) = bench.notices
    assert notice.task_id == first.id and "is still running" in notice.detail
    assert bench.status("a").fired == 1


def test_a_skipped_request_has_its_own_entry_and_is_neither_told_nor_counted():
    bench = Pipeline(LONE, HOURLY, a={"overlap": "skip"})
    bench.run("a")
    assert bench.run("a").outcome == "skipped"
    assert not (bench.notices or bench.counts["slots_skipped"])
    bench.wait(HOUR)
    assert history(bench) == [("skipped", 1)] * 2


def test_a_job_that_always_overruns_is_told_of_again_only_after_a_run_that_did_not():
    bench, told = Pipeline(LONE, HOURLY, a={"overlap": "skip"}), []
    for hours in (2, 2, 1, 2):
        bench.wait(hours * HOUR)
        bench.work()
        told.append(len(bench.told("skipped")))
    assert told == [1, 1, 1, 2]


def test_a_backfills_run_is_not_what_a_skip_blames_and_does_not_end_a_series_of_skips():
    bench = Pipeline(LONE, HOURLY, a={"overlap": "skip"})
    bench.do(StartBackfill, "a", "2026-05-01T01:00:00Z", "2026-05-01T02:00:00Z")
    bench.wait(2 * HOUR)
    assert [each.task_id for each in bench.notices] == [bench.live("a")[1].id]
    bench.work(holds=step("a", "06-01"))
    bench.wait(HOUR)
    assert len(bench.told("skipped")) == 1


@pytest.mark.parametrize("schedule", ["0 2 * * *", ON_DEMAND])
def test_recovery_is_told_once_with_the_number_of_failures(schedule):
    bench = Pipeline(LONE, schedule)
    for state in ("FINISHED", "FAILED", "FAILED", "FINISHED", "FINISHED"):
        bench.run("a")
        bench.finish("a", state)
    assert bench.told("recovered") == [("a", "It succeeded after 2 failed runs.")]
    assert not bench.status("a").failed_slot


def test_a_job_recovers_by_the_latest_slot_that_failed_and_not_by_one_that_failed_since():
    bench = Pipeline(LONE)
    bench.days(1, fails=step("a"))
    for state in ("FAILED", "FINISHED"):
        bench.run("a", slot="2026-05-01")
        bench.finish("a", state)
    assert not bench.told("recovered") and bench.status("a").success_count == 1
    bench.run("a", slot="2026-06-01")
    bench.work()
    assert bench.told("recovered")


def test_a_failure_names_its_slot_only_for_a_rerun_or_a_dependent_job():
    bench = Pipeline(CHAIN)
    bench.days(1, fails=step("a"))
    bench.days(1, fails=step("b"))
    bench.run("a", slot="2026-05-01")
    bench.work(fails=step("a"))
    assert bench.told("failed") == [
        ("a", "Oops"),
        ("b", "Oops\nSlot: 2026-06-02T02:00:00Z"),
        ("a", "Oops\nSlot: 2026-05-01T02:00:00Z"),
    ]


def test_the_failure_that_disables_a_job_withdraws_what_waits_and_stops_its_schedule():
    bench = Pipeline(LONE, bench={"disable_after_failures": 2})
    for words in "xyz":
        bench.run("a", arguments=words)
    bench.work(fails=step("a"))
    assert bench.outcomes("a") == ["failed", "failed", "cancelled"]
    assert bench.news() == [("failed", "a"), ("disabled", "a")] and not bench.s.jobs.slots.times


def test_a_job_is_spent_when_its_last_task_succeeds_and_is_told_so_once():
    bench = Pipeline(LONE, "R2/2026-06-01T01:00:00Z/PT1H", a={"overlap": "allow"})
    bench.wait(2 * HOUR)
    first, second = bench.start()
    bench.do(MarkSuccess, "a")
    bench.update(second, "FINISHED")
    assert not bench.notices
    bench.update(first, "FINISHED")
    assert bench.news() == [("spent", "a")]
    bench.run("a")
    bench.work()
    assert len(bench.notices) == 1


@pytest.mark.parametrize(
    ("ends", "outcome", "decisive"),
    [
        (["FINISHED", "KILLED", "FINISHED"], "killed", 1),
        (["FAILED", "KILLED", "FINISHED"], "failed", 0),
        (["KILLED", "FAILED", "FINISHED"], "failed", 1),
        (["FAILED", "FINISHED", "FAILED"], "failed", 2),
        (["FAILED", "FINISHED", "GONE"], "lost", 2),
        (["GONE", "FINISHED", "FAILED"], "failed", 2),
        (["GONE", "FINISHED", "KILLED"], "lost", 0),
    ],
)
def test_a_round_ends_as_the_worst_of_its_runs_and_names_that_run(ends, outcome, decisive):
    bench = Pipeline(LONE, ON_DEMAND, bench={"agents": "xyz"}, a={"type": "sysbatch"})
    bench.run("a")
    runs = bench.start()
    for run, state in zip(runs, ends, strict=True):
        if state == "KILLED":
            bench.do(Kill, "a", False, run.id)
        bench.update(run, state, message="Oops")
    assert list(bench.grid("a").values()) == [outcome] and bench.status("a").rounds is None
    told = [(each.task_id, each.detail) for each in bench.notices if each.kind == "failed"]
    worst = runs[decisive]
    assert told == [(worst.id, f"{worst.hostname}: Oops")] * (outcome != "killed")


def test_a_deleted_job_leaves_no_round_open():
    bench = Pipeline(LONE, ON_DEMAND, bench={"agents": "xy"}, a={"type": "sysbatch"})
    bench.run("a")
    bench.start()
    bench.do(Delete, "a")
    assert not bench.s.of(Rounds).open


@pytest.mark.parametrize(("period", "keeps"), [(3_600, True), (3_599, False)])
def test_a_lone_job_that_runs_at_most_hourly_stores_slots_as_its_history_fills(period, keeps):
    schedule = f"R/2026-06-01T00:00:01Z/PT{period}S"
    bench, stores = Pipeline(LONE, schedule, bench={"history_per_job": 10}), []
    for _ in range(10):
        bench.wait(period * 1_000)
        stores.append(any(key.startswith("cell/") for key in bench.stored))
        bench.work()
    assert stores == [False] * 9 + [keeps]


def test_a_missed_slot_shows_in_the_grid_and_blocks_the_steps_below():
    bench = Pipeline(CHAIN, a={"epsilon": "1m"})
    bench.days(1)
    bench.restart(after=3 * HOUR)
    assert bench.grid("b")["2026-06-02T02:00:00Z"] == "missed blocked"
    assert "'a' missed it: The slot at" in bench.reasons("b")


@pytest.mark.parametrize(("later", "noted"), [(MINUTE, False), (MINUTE + 1, True)])
def test_the_time_is_noted_in_the_store_no_more_than_once_a_minute(later, noted):
    bench = Pipeline(LONE, "R1//P1D")
    began = bench.now
    assert bench.s.framework.clock == began
    bench.wait(later)
    bench.submit({"name": "b", "schedule": "R1//P1D"})
    assert bench.s.framework.clock == began + later * noted


def test_a_job_with_no_schedule_or_no_slot_left_is_untouched_by_a_large_step_back():
    bench = Pipeline(CHAIN, "R1//P1D")
    bench.work()
    bench.notices.clear()
    before = [bench.status(name).next_slot for name in "ab"]
    bench.now -= 2 * DAY
    bench.tell(ClockJumped(-2 * DAY))
    assert [bench.status(name).next_slot for name in "ab"] == before and not bench.notices
    assert bench.status("a").last_slot == bench.s.framework.clock == bench.now


def test_a_step_back_is_told_in_whole_seconds_and_only_once_across_a_restart():
    bench = Pipeline(LONE, "@hourly")
    bench.work()
    bench.restart(after=-5 * HOUR - 1_999)
    bench.restart()
    [(_, detail)] = bench.told("clock-stepped")
    assert "back by 5h1s." in detail


@pytest.mark.parametrize(("schedule", "next_in"), [("R//PT3H", 2 * HOUR), ("R1//PT3H", 0)])
def test_an_edited_schedule_with_no_start_counts_from_the_last_slot_unless_it_runs_once(
    schedule, next_in
):
    bench = Pipeline(LONE)
    bench.wait(3 * HOUR)
    bench.work()
    (plan,) = bench.submit(bench.documents["a"] | {"schedule": schedule})
    assert plan.next_slot == bench.now + next_in


@pytest.mark.parametrize("failing", [0, 1])
def test_of_two_rounds_at_once_each_is_told_of_with_its_own_failure(failing):
    bench = Pipeline(LONE, ON_DEMAND, a={"instances": 2, "overlap": "allow"})
    origins = [bench.run("a").origin for _ in range(2)]
    bench.work(holds=lambda *_: True)
    tasks = {(origins.index(run.origin), run.shard): run for run in bench.live("a")}
    for number in (failing, 1 - failing):
        bench.update(tasks[number, 0], "FAILED", message=f"round {number}")
    for number in (0, 1):
        bench.update(tasks[number, 1], "FINISHED")
    assert [detail[-7:] for _, detail in bench.told("failed")] == ["round 0", "round 1"]


def test_a_skip_is_not_added_to_the_entry_of_a_success_or_of_another_trigger():
    bench = Pipeline(LONE, HOURLY, a={"overlap": "skip"})
    bench.run("a")
    bench.do(MarkSuccess, "a")
    bench.wait(HOUR)
    bench.run("a")
    assert history(bench) == [("succeeded", 1), ("skipped", 1), ("skipped", 1)]


def test_the_time_that_a_success_took_leaves_out_the_wait_for_the_run_before():
    bench = Pipeline(LONE, ON_DEMAND)
    for _ in range(2):
        bench.run("a")
    for minutes in (5, 1):
        bench.wait(minutes * MINUTE)
        bench.finish("a")
    assert [each.took for each in bench.results] == [5 * MINUTE, MINUTE]


def test_a_failure_in_a_round_names_the_host_and_not_the_agents_id():
    bench = Pipeline(LONE, ON_DEMAND, bench={"agents": []}, a={"type": "sysbatch"})
    bench.add(AgentFacts("id", "host", {}, AGENT))
    bench.run("a")
    bench.tell(Offered([Offer("offer", "id", "host", {}, AGENT)]))
    bench.update(*bench.live("a"), "FAILED", message="Oops")
    assert bench.told("failed") == [("a", "host: Oops")]


def test_a_job_that_is_past_the_limit_of_failures_already_is_disabled_by_the_next():
    imported = {"errorsSinceLastSuccess": 5}
    bench = Pipeline(LONE, bench={"disable_after_failures": 2}, a=imported)
    bench.days(1, fails=step("a"))
    assert bench.news() == [("disabled", "a")]


def test_a_shard_that_no_longer_fits_anywhere_is_not_counted_as_having_succeeded():
    bench = Pipeline(LONE, ON_DEMAND, a={"instances": 2, "cpus": 3})
    bench.run("a")
    bench.finish("a")
    bench.agents = {"small": agent("small", AGENT._replace(cpus=1_000))}
    bench.restart()
    bench.wait(HOUR)
    [(_, detail)] = bench.told("unsatisfiable")
    assert detail.startswith("1 of 2 shards have succeeded.")
