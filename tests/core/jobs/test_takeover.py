import pytest

from kairos.core.jobs import takeover
from kairos.core.ports import events as ev
from kairos.core.ports.calls import Kill, Reconcile
from kairos.core.ports.events import TaskState
from kairos.core.runs.reconciliation import LAST_WORD
from kairos.model.errors import Unavailable
from kairos.model.jobs.intake import JobDefaults, read_job
from tests.support.bench import Bench

NIGHTLY = {"name": "nightly", "command": "true", "schedule": "R/2026-05-31T22:00:00Z/P1D"}
TASK = "ct:1780178400000:0:nightly:some args"


def taken_over(*jobs):
    bench = Bench()
    submissions = [read_job(job, JobDefaults()) for job in jobs]
    bench.do(takeover.begin, "framework", submissions, {"broken": "no command"})
    bench.restart()
    return bench


def test_nothing_starts_until_the_master_has_listed_the_tasks_of_chronos():
    bench = taken_over(NIGHTLY)
    assert bench.sent(Reconcile)[-2:] == [Reconcile([]), Reconcile([(LAST_WORD, "")])]
    assert bench.why("nightly") == ["takeover"]
    bench.tell(ev.Update(TASK, "a", TaskState.RUNNING), ev.Update(LAST_WORD, "", TaskState.UNKNOWN))
    assert bench.phases("nightly") == ["running", "blocked"]
    assert not bench.sent(Kill)


def test_a_task_that_finished_in_the_gap_counts_once_and_triggers_its_children():
    bench = taken_over(NIGHTLY, {"name": "child", "command": "true", "parents": ["nightly"]})
    for _ in range(2):
        bench.tell(ev.Update(TASK, "a", TaskState.FINISHED, b"uuid"))
    assert bench.status("nightly").success_count == 1
    assert bench.phases("child") == ["queued"]


def test_the_task_of_an_unreadable_job_is_spared_and_an_orphan_is_kept():
    bench = taken_over({"name": "child", "command": "true", "parents": ["broken"]})
    bench.tell(ev.Update("ct:1780178400000:0:broken:", "a", TaskState.RUNNING))
    assert not bench.sent(Kill)
    assert bench.s.framework.not_imported == {"broken": "no command"}
    assert "parent_deleted" in bench.why("child")


def test_a_planned_slot_whose_task_had_been_launched_does_not_run_twice():
    bench = taken_over(NIGHTLY)
    task = f"ct:{bench.status('nightly').next_slot}:0:nightly:"
    bench.tell(ev.Update(task, "a", TaskState.STAGING), ev.Update(LAST_WORD, "", TaskState.UNKNOWN))
    assert [run.id for run in bench.live("nightly")] == [task]
    assert bench.status("nightly").next_slot > bench.now


def test_only_the_last_word_ends_the_listing():
    bench = taken_over(NIGHTLY)
    bench.tell(ev.Update(TASK, "a", TaskState.RUNNING))
    assert bench.s.framework.adopting
    with pytest.raises(Unavailable, match="still listing"):
        bench.run("nightly")
    bench.tell(ev.Update(LAST_WORD, "", TaskState.UNKNOWN))
    assert not bench.s.framework.adopting


def test_the_master_is_asked_for_every_task_once_in_each_round_of_the_listing():
    bench = taken_over(NIGHTLY)
    bench.calls.clear()
    bench.restart()
    assert bench.sent(Reconcile) == [Reconcile([]), Reconcile([(LAST_WORD, "")])]
