"""Holds the tasks' own records against the schedules, the client's log and Kairos's history."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from .evidence import RETRIES, Entry, Evidence

FAILURES = ("failed", "lost")
NEVER_RAN = ("dropped", "skipped", "missed")


def violations(evidence: Evidence) -> list[str]:
    checks = (_promises, _slots, _executions, _results, _retries, _children, _overlaps)
    return [found for check in checks for found in check(evidence)]


def results_lost_by_agents(evidence: Evidence) -> list[Entry]:
    """Runs that exited with 0, though their agent reported that it had lost the executor."""
    passed = {mark.task_id for mark in evidence.marks if mark.status == 0}
    return [
        run
        for run in evidence.history
        if run.id in passed and run.outcome in FAILURES and "executor" in run.message.lower()
    ]


def _chains(evidence: Evidence) -> dict[str, list[list[Entry]]]:
    """By job: for each trigger, its first run and those that replaced it."""
    by_origin: dict[int, list[Entry]] = defaultdict(list)
    for run in sorted(evidence.history, key=lambda run: int(run.id.rpartition(":k")[2])):
        by_origin[run.origin].append(run)
    chains: dict[str, list[list[Entry]]] = defaultdict(list)
    for chain in by_origin.values():
        chains[chain[0].job].append(chain)
    return chains


def _promises(evidence: Evidence) -> Iterator[str]:
    chains = _chains(evidence)
    for name in sorted(evidence.acknowledged_jobs - evidence.successes.keys()):
        yield f"job lost: {name} was acknowledged"
    for name in sorted(evidence.one_offs & evidence.successes.keys()):
        if len(chains[name]) != 1:
            yield f"one-off job {name} was triggered {len(chains[name])} times"
    known = {run.id for run in evidence.history}
    for run_id in evidence.acknowledged_runs.values():
        if run_id not in known:
            yield f"run lost: {run_id} was acknowledged"
    keys = Counter(chain[0].arguments for own in chains.values() for chain in own)
    for key, times in keys.items():
        if key and times > 1:
            yield f"request {key} made {times} runs"


def _slots(evidence: Evidence) -> Iterator[str]:
    chains = _chains(evidence)
    for name, due in evidence.slots.items():
        counted = Counter(
            first.due + due.step * n for first, *_ in chains[name] for n in range(first.slots)
        )
        for slot in due:
            if slot not in counted:
                yield f"slot unaccounted for: {name} at {slot}"
        for slot, times in counted.items():
            if times > 1:
                yield f"slot accounted for {times} times: {name} at {slot}"
            if slot < due.start or (slot - due.start) % due.step:
                yield f"not a slot: {name} at {slot}"


def _executions(evidence: Evidence) -> Iterator[str]:
    runs = {run.id: run for run in evidence.history}
    attempts: dict[tuple[int, int], list[str]] = defaultdict(list)
    for task_id, status in evidence.marks:
        if status is None and task_id in runs:
            attempts[runs[task_id].origin, runs[task_id].attempt].append(task_id)
        elif status is None:
            yield f"executed, but not in the history: {task_id}"
    for task_ids in attempts.values():
        if len(task_ids) > 1:
            yield f"attempt executed twice: {' and '.join(task_ids)}"


def _results(evidence: Evidence) -> Iterator[str]:
    statuses = dict(evidence.marks)  # The last word of each task.
    excused = set(results_lost_by_agents(evidence))
    for run in evidence.history:
        if not run.outcome:
            yield f"never ended: {run.id}"
        elif run.outcome in NEVER_RAN and run.id in statuses:
            yield f"executed, but recorded as {run.outcome}: {run.id} ({run.message})"
        elif (run.outcome == "succeeded") != (statuses.get(run.id) == 0) and run not in excused:
            said = f"{run.outcome} ({run.message})"
            yield f"wrong result: {run.id} exited with {statuses.get(run.id)}, recorded as {said}"
    succeeded = Counter(run.job for run in evidence.history if run.outcome == "succeeded")
    for name, counted in evidence.successes.items():
        if counted != succeeded[name]:
            yield f"wrong counter: {name} counts {counted} of {succeeded[name]} successes"


def _retries(evidence: Evidence) -> Iterator[str]:
    for chains in _chains(evidence).values():
        # A job that has failed for good gets no retries until it succeeds.
        failed = any(last.outcome in FAILURES and last.attempt == RETRIES for *_, last in chains)
        for *earlier, last in chains:
            if any(run.outcome not in (*FAILURES, "dropped") for run in earlier):
                yield f"repeated without cause: {last.id}"
            over = ("", "succeeded", "skipped", "missed", *(FAILURES if failed else ()))
            if last.outcome not in over:
                yield f"abandoned: {last.id} was {last.outcome}, and nothing followed"


def _children(evidence: Evidence) -> Iterator[str]:
    chains = _chains(evidence)
    for child, parent in evidence.parents.items():
        due, made = evidence.successes.get(parent, 0), len(chains[child])
        if due != made:
            yield f"child {child} was triggered {made} times by {due} successes of {parent}"


def _overlaps(evidence: Evidence) -> Iterator[str]:
    """A task that wrote its exit status was alive until then."""
    finished = {mark.task_id for mark in evidence.marks if mark.status is not None}
    alive: dict[str, str] = {}
    for task_id, status in evidence.marks:
        job = task_id.split(":")[3]
        if status is not None:
            alive.pop(job, None)
        elif job in evidence.exclusive:
            if job in alive:
                yield f"overlap: {task_id} started beside {alive[job]}"
            if task_id in finished:
                alive[job] = task_id
