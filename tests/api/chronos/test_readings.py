import asyncio
import json
import re

import pytest

from kairos.api.chronos import documents, statistics
from kairos.report import turns
from tests.support.chronos_api import LATER, job


async def test_empty_listings_and_the_leader(either_api):
    api = either_api
    assert await api.get("/jobs") == await api.get("/stats/mean") == []
    assert await api.get("/jobs/summary") == {"jobs": []}
    assert await api.text("/graph/csv") == ""
    assert await api.get("/leader") == {"leader": "here:8080"}


async def test_search_filters_and_pages(api):
    await api.submit(job("Backup", "tar x"), job("report", "echo BACKUP"), job("other", "ls"))
    await api.submit(*(job(f"n{n}") for n in range(12)))
    for query, names in {
        "name=bAck": ["Backup"],
        "command=backup": ["report"],
        "name=back&command=echo": [],
        "any=backup": ["Backup", "report"],
        "name=other&any=tar": ["Backup", "other"],
        "name=n": [f"n{n}" for n in range(10)],
        "name=n&offset=9&limit=2": ["n9", "n10"],
        "limit=0": [],
    }.items():
        assert [each["name"] for each in await api.get(f"/jobs/search?{query}")] == names, query
    assert "limit" in await api.refused("GET", "/jobs/search?limit=-1")


async def test_summary_and_graph(either_api):
    api = either_api
    await api.post(job("a #1", "false", retries=0), job("b", parents=["a #1"], disabled=True))
    await api.run("a%20%231")
    await api.idle("a #1")
    assert [list(each.values()) for each in (await api.get("/jobs/summary"))["jobs"]] == [
        ["a #1", "failure", "idle", LATER, [], False],
        ["b", "fresh", "idle", "", ["a #1"], True],
    ]
    csv = "node,a #1,failure,idle\nnode,b,fresh,idle\nlink,a #1,b\n"
    dot = 'digraph G {\n  1 [ label="a #1" ];\n  2 [ label="b" ];\n  1 -> 2;\n}\n'
    assert (await api.text("/graph/csv"), await api.text("/graph/dot")) == (csv, dot)


async def test_no_name_can_break_out_of_a_csv_field_or_a_dot_label(api):
    for mark in ',"\\\n\r\t=+@':
        assert "name" in await api.refused("POST", "/iso8601", json=job(f"{mark}a{mark}b"))


async def test_statistics_have_a_true_mean_and_a_true_count(api):
    await api.post(job("never"), job("a", "sleep"))
    for seconds in ("0", "0", "0.3"):
        await api.finish("a", arguments=seconds)
    history = api.held("a").history
    times = sorted(run.ended - run.queued for run in history)
    stat = await api.get("/job/stat/a")
    percentiles = {f"{n}thPercentile": times[2] for n in (75, 95, 98, 99)}
    assert stat["histogram"] == {
        **percentiles,
        "median": times[1],
        "mean": sum(times) / 3,
        "count": 3,
    }
    newest, older = stat["taskStatHistory"]
    assert (newest["taskId"], older["taskId"]) == (history[2].id, history[1].id)
    assert (newest["jobName"], newest["status"]) == ("a", "Success") and newest["slaveId"]
    assert re.fullmatch(r"\d\d/\d\d/\d\d \d\d:\d\d:\d\d", newest["endTime"])
    for key, figure in (("count", 3), ("median", times[1] / 1000)):
        assert await api.get(f"/stats/{key}") == [
            {"jobNameLabel": "a", "time": figure},
            {"jobNameLabel": "never", "time": 0},
        ]
    assert await api.get("/stats/nonsense") == []


@pytest.mark.parametrize(("ms", "text"), [(999, "0s"), (3_723_000, "1h2m3s"), (7_200_000, "2h")])
def test_durations_read_as_in_chronos(ms, text):
    assert statistics.duration(ms) == text


async def test_the_listing_is_never_stale(api):
    async def check():
        fresh = [documents.document(each, True) for each in api.runtime.view().jobs.values()]
        for _ in range(2):  # The second comes from what the first kept.
            assert await api.text("/jobs") == json.dumps(fresh, separators=(",", ":"))

    await api.post(job("a", shell=False, retries=0, uris=["/a"], jitter="1s", ports=[0]), job("b"))
    await check()
    await api.post(job("a", "sleep 600", schedule="R2//PT1H"))
    await api.started("a")
    await check()
    await api.finish("b")
    await check()
    await api.post(job("b", errorCount=7))
    await check()
    await api.call("DELETE", "/job/b", 204)
    await check()
    await api.post(job("b", parents=["a"]))
    await check()


@pytest.mark.parametrize(
    "path", ["/jobs", "/jobs/summary", "/jobs/search?limit=99", "/stats/mean", "/graph/csv"]
)
async def test_a_listing_is_the_same_however_it_is_cut_into_turns(api, monkeypatch, path):
    await api.submit(*(job(f"j{n}") for n in range(30)), job("last", parents=["j1", "j2"]))
    whole = await api.text(path)
    monkeypatch.setattr(turns, "TURN", -1)
    assert await api.text(path) == whole


async def test_jobs_can_be_deleted_while_a_listing_is_under_way(api, monkeypatch):
    await api.submit(*(job(f"j{n}") for n in range(2000)))
    monkeypatch.setattr(turns, "TURN", -1)
    response = await api.call("GET", "/jobs", 200)
    await asyncio.gather(*(api.call("DELETE", f"/job/j{n}", 204) for n in (0, 1999)))
    assert len(await response.json()) == 2000
    assert len(api.runtime.view().jobs) == 1998
