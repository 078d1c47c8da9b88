"""The two parsers that read the master's bytes."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.drivers.mesos.recordio import MAX_RECORD, Records
from kairos.drivers.mesos.transport import Broken
from kairos.drivers.mesos.via_http import Answers

seeded = settings(derandomize=True, deadline=None, max_examples=200)
cuts = st.lists(st.integers(0, 400), max_size=20)

ANSWERS = {
    b"HTTP/1.1 202 Accepted\r\nDate: now\r\nContent-Length: 0\r\n\r\n": (202, ""),
    b"HTTP/1.1 202 Accepted\r\nDate: later\r\ncontent-length: 0\r\n\r\n": (202, ""),
    b"HTTP/1.1 202 Accepted\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n": (202, ""),
    b"HTTP/1.1 400 Bad Request\r\nContent-Length: 7\r\n\r\nno\r\n\r\n!": (400, "no\r\n\r\n!"),
    b"HTTP/1.1 502 Bad\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nno\r\n0\r\n\r\n": (502, "no"),
}


def fed(parser, data, cuts):
    bounds = itertools.pairwise([0, *sorted(cuts), None])
    return [item for start, end in bounds for item in parser.feed(data[start:end])]


@seeded
@given(st.lists(st.binary(max_size=40) | st.just(b"3\nabc"), max_size=12), cuts)
def test_records_come_out_whole_however_the_stream_is_cut(records, cuts):
    data = b"".join(b"%d\n%b" % (len(record), record) for record in records)
    assert fed(Records(), data, cuts) == records


@seeded
@given(st.text("0123\n\n-+_ x", max_size=60).map(str.encode) | st.binary(max_size=60), cuts)
def test_junk_is_refused_or_read_the_same_however_it_is_cut(data, cuts):
    def outcome(cuts):
        try:
            return fed(Records(), data, cuts)
        except ValueError as error:
            return str(error)

    assert outcome(cuts) == outcome([])


@pytest.mark.parametrize("data", [b"\n", b"-1\n", b"1_0\n", b"<html>\n", b"9" * 21])
def test_a_record_starts_with_its_length(data):
    with pytest.raises(ValueError, match="does not start with its length"):
        Records().feed(data)


def test_a_record_over_the_limit_is_refused_before_it_arrives():
    assert Records().feed(b"%d\n" % MAX_RECORD) == []
    with pytest.raises(ValueError, match="over the limit"):
        Records().feed(b"%d\n" % (MAX_RECORD + 1))


def test_a_large_record_may_come_in_small_pieces():
    records, piece, count = Records(), bytes(256), 100_000
    records.feed(b"%d\n" % (len(piece) * count))
    assert [len(each) for _ in range(count) for each in records.feed(piece)] == [256 * count]


@seeded
@given(st.lists(st.sampled_from(list(ANSWERS)), max_size=8), cuts)
def test_answers_come_out_in_order_however_they_are_cut(answers, cuts):
    assert fed(Answers(), b"".join(answers), cuts) == [ANSWERS[answer] for answer in answers]


@pytest.mark.parametrize("data", [b"SSH-2.0\r\n\r\n", b"HTTP/1.1 202 " + bytes(1 << 21)], ids=len)
def test_what_is_no_answer_breaks_the_stream(data):
    with pytest.raises(Broken):
        Answers().feed(data)
