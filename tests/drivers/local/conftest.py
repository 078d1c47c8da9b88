import pytest

from tests.support.embedded import embedded, small_disk  # noqa: F401


@pytest.fixture
async def agent(tmp_path):
    async with embedded(tmp_path / "sandboxes") as started:
        yield started
