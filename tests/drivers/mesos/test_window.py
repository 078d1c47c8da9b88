"""A real master would answer at once, or crash. This one holds its answers back."""

import asyncio
from functools import partial
from types import SimpleNamespace

from kairos.core.ports.calls import Acknowledge, Kill, Revive, Suppress
from kairos.core.ports.events import Congested
from kairos.drivers import mesos_pb2 as pb
from kairos.drivers.mesos.address import Address
from kairos.drivers.mesos.options import MesosSettings
from kairos.drivers.mesos.session import Session
from kairos.drivers.mesos.via_http import WINDOW, HttpTransport
from kairos.drivers.mesos.whitelist import Whitelist
from tests.support.drivers import eventually

ACCEPTED = b"HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n"


async def test_calls_beyond_the_window_wait_for_answers_and_keep_their_order():
    calls = [b"%05d" % number for number in range(3 * WINDOW)]
    heard, answers, links = [], [], []

    async def master(reader, writer):
        links.append(writer)
        while len(heard) < len(calls):
            await reader.readuntil(b"\r\n\r\n")
            heard.append(await reader.readexactly(5))

    async with await asyncio.start_server(master, "127.0.0.1") as server:
        address = Address("http", *server.sockets[0].getsockname())
        transport = HttpTransport(SimpleNamespace(tls=None), address)
        carrying = asyncio.create_task(transport.carry(lambda *answer: answers.append(answer)))
        transport.send(calls)
        for windows in (1, 2, 3):
            await eventually(lambda expected=windows * WINDOW: len(heard) >= expected)
            assert len(transport._unsent) == len(calls) - windows * WINDOW
            assert heard == calls[: windows * WINDOW]
            links[0].write(ACCEPTED * WINDOW)
        await eventually(lambda: len(answers) == len(calls))
        carrying.cancel()
        links[0].close()


async def subscribed(transport, tell):
    settings, address = MesosSettings(master="m:1"), Address("http", "m", 1)
    session = Session(transport, address, settings, "", tell, Whitelist(None, None))
    await session._hear(pb.Event(type="SUBSCRIBED", subscribed={"framework_id": {"value": "f"}}))
    return session


async def test_congestion_lasts_from_16_mib_of_unanswered_calls_down_to_4():
    told = []
    session = await subscribed(SimpleNamespace(send=lambda _: None), told.append)

    async def after(step, times):
        for _ in range(times):
            step()
        await asyncio.sleep(0)
        return told[1:]

    send = partial(session.send, [Kill("t" * (1 << 20), "a")])
    answer = partial(session._answered, 202, "")
    assert await after(send, 15) == []
    assert await after(send, 5) == await after(answer, 16) == [Congested(True)]
    assert await after(answer, 4) == [Congested(True), Congested(False)]


async def test_while_the_master_is_behind_only_last_acknowledgements_make_way():
    sent = []
    transport = SimpleNamespace(send=lambda calls: sent.extend(map(pb.Call.FromString, calls)))
    session = await subscribed(transport, lambda _: None)
    session.send([Suppress()] * WINDOW)
    session.send([Acknowledge("ended", "a", b"1", last=True), Acknowledge("live", "a", b"2")])
    session.send([Revive()])
    for _ in range(WINDOW):
        session._answered(202, "")
    assert [call.acknowledge.task_id.value for call in sent[WINDOW:]] == ["live", "", "ended"]
