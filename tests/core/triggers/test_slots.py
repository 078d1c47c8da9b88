"""The slot that a run is for, joins by it, and reruns."""

from collections import Counter

import pytest

from kairos.core.commands.run_commands import Kill, MarkSuccess
from kairos.core.state import cell_table
from kairos.model.errors import Invalid
from kairos.model.time.durations import DAY, HOUR, MINUTE
from tests.support.bench import ON_DEMAND
from tests.support.pipelines import STEPS, Pipeline, step

DIAMOND = {"root": "", "a": "root", "b": "root", "end": "a b"}
LOPSIDED = {"root": "", "left": "root", "r1": "root", "r2": "r1", "join": "left r2"}
UNRELATED = {"a": "", "b": "", "end": "a b"}
GREEN = " ".join(["succeeded"] * 6)


def test_every_step_sees_the_slot_across_midnight_retries_and_a_change_of_the_clocks():
    zone = {"scheduleTimeZone": "Europe/Paris"}
    start = {"at": "2026-10-24T12:00:00Z"}
    bench = Pipeline(schedule="30 23 * * *", bench=start, extract=zone, t2={"retries": 1})
    for day, offset in (("24", "+02:00"), ("25", "+01:00")):
        bench.ran.clear()
        bench.wait(bench.s.jobs.slots.times["extract"] - bench.now)
        bench.work(fails=step("t2"))
        bench.restart(after=5 * HOUR)
        bench.work()
        assert Counter(job for job, _ in bench.ran) == Counter([*STEPS, "t2"])
        slot = f"2026-10-{day}T23:30:00{offset}"
        assert all(sees == {"KAIROS_SLOT": slot, "KAIROS_DATE": slot[:10]} for _, sees in bench.ran)


def test_a_lone_job_has_a_slot_and_stores_nothing_for_it():
    bench = Pipeline({"j": ""}, j={"scheduleTimeZone": "America/Chicago"}, schedule="0 21 * * *")
    assert bench.days(1) == [("j", "05-31")]
    assert not any(key.startswith("cell/") for key in bench.stored)
    assert bench.grid("j") == {"2026-05-31T21:00:00-05:00": "succeeded"}


@pytest.mark.parametrize("kept", [400, 3])
def test_a_join_runs_once_for_each_run_of_a_slow_branch(kept, monkeypatch):
    monkeypatch.setattr(cell_table, "_KEPT", kept)
    bench = Pipeline(DIAMOND, "* * * * *")
    for minute in range(1, 61):
        bench.work(holds=step("b"))
        bench.wait(MINUTE)
        if minute % 10 == 0:
            bench.ran.append(("b", bench.sees(bench.finish("b"))))
    bench.work(holds=step("b"))
    slow, joined = ([s["KAIROS_SLOT"] for j, s in bench.ran if j == name] for name in ("b", "end"))
    assert len(slow) == 6 and joined == slow
    assert sum(key.startswith("cell/a/") for key in bench.stored) <= kept + 2


def test_a_failed_day_is_a_hole_that_a_rerun_fills_with_that_days_steps_only():
    bench = Pipeline()
    bench.days(3, fails=step("t2", "06-02"))
    hole = "succeeded succeeded failed succeeded blocked blocked"
    assert list(bench.grid("t1").values()) == [GREEN, hole, GREEN]
    assert "slot 2026-06-02T02:00:00Z. 't2' failed: Oops." in bench.reasons("report")
    bench.restart()
    bench.run("t2", slot="2026-06-02")
    assert bench.grid("load")["2026-06-02T02:00:00Z"].endswith("queued succeeded waiting waiting")
    assert bench.work() == [("t2", "06-02"), ("load", "06-02"), ("report", "06-02")]
    assert set(bench.grid("t1").values()) == {GREEN} and bench.why("report") == [
        "waiting_for_parents"
    ]


@pytest.mark.parametrize("slot", ["", "2026-06-01"])
def test_running_a_good_slot_again_joins_once_and_only_after_both_branches(slot):
    bench = Pipeline({"source": "", **LOPSIDED, "root": "source"})
    bench.days(1)
    bench.run("root", slot=slot)
    assert [job for job, _ in bench.work(holds=step("r2"))] == ["root", "left", "r1"]
    assert bench.work() == [("r2", "06-01"), ("join", "06-01")]


def test_no_children_stops_at_the_step_and_leaves_the_rest_as_it_was():
    bench = Pipeline()
    bench.days(1)
    bench.run("t1", slot="2026-06-01", alone=True)
    assert bench.work() == [("t1", "06-01")] and set(bench.grid("t1").values()) == {GREEN}


@pytest.mark.parametrize("own", [{"arguments": "2026-05-20"}, {"slot": "2026-06-01"}])
def test_another_run_neither_completes_nor_recovers_todays_failure(own):
    bench = Pipeline(DIAMOND)
    bench.days(2, fails=step("b", "06-02"))
    bench.run("b", **own)
    assert ("end", "06-02") not in bench.work()
    assert bench.grid("b")["2026-06-02T02:00:00Z"] == "succeeded succeeded failed blocked"
    assert not bench.told("recovered") and "last_run_failed" in bench.why("b")
    bench.run("b")
    assert bench.work() == [("b", "06-02"), ("end", "06-02")] and bench.told("recovered")


def test_a_job_that_is_always_run_with_arguments_can_recover():
    bench = Pipeline({"j": ""}, ON_DEMAND)
    for fails in (True, False):
        bench.run("j", arguments="x")
        bench.work(fails=lambda *_, fails=fails: fails)
    assert bench.told("recovered")


@pytest.mark.parametrize("overlap", ["queue", "skip", "replace", "allow"])
def test_six_requests_make_six_runs_of_every_step_and_cost_no_live_slot(overlap):
    bench = Pipeline(DIAMOND, root={"overlap": overlap})
    for day in range(6):
        bench.run("root", arguments=f"2026-05-0{day + 1}")
    bench.restart()
    assert Counter(job for job, _ in bench.work()) == dict.fromkeys(DIAMOND, 6)
    if overlap != "skip":
        bench.run("root", arguments="1")
        bench.run("root", arguments="2")
        assert Counter(job for job, _ in bench.days(1)) == dict.fromkeys(DIAMOND, 3)


def test_a_request_that_is_identical_to_a_waiting_one_is_that_one():
    bench = Pipeline(DIAMOND)
    runs = [bench.run("root", arguments=words) for words in "xxxy"]
    assert runs[1] is runs[2] and len(bench.live("root")) == 3


def test_a_parameter_is_text_and_reaches_the_descendants_that_declare_it():
    declared = {"params": {"REGION": "eu"}}
    bench = Pipeline(DIAMOND, root=declared, end={"params": {"REGION": "x", "MODE": "full"}})
    bench.run("root", params={"REGION": "$(id) 'us'"})
    bench.work()
    bench.days(1)
    seen = [(job, sees.get("REGION")) for job, sees in bench.ran if job != "b"]
    assert seen[:3] == [("root", "$(id) 'us'"), ("a", None), ("end", "$(id) 'us'")]
    assert seen[3:] == [("root", "eu"), ("a", None), ("end", "x")]


def test_two_reruns_of_one_slot_with_different_parameters_are_not_joined_with_each_other():
    bench = Pipeline(DIAMOND, each={"params": {"R": ""}, "overlap": "allow"})
    bench.days(1)
    for region in "xy":
        bench.run("root", slot="2026-06-01", params={"R": region})
    held = {("a", "x"), ("b", "y")}
    assert "end" not in dict(bench.work(holds=lambda job, sees: (job, sees["R"]) in held))
    assert [job for job, _ in bench.work()].count("end") == 2


def test_marking_a_step_below_the_failure_completes_the_join_and_why_names_the_cause():
    bench = Pipeline(LOPSIDED)
    bench.days(2, fails=step("r1", "06-02"))
    assert "a success of r2." in bench.reasons("join") and "'r1' failed" in bench.reasons("join")
    bench.do(MarkSuccess, "r2")
    assert bench.work() == [("join", "06-02")]


def test_a_branch_that_was_disabled_for_the_latest_slot_joins_it_when_run():
    bench = Pipeline(DIAMOND)
    bench.days(1)
    bench.disable("b")
    bench.days(1)
    assert bench.grid("b")["2026-06-02T02:00:00Z"] == "succeeded succeeded missing blocked"
    bench.enable("b")
    assert not bench.work()
    bench.run("b")
    assert bench.work() == [("b", "06-02"), ("end", "06-02")]


def test_a_day_on_which_nothing_ran_is_a_row():
    bench = Pipeline({"a": "", "b": "a"})
    bench.days(1)
    bench.disable("a")
    bench.days(1)
    bench.enable("a")
    bench.days(1)
    good = "succeeded succeeded"
    assert list(bench.grid("b").values()) == [good, "missing blocked", good]


@pytest.mark.parametrize("graph", [{"a": ""}, {"a": "", "b": "a"}, {"up": "", "a": "up"}])
def test_a_mark_withdraws_waiting_retries_and_shows_in_the_history(graph):
    bench = Pipeline(graph, a={"retries": 2})
    bench.wait(2 * HOUR)
    bench.work(fails=step("a"))
    bench.do(MarkSuccess, "a")
    bench.wait(HOUR)
    assert bench.work() == [("b", "06-01")] * ("b" in graph)
    assert bench.outcomes("a") == ["failed", "cancelled", "succeeded"]
    assert bench.s.jobs["a"].history[-1].trigger == "marked" and not bench.told("failed")
    assert list(bench.grid("a").values()) == [" ".join(["succeeded"] * len(graph))]


def test_a_mark_takes_a_slot():
    bench = Pipeline(DIAMOND)
    bench.days(2, fails=step("b", "06-01"))
    bench.do(MarkSuccess, "b", "2026-06-01")
    assert bench.work() == [("end", "06-01")]


def test_the_child_of_unrelated_parents_takes_the_latest_of_their_slots():
    bench = Pipeline(UNRELATED, b={"schedule": "30 2 * * *"})
    bench.days(1)
    assert bench.ran[-1] == ("end", bench.ran[1][1]) and "T02:30" in bench.ran[1][1]["KAIROS_SLOT"]


def test_in_a_rerun_an_unrelated_parent_counts_by_its_last_slot_until_then():
    bench = Pipeline(UNRELATED, b={"schedule": "0 1 * * *"})
    bench.days(3, fails=step("b", "06-02"))
    for day, follows in (("01", True), ("02", False), ("03", True)):
        bench.run("a", slot=f"2026-06-{day}")
        assert (("end", f"06-{day}") in bench.work()) == follows
    bench.run("a", slot="2026-05-01")  # Before there was anything of b.
    assert bench.work() == [("a", "05-01")]


def test_a_rerun_leaves_unrelated_parents_in_step():
    bench = Pipeline(UNRELATED)
    bench.days(1, fails=step("a"))
    bench.run("a", slot="2026-06-01")
    assert bench.work() == [("a", "06-01"), ("end", "06-01")]
    bench.wait(3 * HOUR)
    assert bench.work(holds=step("b")) == [("a", "06-02")]


def test_parents_that_share_one_of_two_sources_join_by_that_one():
    graph = {"a": "", "b": "", "x": "a b", "y": "a", "end": "x y"}
    bench = Pipeline(graph, b={"schedule": "30 2 * * *"})
    assert [day for job, day in bench.days(3, fails=step("y", "06-02")) if job == "end"] == [
        "06-01",
        "06-03",
    ]
    bench.run("y", slot="2026-06-02")
    assert bench.work() == [("y", "06-02"), ("end", "06-02")]


def test_a_killed_rerun_of_a_step_starts_nothing():
    bench = Pipeline(DIAMOND)
    bench.days(1)
    bench.run("a", slot="2026-06-01")
    bench.do(Kill, "a", True)
    assert not bench.work()


@pytest.mark.parametrize(
    ("schedule", "asked", "complaint"),
    [
        (
            "0 2 * * MON",
            {"slot": "2026-05-27"},
            "no slot at '2026-05-27'. The one before is 2026-05-25T",
        ),
        ("0 2 * * *", {"slot": "2026-05-27T03:00:00Z"}, "no slot at"),
        ("0 2,3 * * *", {"slot": "2026-05-27"}, "several .* 2026-05-27T02:00:00Z, 2026-05-27T03"),
        ("0 2 * * *", {"slot": "2026-06-01"}, "in the future"),
        ("0 2 * * *", {"slot": "2026-02-30"}, "not a real time"),
        ("0 2 * * *", {"slot": "05/06/2026"}, "neither a date"),
        ("0 2 * * *", {"slot": "2026"}, "neither a date"),
        ("0 2 * * *", {"slot": "0001-01-01"}, "between the years"),
        ("0 2 * * *", {"params": {"REGION": "us"}}, "declares no parameter 'REGION'"),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(schedule, asked, complaint):
    bench = Pipeline(DIAMOND, schedule)
    before = dict(bench.stored)
    for name in ("root", "end"):
        with pytest.raises(Invalid, match=complaint):
            bench.run(name, **asked)
    bench.settle()
    assert bench.stored == before


@pytest.mark.parametrize(
    "text",
    [
        " 2026-5-7 ",
        "2026-05-07 02:00",
        "2026-05-07T00:00:00Z",
        "2026-05-07T02:00:00+02:00",
        "2026-05-07T02:00:00 02:00",
    ],
)
def test_a_slot_may_be_written_in_many_ways(text):
    bench = Pipeline(DIAMOND, root={"scheduleTimeZone": "Europe/Paris"})
    assert bench.run("end", slot=text).context.text == "2026-05-07T02:00:00+02:00"


@pytest.mark.parametrize("graph", [{"a": ""}, {"a": "", "b": "a"}])
def test_a_daily_job_or_pipeline_keeps_a_year_and_no_more_than_its_limit(graph):
    bench = Pipeline(graph, "@daily")
    # With this many records the bench no longer rebuilds the state after every step.
    bench.submit(*({"name": f"idle{n}", "schedule": ON_DEMAND} for n in range(150)))
    for _ in range(410):
        bench.wait(DAY)
        bench.work()
    bench.restart()
    assert list(bench.grid("a").values()) == [" ".join(["succeeded"] * len(graph))] * 400


def test_what_a_run_stores_grows_no_faster_than_its_edges():
    def bytes_for_each_run(width):
        layers = [[f"j{layer}-{n}" for n in range(width)] for layer in range(4)]
        above = [[], *layers]
        graph = {name: " ".join(above[at]) for at, layer in enumerate(layers) for name in layer}
        bench, written = Pipeline(graph, ON_DEMAND), []
        take = bench.core.take

        def counting():
            written.extend(map(len, filter(None, (output := take()).changes.values())))
            return output

        bench.core.take = counting
        for name in layers[0]:
            bench.run(name)
        assert len(bench.work()) == len(graph)
        return sum(written) / len(graph)

    assert bytes_for_each_run(32) < 2 * bytes_for_each_run(16) < 12_000


def test_a_slot_that_was_made_while_the_clock_was_a_day_ahead_is_not_the_latest():
    bench = Pipeline(DIAMOND)
    bench.days(2, fails=step("b"))
    bench.restart(after=-DAY - 2 * HOUR)
    assert bench.run("b").context.text == "2026-06-01T02:00:00Z"


def test_a_date_means_the_slot_that_ran_under_an_earlier_schedule():
    bench = Pipeline({"a": "", "b": "a"})
    bench.days(1)
    bench.submit(bench.documents["a"] | {"schedule": "0 5 * * *"})
    run = bench.run("a", slot="2026-06-01")
    assert run.context.text == "2026-06-01T02:00:00Z"
