import pytest

from kairos.model.jobs.rendering import job_document
from kairos.model.jobs.review import review


def faults(**document):
    return sorted(problem.field for problem in review(document).problems)


def test_every_faulty_field_is_reported_and_the_sound_ones_are_kept():
    document = {"name": "a/b", "cpus": "many", "schedule": "often", "mem": "64", "owner": "ops"}
    assert faults(**document) == ["command", "cpus", "name", "schedule"]
    assert job_document(review(document).job) == {"mem": 64, "owner": "ops"}


def test_a_sound_job_comes_back_in_normal_form():
    typed = {"schedule": "0 2 * * *", "schedule_time_zone": "Asia/Tokyo", "type": "SYSBATCH"}
    job, problems, warnings = review({"name": "j", "command": "true", "note": 1, **typed})
    assert (job.type, job.schedule_time_zone, problems) == ("sysbatch", "Asia/Tokyo", [])
    assert "'note'" in warnings[0]


@pytest.mark.parametrize(
    ("fields", "blamed"),
    [
        ({"command": "true", "type": "servant", "instances": 2}, "type"),
        ({"container": {"image": "i", "network": "none at all"}}, "container.network"),
        (
            {"command": "true", "type": "service", "ports": "x", "healthCheck": {"path": "/x"}},
            "ports",
        ),
        ({"command": "true", "ownerName": "a", "owner_name": "b"}, "owner_name"),
    ],
)
def test_no_field_is_blamed_for_the_fault_of_another(fields, blamed):
    assert faults(name="j", **fields) == [blamed]
