import pytest

from kairos.drivers.command import command_of
from kairos.model import limits
from kairos.model.errors import Invalid
from kairos.model.jobs.intake import JobDefaults, check_job, read_job
from kairos.model.jobs.rendering import job_document
from kairos.model.jobs.spec import Counters
from kairos.model.run import Run, Trigger
from kairos.v1 import job_pb2

SERVICE = {"type": "service"}
BAD_PORTS = {"ports": ["x", 0, -1], "healthCheck": {}}
A_IS_1 = {"environmentVariables": [{"name": "A", "value": "1"}]}


def read(fields):
    return read_job({"name": "a", "command": "true", **fields}, JobDefaults())


def container(**fields):
    return {"container": {"image": "i", **fields}}


def test_a_bare_job_runs_once_with_the_servers_resources():
    submission = read_job({"name": "a", "command": "true", "disk": 0}, JobDefaults(1, 2, 3))
    assert job_document(submission.spec.message) == {
        "name": "a",
        "command": "true",
        "schedule": "R1//PT24H",
        "cpus": 1,
        "mem": 2,
        "disk": 3,
    }
    assert (submission.warnings, submission.counters) == ([], Counters())


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"disk": "35", "mem": " 1 ", "retries": "3.0"}, {"disk": 35, "mem": 1, "retries": 3}),
        (
            {"disabled": "True", "shell": "no", "async": 1},
            {"disabled": 1, "shell": 0, "is_async": 1},
        ),
        ({"shell": True, "retries": 2, "type": "BATCH", "overlap": "queue", "cpus": ""}, {}),
        (dict.fromkeys(["shell", "retries", "runAsUser", "parents", "scheduleTimeZone"]), {}),
        ({"overlap": "Allow"}, {"concurrent": True}),
        ({"constraints": ["rack", "UNIQUE"]}, {"constraints": [["rack", "UNIQUE"]]}),
        ({"priority": "50", "highPriority": True}, {"highPriority": True}),
        ({"priority": 0, "alert": {}, "pools": ["b", "a", "b"]}, {"pools": ["a", "b"]}),
        (
            {"environmentVariables": {"A": {"secret": "s"}}},
            {"environmentVariables": [{"name": "A", "secret": "s"}]},
        ),
        (
            {"owner_name": 7, "arguments": [1.5, True]},
            {"ownerName": "7", "arguments": ["1.5", "true"]},
        ),
        ({"parents": ["p", "q", "p"]}, {"parents": ["p", "q"]}),
        ({"killGrace": "PT90S", "epsilon": "15m"}, {"killGrace": "1m30s", "epsilon": "PT15M"}),
        ({"uris": ["u", "u"], "fetch": [{"uri": "u", "extract": True}]}, {"uris": ["u"]}),
        ({"environmentVariables": [{"A": "1"}]}, A_IS_1),
        ({"environmentVariables": {"A": 1}}, A_IS_1),
        ({"environmentVariables": {"name": "A", "value": 1}}, A_IS_1),
        (
            {"environmentVariables": {"name": "x", "A": 1}},
            {"environmentVariables": [{"name": "name", "value": "x"}, {"A": "1"}]},
        ),
        ({"labels": {"a": 1, "b": 2}}, {"labels": {"b": "2", "a": "1"}}),
        (
            {"constraints": [["rack", "max_per", "02"]]},
            {"constraints": [{"attribute": "rack", "operator": "MAX_PER", "value": 2}]},
        ),
        (
            container(
                type="docker", network="host", volumes=[{"containerPath": "/c", "mode": "rw"}]
            ),
            container(volumes=[{"containerPath": "/c"}]),
        ),
        ({**SERVICE, "instances": 1, "update": {"timeout": "300s"}, "parents": []}, SERVICE),
        (
            {**SERVICE, "healthCheck": {"protocol": "http", "port": 80, "grace": "60s"}},
            {**SERVICE, "healthCheck": {"port": 80}},
        ),
    ],
)
def test_equal_jobs_have_equal_bytes(one, other):
    assert read(one).spec.encoded == read(other).spec.encoded
    assert read(one).warnings == []


def test_zero_and_false_are_kept_where_the_default_is_something_else():
    job = read({"retries": 0, "shell": False, "backoff": {}}).spec.message
    assert all(map(job.HasField, ["retries", "shell", "backoff"]))
    assert read({**SERVICE, "instances": 0}).spec.message.HasField("instances")


def test_downloads_keep_their_options_and_a_command_is_never_taken_for_one():
    fetch = [{"uri": "u", "extract": False}, {"uri": "u", "output_file": "copy"}]
    job = read({"command": "httpd", "fetch": fetch, "uris": ["u", "v"]}).spec.message
    assert (job.command, job_document(job)["fetch"]) == ("httpd", [*fetch, {"uri": "v"}])


def test_counters_leave_the_job():
    submission = read({"errorCount": "0", "lastError": "", "lastSuccess": "1970-01-01T00:00:01Z"})
    assert submission.counters == Counters(error_count=0, last_success=1000, last_error=0)
    assert submission.spec.encoded == read({}).spec.encoded


@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        ({"dataJob": True, "parents": ["p"]}, "unknown field 'dataJob' is ignored"),
        ({"executorFlags": "-v"}, "executorFlags is ignored, because the job has no executor"),
        (
            {"command": "https://h/run", "uris": ["u"]},
            "command: a command that is a URL is the only download; fetch is ignored",
        ),
        (
            {"command": "echo hi", "shell": False},
            "command: with shell: false all of it is taken as one program's name; put the rest "
            "in arguments",
        ),
        ({"parents": ["p"], "schedule": "x"}, "schedule is ignored, because the job has parents"),
        (
            {"environmentVariables": [{"A": "1"}, {"A": "2"}]},
            "environmentVariables: 'A' is set twice; the first is used",
        ),
    ],
)
def test_warnings(fields, warning):
    assert read(fields).warnings == [warning]


def test_warnings_are_bounded():
    unknown = {f"x{n}": 1 for n in range(500)}
    assert len(read({**SERVICE, **unknown}).warnings) == limits.MAX_WARNINGS


def test_each_variable_that_kairos_overrides_is_warned_of():
    run = Run("t", "a", 0, 0, Trigger.MANUAL, 0, 0, "0", ports=(1, 2))
    service = {**SERVICE, "ports": [0, 0]}
    built_in = command_of(run, read(service).spec.message).environment
    own = read({**service, "environmentVariables": dict.fromkeys([*built_in, "OWN"], "mine")})
    seen = command_of(run, own.spec.message).environment
    overridden = [name for name in built_in if seen[name] != "mine"]
    assert "HOST" in overridden
    assert [warning.split("'")[1] for warning in own.warnings] == overridden


def test_all_problems_are_reported_together():
    with pytest.raises(Invalid) as refusal:
        read({"name": "a/b", "mem": "1G", "schedule": "x", "scheduleTimeZone": "Mars", **BAD_PORTS})
    fields = ["name", "mem", "ports[0]", "ports[2]", "scheduleTimeZone", "schedule"]
    assert [problem.field for problem in refusal.value.problems] == fields
    assert [line.split(":")[0] for line in str(refusal.value).splitlines()] == fields


def test_problems_are_bounded():
    with pytest.raises(Invalid) as refusal:
        read({"ports": ["x"] * 2000})
    assert len(refusal.value.problems) == limits.MAX_PROBLEMS


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        *[({"name": name}, "name") for name in (None, "..", " ", "a/b", "a\n", "é", "a" * 201)],
        *[({"command": text}, "command") for text in ("", " ", "a\0", "\ud800", ["ls"])],
        *[({"cpus": n}, "cpus") for n in (-1, 0.0004, "lots", "1,5", "nan", 1e400, 10**400, True)],
        ({"cpus": float("nan")}, "cpus"),
        ({"retries": "2.7"}, "retries"),
        ({"retries": 2**31}, "retries"),
        ({"disabled": "maybe"}, "disabled"),
        ({"lastError": "yesterday"}, "lastError"),
        ({"epsilon": 60}, "epsilon"),
        ({"arguments": "-v"}, "arguments"),
        ({"arguments": ["a", None]}, "arguments[1]"),
        ({"ownerName": "x", "owner_name": "y"}, "owner_name"),
        ({"schedule": "R//PT0S"}, "schedule"),
        ({"schedule": ""}, "schedule"),
        ({"scheduleTimeZone": "Mars"}, "scheduleTimeZone"),
        ({"parents": []}, "parents"),
        ({"parents": ["a"]}, "parents"),
        ({"parents": ["p"] * (limits.MAX_PARENTS + 1)}, "parents"),
        ({"overlap": "skip", "concurrent": True}, "overlap"),
        ({"ports": [80, 80]}, "ports"),
        ({"ports": [65536]}, "ports[0]"),
        ({"labels": {"": "x"}}, "labels"),
        ({"environmentVariables": ["A=1"]}, "environmentVariables[0]"),
        ({"environmentVariables": [{"value": "1"}]}, "environmentVariables[0].name"),
        ({"environmentVariables": {"A": "x" * 140_000}}, "environmentVariables"),
        ({"description": "x" * limits.MAX_JOB_BYTES}, ""),
        ({"fetch": [{"uri": "u", "output_file": "../x"}]}, "fetch[0].output_file"),
        ({"constraints": ["rack:EQUALS:r1"]}, "constraints[0]"),
        ({"constraints": [["rack", "IS", "r1"]]}, "constraints[0].operator"),
        *[
            ({"constraints": [["rack", *rest]]}, "constraints[0].value")
            for rest in (["EQUALS"], ["LIKE", "("], ["MAX_PER", "0"], ["UNIQUE", "2"])
        ],
        ({"container": {"type": "DOCKER"}}, "container.image"),
        (container(network="USER"), "container.network"),
        (container(parameters=[{"key": "name", "value": "x"}]), "container.parameters"),
        (container(volumes=[{"hostPath": "/h"}]), "container.volumes[0].containerPath"),
        ({"instances": 0}, "instances"),
        ({"instances": 2, "async": True}, "instances"),
        ({"type": "servce", "instances": 0, "update": {}}, "type"),
        ({"params": {"KAIROS_DATE": "1"}}, "params"),
        *[({"priority": n}, "priority") for n in (101, -101, 0.5, "high", True)],
        ({"priority": 10, "highPriority": True}, "priority"),
        ({"team": "data team"}, "team"),
        ({"pools": ["a", "*"]}, "pools[1]"),
        ({"params": {"A-B": "1"}}, "params"),
        ({"params": {"A": "1"}, **A_IS_1}, "params"),
        *[({"alert": {"slowerThan": x}}, "alert.slowerThan") for x in ("1x", "2", "0s", "x")],
        ({"environmentVariables": {"A": {"secret": ""}}}, "environmentVariables[0].secret"),
        ({"environmentVariables": {"A": {"secrt": "s"}}}, "environmentVariables[0].value"),
        ({**SERVICE, "pools": ["p"]}, "pools"),
        ({**SERVICE, "update": {"order": "first"}}, "update.order"),
        ({"update": {"batchSize": 2}}, "update"),
        ({"type": "system", "instances": 2}, "instances"),
        ({**SERVICE, "schedule": "@daily"}, "schedule"),
        ({**SERVICE, "parents": ["p"]}, "parents"),
        ({**SERVICE, "instances": limits.MAX_INSTANCES + 1}, "instances"),
        ({**SERVICE, "healthCheck": {}}, "healthCheck"),
        ({**SERVICE, "ports": [0], "healthCheck": {"portIndex": 1}}, "healthCheck"),
        ({**SERVICE, "healthCheck": {"protocol": "COMMAND"}}, "healthCheck.command"),
        ({**SERVICE, "healthCheck": {"port": 1, "interval": "0s"}}, "healthCheck.interval"),
        ({**SERVICE, "backoff": {"factor": 0.5}}, "backoff.factor"),
        ({**SERVICE, "backoff": {"initial": "1h"}}, "backoff.initial"),
        ({**SERVICE, "update": {"batchSize": "0"}}, "update.batchSize"),
        ({**SERVICE, "update": {"minHealthy": "5m"}}, "update.minHealthy"),
    ],
)
def test_refusals_name_the_field(fields, field):
    with pytest.raises(Invalid) as refusal:
        read(fields)
    assert [problem.field for problem in refusal.value.problems] == [field]


@pytest.mark.parametrize("fields", [container(), {"executor": "./run"}])
def test_a_container_or_an_executor_needs_no_command(fields):
    assert read({"command": None, **fields}).spec.message.command == ""


def test_a_message_meets_the_same_rules():
    message = job_pb2.Job(name="a", command="true", shell=True, overlap="ALLOW", error_count=4)
    submission = check_job(message, JobDefaults())
    assert submission.spec.encoded == read({"concurrent": True}).spec.encoded
    assert submission.counters.error_count == 4
    message.mem = float("nan")
    with pytest.raises(Invalid, match="mem"):
        check_job(message, JobDefaults())


def test_fields_from_a_newer_client_get_a_warning():
    message = job_pb2.Job.FromString(read({}).spec.encoded + b"\xf8\x3f\x01")
    assert "does not know" in check_job(message, JobDefaults()).warnings[0]
    message.schedule = ""
    with pytest.raises(Invalid, match="would run at once"):
        check_job(message, JobDefaults())
