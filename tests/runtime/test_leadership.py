"""What a leader does in the moments before it learns that it has been replaced."""

import asyncio

import pytest

from kairos.core.ports.events import Subscribed, TaskState, Update
from kairos.drivers.base import Superseded
from kairos.model.errors import Unavailable
from kairos.store.base import Deposed
from tests.support.commands import do
from tests.support.drivers import eventually
from tests.support.faulty import Rig


class Master:
    """Stands for a master that says things at moments that a real one cannot be held to."""

    async def run(self, framework_id, tell):
        self.ending = asyncio.get_running_loop().create_future()
        tell(Subscribed("framework", "master", "127.0.0.1:5050"))
        await self.ending

    def send(self, calls):
        pass

    async def close(self):
        pass


@pytest.fixture
async def leader(tmp_path):
    async with Rig(tmp_path, Master(), elected=True).running() as rig:
        await rig.ready()
        await rig.execute(do())
        yield rig


def depose(rig):
    """Returns the event that elects it again."""
    elected = asyncio.Event()
    rig.store.write_error, rig.store.lead = Deposed("The session expired."), elected.wait
    return elected


async def evict(rig):
    terms = rig.terms
    rig.driver.driver.ending.set_exception(Superseded("Another scheduler has subscribed."))
    await eventually(lambda: rig.terms > terms or not rig.loaded.is_set())


async def test_a_former_leader_that_subscribes_touches_no_task_of_its_successor(leader):
    depose(leader)
    leader.driver.calls.clear()
    leader.driver.tell(Subscribed("framework", "master", "127.0.0.1:5050"))
    leader.driver.tell(Update("ct:1:0:job:k20000", "agent", TaskState.RUNNING, b"running"))
    leader.driver.tell(Update("ct:1:0:job:k20001", "agent", TaskState.FINISHED, b"finished"))
    await eventually(lambda: leader.driver.calls or leader.health().role == "standby")
    assert not leader.driver.calls


async def test_eviction_by_a_rightful_successor_makes_a_healthy_standby_every_time(leader):
    for _ in range(4):
        elected = depose(leader)
        await evict(leader)
        await eventually(lambda: leader.health() == (True, "standby", "") or leader.task.done())
        with pytest.raises(Unavailable, match="No leader"):
            leader.view()
        leader.store.write_error = None
        elected.set()
        await leader.ready()
        await leader.execute(do())


async def test_a_leader_survives_an_eviction_but_gives_way_to_a_rival(leader):
    for _ in range(2):
        await evict(leader)
        await leader.ready()
    await evict(leader)
    with pytest.raises(Superseded):
        await leader.task
