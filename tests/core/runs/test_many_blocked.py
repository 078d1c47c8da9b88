from kairos.api.messages import api
from kairos.api.operations import runs
from kairos.core.commands.run_commands import Kill
from kairos.core.runs import gates
from kairos.core.teams.callers import KAIROS
from tests.support.bench import ON_DEMAND, Bench
from tests.support.native import in_process

MANY = 300


def test_killing_blocked_runs_asks_the_gates_a_few_times_for_each(monkeypatch):
    bench, job = Bench(), {"name": "j", "schedule": ON_DEMAND}
    bench.submit(job | {"overlap": "allow"})
    for number in range(MANY):
        bench.run("j", arguments=str(number))
    bench.submit(job)
    assert bench.phases("j").count("blocked") == MANY - 1
    asked, first_closed = [], gates.first_closed
    monkeypatch.setattr(gates, "first_closed", lambda *a: asked.append(1) or first_closed(*a))
    assert len(bench.do(Kill, "j", waiting_too=True)) == MANY
    assert not bench.live("j") and len(asked) <= MANY


async def test_the_api_withdraws_a_long_line_in_several_steps(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "_KILLED_AT_ONCE", 3)
    job = {"name": "j", "command": "true", "schedule": ON_DEMAND, "cpus": 9_999}
    async with in_process(tmp_path) as operations:
        call, runtime, sizes = operations.handlers, operations.runtime, []
        await call["SubmitJobs"](api.SubmitJobsRequest(jobs=[api.Submission(job=job)]), KAIROS)
        for number in range(8):
            await call["RunJob"](api.RunJobRequest(name="j", arguments=str(number)), KAIROS)
        runtime.listeners.append(lambda _: sizes.append(len(runtime.view().runs)))
        reply = await call["KillJob"](api.KillJobRequest(name="j"), KAIROS)
    assert len(set(reply.run_ids)) == 8
    assert list(dict.fromkeys(sizes)) == [5, 2, 0]
