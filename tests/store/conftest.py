import uuid

import pytest

from tests.support.stores import Cable, Directory, Znode, until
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
async def znode(zookeeper, monkeypatch):
    # So that a store that has closed has also left the election, however slow ZooKeeper is.
    monkeypatch.setattr("kairos.store.zookeeper.session.CLOSE_SECONDS", 60)
    place = Znode(zookeeper.address, f"/{uuid.uuid4().hex}/state")
    yield place
    await place.close()


@pytest.fixture(params=["directory", "znode"])
def place(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def cut_off(znode, raw, cable):
    """Ends a leader's session at both ends once the cable has broken, as its timeout would.

    A timeout short enough to wait for could also pass before the break, on a busy machine.
    """

    async def cut_off(store):
        await until(lambda: cable.breaks and not store.connected)
        await store.close()
        (candidate,) = raw.get_children(f"{znode.root}/candidates")
        raw.delete(f"{znode.root}/candidates/{candidate}")

    return cut_off


@pytest.fixture
def eager_compaction(monkeypatch):
    monkeypatch.setattr("kairos.store.zookeeper.journal.COMPACT_AT_COMMITS", 8)
