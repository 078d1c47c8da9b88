"""When room is expected on an agent, and where a service's tasks go."""

import random
from collections import Counter

import pytest

from kairos.core.commands.run_commands import Kill
from kairos.core.placement import forecast
from kairos.core.placement.queue import Queue
from tests.support.bench import ON_DEMAND, Bench


def job(name="j", **more):
    return {"name": name, "schedule": ON_DEMAND, "retries": 0, **more}


def runs_for(bench, seconds, state="FINISHED"):
    bench.run("j")
    bench.start()
    bench.wait(seconds * 1000)
    bench.finish("j", state)


def room_comes(bench):
    bench.submit({"name": "large", "cpus": 4})
    line = bench.s.of(Queue).line_of[bench.live("large")[0].id]
    return forecast.room_comes(bench.s, bench.s.agents["a"], line).time - bench.now


def test_a_job_is_expected_to_take_the_longest_of_five_successes_among_twenty_runs():
    bench = Bench()
    bench.submit(job())
    guesses = []
    for seconds, state in [(9, "FINISHED"), *[(2, "FINISHED")] * 5, *[(30, "FAILED")] * 20]:
        runs_for(bench, seconds, state)
        guesses.append(forecast.recent_duration(bench.s.jobs["j"]))
    assert guesses == [9_000] * 5 + [2_000] * 20 + [None]


@pytest.mark.parametrize(
    ("usual", "limit", "passed", "left"),
    [
        (10, 0, 4, 6_000),
        (10, 60, 4, 6_000),
        (None, 60, 4, 56_000),
        (None, 0, 4, 4_000),  # What has gone on for long goes on for as long again...
        (10, 0, 13, 3_000),
        (10, 15, 13, 2_000),  # ...but not past its limit.
        (10, 0, 10, 1),
        (None, 10, 11, 1),
    ],
)
def test_when_a_task_is_expected_to_end(usual, limit, passed, left):
    bench = Bench()
    bench.submit(job(maxCompletionTime=limit))
    if usual:
        runs_for(bench, usual)
    bench.run("j")
    bench.start()
    bench.wait(passed * 1000)
    assert room_comes(bench) == left
    bench.do(Kill, "j")
    assert room_comes(bench) == 1


@pytest.mark.parametrize(("sooner", "fits"), [(0, True), (1, False)])
def test_a_run_may_end_just_as_the_room_comes(sooner, fits):
    bench = Bench()
    bench.submit({"name": "j", "maxCompletionTime": 5})
    line = bench.s.of(Queue).front
    assert forecast.ends_by(bench.s, line, bench.now + 5_000 - sooner) == fits


@pytest.mark.parametrize("seed", range(15))
def test_new_tasks_of_a_service_go_as_if_one_by_one_to_the_emptiest_agent(seed):
    chance, hosts, count = random.Random(seed), "abcde", 0
    bench, expected = Bench(agents=hosts), dict.fromkeys(hosts, 0)
    for offered in (chance.sample(hosts, 1), chance.sample(hosts, 3), hosts, hosts):
        for _ in range(more := chance.randrange(1, 14)):
            expected[min(offered, key=expected.get)] += 1
        count += more
        bench.submit({"name": "w", "type": "service", "instances": count, "mem": 1, "disk": 1})
        bench.wait(6_000)
        bench.start(*offered)
        placed = Counter(run.hostname for run in bench.live("w"))
        assert sorted(placed[host] for host in offered) == sorted(map(expected.get, offered))
        expected |= {host: placed[host] for host in offered}
