"""A slip in a job starts nothing, by any route, and what is said of a job hides its credentials."""

import grpc
import pytest

from kairos.v1 import api_pb2, job_pb2
from tests.support.native import LATER, job, refused
from tests.support.transports import over_grpc, over_json
from tests.support.witness import job_names


def test_a_misspelt_schedule_is_refused_and_the_job_stays_as_it_was(server, cli, name):
    cli.submit(job(name))
    slip = {"name": name, "command": "true", "shedule": LATER}
    assert "did you mean schedule?" in cli.submit(slip, status=1).stderr
    with over_json(server) as api, refused("INVALID_ARGUMENT", "did you mean schedule?"):
        api.submit(slip)
    assert server.api("GetJob", name=name)["job"]["schedule"] == LATER
    assert server.api("ListRuns", name=name)["runs"] == []


@pytest.mark.parametrize("path", ["/scheduler/iso8601", "/v1/scheduler/iso8601"])
def test_chronoss_routes_refuse_an_unknown_field_where_the_job_would_run_at_once(
    server, name, path
):
    reply = server.request("POST", path, {"name": name, "command": "true", "depends_on": ["p"]})
    assert (reply.status, "depends_on" in reply.text) == (400, True)
    assert name not in job_names(server)


def test_so_does_grpc(server, name):
    message = job_pb2.Job(name=name, command="true")
    message.MergeFromString(b"\xc0\x3e\x01")  # Field 1000, as a newer client might send it.
    request = api_pb2.SubmitJobsRequest(jobs=[api_pb2.Submission(job=message)])
    with over_grpc(server) as api, pytest.raises(grpc.RpcError, match="would run at once"):
        api.stub.SubmitJobs(request)
    assert name not in job_names(server)


def test_a_dry_run_and_a_diff_say_only_that_a_variable_changed(cli, name):
    old, new = (job(name, environmentVariables={"DB": value}) for value in ("hunter2", "hunter3"))
    cli.submit(old)
    planned = cli.submit(new, flags=["--dry-run"]).output
    cli.submit(new)
    for text in (planned, cli("job", "history", name, "--diff").output):
        assert "environmentVariables.DB: *** => *** (changed)" in text
        assert "hunter" not in text


def test_the_event_of_a_command_that_could_not_be_fetched_lacks_its_signature(server, cli, name):
    cli.submit(job(name, f"{server.url}/missing?sig=hunter2", retries=0))
    with over_json(server) as api, api.watch(name=name) as events:
        api.call("RunJob", name=name)
        failure = next(text for text in map(str, events) if "could not fetch" in text)
    assert "hunter2" not in failure
