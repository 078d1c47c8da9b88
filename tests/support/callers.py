"""For tests that serve routes without the gate in front of them."""

from aiohttp import web

from kairos.api.http.middleware import CALLER
from kairos.core.teams.callers import Caller

ADMIN = Caller("admin", "127.0.0.1")


def app_for_an_admin():
    @web.middleware
    async def sign_in(request, handler):
        request[CALLER] = ADMIN
        return await handler(request)

    return web.Application(middlewares=[sign_in])
