import pytest

from tests.support.chronos_api import serving


@pytest.fixture
async def api(tmp_path):
    async with serving(tmp_path) as served:
        yield served


@pytest.fixture(params=["/v1/scheduler", "/scheduler"])
async def either_api(tmp_path, request):
    async with serving(tmp_path, request.param) as served:
        yield served
