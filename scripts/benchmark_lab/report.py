"""What was measured, on what, and how."""

import os
import platform
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from statistics import median

import msgspec

import kairos

from . import nomad
from .figures import (
    TOLERANCE,
    Result,
    Row,
    baseline_lines,
    gap_table,
    judge,
    markdown,
    number,
    target_table,
)
from .measurement import Absent, Measurement, Setup, Wrong, seconds
from .subject import ask_master, mesos


@dataclass
class Outcome:
    measurement: Measurement
    repeats: int
    samples: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    baseline: dict[str, dict[str, list[float]]] = field(default_factory=dict)  # Its samples.
    failures: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # Why, by trial.
    seconds: float = 0

    @property
    def comparison(self) -> list[Sequence[str]]:
        rows = self.measurement.rows or [
            Row(f"{figure}, {trial}", "ms", f"{trial}/{figure}")
            for trial, figures in self.samples.items()
            for figure in figures
        ]
        return list(baseline_lines(rows, self.samples, self.baseline))

    @property
    def results(self) -> list[Result]:
        return [judge(row, self.samples) for row in self.measurement.rows]


def sync_ms(folder: Path) -> float:
    with tempfile.TemporaryFile(dir=folder, buffering=0) as file:

        def append() -> None:
            file.write(bytes(4096))
            os.fsync(file.fileno())

        return median(seconds(append) for _ in range(200)) * 1000


def conditions(setup: Setup) -> dict[str, str]:
    model = Path("/proc/cpuinfo").read_text().partition("model name\t: ")[2].splitlines()[0]
    gib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    versions = [f"Kairos {kairos.__version__}", f"Python {platform.python_version()}"]
    with mesos() as cluster:
        versions.append(f"Mesos {ask_master(cluster, '/version')['version']}")
    with suppress(PackageNotFoundError):
        versions.append(f"pymesos {version('pymesos')}")
    with suppress(Absent, Wrong):  # Its trials say why.
        versions.append(nomad.version(setup))
    found = {
        "Machine": f"{len(os.sched_getaffinity(0))} cores of {model}, {gib:.0f} GiB, "
        f"Linux {platform.release()}. Clients, servers and Mesos share it",
        "Disk": f"{number(sync_ms(setup.folder))} ms to append 4 KiB and sync",
        "Versions": ", ".join(versions),
        "Load average at the start": number(os.getloadavg()[0]),
    }
    if setup.scale != 1:
        found["Scale"] = f"**every count below was multiplied by {setup.scale:g}**"
    if setup.profile:
        found["Profile"] = "**py-spy was running, which slows Kairos**"
    return found


def as_markdown(machine: Mapping[str, str], outcomes: Sequence[Outcome]) -> str:
    parts = ["\n".join(f"- {name}: {text}" for name, text in machine.items())]
    if results := [result for outcome in outcomes for result in outcome.results]:
        parts.append("Medians of the repeats (lowest to highest). A ratio is to the best peer.")
        parts.append(target_table(results))
    parts += [gap_table(each.samples) for each in outcomes if not each.measurement.rows]
    if lines := [line for outcome in outcomes for line in outcome.comparison]:
        parts.append(f"Against the baseline. A figure may be up to {TOLERANCE:.0%} worse.")
        parts.append(markdown(("Work", "Kairos", "Baseline", "Ratio", "Result"), lines))
    sections = {
        "Methods": [
            f"`{each.measurement.name}` ({each.repeats} x {each.seconds / each.repeats:.0f} s): "
            + each.measurement.method
            for each in outcomes
        ],
        "Left out": [
            f"{each.measurement.name} {trial}: {why}"
            for each in outcomes
            for trial, why in each.left_out.items()
        ],
        "Failed": [" ".join(failure.split()) for each in outcomes for failure in each.failures],
    }
    for title, items in sections.items():
        if items:
            parts += [f"{title}:", "\n".join(f"- {item}" for item in items)]
    return "\n\n".join(parts)


def as_json(machine: Mapping[str, str], outcomes: Sequence[Outcome]) -> bytes:
    def row(result: Result) -> dict[str, object]:
        return {
            "label": result.row.label,
            "unit": result.row.unit,
            "kairos": result.own and result.own._asdict(),
            "peers": {name: each._asdict() for name, each in result.peers.items()},
            "ratio": result.ratio,
            "target": result.row.target and result.row.target._asdict(),
            "verdict": result.verdict.strip("*"),
        }

    measurements = {
        each.measurement.name: {
            **{name: value for name, value in vars(each).items() if name != "measurement"},
            "method": each.measurement.method,
            "rows": [row(result) for result in each.results],
        }
        for each in outcomes
    }
    return msgspec.json.encode({"conditions": machine, "measurements": measurements})
