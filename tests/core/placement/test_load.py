"""No load keeps offers waiting, and no step does work without bound."""

from collections import Counter

import pytest

from kairos.core.placement import filling, filters
from kairos.core.ports import events as ev
from kairos.core.ports.calls import Accept, Revive
from kairos.model.errors import Invalid
from kairos.model.jobs import constraints
from kairos.model.resources import Size
from tests.support.bench import AGENT, Bench, agent

VAST = Size.of(cpus=10_000, mem=10**7, disk=10**7)


def fleet(count):
    return [agent(f"a{n}", rack=f"r{n % 20}") for n in range(count)]


def service(instances, **fields):
    return {"name": "web", "type": "service", "instances": instances, "mem": 1, **fields}


def test_offers_and_revives_get_their_turn_while_slots_never_let_up():
    bench = Bench(agents=[agent("a", VAST)])
    bench.wait(6_000)
    tick = {"schedule": "R/2026-06-01T00:00:07Z/PT1S", "overlap": "allow"}
    bench.submit(*({"name": f"j{n}", **tick} for n in range(2_500)))
    core, first = bench.core, {}
    for now in range(bench.now + 1_000, bench.now + 3_000, 20):  # One step to each slow commit.
        core.step(now)
        assert core.next_step() <= now
        for call in core.take().calls:
            first.setdefault(type(call), now - bench.now - 1_000)
            if isinstance(call, Revive):
                core.handle(ev.Revived(), now)
                core.handle(ev.Offered([bench.offer_of("a")]), now)
    assert first[Revive] <= 500 and first[Accept] <= 520


def test_two_thousand_grouped_instances_are_placed_in_two_rounds():
    bench = Bench(agents=fleet(200))
    bench.submit(service(2_000, constraints=[["hostname", "GROUP_BY", "200"]]))
    for _ in range(2):
        offers = [bench.offer_of(name) for name in bench.agents]
        for at in range(0, 200, 50):  # As the Mesos drivers tell them.
            bench.tell(ev.Offered(offers[at : at + 50], more=at < 150))
        if "queued" in bench.phases("web"):
            assert {call.refuse_ms for call in bench.sent(Accept)} == {0}
    assert set(Counter(run.hostname for run in bench.live("web")).values()) == {10}


def test_a_service_spreads_over_more_agents_than_one_step_sees():
    bench = Bench(agents=fleet(1_500))
    bench.submit(service(1_500))
    bench.offer()
    assert len({run.hostname for run in bench.live("web")}) == 1_500


def test_a_launch_starts_the_wait_between_revives_afresh():
    bench = Bench()
    bench.submit(*({"name": f"j{n}", "cpus": 4} for n in range(2)))
    bench.wait(400_000)
    revives = len(bench.revives)
    bench.offer()
    bench.wait(5_001)
    assert len(bench.revives) > revives


@pytest.mark.parametrize(("fields", "most"), [({}, 2_000), ({"description": "x" * 240_000}, 35)])
def test_one_accept_is_bounded_and_the_rest_of_its_offer_comes_back(fields, most):
    bench = Bench(agents=[agent("a", VAST)])
    bench.submit(service(most + 100, **fields))
    assert most // 2 <= len(bench.offer()) <= most
    assert bench.sent(Accept)[-1].refuse_ms == 0


def test_placement_waits_for_a_master_that_is_behind():
    bench = Bench()
    bench.tell(ev.Congested(True))
    bench.submit({"name": "j"})
    assert bench.offer() == []
    bench.tell(ev.Congested(False))
    assert bench.phases("j") == ["launching"]


@pytest.mark.parametrize("attribute", ["rack", "hostname"])
def test_only_a_new_agent_is_judged_against_unmet_patterns(attribute, monkeypatch):
    bench = Bench(agents=fleet(100))
    rules = ([[attribute, "LIKE", f"new-{n}|x.+"]] for n in range(100))
    bench.submit(*({"name": f"j{n}", "constraints": each} for n, each in enumerate(rules)))
    tried = []
    for module, name in ((filters, "could_hold"), (constraints, "_matches")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, real=real: tried.append(a) or real(*a))
    bench.add(agent("new-7", rack="new-7"))
    assert bench.phases("j7") == ["queued"] and bench.phases("j8") == ["unfit"]
    assert len(tried) < 6 * 100
    bench.tell(ev.Inventory([], ["new-7"]))
    assert bench.phases("j7") == ["unfit"]


def test_one_request_may_add_only_so_many_tasks():
    bench = Bench(agents=fleet(1_000))
    with pytest.raises(Invalid, match="would add 7,000,000 tasks, and one request may add 250,000"):
        bench.submit(*(service(100_000, name=f"s{n}") for n in range(70)))
    with pytest.raises(Invalid, match="would add 251,000 tasks"):
        bench.submit(*({"name": f"s{n}", "type": "system"} for n in range(251)))
    assert not bench.s.jobs
    for n in range(3):
        bench.submit(service(100_000, name=f"s{n}", disabled=True))
    bench.submit(*(service(100_000, name=f"s{n}", disabled=True, cpus=1) for n in range(3)))


def test_why_names_the_role_that_an_agent_is_reserved_for():
    facts = ev.AgentFacts("a", "a", {"hostname": "a"}, Size(), reserved=(("spark", AGENT),))
    bench = Bench(agents=[facts])
    bench.submit({"name": "j"})
    assert "reserved for the role 'spark'" in bench.explain("j").reasons[0].message


def test_offers_are_answered_even_if_searching_alone_uses_up_a_step(monkeypatch):
    monkeypatch.setattr(filling, "MOST_EFFORT", 1)
    bench = Bench()
    bench.submit(service(2, constraints=[["hostname", "UNIQUE"]]))
    bench.offer()
    bench.core.handle(ev.Offered([offer := bench.offer_of("a")]), bench.now)
    bench.core.step(bench.now)
    assert bench.core.take().calls[0].offer_ids == [offer.id]


def test_a_revive_does_not_wait_for_ever_behind_unanswered_offers():
    bench = Bench()
    bench.tell(ev.Congested(True))
    bench.offer()
    bench.submit({"name": "j"})
    revives = len(bench.revives)
    bench.wait(9_999)
    assert len(bench.revives) == revives
    bench.wait(1)
    assert len(bench.revives) == revives + 1
