"""A task is given no port that another program holds."""

import socket
from contextlib import suppress

import pytest

from kairos.core.ports.calls import Accept, Decline
from kairos.core.ports.events import TaskState
from kairos.drivers.local import driver
from kairos.model.resources import pick_ports
from tests.support.embedded import launch_of, until

HOUR = 3_600_000


def hold(kind=socket.SOCK_STREAM):
    """Away from the ports that the tasks of other tests get."""
    holder = socket.socket(type=kind)
    for port in range(31600, 31800):
        with suppress(OSError):
            holder.bind(("127.0.0.1", port))
            break
    if kind == socket.SOCK_STREAM:
        holder.listen()
    return holder, holder.getsockname()[1]


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM])
async def test_a_port_in_use_is_withheld_until_it_is_free(agent, monkeypatch, kind):
    monkeypatch.setattr(driver, "RECHECK_SECONDS", 0.01)
    (first, port), (second, unasked) = hold(kind), hold(kind)
    with second:
        with first:
            launches = [launch_of("t", held_ports=(port,)), launch_of("other", "sleep 60")]
            agent.driver.send([Accept(await agent.take_offers(), launches, 0)])
            end = await agent.end("t")
            assert end.state is TaskState.DROPPED
            assert end.message == f"Another program on this machine is using port {port}"
            (offer,) = await agent.take_offers()
            assert not pick_ports((port,), offer.ports) and not pick_ports((unasked,), offer.ports)
            agent.driver.send([Decline([offer.id], HOUR)])
        while not pick_ports((port,), (offer := (await agent.take_offers())[0]).ports):
            agent.driver.send([Decline([offer.id], HOUR)])
        assert not pick_ports((unasked,), offer.ports)
    agent.driver.send([Accept([offer], [launch_of("again", held_ports=(port,))], 0)])
    assert (await agent.end("again")).state is TaskState.FINISHED
    await until(lambda: agent.updates("other"))
    assert {update.state for update in agent.updates("other")} == {TaskState.RUNNING}
