"""How much one step does, what waits for the master, and which runs a command takes."""

import pytest

from kairos.core.commands.job_commands import Submit
from kairos.core.commands.run_commands import ClearQueue, Kill, WithdrawWaiting
from kairos.core.commands.service_commands import Scale
from kairos.core.ports import events as ev
from kairos.core.scheduler import BUDGET
from kairos.core.services import reconciler
from kairos.core.state.notice_table import NoticeTable
from kairos.core.teams.callers import KAIROS
from kairos.model.jobs.intake import JobDefaults, read_job
from tests.support.bench import ON_DEMAND, Bench

MANY = {"name": "j", "schedule": ON_DEMAND, "overlap": "allow"}
SERVICE = {"name": "w", "type": "service"}


def test_a_burst_of_slots_is_fired_over_several_steps_with_no_wait_between():
    bench, daily = Bench(), "R/2026-06-01T00:00:01Z/P1D"
    bench.submit(*({"name": f"j{n}", "schedule": daily} for n in range(BUDGET + 1)))
    now = bench.now + 1_000
    assert bench.core.next_step() == now
    bench.core.step(now)
    assert len(bench.s.runs) == BUDGET and bench.core.next_step() <= now
    bench.core.step(now)
    assert len(bench.s.runs) == BUDGET + 1 and not bench.core.suspect


def test_large_services_take_turns_at_one_budget(monkeypatch):
    bench = Bench()
    bench.submit(*({**SERVICE, "name": name, "instances": 0} for name in "ab"))
    monkeypatch.setattr(reconciler, "BUDGET", 3)
    bench.core.step(bench.now)
    for name in "ab":
        bench.core.execute(Scale(KAIROS, name, 7), bench.now)
    seen = []
    for _ in range(5):
        seen.append((len(bench.live("a")), len(bench.live("b"))))
        assert (bench.core.next_step() == bench.now) == (seen[-1] != (7, 7))
        bench.core.step(bench.now)
    assert seen == [(3, 0), (3, 3), (6, 3), (6, 6), (7, 7)]


def test_a_system_job_covers_many_agents_a_budget_at_a_time(monkeypatch):
    bench = Bench("abcdefg")
    bench.submit({**SERVICE, "instances": 0})
    monkeypatch.setattr(reconciler, "BUDGET", 3)
    bench.core.step(bench.now)
    daemon = read_job({"name": "d", "type": "system", "command": "true"}, JobDefaults())
    bench.core.execute(Submit(KAIROS, [daemon]), bench.now)
    for count in (3, 6, 7):
        assert len(bench.live("d")) == count
        bench.core.step(bench.now)


def test_a_tasks_timer_waits_for_the_masters_word_and_then_rings_within_a_second():
    bench = Bench(launch_timeout=10_000)
    bench.submit({"name": "j"})
    bench.offer()
    bench.restart()
    (run,) = bench.live("j")
    bench.wait(13_000)
    bench.update(run, "STAGING", by_agent=False)
    bench.wait(999)
    assert not run.stop
    bench.wait(1)
    assert run.stop == "stuck"


def test_calls_that_were_meant_for_a_stream_that_has_ended_are_dropped():
    bench = Bench()
    bench.submit({"name": "j"})
    (run,) = bench.start()
    bench.calls.clear()
    bench.tell(ev.Update(run.id, "a", ev.TaskState.RUNNING, b"1"), ev.Disconnected("gone"))
    assert not bench.calls and not bench.s.agents.trusted


@pytest.mark.parametrize(
    ("options", "taken"),
    [
        ({}, [0, 1]),
        ({"waiting_too": True}, [0, 1, 2]),
        ({"run_id": 1}, [1]),
        ({"run_id": 2}, []),
        ({"run_id": 2, "waiting_too": True}, [2]),
    ],
)
def test_a_kill_takes_the_runs_that_it_names(options, taken):
    bench = Bench()
    bench.submit(MANY)
    runs = [bench.run("j"), bench.run("j")]
    bench.start()
    runs.append(bench.run("j"))
    named = {"run_id": runs[options["run_id"]].id} if "run_id" in options else {}
    assert bench.do(Kill, "j", **options | named) == [runs[n] for n in taken]
    bench.confirm_kills()
    assert bench.live("j") == [run for n, run in enumerate(runs) if n not in taken]


def test_waiting_runs_are_withdrawn_newest_first_and_no_task_with_them():
    bench = Bench()
    bench.submit(MANY)
    bench.run("j")
    tasks = bench.start()
    runs = [bench.run("j") for _ in range(3)]
    assert bench.do(WithdrawWaiting, "j", 2) == [runs[2], runs[1]]
    assert bench.do(WithdrawWaiting, "j", 2) == [runs[0]]
    assert bench.live("j") == tasks and bench.outcomes("j") == ["cancelled"] * 3


@pytest.mark.parametrize("command", [(Kill, "w", True), (WithdrawWaiting, "w", 9), (ClearQueue,)])
def test_no_command_withdraws_the_waiting_run_of_a_service(command):
    bench = Bench()
    bench.submit(SERVICE)
    assert not bench.do(*command)
    assert bench.phases("w") == ["queued"] and not bench.outcomes("w")


def test_emptying_the_queue_spares_tasks_and_retries_that_are_not_yet_due():
    bench = Bench()
    bench.submit(MANY)
    for _ in range(2):
        bench.run("j")
    bench.update(bench.start()[0], "FAILED")
    bench.run("j")
    bench.do(ClearQueue)
    assert sorted(bench.phases("j")) == ["delayed", "running"]


def test_an_offer_waits_for_the_rest_of_a_burst_so_that_priority_decides():
    bench, large = Bench(), {"cpus": 4, "schedule": "R/2026-06-01T00:00:01Z/P1D"}
    bench.submit(*({**large, "name": f"j{n}"} for n in range(BUDGET)))
    bench.submit(
        large | {"name": "urgent", "priority": 1, "schedule": "R/2026-06-01T00:00:02Z/P1D"}
    )
    bench.now += 2_000
    assert [run.job for run in bench.offer()] == ["urgent"]


def test_a_notice_is_not_stored_unless_a_channel_is_set_up():
    bench = Bench()
    bench.submit({"name": "j", "retries": 0})
    bench.finish("j", "FAILED")
    assert bench.notices and not bench.s.of(NoticeTable).rows
