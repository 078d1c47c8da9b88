"""Each file's tests share one Chromium, and one real server with the embedded agent.

They are shared no further, because Playwright keeps an event loop running that async tests
would trip over.
"""

import re
import signal

import pytest

from browser_lab import NEEDS, chromium
from tests.support.kairos import Kairos


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        if browser is None:
            pytest.skip(NEEDS)
        yield browser


@pytest.fixture(scope="module")
def kairos(browser, tmp_path_factory):
    flags = ("--grpc_port", 0, "--min_revive_offers_interval", "100ms")
    with Kairos(tmp_path_factory.mktemp("ui"), *flags) as server:
        yield server.wait_ready()
        server.stop(signal.SIGINT)  # This one leaves no task behind.


@pytest.fixture(scope="module")
def context(browser, kairos):
    from tests.support.browser import new_context

    return new_context(browser, kairos.url)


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
