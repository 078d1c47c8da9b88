import pytest

from kairos.drivers.local.driver import LocalDriver
from kairos.runtime import term
from tests.support.commands import do
from tests.support.embedded import TOTAL
from tests.support.faulty import Rig


@pytest.fixture(autouse=True)
def quick_ticks(monkeypatch):
    monkeypatch.setattr(term, "TICK", 0.02)


@pytest.fixture
def agent(tmp_path):
    return LocalDriver(tmp_path / "sandboxes", user="", resources=TOTAL, hostname="here")


@pytest.fixture
async def rig(tmp_path, agent):
    async with Rig(tmp_path / "state", agent).running() as rig:
        await rig.ready()
        await rig.execute(do())  # The subscription is now stored too.
        yield rig
