"""The job graph's answers, against plain transitive closures."""

import random

import pytest

from kairos.core.state import graph as module
from kairos.core.state.graph import Family, Graph


def closure(starts, edges):
    found = set(starts)
    while more := {other for each in found for other in edges(each)} - found:
        found |= more
    return found


def graph_of(parents):
    return Graph(parents.get, lambda name: [each for each in parents if name in parents[each]])


@pytest.mark.parametrize("seed", range(30))
def test_sources_families_and_orders(seed):
    chance, parents = random.Random(seed), {}
    for name in chance.sample("abcdefghijkl", 12):
        parents[name] = chance.sample(
            list(parents), min(len(parents), chance.choice([0, 0, 1, 2, 3]))
        )
    graph = graph_of(parents)
    above = {name: closure([name], graph.parents) for name in parents}
    for name, own in parents.items():
        assert graph.sources(name) == {each for each in above[name] if not parents[each]}
        connected = closure([name], lambda each: [*graph.parents(each), *graph.children(each)])
        for order, members in [
            (graph.upstream(name), above[name]),
            (graph.downstream(name), closure([name], graph.children)),
            (graph.pipeline(name, 99), connected),
        ]:
            assert sorted(order) == sorted(members)
            assert not any(set(order[at:]) & set(parents[each]) for at, each in enumerate(order))
        assert len(few := graph.pipeline(name, 3)) == min(3, len(connected)) and name in few
        for parent in own:
            kin = closure([parent], lambda it, own=own: [p for p in own if above[p] & above[it]])
            assert set(graph.join(name).families[parent].parents) == kin
            assert graph.join(name).is_one_family(parent) == (kin == set(own))
            assert graph.join(name).everyone.parents == own


def test_a_job_remembers_only_its_first_sources_by_name(monkeypatch):
    monkeypatch.setattr(module, "MAX_SOURCES", 2)
    assert graph_of({"c": [], "b": [], "a": [], "j": ["c", "b", "a"]}).sources("j") == {"a", "b"}


def test_the_searches_of_one_join_cost_about_one_pass():
    family, done, asked = Family(list("abcdef")), set(), []

    def lacking(parent):
        asked.append(parent)
        return parent not in done

    for parent in "abcdef":
        assert family.first(lacking) == parent
        done.add(parent)
    assert len(asked) == 11
    assert family.first(lacking) is None
    done.remove("b")
    assert family.first(lacking) == "b"
