"""What tasks take of the machine: their memory is measured, and the disk is kept from filling."""

import os
import sys

import pytest

from kairos.core.ports.events import Reason, TaskState
from kairos.drivers.local import disk, processes
from kairos.drivers.local.memory import Meter
from kairos.drivers.local.sandboxes import Sandboxes
from tests.support.embedded import embedded, until

MB = 1 << 20


def holding(megabytes, then=""):
    return f"{sys.executable} -Sc 'import os, time; held = b\"x\" * ({megabytes} << 20); {then}'"


async def test_the_peak_of_one_process_is_known_however_short_it_was(agent):
    assert 80 * MB < (await agent.complete("large", holding(80))).peak_memory < 100 * MB
    assert (await agent.complete("small")).peak_memory < 5 * MB  # Not its keeper's 10.


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets us find a task's processes")
async def test_processes_are_added_up_and_what_they_share_counts_once(agent):
    wait = "print(os.getpid(), flush=True); time.sleep(100)"
    await agent.launch(
        "t", f"echo $PPID; {holding(40, wait)} & {holding(40, f'os.fork(); {wait}')}"
    )
    keeper = int((await agent.printed("t", 4))[0])
    meter = Meter()
    (peak := meter.take()).taken = 0
    meter.sample({keeper: peak})
    assert 80 * MB < peak.cell[0] < 115 * MB


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets us find a task's processes")
async def test_the_supervisors_samples_reach_the_last_update(agent):
    for seconds in (1.5, 6, 24):  # A sample is due every second, and less often on a busy machine.
        each = holding(40, f"time.sleep({seconds})")
        if (await agent.complete(str(seconds), f"{each} & {each}; wait")).peak_memory > 80 * MB:
            return
    pytest.fail("only one process was counted")


@pytest.mark.parametrize("flood", ["yes", "mkdir d; yes >d/file"])
async def test_a_task_that_fills_the_disk_fails_and_gives_the_room_back(small_disk, flood):
    async with embedded(small_disk) as agent:
        await agent.launch("neighbour", "echo fine; sleep 100")
        await until(lambda: agent.updates("neighbour"))
        end = await agent.complete("t", f"echo first; {flood}")
        assert (end.state, end.reason) == (TaskState.FAILED, Reason.DISK_LIMIT)
        assert "filling the disk" in end.message
        assert disk.space(str(small_disk)).free > 60 * MB
        output = await agent.output("t")
        assert output.startswith("first\n")
        assert ("Kairos removed" in output) == (flood == "yes")
        assert (await agent.reconcile("neighbour")).state is TaskState.RUNNING


async def test_a_growing_task_is_stopped_in_time_and_a_large_quiet_one_is_not(small_disk):
    async with embedded(small_disk) as agent:
        await agent.launch("quiet", "head -c 30M /dev/zero >data; echo ready; sleep 100")
        await agent.printed("quiet", 1)
        await until(lambda: agent.updates("quiet"))
        # It makes the disk short, and later leaves only 3 MB: too much for the last resort.
        pause = "echo $PPID; until [ -e go ]; do sleep 0.02; done"
        await agent.launch(
            "t", f"head -c 19M /dev/zero >a; {pause}; head -c 12M /dev/zero >b; sleep 100"
        )
        (keeper,) = await agent.printed("t", 1)
        await until(lambda: agent.updates("t"))
        # The repeated report proves that the keeper has measured it, before it grows further.
        for number in (processes.DISK_SIGNAL, processes.REPEAT_SIGNAL):
            os.kill(int(keeper), number)
        assert (await until(lambda: agent.updates("t")[1:]))[0].state is TaskState.RUNNING
        (small_disk / "runs" / "t" / "go").touch()
        assert (await agent.end("t")).reason is Reason.DISK_LIMIT
        assert (await agent.reconcile("quiet")).state is TaskState.RUNNING


def test_the_oldest_large_sandboxes_go_while_the_disk_is_short(small_disk):
    (sandboxes := Sandboxes(str(small_disk))).prepare()
    sizes = {"in use": 14 * MB, "small": 1000, "old": 14 * MB, "newer": 14 * MB, "newest": 14 * MB}
    for age, (task_id, size) in enumerate(sizes.items()):
        sandboxes.record_start(task_id)
        os.utime(small_disk / "records" / task_id, (age, age))
        (small_disk / "runs" / task_id).mkdir()
        (small_disk / "runs" / task_id / "stdout").write_bytes(bytes(size))
    sandboxes.make_room({"in use"})
    assert set(os.listdir(small_disk / "runs")) == sizes.keys() - {"old"}
    assert set(os.listdir(small_disk / "records")) == sizes.keys()
