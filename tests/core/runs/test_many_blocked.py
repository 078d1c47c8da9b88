from kairos.core.commands.run_commands import Kill
from kairos.core.runs import gates
from tests.support.bench import ON_DEMAND, Bench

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
