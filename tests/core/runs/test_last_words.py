"""What Mesos says of a task may quote its credentials, whichever way it ended."""

import pytest

from tests.support.bench import Bench


@pytest.mark.parametrize("state", ["FAILED", "ERROR", "KILLED", "GONE", "LOST", "DROPPED"])
def test_a_password_in_a_url_is_not_stored(state):
    bench, url = Bench(), "https://etl:hunter2@example.com/code.tgz"
    bench.submit({"name": "j", "uris": [url]})
    run = bench.finish("j", state, message=f"Failed to fetch {url}")
    assert "Failed to fetch" in run.message and "hunter2" not in run.message
