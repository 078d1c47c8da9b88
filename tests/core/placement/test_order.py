"""Which queued run goes first."""

from collections import Counter
from itertools import count
from types import SimpleNamespace

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from kairos.core.commands.run_commands import StartBackfill
from kairos.core.placement.queue import Queue
from kairos.core.ports.calls import Accept
from kairos.core.ports.reasons import Why
from kairos.model.jobs.constraints import Constraint, Operator
from kairos.model.jobs.spec import Shape
from kairos.model.resources import Size
from tests.support.bench import ON_DEMAND, Bench


def free(cpus):
    return Size.of(cpus=cpus, mem=4096, disk=10_000)


def one_at_a_time(bench, times):
    return [run.job for _ in range(times) for run in bench.offer(size=free(0.1))]


def queue_runs(bench, name, runs, **fields):
    bench.submit({"name": name, "schedule": ON_DEMAND, "overlap": "allow", **fields})
    return [bench.run(name) for _ in range(runs)]


def test_the_older_run_goes_first_whatever_its_size():
    bench = Bench()
    bench.submit({"name": "four", "cpus": 4})
    bench.submit({"name": "two", "cpus": 2})
    for n in range(50):
        bench.submit({"name": f"young-{n}", "cpus": 2.5})
    assert [run.job for run in bench.offer(size=free(3))] == ["two"]


def test_priority_comes_first_behind_any_number_of_misfits():
    bench = Bench()
    bench.submit(*({"name": f"big-{n}", "cpus": 3.5 + n / 100, "priority": 50} for n in range(8)))
    bench.submit({"name": "normal", "cpus": 2.1})
    bench.submit({"name": "high", "cpus": 2.2, "highPriority": True})
    assert [run.job for run in bench.offer(size=free(3))] == ["high"]


def test_priorities_are_numbers_and_high_priority_is_fifty():
    bench = Bench()
    for priority in (-100, 0, 49, 51, 100):
        bench.submit({"name": f"p{priority}", "priority": priority})
    bench.submit({"name": "high", "highPriority": True})
    assert one_at_a_time(bench, 6) == ["p100", "p51", "high", "p49", "p0", "p-100"]


def test_one_run_is_next_behind_another_jobs_two_thousand():
    bench = Bench()
    flood = queue_runs(bench, "flood", 2000)
    queue_runs(bench, "single", 1)
    assert "1 run comes before it in the queue, of job 'flood'." in [
        reason.message for reason in bench.explain("single").reasons
    ]
    assert one_at_a_time(bench, 3) == ["flood", "single", "flood"]
    assert [bool(run.launched) for run in flood[:3]] == [True, True, False]


def test_teams_take_turns_and_so_do_the_jobs_in_each():
    bench = Bench()
    for name in ("a1", "a2", "a3"):
        queue_runs(bench, name, 3, team="a")
    queue_runs(bench, "b1", 3, team="b")
    assert bench.explain("b1").reasons[0].message.endswith("queue, of a job of team 'a'.")
    assert one_at_a_time(bench, 8) == ["a1", "b1", "a2", "b1", "a3", "b1", "a1", "a2"]


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("mems", [(100, 101, 100), (100, 101, 100, 10), (100, 100, 101, 101)])
def test_jobs_of_the_same_size_and_of_nearly_the_same_take_strict_turns(mems, runs):
    bench, names = Bench(), [f"j{n}" for n in range(len(mems))]
    for name, mem in zip(names, mems, strict=True):
        queue_runs(bench, name, runs, mem=mem)
    assert [run.job for run in bench.offer()] == names * runs


def test_why_names_what_is_ahead():
    bench = Bench()
    bench.submit(*({"name": f"j{n}", "priority": 5} for n in range(1800)))
    bench.submit({"name": "last"})
    first = bench.explain("last").reasons[0]
    assert first.code is Why.BEHIND
    assert first.message.startswith(
        "1,800 runs come before it in the queue, of job 'j0' (priority 5)"
    )
    assert Why.BEHIND not in bench.why("j0")


def test_a_new_priority_moves_runs_that_are_queued():
    bench = Bench()
    queue_runs(bench, "first", 1)
    queue_runs(bench, "second", 1)
    queue_runs(bench, "second", 0, priority=1)
    assert one_at_a_time(bench, 2) == ["second", "first"]


def test_a_spreading_service_keeps_its_place_before_later_runs():
    bench = Bench(agents="ab")
    bench.submit({"name": "web", "type": "service", "instances": 6, "cpus": 1, "priority": 1})
    bench.submit(*({"name": f"j{n}", "cpus": 1} for n in range(20)))
    launched = bench.offer()
    assert Counter(run.hostname for run in launched if run.job == "web") == {"a": 3, "b": 3}
    assert len(launched) == 8
    assert len(bench.sent(Accept)) == 2


RULES = [(), *[(Constraint("rack", op, "r1"),) for op in (Operator.EQUALS, Operator.UNLIKE)]]
JOBS = st.tuples(
    st.builds(Size, *[st.integers(1, 20)] * 2, st.just(0), st.just(0)),
    st.sampled_from(RULES),
    st.integers(0, 1),
    st.sampled_from("xyz"),
)
ROUNDS = st.tuples(
    st.lists(st.tuples(st.integers(0, 11), st.sampled_from(["", "", "", "a", "b"])), max_size=25),
    st.lists(st.integers(0, 99), max_size=3),
    st.builds(Size, *[st.integers(0, 90)] * 2, st.just(0), st.just(0)),
    st.sampled_from(["r1", "r2"]),
)


@settings(derandomize=True, deadline=None, max_examples=120, phases=[Phase.generate])
@given(st.lists(JOBS, min_size=12, max_size=12), st.lists(ROUNDS, max_size=8))
def test_the_queue_gives_what_a_plain_sorted_list_would(jobs, rounds):
    queue, waiting, turns, clock = Queue(None), [], {}, count()
    shapes = [Shape(size, (), rules, priority, 0, "", team) for size, rules, priority, team in jobs]

    def takers(run):
        team = (not run.pin, -run.shape.priority, run.shape.team)
        return team, (*team, run.job, run.pin)

    def place(run):
        return takers(run)[0][:2], *(turns[each] for each in takers(run)), run.id

    def leave(run):
        waiting.remove(run)
        for each in set(turns) - {each for other in waiting for each in takers(other)}:
            del turns[each]

    for arrivals, withdrawals, size, rack in rounds:
        for job, pin in arrivals:
            run = SimpleNamespace(id=next(clock), job=job, pin=pin, shape=shapes[job], backfill=0)
            queue.entered(SimpleNamespace(spec=run, spec_of=lambda run: run), run)
            waiting.append(run)
            turns |= {each: next(clock) for each in takers(run) if each not in turns}
        for index in withdrawals:
            if waiting:
                queue.left(None, run := waiting[index % len(waiting)])
                leave(run)
        room = SimpleNamespace(agent_id="a", attributes={"rack": rack}, size=size, effort=0)
        room.accepts, found = lambda _: True, queue.fitting(room)
        while suited := [
            run
            for run in waiting
            if run.pin != "b" and room.size.holds(run.shape.size)
            if run.shape.admits(room.attributes)
        ]:
            run = min(suited, key=place)
            assert next(found).first is run
            queue.remove(run, served=True)
            room.size = room.size.minus(run.shape.size)
            turns |= {each: next(clock) for each in takers(run)}
            leave(run)
        assert next(found, None) is None
        assert len(queue) == len(waiting)


def test_a_backfill_comes_after_all_live_work_and_gets_no_hold():
    bench = Bench()
    bench.submit({"name": "busy", "cpus": 1})
    bench.start()
    bench.submit({"name": "old", "schedule": "0 2 * * *", "priority": 100, "cpus": 4})
    bench.do(StartBackfill, "old", "2026-01-01", "2026-01-01")
    bench.wait(120_000)
    bench.submit({"name": "live", "priority": -100})
    assert bench.why("old")[0] is Why.BEHIND
    assert [run.job for run in bench.offer()] == ["live"]
