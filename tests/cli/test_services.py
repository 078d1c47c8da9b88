"""`job submit --wait`, `job scale` and `job endpoints`, on the embedded agent."""

import json
import signal
import subprocess
from itertools import takewhile

import pytest

from tests.support.native import job
from tests.support.transports import until

QUICK = {"minHealthy": "0s", "stopDelay": "0s"}
CHECK = {"command": "true", "interval": "100ms"}


@pytest.fixture
def web(cli, name):
    yield job(name, "sleep 60", type="service", ports=[0], update=QUICK, healthCheck=CHECK)
    cli("job", "delete", name, status=None)


def wait(cli, *jobs, status=0, flags=()):
    return cli.submit(*jobs, flags=["--wait", *flags], status=status)


def endpoints(cli, name):
    return cli("job", "endpoints", name).stdout.split()


def test_wait_succeeds_only_once_the_submitted_version_is_healthy(server, cli, web, name):
    assert f"{name} is healthy" in wait(cli, web, job(f"{name}-batch")).stdout
    (first,) = endpoints(cli, name)
    assert "Unchanged" in wait(cli, web).stdout

    bad = {**web, "command": "exit 7", "healthCheck": {**CHECK, "command": "false"}}
    for _ in range(2):  # The second tries again.
        failed = wait(cli, bad, status=1)
        assert f"Updated {name}" in failed.stdout and "status 7" in failed.stderr
    assert "tries it again" in failed.stderr
    assert server.request("GET", "/metrics").json()["gauges"]["kairos.jobs_degraded"]["value"] == 1
    assert endpoints(cli, name) == [first]
    assert "degraded" in cli("job", "list", "--state", "degraded").stdout
    assert "Replacements run version 1" in cli("job", "why", name).stdout

    reply = json.loads(wait(cli, {**web, "command": "sleep 61"}, flags=["--json"]).stdout)
    assert [(each["succeeded"], each["state"]) for each in reply["services"]] == [(True, "healthy")]
    assert endpoints(cli, name) != [first]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"command": "exit 7"}, "status 7"),
        ({"mem": 10**9}, "big enough"),
        ({"update": {**QUICK, "timeout": "200ms"}}, "within 200ms"),
    ],
)
def test_wait_fails_a_first_deploy_that_does_not_come_up(cli, web, fields, said):
    bad = {**web, "healthCheck": {**CHECK, "command": "false"}, **fields}
    assert said in wait(cli, bad, status=1).stderr.splitlines()[-1]


def test_a_stopped_service_is_a_success_only_if_its_file_says_so(cli, web, name):
    wait(cli, {**web, "instances": 0})
    cli.submit(web)
    cli("job", "disable", name)
    assert "disabled" in wait(cli, web, status=1).stderr.splitlines()[-1]
    wait(cli, web, flags=["--dry-run"], status=2)


def test_wait_fails_if_another_version_comes_meanwhile(cli, web, name):
    slow = {**web, "update": {**QUICK, "minHealthy": "4m"}}
    with cli.spawn("job", "submit", "-", "--wait", stdin=subprocess.PIPE) as waiting:
        waiting.stdin.write(json.dumps(slow).encode())
        waiting.stdin.close()
        assert b"Created" in waiting.stdout.readline()
        cli.submit({**web, "command": "sleep 61"})
        assert b"superseded" in waiting.stderr.read()
    assert waiting.returncode == 1


def test_scale_makes_no_version_and_outlasts_the_same_file(cli, web, name):
    wait(cli, web)
    assert cli("job", "scale", name, 3).stdout == f"Scaling {name} to 3 instances.\n"
    assert "stays at 3 instances" in wait(cli, web).stderr
    assert len(endpoints(cli, name)) == 3
    assert cli.json("job", "show", name)["summary"]["version"] == 1
    assert "100,000" in cli("job", "scale", name, 100_001, status=1).stderr


def test_only_a_service_with_ports_has_endpoints(cli, web, name):
    cli.submit(job(f"{name}-batch"), {**web, "ports": [], "instances": 0})
    assert "ports: [0]" in cli("job", "endpoints", name, status=1).stderr
    assert "not a service" in cli("job", "endpoints", f"{name}-batch", status=1).stderr
    assert "Only a service" in cli("job", "scale", f"{name}-batch", 2, status=1).stderr


def test_watch_prints_each_list_and_outlasts_the_job(cli, web, name):
    def until_there_are(count):
        until(lambda: len(list(takewhile(bytes.strip, watch.stdout))) == count)

    wait(cli, web)
    with cli.spawn("job", "endpoints", name, "--watch") as watch:
        try:
            until_there_are(1)
            cli("job", "scale", name, 2)
            until_there_are(2)
            cli("job", "delete", name)
            until_there_are(0)
            cli.submit(web)
            until_there_are(1)
        finally:
            watch.send_signal(signal.SIGINT)
    assert watch.returncode == 130
