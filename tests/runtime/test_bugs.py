"""A bug in Kairos costs its tasks nothing, by the real master's account."""

import pytest

from kairos.core import dispatch
from kairos.core.jobs import versions
from kairos.core.ports.events import Update
from kairos.core.runs.reconciliation import Reconciliation
from kairos.core.runs.task_ids import find_run
from kairos.model.errors import Unavailable
from kairos.model.run import Phase
from tests.support.commands import do
from tests.support.drivers import eventually, mesos_driver
from tests.support.faulty import Rig
from tests.support.mesos import cluster


async def test_an_exception_in_a_command_a_handler_or_a_listener_leaves_tasks_running(
    tmp_path, monkeypatch
):
    def half_done(s, *_):
        versions.delete(s, ["long"])  # Were this stored or sent, the task would be killed.
        raise ZeroDivisionError

    with cluster(allocation_interval="50ms") as mesos:
        async with Rig(tmp_path / "state", mesos_driver(mesos.address)).running() as rig:
            await rig.ready()
            await rig.submit("long", f"until test -e {tmp_path}/done; do sleep 0.1; done")
            await rig.until(lambda s: any(run.phase is Phase.RUNNING for run in s.runs.values()))
            await rig.execute(do())
            (task_id,) = rig.view().runs

            with monkeypatch.context() as patch:
                patch.setitem(dispatch._EVENTS, Update, half_done)
                with pytest.raises(Unavailable, match="stored nothing"):
                    await rig.execute(do(half_done))
                await eventually(lambda: rig.terms >= 3)  # Reconciliation meets the handler.
            await rig.until(lambda s: not s.of(Reconciliation).unheard)

            terms = rig.terms
            rig.listeners.append(lambda output: 1 / 0)
            await rig.submit("other")
            await rig.until(lambda s: s.jobs["other"].status.success_count)
            assert rig.terms == terms

            tasks = mesos.operator("GET_TASKS")["tasks"]
            assert {each["task_id"]["value"]: each["state"] for each in tasks}[task_id] == (
                "TASK_RUNNING"
            )
            (tmp_path / "done").touch()
            await rig.until(lambda s: find_run(s, task_id).outcome == "succeeded")
        frameworks = mesos.operator("GET_FRAMEWORKS")
        assert len(frameworks["frameworks"]) == 1 and not frameworks.get("completed_frameworks")
        assert mesos.metrics()["master/messages_kill_task"] == 0
        assert "TEARDOWN" not in mesos.master.log.read_text()
