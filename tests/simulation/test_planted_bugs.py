import pytest

from tests.simulation.bugs import BUGS
from tests.simulation.scenarios import simulate

SEEDS = 80  # No more than the quick simulation runs of any scenario.


@pytest.mark.parametrize("name", BUGS)
def test_the_quick_simulation_catches_it(name, monkeypatch):
    plant, scenario, complaint = BUGS[name]
    plant(monkeypatch)
    with pytest.raises(AssertionError, match=complaint):
        for seed in range(SEEDS):
            simulate(scenario, seed)
