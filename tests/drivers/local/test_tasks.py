import os
import sys
import time

import pytest

from kairos.core.ports.calls import Accept, Kill
from kairos.core.ports.events import TaskState
from kairos.drivers.local import collector, sandboxes
from kairos.model.errors import Invalid, NotFound
from tests.support.embedded import embedded, launch_of, until


@pytest.mark.parametrize(
    ("command", "state", "message"),
    [
        ("true", TaskState.FINISHED, "Command exited with status 0"),
        ("exit 3", TaskState.FAILED, "Command exited with status 3"),
        ("kill -9 0", TaskState.FAILED, "Command terminated with signal Killed"),
    ],
)
async def test_reports_how_the_command_ended(agent, command, state, message):
    end = await agent.complete("t", command)
    assert (end.state, end.message) == (state, message)
    assert [update.state for update in agent.updates("t")] == [TaskState.RUNNING, state]


async def test_runs_a_program_without_a_shell(agent):
    await agent.complete("t", "echo", shell=False, arguments=["echo", "$HOME; é"])
    assert await agent.output("t") == "$HOME; é\n"
    end = await agent.complete("missing", "/no/such/program", shell=False)
    assert end.state is TaskState.FAILED
    assert "/no/such/program" in end.message


async def test_a_task_sees_its_own_variables_and_none_of_ours(tmp_path, monkeypatch):
    for name in ("KAIROS_HTTP_CREDENTIALS", "CHRONOS_ZK_AUTH", "https_proxy"):
        monkeypatch.setenv(name, "hunter2")
    async with embedded(tmp_path) as agent:
        await agent.complete("t", "env", environment_variables=[{"name": "A", "value": "1"}])
        seen = dict(line.split("=", 1) for line in (await agent.output("t")).splitlines())
    assert "hunter2" not in seen.values()
    assert {"PATH", "HOME", "LANG"} <= seen.keys()
    assert (seen["A"], seen["CHRONOS_JOB_NAME"]) == ("1", "job")
    assert seen["MESOS_SANDBOX"] == seen["PWD"] == str(tmp_path / "runs" / "t")


async def test_a_kill_gives_children_the_grace_too(agent):
    child = "trap 'sleep 0.1; echo tidied; exit' TERM; echo ready; while :; do sleep 0.05; done"
    await agent.launch("t", f'sh -c "{child}"; true', kill_grace="50s")
    await agent.printed("t", 1)
    agent.driver.send([Kill("t", agent.id)] * 2)
    assert (await agent.end("t")).state is TaskState.KILLED
    assert await agent.output("t") == "ready\ntidied\n"


async def test_a_task_that_ignores_sigterm_is_killed_after_the_grace(agent):
    await agent.launch("t", "trap '' TERM; echo ready; sleep 100", kill_grace="PT0.2S")
    await agent.printed("t", 1)
    asked = time.monotonic()
    agent.driver.send([Kill("t", agent.id)])
    end = await agent.end("t")
    assert time.monotonic() - asked >= 0.2
    assert (end.state, end.message) == (TaskState.KILLED, "Command terminated with signal Killed")


async def test_a_kill_right_behind_the_launch_is_not_lost(agent):
    accept = Accept(await agent.take_offers(), [launch_of("t", "sleep 100")], 0)
    agent.driver.send([accept, Kill("t", agent.id)])
    assert (await agent.end("t")).state is TaskState.KILLED


async def test_the_time_limit_has_no_grace(agent):
    end = await agent.complete(
        "t", "trap '' TERM; sleep 99", max_completion_time=1, kill_grace="1h"
    )
    assert (end.state, end.reason) == (TaskState.FAILED, "REASON_MAX_COMPLETION_TIME_REACHED")


async def test_reads_any_part_of_a_log(agent):
    await agent.complete("t", r"printf 'ab\377cd'; echo oops >&2")
    assert await agent.log("t", offset=1, length=3) == (b"b\xffc", 5)
    assert await agent.log("t", offset=9) == await agent.log("t", length=0) == (b"", 5)
    assert (await agent.log("t", "stderr")).data == b"oops\n"


async def test_reads_nothing_but_a_log(agent):
    await agent.complete("t", "rm stdout stderr; ln -s /etc/passwd stdout; mkfifo stderr")
    for where in [("t", "stdout"), ("t", "stderr"), ("t", "../../agent-id"), ("never", "stdout")]:
        with pytest.raises(NotFound):
            await agent.log(*where)


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"container": {"image": "alpine"}}, "container"),
        ({"executor": "./mine"}, "executor"),
        ({"gpus": 1}, "gpus"),
        ({"run_as_user": "no-such-user"}, "runAsUser"),
        ({"fetch": [{"uri": "hdfs://host/file"}]}, "fetch"),
        ({"fetch": [{"uri": "relative/file"}]}, "fetch"),
        ({"fetch": [{"uri": "/etc/hosts", "output_file": "a/../../b"}]}, "fetch"),
        ({"fetch": [{"uri": "http://127.0.0.1/"}]}, "fetch"),
    ],
)
async def test_refuses_what_it_cannot_honour(agent, fields, field):
    with pytest.raises(Invalid) as refusal:
        agent.driver.check(launch_of("t", **fields).spec)
    assert refusal.value.field == field
    end = await agent.complete("t", **fields)
    assert (end.state, end.message) == (TaskState.ERROR, str(refusal.value))
    assert not list((agent.folder / "runs").iterdir())


async def test_refuses_another_user_unless_root(agent, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(Invalid, match="must be root"):
        agent.driver.check(launch_of("t", run_as_user="daemon").spec)


async def test_another_user_has_a_sandbox_but_not_our_files(agent, tmp_path):
    if os.geteuid() or sys.platform != "linux":
        pytest.skip("running as another user needs root on Linux")
    (private := tmp_path / "private").touch(0o600)
    command = 'id -un; id -G | wc -w; cp passwd "$MESOS_SANDBOX/copy" && echo wrote'
    try:
        await agent.complete("t", command, run_as_user="nobody", fetch=[{"uri": "/etc/passwd"}])
        assert await agent.output("t") == "nobody\n1\nwrote\n"
        end = await agent.complete("pry", run_as_user="nobody", fetch=[{"uri": str(private)}])
        assert "Permission denied" in end.message
    finally:
        outside = (agent.folder / "runs" / "t").resolve()
        sandboxes.Sandboxes(str(agent.folder)).remove(["t", "pry"])
    assert not outside.parent.exists()


async def test_old_and_surplus_sandboxes_go_but_never_an_unacknowledged_one(agent, monkeypatch):
    days_old = {"unacknowledged": 9, "old": 8, "third": 3, "second": 2, "first": 1}
    for task_id, days in days_old.items():
        end = await agent.complete(task_id, "mkdir -p a/b; chmod 500 a")
        os.utime(agent.folder / "records" / task_id, (time.time() - days * 86400,) * 2)
        if task_id != "unacknowledged":
            agent.acknowledge(end)
    assert sandboxes.Sandboxes(str(agent.folder)).expired({"unacknowledged"}) == ["old"]
    monkeypatch.setattr(collector, "COLLECT_SECONDS", 0.01)
    monkeypatch.setattr(sandboxes, "MAX_KEPT", 2)
    await agent.unsubscribe()
    await agent.subscribe()
    await until(lambda: len(os.listdir(agent.folder / "records")) == 3)
    assert sorted(os.listdir(agent.folder / "runs")) == ["first", "second", "unacknowledged"]
