"""The guards, limits and proxy, in this process, in front of routes made for the purpose."""

import asyncio
import base64
import gzip
import http.client
import json
import socket
import ssl
from contextlib import AsyncExitStack, closing, suppress

import aiohttp
import pytest
from aiohttp import web
from yarl import URL

from kairos.api.access import directory
from kairos.api.access.authenticator import Authenticator
from kairos.api.access.certificate import Certificate
from kairos.api.http import middleware
from kairos.api.http.app import make_app
from kairos.api.http.guards import Guard
from kairos.api.http.proxy import Proxy
from kairos.core.settings import Settings
from kairos.model.errors import Unavailable
from kairos.model.jobs.intake import JobDefaults
from kairos.runtime.runtime import Runtime
from kairos.server import connections
from kairos.server.addresses import Listener


def basic(text, encoding="utf-8"):
    return "Basic " + base64.b64encode(text.encode(encoding)).decode()


class Node:
    """Also plays the store, as far as the gate looks at it."""

    connected = True

    def __init__(self, follows, guard, compression, trusted):
        self.follows, self.calls, self.more = follows, 0, asyncio.Event()
        self.runtime = Runtime(Settings(), JobDefaults(), self, None, elected=follows is not None)
        if follows is None:
            self.runtime.loaded.set()
        proxy = None if follows is None else Proxy(trusted)
        self.app = make_app(self.runtime, guard, proxy=proxy, compression=compression)
        self.app.router.add_route("*", "/{what:.*}", self.route)

    def leader(self):
        return self.follows

    async def route(self, request):
        self.calls += 1
        if not self.runtime.loaded.is_set():
            raise Unavailable("No leader is known yet.")
        match request.match_info["what"]:
            case "bug":
                raise KeyError("hunter2")
            case "crash":
                request.transport.close()
            case "large":
                return web.Response(body=b"x" * 100_000)
            case "stream":
                response = web.StreamResponse()
                await response.prepare(request)
                await response.write(b"first\n")
                await self.more.wait()
                raise Unavailable("Stopping.")
        return web.Response(status=418, body=request.raw_path.encode() + await request.read())


@pytest.fixture
async def start():
    async with AsyncExitStack() as stack:

        async def start(follows=None, guard=None, compression=None, tls=None, trusted=()):
            node = Node(follows, guard or Guard(Authenticator()), compression, trusted)
            listener = Listener("127.0.0.1", socket.create_server(("127.0.0.1", 0)), tls)
            node.url, node.port = listener.url("127.0.0.1"), listener.port
            await stack.enter_async_context(connections.serving(node.app, [listener]))
            node.http = await stack.enter_async_context(aiohttp.ClientSession(node.url))
            return node

        yield start


async def exchange(node, data):
    """Everything that comes back until the server hangs up."""
    reader, writer = await asyncio.open_connection("127.0.0.1", node.port)
    writer.write(data)
    try:
        return await reader.read()
    finally:
        writer.close()


@pytest.mark.parametrize(
    ("headers", "allowed"),
    [
        ({}, True),
        ({"Host": "LOCALHOST:1", "Origin": "http://localhost:1"}, True),
        ({"Host": "[::1]:1", "Sec-Fetch-Site": "same-origin"}, True),
        ({"Host": "own.example:1"}, True),
        ({"Host": "proxy.example:443", "Origin": "https://proxy.example"}, True),
        ({"Origin": "https://proxy.example"}, True),
        ({"Origin": "https://proxy.example:444"}, False),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, False),
        ({"Origin": "https://other.example"}, False),
        ({"Origin": "null"}, False),
        ({"Sec-Fetch-Site": "cross-site"}, False),
        ({"Sec-Fetch-Site": "same-site"}, False),
        ({"Host": "other.example", "Origin": "http://other.example"}, False),
        ({"Host": "127.0.0.1.other.example"}, False),
    ],
)
async def test_other_sites_cannot_reach_a_route(start, headers, allowed):
    node = await start(
        guard=Guard(Authenticator(), own_names=["own.example"], allowed_hosts=["proxy.example"])
    )
    reply = await node.http.post("/", headers=headers)
    assert (reply.status, node.calls) == ((418, 1) if allowed else (403, 0))
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]
    assert reply.headers["Referrer-Policy"] == reply.headers["Cross-Origin-Resource-Policy"]


async def test_a_link_from_another_site_can_be_followed(start):
    node = await start()
    assert (await node.http.get("/", headers={"Sec-Fetch-Site": "cross-site"})).status == 418


async def test_credentials_cover_everything_but_health(start):
    node = await start(guard=Guard(Authenticator("me:pä:ss"), 'Our "realm"'))
    for wrong in ("", "Basic", "Basic é", basic("me:pä"), "Bearer" + basic("me:pä:ss")[5:]):
        reply = await node.http.get("/ping", headers={"Authorization": wrong})
        assert reply.status == 401
        assert reply.headers["WWW-Authenticate"].startswith('Basic realm="Our _realm_"')
    assert await (await node.http.get("/health")).json() == {"ready": False}
    for encoding in ("utf-8", "latin-1"):
        right = {"Authorization": basic("me:pä:ss", encoding), "Host": "any.example"}
        assert await (await node.http.get("/ping", headers=right)).text() == "pong\n"
    assert (await (await node.http.get("/health", headers=right)).json())["reason"]
    assert (await node.http.post("/", headers={**right, "Origin": "null"})).status == 403


async def test_a_bug_gives_json_and_no_trace(start, caplog):
    reply = await (await start()).http.get("/bug")
    assert reply.status == 500
    assert (await reply.json())["message"] == "Kairos hit a bug. See its log."
    assert "KeyError" in caplog.text


async def test_a_request_waits_for_the_state_to_load(start):
    node = await start()
    node.runtime.loaded.clear()
    asyncio.get_running_loop().call_later(0.2, node.runtime.loaded.set)
    assert (await node.http.get("/")).status == 418


@pytest.mark.parametrize(
    ("compression", "path", "accepted", "encoding"),
    [
        (True, "/large", "br, gzip;q=0.5", "gzip"),
        (True, "/large", "gzip;q=0.0", None),
        (True, "/small", "gzip", None),
        (None, "/large", "gzip", None),
        (False, "/large", "gzip", None),
    ],
)
async def test_compression(start, compression, path, accepted, encoding):
    node = await start(compression=compression)
    reply = await node.http.get(path, headers={"Accept-Encoding": accepted})
    assert reply.headers.get("Content-Encoding") == encoding
    assert await reply.read() in (b"x" * 100_000, b"/small")


async def test_long_headers_are_refused_and_not_logged(start, caplog):
    node = await start()
    for headers in (b"Authorization: hunter2" + b"x" * 17_000 + b"\r\n", b"A: b\r\n" * 70):
        reply = await exchange(node, b"GET / HTTP/1.1\r\nHost: localhost\r\n" + headers + b"\r\n")
        assert b" 400 " in reply[:20]
    assert (node.calls, caplog.text) == (0, "")


async def test_headers_are_limited_in_sum_and_a_body_does_not_count(start):
    node = await start()
    head = b"POST / HTTP/1.0\r\nContent-Length: 90000\r\n" + b"A: %s\r\n" % (b"x" * 16_000) * 2
    body = b"y" * 90_000
    assert (await exchange(node, head + b"\r\n" + body)).endswith(b"\r\n/" + body)
    reply = await exchange(node, head + b"B: %s\r\n\r\n" % (b"x" * 1_000) + body)
    assert b" 431 " in reply[:20] and b"RESOURCE_EXHAUSTED" in reply
    assert b" 431 " in (await exchange(node, b"\r\n" * 2 + head + b"B: %s" % (b"x" * 1_000)))[:20]
    assert node.calls == 1


@pytest.mark.parametrize("path", [b"/", b"/health"])
async def test_a_stranger_gets_one_answer_on_a_connection(start, path):
    node = await start(guard=Guard(Authenticator("a:b")))
    reply = await exchange(node, b"GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n" % path * 3)
    assert reply.count(b"HTTP/1.1 ") == 1


async def test_a_client_that_sends_a_whole_body_first_still_gets_its_challenge(start):
    node = await start(guard=Guard(Authenticator("a:b")))

    def post():
        with closing(http.client.HTTPConnection("127.0.0.1", node.port, timeout=60)) as link:
            link.request("POST", "/", b"x" * 20_000_000)
            return json.load(link.getresponse())["code"]

    assert await asyncio.to_thread(post) == "UNAUTHENTICATED"


async def test_a_body_that_is_not_as_declared_is_refused(start):
    reply = await (await start()).http.post(
        "/", data=b"plain", headers={"Content-Encoding": "gzip"}
    )
    assert reply.status == 400


async def test_idle_and_slow_clients_are_dropped(start, monkeypatch):
    monkeypatch.setattr(connections, "IDLE_SECONDS", 0.5)
    monkeypatch.setattr(middleware, "BODY_SECONDS", 0.1)
    node = await start()
    assert await asyncio.gather(exchange(node, b""), exchange(node, b"GET / HT")) == [b"", b""]
    monkeypatch.setattr(connections, "IDLE_SECONDS", 60)
    slow = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\nhalf"
    assert b" 408 " in (await exchange(await start(), slow))[:20]


async def test_connections_past_the_limit_are_turned_away_until_one_closes(start, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 1)
    node = await start()
    ping = b"GET /ping HTTP/1.0\r\n\r\n"
    await (await node.http.get("/ping")).read()
    assert b'"UNAVAILABLE","message":"Kairos has too many' in await exchange(node, ping)
    await node.http.close()
    while b"pong" not in await exchange(node, ping):
        await asyncio.sleep(0.01)


async def test_strangers_cannot_use_up_the_connections(start, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 3)
    node = await start(guard=Guard(Authenticator("a:b")))
    ping = b"GET /ping HTTP/1.1\r\nAuthorization: %s\r\nHost: localhost\r\n\r\n"
    async with AsyncExitStack() as stack:

        async def connect(data):
            reader, writer = await asyncio.open_connection("127.0.0.1", node.port)
            stack.callback(writer.close)
            writer.write(data)
            return reader, writer

        kept, again = await connect(signed := ping % basic("a:b").encode())
        await kept.readuntil(b"pong")
        for _ in range(3):
            silent, _ = await connect(b"")
            await connect(b"GET / HT")
            newcomer = await exchange(node, signed.replace(b"1.1", b"1.0"))
            assert b"pong" in newcomer and await silent.read() == b""
        again.write(signed)
        await kept.readuntil(b"pong")


async def test_a_standby_passes_requests_and_errors_through_unchanged(start):
    guard = Guard(Authenticator("a:b"))
    leader = await start(guard=guard, compression=True)
    standby = await start(leader.url, guard)
    headers = {"Authorization": basic("a:b"), "Origin": standby.url}
    path = "/a%20b%2Fc?arguments=%26+x"
    reply = await standby.http.put(
        URL(path, encoded=True),
        data=gzip.compress(b" body"),
        headers={**headers, "Content-Encoding": "gzip"},
    )
    assert (reply.status, await reply.text()) == (418, f"{path} body")
    assert await (await standby.http.get("/large", headers=headers)).read() == b"x" * 100_000
    assert (await standby.http.get("/bug", headers=headers)).status == 500
    assert (await (await standby.http.get("/health", headers=headers)).json())["role"] == "standby"
    assert (await standby.http.get("/ping", headers=headers)).status == 200
    assert (await standby.http.put("/", headers={**headers, "Origin": "null"})).status == 403
    assert (leader.calls, standby.calls) == (3, 0)


@pytest.mark.parametrize("ending", ["breaks", "is replaced"])
async def test_a_proxied_stream_flows_and_is_visibly_cut_short(start, monkeypatch, ending):
    monkeypatch.setattr(middleware, "ELECTION_SECONDS", 0.05)
    leader = await start()
    standby = await start(leader.url)
    reply = await standby.http.get("/stream")
    assert await reply.content.readline() == b"first\n"
    (leader.more if ending == "breaks" else standby.runtime.loaded).set()
    with pytest.raises(aiohttp.ClientPayloadError):
        await reply.read()


async def test_a_request_is_never_sent_to_the_leader_twice(start):
    leader = await start()
    reply = await (await start(leader.url)).http.put("/crash")
    assert (reply.status, leader.calls) == (503, 1)
    assert "may have acted" in await reply.text()


async def test_a_standby_says_why_it_cannot_reach_a_leader(start, monkeypatch):
    monkeypatch.setattr(middleware, "ELECTION_SECONDS", 0.05)
    monkeypatch.setattr(directory, "ELECTION_SECONDS", 0.05)
    standby = await start("")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for leader, message in (
            ("", "No leader"),
            (standby.url, "led to a standby"),
            (f"http://127.0.0.1:{deaf.getsockname()[1]}", "cannot be reached"),
        ):
            standby.follows = leader
            reply = await standby.http.get("/")
            assert reply.status == 503
            assert message in (await reply.json())["message"]


async def test_a_standby_checks_the_leaders_certificate(start, pem):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(*pem)
    leader = await start(tls=tls)
    assert "not trusted" in await (await (await start(leader.url)).http.get("/")).text()
    assert (await (await start(leader.url, trusted=pem[:1])).http.get("/")).status == 418


async def test_a_standby_follows_the_files_that_it_trusts(start, pem, other_pem, tmp_path):
    async def status_with(leader):
        standby.follows = leader.url
        return (await standby.http.get("/")).status

    old, new = [await start(tls=Certificate(*each).context()) for each in (pem, other_pem)]
    trusted = tmp_path / "trusted.pem"
    standby = await start(old.url, trusted=[trusted])
    assert "cannot read" in await (await standby.http.get("/")).text()
    trusted.write_text(pem[0].read_text())
    assert (await status_with(old), await status_with(new)) == (418, 503)
    trusted.write_text(other_pem[0].read_text()[:200])
    assert (await status_with(old), await status_with(new)) == (418, 503)
    trusted.write_text(other_pem[0].read_text())
    assert (await status_with(old), await status_with(new)) == (503, 418)


async def test_a_client_that_stops_reading_is_dropped(start, monkeypatch):
    if not hasattr(socket, "TCP_USER_TIMEOUT"):
        pytest.skip("only Linux can time out a reader")
    monkeypatch.setattr(connections, "IDLE_SECONDS", 0.5)
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 1)
    node = await start()
    with socket.create_connection(("127.0.0.1", node.port)) as stuck:
        stuck.sendall(b"GET /large HTTP/1.1\r\nHost: localhost\r\n\r\n" * 300)
        reply = b""
        while b"pong" not in reply:
            with suppress(ConnectionError):
                reply = await exchange(node, b"GET /ping HTTP/1.0\r\n\r\n")
        assert node.calls < 300
