"""What only gRPC has: reflection, health, TLS, a port of its own, and the way through a standby."""

import asyncio
import base64
import json
import re
import shutil
import ssl
import subprocess
import sys
from contextlib import ExitStack, asynccontextmanager, closing
from pathlib import Path

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from kairos.api.access.authenticator import Authenticator
from kairos.api.native import grpc_server
from kairos.runtime.runtime import Health, Runtime
from kairos.v1 import api_pb2, client
from mesos_lab import free_port
from tests.support.kairos import Kairos
from tests.support.native import in_process, job, refused, serving
from tests.support.transports import Grpc, over_grpc, until
from tests.support.zookeeper import ZooKeeper

CREDENTIALS = "ann:secret"
# HTTP/2: a client's preface, its settings and its acknowledgement of ours; and the start of a ping.
HANDSHAKE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes.fromhex(
    "000000040000000000 000000040100000000"
)
PING = bytes.fromhex("0000080600")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("grpc"), "--http_credentials", CREDENTIALS) as running:
        yield running


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def health(address):
    with grpc.insecure_channel(address) as channel:
        return HealthStub(channel).Check(HealthCheckRequest(), timeout=60).status


def test_grpcurl_lists_and_calls_the_service(server):
    def grpcurl(*words, options=()):
        command = [program("grpcurl"), "-plaintext", *options, server.grpc_address, *words]
        return subprocess.run(command, capture_output=True, text=True, timeout=60)

    assert "Unauthenticated" in grpcurl("list").stderr
    signed = ["-H", f"authorization: Basic {base64.b64encode(CREDENTIALS.encode()).decode()}"]
    assert {"kairos.v1.Kairos", "grpc.health.v1.Health"} < {
        *grpcurl("list", options=signed).stdout.split()
    }
    body = json.dumps({"jobs": [{"job": job("by-grpcurl")}]})
    reply = grpcurl("kairos.v1.Kairos/SubmitJobs", options=[*signed, "-d", body])
    assert json.loads(reply.stdout)["created"] == 1


def test_the_example_in_the_manual_runs(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/api.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    with serving(tmp_path) as server:
        code = example.replace("127.0.0.1:9080", server.grpc_address)
        assert (
            subprocess.check_output([sys.executable, "-c", code], timeout=60)
            == b"succeeded hello\n\n"
        )


def test_health_follows_the_scheduler_and_needs_no_credentials(server, tmp_path):
    assert health(server.grpc_address) == HealthCheckResponse.SERVING
    with Kairos(tmp_path, "--master", f"127.0.0.1:{free_port()}") as cut_off:
        assert health(cut_off.grpc_address) == HealthCheckResponse.NOT_SERVING


async def test_one_who_watches_the_health_is_told_of_each_change(tmp_path, monkeypatch):
    states = [Health(True, "leader")]
    monkeypatch.setattr(Runtime, "health", lambda _: states[-1])
    async with (
        limited(tmp_path, monkeypatch, _HEALTH_INTERVAL=0.01) as port,
        grpc.aio.insecure_channel(f"127.0.0.1:{port}") as channel,
    ):
        stream = HealthStub(channel).Watch(HealthCheckRequest(service="kairos.v1.Kairos"))
        assert (await stream.read()).status == HealthCheckResponse.SERVING
        states.append(Health(False, "leader"))
        assert (await stream.read()).status == HealthCheckResponse.NOT_SERVING


def test_a_call_from_a_page_is_refused(server):
    with over_grpc(server) as api, pytest.raises(grpc.RpcError) as caught:
        api.stub.ListJobs(api_pb2.ListJobsRequest(), metadata=[("origin", "https://example.com")])
    assert caught.value.code() is grpc.StatusCode.PERMISSION_DENIED


def test_a_batch_may_exceed_the_usual_four_mebibytes(server):
    jobs = [job(f"large-{n}", description="x" * 100_000) for n in range(60)]
    with over_grpc(server) as api:
        assert api.submit(*jobs, brief=True)["created"] == 60
        pages = list(api.pages("ExportJobs", "jobs", pageSize=1000))
    assert max(len(json.dumps(page)) for page in pages) < 2**22
    assert sum(each["name"].startswith("large") for page in pages for each in page) == 60


async def test_a_port_is_never_shared(server, tmp_path):
    port = int(server.grpc_address.rpartition(":")[2])
    async with in_process(tmp_path) as operations:
        with pytest.raises(OSError, match=f"127.0.0.1:{port}: Address already in use"):
            await grpc_server.start(
                operations, address="127.0.0.1", port=port, authenticator=Authenticator(), tls=None
            )


@asynccontextmanager
async def limited(folder, monkeypatch, **limits):
    """Gives the port of a server that has these limits."""
    for name, value in limits.items():
        monkeypatch.setattr(grpc_server, name, value)
    async with in_process(folder) as operations:
        server = await grpc_server.start(
            operations, address="127.0.0.1", port=0, authenticator=Authenticator(), tls=None
        )
        try:
            async with asyncio.timeout(60):
                yield server.port
        finally:
            await server.stop()


async def test_a_connection_too_many_is_closed(tmp_path, monkeypatch):
    async def greeted():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        held.enter_context(closing(writer))
        return bool(await reader.read(1))

    async with limited(tmp_path, monkeypatch, MAX_CONNECTIONS=2) as port:
        with ExitStack() as held:
            assert [await greeted() for _ in range(3)] == [True, True, False]


async def test_a_silent_connection_gives_up_its_place(tmp_path, monkeypatch):
    async with limited(tmp_path, monkeypatch, MAX_CONNECTIONS=1, HANDSHAKE_SECONDS=0.1) as port:
        served = 0
        while served < 2:
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            with closing(writer):
                served += bool(await reader.read())


async def test_a_client_that_has_vanished_is_dropped_and_quiet_ones_are_not(tmp_path, monkeypatch):
    def connect():
        own_connection = [("grpc.use_local_subchannel_pool", 1)]
        return grpc.aio.insecure_channel(f"127.0.0.1:{port}", own_connection)

    async with (
        limited(tmp_path, monkeypatch, IDLE_SECONDS=5) as port,  # Also the time to answer a ping.
        connect() as watching,
        connect() as idle,
    ):
        stream = HealthStub(watching).Watch(HealthCheckRequest())
        await stream.read()
        await HealthStub(idle).Check(HealthCheckRequest())
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with closing(writer):
            writer.write(HANDSHAKE)
            assert PING in await reader.read()
        assert watching.get_state() is idle.get_state() is grpc.ChannelConnectivity.READY
        assert not stream.done()


def test_tls_and_its_renewal(tmp_path):
    def issue(name):
        chain, key = tmp_path / f"{name}.pem", tmp_path / f"{name}.key"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=kairos"
        names = ["-addext", "subjectAltName=IP:127.0.0.1"]
        command = [program("openssl"), *request.split(), *names, "-out", chain, "-keyout", key]
        subprocess.run(command, check=True, capture_output=True)
        return chain, key, chain.read_text()

    def assert_served_with(pem):
        trust = grpc.ssl_channel_credentials(pem.encode())
        with client.connect(server.grpc_address, tls=trust) as stub:
            assert Grpc(stub).call("GetCluster")["connected"]
        assert ssl.get_server_certificate(("127.0.0.1", port), timeout=60) == pem

    (chain, key, old), (new_chain, new_key, new), port = issue("a"), issue("b"), free_port()
    flags = ["--ssl_cert_file", chain, "--ssl_key_file", key, "--https_port", port]
    with serving(tmp_path / "state", *flags) as server:
        assert_served_with(old)
        with over_grpc(server) as in_the_clear, refused("UNAVAILABLE"):
            in_the_clear.call("GetCluster")
        new_chain.replace(chain)
        assert_served_with(old)
        assert "the old ones stay in use" in server.log
        key.unlink()
        assert_served_with(old)
        new_key.replace(key)
        assert_served_with(new)


def test_a_standby_relays_calls_refusals_and_streams(tmp_path):
    with ZooKeeper() as zookeeper:
        flags = ["--zk_hosts", zookeeper.address, "--master", f"127.0.0.1:{free_port()}"]
        flags += ["--http_credentials", CREDENTIALS, "--zk_timeout", 60_000]
        with Kairos(tmp_path / "a", *flags) as leader:
            until(lambda: leader.request("GET", "/api/v1/ListJobs").status == 200)
            with Kairos(tmp_path / "b", *flags) as standby, over_grpc(standby) as api:
                until(lambda: standby.request("GET", "/api/v1/ListJobs").status == 200)
                with api.watch() as events:
                    next(events)
                    api.submit(job("relayed"))
                    assert next(each for each in events if each["name"])["name"] == "relayed"
                assert api.call("GetJob", name="relayed") == leader.api("GetJob", name="relayed")
                with refused("INVALID_ARGUMENT", field="cpus"):
                    api.submit(job("bad", cpus=-1))
                assert standby.request("GET", "/health").json()["role"] == "standby"
