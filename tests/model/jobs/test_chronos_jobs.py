import pytest

from kairos.model.errors import Invalid
from kairos.model.jobs.intake import JobDefaults, read_job, read_stored_job
from kairos.model.time.times import format_time

JOB = {"name": "a", "command": "true", "schedule": "R/2026-07-01T10:00:00+09:00/P1D"}
EXPORTED = {**JOB, "successCount": 7, "errorCount": 0}


def start(submission):
    return format_time(submission.spec.schedule.start)[11:16]


def test_a_zone_of_null_in_an_export_is_the_default():
    submission = read_job(EXPORTED | {"scheduleTimeZone": "null"}, JobDefaults())
    assert (start(submission), submission.spec.zone, submission.warnings) == ("01:00", "", [])


def test_the_text_null_is_no_value():
    names = ["scheduleTimeZone", "lastError", "epsilon", "runAsUser", "executor", "owner"]
    submission = read_job(EXPORTED | dict.fromkeys(names, "null"), JobDefaults())
    assert submission.spec.encoded == read_job(JOB, JobDefaults()).spec.encoded
    assert (submission.warnings, submission.counters.last_error) == ([], 0)


@pytest.mark.parametrize("zone", ["UTC+8", "+08:00", "europe/paris", "CEST", "pst", "null"])
def test_a_takeover_keeps_the_times_of_a_zone_that_chronos_took_for_gmt(zone):
    submission = read_stored_job(EXPORTED | {"scheduleTimeZone": zone}, JobDefaults())
    assert start(submission) == "10:00"
    (warning,) = submission.warnings
    assert f"did not know {zone!r}" in warning


@pytest.mark.parametrize(
    ("zone", "utc"),
    [
        ("", "01:00"),
        ("UTC", "10:00"),
        ("GMT+8", "02:00"),
        ("Europe/Paris", "08:00"),
        ("PST", "17:00"),
    ],
)
def test_a_zone_that_chronos_knew_is_kept(zone, utc):
    for read in (read_job, read_stored_job):
        submission = read(EXPORTED | {"scheduleTimeZone": zone}, JobDefaults())
        assert (start(submission), submission.warnings) == (utc, [])


@pytest.mark.parametrize(
    ("zone", "utc"), [("UTC+8", "02:00"), ("CEST", "10:00"), ("EST5", "10:00")]
)
def test_an_export_is_warned_of_such_a_zone(zone, utc):
    submission = read_job(EXPORTED | {"scheduleTimeZone": zone}, JobDefaults())
    (warning,) = submission.warnings
    assert start(submission) == utc and "used GMT" in warning


def test_a_new_job_owes_nothing_to_chronoss_zones():
    assert read_job(JOB | {"scheduleTimeZone": "UTC+8"}, JobDefaults()).warnings == []
    for job, chronos in ((JOB, False), (JOB | {"successCount": 3}, False), (EXPORTED, True)):
        with pytest.raises(Invalid, match="unknown time zone"):
            read_job(job | {"scheduleTimeZone": "CEST"}, JobDefaults(), chronos=chronos)


def test_only_a_job_from_chronos_may_mean_dhaka_by_bst():
    with pytest.raises(Invalid, match="Asia/Dhaka"):
        read_job(JOB | {"scheduleTimeZone": "BST"}, JobDefaults())
    kept = read_stored_job(JOB | {"scheduleTimeZone": "BST"}, JobDefaults())
    assert start(kept) == "04:00" and "Asia/Dhaka" in kept.warnings[0]


def test_a_takeover_leaves_out_what_chronos_stored_and_never_used():
    network = {"name": "n", "portMappings": [{"hostPort": "80", "containerPort": "80"}]}
    container = {"type": "MESOS", "image": "i", "networkInfos": [network]}
    stored = EXPORTED | {"mem": -1, "lastSuccess": "today", "container": container}
    submission = read_stored_job(stored, JobDefaults())
    assert (submission.spec.details.mem, submission.spec.shape.ports) == (128, ())
    assert submission.spec.details.container.network_infos[0].name == "n"
    assert [each.split()[0] for each in submission.warnings] == [
        *("mem", "lastSuccess", "container.networkInfos:")
    ]


def test_a_takeover_warns_of_a_start_in_the_servers_own_zone():
    (warning,) = read_stored_job(JOB | {"schedule": "R/2030-01-01T10/P1D"}, JobDefaults()).warnings
    assert "its server's zone" in warning


@pytest.mark.parametrize("count", [0, 3])
def test_our_own_export_is_not_told_what_chronos_did(count):
    ours = JOB | {"successCount": count}
    assert read_job(ours | {"scheduleTimeZone": "UTC+8"}, JobDefaults()).warnings == []
    with pytest.raises(Invalid, match="unknown time zone"):
        read_job(ours | {"scheduleTimeZone": "Europe/Pari"}, JobDefaults())
