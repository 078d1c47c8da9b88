import pytest

from kairos.model.errors import Invalid
from kairos.model.jobs.fields import FIELDS
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.model.jobs.masking import scrub, shown
from kairos.model.jobs.rendering import differences, job_document
from kairos.model.jobs.table import Credential
from tests.support.credentials import MARKER, planted

CHECKED_BY_HTTP = {"command": "x", "healthCheck": {"port": 80, "path": f"/up?k={MARKER}"}}


def read(job):
    return read_job({"name": "a", **job}, JobDefaults()).spec


def marked_fields(message):
    for field, value in message.ListFields():
        if field.message_type and field.message_type.name in FIELDS:
            for item in value if field.is_repeated else [value]:
                yield from marked_fields(item)
        elif MARKER in str(value):
            yield message.DESCRIPTOR.name, field.name


def test_the_marker_is_planted_in_every_field_that_can_hold_a_credential():
    sensitive = {
        (message, name)
        for message, fields in FIELDS.items()
        for name, field in fields.items()
        if field.rule.credential is not Credential.NEVER
    }
    jobs = [read(job).message for job in (planted(), CHECKED_BY_HTTP)]
    assert {field for job in jobs for field in marked_fields(job)} == sensitive - {("Job", "uris")}


def test_no_marker_is_shown_and_the_job_is_left_alone():
    job = read(planted()).message
    assert MARKER not in f"{shown(job)} {shown(read(CHECKED_BY_HTTP).message)}"
    assert job == read(planted()).message


def test_a_diff_says_that_a_credential_changed_and_no_more():
    bare, old, new = (read(job).message for job in ({"command": "x"}, planted(), planted("2")))
    for pair in ((bare, old), (old, bare), (old, new)):
        assert MARKER not in str(differences(*pair))
    changes = {each.field: each[1:] for each in differences(old, new)}
    assert changes["environmentVariables.DB"] == ("***", "*** (changed)")
    assert all(after == f"{before} (changed)" for before, after in changes.values())


def test_a_refusal_does_not_repeat_a_credential():
    jobs = [
        {"environmentVariables": [f"DB={MARKER}"]},
        {"environmentVariables": [{"name": f"DB={MARKER}"}]},
        {"environmentVariables": {"DB": [MARKER]}},
        {"schedule": f"0 3 * * * mysql -p{MARKER}"},
        {f"export DB={MARKER}": None},
        {"params": {f"DB={MARKER}": None}},
        {"healthCheck": {"port": 80, "path": f"x?key={MARKER}"}},
        {"uris": f"https://u:{MARKER}@h"},
    ]
    for job in jobs:
        with pytest.raises(Invalid) as refusal:
            read({"command": "true", **job})
        assert MARKER not in f"{refusal.value} {refusal.value.problems}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("https://user:pw@host/a.tgz", "https://***@host/a.tgz"),
        ("git clone https://tok3n@host/r", "git clone https://***@host/r"),
        ("ftp://me@corp:p@ss@host/f", "ftp://***@host/f"),
        ("s3://KEY:ab/cd+ef@bucket/f", "s3://***@bucket/f"),
        ("app --dsn user:pw@tcp(db)/x", "app --dsn user:***@tcp(db)/x"),
        ("Failed to fetch 'https://h/a?sv=1&sig=x%3D'", "Failed to fetch 'https://h/a?***'"),
        ("https://h/a?abcdef -v", "https://h/a?*** -v"),
        ('"./run.sh?sig=abc" -v', '"./run.sh?***" -v'),
        ("PGPASSWORD=pw psql", "PGPASSWORD=*** psql"),
        ("AWS_SECRET_ACCESS_KEY='a b' aws", "AWS_SECRET_ACCESS_KEY=*** aws"),
        ('x --api-key "a b" --db-password=c -v', "x --api-key *** --db-password=*** -v"),
        ("""curl -d '{"token": "abc"}'""", """curl -d '{"token": ***}'"""),
        ("curl -H 'Authorization: Bearer abc.def'", "curl -H 'Authorization: Bearer ***'"),
        ("curl -u me:pw h", "curl -u me:*** h"),
        ("mysqldump -u root -ppw db", "mysqldump -u root -p*** db"),
        ("app --password=pw --password pw", "app --password=*** --password ***"),
        ("curl -fsSu me:pw h", "curl -fsSu me:*** h"),
        ("docker login -u me -p pw reg", "docker login -u me -p *** reg"),
        ("mongodump -p 'a b' -d x", "mongodump -p *** -d x"),
        ("redis-cli -p 6379 -a pw ping", "redis-cli -p 6379 -a *** ping"),
        ("sqlcmd -p -U sa -P pw", "sqlcmd -p -U sa -P ***"),
        ("ldapsearch -x -w pw", "ldapsearch -x -w ***"),
        ("sqlplus -s scott/tiger@db @a.sql", "sqlplus -s scott/***@db @a.sql"),
        ("ALTER USER a PASSWORD 'pw';", "ALTER USER a PASSWORD ***;"),
        (
            "curl https://hooks.slack.com/services/T/B/x -d a",
            "curl https://hooks.slack.com/*** -d a",
        ),
        ("a && curl 'https://hc-ping.com/0-1/fail'", "a && curl 'https://hc-ping.com/***'"),
        ("https://api.telegram.org/bot1:a/sendMessage", "https://api.telegram.org/bot***"),
        (f"https://chat.example/hooks/{'x' * 26}", "https://chat.example/hooks/***"),
        (f"https://h/api/webhooks/12/{'x' * 68}?wait=1", "https://h/api/webhooks/***?***"),
        (f"deploy ghp_{'x' * 36} now", "deploy ghp_*** now"),
        (f"deploy kairos_{'0' * 48}", "deploy kairos_***"),
    ],
)
def test_credentials_within_text(text, expected):
    assert scrub(text) == expected
    assert scrub(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Command exited with status 1",
        "curl https://host:8080/pkg@1.2/a.tgz",
        "registry:5000/app:1.2@sha256:0123abcd",
        "mkdir -p out && report --author=me --passes=3 --date 2026-01-01",
        'login --password "$DB_PASSWORD" --token=${TOKEN}',
        "docker run -p 80:80 app && redis-cli -p 6379 ping | grep -a PONG",
        "curl https://host/repo/hooks/pre-commit.sh https://hc-ping.com/$CHECK",
        "sqlplus scott/$PW@db @a.sql",
        "test $? = 0 && mail ops@example.com",
    ],
)
def test_other_text_is_left_as_it_is(text):
    assert scrub(text) == text


def test_an_argument_or_a_label_is_hidden_if_what_precedes_it_says_so():
    arguments = ["--password", "a b", "--token", "$T", "-u", "me:pw", "--date", "today"]
    job = read({"command": "x", "arguments": arguments, "labels": {"apiKey": "k", "tier": "1"}})
    document = job_document(shown(job.message))
    assert " ".join(document["arguments"]) == "--password *** --token $T -u *** --date today"
    assert document["labels"] == {"apiKey": "***", "tier": "1"}


def test_a_jobs_own_values_are_sought_in_what_mesos_says():
    spec = read({"command": "x", "environmentVariables": {"DB": "hunter22", "N": "1"}})
    assert scrub("docker run -e DB=hunter22: status 1", spec) == "docker run -e DB=***: status 1"


@pytest.mark.parametrize("word", ["Bearer", "BEARER"])
def test_a_bearer_token_is_hidden_in_text_with_no_punctuation(word):
    assert scrub(f"rejected {word} abc123def456") == f"rejected {word} ***"
