"""Slots, the grid, backfills and the history of all jobs, as a user types them."""

import shutil

import pytest

from mesos_lab import wait_for
from tests.support.cli import Cli
from tests.support.native import serving

DAILY = "R/2099-01-01T02:00:00Z/P1D"


def chain(cli, name, command="true", **fields):
    first = {"name": name, "command": command, "schedule": DAILY, "retries": 0, **fields}
    cli.submit(first, {"name": f"{name}-next", "command": "true", "parents": [name]})


def table(result):
    return [line.split() for line in result.stdout.splitlines()]


def test_a_backfill_is_planned_followed_and_shown_in_the_grid(cli, name):
    chain(cli, name, '[ "$KAIROS_DATE" != 2025-03-02 ]')
    backfill = ("job", "backfill", name, "--from", "2025-03-01", "--to", "2025-03-03")
    assert len(cli.json(*backfill, "--dry-run")["plan"]) == 3
    assert "has had no backfill" in cli("job", "backfill", name, status=1).stderr
    result = cli(*backfill, "--parallel", 2, "--wait", status=1)
    assert "failed. Slots: 2 of 3 succeeded, 1 did not succeed." in result.stdout
    assert table(cli("job", "grid", name)) == [
        ["SLOT", name, f"{name}-next"],
        ["2025-03-03T02:00:00Z", "succeeded", "succeeded"],
        ["2025-03-02T02:00:00Z", "failed", "blocked"],
        ["2025-03-01T02:00:00Z", "succeeded", "succeeded"],
    ]
    assert [row[0][:10] for row in table(cli(*backfill, "--dry-run"))] == ["SLOT", "2025-03-02"]
    assert len(cli.json("job", "grid", name, "--to", "2025-03-02", "--limit", 1)["rows"]) == 1
    marked = cli("job", "mark-success", name, "--slot", "2025-03-02")
    assert marked.stdout == f"Marked {name} as successful for 2025-03-02T02:00:00Z.\n"
    assert "0 of 3 succeeded" not in cli(*backfill, "--all", "--wait", status=1).stdout
    assert "has ended already" in cli("job", "backfill", name, "--cancel", status=1).stderr


def test_the_grid_comes_in_pages(cli, server, name):
    chain(cli, name)
    cli("job", "backfill", name, "--from", "2025-03-01", "--to", "2025-03-05", "--wait")
    days, token = [], ""
    while token or not days:
        page = server.api("GetGrid", name=name, pageSize=2, pageToken=token)
        days, token = [*days, *(row["slot"][9] for row in page["rows"])], page["nextPageToken"]
    assert days == list("54321")


def test_a_parameter_stays_text_and_a_dependent_job_says_its_slot(cli, name):
    chain(cli, name, 'printf %s "$REGION"', params={"REGION": "eu"})
    value = "a=b $(echo c) 'é'\n"
    run = cli.json("job", "run", name, "--param", f"REGION={value}", "--no-children", "--wait")
    assert cli("job", "logs", name).stdout == value and run["params"] == {"REGION": value}
    cli("job", "run", name, "--slot", "2025-03-01", "--no-children", "--wait")
    assert cli("job", "logs", name).stdout == "eu"
    assert "for the slot 2025-03-01T02:00:00Z." in cli("job", "run", f"{name}-next").stdout


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["run", "--param", "REGION"], "write NAME=VALUE"),
        (["run", "--param", "REGION=a", "--param", "REGION=b"], "given twice"),
        (["run", "--param", "REGOIN=a"], "declares no parameter 'REGOIN'; it has REGION"),
        (["run", "--param", "REGION=a\0"], "params"),
        (["run", "--param", "REGION=" + "x" * 40_000], "32,768 bytes"),
        (["run", "--slot", "yesterday"], "neither a date"),
        (["backfill", "--from", "2025-03-01"], "both --from and --to"),
        (["backfill", "--cancel", "--wait"], "no other option"),
        (["grid", "--from", "2025-03-02", "--to", "2025-03-01"], "reversed"),
        (["grid", "--from", "soon"], "Error: --from: 'soon' is neither"),
        (["backfill", "--from", "2025-03-01", "--to", "2025-02-30"], "Error: --to: "),
        (["history", "--since", "lately"], "since"),
    ],
)
def test_bad_input_is_refused_and_starts_nothing(cli, name, words, complaint):
    chain(cli, name, params={"REGION": "eu"})
    result = cli("job", words[0], name, *words[1:], status=None)
    assert result.exit_code and complaint in result.stderr
    assert cli.json("job", "history", name) == []


def test_the_history_of_all_jobs_since_a_time(cli, name):
    chain(cli, name, "false")
    old = cli.json("job", "run", name, "--wait", status=1)
    new = cli.json("job", "run", f"{name}-next", "--wait")
    since = {run["id"] for run in cli.json("job", "history", "--since", new["ended"])}
    assert new["id"] in since and old["id"] not in since
    heading, *rows = table(cli("job", "history", "--since", "12h", "--outcome", "failed"))
    assert "JOB" in heading and old["id"] in [row[0] for row in rows]


def test_the_end_of_stderr_outlives_the_sandbox_and_holds_no_secret(tmp_path):
    with serving(tmp_path / "state") as server:
        cli = Cli(server.url)
        secrets = {"LONG": "hunter2-" * 4, "PIN": "907"}
        for name, value in secrets.items():
            cli("secret", "set", name, input=value)
        variables = [{"name": name, "secret": name} for name in secrets]
        # The cut falls within the first value.
        command = 'printf "%5000s$LONG%4040s $PIN $LONG end" "" "" >&2; exit 1'
        chain(cli, "j", command, environmentVariables=variables)
        run = cli.json("job", "run", "j", "--wait", status=1)
        assert "add --stderr" in cli("job", "logs", "j").stderr

        def kept():
            files = (tmp_path / "state").glob("state.db*")
            return any(b"* end" in file.read_bytes() for file in files)

        wait_for(kept, "the tail to be stored")
        [sandbox] = (tmp_path / "state").rglob("stderr")
        shutil.rmtree(sandbox.parent)
        result = cli("job", "logs", "j", "--stderr", "--run", run["id"])
        assert len(result.stdout) == 4096 and "which Kairos kept" in result.stderr
        assert set(result.stdout.removesuffix(" end")) == {"*", " "} and result.stdout[0] == "*"
        assert "kept the end of its stderr" in cli("job", "logs", "j", status=1).stderr
