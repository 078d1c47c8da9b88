from tests.support.chronos_api import job, serving
from tests.support.embedded import until


async def test_an_unknown_job_is_a_400_that_names_it(either_api):
    for method, path in [
        ("GET", "/job/"),
        ("PUT", "/job/"),
        ("DELETE", "/job/"),
        ("GET", "/job/stat/"),
        ("DELETE", "/task/kill/"),
    ]:
        assert await either_api.refused(method, path + "no {one}") == "Job 'no {one}' not found"


async def test_manual_runs_and_retries_do_not_use_up_the_count(api):
    await api.post(job("a", "false", schedule="R1/2999-01-01T00:00:00Z/P1D"))
    await api.finish("a")
    shown = await api.get("/job/a")
    assert (shown["schedule"], shown["errorCount"]) == ("R1/2999-01-01T00:00:00Z/P1D", 1)
    assert len(api.held("a").history) == 3


async def test_a_job_shown_as_disabled_accepts_a_run_and_does_not_run(api):
    await api.post(job("off", disabled=True), job("spent", schedule="R1//P1Y"))
    await until(lambda: api.held("spent").shown_disabled)
    for name, ran in (("off", 0), ("spent", 1)):
        await api.run(name)
        assert len(api.held(name).runs) + len(api.held(name).history) == ran


async def test_arguments_stay_text_and_survive_a_retry(api, tmp_path):
    out = tmp_path / "out"
    await api.post(job("a", f'f() {{ printf "%s|" "$@" >> {out}; false; }}; f', retries=1))
    await api.finish("a", arguments="a/b '$(id) x' ;id")
    assert out.read_text() == "a/b|$(id) x|;id|" * 2
    for bad in ("it's", "a\0b"):
        assert "arguments" in await api.refused("PUT", "/job/a", params={"arguments": bad})


async def test_kill_ends_only_that_jobs_tasks_and_counts_nothing(either_api):
    api = either_api
    await api.post(job("a", "sleep 600"), job("aa", "sleep 600"))
    for name in ("a", "aa"):
        await api.run(name)
        await api.started(name)
    await api.call("DELETE", "/task/kill/a", 204)
    await api.idle("a")
    running = "running" if api.prefix == "/scheduler" else "1 running"  # As 2.x and 3.x have it.
    assert await api.text("/graph/csv") == f"node,a,fresh,idle\nnode,aa,fresh,{running}\n"
    await api.call("DELETE", "/job/aa", 204)
    await until(lambda: not api.runtime.view().runs)


async def test_a_job_that_fits_nowhere_blocks_nobody_until_the_queue_is_emptied(either_api):
    api = either_api
    await api.post(job("big", cpus=9999, highPriority=True), job("small"))
    await api.run("big")
    await api.finish("small")
    assert await api.text("/graph/csv") == "node,big,fresh,queued\nnode,small,success,idle\n"
    await api.call("DELETE", "/task/all", 204)
    assert await api.text("/graph/csv") == "node,big,fresh,idle\nnode,small,success,idle\n"


async def test_a_failure_does_not_enable_a_job_that_was_disabled_as_it_ran(api, tmp_path):
    command = f"until [ -e {tmp_path}/go ]; do sleep 0.02; done; false"
    await api.post(job("a", command))
    await api.run("a")
    await api.started("a")
    await api.post(job("a", command, disabled=True))
    (tmp_path / "go").touch()
    await api.idle("a")
    shown = await api.get("/job/a")
    assert (shown["disabled"], shown["errorCount"]) == (True, 1)


async def test_marked_successes_trigger_a_join_and_are_not_banked(either_api):
    api = either_api
    await api.post(job("a"), job("b"), job("join", parents=["a", "b"]))
    for name in "aabb":
        response = await api.call("PUT", f"/job/success/{name}", 200)
        assert await response.text() == f"marked job {name} as successful: true"
        await api.idle("join")
    assert (await api.get("/job/join"))["successCount"] == 1
    unknown = await api.call("PUT", "/job/success/c", 200)
    assert await unknown.text() == "marked job c as successful: false"


async def test_an_async_job_succeeds_only_when_it_reports_and_only_once(either_api):
    api = either_api
    await api.post(job("a", retries=0, **{"async": True}))
    for status, counts in ((0, (1, 0)), ("-3", (1, 1))):
        await api.finish("a")
        past, task = api.held("a").status, api.held("a").history[-1].id
        assert past.success_count + past.error_count == sum(counts) - 1
        for _ in range(2):
            await api.call("PUT", f"/task/{task}", 204, json={"statusCode": status})
        assert (past.success_count, past.error_count) == counts
    await api.call("PUT", "/task/unknown", 204, json={"statusCode": 0})
    for bad in ({}, {"statusCode": "ok"}, {"statusCode": 2**31}, []):
        assert "statusCode" in await api.refused("PUT", f"/task/{task}", json=bad)


async def test_progress_adds_up_in_the_task_history(either_api):
    api, key = either_api, "numAdditionalElementsProcessed"
    await api.post(job("a", "sleep 600", dataProcessingJobType=True), job("plain"))
    await api.run("a")
    task = await api.started("a")
    for number in (5, 0, 7):
        await api.call("POST", f"/job/a/task/{task}/progress", 204, json={key: number})
    for name, task_id, number, named in [
        ("a", task, -1, key),
        ("a", "junk", 1, "junk"),
        ("plain", task, 1, "dataProcessingJobType"),
    ]:
        path = f"/job/{name}/task/{task_id}/progress"
        assert named in await api.refused("POST", path, json={key: number})
    [shown] = (await api.get("/job/stat/a"))["taskStatHistory"]
    assert (shown["numElementsProcessed"], shown["status"]) == (12, "Running")
    assert shown["endTime"] == "N/A" and "duration" not in shown


async def test_only_our_own_log_levels_can_be_set(api, caplog):
    caplog.set_level("INFO", "kairos")  # And put back afterwards.
    for logger, level, status in [
        ("kairos", "debug", 200),
        ("aiohttp", "debug", 400),
        ("kairos", "<b>", 400),
    ]:
        response = await api.client.post("/logging", data={"logger": logger, "level": level})
        assert response.status == status
    page = await (await api.client.get("/logging")).text()
    assert "<td>kairos.runtime.runtime<td>DEBUG" in page and "aiohttp" not in page


async def test_a_concurrent_job_without_a_schedule_counts_each_task_once(api):
    await api.post({"name": "a", "command": "sleep 600", "concurrent": True})
    await api.run("a")
    await until(lambda: sum(bool(run.started) for run in api.held("a").runs.values()) == 2)
    assert await api.text("/graph/csv") == "node,a,fresh,2 running\n"


async def test_commands_run_as_written(api, tmp_path):
    made = tmp_path / ("long" * 60)
    await api.post(
        job("plain", "/bin/sh", shell=False, arguments=["sh", "-c", f"touch {made}"]),
        job("no-url", "http_proxy=none true"),
    )
    for name in ("plain", "no-url"):
        await api.finish(name)
        assert (await api.get(f"/job/{name}"))["successCount"] == 1
    assert made.exists()


async def test_a_restart_keeps_parents_successes_and_run_times(tmp_path):
    async with serving(tmp_path) as api:
        await api.post(job("a"), job("b"), job("join", parents=["a", "b"]))
        await api.finish("a")
        before = await api.get("/job/stat/a")
    async with serving(tmp_path) as api:
        assert await api.get("/job/stat/a") == before and before["histogram"]["count"] == 1
        await api.finish("b")
        await until(lambda: api.held("join").status.success_count)
