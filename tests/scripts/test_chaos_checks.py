"""The chaos run's checker passes a true account, and fails each doctored one."""

import pytest

from chaos_lab.checks import results_lost_by_agents, violations
from chaos_lab.evidence import TOO_EARLY, Entry, Evidence, Mark


def run(job, serial, due, outcome="succeeded", origin=0, attempt=0, **fields):
    task_id = f"ct:{due}:{attempt}:{job}:k{serial}"
    return Entry(task_id, job, origin or serial, due, outcome, attempt, **fields)


FIRST = run("tick", 1, 0)
MISSED = run("tick", 2, 10, "missed", slots=2)
DROPPED = run("tick", 3, 30, "dropped")
FAILED = run("tick", 4, 30, "failed", origin=3)
RETRY = run("tick", 5, 30, origin=3, attempt=1)
CHILDREN = [run("child", 6, 1), run("child", 7, 31)]
MANUAL = run("manual", 8, 5, arguments="request-0")
ONCE = run("once", 9, 6)
POOLED = [run("pooled", n, 7) for n in (10, 11, 12)]
DATES = [f"2020-02-{day}" for day in (15, 16, 17, 18)]
STEPS = [run("step", 30 + n, 8, slot=f"{date}T02:00:00Z") for n, date in enumerate(DATES)]
SERVICE = dict.fromkeys("abc", "last")


def marks(entry, status=0):
    return [Mark(entry.id), Mark(entry.id, status)]


@pytest.fixture
def evidence():
    passed = [FIRST, RETRY, *CHILDREN, MANUAL, ONCE, *POOLED, *STEPS]
    return Evidence(
        slots={"tick": range(0, 40, 10)},
        parents={"child": "tick"},
        exclusive={"tick"},
        pooled={"pooled"},
        steps=["step"],
        dates=DATES,
        backfill_phase="done",
        service_command="last",
        service_runs=dict(SERVICE),
        service_tasks=set(SERVICE),
        acknowledged_jobs={"tick", "child", "manual", "once"},
        one_offs={"once", "never-acknowledged"},
        acknowledged_runs={"request-0": MANUAL.id},
        marks=marks(FAILED, 1) + [mark for each in passed for mark in marks(each)],
        successes={"tick": 2, "child": 2, "manual": 1, "once": 1},
        history=[*passed, MISSED, DROPPED, FAILED],
    )


def rewrite(evidence, entry, **changes):
    evidence.history[evidence.history.index(entry)] = entry._replace(**changes)


def start_together(evidence, entries):
    evidence.marks.sort(key=lambda mark: mark not in [Mark(each.id) for each in entries])


def test_a_true_account_passes(evidence):
    assert violations(evidence) == []


DOCTORED = [
    ("job lost", lambda e: e.successes.pop("once")),
    ("run lost", lambda e: e.history.remove(MANUAL)),
    ("once was triggered 0", lambda e: e.history.remove(ONCE)),
    ("once was triggered 2", lambda e: e.history.append(run("once", 20, 7))),
    ("made 2 runs", lambda e: e.history.append(run("manual", 20, 7, arguments="request-0"))),
    ("slot unaccounted for", lambda e: rewrite(e, MISSED, slots=1)),
    ("slot accounted for 2 times", lambda e: rewrite(e, MISSED, slots=3)),
    ("not a slot", lambda e: e.history.append(run("tick", 20, 45, "missed"))),
    ("not in the history", lambda e: e.marks.append(Mark("ct:40:0:tick:k20"))),
    ("attempt executed twice", lambda e: e.marks.extend(marks(FIRST))),
    ("attempt executed twice", lambda e: e.marks.extend(marks(DROPPED))),
    ("recorded as dropped", lambda e: e.marks.append(Mark(DROPPED.id))),
    ("never ended", lambda e: rewrite(e, ONCE, outcome="")),
    ("wrong result", lambda e: e.marks.remove(Mark(ONCE.id, 0))),
    ("wrong result", lambda e: rewrite(e, ONCE, outcome="lost", message="Task is unknown")),
    ("wrong counter", lambda e: e.successes.update(manual=2)),
    ("repeated without cause", lambda e: rewrite(e, FAILED, outcome="succeeded")),
    ("abandoned", lambda e: e.history.remove(RETRY)),
    ("child was triggered 1", lambda e: e.history.remove(CHILDREN[0])),
    ("overlap", lambda e: e.marks.insert(1, e.marks.pop(2))),
    ("pool overfilled", lambda e: start_together(e, POOLED)),
    ("0 times for 2020-02-15", lambda e: rewrite(e, STEPS[0], slot=STEPS[1].slot)),
    ("2 times for 2020-02-16", lambda e: rewrite(e, STEPS[0], slot=STEPS[1].slot)),
    ("before its parents", lambda e: e.marks.append(Mark(STEPS[0].id, TOO_EARLY))),
    ("began beside", lambda e: start_together(e, STEPS)),
    ("not done", lambda e: setattr(e, "backfill_phase", "running")),
    ("should run last", lambda e: e.service_runs.update(a="older")),
    ("the master has", lambda e: e.service_tasks.add("stray")),
]


@pytest.mark.parametrize(("symptom", "doctor"), DOCTORED, ids=[each[0] for each in DOCTORED])
def test_a_doctored_account_fails(evidence, symptom, doctor):
    doctor(evidence)
    assert any(symptom in each for each in violations(evidence))


def test_a_success_that_died_with_its_executor_is_counted_but_is_not_kaiross_fault(evidence):
    evidence.marks[1] = Mark(FAILED.id, 0)
    rewrite(evidence, FAILED, message="Executor did not reregister within 3secs")
    assert violations(evidence) == []
    assert [each.id for each in results_lost_by_agents(evidence)] == [FAILED.id]
