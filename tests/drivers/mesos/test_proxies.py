"""Real Mesos behind a proxy, which adds TLS and the faults that Mesos will not make on demand."""

import asyncio
import itertools
import shutil
import ssl
import subprocess
from contextlib import asynccontextmanager, suppress

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from kairos.core.ports.calls import Acknowledge, Revive
from kairos.core.ports.events import Disconnected, Inventory, Revived, Subscribed, TaskState
from kairos.drivers.mesos import session
from kairos.drivers.mesos.address import Address
from kairos.drivers.mesos.client import Client
from kairos.drivers.mesos.masters import MasterList
from kairos.drivers.mesos.options import MesosSettings
from kairos.model.errors import Unavailable
from tests.support.drivers import mesos_driver, playing, spec_of
from tests.support.mesos import cluster


@pytest.fixture(scope="module")
def mesos():
    with cluster(allocation_interval="20ms") as mesos:
        yield mesos


@pytest.fixture(params=["http", "pymesos"])
def transport(request):
    return request.param


class Proxy:
    def __init__(self, target):
        self.target = target.split(":")
        self.for_subscribe = []  # Answers to give in the master's place, one a request.
        self.for_calls = []
        self.call_connections = []
        self.handlers = set()

    async def serve(self, reader, writer):
        self.handlers.add(asyncio.current_task())
        upstream_reader, upstream = await asyncio.open_connection(*self.target)
        back = asyncio.create_task(self.copy(upstream_reader, writer))
        try:
            with suppress(OSError, asyncio.CancelledError):
                while data := await reader.read(1 << 16):
                    script = self.for_subscribe if b"/api/v1/scheduler" in data else []
                    if b"Mesos-Stream-Id" in data:
                        script = self.for_calls
                        self.call_connections.append(writer)
                    if script:
                        writer.write(script.pop(0))
                        await reader.read()
                    else:
                        upstream.write(data)
        finally:
            back.cancel()
            upstream.close()
            writer.close()

    async def copy(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                writer.write(data)
        writer.close()


@asynccontextmanager
async def proxied(mesos, tls=None):
    proxy = Proxy(mesos.address)
    server = await asyncio.start_server(proxy.serve, "127.0.0.1", 0, ssl=tls)
    proxy.address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    try:
        yield proxy
    finally:
        server.close()
        for handler in proxy.handlers:
            handler.cancel()
        await asyncio.gather(*proxy.handlers, return_exceptions=True)


def answer(status, body="", location="/"):
    headers = f"Location: {location}\r\nConnection: close\r\nContent-Length: {len(body)}"
    return f"HTTP/1.1 {status} X\r\n{headers}\r\n\r\n{body}".encode()


async def test_https_works_with_the_right_authority_only(mesos, tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -nodes -days 2 -subj /CN=test -newkey ec -pkeyopt"
    command += " ec_paramgen_curve:prime256v1 -addext subjectAltName=IP:127.0.0.1,DNS:localhost"
    subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, key)
    spec = spec_of(command="echo secure")

    async with proxied(mesos, tls) as proxy:
        async with playing(mesos_driver(f"https://{proxy.address}")) as player:
            assert "certificate is not trusted" in (await player.next(Disconnected)).reason
        proxy.for_subscribe = [answer(307, location=f"http://{proxy.address}/")]
        async with playing(mesos_driver(proxy.address, ca_file=certificate), mesos=mesos) as player:
            run = await player.launch(spec)
            await player.update(run, TaskState.FINISHED)
            assert (await player.next(Inventory)).agents
            assert not player.heard(Disconnected)
            run.agent_address = proxy.address  # This agent shares the master's port.
            assert b"secure\n" in await player.output(run, spec)

        # As ZooKeeper gives it: we connect to the number, and check the certificate for the name.
        for name, outcome in (("localhost", Revived), ("other.invalid", Disconnected)):
            ours = mesos_driver(proxy.address, ca_file=certificate)
            ours._masters = MasterList([Address.parse(proxy.address, "https")._replace(name=name)])
            async with playing(ours, mesos=mesos) as player:
                await player.until(lambda: player.events)
                player.send(Revive())
                await player.next(outcome)


async def test_a_master_that_is_too_old_is_never_subscribed_to(mesos):
    client = Client(MesosSettings(master=""), "http")
    assert await client.knock(Address.parse(mesos.address, "http"), 60) == "1.11.0"
    await client.close()
    paths = []

    async def old_master(request):
        paths.append(request.path)
        return web.json_response({"version": "1.5.3"})

    async with (
        RawTestServer(old_master) as server,
        playing(mesos_driver(f"127.0.0.1:{server.port}")) as player,
    ):
        assert "runs Mesos 1.5.3, and Kairos needs Mesos 1.6" in str(await player.ending())
        with pytest.raises(Unavailable, match=r"runs Mesos 1\.5\.3"):
            await player.driver.reach()
    assert set(paths) == {"/health", "/version"}


async def test_a_master_that_is_not_ready_or_makes_no_sense_is_tried_again(mesos, transport):
    chunked = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nMesos-Stream-Id: 1\r\n\r\n"
    async with proxied(mesos) as proxy:
        loop = answer(307, location=f"//{proxy.address}/")
        proxy.for_subscribe = [answer(503), answer(404), chunked + b"4\r\n2\n\xff\xff\r\n"]
        proxy.for_subscribe += [loop] * 4
        async with playing(mesos_driver(proxy.address, transport), mesos=mesos) as player:
            await player.next(Subscribed)
    busy, starting, _garbled, looping = (each.reason for each in player.heard(Disconnected))
    assert "HTTP 503" in busy
    assert "HTTP 404" in starting
    assert "redirect to one another" in looping


@pytest.mark.parametrize(
    "reply",
    [
        answer(400, "Framework cannot be found"),
        answer(403, "Framework is not subscribed"),
        answer(307, location="//127.0.0.1:1/"),
        answer(503),
    ],
    ids=["400", "403", "307", "503"],
)
async def test_a_refused_call_leads_to_a_new_stream(mesos, transport, reply, monkeypatch):
    monkeypatch.setattr(session, "LAST_WORD_SECONDS", 0)
    async with proxied(mesos) as proxy:
        ours = mesos_driver(proxy.address, transport)
        async with playing(ours, mesos=mesos) as player:
            first = await player.next(Subscribed)
            proxy.for_calls = [reply]
            player.send(Revive())
            reason = (await player.next(Disconnected)).reason
            assert f"REVIVE got HTTP {reply[9:12].decode()}" in reason
            assert await player.next(Subscribed) == first
            assert not player.heard(Revived)


async def test_a_malformed_call_is_logged_and_costs_no_stream(mesos, transport, caplog):
    async with playing(mesos_driver(mesos.address, transport), mesos=mesos) as player:
        await player.next(Subscribed)
        player.send(Acknowledge("task", "agent", b"not a uuid"), Revive())
        await player.next(Revived)
        assert not player.heard(Disconnected)
    assert "ACKNOWLEDGE got HTTP 400 Failed to validate" in caplog.text


async def test_a_call_without_an_answer_times_out_on_a_live_stream(mesos, transport, monkeypatch):
    monkeypatch.setattr(session, "SILENT_HEARTBEATS", 0.05)
    weights = itertools.count(2)

    def timed_out():
        # A change of weight rescinds our offer, which keeps the stream talking.
        mesos.operator("UPDATE_WEIGHTS", weight_infos=[{"role": "*", "weight": next(weights)}])
        proxy.for_calls = [b""]
        player.send(Revive())
        return any("answered no call" in each.reason for each in player.heard(Disconnected))

    async with proxied(mesos) as proxy:
        ours = mesos_driver(proxy.address, transport)
        async with playing(ours, mesos=mesos) as player:
            await player.until(timed_out)
            assert not player.heard(Revived)


async def test_an_idle_connection_may_close_but_not_one_with_a_call_on_it(mesos, monkeypatch):
    monkeypatch.setattr(session, "LAST_WORD_SECONDS", 0)
    async with proxied(mesos) as proxy, playing(mesos_driver(proxy.address), mesos=mesos) as player:
        await player.next(Subscribed)
        for _ in range(2):
            player.send(Revive())
            await player.next(Revived)
            proxy.call_connections.pop().close()
            await player.until(lambda: player.driver._session._transport._writer is None)
        assert not player.heard(Disconnected)

        proxy.for_calls = [b""]
        player.send(Revive())
        await player.until(lambda: proxy.call_connections)
        proxy.call_connections.pop().close()
        assert "connection for calls was closed" in (await player.next(Disconnected)).reason
