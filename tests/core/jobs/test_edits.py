"""Nothing runs, and nothing is undone, by surprise when a job is submitted again."""

import pytest

from kairos.core.commands.job_commands import Delete, Submit
from kairos.core.commands.service_commands import Scale
from kairos.core.ports import events as ev
from kairos.core.teams.callers import KAIROS
from kairos.model.errors import Conflict, Invalid, NotNow
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.model.time.times import format_time
from tests.support.bench import ON_DEMAND, Bench
from tests.support.cluster import serving

HOUR, DAY = 3_600_000, 86_400_000
DAILY = {"name": "j", "schedule": "0 9 * * *"}
WEB = {"name": "web", "type": "service", "instances": 2}


def test_a_disabled_job_stays_disabled_when_its_file_is_submitted_again():
    bench = Bench()
    bench.submit(DAILY)
    bench.disable("j")
    bench.restart()
    (same,) = bench.submit(DAILY)
    assert (same.change, same.next_slot) == ("unchanged", None)
    assert "It stays disabled" in same.warnings[0]
    bench.submit(DAILY | {"command": "other"})
    bench.wait(DAY)
    job = bench.s.jobs["j"]
    assert (job.enabled, job.runs, job.version) == (False, {}, 2)


@pytest.mark.parametrize("by_file", [False, True])
@pytest.mark.parametrize("schedule", ["R//P1W", "R3//P1W", "R3/2020-01-01T00:00:00Z/P10Y"])
def test_disabling_and_enabling_starts_no_run_after_an_edit_of_the_schedule(schedule, by_file):
    bench, edited = Bench(), DAILY | {"schedule": schedule}
    bench.submit(DAILY)
    (plan,) = bench.submit(edited)
    bench.wait(HOUR)
    if by_file:
        bench.submit(edited | {"disabled": True})
        bench.submit(edited)
    else:
        bench.disable("j")
        bench.enable("j")
    assert (bench.live("j"), bench.status("j").next_slot) == ([], plan.next_slot)


def test_an_override_ends_when_a_file_changes_that_field():
    bench = Bench()
    bench.submit(DAILY | {"disabled": True})
    bench.enable("j")
    assert "It stays enabled" in bench.submit(DAILY | {"disabled": True})[0].warnings[0]
    assert bench.submit(DAILY)[0].warnings == ()
    bench.submit(DAILY | {"disabled": True})
    assert not bench.s.jobs["j"].enabled


def test_chronos_routes_set_disabled_as_given():
    bench = Bench()
    bench.submit(DAILY)
    bench.disable("j")
    assert bench.submit(DAILY | {"disabled": True}, as_chronos=True)[0].change == "unchanged"
    bench.submit(DAILY, as_chronos=True)
    assert format_time(bench.s.jobs.slots.times["j"]) == "2026-06-01T09:00:00.000Z"


def test_scaling_makes_no_version_and_lasts_until_the_file_changes_the_count():
    bench = Bench()
    bench.submit(WEB, DAILY)
    bench.do(Scale, "web", 5)
    assert "It stays at 5 instances" in bench.submit(WEB)[0].warnings[0]
    assert (len(bench.live("web")), bench.s.jobs["web"].version) == (5, 1)
    bench.submit(WEB | {"instances": 3})
    assert len(bench.live("web")) == 3
    with pytest.raises(NotNow, match="Only a service"):
        bench.do(Scale, "j", 5)


def test_an_old_export_does_not_rewind_the_counters():
    bench = Bench()
    job = {"name": "j", "schedule": ON_DEMAND}
    bench.submit(job | {"successCount": 1, "errorsSinceLastSuccess": 4})
    bench.run("j")
    bench.finish("j")
    (plan,) = bench.submit(job | {"successCount": 1, "errorsSinceLastSuccess": 4})
    status = bench.status("j")
    assert (plan.change, status.success_count) == ("unchanged", 2)
    assert status.errors_since_last_success == 0
    bench.submit(job | {"successCount": 9})
    assert bench.status("j").success_count == 9
    bench.submit(job | {"successCount": 0}, as_chronos=True)
    assert bench.status("j").success_count == 0


@pytest.mark.parametrize("as_chronos", [False, True])
@pytest.mark.parametrize(
    "trigger",
    [{"schedule": "@monthly"}, {"schedule": "R5/2027-01-01T00:00:00Z/P1D"}, {"parents": ["root"]}],
)
def test_an_edit_that_drops_the_trigger_is_refused(trigger, as_chronos):
    bench = Bench(at="2026-06-05T00:00:00Z")
    bench.submit({"name": "root", "schedule": ON_DEMAND}, {"name": "j", **trigger})
    with pytest.raises(Invalid, match="would lose its trigger"):
        bench.submit({"name": "j"}, as_chronos=as_chronos)
    assert not bench.live("j")


@pytest.mark.parametrize(
    ("before", "after", "first_slot"),
    [
        ("R//P1M", "R//P2M", "2026-08-01T09:00:00.000Z"),
        ("0 9 * * *", "0 10 * * *", "2026-06-02T10:00:00.000Z"),
        ("R5/2026-06-01T09:00:00Z/P1D", "R6/2020-01-01T08:00:00Z/P1D", "2026-06-02T08:00:00.000Z"),
    ],
)
def test_editing_a_schedule_starts_no_run(before, after, first_slot):
    bench = Bench(at="2026-06-01T09:00:00Z")
    job = {"name": "j", "epsilon": "PT12H"}
    bench.submit(job | {"schedule": before})
    bench.finish("j")
    bench.wait(2 * HOUR)
    (planned,) = bench.submit(job | {"schedule": after}, dry_run=True)
    (done,) = bench.submit(job | {"schedule": after})
    assert not bench.live("j")
    assert format_time(planned.next_slot) == format_time(done.next_slot) == first_slot


@pytest.mark.parametrize("after", ["R//P1D", "R5/2020-01-01T00:00:00Z/P1D", "@daily"])
@pytest.mark.parametrize(
    "before", [{"schedule": ON_DEMAND}, {"schedule": "R1//P1D"}, {"parents": ["root"]}]
)
def test_a_job_that_had_no_slots_to_come_also_waits_for_its_new_schedule(before, after):
    bench = Bench()
    bench.submit({"name": "root", "schedule": ON_DEMAND}, {"name": "j", **before})
    for run in bench.start():
        bench.update(run, "FINISHED")
    (plan,) = bench.submit({"name": "j", "schedule": after})
    assert not bench.live("j") and plan.next_slot == bench.now + DAY
    bench.wait(DAY)
    assert bench.phases("j") == ["queued"]


def test_an_edit_to_once_now_does_run():
    bench = Bench()
    bench.submit(DAILY)
    bench.submit(DAILY | {"schedule": "R1//P1D"})
    assert bench.phases("j") == ["queued"]


@pytest.mark.parametrize("kind", ["batch", "service"])
def test_a_job_that_is_created_again_waits_for_the_tasks_of_the_deleted_one(kind):
    bench = Bench()
    bench.submit({"name": "j", "type": kind})
    (old,) = bench.start()
    bench.do(Delete, "j")
    bench.submit({"name": "j", "type": kind})
    bench.restart()
    assert bench.offer() == [] and "predecessor" in bench.why("j")
    bench.update(old, "KILLED")
    assert len(bench.offer()) == 1
    assert bench.outcomes("j") == []


def test_a_delete_is_refused_if_the_job_is_another_of_that_name():
    bench = Bench()
    bench.submit(DAILY)
    born = bench.status("j").born
    bench.do(Delete, "j", if_incarnation=born)
    bench.submit(DAILY)
    with pytest.raises(Conflict, match="another of that name"):
        bench.do(Delete, "j", if_version=1, if_incarnation=born)


@pytest.mark.parametrize(
    ("fields", "change", "instances", "overridden"),
    [
        ({"instances": 5, "successCount": 0}, "unchanged", 5, True),
        ({"instances": 3, "successCount": 0}, "updated", 3, False),
        ({"instances": 5}, "updated", 5, False),
    ],
)
def test_only_an_export_can_echo_a_scaled_count(fields, change, instances, overridden):
    bench = Bench()
    bench.submit(WEB)
    bench.do(Scale, "web", 5)
    (plan,) = bench.submit(WEB | fields)
    assert (plan.change, len(bench.live("web"))) == (change, instances)
    assert any("It stays at" in warning for warning in plan.warnings) == overridden


@pytest.mark.parametrize(("fields", "as_chronos"), [({}, True), ({"successCount": 0}, False)])
def test_a_job_that_is_read_and_sent_back_as_disabled_is_disabled(fields, as_chronos):
    bench = Bench()
    bench.submit(DAILY)
    bench.submit(DAILY | fields | {"disabled": True}, as_chronos=as_chronos)
    bench.wait(DAY)
    assert not bench.s.jobs["j"].enabled and not bench.live("j")


def test_submitting_the_same_file_again_writes_nothing():
    bench = Bench()
    bench.submit(DAILY)
    same = read_job(DAILY | {"command": "true"}, JobDefaults())
    bench.core.execute(Submit(KAIROS, [same]), bench.now)
    assert not bench.core.take().changes


@pytest.mark.parametrize("again", ["submit", "enable"])
def test_repeating_what_is_already_so_does_not_move_the_next_slot(again):
    bench, edited = Bench(), DAILY | {"schedule": "R//P1D"}
    bench.submit(DAILY)
    (plan,) = bench.submit(edited)
    bench.wait(HOUR)
    if again == "submit":
        bench.submit(edited)
    else:
        bench.enable("j")
    assert not bench.live("j") and bench.status("j").next_slot == plan.next_slot


def test_enabling_a_spent_job_leaves_it_spent():
    bench = Bench()
    bench.submit({"name": "j"})
    bench.finish("j")
    bench.enable("j")
    assert bench.status("j").halt == "spent" and not bench.live("j")


def test_scaling_does_not_try_a_failed_rollout_again():
    c = serving(2, "ab")
    c.edit(command="crash")
    phase = c.finish_rollout()
    assert phase == "failed"
    c.do(Scale, "w", 3)
    assert c.rollout.phase == phase


def test_a_task_that_already_runs_counts_for_a_new_constraint():
    bench, job = Bench("ab"), {"name": "j", "schedule": ON_DEMAND, "overlap": "allow"}
    bench.submit(job)
    bench.run("j")
    bench.start("a")
    bench.submit(job | {"constraints": [["hostname", "UNIQUE"]]})
    bench.run("j")
    assert not bench.offer("a") and bench.offer("b")


def test_a_queued_run_obeys_a_new_constraint():
    bench = Bench("ab")
    bench.submit({"name": "j"})
    bench.submit({"name": "j", "constraints": [["hostname", "EQUALS", "b"]]})
    assert not bench.offer("a") and bench.offer("b")


def test_a_queued_run_launches_with_the_new_command():
    bench = Bench()
    bench.submit({"name": "j"}, {"name": "other"})
    bench.submit({"name": "j", "command": "mended"})
    assert [(run.job, run.version) for run in bench.offer()] == [("other", 1), ("j", 2)]


@pytest.mark.parametrize(
    ("kind", "closed", "asks"), [("sysbatch", True, 1), ("sysbatch", False, 0), ("batch", True, 0)]
)
def test_only_a_job_for_every_agent_asks_for_offers_to_learn_of_agents(kind, closed, asks):
    bench = Bench()
    if closed:
        bench.tell(ev.InventoryClosed("403"))
    before = bench.counts["revive_requests"]
    bench.submit(DAILY | {"type": kind})
    assert bench.counts["revive_requests"] - before == asks


@pytest.mark.parametrize(("more", "runs"), [({}, 1), ({"successCount": 0, "fired": 0}, 0)])
def test_an_export_of_a_job_that_waited_for_its_slot_does_not_start_at_once(more, runs):
    bench = Bench()
    bench.submit({"name": "j", "schedule": "R//P1D", **more})
    assert len(bench.live("j")) == runs
