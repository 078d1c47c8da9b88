from collections import Counter

import pytest

from kairos.core.ports import events as ev
from kairos.core.ports.calls import Accept, AnswerInverseOffer, Decline
from kairos.model.resources import Size
from tests.support.bench import AGENT, Bench, agent


def names(runs):
    return [run.job for run in runs]


def test_an_offer_takes_runs_by_priority_and_then_age():
    bench = Bench()
    bench.submit(*({"name": name, "cpus": 1 + n / 10} for n, name in enumerate("abcd")))
    bench.submit({"name": "urgent", "cpus": 1, "highPriority": True})
    assert names(bench.offer()) == ["urgent", "a", "b"]


def test_a_run_that_does_not_fit_blocks_nobody():
    bench = Bench()
    bench.submit({"name": "wide", "cpus": 1.9, "highPriority": True}, {"name": "slim", "cpus": 1.1})
    assert names(bench.offer(size=AGENT._replace(cpus=1_500))) == ["slim"]


def test_amounts_are_exact_to_the_thousandth():
    bench = Bench(agents=[agent("a", Size.of(0.3, 4096, 4096))])
    bench.submit(*({"name": f"j{n}", "cpus": 0.1} for n in range(4)))
    assert len(bench.offer()) == 3


def test_offers_of_one_agent_are_merged_whether_used_or_not():
    bench = Bench()
    half = Size.of(2, 2048, 5000)
    bench.tell(ev.Offered([bench.offer_of("a", half), bench.offer_of("a", half)]))
    bench.submit({"name": "j", "cpus": 3})
    bench.tell(ev.Offered([bench.offer_of("a", half), bench.offer_of("a", half)]))
    assert [(len(call.offers), len(call.launches)) for call in bench.sent(Accept)] == [
        (2, 0),
        (2, 1),
    ]


def test_a_rescinded_offer_is_not_answered():
    bench = Bench()
    bench.submit({"name": "j"})
    offer = bench.offer_of("a")
    bench.tell(ev.Offered([offer]), ev.Rescinded(offer.id))
    assert not bench.sent(Accept | Decline)


def test_ports_are_never_given_twice():
    bench = Bench()
    bench.submit({"name": "any", "ports": [0, 0]}, {"name": "fixed", "ports": [31002, 0]})
    bench.submit({"name": "clash", "ports": [31002]})
    assert [run.ports for run in bench.offer()] == [(31000, 31001), (31002, 31003)]


def test_a_host_port_mapped_into_a_container_is_held():
    bench = Bench()
    network = {"name": "net", "portMappings": [{"hostPort": 31004, "containerPort": 80}]}
    bench.submit({"name": "j", "container": {"image": "x", "networkInfos": [network]}})
    assert [run.ports for run in bench.offer()] == [(31004,)]


def test_plain_jobs_keep_off_gpu_agents_unless_there_is_nowhere_else():
    bench = Bench(agents=[agent("gpu", Size.of(16, 4096, 9000, 2)), "plain"])
    bench.submit({"name": "small"}, {"name": "large", "cpus": 8}, {"name": "cuda", "gpus": 1})
    assert set(names(bench.offer("gpu"))) == {"large", "cuda"}


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        (["hostname", "UNIQUE"], {"a": 1, "b": 1, "c": 1}),
        (["rack", "UNIQUE"], {"a": 1, "c": 1}),
        (["rack", "MAX_PER", "2"], {"a": 1, "b": 1, "c": 2}),
        (["rack", "CLUSTER", "r2"], {"c": 6}),
        (["rack", "CLUSTER"], {"a": 3, "b": 3}),
        (["rack", "GROUP_BY", "2"], {"a": 2, "b": 1, "c": 3}),
        (["rack", "UNLIKE", "r1"], {"c": 6}),
        (["rack", "LIKE", "r[2-9]"], {"c": 6}),
        (["tier", "EQUALS", "2"], {"b": 6}),
    ],
)
def test_constraints(constraint, expected):
    racks = [agent("a", rack="r1"), agent("b", rack="r1", tier=2.0), agent("c", rack="r2")]
    bench = Bench(agents=racks)
    bench.submit({"name": "web", "type": "service", "instances": 6, "constraints": [constraint]})
    assert Counter(run.hostname for run in bench.offer()) == expected


def test_only_work_that_ends_before_maintenance_is_placed():
    bench = Bench()
    bench.submit({"name": "open"}, {"name": "brief", "maxCompletionTime": 30})
    bench.submit({"name": "long", "maxCompletionTime": 7200})
    assert names(bench.offer(window=ev.Window(bench.now + 60_000, None))) == ["brief"]
    assert names(bench.offer(window=ev.Window(bench.now + 3_600_000, None))) == ["open"]
    assert names(bench.offer(window=ev.Window(bench.now - 9, bench.now - 1))) == ["long"]


def test_services_leave_shortly_before_a_window_and_mesos_is_then_told_yes():
    bench = Bench(agents=["a", "b"])
    bench.submit({"name": "web", "type": "service"})
    bench.start("a")
    window = ev.Window(bench.now + 900_000, None)
    bench.tell(ev.InverseOffer("first", "a", window))
    assert bench.sent(AnswerInverseOffer) == [AnswerInverseOffer("first", False, 600_000)]
    assert not bench.confirm_kills()
    bench.wait(600_000)
    bench.tell(ev.InverseOffer("second", "a", window))
    assert bench.confirm_kills()
    bench.tell(ev.InverseOffer("third", "a", window))
    assert bench.sent(AnswerInverseOffer)[-1].agree
    assert bench.status("web").error_count == 0
