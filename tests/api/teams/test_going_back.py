"""The audit trail, and `job revert`."""

from mesos_lab import free_port
from tests.support.kairos import Kairos
from tests.support.native import job, refused
from tests.support.teams import ADMIN, add_user, as_user, signed
from tests.support.transports import Json, over_grpc, until
from tests.support.zookeeper import ZooKeeper, raw_client

CANDIDATES = "/chronos/state/kairos/candidates"


def serves(server):
    return server.request("GET", "/api/v1/ListJobs").status == 200


def test_a_deletion_is_named_and_undone_after_a_failover(tmp_path):
    with ZooKeeper() as zookeeper, raw_client(zookeeper.address) as raw:
        flags = ["--zk_hosts", zookeeper.address, "--zk_timeout", 60_000]
        flags += ["--master", f"127.0.0.1:{free_port()}"]
        with Kairos(tmp_path / "a", *flags) as leader:
            until(lambda: serves(leader))
            (leaders_node,) = raw.get_children(CANDIDATES)
            with Kairos(tmp_path / "b", *flags) as standby:
                until(lambda: serves(standby))
                ann = as_user(standby, "ann", write=["data"])
                ann.submit(job("nightly", "echo 1"))
                ann.submit(job("nightly", "echo 2"))
                with over_grpc(standby, ann.credentials) as relayed:
                    relayed.call("DeleteJob", name="nightly")

                # The standby runs as an admin's account, and lends that to no token.
                bob = add_user(leader, "bob", read=["*"])
                for path in ("/api/v1/ListUsers", "/metrics/prometheus"):
                    assert standby.request("GET", path, None, ann.headers).status == 403
                assert (
                    standby.request("GET", "/metrics/prometheus", None, signed(bob)).status == 200
                )
                leader.api("DeleteUser", name="bob")
                for path in ("/ping", "/api/v1/ListJobs"):
                    assert standby.request("GET", path, None, signed(bob)).status == 401
                with over_grpc(standby, bob) as relayed, refused("UNAUTHENTICATED"):
                    relayed.call("ListJobs")
                assert (
                    standby.request("GET", "/scheduler/jobs", None, signed("ann:x")).status == 401
                )
                with refused("FAILED_PRECONDITION", "--secret_key_file"):
                    ann.call("SetSecret", name="db", value="x")

                leader.kill()
                raw.delete(f"{CANDIDATES}/{leaders_node}")  # As the end of its session would.
                until(lambda: serves(standby))
                lines = standby.cli(
                    "audit", "--job", "nightly", "--since", "1h"
                ).stdout.splitlines()
                assert lines[1].split()[2:] == [
                    "ann",
                    "127.0.0.1",
                    "via",
                    "127.0.0.1",
                    "delete",
                    "data",
                    "nightly",
                ]
                assert len(lines) == 4
                (gone,) = ann.call("ListDeletedJobs")["jobs"]
                assert (gone["name"], gone["version"], gone["deletedBy"]) == ("nightly", 2, "ann")
                back = standby.cli("job", "revert", "nightly", "--credentials", ann.credentials)
                assert back.stdout.startswith("Brought back nightly. Next run: 2999")
                assert ann.call("GetJob", name="nightly")["job"]["command"] == "echo 2"
                assert ann.call("ListDeletedJobs")["jobs"] == []


def test_reverting_submits_an_earlier_version(server):
    api = Json(server, ADMIN)
    api.submit(job("edited", "echo 1"))
    with refused("FAILED_PRECONDITION", "no earlier version"):
        api.call("RevertJob", name="edited")
    for number in (2, 3):
        api.submit(job("edited", f"echo {number}"))
    with refused("NOT_FOUND", "It has 1, 2, 3"):
        api.call("RevertJob", name="edited", version=9)
    assert "echo 3 => echo 1" in server.cli("job", "revert", "edited", 1, "--dry-run").stdout
    assert api.call("RevertJob", name="edited")["change"] == "updated"
    detail = api.call("GetJob", name="edited")
    assert (detail["job"]["command"], detail["summary"]["version"]) == ("echo 2", 4)
    entry = api.call("ListAudit", name="edited")["entries"][0]
    assert (entry["user"], entry["action"], entry["detail"]) == ("boss", "revert", "version=2")


def test_a_job_that_was_done_or_disabled_comes_back_so(server):
    api = Json(server, ADMIN)
    api.submit(job("once", schedule="R1//P1D"), job("off"))
    api.runs("once", outcome=["succeeded"])
    api.call("DisableJob", name="off")
    for name in ("once", "off"):
        api.call("DeleteJob", name=name)
        assert api.call("RevertJob", name=name)["nextRun"] == ""
        assert api.call("ListRuns", name=name)["runs"] == []
    assert api.call("GetJob", name="once")["successCount"] == 1
    assert api.call("GetJob", name="off")["summary"]["disabled"]


def test_the_trail_has_changes_and_nothing_else(server):
    api = as_user(server, "cy", write=["trail"])
    jobs = [job(f"t{number:03}") for number in range(150)]
    api.submit(*jobs, dryRun=True)
    api.submit(*jobs)
    api.submit(*jobs)
    with refused("NOT_FOUND"):
        api.call("DeleteJob", name="absent")
    api.call("RunJob", name="t000", arguments="hunter2")
    api.call("DisableJob", name="t001")
    server.request("DELETE", "/scheduler/job/t002", None, api.headers)
    entries = [each for page in api.pages("ListAudit", "entries", pageSize=2) for each in page]
    assert [(each["action"], len(each["jobs"])) for each in entries] == [
        *(("delete", 1), ("disable", 1), ("run", 1), ("create", 50), ("create", 100))
    ]
    assert "hunter2" not in str(entries)
    assert server.api("ListAudit", user="cy")["entries"] == entries
    assert [e["action"] for e in api.call("ListAudit", name="t002")["entries"]] == [
        "delete",
        "create",
    ]
    assert server.api("ListAudit", user="boss")["entries"][0]["detail"].startswith("cy read=trail")
