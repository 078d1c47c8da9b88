"""A real `kairos serve` reports to real listeners."""

import asyncio
import base64

from tests.support.chronos_api import job
from tests.support.embedded import until
from tests.support.kairos import Kairos
from tests.support.listeners import http_listener, smtp_listener

REVIVER = "ops.kairos.org.apache.mesos.chronos.scheduler.mesos.MesosOfferReviver"
NEVER = (None,) * 100  # An attempt that times out is made again, and must get no answer either.


def call(kairos, method, path, body=None):
    assert kairos.request(method, f"/v1/scheduler{path}", body).status < 300


async def test_graphite_receives_both_revive_counters_under_the_prefix(tmp_path):
    values = {}

    async def listen(reader, writer):
        async for line in reader:
            path, value, _ = line.decode().split(" ")
            values[path] = float(value)
        writer.close()

    async with await asyncio.start_server(listen, "127.0.0.1", 0) as graphite:
        flags = {
            "graphite_host_port": f"127.0.0.1:{graphite.sockets[0].getsockname()[1]}",
            "graphite_group_prefix": "ops.kairos",
            "graphite_reporting_interval": "100ms",
        }
        with Kairos(tmp_path, *(f"--{name}={value}" for name, value in flags.items())) as kairos:
            call(kairos.wait_ready(), "POST", "/iso8601", job("a", schedule="R1//P1D"))
            await until(lambda: values.get("ops.kairos.jobs.run.success.a.count"))
    assert values[f"{REVIVER}.reviveOffersRequestCount.count"] >= 2
    assert values[f"{REVIVER}.reviveOffersCount.count"] >= 1
    assert all(path.startswith("ops.kairos.") for path in values)


async def test_owners_hear_of_a_failure_a_recovery_and_a_deletion(tmp_path):
    async with http_listener() as hooks, smtp_listener() as box:
        hooks.statuses["/SECRET"] = [*NEVER]
        flags = {
            "cluster_name": "prod",
            "mail_server": box.address,
            "mail_from": "kairos@example.com",
            "slack_url": f"{hooks.url}/slack",
            "mattermost_url": f"{hooks.url}/SECRET",
            "raven_dsn": hooks.url.replace("//", "//key@") + "/1",
            "http_notification_url": f"{hooks.url}/http",
            "http_notification_credentials": "me:SECRET",
        }
        with Kairos(tmp_path, *(f"--{name}={value}" for name, value in flags.items())) as kairos:
            kairos.wait_ready()
            owner = "a@example.com, b@example.com"
            failing = job("j", "exit 3 # é", owner=owner, retries=0, schedule="R//P1D")
            [plan] = kairos.api("SubmitJobs", jobs=[{"job": failing}], dryRun=True)["results"]
            assert plan["warnings"] == []
            call(kairos, "POST", "/iso8601", failing)
            await until(lambda: hooks.to("/http"))
            call(kairos, "PUT", "/job/success/j")
            call(kairos, "DELETE", "/job/j")
            paths = ("/http", "/slack", "/api/1/store/")
            await until(lambda: len(box.mails) == 6 and all(len(hooks.to(p)) == 3 for p in paths))
    assert "Mattermost: 3 notifications are left" in kairos.log and "SECRET" not in kairos.log
    assert "Job 'j': failed, task ct:" in kairos.log and "Job 'j': deleted\n" in kairos.log

    endings = ("job 'j' failed!", "job 'j' recovered", "Your job 'j' was deleted!")
    subjects = [f"[prod] [Chronos] {ending}" for ending in endings]
    for address in owner.split(", "):
        assert [mail["Subject"] for to, mail in box.mails if to == [address]] == subjects
    assert hooks.to("/slack")[2].body == {"text": subjects[2]}
    assert [post.body["subject"] for post in hooks.to("/http")] == subjects
    _, headers, failed = hooks.to("/http")[0]
    assert headers["Authorization"] == "Basic " + base64.b64encode(b"me:SECRET").decode()
    assert all(isinstance(value, str) for value in failed.values())
    assert "Task id: ct:" in failed["message"] and failed["lastError"].endswith("Z")
    expected = {"to": "a@example.com,b@example.com", "command": "exit 3 # é", "errorCount": "1"}
    assert failed.items() >= (expected | {"mem": "128.0", "softError": "false"}).items()


async def test_a_notice_outlives_a_crash_and_no_channel_that_has_sent_it_repeats_it(tmp_path):
    async with http_listener() as hooks:
        hooks.statuses["/slow"] = [*NEVER]
        flags = (f"--slack_url={hooks.url}/slow", f"--http_notification_url={hooks.url}/quick")
        with Kairos(tmp_path, *flags) as kairos:
            kairos.wait_ready()
            call(kairos, "POST", "/iso8601", job("j", "false", retries=0, schedule="R//P1D"))
            await until(lambda: hooks.to("/slow") and hooks.to("/quick"))
            # A channel settles one notice before it sends the next, and commits keep their order.
            call(kairos, "DELETE", "/job/j")
            await until(lambda: len(hooks.to("/quick")) == 2)
            call(kairos, "POST", "/iso8601", job("barrier"))
            kairos.kill()
            hooks.statuses.clear()
            kairos.start()
            await until(lambda: "deleted" in hooks.to("/slow")[-1].body["text"])
            *unanswered, again, _ = (post.body["text"] for post in hooks.to("/slow"))
            call(kairos.wait_ready(), "DELETE", "/job/barrier")
            await until(lambda: hooks.to("/quick")[-1].body["job"] == "barrier")
    assert set(unanswered) == {again} and f"{kairos.url}/#/runs/ct%3A" in again
    assert sum("failed" in post.body["subject"] for post in hooks.to("/quick")) == 1
