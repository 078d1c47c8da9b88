import asyncio
import base64
import gzip
import io
import os
import tarfile
import zipfile

import pytest

from kairos.core.ports.calls import Kill
from kairos.core.ports.events import TaskState
from kairos.drivers.local.sandboxes import Sandboxes
from tests.support.embedded import until

SCRIPT = b"#!/bin/sh\necho ran $1\n"


def write_tar(path, *names, link=None):
    with tarfile.open(path, "w:gz") as archive:
        if link:
            entry = tarfile.TarInfo("link")
            entry.type, entry.linkname = tarfile.SYMTYPE, str(link)
            archive.addfile(entry)
        for name in names:
            entry = tarfile.TarInfo(name)
            entry.size = 4
            archive.addfile(entry, io.BytesIO(b"tar\n"))
    return str(path)


@pytest.fixture
async def server():
    """Gives its address and the requests that it has had."""
    requests = []

    async def answer(reader, writer):
        requests.append(request := (await reader.readuntil(b"\r\n\r\n")).decode())
        if "/stall" in request:
            await reader.read()
        else:
            status, size = 404 if "/missing" in request else 200, len(SCRIPT) + ("/cut" in request)
            writer.write(f"HTTP/1.1 {status} X\r\nContent-Length: {size}\r\n\r\n".encode() + SCRIPT)
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as listener:
        yield f"127.0.0.1:{listener.sockets[0].getsockname()[1]}", requests


async def test_copies_and_unpacks_local_files(agent, tmp_path):
    (tmp_path / "a b.gz").write_bytes(gzip.compress(b"gz\n"))
    with zipfile.ZipFile(tmp_path / "z.zip", "w") as archive:
        entry = zipfile.ZipInfo("tool")
        entry.external_attr = 0o755 << 16
        archive.writestr(entry, SCRIPT)
        archive.writestr("../zipped", "zip\n")
    fetch = [
        {"uri": write_tar(tmp_path / "t.tgz", "in/tar")},
        {"uri": (tmp_path / "a b.gz").as_uri()},
        {"uri": str(tmp_path / "z.zip")},
        {"uri": write_tar(tmp_path / "u.tgz", "shut"), "extract": False, "output_file": "d/v.tgz"},
    ]
    await agent.complete("t", "cat in/tar 'a b' zipped; ./tool; ls d shut", fetch=fetch)
    assert (await agent.output("t")).split() == ["tar", "gz", "zip", "ran", "d:", "v.tgz"]


@pytest.mark.parametrize("name", ["../../../outside", "link/outside"])
async def test_an_archive_cannot_write_outside_the_sandbox(agent, tmp_path, name):
    end = await agent.complete(
        "t", fetch=[{"uri": write_tar(tmp_path / "t.tgz", name, link=tmp_path)}]
    )
    assert end.state is TaskState.FAILED
    assert not (tmp_path / "outside").exists()


async def test_runs_a_command_that_is_a_url(agent, server):
    address, requests = server
    await agent.complete("t", f"http://me:secret@{address}/é.sh now")
    assert await agent.output("t") == "ran now\n"
    assert base64.b64encode(b"me:secret").decode() in requests[0]


async def test_a_failed_command_url_keeps_its_query_to_itself(agent, server):
    end = await agent.complete("t", f"http://{server[0]}/missing?sig=secret")
    assert "could not fetch missing: HTTP Error 404" in end.message
    assert "secret" not in end.message + (await agent.log("t", "stderr")).data.decode()


@pytest.mark.parametrize(("name", "cause"), [("missing", "404"), ("cut", "1 bytes short")])
async def test_a_failed_download_fails_the_task_and_keeps_secrets(agent, server, name, cause):
    uri = f"http://me:secret@{server[0]}/{name}?token=secret x"
    end = await agent.complete("t", "echo ran", fetch=[{"uri": uri}])
    assert (end.state, end.reason) == (TaskState.FAILED, "REASON_CONTAINER_LAUNCH_FAILED")
    assert name in end.message
    assert cause in end.message
    assert "secret" not in end.message + (await agent.log("t", "stderr")).data.decode()
    assert await agent.output("t") == ""


async def test_a_stalled_download_holds_up_nobody_and_can_be_killed(agent, server):
    address, requests = server
    await agent.launch("t", "echo ran", fetch=[{"uri": f"http://{address}/stall"}])
    await until(lambda: requests)
    assert (await agent.complete("other")).state is TaskState.FINISHED
    agent.driver.send([Kill("t", agent.id)])
    assert (await agent.end("t")).state is TaskState.KILLED
    assert await agent.output("t") == ""


async def test_another_user_downloads_even_where_it_cannot_read_our_python(agent, server):
    if os.geteuid():
        pytest.skip("running as another user needs root")
    try:
        end = await agent.complete("t", f"http://{server[0]}/run.sh", run_as_user="nobody")
        assert end.state is TaskState.FINISHED, end.message
    finally:
        Sandboxes(str(agent.folder)).remove(["t"])
