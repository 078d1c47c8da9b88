"""The simulation itself: a seed can be replayed, and a crash can be put anywhere."""

import os
import subprocess
import sys
from pathlib import Path

from tests.simulation.faults import Fault
from tests.simulation.scenarios import simulate

REPLAY = """
from tests.simulation.scenarios import SCENARIOS, simulate
for name in SCENARIOS:
    for seed in range(4):
        world = simulate(name, seed)
        print([(task.id, task.agent.id, task.began) for task in world.mesos.executed.values()])
"""


def test_a_seed_gives_the_same_history_however_python_hashes():
    one, other = (
        subprocess.check_output(
            [sys.executable, "-c", REPLAY],
            cwd=Path(__file__).parents[2],
            env=os.environ | {"PYTHONHASHSEED": salt},
        )
        for salt in "12"
    )
    assert b"ct:" in one
    assert one == other


def test_a_crash_on_either_side_of_every_commit():
    def crashing(at):
        def prepare(world):
            world.crash_at = at

        return simulate("churn", 3, prepare, seconds=20, but=list(Fault))

    boundaries = crashing(None).boundaries
    assert boundaries > 50
    assert [crashing(at).crashes for at in range(1, boundaries + 1)] == [1] * boundaries
