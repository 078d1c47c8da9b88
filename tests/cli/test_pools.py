"""Pools and the pause, through a real server."""

import pytest

from mesos_lab import wait_for


def outcomes(cli, name):
    return [run["outcome"] or run["phase"] for run in cli.json("job", "history", name)]


def test_a_pool_from_creation_to_deletion(cli, name):
    job = {"name": name, "command": "true", "pools": [name]}
    assert f"`kairos pool set {name} SIZE` creates it" in cli.submit(job, status=None).stderr
    assert cli("pool", "set", name, 0).stdout == f"Pool {name} is paused.\n"
    cli.submit(job)
    wait_for(lambda: outcomes(cli, name) == ["gated"], "the run to wait")
    assert f"pool '{name}', which is paused" in cli("job", "why", name).stdout
    assert [name, "0", "0", "1"] in map(str.split, cli("pool", "list").stdout.splitlines())
    assert "Change the job first" in cli("pool", "delete", name, status=1).stderr
    cli("pool", "set", name, 2)
    wait_for(lambda: outcomes(cli, name) == ["succeeded"], "the run")
    cli("job", "delete", name)
    cli("pool", "delete", name)
    assert name not in cli("pool", "list").stdout
    assert f"{name} size=2" in cli("audit").stdout


@pytest.mark.parametrize(
    "words",
    [
        ("pool", "set", "a b", "1"),
        ("pool", "set", "a", "many"),
        ("pool", "delete", "none"),
        ("cluster", "pause", "--for", "0s"),
    ],
)
def test_bad_requests_change_nothing(cli, words):
    assert cli(*words, status=None).exit_code
    assert cli.json("pool", "list")["pools"] == []
    assert not cli.json("cluster", "status")["pause"]["paused"]


def test_pause_and_resume(cli, name):
    try:
        assert "Batch work is paused" in cli("cluster", "pause", "--for", "1h").stdout
        cli.submit({"name": name, "command": "true"})
        wait_for(lambda: outcomes(cli, name) == ["gated"], "the run to wait")
        assert "1 run waiting" in cli("cluster", "status").stdout
    finally:
        cli("cluster", "resume")
    wait_for(lambda: outcomes(cli, name) == ["succeeded"], "the run")
    assert "Paused" not in cli("cluster", "status").stdout
