import asyncio
import socket
import ssl
import subprocess
import time
from contextlib import asynccontextmanager
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from aiosmtpd.smtp import AuthResult

from kairos.core.ports.notices import Notice, NoticeKind
from kairos.core.ports.output import Output
from kairos.model.errors import Invalid
from kairos.model.job_status import JobStatus
from kairos.model.jobs.spec import Spec
from kairos.report import notifier, outbox
from kairos.report.channel import Undelivered
from kairos.report.destinations import NotifySettings
from kairos.report.letters import compose
from kairos.report.webhooks import configured
from kairos.v1.job_pb2 import Job
from tests.support.embedded import until
from tests.support.listeners import http_listener, smtp_listener

SENDER = "Kairos <kairos@example.com>"


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(outbox, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(outbox, "TIMEOUT", 60)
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


def notice(news=NoticeKind.FAILED, detail="", owner="a@example.com", name="nightly", age=0, **job):
    job = {"command": "make\nall", "cpus": 0.1, "mem": 128, **job}
    spec, now = Spec.of(Job(name=name, owner=owner, **job)), int((time.time() - age) * 1000)
    return Notice(
        news, spec, JobStatus(name, 1, error_count=1, last_error=1000), now, detail, "t:1"
    )


@asynccontextmanager
async def telling(**settings):
    """Leaving the block waits until everything is sent or given up."""
    loaded, table = asyncio.Event(), SimpleNamespace(left_over=lambda _: ())
    loaded.set()
    view = SimpleNamespace(of=lambda _: table)
    runtime = SimpleNamespace(listeners=[], terms=1, loaded=loaded, view=lambda: view)
    told = notifier.Notifier(runtime, NotifySettings(**settings), "https://k.example/")
    running = asyncio.create_task(told.run())
    yield lambda *notices: runtime.listeners[0](Output(notices=list(notices)))
    await told.close()
    await running


def test_every_kind_of_news_has_a_letter_and_chronos_subjects_are_kept():
    letters = {news: compose([notice(news, "why {0}")]) for news in NoticeKind}
    assert all(
        "'nightly'" in each.subject and "why {0}" in each.message for each in letters.values()
    )
    assert letters[NoticeKind.FAILED].subject == " [Chronos] job 'nightly' failed!"
    assert letters[NoticeKind.DELETED].subject == " [Chronos] Your job 'nightly' was deleted!"
    for news in (NoticeKind.DISABLED, NoticeKind.SPENT):
        letter = compose([notice(news)], "prod")
        assert letter.subject == "[prod] [Chronos] job 'nightly' disabled"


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


@pytest.mark.parametrize(("status", "age"), [(404, 0), (307, 0), (500, 25 * 3600)])
async def test_a_refusal_is_logged_without_secrets_and_the_next_is_sent(status, age, caplog):
    async with http_listener() as hooks:
        hooks.statuses["/SECRET"] = [status]
        settings = {"http_notification_credentials": "me:SECRET"}
        async with telling(http_notification_url=f"{hooks.url}/SECRET", **settings) as tell:
            tell(notice(name="first", age=age), notice(name="second"))
    assert [post.body["job"] for post in hooks.posts] == ["first", "second"]
    assert f"answered {status}" in caplog.text and "SECRET" not in caplog.text


async def test_a_letter_that_always_fails_is_kept_and_lets_the_next_pass():
    async with http_listener() as hooks:
        hooks.statuses["/h"] = [500] * 7 + [200, 500]
        async with telling(http_notification_url=f"{hooks.url}/h") as tell:
            tell(notice(name="first"), notice(name="second"))
    assert [post.body["job"] for post in hooks.posts] == ["first"] * 7 + [
        "second",
        "first",
        "first",
    ]


async def test_a_silent_endpoint_times_out_and_is_tried_again(monkeypatch):
    monkeypatch.setattr(outbox, "TIMEOUT", 0.3)
    async with http_listener() as hooks:
        hooks.statuses["/s"] = [None]
        async with telling(slack_url=f"{hooks.url}/s") as tell:
            tell(notice())
    assert len(hooks.posts) >= 2


async def test_a_dead_channel_holds_up_no_other(monkeypatch, caplog):
    monkeypatch.setattr(outbox, "TIMEOUT", 600)
    monkeypatch.setattr(notifier, "FLUSH", 0.01)
    async with http_listener() as hooks:
        hooks.statuses["/dead"] = [None]
        async with telling(slack_url=f"{hooks.url}/dead", mattermost_url=f"{hooks.url}/m") as tell:
            for sent in range(1, 6):
                tell(notice())
                await until(lambda n=sent: len(hooks.to("/m")) == n and hooks.to("/dead"))
    assert len(hooks.to("/dead")) == 1 and "Slack: 5 notifications are left" in caplog.text


async def test_a_flood_is_summed_up_and_other_news_is_not_lost_in_it():
    flood = [notice(name=f"j{n}", detail="exit 1", owner=f"{n % 2}@x.org") for n in range(10_000)]
    async with http_listener() as hooks, smtp_listener() as box:
        channels = {"http_notification_url": f"{hooks.url}/h", "mail_server": box.address}
        async with telling(mail_from=SENDER, **channels) as tell:
            tell(*flood, notice(name="mine"), notice(NoticeKind.MISSED, name="rare"))
    summary, rare = (post.body for post in hooks.posts)
    assert summary["subject"] == " [Chronos] job 'j0' failed! (and 10,000 more like it)"
    assert (summary["count"], len(summary["jobs"].split(","))) == ("10001", 10_001)
    assert "\nj19: exit 1\nAnd 9,981 more jobs.\nhttps://k.example/#/history" in summary["message"]
    assert rare["job"] == "rare" and "count" not in rare
    assert sorted((to, mail["Subject"].partition("job ")[2]) for [to], mail in box.mails) == [
        ("0@x.org", "'j0' failed! (and 4,999 more like it)"),
        ("1@x.org", "'j1' failed! (and 4,999 more like it)"),
        ("a@example.com", "'mine' failed!"),
        ("a@example.com", "'rare' missed a run"),
    ]


async def test_retry_after_is_honoured():
    async with http_listener() as hooks:
        hooks.statuses["/s"], hooks.headers = [429], {"Retry-After": "1"}
        began = time.monotonic()
        async with telling(slack_url=f"{hooks.url}/s") as tell:
            tell(notice())
    assert len(hooks.posts) == 2 and time.monotonic() - began >= 0.99


@pytest.mark.parametrize("header", ["date", "soon", "-5", "Mon, 01 Jan 99999999999 00:00:00 GMT"])
async def test_retry_after_may_be_a_date_and_nonsense_is_ignored(header):
    async with http_listener() as hooks:
        text = formatdate(time.time() + 900, usegmt=True) if header == "date" else header
        hooks.statuses["/s"], hooks.headers = [503], {"Retry-After": text}
        settings = NotifySettings(slack_url=f"{hooks.url}/s")
        with pytest.raises(Undelivered) as refusal:
            await next(configured(settings)).send(compose([notice()]), "")
    assert refusal.value.retry_after == (pytest.approx(850, abs=50) if header == "date" else 0)


def test_a_letter_links_to_its_run():
    letter = compose([notice()], ui_url="https://k.example/kairos")
    assert letter.message.endswith("\nhttps://k.example/kairos/#/runs/t%3A1")


@pytest.mark.parametrize("count", [1, 30])
async def test_no_channel_is_shown_a_credential(count, caplog):
    uri = "https://me:SECRET@files.example/a.tgz?sig=SECRET"
    leaky = {
        "command": f"{uri} --now",
        "fetch": [{"uri": uri}],
        "executor": uri,
        "executor_flags": "--token=SECRET",
        "environment_variables": [{"name": "TOKEN", "value": "SECRET-value"}],
        "detail": f"Failed to fetch '{uri}' with SECRET-value",
    }
    async with http_listener() as hooks, smtp_listener() as box:
        channels = {
            f"{kind}_url": hooks.url for kind in ("slack", "mattermost", "http_notification")
        }
        dsn = hooks.url.replace("//", "//key@") + "/1"
        async with telling(
            mail_server=box.address, mail_from=SENDER, raven_dsn=dsn, **channels
        ) as tell:
            tell(*(notice(**leaky) for _ in range(count)))
    texts = [str(post.body) for post in hooks.posts] + [box.mails[0][1].get_content()]
    assert len(texts) == 5 and all("files.example" in text for text in texts)
    assert "SECRET" not in "".join(texts) + caplog.text


@pytest.mark.parametrize(("port", "said"), [(587, True), (25, True), (465, False)])
def test_mail_ssl_on_another_port_than_chronos_used_is_said_at_start_up(port, said, caplog):
    settings = NotifySettings(mail_server=f"127.0.0.1:{port}", mail_from=SENDER, mail_ssl=True)
    notifier.Notifier(SimpleNamespace(listeners=[]), settings)
    assert ("write port 465, or leave out --mail_ssl" in caplog.text) == said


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
        tell(notice(age=25 * 3600))  # Too old for a second attempt.
    assert (len(box.mails), logins) == ((1, [(b"me", b"pw")]) if trusted else (0, []))


@pytest.mark.filterwarnings("ignore:.*(login_data|Requiring AUTH)")
@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "mail.example"])
async def test_a_password_goes_in_the_clear_only_to_loopback(host, monkeypatch, caplog):
    logins, resolve = [], socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *a, **k: resolve("127.0.0.1", *a, **k))

    def check(server, session, envelope, mechanism, given):
        logins.append(tuple(given))
        return AuthResult(success=True)

    async with smtp_listener(authenticator=check, auth_require_tls=False) as box:
        login = {"mail_user": "me", "mail_password": "pw", "mail_from": SENDER}
        async with telling(mail_server=box.address.replace("127.0.0.1", host), **login) as tell:
            tell(notice(age=25 * 3600))  # Too old for a second attempt.
    remote = host == "mail.example"
    assert (len(box.mails), logins) == ((0, []) if remote else (1, [(b"me", b"pw")]))
    assert ("offers no STARTTLS" in caplog.text) == remote


async def test_the_log_says_once_that_owners_are_told_nothing_without_a_channel(caplog):
    async with telling() as tell:
        tell(notice(name="ownerless", owner=""))
        assert "channel" not in caplog.text
        ownerless = [notice(name=f"j{n}", owner="") for n in range(60)]
        tell(*ownerless, notice(name="first"), notice(name="second"))
        tell(notice(name="third"))
    assert caplog.text.count("no notification channel") == 1
    assert "The owner of job 'first' was not told" in caplog.text


async def test_the_log_says_once_of_each_owner_that_mail_cannot_reach(caplog):
    async with smtp_listener() as box, telling(mail_server=box.address, mail_from=SENDER) as tell:
        tell(notice(name="a", owner="data team"), notice(name="b", owner="data team"))
        tell(notice(name="c", owner="web team"), notice(name="d", owner="x, ops@example.com"))
    warned = [line for line in caplog.messages if "has no mail address" in line]
    assert [line.split("'")[1] for line in warned] == ["a", "c"]
    assert len(box.mails) == 1


async def test_a_webhook_with_an_unknown_certificate_is_sent_nothing(tls, caplog):
    async with http_listener(tls[0]) as hooks, telling(slack_url=f"{hooks.url}/SECRET") as tell:
        tell(notice(age=25 * 3600))  # Too old for a second attempt.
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
