"""Which version counts as proven, and what going back to it leaves."""

import pytest

from kairos.core.commands.service_commands import Restart, Scale
from kairos.core.services import reconciler
from tests.support.bench import Bench
from tests.support.cluster import Cluster, W, own, serving


@pytest.mark.parametrize(
    ("failed", "ran_for", "version"), [(0, 0, 1), (1, 4_999, 0), (1, 5_000, 1), (1, 9_000, 1)]
)
def test_a_version_that_has_failed_works_only_once_it_has_served_for_min_healthy(
    failed, ran_for, version
):
    c = Bench()
    c.submit({**W, "instances": 2})
    one, _ = c.offer()
    if failed:
        c.update(one, "FAILED")
        c.wait(1_000)
        (one,) = c.offer()
    c.update(one, "RUNNING")
    c.wait(ran_for)
    c.submit({**W, "instances": 2, "command": "two"})
    assert reconciler.stable_version(c.s, c.s.jobs["w"]) == version


def test_a_batch_job_has_no_stable_version_and_is_never_degraded():
    c = Bench()
    c.submit({"name": "j"})
    job = c.s.jobs["j"]
    assert (reconciler.stable_version(c.s, job), reconciler.degraded(c.s, job)) == (0, "")


def test_a_stopped_service_comes_back_on_its_latest_version():
    c = serving(2)
    c.edit(command="two")
    c.disable("w")
    c.confirm_kills()
    assert reconciler.stable_version(c.s, c.job) == 0
    c.enable("w")
    assert c.commands() == {"two": 2}


def test_a_version_that_ends_a_crash_loop_is_told_of_once():
    c = Cluster({**W, "command": "crash"})
    assert c.status("w").failing
    c.edit(command="good")
    assert c.finish_rollout() == "done"
    assert [kind for kind, _ in c.news()] == ["crash-looping", "recovered"]
    assert not c.status("w").failing


def test_reverting_is_over_once_every_instance_is_back():
    c = serving(2)
    c.edit(command="crash")
    assert c.finish_rollout() == "failed"
    assert c.commands() == {"good": 2} and not own(c).desired.reverting


def test_a_service_stops_failing_once_it_is_stable_though_a_restart_goes_on():
    c = serving(2)
    while not c.status("w").failing:
        c.update(c.instance("w", "0"), "FAILED")
        c.until(lambda: len(c.serving()) == 2)
    c.do(Restart, "w", wait=3_600_000)
    c.until(lambda: c.rollout.replaced)
    c.wait(1_000_000)
    assert [kind for kind, _ in c.news()] == ["crash-looping", "recovered"]
    assert c.rollout.phase == "running" and not c.status("w").failing


def test_an_edit_that_leaves_the_task_alone_needs_no_proof_and_new_runs_carry_its_number():
    c = serving()
    c.edit(description="new")
    assert reconciler.stable_version(c.s, c.job) == 1
    c.do(Scale, "w", 2)
    assert c.instance("w", "1").version == c.job.version == 2
