import fcntl
import os
import signal

import pytest


def pytest_configure(config):
    """A shell's background job ignores Ctrl-C, and so would every process that a test starts."""
    if not hasattr(config, "workerinput"):
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _no_skips_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _no_skips_in_ci((yield))


def _no_skips_in_ci(report):
    """CI installs everything, so a skip there means that something was not tested."""
    if os.environ.get("CI") and report.skipped:
        report.outcome = "failed"
        report.longrepr = f"Skipped, which CI does not allow: {report.longrepr}"
    return report


@pytest.fixture
def offered_ports(tmp_path_factory):
    """For tasks that listen. Every agent of every worker offers the same ports of this machine.

    Name it first, so that it is released only once the other fixtures have ended their tasks.
    """
    with (tmp_path_factory.getbasetemp().parent / "offered-ports").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def pytest_collection_modifyitems(items):
    """Files that mostly wait go first, or the run would end with idle cores and one of those."""
    slow = ("e2e/", "scripts/", "test_packaging", "guides/", "ui/", "store/", "server/")
    items.sort(key=lambda item: not item.nodeid.removeprefix("tests/").startswith(slow))
