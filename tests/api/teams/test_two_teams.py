"""Two teams on one scheduler keep to their own."""

import http.client
import json
from contextlib import closing

import pytest

from kairos.api import rights
from kairos.api.messages import METHODS
from tests.support.native import job, refused, unique
from tests.support.teams import ACCOUNT, ADMIN, as_user, signed
from tests.support.transports import Json, Refusal


@pytest.fixture
def admin(server):
    return Json(server, ADMIN)


def writer(server, **more):
    team = unique("team")
    api = as_user(server, f"{team}-ci", write=[team], **more)
    api.team = team
    return api


@pytest.fixture
def a(server):
    return writer(server)


@pytest.fixture
def b(server):
    return writer(server)


def names(api, **filters):
    return [each["name"] for each in api.call("ListJobs", **filters)["jobs"]]


def test_each_applies_its_folder_and_prunes_only_its_own(server, admin, a, b, tmp_path):
    def apply(api, *jobs):
        (folder := tmp_path / unique()).mkdir()
        for name in jobs:
            (folder / f"{name}.json").write_text(json.dumps(job(name)))
        options = ["--team", api.team, "--prune", "--credentials", api.credentials]
        return server.cli("job", "submit", folder, *options)

    admin.submit(job("teamless"))
    assert apply(a, "a1", "a2").returncode == apply(b, "b1").returncode == 0
    assert "Deleted a2" in apply(a, "a1").stdout
    clash = apply(b, "b1", "a1")
    assert clash.returncode == 1 and "taken" in clash.stderr and a.team not in clash.stderr
    assert (names(a), names(b)) == (["a1"], ["b1"])
    assert {"a1", "b1", "teamless"} <= {*names(admin)}
    assert names(admin, team=[a.team]) == ["a1"] and names(b, team=[a.team]) == []
    listed = server.cli("job", "list", "--team", a.team).stdout.splitlines()
    assert [line.split()[:2] for line in listed] == [["NAME", "TEAM"], ["a1", a.team]]
    exported = server.cli("job", "export", "--team", b.team).stdout
    assert [each["name"] for each in json.loads(exported)] == ["b1"]
    assert a.call("ListJobs")["teams"] == [a.team]
    assert a.call("GetCluster")["jobs"] == a.call("ListJobs")["total"] == 1


def test_an_admin_prunes_only_the_teams_that_it_names(admin, a, b):
    ours, theirs, teamless = unique(), unique(), unique()
    a.submit(job(ours))
    b.submit(job(theirs))
    admin.submit(job(teamless))

    def pruned(*jobs, **options):
        results = admin.submit(*jobs, prune=True, dryRun=True, **options)["results"]
        return {each["name"] for each in results if each["change"] == "deleted"} & {
            ours,
            theirs,
            teamless,
        }

    assert pruned(job("new")) == pruned(job(theirs)) == {teamless}
    assert pruned(job("new", team=a.team)) == pruned(job("new"), team=a.team) == {ours}


def test_a_job_changes_teams_only_on_purpose(server, admin, a, b):
    name, teamless = unique(), unique()
    a.submit(job(name))
    admin.submit(job(teamless), job(name, "echo edited"))
    assert names(a) == [name]
    for options in ({"team": b.team}, {}):
        with refused("PERMISSION_DENIED", f"belongs to team '{a.team}'"):
            admin.submit(job(name, team=b.team), **options)
    with refused("INVALID_ARGUMENT", field="team"):
        admin.submit(job(name, team=b.team), team=a.team)
    with refused("PERMISSION_DENIED"):
        a.call("SubmitJobs", jobs=[{"job": job(name, team=b.team), "ifVersion": 2}])
    admin.call("SubmitJobs", jobs=[{"job": job(name, team=b.team), "ifVersion": 2}])
    assert (names(a), names(b)) == ([], [name])
    b.call("RevertJob", name=name, version=1)
    assert names(b) == [name]

    with refused("PERMISSION_DENIED", "Only an admin"):
        as_user(server, unique(), write=["*"]).submit(job(teamless), team=a.team)
    admin.submit(job(teamless), team=a.team)
    assert names(a) == [teamless]


def test_a_user_of_several_teams_must_say_which(server):
    both = as_user(server, unique(), write=["one", "two"])
    with refused("INVALID_ARGUMENT", field="team"):
        both.submit(job("either"))
    both.submit(job("either"), team="two")
    with refused("INVALID_ARGUMENT", field="team"):
        both.submit(job("either"), prune=True)


def test_a_job_posted_to_chronos_gets_its_users_team(server, a, b):
    name = unique()
    assert server.request("POST", "/scheduler/iso8601", job(name), a.headers).status == 204
    assert server.request("POST", "/scheduler/iso8601", job(name), b.headers).status == 403
    (listed,) = server.request("GET", "/scheduler/jobs", None, a.headers).json()
    assert (listed["name"], listed["team"]) == (name, a.team)


def test_parents_children_and_hints_reveal_nothing(server, admin, a, b):
    parent, child = unique("payroll"), unique("follower")
    a.submit(job(parent))
    with refused("INVALID_ARGUMENT", "which is unknown"):
        b.submit(job(child, parents=[parent]))
    as_user(server, unique(), write=[b.team], read=[a.team]).submit(job(child, parents=[parent]))
    detail, graph = a.call("GetJob", name=parent), a.call("GetGraph", name=parent)
    assert (detail["children"], detail["childCount"]) == ([], 0)
    assert [node["name"] for node in graph["nodes"]] == [parent] and not graph["edges"]
    assert len(admin.call("GetGraph", name=parent)["nodes"]) == 2
    with pytest.raises(Refusal) as hinted:
        b.call("GetJob", name=parent + "s")
    assert "did you mean" not in str(hinted.value)
    with refused("NOT_FOUND", f"did you mean {parent}"):
        a.call("GetJob", name=parent + "s")
    assert a.call("DeleteJob", name=parent)["blocked"] == []
    with refused("PERMISSION_DENIED", "taken"):
        b.submit(job(parent))
    with refused("NOT_FOUND"):
        b.call("RevertJob", name=parent)
    assert b.call("ListDeletedJobs")["jobs"] == []
    assert a.submit(job(parent))["created"] == 1


def test_a_cycle_through_another_teams_job_does_not_name_it(admin, a, b):
    first, theirs, last = unique(), unique("secretive"), unique()
    admin.submit(
        job(first, team=a.team),
        job(theirs, team=b.team, parents=[first]),
        job(last, team=a.team, parents=[theirs]),
    )
    with refused("INVALID_ARGUMENT", "cycle, through a job of another team"):
        a.submit(job(first, parents=[last]))


def test_events_are_the_readers_own_and_end_with_the_user(server, admin, a, b):
    ours, theirs = unique(), unique()
    with a.watch() as stream:
        next(stream)
        events = (each for each in stream if each["kind"] != "heartbeat")
        b.submit(job(theirs))
        b.call("RunJob", name=theirs)
        b.call("DeleteJob", name=theirs)
        (agent,) = admin.call("ListAgents")["agents"]
        for eligible in (False, True):
            admin.call("SetEligibility", hostname=agent["hostname"], eligible=eligible)
        a.submit(job(ours))
        assert next(events)["name"] == ours
        a.call("DeleteJob", name=ours)
        assert next(events)["deleted"]
        admin.call("DeleteUser", name=f"{a.team}-ci")
        assert list(events) == []
    with refused("UNAUTHENTICATED", "deleted"):
        a.call("ListJobs")


def test_one_connection_may_carry_several_callers_and_outlast_one(server, admin, a):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as link:

        def who(headers):
            link.request("GET", "/api/v1/GetCaller", headers=headers)
            return json.load(link.getresponse()).get("name")

        name = f"{a.team}-ci"
        assert [who(each) for each in (a.headers, signed(ADMIN), a.headers)] == [name, "boss", name]
        admin.call("DeleteUser", name=name)
        assert who(a.headers) is None


def test_a_token_is_a_password_or_a_bearer(server, a):
    name, _, token = a.credentials.partition(":")
    for headers, status in (
        ({"Authorization": f"Bearer {token}"}, 200),
        (signed(f"anyone:{token}"), 200),
        (signed(f"{name}:{token[:-1]}"), 401),
        ({"Authorization": f"Bearer {token[:-4]}zero"}, 401),
    ):
        reply = server.request("GET", "/api/v1/GetCaller", None, headers)
        assert reply.status == status and (status == 401 or reply.json()["name"] == name)
    assert server.cli("job", "list", "--credentials", token).returncode == 0
    assert token not in json.dumps(server.api("ListUsers")) + server.log
    assert not any(token.encode() in f.read_bytes() for f in server.state_dir.glob("*.*"))


def test_arguments_need_the_jobs_account(server, a):
    name = unique()
    a.submit(job(name))
    runner = as_user(server, unique(), run=[a.team])
    with refused("PERMISSION_DENIED", f"runs as '{ACCOUNT}'"):
        runner.call("RunJob", name=name, arguments="-rf /")
    assert runner.call("RunJob", name=name) and a.call("RunJob", name=name, arguments="x")


def test_the_command_line_prints_only_the_token(server):
    done = server.cli("user", "add", "ann", "--write", "x,y", "--read", "*", "--max-priority", 5)
    (token,) = done.stdout.splitlines()
    assert "--run-as" in done.stderr
    assert Json(server, f"ann:{token}").call("GetCaller") == {
        "name": "ann",
        "admin": False,
        "read": ["*"],
        "run": ["x", "y"],
        "write": ["x", "y"],
        "runAs": [],
        "maxPriority": 5,
    }
    assert "exists" in server.cli("user", "add", "ann").stderr
    assert "x,y" in server.cli("user", "list").stdout
    assert server.cli("user", "delete", "ann").stdout == "Deleted ann.\n"
    assert "add-user" in server.cli("audit", "--limit", 2).stdout


def test_nothing_about_a_job_names_other_teams_jobs_around_it(admin, a, b):
    """Its own parent is in its own definition, and so is no secret."""
    root, parent, ours, child = unique("hidden"), unique(), unique(), unique("hidden")
    admin.submit(
        job(root, "exit 1", team=a.team, retries=0, schedule="R/2020-01-01T00:00:00Z/P365D"),
        job(parent, team=a.team, parents=[root]),
        job(ours, team=b.team, parents=[parent]),
        job(child, team=a.team, parents=[ours]),
    )
    admin.call("RunJob", name=root)
    admin.runs(root, outcome=["failed"])
    asked = {name: {} for name, need in rights.NEEDS.items() if need.right and name in METHODS}
    asked["StartBackfill"] = {"first": "2020-01-01", "last": "2021-01-01", "dryRun": True}
    del asked["DeleteJob"], asked["GetRun"]
    for method, fields in asked.items():
        try:
            said = str(b.call(method, name=ours, **fields))
        except Refusal as refusal:
            said = refusal.message
        assert "hidden" not in said, method
