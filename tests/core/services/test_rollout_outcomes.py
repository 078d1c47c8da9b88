"""Which instances a rollout takes, what it counts, and what it leaves behind."""

import pytest

from kairos.core.commands.agent_commands import Drain, SetEligibility
from kairos.core.commands.job_commands import Delete
from kairos.core.commands.service_commands import CancelRollout, Restart, Scale
from kairos.core.ports import events as ev
from kairos.core.queries import services, status
from kairos.model.errors import NotNow
from kairos.model.resources import Size
from tests.support.bench import ON_DEMAND, agent
from tests.support.cluster import CHECKED, FIRST, Cluster, W, serving, stopping


def replace(c):
    c.confirm_kills()
    new = c.start()
    c.wait(5_000)
    return new


def said(c):
    return ": ".join(services.summary(c.s, services.of(c.s, c.job)))


@pytest.mark.parametrize(
    ("update", "steps", "replaced"),
    [
        ({}, [], 0),
        ({}, ["confirm_kills"], 0),
        ({}, ["confirm_kills", "offer"], 1),
        (FIRST, [], 0),
        (FIRST, ["start"], 0),
        (FIRST, ["start", 5_000], 1),
    ],
)
def test_a_cancelled_update_counts_an_instance_only_if_it_stays_updated(update, steps, replaced):
    c = serving(2, **update)
    c.edit(command="two")
    for step in steps:
        c.wait(step) if isinstance(step, int) else getattr(c, step)()
    rollout = c.do(CancelRollout, "w")
    assert (rollout.phase, rollout.replaced, rollout.total) == ("cancelled", replaced, 2)
    c.run_for(3_000)
    assert (c.commands()["two"], len(c.serving())) == (replaced, 2)
    assert not c.news()
    assert said(c) == (
        "degraded: The rollout of version 2 was cancelled. An operator cancelled it. "
        "Replacements run version 1."
    )


def test_there_is_nothing_to_cancel_without_a_rollout_nor_to_restart_in_a_disabled_job():
    c = serving()
    with pytest.raises(NotNow, match="no rollout under way"):
        c.do(CancelRollout, "w")
    c.disable("w")
    with pytest.raises(NotNow, match="would not come back"):
        c.do(Restart, "w")


@pytest.mark.parametrize(
    ("change", "ending"),
    [
        ({"description": "new"}, ("running", "")),
        ({"command": "two"}, ("cancelled", "A newer version took over.")),
        ({"disabled": True}, ("cancelled", "The job was disabled.")),
    ],
)
def test_only_a_new_task_or_disabling_cancels_a_restart(change, ending):
    c = serving()
    restart = c.do(Restart, "w")
    c.edit(**change)
    assert (restart.phase, restart.message) == ending


def test_trying_an_update_again_takes_over_from_a_restart_and_says_so():
    c = serving(2)
    c.edit(command="two")
    c.do(CancelRollout, "w")
    replace(c)
    assert c.edit(command="two", instances=3).warnings == ()
    assert c.rollout.phase == "cancelled"
    restart = c.do(Restart, "w")
    plan = c.edit(command="two", instances=3, update={"timeout": "9m"})
    assert plan.warnings == ("Its last rollout did not succeed, so this tries it again.",)
    assert (restart.message, c.rollout.kind) == ("An update took over.", "update")


@pytest.mark.parametrize("kind", ["update", "restart"])
@pytest.mark.parametrize(
    ("instance", "state", "phase"),
    [("0", "FAILED", "failed"), ("0", "GONE", "running"), ("2", "FAILED", "running")],
)
def test_only_the_failure_of_a_new_task_fails_a_rollout(kind, instance, state, phase):
    c = serving(3)
    c.edit(command="two") if kind == "update" else c.do(Restart, "w")
    replace(c)
    c.update(c.instance("w", instance), state, message="Oops")
    assert c.rollout.phase == phase
    assert c.rollout.message == ("A replacement failed on a: Oops" if phase == "failed" else "")


def test_a_restarted_batch_run_that_is_back_may_fail_or_finish_and_stays_counted():
    c = serving(3, more={"type": "batch", "retries": 0})
    c.do(Restart, "w")
    for state in ("FAILED", "FINISHED"):
        c.confirm_kills()
        c.update(*c.start(), state)
        c.restart()
    assert (c.rollout.phase, c.rollout.replaced, c.rollout.total) == ("running", 2, 3)
    replace(c)
    assert (c.rollout.phase, c.rollout.replaced, c.rollout.total) == ("done", 3, 3)


@pytest.mark.parametrize(("sick", "first"), [("", "01"), ("3", "03"), ("123", "123")])
def test_failing_instances_go_first_and_all_at_once(sick, first):
    c = serving(4, more=CHECKED, batchSize=2)
    for instance in sick:
        c.update(c.instance("w", instance), "RUNNING", healthy=False)
    c.edit(command="two")
    assert stopping(c) == list(first)


def test_instances_that_are_only_starting_go_first_but_a_batch_at_a_time():
    c = serving(more=CHECKED)
    c.do(Scale, "w", 4)
    c.start()
    c.edit(command="two")
    assert len(stopping(c)) == 1 and len(c.serving()) == 1


def test_the_notes_name_the_first_fifty_that_were_skipped():
    c = Cluster(agents=[f"h{n}" for n in range(51)])
    c.submit({**W, "type": "system"})
    c.tell(*(ev.Update(run.id, run.agent_id, ev.TaskState.UNREACHABLE) for run in c.offer()))
    done = c.do(Restart, "w")
    assert (done.phase, done.skipped, done.total, len(done.notes)) == ("done", 51, 51, 50)
    assert done.notes[0].endswith(": the agent is unreachable")


@pytest.mark.parametrize(
    ("reschedule", "others", "notes"),
    [
        (False, "b", ("a: the agent is ineligible",)),
        (True, "", ("a: no eligible agent could take its replacement",)),
        (True, "b", ()),
    ],
)
def test_a_restart_skips_a_task_only_if_it_could_not_come_back(reschedule, others, notes):
    c = serving()
    for name in others:
        c.add(agent(name))
    c.do(SetEligibility, "a", False)
    assert c.do(Restart, "w", reschedule=reschedule).notes == notes
    assert bool(stopping(c)) != bool(notes)


@pytest.mark.parametrize(("cpus", "stopped"), [(2, ["a"]), (2.1, [])])
def test_a_system_task_is_replaced_only_if_its_own_room_and_the_free_room_suffice(cpus, stopped):
    c = serving(more={"type": "system", "cpus": 1})
    c.submit({"name": "hog", "cpus": 2})
    c.start()
    c.edit(cpus=cpus)
    assert stopping(c) == stopped
    if not stopped:
        assert c.rollout.notes == ("a: the agent has no room for the new version",)
        assert c.rollout.message == "Some agents have no room for the new version."


def test_a_system_job_that_was_blocked_resumes_once_the_agent_has_grown():
    c = serving(
        agents=[agent("a"), agent("b", Size.of(cpus=8, mem=4096, disk=999))],
        more={"type": "system"},
    )
    c.edit(cpus=6)
    replace(c)
    blocked = c.rollout
    c.add(c.agents["a"])
    assert c.rollout is blocked and blocked.phase == "blocked"
    c.add(agent("a", c.agents["b"].total))
    assert stopping(c) == ["a"]


def test_an_update_with_no_eligible_agent_is_blocked_until_there_is_one():
    c = serving()
    c.do(SetEligibility, "a", False)
    c.edit(command="two")
    assert said(c).startswith("degraded: The rollout of version 2 is blocked. No agent that suits")
    c.do(SetEligibility, "a", True)
    assert stopping(c) == ["0"]


def test_a_failed_update_is_not_tried_again_because_an_agent_comes():
    c = serving()
    c.edit(command="two")
    c.confirm_kills()
    c.update(*c.start(), "FAILED")
    assert [(run.version, run.attempt, run.phase) for run in c.live("w")] == [(1, 0, "queued")]
    replace(c)
    c.add(agent("b"))
    assert c.rollout.phase == "failed" and not stopping(c)


def test_start_first_needs_the_consent_of_the_version_that_it_starts():
    c = serving()
    c.add(agent("b"))
    c.edit(command="two", update=FIRST)
    assert c.phases("w") == ["running", "queued"]
    c.do(CancelRollout, "w")
    c.do(Drain, "a")
    assert (c.phases("w"), stopping(c)) == (["running"], ["0"])


def test_an_old_task_that_is_out_of_reach_does_not_hold_up_a_drain_of_the_others():
    c = serving(2, **FIRST)
    c.add(agent("b"))
    c.update(c.instance("w", "0"), "UNREACHABLE", by_agent=False)
    c.do(Drain, "a")
    for _ in range(2):
        assert len(c.start()) == 1
        c.wait(5_000)
    assert [run.hostname for run in c.serving()] == ["b", "b"]


@pytest.mark.parametrize(
    ("steady", "version"), [(True, 1), (False, 2)], ids=["one worked", "none worked"]
)
def test_what_a_job_that_was_never_whole_falls_back_to(steady, version):
    c = Cluster(agents="a")
    c.file = {**W, "instances": 2}
    c.edit()
    one, _ = c.offer()
    if steady:
        c.update(one, "RUNNING")
    c.edit(command="two")
    c.do(CancelRollout, "w")
    c.do(Scale, "w", 3)
    assert c.instance("w", "2").version == version


@pytest.mark.parametrize("cancelled", [True, False])
def test_the_stable_version_is_worked_out_from_the_tasks_where_none_is_stored(cancelled):
    c = serving(2)
    c.edit(command="two")
    c.confirm_kills()
    c.start()
    if cancelled:
        c.do(CancelRollout, "w")
    else:
        c.wait(5_000)
        replace(c)
    del c.stored["desired/w"]
    c.restart(after=5_000)
    assert not stopping(c)
    assert said(c) == (
        "degraded: The rollout of version 2 stopped. An operator cancelled it. "
        "Replacements run version 1."
        if cancelled
        else "healthy: 2 of 2 instances are serving."
    )


def test_a_rollout_leaves_nothing_to_a_later_job_of_that_name():
    c = serving()
    c.edit(command="two")
    c.do(Delete, "w")
    c.confirm_kills()
    assert not [key for key in c.stored if key.startswith(("desired/", "rollout/"))]
    c.edit()
    replace(c)
    c.wait(300_000)
    assert said(c).startswith("healthy")


def test_a_service_that_becomes_a_batch_job_is_no_longer_degraded_or_kept_alive():
    c = serving()
    c.edit(command="two")
    c.do(CancelRollout, "w")
    c.disable("w")
    c.confirm_kills()
    c.edit(type="batch", schedule=ON_DEMAND)
    c.enable("w")
    c.run("w")
    c.finish("w")
    assert c.activity == "idle" and "desired/w" not in c.stored


def test_a_successful_update_wipes_the_errors_of_the_version_before_without_a_notice():
    c = serving()
    c.update(*c.live("w"), "FAILED")
    c.edit(command="two")
    assert status.verdict(c.job) == "failure"
    replace(c)
    assert (c.rollout.phase, status.verdict(c.job), c.news()) == ("done", "success", [])
