"""What users do with the native API, through every transport, with and without credentials."""

import base64
import json

import pytest

from tests.support.cli_transport import over_cli
from tests.support.native import LATER, job, refused, serving, unique
from tests.support.transports import TRANSPORTS, until

EVERY_TRANSPORT = TRANSPORTS | {"cli": over_cli}
# For what the command line has no way to ask.
api_only = pytest.mark.parametrize("transport", TRANSPORTS, indirect=True)


@pytest.fixture(scope="module", params=["open", "guarded"])
def server(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenarios")
    sizes = folder / "sizes.json"
    sizes.write_text(json.dumps([{"name": "huge", "cpus": 5000, "mem": 64, "price": 2.5}]))
    flags = ["--http_credentials", "ann:sécret"] if request.param == "guarded" else []
    with serving(folder / "state", "--node_sizes", sizes, *flags) as running:
        yield running


@pytest.fixture(params=EVERY_TRANSPORT)
def transport(request):
    return EVERY_TRANSPORT[request.param]


@pytest.fixture
def api(server, transport):
    with transport(server) as connected:
        yield connected


@pytest.fixture
def name():
    return unique()


@pytest.mark.parametrize("credentials", ["", "ann:guess"])
def test_credentials_are_needed_only_where_they_are_set(server, transport, name, credentials):
    with transport(server, credentials) as stranger:
        if server.credentials:
            with refused("UNAUTHENTICATED"):
                stranger.submit(job(name))
            with refused("UNAUTHENTICATED"), stranger.watch() as events:
                next(events)
        else:
            stranger.submit(job(name))
    assert server.api("ListJobs", search=name)["total"] == (0 if server.credentials else 1)


def test_a_job_is_created_edited_and_deleted(api, name):
    (result,) = api.submit(job(name))["results"]
    assert (result["change"], result["nextRun"]) == ("created", "2999-01-01T00:00:00.000Z")
    shown = api.call("GetJob", name=name)
    assert shown["job"] == job(name)
    assert api.submit(shown["job"])["unchanged"] == 1

    edit = [{"field": "command", "before": "true", "after": "false"}]
    assert api.submit(job(name, "false"), dryRun=True)["results"][0]["differences"] == edit
    assert api.call("GetJob", name=name) == shown
    assert api.submit(job(name, "false"))["updated"] == 1
    versions = api.call("ListVersions", name=name)["versions"]
    assert [(each["version"], each["differences"]) for each in versions] == [(2, edit), (1, [])]

    assert api.call("DeleteJob", name=name) == {"stopped": 0, "blocked": []}
    with refused("NOT_FOUND", name):
        api.call("GetJob", name=name)


def test_an_edit_based_on_an_old_version_is_refused(api, name):
    api.call("SubmitJobs", jobs=[{"job": job(name), "ifVersion": 0}])
    api.call("SubmitJobs", jobs=[{"job": job(name, "id"), "ifVersion": 1}])
    for stale in (0, 1):
        with refused("ABORTED", "version 2"):
            api.call("SubmitJobs", jobs=[{"job": job(name, "false"), "ifVersion": stale}])
    with refused("ABORTED"):
        api.call("DeleteJob", name=name, ifVersion=1)
    assert api.call("GetJob", name=name)["job"]["command"] == "id"


def test_one_bad_job_stops_a_batch_and_is_named(api, name):
    jobs = [{"job": job(name)}, {"job": job("bad", schedule="R//P1X"), "origin": "etl.yaml"}]
    with refused("INVALID_ARGUMENT", "etl.yaml", "'bad'", "P1X", field="schedule"):
        api.call("SubmitJobs", jobs=jobs)
    jobs[1]["job"] = job("orphan", parents=["nobody"])
    with refused("INVALID_ARGUMENT", "etl.yaml", "'orphan'", "'nobody'", field="parents"):
        api.call("SubmitJobs", jobs=jobs)
    jobs.append({"job": job("nobody", parents=["orphan"]), "origin": "loop.yaml"})
    with refused("INVALID_ARGUMENT", "etl.yaml", "loop.yaml", "cycle", field="parents"):
        api.call("SubmitJobs", jobs=jobs)
    assert api.call("ListJobs", search=name)["jobs"] == []


@api_only
def test_a_brief_submission_keeps_only_the_news(api, name):
    api.submit(job(f"{name}a"), job(f"{name}b"))
    jobs = job(f"{name}a"), job(f"{name}b", "id"), job(f"{name}c"), job(f"{name}d", cpus=9000)
    reply = api.submit(*jobs, brief=True)
    assert [reply[each] for each in ("created", "updated", "unchanged")] == [2, 1, 1]
    assert [each["name"] for each in reply["results"]] == [f"{name}b", f"{name}d"]
    assert "9000 cpus" in reply["results"][1]["warnings"][0]


def test_a_submission_says_once_that_owners_will_hear_nothing(api, name):
    owned = [job(f"{name}{n}", owner="ann@example.com") for n in range(2)]
    results = api.submit(job(name, "echo JOB"), *owned)["results"]
    assert [len(each["warnings"]) for each in results] == [0, 1, 0]
    assert "Owners will be told nothing" in results[1]["warnings"][0]


def test_pruning_deletes_the_rest_but_never_everything(api, name):
    api.submit(job(f"{name}-old"))
    with refused("INVALID_ARGUMENT", "every job"):
        api.submit(prune=True)
    results = api.submit(job(name), prune=True)["results"]
    assert (f"{name}-old", "deleted") in [(each["name"], each["change"]) for each in results]
    assert [each["name"] for each in api.call("ListJobs")["jobs"]] == [name]


def test_a_mistyped_name_gets_a_suggestion(api):
    api.submit(job("nightly-report"))
    for method in ("GetJob", "RunJob", "DeleteJob", "ExplainJob", "ListRuns", "ReadLog"):
        with refused("NOT_FOUND", "did you mean nightly-report?"):
            api.call(method, name="nighty-report")


@pytest.fixture
def names(api, name):
    names = [f"{name}-{n}" for n in range(5)]
    api.submit(*(job(each, disabled=each == names[3]) for each in reversed(names)))
    api.call("MarkSuccess", name=names[1])
    return names


def test_lists_are_filtered(api, name, names):
    def listed(**filters):
        return [row["name"] for row in api.call("ListJobs", search=name.upper(), **filters)["jobs"]]

    assert listed() == names
    assert listed(activity=["disabled"]) == [names[3]]
    assert listed(lastOutcome=["success"]) == [names[1]]
    assert listed(type=["service"]) == []
    with refused("INVALID_ARGUMENT", "running", field="activity"):
        listed(activity=["runing"])


@api_only
def test_lists_are_paged_and_counted(api, name, names):
    pages = api.pages("ListJobs", "jobs", search=name, pageSize=2)
    assert [[row["name"] for row in page] for page in pages] == [names[:2], names[2:4], names[4:]]
    page = api.call("ListJobs", search=name, activity=["idle"], pageSize=1)
    assert (page["total"], page["counts"]["idle"], page["counts"]["disabled"]) == (4, 4, 1)
    assert page["jobs"][0]["schedule"] == LATER


def test_a_run_takes_arguments_once_for_each_key(api, name):
    api.submit(job(name, "echo"))
    ask = {"name": name, "arguments": "'a  b' $HOME", "idempotencyKey": "once"}
    run = api.call("RunJob", **ask)
    (ended,) = api.runs(name, outcome=["succeeded"])
    assert api.call("RunJob", **ask) == ended
    assert [each["id"] for each in api.runs(name)] == [run["id"]]
    assert base64.b64decode(api.call("ReadLog", name=name)["data"]) == b"a  b $HOME\n"
    assert api.call("GetJob", name=name)["successCount"] == 1
    with refused("INVALID_ARGUMENT", field="arguments"):
        api.call("RunJob", name=name, arguments="it's")


@api_only
def test_runs_are_paged_and_found_by_origin_or_id(api, name):
    api.submit(job(name))
    for count in (1, 2, 3):
        api.call("RunJob", name=name)
        runs = api.runs(name, count, outcome=["succeeded"])
    assert list(api.pages("ListRuns", "runs", name=name, pageSize=2)) == [runs[:2], runs[2:]]
    one = api.call("ListRuns", name=name, origin=runs[1]["origin"])
    assert (one["runs"], one["total"]) == ([runs[1]], 1)
    assert api.call("GetRun", runId=runs[2]["id"]) == runs[2]


def test_a_failure_is_explained(api, name):
    api.submit(job(name, "exit 3", retries=0))
    api.call("RunJob", name=name)
    assert api.runs(name, outcome=["failed"])[0]["exitCode"] == 3
    why = api.call("ExplainJob", name=name)
    assert [each["code"] for each in why["reasons"]] == ["not_due", "last_run_failed"]
    assert why["summary"]["lastOutcome"] == "failure"


def test_a_running_job_is_killed(api, name):
    api.submit(job(name, "sleep 60"))
    run = api.call("RunJob", name=name)
    api.runs(name, phase=["running"])
    with refused("NOT_FOUND"):
        api.call("KillJob", name=name, runId="no-such-run")
    assert api.call("KillJob", name=name) == {"runIds": [run["id"]]}
    assert api.runs(name, outcome=["killed"])[0]["stop"] == "user"


def test_a_disabled_job_does_not_run(api, name):
    api.submit(job(name))
    row = api.call("DisableJob", name=name)
    assert (row["activity"], row["nextRun"]) == ("disabled", "")
    with refused("FAILED_PRECONDITION", "disabled"):
        api.call("RunJob", name=name)
    assert api.call("EnableJob", name=name)["activity"] == "idle"


@api_only
def test_a_graph_shows_ancestors_and_descendants(api, name):
    a, b, c, d = (name + letter for letter in "abcd")
    api.submit(job(a), job(b, parents=[a]), job(c, parents=[b]), job(d, parents=[c]))
    api.call("MarkSuccess", name=c)
    assert api.runs(d, outcome=["succeeded"])[0]["trigger"] == "parents"
    assert api.call("DeleteJob", name=a)["blocked"] == [b]

    graph = api.call("GetGraph", name=b)
    nodes = [(node["name"], node["level"], node["activity"]) for node in graph["nodes"]]
    assert nodes == [(b, 0, "blocked"), (a, -1, "deleted"), (c, 1, "idle"), (d, 2, "idle")]
    assert [(edge["parent"], edge["child"]) for edge in graph["edges"]] == [(a, b), (b, c), (c, d)]
    assert not graph["truncated"]
    for limit in ({"depth": 1}, {"maxNodes": 3}):
        near = api.call("GetGraph", name=b, **limit)
        assert (len(near["nodes"]), near["truncated"]) == (3, True)


def test_a_service_is_restarted_in_batches(api, name):
    api.submit(job(name, "sleep 60", type="service", instances=2, update={"minHealthy": "0s"}))
    old = {run["id"] for run in api.runs(name, 2, phase=["running"])}
    with refused("NOT_FOUND", "no rollout"):
        api.call("GetRollout", name=name)
    with refused("INVALID_ARGUMENT", field="batchSize"):
        api.call("RestartJob", name=name, batchSize="half")

    assert api.call("RestartJob", name=name, reschedule=True)["total"] == 2
    until(lambda: api.call("GetRollout", name=name)["phase"] == "done")
    assert old.isdisjoint(run["id"] for run in api.runs(name, 2, live=True))

    api.call("RestartJob", name=name, batchWait="1h")
    until(lambda: api.call("GetRollout", name=name)["replaced"])
    cancelled = api.call("CancelRollout", name=name)
    assert (cancelled["phase"], cancelled["replaced"]) == ("cancelled", 1)
    assert api.call("DeleteJob", name=name)["stopped"] == 2


def test_an_ineligible_agent_keeps_its_outdated_task_until_it_is_drained(api, name):
    api.submit(job(name, "sleep 60", type="system"))
    (task,) = api.runs(name, phase=["running"])
    host = task["hostname"]
    try:
        assert api.call("SetEligibility", hostname=host, eligible=False)["tasks"] >= 1
        api.submit(job(name, "sleep 61", type="system"))
        detail = api.call("GetAgent", hostname=host)
        assert {**task, "outdated": True} in detail["runs"]
        assert detail["agent"]["used"]["cpus"] >= 0.01
        (listed,) = api.call("ListAgents", eligibility=["ineligible"], search=host)["agents"]
        assert listed["state"] == "disabled"
        assert api.call("ListAgents", state=["available", "occupied"])["agents"] == []
        counts = api.call("GetCluster")["agents"]
        assert (counts["registered"], counts["disabled"], sum(counts.values())) == (1, 1, 2)

        assert api.call("DrainAgent", hostname=host, deadline="0s")["eligibility"] == "draining"
        assert api.runs(name, phase=["ended"])[0]["stop"] == "drain"
    finally:
        api.call("SetEligibility", hostname=host, eligible=True)
    assert api.runs(name, phase=["running"])[0]["version"] == 2
    api.call("DeleteJob", name=name)
    with refused("NOT_FOUND"):
        api.call("GetAgent", hostname="elsewhere")


@api_only
def test_eligibility_has_no_default(api):
    (agent,) = api.call("ListAgents")["agents"]
    with refused("INVALID_ARGUMENT", field="eligible"):
        api.call("SetEligibility", hostname=agent["hostname"])


def test_a_job_that_needs_a_bigger_node_is_on_the_wishlist(api, name):
    api.submit(job(name, cpus=4000))
    api.call("RunJob", name=name)

    def wished():
        wishlist = api.call("GetWishlist")
        return wishlist if wishlist["wishes"] else None

    wishlist = until(wished)
    assert (wishlist["wishes"][0]["name"], wishlist["price"], wishlist["runs"]) == ("huge", 2.5, 1)
    assert wishlist["wishes"][0]["size"] == {"cpus": 5000, "mem": 64, "disk": 0, "gpus": 0}
    last = api.call("ExplainJob", name=name)["funnel"][-1]
    assert last["agents"] == 0 and "asked 4000" in last["detail"]
    api.call("DeleteJob", name=name)


def test_offers_are_counted_and_on_the_timeline(api, name):
    before = api.call("GetCluster")["counters"]
    api.submit(job(name))
    api.call("RunJob", name=name)
    api.runs(name, outcome=["succeeded"])
    until(lambda: api.call("GetOfferTimeline")["samples"][-1]["suppressed"])
    cluster, samples = api.call("GetCluster"), api.call("GetOfferTimeline")["samples"]
    assert cluster["connected"] and cluster["master"] == "local"
    assert cluster["counters"]["launches"] > before["launches"]
    assert sum(each["used"] for each in samples) == cluster["counters"]["offers_used"]
    assert samples[-1]["queued"] == 0


def test_a_schedule_is_previewed(api):
    def preview(schedule, **more):
        reply = api.call("PreviewSchedule", schedule=schedule, after="2030-01-01", **more)
        return [time[5:16] for time in reply["times"]]

    assert preview("0 9 * * *", zone="Asia/Tokyo", count=2) == ["01-02T00:00", "01-03T00:00"]
    assert preview("R2/2030-01-31T06:00:00Z/P1M") == ["01-31T06:00", "02-28T06:00"]
    assert preview("R1/2020-05-05T06:00:00Z/P1D") == ["01-01T00:00"]
    with refused("INVALID_ARGUMENT", field="schedule"):
        preview("61 * * * *")


def test_events_follow_a_job_and_resume_from_a_cursor(api, name):
    with api.watch(name=name) as events:
        assert next(events)["kind"] == "heartbeat"
        api.submit(job(unique()), job(name))
        created = next(each for each in events if each["kind"] != "heartbeat")
    assert (created["kind"], created["job"]["name"]) == ("job", name)

    api.call("RunJob", name=name)
    (run,) = api.runs(name, outcome=["succeeded"])
    api.call("DeleteJob", name=name)
    seen = []
    with api.watch(name=name, cursor=created["cursor"]) as events:
        while not (event := next(events))["deleted"]:
            seen.append(event)
    assert [each["run"] for each in seen if each["kind"] == "run"][-1] == run
    assert created["cursor"] not in [each["cursor"] for each in seen if each["name"]]
    assert {each["name"] for each in seen} == {"", name}
