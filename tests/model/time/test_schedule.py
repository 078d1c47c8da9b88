from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.model.errors import Invalid
from kairos.model.time.durations import DAY, MINUTE
from kairos.model.time.schedule import parse_schedule
from kairos.model.time.times import END_OF_TIME, format_time, parse_time

NEW_YORK = "America/New_York"


def slots(text, zone="", after="2000", count=3, anchor=0):
    schedule, t, found = parse_schedule(text, zone), parse_time(after), []
    for _ in range(count):
        t = schedule.after(t, anchor)
        found.append(format_time(t)[5:16])
    return " ".join(found)


@pytest.mark.parametrize(
    ("text", "zone", "after", "expected"),
    [
        ("R/2026-10-31T09:00:00/P1D", NEW_YORK, "2026", "10-31T13:00 11-01T14:00 11-02T14:00"),
        ("R/2026-10-31T09:00:00/PT24H", NEW_YORK, "2026", "10-31T13:00 11-01T13:00 11-02T13:00"),
        ("R/2026-10-31T09:00-04:00/P1D", "", "2026", "10-31T13:00 11-01T13:00 11-02T13:00"),
        ("R/2026-03-07T02:30/P1D", NEW_YORK, "2026", "03-07T07:30 03-08T07:00 03-09T06:30"),
        ("R/2026-03-08T02:30/P1D", NEW_YORK, "2026", "03-08T07:00 03-09T06:30 03-10T06:30"),
        ("R/2026-01-31T06:00:00Z/P1M", "", "2026", "01-31T06:00 02-28T06:00 03-31T06:00"),
        ("R/2024-02-29T06:00:00Z/P1Y", "", "2026", "02-28T06:00 02-28T06:00 02-29T06:00"),
        ("R/2026-01-01/P1W1DT1H", "", "2025", "01-01T00:00 01-09T01:00 01-17T02:00"),
        ("R/2014-01-01T00:01:00Z/PT2M", "", "9000", "01-01T00:01 01-01T00:03 01-01T00:05"),
        ("30 2 * * *", NEW_YORK, "2026-03-07", "03-07T07:30 03-08T07:00 03-09T06:30"),
        ("30 1 * * *", NEW_YORK, "2026-10-31", "10-31T05:30 11-01T05:30 11-02T06:30"),
        ("30 * * * *", NEW_YORK, "2026-11-01T05", "11-01T05:30 11-01T06:30 11-01T07:30"),
        ("*/5 9-16 * * 1-5", NEW_YORK, "2026-03-06T21:52", "03-06T21:55 03-09T13:00 03-09T13:05"),
        ("0 0 29 2 *", "", "2026", "02-29T00:00 02-29T00:00 02-29T00:00"),
        ("0 0 13 jan FRI", "", "2026-01-03", "01-09T00:00 01-13T00:00 01-16T00:00"),
        ("0 0 L * *", "", "2026", "01-31T00:00 02-28T00:00 03-31T00:00"),
        ("0 0 * * 1#2", "", "2026", "01-12T00:00 02-09T00:00 03-09T00:00"),
        ("@Weekly", "", "2026", "01-04T00:00 01-11T00:00 01-18T00:00"),
    ],
)
def test_slots(text, zone, after, expected):
    assert slots(text, zone, after) == expected


@pytest.mark.parametrize(
    ("zone", "utc"),
    [
        ("America/Los_Angeles", "17:00"),
        ("europe/paris", "08:00"),
        ("PST", "17:00"),
        ("EST", "14:00"),
        ("MST", "16:00"),
        ("IST", "04:30"),
        ("GMT+2", "08:00"),
        ("GMT-03:30", "13:30"),
        ("UTC", "10:00"),
    ],
)
def test_a_zone_keeps_the_digits_and_discards_the_offset(zone, utc):
    assert slots("R/2026-07-01T10:00:00+09:00/P1D", zone, count=1) == f"07-01T{utc}"


@pytest.mark.parametrize("zone", ["Mars", "null", "America", "../UTC", "zone.tab", "localtime"])
def test_an_unknown_zone_is_refused(zone):
    with pytest.raises(Invalid) as refusal:
        parse_schedule("@daily", zone)
    assert refusal.value.field == "scheduleTimeZone"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 0 31 2 *", "day-of-month"),
        ("0 0 */31 * 1#5", "never comes"),
        ("0 0 0 * * *", "five fields"),
        ("@reboot", "@daily"),
        ("R//PT0S", "at least a second"),
        ("R2//P", "at least a second"),
        ("R//PT0.5S", "at least a second"),
        ("R//PT-5S", "not an ISO 8601 period"),
        ("R//PT", "not an ISO 8601 period"),
        ("R//PT1.5H", "whole numbers"),
        ("R/2026-06-01T00:00:00Z/P1H", r"did you mean PT1H\?"),
        ("R//P1D2H", r"did you mean P1DT2H\?"),
        ("R/2026-06-01 10:00/P1D", "not a time"),
        ("R/1970-01-01T00:00:00Z/P1D", "after 1970"),
        ("R/PT1H", "start"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(Invalid, match=message) as refusal:
        parse_schedule(text, "")
    assert refusal.value.field == "schedule"


def test_an_empty_start_is_the_anchor_whatever_the_zone():
    anchor = parse_time("2026-10-31T13:00")
    assert slots("R//P1D", NEW_YORK, anchor=anchor) == "10-31T13:00 11-01T14:00 11-02T14:00"
    schedule = parse_schedule("R5//P1D", NEW_YORK)
    assert (schedule.repeats, schedule.start, schedule.anchored) == (5, None, True)


def test_a_one_shot_has_one_slot_and_a_readable_cursor_when_spent():
    schedule, start = parse_schedule("R1/2026-01-01/PT0S", ""), parse_time("2026")
    assert (schedule.after(start - 1, 0), schedule.after(start, 0)) == (start, None)
    assert (schedule.latest(start - 1, 0), schedule.latest(start + DAY, 0)) == (None, start)
    assert schedule.count(0, start + DAY, 0) == 1
    assert parse_schedule(schedule.cursor(None, 0, 0), "").repeats == 0


@pytest.mark.parametrize("text", ["R/2026/PT1S", "R/2026/P1M", "R/2026/P99999Y", "* * * * *"])
def test_slots_end_with_the_calendar(text):
    schedule = parse_schedule(text, "Pacific/Kiritimati")
    assert schedule.after(END_OF_TIME, 0) is None
    assert schedule.latest(2**62, 0) < END_OF_TIME


def test_counts_after_downtime():
    schedule, t = parse_schedule("* * * * *", NEW_YORK), parse_time("2026-03-01T00:00:30")
    assert schedule.count(t, t + 600 * MINUTE, 0) == 600
    assert schedule.count(t, t + 100_000 * MINUTE, 0) == 100_000
    assert schedule.count(t, t + 3650 * DAY, 0) == pytest.approx(3650 * 1440, rel=0.001)
    assert schedule.count(t, t - DAY, 0) == 0


def test_the_cursor_keeps_the_period_as_written_and_shows_the_offset():
    schedule = parse_schedule("R9/2026-11-01T00:00/PT90M", NEW_YORK)
    second_pass = parse_time("2026-11-01T06:30")
    assert schedule.cursor(second_pass, 7, 0) == "R7/2026-11-01T01:30:00.000-05:00/PT90M"
    assert parse_schedule("@daily", "").cursor(second_pass, None, 0) == "@daily"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        (("R//PT60M", ""), ("R3/2026/PT1H", "UTC"), True),
        (("R//P1D", ""), ("R//PT24H", ""), False),
        (("R//P1D", "EST"), ("R//P1D", NEW_YORK), True),
        (("R//P1D", ""), ("R//P1D", NEW_YORK), False),
        (("@daily", ""), ("0  0 * * *", ""), True),
        (("@daily", ""), ("@daily", NEW_YORK), False),
        (("@daily", ""), ("R//P1D", ""), False),
    ],
)
def test_same_period(one, other, same):
    assert parse_schedule(*one).same_period(parse_schedule(*other)) is same
    assert parse_schedule(*other).same_period(parse_schedule(*one)) is same


def joined(*pieces):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=4).map("".join)


CRON_FIELD = st.just("*") | joined(*"*/-,#L0157", "LW", "31", "MON")
START = joined("0001", "9999", "2026", "-12-29", "-12-31", "-W53", "-366", "T23", "+23:59", "-23")
PERIOD = joined("1Y", "999999999999M", "1M", "0D", "1D", "T", "999999999999H", "1.5S")


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(
    st.builds("R/{}/P{}".format, START | st.just(""), PERIOD)
    | st.builds("0 {} {} * {}".format, CRON_FIELD, CRON_FIELD, CRON_FIELD)
    | st.text(),
    st.sampled_from(["", NEW_YORK, "GMT+23"]),
    st.integers(0, END_OF_TIME),
)
def test_any_text_is_refused_or_works(text, zone, t):
    schedule = None
    with suppress(Invalid):
        schedule = parse_schedule(text, zone)
    if schedule:
        slot = schedule.after(t, DAY)
        assert slot is None or schedule.latest(slot, DAY) == slot > t
        assert schedule.cursor(slot, None, DAY)
