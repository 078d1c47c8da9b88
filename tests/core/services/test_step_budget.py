"""How services share the work of a step."""

import pytest

from kairos.core.commands.job_commands import Delete, SetDisabled
from kairos.core.commands.service_commands import Restart, Scale
from kairos.core.services import reconciler
from kairos.core.services.instances import BUDGET, Services
from kairos.core.teams.callers import KAIROS
from tests.support.bench import Bench
from tests.support.cluster import FIRST, W, serving, stopping


@pytest.mark.parametrize("count", [BUDGET - 1, BUDGET, BUDGET + 1])
def test_services_share_the_starts_of_one_step(count):
    c = Bench(agents=[])
    c.submit(*({**W, "name": name, "instances": 0} for name in ("w", "x", "gone")))
    for command in (Scale(KAIROS, "w", count), Delete(KAIROS, "gone"), Scale(KAIROS, "x", 2)):
        c.core.execute(command, c.now)
    assert len(c.s.runs) == BUDGET
    assert c.core.next_step() == c.now
    c.core.step(c.now)
    assert len(c.s.runs) == count + 2


def test_a_job_that_is_set_aside_does_not_keep_the_others_from_being_reconciled():
    c = Bench()
    c.submit({**W, "name": "x"}, W)
    c.restart(aside={"w": "a bug"})
    for name in "wx":
        c.s.of(Services).wake(c.s.of(Services).by_name[name])
    reconciler.settle(c.s)
    assert not c.s.of(Services).awake


def test_a_system_job_comes_to_many_agents_a_step_at_a_time():
    c = Bench(agents=[f"h{n}" for n in range(BUDGET + 1)])
    c.submit({**W, "type": "system", "disabled": True})
    c.core.execute(SetDisabled(KAIROS, "w", False), c.now)
    assert len(c.s.runs) == BUDGET
    c.core.step(c.now)
    assert len(c.s.runs) == BUDGET + 1


def test_old_tasks_whose_replacements_turn_steady_together_stop_a_step_at_a_time(monkeypatch):
    monkeypatch.setattr(reconciler, "BUDGET", 2)
    c = serving(3, batchSize=3, **FIRST)
    c.edit(command="two")
    c.start()
    c.wait(4_999)
    for stopped in (2, 3):
        c.core.step(c.now + 1)
        assert len(stopping(c)) == stopped


@pytest.mark.parametrize("kind", ["service", "batch"])
def test_a_task_that_ends_before_its_turn_in_a_batch_does_not_hold_up_the_rest(kind):
    c = serving(4, more={"type": kind})
    *_, third, fourth = c.live("w")
    c.s.of(Services).budget = 2
    c.core.execute(Restart(KAIROS, "w", size="100%"), c.now)
    assert len(stopping(c)) == 2
    c.update(third, "FINISHED")
    assert fourth.stop and len(stopping(c)) == 3
