"""Ways to use the UI in a browser."""

from contextlib import contextmanager, suppress

import pytest

from mesos_lab import wait_for

PATIENCE = 60_000  # Milliseconds.
ON_REQUEST = "R0//PT24H"

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=PATIENCE)


def new_context(browser, url, **options):
    context = browser.new_context(base_url=url, timezone_id="UTC", locale="en-GB", **options)
    context.set_default_timeout(PATIENCE)
    return context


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


def stored(kairos, name):
    return kairos.api("GetJob", name=name)["job"]


def run_to_end(kairos, name, **fields):
    run_id = kairos.api("RunJob", name=name, **fields)["id"]
    wait_for(lambda: kairos.api("GetRun", runId=run_id)["outcome"], f"{name} to end")
    return run_id


def confirm(page, verb):
    click(page.get_by_role("dialog"), verb)
    expect(page.get_by_role("dialog")).to_be_hidden()


@contextmanager
def expect_toast(page, words):
    """For a toast that the block raises. Good news may have gone before a test looks for it."""
    texts = page.locator("#toasts").evaluate_handle("""toasts => {
        const texts = [];
        const note = ({ addedNodes }) => addedNodes.forEach((node) => texts.push(node.textContent));
        new MutationObserver((changes) => changes.forEach(note)).observe(toasts, {childList: true});
        return texts;
    }""")
    yield
    wait_for(lambda: any(words in text for text in texts.json_value()), f"a toast of {words!r}")


def posts(page):
    """The methods that the page calls with POST, from now on."""
    sent = []
    page.on("request", lambda r: r.method == "POST" and sent.append(r.url.rpartition("/")[2]))
    return sent


def amend(page, method, change):
    """Lets `change` edit each real reply, for a state that takes too long to bring about."""

    def answer(route):
        with suppress(playwright.Error):  # The page may close with a request under way.
            reply = route.fetch().json()
            change(reply)
            route.fulfill(json=reply)

    page.route(f"**/{method}*", answer)
