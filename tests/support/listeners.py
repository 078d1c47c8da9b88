"""Real servers on loopback that keep what they are sent."""

import asyncio
import json
from contextlib import asynccontextmanager
from email import message_from_bytes, policy
from typing import NamedTuple

from aiohttp import web
from aiohttp.test_utils import RawTestServer
from aiosmtpd.smtp import SMTP


class Posted(NamedTuple):
    path: str
    headers: dict
    body: dict


class Hooks:
    def __init__(self):
        self.posts = []
        self.statuses = {}  # By path: the next answers. None is no answer at all.
        self.headers = {"Location": "/moved"}

    def to(self, path):
        return [post for post in self.posts if post.path == path]

    async def handle(self, request):
        self.posts.append(Posted(request.path, request.headers, json.loads(await request.read())))
        status = (self.statuses.get(request.path) or [200]).pop(0)
        if status is None:
            await asyncio.Event().wait()
        return web.Response(status=status, headers=self.headers)


@asynccontextmanager
async def http_listener(tls=None):
    hooks = Hooks()
    server = RawTestServer(hooks.handle)
    await server.start_server(ssl=tls)
    hooks.url = str(server.make_url("")).rstrip("/")
    try:
        yield hooks
    finally:
        await server.close()


class Mailbox:
    def __init__(self):
        self.mails = []  # Recipients and message.
        self.replies = {}  # By recipient: the next answers.

    async def handle_RCPT(self, server, session, envelope, address, options):
        reply = (self.replies.get(address) or ["250 OK"]).pop(0)
        if reply == "250 OK":
            envelope.rcpt_tos.append(address)
        return reply

    async def handle_DATA(self, server, session, envelope):
        mail = message_from_bytes(envelope.content, policy=policy.default)
        self.mails.append((envelope.rcpt_tos, mail))
        return "250 OK"


@asynccontextmanager
async def smtp_listener(tls=None, **options):
    mailbox = Mailbox()
    server = await asyncio.get_running_loop().create_server(
        lambda: SMTP(mailbox, hostname="here", **options), "127.0.0.1", 0, ssl=tls
    )
    mailbox.address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
    try:
        yield mailbox
    finally:
        server.close()
