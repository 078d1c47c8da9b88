import re

import pytest

from tests.simulation.bugs import BUGS
from tests.simulation.scenarios import simulate
from tests.simulation.test_simulation import QUICK


@pytest.mark.parametrize("name", BUGS)
def test_the_quick_simulation_catches_it(name, monkeypatch):
    plant, scenario, complaint = BUGS[name]
    plant(monkeypatch)
    others = []  # Another check may notice it first.
    for seed in range(QUICK[scenario]):
        try:
            simulate(scenario, seed)
        except Exception as failure:
            if re.search(complaint, str(failure)):
                return
            others.append(str(failure)[:200])
    pytest.fail(f"No seed complained of {complaint!r}, but of {others[:3]}")
