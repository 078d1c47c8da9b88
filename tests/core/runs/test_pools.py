"""Pools and the pause."""

import pytest

from kairos.core.commands.job_commands import Delete
from kairos.core.commands.pool_commands import DeletePool, PauseCluster, ResumeCluster, SetPool
from kairos.core.commands.run_commands import Kill
from kairos.core.placement.revives import Revives
from kairos.core.placement.turns import Turns
from kairos.core.ports import events as ev
from kairos.core.ports.reasons import Why
from kairos.core.runs import admission
from kairos.core.teams.callers import KAIROS
from kairos.model.errors import Invalid, NotFound, NotNow
from kairos.model.resources import Size
from tests.support.bench import ON_DEMAND, Bench, agent


def with_pools(**sizes):
    bench = Bench()
    for name, size in sizes.items():
        bench.do(SetPool, name, size)
    return bench


def users(*names, pools=("db",), **fields):
    return [{"name": name, "pools": list(pools), **fields} for name in names]


def phases(bench, names):
    return [phase for name in names for phase in bench.phases(name)]


def test_at_most_size_runs_are_queued_or_on_agents_also_across_a_restart():
    bench = with_pools(db=2)
    bench.submit(*users(*"abcd"))
    assert phases(bench, "abcd") == ["queued", "queued", "gated", "gated"]
    bench.start()
    bench.restart(after=10_000)
    assert phases(bench, "abcd") == ["running", "running", "gated", "gated"]
    assert bench.s.of(Revives).suppressed
    assert bench.explain("c").reasons[0][:2] == (
        Why.POOL,
        "It waits for a place in pool 'db', which is full.",
    )
    bench.finish("a")
    assert phases(bench, "bcd") == ["running", "queued", "gated"]


def test_places_go_by_priority_and_then_by_turns():
    bench = with_pools(db=0)
    bench.submit(*users("flood", "single", schedule=ON_DEMAND, overlap="allow"))
    for name in ["flood"] * 5 + ["single"]:
        bench.run(name)
    bench.submit(*users("urgent", priority=1))
    assert "which is paused" in bench.explain("urgent").reasons[0].message
    bench.do(SetPool, "db", 1)
    order = []
    for _ in range(4):
        (run,) = bench.start()
        order.append(run.job)
        bench.update(run, "FINISHED")
    assert order == ["urgent", "flood", "single", "flood"]


def test_a_jobs_own_next_run_does_not_jump_the_line():
    bench = with_pools(db=1)
    bench.submit(*users("often", schedule="R//PT1S"))
    bench.submit(*users("rare"))
    bench.start()
    bench.wait(1_000)
    bench.finish("often")
    assert phases(bench, ["rare", "often"]) == ["queued", "gated"]


def test_a_retry_gives_up_its_place_while_it_waits():
    bench = with_pools(db=1)
    bench.submit(*users(*"ab"))
    bench.finish("a", "FAILED")
    assert phases(bench, "ab") == ["delayed", "queued"]
    bench.wait(60_000)
    assert phases(bench, "ab") == ["gated", "queued"]
    bench.do(Kill, "b", waiting_too=True)
    assert phases(bench, "a") == ["queued"]


def test_shrinking_calls_queued_runs_back_and_leaves_tasks():
    bench = with_pools(db=3)
    bench.submit(*users("a"))
    bench.start()
    bench.submit(*users(*"bc"))
    bench.do(SetPool, "db", 2)
    assert phases(bench, "abc") == ["running", "queued", "gated"]
    bench.do(SetPool, "db", 0)
    assert phases(bench, "abc") == ["running", "gated", "gated"]
    bench.do(SetPool, "db", 9)
    assert phases(bench, "abc") == ["running", "queued", "queued"]


def test_a_run_that_needs_two_pools_is_not_starved_by_those_that_need_one():
    bench = with_pools(x=1, y=1)
    bench.submit(*users("x1", pools="x"), *users("y1", pools="y"))
    bench.submit(*users("both", pools="xy"))
    bench.submit(*users("x2", "x3", pools="x"))
    bench.finish("x1")
    assert phases(bench, ["both", "x2"]) == ["gated", "queued"]
    bench.wait(60_000)
    bench.finish("x2")
    assert phases(bench, ["both", "x3"]) == ["gated", "gated"]
    bench.finish("y1")
    assert phases(bench, ["both", "x3"]) == ["queued", "gated"]


def test_a_paused_pool_keeps_no_place_of_another():
    bench = with_pools(x=1, y=0)
    bench.submit(*users("both", pools="xy"))
    bench.wait(60_000)
    bench.submit(*users("one", pools="x"))
    assert phases(bench, ["both", "one"]) == ["gated", "queued"]


def test_a_saved_place_is_not_taken_by_a_run_whose_other_pool_has_come_free():
    bench = with_pools(x=1, y=1, z=1)
    bench.submit(*users("x1", pools="x"), *users("z1", pools="z"))
    bench.submit(*users("early", pools="xy"))
    bench.start()
    bench.wait(60_000)
    bench.submit(*users("late", pools="yz"))
    bench.finish("z1")
    assert phases(bench, ["early", "late"]) == ["gated", "gated"]
    bench.finish("x1")
    assert phases(bench, ["early", "late"]) == ["queued", "gated"]


def test_pausing_a_pool_frees_the_place_that_was_saved_in_another():
    bench = with_pools(x=1, y=1)
    bench.submit(*users("x1", pools="x"))
    bench.submit(*users("both", pools="xy"))
    bench.start()
    bench.wait(60_000)
    bench.submit(*users("y1", pools="y"))
    assert phases(bench, ["both", "y1"]) == ["gated", "gated"]
    bench.do(SetPool, "x", 0)
    assert phases(bench, ["both", "y1"]) == ["gated", "queued"]


def test_a_task_that_joins_a_full_pool_by_an_edit_calls_a_queued_run_back():
    bench = with_pools(db=1)
    bench.submit({"name": "a"})
    bench.start()
    bench.submit(*users("b"))
    bench.submit(*users("a"))
    assert not bench.start()
    bench.finish("a")
    assert phases(bench, "b") == ["queued"]


def test_a_deleted_jobs_task_keeps_its_place_until_it_ends():
    bench = with_pools(db=1)
    bench.submit(*users(*"ab"))
    bench.start()
    bench.do(Delete, "a")
    assert phases(bench, "b") == ["gated"]
    bench.confirm_kills()
    assert phases(bench, "b") == ["queued"]


def test_an_edit_of_pools_applies_to_live_runs():
    bench = with_pools(db=1)
    bench.submit({"name": "a"})
    bench.start()
    bench.submit(*users(*"ab"))
    assert phases(bench, "ab") == ["running", "gated"]
    bench.submit({"name": "b"})
    assert phases(bench, "b") == ["queued"]


def test_an_unknown_pool_is_refused_and_one_in_use_stays():
    bench = with_pools(warehouse=1)
    with pytest.raises(Invalid, match=r"'warehuose', which is not a pool.*mean warehouse"):
        bench.submit({"name": "fine"}, *users("a", pools=["warehuose"]))
    assert not bench.s.jobs
    bench.submit(*users("a", pools=["warehouse"]))
    with pytest.raises(NotNow, match="Job 'a' names pool"):
        bench.do(DeletePool, "warehouse")
    bench.do(Delete, "a")
    bench.do(DeletePool, "warehouse")
    with pytest.raises(NotFound):
        bench.do(DeletePool, "warehouse")


def test_a_pause_keeps_batch_work_and_lets_services_and_tasks_go_on():
    bench = Bench()
    bench.submit({"name": "running"})
    bench.start()
    bench.submit({"name": "queued"})
    bench.do(PauseCluster)
    bench.submit({"name": "new"}, {"name": "round", "type": "sysbatch"})
    bench.submit({"name": "web", "type": "service"})
    assert [run.job for run in bench.start()] == ["web"]
    bench.restart(after=3_600_000)
    assert phases(bench, ["running", "queued", "new", "round"]) == ["running", *["gated"] * 3]
    assert bench.why("queued") == [Why.PAUSED] and bench.s.of(Revives).suppressed
    bench.do(ResumeCluster)
    assert {run.job for run in bench.start()} == {"queued", "new", "round"}


def test_a_pause_for_a_while_ends_by_itself_whatever_the_clock_does():
    bench = Bench()
    bench.do(PauseCluster, 60_000)
    bench.submit({"name": "a"})
    bench.now += 3_600_000
    bench.tell(ev.ClockJumped(3_600_000))
    bench.restart(after=59_999)
    assert phases(bench, "a") == ["gated"]
    bench.wait(1)
    assert phases(bench, "a") == ["queued"]


def test_no_run_slips_through_while_a_long_queue_is_called_back():
    bench = Bench()
    bench.submit(*({"name": f"j{n}"} for n in range(1_000)))
    core = bench.core
    core.execute(PauseCluster(KAIROS), bench.now)
    core.handle(ev.Offered([bench.offer_of("a")]), bench.now)
    core.step(bench.now)
    assert 0 < sum(run.phase == "gated" for run in bench.s.runs.values()) < 1_000
    bench.settle()
    assert {run.phase for run in bench.s.runs.values()} == {"gated"}


def test_a_paused_schedule_gathers_two_runs():
    bench = Bench()
    bench.do(PauseCluster)
    bench.submit({"name": "tick", "schedule": "R//PT1S"})
    bench.wait(10_000)
    assert phases(bench, ["tick"]) == ["gated", "blocked"]


def test_a_pause_ends_though_no_step_falls_on_its_last_moment():
    bench = Bench()
    bench.do(PauseCluster, 60_000)
    bench.submit({"name": "a"})
    bench.now += 120_000
    bench.core.step(bench.now)
    assert phases(bench, "a") == ["queued"]


def test_the_end_of_a_pause_does_not_wait_for_a_later_revive():
    bench = Bench()
    bench.do(PauseCluster, 1_000)
    for name in "vw":
        bench.submit({"name": name, "type": "service"})
    assert bench.core.next_step() == bench.now + 1_000


def test_a_long_line_is_let_go_with_no_wait_between_steps(monkeypatch):
    monkeypatch.setattr("kairos.core.runs.pools._MOVES", 1)
    bench = with_pools(db=0)
    bench.submit(*users(*"abcde"))
    bench.do(SetPool, "db", 5)
    assert phases(bench, "abcde") == ["queued"] * 5


def test_a_parked_run_has_no_place_in_its_pool_when_its_agent_comes():
    bench = with_pools(db=1)
    bench.submit(*users("large", cpus=9))
    bench.submit(*users("small"))
    bench.start()
    bench.add(agent("big", Size.of(cpus=16, mem=4096, disk=10_000)))
    assert phases(bench, ["large", "small"]) == ["gated", "running"]


def test_a_parked_run_is_not_given_up_during_a_pause():
    bench = Bench(unsatisfiable_grace=60_000)
    bench.submit({"name": "large", "cpus": 9})
    bench.do(PauseCluster)
    bench.wait(120_000)
    assert (bench.phases("large"), bench.outcomes("large")) == (["gated"], [])


@pytest.mark.parametrize("shared", [[], ["db"]])
def test_many_pools_that_open_at_once_are_each_looked_at_only_a_few_times(shared, monkeypatch):
    monkeypatch.setattr("kairos.core.runs.pools._MOVES", 5)
    bench, names, looks, front = Bench(), [f"p{n}" for n in range(300)], [], Turns.front.fget
    bench.do(PauseCluster)
    for name in [*names, *shared]:
        bench.core.execute(SetPool(KAIROS, name, len(names)), bench.now)
    bench.submit(*({"name": name, "pools": [name, *shared]} for name in names))
    monkeypatch.setattr(Turns, "front", property(lambda it: looks.append(1) or front(it)))
    bench.do(ResumeCluster)
    assert set(phases(bench, names)) == {"queued"} and len(looks) < 15 * len(names)


def test_runs_of_different_pools_are_let_go_by_priority_and_then_by_turns(monkeypatch):
    bench, order, admit = with_pools(x=9, y=9, z=9), [], admission.admit
    bench.do(PauseCluster)
    for name, priority in (("x", 0), ("y", 0), ("z", 1)):
        bench.submit(*users(name, pools=name, priority=priority, overlap="allow"))
        bench.run(name)
    monkeypatch.setattr(admission, "admit", lambda *it: order.append(it[1].name) or admit(*it))
    bench.do(ResumeCluster)
    assert "".join(order) == "zzxyxy"
