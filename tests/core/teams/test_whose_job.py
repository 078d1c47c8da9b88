"""Which team a submitted job gets, which names are free, and how long records are kept."""

import pytest

from kairos.core.commands.job_commands import Delete, Submit
from kairos.core.commands.pool_commands import PauseCluster, SetPool
from kairos.core.commands.run_commands import Report, RunJob
from kairos.core.commands.service_commands import CancelRollout, Scale
from kairos.core.commands.team_commands import AddUser, DeleteSecret, SetSecret
from kairos.core.teams import deleted_jobs, job_rights, trail
from kairos.core.teams.callers import Caller, Forbidden, Right, User
from kairos.core.teams.deleted_jobs import DeletedJobs
from kairos.core.teams.secrets import Secrets
from kairos.core.teams.trail import Trail
from kairos.model.errors import Invalid, NotNow
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.model.time.durations import DAY
from tests.support.bench import ON_DEMAND, Bench

ADMIN = Caller("root")


def user(bench, write="", run="", read="", run_as=("*",)):
    """Each team is a letter."""
    name = f"{write}/{run}/{read}"
    lists = tuple(write + run + read), tuple(write + run), tuple(write)
    record = User(name, name.encode(), False, *lists, run_as)
    bench.do(AddUser, record)
    return Caller(name, user=record)


def execute(bench, command):
    answer = bench.core.execute(command, bench.now)
    bench.settle()
    return answer


def job(name="j", **more):
    timing = {} if more.keys() & {"type", "parents"} else {"schedule": ON_DEMAND}
    return {"name": name, "command": "true", **timing, **more}


def submit(bench, caller, *jobs, if_version=None, **options):
    submissions = [read_job(each, JobDefaults()) for each in jobs]
    for each in submissions:
        each.if_version = if_version
    return execute(bench, Submit(caller, submissions, **options))


def entries(bench):
    return [entry for page in bench.s.of(Trail).pages for entry in page.entries()]


@pytest.mark.parametrize(
    ("write", "named", "asked", "team"),
    [("a", "", "", "a"), ("ab", "b", "", "b"), ("ab", "", "b", "b"), ("*", "", "", "")],
)
def test_a_new_job_gets_the_team_of_its_file_its_request_or_its_user(write, named, asked, team):
    bench = Bench()
    submit(bench, user(bench, write), job(team=named), team=asked)
    assert bench.s.jobs["j"].spec.team == team


@pytest.mark.parametrize(
    ("write", "named", "asked", "refusal", "said"),
    [
        ("ab", "", "", Invalid, "must name one of the user's teams"),
        ("ab", "a", "b", Invalid, "names the team 'a', and not 'b'"),
        ("a", "b", "", Forbidden, "write for team 'b'"),
        ("", "", "", Forbidden, "write for jobs with no team"),
    ],
)
def test_a_new_job_with_no_clear_team_of_the_users_is_refused(write, named, asked, refusal, said):
    bench = Bench()
    with pytest.raises(refusal, match=said):
        submit(bench, user(bench, write), job(team=named), team=asked)


def test_a_file_with_no_team_leaves_a_job_in_the_one_that_it_has():
    bench = Bench()
    submit(bench, ADMIN, job(), team="b")
    for caller in (ADMIN, user(bench, "ab")):
        assert submit(bench, caller, job())[0].change == "unchanged"


@pytest.mark.parametrize(
    ("rights", "present", "asked", "said"),
    [
        ({"write": "a"}, "b", "", "is taken"),
        ({"write": "a", "run": "b"}, "b", "", "write for team 'b'"),
        ({"write": "b"}, "b", "", "write for team 'a'"),
        ({"write": "ab"}, "b", "a", "belongs to team 'b'"),
        ({"write": "*"}, "", "", "Only an admin may give a team"),
        ({"write": "ab"}, "b", "", None),
    ],
)
def test_moving_a_job_takes_the_right_to_write_for_both_teams(rights, present, asked, said):
    bench = Bench()
    bench.submit(job(team=present))
    caller = user(bench, **rights)
    if said:
        with pytest.raises(Forbidden, match=said):
            submit(bench, caller, job(team="a"), if_version=1, team=asked)
    else:
        submit(bench, caller, job(team="a"), if_version=1)
    assert bench.s.jobs["j"].spec.team == (present if said else "a")


def test_a_parent_that_the_user_cannot_read_is_unknown_unless_the_job_has_it_already():
    bench = Bench()
    bench.submit(job("hidden", team="b"), job("seen", team="c"))
    caller = user(bench, "a", read="c")
    with pytest.raises(Invalid, match="'hidden', which is unknown"):
        submit(bench, caller, job(parents=["hidden"]))
    bench.submit(job(parents=["hidden"], team="a"))
    (_, plan) = submit(bench, caller, job("new"), job(parents=["hidden", "seen", "new"]))
    assert plan.change == "updated"


def test_a_deleted_jobs_name_is_free_for_its_own_team_and_later_for_who_may_run_its_children():
    bench = Bench()
    bench.submit(job(team="a"), job("child", team="b", parents=["j"]))
    bench.do(Delete, "j")
    assert submit(bench, user(bench, "a"), job(), dry_run=True)
    bench.restart(after=30 * DAY)
    with pytest.raises(Forbidden, match="taken"):
        submit(bench, user(bench, "c", read="b"), job())
    assert submit(bench, user(bench, "c", run="b"), job())


def test_pruning_touches_only_the_teams_that_the_request_names():
    bench = Bench()
    bench.submit(*(job(f"of-{team}", team=team) for team in ("a", "b", "")))
    bench.submit(job("daemon", team="a", type="system"))
    caller = user(bench, "ab")
    with pytest.raises(Invalid, match="which team's jobs to prune"):
        submit(bench, caller, job("of-a"), prune=True)

    def pruned(caller, **options):
        plans = submit(bench, caller, job(), prune=True, dry_run=True, **options)
        return [plan.name for plan in plans[1:]]

    assert pruned(caller, team="a") == ["of-a"]
    assert pruned(ADMIN, team="a") == ["of-a", "daemon"]
    assert pruned(ADMIN) == ["of-"]


def test_a_user_may_look_at_its_teams_system_job_but_steer_only_the_others():
    bench = Bench()
    bench.submit(job(team="a"), job("daemon", team="a", type="system"))
    caller, jobs = user(bench, "a"), bench.s.jobs
    job_rights.require(caller, Right.READ, jobs["daemon"])
    for right in (Right.RUN, Right.WRITE):
        job_rights.require(caller, right, jobs["j"])
        with pytest.raises(Forbidden, match="steer or change a system job"):
            job_rights.require(caller, right, jobs["daemon"])


@pytest.mark.parametrize(
    ("account", "run_as", "said"),
    [
        ("etl", ("etl",), None),
        (None, ("tasks",), None),
        ("etl", ("tasks", "web"), "runs as 'etl'.*one of: tasks, web"),
        (None, (), "runs as 'tasks'.*--run-as"),
    ],
)
def test_only_a_user_who_has_the_jobs_account_may_give_it_arguments(account, run_as, said):
    bench = Bench(default_account="tasks")
    bench.submit(job(team="a", runAsUser=account, overlap="allow"))
    caller = user(bench, run="a", run_as=run_as)
    boss = User("boss", b"boss", admin=True)
    bench.do(AddUser, boss)
    execute(bench, RunJob(caller, "j"))
    execute(bench, RunJob(Caller("boss", user=boss), "j", "x"))
    if said:
        with pytest.raises(Forbidden, match=said):
            execute(bench, RunJob(caller, "j", ""))
    else:
        execute(bench, RunJob(caller, "j", "x"))
    assert len(bench.live("j")) == (2 if said else 3)


def test_the_trail_gives_the_figures_of_a_command_even_if_they_are_0():
    bench = Bench()
    bench.submit(job(team="a"), job("web", type="service", instances=0))
    run = bench.run("j")
    assert not entries(bench)
    for command in [
        Scale(ADMIN, "web", 0),
        SetPool(ADMIN, "db", 0),
        Report(ADMIN, run.id, 0),
        PauseCluster(ADMIN, 60_000),
        PauseCluster(ADMIN),
    ]:
        execute(bench, command)
    submit(bench, ADMIN, job("back"), revert_to=3)
    assert [(each.action, each.team, each.jobs, each.detail) for each in entries(bench)] == [
        ("scale", "", ["web"], "instances=0"),
        ("set-pool", None, [], "db size=0"),
        ("report", "a", ["j"], f"{run.id} status=0"),
        ("pause-cluster", None, [], "for=1m"),
        ("pause-cluster", None, [], ""),
        ("revert", "", ["back"], "version=3"),
    ]


def test_a_long_detail_is_cut_and_the_latest_entry_is_kept_whatever_its_size(monkeypatch):
    monkeypatch.setattr(trail, "KEPT_BYTES", 100)
    bench = Bench()
    for letter in "xy":
        execute(bench, AddUser(ADMIN, User(letter * 2_000, letter.encode())))
    bench.restart()
    assert [each.detail for each in entries(bench)] == ["y" * 1_000]


@pytest.mark.parametrize(("short", "kept"), [(0, "abc"), (1, "bc")])
def test_the_trail_drops_its_oldest_page_only_past_its_limit(monkeypatch, short, kept):
    def filled():
        bench = Bench()
        for letter in "abc":
            execute(bench, AddUser(ADMIN, User(letter * 600, letter.encode())))
        return bench

    size = sum(len(page.lines) for page in filled().s.of(Trail).pages)
    monkeypatch.setattr(trail, "KEPT_BYTES", size - short)
    assert [each.detail[0] for each in entries(filled())] == list(kept)


def delete(bench, *names):
    for name in names:
        bench.submit(job(name))
        bench.do(Delete, name)
        bench.wait(1_000)


@pytest.mark.parametrize("restart", [False, True])
def test_each_deleted_job_is_kept_for_30_days_from_its_last_deletion(restart):
    bench = Bench(reconciliation_interval=99 * DAY, decline_duration=99 * DAY)
    delete(bench, *"aba")
    if restart:
        bench.restart()
    for wait, kept in (30 * DAY - 2_001, "ba"), (1, "a"), (999, "a"), (1, ""):
        bench.wait(wait)
        assert list(bench.s.of(DeletedJobs).rows) == list(kept)


@pytest.mark.parametrize(("short", "kept"), [(0, "bc"), (1, "c")])
def test_the_oldest_deleted_jobs_go_only_past_the_limit(monkeypatch, short, kept):
    bench = Bench()
    delete(bench, "a")
    size = bench.s.of(DeletedJobs).rows["a"].size
    monkeypatch.setattr(deleted_jobs, "KEPT_BYTES", 2 * size - short)
    delete(bench, *"bbc")
    assert list(bench.s.of(DeletedJobs).rows) == list(kept)


@pytest.mark.parametrize("kind", ["batch", "service"])
def test_a_secret_stays_while_an_earlier_version_that_uses_it_may_still_run(kind):
    bench = Bench()
    bench.do(SetSecret, "", "key", b"sealed", "k1")
    bench.submit(job(type=kind, environmentVariables={"KEY": {"secret": "key"}}))
    (run,) = bench.start()
    bench.wait(5_000)
    bench.submit(job(type=kind))
    if kind == "service":  # With no task left, but still what it falls back to.
        bench.do(CancelRollout, "j")
        bench.do(Scale, "j", 0)
        bench.confirm_kills()
    with pytest.raises(NotNow, match="Version 1 of job 'j' uses the secret"):
        bench.do(DeleteSecret, "", "key")
    bench.update(run, "FINISHED") if kind == "batch" else bench.submit(job(type=kind))
    bench.do(DeleteSecret, "", "key")
    assert not bench.s.of(Secrets).rows


def test_a_deleted_job_is_known_by_its_last_version():
    bench = Bench()
    for command in ("first", "last"):
        bench.submit({"name": "j", "schedule": ON_DEMAND, "command": command})
    bench.do(Delete, "j")
    assert bench.s.of(DeletedJobs).rows["j"].spec.message.command == "last"
