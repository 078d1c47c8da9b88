"""The channels that are one HTTP POST: Slack, Mattermost, Sentry and the operator's own URL."""

import html
import ssl
import time
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from hashlib import blake2b

import aiohttp
import msgspec
from yarl import URL

from kairos import __version__
from kairos.core.ports.notices import Notice
from kairos.model.errors import Invalid

from .channel import Undelivered
from .destinations import NotifySettings
from .letters import Letter, owners

_TRY_AGAIN = (408, 429)  # Besides the server's own errors.
_MAX_OWNED = 100  # Notices of a summary whose owners are named.
_MAX_TAG = 200  # Sentry drops a longer one, or one with a line break.


@dataclass(frozen=True, slots=True, repr=False)
class Webhook:
    name: str
    url: URL
    payload: Callable[[Letter], Mapping[str, object]]
    headers: dict[str, str] = field(default_factory=dict)
    # aiohttp's own default is left without the system's authorities: see cli/serve.py.
    tls: ssl.SSLContext = field(default_factory=ssl.create_default_context)

    def recipients(self, notice: Notice) -> tuple[str]:
        return (self.name,)

    async def send(self, letter: Letter, recipient: str) -> None:
        body = msgspec.json.encode(self.payload(letter))
        headers = {"Content-Type": "application/json", **self.headers}
        try:
            async with aiohttp.request(
                "POST", self.url, data=body, headers=headers, allow_redirects=False, ssl=self.tls
            ) as response:
                status, later = response.status, response.headers.get("Retry-After", "")
        except aiohttp.ClientError as error:
            raise Undelivered(type(error).__name__, final=False) from None
        if status >= 300:
            final = status < 500 and status not in _TRY_AGAIN
            raise Undelivered(
                f"the server answered {status}", final=final, retry_after=_seconds(later)
            )


def _seconds(retry_after: str) -> float:
    """The header is a number of seconds, or a date."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        date = parsedate_tz(retry_after)
        return mktime_tz(date) - time.time() if date else 0
    except (ValueError, OverflowError):
        return 0


def configured(settings: NotifySettings) -> Iterator[Webhook]:
    if settings.slack_url:
        yield Webhook("Slack", _url(settings.slack_url, "--slack_url"), _chat)
    if settings.mattermost_url:
        yield Webhook("Mattermost", _url(settings.mattermost_url, "--mattermost_url"), _chat)
    if settings.http_notification_url:
        url, headers = _url(settings.http_notification_url, "--http_notification_url"), {}
        if credentials := settings.http_notification_credentials:
            url = url.with_user(None)
            headers["Authorization"] = f"Basic {b64encode(credentials.encode()).decode()}"
        yield Webhook("HTTP", url, _plain, headers)
    if settings.raven_dsn:
        yield _sentry(_url(settings.raven_dsn, "--raven_dsn"))


def _url(text: str, flag: str) -> URL:
    try:
        url = URL(text)
        if url.scheme in ("http", "https") and url.host:
            return url
    except ValueError:
        pass
    raise Invalid("must be an http:// or https:// URL", flag)


def _sentry(dsn: URL) -> Webhook:
    folder, _, project = dsn.path.rstrip("/").rpartition("/")
    if not (dsn.user and project):
        raise Invalid("must be like https://KEY@HOST/PROJECT", "--raven_dsn")
    auth = f"Sentry sentry_version=7, sentry_client=kairos/{__version__}, sentry_key={dsn.user}"
    if dsn.password:
        auth += f", sentry_secret={dsn.password}"
    url = dsn.origin().with_path(f"{folder}/api/{project}/store/")
    return Webhook("Sentry", url, _event, {"X-Sentry-Auth": auth})


def _chat(letter: Letter) -> dict[str, str]:
    text = f"{letter.subject}: {letter.message}" if letter.message else letter.subject
    # Slack's mentions are <!channel> and Mattermost's are @channel. A zero-width space breaks one.
    return {"text": html.escape(text, quote=False).replace("@", "@\u200b")}


def _plain(letter: Letter) -> dict[str, str]:
    notices = letter.notices
    to = dict.fromkeys(owner for notice in notices[:_MAX_OWNED] for owner in owners(notice))
    optional = {
        "subject": letter.subject,
        "message": letter.message,
        "to": ",".join(to),
        "url": letter.link,
    }
    if len(notices) > 1:
        optional["count"] = str(len(notices))
        optional["jobs"] = ",".join(dict.fromkeys(notice.spec.name for notice in notices))
    return {
        **{key: text for key, text in optional.items() if text},
        "job": letter.job.name,
        "command": letter.job.command,
        **{
            key: str(value).lower() if isinstance(value, bool) else str(value)
            for key, value in letter.facts.items()
        },
    }


def _event(letter: Letter) -> dict[str, object]:
    tags = {"owner": letter.job.owner, "job": letter.job.name, "command": letter.job.command}
    identity = f"{letter.notice.time} {letter.subject} {letter.message}".encode()
    return {
        "event_id": blake2b(identity, digest_size=16).hexdigest(),  # Sentry knows a repeat by it.
        "timestamp": letter.notice.time / 1000,
        "platform": "other",
        "level": "error",
        "message": f"{letter.subject}\n\n{letter.message}",
        "tags": {key: " ".join(text.split())[:_MAX_TAG] for key, text in tags.items() if text},
        "extra": letter.facts,
    }
