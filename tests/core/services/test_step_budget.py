"""How services share the work of a step."""

import pytest

from kairos.core.commands.job_commands import Delete
from kairos.core.commands.service_commands import Scale
from kairos.core.services import reconciler
from kairos.core.services.instances import BUDGET, Services
from kairos.core.teams.callers import KAIROS
from tests.support.bench import Bench
from tests.support.cluster import W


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
    for name in "xw":
        c.s.of(Services).wake(c.s.of(Services).by_name[name])
    reconciler.settle(c.s)
    assert not c.s.of(Services).awake
