"""An agent is held for a run that later ones would always pass."""

import pytest

from kairos.core.commands.run_commands import Kill
from kairos.core.placement.holds import Holds
from kairos.core.ports import events as ev
from kairos.core.ports.calls import Decline
from kairos.core.ports.reasons import Why
from kairos.model.resources import Size
from tests.support.bench import ON_DEMAND, Bench

MINUTE, HOUR = 60_000, 3_600_000


def held(bench):
    return {agent: hold.run.job for agent, hold in bench.s.of(Holds).by_agent.items()}


def start(bench, name, on="a", cpus=1, **fields):
    bench.submit({"name": name, "cpus": cpus, **fields})
    (run,) = bench.start(on)
    return run


def tries(bench, name, *agents, **fields):
    """Queues a small run, and says where it went."""
    bench.submit({"name": name, **fields})
    return next((run.hostname for run in bench.start(*agents) if run.job == name), None)


def test_a_run_is_passed_until_hold_after_and_then_no_more():
    bench = Bench()
    first = start(bench, "first")
    bench.submit({"name": "large", "cpus": 4})
    bench.wait(MINUTE - 1_000)
    assert tries(bench, "early") == "a"
    bench.wait(1_000)
    assert tries(bench, "late") is None
    assert bench.sent(Decline)[-1].refuse_ms == HOUR  # Other frameworks may have the room.
    assert (bench.why("large")[0], bench.why("late")[0]) == (Why.HOLDING, Why.HELD_BACK)
    assert "a for job 'large'" in bench.explain("late").reasons[0].message
    for run in (first, *bench.live("early")):
        bench.update(run, "FINISHED")
    assert [run.job for run in bench.start()] == ["large"]
    assert held(bench) == {}


def test_a_high_priority_run_starts_when_the_running_ones_end():
    bench = Bench()
    bench.submit(*({"name": f"j{n}", "cpus": 1, "schedule": "R//PT1S"} for n in range(8)))
    running = bench.start()
    bench.submit({"name": "urgent", "cpus": 4, "highPriority": True})
    launched = []
    for run in running:
        bench.wait(1_000)
        bench.update(run, "FAILED")
        launched += bench.start()
    assert [run.job for run in launched] == ["urgent"]


def test_the_agent_is_the_one_where_room_comes_soonest():
    bench = Bench(agents="abc")
    for agent, limit in zip("abc", (3600, 600, 7200), strict=True):
        start(bench, f"on-{agent}", agent, maxCompletionTime=limit)
    bench.submit({"name": "large", "cpus": 4, "priority": 1})
    assert tries(bench, "small") == "a"
    assert held(bench) == {"b": "large"}
    assert bench.explain("large").reasons[0].until == bench.now + 600_000


@pytest.mark.parametrize(
    ("fields", "took", "goes"),
    [
        ({"maxCompletionTime": 3600}, None, True),
        ({"maxCompletionTime": 4 * 3600}, None, False),
        ({"maxCompletionTime": 4 * 3600}, MINUTE, False),
        ({}, MINUTE, True),
        ({}, 4 * HOUR, False),
        ({}, None, False),
        ({"priority": 2}, None, True),
        ({"priority": 1}, None, False),
    ],
)
def test_beside_a_three_hour_task_only_short_or_higher_runs_go(fields, took, goes):
    bench = Bench()
    bench.submit({"name": "small", "schedule": ON_DEMAND, **fields})
    if took:
        bench.run("small")
        bench.start()
        bench.wait(took)
        bench.finish("small")
    start(bench, "long", maxCompletionTime=3 * 3600)
    bench.submit({"name": "large", "cpus": 4, "priority": 1})
    assert tries(bench, "passer") is None
    bench.run("small")
    assert [run.job for run in bench.offer()] == ["small"] * goes


def test_a_task_with_no_record_is_expected_to_last_as_long_again():
    bench = Bench()
    start(bench, "long")
    bench.wait(HOUR)
    bench.submit({"name": "large", "cpus": 4, "priority": 1})
    assert tries(bench, "too-long", maxCompletionTime=3700) is None
    assert tries(bench, "short", maxCompletionTime=3500) == "a"


def test_nothing_is_held_where_a_service_is_in_the_way():
    bench = Bench()
    start(bench, "web", type="service")
    start(bench, "batch")
    bench.submit({"name": "large", "cpus": 4, "priority": 1})
    assert tries(bench, "small") == "a"
    assert held(bench) == {}


def test_a_hold_ends_where_another_framework_is_in_the_way():
    bench = Bench()
    start(bench, "batch")
    bench.submit({"name": "large", "cpus": 4, "priority": 1})
    assert tries(bench, "small") is None
    rest = Size.of(cpus=2, mem=1000, disk=1000)
    assert bench.offer(size=rest) == []  # It may only have crossed the end of a task.
    assert [run.job for run in bench.offer(size=rest)] == ["small"]
    bench.wait(MINUTE)
    bench.submit({"name": "next"})
    assert [run.job for run in bench.offer(size=rest)] == ["next"]
    assert held(bench) == {}


@pytest.mark.parametrize(
    ("agents", "cpus", "goes"), [("a", 4, "a"), ("ab", 4, None), ("ab", 3.5, "a")]
)
def test_a_service_is_kept_off_only_if_it_would_be_in_the_way_and_can_go_elsewhere(
    agents, cpus, goes
):
    bench = Bench(agents=agents)
    start(bench, "batch")
    bench.submit({"name": "large", "cpus": cpus, "priority": 1})
    assert tries(bench, "web", "a", type="service") == goes


@pytest.mark.parametrize(("agents", "most"), [(3, 1), (8, 2), (13, 3)])
def test_at_most_a_quarter_of_the_agents_are_held(agents, most):
    bench = Bench(agents=[f"a{n}" for n in range(agents)])
    for agent in bench.agents:
        start(bench, f"on-{agent}", agent)
    bench.submit(*({"name": f"large-{n}", "cpus": 4, "priority": 1} for n in range(9)))
    assert tries(bench, "small") is not None
    assert sorted(held(bench).values()) == [f"large-{n}" for n in range(most)]


def test_a_higher_priority_takes_the_hold():
    bench = Bench()
    start(bench, "batch")
    bench.submit({"name": "large", "cpus": 4, "priority": 1})
    assert tries(bench, "small") is None
    bench.submit({"name": "urgent", "cpus": 4, "priority": 9})
    assert tries(bench, "middling", priority=5) is None
    assert held(bench) == {"a": "urgent"}


def test_turns_do_not_let_another_team_take_the_held_room():
    bench = Bench(agents="ab")
    first = start(bench, "first", maxCompletionTime=600)
    start(bench, "second", "b", maxCompletionTime=6000)
    bench.submit({"name": "large", "cpus": 4, "team": "x"})
    bench.wait(MINUTE)
    assert tries(bench, "own", team="x") == "b"
    assert tries(bench, "other", "a", team="y") is None
    assert tries(bench, "own-too", "b", team="x") == "b"
    bench.submit({"name": "other-too", "team": "y"})
    bench.update(first, "FINISHED")
    assert [run.job for run in bench.offer("a")] == ["large"]


@pytest.mark.parametrize("end", ["killed", "agent gone"])
def test_the_end_of_a_hold_asks_for_the_declined_room_again(end):
    bench = Bench(agents="ab")
    start(bench, "batch")
    bench.submit({"name": "large", "cpus": 4, "priority": 1})
    assert tries(bench, "small", "a") is None
    bench.wait(2 * MINUTE)
    revives = len(bench.revives)
    if end == "killed":
        bench.do(Kill, "large", waiting_too=True)
    else:
        bench.tell(ev.Inventory([], ["a"]))
        bench.offer("b", size=Size(1))
    assert (held(bench), len(bench.revives)) == ({}, revives + 1)


def test_a_hold_comes_back_after_a_restart():
    bench = Bench()
    start(bench, "batch")
    bench.submit({"name": "large", "cpus": 4})
    bench.restart(after=MINUTE)
    assert tries(bench, "small") is None


def test_a_hold_that_another_offer_of_the_round_ends_costs_no_room():
    bench = Bench(agents="ab")
    start(bench, "batch")
    bench.submit({"name": "large", "cpus": 4, "priority": 1}, {"name": "small"})
    assert {run.job: run.hostname for run in bench.offer()} == {"large": "b", "small": "a"}
