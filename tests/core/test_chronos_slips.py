"""Small things that Chronos gets wrong, and that no other test would notice."""

from kairos.core.commands.run_commands import ClearQueue
from kairos.core.ports.events import Inventory
from kairos.model.run import Outcome, Phase
from tests.support.bench import ON_DEMAND, Bench, agent


def test_a_run_that_ends_does_not_drop_the_last_one_waiting_behind_it():
    bench = Bench()
    bench.submit({"name": "j", "schedule": "R2//PT1M"})
    bench.start()
    bench.wait(61_000)
    bench.finish("j")
    assert not bench.s.jobs["j"].shown_disabled
    bench.finish("j")
    assert bench.outcomes("j") == [Outcome.SUCCEEDED] * 2
    assert bench.s.jobs["j"].shown_disabled


def test_a_run_counts_once_however_many_agents_are_offered():
    bench = Bench("abc")
    bench.submit({"name": "j", "concurrent": True})
    assert len(bench.start()) == bench.s.jobs["j"].placed == 1


def test_an_emptied_queue_stays_empty_after_a_restart():
    bench = Bench()
    bench.submit({"name": "j"})
    bench.do(ClearQueue)
    bench.restart()
    assert (bench.offer(), bench.outcomes("j")) == ([], [Outcome.CANCELLED])


def test_arguments_leave_the_constraints_in_force():
    bench = Bench([agent("a", rack="1"), agent("b", rack="2")])
    bench.submit({"name": "j", "schedule": ON_DEMAND, "constraints": [["rack", "EQUALS", "2"]]})
    bench.run("j", arguments="a/b " * 100)
    [run] = bench.offer()
    assert run.agent_id == "b" and "/" not in run.id


def test_the_loss_of_an_agent_leaves_the_tasks_of_the_others():
    bench = Bench("ab")
    bench.submit(*({"name": n, "constraints": [["hostname", "EQUALS", n]]} for n in "ab"))
    bench.start()
    bench.tell(Inventory([], ["a"]))
    bench.update(bench.live("b", Phase.RUNNING)[0], "FINISHED")
    assert bench.outcomes("b") == [Outcome.SUCCEEDED]
