import pytest

from tests.support.cli import Cli

cli = Cli()


@pytest.mark.parametrize(
    ("expression", "zone", "after", "times"),
    [
        (
            "30 2 * * *",
            "America/New_York",
            "2026-03-07",
            ["03-07T07:30", "03-08T07:00", "03-09T06:30"],
        ),
        (
            "R/2026-01-31T06:00:00Z/P1M",
            "",
            "2026-01-01",
            ["01-31T06:00", "02-28T06:00", "03-31T06:00"],
        ),
        ("R2/2026-05-01T00:00:00Z/P1D", "", "2026-01-01", ["05-01T00:00", "05-02T00:00"]),
        ("R2/2026-05-01T00:00:00Z/P1D", "", "2026-05-01", ["05-01T00:00", "05-02T00:00"]),
        ("R2/2026-05-01T00:00:00Z/P1D", "", "2026-06-01 09:00", ["06-01T09:00", "06-02T00:00"]),
        ("R0/2026-05-01T00:00:00Z/P1D", "", "2026-01-01", []),
        ("R1//P1Y", "", "2026-05-01 10:00", ["05-01T10:00"]),
    ],
)
def test_gives_utc_times_up_to_the_repeat_count(expression, zone, after, times):
    shown = cli.json("schedule", expression, "--zone", zone, "--after", after, "--count", 3)
    assert shown == [f"2026-{time}:00Z" for time in times]


def test_the_table_has_local_time_beside_utc():
    result = cli("schedule", "30 2 * * *", "--zone", "America/New_York", "--after", "2026-03-08")
    assert result.stdout.splitlines()[1].startswith(
        "Sun 2026-03-08 03:00:00 EDT  Sun 2026-03-08 07:00:00"
    )


@pytest.mark.parametrize(
    ("args", "status", "words"),
    [
        (["R/2026-06-01T00:00:00Z/P1H"], 1, "did you mean PT1H?"),
        (["0 0 31 2 *"], 1, "schedule: "),
        (["@daily", "--zone", "Europe/Pariss"], 2, "did you mean Europe/Paris?"),
        (["@daily", "--after", "tomorrow"], 2, "--after"),
        (["@daily", "--count", "0"], 2, "--count"),
    ],
)
def test_refuses_with_the_cause(args, status, words):
    result = cli("schedule", *args, status=status)
    assert words in result.stderr
    assert not result.stdout
