"""The state of a service in a word and a sentence, which `job submit --wait` goes by."""

import pytest

from kairos.core.commands.agent_commands import SetEligibility
from kairos.core.ports import events as ev
from kairos.core.queries import services
from tests.support.bench import Bench

MINUTE = 60_000


def service(**more):
    return {"name": "w", "type": "service", "instances": 2, "update": {"timeout": "1m"}, **more}


def system(**more):
    return {"name": "w", "type": "system", "update": {"timeout": "1m"}, **more}


def said(bench):
    return ": ".join(services.summary(bench.s, services.of(bench.s, bench.s.jobs["w"])))


def healthy(job, **options):
    bench = Bench(**options)
    bench.submit(job)
    runs = bench.start()
    bench.wait(5_000)
    assert said(bench).startswith("healthy")
    return bench, runs


def test_it_is_healthy_only_once_every_instance_has_served_for_min_healthy():
    bench = Bench()
    bench.submit(service())
    one, other = bench.offer()
    bench.update(one, "RUNNING")
    assert said(bench) == "starting: 1 of 2 instances are serving."
    bench.update(other, "RUNNING")
    bench.wait(4_999)
    assert said(bench) == "starting: 2 of 2 instances are serving."
    bench.wait(1)
    assert said(bench) == "healthy: 2 of 2 instances are serving."
    bench.submit(service(instances=0))
    assert said(bench) == "stopped: It asks for no instances."
    bench.disable("w")
    assert said(bench) == "stopped: It is disabled."


@pytest.mark.parametrize(
    ("news", "trouble"),
    [
        (None, "No room was found within 1m."),
        (("RUNNING", None), "The task on a was not healthy within 1m."),
        (("RUNNING", False), "The task on a is unhealthy."),
        (("UNREACHABLE", None), "The task on a is unreachable."),
    ],
)
def test_an_instance_has_the_timeout_to_serve_and_has_it_afresh_after_an_absence(news, trouble):
    bench = Bench()
    bench.submit(service(instances=1, healthCheck={"command": "true"}))
    if news:
        bench.update(*bench.offer(), news[0], healthy=news[1], by_agent=False)
    for _ in range(2):
        bench.wait(MINUTE - 1)
        assert said(bench).startswith("starting")
        bench.wait(1)
        assert said(bench) == f"failing: {trouble}"
        bench.tell(ev.Disconnected("gone"))
        assert said(bench).endswith("It waits for Mesos.")
        bench.restart()


def test_a_proven_version_is_failing_only_in_a_crash_loop():
    bench, _ = healthy(service(instances=1))
    states = []
    for _ in range(3):
        bench.finish("w", "FAILED", message="Oops")
        states.append(said(bench))
        bench.wait(4_000)
    assert [each.partition(":")[0] for each in states] == ["starting", "starting", "failing"]
    assert states[-1] == "failing: A task failed: Oops"
    bench.start()
    assert said(bench) == "starting: 1 of 1 instances are serving. It has been crash-looping."


def test_an_update_counts_and_a_failed_one_names_the_version_that_runs():
    bench, _ = healthy(service())
    bench.submit(service(command="bad"))
    assert said(bench) == "updating: The update has replaced 0 of 2."
    assert "updating" in bench.why("w")
    bench.confirm_kills()
    bench.update(*bench.start(), "FAILED", message="Oops")
    assert said(bench).startswith("degraded: The rollout of version 2 failed.")
    assert said(bench).endswith("Oops. Replacements run version 1.")
    assert "degraded" in bench.why("w")
    bench.disable("w")
    assert "degraded" not in bench.why("w")


def test_a_system_job_is_healthy_with_an_agent_away_but_not_with_all():
    bench, runs = healthy(system(), agents="ab")
    bench.update(runs[0], "UNREACHABLE", by_agent=False)
    bench.wait(2 * MINUTE)
    assert said(bench) == "healthy: 1 of 2 instances are serving."
    bench.update(runs[1], "UNREACHABLE", by_agent=False)
    assert said(bench).startswith("failing")


@pytest.mark.parametrize(("out", "state"), [("a", "healthy"), ("ab", "degraded")])
def test_a_system_job_is_degraded_if_no_task_could_be_updated(out, state):
    bench, _ = healthy(system(), agents="ab")
    for host in out:
        bench.do(SetEligibility, host, False)
    bench.submit(system(command="new"))
    bench.confirm_kills()
    bench.start()
    bench.wait(5_000)
    assert said(bench).startswith(
        f"{state}: 2 of 2 instances are serving. {len(out)} stay outdated"
    )
