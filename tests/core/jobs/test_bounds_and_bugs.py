"""What one request may add, jobs that are set aside, and the edges of an edit and a takeover."""

import pytest

from kairos.core.commands.job_commands import Delete, TakeOver
from kairos.core.commands.service_commands import Scale
from kairos.core.jobs import set_aside
from kairos.core.ports import events as ev
from kairos.core.ports.calls import Acknowledge, Forget, Kill
from kairos.core.ports.events import TaskState
from kairos.core.queries import status
from kairos.core.runs.reconciliation import LAST_WORD
from kairos.model.errors import Invalid
from kairos.model.jobs.intake import JobDefaults, read_job
from tests.support.bench import ON_DEMAND, START, Bench, agent

BUG = {"j": "A bug."}
HOUR = 3_600_000


def job(name="j", **more):
    return {"name": name, "schedule": ON_DEMAND, **more}


def services(*counts):
    return [
        {"name": f"s{n}", "type": "service", "instances": count, "disabled": True}
        for n, count in enumerate(counts)
    ]


@pytest.mark.parametrize(
    ("last", "tasks"),
    [
        ({"name": "j", "type": "service"}, 1),
        (job(instances=2), 2),
        ({"name": "j", "type": "system"}, 3),
        (job(type="sysbatch"), 3),
    ],
)
def test_one_request_may_add_250_000_tasks_not_counting_plain_batch_jobs(last, tasks):
    bench = Bench("abc")
    with pytest.raises(Invalid, match="would add 250,001 tasks"):
        bench.submit(*services(100_000, 100_000, 50_001 - tasks), last)
    assert not bench.s.jobs
    assert len(bench.submit(*services(100_000, 100_000, 50_000 - tasks), last, job("plain"))) == 5


def test_only_growth_counts_against_that_limit_and_shrinking_earns_nothing():
    bench = Bench()
    bench.submit(*services(100_000, 70_000))
    with pytest.raises(Invalid, match="would add 250,001 tasks"):
        bench.submit(*services(1, 100_000, 100_000, 100_000, 20_001))
    assert bench.submit(*services(1, 100_000, 100_000, 100_000, 20_000))


def test_a_job_that_never_ends_cannot_be_a_parent():
    bench = Bench()
    bench.submit(job(), {"name": "child", "parents": ["j"]}, *services(1))
    with pytest.raises(Invalid, match="'j' has children"):
        bench.submit({"name": "j", "type": "service"})
    with pytest.raises(Invalid, match="'s0', a parent of 'child', is a service"):
        bench.submit({"name": "child", "parents": ["s0"]})


@pytest.mark.parametrize("rest", [[], [job(name="child")]])
def test_a_parent_may_become_a_service_in_the_submission_that_takes_its_children_away(rest):
    bench = Bench()
    bench.submit(job(), {"name": "child", "parents": ["j"]})
    bench.submit({"name": "j", "type": "service"}, *rest, prune=True)
    assert [run.job for run in bench.start()] == ["j"] and not bench.s.jobs.children


def test_a_child_may_keep_a_deleted_parent_but_no_other_job_may_gain_it():
    bench = Bench()
    bench.submit(job(), job("other"), {"name": "child", "parents": ["j"]})
    bench.do(Delete, "j")
    assert bench.sent(Forget) == [Forget(["j"])]
    assert bench.submit({"name": "child", "parents": ["j"], "mem": 9})[0].version == 2
    with pytest.raises(Invalid, match="unknown"):
        bench.submit({"name": "other", "parents": ["j"]})


def test_a_dry_run_makes_no_version():
    bench = Bench()
    assert [bench.submit(job(), dry_run=dry)[0].version for dry in (True, False, True)] == [0, 1, 0]


def test_a_plan_warns_of_a_job_that_fits_nowhere():
    (warning,) = Bench().submit(job(cpus=5), dry_run=True)[0].warnings
    assert warning.startswith("No agent is big enough")


def test_going_back_to_what_the_file_says_ends_an_override():
    bench, web = Bench(), {"name": "j", "type": "service", "instances": 300, "disabled": True}
    bench.submit(web)
    bench.do(Scale, "j", 0)
    bench.enable("j")
    assert len(bench.submit(web)[0].warnings) == 2
    bench.disable("j")
    bench.do(Scale, "j", 300)
    assert bench.submit(web)[0].warnings == ()


@pytest.mark.parametrize(("how", "fired"), [("waiting", 1), ("retry", 2), ("manual", 2)])
def test_disabling_gives_back_only_a_slot_that_made_no_run(how, fired):
    bench = Bench()
    bench.submit(job(schedule=f"R5/{START}/PT1H"))
    bench.finish("j")
    bench.wait(HOUR)
    if how != "waiting":
        bench.finish("j", "FAILED" if how == "retry" else "FINISHED")
    if how == "manual":
        bench.run("j")
    bench.disable("j")
    assert (bench.status("j").fired, bench.outcomes("j")[-1]) == (fired, "cancelled")


def test_enabling_a_job_that_is_enabled_leaves_its_schedule_alone():
    bench = Bench()
    bench.submit(job(schedule="R//PT1H"))
    bench.finish("j")
    due = bench.now + HOUR
    bench.wait(1_000)
    bench.enable("j")
    assert not bench.live("j") and status.next_run(bench.s, bench.s.jobs["j"]) == due


def test_an_edit_that_makes_a_parked_run_fit_queues_it():
    bench = Bench()
    bench.submit({"name": "j", "cpus": 5})
    bench.submit({"name": "j", "cpus": 4})
    assert [run.version for run in bench.offer()] == [2]


@pytest.mark.parametrize(("as_chronos", "runs"), [(False, 0), (True, 1)])
def test_a_spent_job_runs_again_only_when_it_is_posted_as_to_chronos(as_chronos, runs):
    bench = Bench()
    bench.submit(job(schedule="R1//P1D"))
    bench.finish("j")
    bench.submit(job(schedule="R1//P1D"), as_chronos=as_chronos)
    assert len(bench.live("j")) == runs


def test_the_reason_for_setting_a_job_aside_names_the_error_without_quoting_it():
    reason = set_aside.reason(KeyError("hunter2"))
    assert "KeyError" in reason and "hunter2" not in reason


@pytest.mark.parametrize("way_out", ["enable", "submit"])
def test_a_job_that_is_set_aside_keeps_its_timers_and_updates_for_later(way_out):
    bench, document = Bench(), job(overlap="allow")
    bench.submit(document)
    bench.run("j")
    bench.finish("j", "FAILED")
    bench.run("j")
    (task,) = bench.start()
    bench.restart(aside=BUG)
    assert bench.news()[-1] == ("set-aside", "j") and bench.why("j")[0] == "set_aside"
    assert status.activity(bench.s, bench.s.jobs["j"]) == "blocked"
    bench.calls.clear()
    bench.update(task, "FINISHED")
    bench.wait(61_000)
    assert sorted(bench.phases("j")) == ["delayed", "running"] and not bench.sent(Acknowledge)
    bench.enable("j") if way_out == "enable" else bench.submit(document)
    bench.update(task, "FINISHED")
    assert bench.phases("j") == ["queued"] and bench.sent(Acknowledge)


def test_nothing_is_decided_about_a_system_job_that_is_set_aside_while_others_go_on():
    bench = Bench()
    bench.submit({"name": "j", "type": "system"}, {"name": "other", "type": "system"})
    bench.start()
    bench.restart(aside=BUG)
    bench.add(agent("b"))
    assert [run.job for run in bench.start()] == ["other"] and len(bench.live("j")) == 1
    bench.enable("j")
    assert [run.job for run in bench.start()] == ["j"]


def taken_over(**document):
    bench = Bench()
    submission = read_job({"name": "j", "command": "true", **document}, JobDefaults())
    bench.do(TakeOver, "framework", [submission], {})
    return bench


def test_an_adopted_task_keeps_its_attempt_and_its_due_time():
    bench = taken_over(schedule="R/2026-06-02T00:00:00Z/P1D")
    bench.tell(ev.Update("ct:1780178400000:2:j:", "a", TaskState.RUNNING))
    (run,) = bench.live("j")
    assert (run.due, run.attempt, run.hostname) == (1780178400000, 2, "a")
    assert (bench.status("j").fired, bench.status("j").next_slot) == (0, bench.now + 24 * HOUR)


def test_the_slot_of_an_adopted_task_counts_as_one_run():
    bench = taken_over(schedule=f"R2/{START}/PT1H")
    bench.tell(ev.Update(f"ct:{bench.now}:0:j:", "a", TaskState.FINISHED, b"1"))
    bench.tell(ev.Update(LAST_WORD, "", TaskState.UNKNOWN))
    assert bench.status("j").fired == 1 and not bench.live("j")
    bench.wait(HOUR)
    bench.finish("j")
    assert bench.why("j") == ["finished"]


@pytest.mark.parametrize(
    ("kind", "rest", "state", "killed"),
    [
        ("batch", "k7", "RUNNING", True),
        ("batch", "", "UNREACHABLE", False),
        ("batch", "", "GONE", False),
        ("service", "", "RUNNING", True),
        ("sysbatch", "", "RUNNING", True),
    ],
)
def test_only_a_batch_task_of_chronos_that_gives_a_sign_of_life_is_adopted(
    kind, rest, state, killed
):
    bench = taken_over(type=kind, disabled=True)
    bench.tell(ev.Update(f"ct:1:0:j:{rest}", "a", TaskState[state]))
    assert not bench.live("j") and not bench.outcomes("j")
    assert bool(bench.sent(Kill)) == killed


def test_without_a_takeover_a_task_that_looks_like_one_of_chronos_is_a_stray():
    bench = Bench()
    bench.submit(job())
    bench.tell(*(ev.Update(f"ct:1:0:{name}:", "a", TaskState.RUNNING) for name in "jk"))
    assert len(bench.sent(Kill)) == 2 and not bench.live("j")
