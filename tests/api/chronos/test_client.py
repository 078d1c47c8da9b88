"""The chronos-python client from PyPI, unmodified, against a real `kairos serve`."""

import time

import chronos
import pytest

from tests.support.chronos_api import job
from tests.support.kairos import Kairos

REQUIRED = {"owner": "", "disabled": False, "async": False}


@pytest.fixture(scope="module", params=["", "me:secret"], ids=["open", "credentials"])
def kairos(request, tmp_path_factory):
    flags = ["--http_credentials", request.param] if request.param else []
    with Kairos(tmp_path_factory.mktemp("state"), *flags) as server:
        yield server.wait_ready()


def connect(kairos, version, credentials):
    user, _, password = credentials.partition(":")
    address = f"127.0.0.1:{kairos.port}"
    return chronos.connect(address, username=user, password=password, scheduler_api_version=version)


def wait_for(client, row):
    give_up = time.monotonic() + 60
    while row not in (graph := client.scheduler_graph()).splitlines():
        assert time.monotonic() < give_up, graph
        time.sleep(0.02)


@pytest.mark.parametrize("version", ["v1", None])
def test_every_method(kairos, version):
    client = connect(kairos, version, kairos.credentials)
    parent, child = job("a #1", "sleep 600", **REQUIRED), job("b", parents=["a #1"], **REQUIRED)
    assert client.add(parent) is None and client.add(child) is None
    assert client.list()[0].items() >= parent.items() and client.list()[1].items() >= child.items()
    assert [each["name"] for each in client.search(name="A #", command="sleep")] == ["a #1"]

    client.run("a #1")
    wait_for(client, "node,a #1,fresh," + ("1 running" if version else "running"))
    client.delete_tasks("a #1")
    wait_for(client, "node,a #1,fresh,idle")

    client.update({**parent, "command": "true"})
    client.update({**child, "description": "é"})
    assert client.list()[1]["description"] == "é"
    client.run("a #1")
    wait_for(client, "node,b,success,idle")

    stat = client.job_stat("a #1")
    assert [task["status"] for task in stat["taskStatHistory"]] == ["Success", "Fail"]
    for which in ("99th", "98th", "95th", "75th", "median", "mean"):
        times = {e["jobNameLabel"]: e["time"] for e in getattr(client, f"scheduler_stat_{which}")()}
        assert times.keys() == {"a #1", "b"} and times["a #1"] == stat["histogram"]["mean"] / 1000
    assert client.metrics()["counters"]["jobs.run.success.a #1"] == {"count": 1}

    with pytest.raises(chronos.ChronosAPIError):
        client.add({**parent, "cpus": "junk"})
    client.delete("b")
    client.delete("a #1")
    assert client.list() == []

    if kairos.credentials:
        for wrong in ("", "me:guess"):
            with pytest.raises(chronos.ChronosAPIError):
                connect(kairos, version, wrong).add(parent)
        assert client.list() == []
