"""Schedules against an oracle that watches a zone's clock, one quarter of an hour at a time."""

from calendar import monthrange
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.model.time.durations import DAY, MINUTE
from kairos.model.time.schedule import parse_schedule
from kairos.model.time.times import parse_time

STEP = 15 * MINUTE
CHANGES = [
    ("UTC", "2026-03-08"),
    ("America/New_York", "2026-03-08"),
    ("America/New_York", "2026-11-01"),
    ("Europe/Dublin", "2026-10-25"),  # Its winter time is a negative saving.
    ("Australia/Lord_Howe", "2026-04-05"),  # By half an hour.
    ("Australia/Lord_Howe", "2026-10-04"),
    ("America/Havana", "2024-03-10"),  # Midnight is skipped...
    ("America/Havana", "2024-11-03"),  # ...and repeated.
    ("America/Santiago", "2024-04-07"),  # The day's last hour is repeated...
    ("America/Nuuk", "2025-03-30"),  # ...or skipped.
    ("Antarctica/Troll", "2026-03-29"),  # By two hours.
    ("Pacific/Apia", "2011-12-30"),  # A whole day is skipped.
]
HOURS = st.sets(st.sampled_from([0, 1, 2, 3, 12, 23]), min_size=1) | st.just(set(range(24)))
MINUTES = st.sets(st.sampled_from([0, 15, 30, 45]), min_size=1)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=15)
around_changes = pytest.mark.parametrize(("zone", "day"), CHANGES)


@cache
def clock(zone, day):
    """Each moment, what the clock shows, and the wall times that it reaches for the first time."""
    middle, readings, highest = parse_time(day), [], None
    for moment in range(middle - 3 * DAY, middle + 3 * DAY, STEP):
        shown = datetime.fromtimestamp(moment / 1000, ZoneInfo(zone)).replace(tzinfo=None)
        highest, reached = highest or shown, []
        while highest < shown:
            highest += timedelta(minutes=15)
            reached.append(highest)
        readings.append((moment, shown, reached))
    return readings[1:]


def check(schedule, zone, day, expected):
    moments = [moment for moment, _, _ in clock(zone, day)]
    first, end = moments[0], moments[-1] + 1
    found, t = [], first - 1
    while (slot := schedule.after(t, 0)) < end:
        assert slot > t
        found.append(t := slot)
    assert found == expected
    assert schedule.count(first, end, 0) == len(expected)
    for n, slot in enumerate(expected):
        assert schedule.latest(slot, 0) == schedule.after(slot - 1, 0) == slot
        assert schedule.count(first, slot, 0) == n
        assert schedule.count(slot, end, 0) == len(expected) - n
        if n:
            assert schedule.latest(slot - 1, 0) == expected[n - 1]


@around_changes
@seeded
@given(HOURS, MINUTES, st.sets(st.integers(0, 6), min_size=3))
def test_cron_neither_skips_nor_doubles(zone, day, hours, minutes, weekdays):
    def matches(wall):
        return wall.hour in hours and wall.minute in minutes and wall.isoweekday() % 7 in weekdays

    expected = [
        moment
        for moment, shown, reached in clock(zone, day)
        if any(map(matches, [shown] if len(hours) == 24 else reached))
    ]
    fields = [",".join(map(str, values)) for values in (minutes, hours, weekdays)]
    check(parse_schedule("{} {} * * {}".format(*fields), zone), zone, day, expected)


@around_changes
@seeded
@given(st.sampled_from([0, 1, 2, 12, 23]), st.sampled_from([0, 15, 30]), st.integers(1, 3))
def test_days_follow_the_zone(zone, day, hour, minute, days):
    start = datetime(2001, 1, 10, hour, minute)
    expected = [
        moment
        for moment, _, reached in clock(zone, day)
        if any(not (wall - start) % timedelta(days) for wall in reached)
    ]
    check(parse_schedule(f"R/{start.isoformat()}/P{days}D", zone), zone, day, expected)


@around_changes
def test_a_cursor_starts_at_the_next_slot(zone, day):
    schedule = parse_schedule("R/2001-01-10/PT15M", zone)
    for moment, _, _ in clock(zone, day):
        assert schedule.after(moment - 1, 0) == moment
        resumed = parse_schedule(schedule.cursor(moment, 3, 0), zone)
        assert (resumed.start, resumed.repeats) == (moment, 3)
        assert resumed.same_period(schedule)


@seeded
@given(st.integers(27, 31), st.integers(1, 14), st.sampled_from([zone for zone, _ in CHANGES]))
def test_months_clamp_without_drifting(day, months, zone):
    schedule, t = parse_schedule(f"R/2020-01-{day}T12:00/P{months}M", zone), 0
    for n in range(60):
        year, month = 2020 + n * months // 12, n * months % 12 + 1
        wall = datetime(year, month, min(day, monthrange(year, month)[1]), 12)
        t = schedule.after(t, 0)
        assert t == wall.replace(tzinfo=ZoneInfo(zone)).timestamp() * 1000
        assert (schedule.latest(t + DAY, 0), schedule.count(0, t, 0)) == (t, n)
