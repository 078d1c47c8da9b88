"""Jobs that join the same unrelated sources, and a job below that needs them to agree."""

import random

import pytest

from kairos.model.time.durations import HOUR, MINUTE
from tests.support.pipelines import Pipeline, step

TWINS = {"a": "", "b": "", "x": "a b", "y": "a b", "end": "x y"}
BRANCHES = {"a": "", "b": "", "p": "a", "q": "b", "x": "a b", "y": "p q", "end": "x y"}
LATER = {"schedule": "0 4 * * *"}


def hours(bench, count, **how):
    done = []
    for _ in range(count):
        bench.wait(HOUR)
        done += bench.work(**how)
    return done


def days_of(name, done):
    return [day for job, day in done if job == name]


@pytest.mark.parametrize("restarts", [False, True])
def test_a_peer_that_is_created_between_the_sources_falls_into_step(restarts):
    bench = Pipeline({"a": "", "b": "", "x": "a b"}, b=LATER)
    hours(bench, 3)
    bench.submit({"name": "y", "parents": ["a", "b"]}, {"name": "end", "parents": ["x", "y"]})
    done = hours(bench, 24)
    if restarts:
        bench.restart()
    done += hours(bench, 26)
    assert days_of("end", done) == days_of("y", done) == ["06-02", "06-03"]


def test_a_peer_that_starts_between_the_sources_falls_into_step():
    bench = Pipeline(TWINS, b=LATER, y={"overlap": "queue"})
    hours(bench, 4, holds=step("y"))
    bench.run("y")  # It starts on the second day, when the first has ended.
    hours(bench, 23, holds=step("y"))
    assert days_of("end", hours(bench, 3 * 24))[-2:] == ["06-03", "06-04"]


@pytest.mark.parametrize("broken", ["p", "q"])
def test_a_failure_above_one_peer_costs_only_that_day(broken):
    bench = Pipeline(BRANCHES, b=LATER)
    done = hours(bench, 3 * 24, fails=step(broken, "06-01"))
    assert days_of("end", done) == days_of("y", done) == ["06-02", "06-03"]


@pytest.mark.parametrize("third", ["0 1 * * *", "0 3 * * *", "0 5 * * *"])
@pytest.mark.parametrize("broken", ["p", "q"])
def test_peers_may_share_only_some_of_their_sources(broken, third):
    bench = Pipeline(BRANCHES | {"c": "", "y": "p q c"}, b=LATER, c={"schedule": third})
    done = hours(bench, 3 * 24, fails=step(broken, "06-01"))
    assert days_of("end", done) == ["06-02", "06-03"]


@pytest.mark.parametrize("more", [{}, {"c": "", "y": "p q c"}])
def test_a_slow_peer_takes_the_pair_that_the_quick_one_took(more):
    bench = Pipeline(BRANCHES | more, a={"schedule": "0 * * * *"}, b={"schedule": "30 2 * * *"})
    bench.wait(40 * MINUTE)
    done = hours(bench, 4, holds=step("q")) + bench.work()
    assert days_of("end", done) == ["06-01"]
    slots = {sees["KAIROS_SLOT"] for job, sees in bench.ran if job in ("x", "y", "end")}
    assert slots == {"2026-06-01T02:30:00Z"}


def test_a_peer_that_can_never_agree_still_runs():
    bench = Pipeline(BRANCHES, b=LATER)

    def by_turns(job, sees):
        return job == "pq"[int(sees["KAIROS_DATE"][-1]) % 2]

    assert days_of("y", hours(bench, 4 * 24, fails=by_turns)) == ["06-04"]


def test_with_no_job_below_both_each_pairs_its_parents_alone():
    bench = Pipeline({name: above for name, above in BRANCHES.items() if name != "end"}, b=LATER)
    hours(bench, 24, fails=step("p"))
    assert days_of("y", hours(bench, 3)) == ["06-02"]


@pytest.mark.parametrize("seed", [0, 17, 83, 173])
def test_after_days_of_failures_every_step_runs_daily_again(seed):
    pick = random.Random(seed)
    sources = "abc"[: pick.randint(2, 3)]
    graph = dict.fromkeys(sources, "") | {name.upper(): name for name in sources}
    for name in "xyz":
        some = pick.sample(sources, pick.randint(2, len(sources)))
        graph[name] = " ".join(pick.choice([each, each.upper()]) for each in some)
    graph["end"] = " ".join(pick.sample("xyz", pick.randint(2, 3)))
    schedules = {name: {"schedule": f"0 {pick.choice([2, 8, 14])} * * *"} for name in sources}
    bench, done = Pipeline(graph, **schedules), []
    for _ in range(8 * 4):
        bench.wait(6 * HOUR)
        done += bench.work(
            fails=lambda _, sees: sees["KAIROS_DATE"] < "2026-06-04" and pick.random() < 0.2
        )
    assert sorted(job for job, day in done if day == "06-08") == sorted(graph)


def test_jobs_that_have_run_apart_keep_in_step_once_a_job_is_added_below_both():
    bench = Pipeline({name: above for name, above in BRANCHES.items() if name != "end"}, b=LATER)
    hours(bench, 5)
    bench.submit({"name": "end", "parents": ["x", "y"]})
    assert days_of("end", hours(bench, 2 * 24, fails=step("p", "06-02"))) == ["06-03"]


def test_a_peer_that_was_disabled_for_a_day_waits_for_the_next_pair():
    bench = Pipeline(TWINS, b=LATER, y={"disabled": True})
    hours(bench, 5)
    bench.enable("y")
    assert days_of("end", hours(bench, 24)) == ["06-02"]
