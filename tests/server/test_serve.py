"""`kairos serve` and `kairos state`, as real processes."""

import gzip
import json
import re
import signal
import socket
import sqlite3
import ssl
import subprocess
import sys
import urllib.request
from contextlib import ExitStack, closing

import grpc
import pytest

from kairos.v1 import api_pb2, api_pb2_grpc
from kairos_lab import COMMAND, clean_environment
from mesos_lab import free_port, wait_for
from tests.support.embedded import until
from tests.support.kairos import Kairos
from tests.support.listeners import http_listener
from tests.support.mesos import cluster
from tests.support.zookeeper import ZooKeeper

JOBS, POST = "/v1/scheduler/jobs", "/v1/scheduler/iso8601"
JOB = {"name": "kept", "command": "true", "schedule": "R/2099-01-01T00:00:00Z/P1D"}


def names(kairos):
    return [job["name"] for job in kairos.request("GET", JOBS).json()]


def failure(kairos):
    kairos.launch()
    try:
        assert kairos.process.wait(60) == 1
    finally:
        kairos.kill()
    [line] = kairos.log.splitlines()
    return line


def framework_ids(kairos, count):
    wait_for(lambda: kairos.log.count("Subscribed to") == count, "the subscription")
    return re.findall(r"as framework (\S+)", kairos.log)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_cleanly_despite_open_streams(tmp_path, number):
    with Kairos(tmp_path) as kairos, grpc.insecure_channel(kairos.grpc_address) as channel:
        events = api_pb2_grpc.KairosStub(channel).WatchEvents(api_pb2.WatchEventsRequest())
        next(events)
        with urllib.request.urlopen(f"{kairos.url}/api/v1/WatchEvents") as stream:
            stream.readline()
            assert kairos.stop(number) == 0
        assert kairos.complaints == []


def test_port_zero_is_printed_and_the_state_has_a_default_home(tmp_path):
    if sys.platform != "linux":
        pytest.skip("XDG_DATA_HOME is Linux's")
    env = clean_environment() | {"XDG_DATA_HOME": str(tmp_path)}
    command = [*COMMAND, "serve", "--http-port", "0", "--grpc-port", "0"]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://[\d.:]+", process.stderr.readline())[0]
            with urllib.request.urlopen(url + JOBS) as reply:
                assert json.load(reply) == []
        finally:
            process.terminate()
    assert (tmp_path / "kairos/state.db").exists()
    assert (tmp_path / "kairos").stat().st_mode & 0o777 == 0o700


def test_whatever_is_taken_is_named_in_one_line(tmp_path):
    port = free_port()
    with (
        socket.create_server(("127.0.0.1", port + 1000)),
        Kairos(tmp_path, f"--http_port={port}") as first,
    ):
        assert "without gRPC" in first.log
        other = tmp_path / "other"
        assert "--http_port: cannot listen" in failure(Kairos(other, "--http_port", port))
        assert "--grpc_port: cannot listen" in failure(Kairos(other, "--grpc_port", port))
        assert "Another Kairos is using" in failure(Kairos(tmp_path))
    with closing(sqlite3.connect(tmp_path / "state.db")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "format 99" in failure(Kairos(tmp_path))
    (tmp_path / "state.db").write_bytes(b"junk" * 2000)
    assert "corrupt" in failure(Kairos(tmp_path))


def test_secrets_stay_out_of_the_most_detailed_log(tmp_path):
    flags = ("--http_credentials", "me:hunter2", "--log_level", "debug")
    with Kairos(tmp_path, *flags, "--cassandra_password", "hunter2") as kairos:
        assert kairos.request("POST", POST, JOB).status == 204
        assert kairos.request("PUT", "/v1/scheduler/job/kept?arguments=hunter2").status == 204
        for path in (JOBS, "/", "/metrics", "/metrics/prometheus", "/api/v1/ListJobs", "/none"):
            assert kairos.request("GET", path, headers={"Authorization": ""}).status == 401
    assert "/v1/scheduler/job/kept" in kairos.log
    assert "hunter2" not in kairos.log


def test_backup_restore_and_a_new_framework_keep_the_jobs(tmp_path):
    file, copy = tmp_path / "backup", Kairos(tmp_path / "copy")
    with Kairos(tmp_path / "first") as first:
        first.request("POST", POST, JOB)
        [old] = framework_ids(first.wait_ready(), 1)
        here = ("--state-dir", first.state_dir)
        assert "Backed up" in first.cli("state", "backup", *here, file).stdout
        assert "Another Kairos" in first.cli("state", "reset-framework", *here).stderr
    assert "--overwrite" in first.cli("state", "restore", file, *here).stderr
    copy.env["KAIROS_STATE_DIR"] = str(copy.state_dir)
    assert "no Kairos state" in copy.cli("state", "reset-framework").stderr
    assert "Restored" in copy.cli("state", "restore", "--overwrite", file).stdout
    assert f"Forgot framework {old}" in copy.cli("state", "reset-framework").stdout
    with copy:
        assert names(copy) == ["kept"]
        assert framework_ids(copy, 1) != [old]


def test_a_standby_proxies_over_tls_and_takes_over(tmp_path, pem):
    with ZooKeeper() as zookeeper:
        flags = ["--zk_hosts", zookeeper.address, "--http_credentials", "a:b", "--https_port", 0]
        flags += ["--ssl_cert_file", pem[0], "--ssl_key_file", pem[1]]
        with Kairos(tmp_path / "a", *flags) as leader, ExitStack() as stack:
            wait_for(lambda: "This scheduler is the leader" in leader.log, "a leader")
            standby = stack.enter_context(Kairos(tmp_path / "b", *flags))
            wait_for(lambda: "The leader is at https://" in standby.log, "the election")
            assert standby.request("POST", POST, JOB).status == 204
            assert standby.request("POST", POST, {"name": "bad"}).status == 400
            assert names(leader) == ["kept"]
            url = re.search(r"https://[\d.:]+", standby.log)[0]
            trusting = ssl.create_default_context(cafile=pem[0])
            with urllib.request.urlopen(f"{url}/health", context=trusting) as reply:
                assert json.load(reply) == {"ready": True}
            secured = grpc.ssl_channel_credentials(pem[0].read_bytes())
            with grpc.secure_channel(standby.grpc_address, secured) as channel:
                listed = api_pb2_grpc.KairosStub(channel).ListJobs(
                    api_pb2.ListJobsRequest(), metadata=[("authorization", "Basic YTpi")]
                )
                assert listed.total == 1
            assert "is using" in leader.cli("state", "reset-framework", *flags).stderr
            assert leader.stop() == 0
            wait_for(lambda: "This scheduler is the leader" in standby.log, "the takeover")
            assert names(standby) == ["kept"]


def test_mesos_sees_our_settings_and_keeps_the_framework_after_a_stop(tmp_path):
    with cluster() as mesos:

        def framework():
            [found] = mesos.operator("GET_FRAMEWORKS")["frameworks"]
            return found

        with Kairos(tmp_path, "--master", mesos.address, "--hostname", "one") as kairos:
            kairos.wait_ready()
            info = framework()["framework_info"]
            assert (info["name"], info["hostname"]) == ("chronos", "one")
            assert (info["webui_url"], info["failover_timeout"]) == (kairos.url, 604_800)
            # It is ready before it has stored the framework's id, but makes no call until then.
            wait_for(lambda: "Processing REVIVE" in mesos.master.log.read_text(), "a first call")
        wait_for(lambda: not framework()["connected"], "the stream to close")
        forgetful = Kairos(tmp_path)
        forgetful.launch()
        try:
            assert forgetful.process.wait(60) == 1
        finally:
            forgetful.kill()
        assert "there is no --master" in forgetful.log and "Subscribed" not in forgetful.log
        with Kairos(tmp_path, "--master", "local") as deliberate:
            deliberate.wait_ready()
        with kairos:
            assert framework_ids(kairos, 2) == [info["id"]["value"]] * 2
            mesos.operator("TEARDOWN", framework_id=info["id"])
            assert kairos.process.wait(60) == 1
        assert re.match("Error: .*reset-framework", kairos.log.splitlines()[-1])
        assert kairos.cli("state", "reset-framework", "--state_dir", tmp_path).returncode == 0
        with kairos:
            kairos.wait_ready()
            assert framework()["framework_info"]["id"] != info["id"]


def test_a_streamed_listing_is_compressed_too(tmp_path):
    with Kairos(tmp_path, "--http_compression") as kairos:
        reply = kairos.request("GET", "/v1/scheduler/jobs", headers={"Accept-Encoding": "gzip"})
        assert gzip.decompress(reply.body) == b"[]"


def test_both_apis_call_the_leader_by_its_given_name(tmp_path):
    with Kairos(tmp_path, "--hostname", "given.example", "--grpc_port", 0) as kairos:
        assert kairos.api("GetCluster")["leader"] == "given.example"
        leader = kairos.request("GET", "/scheduler/leader").json()["leader"]
        assert leader == f"given.example:{kairos.port}"


def test_a_wrong_path_or_method_is_told_the_right_one(tmp_path):
    with Kairos(tmp_path, "--grpc_port", 0) as kairos:
        reply = kairos.request("GET", "/leader")
        assert reply.status == 404 and "/v1/scheduler" in reply.json()["message"]
        reply = kairos.request("GET", POST)
        assert (reply.status, reply.json()["message"]) == (405, "This path takes POST or PUT.")


def test_an_absent_zookeeper_of_the_masters_is_named_without_chatter(tmp_path):
    with Kairos(tmp_path, "--master", f"zk://127.0.0.1:{free_port()}/mesos") as kairos:
        wait_for(lambda: "cannot reach ZooKeeper" in kairos.log, "the warning")
    assert "Connection dropped" not in kairos.log


async def test_a_webhook_trusts_the_systems_authorities(tmp_path, pem):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(*pem)
    env = {"SSL_CERT_FILE": str(pem[0])}
    async with http_listener(context) as hooks:
        with Kairos(tmp_path, "--slack_url", hooks.url, "--grpc_port", 0, env=env) as kairos:
            kairos.wait_ready().request("POST", POST, JOB)
            kairos.request("DELETE", "/v1/scheduler/job/kept")
            await until(lambda: hooks.posts)
    assert "kept" in hooks.posts[0].body["text"]
