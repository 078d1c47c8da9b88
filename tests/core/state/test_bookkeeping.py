"""What the tables of jobs, runs and ended runs hold after each change, and what they store."""

import pytest

from kairos.core.ports.notices import NoticeKind
from kairos.core.runs import admission
from kairos.core.settings import Settings
from kairos.core.state import cell_table, notice_table, storage
from kairos.core.state.cell_table import CellTable
from kairos.core.state.graph import Graph
from kairos.core.state.notice_table import NoticeTable
from kairos.core.state.tables import State
from kairos.model.context import Context
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.model.run import Outcome, Phase, Stop, Timer, Trigger
from tests.support.bench import ON_DEMAND, Bench

NOW = 1_000_000


def slots_of(cells):
    return [cell.slot for cell in cells.by_slot]


def state(**settings):
    s = State(Settings(**settings))
    s.now, s.journal.writable = NOW, True
    return s


def spec(name="j", **fields):
    return read_job({"name": name, "command": "true", **fields}, JobDefaults()).spec


def make(s, job, context=None, due=NOW):
    run = admission.make(s, job, Trigger.MANUAL, due)
    run.context = context
    return run


def record(s, job, *outcomes, **more):
    runs = [make(s, job, **more) for _ in outcomes]
    for run, outcome in zip(runs, outcomes, strict=True):
        s.history.record(job, run, Outcome(outcome), "")
    return runs


def test_a_query_can_neither_save_nor_erase():
    s = Bench().core.view(NOW)
    for write in (s.journal.save, s.journal.erase, State(Settings()).journal.save):
        with pytest.raises(AssertionError, match="a query"):
            write(s.framework)


def test_the_keys_of_records_that_are_stored_by_serial_do_not_change():
    bench = Bench(notifies=True)
    bench.submit({"name": "j", "schedule": ON_DEMAND, "retries": 0})
    bench.run("j", key="k")
    run = bench.finish("j", "FAILED")
    bench.do(lambda s: s.history.keep_stderr(run.serial, b"x"))
    serial, told = str(run.serial).zfill(12), str(bench.notices[0].serial).zfill(12)
    assert {f"receipt/{serial}", f"stderr/{serial}", f"notice/{told}"} <= set(bench.stored)


def test_serials_stay_below_the_stored_limit_and_cost_one_write_in_ten_thousand():
    s, writes = state(), []
    for _ in range(20_001):
        serial = s.next_serial()
        assert serial < s.framework.serial_limit
        if s.journal.take():
            writes.append(serial)
    assert [serial - writes[0] for serial in writes] == [0, 10_000, 20_000]


def test_edits_that_leave_the_task_alone_keep_the_stable_version_and_the_previous_task():
    s = state()
    job = s.jobs.create(spec())
    for n in range(2, 6):
        s.jobs.add_version(job, spec(command=f"echo {n}"), 2)
    for n in range(6, 18):
        s.jobs.add_version(job, spec(command="echo 5", description=f"{n}"), 2)
    kept = [2, 4, *range(8, 18)]
    assert [each.number for each in job.versions] == kept and job.status.task_version == 5
    stored = [key for key, value in s.journal.take().items() if value and "version" in key]
    assert stored == [f"version/j/{number}" for number in kept]


def test_a_run_is_outdated_only_while_its_task_differs_from_the_jobs():
    s = state()
    job = s.jobs.create(spec())
    run, seen = make(s, job), []
    for edit in ({"description": "x"}, {"command": "false"}, {"description": "y"}):
        s.jobs.add_version(job, spec(**edit), 0)
        seen.append((job.outdated(run), job.spec_of(run).message.command))
    assert seen == [(False, "true"), (True, "true"), (False, "true")]


@pytest.mark.parametrize(
    ("fields", "serves"),
    [
        ({}, True),
        ({"healthy": True}, True),
        ({"healthy": False}, False),
        ({"phase": Phase.UNREACHABLE}, False),
        ({"stop": Stop.USER}, False),
        ({"killing": NOW}, False),
    ],
)
def test_a_task_serves_while_it_runs_well_and_is_not_being_stopped(fields, serves):
    s = state()
    job = s.jobs.create(spec(type="service"))
    run = make(s, job)
    for name, value in {"phase": Phase.RUNNING, **fields}.items():
        setattr(run, name, value)
    assert job.serves(run) is serves


@pytest.mark.parametrize(("kind", "wanted"), [("service", 0), ("batch", 3)])
def test_an_override_of_instances_applies_only_to_a_service(kind, wanted):
    job = state().jobs.create(spec(type=kind, instances=3))
    job.status.instances = 0
    assert job.instances == wanted


def test_the_runs_left_of_a_schedule_never_go_below_none():
    job, left = state().jobs.create(spec(schedule="R2//P1D")), []
    for fired in range(4):
        job.status.fired = fired
        left.append(job.remaining(job.spec.schedule))
    assert left == [2, 1, 0, 0]


def test_a_removed_job_is_in_no_index_and_each_change_of_a_team_shows():
    s = state()
    jobs, changes = s.jobs, [s.jobs.team_changes]
    made = []
    for each in (spec("a", type="system", team="t"), spec("b", parents=["a"], team="t")):
        made.append(jobs.create(each))
        changes.append(jobs.team_changes)
    assert list(jobs.newest_first()) == made[::-1] == list(jobs.by_team["t"].values())[::-1]
    for job in made:
        jobs.aside[job.name] = "A bug."
        jobs.slots.set(job.name, NOW)
        jobs.remove(job)
        changes.append(jobs.team_changes)
    assert changes == sorted(set(changes))
    assert not (jobs or jobs.by_team or jobs.children or jobs.everywhere or jobs.kept_alive)
    assert not (jobs.aside or jobs.slots.times)


def test_a_jump_of_the_clock_moves_the_timers_of_just_the_runs_that_have_one():
    s = state()
    job = s.jobs.create(spec())
    timed, plain = make(s, job), make(s, job)
    s.runs.enter(timed)
    s.runs.enter(plain)
    s.runs.set_timer(timed, Timer.DELAY, NOW + 5)
    s.runs.shift(100)
    assert (timed.timer_at, plain.timer_at) == (NOW + 105, 0)
    assert s.runs.timers.times == {timed.id: NOW + 105}
    s.runs.postpone(timed, NOW + 900)
    assert (timed.timer_at, s.runs.timers.times) == (NOW + 105, {timed.id: NOW + 900})


@pytest.mark.parametrize(
    ("started", "at", "ended"),
    [(200, 0, NOW), (200, 300, 300), (200, 150, 200), (0, 50, 100), (200, NOW + 1, NOW)],
)
def test_a_task_ends_when_it_is_said_to_but_not_before_it_began_nor_in_the_future(
    started, at, ended
):
    s = state()
    run = make(s, s.jobs.create(spec()))
    s.runs.enter(run)
    run.launched, run.started = 100, started
    s.runs.end(run, Outcome.SUCCEEDED, at=at)
    assert run.ended == ended


@pytest.mark.parametrize("bad", ["failed", "lost", "unsatisfiable"])
@pytest.mark.parametrize("limit", ["history_total", "history_per_job"])
@pytest.mark.parametrize(("size", "share"), [(9, 1), (10, 2)])
def test_the_newest_failures_keep_a_fifth_of_the_history(limit, bad, size, share):
    s = state(**{limit: size})
    job = s.jobs.create(spec())
    failures = record(s, job, *[bad] * 4)
    others = record(s, job, *["succeeded", "killed"] * 15)
    assert sum(run in failures for run in job.history) == share
    assert job.history[share:] == others[share - size :]


def test_a_failure_that_was_reported_counts_towards_the_share_of_failures():
    s = state(history_total=5)
    job = s.jobs.create(spec())
    for run in record(s, job, "unreported", "unreported"):
        s.history.resolve(job, run, Outcome.FAILED)
    record(s, job, *["succeeded"] * 12)
    assert [run.outcome for run in job.history] == ["failed"] + ["succeeded"] * 4


def test_a_run_that_awaits_its_report_outlasts_later_runs_of_its_job():
    s = state(history_per_job=2)
    job = s.jobs.create(spec())
    runs = record(s, job, "unreported", "succeeded", "succeeded", "succeeded")
    assert job.history == [runs[0], *runs[2:]]
    s.history.resolve(job, runs[0], Outcome.SUCCEEDED)
    assert job.history == runs[2:] and not s.history.unreported


def test_stderr_is_kept_once_and_only_for_a_run_in_the_history():
    s = state()
    (run,) = record(s, s.jobs.create(spec()), "failed")
    for serial, data in ((run.serial, b"first"), (run.serial, b"second"), (run.serial + 1, b"x")):
        s.history.keep_stderr(serial, data)
    assert [tail.data for tail in s.history.tails.values()] == [b"first"]


@pytest.mark.parametrize(("short", "kept"), [(0, 2), (1, 1)])
def test_notices_may_fill_their_room_exactly_and_all_their_text_counts(monkeypatch, short, kept):
    s = state(notifies=True)
    job = s.jobs.create(spec())
    s.tell(NoticeKind.FAILED, job)
    (bare,) = s.of(NoticeTable).rows.values()
    monkeypatch.setattr(notice_table, "MAX_BYTES", 2 * bare.size + 70 - short)
    job.status.last_message = "m" * 30
    s.tell(NoticeKind.FAILED, job, "d" * 40)
    assert len(s.of(NoticeTable).rows) == kept


def test_cells_are_walked_from_a_slot_in_either_direction_without_variants():
    s = state()
    job, table = s.jobs.create(spec()), s.of(CellTable)
    for context in (Context(30), Context(10), Context(20, variant=7), Context(20)):
        table.open(job, context)
    cells = table.of(job)
    assert [[cell.slot for cell in cells.since(at)] for at in (20, 21)] == [[20, 30], [30]]
    assert [[cell.slot for cell in cells.until(at)] for at in (20, 19)] == [[20, 10], [10]]
    cells.remove(cells.at(20, 7))
    assert slots_of(cells) == [10, 20, 30]


def test_opening_a_cell_again_forgets_its_result_but_not_what_it_descends_from():
    s = state()
    job, table = s.jobs.create(spec()), s.of(CellTable)
    table.open(job, Context(5), {"a": 5, "b": 4}).slow = True
    table.close(job, Context(5), Outcome.SUCCEEDED, "run")
    cell = table.open(job, Context(5))
    assert (cell.outcome, cell.run_id, cell.slow) == ("", "", False)
    assert cell.sources == {"a": 5, "b": 4}
    assert table.open(job, Context(5), {"a": 5, "b": 3}).sources == {"a": 5, "b": 3}


@pytest.mark.parametrize(("busy", "trimmed"), [(20, True), (21, False)])
def test_trimming_passes_over_twenty_slots_in_use_and_no_more(monkeypatch, busy, trimmed):
    s = state()
    job, table = s.jobs.create(spec()), s.of(CellTable)
    for slot in range(30):
        table.open(job, Context(slot))
    for slot in range(busy):
        s.runs.enter(make(s, job, Context(slot)))
    monkeypatch.setattr(cell_table, "_KEPT", 3)
    table.open(job, Context(30))
    assert slots_of(table.of(job)) == ([*range(busy), 28, 29, 30] if trimmed else list(range(31)))


def test_cells_that_are_read_off_a_history_keep_their_order_and_each_slots_result():
    s = state()
    job, table = s.jobs.create(spec()), s.of(CellTable)
    good, _ = record(s, job, "succeeded", "killed", due=30)
    _, bad = record(s, job, "succeeded", "failed", due=10)
    _, killed = record(s, job, "failed", "killed", due=20)
    table.close(job, Context(5), Outcome.MISSED, "new")
    changes = s.journal.take()
    cells = [storage.decode(key, value) for key, value in changes.items() if "cell/" in key]
    assert [cell.run_id for cell in cells] == [good.id, bad.id, killed.id, "new"]
    serials = [cell.serial for cell in cells]
    assert serials == sorted(set(serials))


def test_a_dependent_jobs_run_that_names_no_slot_makes_no_cell():
    s = state()
    job = s.jobs.create(spec(parents=["up"]))
    record(s, job, "succeeded")
    record(s, job, "succeeded", context=Context(7))
    assert slots_of(s.of(CellTable).of(job)) == [7]


def graph_of(**above):
    parents = {name: each.split() for name, each in above.items()}
    return Graph(
        lambda name: parents.get(name, ()),
        lambda name: [each for each in parents if name in parents[each]],
    )


@pytest.mark.parametrize(
    ("above", "peers"),
    [
        ({"y": "a b", "end": "x y"}, ["y"]),
        ({"y": "a b c", "end": "x y"}, ["y"]),
        ({"y": "a b"}, []),  # They meet nowhere.
        ({"y": "a c", "end": "x y"}, []),  # They share just one source.
        ({"y": "x c"}, ["y"]),
        ({"y": "a b", "p": "x", "q": "y", "end": "p q"}, ["y"]),
        ({"y": "a b", "z": "a b", "end": "x y", "other": "y z"}, ["y", "z"]),
        ({"y": "a b", "z": "a b", "w": "a b", "end": "x y", "other": "w z"}, ["y"]),
    ],
)
def test_peers_share_several_sources_and_meet_below(above, peers):
    graph = graph_of(x="a b", **above)
    assert graph.peers("x") == peers and all("x" in graph.peers(each) for each in peers)


def test_a_job_keeps_in_step_with_the_first_twenty_by_name():
    names = [f"x{n:02}" for n in range(23)]
    graph = graph_of(**dict.fromkeys(reversed(names), "a b"), end=" ".join(names))
    assert graph.peers(names[-1]) == names[:20]


def test_every_answer_follows_a_change_of_the_edges():
    parents = {"x": ["a", "b"], "y": ["a", "b"], "end": ["x", "y"]}
    graph = Graph(
        lambda name: parents.get(name, ()),
        lambda name: [each for each in parents if name in parents[each]],
    )

    def answers():
        return graph.sources("y"), graph.join("end").is_one_family("x"), graph.peers("x")

    assert answers() == ({"a", "b"}, True, ["y"]) and graph.sources("x") is graph.sources("y")
    parents["y"] = ["c"]
    graph.invalidate()
    assert answers() == ({"c"}, False, ["end"])


def test_a_job_has_up_to_two_hundred_sources():
    names = [f"s{n:03}" for n in range(201)]
    assert graph_of(j=" ".join(names)).sources("j") == set(names[:200])
