"""Fixtures and jobs for tests of the native API."""

import asyncio
import itertools
from contextlib import asynccontextmanager, contextmanager

import pytest

from kairos.api.operations import Operations
from kairos.core.settings import Settings
from kairos.model.jobs.intake import JobDefaults
from kairos.runtime.runtime import Runtime
from kairos.store.sqlite import SqliteStore
from tests.support.kairos import Kairos
from tests.support.transports import Refusal

LATER = "R/2999-01-01T00:00:00Z/P1D"
_numbers = itertools.count()


def unique(stem="job"):
    """Tests share a server, so each has its own names."""
    return f"{stem}-{next(_numbers):04}x"


def job(name, command="true", **fields):
    """Small, and not due unless the test says when."""
    timing = {} if fields.keys() & {"parents", "type"} else {"schedule": LATER}
    small = {"cpus": 0.01, "mem": 1, "disk": 1}
    return {"name": name, "command": command, **small, **timing, **fields}


@contextmanager
def serving(state_dir, *flags):
    """Leaves no task behind."""
    with Kairos(state_dir, *flags) as server:
        yield server.wait_ready()
        server.api("SubmitJobs", jobs=[{"job": job("last")}], prune=True, brief=True)
    assert "Traceback" not in server.log


@contextmanager
def refused(code, *words, field=None):
    with pytest.raises(Refusal) as caught:
        yield
    assert caught.value.code == code
    for word in words:
        assert word in caught.value.message
    assert field in (None, caught.value.field)


class _NoCluster:
    async def run(self, *_):
        await asyncio.Future()

    def send(self, calls):
        pass

    def check(self, spec):
        pass


@asynccontextmanager
async def in_process(state_dir):
    """Real operations and a real store with no cluster, for tests that must reach inside."""
    store = SqliteStore(state_dir)
    await store.open()
    runtime = Runtime(Settings(), JobDefaults(), store, _NoCluster(), elected=False)
    operations = Operations(runtime, "localhost")
    running = asyncio.create_task(runtime.run())
    try:
        await runtime.loaded.wait()
        yield operations
    finally:
        running.cancel()
        await asyncio.wait([running])
        await store.close()
