"""Answers about where a run could go are kept until an agent changes, and no longer."""

import pytest

from kairos.core.commands.job_commands import Delete
from kairos.core.placement import filters, homes
from kairos.core.placement.homes import Homes
from kairos.core.ports import events as ev
from kairos.core.ports.calls import Suppress
from kairos.model.resources import Size
from tests.support.bench import ON_DEMAND, Bench, agent

PICKY = {"name": "j", "schedule": ON_DEMAND, "constraints": [["rack", "UNLIKE", "r.*"]]}
CHANGES = {
    "put": lambda table: table.put(agent("b")),
    "remove": lambda table: table.remove(table["a"]),
    "cordon": lambda table: table.cordon("a", 0),
    "vacating": lambda table: table.set_vacating("a", True),
    "closing": lambda table: table.set_closing(table["a"], True),
    "resting": lambda table: table.set_resting(table["a"], True),
}


def counting(asked):
    def ask(s, question):
        asked.append(question)
        return len(asked)

    return ask


@pytest.mark.parametrize("change", CHANGES)
def test_each_change_is_one_revision_and_has_a_question_asked_again(change):
    s, ask = Bench().s, counting([])
    before = s.agents.revision
    assert [s.of(Homes).remembered(ask, "q") for _ in range(2)] == [1, 1]
    CHANGES[change](s.agents)
    assert s.agents.revision == before + 1
    assert [s.of(Homes).remembered(ask, "q") for _ in range(2)] == [2, 2]


def test_answers_are_forgotten_once_they_are_too_many(monkeypatch):
    monkeypatch.setattr(homes, "_REMEMBERED", 2)
    s, ask = Bench().s, counting(asked := [])
    for question in "abaca":
        s.of(Homes).remembered(ask, question)
    assert asked == list("abca")


@pytest.fixture
def tried(monkeypatch):
    names, real = [], filters.could_hold
    monkeypatch.setattr(
        filters, "could_hold", lambda a, shape: names.append(a.id) or real(a, shape)
    )
    return names


def test_a_search_for_a_holder_tries_only_what_it_has_not_tried(tried):
    bench = Bench(agents=[agent(name, rack="r1") for name in "ab"])
    bench.submit(PICKY)

    def search():
        tried.clear()
        return bench.s.of(Homes).has_holder(bench.s.jobs["j"].spec.shape), "".join(tried)

    search()
    assert search() == (False, "")
    bench.add(agent("c", rack="x"))
    assert [search(), search()] == [(True, "c"), (True, "")]
    bench.add(agent("d", rack="x"))
    assert search() == (True, "")
    bench.add(agent("e", rack="r1"))
    search()
    bench.add(agent("c", rack="r1"))
    assert search() == (True, "abd")


@pytest.mark.parametrize(("count", "small"), [(9, True), (10, False), (11, False)])
def test_a_cluster_is_small_below_ten_agents(count, small):
    assert Bench(agents=[f"a{n}" for n in range(count)]).s.agents.small == small


@pytest.mark.parametrize("kind", ["batch", "service", "system", "sysbatch"])
@pytest.mark.parametrize("closed", ["before", "after", "never"])
def test_only_a_job_for_every_agent_needs_offers_to_learn_of_them(kind, closed):
    bench = Bench(agents=[], spare_offers=0)
    idle = {"instances": 0} if kind == "service" else {}
    job = {"name": "j", "type": kind, **idle} | ({"schedule": ON_DEMAND} if "batch" in kind else {})
    closing = [ev.InventoryClosed("forbidden")]
    bench.tell(*closing * (closed == "before"))
    bench.wait(60_000)
    bench.revives.clear()
    bench.calls.clear()
    bench.submit(job)
    bench.tell(*closing * (closed == "after"))
    assert len(bench.revives) == (kind.startswith("sys") and closed != "never")
    assert not bench.sent(Suppress)


def test_a_queued_run_is_cancelled_when_agents_leave_too_few_for_the_price_or_number():
    big = agent("big", Size.of(8, 4096, 10_000))
    bench = Bench(agents=[big, "a"], max_nodes=1)
    bench.submit({"name": "w", "type": "service", "instances": 2, "cpus": 3})
    assert bench.phases("w") == ["queued"] * 2
    bench.tell(ev.Inventory([], ["big"]))
    assert bench.outcomes("w") == ["unsatisfiable"] * 2


@pytest.mark.parametrize("gone", ["job", "agent"])
def test_a_task_may_fail_after_its_job_or_its_agent_has_gone(gone):
    bench = Bench(agents="ab")
    bench.submit({"name": "j", "retries": 0})
    (run,) = bench.start("a")
    if gone == "job":
        bench.do(Delete, "j")
    else:
        bench.tell(ev.Inventory([], ["a"]))
    bench.update(run, "FAILED")
    assert not bench.s.runs and not any(each.failures for each in bench.s.agents.values())
