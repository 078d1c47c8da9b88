import pytest

from kairos.core.agents import eligibility
from kairos.core.commands.service_commands import CancelRollout, Scale
from kairos.core.ports import events as ev
from kairos.core.ports.calls import Kill
from kairos.core.ports.notices import NoticeKind
from kairos.core.queries import status
from kairos.model.resources import Size
from tests.support.bench import agent
from tests.support.cluster import WEB, Cluster, W

DAEMON = {**W, "type": "system"}
BIG = Size.of(cpus=4, mem=1_000_000, disk=10_000)


@pytest.mark.parametrize("count", [1, 4])
def test_start_first_never_has_fewer_serving_than_are_wanted(count):
    c = Cluster({**WEB, "instances": count})
    c.edit(command="two")
    assert c.finish_rollout() == "done"
    assert (c.lowest, c.highest, c.commands()) == (count, count + 1, {"two": count})
    assert (c.rollout.replaced, c.rollout.total, c.condition) == (count, count, "healthy")


def test_stop_first_takes_one_batch_down_at_a_time_and_pauses_between():
    c = Cluster({**W, "instances": 4, "update": {"batchSize": "50%", "batchWait": "1m"}})
    c.edit(command="two")
    c.until(lambda: c.rollout.replaced == 2)
    c.run_for(30_000)
    c.restart()
    c.run_for(29_000)
    assert c.commands() == {"good": 2, "two": 2} and len(c.serving()) == 4
    assert (c.finish_rollout(), c.lowest, c.highest) == ("done", 2, 4)


def test_a_task_leaves_the_endpoints_before_it_is_signalled_even_across_a_restart():
    c = Cluster(WEB)
    c.disable("w")
    assert not c.serving()
    c.wait(1_999)
    c.restart()
    c.wait(1_999)
    assert not c.sent(Kill)
    c.wait(1)
    assert c.sent(Kill)


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize(
    ("change", "phase", "said"),
    [
        ({"command": "crash"}, "failed", "status 1"),
        ({"command": "late"}, "failed", "status 1"),
        ({"command": "sick", "update": {"timeout": "20s"}}, "failed", "not healthy within 20s"),
        ({"mem": 999_999}, "blocked", "big enough"),
    ],
)
def test_a_bad_version_costs_start_first_no_task(count, change, phase, said):
    c = Cluster({**WEB, "instances": count})
    c.edit(**change)
    assert c.finish_rollout() == phase and said in c.rollout.message
    assert (c.lowest, c.ids(), c.rollout.replaced) == (count, c.before, 0)
    assert c.activity == c.condition == "degraded"
    assert c.news() == [(NoticeKind.ROLLOUT_FAILED, "w")]


def test_an_old_task_that_stumbles_is_kept_until_the_new_one_is_steady():
    c = Cluster(WEB)
    (old,) = c.serving()
    c.edit(command="late")
    c.until(lambda: len(c.serving()) == 2)
    for healthy in (False, True):
        c.update(old, "RUNNING", healthy=healthy)
    assert (c.finish_rollout(), c.serving()) == ("failed", [old])


def test_a_failed_rollout_takes_its_instances_back_in_batches():
    c = Cluster({**WEB, "instances": 4})
    c.edit(command="two")
    c.until(lambda: c.rollout.replaced == 3)
    c.update(next(run for run in c.serving() if run.version == 2), "FAILED")
    c.restart()
    c.run_for(60_000)
    assert (c.rollout.phase, c.commands(), c.lowest) == ("failed", {"good": 4}, 3)


def test_without_revert_the_updated_instances_keep_the_new_version():
    c = Cluster({**W, "instances": 3, "update": {"revert": False}})
    c.edit(command="late")
    assert c.finish_rollout() == "failed"
    c.update(c.instance("w", "2"), "FAILED")
    assert c.commands() == {"good": 2, "late": 1}


@pytest.mark.parametrize("change", [{"mem": 999_999}, {"command": "crash"}])
def test_until_a_version_succeeds_every_new_run_gets_the_stable_one(change):
    c = Cluster({**W, "instances": 3})
    c.edit(**change)
    c.finish_rollout()
    for edit in range(12):
        c.edit(**change, description=str(edit))
    c.restart()
    c.update(c.serving()[0], "FAILED")
    c.do(Scale, "w", 5)
    c.do(eligibility.drain, "a")
    c.run_for(60_000)
    assert [(run.version, run.hostname) for run in c.serving()] == [(1, "b")] * 5


def test_a_blocked_version_is_tried_again_when_an_agent_that_fits_comes():
    c = Cluster(W)
    c.edit(mem=999_999)
    c.restart()
    c.add(agent("c"))
    assert c.rollout.phase == "blocked"
    c.add(agent("big", BIG))
    assert (c.finish_rollout(), c.hosts(), c.activity) == ("done", {"big": 1}, "running")


def test_stop_first_stops_nothing_for_a_version_that_the_busy_agents_have_no_room_for():
    c = Cluster({**W, "instances": 2, "cpus": 2, "update": {"timeout": "20s"}}, "a")
    c.edit(cpus=3)
    assert (c.finish_rollout(), c.ids()) == ("blocked", c.before)
    assert "room" in c.rollout.message


def test_going_back_to_the_stable_version_restarts_nothing_and_succeeds():
    c = Cluster({**W, "instances": 3})
    c.edit(command="crash")
    c.finish_rollout()
    c.mark()
    c.edit()
    assert (c.finish_rollout(), c.ids(), c.condition) == ("done", c.before, "healthy")
    assert status.verdict(c.job) == "success" and not any(map(c.job.outdated, c.live("w")))


@pytest.mark.parametrize("ending", ["failed", "cancelled"])
def test_the_same_file_tries_again(ending):
    c = Cluster({**WEB, "instances": 2})
    c.edit(command="two")
    c.tick()
    if ending == "failed":
        c.update(c.live("w")[-1], "FAILED")
    else:
        c.do(CancelRollout, "w")
    assert (c.finish_rollout(), c.activity, c.commands()) == (ending, "degraded", {"good": 2})
    assert c.edit(command="two").change == "updated"
    assert (c.finish_rollout(), c.activity, c.commands()) == ("done", "running", {"two": 2})
    assert c.edit(command="two").change == "unchanged"


def test_scaling_down_after_a_bad_version_keeps_the_working_task():
    c = Cluster({**W, "instances": 2})
    c.edit(command="crash")
    c.until(lambda: c.rollout.phase == "failed")
    working = c.instance("w", "1")
    c.edit(command="crash", instances=1)
    c.run_for(20_000)
    assert c.live("w") == c.serving() == [working]


@pytest.mark.parametrize("job", [{**W, "instances": 3}, DAEMON])
def test_bad_versions_in_a_row_take_down_only_one_batch(job):
    c = Cluster({**job, "update": {"revert": False}}, "abc")
    for number in range(3):
        c.edit(command=f"crash {number}")
        assert c.finish_rollout() == "failed"
        c.restart()
    c.edit(command="two")
    assert (c.finish_rollout(), c.rollout.replaced, c.lowest) == ("done", 3, 2)
    assert c.commands() == {"two": 3}


def test_stop_first_waits_while_another_instance_is_down():
    c = Cluster({**W, "instances": 3})
    c.edit(command="two")
    c.until(lambda: c.rollout.replaced == 1)
    c.update(silent := c.instance("w", "0"), "UNREACHABLE", by_agent=False)
    c.run_for(60_000)
    assert c.commands() == {"good": 1, "two": 2} and c.rollout.phase == "running"
    c.update(silent, "RUNNING")
    assert c.finish_rollout() == "done"


def test_an_updated_task_that_is_lost_is_counted_once():
    c = Cluster({**W, "instances": 3})
    c.edit(command="two")
    c.until(lambda: c.rollout.replaced == 1)
    c.update(c.instance("w", "0"), "GONE", by_agent=False)
    assert (c.finish_rollout(), c.rollout.replaced, c.commands()) == ("done", 3, {"two": 3})


def test_the_clock_stops_while_the_master_is_away():
    c = Cluster({**W, "instances": 2})
    c.edit(command="two")
    c.tell(ev.Disconnected("away"))
    c.wait(360_000)
    c.tell(ev.Subscribed("framework", "master"), ev.Inventory([*c.agents.values()], [], whole=True))
    c.update(c.instance("w", "1"), "RUNNING", by_agent=False)
    assert (c.finish_rollout(), c.rollout.replaced) == ("done", 2)


@pytest.mark.parametrize("job", [{"cpus": 4}, {"constraints": [["hostname", "UNIQUE"]]}])
def test_with_no_room_for_an_extra_task_it_stops_first_and_says_so(job):
    c = Cluster({**WEB, "instances": 2, **job})
    c.edit(command="two")
    assert (c.finish_rollout(), c.lowest, c.highest) == ("done", 1, 2)
    assert "stop-first" in c.rollout.message


def test_it_falls_back_only_after_a_wait_where_others_may_hold_the_room():
    c = Cluster({**WEB, "cpus": 4})
    c.refused = set(c.agents) - set(c.hosts())
    c.edit(command="two")
    c.run_for(29_000)
    assert c.lowest == 1
    assert c.finish_rollout() == "done" and "stop-first" in c.rollout.message


def test_a_new_version_cures_a_crash_loop_at_once_and_says_so():
    c = Cluster({**W, "instances": 20, "command": "crash"})
    assert (c.activity, c.condition) == ("crash-looping", "failing")
    c.edit(command="two")
    c.run_for(7_000)
    assert (c.rollout.phase, status.verdict(c.job)) == ("done", "success")
    assert [kind for kind, _ in c.news()] == [NoticeKind.CRASH_LOOPING, NoticeKind.RECOVERED]


def test_a_job_that_is_disabled_during_an_update_comes_back_new():
    c = Cluster({**W, "instances": 2})
    c.edit(command="two")
    c.disable("w")
    c.enable("w")
    c.run_for(10_000)
    assert (c.commands(), c.condition) == ({"two": 2}, "healthy")


def test_an_agent_that_joins_after_a_failed_update_gets_the_stable_version():
    c = Cluster(DAEMON)
    c.edit(command="crash")
    assert c.finish_rollout() == "failed"
    c.add(agent("c"))
    c.run_for(5_000)
    assert c.commands() == {"good": 3} and len(c.serving()) == 3


def test_a_typo_in_a_system_jobs_constraints_stops_nothing_and_a_real_change_does():
    c = Cluster(DAEMON, [agent("a", role="db"), agent("b")])
    c.edit(constraints=[["role", "EQUALS", "bd"]])
    assert (c.finish_rollout(), c.ids()) == ("blocked", c.before)
    c.edit(constraints=[["role", "EQUALS", "db"]])
    assert (c.finish_rollout(), c.hosts()) == ("done", {"a": 1})
    c.edit()
    assert (c.finish_rollout(), c.hosts()) == ("done", {"a": 1, "b": 1})


def test_a_system_job_is_not_done_while_an_agent_is_too_small_for_it():
    c = Cluster(DAEMON, [agent("a"), agent("big", BIG)])
    c.edit(mem=999_999)
    assert (c.finish_rollout(), c.rollout.replaced, c.rollout.skipped) == ("blocked", 1, 1)
    assert len(c.serving()) == 2


def test_a_system_task_on_an_unreachable_agent_is_skipped_and_updated_on_its_return():
    c = Cluster(DAEMON)
    c.update(silent := c.instance("w", "a"), "UNREACHABLE", by_agent=False)
    c.edit(command="two")
    assert (c.finish_rollout(), c.rollout.skipped, c.condition) == ("done", 1, "healthy")
    c.update(silent, "RUNNING")
    assert (c.finish_rollout(), c.commands()) == ("done", {"two": 2})


def test_a_first_deploy_is_judged_too():
    for command, condition in ("good", "healthy"), ("sick", "starting"), ("crash", "failing"):
        c = Cluster({**WEB, "command": command})
        assert c.condition == condition
    c = Cluster({**WEB, "command": "sick", "update": {"timeout": "9s"}})
    assert c.condition == "failing"
    assert Cluster({**WEB, "mem": 999_999}).condition == "failing"


def test_a_task_that_fails_its_check_shows_as_unhealthy():
    c = Cluster(WEB)
    c.update(*c.live("w"), "RUNNING", healthy=False)
    assert (c.activity, c.why("w"), c.serving()) == ("unhealthy", ["unhealthy"], [])


def test_a_blocked_version_gets_its_turn_with_an_agent_that_fits_though_no_task_is_left():
    c = Cluster(W)
    c.edit(mem=999_999)
    c.do(Scale, "w", 0)
    c.confirm_kills()
    c.add(agent("big", BIG))
    assert c.rollout.phase == "done"
    c.do(Scale, "w", 1)
    assert [(run.version, run.hostname) for run in c.start()] == [(2, "big")]
