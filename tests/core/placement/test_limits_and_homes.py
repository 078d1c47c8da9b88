"""The limits on nodes and price, the words for a misfit, and the search for agents that suit."""

import pytest
from msgspec.structs import replace

from kairos.core.commands.agent_commands import SetEligibility
from kairos.core.placement import filters, fit, spread
from kairos.core.placement.homes import Homes
from kairos.core.placement.queue import Queue
from kairos.core.ports import events as ev
from kairos.core.queries.funnel import funnel
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.model.resources import NodeSize, Size
from kairos.model.run import Outcome, Run
from tests.support.bench import AGENT, ON_DEMAND, Bench, agent

SMALL = NodeSize("small", Size.of(4, 8192, 50_000), 0.1, {})
LARGE = NodeSize("large", Size.of(16, 32768, 50_000), 0.35, {})


def spec(**fields):
    return read_job({"name": "j", "command": "true", **fields}, JobDefaults()).spec


def verdict(bench, instances=1, **fields):
    misfit = fit.judge(bench.s, spec(**fields), instances)
    return misfit and misfit.message


@pytest.mark.parametrize(
    ("fields", "each"),
    [
        ({"cpus": 1}, 4),
        ({"cpus": 1, "ports": [0]}, 4),
        ({"cpus": 1, "ports": [0, 31000]}, 1),
        ({"cpus": 1, "constraints": [["hostname", "MAX_PER", "3"]]}, 3),
        ({"cpus": 2, "constraints": [["hostname", "MAX_PER", "3"]]}, 2),
    ],
)
def test_max_nodes_allows_exactly_what_so_many_of_the_best_agent_could_hold(fields, each):
    bench = Bench(agents=[agent("small", Size.of(2, 4096, 4096)), "a"], max_nodes=2)
    assert verdict(bench, 2 * each, type="service", **fields) is None
    assert verdict(bench, 2 * each + 1, type="service", **fields) == (
        f"It needs 3 distinct nodes ({2 * each + 1} tasks, at most {each} on each), "
        "and --max_nodes is 2."
    )


def test_max_nodes_counts_on_a_larger_node_that_could_be_bought():
    bench = Bench(node_sizes=(LARGE,), max_nodes=1)
    assert verdict(bench, 4, type="service", cpus=4) is None
    assert verdict(bench, 5, type="service", cpus=4)


def test_the_shards_of_a_batch_job_need_not_fit_at_once():
    assert verdict(Bench(max_nodes=1), 50, cpus=4) is None


def test_without_a_list_of_agents_only_a_constraint_can_exceed_a_limit():
    bench = Bench(node_sizes=(SMALL,), max_nodes=2, max_price=0)
    bench.tell(ev.Disconnected("gone"))
    assert verdict(bench, 50, type="service", cpus=4) is None
    assert verdict(bench, 3, type="service", constraints=[["hostname", "UNIQUE"]])


@pytest.mark.parametrize(
    ("limit", "instances", "order"),
    [
        (0, 2, None),
        (0, 3, "0.1 (1 of small at 0.1)"),
        (0.3, 5, None),  # Though 3 * 0.1 > 0.3 in floating point.
        (0.29, 5, "0.3 (3 of small at 0.1)"),
        (0.3, 6, "0.35 (1 of large at 0.35)"),
    ],
)
def test_max_price_is_compared_with_the_cheapest_order_for_the_tasks_left_over(
    limit, instances, order
):
    bench = Bench(agents="ab", node_sizes=(SMALL, LARGE), max_price=limit)
    expected = order and f"Its nodes would cost {order}, and --max_price is {limit}."
    assert verdict(bench, instances, type="service", cpus=4) == expected


def test_a_price_limit_refuses_nothing_if_no_node_could_be_bought():
    assert verdict(Bench(max_price=0), 9, type="service", cpus=4) is None


def test_a_run_that_waits_for_the_autoscaler_names_the_cheapest_node_that_would_do():
    bench = Bench(node_sizes=(LARGE._replace(name="dear", price=9), LARGE, SMALL))
    assert verdict(bench, cpus=5).endswith("It waits for a node such as large.")
    assert not fit.judge(bench.s, spec(cpus=5), 1).certain


@pytest.mark.parametrize(
    ("fields", "end"),
    [
        ({"cpus": 9, "mem": 600}, "the largest has 8 cpus, 512 MB mem, 900 MB disk."),
        ({"cpus": 3, "mem": 9000}, "the largest has 2 cpus, 8192 MB mem, 900 MB disk."),
        (
            {"cpus": 9, "constraints": [["hostname", "EQUALS", "b"]]},
            "the largest that meets the constraints has 2 cpus, 8192 MB mem, 900 MB disk.",
        ),
        ({"ports": [80]}, "No agent that is big enough has the ports [80]."),
        (
            {"constraints": [["hostname", "EQUALS", "a"], ["hostname", "EQUALS", "b"]]},
            "hostname EQUALS a and hostname EQUALS b (of 2 registered).",
        ),
    ],
)
def test_a_misfit_is_compared_with_the_agent_that_comes_closest(fields, end):
    bench = Bench(agents=[agent("a", Size.of(8, 512, 900)), agent("b", Size.of(2, 8192, 900))])
    assert verdict(bench, **fields).endswith(end)


@pytest.mark.parametrize(
    ("roles", "named"), [("ba", "'a', 'b'"), ("fedcba", "'a', 'b', 'c', 'd', 'e'")]
)
def test_up_to_five_reserving_roles_are_named(roles, named):
    reserved = tuple((role, Size.of(1)) for role in roles)
    bench = Bench(agents=[replace(agent("a"), reserved=reserved)])
    assert verdict(bench, cpus=6).endswith(f"reserved for the roles {named}.")


@pytest.mark.parametrize("newcomers", [0, 49, 50, 51])
def test_a_holder_is_found_behind_any_number_of_other_new_agents(newcomers):
    bench, shape = Bench(), spec(constraints=[["hostname", "UNLIKE", "a.*"]]).shape
    assert not bench.s.of(Homes).has_holder(shape)
    bench.tell(ev.Inventory([agent("b"), *(agent(f"a{n}") for n in range(newcomers))], []))
    assert bench.s.of(Homes).has_holder(shape)


def test_a_holder_that_shrinks_is_one_no_longer():
    bench, shape = Bench(), spec(cpus=4, constraints=[["hostname", "LIKE", "a"]]).shape
    assert bench.s.of(Homes).has_holder(shape)
    bench.add(agent("a", AGENT._replace(cpus=3_999)))
    assert not bench.s.of(Homes).has_holder(shape)


@pytest.mark.parametrize(
    ("fields", "tried"),
    [
        ({"cpus": 5}, ["big"]),
        ({"constraints": [["rack", "EQUALS", "r2"]]}, ["b"]),
        ({"constraints": [["rack", "LIKE", "r[12]"]]}, ["a", "b"]),
        ({"constraints": [["rack", "LIKE", "x.*"]]}, []),
        ({"cpus": 99, "constraints": [["rack", "EQUALS", "r2"]]}, []),
        ({"cpus": 99, "constraints": [["rack", "LIKE", "r.*"]]}, []),
    ],
)
def test_a_search_tries_only_the_agents_that_size_or_attribute_leave(fields, tried, monkeypatch):
    big = agent("big", Size.of(8, 4096, 4096))
    bench, seen = Bench(agents=[agent("a", rack="r1"), agent("b", rack="r2"), big]), []
    monkeypatch.setattr(filters, "could_hold", lambda each, _: seen.append(each.id))
    list(bench.s.of(Homes).holders(spec(**fields).shape))
    assert sorted(seen) == tried


@pytest.mark.parametrize(
    ("news", "outcome", "launched", "follows"),
    [
        (None, Outcome.FAILED, 1, False),
        (ev.Disconnected("gone"), Outcome.LOST, 1, True),
        (ev.Disconnected("gone"), Outcome.FAILED, 0, False),
        (ev.InventoryClosed("403"), Outcome.FAILED, 1, True),
        (ev.InventoryClosed("403"), Outcome.LOST, 1, False),
    ],
)
def test_a_run_follows_another_to_an_unlisted_agent_only_if_that_may_still_exist(
    news, outcome, launched, follows
):
    bench = Bench()
    bench.tell(*filter(None, [news]))
    old = Run("r", "j", 0, 0, "manual", 0, 0, "", pin="x", launched=launched, outcome=outcome)
    assert bench.s.of(Homes).takes_back(old, spec().shape) == follows


@pytest.mark.parametrize(
    ("start", "end", "limit", "goes"),
    [
        (300_000, None, 0, True),
        (299_999, None, 0, False),
        (10_000, 20_000, 10, True),
        (9_999, 20_000, 10, False),
        (-5, 0, 0, True),
        (-5, 1, 0, False),
    ],
)
def test_a_run_may_end_as_maintenance_starts_or_start_as_it_ends(start, end, limit, goes):
    bench = Bench()
    bench.submit({"name": "j", "maxCompletionTime": limit})
    window = ev.Window(bench.now + start, None if end is None else bench.now + end)
    assert bool(bench.offer(window=window)) == goes


def test_an_agent_whose_gpus_are_all_in_use_still_takes_only_tied_plain_work():
    bench = Bench(agents=["a", agent("gpu", AGENT._replace(gpus=1000))])
    bench.submit({"name": "train", "gpus": 1})
    bench.start("gpu")
    bench.submit({"name": "plain"}, {"name": "tied", "type": "sysbatch"})
    assert [run.job for run in bench.offer("gpu")] == ["tied"]


def test_merged_offers_give_the_ports_of_both():
    bench = Bench()
    bench.submit({"name": "j", "ports": [31000, 31009]})
    halves = [replace(bench.offer_of("a"), ports=((port, port),)) for port in (31000, 31009)]
    bench.tell(ev.Offered(halves))
    assert bench.live("j")[0].ports == (31000, 31009)


def test_only_runs_above_priority_zero_count_as_high():
    bench = Bench()
    bench.submit(*({"name": f"j{n}", "priority": each} for n, each in enumerate((-1, 0, 1, 1, 50))))
    assert bench.s.of(Queue).high == 3


def racks(*more):
    return Bench(agents=[agent("a", rack="1"), agent("b", rack="2"), *more], spare_offers=0)


def placed(bench, count, *hosts, rule):
    bench.submit({"name": "j", "schedule": ON_DEMAND, "overlap": "allow", "constraints": [rule]})
    for _ in range(count):
        bench.run("j")
    return sorted(run.hostname for run in bench.start(*hosts))


@pytest.mark.parametrize(("groups", "hosts"), [("2", "aabb"), ("3", "ab")])
def test_groups_that_are_named_but_missing_count_as_empty(groups, hosts):
    assert placed(racks(), 4, rule=["rack", "GROUP_BY", groups]) == list(hosts)


@pytest.mark.parametrize("why", ["ineligible", "gpus"])
def test_a_group_that_the_job_would_never_be_sent_to_holds_nothing_up(why):
    bench = racks(agent("c", AGENT._replace(gpus=1000 * (why == "gpus")), rack="3"))
    if why == "ineligible":
        bench.do(SetEligibility, "c", False)
    assert placed(bench, 4, rule=["rack", "GROUP_BY"]) == list("aabb")


def test_a_cluster_may_form_elsewhere_once_its_last_task_has_ended():
    bench, rule = racks(), ["rack", "CLUSTER"]
    assert placed(bench, 1, "a", rule=rule) == ["a"]
    assert placed(bench, 1, "b", rule=rule) == []
    bench.update(bench.live("j")[0], "FINISHED")
    assert [run.hostname for run in bench.offer("b")] == ["b"]


def test_a_group_is_overfull_from_two_tasks_more_than_the_emptiest():
    bench, rule, found = racks(), ["rack", "GROUP_BY"], []
    placed(bench, 4, rule=rule)
    for run in [run for run in bench.live("j") if run.hostname == "a"]:
        bench.update(run, "FINISHED")
        found.append(spread.overfull(bench.s, bench.s.jobs["j"].spec.shape))
    assert found == [None, ("rack", "2")]


@pytest.mark.parametrize(
    ("rule", "limit"),
    [
        (["arch", "LIKE", "x86.*"], "autoscaler"),
        (["arch", "LIKE", "arm.*"], "size"),
        (["zone", "UNIQUE"], "size"),
        (["hostname", "LIKE", "new-.*"], "autoscaler"),
        (["hostname", "EQUALS", "new-1"], "size"),
    ],
)
def test_a_node_that_could_be_bought_must_meet_all_constraints_but_hostname_patterns(rule, limit):
    bench = Bench(node_sizes=(LARGE._replace(attributes={"arch": "x86_64"}),))
    assert fit.judge(bench.s, spec(constraints=[rule]), 1).limit == limit


def test_a_new_cluster_need_not_form_where_a_task_of_the_old_one_is():
    bench = Bench(agents=[agent(name, rack=name, zone=name) for name in "ab"])
    web = {"name": "web", "type": "service"}
    bench.submit({**web, "constraints": [["rack", "CLUSTER"], ["zone", "MAX_PER", "9"]]})
    bench.start("a")
    bench.submit({**web, "instances": 2, "constraints": [["zone", "CLUSTER"]]})
    bench.wait(6_000)
    assert {run.hostname for run in bench.offer("b")} == {"b"}


def stages(bench, **fields):
    bench.submit({"name": "j", **fields})
    return funnel(bench.s, bench.s.jobs["j"], *bench.live("j"))


def test_an_agent_of_unknown_size_is_not_said_to_be_kept_for_gpu_jobs():
    found = stages(Bench(agents=["a", agent("b", None)]))
    assert "not kept for GPU jobs" not in [stage.test for stage in found]


def test_why_shows_each_constraint_once_though_it_turns_no_agent_away():
    found = stages(racks(), constraints=[["rack", "UNIQUE"], ["rack", "LIKE", ".*"]])
    shown = [stage.test for stage in found if stage.test.startswith("rack")]
    assert shown == ["rack LIKE .*", "rack UNIQUE"]
