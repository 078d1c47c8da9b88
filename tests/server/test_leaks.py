"""A credential in any field of a job reaches nothing that is shown to people or other systems."""

import asyncio
import json
from urllib.request import urlopen

from tests.support.bench import Bench
from tests.support.cli import Cli
from tests.support.credentials import MARKER, planted, planted_without_container
from tests.support.embedded import until
from tests.support.kairos import Kairos
from tests.support.listeners import http_listener, smtp_listener

JOB = {"name": "j", "schedule": "R0", "retries": 0, "owner": "ops@example.com"}
HOOKS = ("/http", "/slack", "/mattermost", "/api/1/store/")


def use(kairos):
    """All that a person sees of a job as it is refused, edited, run and deleted."""
    cli, seen = Cli(kairos.url), {}
    with urlopen(f"{kairos.url}/api/v1/WatchEvents?name=j") as events:
        seen["refusal"] = cli.submit(JOB | planted(), status=1).output
        seen["created"] = cli.submit(JOB | planted_without_container()).output
        edited = JOB | planted_without_container("2")
        seen["dry run"] = cli.submit(edited, flags=["--dry-run"]).output
        seen["updated"] = cli.submit(edited, flags=["--json"]).output
        seen["diff"] = cli("job", "history", "j", "--diff").output
        seen["run"] = cli("job", "run", "j", "--wait", status=1).output
        for command in (["history", "j"], ["why", "j"], ["list"]):
            seen[command[0]] = cli("job", *command, "--json").output
        seen["show"] = cli("job", "show", "j").output
        seen["stderr"] = cli("job", "logs", "j", "--stderr").output
        for path in ("/metrics", "/metrics/prometheus", "/v1/scheduler/job/stat/j"):
            seen[path] = kairos.request("GET", path).text
        assert MARKER in cli("job", "export", "j").output
        seen["events"] = ""
        while '"failed"' not in seen["events"]:
            seen["events"] += events.readline().decode()
    return seen


async def test_no_diff_log_event_error_metric_or_notification_has_it(tmp_path):
    async with http_listener() as hooks, smtp_listener() as box:
        flags = {
            "mail_server": box.address,
            "mail_from": "kairos@example.com",
            "slack_url": f"{hooks.url}/slack",
            "mattermost_url": f"{hooks.url}/mattermost",
            "raven_dsn": hooks.url.replace("//", "//key@") + "/1",
            "http_notification_url": f"{hooks.url}/http",
        }
        with Kairos(tmp_path, *(f"--{name}={value}" for name, value in flags.items())) as kairos:
            seen = await asyncio.to_thread(use, kairos.wait_ready())
            await until(lambda: box.mails and all(map(hooks.to, HOOKS)))
    seen |= {path: json.dumps([post.body for post in hooks.to(path)]) for path in HOOKS}
    seen |= {"mail": box.mails[0][1].get_content(), "log": kairos.log}
    assert [place for place, text in seen.items() if MARKER in text or not text] == []
    assert "environmentVariables.DB: *** => *** (changed)" in seen["dry run"]
    assert "PGPASSWORD=***" in seen["/http"] and "PGPASSWORD=***" in seen["diff"]


def test_what_mesos_quotes_of_a_job_is_not_kept():
    bench = Bench()
    bench.submit(JOB | planted())
    bench.run("j")
    quoted = f"Failed to fetch 'https://h/f?sig={MARKER}' for 'docker run -e DB={MARKER} app'"
    bench.finish("j", "FAILED", message=quoted)
    expected = "Failed to fetch 'https://h/f?***' for 'docker run -e *** app'"
    assert bench.s.jobs["j"].history[-1].message == bench.status("j").last_message == expected
