"""What a job with no parents or children remembers of its slots, and what requests do to it."""

import pytest

from kairos.core.commands.run_commands import MarkSuccess, Report, StartBackfill
from kairos.core.ports.events import ClockJumped
from kairos.core.state.cell_table import CellTable
from kairos.model.errors import Invalid, NotNow
from kairos.model.run import Phase
from kairos.model.time.durations import DAY, HOUR, MINUTE
from tests.support.bench import ON_DEMAND, Bench

NIGHTLY = "0 2 * * *"


def lone(schedule=NIGHTLY, policy=(), **fields):
    bench = Bench(reconciliation_interval=99 * DAY, **dict(policy))
    bench.submit({"name": "j", "schedule": schedule, **fields})
    return bench


def stores_cells(bench):
    return "j" in bench.s.of(CellTable).kept


@pytest.mark.parametrize(
    ("period", "runs", "stores"),
    [(60, 9, False), (60, 10, True), (61, 10, True), (59, 11, False)],
)
def test_an_hourly_job_stores_its_slots_once_its_history_is_nine_tenths_full(period, runs, stores):
    bench = lone(f"R/2026-06-01T00:10:00Z/PT{period}M", {"history_per_job": 10})
    bench.wait(10 * MINUTE)
    for _ in range(runs - 1):
        bench.finish("j")
        bench.wait(period * MINUTE)
    assert stores_cells(bench) == stores


@pytest.mark.parametrize(
    ("fields", "asked", "stores"),
    [
        ({}, {}, False),
        ({"instances": 2}, {}, True),
        ({"type": "sysbatch"}, {}, True),
        ({}, {"slot": "2026-05-30"}, True),
        ({}, {"arguments": "-v"}, False),
        ({}, {"slot": "2026-05-30", "arguments": "-v"}, False),
        ({"params": {"A": "1"}}, {"slot": "2026-05-30", "params": {"A": "2"}}, False),
    ],
)
def test_what_makes_it_store_its_slots_from_the_first_run(fields, asked, stores):
    bench = lone(**fields)
    run = bench.run("j", **asked)
    assert stores_cells(bench) == stores
    custom = "arguments" in asked or "params" in asked
    assert bool(run.context and run.context.variant) == custom


@pytest.mark.parametrize("backfill", [False, True])
def test_a_mark_with_no_slot_is_for_the_retry_that_waits_unless_that_is_a_backfills(backfill):
    bench = lone()
    if backfill:
        bench.do(StartBackfill, "j", "2026-05-30", "2026-05-30")
    else:
        bench.run("j", slot="2026-05-30")
    bench.finish("j", "FAILED")
    (retry,) = bench.live("j")
    bench.wait(1)
    bench.run("j", slot="2026-05-31")
    if not backfill:
        bench.do(MarkSuccess, "j")
        assert bench.s.jobs["j"].history[-1].context.slot == retry.context.slot
    else:
        bench.finish("j")
        bench.do(MarkSuccess, "j")
        assert bench.s.jobs["j"].history[-1].context.slot == bench.now
    assert (retry.phase is Phase.ENDED) != backfill


@pytest.mark.parametrize(
    ("overlap", "phases", "outcomes"),
    [
        ("allow", ["running", "queued", "queued", "queued"], []),
        ("queue", ["running", "blocked"], ["skipped"]),
        ("skip", ["running"], ["skipped"]),
        ("replace", ["running", "blocked"], ["cancelled", "cancelled"]),
    ],
)
def test_what_three_slots_come_to_behind_a_run_that_goes_on(overlap, phases, outcomes):
    bench = lone("* * * * *", {"kill_timeout": DAY}, overlap=overlap)
    bench.finish("j")
    bench.wait(MINUTE)
    bench.start()
    bench.wait(3 * MINUTE)
    assert (bench.phases("j"), bench.outcomes("j")) == (phases, ["succeeded", *outcomes])


def test_a_run_waits_for_every_shard_of_the_one_before():
    bench = lone(ON_DEMAND, instances=2)
    bench.run("j")
    bench.wait(10)
    first, second = bench.start()
    bench.run("j")
    bench.update(first, "FINISHED")
    assert bench.phases("j") == ["running", "blocked"]
    bench.update(second, "FINISHED")
    bench.wait(10)
    assert bench.phases("j") == ["queued"] * 2


@pytest.mark.parametrize(
    ("schedule", "any_time"),
    [
        (ON_DEMAND, True),
        ("R1/2026-07-01T00:00:00Z/P1D", True),
        ("R2/2026-07-01T00:00:00Z/P1D", False),
    ],
)
def test_any_past_time_is_a_slot_only_of_a_job_that_does_not_recur(schedule, any_time):
    bench = lone(schedule)
    if any_time:
        assert bench.run("j", slot="2026-05-30T10:11:12Z").context.text == "2026-05-30T10:11:12Z"
    else:
        with pytest.raises(Invalid, match=r"has no slot at '2026-05-30T10:11:12Z'$"):
            bench.run("j", slot="2026-05-30T10:11:12Z")


@pytest.mark.parametrize("edits", [1, 12])
def test_an_edit_does_not_hide_that_slots_before_it_were_forgotten(edits):
    bench = lone("R/2026-06-01T00:01:00Z/PT1M", {"history_per_job": 2})
    for _ in range(4):
        bench.wait(MINUTE)
        bench.finish("j")
    for n in range(edits):
        bench.submit({"name": "j", "schedule": "R/2026-06-01T00:01:00Z/PT1M", "command": f"v{n}"})
    with pytest.raises(NotNow, match="up to 2026-06-01T00:02:00Z succeeded"):
        bench.do(StartBackfill, "j", "2026-06-01T00:01:00Z", "2026-06-01T00:04:00Z")


@pytest.mark.parametrize(
    ("by", "follows"), [(HOUR, False), (3 * HOUR, False), (3 * HOUR + 1, True)]
)
def test_a_schedule_follows_the_clock_back_only_by_over_three_hours(by, follows):
    bench = lone("0 * * * *")
    bench.finish("j")
    upcoming = bench.status("j").next_slot
    bench.now -= by
    bench.tell(ClockJumped(-by))
    assert (bench.status("j").next_slot < upcoming) == follows


def test_a_job_with_slots_to_come_is_not_called_spent():
    bench = lone()
    bench.wait(2 * HOUR)
    bench.finish("j")
    assert not bench.news() and not bench.status("j").halt


@pytest.mark.parametrize("live_first", [False, True])
def test_beside_a_backfill_a_live_run_waits_only_for_another_live_one(live_first):
    bench = lone()
    if live_first:
        bench.run("j")
    bench.do(StartBackfill, "j", "2026-05-30", "2026-05-30")
    if not live_first:
        bench.run("j")
    bench.run("j")
    assert bench.phases("j") == ["queued", "queued", "blocked"]


def test_skips_share_an_entry_only_while_they_follow_one_another():
    bench = lone("* * * * *", overlap="skip")
    for _ in range(2):
        bench.start()
        bench.wait(2 * MINUTE)
        bench.finish("j")
        bench.wait(MINUTE)
    history = [(run.outcome, run.slots) for run in bench.s.jobs["j"].history]
    assert history[::2] == [("skipped", 2)] * 2 and len(history) == 4
    assert bench.status("j").fired == 3


@pytest.mark.parametrize(("hours", "more"), [("1,2", False), ("1,2,3", False), ("1,2,3,4", True)])
def test_of_several_slots_on_a_day_three_are_named(hours, more):
    with pytest.raises(Invalid, match="has several slots") as refusal:
        lone(f"0 {hours} * * *").run("j", slot="2026-05-30")
    assert str(refusal.value).endswith(" and more") == more


def test_a_backfill_is_refused_for_forgotten_slots_up_to_the_oldest_live_one_remembered():
    bench = lone("R/2026-06-01T00:01:00Z/PT1M", {"history_per_job": 3})
    for _ in range(5):
        bench.wait(MINUTE)
        bench.finish("j")
    bench.run("j", slot="2026-06-01T00:01:00Z")
    bench.finish("j")
    with pytest.raises(NotNow, match="up to 2026-06-01T00:02:00Z succeeded"):
        bench.do(StartBackfill, "j", "2026-06-01T00:01:00Z", "2026-06-01T00:05:00Z")


@pytest.mark.parametrize(("count", "bits"), [(2, b"\x03"), (8, b"\xff"), (9, b"\xff\x01")])
def test_a_slot_stores_one_bit_for_each_shard(count, bits):
    bench = lone(ON_DEMAND, instances=count)
    bench.run("j")
    (cell,) = bench.s.of(CellTable).of(bench.s.jobs["j"])
    assert cell.unfinished == bits


def test_a_job_is_spent_once_its_last_run_has_reported_though_its_task_goes_on():
    bench = lone("R1//P1D", **{"async": True})
    (run,) = bench.start()
    bench.do(Report, run.id, 0)
    assert bench.status("j").halt == "spent"


def test_a_longer_history_is_nine_tenths_full_no_sooner():
    bench, stores = lone("10 * * * *", {"history_per_job": 20}), []
    for _ in range(19):
        bench.wait(HOUR)
        stores.append(stores_cells(bench))
        bench.finish("j")
    assert stores == [False] * 18 + [True]


def test_a_slot_that_fits_nowhere_uses_up_one_of_a_counted_schedule():
    bench = lone("R2/2026-06-01T01:00:00Z/PT1H", cpus=99)
    bench.wait(5 * HOUR)
    assert bench.outcomes("j") == ["unsatisfiable"] * 2 and not bench.s.jobs.slots.times


def test_a_backfill_is_not_refused_while_every_success_is_remembered():
    bench = lone(instances=2)
    bench.disable("j")
    bench.wait(DAY)
    bench.enable("j")
    bench.wait(3 * HOUR)
    for run in bench.start():
        bench.update(run, "FINISHED")
    assert bench.status("j").success_count == 1
    bench.do(StartBackfill, "j", "2026-06-01", "2026-06-01")
    assert bench.phases("j") == ["queued"] * 2
