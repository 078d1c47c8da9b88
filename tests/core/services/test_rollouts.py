import pytest

from kairos.core.agents import eligibility
from kairos.core.commands.job_commands import SetDisabled
from kairos.core.ports import events as ev
from kairos.core.ports.calls import Kill
from kairos.core.ports.notices import NoticeKind
from kairos.core.scheduler import Scheduler
from kairos.core.services import rollouts
from kairos.core.services.rollouts import Rollouts
from kairos.model.errors import NotNow
from tests.support.bench import Bench


def started(agents="ab", **job):
    bench = Bench(agents=agents)
    bench.submit({"name": "j", **job})
    bench.start()
    return bench


def rollout(bench):
    return bench.s.of(Rollouts).rows["j"]


def versions(bench):
    return sorted(run.version for run in bench.live("j"))


def test_an_update_goes_in_batches_and_waits_for_health():
    job = {"type": "service", "instances": 4, "healthCheck": {"command": "true"}}
    job["update"] = {"batchSize": "50%", "batchWait": "10s"}
    bench = started(**job)
    bench.submit({"name": "j", "command": "v2", **job})
    for done in (2, 4):
        assert len(bench.confirm_kills()) == 2
        fresh = bench.start()
        bench.wait(60_000)
        assert not bench.confirm_kills()
        for run in fresh:
            bench.update(run, "RUNNING", healthy=True)
        bench.wait(5_000)
        assert rollout(bench).replaced == done and not bench.confirm_kills()
        bench.wait(10_000)
    assert (rollout(bench).phase, versions(bench)) == ("done", [2] * 4)


def test_a_bad_version_stops_the_update_and_the_next_one_reaches_all_seven_agents():
    bench = started("abcdefg", type="system")
    bench.submit({"name": "j", "type": "system", "command": "bad"})
    bench.confirm_kills()
    bench.update(*bench.start(), "FAILED", message="Command exited with status 1")
    assert rollout(bench).phase == "failed" and "status 1" in rollout(bench).message
    assert (NoticeKind.ROLLOUT_FAILED, "j") in bench.news()

    bench.update(bench.instance("j", "g"), "FAILED")
    bench.wait(60_000)
    bench.start()
    assert versions(bench) == [1] * 6 + [2]

    bench.submit({"name": "j", "type": "system", "command": "good"})
    progress = []
    while bench.confirm_kills():
        bench.start()
        bench.wait(5_000)
        progress.append(rollout(bench).replaced)
    assert progress == [1, 2, 3, 4, 5, 6, 7]
    assert (rollout(bench).phase, versions(bench)) == ("done", [3] * 7)


def test_an_update_that_could_not_be_placed_stops_nothing():
    bench = started(type="service")
    bench.submit({"name": "j", "type": "service", "cpus": 99})
    assert not bench.sent(Kill) and rollout(bench).skipped == 1


@pytest.mark.parametrize("kind", ["service", "batch", "system", "sysbatch"])
def test_a_restart_brings_each_task_back_on_its_own_agent(kind):
    bench = started(type=kind)
    before = {run.hostname for run in bench.live("j")}
    bench.do(rollouts.restart, "j", size="100%")
    bench.confirm_kills()
    assert {run.hostname for run in bench.start("b", "a")} == before
    assert (rollout(bench).phase, rollout(bench).replaced) == ("done", len(before))
    assert bench.status("j").error_count == 0


@pytest.mark.parametrize(("kind", "host"), [("service", "b"), ("batch", "b"), ("system", "a")])
def test_rescheduling_replaces_and_survives_a_restart_of_kairos(kind, host):
    bench = started(type=kind)
    bench.do(rollouts.restart, "j", reschedule=True)
    bench.restart(after=3_600_000)
    bench.confirm_kills()
    assert [run.hostname for run in bench.start("b", "a")] == [host]
    bench.confirm_kills()
    bench.start()
    assert rollout(bench).phase == "done"


def test_rescheduling_sysbatch_is_refused_before_anything_stops():
    bench = started(type="sysbatch")
    with pytest.raises(NotNow, match="sysbatch"):
        bench.do(rollouts.restart, "j", reschedule=True)
    assert not bench.sent(Kill)


def test_a_task_that_could_not_come_back_is_skipped_and_reported():
    bench = started("a", type="system")
    bench.do(eligibility.make_ineligible, "a")
    done = bench.do(rollouts.restart, "j", reschedule=True)
    assert (done.phase, done.notes) == ("done", ("a: the agent is ineligible",))
    assert not bench.sent(Kill)


def test_a_rollout_ends_at_its_deadline_and_frees_the_task_from_its_agent():
    bench = started(type="service", instances=2)
    bench.do(rollouts.restart, "j", timeout=30_000)
    bench.confirm_kills()
    assert not bench.offer("b")
    bench.wait(30_000)
    assert rollout(bench).phase == "failed"
    assert bench.offer("b") and not bench.confirm_kills()


def test_a_cancelled_rollout_stops_no_more_tasks():
    bench = started(type="service", instances=3)
    bench.do(rollouts.restart, "j")
    with pytest.raises(NotNow):
        bench.do(rollouts.restart, "j")
    bench.do(rollouts.cancel, "j")
    assert len(bench.confirm_kills()) == len(bench.start()) == 1
    assert not bench.confirm_kills()


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("kind", ["service", "system", "sysbatch"])
def test_a_task_that_ends_before_the_agents_are_listed_is_still_awaited(kind, closed):
    bench = started(type=kind)
    bench.do(rollouts.restart, "j")
    bench.core = Scheduler(bench.policy)
    bench.core.load(dict(bench.stored), bench.now)
    bench.tell(ev.Subscribed("framework", "master"), *[ev.InventoryClosed("403")] * closed)
    (old,) = bench.confirm_kills()
    assert not bench.confirm_kills() and rollout(bench).replaced == 0
    assert [run.hostname for run in bench.start("b", "a")] == [old.hostname]


@pytest.mark.parametrize("kind", ["service", "batch"])
def test_a_restart_that_is_over_ties_no_task_to_its_agent(kind):
    bench = started(type=kind)
    bench.do(rollouts.restart, "j")
    bench.do(rollouts.cancel, "j")
    bench.confirm_kills()
    assert bench.offer("b")


@pytest.mark.parametrize("kind", ["service", "batch"])
def test_a_stale_offer_does_not_move_a_restarted_task(kind):
    bench = started(type=kind)
    bench.do(rollouts.restart, "j")
    bench.confirm_kills()
    bench.update(*bench.offer("a"), "DROPPED", by_agent=False)
    assert [run.hostname for run in bench.start("b", "a")] == ["a"]


def test_an_update_goes_on_when_an_updated_task_is_lost_with_its_agent():
    bench = started(type="service", instances=2)
    bench.submit({"name": "j", "type": "service", "instances": 2, "command": "v2"})
    bench.confirm_kills()
    (first,) = bench.start()
    bench.wait(5_000)
    bench.update(first, "GONE", by_agent=False)
    bench.confirm_kills()
    bench.start()
    bench.wait(5_000)
    assert (rollout(bench).phase, versions(bench)) == ("done", [2, 2])


def test_a_job_that_is_disabled_and_enabled_during_an_update_comes_back_new():
    bench = started(type="service", instances=2)
    bench.submit({"name": "j", "type": "service", "instances": 2, "command": "v2"})
    for disabled in (True, False):
        bench.do(SetDisabled, "j", disabled)
    bench.confirm_kills()
    assert not any(map(bench.s.jobs["j"].outdated, bench.start()))


def test_an_old_instance_that_was_backing_off_during_a_restart_is_updated_too():
    job = {"type": "service", "instances": 2}
    bench = started(**job)
    bench.submit({"name": "j", "command": "v2", **job})
    bench.do(rollouts.cancel, "j")
    bench.confirm_kills()
    bench.start()
    bench.update(bench.instance("j", "1"), "FAILED")
    bench.do(rollouts.restart, "j")
    for _ in range(3):
        bench.confirm_kills()
        bench.start()
        bench.wait(5_000)
    assert versions(bench) == [2, 2]


def test_a_restart_spares_the_rest_once_failures_have_disabled_the_job():
    bench = Bench(disable_after_failures=1)
    bench.submit({"name": "j", "concurrent": True, "retries": 0})
    bench.run("j")
    bench.run("j")
    _, second, third = bench.start()
    bench.do(rollouts.restart, "j")
    bench.update(third, "FAILED")
    bench.confirm_kills()
    assert not second.stop and rollout(bench).notes == ("a: the job is disabled",)


@pytest.mark.parametrize("retrying", [False, True])
@pytest.mark.parametrize("job", [{"type": "service", "instances": 3}, {"type": "system"}])
def test_bad_versions_in_a_row_take_down_only_one_batch(job, retrying):
    bench = started("abc", **job)
    for version in range(3):
        bench.submit({"name": "j", "command": f"bad {version}", **job})
        bench.confirm_kills()
        (canary,) = bench.start()
        bench.update(canary, "FAILED")
        if retrying:
            bench.wait(1_000)
            bench.start()
        bench.restart()
    assert versions(bench) == [1, 1, 4]
    bench.submit({"name": "j", "command": "good", **job})
    assert rollout(bench).total == 3
    for _ in range(3):
        bench.confirm_kills()
        bench.start()
        bench.wait(5_000)
    assert (rollout(bench).phase, rollout(bench).replaced, versions(bench)) == ("done", 3, [5] * 3)


def test_a_system_task_whose_agent_drops_out_during_its_batch_is_not_called_replaced():
    bench = started(type="system")
    bench.do(rollouts.restart, "j", size="2")
    bench.confirm_kills()
    bench.do(eligibility.make_ineligible, "a")
    bench.restart()
    bench.start()
    done = rollout(bench)
    assert (done.phase, done.replaced, done.notes) == (
        "done",
        1,
        ("a: the agent dropped out meanwhile",),
    )
