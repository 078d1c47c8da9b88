"""Runs many seeds. A failure names its seed, and that seed fails the same way every time."""

import argparse
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor

from tests.simulation.scenario import simulate


def attempt(seed):
    try:
        world = simulate(seed)
    except Exception:
        return f"seed {seed} failed:\n{traceback.format_exc(limit=-3)}", 0, 0
    return "", len(world.mesos.executed), world.life


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/simulate", description=__doc__)
    parser.add_argument("--seeds", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--processes", type=int)
    options = parser.parse_args()
    failed = tasks = crashes = 0
    with ProcessPoolExecutor(options.processes) as pool:
        seeds = range(options.first, options.first + options.seeds)
        for failure, executed, lives in pool.map(attempt, seeds, chunksize=10):
            failed, tasks, crashes = failed + bool(failure), tasks + executed, crashes + lives
            print(failure, end="", flush=True)
    print(
        f"{options.seeds - failed} seeds passed, {failed} failed ({tasks} tasks, {crashes} crashes)"
    )
    sys.exit(bool(failed))
