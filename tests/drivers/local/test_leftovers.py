"""However things end, no process is left, and the next Kairos learns what became of each task."""

import asyncio
import os
import signal
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from kairos.core.ports.calls import Accept
from kairos.core.ports.events import TaskState
from tests.support.embedded import Agent, embedded, launch_of, status_of, until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can find daemons")

# Each prints the pids of what it starts. The daemon leaves its parent, session and environment.
CHILD = "sleep 100 & echo $!"
DAEMON = "(setsid env -i sh -c 'echo $$; : >up; exec sleep 100' &); until [ -e up ]; do :; done"
FAMILY = f"{CHILD}; {DAEMON}; echo $$ $PPID; wait"


def alive(pids):
    return [pid for pid in pids if status_of(pid)]


@asynccontextmanager
async def scheduler(folder, command):
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "tests.support.embedded", folder, command),
        cwd=Path(__file__).parents[3],
    )
    try:
        yield process
    finally:
        process.kill()
        await process.wait()


async def test_what_a_task_forked_ends_with_it_and_its_neighbours_go_on(agent):
    await agent.launch("neighbour", FAMILY)
    neighbours = await agent.printed("neighbour", 4)
    assert (await agent.complete("t", f"{CHILD}; {DAEMON}")).state is TaskState.FINISHED
    assert not alive(await agent.printed("t", 2))
    assert alive(neighbours) == neighbours


async def test_a_run_says_what_was_killed_when_its_command_ended(agent):
    begun = "until grep -q sleep /proc/$!/comm; do :; done"
    end = await agent.complete("t", f"sleep 100 & {begun}; sleep 100 & {begun}; exit 3")
    killed = "what it left in the background (sleep) was killed"
    assert (end.message, end.exit_code) == (f"Command exited with status 3, and {killed}", 3)
    assert killed in (await agent.log("t", "stderr")).data.decode()


async def test_neither_a_health_check_nor_what_has_ended_counts_as_left_behind(agent):
    check = {"command": ": >checking; sleep 100", "timeout": "100s", "grace": "0s"}
    command = "true & wait; until [ -e checking ]; do :; done"
    end = await agent.complete("t", command, health_check=check)
    assert end.message == "Command exited with status 0"
    assert not (await agent.log("t", "stderr")).data


async def test_a_stop_with_the_tasks_ends_everything_and_is_not_the_jobs_fault(tmp_path):
    async with embedded(tmp_path) as before:
        await before.launch("t", FAMILY)
        pids = await before.printed("t", 4)
        pids.append(status_of(pids[-1])[1])
        late = launch_of("late", "sleep 100")
        before.driver.send([Accept(await before.take_offers(), [late], 0)])
    assert not alive(pids)
    async with embedded(tmp_path) as after:
        assert after.id == before.id
        for task_id in ("t", "late"):
            end = await after.reconcile(task_id)
            assert (end.state, end.reason) == (TaskState.KILLED, "REASON_AGENT_DRAINING")


async def test_after_a_power_cut_only_unstarted_tasks_are_gone(tmp_path):
    async with scheduler(tmp_path, FAMILY):
        pids = await Agent(tmp_path).printed("task", 4)
        pids.append(status_of(pids[-1])[1])
    os.kill(int(pids[-1]), signal.SIGKILL)
    async with embedded(tmp_path) as after:
        assert not alive(pids[:3])
        ends = [await after.reconcile(task_id) for task_id in ("done", "task", "never")]
    assert [end.state for end in ends] == [TaskState.FAILED, TaskState.FAILED, TaskState.GONE]
    assert ends[0].message == "Command exited with status 7"
    assert "stopped unexpectedly" in ends[1].message
    await until(lambda: not alive(pids))


@pytest.mark.parametrize("victim", ["keeper", "supervisor"])
async def test_survives_the_death_of_its_own_processes(agent, victim):
    await agent.launch("t", FAMILY)
    pids = await agent.printed("t", 4)
    os.kill(int(pids[-1] if victim == "keeper" else status_of(pids[-1])[1]), signal.SIGKILL)
    end = await agent.end("t")
    assert (end.state, end.reason) == (TaskState.FAILED, "REASON_EXECUTOR_TERMINATED")
    await until(lambda: not alive(pids))
    assert (await agent.complete("next")).state is TaskState.FINISHED


async def test_a_task_ends_even_if_all_above_it_are_killed_together(agent):
    await agent.launch("t", f"{CHILD}; echo $$ $PPID; wait")
    pids = await agent.printed("t", 3)
    await until(lambda: agent.updates("t"))
    above = [int(pids[-1]), int(status_of(pids[-1])[1])]
    os.kill(above[1], signal.SIGSTOP)
    await until(lambda: status_of(above[1])[0] == "T")
    for pid in above:
        os.kill(pid, signal.SIGKILL)
    await until(lambda: not alive(pids))
    assert (await agent.end("t")).state is TaskState.FAILED
