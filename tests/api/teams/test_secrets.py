"""A secret's value reaches its task, and nothing else."""

import base64
import json

import pytest

from kairos.api.messages import METHODS
from tests.support.cli import Cli
from tests.support.kairos import Kairos
from tests.support.native import job, refused
from tests.support.transports import Json, until

MARKER = "marker-7f3a-first-line\nmarker-7f3a-second-line"
USES = {"environmentVariables": {"DB": {"secret": "db"}}, "retries": 0}


@pytest.fixture
def kairos(tmp_path):
    with Kairos(tmp_path / "state", "--log_level", "debug", "--grpc_port", 0) as running:
        yield running.wait_ready()


def ended(api, name):
    run = api.call("RunJob", name=name)["id"]
    return until(lambda: (now := api.call("GetRun", runId=run))["outcome"] and now)


def test_a_marker_reaches_the_task_and_nothing_else(kairos, tmp_path):
    api, seen = Json(kairos, ""), tmp_path / "seen"
    uses = job("uses", f'printf %s "$DB" > {seen}; echo "<$DB>"; echo "$DB" >&2; exit 1', **USES)
    with refused("INVALID_ARGUMENT", "no secret 'db'"):
        api.submit(uses)
    said = [kairos.cli("secret", "set", "db", input=MARKER + "\r\n").stdout]
    with api.watch() as events:
        api.submit(uses)
        run = ended(api, "uses")
        for event in events:
            said.append(json.dumps(event))
            if event.get("run", {}).get("outcome"):
                break
    assert seen.read_text() == MARKER
    with refused("FAILED_PRECONDITION", "Job 'uses' uses"):
        api.call("DeleteSecret", name="db")

    pieces = [
        api.call("ReadLog", name="uses", offset=at, length=5)["data"] for at in range(0, 50, 5)
    ]
    assert b"".join(map(base64.b64decode, pieces)) == b"<" + b"*" * 22 + b"\n" + b"*" * 23 + b">\n"
    assert base64.b64decode(api.call("ReadLog", name="uses", offset=-4)["data"]) == b"**>\n"
    said.append(kairos.cli("job", "logs", "uses", "--stderr").stdout)
    for name, method in METHODS.items():
        known = method.input_type.fields_by_name
        query = "name=uses" if "name" in known else f"runId={run['id']}" * ("run_id" in known)
        if not method.server_streaming:
            said.append(kairos.request("GET", f"/api/v1/{name}?{query}").text)
    said += [kairos.request("GET", path).text for path in ("/scheduler/jobs", "/metrics")]
    backup = tmp_path / "backup"
    assert kairos.cli("state", "backup", backup, "--state_dir", kairos.state_dir).returncode == 0
    kairos.stop()
    files = [
        backup,
        *(f for f in kairos.state_dir.rglob("*") if f.name not in ("stdout", "stderr")),
    ]
    said += [kairos.log, *(f.read_bytes().decode("latin-1") for f in files if f.is_file())]
    assert "marker-7f3a" not in "".join(said)
    assert (kairos.state_dir / "secret.key").stat().st_mode & 0o777 == 0o600


def test_backup_and_restore_say_that_secrets_need_their_key(kairos, tmp_path):
    cli, file, key = Cli(), tmp_path / "backup", kairos.state_dir / "secret.key"
    backup = ("state", "backup", file, "--state_dir", kairos.state_dir)
    assert "key" not in cli(*backup).output.replace(str(tmp_path), "")
    kairos.api("SetSecret", name="db", value="right")
    said = cli(*backup).stdout
    assert "1 secret, unreadable without the key" in said and f"a copy of {key} " in said
    assert "1 secret, unreadable" in cli(*backup, "--secret_key_file", tmp_path / "absent").stdout

    restore = ("state", "restore", file, "--state_dir", tmp_path / "new", "--overwrite")
    missing = cli(*restore).stderr
    assert "1 secret cannot be read" in missing and str(tmp_path / "new/secret.key") in missing
    assert cli(*restore, "--secret_key_file", key).stderr == ""
    (tmp_path / "new/secret.key").write_bytes(base64.b64encode(b"k" * 32))
    assert cli(*restore).stderr == missing
    (tmp_path / "new/secret.key").write_bytes(key.read_bytes())
    assert cli(*restore).stderr == ""


def test_a_message_that_quotes_a_value_is_masked(kairos):
    api = Json(kairos, "")
    api.call("SetSecret", name="db", value="status 7")  # The executor's message has these words.
    api.submit(job("uses", "exit 7", **USES))
    assert ended(api, "uses")["message"].endswith("with ***")


def test_the_version_that_a_service_falls_back_to_keeps_its_secret(kairos):
    api, quick = Json(kairos, ""), {"type": "service", "update": {"minHealthy": "0s"}}
    api.call("SetSecret", name="db", value="right")
    api.submit(job("web", "sleep 600", environmentVariables=USES["environmentVariables"], **quick))
    until(lambda: api.call("GetJob", name="web")["service"]["stableVersion"] == 1)
    api.submit(job("web", "sleep 600", mem=10**9, **quick))
    api.call("DisableJob", name="web")
    until(lambda: not api.call("ListRuns", name="web", live=True)["runs"])
    with refused("FAILED_PRECONDITION", "Version 1 of job 'web'"):
        api.call("DeleteSecret", name="db")
    api.call("DeleteJob", name="web")
    api.call("DeleteSecret", name="db")


def test_a_missing_or_wrong_key_loses_nothing_and_a_key_can_be_changed(kairos):
    api, file = Json(kairos, ""), kairos.state_dir / "secret.key"
    api.call("SetSecret", name="db", value="right")
    api.submit(job("uses", 'test "$DB" = right', **USES))
    old, new = file.read_bytes(), base64.b64encode(b"\xfb\xff" * 16) + b"\r\n"
    for content, said in ((None, "Cannot read the key"), (b"junk", "a key"), (new, "not in")):
        file.write_bytes(content) if content else file.unlink()
        run = ended(api, "uses")
        assert run["outcome"] == "failed" and said in run["message"]
        for method, fields in (("SetSecret", {"name": "more", "value": "x"}), ("RekeySecrets", {})):
            with refused("FAILED_PRECONDITION", said):
                api.call(method, **fields)
        assert not api.call("ListSecrets")["secrets"][0]["readable"]
    file.write_bytes(new + old)
    assert ended(api, "uses")["outcome"] == "succeeded"
    assert "1 secret" in kairos.cli("secret", "rekey").stdout
    file.write_bytes(new)
    assert ended(api, "uses")["outcome"] == "succeeded"

    file.write_bytes(old)  # The key in use is lost for good.
    api.call("SetSecret", name="db", value="right")
    assert ended(api, "uses")["outcome"] == "succeeded"


@pytest.mark.parametrize("value", ["", "a\0b", "é" * 17_000], ids=["empty", "NUL", "long"])
def test_a_value_that_no_variable_can_hold_is_refused(server, value):
    with refused("INVALID_ARGUMENT", field="value"):
        Json(server, server.credentials).call("SetSecret", name="bad", value=value)
