"""Measures Kairos beside its peers, and prints a Markdown report.

Exits with 1 if a trial failed. A missed target is a result, not a failure.
"""

import argparse
import compileall
import os
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from mesos_lab import unavailable

from . import mixed, pipelines, report, running, scale, stalls, steady, storing, teams, wide
from .figures import number
from .measurement import Absent, Measurement, Setup, progress

MEASUREMENTS = {
    each.name: each
    for each in (
        storing.REGISTER,
        storing.STORE,
        teams.MEASUREMENT,
        running.LATENCY,
        steady.STEADY,
        steady.BYSTANDERS,
        mixed.MIXED,
        running.THROUGHPUT,
        running.PROCESSES,
        pipelines.PIPELINES,
        scale.SCALE,
        stalls.STALLS,
        scale.MILLION,
        wide.WIDE,
    )
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmark", description=__doc__)
    add = parser.add_argument
    add("--list", action="store_true", help="describe the measurements, and run nothing")
    add("--only", nargs="+", choices=MEASUREMENTS, metavar="NAME", help="just these measurements")
    add("--wide", action="store_true", help="also time every feature through every interface")
    add("--trials", nargs="+", metavar="NAME", help="just these trials of each, such as Kairos")
    add("--repeats", type=int, metavar="N", help="default: as --list says")
    add(
        "--peer_repeats", type=int, metavar="N", help="run the peers at most this often; 0 is never"
    )
    add("--baseline", type=Path, metavar="PATH", help="also measure this other checkout's Kairos")
    add("--scale", type=float, default=1.0, help="multiplies every count; the targets are for 1")
    add("--nomad", default="nomad", metavar="PATH", help="default: the one on PATH")
    add("--json", type=argparse.FileType("wb"), metavar="FILE", help="also write every figure here")
    add("--profile", type=Path, metavar="DIR", help="keep py-spy's folded stacks of Kairos here")
    options = parser.parse_args()
    if not 0 < options.scale <= 1:
        parser.error("--scale must be above 0 and at most 1")
    if options.repeats is not None and options.repeats < 1:
        parser.error("--repeats must be at least 1")
    if options.baseline:
        options.baseline = options.baseline.resolve()
        if not (options.baseline / "framework/kairos/__main__.py").is_file():
            parser.error(f"{options.baseline} is not a checkout of Kairos")
    if options.profile and not shutil.which("py-spy"):
        parser.error("--profile needs py-spy (pip install py-spy)")
    found = shutil.which(options.nomad)
    if not found and options.nomad != "nomad":
        parser.error(f"{options.nomad} is not an executable file")
    options.nomad = found and Path(found).resolve()
    known = {trial for each in MEASUREMENTS.values() for trial in each.trials}
    if unknown := set(options.trials or ()) - known:
        parser.error(f"no such trial: {', '.join(sorted(unknown))} (see --list)")
    return options


def describe(each: Measurement) -> str:
    when = "" if each.by_default else ", only when asked for"
    return (
        f"{each.name}: {each.repeats} x about {each.minutes:g} min{when}\n"
        f"  Trials: {', '.join(each.trials)}\n  {each.method}"
    )


@contextmanager
def fresh_setup(options: argparse.Namespace, label: str, baseline: bool = False) -> Iterator[Setup]:
    profile = options.profile / "-".join(label.split()) if options.profile else None
    checkout = options.baseline if baseline else None
    with tempfile.TemporaryDirectory(prefix="bench-", ignore_cleanup_errors=True) as folder:
        yield Setup(options.scale, Path(folder), options.nomad, profile, checkout)


def attempt(
    outcome: report.Outcome, trial: str, baseline: bool, repeat: int, options: argparse.Namespace
) -> None:
    label = f"{outcome.measurement.name} {trial}{' (baseline)' * baseline} {repeat + 1}"
    samples, began = outcome.baseline if baseline else outcome.samples, time.monotonic()
    progress(f"{label}...")
    with fresh_setup(options, label, baseline) as setup:
        try:
            figures = outcome.measurement.trials[trial](setup)
        except Absent as reason:
            outcome.left_out[trial] = str(reason)
            progress(f"{label} left out: {reason}")
        except Exception as error:
            traceback.print_exc()
            setup.failures.append(f"{type(error).__name__}: {error}")
        else:
            for name, value in figures.items():
                samples.setdefault(trial, {}).setdefault(name, []).append(value)
            shown = ", ".join(f"{name} {number(value)}" for name, value in figures.items())
            progress(f"{label}: {shown if outcome.measurement.rows else 'done'}")
        outcome.failures += [f"{label}: {failure}" for failure in setup.failures]
    outcome.seconds += time.monotonic() - began


def plan(each: Measurement, repeat: int, options: argparse.Namespace) -> Iterator[tuple[str, bool]]:
    """The trials of one repeat, and whether each is of the baseline."""
    peers = options.peer_repeats is None or repeat < options.peer_repeats
    for trial in each.trials:
        own = trial in each.own_trials
        if trial in (options.trials or [trial]) and (own or peers):
            yield trial, False
            if options.baseline and own and each.comparable:
                yield trial, True


def measure(outcomes: Sequence[report.Outcome], options: argparse.Namespace) -> None:
    """Repeats are interleaved, and every other one is reversed, so noise falls on all alike."""
    for repeat in range(max(outcome.repeats for outcome in outcomes)):
        for outcome in (each for each in outcomes if repeat < each.repeats):
            trials = list(plan(outcome.measurement, repeat, options))
            for trial, baseline in trials[:: -1 if repeat % 2 else 1]:
                attempt(outcome, trial, baseline, repeat, options)


def compile_checkouts(baseline: Path | None) -> None:
    """As an install does. Where Python may not write bytecode, every start would compile it."""
    for checkout in filter(None, (Path(__file__).parents[2], baseline)):
        compileall.compile_dir(checkout / "framework", quiet=2)


def main() -> int:
    options = parse()
    if options.list:
        print("\n\n".join(map(describe, MEASUREMENTS.values())))
        return 0
    if reason := unavailable():
        sys.exit(f"benchmark: {reason}")
    if options.profile:
        options.profile.mkdir(parents=True, exist_ok=True)
    compile_checkouts(options.baseline)
    names = options.only or [name for name, each in MEASUREMENTS.items() if each.by_default]
    chosen = [MEASUREMENTS[name] for name in dict.fromkeys(names + ["wide"] * options.wide)]
    outcomes = [report.Outcome(each, options.repeats or each.repeats) for each in chosen]
    with fresh_setup(options, "machine") as setup:
        conditions = report.conditions(setup)
    if options.baseline:
        conditions["Baseline"] = "another checkout, on the same Python and libraries"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        measure(outcomes, options)
    except KeyboardInterrupt:
        outcomes[-1].failures.append("the benchmark was interrupted")
    conditions["Load average at the end"] = number(os.getloadavg()[0])
    print(report.as_markdown(conditions, outcomes))
    if options.json:
        options.json.write(msgspec.json.format(report.as_json(conditions, outcomes)))
        options.json.flush()
    return int(any(outcome.failures for outcome in outcomes))


sys.exit(main())
