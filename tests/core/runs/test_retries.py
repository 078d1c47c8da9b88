import pytest

from kairos.core.agents import eligibility
from kairos.core.commands.run_commands import Kill as KillJob
from kairos.core.jobs import versions
from kairos.core.ports.notices import NoticeKind
from kairos.core.triggers import requests
from kairos.model.errors import NotNow
from tests.support.bench import ON_DEMAND, Bench, agent

MINUTE = 60_000


def test_a_failing_one_shot_gets_three_attempts_and_then_nothing():
    bench = Bench()
    bench.submit({"name": "j", "schedule": "R1//PT1M", "retries": 2})
    for attempt in range(3):
        assert bench.status("j").error_count == 0
        run = bench.finish("j", "FAILED", message="Command exited with status 3")
        assert (run.attempt, run.exit_code) == (attempt, 3)
        assert not bench.offer()
        bench.wait(MINUTE)
    bench.wait(60 * MINUTE)
    assert (bench.live("j"), bench.status("j").error_count) == ([], 1)
    (notice,) = bench.notices
    assert (notice.kind, notice.status.error_count) == (NoticeKind.FAILED, 1)


def test_a_pending_retry_survives_a_restart_with_its_arguments():
    bench = Bench()
    bench.submit({"name": "j", "schedule": ON_DEMAND})
    bench.run("j", arguments="--day /2026/06")
    first = bench.finish("j", "FAILED")
    bench.restart(after=MINUTE)
    (retry,) = bench.offer()
    assert (retry.attempt, retry.arguments, retry.due) == (1, "--day /2026/06", first.due)
    assert "/" not in retry.id


def test_manual_runs_and_retries_do_not_use_up_the_count():
    bench = Bench()
    bench.submit({"name": "j", "schedule": "R1/2026-06-02T00:00:00Z/P1D"})
    bench.run("j")
    bench.finish("j", "FAILED")
    bench.wait(MINUTE)
    bench.finish("j")
    assert bench.why("j") == ["not_due"]


def test_a_job_that_always_fails_launches_once_a_slot_and_its_history_is_bounded():
    bench = Bench(history_per_job=5)
    bench.submit({"name": "j", "schedule": "R//PT2M", "retries": 0})
    for _ in range(20):
        bench.finish("j", "FAILED")
        bench.wait(2 * MINUTE)
    assert bench.status("j").error_count == 20
    assert sum(key.startswith("run/") for key in bench.stored) == 5 + 1


def test_history_is_bounded_overall():
    bench = Bench(history_total=3)
    for name in "abcde":
        bench.submit({"name": name})
        bench.finish(name)
    assert [run.job for run in bench.s.history.values()] == ["c", "d", "e"]


def test_every_run_gets_its_retries_though_the_last_one_failed_for_good():
    bench = Bench()
    bench.submit({"name": "j", "schedule": ON_DEMAND, "retries": 2})
    for _ in range(2):
        bench.run("j")
        for attempt in range(3):
            assert bench.finish("j", "FAILED").attempt == attempt
            bench.wait(60_000)
        assert not bench.live("j")
    bench.run("j")
    bench.finish("j")
    assert [kind for kind, _ in bench.news()] == ["failed", "failed", "recovered"]


def test_failures_disable_a_job_until_someone_enables_it():
    bench = Bench(disable_after_failures=2)
    job = {"name": "j", "schedule": "R//PT1M", "retries": 0}
    bench.submit(job)
    for _ in range(2):
        bench.finish("j", "FAILED")
        bench.wait(MINUTE)
    bench.submit(job)
    assert [news for news, _ in bench.news()] == [NoticeKind.FAILED, NoticeKind.DISABLED]
    assert (bench.live("j"), bench.why("j")[0]) == ([], "disabled")
    with pytest.raises(NotNow):
        bench.run("j")
    bench.enable("j")
    assert bench.live("j")


def test_a_failure_does_not_enable_a_job_that_was_disabled_while_it_ran():
    bench = Bench()
    bench.submit({"name": "j", "schedule": "R//PT1M"})
    (run,) = bench.start()
    bench.disable("j")
    assert not run.stop
    bench.update(run, "FAILED")
    bench.wait(10 * MINUTE)
    assert not bench.live("j") and bench.s.jobs["j"].disabled


def test_a_kill_counts_for_nothing_and_touches_no_other_job():
    bench = Bench()
    bench.submit({"name": "j"}, {"name": "j2"}, {"name": "child", "parents": ["j"]})
    bench.start()
    bench.do(KillJob, "j")
    assert [run.job for run in bench.confirm_kills()] == ["j"]
    assert (bench.outcomes("j"), bench.live("j"), bench.live("child")) == (["killed"], [], [])
    assert bench.status("j").error_count == 0 and not bench.notices


def test_an_idempotency_key_gives_the_same_run_even_after_a_restart():
    bench = Bench()
    bench.submit({"name": "j", "schedule": ON_DEMAND, "concurrent": True})
    first = bench.run("j", key="k")
    bench.finish("j")
    bench.restart()
    assert bench.run("j", key="k").id == first.id
    assert bench.run("j", key="other").id != first.id


@pytest.mark.parametrize("early", [False, True])
def test_an_async_job_counts_when_it_reports_and_only_once(early):
    bench = Bench()
    bench.submit({"name": "j", "async": True}, {"name": "child", "parents": ["j"]})
    (run,) = bench.start()
    if not early:
        bench.update(run, "FINISHED")
    assert not bench.live("child")
    for _ in range(2):
        bench.do(requests.report, run.id, 0)
    bench.update(run, "FINISHED")
    assert (bench.outcomes("j"), bench.status("j").success_count) == (["succeeded"], 1)
    assert bench.phases("child") == ["queued"]


def test_a_retry_after_a_reported_failure_waits_for_the_task_to_end():
    bench = Bench(failure_retry=1)
    bench.submit({"name": "j", "async": True})
    (run,) = bench.start()
    bench.do(requests.report, run.id, 7)
    bench.wait(10)
    assert bench.phases("j") == ["running", "blocked"]
    bench.update(run, "FINISHED")
    assert (bench.outcomes("j"), bench.phases("j")) == (["failed"], ["queued"])


@pytest.mark.parametrize(("last", "counts"), [("FINISHED", (1, 0)), ("FAILED", (0, 1))])
def test_a_sysbatch_round_counts_once_when_every_agent_is_done(last, counts):
    bench = Bench(agents=["a", "b", "c"])
    bench.submit({"name": "j", "type": "sysbatch", "retries": 0})
    first, *rest = bench.start()
    assert {run.hostname for run in (first, *rest)} == {"a", "b", "c"}
    bench.update(first, last)
    bench.restart()
    for run in rest:
        assert bench.status("j").success_count == bench.status("j").error_count == 0
        bench.update(run, "FINISHED")
    assert (bench.status("j").success_count, bench.status("j").error_count) == counts


@pytest.mark.parametrize("changed", ["job", "agent"])
def test_a_sysbatch_round_does_not_wait_for_an_agent_that_no_longer_suits(changed):
    bench = Bench(agents=[agent("a", rack="r1"), agent("b", rack="r2")])
    job = {"name": "j", "type": "sysbatch", "constraints": [["rack", "LIKE", "r."]]}
    bench.submit(job)
    if changed == "job":
        bench.submit({**job, "constraints": [["rack", "EQUALS", "r1"]]})
    else:
        bench.add(agent("b"))
        bench.wait(15 * MINUTE)
    bench.finish("j")
    assert (bench.live("j"), bench.status("j").success_count) == ([], 1)


@pytest.mark.parametrize(
    ("action", "failed_first", "counts"),
    [
        (lambda s: KillJob(s, "j", waiting_too=True), False, (0, 0)),
        (lambda s: versions.set_disabled(s, s.jobs["j"], True), False, (0, 0)),
        (lambda s: eligibility.make_ineligible(s, "b"), False, (1, 0)),
        (lambda s: eligibility.make_ineligible(s, "b"), True, (0, 1)),
    ],
)
def test_a_sysbatch_round_that_is_cut_short(action, failed_first, counts):
    bench = Bench(agents="ab")
    bench.submit({"name": "j", "type": "sysbatch"})
    bench.update(*bench.start("a"), "FINISHED")
    if failed_first:
        bench.update(*bench.start("b"), "FAILED")
    bench.do(action)
    assert (bench.status("j").success_count, bench.status("j").error_count) == counts


def test_runs_that_are_already_queued_obey_a_new_overlap():
    bench = Bench()
    bench.submit({"name": "j", "concurrent": True})
    bench.run("j")
    bench.run("j")
    bench.submit({"name": "j"})
    for _ in range(3):
        bench.finish("j")
    assert bench.outcomes("j") == ["succeeded"] * 3


def test_a_failure_that_is_not_retried_since_the_job_is_disabled_still_counts():
    bench = Bench()
    bench.submit({"name": "j"})
    (run,) = bench.start()
    bench.disable("j")
    bench.update(run, "FAILED")
    assert (bench.status("j").error_count, bench.news()) == (1, [("failed", "j")])


def test_a_sysbatch_run_that_fails_on_an_agent_out_of_use_fails_its_round_at_once():
    bench = Bench()
    bench.submit({"name": "j", "type": "sysbatch"})
    (run,) = bench.start()
    bench.do(eligibility.make_ineligible, "a")
    bench.update(run, "FAILED")
    assert (bench.live("j"), bench.status("j").error_count) == ([], 1)


def test_a_run_that_is_beyond_a_lowered_number_of_retries_gets_no_more():
    bench = Bench()
    bench.submit({"name": "j", "retries": 5})
    bench.finish("j", "FAILED")
    bench.submit({"name": "j", "retries": 0})
    bench.wait(MINUTE)
    bench.finish("j", "FAILED")
    assert (bench.live("j"), bench.status("j").error_count) == ([], 1)


def test_a_run_that_got_stuck_on_one_agent_may_try_another():
    bench = Bench("ab", launch_timeout=MINUTE)
    bench.submit({"name": "j"})
    bench.offer("a")
    bench.wait(MINUTE)
    assert bench.confirm_kills()
    bench.wait(MINUTE)
    assert bench.offer("b")


def test_a_run_is_queued_at_once_however_often_it_is_interrupted():
    bench = Bench()
    bench.submit({"name": "j"})
    for _ in range(4):
        bench.finish("j", "KILLED", reason="REASON_AGENT_DRAINING")
        assert bench.phases("j") == ["queued"]
