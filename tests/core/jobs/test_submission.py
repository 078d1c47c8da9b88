"""What a submission says that it does, and what it refuses."""

import graphlib
import random

import pytest

from kairos.core.commands.job_commands import Delete, SetDisabled, Submit
from kairos.core.ports.notices import NoticeKind
from kairos.model.errors import Conflict, Invalid, NotNow
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.model.time.times import parse_time
from tests.support.bench import ON_DEMAND, Bench

NOON = "2026-06-01T12:00:00Z"


def job(name="j", **more):
    return {"name": name, "command": "true", "schedule": ON_DEMAND, **more}


def edit(bench, document=None, **conditions):
    submission = read_job(document or job(), JobDefaults())
    for name, value in conditions.items():
        setattr(submission, name, value)
    return bench.do(Submit, [submission])


def test_a_dry_run_says_what_the_real_one_does_and_changes_nothing():
    bench = Bench()
    bench.submit(job("same"), job("edited"), job("pruned"))
    daily = f"R/{NOON}/P1D"
    jobs = job("same"), job("edited", schedule=daily), job("new", schedule=daily)
    jobs += job("off", schedule=daily, disabled=True), job("spent", schedule=f"R0/{NOON}/P1D")
    stored = dict(bench.stored)
    said = bench.submit(*jobs, prune=True, dry_run=True)
    assert bench.stored == stored
    done = bench.submit(*jobs, prune=True)
    for plans in (said, done):
        assert [(plan.name, plan.change, plan.next_slot) for plan in plans] == [
            ("same", "unchanged", None),
            ("edited", "updated", parse_time(NOON)),
            ("new", "created", parse_time(NOON)),
            ("off", "created", None),
            ("spent", "created", None),
            ("pruned", "deleted", None),
        ]
    assert set(bench.s.jobs) == {"same", "edited", "new", "off", "spent"}
    assert [bench.s.jobs[name].version for name in ("same", "edited")] == [1, 2]


@pytest.mark.parametrize(
    ("exists", "version", "refusal"),
    [
        (False, 0, None),
        (False, 1, "does not exist; the edit was based on version 1"),
        (True, 0, "is at version 2; the edit was based on version 0"),
        (True, 1, "is at version 2"),
        (True, 2, None),
        (True, 3, "is at version 2"),
    ],
)
def test_an_edit_must_be_based_on_the_stored_version(exists, version, refusal):
    bench = Bench()
    for mem in (1, 2) if exists else ():
        bench.submit(job(mem=mem))
    if refusal is None:
        assert edit(bench, if_version=version)
    else:
        with pytest.raises(Conflict, match=refusal):
            edit(bench, if_version=version)


def test_an_edit_is_refused_once_its_job_was_deleted():
    bench = Bench()
    bench.submit(job())
    born = bench.status("j").born
    assert edit(bench, if_incarnation=born)
    bench.do(Delete, "j")
    with pytest.raises(Conflict, match="was deleted since"):
        edit(bench, if_incarnation=born)
    bench.submit(job())
    for other in (born, born + 99):
        with pytest.raises(Conflict, match="another of that name was created"):
            bench.do(SetDisabled, "j", True, if_incarnation=other)


@pytest.mark.parametrize(("origins", "where"), [("abcd", r" \(a and c\)"), ([""] * 4, "")])
def test_a_name_that_is_given_twice_is_refused_with_its_files(origins, where):
    submissions = [read_job(job(name), JobDefaults()) for name in "jijj"]
    for submission, origin in zip(submissions, origins, strict=True):
        submission.origin = origin
    with pytest.raises(Invalid, match=f"'j' is given twice{where}$"):
        Bench().do(Submit, submissions)


def test_a_job_changes_its_type_only_while_it_has_no_runs():
    bench = Bench()
    bench.submit(job())
    bench.run("j")
    with pytest.raises(NotNow, match="cannot change its type"):
        bench.submit({"name": "j", "type": "service"})
    bench.finish("j")
    bench.submit({"name": "j", "type": "service"})
    assert len(bench.live("j")) == 1


def test_counters_are_taken_from_a_file_unless_the_job_has_run_beyond_them():
    bench = Bench()
    bench.submit(job(successCount=5, errorCount=2))
    seen = []
    for counters in (
        {},
        {"successCount": 5, "errorCount": 3},
        {"successCount": 9, "errorCount": 2},
    ):
        bench.submit(job(**counters))
        seen.append((bench.status("j").success_count, bench.status("j").error_count))
    assert seen == [(5, 2), (5, 3), (5, 3)]
    bench.submit(job(successCount=0), as_chronos=True)
    assert bench.status("j").success_count == 0


@pytest.mark.parametrize(("fired", "runs"), [(None, 3), (2, 1)])
def test_a_new_schedule_has_its_whole_count_unless_the_file_says_otherwise(fired, runs):
    bench = Bench()
    bench.submit(job(schedule="R3/2026-06-01T00:00:00Z/PT1H", overlap="allow"))
    bench.submit(job(schedule=f"R3/{NOON}/PT1M", overlap="allow", fired=fired))
    bench.wait(86_400_000)
    assert len(bench.live("j")) == 1 + runs


def test_a_job_that_failures_disabled_is_enabled_by_a_change_and_not_by_its_own_echo():
    bench = Bench(disable_after_failures=1)
    bench.submit(job(retries=0))
    for change, enabled in [
        (lambda: bench.submit(job(retries=0)), False),
        (lambda: bench.submit(job(retries=0, disabled=True), as_chronos=True), False),
        (lambda: bench.submit(job(retries=0), as_chronos=True), True),
        (lambda: bench.submit(job(retries=0, mem=7)), True),
    ]:
        if bench.s.jobs["j"].enabled:
            bench.run("j")
            bench.finish("j", "FAILED")
        change()
        assert bench.s.jobs["j"].enabled == enabled
        assert bench.s.jobs["j"].shown_disabled != enabled
        assert not bench.s.jobs["j"].disabled


def test_a_waiting_run_takes_the_new_version_and_keeps_its_attempt_and_its_delay():
    bench = Bench()
    bench.submit(job())
    bench.run("j")
    bench.finish("j", "FAILED")
    bench.submit(job(command="mended"))
    (run,) = bench.live("j")
    assert (run.version, run.attempt, run.phase) == (2, 1, "delayed")


@pytest.mark.parametrize(("change", "asks"), [({"description": "new"}, 0), ({"cpus": 2}, 1)])
def test_an_edit_asks_for_offers_again_only_if_it_may_fit_elsewhere(change, asks):
    bench = Bench()
    bench.submit(job())
    bench.run("j")
    before = bench.counts["revive_requests"]
    bench.submit(job(**change))
    assert bench.counts["revive_requests"] == before + asks


def test_deleting_tells_the_owners_of_the_children_that_remain():
    bench = Bench()
    children = [{"name": name, "parents": ["j"]} for name in ("stays", "goes")]
    bench.submit(job(), *children)
    bench.run("j")
    assert bench.do(Delete, "j") == (1, ["goes", "stays"])
    assert sorted(bench.news()) == [("deleted", "j"), ("orphaned", "goes"), ("orphaned", "stays")]
    bench.submit(job())
    bench.notices.clear()
    bench.submit(job("other"), prune=True)
    assert {kind for kind, _ in bench.news()} == {NoticeKind.DELETED}


@pytest.mark.parametrize("seed", range(10))
def test_exactly_the_graphs_with_a_cycle_or_an_unknown_parent_are_refused(seed):
    chance, bench, stored = random.Random(seed), Bench(), {}
    for _ in range(60):
        names, prune = chance.sample("abcdef", chance.randrange(1, 5)), chance.random() < 0.15
        given = {name: chance.sample("abcdef", chance.choice([0, 0, 1, 1, 2])) for name in names}
        graph = given if prune else stored | given
        try:
            graphlib.TopologicalSorter(graph).prepare()
            sound = all(parent in graph for parents in graph.values() for parent in parents)
        except graphlib.CycleError:
            sound = False
        jobs = [{"name": name, "parents": up} if up else job(name) for name, up in given.items()]
        try:
            bench.submit(*jobs, prune=prune)
            stored = graph
        except Invalid:
            assert not sound, f"{given} on {stored}"
        else:
            assert sound, f"{given} on {stored}"


@pytest.mark.parametrize(("length", "shown"), [(2, 3), (11, 12), (12, 12), (40, 12)])
def test_a_cycle_is_named_in_order_and_a_long_one_by_its_ends(length, shown):
    ring = [{"name": f"j{n}", "parents": [f"j{(n - 1) % length}"]} for n in range(length)]
    with pytest.raises(Invalid) as refusal:
        Bench().submit(*ring)
    names = str(refusal.value).partition("cycle: ")[2].split(" -> ")
    assert len(names) == shown and names[0] == names[-1]
    assert names.count("...") == (length > 11) == (names[6:7] == ["..."])


def test_a_service_with_runs_cannot_become_a_batch_job():
    bench = Bench()
    bench.submit({"name": "j", "type": "service"})
    with pytest.raises(NotNow, match="cannot change its type"):
        bench.submit(job())
