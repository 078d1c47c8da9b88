"""The UI in Chromium, against a real server with the embedded agent."""

import itertools
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mesos_lab import free_port
from mesos_lab.cluster import wait_for
from tests.support.browser import PATIENCE, chromium, expect
from tests.support.kairos import Kairos

ON_REQUEST = "R0//PT24H"
MARKUP = '<img src=x onerror="window.ran=1"><b id=bold>hi</b>'


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def kairos(browser, tmp_path_factory):
    with Kairos(tmp_path_factory.mktemp("ui")) as server:
        yield server.wait_ready()


@pytest.fixture(scope="module")
def context(browser, kairos):
    context = browser.new_context(base_url=kairos.url, timezone_id="UTC", locale="en-GB")
    context.set_default_timeout(PATIENCE)
    return context


@pytest.fixture
def refusals():
    """Patterns for the failed requests that a test means to cause, which Chromium logs."""
    return []


@pytest.fixture
def page(context, refusals):
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    yield page
    for each in context.pages:
        each.close()
    assert [text for text in errors if not any(re.search(r, text) for r in refusals)] == []


def submit(kairos, name, **fields):
    idle = {} if "type" in fields or "parents" in fields else {"schedule": ON_REQUEST}
    job = {"name": name, "command": "true", "cpus": 0.01, "mem": 8, **idle, **fields}
    kairos.api("SubmitJobs", jobs=[{"job": job}])


def names(kairos, search):
    return [job["name"] for job in kairos.api("ListJobs", search=search)["jobs"]]


def click(scope, name, role="button"):
    scope.get_by_role(role, name=name, exact=True).click()


def field(page, label):
    return page.get_by_role("textbox", name=label, exact=True)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def wait_until(path):
    return f"until [ -e {path} ]; do sleep 0.05; done"


def test_create_a_job_watch_it_run_and_read_its_log(page, tmp_path):
    page.goto("/#/jobs")
    click(page, "New job", "link")
    field(page, "Name").fill("first job")
    command = f"echo one; echo oops >&2; {wait_until(tmp_path / 'go')}; echo two"
    field(page, "Command").fill(command)
    page.get_by_label("Runs", exact=True).select_option("once")
    click(page, "Create job")
    expect(region(page, "Status")).to_contain_text("1 task is running")

    click(page, "Logs", "link")
    expect(region(page, "Output")).to_have_text("one")
    page.evaluate("getSelection().selectAllChildren(document.querySelector('.log span'))")
    (tmp_path / "go").touch()
    expect(region(page, "Output")).to_have_text("one two")
    assert page.evaluate("getSelection().toString()").strip() == "one"
    click(page, "stderr")
    expect(region(page, "Output")).to_contain_text("oops")
    click(page, "Overview", "link")
    expect(page.get_by_role("figure")).to_contain_text("1 succeeded")


def test_a_large_log_is_read_from_either_end(page, kairos):
    submit(kairos, "chatty", command="seq 100000")
    kairos.api("RunJob", name="chatty")
    wait_for(lambda: kairos.api("GetJob", name="chatty")["successCount"], "the run to end")
    page.goto("/#/jobs/chatty/logs")

    expect(region(page, "Output")).to_contain_text("99999 100000")
    click(page, "Go to the start")
    expect(page.get_by_text("Bytes 0\u2013131,072 of 588,895")).to_be_visible()
    click(page, "Read more")
    expect(page.get_by_text("Bytes 0\u2013262,144 of 588,895")).to_be_visible()
    lines = region(page, "Output").text_content().split()
    assert lines[:40_000] == [str(n) for n in range(1, 40_001)]


def test_find_why_a_job_waits(page, kairos):
    submit(kairos, "picky", type="service", constraints=[["rack", "EQUALS", "r9"]])
    page.goto("/#/jobs?search=picky")
    click(page, "picky", "link")
    why = region(page, "Why it is waiting")
    expect(why.get_by_role("row", name="registered")).to_contain_text("1")
    expect(why.get_by_role("row", name="r9")).to_contain_text("none")


def test_markup_and_terminal_escapes_show_as_text(page, kairos):
    text, shown = f"{MARKUP}\x1b[31m\u202e", MARKUP + r"\x1b[31m\u202e"
    submit(kairos, "markup", description="old")
    submit(kairos, "markup", description=text, command=f"echo '{text}'; printf '\\377'")
    kairos.api("RunJob", name="markup")
    for tab, where, wanted in [
        ("", ".description", shown),
        ("", ".command", shown),
        ("/versions", "table", shown),
        ("/logs", ".log", f"{shown} \ufffd"),
    ]:
        page.goto(f"/#/jobs/markup{tab}")
        expect(page.locator(where).first).to_contain_text(wanted)
        assert page.locator("main img, #bold").count() == 0
    assert page.evaluate("window.ran") is None


def test_a_refusal_shows_at_its_field_and_a_schedule_is_previewed(page, kairos, refusals):
    refusals.append("status of 40[09]")
    submit(kairos, "taken")
    page.goto("/#/new")
    field(page, "Name").fill("taken")
    field(page, "Command").fill("false")
    click(page, "Create job")
    expect(field(page, "Schedule")).to_have_accessible_description(re.compile("is empty"))
    field(page, "Schedule").fill("30 2 * * *")
    field(page, "Time zone").fill("Asia/Tokyo")
    times = page.get_by_role("group", name="Next runs").get_by_role("listitem")
    expect(times).to_contain_text(["17:30:00 UTC"] * 5)

    field(page, "CPUs").fill("many")
    click(page, "Create job")
    expect(field(page, "CPUs")).to_be_focused()
    expect(field(page, "CPUs")).to_have_accessible_description(
        re.compile("^Must be a plain number")
    )
    field(page, "CPUs").fill("0.5")
    click(page, "Create job")
    expect(field(page, "Name")).to_have_accessible_description(re.compile("already exists"))
    assert kairos.api("GetJob", name="taken")["job"]["command"] == "true"


def test_an_edit_keeps_other_fields_and_never_undoes_another(page, kairos, refusals):
    refusals.append("status of 409")
    rest = {
        "labels": {"team": "data"},
        "jitter": "5s",
        "command": "true\r\ntrue",
        "environmentVariables": [{"name": "KEY", "value": "a\nb"}],
    }
    submit(kairos, "edited", **rest)
    page.goto("/#/jobs/edited/edit")
    field(page, "Description").fill("mine")
    submit(kairos, "edited", owner="ops@example.com", **rest)
    theirs = kairos.api("GetJob", name="edited")["job"]
    click(page, "Save")
    expect(page.locator(".refusal")).to_contain_text("version")
    assert kairos.api("GetJob", name="edited")["job"] == theirs

    click(page, "Start again from the latest")
    expect(field(page, "Owner")).to_have_value("ops@example.com")
    field(page, "Description").fill("mine")
    for kind in ("service", ""):
        page.get_by_label("Type", exact=True).select_option(kind)
    click(page, "Add a constraint")
    field(page, "Attribute of constraint 1").fill("hostname")
    field(page, "Operator of constraint 1").fill("UNIQUE")
    click(page, "JSON")
    document = json.loads(field(page, "Job as JSON").input_value())
    field(page, "Job as JSON").fill(json.dumps(document | {"killGrace": "9s"}))
    click(page, "Form")
    click(page, "Save")
    expect(page.locator(".description")).to_have_text("mine")
    mine = {"description": "mine", "killGrace": "9s", "constraints": [["hostname", "UNIQUE"]]}
    assert kairos.api("GetJob", name="edited")["job"] == theirs | mine


def test_the_keyboard_alone_finds_runs_kills_and_deletes_a_job(page, kairos):
    submit(kairos, "keys", command="sleep 600")
    page.goto("/#/jobs")
    expect(page.get_by_role("searchbox")).to_be_visible()
    page.keyboard.type("/keys")
    expect(page.locator("tbody tr")).to_have_count(1)

    def press(name):
        focused = "(e => e.ariaLabel ?? e.textContent)(document.activeElement)"
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate(focused) == name:
                return page.keyboard.press("Enter")
        raise AssertionError(f"Tab never reached {name}")

    press("Run keys")
    expect(page.locator("tbody")).to_contain_text("Running")
    expect(page.get_by_role("button", name="Run keys")).to_be_focused()
    press("Kill keys")
    press("Kill")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.locator("tbody")).not_to_contain_text("Running")
    press("Disable keys")
    expect(page.get_by_role("button", name="Enable keys")).to_be_focused()
    press("Delete keys")
    page.keyboard.press("Escape")
    assert names(kairos, "keys") == ["keys"]
    page.keyboard.press("Enter")
    press("Delete")
    expect(page.get_by_text("No jobs match")).to_be_visible()
    assert names(kairos, "keys") == []


def test_lists_are_paged_and_filtered_by_state(page, kairos):
    jobs = [
        {"name": f"many-{n:02}", "command": "true", "schedule": ON_REQUEST, "disabled": n < 3}
        for n in range(60)
    ]
    kairos.api("SubmitJobs", jobs=[{"job": job} for job in jobs])
    page.goto("/#/jobs?search=many-")
    click(page, "Next")
    expect(page.locator("a.name")).to_have_text([job["name"] for job in jobs[50:]])
    click(page, "Disabled 3")
    expect(page.locator("a.name")).to_have_text(["many-00", "many-01", "many-02"])


def test_a_rollout_is_followed_and_cancelled(page, kairos):
    submit(kairos, "web", type="service", instances=2, command="sleep 600")
    page.goto("/#/jobs/web")
    expect(region(page, "Status")).to_contain_text("2 tasks are running")
    click(page, "Restart")
    field(page, "Wait between batches").fill("1h")
    click(page.get_by_role("dialog"), "Restart")
    expect(region(page, "Rollout")).to_contain_text("1 of 2 tasks replaced")
    click(page, "Cancel rollout")
    expect(region(page, "Rollout")).to_contain_text("Cancelled")


def test_the_graph_leads_to_relatives(page, kairos):
    submit(kairos, "extract")
    submit(kairos, "clean", parents=["extract"])
    submit(kairos, "load", parents=["clean", "extract"])
    page.goto("/#/jobs/clean/graph")
    expect(page.locator(".graph path")).to_have_count(3)
    page.get_by_title("load", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("load")


def test_an_agent_shows_its_tasks_and_is_made_ineligible(page, kairos):
    submit(kairos, "resident", type="service", command="sleep 600")
    page.goto("/#/agents")
    page.get_by_role("table", name="Agents").get_by_role("link").click()
    expect(region(page, "Tasks")).to_contain_text("resident")
    click(page, "Make ineligible")
    expect(region(page, "Details")).to_contain_text("Ineligible")
    assert kairos.api("GetCluster")["agents"]["disabled"] == 1
    click(page, "Make eligible")
    expect(region(page, "Details")).to_contain_text("Eligible")
    click(page, "Offers", "link")
    expect(page.get_by_role("img", name=re.compile("Offers used: [1-9]"))).to_be_visible()


def test_a_drain_moves_a_service_away(page, kairos):
    submit(kairos, "tenant", type="service", command="sleep 600")
    page.goto("/#/agents")
    page.get_by_role("table", name="Agents").get_by_role("link").click()
    expect(region(page, "Tasks")).to_contain_text("tenant")
    click(page, "Drain")
    field(page, "Deadline").fill("10m")
    click(page.get_by_role("dialog"), "Drain")
    expect(region(page, "Details")).to_contain_text("Draining")
    expect(region(page, "Tasks")).not_to_contain_text("tenant")
    click(page, "Make eligible")
    expect(region(page, "Tasks")).to_contain_text("tenant")


def test_one_run_is_killed_and_the_other_goes_on(page, kairos):
    submit(kairos, "twins", command="sleep 600", overlap="allow")
    doomed, spared = (kairos.api("RunJob", name="twins")["id"] for _ in range(2))
    page.goto("/#/jobs/twins/runs")
    expect(page.locator("tbody tr", has_text="Running")).to_have_count(2)
    click(page, f"Kill {doomed}")
    click(page.get_by_role("dialog"), "Kill")
    expect(page.locator("tbody")).to_contain_text("Killed")
    assert kairos.api("GetRun", runId=spared)["phase"] == "running"
    kairos.api("KillJob", name="twins")


def test_a_marked_success_starts_the_child(page, kairos):
    submit(kairos, "marked", command="false")
    submit(kairos, "heir", parents=["marked"])
    page.goto("/#/jobs/marked")
    click(page, "Mark success")
    click(page.get_by_role("dialog"), "Mark")
    wait_for(lambda: kairos.api("ListRuns", name="heir")["runs"], "the child's run")


def test_the_timeline_marks_starvation_until_an_offer_is_used(page):
    def sample(second, **fields):
        return {"time": f"2030-01-01T00:00:{second:02}.000Z", **fields}

    # Canned, because real starvation takes longer than a test should.
    samples = [sample(0, queued=2, mostQueued=2), sample(25, used=1, queued=0, mostQueued=2)]
    timeline = {"samples": samples, "now": "2030-01-01T00:01:00.000Z"}
    page.route("**/GetOfferTimeline*", lambda route: route.fulfill(json=timeline))
    page.goto("/#/offers?seconds=120")
    expect(region(page, "Timeline")).to_contain_text("The longest stretch was 25s")
    expect(page.get_by_role("img", name="Runs queued").locator(".starved")).to_have_count(25)


def test_pages_fit_a_narrow_screen(page, kairos):
    name = "wide" * 40
    submit(kairos, name, command="true " + "x" * 300)
    page.set_viewport_size({"width": 360, "height": 700})
    for place in ("jobs?search=wide", f"jobs/{name}", "agents", f"jobs/{name}/edit", "offers"):
        page.goto(f"/#/{place}")
        title = {"jobs?search=wide": "Jobs"}.get(place, name if name in place else place.title())
        expect(page.get_by_role("heading", level=1)).to_contain_text(title)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, place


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
