"""Real Mesos for tests."""

import pytest

from mesos_lab import Cluster, unavailable


def cluster(**kwargs) -> Cluster:
    """Starts a cluster, or skips the test with the reason it cannot run here."""
    if reason := unavailable():
        pytest.skip(reason)
    return Cluster(**kwargs)
