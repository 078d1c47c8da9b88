"""Which slot a request means, which requests are one, and what marks and reports change."""

import pytest

from kairos.core.commands.run_commands import Kill, MarkSuccess, Report
from kairos.core.triggers import requests, slots
from kairos.model.errors import Invalid, NotNow
from kairos.model.run import Phase
from kairos.model.time.durations import DAY, HOUR, MINUTE
from tests.support.bench import ON_DEMAND
from tests.support.pipelines import Pipeline, step

LONE, CHAIN = {"a": ""}, {"a": "", "b": "a"}


def meant(bench, text, name="a"):
    try:
        return slots.resolve(bench.s, bench.s.jobs[name], text).text
    except Invalid as error:
        return str(error)


@pytest.mark.parametrize(("hours", "ending"), [("1,2,3", ""), ("1,2,3,4", " and more")])
def test_of_several_slots_on_a_date_the_first_three_are_offered(hours, ending):
    said = meant(Pipeline(LONE, f"0 {hours} * * *"), "2026-05-01")
    listed = ", ".join(f"2026-05-01T0{hour}:00:00Z" for hour in (1, 2, 3))
    assert said.endswith(f"Name one: {listed}{ending}")


def test_a_slot_may_be_named_from_its_very_moment_on():
    bench = Pipeline(LONE, a={"jitter": "1h"})
    bench.wait(2 * HOUR - 1)
    assert "in the future" in meant(bench, "2026-06-01")
    bench.wait(1)
    assert meant(bench, "2026-06-01") == "2026-06-01T02:00:00Z"


def test_today_without_a_slot_is_not_called_the_future_but_tomorrow_is():
    bench = Pipeline(LONE, "0 2 * * SUN")
    assert meant(bench, "2026-06-01").endswith("The one before is 2026-05-31T02:00:00Z")
    assert "in the future" in meant(bench, "2026-06-02")


def test_a_slot_that_has_run_can_be_named_though_the_clock_has_gone_back():
    bench = Pipeline(LONE)
    bench.days(1)
    bench.restart(after=-23 * HOUR)
    assert meant(bench, "2026-06-01") == "2026-06-01T02:00:00Z"


def test_with_no_schedule_any_time_is_a_slot_and_a_date_means_the_run_of_that_day():
    bench = Pipeline(LONE, ON_DEMAND)
    assert meant(bench, "2026-05-01T07:08:09Z") == "2026-05-01T07:08:09Z"
    bench.wait(7 * HOUR)
    bench.run("a")
    assert meant(bench, "2026-06-01") == "2026-06-01T07:00:00Z"
    bench.work()
    for _ in range(3):
        bench.wait(HOUR)
        bench.run("a")
        bench.work()
    assert meant(bench, "2026-06-01").endswith("2026-06-01T09:00:00Z and more")


@pytest.mark.parametrize(("count", "recurs"), [(0, False), (1, False), (2, True), ("", True)])
def test_a_schedule_recurs_if_it_has_more_than_one_slot(count, recurs):
    bench = Pipeline(LONE, f"R{count}/2026-07-01T00:00:00Z/P1D")
    assert slots.recurs(bench.s.jobs["a"]) is recurs


def test_a_date_means_the_scheduled_slot_though_there_was_also_a_run_by_request():
    bench = Pipeline(CHAIN)
    bench.run("a")
    bench.work()
    bench.days(1)
    assert meant(bench, "2026-06-01") == "2026-06-01T02:00:00Z"
    assert meant(bench, "2026-06-01T00:00:00Z") == "2026-06-01T00:00:00Z"


def test_for_a_job_with_two_sources_a_date_means_the_slot_that_it_ran_for():
    bench = Pipeline({"a": "", "b": "", "end": "a b"}, b={"schedule": "30 2 * * *"})
    bench.days(1)
    assert meant(bench, "2026-06-01", "end") == "2026-06-01T02:30:00Z"
    assert "several slots" in meant(bench, "2026-05-31", "end")


def test_requests_in_one_millisecond_get_slots_of_their_own_in_the_sources_zone():
    bench = Pipeline(CHAIN, a={"overlap": "allow", "scheduleTimeZone": "Asia/Tokyo"})
    texts = [bench.run("a").context.text[11:] for _ in range(3)]
    assert texts == ["09:00:00+09:00", "09:00:00.001+09:00", "09:00:00.002+09:00"]


@pytest.mark.parametrize(
    ("other", "same"),
    [
        ({}, True),
        ({"slot": "2026-05-02"}, False),
        ({"alone": True}, False),
        ({"params": {"P": "y"}}, False),
        ({"arguments": "x"}, False),
    ],
)
def test_a_request_is_merged_only_with_a_waiting_one_that_is_the_same_in_all(other, same):
    bench = Pipeline(LONE, a={"params": {"P": ""}})
    asked = {"slot": "2026-05-01", "params": {"P": "x"}}
    bench.run("a")
    assert (bench.run("a", **asked) is bench.run("a", **asked | other)) is same


def test_a_request_that_waits_no_longer_stands_for_no_other():
    bench = Pipeline(LONE)
    bench.run("a")
    first = bench.run("a", arguments="x")
    bench.wait(MINUTE)
    assert bench.run("a", arguments="x") is first
    bench.finish("a")
    second = bench.run("a", arguments="x")
    bench.do(Kill, "a", True, second.id)
    third = bench.run("a", arguments="x")
    assert bench.live("a") == [first, third] and third is not second


def test_a_waiting_retry_stands_for_no_request_and_leaves_the_one_that_does():
    bench = Pipeline(LONE, ON_DEMAND, a={"retries": 1})
    bench.run("a", arguments="x")
    bench.finish("a", "FAILED")
    (retry,) = bench.live("a")
    with_others = bench.run("a", arguments="x")
    assert with_others is not retry and bench.run("a", arguments="x") is with_others


def test_only_so_many_reruns_may_wait_and_a_plain_request_is_not_one(monkeypatch):
    monkeypatch.setattr(requests, "MAX_WAITING", 2)
    bench = Pipeline(CHAIN)
    for words in "xyz":
        bench.run("a", arguments=words)
    with pytest.raises(NotNow, match="wait their turn"):
        bench.run("a", arguments="more")
    bench.run("a")
    assert bench.phases("a") == ["queued"] + ["blocked"] * 3


def test_an_unknown_parameter_is_refused_with_the_first_twenty_that_are_known():
    names = [f"P{n:02}" for n in range(21)]
    bench = Pipeline(CHAIN, a={"params": dict.fromkeys(reversed(names), "")})
    with pytest.raises(Invalid, match=f"'X'; it has {', '.join(names[:20])}$"):
        bench.run("a", params={"X": ""})
    with pytest.raises(Invalid, match=r"parameter 'X'$"):
        bench.run("b", params={"X": ""})


def test_a_key_gives_its_runs_id_after_the_history_has_forgotten_the_run():
    bench = Pipeline(LONE, bench={"history_per_job": 1})
    first = bench.run("a", key="k")
    bench.work()
    bench.run("a")
    bench.work()
    again = bench.run("a", key="k")
    assert (again.id, again.job, again.phase) == (first.id, "a", "ended") and not bench.s.runs
    assert "no longer in the history" in again.message and (again.due, again.version) == (0, 0)


def test_a_key_of_a_sysbatch_job_gives_the_first_run_of_its_own_round():
    fields = {"type": "sysbatch", "overlap": "allow"}
    bench = Pipeline(LONE, ON_DEMAND, bench={"agents": "xy"}, a=fields)
    firsts = [bench.run("a", key=key) for key in "kl"]
    assert firsts == bench.live("a")[::2]
    bench.work()
    assert [bench.run("a", key=key) for key in "kl"] == firsts


def test_a_mark_withdraws_only_the_retries_of_its_own_slot():
    bench = Pipeline(LONE, a={"retries": 1, "overlap": "allow"})
    for day in "12":
        bench.run("a", slot=f"2026-05-0{day}")
    bench.work(fails=step("a"))
    bench.run("a", slot="2026-05-01")
    bench.do(MarkSuccess, "a", "2026-05-01")
    left = [(run.context.text[:10], run.attempt) for run in bench.live("a")]
    assert left == [("2026-05-02", 1), ("2026-05-01", 0)]


@pytest.mark.parametrize(("fails", "slot"), [("a", "06-01T02"), ("", "06-02T00")])
def test_a_source_is_marked_for_its_last_slot_only_if_that_is_in_trouble(fails, slot):
    bench = Pipeline(CHAIN)
    bench.days(1, fails=step(fails))
    bench.do(MarkSuccess, "a")
    assert [run.context.text[5:13] for run in bench.live("b")] == [slot]


def test_marking_a_run_that_was_to_have_no_children_starts_them():
    bench = Pipeline(CHAIN, a={"retries": 1})
    bench.run("a", slot="2026-05-01", alone=True)
    bench.work(fails=step("a"))
    bench.do(MarkSuccess, "a")
    assert bench.work() == [("b", "05-01")]


def test_a_lone_job_remembers_a_slot_that_was_marked_by_name_and_stores_none_otherwise():
    bench = Pipeline(LONE)
    bench.do(MarkSuccess, "a")
    assert not any(key.startswith("cell/") for key in bench.stored)
    bench.do(MarkSuccess, "a", "2026-05-01")
    assert f"cell/a/{bench.now - 31 * DAY + 2 * HOUR}/0" in bench.stored


def test_a_report_is_kept_on_its_run_and_one_for_a_run_that_has_not_started_is_ignored():
    bench = Pipeline(LONE, a={"async": True})
    run = bench.run("a")
    bench.do(Report, run.id, 0)
    assert not (run.reported or bench.status("a").success_count)
    bench.work()
    bench.do(Report, run.id, 3)
    assert (run.outcome, run.exit_code, run.message) == ("failed", 3, "It reported status 3.")


def test_a_service_takes_no_report_and_no_mark():
    bench = Pipeline({})
    bench.submit({"name": "web", "type": "service"})
    (run,) = bench.start()
    bench.do(Report, run.id, 1)
    assert not (run.reported or bench.status("web").error_count)
    with pytest.raises(NotNow, match="never finishes"):
        bench.do(MarkSuccess, "web")


@pytest.mark.parametrize("ended", [False, True])
def test_a_repeated_key_tells_how_its_run_stands(ended):
    bench = Pipeline(LONE)
    first = bench.run("a", key="k")
    bench.work(holds=lambda *_: not ended)
    again = bench.run("a", key="k")
    assert (again.id, again.hostname) == (first.id, "a")
    assert (again.phase, again.outcome) == (("ended", "succeeded") if ended else ("running", ""))


def test_a_request_that_joins_a_waiting_one_leaves_no_row_of_its_own():
    bench = Pipeline({"a": "", "b": "a"}, ON_DEMAND)
    bench.run("a")
    bench.start()
    assert bench.run("a", arguments="x") is bench.run("a", arguments="x")
    assert [row.split()[0] for row in bench.grid("b").values()] == ["queued", "running"]


def test_a_request_that_is_skipped_leaves_the_failure_of_its_slot_on_show():
    bench = Pipeline(CHAIN, b={"overlap": "skip"})
    bench.days(1, fails=step("b"))
    bench.run("b", arguments="x")
    assert bench.run("b").outcome == "skipped"
    assert bench.grid("b")["2026-06-01T02:00:00Z"] == "succeeded failed"


def test_a_retry_that_waits_its_turn_neither_stands_for_a_request_nor_takes_one_with_it():
    bench = Pipeline(LONE, a={"retries": 1, "overlap": "allow"})
    for day in "12":
        bench.run("a", slot=f"2026-05-0{day}")
    bench.work(fails=step("a", "05-01"), holds=step("a", "05-02"))
    bench.submit(bench.documents["a"] | {"overlap": "queue"})
    bench.wait(2 * MINUTE)
    (retry,) = bench.live("a", Phase.BLOCKED)
    asked = bench.run("a", slot="2026-05-01")
    assert asked is not retry
    bench.do(Kill, "a", True, retry.id)
    assert bench.run("a", slot="2026-05-01") is asked


def test_a_key_of_a_sysbatch_round_that_has_left_the_history_gives_no_later_round():
    bench = Pipeline(LONE, ON_DEMAND, bench={"history_per_job": 2}, a={"type": "sysbatch"})
    firsts = []
    for key in "klmn":
        firsts.append(bench.run("a", key=key).id)
        bench.work()
    assert bench.run("a", key="k").id == firsts[0]
