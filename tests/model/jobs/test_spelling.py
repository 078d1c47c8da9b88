import pytest

from kairos.model.errors import Invalid
from kairos.model.jobs.intake import JobDefaults, read_job

DAILY = {"name": "a", "command": "true", "schedule": "@daily"}
ONCE = {"name": "a", "command": "true"}


def refusal(job, chronos=False):
    with pytest.raises(Invalid) as caught:
        read_job(job, JobDefaults(), chronos=chronos)
    (problem,) = caught.value.problems
    return str(problem)


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        ("shedule", "schedule"),
        ("Schedule", "schedule"),
        ("schedule ", "schedule"),
        ("scheduel", "schedule"),
        ("disable", "disabled"),
        ("cpu", "cpus"),
        ("max-completion-time", "maxCompletionTime"),
        ("enviromentVariable", "environmentVariables"),
        ("depends_on", "parents"),
        ("memory", "mem"),
        ("timeZone", "scheduleTimeZone"),
        ("image", "container.image"),
    ],
)
def test_a_slip_is_refused_except_on_chronoss_routes(key, meant):
    assert refusal({**DAILY, key: "1"}) == f"{key}: is not a field; did you mean {meant}?"
    (warning,) = read_job({**DAILY, key: "1"}, JobDefaults(), chronos=True).warnings
    assert warning == f"unknown field {key!r} is ignored; did you mean {meant}?"


def test_a_slip_within_a_field_is_refused():
    job = {**DAILY, "container": {"image": "i", "volume": []}}
    assert refusal(job) == "container.volume: is not a field; did you mean volumes?"


@pytest.mark.parametrize("key", ["comment", "_comment", "x-defaults", "dataJob", "id", "tags"])
def test_another_field_is_only_warned_of(key):
    (warning,) = read_job({**DAILY, key: "1"}, JobDefaults()).warnings
    assert warning.startswith(f"unknown field {key!r} is ignored")


@pytest.mark.parametrize("chronos", [False, True])
@pytest.mark.parametrize(
    "more",
    [
        {"shedule": "@monthly"},
        {"depends_on": ["p"]},
        {"runsAt": "noon"},
        {"container": {"image": "i", "schedule": "@monthly"}},
        {"type": "sysbatch", "runsAt": "noon"},
    ],
)
def test_an_unknown_field_never_lets_a_job_run_at_once(more, chronos):
    assert "is not a field" in refusal(ONCE | more, chronos)


@pytest.mark.parametrize("chronos", [False, True])
def test_a_missing_field_points_to_its_misspelling(chronos):
    job = {"name": "a", "comand": "true", "schedule": "@daily"}
    assert "did you mean command?" in refusal(job, chronos)
