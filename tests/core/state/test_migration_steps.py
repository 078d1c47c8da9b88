"""Exactly what the steps from format 1 make of its records."""

import pytest
from msgspec import msgpack

from kairos.core.state import migrations
from kairos.model.time.durations import HOUR
from kairos.model.time.times import parse_time
from kairos.v1 import job_pb2

NIGHT = parse_time("2026-06-01T00:00:00Z")
DIAMOND = {"root": "", "a": "root", "b": "root", "end": "a b"}


def migrated(graph, records):
    """Sources run in Paris, which is two hours ahead in June."""
    plain = dict(records)
    for name, above in graph.items():
        when = {} if above else {"schedule": "0 2 * * *", "schedule_time_zone": "Europe/Paris"}
        job = job_pb2.Job(name=name, parents=above.split(), **when)
        plain[f"version/{name}/1"] = {"job": name, "number": 1, "encoded": job.SerializeToString()}
    stored = {key: msgpack.encode(value) for key, value in plain.items()}
    changes = migrations.migrate(stored, 1)
    return {key: value and msgpack.decode(value) for key, value in changes.items()}


def ended(job, origin, due, outcome="succeeded", **more):
    run = {"job": job, "origin": origin, "due": due, "phase": "ended", "outcome": outcome}
    return {f"run/{origin}": run | more}


def mark(child, parent, *cycles):
    return {f"mark/{child}/{parent}": {"child": child, "parent": parent, "cycles": cycles}}


def cell(job, slot, offset=2 * HOUR, **more):
    fields = {"job": job, "slot": slot, "offset": offset, "serial": slot}
    return {f"cell/{job}/{slot}/0": fields | more}


def slots_of(job, changes):
    return [value["slot"] for key, value in changes.items() if key.startswith(f"cell/{job}/")]


def test_a_related_parents_mark_becomes_a_cell_for_the_slot_of_the_sources_run():
    old = ended("root", 7, NIGHT, cycle={"root": 7}) | mark("end", "a", {"root": 7})
    assert migrated(DIAMOND, old) == {"mark/end/a": None} | cell("a", NIGHT, outcome="succeeded")


def test_a_live_run_gets_its_cycles_slot_and_an_open_cell_unless_its_job_is_gone():
    run = {"job": "b", "origin": 9, "due": NIGHT + 5, "phase": "running"}
    old = ended("root", 7, NIGHT) | {
        "run/9": run | {"cycle": {"root": 7}},
        "run/10": run | {"job": "gone", "origin": 10, "cycle": {"root": 7}},
        "run/11": run | {"origin": 11, "cycle": {}},
    }
    context = {"slot": NIGHT, "offset": 2 * HOUR}
    assert migrated(DIAMOND, old) == {"run/9": run | {"context": context}} | cell("b", NIGHT)


@pytest.mark.parametrize(
    ("history", "slot"),
    [
        (ended("a", 1, NIGHT + 2) | ended("a", 2, NIGHT) | ended("a", 3, NIGHT + 9, "failed"), 2),
        ({}, 50),
    ],
)
def test_an_unrelated_parents_mark_stays_and_names_its_latest_success(history, slot):
    old = history | {"standing/a": {"last_success": NIGHT + 50}} | mark("end", "a", {})
    new = {"child": "end", "parent": "a", "slot": NIGHT + slot, "offset": 2 * HOUR}
    assert migrated({"a": "", "b": "", "end": "a b"}, old) == {"mark/end/a": new}


def test_of_an_unrelated_parents_cycles_the_last_one_counts():
    old = ended("root", 7, NIGHT) | ended("root", 8, NIGHT + 1) | ended("root", 9, NIGHT + 2)
    old |= mark("end", "a", {"root": 7}, {"root": 8}, {"root": 9})
    changes = migrated(DIAMOND | {"other": "", "end": "a other"}, old)
    assert list(changes) == ["mark/end/a"] and changes["mark/end/a"]["slot"] == NIGHT + 2


def test_cycles_that_the_history_forgot_stay_apart_in_order_and_before_the_last_success():
    cycles = ({"root": origin} for origin in (300_000, 300_001, 399_999))
    old = {"standing/root": {"last_success": NIGHT}} | mark("end", "a", *cycles)
    changes = migrated(DIAMOND, old)
    expected = [NIGHT - 100_000, NIGHT - 99_999, NIGHT - 1]
    assert slots_of("a", changes) == slots_of("root", changes) == expected


@pytest.mark.parametrize("status", [{}, {"standing/a": {"job": "a"}}])
def test_a_success_of_which_nothing_is_known_is_dated_long_before_any_real_slot(status):
    changes = migrated({"a": "", "b": "", "end": "a b"}, status | mark("end", "a", {}))
    assert changes["mark/end/a"]["slot"] == parse_time("2001-09-09T01:46:40Z")


def test_the_ancestor_that_ran_first_stands_for_its_source_and_a_step_has_no_zone():
    graph = DIAMOND | {"source": "", "root": "source", "a": "mid", "mid": "root"}
    old = ended("root", 7, NIGHT) | ended("mid", 8, NIGHT + 9)
    changes = migrated(graph, old | mark("end", "a", {"mid": 8, "root": 7}))
    assert [slots_of(name, changes) for name in ("a", "root", "mid")] == [[NIGHT], [NIGHT], []]
    assert changes[f"cell/root/{NIGHT}/0"]["outcome"] == "succeeded"


def test_a_cell_with_two_sources_names_both_slots_and_takes_the_later():
    graph = {"p": "", "q": "", "a": "p q", "b": "p q", "end": "a b"}
    old = ended("p", 7, NIGHT + 9) | ended("q", 8, NIGHT) | mark("end", "a", {"p": 7, "q": 8})
    new = cell("a", NIGHT + 9, outcome="succeeded", sources={"p": NIGHT + 9, "q": NIGHT})
    assert migrated(graph, old) == {"mark/end/a": None} | new


def test_only_a_run_that_has_a_deadline_gets_a_timer():
    old = {
        "run/1": {"deadline": 5},
        "run/2": {"message": "It passed its deadline."},
        "rollout/web": {"deadline": 5},
    }
    assert migrated({}, old) == {"run/1": {"deadline": 5, "timer": "delay"}}


@pytest.mark.parametrize(("found", "changes"), [(1, {"k": b"012"}), (2, {"k": b"02"}), (3, {})])
def test_the_steps_from_the_format_found_apply_in_order(monkeypatch, found, changes):
    def adding(digit):
        return (lambda stored: stored.update(k=stored["k"] + digit),)

    monkeypatch.setattr(migrations, "STEPS", {2: adding(b"2"), 1: adding(b"1")})
    assert migrations.migrate({"k": b"0", "same": b"x"}, found) == changes
