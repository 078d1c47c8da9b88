"""Work is counted, not timed. Each of these would cost the square of its size if done naively."""

import pytest

from kairos.core.agents import eligibility
from kairos.core.commands.pool_commands import PauseCluster, ResumeCluster, SetPool
from kairos.core.placement import filters
from kairos.core.placement.queue import Queue
from kairos.core.placement.spread import Spread
from kairos.core.ports import events as ev
from kairos.core.runs.pool_table import Gated
from kairos.core.services.desired import Rollouts
from tests.support.bench import Bench

MANY = 200
HOSTS = [f"h{n}" for n in range(MANY)]
WEB = {"name": "web", "type": "service", "instances": MANY}
NOWHERE = {"constraints": [["hostname", "LIKE", "x.*"]]}


@pytest.fixture
def looks(monkeypatch):
    seen, could_hold = [], filters.could_hold
    monkeypatch.setattr(filters, "could_hold", lambda *both: seen.append(1) or could_hold(*both))
    return seen


def test_an_update_that_fits_nowhere(looks):
    bench = Bench(agents=HOSTS)
    bench.submit(WEB)
    bench.start()
    bench.submit(WEB | NOWHERE)
    assert bench.s.of(Rollouts).rows["web"].phase == "blocked" and len(looks) < 10 * MANY


def test_parked_runs_while_the_list_of_agents_fills(looks):
    bench = Bench(agents=HOSTS)
    bench.submit(WEB | NOWHERE)
    bench.tell(ev.Inventory([], [], filling=True))
    assert set(bench.phases("web")) == {"unfit"} and len(looks) < 10 * MANY


def test_many_shapes_under_limits(looks):
    bench = Bench(agents=HOSTS, max_nodes=5, max_price=5)
    bench.submit(*({"name": f"j{n}", "mem": n + 1} for n in range(MANY)))
    assert len(bench.s.of(Queue)) == MANY and len(looks) < 10 * MANY


def test_finished_drains_cost_nothing_at_a_start(monkeypatch):
    bench = Bench(agents="ab")
    bench.do(eligibility.drain, "a")
    del bench.agents["a"]
    monkeypatch.setattr(eligibility, "_tasks_on", lambda *_: pytest.fail("it searched the tasks"))
    bench.restart(after=eligibility.DRAIN_DEADLINE)
    assert bench.s.agents.cordons["a"].drain_by


def test_group_by_keeps_its_smallest_group_at_hand():
    bench = Bench(agents=HOSTS)
    bench.submit(WEB | {"instances": 3 * MANY - 1, "constraints": [["hostname", "GROUP_BY", MANY]]})
    while bench.start():
        pass
    levels = bench.s.of(Spread).tallies["web"]["hostname"].levels
    assert sum(level * hosts for level, hosts in levels.items()) == 3 * MANY - 1
    assert max(levels) - min(levels) == 1


def test_pools_that_nobody_waits_for_any_more_are_not_looked_at_for_each_run(monkeypatch):
    bench, contenders, seen = Bench(), Gated.contenders, []
    bench.do(PauseCluster)
    for n in range(20):
        bench.do(SetPool, f"p{n}", 1)
    bench.submit(*({"name": f"j{n}", "pools": [f"p{n}"]} for n in range(20)))
    monkeypatch.setattr(
        Gated, "contenders", lambda it: seen.append(len(it.stirred)) or contenders(it)
    )
    bench.submit(*({"name": f"k{n}"} for n in range(MANY)))
    bench.do(ResumeCluster)
    assert len(bench.s.of(Queue)) == MANY + 20 and sum(seen) < 4 * MANY
