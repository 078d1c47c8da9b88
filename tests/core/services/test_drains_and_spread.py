from collections import Counter

import pytest

from kairos.core.agents import eligibility
from kairos.core.commands.agent_commands import Drain
from kairos.core.commands.service_commands import CancelRollout, Restart, Scale
from kairos.core.ports import events as ev
from kairos.core.ports.calls import AnswerInverseOffer
from kairos.core.queries import services
from kairos.core.services.instances import BUDGET
from kairos.core.teams.callers import KAIROS
from kairos.model.time.durations import parse_duration
from tests.support.bench import agent
from tests.support.cluster import FIRST, WEB, Cluster, W, serving, stopping

RACKS = [agent(name, rack=name[0]) for name in ("a1", "a2", "b1", "b2")]
BY_RACK = {"constraints": [["rack", "GROUP_BY"]]}


def racks(c):
    return Counter(run.hostname[0] for run in c.live("w"))


def placed(job, hosts, agents):
    """With its instances on these hosts, in this order."""
    c = Cluster({**job, "instances": 0}, agents)
    for count, host in enumerate(hosts, 1):
        c.do(Scale, "w", count)
        assert c.start(host)
    c.run_for(10_000)
    c.mark()
    return c


@pytest.mark.parametrize(("job", "lowest"), [(WEB, 4), (W, 3)])
def test_drains_move_a_service_in_its_own_batches_counted_over_all_of_them(job, lowest):
    c = placed(job, "abab", "ab")
    c.add(agent("c"))
    assert c.do(eligibility.drain, "a") == c.do(eligibility.drain, "b") == []
    c.run_for(12_000)
    c.restart()
    c.run_for(50_000)
    assert (c.hosts(), c.lowest, c.highest) == ({"c": 4}, lowest, lowest + 1)
    assert c.status("w").error_count == 0


@pytest.mark.parametrize("job", [WEB, W])
@pytest.mark.parametrize("why", [{"constraints": [["hostname", "UNIQUE"]]}, {"cpus": 3}])
def test_a_task_with_nowhere_to_go_stays_until_the_deadline(job, why):
    c = Cluster({**job, "instances": 2, **why})
    (warning,) = c.do(eligibility.drain, "a", 60_000)
    assert "'w'" in warning
    c.run_for(59_500)
    assert c.ids() == c.before and c.lowest == 2 and "draining" in c.why("w")
    assert "has room" in c.explain("w").reasons[0].message
    c.run_for(4_000)
    assert len(c.ids()) == 1


def test_a_lack_of_room_is_named_even_while_too_few_are_steady():
    c = Cluster(agents="a")
    c.submit({**W, "instances": 2})
    c.start()
    c.do(eligibility.drain, "a")
    assert "has room" in c.explain("w").reasons[0].message


@pytest.mark.parametrize("restarting", [False, True])
def test_a_drain_blames_the_batch_size_only_while_its_tasks_have_somewhere_to_go(restarting):
    c = Cluster({**W, "instances": 3, "cpus": 3})
    c.refused = {"c"}
    c.do(eligibility.drain, "a")
    if restarting:
        c.do(Restart, "w")

    def said():
        c.run_for(6_000)
        return next(each.message for each in c.explain("w").reasons if "vacated" in each.message)

    assert "No agent has room" in said()
    assert (
        restarting or "No agent has room" in services.summary(c.s, services.of(c.s, c.job)).message
    )
    c.add(agent("c"))
    assert "batch size" in said()


@pytest.mark.parametrize("size", [1, 2])
def test_a_task_with_nowhere_to_go_does_not_hold_up_the_others(size):
    job = {**W, "constraints": [["rack", "UNIQUE"]], "update": {"batchSize": size}}
    c = placed(job, ["a1", "b1"], [each for each in RACKS if each.hostname != "a2"])
    for host in ("a1", "b1"):
        c.do(eligibility.drain, host)
    c.run_for(30_000)
    assert (c.hosts(), c.lowest) == ({"a1": 1, "b2": 1}, 1)


def test_an_unreachable_agent_can_be_drained():
    c = Cluster(WEB, "a")
    c.add(agent("b"))
    c.update(*c.live("w"), "UNREACHABLE", by_agent=False)
    del c.agents["a"]
    c.tell(ev.Inventory([], ["a"]))
    c.do(eligibility.drain, "a")
    c.run_for(10_000)
    assert [run.hostname for run in c.serving()] == ["b"]


def test_it_goes_as_soon_as_there_is_somewhere():
    c = Cluster(W, "a")
    assert c.do(eligibility.drain, "a")
    c.run_for(10_000)
    c.add(agent("b"))
    c.run_for(2_000)
    assert c.hosts() == {"b": 1}


@pytest.mark.parametrize("wait", ["0s", "1m"])
def test_a_drain_that_is_stuck_does_not_hold_up_a_restart(wait):
    c = placed({**W, "cpus": 2}, "abab", "ab")
    c.do(Restart, "w", wait=parse_duration(wait))
    c.until(lambda: c.rollout.replaced == 3)
    c.run_for(500)
    assert c.do(eligibility.drain, "a")
    assert (c.finish_rollout(), c.rollout.replaced) == ("done", 4)


def test_a_service_spreads_by_default_and_stays_so_through_an_update():
    c = Cluster({**WEB, "instances": 4}, "abcd")
    assert len(c.hosts()) == 4
    c.edit(command="two")
    assert (c.finish_rollout(), len(c.hosts())) == ("done", 4)


def test_calling_a_drain_off_withdraws_the_extra_task():
    c = Cluster(WEB)
    c.do(eligibility.drain, *c.hosts())
    c.run_for(2_000)
    c.do(eligibility.make_eligible, c.live("w")[0].hostname)
    c.run_for(10_000)
    assert c.ids() == c.before


def test_an_extra_task_that_fails_backs_off_while_the_old_one_serves():
    c = Cluster(WEB)
    c.do(eligibility.drain, *c.hosts())
    c.update(*c.offer(), "FAILED")
    assert c.phases("w") == ["running", "delayed"]
    c.run_for(15_000)
    assert c.lowest == 1 and not c.ids() & c.before


def maintenance(c, start):
    c.tell(ev.InverseOffer("inverse", "a", ev.Window(start, None)))
    c.refused = {"a"}
    return c.sent(AnswerInverseOffer)[-1].agree


def test_a_maintenance_window_moves_a_service_in_batches():
    c = Cluster({**WEB, "instances": 4, "constraints": [["hostname", "GROUP_BY"]]})
    start = c.now + 200_000
    while not maintenance(c, start):
        c.run_for(10_000)
    assert (c.hosts(), c.lowest) == ({"b": 4}, 4) and c.now < start


def test_a_task_with_nowhere_to_go_stays_until_the_window_begins():
    c = Cluster(W, "a")
    start = c.now + 30_000
    while not maintenance(c, start):
        assert c.now > start or c.ids() == c.before
        c.run_for(10_000)
    assert c.now <= start + 20_000


def test_a_window_that_is_called_off_moves_nothing_later():
    c = Cluster(W, "a")
    maintenance(c, c.now + 200_000)
    c.run_for(60_000)
    c.add(agent("b"))
    c.run_for(200_000)
    assert c.ids() == c.before


def test_a_window_known_only_from_an_old_offer_is_asked_about_again():
    c = Cluster(W, "a")
    c.add(agent("b"))
    c.offer("b", window=ev.Window(c.now, None))
    c.run_for(61_000)
    revives = len(c.revives)
    c.do(eligibility.drain, "a")
    c.run_for(30_000)
    assert (c.ids(), len(c.revives)) == (c.before, revives + 1)
    c.offer("b")
    c.run_for(10_000)
    assert c.hosts() == {"b": 1}


@pytest.mark.parametrize("job", [W, WEB])
def test_group_by_counts_the_racks_and_still_holds_after_an_update(job):
    c = Cluster(agents=RACKS)
    c.file = {**job, "instances": 4, **BY_RACK}
    c.edit()
    assert len(c.start("a1", "a2")) == 1
    c.run_for(10_000)
    assert racks(c) == {"a": 2, "b": 2}
    c.edit(command="two")
    assert (c.finish_rollout(), racks(c), len(c.job.history)) == ("done", {"a": 2, "b": 2}, 4)


@pytest.mark.parametrize("job", [W, WEB])
@pytest.mark.parametrize("before", [["rack", "GROUP_BY"], ["rack", "MAX_PER", "2"]])
def test_an_update_to_cluster_gathers_tasks_that_were_spread(job, before):
    c = Cluster({**job, "instances": 4, "constraints": [before]}, RACKS)
    assert racks(c) == {"a": 2, "b": 2}
    c.edit(constraints=[["rack", "CLUSTER"]])
    c.until(lambda: c.rollout.replaced)
    c.restart()
    assert (c.finish_rollout(), list(racks(c).values())) == ("done", [4])


def test_a_rack_that_is_drained_no_longer_counts():
    c = Cluster({**WEB, "instances": 4, **BY_RACK}, RACKS)
    for host in ("b1", "b2"):
        c.do(eligibility.drain, host)
    c.run_for(30_000)
    assert (racks(c), c.lowest) == ({"a": 4}, 4)


def test_a_rack_whose_maintenance_is_known_only_from_offers_does_not_count():
    c = Cluster(agents=RACKS)
    c.file = {**WEB, "instances": 2, **BY_RACK}
    c.edit()
    assert not c.offer("b1", "b2", window=ev.Window(c.now + 1_000, None))
    assert len(c.start("a1", "a2")) == 2
    assert not c.offer("b1", "b2")  # The maintenance was called off.
    c.do(Scale, "w", 3)
    assert not c.offer("a1", "a2")


def test_scaling_down_removes_the_worst_first():
    c = Cluster({**WEB, "instances": 4})
    c.update(c.instance("w", "0"), "FAILED")
    c.update(c.instance("w", "1"), "RUNNING", healthy=False)
    for count, left in (3, "123"), (2, "23"):
        c.do(Scale, "w", count)
        c.confirm_kills()
        assert sorted(run.instance for run in c.live("w")) == list(left)
    c.do(Scale, "w", 3)
    assert c.live("w")[-1].instance == "0"


def test_scaling_down_removes_outdated_tasks_before_updated_ones():
    c = Cluster({**W, "instances": 3, "update": {"batchWait": "1h"}})
    c.edit(command="two")
    c.until(lambda: c.rollout.replaced)
    c.do(Scale, "w", 1)
    c.confirm_kills()
    assert (c.commands(), c.rollout.phase, c.rollout.total) == ({"two": 1}, "done", 1)


@pytest.mark.parametrize("more", [{}, BY_RACK])
def test_scaling_down_keeps_the_spread(more):
    c = placed({**W, **more}, ["a1", "b1", "a2", "b2", "a2", "b2", "a1", "b1"], RACKS)
    c.do(Scale, "w", 4)
    c.run_for(20_000)
    assert len(c.hosts()) == 4 and c.ids() < c.before


def test_groups_that_a_scaling_leaves_uneven_are_evened_out():
    c = Cluster({**WEB, "instances": 4, **BY_RACK}, RACKS)
    for run in c.live("w"):
        c.update(run, "RUNNING", healthy=run.hostname[0] == "a")
    c.do(Scale, "w", 2)
    c.run_for(30_000)
    assert (racks(c), c.lowest) == ({"a": 1, "b": 1}, 2)


def test_a_large_service_is_started_and_stopped_a_little_at_a_time():
    c = Cluster({**W, "instances": 0})
    for count, sizes in (3, [1, 2, 3]), (0, [2, 1, 0]):
        c.core.execute(Scale(KAIROS, "w", count * BUDGET), c.now)
        for size in sizes:
            assert len(c.live("w")) == size * BUDGET
            c.core.step(c.now)
        c.settle()


def test_changing_only_the_count_does_not_push_out_the_version_before():
    c = Cluster(W)
    for count in range(1, 13):
        c.edit(command="two", instances=count)
        c.finish_rollout()
    assert c.job.versions[0].number == 1


def test_a_stalled_drain_asks_for_no_offers_while_the_master_lists_its_agents():
    c = serving()
    c.revives.clear()
    c.do(Drain, "a")
    c.wait(20_000)
    assert not c.revives


def test_groups_are_evened_out_after_a_service_grows_from_one_task():
    c = serving(1, more={"constraints": [["hostname", "GROUP_BY"]]})
    c.do(Scale, "w", 3)
    c.start()
    c.add(agent("b"))
    c.run_for(20_000)
    assert c.hosts() == {"a": 2, "b": 1}


def test_an_agent_that_joins_a_settled_service_moves_nothing_and_nor_does_an_edit():
    c = serving(3, more={"constraints": [["hostname", "GROUP_BY"]]})
    c.add(agent("b"))
    c.edit(description="new")
    c.run_for(2_000)
    assert c.hosts() == {"a": 3}


def test_a_task_counts_in_its_group_again_once_its_replacement_is_called_off():
    c = serving(1, "ab", more={"constraints": [["hostname", "GROUP_BY"]]}, **FIRST)
    c.edit(command="two")
    c.do(CancelRollout, "w")
    c.do(Scale, "w", 2)
    assert c.hosts()["a"] == 1 and not c.offer("a") and c.offer("b")


def test_the_first_drain_of_a_service_does_not_sit_out_its_batch_wait():
    c = serving(agents="ab", batchWait="1h")
    (old,) = c.live("w")
    c.do(Drain, old.hostname)
    assert old.stop


def test_a_drained_task_with_nowhere_to_go_does_not_delay_the_update_of_another():
    c = serving(2, "ab", more={"cpus": 3}, batchSize=1)
    c.do(Drain, c.instance("w", "0").hostname)
    c.edit(command="two")
    assert stopping(c) == ["1"]


def test_groups_that_an_update_leaves_uneven_are_evened_out():
    c = serving(2, more={"constraints": [["hostname", "GROUP_BY"]]}, batchSize=2)
    c.edit(command="two")
    c.confirm_kills()
    c.start()
    c.add(agent("b"))
    assert (c.finish_rollout(), c.hosts()) == ("done", {"a": 1, "b": 1})
