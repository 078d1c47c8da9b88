import asyncio
from math import exp

import pytest
from prometheus_client.parser import text_string_to_metric_families

from kairos.core import dispatch
from kairos.core.ports.events import Disconnected
from kairos.report import graphite, turns
from kairos.report.samples import Histogram, Timer, summarise
from kairos.runtime import term
from mesos_lab import free_port
from tests.support.chronos_api import job, serving
from tests.support.commands import do
from tests.support.embedded import until

CHRONOS = "org.apache.mesos.chronos.scheduler"
SUMMARY = {"count", "max", "mean", "min", "p50", "p75", "p95", "p98", "p99", "p999", "stddev"}


@pytest.fixture
async def api(tmp_path):
    async with serving(tmp_path) as served:
        yield served


async def as_chronos(api):
    return await (await api.client.get("/metrics")).json()


async def as_prometheus(api):
    text = await (await api.client.get("/metrics/prometheus")).text()
    return {
        "/".join([sample.name, *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


async def test_runs_show_under_chronos_names_and_the_same_in_prometheus(api):
    await api.post(job("good #1", schedule="R//PT1H"), job("bad", "false", retries=1))
    await until(lambda: api.held("good #1").history)
    await api.finish("bad")
    shown, scraped = await as_chronos(api), await as_prometheus(api)
    assert list(shown) == ["version", "gauges", "counters", "histograms", "meters", "timers"]
    counters = {name: each["count"] for name, each in shown["counters"].items()}
    assert {name: n for name, n in counters.items() if name.startswith("jobs.")} == {
        "jobs.run.success.good #1": 1,
        "jobs.run.failure.good #1": 0,
        "jobs.run.success.bad": 0,
        "jobs.run.failure.bad": 1,
    }
    reviver = f"{CHRONOS}.mesos.MesosOfferReviver"
    assert counters[f"{reviver}.reviveOffersRequestCount"] >= 4
    assert counters[f"{reviver}.reviveOffersCount"] == scraped["kairos_revives_total"] >= 1
    assert counters["kairos.launches"] == scraped["kairos_launches_total"] == 3
    assert counters["kairos.offers_received"] >= counters["kairos.offers_used"] >= 3
    assert scraped["kairos_results_total/failure"] == scraped["kairos_notices_total/failed"] == 1

    [run], took = api.held("good #1").history, shown["histograms"]["jobs.run.time.good #1"]
    assert took.keys() == SUMMARY and (took["count"], took["p50"]) == (1, run.ended - run.queued)
    assert shown["histograms"]["kairos.start_lateness"]["max"] == run.started - run.due
    assert scraped["kairos_queue_wait_seconds_count"] == 3
    timer = shown["timers"][f"{CHRONOS}.api.Iso8601JobResource.post"]
    assert timer.keys() > SUMMARY | {"m1_rate", "m15_rate", "mean_rate", "duration_units"}
    assert timer["count"] == scraped["kairos_request_seconds_count/Iso8601JobResource.post"] == 2
    assert not any("good" in name for name in scraped)

    await api.call("DELETE", "/job/bad", 204)
    await api.post(job("bad"))
    assert "jobs.run.failure.bad" not in (await as_chronos(api))["counters"]


async def test_gauges_show_what_an_operator_alerts_on(api):
    backoff = {"initial": "1ms", "factor": 20}
    await api.submit({"name": "loop", "command": "false", "type": "service", "backoff": backoff})
    await api.post(job("big", cpus=9999), job("hog", "sleep 600", cpus=20))
    await api.post(job("next", cpus=20, highPriority=True))
    await api.run("hog")
    await api.started("hog")
    await api.run("big")
    await api.run("next")
    await until(lambda: api.held("loop").status.failing)
    scraped = await as_prometheus(api)
    for name in ("ready", "leader", "subscribed", "jobs_crash_looping", "jobs_unsatisfiable"):
        assert scraped[f"kairos_{name}"] == 1, name
    assert (scraped["kairos_agents/occupied"], scraped["kairos_agents/available"]) == (1, 0)
    assert (scraped["kairos_jobs"], scraped["kairos_store_stalled"]) == (4, 0)
    gauges = (await as_chronos(api))["gauges"]
    assert gauges[f"{CHRONOS}.jobs.TaskManager.highQueueSize"] == {"value": 1}


async def test_a_stalled_store_shows(api, monkeypatch):
    answers, commit = asyncio.Event(), api.runtime.store.commit

    stalled = []

    async def stall(changes):
        stalled.append(changes)
        await answers.wait()
        await commit(changes)

    monkeypatch.setattr(term, "STALLED_AFTER", 0.001)
    monkeypatch.setattr(api.runtime.store, "commit", stall)
    posting = asyncio.create_task(api.post(job("a")))
    await until(lambda: stalled and "stalled" in api.runtime.health().reason)
    assert (await as_prometheus(api))["kairos_store_stalled"] == 1
    answers.set()
    await posting


async def test_trouble_is_not_taken_for_a_stall_by_its_words(api):
    away = Disconnected("pymesos is not installed")
    await api.runtime.execute(do(lambda s: dispatch.on_event(s, away)))
    assert "installed" in api.runtime.health().reason
    assert (await as_prometheus(api))["kairos_store_stalled"] == 0


async def test_a_process_without_state_still_reports(api):
    await api.post(job("a"))
    await api.finish("a")
    api.running.cancel()
    await asyncio.wait([api.running])
    shown = await as_chronos(api)
    assert shown["gauges"]["kairos.ready"] == {"value": 0} and "kairos.jobs" not in shown["gauges"]
    assert shown["counters"]["kairos.launches"] == {"count": 1}


async def test_graphite_is_tried_again_after_it_was_down(api, caplog):
    port = free_port()
    await api.post(job(".a b..c"))
    await api.finish(".a b..c")
    address, reports = f"127.0.0.1:{port}", []

    async def listen(reader, writer):
        reports.append((await reader.read()).decode())
        writer.close()

    reporting = asyncio.create_task(graphite.report_forever(api.metrics, address, "", 20))
    await until(lambda: "took no metrics" in caplog.text)
    async with await asyncio.start_server(listen, "127.0.0.1", port):
        await until(lambda: reports)
        reporting.cancel()
    values = {path: float(value) for path, value, _ in map(str.split, reports[0].splitlines())}
    assert values["jobs.run.success.%2Ea%20b%2E.c.count"] == 1
    assert values[f"{CHRONOS}.jobs.TaskManager.queueSize"] == 0
    assert caplog.text.count("took no metrics") == 1


def test_graphite_paths_keep_ordinary_names_and_never_merge_two():
    assert graphite.spell("team.nightly-2_#b") == "team.nightly-2_#b"
    paths = {graphite.spell(name) for name in ("a b", "a-b", "a.b", "a..b", "a.b.", ".a.b")}
    assert len(paths) == 6 and all(all(path.split(".")) for path in paths)


def test_a_histogram_counts_everything_and_keeps_little():
    histogram = Histogram()
    histogram.add(range(5000))
    assert (histogram.count, histogram.total) == (5000, sum(range(5000)))
    assert histogram.buckets[:2] == [2, 4] and len(histogram.latest) == 1024
    summed = summarise(range(1000))
    assert (summed["p50"], summed["p999"], summed["mean"]) == (500, 999, 499.5)


def test_rates_follow_the_load_and_decay_without_it():
    timer = Timer(0)
    for tenth in range(6000):
        timer.record(tenth / 10, tenth / 10)
    assert timer.rates(600)["m1_rate"] == pytest.approx(10, rel=0.001)
    later = timer.rates(660)
    assert later["m1_rate"] == pytest.approx(10 * exp(-1), rel=0.001)
    assert later["mean_rate"] == 6000 / 660


async def test_work_that_finds_nothing_still_lets_others_run():
    others = asyncio.create_task(asyncio.sleep(0))
    assert await turns.collect(None for _ in iter(others.done, True)) == []


async def test_only_a_job_with_an_alert_has_series_of_its_own(api):
    watched = {"command": "true", "schedule": "R0//P1D", "alert": {"succeedWithin": "4h"}}
    await api.submit({"name": "done", **watched}, {"name": "fresh", **watched})
    await api.post(job("plain"))
    await api.finish("plain")
    await api.finish("done")
    [run], status = api.held("done").history, api.held("done").status
    scraped = await as_prometheus(api)
    assert {name: value for name, value in scraped.items() if name.startswith("kairos_job_")} == {
        "kairos_job_last_success_timestamp_seconds/done": status.last_success / 1000,
        "kairos_job_last_success_timestamp_seconds/fresh": 0,
        "kairos_job_last_duration_seconds/done": (run.ended - run.started) / 1000,
    }
