"""How long a job's runs took, from its stored history."""

import heapq
import time
from operator import attrgetter

from kairos.core.state.job_table import Job
from kairos.model.jobs.rendering import Document
from kairos.model.run import Outcome, Run
from kairos.report.samples import run_times, summarise

_KEYS = {
    "75thPercentile": "p75",
    "95thPercentile": "p95",
    "98thPercentile": "p98",
    "99thPercentile": "p99",
    "median": "p50",
    "mean": "mean",
}
KEYS = (*_KEYS, "count")
_STATUSES = {Outcome.SUCCEEDED: "Success", Outcome.NONE: "Running", Outcome.UNREPORTED: "Running"}


def histogram(job: Job) -> dict[str, float]:
    times = run_times(job)
    summed = summarise(times)
    return {**{key: summed[ours] for key, ours in _KEYS.items()}, "count": len(times)}


def figure(job: Job, key: str) -> float:
    """For /stats, which has durations in seconds."""
    if not job.history:
        return 0.0
    return histogram(job)[key] / (1 if key == "count" else 1000)


def tasks(job: Job, limit: int) -> list[Document]:
    launched = (run for run in (*job.history, *job.runs.values()) if run.launched)
    return [_task(run) for run in heapq.nlargest(limit, launched, attrgetter("launched", "serial"))]


def _task(run: Run) -> Document:
    task: Document = {
        "taskId": run.id,
        "jobName": run.job,
        "slaveId": run.agent_id,
        "startTime": _local_time(run.started),
        "endTime": _local_time(run.ended),
    }
    if run.started and run.ended:
        task["duration"] = duration(run.ended - run.started)
    task["status"] = _STATUSES.get(run.outcome, "Fail") if run.started or run.ended else "Idle"
    if run.processed is not None:
        task["numElementsProcessed"] = run.processed
    return task


def duration(ms: int) -> str:
    minutes, seconds = divmod(max(0, ms) // 1000, 60)
    parts = zip((*divmod(minutes, 60), seconds), "hms", strict=True)
    return "".join(f"{number}{unit}" for number, unit in parts if number) or "0s"


def _local_time(ms: int) -> str:
    return time.strftime("%m/%d/%y %H:%M:%S", time.localtime(ms // 1000)) if ms else "N/A"
