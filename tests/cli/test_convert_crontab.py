"""Each sample is converted, submitted and run, with programs that only say how they were called."""

import json
import os
import pwd
import shutil
import subprocess
from pathlib import Path

import pytest

from kairos.model.convert.crontab import convert_crontab
from tests.support.cli import Cli

SAMPLES = Path(__file__).with_name("samples") / "crontabs"
CRONS_WAY = {"retries": 0, "overlap": "allow", "epsilon": "1m"}
# For each job, its name, its schedule and what it prints. Then a phrase from each note.
EXPECTED = {
    "personal": (
        [
            ("backup", "30 2 * * *", "backup.sh wiki"),
            ("backup-2", "*/15 9-17 * * mon-fri", "backup.sh notes"),
        ],
        [],
    ),
    "variables": (
        [
            ("echo", "@hourly", '[  hello  world  ][it is "fine"][two words # and no comment][][]'),
            ("echo-2", "@daily", "[$HOME/literal]"),
        ],
        ["line 6: LATER is kept as written"],
    ),
    "mail": (
        [
            ("report", "0 6 * * *", "report daily"),
            ("report-2", "0 7 * * 1", "report weekly"),
            ("report-3", "0 8 1 * *", "report monthly"),
        ],
        ["line 1: MAILFROM was left out", "is not sent its output", "it names no full address"],
    ),
    "zones": (
        [("report", "0 9 * * *", "report here"), ("report-2", "0 9 * * *", "report tokyo")],
        ["line 6: left out: scheduleTimeZone: unknown time zone"],
    ),
    "percent": (
        [
            ("report", "0 1 * * *", "report 100% a%b"),
            ("cat", "0 2 * * *", "Dear $USER,\n\nEND is near, 50% done."),
            ("report-2", "0 3 * * *", "report +"),
        ],
        ["line 2: as in cron, the command ends at its first %", "line 3: as in cron"],
    ),
    "tabs": (
        [("report", "5 4 * * sun", "report sunday"), ("backup", "0 0 1,15 * *", "backup.sh twice")],
        [],
    ),
    "mixed": (
        [("report", "*/60 * * * *", "report sometimes"), ("report-2", "@weekly", "report weekly")],
        [
            "line 1: left out: schedule: @reboot",
            "line 2: cron ran '*/90 * * * *' as '*/60 * * * *'",
            "line 3: left out: schedule: '61 * * * *' is not valid cron",
            "line 4: left out: it has more than five fields",
            "line 5: left out: it is neither",
        ],
    ),
    "bash": (
        [
            ("rotate-logs", "0 0 * * *", "report a b it's"),
            ("warm_cache", "10 * * * *", "flock -n cache.lock report warm"),
        ],
        [],
    ),
    "system": (
        [
            ("cron.hourly", "17 * * * *", "run-parts --report /srv/cron.hourly"),
            ("cron.daily", "25 6 * * *", "run-parts --report /srv/cron.daily"),
        ],
        [],
    ),
    "cron.d/shop": (
        [("artisan", "* * * * *", "php /var/www/shop/artisan schedule:run")],
        ["line 2: left out: in this file an account must come"],
    ),
}


def convert(source, *flags, status=0, **env):
    """The jobs, or else the error. `source` is a sample's path, or text for standard input."""
    path, text = (source, None) if isinstance(source, Path) else ("-", source)
    result = Cli(**env)("job", "convert", path, "--json", *flags, input=text, status=status)
    return json.loads(result.stdout) if result.stdout else result.stderr


@pytest.fixture
def home(tmp_path):
    (tmp_path / "bin").mkdir()
    for name in ("backup.sh", "report", "run-parts", "php", "flock"):
        (tmp_path / "bin" / name).write_text('#!/bin/sh\necho "${0##*/}" "$@"\n')
        (tmp_path / "bin" / name).chmod(0o755)
    for name in ("cat", "nice"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    return tmp_path


@pytest.mark.parametrize("sample", EXPECTED)
def test_a_sample_runs_as_it_did_under_cron(cli, home, sample):
    expected, phrases = EXPECTED[sample]
    status = int(sample in ("zones", "mixed", "cron.d/shop"))  # Each has a line that is left out.
    result = cli("job", "convert", SAMPLES / sample, "--zone", "Europe/Paris", status=status)
    notes = result.stderr.splitlines()[:-1]
    assert all(phrase in note for phrase, note in zip(phrases, notes, strict=True))
    if sample not in ("system", "cron.d/shop"):  # The embedded agent may lack their accounts.
        said = cli("job", "submit", "-", "--dry-run", input=result.stdout).stderr
        # The one warning is about the server: MAILTO needs it to have a mail server.
        assert said.count("Warning") == said.count("--mail_server") == ("owner:" in result.stdout)

    jobs = convert(SAMPLES / sample, "--zone", "Europe/Paris", status=status)
    for job, (name, schedule, output) in zip(jobs, expected, strict=True):
        assert (job["name"], job["schedule"]) == (f"{Path(sample).name}-{name}", schedule)
        assert job.items() >= CRONS_WAY.items()
        variables = job.get("environmentVariables", {}) | {"HOME": home, "PATH": home / "bin"}
        job["environmentVariables"] = {key: str(value) for key, value in variables.items()}
        cli.submit(job | {"schedule": "R0", "runAsUser": None})
        cli("job", "run", job["name"], "--wait")
        assert cli("job", "logs", job["name"]).stdout == f"{output}\n"


def test_settings_apply_to_the_lines_below_them():
    here, tokyo = convert(SAMPLES / "zones", "--zone", "Europe/Paris", status=1)
    assert (here["scheduleTimeZone"], here.get("jitter")) == ("Europe/Paris", None)
    assert (tokyo["scheduleTimeZone"], tokyo["jitter"]) == ("Asia/Tokyo", "10m")
    owners = [job.get("owner") for job in convert(SAMPLES / "mail")]
    assert owners == ["ops@example.com,dba@example.com", None, None]


def notes(text):
    return Cli()("job", "convert", "-", "--zone", "UTC", input=text).stderr.splitlines()[:-1]


@pytest.mark.parametrize(
    ("command", "culprit"),
    [
        ("(bin/server &) ; echo started", "&"),
        ("bin/server & exec bin/client", "&"),
        ("setsid bin/server &", "setsid"),
        ("/usr/bin/setsid bin/server", "setsid"),
        ("pgrep bot || screen -S bot -dm bin/bot", "screen"),
        ("tmux new-session -d bin/bot", "tmux"),
        ("bin/server --daemon", "--daemon"),
        ("{ bin/server & } | logger", "&"),
    ],
)
def test_a_line_that_leaves_a_process_behind_is_warned_of(command, culprit):
    note = notes(f"@daily {command}")[-1]
    assert f"'{culprit}' puts" in note and "is killed as soon as the command ends" in note


@pytest.mark.parametrize(
    ("command", "written", "status"),
    [
        ("./work >log &", "./work >log", 3),
        ("false || nohup ./work >log 2>&1 & # a & b", "false || nohup ./work >log 2>&1 # a & b", 3),
        ("./work >log & exit 4", "trap wait EXIT; ./work >log & exit 4", 4),
        ("./work >log & echo '&' &", "trap wait EXIT; ./work >log & echo '&'", 0),
        ("./work &>log", "./work >log 2>&1", 3),
        ('./work &>> "l"$(echo og)&', './work >> "l"$(echo og) 2>&1', 3),
    ],
)
def test_the_run_lasts_as_long_as_the_work_in_the_background(tmp_path, command, written, status):
    (tmp_path / "work").write_text("#!/bin/sh\nsleep 0.05; echo done; exit 3\n")
    (tmp_path / "work").chmod(0o755)
    result = convert_crontab(f"@daily {command}", "-", lambda: "UTC", user_column=False)
    (job,) = result.jobs
    assert job["command"] == f'cd "$HOME" || exit; {written}'
    assert result.notes and not any("killed" in note for note in result.notes)
    environment = {"HOME": str(tmp_path), "PATH": os.defpath}
    assert subprocess.call(job["command"], shell=True, env=environment) == status
    assert (tmp_path / "log").read_text() == "done\n"


def test_a_success_that_left_work_behind_says_so(cli, name):
    cli.submit({"name": name, "command": "sleep 100 &", "schedule": "R0"})
    for words in (("run", name, "--wait"), ("history", name), ("show", name)):
        assert "what it left in the background" in cli("job", *words).stdout


def test_a_plain_success_says_no_more(cli, name):
    cli.submit({"name": name, "command": "true", "schedule": "R0"})
    for words in (("run", name, "--wait"), ("history", name), ("show", name)):
        shown = cli("job", *words).stdout
        assert "succeeded" in shown and "exited" not in shown


def test_a_file_name_whose_end_is_unclear_is_left_whole():
    command = 'bin/backup &>"$(echo "a b")"'
    assert convert(f"@daily {command}", TZ="UTC")[0]["command"].endswith(f"wait EXIT; {command}")


def test_a_line_that_stays_in_the_foreground_is_not():
    commands = [
        "cd a && bin/b >log 2>&1 <&-",
        "nohup bin/b",
        "setsid -w bin/b",
        "bin/a & bin/b & wait",
        r"""bin/b 'a&b' "c \" & d" e\&f # this & that""",
        "cat %Tom & Jerry",
        "bin/b --no-daemon --daemon-log x",
    ]
    lines = [f"@daily {command}" for command in commands]
    (note,) = notes("\n".join([*lines, "SHELL=/bin/bash", "@daily bin/b &>log |& cat"]))
    assert "line 6: as in cron, the command ends at its first %" in note


def test_programs_are_found_where_cron_found_them(cli, name):
    default, own = convert("@daily true\nPATH=/opt/bin\n@daily true", TZ="UTC")
    assert own["environmentVariables"] == {"PATH": "/opt/bin"}
    cli.submit(default | {"name": name, "command": 'echo "$PATH"', "schedule": "R0"})
    cli("job", "run", name, "--wait")
    assert cli("job", "logs", name).stdout.startswith("/usr/bin:/bin:")


def test_a_space_from_a_web_page_is_pointed_out():
    (note,) = notes("# a\xa0remark\n@daily echo\xa0hello")
    assert "line 2: it has a no-break" in note


def test_only_a_lines_own_comment_describes_it():
    described = [job.get("description") for job in convert(SAMPLES / "personal")]
    assert described == ["Nightly backup of the wiki", None]
    assert not any("description" in job for job in convert(SAMPLES / "system"))


@pytest.mark.parametrize("tz", ["Asia/Tokyo", ":/usr/share/zoneinfo/Asia/Tokyo"])
def test_the_zone_is_the_machines_own(tz):
    assert convert("@daily true", TZ=tz)[0]["scheduleTimeZone"] == "Asia/Tokyo"


def test_a_zone_with_no_name_must_be_given():
    with Cli(TZ="XYZ-3").spawn("job", "convert", SAMPLES / "personal") as process:
        assert b"give it with --zone" in process.stderr.read()
    assert process.returncode == 1


def test_a_user_column_is_seen_or_asked_about():
    assert [job["runAsUser"] for job in convert(SAMPLES / "system")] == ["root", "root"]
    assert convert(SAMPLES / "cron.d/shop", status=1)[0]["runAsUser"] == "shopkeeper"
    own = pwd.getpwuid(os.getuid()).pw_name
    assert convert(f"@daily {own} /bin/true")[0]["runAsUser"] == own
    line = "@daily zorblax /srv/data"
    assert "--user-column" in convert(line, status=1)
    assert convert(line, "--user-column")[0]["runAsUser"] == "zorblax"
    assert convert(line, "--no-user-column")[0]["name"] == "zorblax"


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "@reboot true\n"])
def test_a_file_that_makes_no_job_is_a_failure(text):
    assert "nothing that could be made into a job" in convert(text, status=1)


@pytest.mark.parametrize("sample", EXPECTED)
def test_submit_points_to_convert(cli, sample):
    assert "this is a crontab" in cli("job", "submit", SAMPLES / sample, status=1).stderr


def test_any_line_ends_will_do():
    assert len(convert("@daily true\r@weekly true\r\n@hourly true")) == 3


def test_broken_json_is_not_taken_for_a_crontab():
    assert "not valid JSON" in convert('// An app\n{\n"id": "a"}', status=1)


def test_convert_points_to_submit():
    for text in ("name: a\ncommand: b\n", '[{"name": "a"}]'):
        assert "kairos job submit" in convert(text, status=1)
