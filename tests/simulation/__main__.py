"""Runs many seeds. A failure names its scenario and seed, which fail the same way every time."""

import argparse
import sys
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from tests.simulation.scenarios import SCENARIOS, simulate


def attempt(case, prepare=None):
    scenario, seed = case
    try:
        world = simulate(scenario, seed, prepare)
    except Exception:
        again = f"scripts/simulate --scenario {scenario} --trace {seed}"
        return f"{again}\n{traceback.format_exc(limit=-2)}\n", Counter(failed=1)
    return "", Counter(passed=1, tasks=len(world.mesos.executed), crashes=world.crashes)


def narrate(world):
    def trace(hook, *what):
        if hook == "on_stored":
            what = [f"\n{'':20}{run}" for _, run in what[0]]
        if what or hook == "on_hang_up":
            print(f"{world.time / 1000:8.3f} {hook[3:]:10}", *what)

    world.trace = trace


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/simulate", description=__doc__)
    parser.add_argument("--seeds", type=int, default=10_000, help="they take the scenarios in turn")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--scenario", choices=SCENARIOS, action="append", help="default: all")
    parser.add_argument("--trace", type=int, metavar="SEED", help="tell that seed's whole history")
    parser.add_argument("--processes", type=int)
    options = parser.parse_args()
    names = options.scenario or list(SCENARIOS)
    if options.trace is not None:
        failure, _ = attempt((names[options.trace % len(names)], options.trace), narrate)
        sys.exit(failure or 0)
    seeds = range(options.first, options.first + options.seeds)
    totals = Counter()
    with ProcessPoolExecutor(options.processes) as pool:
        cases = [(names[seed % len(names)], seed) for seed in seeds]
        for failure, counts in pool.map(attempt, cases, chunksize=10):
            totals += counts
            print(failure, end="", flush=True)
    print(
        f"{totals['passed']} seeds passed, {totals['failed']} failed "
        f"({totals['tasks']} tasks, {totals['crashes']} crashes)"
    )
    sys.exit(bool(totals["failed"]))
