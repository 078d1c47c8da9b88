"""Each stage of the funnel, and what a queued run is told that it waits behind."""

import pytest
from msgspec.structs import replace

from kairos.core.commands.agent_commands import SetEligibility
from kairos.core.commands.run_commands import StartBackfill
from kairos.core.ports import events as ev
from kairos.core.ports.reasons import Why
from kairos.core.queries.funnel import funnel
from kairos.model.resources import Size
from tests.support.bench import AGENT, ON_DEMAND, Bench, agent


def stages(bench, name="j"):
    return {test: (agents, detail) for test, agents, detail in bench.explain(name).funnel}


def said(bench, name, code):
    return next((each.message for each in bench.explain(name).reasons if each.code == code), None)


def test_each_resource_is_compared_in_its_own_unit_with_the_best_agent():
    bench = Bench(agents=[agent("a", Size.of(8, 512, 900, 2)), agent("b", Size.of(2, 700, 800))])
    bench.submit({"name": "j", "cpus": 1.5, "mem": 100, "disk": 200, "gpus": 1})
    assert bench.explain("j").funnel == [
        ("registered", 2, ""),
        ("eligible", 2, ""),
        ("cpus in total", 2, "asked 1.5, largest 8"),
        ("mem in total", 2, "asked 100 MB, largest 700 MB"),
        ("disk in total", 2, "asked 200 MB, largest 900 MB"),
        ("gpus in total", 1, "asked 1, largest 2"),
        ("cpus free", 1, "asked 1.5, available 8"),
        ("mem free", 1, "asked 100 MB, available 512 MB"),
        ("disk free", 1, "asked 200 MB, available 900 MB"),
        ("gpus free", 1, "asked 1, available 2"),
    ]


def test_a_run_that_is_tied_to_an_agent_counts_no_other():
    bench = Bench(agents=["a", "b", agent("c", Size.of(9, 4096, 4096))])
    bench.submit({"name": "j", "type": "sysbatch"})
    (run,) = (run for run in bench.live("j") if run.pin == "c")
    assert funnel(bench.s, bench.s.jobs["j"], run)[1:4] == [
        ("its own agent", 1, ""),
        ("eligible", 1, ""),
        ("cpus in total", 1, "asked 0.1, largest 9"),
    ]


def test_with_no_agents_there_is_one_stage():
    bench = Bench(agents=[])
    bench.submit({"name": "j"})
    assert stages(bench) == {"registered": (0, "")}


def test_free_room_is_shown_only_for_a_run_that_is_queued():
    bench = Bench()
    bench.submit({"name": "j", "schedule": ON_DEMAND})
    assert funnel(bench.s, bench.s.jobs["j"], None)[-1].test == "disk in total"


def test_only_excluded_agents_that_would_suit_are_mentioned():
    far = [agent("b"), agent("c"), agent("tiny", Size.of(0.01, 1, 1))]
    bench = Bench(agents=["a", *(replace(each, excluded="far away") for each in far)])
    bench.submit({"name": "j"})
    assert stages(bench)["eligible"] == (1, "2 that would suit: far away")


@pytest.mark.parametrize("port", [1, 65535])
def test_an_agent_known_only_from_offers_is_taken_to_have_every_port(port):
    bench = Bench(agents=[])
    bench.tell(ev.InventoryClosed("403"))
    bench.submit({"name": "j", "ports": [port]})
    bench.agents["a"] = agent("a")
    assert not bench.offer()
    found = stages(bench)
    assert found["registered"] == (1, "known only from offers: 403")
    assert found["cpus in total"] == (1, "")
    assert found["cpus free"] == (1, "asked 0.1, available 4")
    assert "ports" not in found and "ports free" not in found


def test_an_agent_that_lacks_a_port_is_told_from_one_where_it_is_taken():
    bench = Bench(agents=["a", "b", replace(agent("c"), ports=((80, 80),))])
    bench.submit({"name": "first", "ports": [31000]})
    bench.start("a")
    bench.submit({"name": "j", "ports": [31000]})
    assert (stages(bench)["ports"], stages(bench)["ports free"]) == ((2, ""), (1, ""))


def test_agents_with_gpus_or_near_maintenance_have_stages_of_their_own():
    bench = Bench(agents=["a", "b", agent("gpu", AGENT._replace(gpus=1000))])
    bench.submit({"name": "j"})
    assert not bench.offer("a", window=ev.Window(bench.now + 1_000, None))
    found = stages(bench)
    assert (found["not kept for GPU jobs"], found["clear of maintenance"]) == ((2, ""), (1, ""))


def test_a_spreading_constraint_is_shown_once_among_the_tests_of_free_room():
    bench = Bench(agents="ab")
    unique = {"type": "service", "instances": 2, "constraints": [["hostname", "UNIQUE"]]}
    bench.submit({"name": "j", **unique})
    bench.start("a")
    counts = [(stage.test, stage.agents) for stage in bench.explain("j").funnel]
    assert counts[4:6] == [("disk in total", 2), ("hostname UNIQUE", 1)]


def test_free_room_is_what_our_tasks_leave_until_an_offer_is_2_s_overdue():
    bench = Bench()
    bench.submit({"name": "first", "cpus": 1})
    bench.start(size=AGENT._replace(cpus=2_000))
    bench.wait(60_000)
    bench.submit({"name": "j", "cpus": 2})
    bench.wait(1_999)
    assert stages(bench)["cpus free"] == (1, "asked 2, available 3")
    bench.wait(1)
    assert stages(bench)["cpus free"] == (0, "asked 2, available 0")
    bench.offer(size=AGENT._replace(cpus=500))
    assert stages(bench)["cpus free"] == (0, "asked 2, available 0.5")


def test_an_old_offer_is_not_believed_while_offers_are_suppressed():
    bench = Bench()
    bench.offer(size=AGENT._replace(cpus=500))
    bench.wait(3_000)
    bench.submit({"name": "j", "cpus": 2})
    assert stages(bench)["cpus free"] == (1, "asked 2, available 4")


def test_jobs_of_other_teams_are_not_named_and_only_a_higher_priority_is():
    bench = Bench()
    bench.submit({"name": "urgent", "team": "x", "priority": 7}, {"name": "theirs", "team": "y"})
    bench.submit({"name": "loose"})
    assert said(bench, "urgent", Why.BEHIND) is None
    assert said(bench, "theirs", Why.BEHIND) == (
        "1 run comes before it in the queue, of a job of team 'x' (priority 7)."
    )
    assert said(bench, "loose", Why.BEHIND) == (
        "2 runs come before it in the queue, of a job of team 'x' (priority 7), a job of team 'y'."
    )


def test_a_job_without_a_team_is_not_named_to_a_team():
    bench = Bench()
    bench.submit({"name": "loose"})
    bench.submit({"name": "j", "team": "x"})
    assert said(bench, "j", Why.BEHIND).endswith("of a job that has no team.")


def test_the_place_in_the_queue_is_not_given_while_no_agent_would_do():
    bench = Bench()
    bench.submit({"name": "first"}, {"name": "j"})
    assert said(bench, "j", Why.BEHIND)
    bench.do(SetEligibility, "a", False)
    assert said(bench, "j", Why.BEHIND) is None


def holding(count):
    """That many agents are held, each for a large run."""
    bench = Bench(agents=[f"a{n}" for n in range(4 * count)])
    bench.submit({"name": "busy", "type": "sysbatch", "maxCompletionTime": 600})
    bench.offer()
    bench.submit(*({"name": f"large{n}", "cpus": 4, "priority": 1} for n in range(count)))
    bench.submit({"name": "j"})
    assert not bench.offer("a0")
    return bench


@pytest.mark.parametrize(("count", "end"), [(3, "'large2'. "), (4, "'large2' and 1 more. ")])
def test_three_held_agents_are_named_and_the_rest_are_counted(count, end):
    assert f"a2 for job {end}It may go there" in said(holding(count), "j", Why.HELD_BACK)


@pytest.mark.parametrize(
    ("fields", "held_back"),
    [
        ({"priority": 1}, True),
        ({"priority": 2}, False),
        ({"constraints": [["hostname", "UNLIKE", "a0"]]}, False),
        ({"type": "sysbatch"}, False),
    ],
)
def test_a_hold_is_blamed_only_if_it_keeps_the_run_off_an_agent_that_suits(fields, held_back):
    bench = holding(1)
    bench.submit({"name": "other", **fields})
    assert (Why.HELD_BACK in bench.why("other")) == held_back


def test_a_service_is_not_advised_to_set_a_time_limit():
    bench = holding(1)
    bench.submit({"name": "web", "type": "service"})
    assert said(bench, "web", Why.HELD_BACK).endswith("passed over: a0 for job 'large0'.")


def test_the_holder_is_told_when_its_room_comes_until_it_has():
    bench = holding(1)
    assert said(bench, "large0", Why.HOLDING).endswith("should come by 2026-06-01T00:10:00.000Z.")
    bench.update(*bench.s.runs.on_agent["a0"].values(), "FINISHED")
    reason = bench.explain("large0").reasons[0]
    assert reason.message.endswith("cannot take the room there.") and not reason.until


def test_a_large_cluster_shows_no_more_stages_than_a_small_one():
    small, large = Bench(), Bench(agents=[f"h{n}" for n in range(300)])
    for bench in (small, large):
        bench.submit({"name": "j"})
    assert list(stages(large)) == list(stages(small))


def test_a_backfill_is_not_told_that_live_work_of_a_lower_priority_is_ahead_for_its_priority():
    bench = Bench()
    bench.submit({"name": "live"}, {"name": "j", "schedule": "0 2 * * *", "priority": 5})
    bench.do(StartBackfill, "j", "2026-05-01", "2026-05-01")
    assert said(bench, "j", Why.BEHIND) == "1 run comes before it in the queue, of job 'live'."


def test_when_the_eligible_agents_are_full_why_adds_those_that_mesos_keeps_from_us():
    bench = Bench(agents=["a", replace(agent("b"), excluded="far away")])
    bench.submit({"name": "first", "cpus": 4})
    bench.start("a")
    bench.submit({"name": "j"})
    message = said(bench, "j", Why.NO_OFFER)
    assert "No agent passes the test 'cpus free'" in message
    assert message.endswith("Mesos keeps some from us (1 that would suit: far away).")
