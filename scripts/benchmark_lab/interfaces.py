"""Each feature as each interface offers it. An action raises unless its answer holds `wanted`."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from urllib.parse import quote

from google.protobuf.json_format import ParseDict

from browser_lab import NEEDS, chromium
from kairos.v1 import api_pb2
from kairos.v1.client import connect

from . import load
from .measurement import PATIENCE, Work, Wrong, progress
from .subject import Subject, job

Action = Callable[[], object]
Actions = dict[str, Action]
PAGE = {"pageSize": 10_000}
PAGES = {
    "jobs": "child-",
    "jobs/system-0": "system-0",
    "jobs/system-0/runs": "phantom",
    "jobs/root/graph": "child-",
    "jobs/too-large": "cpus",
    "agents": "phantom",
    "agents/{}": "system-0",
    "offers": "revive",
}


def holding(wanted: str, ask: Callable[[], bytes]) -> None:
    if wanted.encode() not in (answer := ask()):
        raise Wrong(f"no {wanted!r} in {answer[:200]!r}")


def native(subject: Subject, stub: Any, last: str, host: str) -> Actions:
    """`last` is the job that sorts last, and `host` is an agent's."""
    edit = [{"job": job(Work(last)) | {"description": "edited"}}]
    cases: list[tuple[str, dict[str, Any], str]] = [
        ("GetJob", {"name": last}, last),
        ("ListJobs", {}, "child-"),
        ("ListJobs", PAGE, "child-"),
        ("ListJobs", {"search": last}, last),
        ("ListJobs", {"activity": ["running"]}, "system-"),
        ("ExportJobs", PAGE, "child-"),
        ("ExplainJob", {"name": "too-large"}, "cpus"),
        ("ExplainJob", {"name": "system-0"}, "running"),
        ("GetGraph", {"name": "root", "maxNodes": 10_000}, "child-"),
        ("PreviewSchedule", {"schedule": "0 0 1 * *", "count": 1000}, "-01T"),
        ("ListRuns", {}, "keep-alive"),
        ("ListRuns", PAGE, "keep-alive"),
        ("ListRuns", {"name": "system-0"}, "system-0"),
        ("ListRuns", {"outcome": ["succeeded"]}, "child-"),
        ("ListAgents", {}, "phantom"),
        ("ListAgents", PAGE, "phantom"),
        ("ListAgents", {"search": "rack:rack-7"}, "rack-7"),
        ("GetAgent", {"hostname": host}, "system-0"),
        ("GetCluster", {}, "127.0.0.1"),
        ("GetWishlist", {}, ""),
        ("GetOfferTimeline", {}, "Z"),
        ("SubmitJobs", {"jobs": edit}, last),
        ("ListVersions", {"name": last}, "edited"),
        ("DisableJob", {"name": last}, last),
        ("EnableJob", {"name": last}, last),
        ("SetEligibility", {"hostname": host, "eligible": True}, host),
    ]
    actions: Actions = {}
    for method, fields, wanted in cases:
        name = label(method, fields).replace(last, "name")
        for api, ask in apis(subject, stub).items():
            actions[f"{api} {name}"] = partial(holding, wanted, partial(ask, method, fields))
    return actions


def label(method: str, fields: dict[str, Any]) -> str:
    return f"{method}({', '.join(fields)})".replace("name", fields.get("name", "name"), 1)


def apis(subject: Subject, stub: Any) -> dict[str, Callable[[str, dict[str, Any]], bytes]]:
    def as_json(method: str, fields: dict[str, Any]) -> bytes:
        return load.ask(subject.port, load.request("POST", f"/api/v1/{method}", fields))

    def grpc(method: str, fields: dict[str, Any]) -> bytes:
        kind = api_pb2.DESCRIPTOR.services_by_name["Kairos"].methods_by_name[method].input_type
        reply = getattr(stub, method)(ParseDict(fields, getattr(api_pb2, kind.name)()), PATIENCE)
        return bytes(reply.SerializeToString())

    return {"JSON": as_json, "gRPC": grpc}


def chronos(subject: Subject, last: str) -> Actions:
    reads = {
        "/scheduler/jobs": last,
        "/scheduler/jobs/summary": last,
        "/scheduler/jobs/search?name={}": last,
        "/scheduler/job/{}": last,
        "/scheduler/job/stat/child-000000": "histogram",
        "/scheduler/stats/median": last,
        "/scheduler/graph/csv": "child-",
        "/scheduler/graph/dot": "digraph",
        "/metrics": "counters",
        "/metrics/prometheus": "# TYPE",
        "/health": "ready",
    }
    messages = {
        f"GET {path.format('NAME')}": (load.request("GET", path.format(last)), wanted)
        for path, wanted in reads.items()
    }
    messages["POST /scheduler/iso8601"] = subject.registration(Work(last), scheduled=True), ""
    return {
        name: partial(holding, wanted, partial(load.ask, subject.port, message))
        for name, (message, wanted) in messages.items()
    }


def command(subject: Subject, words: str, input: str = "") -> bytes:
    done = subject.cli(*words.split(), input=input)
    if done.returncode:
        raise Wrong(done.stderr[-300:])
    return done.stdout.encode()


def command_line(subject: Subject, last: str) -> Actions:
    commands = {
        "--version": ".",
        "--help": "serve",
        "schedule @daily": "00:00",
        "job list": last,
        "job list --json": last,
        "job list --search {}": last,
        "job export": last,
        "job show {}": last,
        "job why too-large": "cpus",
        "job history system-0": "running",
        "agent list": "phantom",
        "cluster status": "127.0.0.1",
        "cluster wishlist": "",
    }
    return {
        f"kairos {words.format('NAME')}": partial(
            holding, wanted, partial(command, subject, words.format(last))
        )
        for words, wanted in commands.items()
    }


@contextmanager
def pages(subject: Subject, shown: dict[str, str], host: str = "") -> Iterator[Actions]:
    """Each is loaded afresh in an open tab, until it shows its data."""
    with chromium() as browser:
        if browser is None:
            progress(f"the UI is left out: {NEEDS}")
            yield {}
            return
        page = browser.new_page()

        def visit(path: str, wanted: str) -> float:
            try:
                page.goto(f"{subject.url}/#/{path.format(quote(host))}")
                page.locator("main[aria-busy=false]", has_text=wanted).wait_for()
                return time.time()
            finally:
                page.goto("about:blank")  # Or it would go on asking.

        yield {
            f"UI #/{path.format('HOST')}": partial(visit, path, wanted)
            for path, wanted in shown.items()
        }


@contextmanager
def every_interface(subject: Subject, last: str, host: str) -> Iterator[Actions]:
    with connect(subject.grpc_address) as stub, pages(subject, PAGES, host) as ui:
        yield (
            chronos(subject, last)
            | native(subject, stub, last, host)
            | command_line(subject, last)
            | ui
        )
