import pytest

from kairos.core.placement import revives
from kairos.core.ports.events import TaskState
from kairos.core.runs import kills, task_status
from kairos.core.state import tables
from kairos.core.triggers import schedules
from kairos.model.run import Outcome
from tests.simulation.scenario import simulate
from tests.simulation.world import World


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_random_faults(first):
    for seed in range(first, first + 50):
        simulate(seed)


def test_a_seed_always_gives_the_same_history():
    one, other = simulate(7), simulate(7)
    assert list(one.mesos.executed) == list(other.mesos.executed)
    assert one.mesos.revives == other.mesos.revives


def test_a_crash_on_either_side_of_every_commit():
    boundaries = simulate(3, seconds=25, faulty=False).boundaries
    assert boundaries > 100
    crashes = sum(simulate(3, 25, at, faulty=False).life for at in range(1, boundaries + 1))
    assert crashes == boundaries


def calls_leave_before_the_commit(patch):
    commit = World.commit

    def hasty(world):
        out = world.core.state.out
        for call in out.calls:
            world.carry("to_master", world.mesos.on_call, call)
        out.calls.clear()
        commit(world)

    patch.setattr(World, "commit", hasty)


def the_revive_interval_is_ignored(patch):
    patch.setattr(revives, "start_interval", lambda s: setattr(s.pace, "in_flight", False))


def new_work_asks_for_no_revive(patch):
    decide = revives.decide

    def forgetful(s):
        s.pace.requested, s.pace.repeat_at = s.pace.forced, s.now + 10**9
        decide(s)

    patch.setattr(revives, "decide", forgetful)


def kills_are_not_repeated(patch):
    begin = kills.begin

    def once(s, task_id, agent_id):
        begin(s, task_id, agent_id)
        s.deadlines.cancel((kills.Alarm.KILL, task_id))

    patch.setattr(kills, "begin", once)


def missed_slots_leave_no_record(patch):
    patch.setattr(schedules, "_miss", lambda *_: None)


def an_unreachable_task_is_taken_as_never_started(patch):
    patch.setattr(task_status, "_may_be_alive", lambda *_: False)
    patch.setitem(task_status._OUTCOMES, TaskState.UNREACHABLE, Outcome.DROPPED)


def an_ended_task_keeps_its_room(patch):
    patch.setattr(tables, "unfile", lambda *_: None)


@pytest.mark.parametrize(
    ("bug", "symptom"),
    [
        (calls_leave_before_the_commit, "before it was stored"),
        (the_revive_interval_is_ignored, "too close"),
        (new_work_asks_for_no_revive, "no revive is coming"),
        (kills_are_not_repeated, "stray task|tasks outlive|runs outlive"),
        (missed_slots_leave_no_record, "lost or doubled a slot"),
        (an_unreachable_task_is_taken_as_never_started, "runs beside|twice|never started"),
        (an_ended_task_keeps_its_room, "but rebuilt"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_it_catches_a_planted_bug(bug, symptom, monkeypatch):
    bug(monkeypatch)
    with pytest.raises(AssertionError, match=symptom):
        for seed in range(30):
            simulate(seed)
