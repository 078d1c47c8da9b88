"""The figures and names in what `why` and a service's summary say."""

import pytest

from kairos.core.commands.agent_commands import Drain
from kairos.core.commands.job_commands import Delete
from kairos.core.commands.run_commands import Kill
from kairos.core.commands.service_commands import CancelRollout, Restart
from kairos.core.ports import events as ev
from kairos.core.queries import services, status
from kairos.core.scheduler import Scheduler
from kairos.core.services.moves import Stall
from tests.support.bench import AGENT, ON_DEMAND, Bench, agent

SERVICE = {"name": "j", "type": "service"}


def said(bench, code):
    (reason,) = (each for each in bench.explain("j").reasons if each.code == code)
    return reason


def summary(bench):
    return ": ".join(services.summary(bench.s, services.of(bench.s, bench.s.jobs["j"])))


def word(bench):
    return status.activity(bench.s, bench.s.jobs["j"])


def steady(agents="a", **more):
    bench = Bench(agents)
    bench.submit(SERVICE | more)
    runs = bench.start()
    bench.wait(5_000)
    return bench, runs


def test_a_back_off_is_called_a_crash_loop_from_the_third_failure():
    bench, _ = steady()
    for failures, code in enumerate(["backoff", "backoff", "crash_looping", "crash_looping"], 1):
        bench.finish("j", "FAILED", message=f"Oops {failures}")
        message = said(bench, code).message
        count = f"{failures} failures in a row" if failures > 1 else "a failure"
        assert f"1 instance is in back-off after {count}." in message
        assert message.endswith(f"Last error: Oops {failures}")
        assert message.startswith("It is crash-looping. ") == (failures >= 3)
        assert word(bench) == ("crash-looping" if failures >= 3 else "retrying")
        assert summary(bench).startswith("failing") == (failures >= 3)
        bench.wait(8_000)
    assert "trying again after 4 failures" in said(bench, "crash_looping").message
    assert "last_run_failed" not in bench.why("j")


def test_of_several_waits_the_one_that_ends_first_is_given():
    bench = Bench("ab")
    bench.submit({"name": "j", "type": "sysbatch"})
    runs, start = bench.start(), bench.now
    for state, code, until in ("UNREACHABLE", "unreachable", 300_000), ("FAILED", "retry", 62_000):
        for run in runs:
            bench.update(run, state, by_agent=False, message=f"Oops on {run.hostname}")
            bench.wait(1_000)
        assert said(bench, code).until == start + until
    assert said(bench, "retry").message.endswith(f"ended: Oops on {runs[1].hostname}")


def test_tasks_are_told_apart_as_stopping_sick_well_and_outdated():
    bench = Bench("abc")
    bench.submit({"name": "j", "type": "sysbatch"})
    a, b, _ = sorted(bench.start(), key=lambda run: run.hostname)
    bench.submit({"name": "j", "type": "sysbatch", "command": "two"})
    bench.update(b, "RUNNING", healthy=False)
    bench.update(a, "RUNNING", healthy=False)
    bench.do(Kill, "j", run_id=a.id)
    assert [reason.message for reason in bench.explain("j").reasons] == [
        "1 task is being killed on a.",
        "1 task is failing the health check on b.",
        "1 task is running on c.",
        "2 tasks are on an outdated version, on b, c.",
    ]


@pytest.mark.parametrize(
    ("waited", "start"), [(999, "queued."), (1_000, "queued for 1s."), (2_999, "queued for 2s.")]
)
def test_the_time_in_the_queue_is_rounded_down(waited, start):
    bench = Bench()
    bench.submit({"name": "j"})
    bench.wait(waited)
    assert bench.explain("j").reasons[-1].message.startswith(f"1 run is {start} ")


def test_a_run_that_was_queued_before_the_last_revive_does_not_blame_the_next():
    bench = Bench()
    bench.submit({"name": "j"})
    bench.wait(said(bench, "revive_interval").until - bench.now + 1)
    bench.submit({"name": "later"})
    assert bench.why("j") == ["no_offer"] and bench.why("later")[-1] == "revive_interval"


def test_a_child_names_only_the_parents_that_it_lacks():
    bench = Bench()
    parents = [{"name": name, "schedule": ON_DEMAND} for name in "abc"]
    bench.submit(*parents, {"name": "j", "parents": list("abc")})
    bench.run("a")
    bench.finish("a")
    assert said(bench, "waiting_for_parents").message == "It waits for a success of b, c."
    bench.do(Delete, "c")
    assert said(bench, "parent_deleted").message.endswith("exists again: c.")


def test_the_last_failure_is_not_confused_with_a_run_that_ended_later():
    bench, job = Bench(unsatisfiable_grace=1_000), {"name": "j", "schedule": ON_DEMAND}
    bench.submit(job | {"cpus": 5})
    bench.run("j")
    bench.wait(2_000)
    bench.run("j")
    bench.do(Kill, "j", waiting_too=True)
    assert bench.why("j") == ["on_demand", "unsatisfiable"]


def test_an_imported_failure_is_told_without_a_cause():
    bench = Bench()
    bench.submit({"name": "j", "schedule": ON_DEMAND, "lastError": "2026-05-01T00:00:00Z"})
    assert said(bench, "last_run_failed").message == "Its last run failed."


def test_a_job_with_no_slots_is_idle_and_not_finished():
    bench = Bench()
    bench.submit({"name": "j", "schedule": ON_DEMAND})
    assert word(bench) == "idle" and status.next_run(bench.s, bench.s.jobs["j"]) is None


def test_a_service_that_fits_nowhere_is_failing_at_once_and_shows_its_funnel_when_given_up():
    bench = Bench(unsatisfiable_grace=1_000)
    bench.submit(SERVICE | {"cpus": 5})
    for _ in range(2):
        assert summary(bench).startswith("failing: No agent is big enough")
        assert word(bench) == "unsatisfiable" and bench.explain("j").funnel[-1].agents == 0
        bench.wait(1_000)
    assert said(bench, "unsatisfiable").message.endswith("It resumes when it can fit.")


def test_a_degraded_job_that_is_being_stopped_is_no_longer_called_so():
    bench, _ = steady(instances=2)
    bench.submit(SERVICE | {"instances": 2, "command": "two"})
    bench.do(CancelRollout, "j")
    assert word(bench) == "degraded"
    bench.disable("j")
    assert word(bench) == "running"


def test_a_sick_task_that_is_being_stopped_no_longer_makes_its_job_unhealthy():
    bench, (run,) = steady(update={"timeout": "6s"})
    bench.wait(1_000)
    bench.update(run, "RUNNING", healthy=False)
    assert (word(bench), summary(bench)) == ("unhealthy", "failing: The task on a is unhealthy.")
    bench.do(Kill, "j")
    assert (word(bench), summary(bench)) == ("running", "starting: 0 of 1 instances are serving.")


def test_a_service_is_not_healthy_with_an_instance_out_of_reach():
    bench, runs = steady("ab", instances=2)
    bench.update(runs[0], "UNREACHABLE", by_agent=False)
    assert summary(bench) == "starting: 1 of 2 instances are serving."


def test_a_rollout_says_what_it_waits_for_only_while_it_runs():
    bench, _ = steady()
    first = bench.do(Restart, "j")
    assert services.remark_on(bench.s, first) == ""
    bench.tell(ev.Disconnected("gone"))
    assert summary(bench) == "updating: The restart has replaced 0 of 1. It waits for Mesos."
    bench.do(CancelRollout, "j")
    second = bench.do(Restart, "j")
    assert [services.remark_on(bench.s, each) for each in (first, second)] == [
        "",
        "It waits for Mesos.",
    ]


def test_going_back_to_what_runs_says_that_it_only_waits_for_health():
    bench, (run,) = steady(update={"order": "start-first"})
    bench.submit(SERVICE | {"command": "two", "update": {"order": "start-first"}})
    bench.do(CancelRollout, "j")
    bench.update(run, "RUNNING", healthy=False)
    bench.submit(SERVICE | {"update": {"order": "start-first"}})
    assert summary(bench).startswith("updating: No task has to be replaced.")


def test_a_drain_counts_the_tasks_that_have_yet_to_be_stopped():
    bench, _ = steady(instances=3)
    bench.add(agent("b"))
    bench.do(Drain, "a")
    assert said(bench, "draining").message.endswith("being vacated: 2 to go.")


def test_a_crash_loop_shows_from_the_failure_that_begins_it_until_the_job_is_stable_or_stopped():
    bench, _ = steady()
    for _ in range(3):
        bench.finish("j", "FAILED")
        bench.wait(5_000)
    bench.start()
    assert word(bench) == "crash-looping"
    bench.wait(300_000)
    assert word(bench) == "running" and not bench.status("j").failing
    assert bench.news() == [("crash-looping", "j"), ("recovered", "j")]


def test_each_instance_in_back_off_is_told_with_its_own_error():
    bench, (one, other) = steady(instances=2)
    bench.update(one, "FAILED", message="First")
    bench.wait(300)
    bench.update(other, "FAILED", message="Second")
    assert said(bench, "backoff").message.endswith("Last error: First")


def test_tasks_are_said_to_be_on_hosts_and_not_on_agent_ids():
    bench = Bench(agents=[])
    bench.add(ev.AgentFacts("id", "host", {}, AGENT))
    bench.submit(SERVICE)
    bench.tell(ev.Offered([ev.Offer("offer", "id", "host", {}, AGENT)]))
    assert said(bench, "launching").message == "1 task is launching on host."


def test_a_result_that_is_awaited_is_the_first_thing_that_why_says():
    bench = Bench()
    bench.submit({"name": "j", "async": True, "schedule": ON_DEMAND})
    bench.run("j")
    bench.finish("j")
    bench.tell(ev.Disconnected("gone"))
    assert bench.why("j") == ["unreported", "disconnected", "on_demand"]


def test_why_speaks_of_the_oldest_run_that_fits_nowhere():
    bench = Bench()
    bench.submit({"name": "j", "cpus": 9, "overlap": "allow", "schedule": ON_DEMAND})
    began = bench.now
    for _ in range(2):
        bench.run("j")
        bench.wait(1_000)
    assert said(bench, "unsatisfiable").until == began + 600_000


@pytest.mark.parametrize(("left", "text"), [(1_001, "2s"), (1_000, "1s"), (0, "0s"), (-900, "0s")])
def test_the_time_left_is_rounded_up_and_never_negative(left, text):
    bench = Bench()
    bench.submit({"name": "j", "schedule": "0 2 * * *"})
    bench.core.view(bench.status("j").next_slot - left)
    assert said(bench, "not_due").message.endswith(f"(in {text}).")


def test_a_system_job_with_no_agent_wants_no_instance():
    bench = Bench(agents=[])
    bench.submit({"name": "j", "type": "system"})
    assert summary(bench) == "starting: 0 of 0 instances are serving."


def test_an_agent_that_is_held_is_not_said_to_be_one_that_mesos_has_not_offered():
    bench = Bench()
    bench.submit({"name": "t", "cpus": 1, "maxCompletionTime": 600})
    bench.start()
    bench.submit({"name": "large", "cpus": 4, "priority": 1}, {"name": "j"})
    bench.wait(6_000)
    bench.offer()
    assert said(bench, "no_offer").message.endswith("has offered no other agent that suits.")


def test_a_run_that_is_only_behind_others_waits_for_any_offer():
    bench = Bench()
    bench.submit({"name": "first"}, {"name": "j"})
    bench.wait(6_000)
    assert bench.why("j") == ["behind", "no_offer"]
    assert said(bench, "no_offer").message.endswith("has yet to offer an agent that suits.")


def test_a_drain_blames_a_lack_of_room_only_while_mesos_is_there_to_offer_some():
    bench, _ = steady()
    bench.do(Drain, "a")
    assert said(bench, "draining").message.endswith(Stall.NO_ROOM)
    bench.tell(ev.Disconnected("gone"))
    assert said(bench, "draining").message.endswith("1 to go. It waits for Mesos.")


def test_a_job_that_is_set_aside_says_so_once_though_a_run_waits():
    bench = Bench()
    bench.submit({"name": "j"})
    bench.restart(aside={"j": "A bug."})
    assert bench.why("j") == ["set_aside"]


def test_kairos_is_disconnected_until_it_has_first_subscribed():
    bench = Bench()
    bench.submit({"name": "j"})
    bench.core = Scheduler(bench.policy, {})
    bench.core.load(dict(bench.stored), bench.now, "")
    assert said(bench, "disconnected").message.endswith("Mesos: not yet subscribed")


def test_a_failed_instance_of_a_service_is_no_missing_slot():
    bench, runs = steady(instances=2)
    for run in runs:
        bench.update(run, "FAILED")
    assert bench.why("j") == ["backoff"]
