"""Holds the tasks' own records against the schedules, the client's log and Kairos's history."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from .evidence import BACKFILL_PARALLEL, INSTANCES, POOL_SIZE, RETRIES, TOO_EARLY, Entry, Evidence

FAILURES = ("failed", "lost")
NEVER_RAN = ("dropped", "skipped", "missed")


def violations(evidence: Evidence) -> list[str]:
    checks = (_promises, _slots, _executions, _results, _retries, _children, _overlaps)
    features = (_pool, _backfill, _service)
    return [found for check in (*checks, *features) for found in check(evidence)]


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
            yield f"never ended: {run.id} is {run.phase} ({run.message})"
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
        for *earlier, last in chains:
            if any(run.outcome not in (*FAILURES, "dropped") for run in earlier):
                yield f"repeated without cause: {last.id}"
            spent = FAILURES if last.attempt == RETRIES else ()
            over = ("", "succeeded", "skipped", "missed", *spent)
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


def _pool(evidence: Evidence) -> Iterator[str]:
    finished = {mark.task_id for mark in evidence.marks if mark.status is not None}
    alive: set[str] = set()
    for task_id, status in evidence.marks:
        if status is not None:
            alive.discard(task_id)
        elif task_id.split(":")[3] in evidence.pooled:
            if len(alive) >= POOL_SIZE:
                yield f"pool overfilled: {task_id} started beside {sorted(alive)}"
            if task_id in finished:
                alive.add(task_id)


def _backfill(evidence: Evidence) -> Iterator[str]:
    chains = _chains(evidence)
    for step in evidence.steps:
        dates = Counter(chain[0].slot[:10] for chain in chains[step])
        for date in sorted({*dates, *evidence.dates}):
            if dates[date] != (date in evidence.dates):
                yield f"backfill: {step} was triggered {dates[date]} times for {date}"
    if evidence.steps and evidence.backfill_phase != "done":
        yield f"backfill: it is {evidence.backfill_phase}, and not done"
    date_of = {run.id: run.slot[:10] for run in evidence.history if run.job in evidence.steps}
    marks = [mark for mark in evidence.marks if mark.task_id in date_of]
    last = {date_of[mark.task_id]: mark for mark in marks}
    under_way: set[str] = set()
    for mark in marks:
        date = date_of[mark.task_id]
        if mark.status == TOO_EARLY:
            yield f"backfill: {mark.task_id} ran before its parents"
        if date not in under_way and len(under_way) >= BACKFILL_PARALLEL:
            yield f"backfill: {date} began beside {sorted(under_way)}"
        under_way = under_way - {date} if mark is last[date] else under_way | {date}


def _service(evidence: Evidence) -> Iterator[str]:
    if evidence.service_command:
        commands = list(evidence.service_runs.values())
        if commands != [evidence.service_command] * INSTANCES:
            yield f"service: it should run {evidence.service_command}, and runs {commands}"
        if evidence.service_tasks != set(evidence.service_runs):
            yield f"service: the master has the tasks {sorted(evidence.service_tasks)}"
