"""Which instances exist, and whether there is room to move them."""

import pytest

from kairos.core.commands.agent_commands import Drain, SetEligibility
from kairos.core.commands.service_commands import Scale
from kairos.core.ports import events as ev
from kairos.core.ports.notices import NoticeKind
from kairos.core.queries import services
from kairos.model.resources import NodeSize, Size
from tests.support.bench import AGENT, Bench, agent

W = {"name": "w", "type": "service"}
DAEMON = {"name": "w", "type": "system"}
ON_DB = {"constraints": [["role", "EQUALS", "db"]]}


def placed(hosts, agents, **job):
    """Instance 0 is on the first of these hosts, and so on. Agents join as they are needed."""
    facts = [agent(each) if isinstance(each, str) else each for each in agents]
    bench, later = Bench(facts[:1]), {each.id: each for each in facts[1:]}
    bench.submit({**W, "instances": 0, **job})
    for count, host in enumerate(hosts, 1):
        if host in later:
            bench.add(later.pop(host))
        bench.do(Scale, "w", count)
        assert bench.start(host)
    for each in later.values():
        bench.add(each)
    bench.wait(5_000)
    return bench


def stopping(bench):
    return "".join(sorted(run.instance for run in bench.live("w") if run.stop))


def said(bench):
    return ": ".join(services.summary(bench.s, services.of(bench.s, bench.s.jobs["w"])))


def stranded(bench, host="a"):
    return [warning.split("'")[1] for warning in bench.do(Drain, host)]


def test_scaling_down_takes_the_starting_then_the_sick_then_the_untried_then_the_latest():
    bench = placed("aaaaa", "a")
    starting, sick, untried = (bench.instance("w", each) for each in "201")
    bench.update(untried, "RUNNING", healthy=False)
    bench.update(untried, "RUNNING", healthy=True)
    bench.update(sick, "RUNNING", healthy=False)
    bench.update(starting, "GONE")
    bench.wait(1_000)
    bench.offer()
    for count, gone in (4, "2"), (3, "02"), (2, "012"), (1, "0124"):
        bench.do(Scale, "w", count)
        assert stopping(bench) == gone


def test_scaling_down_takes_a_task_that_has_to_leave_anyway():
    bench = placed("ab", "ab", cpus=3)
    bench.do(Drain, "a")
    bench.do(Scale, "w", 1)
    assert stopping(bench) == "0"


def test_scaling_down_takes_from_the_most_crowded_agent():
    bench = placed("aaabbc", "abc")
    for count, gone in (5, "2"), (3, "124"):
        bench.do(Scale, "w", count)
        assert stopping(bench) == gone


def test_an_instance_that_is_wanted_again_gets_a_new_task_only_once_its_old_one_has_ended():
    bench = placed("aa", "a")
    bench.do(Scale, "w", 1)
    assert said(bench) == "healthy: 1 of 1 instances are serving."
    bench.do(Scale, "w", 2)
    assert bench.phases("w") == ["running", "running"]
    assert said(bench) == "starting: 1 of 2 instances are serving."
    bench.confirm_kills()
    assert [run.instance for run in bench.start()] == ["1"]


def test_scaling_down_stops_both_tasks_of_an_instance_that_is_moving():
    bench = placed("a", "ab", update={"order": "start-first"})
    bench.do(Drain, "a")
    bench.start()
    assert said(bench) == "starting: 1 of 1 instances are serving."
    bench.do(Scale, "w", 0)
    assert len(bench.confirm_kills()) == 2 and not bench.live("w")


def test_a_job_counts_as_healthy_while_its_old_task_covers_for_one_that_keeps_failing():
    bench = placed("a", "ab", update={"order": "start-first"})
    bench.do(Drain, "a")
    for _ in range(3):
        bench.update(*bench.offer(), "FAILED")
        assert said(bench) == "healthy: 1 of 1 instances are serving."
        bench.wait(4_000)


def test_groups_are_evened_out_only_once_every_instance_is_steady():
    racks = [agent("a", rack="1"), agent("b", rack="2")]
    bench = placed("aaa", racks[:1], constraints=[["rack", "GROUP_BY"]])
    bench.add(racks[1])
    bench.wait(10_000)
    assert not stopping(bench)
    bench.do(Scale, "w", 4)
    bench.wait(1_000)
    assert not stopping(bench)
    bench.start("b")
    bench.wait(4_999)
    assert not stopping(bench)
    bench.wait(1)
    assert [run.hostname for run in bench.confirm_kills()] == ["a"]
    bench.start()
    bench.wait(10_000)
    assert sorted(run.hostname for run in bench.live("w") if not run.stop) == list("aabb")


def test_a_crash_loop_is_over_only_once_every_instance_is_stable():
    bench = Bench()
    bench.submit({**W, "instances": 2, "backoff": {"resetAfter": "1m"}})
    for told in ([], [], [NoticeKind.CRASH_LOOPING]):
        for run in bench.start():
            bench.update(run, "FAILED")
        assert [kind for kind, _ in bench.news()] == told
        bench.wait(4_000)
    for run in bench.offer():
        bench.update(run, "RUNNING")
        bench.wait(10_000)
    bench.wait(49_999)
    assert len(bench.news()) == 1 and bench.status("w").failing
    bench.wait(1)
    assert bench.news()[1:] == [(NoticeKind.RECOVERED, "w")] and not bench.status("w").failing


def test_a_service_that_fits_nowhere_is_reported_once_and_returns_whole_with_an_agent():
    bench = Bench()
    bench.submit({**W, "instances": 3, "cpus": 5})
    bench.wait(600_000)
    bench.add(agent("small"))
    assert bench.news() == [(NoticeKind.UNSATISFIABLE, "w")] and not bench.live("w")
    assert bench.status("w").error_count == 1
    bench.add(agent("big", Size.of(cpus=16, mem=4096, disk=10_000)))
    assert len(bench.start()) == 3


def test_a_service_that_can_never_fit_is_tried_for_one_instance_only():
    bench = Bench(node_sizes=(NodeSize("small", AGENT, 1.0, {}),))
    bench.submit({**W, "instances": 3, "cpus": 5})
    assert bench.outcomes("w") == ["unsatisfiable"] and said(bench).startswith("failing: No agent")


def test_a_system_job_with_no_agent_waits_as_one_run_that_leaves_no_trace():
    bench = Bench([agent("a", role="db")])
    bench.do(SetEligibility, "a", False)
    bench.submit({**DAEMON, **ON_DB})
    assert bench.phases("w") == ["unfit"]
    assert said(bench) == "starting: 0 of 0 instances are serving."
    bench.do(SetEligibility, "a", True)
    assert bench.phases("w") == ["queued"] and not bench.outcomes("w")
    bench.do(SetEligibility, "a", False)
    assert bench.phases("w") == ["unfit"]
    bench.disable("w")
    assert not bench.live("w")


@pytest.mark.parametrize(("eligible", "stopped"), [(True, "a"), (False, "")])
def test_a_system_task_leaves_an_agent_that_stops_matching_unless_it_is_out_of_use(
    eligible, stopped
):
    bench = Bench([agent(name, role="db") for name in "ab"])
    bench.submit({**DAEMON, **ON_DB})
    bench.start()
    bench.do(SetEligibility, "a", eligible)
    bench.add(agent("a", role="web"))
    assert stopping(bench) == stopped
    bench.confirm_kills()
    assert len(bench.live("w")) == 2 - len(stopped)


@pytest.mark.parametrize(("started", "left"), [(True, "ab"), (False, "b")])
def test_an_agent_that_shrinks_loses_a_waiting_system_run_but_not_a_task(started, left):
    bench = Bench("ab")
    bench.submit({**DAEMON, "cpus": 2})
    if started:
        bench.start()
    bench.add(agent("a", Size.of(cpus=1, mem=4096, disk=10_000)))
    assert sorted(run.instance for run in bench.live("w") if not run.stop) == list(left)


@pytest.mark.parametrize(
    ("hosts", "job", "warned"),
    [
        ("aa", {"cpus": 2}, []),
        ("aab", {"cpus": 2}, ["w"]),
        ("aabb", {"cpus": 2}, ["w"]),
        ("ab", {"cpus": 2}, []),
        ("ab", {"cpus": 2.001}, ["w"]),
        ("ab", {"ports": [0]}, []),
        ("ab", {"ports": [31000]}, ["w"]),
        ("a", {"ports": [31000]}, []),
        ("a", {"constraints": [["hostname", "CLUSTER"]]}, []),
        ("ab", {"constraints": [["hostname", "MAX_PER", "2"]]}, []),
        ("aab", {"constraints": [["hostname", "MAX_PER", "2"]]}, ["w"]),
    ],
)
def test_a_drain_warns_once_of_a_service_whose_tasks_do_not_all_fit_elsewhere(hosts, job, warned):
    assert stranded(placed(hosts, "ab", **job)) == warned


def test_two_tasks_cannot_both_count_on_one_fixed_port():
    bench = placed("ab", "abc", ports=[31000], update={"batchSize": 2})
    bench.tell(*(ev.InverseOffer(name, name, ev.Window(bench.now + 9_000, None)) for name in "ab"))
    bench.wait(1_000)
    assert len(stopping(bench)) == 1


def test_a_task_frees_its_place_in_its_rack_for_its_own_replacement():
    racks = [agent("a", rack="1"), agent("b", rack="1")]
    assert stranded(placed("a", racks, constraints=[["rack", "UNIQUE"]])) == []


def test_a_drain_warns_neither_of_other_kinds_of_job_nor_of_a_task_that_is_stopping():
    bench = Bench()
    bench.submit(W, {**W, "name": "stays"}, {"name": "b"}, {**DAEMON, "name": "d"})
    bench.start()
    bench.disable("w")
    assert stranded(bench) == ["stays"]


@pytest.mark.parametrize(
    ("hog", "phases", "stopped"),
    [("batch", ["running", "queued"], ""), ("service", ["running"], "0")],
)
def test_start_first_waits_for_room_that_a_batch_run_holds_but_not_a_service(hog, phases, stopped):
    job = {"cpus": 2, "update": {"order": "start-first"}}
    bench = placed("a", "a", **job)
    bench.submit({"name": "hog", "type": hog, "cpus": 2})
    bench.start()
    bench.submit({**W, **job, "command": "two"})
    assert (bench.phases("w"), stopping(bench)) == (phases, stopped)


def test_with_room_for_one_extra_task_a_batch_of_two_shrinks_and_does_not_fall_back():
    job = {"cpus": 1.25, "update": {"order": "start-first", "batchSize": 2}}
    bench = placed("aa", "a", **job)
    bench.submit({**W, **job, "instances": 2, "command": "two"})
    assert (bench.phases("w"), stopping(bench)) == (["running", "running", "queued"], "")


def test_a_drain_that_waits_on_an_announced_window_asks_for_offers_once_a_minute():
    bench = placed("a", "ab")
    bench.offer("b", window=ev.Window(bench.now, None))
    bench.wait(60_000)
    before = bench.counts["revive_requests"]
    bench.do(Drain, "a")
    for wait, requests in (0, 1), (59_999, 1), (1, 2):
        bench.wait(wait)
        assert bench.counts["revive_requests"] - before == requests


def test_no_extra_task_is_started_to_even_groups_out_while_an_instance_has_yet_to_land():
    racks = [agent("a", rack="1"), agent("b", rack="2")]
    bench = placed(
        "aaa", racks[:1], constraints=[["rack", "GROUP_BY"]], update={"order": "start-first"}
    )
    bench.add(racks[1])
    bench.do(Scale, "w", 4)
    bench.wait(6_000)
    assert bench.phases("w") == ["running"] * 3 + ["queued"]
    bench.start("b")
    bench.wait(5_000)
    assert bench.phases("w") == ["running"] * 4 + ["queued"]
