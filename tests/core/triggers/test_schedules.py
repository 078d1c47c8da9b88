import pytest

from kairos.core.ports.notices import NoticeKind
from kairos.core.triggers import schedules
from kairos.model.time.times import format_time, parse_time
from tests.support.bench import Bench

MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000


def next_slot(bench, name="j"):
    return format_time(bench.s.jobs.slots.times[name])


def cursor(bench):
    return schedules.cursor(bench.s.jobs["j"])


@pytest.mark.parametrize(("posted", "runs_now"), [("12:00:08", True), ("12:15:01", False)])
def test_a_new_job_runs_a_past_slot_only_within_epsilon(posted, runs_now):
    bench = Bench(at=f"2026-06-01T{posted}Z")
    bench.submit({"name": "j", "schedule": "R/2026-06-01T12:00:00Z/PT24H", "epsilon": "PT15M"})
    assert bool(bench.live("j")) == runs_now
    assert next_slot(bench) == "2026-06-02T12:00:00.000Z"
    assert not bench.outcomes("j")


def test_a_finite_schedule_in_the_past_starts_at_once_and_then_keeps_to_its_grid():
    bench = Bench(at="2026-06-01T10:00:00Z")
    bench.submit({"name": "j", "schedule": "R2/2020-01-01T06:00:00Z/P1D"})
    assert bench.phases("j") == ["queued"]
    assert cursor(bench) == "R1/2026-06-02T06:00:00.000Z/P1D"


def test_ten_hours_of_downtime_give_one_run_and_a_record_of_the_rest():
    bench = Bench(at="2026-06-01T00:05:30Z")
    bench.submit({"name": "j", "schedule": "* * * * *", "epsilon": ""})
    bench.finish("j")
    bench.restart(after=10 * HOUR)
    (run,), missed = bench.live("j"), bench.s.jobs["j"].history[-1]
    assert run.due == parse_time("2026-06-01T10:05:00Z")
    assert (missed.outcome, missed.slots) == ("missed", 599)
    assert (NoticeKind.MISSED, "j") in bench.news()
    assert next_slot(bench) == "2026-06-01T10:06:00.000Z"


def test_after_downtime_epsilon_rules_out_the_last_slot_too_and_the_count_is_kept():
    bench = Bench()
    bench.submit({"name": "j", "schedule": "R3/2026-06-01T01:00:00Z/PT1H", "epsilon": "PT5M"})
    bench.restart(after=2 * HOUR + 6 * MINUTE)
    assert not bench.live("j")
    assert bench.s.jobs["j"].history[0].slots == 2
    bench.wait(HOUR)
    assert cursor(bench).startswith("R2/")


def test_a_restart_does_not_repeat_a_zoned_job_that_has_run_today():
    bench = Bench(at="2026-10-31T13:00:00Z")
    zoned = {"schedule": "R/2026-10-31T09:00:00/P1D", "scheduleTimeZone": "America/New_York"}
    bench.submit({"name": "j", **zoned})
    bench.finish("j")
    bench.restart(after=1_000)
    assert not bench.live("j")
    assert next_slot(bench) == "2026-11-01T14:00:00.000Z"


def test_once_now_runs_once_across_restarts_and_is_then_shown_disabled():
    bench = Bench()
    bench.submit({"name": "j", "schedule": "R1//P1Y"})
    bench.restart()
    bench.finish("j")
    bench.restart(after=800 * DAY)
    assert (bench.outcomes("j"), bench.live("j")) == (["succeeded"], [])
    assert bench.s.jobs["j"].shown_disabled
    assert bench.news() == [(NoticeKind.SPENT, "j")]


def test_a_spent_job_runs_again_only_when_posted_afresh():
    bench, job = Bench(), {"name": "j", "schedule": "R1//P1Y"}
    bench.submit(job, as_chronos=True)
    bench.submit(job, as_chronos=True)  # A client's retry, while it has yet to run.
    bench.finish("j")
    (echo,) = bench.submit({**job, "schedule": cursor(bench), "disabled": True}, as_chronos=True)
    (synced,) = bench.submit(job)
    assert (echo.change, synced.change, bench.live("j")) == ("unchanged", "unchanged", [])
    bench.submit(job, as_chronos=True)
    bench.finish("j")
    assert bench.status("j").success_count == 2


def test_posting_back_a_cursor_keeps_the_month_end_even_if_it_is_stale():
    bench = Bench(at="2026-01-31T06:00:00Z")
    bench.submit({"name": "j", "schedule": "R5/2026-01-31T06:00:00Z/P1M"})
    bench.finish("j")
    read = cursor(bench)
    assert read == "R4/2026-02-28T06:00:00.000Z/P1M"
    assert bench.submit({"name": "j", "schedule": read})[0].change == "unchanged"
    bench.wait(28 * DAY)
    bench.finish("j")
    assert bench.submit({"name": "j", "schedule": read})[0].change == "unchanged"
    assert cursor(bench) == "R3/2026-03-31T06:00:00.000Z/P1M"
    bench.submit({"name": "j", "schedule": "R9/2026-03-31T06:00:00.000Z/P1M"})
    assert cursor(bench).startswith("R9/")


def test_neither_an_edit_nor_enabling_repeats_a_slot():
    bench = Bench()
    bench.submit({"name": "j", "schedule": "0 * * * *"})
    bench.finish("j")
    bench.submit({"name": "j", "schedule": "0,30 * * * *"})
    bench.disable("j")
    bench.enable("j")
    assert not bench.live("j")
    assert next_slot(bench) == "2026-06-01T00:30:00.000Z"


def test_slots_that_pass_while_disabled_are_not_missed_runs():
    bench = Bench()
    bench.submit({"name": "j", "schedule": "30 * * * *", "disabled": True})
    bench.wait(5 * HOUR)
    bench.enable("j")
    assert not bench.live("j") and not bench.outcomes("j")


def test_jitter_spreads_jobs_but_keeps_their_slot_and_survives_a_restart():
    bench = Bench(at="2026-06-01T00:10:00Z")
    bench.submit(*({"name": f"j{n}", "schedule": "@hourly", "jitter": "10m"} for n in range(20)))
    slot, times = parse_time("2026-06-01T01:00:00Z"), dict(bench.s.jobs.slots.times)
    assert all(slot <= time < slot + 10 * MINUTE for time in times.values())
    assert max(times.values()) - min(times.values()) > 5 * MINUTE
    bench.restart()
    assert bench.s.jobs.slots.times == times
    bench.wait(HOUR)
    assert {run.due for run in bench.s.runs.values()} == {slot}


@pytest.mark.parametrize(
    ("overlap", "phases", "outcomes"),
    [
        ("queue", ["running", "blocked"], [("skipped", 2)]),
        ("skip", ["running"], [("skipped", 3)]),
        ("allow", ["running", "queued", "queued", "queued"], []),
        ("replace", ["running", "blocked"], [("cancelled", 1), ("cancelled", 1)]),
    ],
)
def test_overlap(overlap, phases, outcomes):
    bench = Bench()
    bench.submit({"name": "j", "schedule": "R//PT1M", "overlap": overlap})
    (first,) = bench.start()
    bench.wait(3 * MINUTE)
    assert bench.phases("j") == phases
    assert [(run.outcome, run.slots) for run in bench.s.jobs["j"].history] == outcomes
    assert bool(first.stop) == (overlap == "replace")
    bench.update(first, "KILLED" if first.stop else "FINISHED")
    assert bench.phases("j") == ["queued"] * (len(phases) - 1)


def test_a_run_once_job_that_is_disabled_while_it_waits_keeps_its_one_run():
    bench = Bench()
    bench.submit({"name": "j"})
    bench.disable("j")
    bench.enable("j")
    bench.finish("j")
    assert bench.outcomes("j") == ["cancelled", "succeeded"]


def test_jitter_does_not_delay_a_job_that_follows_a_parent():
    bench = Bench()
    bench.submit({"name": "a"}, {"name": "j", "parents": ["a"], "jitter": "10m"})
    bench.finish("a")
    assert bench.phases("j") == ["queued"]
