"""Runs tests against one mutant, in a fork of a process that has imported all but the core."""

import importlib
import json
import os
import re
import resource
import signal
import sys
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from importlib.machinery import SourceFileLoader
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from types import CodeType

import coverage
import pytest

from .mutants import Mutant

_WARM = ("hypothesis", "aiohttp", "tenacity", "kairos.model.jobs.intake", "kairos.v1.api_pb2")
# A limit on wall time would count a busy machine as a caught mutant.
_PYTEST = ("-xq", "--tb=line", "--disable-warnings", "-pno:cacheprovider", "--timeout=0")
_SLOWEST = 6.0  # Seconds of CPU under coverage. A test that takes more is not used.
_QUICKEST = 0.004  # While a timer is set, the CPU's clock moves in ticks, and can show 0.
_HISTORIES = re.compile(r"test_random_histories\[(\w+)")
_FIRST = 12  # Tests. These catch most mutants, which spares collecting the rest.
_LOADING = 30  # Seconds of CPU for importing the core, or collecting tests.
_MEMORY = 4 << 30
_UNLOADABLE = 99


class Verdict(Enum):
    CAUGHT = "caught"
    SURVIVED = "survived"
    UNLOADABLE = "unloadable"  # It fails on import, which says nothing about the tests.


class Tests:
    """Runs them once as they are, to learn which lines each one reaches and how long it takes."""

    def __init__(self, paths: Sequence[str], folder: Path) -> None:
        sys.dont_write_bytecode = False  # Or every fork would compile the core and the tests anew.
        for name in _WARM:
            importlib.import_module(name)
        with TemporaryDirectory() as scratch:
            file = Path(scratch, "survey.json")
            if _in_a_fork(lambda: _survey(paths, folder, file)):
                sys.exit("The tests must pass before any mutant is tried.")
            survey = json.loads(file.read_text())
        self._seconds: dict[str, float] = survey["seconds"]
        self._reaching: dict[str, dict[str, list[str]]] = survey["reaching"]
        lines = (tests for by_line in self._reaching.values() for tests in by_line.values())
        self._running_the_core = set[str]().union(*lines)

    def judge(self, mutant: Mutant, patience: float) -> Verdict:
        """One that no test has caught after `patience` seconds of CPU has survived."""
        source, tests = mutant.source(), self._chosen(mutant)
        status = _in_a_fork(lambda: self._trial(mutant.path, source, tests, patience))
        if status in (pytest.ExitCode.INTERNAL_ERROR, pytest.ExitCode.NO_TESTS_COLLECTED):
            sys.exit(f"pytest ended with status {status} on {mutant}")
        return {0: Verdict.SURVIVED, _UNLOADABLE: Verdict.UNLOADABLE}.get(status, Verdict.CAUGHT)

    def _chosen(self, mutant: Mutant) -> list[str]:
        by_line = self._reaching.get(str(mutant.path.resolve()), {})
        # A test that runs no line of the core is about its constants. It would otherwise come last.
        tests = in_order(mutant, by_line, self._seconds)
        return sorted(tests, key=self._running_the_core.__contains__)

    def _trial(self, path: Path, source: str, tests: list[str], patience: float) -> int:
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
        signal.setitimer(signal.ITIMER_PROF, _LOADING)
        try:
            _import_as(path, source)
        except Exception:
            return _UNLOADABLE
        for some in filter(None, (tests[:_FIRST], tests[_FIRST:])):
            signal.setitimer(signal.ITIMER_PROF, _LOADING)
            files = dict.fromkeys(test.partition("::")[0] for test in some)
            order = _Order({test: self._seconds[test] for test in some}, patience)
            if status := pytest.main([*_PYTEST, *files], [order]):
                return status
        return 0


def in_order(mutant: Mutant, by_line: dict[str, list[str]], seconds: dict[str, float]) -> list[str]:
    """The tests that reach the mutant, with the likeliest to notice it first.

    Most tests pass through most of the core. Those that are about a file are the ones that reach
    its rarer lines, so a line's worth is shared among its tests, and the most worth for the time
    goes first. The tests in the folder of the file's name, each scenario and the rest take turns.
    Any test may depend on a line that ran on import, which is listed as the test "".
    """
    worth: dict[str, float] = defaultdict(float)
    for tests in by_line.values():
        for test in tests:
            worth[test] += 1 / len(tests)
    reaching = {test for line in mutant.lines for test in by_line.get(str(line), ())}
    chosen = [test for test in seconds if test in reaching or "" in reaching]
    cases = Counter[str]()
    for test in chosen:  # Each further case of one test says less that is new.
        function = test.partition("[")[0]
        cases[function] += 1
        worth[test] /= cases[function]
    spent: dict[str, float] = defaultdict(float)
    turns = {}
    for test in sorted(chosen, key=lambda test: (-worth[test] / seconds[test], seconds[test])):
        if found := _HISTORIES.search(test):
            group, price = found[1], 12
        else:
            group, price = ("own", 1) if f"/{mutant.path.parent.name}/test_" in test else ("", 4)
        spent[group] += seconds[test] * price
        turns[test] = not (worth[test] or group == "own"), spent[group]
    return sorted(chosen, key=turns.__getitem__)


class _Order:
    """A pytest plugin. It runs only these tests, and ends the process if one of them hangs."""

    def __init__(self, seconds: dict[str, float], patience: float) -> None:
        self._seconds, self._patience = seconds, patience

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        by_name = {item.nodeid: item for item in items}
        items[:] = [by_name[name] for name in self._seconds if name in by_name]

    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if process_time() > self._patience:
            os._exit(0)
        signal.setitimer(signal.ITIMER_PROF, 3 + 5 * self._seconds[item.nodeid])


class _Survey:
    """A pytest plugin."""

    def __init__(self, tracer: coverage.Coverage) -> None:
        self._tracer = tracer
        self.seconds: dict[str, float] = {}

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        self._tracer.switch_context(item.nodeid)
        began = process_time()
        try:
            return (yield)
        finally:
            if (took := process_time() - began) < _SLOWEST:
                self.seconds[item.nodeid] = max(took, _QUICKEST)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Iterator[None]:
        signal.signal(signal.SIGPROF, lambda *_: pytest.skip("too slow to try mutants with"))
        signal.setitimer(signal.ITIMER_PROF, _SLOWEST + 0.1)
        try:
            return (yield)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)


def _survey(paths: Sequence[str], folder: Path, file: Path) -> int:
    tracer = coverage.Coverage(data_file=None, include=[f"{folder.resolve()}/*"])
    survey = _Survey(tracer)
    with tracer.collect():
        status = pytest.main([*_PYTEST, *paths], [survey])
    data = tracer.get_data()
    reaching = {name: data.contexts_by_lineno(name) for name in data.measured_files()}
    file.write_text(json.dumps({"seconds": survey.seconds, "reaching": reaching}))
    return status


def _import_as(path: Path, source: str) -> None:
    """Imports the core with one file's text replaced. Nothing is changed on disk."""
    target, get_code = str(path.resolve()), SourceFileLoader.get_code
    used = []

    def mutated(loader: SourceFileLoader, name: str) -> CodeType | None:
        if loader.path != target:
            return get_code(loader, name)
        used.append(name)
        return compile(source, target, "exec")

    SourceFileLoader.get_code = mutated  # type: ignore[assignment,method-assign]
    importlib.import_module("kairos.core.scheduler")
    importlib.import_module(".".join(path.with_suffix("").parts[1:]))
    assert used, f"{path} is not the copy that Python imports"


def _in_a_fork(work: Callable[[], int]) -> int:
    sys.stdout.flush()
    if not (child := os.fork()):
        try:
            status = work()
        except BaseException:
            traceback.print_exc()
            status = pytest.ExitCode.INTERNAL_ERROR
        sys.stdout.flush()
        os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
