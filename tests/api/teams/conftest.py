import pytest

from tests.support import teams
from tests.support.native import serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("teams"), "--http_credentials", teams.ADMIN) as running:
        yield running
