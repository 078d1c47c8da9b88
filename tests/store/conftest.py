import uuid

import pytest

from tests.support.stores import Cable, Directory, Znode
from tests.support.zookeeper import ZooKeeper, raw_client


@pytest.fixture(scope="session")
def shared_zookeeper():
    with ZooKeeper() as server:
        yield server


@pytest.fixture
def zookeeper(shared_zookeeper):
    yield shared_zookeeper
    shared_zookeeper.thaw()
    shared_zookeeper.start()


@pytest.fixture
def raw(zookeeper):
    with raw_client(zookeeper.address) as client:
        yield client


@pytest.fixture
async def cable(zookeeper):
    async with Cable(zookeeper.port) as cable:
        yield cable


@pytest.fixture
async def directory(tmp_path):
    place = Directory(tmp_path / "state dir?#é")
    yield place
    await place.close()


@pytest.fixture
async def znode(zookeeper):
    place = Znode(zookeeper.address, f"/{uuid.uuid4().hex}/state")
    yield place
    await place.close()


@pytest.fixture(params=["directory", "znode"])
def place(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def eager_compaction(monkeypatch):
    monkeypatch.setattr("kairos.store.zookeeper.journal.COMPACT_AT_COMMITS", 8)
