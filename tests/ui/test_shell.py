"""What surrounds every page: the layout, the connection and the address."""

import itertools
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mesos_lab import free_port, wait_for
from tests.support.browser import (
    ON_REQUEST,
    click,
    expect,
    names,
    new_context,
    region,
    run_to_end,
    submit,
)
from tests.support.kairos import Kairos


@pytest.mark.parametrize("width", [360, 870])
def test_pages_fit_a_narrow_screen(page, kairos, width):
    name = "wide" * 40
    submit(kairos, name, command="true " + "x" * 300)
    titles = {
        "jobs?search=wide": "Jobs",
        f"jobs/{name}": name,
        "history": "History",
        f"jobs/{name}/edit": f"Edit {name}",
        "agents": "Agents",
        f"runs/{run_to_end(kairos, name)}": f"Run of {name}",
        "offers": "Offers",
        f"jobs/{name}/grid": name,
        "audit": "Audit",
    }
    page.set_viewport_size({"width": width, "height": 700})
    for place, title in titles.items():
        page.goto(f"/#/{place}")
        expect(page.get_by_role("heading", level=1)).to_have_text(title)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, place


def test_more_tabs_than_the_browser_has_connections_all_stay_live(page, context, kairos):
    tabs = [page, *(context.new_page() for _ in range(6))]
    for tab in tabs:
        tab.goto("/#/jobs?search=shared")
        expect(tab.get_by_text("No jobs match")).to_be_visible()
    tabs.pop().goto("about:blank")  # It held the stream.
    # Polling would refresh the pages too, so listen to what the tabs pass on.
    page.evaluate("""() => {
        window.heard = [];
        window.channel = new BroadcastChannel(`${origin}/api/v1/`);
        channel.onmessage = ({ data }) => heard.push(data.names);
    }""")
    edits = itertools.count()

    def passed_on():
        submit(kairos, "shared", description=str(next(edits)))
        return page.evaluate("heard.flat().includes('shared')")

    wait_for(passed_on, "another tab to take over the stream")
    for tab in tabs:
        expect(tab.locator("a.name")).to_have_text("shared")


def test_it_works_under_a_path_prefix(page, kairos):
    submit(kairos, "prefixed")

    def proxy(route):
        _, prefix, rest = route.request.url.partition("/tools/kairos/")
        route.continue_(url=f"{kairos.url}/{rest}") if prefix else route.abort()

    page.route("**/*", proxy)
    page.goto("/tools/kairos/#/jobs?search=prefixed")
    click(page, "Disable prefixed")
    expect(page.locator("tbody")).to_contain_text("Disabled")


@contextmanager
def other_site():
    class Blank(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Blank) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def test_a_page_from_another_origin_cannot_submit_or_run_a_job(page, kairos, refusals):
    refusals += ["Failed to load resource", "CORS"]
    submit(kairos, "guarded")
    job = {"name": "foreign", "command": "true", "schedule": ON_REQUEST}
    requests = [
        ["POST", f"{kairos.url}/api/v1/SubmitJobs", {"jobs": [{"job": job}]}],
        ["POST", f"{kairos.url}/api/v1/RunJob", {"name": "guarded"}],
        ["POST", f"{kairos.url}/v1/scheduler/iso8601", job],
        ["PUT", f"{kairos.url}/v1/scheduler/job/guarded", None],
        ["GET", f"{kairos.url}/api/v1/RunJob?name=guarded", None],
    ]
    # Each goes once as a form could send it, and once as JSON, which needs a preflight.
    send = """async (requests) => {
        const json = { headers: { "Content-Type": "application/json" } };
        for (const [method, url, data] of requests)
            for (const style of [{ mode: "no-cors" }, json])
                await fetch(url, { method, body: data && JSON.stringify(data), ...style })
                    .catch(() => {});
    }"""
    with other_site() as url:
        page.goto(url)
        page.evaluate(send, requests)
    assert names(kairos, "foreign") == []
    assert kairos.api("ListRuns", name="guarded")["total"] == 0

    page.goto("/")  # The same requests work from the server's own page.
    page.evaluate(send, requests)
    assert names(kairos, "foreign") == ["foreign"]
    assert kairos.api("ListRuns", name="guarded")["total"] > 0


def test_it_says_when_mesos_is_out_of_reach_and_welcomes_a_newcomer(page, tmp_path):
    with Kairos(tmp_path, "--master", f"127.0.0.1:{free_port()}", "--grpc_port", 0) as lonely:
        page.goto(lonely.url)
        expect(page.get_by_role("alert")).to_contain_text("disconnected from Mesos")
        expect(page.get_by_role("alert")).to_contain_text("cannot connect (connection refused).")
        expect(page.get_by_role("link", name="Create your first job")).to_be_visible()
        page.close()


def test_it_says_when_the_server_is_gone_and_recovers(page, kairos, refusals):
    refusals.append("Failed to load resource")
    submit(kairos, "outage-1")
    page.goto("/#/jobs?search=outage")
    expect(page.locator("a.name")).to_have_text(["outage-1"])
    kairos.stop()
    try:
        expect(page.get_by_role("alert")).to_contain_text("Kairos cannot be reached")
        expect(page.locator("a.name")).to_have_text(["outage-1"])
    finally:
        kairos.start().wait_ready()
    submit(kairos, "outage-2")
    expect(page.locator("a.name")).to_have_text(["outage-1", "outage-2"])
    expect(page.get_by_role("alert")).to_be_empty()


def test_it_works_behind_credentials(browser, tmp_path):
    with Kairos(tmp_path, "--http_credentials", "ann:sesame", "--grpc_port", 0) as server:
        submit(server.wait_ready(), "private", command="echo hush")
        stranger = new_context(
            browser, server.url, http_credentials={"username": "ann", "password": "no"}
        )
        assert stranger.new_page().goto("/").status == 401
        stranger.close()

        # As in a bookmark. `fetch` refuses such an address, so the page must not reuse it.
        context = new_context(browser, server.url.replace("//", "//ann:sesame@"))
        page = context.new_page()
        page.goto("/#/jobs/private/logs")
        click(page, "Run")
        expect(region(page, "Output")).to_have_text("hush")
        context.close()
