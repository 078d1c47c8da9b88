"""A real Kairos on its embedded agent, stopped in every way while a task runs."""

import os
import shutil
import signal
import sys
import time
from datetime import datetime
from pathlib import Path

import kairos as package
from mesos_lab import wait_for
from tests.support.embedded import small_disk, status_of  # noqa: F401
from tests.support.kairos import Kairos
from tests.support.witness import LATER, Witness, submit, wait_for_run

QUICK = ("--grpc_port", 0)


def processes_of(state):
    """Each one's command and folder. Supervisors and keepers name `state`; tasks are in it."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            signs = (process / "cmdline").read_text(errors="replace") + os.readlink(process / "cwd")
        except OSError:
            continue
        if f"{state}/sandboxes" in signs and status_of(process.name):
            found.append(signs)
    return found


def test_a_long_task_runs_once_through_a_restart_a_crash_and_an_upgrade(tmp_path):
    witness, state, installed = Witness(tmp_path), tmp_path / "state", tmp_path / "installed"
    hold = f"{sys.executable} -Sc 'held = [0] * (4 << 20)'"
    shutil.copytree(Path(package.__file__).parent, installed / "kairos")
    with Kairos(state, *QUICK, env={"PYTHONPATH": str(installed)}) as kairos:
        submit(kairos, "long", f"{witness.long}; {hold}; echo the end")
        submit(kairos, "child", witness.quick, parents=["long"])
        task_id = witness.wait("long")
        assert any(str(installed) in signs for signs in processes_of(state))

        assert kairos.stop(signal.SIGTERM) == 0
        wait_for_run(kairos.start().wait_ready(), task_id, "running")
        kairos.kill()
        shutil.rmtree(installed)  # The code that started the task is gone.
        submit(kairos.start().wait_ready(), "new", witness.quick)
        witness.wait("new")
        witness.release()

        run = wait_for_run(kairos, task_id)
        assert (run["outcome"], run["exitCode"], witness.executed("long")) == (
            "succeeded",
            0,
            [task_id],
        )
        assert kairos.cli("job", "logs", "long").stdout == "the end\n"
        assert int(run["peakMemory"]) > 32 << 20
        witness.wait("child")
        assert kairos.complaints == []


def test_a_task_that_ends_while_kairos_is_away_keeps_its_result(tmp_path):
    witness, state = Witness(tmp_path), tmp_path / "state"
    with Kairos(state, *QUICK) as kairos:
        submit(kairos, "job", f"{witness.long}; exit 3", retries=0)
        task_id = witness.wait("job")
        kairos.kill()
        witness.release()
        wait_for(lambda: not processes_of(state), "the supervisor to leave with its last task")
        away = time.time()
        run = wait_for_run(kairos.start(), task_id)
        assert datetime.fromisoformat(run["ended"]).timestamp() <= away
        assert (run["outcome"], run["exitCode"], witness.executed("job")) == (
            "failed",
            3,
            [task_id],
        )


def test_deleting_a_job_frees_its_sandboxes_and_no_others(tmp_path):
    witness, runs = Witness(tmp_path), tmp_path / "state" / "sandboxes" / "runs"
    with Kairos(tmp_path / "state", *QUICK) as kairos:
        for name, command in (
            ("ended", witness.quick),
            ("live", witness.long),
            ("kept", witness.quick),
        ):
            submit(kairos, name, command)
            wait_for_run(kairos, witness.wait(name), "running" if name == "live" else "ended")
        assert len(os.listdir(runs)) == 3
        for name in ("ended", "live"):
            kairos.api("DeleteJob", name=name)
        submit(kairos, "ended", witness.quick)
        kept = {witness.wait("kept"), witness.wait("ended", 2)}
        wait_for(lambda: set(os.listdir(runs)) == kept, "the sandboxes to go")


def test_a_task_cannot_stop_scheduling_by_filling_the_disk(small_disk):  # noqa: F811
    with Kairos(small_disk, *QUICK) as kairos:
        submit(kairos, "flood", "yes", disk=1, retries=0, schedule=LATER)
        for _ in range(2):
            run = wait_for_run(kairos, kairos.api("RunJob", name="flood")["id"])
            assert (run["outcome"], "filling the disk" in run["message"]) == ("failed", True)
        kairos.wait_ready().api("DeleteJob", name="flood")


def test_ctrl_c_leaves_no_process_of_its_own_or_adopted(tmp_path):
    witness, state = Witness(tmp_path), tmp_path / "state"
    with Kairos(state, *QUICK) as kairos:
        submit(kairos, "adopted", f"setsid sleep 600 & {witness.long}", retries=0)
        first = witness.wait("adopted")
        kairos.stop(signal.SIGTERM)
        submit(kairos.start(), "own", witness.long)
        witness.wait("own")
        assert len(processes_of(state)) >= 7  # Two supervisors, keepers and tasks, and a daemon.

        assert kairos.stop(signal.SIGINT) == 0
        wait_for(lambda: not processes_of(state), "the last of them to exit")
        assert wait_for_run(kairos.start(), first)["outcome"] == "interrupted"
        witness.wait("adopted", 2)
