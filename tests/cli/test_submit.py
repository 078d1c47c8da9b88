import json

import pytest

from kairos.cli import client
from kairos.cli.jobs.export import _as_submitted
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.model.jobs.rendering import job_document
from tests.support.native import job


def test_a_dry_run_shows_each_changed_field_and_the_next_run(cli, name):
    cli.submit(job(name, owner="ann@example.com"))
    edited = job(name, "id", description="new")
    lines = cli.submit(edited, job(f"{name}-2"), flags=["--dry_run"]).stdout.splitlines()
    assert lines[0].startswith(f"Would update {name}. Next run: 2999-01-01 00:00:00 UTC (in ")
    assert lines[1:4] == [
        "  ~ command: true => id",
        "  - owner: ann@example.com",
        "  + description: new",
    ]
    assert lines[-1] == "Dry run: 1 to create, 1 to update. Nothing was changed."
    assert [each["version"] for each in cli.json("job", "list", "--search", name)] == [1]


def test_an_error_names_the_file_the_job_and_the_field(cli, name, tmp_path):
    (tmp_path / "good.json").write_text(json.dumps(job(name)))
    (tmp_path / "late.yaml").write_text("name: late\ncommand: id\nmem: plenty\n")
    result = cli("job", "submit", tmp_path, status=1)
    assert result.stderr.startswith(f"Error: {tmp_path}/late.yaml: job 'late': mem: ")
    assert cli.json("job", "list", "--search", name) == []


def test_a_file_whose_name_is_not_utf8_is_submitted(cli, name, tmp_path):
    (tmp_path / "caf\udce9.json").write_text(json.dumps(job(name)))
    assert cli.json("job", "submit", tmp_path)["created"] == 1


def test_many_jobs_are_counted_and_their_warnings_still_shown(cli, name, monkeypatch):
    jobs = [job(f"{name}-{n:02}") for n in range(60)]
    jobs[7]["dataJob"] = True
    result = cli.submit(*jobs)
    assert result.stdout == "60 created.\n"
    (warning,) = result.stderr.splitlines()
    assert f"{name}-07" in warning and "'dataJob' is ignored" in warning

    jobs[9]["command"] = "id"
    updated, totals = cli.submit(*jobs).stdout.splitlines()
    assert updated.startswith(f"Updated {name}-09.") and totals == "1 updated, 59 unchanged."

    monkeypatch.setattr(client, "_LARGEST_PAGE", 25)
    listing = ("job", "list", "--search", name)
    assert [each["name"] for each in cli.json(*listing)] == [each["name"] for each in jobs]
    assert len(cli.json(*listing, "--limit", 30)) == 30


@pytest.mark.parametrize("content", ["", "[]", '{"jobs": []}', "# none yet\n", None])
def test_pruning_by_nothing_is_refused(cli, name, tmp_path, content):
    cli.submit(job(name))
    if content is not None:
        (tmp_path / "jobs.yaml").write_text(content)
    cli("job", "submit", tmp_path, "--prune", status=1)
    cli("job", "show", name)


def test_a_dry_run_names_what_pruning_would_delete(cli, name):
    cli.submit(job(name))
    result = cli.submit(job(f"{name}-2"), flags=["--prune", "--dry-run"])
    assert f"Would delete {name}." in result.stdout.splitlines()
    cli("job", "show", name)


def test_if_version_is_for_one_job(cli, name):
    result = cli.submit(job(name), job(f"{name}-2"), flags=["--if-version", 0], status=1)
    assert "one job" in result.stderr


@pytest.mark.parametrize("form", ["json", "yaml"])
@pytest.mark.parametrize("named", [False, True])
def test_an_export_goes_back_in_unchanged(cli, name, tmp_path, form, named):
    awkward = [
        "no",
        "010",
        "null",
        "",
        " é\n\tb \n",
        "a\r\nb",
        "\x1b[2J\x9b\u202e\u2028",
        "<<",
        "😀",
    ]
    variables = [{"name": f"V{n}", "value": value} for n, value in enumerate(awkward)]
    parent = job(name, "echo a\necho b\n", environmentVariables=variables, labels={"<<": "~"})
    child = job(f"{name}-child", parents=[name], constraints=[["rack", "LIKE", "r.*"]])
    cli.submit(parent, child)
    cli("job", "disable", child["name"])
    cli("job", "mark-success", name)

    names = [child["name"], name] if named else []
    exported = cli("job", "export", *names, "--format", form)
    assert exported.stdout.replace("\n", "").isprintable()
    assert ("successCount" in exported.stdout) != named
    (tmp_path / f"all.{form}").write_bytes(exported.stdout_bytes)
    reply = cli.json("job", "submit", tmp_path)
    assert reply["unchanged"] == len(reply["results"]) >= 2


def test_an_export_by_name_of_a_job_from_chronos_is_taken_back(cli, server, name):
    server.request("POST", "/scheduler/iso8601", job(name, scheduleTimeZone="BST"))
    cli("job", "mark-success", name)
    cli("job", "disable", name)
    before = server.api("GetJob", name=name)
    (exported,) = cli.json("job", "export", name)
    assert "Unchanged" in cli.submit(exported).stdout
    assert server.api("GetJob", name=name) == before
    cli("job", "delete", name)
    assert "Asia/Dhaka" in cli.submit(exported).stderr
    assert server.api("GetJob", name=name)["job"] == before["job"]


def test_an_export_by_name_keeps_the_user_of_a_docker_job_from_chronos():
    """The embedded agent takes no container, so there is no server here."""
    posted = job("old", runAsUser="etl", container={"image": "i"})
    stored = read_job(posted, JobDefaults(), chronos=True).spec
    exported = _as_submitted({"job": job_document(stored.message)})
    assert read_job(exported, JobDefaults()).spec.encoded == stored.encoded


def test_an_export_that_cannot_be_written_fails_in_one_line(cli, tmp_path):
    (tmp_path / "out").touch()
    with (
        (tmp_path / "out").open() as read_only,
        cli.spawn("job", "export", stdout=read_only) as run,
    ):
        (line,) = run.stderr.readlines()
    assert line.startswith(b"Error: Cannot write the output") and run.returncode == 1
