"""Nobody gains rights through a job."""

import pytest

from kairos.core.commands.job_commands import Delete, Submit
from kairos.core.commands.team_commands import AddUser, DeleteUser, SetSecret
from kairos.core.teams import deleted_jobs, trail
from kairos.core.teams.callers import Caller, Forbidden, Unauthenticated, User
from kairos.core.teams.deleted_jobs import DeletedJobs
from kairos.core.teams.trail import Trail
from kairos.model.errors import Invalid
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.model.time.durations import DAY
from tests.support.bench import ON_DEMAND, Bench

IMAGE = {"type": "MESOS", "image": "alpine"}


def writer(bench, team="a", **more):
    teams = (team,)
    user = User(team, team.encode(), False, teams, teams, teams, **{"run_as": ("etl",), **more})
    bench.do(AddUser, user)
    return Caller(user.name, "10.0.0.1", user)


def submit(bench, caller, prune=False, **fields):
    timing = {} if fields.keys() & {"type", "parents"} else {"schedule": ON_DEMAND}
    document = {"name": "j", "command": "true", "runAsUser": "etl", **timing, **fields}
    plans = bench.core.execute(
        Submit(caller, [read_job(document, JobDefaults())], prune=prune), bench.now
    )
    bench.settle()
    return plans


@pytest.fixture
def bench():
    return Bench(default_account="root")


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"runAsUser": "root"}, "Set runAsUser to one of: etl"),
        ({"runAsUser": None}, "runs as 'root'"),
        ({"priority": 1}, "priority"),
        ({"highPriority": True}, "priority 50"),
        ({"type": "system"}, "system job"),
        ({"type": "sysbatch", "schedule": ON_DEMAND}, "sysbatch job"),
        ({"uris": ["/etc/shadow"]}, "fetches"),
        ({"fetch": [{"uri": "file:///etc/shadow"}]}, "fetches"),
        ({"container": IMAGE | {"volumes": [{"containerPath": "/h", "hostPath": "/"}]}}, "mounts"),
        ({"container": IMAGE | {"volumes": [{"containerPath": "/h", "hostPath": "x"}]}}, "mounts"),
        (
            {
                "container": IMAGE
                | {"volumes": [{"containerPath": "/h", "external": {"name": "n", "provider": "p"}}]}
            },
            "mounts",
        ),
        (
            {
                "container": {
                    "image": "i",
                    "parameters": [
                        {"key": "user", "value": "etl"},
                        {"key": "privileged", "value": "true"},
                    ],
                }
            },
            "Docker parameters",
        ),
    ],
)
def test_what_only_an_admin_may_submit(bench, fields, said):
    caller = writer(bench)
    with pytest.raises(Forbidden, match=said):
        submit(bench, caller, **fields)
    assert not bench.s.jobs
    submit(bench, Caller("admin"), team="a", **fields)
    assert submit(bench, caller, **fields)[0].change == "unchanged"
    with pytest.raises(Forbidden):
        submit(bench, caller, command="id", **fields)


def test_what_a_user_may_submit(bench):
    docker = {"image": "i", "parameters": [{"key": "user", "value": "etl"}]}
    caller = writer(bench, max_priority=10)
    submit(bench, caller, priority=10, uris=["https://example.com/x"], container=docker)
    assert bench.s.jobs["j"].spec.team == "a"


def test_a_default_account_without_power_is_anyones():
    bench = Bench(default_account="tasks", default_account_is_shared=True)
    assert submit(bench, writer(bench, run_as=()), runAsUser=None)[0].change == "created"


def test_a_user_neither_prunes_nor_replaces_a_system_job(bench):
    caller = writer(bench)
    submit(bench, Caller("admin"), name="agent", type="sysbatch", schedule=ON_DEMAND, team="a")
    assert len(submit(bench, caller, prune=True)) == 1
    with pytest.raises(Forbidden):
        submit(bench, caller, name="agent")


@pytest.mark.parametrize("owner", ["b", ""])
def test_a_job_can_name_only_its_own_teams_secret(bench, owner):
    caller, variables = writer(bench), {"X": {"secret": "db"}}
    bench.do(SetSecret, owner, "db", b"sealed", "key")
    with pytest.raises(Invalid, match="Team 'a' has no secret 'db'"):
        submit(bench, caller, environmentVariables=variables)
    bench.do(SetSecret, "a", "db", b"sealed", "key")
    submit(bench, caller, environmentVariables=variables)


def test_a_command_of_a_deleted_user_is_refused(bench):
    caller = writer(bench)
    bench.do(DeleteUser, "a")
    with pytest.raises(Unauthenticated):
        submit(bench, caller)


def test_a_deleted_job_is_kept_for_thirty_days_and_its_children_stay_its_teams(bench):
    a, b = writer(bench), writer(bench, "b")
    submit(bench, a)
    submit(bench, a, name="alone")
    submit(bench, a, name="child", parents=["j"])
    for name in ("j", "alone"):
        bench.do(Delete, name)
    bench.restart(after=29 * DAY)
    with pytest.raises(Forbidden, match="taken"):
        submit(bench, b, name="alone")
    bench.wait(DAY)
    assert not bench.s.of(DeletedJobs).rows and not any("alone" in key for key in bench.stored)
    submit(bench, b, name="alone")
    with pytest.raises(Forbidden, match="taken"):
        submit(bench, b)


def test_the_trail_and_the_deleted_jobs_are_bounded(bench, monkeypatch):
    monkeypatch.setattr(trail, "KEPT_BYTES", 2_000)
    monkeypatch.setattr(deleted_jobs, "KEPT_BYTES", 2_000)
    caller = writer(bench)
    for number in range(60):
        submit(bench, caller, name=f"j{number}", prune=True)
    for _ in range(2):
        entries = [entry for page in bench.s.of(Trail).pages for entry in page.entries()]
        assert 20 < len(entries) < 60
        assert [(e.action, e.jobs) for e in entries[-2:]] == [
            ("create", ["j59"]),
            ("delete", ["j58"]),
        ]
        assert sum(len(v) for k, v in bench.stored.items() if k.startswith("audit/")) < 2_200
        kept = bench.s.of(DeletedJobs).rows
        assert 0 < len(kept) < 10 and kept["j58"].by == "a"
        bench.restart()


def test_a_change_and_its_entry_are_one_output(bench):
    caller = writer(bench)
    submit(bench, caller)
    bench.core.execute(Delete(caller, "j"), bench.now)
    changes = bench.core.take().changes
    assert changes["version/j/1"] is None and b'"10.0.0.1","delete"' in changes["audit/1"]


@pytest.mark.parametrize("priority", [0, 9])
def test_a_user_may_stay_below_its_highest_priority(bench, priority):
    (plan,) = submit(bench, writer(bench, max_priority=10), priority=priority)
    assert plan.change == "created"


def test_the_default_account_is_nobodys_unless_it_is_known_to_be_without_power():
    bench = Bench(default_account="tasks")
    with pytest.raises(Forbidden, match="runs as 'tasks'"):
        submit(bench, writer(bench), runAsUser=None)


def post(bench, caller, as_chronos=True, **fields):
    document = {"name": "j", "command": "true", "type": "sysbatch", "team": "a", **fields}
    job = read_job(document, JobDefaults(), chronos=as_chronos)
    (plan,) = bench.core.execute(Submit(caller, [job], as_chronos=as_chronos), bench.now)
    bench.settle()
    return plan.change


def test_only_an_admin_runs_a_finished_sysbatch_job_by_posting_it_again(bench):
    post(bench, Caller("admin"), schedule="R1//PT24H")
    bench.finish("j")
    assert post(bench, writer(bench), schedule="R1//PT24H") == "unchanged" and not bench.live("j")
    assert post(bench, Caller("admin"), schedule="R1//PT24H") == "updated" and bench.live("j")


@pytest.mark.parametrize("as_chronos", [False, True])
def test_a_user_who_submits_a_sysbatch_job_again_leaves_its_status_alone(bench, as_chronos):
    post(bench, Caller("admin"), as_chronos, schedule="@daily")
    bench.disable("j")
    change = post(bench, writer(bench), as_chronos, schedule="@daily", successCount=7)
    assert change == "unchanged"
    assert bench.s.jobs["j"].disabled and not bench.status("j").success_count
