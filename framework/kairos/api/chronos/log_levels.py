"""/logging, which shows and sets log levels until the process ends."""

import logging
from urllib.parse import parse_qsl

from aiohttp import web

from kairos.model.errors import Invalid

_LEVELS = ("DEBUG", "INFO", "WARN", "WARNING", "ERROR")


async def show(request: web.Request) -> web.Response:
    rows = "".join(
        f"<tr><td>{name}<td>{logging.getLevelName(logging.getLogger(name).getEffectiveLevel())}"
        for name in _loggers()
    )
    page = f"<!doctype html><title>Log levels</title><table><tr><th>logger<th>level{rows}</table>"
    return web.Response(text=page, content_type="text/html")


async def change(request: web.Request) -> web.Response:
    form = dict(parse_qsl((await request.read()).decode(errors="replace")))
    name, level = form.get("logger"), form.get("level", "").upper()
    if name not in _loggers():
        raise Invalid("must be one that GET /logging lists", "logger")
    if level not in _LEVELS:
        raise Invalid(f"must be one of {', '.join(_LEVELS)}", "level")
    logging.getLogger(name).setLevel(level)
    return await show(request)


def _loggers() -> list[str]:
    """Only our own: a library's debug lines may hold secrets."""
    return sorted(
        name for name in logging.root.manager.loggerDict if name.split(".")[0] == "kairos"
    )
