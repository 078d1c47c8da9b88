import asyncio
from io import BytesIO
from urllib.parse import unquote

from tests.support.chronos_api import LATER, job
from tests.support.embedded import until

JSON = {"Content-Type": "application/json"}
CHRONOS_KEYS = """name command shell epsilon executor executorFlags taskInfoData retries owner
ownerName description async successCount errorCount lastSuccess lastError cpus disk mem disabled
softError dataProcessingJobType errorsSinceLastSuccess fetch uris environmentVariables arguments
highPriority runAsUser concurrent maxCompletionTime constraints"""


async def test_a_job_is_visible_at_once_with_chronos_keys_in_order(either_api):
    api = either_api
    await api.post(job("a", mem="64", disk=0), job("b", parents=["a"]))
    a, b = await api.get("/jobs")
    assert list(a) == [*CHRONOS_KEYS.split(), "schedule", "scheduleTimeZone"]
    assert list(b) == [*CHRONOS_KEYS.split(), "parents"]
    assert (a["schedule"], a["mem"], a["disk"], a["lastError"]) == (LATER, 64, 256, "")
    assert await api.get("/job/a") == a
    listing = await api.text("/jobs/")
    assert "\n" not in listing and "null" not in listing and '"mem":64.0' in listing


async def test_put_also_creates_and_a_job_can_change_sides(either_api):
    api = either_api
    await api.call("PUT", "/iso8601", 204, json=job("a"))
    await api.call("PUT", "/dependency", 204, json=job("b", parents=["a"]))
    await api.post(job("b"))
    assert "parents" not in await api.get("/job/b")


async def test_bad_input_names_its_field_and_stores_nothing(api):
    await api.post(job("parent"))
    for path, body, named in [
        ("/iso8601", job("a", cpus="junk"), "cpus"),
        ("/iso8601", job("a", lastSuccess="yesterday"), "lastSuccess"),
        ("/iso8601", job("a", schedule="R//PT0S"), "schedule"),
        ("/iso8601", job("a", scheduleTimeZone="Mars/Olympus"), "scheduleTimeZone"),
        ("/iso8601", job("a", constraints=[["rack", "NEAR", "1"]]), "constraints"),
        ("/iso8601", job("a", container={"image": "busybox"}), "container"),
        ("/iso8601", job('a",b\n'), "name"),
        ("/iso8601", {"command": "true"}, "name"),
        ("/iso8601", job("a", parents=["parent"]), "/dependency"),
        ("/dependency", job("a"), "/iso8601"),
        ("/dependency", job("a", parents=[]), "parents"),
        ("/dependency", job("a", parents=["a"]), "own parent"),
        ("/dependency", job("a", parents=["parent", "nobody"]), "nobody"),
    ]:
        assert named in await api.refused("POST", path, json=body)
    assert "line 1" in await api.refused("POST", "/iso8601", data="{", headers=JSON)
    assert [each["name"] for each in await api.get("/jobs")] == ["parent"]


async def test_bodies_of_the_wrong_type_or_size_are_refused_in_json(api):
    wrong = await api.call("POST", "/iso8601", 415, data={"name": "a"})
    assert "application/json" in (await wrong.json())["message"]
    large = await api.call("POST", "/iso8601", 413, data=BytesIO(bytes(2**21)), headers=JSON)
    assert "size" in (await large.json())["message"]


async def test_a_refused_cycle_leaves_the_graph_alone(api):
    await api.post(job("a"), job("b", parents=["a"]), job("c", parents=["b"]))
    before = await api.text("/graph/csv")
    assert "parents" in await api.refused("POST", "/dependency", json=job("b", parents=["c"]))
    assert await api.text("/graph/csv") == before


async def test_null_means_the_default(api):
    await api.post(job("plain"))
    nulls = dict.fromkeys(("runAsUser", "shell", "retries", "parents", "scheduleTimeZone"))
    await api.call("POST", "/iso8601", 204, json={**job("nulls"), **nulls})
    assert await api.get("/job/nulls") == {**await api.get("/job/plain"), "name": "nulls"}


async def test_warnings_reach_the_log_and_one_safe_header(api, caplog):
    odd = {"disable": True, "é\r\nSet-Cookie: a": 1}
    response = await api.post(job("a", cpus=9999, **odd))
    header = response.headers["Kairos-Warning"]
    assert header.isascii() and "Set-Cookie" not in response.headers
    assert all(word in unquote(header) for word in ("did you mean disabled", "é", "cpus"))
    assert "did you mean disabled" in caplog.text
    assert "Kairos-Warning" not in (await api.post(job("b"))).headers


async def test_that_owners_hear_nothing_is_in_the_header_and_does_not_fill_the_log(api, caplog):
    response = await api.post(job("a", owner="ann@example.com"))
    assert "Owners will be told nothing" in unquote(response.headers["Kairos-Warning"])
    assert "Owners" not in caplog.text


async def test_posting_back_what_get_returned_changes_nothing(api):
    await api.post(
        job("hourly", schedule="R5//PT1H", environmentVariables=[{"name": "A", "value": "é"}]),
        job("child", parents=["hourly"]),
        job("spent", schedule="R1//P1Y"),
        job("failed", "false", schedule="R1//P1Y", retries=0),
        job("files", uris=["/a"], fetch=[{"uri": "/b", "cache": True}], labels={"k": "v"}),
        job("cron", schedule="0 0 29 2 *", scheduleTimeZone="Europe/Paris", disabled=True),
    )
    await until(lambda: all(api.held(n).history for n in ("child", "spent", "failed")))
    before = await api.get("/jobs")
    assert before[0]["schedule"].startswith("R4/20") and before[2]["disabled"]
    assert before[4]["uris"] == [entry["uri"] for entry in before[4]["fetch"]] == ["/b", "/a"]
    await api.post(*before, *[await api.get(f"/job/{each['name']}") for each in before])
    assert await api.get("/jobs") == before
    assert all(each.version == 1 and not each.runs for each in api.runtime.view().jobs.values())

    await api.call("DELETE", "/job/files", 204)
    await api.post(before[4])
    assert (await api.get("/jobs"))[-1] == before[4]


async def test_posting_again_keeps_counters_and_reruns_only_a_spent_job(api):
    jobs = job("hourly", schedule="R//PT1H"), job("once", schedule="R1//P1Y")
    for runs_of_once in (1, 2):
        await api.post(*jobs)
        await until(lambda n=runs_of_once: api.held("once").status.success_count == n)
        await until(lambda: api.held("hourly").history)
    assert (await api.get("/job/hourly"))["successCount"] == 1
    assert not api.held("hourly").runs


async def test_replacing_a_schedule_takes_effect_at_once(api):
    await api.post(job("a"), job("a", schedule="R//PT1H"))
    await until(lambda: api.held("a").status.success_count)


async def test_deleting_a_parent_leaves_its_children_as_they_were(api):
    await api.post(job("a"), job("b", parents=["a"], description="mine", arguments=["x"]))
    before = await api.get("/job/b")
    await api.call("DELETE", "/job/a", 204)
    assert await api.get("/jobs") == [before]
    assert await api.text("/graph/dot") == 'digraph G {\n  1 [ label="b" ];\n}\n'


async def test_a_sync_can_neither_see_nor_overwrite_other_job_types(api):
    service = {"name": "web", "command": "true", "type": "service", "instances": 0}
    await api.submit(service, job("sweep", type="sysbatch"), job("after", parents=["sweep"]))
    for path in ("/jobs", "/jobs/search"):
        assert [each["name"] for each in await api.get(path)] == ["after"]
    assert "link,sweep,after" in await api.text("/graph/csv")
    assert "kairos job submit" in await api.refused("POST", "/iso8601", json=job("web"))
    assert "kairos job submit" in await api.refused("POST", "/iso8601", json=service)
    assert (await api.get("/job/web"))["type"] == "service"


async def test_without_state_the_answer_is_503_and_not_an_empty_list(api):
    api.running.cancel()
    await asyncio.wait([api.running])
    assert (await (await api.call("GET", "/jobs", 503)).json())["message"]
    await api.call("POST", "/iso8601", 503, json=job("a"))
