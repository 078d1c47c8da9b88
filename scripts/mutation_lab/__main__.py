"""Tries a seeded sample of mutants of the core against its tests and the quick simulation."""

import argparse
import sys
from pathlib import Path

from .mutants import shuffled
from .trials import Tests, Verdict

CORE = Path("framework/kairos/core")
TESTS = [
    "tests/core",
    "tests/formats/test_joins_of_format_1.py",  # These two test the core's migrations.
    "tests/formats/test_timers_of_format_1.py",
    "tests/simulation/test_simulation.py",
]
TARGET = 0.9


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/mutate", description=__doc__)
    parser.add_argument("--mutants", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--patience", type=float, default=15, help="seconds of CPU that one mutant's tests may take"
    )
    parser.add_argument("--under", type=Path, default=CORE, help="only this file or folder")
    parser.add_argument("tests", nargs="*", default=TESTS, help="to use in place of those")
    options = parser.parse_args()
    under = options.under.resolve()
    mutants = [
        each for each in shuffled(CORE, options.seed) if each.path.resolve().is_relative_to(under)
    ]
    if not mutants:
        parser.error(f"there is nothing of the core to mutate under {options.under}")
    tests = Tests(options.tests, CORE)
    tried = caught = 0
    for mutant in mutants:
        if tried == options.mutants:
            break
        verdict = tests.judge(mutant, options.patience)
        tried += verdict is not Verdict.UNLOADABLE
        caught += verdict is Verdict.CAUGHT
        if verdict is Verdict.SURVIVED:
            print(f"Mutant {tried} survived: {mutant}", flush=True)
    if not tried:
        sys.exit(f"No mutant could be imported. Is Kairos installed from {Path.cwd()}?")
    print(
        f"{caught} of {tried} mutants were caught ({caught / tried:.1%}), of {len(mutants)} places"
    )
    return caught < TARGET * tried


if __name__ == "__main__":
    sys.exit(main())
