"""An agent on which five different jobs fail within 10 min rests for 5 min."""

import pytest

from kairos.core.commands.agent_commands import SetEligibility
from kairos.core.commands.run_commands import Kill
from tests.support.bench import ON_DEMAND, Bench

MINUTE = 60_000


def end(bench, host, state="FAILED", name=None):
    """A job that is new, unless it is named, runs on that host."""
    name = name or f"j{len(bench.s.jobs)}"
    rule = [["hostname", "EQUALS", host]]
    bench.submit({"name": name, "schedule": ON_DEMAND, "retries": 0, "constraints": rule})
    bench.run(name)
    bench.finish(name, state)


def fail(bench, host, times):
    for _ in range(times):
        end(bench, host)


def resting(bench):
    return [each.id for each in bench.s.agents.values() if bench.s.agents.barred(each) == "resting"]


def test_the_fifth_failure_begins_a_rest_of_5_min_which_ends_with_a_revive():
    bench = Bench(agents="abcd")
    fail(bench, "a", 4)
    assert not resting(bench)
    fail(bench, "a", 1)
    bench.run("j0")
    bench.wait(5 * MINUTE - 1)
    assert resting(bench) == ["a"] and not bench.offer()
    requests = bench.counts["revive_requests"]
    bench.wait(1)
    assert bench.counts["revive_requests"] == requests + 1
    assert not resting(bench) and bench.offer()


@pytest.mark.parametrize(
    ("pause", "rests"), [(10 * MINUTE - 1, ["a"]), (10 * MINUTE, []), (11 * MINUTE, [])]
)
def test_a_failure_is_remembered_for_10_min(pause, rests):
    bench = Bench(agents="abcd")
    fail(bench, "a", 4)
    bench.wait(pause)
    fail(bench, "a", 1)
    assert resting(bench) == rests


def test_a_success_there_clears_its_record():
    bench = Bench(agents="abcd")
    fail(bench, "a", 4)
    end(bench, "a", "FINISHED")
    fail(bench, "a", 4)
    assert not resting(bench)


def test_a_job_that_fails_elsewhere_too_or_is_rejected_does_not_count():
    bench = Bench(agents="abcd")
    end(bench, "b", name="hopeless")
    fail(bench, "a", 4)
    end(bench, "a", name="hopeless")
    end(bench, "a", "ERROR")
    assert not resting(bench)


@pytest.mark.parametrize(
    ("hosts", "most"), [("abc", 0), ("abcd", 1), ("abcdefg", 1), ("abcdefgh", 2)]
)
def test_at_most_a_quarter_rest(hosts, most):
    bench = Bench(agents=hosts, rest_after_failures=2)
    for host in "abc":
        fail(bench, host, 2)
    assert len(resting(bench)) == most


@pytest.mark.parametrize(("limit", "failures", "rests"), [(0, 6, []), (1, 1, []), (1, 2, ["a"])])
def test_0_is_never_and_one_job_is_never_enough(limit, failures, rests):
    bench = Bench(agents="abcd", rest_after_failures=limit)
    fail(bench, "a", failures)
    assert resting(bench) == rests


def test_making_it_eligible_ends_the_rest():
    bench = Bench(agents="abcd", rest_after_failures=2)
    fail(bench, "a", 2)
    bench.do(SetEligibility, "a", True)
    assert not resting(bench)


def test_tasks_that_a_user_kills_do_not_count():
    bench = Bench(agents="abcd", rest_after_failures=2)
    bench.submit({"name": "x"}, {"name": "y"})
    bench.start("a")
    for name in "xy":
        bench.do(Kill, name)
    assert len(bench.confirm_kills()) == 2 and not resting(bench)
