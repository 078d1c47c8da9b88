import pytest

from kairos.model.jobs.fields import (
    FIELDS,
    Alert,
    Backoff,
    CheckProtocol,
    Fetch,
    JobFields,
    Overlap,
    Slowness,
    UpdateOrder,
    Variable,
)
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.v1 import job_pb2


def read(**fields):
    return read_job({"name": "a", "command": "true", **fields}, JobDefaults())


def test_every_field_of_the_proto_has_a_rule():
    messages = job_pb2.DESCRIPTOR.message_types_by_name
    assert {name: set(fields) for name, fields in FIELDS.items()} == {
        name: set(message.fields_by_name) for name, message in messages.items()
    }


def test_a_bare_job_has_the_defaults():
    fields = read().spec.fields
    assert fields == JobFields()
    assert (fields.retries, fields.jitter, fields.instances) == (2, 0, 1)
    assert fields.overlap is Overlap.QUEUE
    assert fields.epsilon is fields.backoff is fields.max_completion_time is fields.team is None


@pytest.mark.parametrize(
    ("given", "name", "value"),
    [
        ({"retries": 0}, "retries", 0),
        ({"epsilon": "PT15M"}, "epsilon", 900_000),
        ({"killGrace": "0s"}, "kill_grace", 0),
        ({"maxCompletionTime": 3}, "max_completion_time", 3000),
        ({"concurrent": True}, "overlap", Overlap.ALLOW),
        ({"highPriority": True}, "priority", 50),
        ({"priority": "-7"}, "priority", -7),
        ({"async": True}, "is_async", True),
        ({"instances": 200}, "instances", 200),
        ({"pools": ["b", "a"]}, "pools", ("a", "b")),
        ({"params": {"REGION": "eu"}}, "params", {"REGION": "eu"}),
        ({"backoff": {}}, "backoff", Backoff()),
        ({"backoff": {"max": "1h"}}, "backoff", Backoff(initial=1000, max=3_600_000)),
        ({"alert": {"succeedWithin": "1m"}}, "alert", Alert(succeed_within=60_000)),
        ({"alert": {"slowerThan": "1.5X"}}, "alert", Alert(slower_than=Slowness(1.5, None))),
        ({"alert": {"slowerThan": "2s"}}, "alert", Alert(slower_than=Slowness(None, 2000))),
    ],
)
def test_values_are_typed(given, name, value):
    assert getattr(read(**given).spec.fields, name) == value


def test_details_are_typed():
    details = read(uris=["u"], environmentVariables={"A": {"secret": "db"}}).spec.details
    assert details.fetch == (Fetch(uri="u", extract=True),)
    assert details.environment_variables == (Variable(name="A", secret="db"),)
    assert (details.shell, details.mem, details.container) == (True, 128, None)


def test_a_health_check_knows_its_protocol():
    checks = [{"command": "true"}, {"port": 80}, {"port": 80, "protocol": "tcp"}]
    found = [read(healthCheck=check).spec.fields.health_check.protocol for check in checks]
    assert found == list(CheckProtocol)


VOLUME = {"image": "i", "volumes": [{"containerPath": "/c", "hostPath": "/h"}]}


@pytest.mark.parametrize(
    ("given", "order", "stop_delay"),
    [
        ({}, "stop-first", 0),
        ({"ports": [0, 0]}, "start-first", 2000),
        ({"ports": [0, 80]}, "stop-first", 2000),
        ({"ports": [0], "container": VOLUME}, "stop-first", 2000),
        ({"ports": [0], "type": "system"}, "stop-first", 0),
        ({"ports": [0], "update": {"order": "stop-first", "stopDelay": "0s"}}, "stop-first", 0),
        ({"update": {"order": "start-first", "stopDelay": "1s"}}, "start-first", 1000),
    ],
)
def test_the_defaults_of_an_update_follow_from_ports_and_volumes(given, order, stop_delay):
    update = read(**{"type": "service", **given}).spec.fields.update
    assert update.order is UpdateOrder(order)
    assert (update.stop_delay, update.revert) == (stop_delay, True)


def test_jobs_that_differ_only_in_details_share_one_value():
    other = read(name="b", command="false", mem=5, schedule="@daily", retries=7)
    assert read(retries=7).spec.fields is other.spec.fields


def test_the_task_changes_only_with_what_it_runs():
    task = read().spec.task
    policy = {"owner": "o", "retries": 9, "priority": 3, "team": "t", "schedule": "@daily"}
    assert read(**policy, instances=4, alert={"slowerThan": "2x"}).spec.task == task
    changes = [{"command": "x"}, {"mem": 1}, {"params": {"A": ""}}, {"killGrace": "1s"}]
    assert task not in [read(**change).spec.task for change in changes]


def test_the_order_of_variables_is_no_part_of_a_task():
    one, other = (read(environmentVariables=dict.fromkeys(names, "1")) for names in ("AB", "BA"))
    assert one.spec.task == other.spec.task


def test_a_submission_says_whether_its_schedule_was_filled_in():
    given = [{}, {"schedule": "R1//PT24H"}, {"parents": ["p"]}, {"type": "service"}]
    assert [read(**each).implicit_schedule for each in given] == [True, False, False, False]
