"""Tries every operation and route as every kind of caller."""

import json
import re
from contextlib import ExitStack
from pathlib import Path

import pytest
from google.protobuf.descriptor_pb2 import MethodOptions

from kairos.api import rights
from kairos.api.messages import METHODS
from kairos.server.reading import Flags
from kairos.server.serving import _Server
from tests.support.native import job
from tests.support.teams import ADMIN, add_user, signed
from tests.support.transports import TRANSPORTS, Json, Refusal

# Only team a's job has these in it.
HIDDEN, MARK = "private-job", "private-mark"
JOB = job(HIDDEN, f"echo {MARK}", team="a", description=MARK)
RANKS = ["nobody", "other", "reader", "runner", "writer", "admin"]
LEAST = {
    rights.USER: "other",
    rights.LIST: "reader",
    rights.READ: "reader",
    rights.RUN: "runner",
    rights.WRITE: "writer",
    rights.ADMIN: "admin",
}
# These are open to any user, but what they are asked here is about team a.
WRITES = {
    "SubmitJobs": {"jobs": [{"job": JOB | {"description": "changed"}}]},
    "RevertJob": {"name": HIDDEN, "version": 1},
    "SetSecret": {"name": MARK, "team": "a", "value": "x"},
    "DeleteSecret": {"name": "absent", "team": "a"},
}
CHANGE_NOTHING = {"CheckJob"}


@pytest.fixture(scope="module")
def credentials(server):
    made = {
        "nobody": "",
        "other": add_user(server, "other", write=["b"]),
        "reader": add_user(server, "reader", read=["a"]),
        "runner": add_user(server, "runner", run=["a"]),
        "writer": add_user(server, "writer", write=["a"]),
        "admin": add_user(server, "admin", admin=True),
    }
    server.api("SetSecret", **WRITES["SetSecret"])
    Json(server, ADMIN).submit(job("job-of-b", team="b"))
    return made


@pytest.fixture(scope="module", params=TRANSPORTS)
def apis(request, server, credentials):
    with ExitStack() as stack:
        connect = TRANSPORTS[request.param]
        yield {who: stack.enter_context(connect(server, each)) for who, each in credentials.items()}


def fresh_run(server):
    """Puts team a's job back, and gives the id of a run of it."""
    server.api("SubmitJobs", jobs=[{"job": JOB}])
    server.api("EnableJob", name=HIDDEN)
    runs = server.api("ListRuns", name=HIDDEN)["runs"] or [server.api("RunJob", name=HIDDEN)]
    return runs[0]["id"]


def last_change(server):
    return server.api("ListAudit", pageSize=1)


def call(api, method, fields):
    try:
        if not METHODS[method].server_streaming:
            return "OK", json.dumps(api.call(method, **fields))
        with api.watch() as events:
            return "OK", json.dumps(next(events))
    except Refusal as refusal:
        return refusal.code, refusal.message


def check(who, least, refused, said):
    assert refused == (RANKS.index(who) < RANKS.index(least)), f"{who}: {said}"
    assert who not in ("nobody", "other") or MARK not in said


def test_every_operation_declares_its_right():
    assert METHODS.keys() <= rights.NEEDS.keys()
    for name, method in METHODS.items():
        reads = method.GetOptions().idempotency_level == MethodOptions.NO_SIDE_EFFECTS
        changes = rights.NEEDS[name] in (rights.RUN, rights.WRITE, rights.ADMIN)
        assert reads or changes or name in WRITES.keys() | CHANGE_NOTHING, name


def test_the_manual_lists_every_operation():
    manual = (Path(__file__).parents[3] / "docs/api.md").read_text()
    assert [name for name in METHODS if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("method", METHODS)
def test_operation(server, apis, method):
    need, known = rights.NEEDS[method], METHODS[method].input_type.fields_by_name
    least = "writer" if method in WRITES else LEAST[need]
    run_id, before = fresh_run(server), last_change(server)
    for who, api in apis.items():
        fields = WRITES.get(method, {})
        if need.right:
            fields = {"name": HIDDEN} if "name" in known else {"runId": run_id}
        code, said = call(api, method, fields)
        hidden = code == "NOT_FOUND" and re.match(r"(Job|Run) '.*' not found", said) is not None
        refused = code in ("UNAUTHENTICATED", "PERMISSION_DENIED") or hidden
        check(who, least, refused, said)
        assert (code == "UNAUTHENTICATED") == (who == "nobody")
        if last_change(server) != before:
            assert not refused
            run_id, before = fresh_run(server), last_change(server)
        if who == "other" and not fields:
            assert HIDDEN not in said


@pytest.mark.parametrize(
    "method", [m for m in METHODS if "run_id" in METHODS[m].input_type.fields_by_name]
)
def test_a_run_is_no_way_round(server, apis, method):
    names = ("", "job-of-b") if "name" in METHODS[method].input_type.fields_by_name else (None,)
    for name in names:
        fields = {"runId": fresh_run(server)} | ({"name": name} if name else {})
        code, said = call(apis["other"], method, fields)
        assert code == "NOT_FOUND" and "belongs" not in said


@pytest.mark.parametrize("method", [m for m, need in rights.NEEDS.items() if need.lists])
def test_a_listing_that_names_no_job_shows_only_what_may_be_read(server, apis, method):
    fresh_run(server)
    assert HIDDEN in call(apis["reader"], method, {})[1]
    assert call(apis["other"], method, {})[0] == "OK"
    assert HIDDEN not in call(apis["other"], method, {})[1]


# What Chronos's routes and the others need, written here apart from the server's table.
ROUTES = {
    "other": r"GET (/|/ping|/ui/.*|S/(jobs.*|stats/.*|graph/.*|leader/?))",
    "reader": r"GET S/job/.*",
    "runner": r"PUT S/(job|task)/.*|POST S/job/.*/progress|DELETE S/task/kill/.*",
    "writer": r"(POST|PUT) S/(iso8601|dependency)/?|DELETE S/job/.*",
    "admin": r"DELETE S/task/all/?|(GET|POST) /logging|GET /metrics.*",
}


async def test_routes(server, credentials, tmp_path):
    built = _Server(Flags(["--state_dir", str(tmp_path), "--http_port", "0"], {}))
    routes = {(each.method, each.resource.canonical) for each in built._app().router.routes()}
    built._listeners[0].socket.close()
    run_id, before = fresh_run(server), last_change(server)
    for method, pattern in sorted(routes):
        if method == "HEAD" or pattern == "/health" or pattern.startswith("/api/v1/"):
            continue
        short = f"{method} {re.sub('^(/v1)?/scheduler', 'S', pattern)}"
        (least,) = (who for who, paths in ROUTES.items() if re.fullmatch(paths, short))
        for who, each in credentials.items():
            path = pattern.format(name=HIDDEN, task=run_id, key="mean")
            body = JOB | {"description": "changed"}
            if "dependency" in path:
                body = job(HIDDEN, team="a", parents=["absent"])
            reply = server.request(method, path, body, signed(each))
            hidden = re.search(r"(Job|Run) '.*' not found", reply.text) and "/ui/" not in path
            refused = reply.status in (401, 403) or bool(hidden)
            check(who, least, refused, f"{short}: {reply.text}")
            if last_change(server) != before:
                assert not refused
                run_id, before = fresh_run(server), last_change(server)
            assert who != "other" or "{" in pattern or refused or HIDDEN not in reply.text


@pytest.mark.parametrize(
    ("route", "for_an_admin"),
    [
        ("PUT /job/{name}", 400),
        ("DELETE /job/{name}", 400),
        ("PUT /job/success/{name}", 200),
        ("DELETE /task/kill/{name}", 400),
        ("PUT /task/{task}", 204),
        ("POST /job/{name}/task/{task}/progress", 400),
        ("POST /job/job-of-b/task/{task}/progress", 400),
    ],
)
def test_to_a_user_an_unknown_job_or_task_is_like_a_hidden_one(
    server, credentials, route, for_an_admin
):
    def ask(who, name, task):
        method, path = route.format(name=name, task=task).split()
        body = {"statusCode": 0, "numAdditionalElementsProcessed": 1}
        reply = server.request(method, f"/v1/scheduler{path}", body, signed(credentials[who]))
        return reply.status, reply.text.replace(task, "TASK").replace(name, "NAME")

    absent = "absent", "ct:1:0:absent:k999999"
    unknown = ask("other", *absent)
    assert unknown[0] == 400 and "not found" in unknown[1]
    assert ask("other", HIDDEN, fresh_run(server)) == unknown
    assert ask("admin", *absent)[0] == for_an_admin
