from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.model.errors import Invalid
from kairos.model.limits import MAX_NESTING
from kairos.model.text.decoding import decode_file, decode_json, decode_yaml


@pytest.mark.parametrize("text", ["true", "010", "no", "1.10", "12:30", "2026-01-01", "0x1F", "="])
def test_yaml_keeps_text_as_written(text):
    assert decode_yaml(f"a: {text}".encode()) == [{"a": text}]


def test_yaml_nulls_documents_and_rubys_tags():
    data = b"---\n---\na:\nb: ~\nc: 'null'\nd: ! '*'\ne: !!str null\n---\n- x\n"
    assert decode_yaml(data) == [{"a": None, "b": None, "c": "null", "d": "*", "e": "null"}, ["x"]]


def test_a_no_break_space_in_a_value_is_text():
    data = "a: 10\xa0km\nb: |\n  c:\xa0d".encode()
    assert decode_yaml(data) == [{"a": "10\xa0km", "b": "c:\xa0d"}]


def test_yaml_merges_prefer_own_keys_and_then_earlier_ones():
    data = b"- &a {x: a, y: a}\n- &b {y: b, z: b}\n- {x: own, <<: [*a, *b]}"
    assert decode_yaml(data)[0][2] == {"x": "own", "y": "a", "z": "b"}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a: 1\na: 2", "line 2, column 1: the key 'a' is given twice"),
        (b"a:\n\tb: 1", "line 2, column 1: .*spaces, not tabs"),
        (b"a: b: c", "line 1, column 5: not valid YAML"),
        (b"a: ! grep x", "quote text that starts with !"),
        (b"a: !!python/name:len", "tags are not supported"),
        (b"a: !%ed%a0%80 x", "not valid YAML"),
        (b"a: &a [*a]", "unknown alias"),
        (b"a: */5 * * * *", "line 1, .*quote text that starts with"),
        (b"a: @daily", "line 1, column 4: .*quote text that starts with"),
        ("a:\xa01".encode(), "line 1, column 3: a no-break"),
        ("a:\xa01\nb: 2".encode(), "line 1, column 3: a no-break"),
        ("a: 1\nb:\xa02\nc: 3".encode(), "line 2, column 3: a no-break"),
        ("a: 1\nb\u202f: 2".encode(), "line 2, column 1: this key has a no-break"),
        ("a:\n\xa0\xa0b: 2".encode(), "line 2, column 1: this key has a no-break"),
        (b"a: {{ b }}", "a key must be text"),
        (b"<<: x", "only merge mappings"),
        (b"a: 1\nb: \x01", "line 2: not valid YAML"),
        (b"a: 1\nb: caf\xe9\n", "line 2, column 7: not valid UTF-8"),
    ],
)
def test_bad_yaml(data, message):
    with pytest.raises(Invalid, match=message):
        decode_yaml(data)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ('{\n "é": x}'.encode(), "line 2, column 7: not valid JSON"),
        (b'{"a": 1,}', "trailing comma"),
        (b'{"a": NaN}', "not valid JSON"),
        (b"[1e999]", "too large"),
        (b'["\\ud800x"]', "not valid JSON"),
        (b'{"a": 1', "ends too early"),
        (b"", "empty"),
    ],
)
def test_bad_json(data, message):
    with pytest.raises(Invalid, match=message):
        decode_json(data)


def test_a_json_file_may_not_repeat_a_key():
    with pytest.raises(Invalid, match="'mem' is given twice in 'a'"):
        decode_file(b'[{"name": "a", "mem": 1, "mem": 2}]', "jobs.json")


@pytest.mark.parametrize("decode", [decode_json, decode_yaml])
def test_nesting_is_limited(decode):
    assert decode(b"[" * MAX_NESTING + b"]" * MAX_NESTING)
    for depth in (MAX_NESTING + 1, 200_000):
        with pytest.raises(Invalid, match=r"levels deep|nesting depth"):
            decode(b"[" * depth + b"]" * depth)


@pytest.mark.parametrize(
    ("step", "message"),
    [("[*a{0}]", "levels deep"), ("[*a{0}, *a{0}, *a{0}]", "aliases expand")],
)
def test_aliases_cannot_get_around_the_limits(step, message):
    lines = ["- &a0 x", *(f"- &a{n + 1} {step.format(n)}" for n in range(40))]
    with pytest.raises(Invalid, match=message):
        decode_yaml("\n".join(lines).encode())


def test_many_jobs_may_share_one_template():
    data = "- &t {command: " + "x" * 500 + "}\n" + "- {<<: *t, name: job}\n" * 3000
    assert len(decode_yaml(data.encode())[0]) == 3001


PIECES = [*"[]{}:,-?\"'|>!%#\\\n\t \0", "&a ", "*a", "<<: ", "---\n", "a: ", "1", "\ufeff", "\\U"]


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(
    st.binary(max_size=12) | st.lists(st.sampled_from(PIECES)).map("".join).map(str.encode),
    st.sampled_from(["a.json", "a.yaml"]),
)
def test_any_bytes_are_refused_or_decoded(data, name):
    with suppress(Invalid):
        assert isinstance(decode_file(data, name), list)
