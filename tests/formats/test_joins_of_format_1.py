"""Joins that format 1 left half made still complete.

`half_joined.json` holds what the core of 0.1.0 stored in each of the cases below.
"""

import base64
import json
from pathlib import Path

import pytest

from kairos.core.state import migrations
from tests.support.pipelines import Pipeline

SAMPLE = json.loads(Path(__file__).with_name("half_joined.json").read_text())


def upgraded(case):
    stored = {key: base64.b64decode(value) for key, value in SAMPLE[case].items()}
    migrations.migrate(stored, 1)
    bench = Pipeline({})
    bench.stored = stored
    bench.restart(after=3_600_000)
    return bench


@pytest.mark.parametrize(
    ("case", "asked", "expected"),
    [
        # root > a, b > end. In the first round `a` has succeeded, and `b` is running.
        ("a branch runs", [], ["b", "end"]),
        # The same, but `b` has failed for good.
        ("a branch failed", ["b"], ["b", "end"]),
        # As that, with a source above `root`, and with a history that has forgotten every run.
        ("below a source", ["b"], ["b", "end"]),
        ("no history", ["b"], ["b", "end"]),
        # `a` has done two rounds. `b` runs the first, and waits with the second.
        ("two rounds", [], ["b", "b", "end", "end"]),
        # The first round's `b` failed, and the second's `a`. They must not be joined.
        ("crossed", [], []),
        ("crossed", ["a"], ["a", "end"]),
        # a, b > end, with no common ancestor. `a` has succeeded.
        ("unrelated", ["b"], ["b", "end"]),
        # root > a, b > end < other. `a` and `other` have succeeded, and `b` is running.
        ("both kinds", [], ["b", "end"]),
    ],
)
def test_a_half_made_join_completes(case, asked, expected):
    bench = upgraded(case)
    for name in asked:
        bench.run(name)
    assert sorted(job for job, _ in bench.work()) == expected
