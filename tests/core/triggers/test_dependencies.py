import pytest

from kairos.core.jobs import versions
from kairos.core.ports.notices import NoticeKind
from kairos.core.triggers import requests
from kairos.model.errors import Invalid
from tests.support.bench import ON_DEMAND, Bench


def graph(**parents):
    """Each keyword is a job, and its value names the parents. Roots run on demand."""
    bench = Bench()
    bench.submit(*(job(name, up) for name, up in parents.items()))
    return bench


def job(name, parents="", **more):
    when = {"parents": parents.split()} if parents else {"schedule": ON_DEMAND}
    return {"name": name, "retries": 0, **when, **more}


def succeed(bench, *names):
    for name in names:
        if not bench.live(name):
            bench.run(name)
        bench.finish(name)


def diamond():
    bench = graph(root="", a="root", b="root", end="a b")
    succeed(bench, "root", "a")
    bench.finish("b", "FAILED")
    return bench


def test_a_diamond_joins_only_runs_of_the_same_cycle():
    bench = diamond()
    bench.restart()
    succeed(bench, "root", "b")
    assert not bench.live("end")
    assert bench.explain("end").reasons[0].message == "It waits for a success of a."
    succeed(bench, "a")
    assert bench.phases("end") == ["queued"]


@pytest.mark.parametrize(
    "mend", [succeed, lambda bench, name: bench.do(requests.mark_success, name)]
)
def test_rerunning_or_marking_the_failed_parent_completes_its_cycle(mend):
    bench = diamond()
    mend(bench, "b")
    assert bench.phases("end") == ["queued"]


def test_a_branch_that_always_lags_by_a_cycle_does_not_starve_the_join():
    bench = graph(root="", a="root", b="root", end="a b")
    succeed(bench, "root", "a", "root", "a", "b")
    succeed(bench, "end", "b")
    assert bench.phases("end") == ["queued"]


def test_a_parent_may_also_be_an_ancestor_of_another():
    bench = graph(root="", mid="root", end="root mid")
    succeed(bench, "root")
    bench.finish("mid", "FAILED")
    succeed(bench, "root")
    assert not bench.live("end")
    succeed(bench, "mid")
    assert bench.phases("end") == ["queued"]


def test_surplus_successes_of_an_unrelated_parent_are_not_banked():
    bench = graph(a="", b="", end="a b")
    succeed(bench, "a", "a", "a", "b", "end", "b")
    assert not bench.live("end")
    succeed(bench, "a")
    assert bench.live("end")


def test_unrelated_parents_must_have_succeeded_since_the_child_last_started():
    bench = graph(a="", b="", end="a b")
    for name in "aba":
        bench.do(requests.mark_success, name)
    succeed(bench, "end", "b")
    assert not bench.live("end")


def test_marks_survive_an_edit_of_the_child():
    bench = graph(a="", b="", end="a b")
    succeed(bench, "a")
    bench.submit(job("end", "b a", command="changed"))
    succeed(bench, "b")
    assert bench.live("end")


def test_a_soft_error_triggers_children_and_a_disabled_child_stops_the_chain():
    bench = Bench()
    bench.submit(job("a", softError=True), job("b", "a"), job("off", "a", disabled=True))
    bench.run("a")
    bench.finish("a", "FAILED")
    assert bench.status("a").error_count == 1
    assert (bench.phases("b"), bench.phases("off")) == (["queued"], [])


def test_deleting_a_parent_blocks_its_child_as_it_is_until_the_parent_returns():
    bench = graph(a="", child="a")
    before = bench.s.jobs["child"].spec.encoded
    bench.do(versions.delete, ["a"])
    bench.restart()
    assert bench.news() == [(NoticeKind.DELETED, "a"), (NoticeKind.ORPHANED, "child")]
    assert bench.why("child") == ["parent_deleted"]
    assert bench.submit(job("child", "a"))[0].change == "unchanged"
    assert bench.s.jobs["child"].spec.encoded == before
    bench.submit(job("a"))
    succeed(bench, "a")
    assert bench.live("child")


@pytest.mark.parametrize(
    ("jobs", "complaint"),
    [
        ([job("fine"), job("x", "nobody")], "'nobody', which is unknown"),
        ([job("x", "y"), job("y", "x")], "cycle: . -> . -> ."),
        ([job("a", "c")], "cycle: a -> b -> c -> a"),
        ([{"name": "web", "type": "service"}, job("x", "web")], "never ends"),
        ([job("x"), job("x")], "given twice"),
    ],
)
def test_a_bad_graph_is_refused_whole(jobs, complaint):
    bench = graph(a="", b="a", c="b")
    before = dict(bench.stored)
    with pytest.raises(Invalid, match=complaint):
        bench.submit(*jobs)
    bench.settle()
    assert bench.stored == before


def test_a_cycle_through_a_deleted_parent_is_refused():
    bench = graph(a="", b="a")
    bench.do(versions.delete, ["a"])
    with pytest.raises(Invalid, match="cycle"):
        bench.submit(job("a", "b"))


def test_a_long_chain_needs_no_recursion_and_may_come_children_first():
    bench = Bench()
    bench.submit(*(job(f"j{n}", f"j{n - 1}") for n in range(3000, 0, -1)), job("j0"))
    with pytest.raises(Invalid, match=r"cycle: j0 -> j1 .* \.\.\. "):
        bench.submit(job("j0", "j3000"))
