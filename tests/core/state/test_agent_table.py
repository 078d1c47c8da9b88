"""What is known of each agent, how it is found, and what says that it has changed."""

import pytest
from msgspec.structs import replace

from kairos.core.ports.events import Offer
from kairos.core.settings import Settings
from kairos.core.state.tables import State
from kairos.model.resources import Size
from tests.support.bench import AGENT, agent


@pytest.fixture
def s():
    s = State(Settings())
    s.now, s.journal.writable = 1_000, True
    return s


def test_an_agent_is_found_by_its_latest_facts_and_keeps_what_was_learnt_of_it(s):
    known = s.agents.put(agent("a", rack="old"))
    s.agents.set_resting(known, True)
    small = Size.of(cpus=1, mem=1)
    facts = {
        "hostname": "renamed",
        "attributes": {"rack": "new"},
        "total": small,
        "ports": ((1, 2),),
        "address": "renamed:5051",
        "active": False,
        "draining": True,
        "excluded": "too old",
        "reserved": (("other", small),),
    }
    assert s.agents.put(replace(agent("a"), **facts)) is known and known.resting
    assert {name: getattr(known, name) for name in facts} == facts
    assert s.agents.by_hostname == {"renamed": {"a": known}}
    assert s.agents.by_total == {small: {"a": known}}
    assert s.agents.attribute_values("rack") == ["new"]
    assert list(s.agents.having("rack", "new")) == [known]
    s.agents.remove(known)
    assert not (s.agents or s.agents.by_hostname or s.agents.by_total)
    assert not s.agents.attribute_values("rack")


def test_an_agent_is_found_by_its_hostname_or_by_the_attribute_that_overrides_it(s):
    plain, named = (
        s.agents.put(replace(agent(host), hostname=host, attributes={"hostname": attribute}))
        for host, attribute in (("a", "a"), ("b", "alias"))
    )
    assert list(s.agents.having("hostname", "a")) == [plain]
    assert list(s.agents.having("hostname", "alias")) == [named]
    assert {"a", "alias"} <= set(s.agents.attribute_values("hostname"))
    assert not list(s.agents.having("rack", "a"))


def test_an_agent_known_only_from_an_offer_takes_tasks_and_has_no_known_size(s):
    learnt = s.agents.learn(Offer("o", "a", "host", {}, AGENT, address="host:5051"))
    assert s.agents.by_total == {None: {"a": learnt}} and learnt.address == "host:5051"
    assert not s.agents.barred(learnt)


def test_the_agents_changed_since_a_revision_are_just_those_and_the_latest_is_first(s):
    for name in "abc":
        s.agents.put(agent(name))
    seen = s.agents.revision
    assert not list(s.agents.changed_since(seen))
    for name in "da":
        s.agents.put(agent(name))
    assert [each.id for each in s.agents.changed_since(seen)] == ["a", "d"]
    assert [each.id for each in s.agents.changed_since(0)] == ["a", "d", "c", "b"]


def test_the_revision_rises_with_each_change_and_not_otherwise(s):
    agents = s.agents
    one = agents.put(agent("a"))

    def rise(change, *arguments):
        before = agents.revision
        change(*arguments)
        return agents.revision - before

    assert rise(agents.cordon, "a", 0) > 0
    assert rise(agents.uncordon, "a") > 0
    assert rise(agents.uncordon, "a") == 0
    assert rise(agents.set_vacating, "a", False) == 0
    assert rise(agents.set_vacating, "a", True) > 0
    assert rise(agents.set_vacating, "a", True) == 0 and agents.vacating == {"a"}
    assert rise(agents.set_vacating, "a", False) > 0 and not agents.vacating
    assert rise(agents.set_resting, one, True) > 0
    assert rise(agents.remove, one) > 0


def test_the_weightiest_reason_for_barring_an_agent_is_the_one_given(s):
    one = s.agents.put(agent("a"))
    bars = [s.agents.barred(one)]
    for name, value in {
        "active": False,
        "resting": True,
        "excluded": "x",
        "draining": True,
    }.items():
        setattr(one, name, value)
        bars.append(s.agents.barred(one))
    for drain_by in (0, 5_000):
        s.agents.cordon("a", drain_by)
        bars.append(s.agents.barred(one))
    assert bars == ["", "deactivated", "resting", "excluded", "draining", "ineligible", "draining"]


def test_a_drains_deadline_moves_with_the_clock_and_a_plain_cordon_gets_none(s):
    s.agents.cordon("drained", 5_000)
    s.agents.cordon("plain", 0)
    s.now += 300
    s.agents.shift(300)
    times = [(each.since, each.drain_by) for each in s.agents.cordons.values()]
    assert times == [(1_000, 5_300), (1_000, 0)]


def test_only_a_whole_list_with_an_agent_in_it_proves_anything(s):
    agents = s.agents
    assert not (agents.listed or agents.current or agents.whole)
    agents.listed = agents.current = True
    assert agents.whole and not agents.trusted
    agents.put(agent("a"))
    assert agents.trusted
    for doubt in ((False, True, False), (True, False, False), (True, True, True)):
        agents.listed, agents.current, agents.settling = doubt
        assert not (agents.whole or agents.trusted)


def test_a_cluster_is_small_until_its_tenth_agent(s):
    for n in range(9):
        s.agents.put(agent(f"a{n}"))
    assert s.agents.small
    s.agents.put(agent("tenth"))
    assert not s.agents.small
