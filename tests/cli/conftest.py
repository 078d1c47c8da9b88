import pytest

from tests.support.cli import Cli
from tests.support.native import serving, unique


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    """Shared, so a test uses names of its own and leaves the agent eligible."""
    with serving(tmp_path_factory.mktemp("cli") / "state", "--failure_retry", "100ms") as running:
        yield running


@pytest.fixture
def cli(server):
    return Cli(server.url)


@pytest.fixture
def name():
    return unique()
