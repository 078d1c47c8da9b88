"""Users, secrets, deleted jobs and the audit trail, as the core keeps them."""

import pytest

from kairos.core.commands.agent_commands import SetEligibility
from kairos.core.commands.job_commands import Delete, SetDisabled, Submit
from kairos.core.commands.run_commands import AddProgress, MarkSuccess, RunJob
from kairos.core.commands.team_commands import (
    AddUser,
    DeleteSecret,
    DeleteUser,
    RekeySecrets,
    SetSecret,
)
from kairos.core.teams import secrets, users
from kairos.core.teams.callers import Caller, Forbidden, Right, User
from kairos.core.teams.deleted_jobs import deleted, team_of
from kairos.core.teams.secrets import Secrets
from kairos.core.teams.trail import Trail
from kairos.model.errors import NotFound, NotNow
from kairos.model.jobs.intake import JobDefaults, read_job
from tests.support.bench import ON_DEMAND, Bench

ADMIN = Caller("root", "10.0.0.1")


def job(name="j", **more):
    return {"name": name, "command": "true", "schedule": ON_DEMAND, **more}


def audited(bench, command, *arguments, **options):
    """What the command adds to the trail, as it is after a restart."""
    before = sum(len(page.entries()) for page in bench.s.of(Trail).pages)
    bench.core.execute(command(ADMIN, *arguments, **options), bench.now)
    bench.settle()
    bench.restart()
    new = [entry for page in bench.s.of(Trail).pages for entry in page.entries()][before:]
    assert all(
        (each.time, each.user, each.address) == (bench.now, "root", "10.0.0.1") for each in new
    )
    return [(each.action, each.team, each.jobs, each.detail) for each in new]


def submitted(bench, *jobs, **options):
    return audited(bench, Submit, [read_job(each, JobDefaults()) for each in jobs], **options)


def test_a_submission_is_audited_by_what_it_did_to_each_teams_jobs():
    bench = Bench()
    assert submitted(bench, job(team="a"), dry_run=True) == []
    assert submitted(bench, job(team="a")) == [("create", "a", ["j"], "")]
    assert submitted(bench, job(team="a")) == []
    assert submitted(bench, job(team="a", mem=1)) == [("update", "a", ["j"], "")]
    moved = read_job(job(team="b"), JobDefaults())
    moved.if_version = 2
    assert audited(bench, Submit, [moved]) == [
        ("update", "b", ["j"], ""),
        ("move-out", "a", ["j"], ""),
    ]
    assert submitted(bench, job("k", team="b"), job("l")) == [
        ("create", "b", ["k"], ""),
        ("create", "", ["l"], ""),
    ]
    assert submitted(bench, job(team="b"), prune=True) == [("delete", "b", ["k"], "")]
    assert deleted(bench.s, "k").by == "root"


def test_a_large_submission_is_audited_a_hundred_jobs_at_a_time():
    entries = submitted(Bench(), *(job(f"j{n}") for n in range(201)))
    assert [len(jobs) for _, _, jobs, _ in entries] == [100, 100, 1]
    assert [name for _, _, jobs, _ in entries for name in jobs] == [f"j{n}" for n in range(201)]


def test_other_commands_are_audited_by_name_and_never_with_their_arguments():
    bench = Bench()
    bench.submit(job(team="a", dataProcessingJobType=True))
    user = User("u", b"digest", False, ("a", "b"), ("a",), (), ("etl",), 7)
    for command, entry in [
        ((RunJob, "j", "--password x"), ("run", "a", ["j"], "")),
        ((MarkSuccess, "j"), ("mark-success", "a", ["j"], "")),
        ((SetDisabled, "j", True), ("disable", "a", ["j"], "")),
        ((SetDisabled, "j", False), ("enable", "a", ["j"], "")),
        ((SetEligibility, "a", False), ("set-eligibility", None, [], "a ineligible")),
        ((SetSecret, "a", "key", b"sealed", "k1"), ("set-secret", "a", [], "key")),
        ((AddUser, User("boss", b"other", True)), ("add-user", None, [], "boss admin")),
        ((AddUser, user), ("add-user", None, [], "u read=a,b run=a run-as=etl max-priority=7")),
    ]:
        assert audited(bench, *command) == [entry]
    assert audited(bench, AddProgress, "j", bench.run("j").id, 1) == []
    assert audited(bench, Delete, "j") == [("delete", "a", ["j"], "")]


@pytest.mark.parametrize("disabled", [False, True])
def test_a_deleted_job_is_remembered_as_it_was_until_another_has_its_name(disabled):
    bench = Bench()
    bench.submit(job(team="a", successCount=3, disabled=disabled))
    audited(bench, Delete, "j")
    gone = deleted(bench.s, "j")
    assert (gone.by, gone.disabled, gone.counters.success_count) == ("root", disabled, 3)
    assert [team_of(bench.s, name) for name in ("j", "never")] == ["a", ""]
    bench.submit(job(team="b"))
    assert deleted(bench.s, "j") is None and team_of(bench.s, "j") == "b"


@pytest.mark.parametrize(
    ("user", "teams", "own"),
    [
        (None, None, ""),
        (User("u", b"", admin=True), None, ""),
        (User("u", b"", write=("*",)), None, ""),
        (User("u", b"", write=("a",)), ("a",), "a"),
        (User("u", b"", write=("a", "b")), ("a", "b"), ""),
        (User("u", b""), (), ""),
    ],
)
def test_what_a_caller_may_write(user, teams, own):
    caller = Caller("u", user=user)
    assert (caller.teams(Right.WRITE), caller.own_team) == (teams, own)
    for team, words in (("a", "team 'a'"), ("", "jobs with no team")):
        allowed = teams is None or team in teams
        assert caller.may(Right.WRITE, team) == allowed
        if not allowed:
            with pytest.raises(Forbidden, match=f"lacks the right to write for {words}"):
                caller.require(Right.WRITE, team)
    if teams is not None:
        with pytest.raises(Forbidden, match="Only an admin"):
            caller.require_admin()


def test_users_are_unique_and_limited(monkeypatch):
    monkeypatch.setattr(users, "MAX_USERS", 2)
    bench = Bench()
    for name in "ab":
        bench.do(AddUser, User(name, name.encode()))
    for name, refusal in (("a", "exists"), ("c", "already 2 users")):
        with pytest.raises(NotNow, match=refusal):
            bench.do(AddUser, User(name, b"new"))
    bench.restart()
    assert bench.do(DeleteUser, "a").digest == b"a"
    with pytest.raises(NotFound):
        bench.do(DeleteUser, "a")


def test_secrets_are_limited_for_each_team_and_can_be_set_again(monkeypatch):
    monkeypatch.setattr(secrets, "MAX_SECRETS", 2)
    bench = Bench()
    for team, name in ("bx", "ax", "ay", "ay", "cx"):
        bench.do(SetSecret, team, name, b"sealed", "k1")
    with pytest.raises(NotNow, match="at most 2"):
        bench.do(SetSecret, "a", "z", b"sealed", "k1")


@pytest.mark.parametrize(("team", "whose"), [("", "Jobs with no team have"), ("b", "Team 'b' has")])
def test_a_secret_is_deleted_only_once_no_job_of_its_team_uses_it(team, whose):
    bench, uses = Bench(), {"environmentVariables": {"KEY": {"secret": "key"}}}
    for each in (team, "a", "c"):
        bench.do(SetSecret, each, "key", b"sealed", "k1")
        bench.submit(job(f"of-{each}", team=each, **uses))
    with pytest.raises(NotNow, match=f"'of-{team}' uses"):
        bench.do(DeleteSecret, team, "key")
    bench.submit(job(f"of-{team}", team=team))
    bench.do(DeleteSecret, team, "key")
    with pytest.raises(NotFound, match=whose):
        bench.do(DeleteSecret, team, "key")


def test_a_new_key_does_not_undo_a_secret_that_was_set_meanwhile():
    bench = Bench()
    read = [bench.do(SetSecret, "", name, b"old", "k1") for name in "xy"]
    bench.do(SetSecret, "", "y", b"newer", "k2")
    bench.do(RekeySecrets, [(each, b"resealed", "k2") for each in read])
    assert [bench.s.of(Secrets).get("", name).sealed for name in "xy"] == [b"resealed", b"newer"]


def test_a_team_has_a_thousand_secrets_whatever_other_teams_have():
    bench = Bench()
    for number in range(1_000):
        bench.core.execute(SetSecret(ADMIN, "b", f"s{number}", b"sealed", "k1"), bench.now)
    with pytest.raises(NotNow, match="at most 1,000"):
        bench.do(SetSecret, "b", "more", b"sealed", "k1")
    assert bench.do(SetSecret, "a", "first", b"sealed", "k1")


def test_the_use_of_a_secret_with_no_team_is_found_among_the_jobs_of_teams():
    bench = Bench()
    bench.do(SetSecret, "", "key", b"sealed", "k1")
    bench.submit(job("first", team="a"))
    bench.submit(job("second", environmentVariables={"KEY": {"secret": "key"}}))
    with pytest.raises(NotNow, match="'second' uses"):
        bench.do(DeleteSecret, "", "key")


@pytest.mark.parametrize(("old", "new"), ["ab", "ba"])
def test_a_move_is_in_the_trail_of_both_teams(old, new):
    bench = Bench()
    bench.submit(job(team=old))
    moved = read_job(job(team=new), JobDefaults())
    moved.if_version = 1
    entries = audited(bench, Submit, [moved])
    assert [entry[:2] for entry in entries] == [("update", new), ("move-out", old)]
