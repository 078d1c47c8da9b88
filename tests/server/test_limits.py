"""The documented limits, against real processes whose memory is capped."""

import gzip
import json
import re
import resource
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from kairos.api.http.connection import MAX_HEAD_BYTES
from kairos.model import limits
from kairos.server.connections import MAX_CONNECTIONS
from kairos_lab import COMMAND
from tests.support.kairos import Kairos

MIB = 1024 * 1024
POST, BATCH = "/v1/scheduler/iso8601", "/api/v1/SubmitJobs"
JOB = {"name": "kept", "command": "true", "schedule": "R/2099-01-01T00:00:00Z/P1D"}


@pytest.fixture
def kairos(tmp_path):
    """It may grow by 300 MiB, and must end in good health."""
    if sys.platform != "linux":
        pytest.skip("only Linux can cap another process")
    with Kairos(tmp_path / "state", "--grpc_port", 0, "--http_credentials", "a:b") as kairos:
        status = Path(f"/proc/{kairos.wait_ready().pid}/status").read_text()
        cap = int(re.search(r"VmData:\s*(\d+)", status)[1]) * 1024 + 300 * MIB
        resource.prlimit(kairos.pid, resource.RLIMIT_DATA, (cap, cap))
        yield kairos
        assert kairos.wait_ready().request("POST", POST, JOB).status == 204
        assert "ERROR" not in kairos.log


def test_bodies(kairos):
    squeezed = {"Content-Encoding": "gzip"}
    gibibyte = gzip.compress(b" " * 16 * MIB) * 64
    job = json.dumps(JOB).encode()
    assert kairos.request("POST", POST, job.ljust(MIB)).status == 204
    assert kairos.request("POST", POST, gzip.compress(job), squeezed).status == 204
    assert kairos.request("POST", POST, job.ljust(MIB + 1)).status == 413
    batch = (b'{"jobs":[{"job":%s}]}' % job).ljust(3 * MIB)
    assert kairos.request("POST", BATCH, batch).status == 200
    for path in (POST, BATCH):
        for body, headers in ((gibibyte, squeezed), (b"", {"Content-Length": str(200 * MIB)})):
            reply = kairos.request("POST", path, body, headers)
            assert reply.status == 413
            assert path == POST or reply.json()["code"] == "RESOURCE_EXHAUSTED"


def test_every_connection_full_of_headers(kairos):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * MAX_CONNECTIONS), hard))
    header = b"A: %s\r\n" % (b"x" * (MAX_HEAD_BYTES // 2 - 100))
    with ExitStack() as stack:
        links = []
        for _ in range(MAX_CONNECTIONS):
            link = socket.create_connection(("127.0.0.1", kairos.port), timeout=60)
            links.append(stack.enter_context(link))
            link.sendall(b"GET / HTTP/1.1\r\n" + header * 2)
        assert kairos.request("GET", "/ping").status == 200
        for link in links:
            with suppress(ConnectionError):
                link.sendall(header * 12)
        for link in links:
            with suppress(ConnectionError):
                assert link.recv(12) in (b"HTTP/1.1 431", b"")


def test_nesting_names_and_patterns(kairos):
    def like(pattern, count=1):
        return {**JOB, "constraints": [["rack", "LIKE", f"{pattern}{n}"] for n in range(count)]}

    for body, cause in (
        ("[" * MIB, "nested"),
        ('{"a":' * 33 + "1" + "}" * 33, "nested"),
        ({**JOB, "name": "n" * (limits.MAX_NAME_LENGTH + 1)}, "200"),
        ({**JOB, "name": "n" * 1_000_000}, "200"),
        (like("a" * limits.MAX_PATTERN_LENGTH), "4,096"),
        (like("a", limits.MAX_CONSTRAINTS + 1), "64"),
        (like("((a{1000}){1000}){1000}"), "RE2"),
        (like(r"\pL{50}"), "RE2"),
    ):
        reply = kairos.request("POST", POST, body)
        assert (reply.status, len(reply.body) < 500) == (400, True)
        assert cause in reply.json()["message"]
    hosts = "|".join(f"{n * 7919:x}.dc{n}.example.com" for n in range(160))
    for pattern in ("(.*a){1000}", hosts):
        assert kairos.request("POST", POST, like(pattern, limits.MAX_CONSTRAINTS)).status == 204


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- &0 [x]\n" + "".join(f"- &{n + 1} [*{n}, *{n}, *{n}]\n" for n in range(30)), "expand"),
        ("[" * MIB, "nest"),
    ],
    ids=["aliases", "nesting"],
)
def test_yaml_files(kairos, tmp_path, text, cause):
    (tmp_path / "job.yaml").write_text(text)
    capped = ["sh", "-c", 'ulimit -d 300000 && exec "$@"', "sh", *COMMAND]
    command = [*capped, "job", "submit", tmp_path / "job.yaml", "--url", kairos.url]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and cause in done.stderr
