import random

import pytest

from kairos.core.state.timers import Timers, doubled, scatter


@pytest.mark.parametrize("seed", range(5))
def test_timers_agree_with_a_plain_dict(seed):
    chance, timers, plain = random.Random(seed), Timers(), {}
    for _ in range(3_000):
        key, time = chance.choice("abcdef"), chance.randrange(20)
        match chance.randrange(8):
            case 0:
                timers.cancel(key)
                plain.pop(key, None)
            case 1:
                timers.shift(time - 10)
                plain = {each: at + time - 10 for each, at in plain.items()}
            case 2 | 3:
                due = min(((at, each) for each, at in plain.items() if at <= time), default=None)
                assert timers.pop(time) == (due and due[1])
                plain.pop(due and due[1], None)
            case _:
                timers.set(key, time)
                plain[key] = time
        assert timers.first() == min(((at, each) for each, at in plain.items()), default=None)


def test_a_timer_that_is_put_off_for_ever_takes_bounded_room_and_keeps_its_time():
    timers = Timers()
    timers.set("first", 7)
    for time in range(10, 10_000):
        timers.set("later", time)
    assert len(timers._heap) < 1_100
    assert timers.times == {"first": 7, "later": 9_999}


def test_a_wait_doubles_up_to_its_limit_however_often_it_has():
    assert [doubled(3, times, 20) for times in (0, 1, 2, 3, 10**9)] == [3, 6, 12, 20, 20]


def test_scatter_is_even_and_the_same_in_every_release():
    """Jitter follows from it, so a change would move the start of every jittered job."""
    tenths = [int(10 * scatter(f"job{n}", 5)) for n in range(2_000)]
    assert all(150 < tenths.count(each) < 250 for each in range(10))
    assert scatter("report", 1_800_000_000_000) == 0.6841861275024712


def test_a_timer_that_was_brought_forward_or_cancelled_does_not_ring_at_its_old_time():
    timers = Timers()
    for key, time in (("gone", 1), ("moved", 2), ("moved", 9), ("other", 3)):
        timers.set(key, time)
    timers.cancel("gone")
    assert [timers.pop(5), timers.pop(5), timers.pop(9)] == ["other", None, "moved"]


@pytest.mark.parametrize("keys", [1, 10, 700])
def test_the_heap_is_rebuilt_only_once_it_is_twice_the_timers_and_a_thousand_more(keys):
    timers, sizes = Timers(), []
    for time in range(2 * keys + 1_025):
        timers.set(str(time % keys), time)
        sizes.append(len(timers._heap))
    assert sizes == [*range(1, 2 * keys + 1_025), keys]
