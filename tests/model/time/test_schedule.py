from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.model.errors import Invalid
from kairos.model.time import cron
from kairos.model.time.durations import DAY, MINUTE
from kairos.model.time.schedule import parse_schedule, read_schedule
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
        ("0 9 * * SAT-SUN", "", "2026", "01-03T09:00 01-04T09:00 01-10T09:00"),
        ("0 9 * * friday-mon/2", "", "2026", "01-02T09:00 01-04T09:00 01-09T09:00"),
        ("0 9 * * 7-1", "", "2026", "01-04T09:00 01-05T09:00 01-11T09:00"),
        ("0 9 * * Tues, Thurs", "", "2026", "01-01T09:00 01-06T09:00 01-08T09:00"),
        ("0 22-2 * * *", "", "2026-01-01T01:30", "01-01T02:00 01-01T22:00 01-01T23:00"),
        ("0 0 1 nov-january *", "", "2026-02", "11-01T00:00 12-01T00:00 01-01T00:00"),
        ("0 9 ? * MON", "", "2026", "01-05T09:00 01-12T09:00 01-19T09:00"),
        ("0\xa09 15 * ?", "", "2026", "01-15T09:00 02-15T09:00 03-15T09:00"),
        ("CRON_TZ=Asia/Tokyo 0 9 * * *", "", "2026", "01-02T00:00 01-03T00:00 01-04T00:00"),
        ("TZ=Asia/Tokyo @daily", "JST", "2026", "01-01T15:00 01-02T15:00 01-03T15:00"),
        ("@every 90m", "", "2026", "01-01T01:30 01-01T03:00 01-01T04:30"),
        ("@every 1w", NEW_YORK, "2026-03", "03-02T05:00 03-09T04:00 03-16T04:00"),
        ("daily", "", "2026", "01-02T00:00 01-03T00:00 01-04T00:00"),
        ("R/1970-01-01T00:00:00Z/PT15M", "", "2026", "01-01T00:15 01-01T00:30 01-01T00:45"),
        ("R/1970-01-01T00:00/P1D", "Asia/Tokyo", "2026", "01-01T15:00 01-02T15:00 01-03T15:00"),
        ("R/2026-06-01 10:00/P1D", "", "2026", "06-01T10:00 06-02T10:00 06-03T10:00"),
        ("R/20260601T100000Z/P1D", "", "2026", "06-01T10:00 06-02T10:00 06-03T10:00"),
        ("R/PT1H", "", "2026", "01-01T01:00 01-01T02:00 01-01T03:00"),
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
        ("*/90 * * * *", "write @every 90m"),
        ("0 */36 * * *", "write @every 36h"),
        ("0 0 */45 * *", "write @every 45d"),
        ("0 30 9 * * MON", r"no seconds or year; write '30 9 \* \* MON'$"),
        ("0 30 9 ? * 2 *", r"write '30 9 \? \* 2' \(here Sunday is 0"),
        ("0 12 * * ? *", r"or '0 12 \* \* \?' if the last is the year"),
        ("*/10 * * * * *", "write @every 10s"),
        ("0 3 * * * backup --password x", "^(?!.*password).*kairos job convert"),
        ("H 3 * * *", "jitter"),
        ("@reboot", "type: service"),
        ("every 5 minutes", "write @every 5m"),
        ("@every 10ms", "at least a second"),
        ("@every", "not a duration"),
        ("PT1H", "write R//PT1H"),
        ("2026-06-01T10:00Z", "write R1/2026-06-01T10:00Z"),
        ("sometimes", "@daily"),
        ("CRON_TZ=Mars @daily", "unknown time zone"),
        ("R", "no period"),
        ("R2/2026", "no period"),
        ("R//PT0S", "at least a second"),
        ("R2//P", "at least a second"),
        ("R//PT0.5S", "at least a second"),
        ("R//PT-5S", "not an ISO 8601 period"),
        ("R//PT", "not an ISO 8601 period"),
        ("R//PT1.5H", "whole numbers"),
        ("R/2026-06-01T00:00:00Z/P1H", r"did you mean PT1H\?"),
        ("R//P1D2H", r"did you mean P1DT2H\?"),
        ("R/June/P1D", "not a time"),
        ("R/1969-12-31T00:00:00Z/P1D", "from 1970"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(Invalid, match=message) as refusal:
        read_schedule(text, "")
    assert refusal.value.field == "schedule"


def test_a_step_that_is_now_refused_keeps_its_slots_in_a_stored_job():
    assert slots("*/90 * * * *", after="2026") == "01-01T01:00 01-01T02:00 01-01T03:00"
    assert read_schedule("*/60 */24 * * *", "").same_period(read_schedule("*/60 */24 * * *", "Z"))


def test_two_zones_must_agree():
    with pytest.raises(Invalid, match="another zone"):
        read_schedule("CRON_TZ=Asia/Tokyo @daily", NEW_YORK)


def test_no_run_and_one_run_need_no_period():
    assert read_schedule("R0", "").repeats == 0
    once = read_schedule("R1/2030-01-01T10:00Z", "")
    assert (once.repeats, once.start) == (1, parse_time("2030-01-01T10"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("R/2026-05-31T06:00/P1M", "2026-01-31T11 2026-02-28T11 2026-03-31T10"),
        ("R/2026-02-28T06:00/P4W", "2026-01-31T11 2026-02-28T11 2026-03-28T10"),
        ("R/9000-01-31T06:00/P1Y", "2026-01-31T11"),
        ("R/2030/P9999Y", ""),
        ("R1/2030/PT0S", ""),
        ("0 6 L * *", "2026-01-31T11 2026-02-28T11 2026-03-31T10"),
    ],
)
def test_the_slots_between_two_times_may_precede_the_start(text, expected):
    first, last = parse_time("2026-01-31T11"), parse_time("2026-03-31T10")
    found = parse_schedule(text, NEW_YORK).between(first, last, 0)
    assert " ".join(format_time(slot)[:13] for slot in found) == expected


def test_a_rare_day_is_searched_for_once_and_by_months(monkeypatch):
    asked, has = [], cron._Calendar.has
    monkeypatch.setattr(cron._Calendar, "has", lambda *args: asked.append(1) or has(*args))
    now = parse_time("2041-03-01")
    for minute in range(60):
        schedule = parse_schedule(f"{minute} 0 29 2 *", "")
        assert schedule.latest(now, 0) == parse_time("2040-02-29") + minute * MINUTE
        assert schedule.after(now, 0) == parse_time("2044-02-29") + minute * MINUTE
    assert len(asked) < 365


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


@pytest.mark.parametrize("text", ["CRON_TZ=BST 0 9 * * *", "TZ='bst' @every 1d"])
def test_a_lines_own_zone_may_not_be_a_misleading_short_name(text):
    with pytest.raises(Invalid, match="Asia/Dhaka"):
        read_schedule(text, "")


def test_a_single_time_has_no_later_slot_to_run_at_if_it_is_missed():
    once, start = read_schedule("R1/2030-01-01T10:00Z", ""), parse_time("2030-01-01T10:00Z")
    assert (once.after(start, 0), once.latest(start + 3 * DAY, 0)) == (None, start)
    assert once.same_period(read_schedule(once.cursor(None, 0, 0), ""))
