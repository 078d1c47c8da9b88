import pytest

from kairos.core.agents import eligibility
from kairos.core.commands.agent_commands import Drain, SetEligibility
from kairos.core.commands.service_commands import CancelRollout, Restart
from kairos.core.ports import events as ev
from kairos.core.ports.calls import Kill
from kairos.core.scheduler import Scheduler
from kairos.model.errors import NotNow
from kairos.model.run import Phase
from kairos.model.time.durations import HOUR
from tests.support.cluster import FIRST, WEB, Cluster, W, serving, stopping


@pytest.mark.parametrize("kind", ["service", "batch", "system", "sysbatch"])
def test_a_restart_brings_each_task_back_on_its_own_agent(kind):
    c = Cluster({**W, "type": kind})
    hosts = c.hosts()
    c.do(Restart, "w", size="100%")
    c.confirm_kills()
    c.start("b", "a")
    assert (c.finish_rollout(), c.rollout.replaced, c.hosts()) == ("done", len(hosts), hosts)
    assert not c.ids() & c.before and c.status("w").error_count == 0


@pytest.mark.parametrize(("kind", "host"), [("service", "b"), ("batch", "b"), ("system", "a")])
def test_rescheduling_replaces_and_survives_a_restart_of_kairos(kind, host):
    c = Cluster({**W, "type": kind})
    c.do(Restart, "w", reschedule=True)
    c.restart(after=3_600_000)
    c.confirm_kills()
    assert [run.hostname for run in c.start(host)] == [host]
    assert (c.finish_rollout(), c.rollout.replaced) == ("done", len(c.before))


def test_a_restart_keeps_the_jobs_order():
    c = Cluster({**WEB, "instances": 3})
    homes = {run.instance: run.hostname for run in c.live("w")}
    c.do(Restart, "w")
    assert (c.finish_rollout(), c.lowest, c.highest) == ("done", 3, 4)
    assert {run.instance: run.hostname for run in c.live("w")} == homes and not c.ids() & c.before


def test_a_restart_fails_at_the_first_task_that_does_not_last():
    c = Cluster({**W, "instances": 4})
    c.do(Restart, "w")
    c.until(lambda: set(c.serving()) - {run for run in c.live("w") if run.id in c.before})
    c.run_for(2_000)
    c.update(c.instance("w", "0"), "FAILED")
    assert (c.finish_rollout(), c.rollout.replaced, len(c.ids() & c.before)) == ("failed", 0, 3)
    assert c.activity == "running"


@pytest.mark.parametrize("job", [W, WEB])
@pytest.mark.parametrize("ticks", range(1, 40, 3))
def test_a_cancelled_restart_gives_the_true_count(job, ticks):
    c = Cluster({**job, "instances": 4})
    c.do(Restart, "w")
    with pytest.raises(NotNow):
        c.do(Restart, "w")
    c.run_for(ticks * 500)
    c.do(CancelRollout, "w")
    c.finish_rollout()
    assert (c.rollout.replaced, c.rollout.total, len(c.ids())) == (len(c.before - c.ids()), 4, 4)


@pytest.mark.parametrize("job", [W, WEB, {**W, "type": "system"}])
def test_the_count_is_true_though_kairos_restarts_all_the_time(job):
    c = Cluster(job if job["type"] == "system" else {**job, "instances": 4}, "abcd")
    c.do(Restart, "w")
    while c.rollout.phase == "running":
        assert c.rollout.total == 4
        c.restart()
        c.run_for(6_500)
    assert (c.rollout.phase, c.rollout.replaced, len(c.job.history)) == ("done", 4, 4)


def test_tasks_that_end_while_kairos_is_away_count_as_replaced():
    c = Cluster({**W, "instances": 4})
    c.do(Restart, "w")
    for run in c.live("w"):
        c.update(run, "GONE", by_agent=False)
    assert (c.finish_rollout(), c.rollout.replaced, c.rollout.total) == ("done", 4, 4)


def test_rescheduling_sysbatch_is_refused_before_anything_stops():
    c = Cluster({**W, "type": "sysbatch"})
    with pytest.raises(NotNow, match="sysbatch"):
        c.do(Restart, "w", reschedule=True)
    assert not c.sent(Kill)


def test_a_task_that_could_not_come_back_is_skipped_and_reported():
    c = Cluster({**W, "type": "system"}, "a")
    c.do(eligibility.make_ineligible, "a")
    done = c.do(Restart, "w", reschedule=True)
    assert (done.phase, done.notes) == ("done", ("a: the agent is ineligible",))
    assert not c.sent(Kill)


def test_a_restart_ends_at_its_deadline_and_frees_the_task_from_its_agent():
    c = Cluster({**W, "instances": 2})
    c.refused = {c.instance("w", "0").hostname}
    c.do(Restart, "w", timeout=30_000)
    c.run_for(29_000)
    assert len(c.serving()) == 1
    assert (c.finish_rollout(), len(c.serving()), len(c.ids() & c.before)) == ("blocked", 2, 1)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("kind", ["service", "system", "sysbatch"])
def test_a_task_that_ends_before_the_agents_are_listed_is_still_awaited(kind, closed):
    c = Cluster({**W, "type": kind})
    c.do(Restart, "w")
    c.core = Scheduler(c.policy)
    c.core.load(dict(c.stored), c.now)
    c.tell(ev.Subscribed("framework", "master"), *[ev.InventoryClosed("403")] * closed)
    (old,) = c.confirm_kills()
    assert not c.confirm_kills() and c.rollout.replaced == 0
    assert [run.hostname for run in c.start("b", "a")] == [old.hostname]


@pytest.mark.parametrize("kind", ["service", "batch"])
def test_a_restart_that_is_over_ties_no_task_to_its_agent(kind):
    c = Cluster({**W, "type": kind})
    c.do(Restart, "w")
    c.do(CancelRollout, "w")
    c.confirm_kills()
    assert c.offer("b")


@pytest.mark.parametrize("kind", ["service", "batch"])
def test_a_stale_offer_does_not_move_a_restarted_task(kind):
    c = Cluster({**W, "type": kind})
    c.do(Restart, "w")
    c.confirm_kills()
    c.update(*c.offer("a"), "DROPPED", by_agent=False)
    assert [run.hostname for run in c.start("b", "a")] == ["a"]


def test_a_restart_spares_the_rest_once_failures_have_disabled_the_job():
    c = Cluster(agents="a", disable_after_failures=1)
    c.submit({"name": "w", "concurrent": True, "retries": 0})
    c.run("w")
    c.run("w")
    _, second, third = c.start()
    c.do(Restart, "w")
    c.update(third, "FAILED")
    c.confirm_kills()
    assert not second.stop and c.rollout.notes == ("a: the job is disabled",)
    assert c.rollout.phase == "done"


def test_a_system_task_whose_agent_drops_out_during_its_batch_is_not_called_replaced():
    c = Cluster({**W, "type": "system"})
    c.do(Restart, "w", size="2")
    c.confirm_kills()
    c.do(eligibility.make_ineligible, "a")
    assert (c.finish_rollout(), c.rollout.replaced, c.rollout.total) == ("done", 1, 1)


def test_a_restart_in_place_does_not_count_on_room_elsewhere():
    c = serving(agents="ab", more={"cpus": 3}, **FIRST)
    (old,) = c.live("w")
    c.do(Restart, "w")
    assert old.stop and "fell back to stop-first" in old.message


@pytest.mark.parametrize(("drained", "stopped"), [(False, ["0"]), (True, [])])
def test_a_task_on_an_agent_never_seen_is_restarted_there_but_not_drained_to_nowhere(
    drained, stopped
):
    c = serving()
    c.core = Scheduler(c.policy)
    c.core.load(dict(c.stored), c.now)
    c.tell(ev.Subscribed("framework", "master"), ev.InventoryClosed("forbidden"))
    c.update(*c.live("w"), "RUNNING", by_agent=False)
    c.do(*((Drain, "a") if drained else (Restart, "w")))
    assert stopping(c) == stopped


def test_a_restart_that_is_over_leaves_the_waiting_run_free_to_go_anywhere():
    c = serving(agents="ab")
    (old,) = c.live("w")
    c.do(Restart, "w")
    c.confirm_kills()
    assert [run.pin for run in c.live("w")] == [old.agent_id]
    c.do(CancelRollout, "w")
    assert [run.pin for run in c.live("w")] == [""]


def test_a_rescheduling_that_has_to_skip_a_task_blames_no_version():
    c = serving()
    c.do(SetEligibility, "a", False)
    c.do(Restart, "w", reschedule=True)
    assert (c.rollout.phase, c.rollout.skipped) == ("done", 1)


def test_a_rescheduling_starts_its_extra_task_wherever_there_is_room():
    c = serving(agents="ab", more={"cpus": 3}, **FIRST)
    c.do(Restart, "w", reschedule=True)
    assert [run.pin for run in c.live("w")] == ["", ""] and not stopping(c)


@pytest.mark.parametrize("kairos_restarts", [False, True])
@pytest.mark.parametrize("kind", ["service", "batch", "system"])
def test_a_restart_spares_a_task_that_was_launched_after_it_began(kind, kairos_restarts):
    c = Cluster()
    c.file = {**W, "type": kind, "cpus": 3} | ({} if kind == "system" else {"instances": 2})
    c.refused = {"b"}
    c.edit()
    c.run_for(10_000)
    (old,), (waiting,) = c.live("w", Phase.RUNNING), c.live("w", Phase.QUEUED)
    c.do(Restart, "w")
    assert c.start("b") == [waiting]
    if kairos_restarts:
        c.restart()
    c.refused = set()
    assert (c.finish_rollout(), c.rollout.replaced, c.rollout.total) == ("done", 1, 1)
    assert waiting.id in c.ids() and old.id not in c.ids()


@pytest.mark.parametrize("by", [0, -HOUR])
@pytest.mark.parametrize("kind", ["service", "batch"])
def test_a_run_that_was_waiting_is_spared_though_its_launch_has_no_later_time(kind, by):
    c = Cluster()
    c.submit({**W, "type": kind, "cpus": 3, "instances": 2})
    c.wait(10)
    (old,), (waiting,) = c.start("a"), c.live("w", Phase.QUEUED)
    c.do(Restart, "w")
    c.now += by
    c.tell(ev.ClockJumped(by))
    assert c.start("b") == [waiting] and waiting.launched <= old.launched
    assert (c.finish_rollout(), c.rollout.replaced, c.rollout.total) == ("done", 1, 1)
    assert waiting.id in c.ids() and old.id not in c.ids()


@pytest.mark.parametrize("by", [-HOUR, HOUR])
@pytest.mark.parametrize("when", ["while away", "before", "during"])
def test_a_restart_takes_every_task_whatever_the_clock_does(when, by):
    c = serving(2)
    before = c.ids()
    if when == "during":
        c.do(Restart, "w")
    if when == "while away":
        c.restart(after=by)
    else:
        c.now += by
        c.tell(ev.ClockJumped(by))
    if when != "during":
        c.do(Restart, "w", size="2")
    c.until(lambda: not c.ids() & before, 60_000)


def test_a_batch_run_is_restarted_though_another_waits_for_room():
    c = serving(2, more={"type": "batch", "cpus": 3})
    (running,) = c.live("w", Phase.RUNNING)
    c.do(Restart, "w")
    assert c.confirm_kills() == [running]


def test_a_rescheduled_batch_run_comes_back_though_its_agent_no_longer_suits_the_job():
    c = serving(agents="ab", more={"type": "batch", "constraints": [["hostname", "EQUALS", "a"]]})
    c.edit(constraints=[["hostname", "EQUALS", "b"]])
    c.do(Restart, "w", reschedule=True)
    c.confirm_kills()
    assert [run.hostname for run in c.start()] == ["b"]
