"""A large request is refused at its first bad entry, in memory that is a small multiple of it."""

import json
import re
import sys
from pathlib import Path

import grpc
import pytest

from kairos.api.limits import MAX_BATCH_JOBS, MIB
from kairos.v1 import api_pb2, job_pb2
from tests.support.native import job, refused, serving
from tests.support.transports import TRANSPORTS, over_grpc

SIZE = 16 * MIB
PADDED = [job(f"padded-{n}", description="x" * 100_000) for n in range(3)]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("only Linux shows another process's peak of memory")
    with serving(tmp_path_factory.mktemp("large")) as running:
        yield running


@pytest.fixture
def growth(server):
    """Gives how far the server's memory has risen, at its peak, during the test."""

    def peak():
        status = Path(f"/proc/{server.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024

    Path(f"/proc/{server.pid}/clear_refs").write_text("5")
    before = peak()
    return lambda: peak() - before


def by_grpc(server, body, method="SubmitJobs"):
    with grpc.insecure_channel(server.grpc_address) as link, pytest.raises(grpc.RpcError) as caught:
        link.unary_unary(f"/kairos.v1.Kairos/{method}")(body, timeout=60)
    return f"{caught.value.code().name} {caught.value.details()}"


@pytest.mark.parametrize(
    ("head", "filling", "tail", "said"),
    [
        ('{"jobs":[', "{},", "{}]}", "jobs[0]: job: is required"),
        ('{"jobs":[', "[[]],", "[]]}", "jobs[0]: expected `object`"),
        ('{"jobs":[', '{"job":0},', "{}]}", f"more than {MAX_BATCH_JOBS:,} jobs"),
        ('{"jobs":[{"job":[', "[[]],", "0]}]}", "jobs[0]: a value takes"),
        ('{"jobs":[{"job":', "[", "", "nested"),
        ('{"brief":[', "{},", "0]}", "a value takes"),
        ('{"job":[', "{},", "0]}", "unknown field `job`"),
        ("[", "{},", "0]", "expected `object`"),
        ('{"jobs":[', " ", "", "not valid JSON"),
    ],
)
def test_json(server, growth, head, filling, tail, said):
    body = head + filling * (SIZE // len(filling)) + tail
    reply = server.request("POST", "/api/v1/SubmitJobs", body)
    assert reply.status == 400 and said in reply.json()["message"]
    assert growth() < 10 * SIZE


def one_entry(fetches):
    entry = api_pb2.Submission(job=job_pb2.Job.FromString(b"\xc2\x01\0" * fetches))
    return api_pb2.SubmitJobsRequest(jobs=[entry]).SerializeToString()


@pytest.mark.parametrize(
    ("filling", "said"),
    [
        (b"\n\0", f"more than {MAX_BATCH_JOBS:,} jobs"),
        (one_entry(50_000), "jobs[0]: fetch: has more than"),
        (one_entry(200_000), "jobs[0]: the job takes"),
        (b"\x10\1", "Only `jobs` may be large"),
        (b"\xff", "not a SubmitJobsRequest"),
    ],
    ids=["entries", "fetches", "one large job", "options", "junk"],
)
def test_grpc(server, growth, filling, said):
    assert said in by_grpc(server, filling * (SIZE // len(filling)))
    assert growth() < 10 * SIZE


def test_only_submit_jobs_may_be_large(server):
    body = api_pb2.JobRequest(name="n" * MIB).SerializeToString()
    assert by_grpc(server, body, "GetJob") == "RESOURCE_EXHAUSTED The request is larger than 1 MiB."


def test_refused_submissions_are_freed(server, growth):
    entries = [api_pb2.Submission(origin="x" * (MIB // 4))] * 32
    body = api_pb2.SubmitJobsRequest(jobs=entries).SerializeToString()
    for _ in range(50):
        assert by_grpc(server, body).startswith("INVALID_ARGUMENT")
    assert growth() < 20 * len(body)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_large_request_means_what_a_small_one_does(server, transport):
    with TRANSPORTS[transport](server) as api:
        assert api.submit(*PADDED, dryRun=True, brief=None)["created"] == 3
        with refused("INVALID_ARGUMENT", "jobs[3]: job 'bad'", field="cpus"):
            api.submit(*PADDED, job("bad", cpus=-1))
        with refused("ABORTED"):
            api.call("SubmitJobs", jobs=[{"job": each, "ifVersion": 7} for each in PADDED])
        assert api.call("ListJobs")["jobs"] == []


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_large_request_may_be_in_any_of_jsons_encodings(server, encoding):
    body = json.dumps({"jobs": [{"job": each} for each in PADDED], "dryRun": "true"})
    assert server.request("POST", "/api/v1/SubmitJobs", body.encode(encoding)).status == 200
    with over_grpc(server) as api:
        assert api.call("ListJobs")["jobs"] == []
