"""The chaos run itself."""

import threading
import time
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec

from . import checks
from .evidence import Evidence
from .faults import Saboteur
from .site import Site, running_site
from .workload import Workload

# Short waits, so that minutes hold many failovers, and a history that forgets nothing.
FLAGS = (
    *("--zk_timeout", "2s", "--min_revive_offers_interval", "1s", "--failure_retry", "500ms"),
    *("--history_per_job", 10**7, "--history_total", 10**7, "--rest_after_failures", 0),
)
MASTER_FLAGS = {
    "registry": "replicated_log",
    "allocation_interval": "250ms",
    "agent_ping_timeout": "1secs",
    "max_agent_ping_timeouts": "3",
}
SECONDS_BETWEEN_FAULTS = 3.0
PROGRESS_SECONDS = 10
STUCK_SECONDS = 120
SHOWN = 30


def soak(faults: int, runs: int, seed: int, keep: Path | None) -> bool:
    """Goes on until it has had both the faults and the runs. Says whether all was well."""
    print(f"Starting ZooKeeper, Mesos, 3 agents and 3 schedulers (seed {seed})")
    with running_site(3, 3, FLAGS, **MASTER_FLAGS) as site:
        workload, saboteur = Workload(site, seed), Saboteur(site, seed)
        began, stop = time.monotonic(), threading.Event()
        try:
            workload.begin(runs)
            with ThreadPoolExecutor(1) as pool:
                client = pool.submit(workload.keep_asking, stop)
                try:
                    found = _wreak(saboteur, workload, faults, runs)
                finally:
                    stop.set()
                    saboteur.mend()
                client.result()
            print(*found, "Everything is mended. Waiting for the last runs", sep="\n")
            evidence = workload.finish()
        finally:
            if keep:
                _save(site, workload.evidence, keep)
        found += checks.violations(evidence)
        for each in site.schedulers:
            if (at := each.log.find("Traceback")) >= 0:
                found.append(f"a scheduler logged an exception:\n{each.log[at : at + 3000]}")
    _summarise(evidence, saboteur.counts, time.monotonic() - began)
    print(f"Violations: {len(found)}", *found[:SHOWN], sep="\n  ")
    return not found


def _wreak(saboteur: Saboteur, workload: Workload, faults: int, runs: int) -> list[str]:
    """Returns what made it give up, if anything did."""
    began = shown = moved = time.monotonic()
    executed = 0
    while saboteur.counts.total() < faults or executed < runs:
        saboteur.pause(SECONDS_BETWEEN_FAULTS)
        if exited := saboteur.exited():
            return [
                f"a scheduler exited with {each.stop()}:\n{each.log[-2000:]}" for each in exited
            ]
        saboteur.strike()
        now, before, executed = time.monotonic(), executed, workload.executions()
        if executed > before:
            moved = now
        elif now - moved > STUCK_SECONDS:
            return [f"nothing was executed for {STUCK_SECONDS} s"]
        if now - shown >= PROGRESS_SECONDS:
            shown, struck = now, saboteur.counts.total()
            print(f"{now - began:5.0f} s  {struck}/{faults} faults  {executed}/{runs} runs")
    return []


def _summarise(evidence: Evidence, faults: Counter[str], seconds: float) -> None:
    def listed(counts: Mapping[str, int]) -> str:
        return ", ".join(f"{name} {count}" for name, count in sorted(counts.items()))

    outcomes = Counter(run.outcome or "not ended" for run in evidence.history)
    print(f"Faults: {faults.total()} in {seconds:.0f} s ({listed(faults)})")
    print(f"Executions: {sum(mark.status is None for mark in evidence.marks)}")
    print(f"History: {outcomes.total()} ({listed(outcomes)})")
    print(f"Slots: {sum(map(len, evidence.slots.values()))}")
    jobs, runs = len(evidence.acknowledged_jobs), len(evidence.acknowledged_runs)
    print(f"Acknowledged: {jobs} jobs, {runs} manual runs")
    print(f"Backfill: {len(evidence.dates)} days, {evidence.backfill_phase}")
    print(f"Successes that an agent lost: {len(checks.results_lost_by_agents(evidence))}")


def _save(site: Site, evidence: Evidence, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "evidence.json").write_bytes(msgspec.json.encode(evidence, enc_hook=list))
    for n, kairos in enumerate(site.schedulers):
        (folder / f"kairos-{n}.log").write_text(kairos.log)
    for n, agent in enumerate(site.agents):
        (folder / f"agent-{n}.log").write_bytes(agent.log.read_bytes())
    (folder / "master.log").write_bytes(site.mesos.master.log.read_bytes())
