"""Without credentials, only Kairos's own account and root get in."""

import asyncio
import json
import os
import socket

import pytest

from kairos.api.access import authenticator, local_password, throttle
from kairos.api.access.authenticator import Authenticator
from kairos.api.access.peers import Peer
from kairos.api.access.throttle import TooManyFailures
from kairos.core.teams.callers import Unauthenticated
from mesos_lab import free_port
from tests.server.test_http import basic
from tests.support.kairos import Kairos
from tests.support.native import job, serving
from tests.support.stranger import as_nobody
from tests.support.transports import over_grpc, until
from tests.support.zookeeper import ZooKeeper

CLIENTS = """
import http.client, grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc
from kairos.v1 import api_pb2, api_pb2_grpc, job_pb2
"""
TRY_EVERY_WAY = """
def over_http(method, path, body=None, **headers):
    link = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
    link.request(method, path, body and json.dumps(body), headers)
    reply = link.getresponse()
    return reply.status, reply.read().decode()

def over_grpc(call):
    try:
        call(grpc.insecure_channel(sys.argv[2]))
    except grpc.RpcError as error:
        return error.code().name, error.details()
    return "OK", ""

job = {"name": "strange", "command": "id", "schedule": "R/2999-01-01T00:00:00Z/P1D"}
batch = api_pb2.SubmitJobsRequest(jobs=[api_pb2.Submission(job=job_pb2.Job(**job))])
watch = api_pb2.WatchEventsRequest()
listing = reflection_pb2.ServerReflectionRequest(list_services="")
stub, mirror = api_pb2_grpc.KairosStub, reflection_pb2_grpc.ServerReflectionStub
print(json.dumps({
    "chronos": over_http("POST", "/scheduler/iso8601", job),
    "json": over_http("POST", "/api/v1/SubmitJobs", {"jobs": [{"job": job}]}),
    "forged": over_http("GET", "/scheduler/jobs", **{"Kairos-Forwarded": "vouched ::1 root"}),
    "ui": over_http("GET", "/"),
    "metrics": over_http("GET", "/metrics/prometheus"),
    "grpc": over_grpc(lambda channel: stub(channel).SubmitJobs(batch)),
    "events": over_grpc(lambda channel: next(stub(channel).WatchEvents(watch))),
    "reflection": over_grpc(lambda c: next(mirror(c).ServerReflectionInfo(iter([listing])))),
    "health": over_http("GET", "/health"),
}))
"""


def tried_by_nobody(server):
    return json.loads(as_nobody(TRY_EVERY_WAY, server.port, server.grpc_address, imports=CLIENTS))


def assert_refused(answers, *ways):
    for way in ways or answers.keys() - {"health"}:
        status, said = answers[way]
        assert status in (401, "UNAUTHENTICATED"), way
        assert "--http_credentials" in said and "--allow_unauthenticated" in said


def test_another_account_is_refused_and_told_what_to_do(tmp_path):
    with serving(tmp_path) as server, over_grpc(server) as own:
        answers = tried_by_nobody(server)
        assert_refused(answers)
        assert answers["health"] == [200, '{"ready":true}']
        assert own.call("ListJobs")["jobs"] == server.api("ListJobs")["jobs"] == []


def test_the_flag_lets_every_account_in(tmp_path):
    with serving(tmp_path, "--allow_unauthenticated") as server:
        assert {status for status, _ in tried_by_nobody(server).values()} == {200, 204, "OK"}
        assert server.api("GetJob", name="strange")


def test_a_standby_is_no_way_round(tmp_path):
    with ZooKeeper() as zookeeper:
        flags = ["--zk_hosts", zookeeper.address, "--master", f"127.0.0.1:{free_port()}"]
        with Kairos(tmp_path / "a", *flags) as leader:
            until(lambda: leader.request("GET", "/api/v1/ListJobs").status == 200)
            with Kairos(tmp_path / "b", *flags) as standby, over_grpc(standby) as own:
                until(lambda: standby.request("GET", "/api/v1/ListJobs").status == 200)
                assert own.submit(job("ours"))["created"] == 1
                assert_refused(tried_by_nobody(standby))
            with Kairos(tmp_path / "c", *flags, "--allow_unauthenticated") as lax:
                until(lambda: lax.request("GET", "/api/v1/ListJobs").status != 503)
                assert_refused(tried_by_nobody(lax), "chronos", "json", "grpc", "events")
            # This is how a standby of 0.1.0, which lets anyone in, marks what it passes on.
            assert leader.request("GET", "/ping", None, {"Kairos-Forwarded": "1"}).status == 401
            assert [each["name"] for each in leader.api("ListJobs")["jobs"]] == ["ours"]


@pytest.mark.parametrize(
    ("listens", "calls"),
    [("127.0.0.1", "127.0.0.1"), ("127.0.0.1", "::ffff:127.0.0.1"), ("::1", "::1")],
)
def test_a_socket_is_named_only_while_its_process_holds_it(listens, calls):
    family = socket.AF_INET6 if ":" in listens else socket.AF_INET
    with socket.create_server((listens, 0), family=family) as server:
        client = socket.create_connection((calls, server.getsockname()[1]))
        with server.accept()[0] as link:
            ends = link.getpeername()[:2], link.getsockname()[:2]
            assert Peer(*ends).account == os.geteuid()
            client.shutdown(socket.SHUT_WR)
            assert Peer(*ends).account == os.geteuid()
            client.close()
            assert Peer(*ends).account is None
        # With no such connection, the owner of a listener on the peer's port is nobody's name.
        assert Peer(ends[1], (listens, 1)).account is None


def test_where_accounts_cannot_be_named_a_password_in_a_file_stands_in(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import socket\ndel socket.AF_NETLINK\n")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with Kairos(tmp_path / "state", env={"PYTHONPATH": str(tmp_path)}) as server:
        file = local_password.path_for(server.port)
        refusal = server.request("GET", "/ping")
        assert refusal.status == 401 and str(file) in refusal.text and str(file) in server.log
        assert file.stat().st_mode & 0o777 == 0o600
        assert server.cli("job", "list").returncode == 0
        first = file.read_text()
        assert first.partition(":")[2] not in server.log
        server.stop()
        server.start()
        assert server.request("GET", "/ping", None, {"Authorization": basic(first)}).status == 401
    assert local_password.read(f"http://127.example.com:{server.port}") == ""


async def test_a_standby_signs_with_its_leaders_file(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr(authenticator, "accounts_can_be_named", lambda: False)
    leader, standby = (Authenticator.for_server("", False, [port]) for port in (1, 2))
    here, own = peer("127.0.0.1"), basic(local_password.read("http://localhost:2"))
    caller = await standby.identify(here, own)
    assert await leader.identify(here, *standby.pass_on(caller, own, "http://127.0.0.1:1"))


def peer(address):
    made = Peer((address, 1), ("127.0.0.1", 2))
    made.account = None
    return made


async def test_guessing_is_slowed_for_its_source_alone(monkeypatch):
    now, waits = [0.0], []

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(throttle, "monotonic", lambda: now[0])
    monkeypatch.setattr(asyncio, "sleep", sleep)
    door, guesser = Authenticator("a:b"), peer("127.0.0.2")
    for _ in range(16):
        with pytest.raises(Unauthenticated):
            await door.identify(guesser, basic("a:guess"))
    assert waits == [1, 2, 3, 4, 5]
    for password in ("a:guess", "a:b"):  # Or the answer would tell which is right.
        with pytest.raises(TooManyFailures):
            await door.identify(guesser, basic(password))
    assert (await door.identify(peer("127.0.0.3"), basic("a:b"))).name == "a"
    now[0] = 6
    assert await door.identify(guesser, basic("a:b"))
    assert len(waits) == 5
