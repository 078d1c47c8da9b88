"""Tasks outlive Kairos, and the next one takes them over."""

import os
import re
import shutil
import signal
from functools import partial

from kairos.core.ports.calls import Accept, Kill, Reconcile
from kairos.core.ports.events import Disconnected, Reason, Subscribed, TaskState
from kairos.drivers.local import supervision
from kairos.model.resources import Size
from tests.support.embedded import ONE, TOTAL, Agent, embedded, launch_of, status_of, until

WAITS = "echo $$ $PPID; until [ -e go ]; do sleep 0.02; done; exit 7"


def release(folder, task_id):
    (folder / "runs" / task_id / "go").touch()


async def leave(folder, *task_ids, failover_timeout=120, **fields):
    """Starts tasks and goes away. Returns the pids of the last one, its keeper and supervisor."""
    async with embedded(folder, stop_tasks=False, failover_timeout=failover_timeout) as before:
        for task_id in task_ids:
            await before.launch(task_id, WAITS, **fields)
            pids = await before.printed(task_id, 2)
        return [int(pid) for pid in (*pids, status_of(pids[-1])[1])]


async def test_an_adopted_task_keeps_its_room_and_health_and_reports_its_end(tmp_path):
    pids = await leave(tmp_path, "t", held_ports=(32000,), health_check={"command": "true"})
    for _ in range(2):
        async with embedded(tmp_path, stop_tasks=False) as between:
            await until(lambda: any(update.healthy for update in between.updates("t")))
    async with embedded(tmp_path) as after:
        [offer] = await after.take_offers()
        assert (offer.size, offer.ports) == (TOTAL.minus(ONE), ((31000, 31999),))
        after.driver.send([Accept([offer], [launch_of("new")], 0), Reconcile([])])
        await until(lambda: Reason.RECONCILIATION in {each.reason for each in after.updates("t")})
        assert (await after.end("new")).state is TaskState.FINISHED

        release(tmp_path, "t")
        assert (await after.end("t")).exit_code == 7
        await until(lambda: not any(map(status_of, pids)))
        await until(lambda: sum(offer.size.cpus for offer in after.offers) == TOTAL.cpus)
    assert not os.listdir(tmp_path / "supervisors")


async def test_a_task_that_ended_meanwhile_keeps_its_result_and_the_rest_can_be_killed(tmp_path):
    _, keeper, _ = await leave(tmp_path, "killed", "ended")
    release(tmp_path, "ended")
    await until(lambda: not os.path.exists(f"/proc/{keeper}"))  # Or it would report for itself.
    async with embedded(tmp_path) as after:
        after.driver.send([Reconcile([("ended", after.id)]), Kill("killed", after.id)])
        end = await after.end("ended")
        assert end.exit_code == 7
        assert end.ended == (tmp_path / "records" / "ended").stat().st_mtime_ns // 10**6
        assert (await after.end("killed")).state is TaskState.KILLED


async def test_launches_on_their_way_are_either_adopted_or_never_start(tmp_path):
    names = [f"t{n}" for n in range(20)]
    async with embedded(tmp_path, stop_tasks=False) as before:
        await before.complete("first")
        launches = [launch_of(name, "echo once") for name in names]
        before.driver.send([Accept(await before.take_offers(), launches, 0)])
    async with embedded(tmp_path) as after:
        after.driver.send([Reconcile([(name, after.id) for name in names])])
        for name in names:
            assert (await after.end(name)).state is TaskState.FINISHED
            assert await after.output(name) == "once\n"


async def test_ctrl_c_stops_adopted_tasks_too_even_before_subscribing(tmp_path):
    pids = await leave(tmp_path, "t")
    await Agent(tmp_path).driver.close(stop_tasks=True)
    assert not any(map(status_of, pids[:1]))
    await until(lambda: not any(map(status_of, pids)))


async def test_tasks_stop_once_kairos_has_been_away_for_the_failover_timeout(tmp_path):
    pids = await leave(tmp_path, "t")
    async with embedded(tmp_path, stop_tasks=False, failover_timeout=0) as impatient:
        assert (await until(lambda: impatient.updates("t")))[0].state is TaskState.RUNNING
    await until(lambda: not any(map(status_of, pids)))
    async with embedded(tmp_path) as after:
        end = await after.reconcile("t")
    assert (end.state, end.reason) == (TaskState.KILLED, Reason.AGENT_DRAINING)
    assert "--failover_timeout" in end.message


async def test_tasks_that_nobody_could_find_again_are_stopped(tmp_path):
    pids = await leave(tmp_path / "state", "t")
    shutil.rmtree(tmp_path / "state")
    await until(lambda: not any(map(status_of, pids)))


async def test_a_process_that_has_got_a_dead_tasks_pid_is_left_alone(tmp_path):
    pids = await leave(tmp_path, "t")
    os.kill(pids[-1], signal.SIGKILL)
    await until(lambda: not any(map(status_of, pids)))
    # Nothing on disk could lead to a stranger, whichever pid it is given.
    files = [path for path in tmp_path.rglob("*") if path.is_file() and path.name != "stdout"]
    words = {
        word for path in files for word in re.findall(r"\b\d+\b", f"{path.name} {path.read_text()}")
    }
    assert files and not words & set(map(str, pids))
    async with embedded(tmp_path) as after:
        assert (await after.reconcile("t")).reason is Reason.EXECUTOR_TERMINATED
        assert (await after.take_offers())[0].size == TOTAL


async def test_nothing_is_said_of_tasks_whose_supervisor_does_not_answer(tmp_path, monkeypatch):
    monkeypatch.setattr(supervision, "PATIENCE_SECONDS", 0.05)
    *_, supervisor = await leave(tmp_path, "t")
    os.kill(supervisor, signal.SIGSTOP)
    await until(lambda: status_of(supervisor)[0] == "T")
    first, second = Agent(tmp_path), Agent(tmp_path)
    try:
        for agent, cause in ((first, "does not answer"), (second, "Another Kairos")):
            agent.start()
            assert cause in (await until(partial(agent.told, Disconnected)))[0].reason
            assert not agent.told(Subscribed)
    finally:
        os.kill(supervisor, signal.SIGCONT)
    await first.unsubscribe()
    await first.driver.close(stop_tasks=False)
    assert (await until(lambda: second.updates("t")))[0].state is TaskState.RUNNING
    await second.unsubscribe()
    await second.driver.close(stop_tasks=True)


async def test_a_machine_that_has_shrunk_offers_nothing_until_adopted_tasks_fit(tmp_path):
    await leave(tmp_path, "t", size=Size.of(2, 10, 10))
    async with embedded(tmp_path, total=ONE) as after:
        await after.settle()
        assert not after.offers
        release(tmp_path, "t")
        assert (await after.take_offers())[0].size == ONE
