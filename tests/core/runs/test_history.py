from kairos.core.commands.report_commands import KeepStderr
from kairos.core.state import history_table
from tests.support.bench import ON_DEMAND, Bench


def run(bench, name, *endings):
    for ending in endings:
        bench.run(name)
        last = bench.finish(name, ending)
    return last


def jobs(**limits):
    bench = Bench(**limits)
    bench.submit(*({"name": name, "schedule": ON_DEMAND, "retries": 0} for name in "ab"))
    return bench


def test_failures_have_their_own_share_of_a_jobs_history():
    bench = jobs(history_per_job=10)
    run(bench, "a", *["FAILED"] * 5, *["FINISHED"] * 15)
    bench.restart()
    assert bench.outcomes("a") == ["failed"] * 2 + ["succeeded"] * 8
    run(bench, "a", *["FAILED"] * 10)
    assert bench.outcomes("a").count("failed") >= 9


def test_other_jobs_successes_do_not_push_out_a_failure():
    bench = jobs(history_total=5)
    run(bench, "a", "FAILED")
    run(bench, "b", *["FINISHED"] * 10)
    assert (bench.outcomes("a"), len(bench.outcomes("b"))) == (["failed"], 4)


def test_the_end_of_stderr_is_kept_for_so_many_runs_and_goes_with_its_run(monkeypatch):
    monkeypatch.setattr(history_table, "MAX_TAILS", 2)
    bench = jobs(history_per_job=3)
    for text in (b"1", b"2", b"3"):
        bench.do(KeepStderr, run(bench, "a", "FAILED").serial, text)
    bench.restart()
    assert [tail.data for tail in bench.s.history.tails.values()] == [b"2", b"3"]
    run(bench, "a", *["FINISHED"] * 3)
    assert not any(key.startswith("stderr/") for key in bench.stored)
