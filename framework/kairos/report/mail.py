"""Mail, to each address among a job's owners."""

import ipaddress
import logging
import re
import ssl
from contextlib import suppress
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr

import aiosmtplib

from kairos.core.ports.notices import Notice

from .channel import Undelivered
from .destinations import NotifySettings, split_address
from .letters import Letter, owners

log = logging.getLogger(__name__)

_TLS_PORT = 465
MAX_RECIPIENTS = 100
# Narrower than the standard, so that nothing in an address means anything in a header.
_ADDRESS = re.compile(r"[\w.+'=%#&/~-]{1,64}@[\w.-]{1,255}")


class Mail:
    name = "mail"

    def __init__(self, settings: NotifySettings) -> None:
        self._settings = settings
        self._host, self._port = split_address(settings.mail_server, "--mail_server")
        self._login = bool(settings.mail_user and settings.mail_password)
        self._sender = parseaddr(settings.mail_from)[1]
        self._tls = ssl.create_default_context() if self._login or settings.mail_ssl else None
        if settings.mail_ssl and self._port != _TLS_PORT:
            log.warning(
                "With --mail_ssl, Kairos speaks TLS from the start to port %d, where Chronos used "
                "%d whatever --mail_server said. If that port expects STARTTLS, as 25 and 587 do, "
                "every mail will fail: write port %d, or leave out --mail_ssl",
                *(self._port, _TLS_PORT, _TLS_PORT),
            )

    def recipients(self, notice: Notice) -> list[str]:
        named = (owner.rpartition("<")[2] for owner in owners(notice)[:MAX_RECIPIENTS])
        addresses = dict.fromkeys(each.removesuffix(">") for each in named)
        return list(filter(_ADDRESS.fullmatch, addresses))

    def _write(self, letter: Letter, address: str) -> EmailMessage:
        mail = EmailMessage()
        mail["From"], mail["To"] = self._settings.mail_from, address
        mail["Subject"] = " ".join(letter.subject.split())
        mail["Date"] = formatdate(letter.notice.time / 1000, usegmt=True)
        mail["Message-ID"] = make_msgid(domain=self._sender.partition("@")[2] or "kairos")
        mail["Auto-Submitted"] = "auto-generated"
        mail.set_content(letter.message, cte="quoted-printable")
        return mail

    async def send(self, letter: Letter, recipient: str) -> None:
        settings, mail = self._settings, self._write(letter, recipient)
        # A relay that asks for no login often offers STARTTLS with a certificate that nobody can
        # verify, so that is tried only when there is a password to protect.
        client = aiosmtplib.SMTP(
            hostname=self._host,
            port=self._port,
            use_tls=settings.mail_ssl,
            start_tls=None if self._login and not settings.mail_ssl else False,
            tls_context=self._tls,
        )
        try:
            await client.connect()
            if self._login:
                await self._log_in(client)
            await client.send_message(mail, sender=self._sender, recipients=[recipient])
            with suppress(aiosmtplib.SMTPException):  # The mail has been taken either way.
                await client.quit(timeout=1)
        except aiosmtplib.SMTPRecipientsRefused as error:
            raise _refused(error.recipients[0].code) from None
        except aiosmtplib.SMTPResponseException as error:
            raise _refused(error.code) from None
        except (aiosmtplib.SMTPException, OSError) as error:
            cause = error.__cause__ or error
            raise Undelivered(type(cause).__name__, final=not isinstance(error, OSError)) from None
        finally:
            client.close()

    async def _log_in(self, client: aiosmtplib.SMTP) -> None:
        if not (client.get_transport_info("sslcontext") or _is_loopback(self._host)):
            raise Undelivered(
                "the server offers no STARTTLS, and the password is not sent in the clear. "
                "Give --mail_server a port that does, or use --mail_ssl",
                final=False,  # So the mail is still there once that is put right.
            )
        await client.login(self._settings.mail_user, self._settings.mail_password)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _refused(code: int) -> Undelivered:
    return Undelivered(f"the server answered {code}", final=code >= 500)
