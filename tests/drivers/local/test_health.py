import pytest
from aiohttp import web

from kairos.core.ports.events import TaskState
from mesos_lab import free_port
from tests.support.embedded import until

QUICK = {"interval": "PT0.02S", "max_failures": 2}


def verdicts(agent):
    return [each.healthy for each in agent.updates("t") if "HEALTH" in each.reason]


async def test_failures_are_forgiven_only_until_the_first_success(agent):
    script = "echo >>checks; [ $(wc -l <checks) = 4 ] || [ $(wc -l <checks) = 6 ]"
    end = await agent.complete("t", "sleep 100", health_check={"command": script, **QUICK})
    assert verdicts(agent) == [True, False, True, False, False]
    assert (end.state, end.healthy) == (TaskState.KILLED, False)


async def test_a_limit_of_no_failures_never_kills(agent):
    check = {**QUICK, "command": "false", "grace": "0s", "max_failures": 0}
    await agent.launch("t", "sleep 100", health_check=check)
    await until(lambda: len(verdicts(agent)) > 3)
    assert {update.state for update in agent.updates("t")} == {TaskState.RUNNING}


async def test_a_check_that_hangs_fails(agent):
    check = {"command": "sleep 100", "timeout": "PT0.05S", "grace": "0s", **QUICK}
    end = await agent.complete("t", "sleep 100", health_check=check)
    assert (verdicts(agent), end.state) == ([False, False], TaskState.KILLED)


async def test_a_task_that_ends_is_not_held_up_by_its_check(agent):
    check = {"command": ": >checking; sleep 100", "timeout": "100s", "grace": "0s"}
    end = await agent.complete("t", "until [ -e checking ]; do :; done", health_check=check)
    assert (verdicts(agent), end.state) == ([], TaskState.FINISHED)


@pytest.mark.parametrize(
    ("protocol", "path", "healthy"),
    [("HTTP", "/204", True), ("HTTP", "/503", False), ("TCP", "", True)],
)
async def test_checks_a_port(agent, protocol, path, healthy):
    async def answer(request):
        return web.Response(status=int(request.path[1:]))

    runner, port = web.ServerRunner(web.Server(answer)), free_port()
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    try:
        check = {"protocol": protocol, "path": path, "port": port, "grace": "0s", **QUICK}
        await agent.launch("t", "sleep 100", health_check=check)
        assert (await until(lambda: verdicts(agent)))[0] is healthy
    finally:
        await runner.cleanup()
    assert (await agent.end("t")).healthy is False
