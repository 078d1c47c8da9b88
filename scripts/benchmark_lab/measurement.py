"""What a measurement is, and the little that all of them share."""

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .figures import Figures, Row

PATIENCE = 300.0  # Seconds, for any one wait.


class Wrong(Exception):
    """The work was not done as asked, so its timing means nothing."""


class Absent(Exception):
    """Something optional is not installed."""


@dataclass(frozen=True)
class Setup:
    """Of one trial."""

    scale: float
    folder: Path
    nomad: Path | None = None
    profile: Path | None = None  # The start of each profile's path.
    checkout: Path | None = None  # Whose Kairos to run, if not this one's.
    failures: list[str] = field(default_factory=list)  # For a trial that goes on after one.

    def scaled(self, count: int, least: int = 1) -> int:
        return max(least, round(count * self.scale))


Trial = Callable[[Setup], Figures]


class Measurement(NamedTuple):
    name: str
    method: str
    trials: Mapping[str, Trial]
    rows: Sequence[Row]  # Without any, every figure is shown, the worst first.
    minutes: float  # For one repeat at full scale on two cores, roughly.
    repeats: int = 3
    by_default: bool = True
    comparable: bool = True  # False where a baseline may lack the feature, or never finish.

    @property
    def own_trials(self) -> list[str]:
        """Those that measure Kairos itself. The others are only there to be compared with."""
        judged = {row.figure.partition("/")[0] for row in self.rows}
        return [trial for trial in self.trials if trial in judged or not judged]


class Work(NamedTuple):
    """One job, the same for every contender."""

    name: str
    command: str = "true"
    cpus: float = 0.5
    mem: float = 32
    disk: float = 10


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Wrong(f"{what}: {found}, not {wanted}")


def progress(text: str) -> None:
    print(time.strftime("%H:%M:%S"), text, file=sys.stderr, flush=True)


def until(condition: Callable[[], object], what: str, every: float = 0.01) -> float:
    """Returns the time at which the condition was first seen to hold."""
    give_up = time.monotonic() + PATIENCE
    while time.monotonic() < give_up:
        with suppress(ConnectionError):
            if condition():
                return time.time()
        time.sleep(every)
    raise TimeoutError(f"waited {PATIENCE:g} s for {what}")


def sleep_until(moment: float) -> None:
    time.sleep(max(0, moment - time.time()))


def seconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def memory(pid: int, kind: str = "VmRSS") -> float:
    """In MiB."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{kind}:")[2].split()[0]) / 1024


def cpu_seconds(pid: int) -> float:
    """By the clock that `clock_getcpuclockid` gives on Linux. /proc counts only in hundredths."""
    return time.clock_gettime(~pid << 3 | 2)
