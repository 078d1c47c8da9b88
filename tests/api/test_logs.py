import base64
import shutil
from contextlib import ExitStack

import pytest

from tests.support import mesos
from tests.support.native import job, refused, serving, unique
from tests.support.transports import TRANSPORTS, until


@pytest.fixture(scope="module", params=["embedded", "mesos"])
def server(request, tmp_path_factory):
    with ExitStack() as stack:
        flags = []
        if request.param == "mesos":
            cluster = stack.enter_context(mesos.cluster())
            flags = ["--master", cluster.address, "--min_revive_offers_interval", "0"]
        yield stack.enter_context(serving(tmp_path_factory.mktemp("logs"), *flags))


@pytest.fixture(params=TRANSPORTS)
def api(server, request):
    with TRANSPORTS[request.param](server) as connected:
        yield connected


def ran(api, command):
    name = unique()
    api.submit(job(name, command, retries=0, mem=32))
    api.call("RunJob", name=name)
    return api.runs(name, phase=["ended"])[0]


def read(api, **fields):
    chunk = api.call("ReadLog", **fields)
    return {**chunk, "data": base64.b64decode(chunk["data"])}


def whole(api, **fields):
    data = b""
    while (chunk := read(api, offset=len(data), length=2**30, **fields))["data"]:
        assert len(chunk["data"]) <= 2**20
        data += chunk["data"]
        assert chunk["nextOffset"] == len(data)
    assert chunk["size"] == len(data) and chunk["ended"]
    return data


def test_a_failed_run_keeps_both_streams_byte_for_byte(api):
    run = ran(api, r"printf 'caf\351 \000\377\n'; seq 400000; echo oops >&2; exit 1")
    assert run["outcome"] == "failed"
    numbers = "".join(f"{n}\n" for n in range(1, 400_001)).encode()
    out = whole(api, name=run["job"])
    assert b"caf\xe9 \x00\xff\n" + numbers in out
    assert b"oops\n" in whole(api, runId=run["id"], stream="stderr")

    tail = read(api, name=run["job"], offset=-100)
    assert (tail["data"], tail["offset"]) == (out[-100:], len(out) - 100)
    assert read(api, name=run["job"], offset=-(2**40), length=5)["data"] == out[:5]
    assert read(api, name=run["job"], offset=2**40)["data"] == b""


def test_a_live_log_is_not_ended_and_the_latest_run_is_the_default(api):
    first = ran(api, "echo first")
    name = first["job"]
    api.submit(job(name, "echo second; sleep 60", mem=32))
    second = api.call("RunJob", name=name)
    api.runs(name, phase=["running"])
    until(lambda: b"second\n" in read(api, name=name)["data"])
    chunk = read(api, name=name)
    assert (chunk["runId"], chunk["ended"]) == (second["id"], False)
    assert b"first\n" in whole(api, name=name, runId=first["id"])
    api.call("DeleteJob", name=name)


@pytest.mark.parametrize("server", ["embedded"], indirect=True)
def test_a_missing_log_says_why(server, api):
    run, idle = ran(api, "echo gone"), unique()
    api.submit(job(idle))
    with refused("NOT_FOUND", "no launched run"):
        read(api, name=idle)
    with refused("NOT_FOUND", "belongs to"):
        read(api, name=idle, runId=run["id"])
    with refused("INVALID_ARGUMENT", field="stream"):
        read(api, runId=run["id"], stream="stdin")
    (sandbox,) = server.state_dir.glob(f"*/runs/{run['id']}")
    shutil.rmtree(sandbox)
    with refused("NOT_FOUND", "cleaned up"):
        read(api, runId=run["id"])
