from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.model.errors import Invalid
from kairos.model.jobs.batches import batch_size
from kairos.model.time.durations import LONGEST, format_duration, parse_duration
from kairos.model.time.times import END_OF_TIME, format_time, parse_time

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)


@pytest.mark.parametrize(
    ("text", "ms"),
    [
        ("30s", 30_000),
        ("1h30m", 5_400_000),
        (" 1h 30m ", 5_400_000),
        ("500ms", 500),
        ("1m5ms", 60_005),
        ("2d", 172_800_000),
        ("1.5h", 5_400_000),
        ("0", 0),
        ("PT30S", 30_000),
        ("pt0.25s", 250),
        ("P1W1DT1M", 691_260_000),
    ],
)
def test_durations(text, ms):
    assert parse_duration(text) == ms


@pytest.mark.parametrize("text", ["", "30", "-1s", "P", "PT", "P1M", "1s1s", "0.1ms", "99999d"])
def test_unclear_durations_are_refused(text):
    with pytest.raises(Invalid):
        parse_duration(text)


def test_durations_are_shown_in_their_largest_units():
    shown = [format_duration(ms) for ms in (0, 90_000, 1500, 86_400_000, -2000)]
    assert shown == ["0s", "1m30s", "1s500ms", "1d", "-2s"]


@seeded
@given(st.integers(0, LONGEST))
def test_a_shown_duration_reads_back(ms):
    assert parse_duration(format_duration(ms)) == ms


@seeded
@given(st.integers(0, END_OF_TIME - 1))
def test_times_agree_with_the_standard_library(ms):
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=ms)
    assert format_time(ms) == moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    assert parse_time(format_time(ms)) == ms


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("2020-03-05", "2020-03-05T00:00:00.000Z"),
        ("2020-03-05T10", "2020-03-05T10:00:00.000Z"),
        ("2020-03-05T10:20Z", "2020-03-05T10:20:00.000Z"),
        ("2020-3-5t1:2:3z", "2020-03-05T01:02:03.000Z"),
        ("2020-03-05T10:20:30,5+01", "2020-03-05T09:20:30.500Z"),
        ("2020-03-05T10:20:30.123456-0130", "2020-03-05T11:50:30.123Z"),
        ("2020-03-05T10.5+01:00", "2020-03-05T09:30:00.000Z"),
        ("2020-03-05 10:20", "2020-03-05T10:20:00.000Z"),
        ("2020-W10-4T10", "2020-03-05T10:00:00.000Z"),
        ("2020-065", "2020-03-05T00:00:00.000Z"),
    ],
)
def test_forms_of_a_time(text, meaning):
    assert format_time(parse_time(text)) == meaning


@pytest.mark.parametrize(
    "text",
    ["", "null", "20200305T1020Z", "2020-03-05T24", "2021-02-29", "2021-366", "1969-12-31"],
)
def test_unreal_times_are_refused(text):
    with pytest.raises(Invalid):
        parse_time(text)


@pytest.mark.parametrize(
    ("text", "total", "size"), [("3", 2, 3), ("10%", 11, 2), ("10%", 0, 1), ("100%", 7, 7)]
)
def test_batch_sizes(text, total, size):
    assert batch_size(text, total) == size


@pytest.mark.parametrize("text", ["0", "0%", "101%", "-1", "1.5", "", "all"])
def test_bad_batch_sizes(text):
    with pytest.raises(Invalid):
        batch_size(text, 10)
