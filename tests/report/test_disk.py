import os
import shutil
import sys

import pytest

from kairos.report.disk import Disk
from tests.support.kairos import Kairos
from tests.support.transports import until

MIB = 1024 * 1024


async def test_low_room_is_logged_once_each_time_that_it_begins(tmp_path, monkeypatch, caplog):
    disk, warnings = Disk(tmp_path), []
    for total, free in ((10**6, 1024), (10**6, 1023), (10**6, 5), (1000, 100), (1000, 99)):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, t=total, f=free: (t * MIB, 0, f * MIB))
        await disk.look()
        warnings.append(disk.warning.partition(" MiB")[0])
    assert warnings == ["", "Only 1,023", "Only 5", "", "Only 99"]
    assert caplog.text.count("MiB are free") == 2


async def test_a_folder_that_is_gone_has_no_figure(tmp_path):
    disk = Disk(tmp_path)
    await disk.look()
    assert disk.free
    tmp_path.rmdir()
    await disk.look()
    assert disk.free is None


def test_a_server_reports_the_room_under_its_state(tmp_path):
    with Kairos(tmp_path, "--grpc_port", 0) as kairos:

        def gauge():
            return kairos.request("GET", "/metrics").json()["gauges"].get("kairos.state_free_bytes")

        kairos.wait_ready()
        free = until(gauge)["value"]
    assert free == pytest.approx(shutil.disk_usage(tmp_path).free, abs=1024 * MIB)


def test_the_status_warns_of_low_room(tmp_path):
    low = f"shutil.disk_usage('/')._replace(total={10**6 * MIB}, free={900 * MIB})"
    fake = f"import shutil\nlow = {low}\nshutil.disk_usage = lambda _: low\n"
    (tmp_path / "sitecustomize.py").write_text(fake)
    path = os.pathsep.join([str(tmp_path), *sys.path])
    with Kairos(tmp_path / "state", "--grpc_port", 0, env={"PYTHONPATH": path}) as kairos:
        until(lambda: "MiB are free" in kairos.log)
        assert "Only 900 MiB are free" in kairos.wait_ready().cli("cluster", "status").stderr
