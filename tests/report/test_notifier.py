import asyncio
import ssl
import subprocess
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest
from aiosmtpd.smtp import AuthResult

from kairos.core.ports.calls import Notice, NoticeKind
from kairos.core.ports.output import Output
from kairos.model.errors import Invalid
from kairos.model.jobs.spec import Spec
from kairos.model.records import JobStatus
from kairos.report import notifier
from kairos.report.destinations import NotifySettings
from kairos.report.letters import compose
from kairos.v1.job_pb2 import Job
from tests.support.embedded import until
from tests.support.listeners import http_listener, smtp_listener

SENDER = "Kairos <kairos@example.com>"


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(notifier, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(notifier, "FLUSH", 60)


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """A server's context, and the file of its self-signed certificate."""
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=here "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    return context, folder / "cert.pem"


def notice(news=NoticeKind.FAILED, detail="", owner="a@example.com", name="nightly"):
    spec = Spec.of(Job(name=name, command="make\nall", owner=owner, cpus=0.1, mem=128))
    return Notice(
        news, spec, JobStatus(name, 1, error_count=1, last_error=1000), 1000, detail, "t1"
    )


@asynccontextmanager
async def telling(**settings):
    """Leaving the block waits until everything is sent or given up."""
    runtime = SimpleNamespace(listeners=[])
    told = notifier.Notifier(runtime, NotifySettings(**settings))
    running = asyncio.create_task(told.run())
    yield lambda *notices: runtime.listeners[0](Output(notices=list(notices)))
    await told.close()
    await running


def test_every_kind_of_news_has_a_letter_and_chronos_subjects_are_kept():
    letters = {news: compose(notice(news, "why {0}"), "") for news in NoticeKind}
    assert all(
        "'nightly'" in each.subject and "why {0}" in each.message for each in letters.values()
    )
    assert letters[NoticeKind.FAILED].subject == " [Chronos] job 'nightly' failed!"
    assert letters[NoticeKind.DELETED].subject == " [Chronos] Your job 'nightly' was deleted!"
    for news in (NoticeKind.DISABLED, NoticeKind.SPENT):
        assert compose(notice(news), "prod").subject == "[prod] [Chronos] job 'nightly' disabled"


async def test_text_cannot_ping_a_channel_and_accents_survive():
    async with http_listener() as hooks:
        async with telling(slack_url=f"{hooks.url}/s", mattermost_url=f"{hooks.url}/m") as tell:
            tell(notice(detail="<!channel> @here <@U1> &#64;all café"))
        for path in ("/s", "/m"):
            [post] = hooks.to(path)
            text = post.body["text"]
            assert "café" in text and not any(ping in text for ping in ("<", "@here", "&#64;"))


async def test_sentry_gets_one_event_id_however_often_it_is_tried():
    async with http_listener() as hooks:
        hooks.statuses["/base/api/42/store/"] = [503, 429]
        async with telling(raven_dsn=hooks.url.replace("//", "//key:sec@") + "/base/42") as tell:
            tell(notice())
    assert len(hooks.posts) == 3 and len({post.body["event_id"] for post in hooks.posts}) == 1
    _, headers, event = hooks.posts[0]
    assert "sentry_key=key, sentry_secret=sec" in headers["X-Sentry-Auth"]
    assert event["level"] == "error" and "failed!\n\nIt failed" in event["message"]
    assert event["tags"] == {"owner": "a@example.com", "job": "nightly", "command": "make all"}
    assert (event["extra"]["errorCount"], event["extra"]["softError"]) == (1, False)


@pytest.mark.parametrize(("status", "attempts"), [(404, 1), (307, 1), (500, 6)])
async def test_a_refusal_is_logged_without_secrets_and_the_next_is_sent(status, attempts, caplog):
    async with http_listener() as hooks:
        hooks.statuses["/SECRET"] = [status] * attempts
        settings = {"http_notification_credentials": "me:SECRET"}
        async with telling(http_notification_url=f"{hooks.url}/SECRET", **settings) as tell:
            tell(notice(name="first"), notice(name="second"))
    assert [post.body["job"] for post in hooks.posts] == ["first"] * attempts + ["second"]
    assert f"answered {status}" in caplog.text and "SECRET" not in caplog.text


async def test_a_silent_endpoint_times_out_and_is_tried_again(monkeypatch):
    monkeypatch.setattr(notifier, "TIMEOUT", 0.3)
    monkeypatch.setattr(notifier, "ATTEMPTS", 100)
    async with http_listener() as hooks:
        hooks.statuses["/s"] = [None]
        async with telling(slack_url=f"{hooks.url}/s") as tell:
            tell(notice())
    assert len(hooks.posts) >= 2


async def test_a_dead_channel_holds_up_no_other_and_keeps_a_bounded_queue(monkeypatch, caplog):
    for name, value in {"MAX_WAITING": 2, "TIMEOUT": 600, "FLUSH": 0.01}.items():
        monkeypatch.setattr(notifier, name, value)
    async with http_listener() as hooks:
        hooks.statuses["/dead"] = [None]
        async with telling(slack_url=f"{hooks.url}/dead", mattermost_url=f"{hooks.url}/m") as tell:
            for sent in range(1, 6):
                tell(notice())
                await until(lambda n=sent: len(hooks.to("/m")) == n and hooks.to("/dead"))
        assert len(hooks.to("/dead")) == 1 and "Slack: 5 notifications were not" in caplog.text

        monkeypatch.setattr(notifier, "FLUSH", 60)
        async with telling(slack_url=f"{hooks.url}/flood") as tell:
            tell(*[notice()] * 9)
        assert len(hooks.to("/flood")) == 2 and "7 notifications dropped" in caplog.text


async def test_mail_goes_to_each_real_address_once_and_takes_no_headers_from_users():
    owner = (
        "nobody, a@example.com,a@example.com, gone@example.com, Bée <b@example.com>,"
        "c@example.com\r\nBcc: d@example.com"
    )
    async with smtp_listener() as box:
        box.replies = {"gone@example.com": ["550 No"], "b@example.com": ["451 Later"]}
        async with telling(mail_server=box.address, mail_from=SENDER, cluster_name="x\ny") as tell:
            tell(notice(owner=owner, detail="café\r\n.\r\nBcc: e@example.com"))
    assert [to for to, _ in box.mails] == [["a@example.com"], ["b@example.com"]]
    mail = box.mails[1][1]
    assert (mail["From"], mail["To"], mail["Bcc"]) == (SENDER, "b@example.com", None)
    assert mail["Subject"] == "[x y] [Chronos] job 'nightly' failed!"
    assert "café\r\n.\r\nBcc" in mail.get_content()


@pytest.mark.filterwarnings("ignore:.*(login_data|Requiring AUTH)")
@pytest.mark.parametrize("trusted", [True, False])
@pytest.mark.parametrize("from_the_start", [True, False])
async def test_a_password_goes_only_to_a_verified_mail_server(
    tls, trusted, from_the_start, monkeypatch
):
    context, certificate = tls
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    logins = []

    def check(server, session, envelope, mechanism, given):
        logins.append(tuple(given))
        return AuthResult(success=True)

    how = (
        {"tls": context, "auth_require_tls": False} if from_the_start else {"tls_context": context}
    )
    login = {"mail_user": "me", "mail_password": "pw", "mail_ssl": from_the_start}
    async with (
        smtp_listener(authenticator=check, **how) as box,
        telling(mail_server=box.address, mail_from=SENDER, **login) as tell,
    ):
        tell(notice())
    assert (len(box.mails), logins) == ((1, [(b"me", b"pw")]) if trusted else (0, []))


async def test_a_webhook_with_an_unknown_certificate_is_sent_nothing(tls, caplog):
    async with http_listener(tls[0]) as hooks, telling(slack_url=f"{hooks.url}/SECRET") as tell:
        tell(notice())
    assert not hooks.posts and "Certificate" in caplog.text and "SECRET" not in caplog.text


@pytest.mark.parametrize(
    "settings",
    [
        {"slack_url": "hooks.example.com/SECRET"},
        {"raven_dsn": "https://example.com/SECRET"},
        {"mail_server": "example.com:SECRET", "mail_from": SENDER},
    ],
)
def test_a_bad_setting_names_its_flag_and_not_its_value(settings):
    with pytest.raises(Invalid, match=f"--{next(iter(settings))}") as refusal:
        notifier.Notifier(SimpleNamespace(listeners=[]), NotifySettings(**settings))
    assert "SECRET" not in str(refusal.value)
