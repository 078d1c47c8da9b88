import copy
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.model.errors import Invalid
from kairos.model.jobs.intake import JobDefaults, check_job, read_job
from kairos.model.jobs.rendering import chronos_document, differences, job_document
from kairos.v1 import job_pb2

PAIRS = [{"key": "k", "value": "v"}]
BATCH = {
    "name": "b",
    "command": "run",
    "shell": False,
    "epsilon": "PT30M",
    "retries": 0,
    "cpus": 1.5,
    "mem": 64,
    "disk": 1,
    "schedule": "R//P1D",
    "scheduleTimeZone": "PST",
    "overlap": "skip",
    "jitter": "1m",
    "arguments": ["", "é"],
    "labels": {"a": ""},
    "fetch": [{"uri": "u", "extract": False, "output_file": "f"}, {"uri": "v"}],
    "environmentVariables": [{"name": "A", "value": "1"}, {"name": "B"}],
    "constraints": [["rack", "LIKE", "r.*"], ["hostname", "UNIQUE"]],
    "container": {
        "image": "i",
        "network": "USER",
        "parameters": PAIRS,
        "networkInfos": [{"name": "n", "labels": PAIRS, "portMappings": [{"containerPort": 80}]}],
        "volumes": [
            {"containerPath": "/a"},
            {"containerPath": "/b", "external": {"name": "e", "provider": "p", "options": PAIRS}},
        ],
    },
}
SERVICE = {
    "name": "s",
    "command": "run",
    "cpus": 1,
    "mem": 1,
    "disk": 1,
    "type": "service",
    "instances": 0,
    "ports": [0, 80],
    "gpus": 1,
    "killGrace": "0s",
    "healthCheck": {"protocol": "TCP", "portIndex": 1, "maxFailures": 0},
    "backoff": {"factor": 1.5, "max": "1h"},
    "update": {"batchSize": "2", "minHealthy": "1s"},
}
DEPENDENT = {"name": "d", "command": "run", "parents": ["p"], "uris": ["u"], "concurrent": True}


def read(document):
    return read_job(document, JobDefaults()).spec.message


def assert_every_form_reads_back(job):
    for form in (job_document(job), chronos_document(job), chronos_document(job, mirror=True)):
        again = read_job(json.loads(json.dumps(form, allow_nan=False)), JobDefaults())
        assert again.spec.message == job
        assert not [warning for warning in again.warnings if "unknown field" in warning]
    assert check_job(job, JobDefaults()).spec.message == job


@pytest.mark.parametrize("document", [BATCH, SERVICE])
def test_a_job_in_normal_form_is_shown_as_written(document):
    assert job_document(read(document)) == document


@pytest.mark.parametrize("document", [BATCH, SERVICE, DEPENDENT])
def test_posting_back_changes_nothing(document):
    assert_every_form_reads_back(read(document))


def test_chronos_keys_order_and_defaults():
    job = read({"name": "a", "command": "c", "schedule": "@daily"})
    job.success_count = 3
    assert json.dumps(chronos_document(job)) == (
        '{"name": "a", "command": "c", "shell": true, "epsilon": "", "executor": "", '
        '"executorFlags": "", "taskInfoData": "", "retries": 2, "owner": "", "ownerName": "", '
        '"description": "", "async": false, "successCount": 3, "errorCount": 0, "lastSuccess": "", '
        '"lastError": "", "cpus": 0.1, "disk": 256.0, "mem": 128.0, "disabled": false, '
        '"softError": false, "dataProcessingJobType": false, "errorsSinceLastSuccess": 0, '
        '"fetch": [], "uris": [], "environmentVariables": [], "arguments": [], '
        '"highPriority": false, "runAsUser": "", "concurrent": false, "maxCompletionTime": 0, '
        '"constraints": [], "schedule": "@daily", "scheduleTimeZone": ""}'
    )


def test_a_dependent_job_has_no_schedule_keys():
    assert list(chronos_document(read(DEPENDENT)))[-2:] == ["constraints", "parents"]


def test_chronos_nested_forms():
    document = chronos_document(read(BATCH))
    container = document["container"]
    assert (container["type"], container["forcePullImage"]) == ("DOCKER", False)
    assert "networkName" not in container
    assert container["volumes"][0] == {"containerPath": "/a", "mode": "RW"}
    ports = container["networkInfos"][0]["portMappings"]
    assert ports == [{"hostPort": "0", "containerPort": "80"}]
    assert document["fetch"][1] == {
        "uri": "v",
        "executable": False,
        "cache": False,
        "extract": True,
    }
    assert document["environmentVariables"][1] == {"name": "B", "value": ""}


def test_mirroring():
    assert not chronos_document(read(BATCH))["uris"]
    assert chronos_document(read(BATCH), mirror=True)["uris"] == ["u", "v"]
    assert chronos_document(read(DEPENDENT))["uris"] == ["u"]


def test_differences():
    changed = {
        **BATCH,
        "shell": True,
        "mem": 128,
        "disabled": True,
        "arguments": ["x"],
        "backoff": {},
        "container": {**BATCH["container"], "image": "j"},
        "environmentVariables": {"A": "2", "B": "", "C": ""},
        "labels": {},
    }
    assert differences(read(BATCH), read(BATCH)) == []
    assert differences(read(BATCH), read(changed)) == [
        ("shell", "false", "true"),
        ("mem", "64", "128"),
        ("disabled", "false", "true"),
        ("environmentVariables.A", "***", "*** (changed)"),
        ("environmentVariables.C", "", '""'),
        ("arguments", '["","é"]', '["x"]'),
        ("container.image", "i", "j"),
        ("labels.a", '""', ""),
        ("backoff", "", "{}"),
    ]


MESSAGES = job_pb2.DESCRIPTOR.message_types_by_name.values()
FIELD_NAMES = sorted({field.json_name for message in MESSAGES for field in message.fields})
SCALARS = st.one_of(
    st.sampled_from([None, True, 0, 1, 2**31, 10**400, "", " ", "2", "5s", "\ud800", "\0", "tcp"]),
    st.sampled_from(["allow", "system", "UNIQUE", "MESOS", "@daily", "2026-01-01", "10%"]),
    st.floats(),
    st.text(max_size=5),
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(FIELD_NAMES), inner, max_size=3)
    ),
    max_leaves=4,
)


def places(value):
    """Every list item and field of a document."""
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield value, key
            yield from places(child)


@settings(derandomize=True, deadline=None, database=None, max_examples=800)
@given(st.sampled_from([BATCH, SERVICE, DEPENDENT]), st.booleans(), st.integers(0, 999), VALUES)
def test_any_change_is_refused_or_reads_back(document, filled, place, value):
    document = chronos_document(read(document)) if filled else copy.deepcopy(document)
    choices = list(places(document))
    parent, key = choices[place % len(choices)]
    parent[key] = value
    try:
        job = read(document)
    except Invalid as refusal:
        assert str(refusal).encode()
    else:
        assert_every_form_reads_back(job)


def test_the_reference_describes_every_field():
    page = (Path(__file__).parents[3] / "docs" / "jobs.md").read_text(encoding="utf-8")
    assert [name for name in FIELD_NAMES if f"`{name}`" not in page] == []
