import pytest
from aiohttp.test_utils import TestClient, TestServer

from kairos.api.native import json_routes
from tests.support.callers import app_for_an_admin
from tests.support.native import LATER, in_process, job


@pytest.fixture
async def http(tmp_path):
    async with in_process(tmp_path) as operations:
        app = app_for_an_admin()
        json_routes.add_routes(app, operations)
        async with TestClient(TestServer(app)) as client:
            jobs = [{"job": job("a")}, {"job": job("b", disabled=True)}]
            await client.post("/api/v1/SubmitJobs", json={"jobs": jobs})
            yield client


async def test_a_read_takes_its_fields_from_the_query(http):
    query = "activity=idle&activity=disabled&pageSize=1&omitTotals=false"
    page = await (await http.get(f"/api/v1/ListJobs?{query}")).json()
    assert (len(page["jobs"]), page["total"], page["nextPageToken"]) == (1, 2, "a")


async def test_nothing_changes_by_get_or_by_a_query_that_was_overlooked(http):
    reply = await http.get("/api/v1/DeleteJob?name=a")
    assert (reply.status, reply.headers["Allow"]) == (405, "POST")
    reply = await http.post("/api/v1/SubmitJobs?dryRun=true", json={"jobs": [{"job": job("c")}]})
    assert reply.status == 400
    page = await (await http.post("/api/v1/ListJobs")).json()
    assert [row["name"] for row in page["jobs"]] == ["a", "b"]


async def test_a_job_is_read_as_leniently_as_a_file(http):
    document = {
        "name": "c",
        "command": "true",
        "schedule": LATER,
        "cpus": "2",
        "constraints": [["rack", "equals", "r1"]],
        "retrys": 1,
    }
    body = {"jobs": [{"job": document}], "prune": None}
    reply = await (await http.post("/api/v1/SubmitJobs", json=body)).json()
    assert "did you mean retries?" in reply["results"][0]["warnings"][0]
    stored = (await (await http.get("/api/v1/GetJob?name=c")).json())["job"]
    assert (stored["cpus"], stored["constraints"]) == (2, [["rack", "EQUALS", "r1"]])


@pytest.mark.parametrize(
    ("method", "body", "status", "field", "words"),
    [
        ("GetJobs", "{}", 404, "", "did you mean GetJob?"),
        ("GetJob", "{}", 400, "name", "is required"),
        ("GetJob", '{"name": "a"', 400, "", "not valid JSON"),
        ("GetJob", '["a"]', 400, "", "must be a JSON object"),
        ("GetJob", '{"name": 1}', 400, "name", "expected `str`"),
        ("GetJob", '{"name": "\\ud800"}', 400, "", "not valid JSON"),
        ("GetJob", '{"name": "z"}', 404, "", "not found"),
        ("ListJobs", '{"pageSize": -1}', 400, "pageSize", "negative"),
        ("ListJobs", '{"pageSize": 99999999999}', 400, "pageSize", "2147483647"),
        ("ListRuns", '{"pageToken": "next"}', 400, "pageToken", "not one"),
        ("SubmitJobs", '{"dry_run": true}', 400, "dry_run", "did you mean dryRun?"),
        ("SubmitJobs", '{"jobs": [{"name": "a"}]}', 400, "jobs[0]", "unknown field `name`"),
        ("SubmitJobs", '{"jobs": [{}, {}]}', 400, "job", "jobs[0]"),
        ("SubmitJobs", '{"jobs": [{"job": 1}]}', 400, "", "a job must be written as"),
        ("RunJob", '{"name": "b"}', 409, "", "disabled"),
        ("RunJob", '{"name": "a", "arguments": "\\u0000"}', 400, "arguments", "NUL"),
        ("DrainAgent", '{"hostname": "h", "deadline": "5"}', 400, "deadline", "unit"),
        ("WatchEvents", '{"cursor": "x"}', 400, "cursor", "not one"),
    ],
)
async def test_a_bad_request_is_refused_with_its_cause(http, method, body, status, field, words):
    reply = await http.post(f"/api/v1/{method}", data=body)
    error = await reply.json()
    assert (reply.status, error["field"]) == (status, field)
    assert words in error["message"]
