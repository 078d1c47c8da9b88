import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

from kairos.ui.routes import STATIC, add_routes


@pytest.fixture
async def client():
    app = web.Application()
    add_routes(app)
    async with TestClient(TestServer(app)) as client:
        yield client


async def test_the_page_may_load_and_call_only_its_own_server(client):
    response = await client.get("/")
    assert response.content_type == "text/html"
    policy = dict(
        rule.split(" ", 1) for rule in response.headers["Content-Security-Policy"].split("; ")
    )
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert policy.pop("require-trusted-types-for") == "'script'"
    assert set(policy.values()) == {"'self'", "'none'"}


async def test_every_file_is_served_and_lies_where_the_package_includes_it(client):
    files = [path for path in STATIC.rglob("*") if path.is_file()]
    assert files
    for path in files:
        name = path.relative_to(STATIC)
        assert len(name.parts) <= 2
        assert await (await client.get(f"/ui/{name}")).read() == path.read_bytes()


async def test_a_copy_is_reused_only_while_its_content_is_current(client):
    first = await client.get("/ui/main.js")
    assert first.content_type == "text/javascript"
    assert first.headers["Cache-Control"] == "no-cache"
    tag = first.headers["ETag"]
    for sent in (tag, f"W/{tag}"):  # A proxy that compresses weakens the tag.
        assert (await client.get("/ui/main.js", headers={"If-None-Match": sent})).status == 304
    assert (await client.get("/ui/lib/dom.js", headers={"If-None-Match": tag})).status == 200


@pytest.mark.parametrize("path", ["/ui/missing.js", "/ui/lib", "/ui/..%2Froutes.py"])
async def test_nothing_else_is_served(client, path):
    assert (await client.get(path)).status == 404
