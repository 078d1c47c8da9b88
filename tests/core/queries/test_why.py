import pytest

from kairos.core.agents import eligibility
from kairos.core.ports import events as ev
from kairos.core.queries import status
from tests.support.bench import ON_DEMAND, Bench, agent


@pytest.mark.parametrize(
    ("job", "expected"),
    [
        ({"schedule": "R/2027-01-01T00:00:00Z/P1D"}, ["not_due"]),
        ({"schedule": ON_DEMAND}, ["on_demand"]),
        ({"parents": ["root"]}, ["waiting_for_parents"]),
        ({"disabled": True}, ["disabled"]),
        ({}, ["revive_interval"]),
        ({"cpus": 99}, ["unsatisfiable"]),
        ({"type": "service", "instances": 0}, ["no_instances"]),
    ],
)
def test_a_new_job(job, expected):
    bench = Bench()
    bench.submit({"name": "root", "schedule": ON_DEMAND}, {"name": "j", **job})
    assert bench.why("j") == expected


def test_a_job_through_its_life():
    bench = Bench()
    bench.submit({"name": "j", "retries": 1})
    (run,) = bench.offer()
    assert bench.why("j") == ["launching"]
    bench.run("j")
    bench.update(run, "UNREACHABLE", by_agent=False)
    assert bench.why("j") == ["unreachable", "overlap"]
    bench.update(run, "FAILED", message="out of memory")
    bench.tell(ev.Disconnected("the master is silent"))
    disconnected, retry, _ = bench.explain("j").reasons
    assert "the master is silent" in disconnected.message
    assert "out of memory" in retry.message and retry.until == bench.now + 60_000


def test_the_funnel_shows_asked_against_available():
    bench = Bench(agents=[agent(name, rack="r1") for name in "abc"] + ["d"])
    bench.do(eligibility.make_ineligible, "c")
    bench.submit({"name": "hog", "type": "service", "instances": 3, "cpus": 3})
    bench.start()
    bench.submit({"name": "j", "cpus": 2, "constraints": [["rack", "EQUALS", "r1"]]})
    bench.wait(5_001)
    bench.offer()
    reasons, funnel = bench.explain("j")
    assert [(stage.test, stage.agents) for stage in funnel] == [
        ("registered", 4),
        ("eligible", 3),
        ("rack EQUALS r1", 2),
        ("cpus in total", 2),
        ("mem in total", 2),
        ("disk in total", 2),
        ("cpus free", 0),
    ]
    assert "asked 2, available 1" in reasons[0].message


def test_an_agent_counts_as_full_only_once_its_offer_is_overdue():
    bench = Bench()
    bench.wait(60_000)
    bench.submit({"name": "j"})
    assert bench.explain("j").funnel[-1].agents == 1
    bench.wait(2_000)
    assert bench.explain("j").funnel[-1] == ("cpus free", 0, "asked 0.1, available 0")


def test_a_crash_loop_is_named_while_its_next_attempt_runs():
    bench = Bench()
    bench.submit({"name": "j", "type": "service"})
    for _ in range(3):
        bench.finish("j", "FAILED", message="no such file")
        bench.wait(10_000)
    bench.start()
    assert bench.why("j") == ["crash_looping", "running"]
    assert "no such file" in bench.explain("j").reasons[0].message


def test_dropped_launches_are_not_called_failures():
    bench = Bench()
    bench.submit({"name": "j", "type": "service"})
    for _ in range(3):
        bench.update(*bench.offer(), "DROPPED", by_agent=False)
    (reason,) = bench.explain("j").reasons
    assert reason.code == "retry" and "dropped 3 launches" in reason.message


def test_ineligible_agents_do_not_make_a_job_unsatisfiable():
    bench = Bench()
    bench.do(eligibility.make_ineligible, "a")
    bench.submit({"name": "daemon", "type": "system"}, {"name": "huge", "cpus": 99})
    words = [status.activity(bench.s, job) for job in bench.s.jobs.values()]
    assert words == ["queued", "unsatisfiable"] and bench.why("daemon") == ["no_agent"]


def test_the_revive_interval_is_not_blamed_when_no_agent_would_do():
    bench = Bench()
    bench.do(eligibility.make_ineligible, "a")
    bench.submit({"name": "j"})
    (reason,) = bench.explain("j").reasons
    assert reason.message == "1 run is queued. No agent passes the test 'eligible'."
