"""Mail, to each address among a job's owners."""

import re
import ssl
from collections.abc import Iterator
from contextlib import suppress
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr
from functools import partial

import aiosmtplib

from .channel import Delivery, Undelivered
from .destinations import NotifySettings, split_address
from .letters import Letter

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

    def deliveries(self, letter: Letter) -> Iterator[Delivery]:
        for owner in letter.owners[:MAX_RECIPIENTS]:
            address = owner.rpartition("<")[2].removesuffix(">")
            if _ADDRESS.fullmatch(address):
                yield partial(self._send, self._write(letter, address), address)

    def _write(self, letter: Letter, address: str) -> EmailMessage:
        mail = EmailMessage()
        mail["From"], mail["To"] = self._settings.mail_from, address
        mail["Subject"] = " ".join(letter.subject.split())
        mail["Date"] = formatdate(letter.notice.time / 1000, usegmt=True)
        mail["Message-ID"] = make_msgid(domain=self._sender.partition("@")[2] or "kairos")
        mail["Auto-Submitted"] = "auto-generated"
        mail.set_content(letter.message, cte="quoted-printable")
        return mail

    async def _send(self, mail: EmailMessage, address: str) -> None:
        settings = self._settings
        # A relay that asks for no login often offers STARTTLS with a certificate that nobody can
        # verify, so that is tried only when there is a password to protect.
        client = aiosmtplib.SMTP(
            hostname=self._host,
            port=self._port,
            username=settings.mail_user if self._login else None,
            password=settings.mail_password if self._login else None,
            use_tls=settings.mail_ssl,
            start_tls=None if self._login and not settings.mail_ssl else False,
            tls_context=self._tls,
        )
        try:
            await client.connect()
            await client.send_message(mail, sender=self._sender, recipients=[address])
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


def _refused(code: int) -> Undelivered:
    return Undelivered(f"the server answered {code}", final=code >= 500)
