"""How many tasks may be stopped, and that none is stopped in vain."""

import pytest

from kairos.core.commands.agent_commands import SetEligibility
from kairos.core.commands.job_commands import Delete
from kairos.core.ports import events as ev
from kairos.core.ports.events import AgentFacts
from kairos.core.services import moves
from tests.support.bench import AGENT, agent
from tests.support.cluster import CHECKED, FIRST, W, own, serving, stopping


@pytest.mark.parametrize(("sick", "allowed"), [(0, 3), (1, 2), (2, 1), (4, -1)])
def test_each_instance_that_is_down_takes_one_from_what_may_be_stopped(sick, allowed):
    c = serving(5, more=CHECKED, batchSize=3)
    for run in c.live("w")[:sick]:
        c.update(run, "RUNNING", healthy=False)
    assert moves.allowance(c.s, own(c)) == allowed


@pytest.mark.parametrize("answered", range(4))
def test_a_task_counts_as_down_once_until_the_master_has_answered_for_it(answered):
    c = serving(4, more=CHECKED, batchSize=4)
    sick, *well = c.live("w")
    c.update(sick, "RUNNING", healthy=False)
    c.tell(ev.Disconnected("gone"), ev.Subscribed("framework", "master"))
    for run in well[:answered]:
        c.update(run, "RUNNING", by_agent=False, healthy=True)
    assert moves.allowance(c.s, own(c)) == answered


def test_no_task_falls_back_to_stop_first_while_more_than_a_batch_is_down():
    c = serving(4, more=CHECKED, batchSize=1, **FIRST)
    c.edit(command="two")
    for run in c.live("w")[2:4]:
        c.update(run, "RUNNING", healthy=False)
    c.wait(60_000)
    assert not stopping(c)


@pytest.mark.parametrize("state", ["STAGING", "RUNNING"])
def test_no_task_falls_back_for_a_replacement_that_has_its_room(state):
    c = serving(more=CHECKED, **FIRST)
    c.edit(command="two")
    c.update(*c.offer(), state)
    c.wait(60_000)
    assert not stopping(c)


def test_a_task_that_is_down_is_replaced_though_the_batch_size_is_used_up():
    c = serving(3, more=CHECKED, batchSize=1)
    for run in c.live("w")[:2]:
        c.update(run, "RUNNING", healthy=False)
    c.edit(command="two")
    assert sorted(stopping(c)) == ["0", "1"]


@pytest.mark.parametrize("cpus", [0.5, 2])
def test_stop_first_stops_nothing_for_more_memory_than_is_free(cpus):
    c = serving(more={"cpus": 1, "mem": 1000})
    c.submit({**W, "name": "hog", "mem": 3000})
    c.start()
    c.edit(cpus=cpus, mem=2000)
    assert not stopping(c)


def test_stop_first_stops_nothing_for_a_port_that_the_agent_does_not_have():
    c = serving(agents=["a", AgentFacts("b", "b", {}, AGENT, ((80, 80),))], more={"cpus": 3})
    c.submit({**W, "name": "hog", "cpus": 3})
    c.start()
    assert c.hosts() == {"a": 1}
    c.edit(ports=[80], update={"order": "stop-first"})
    assert not stopping(c)


def test_instances_whose_old_tasks_serve_move_no_faster_for_having_sick_extra_tasks():
    c = serving(3, more=CHECKED, batchSize=3, **FIRST)
    c.edit(command="two")
    for run in c.start():
        c.update(run, "RUNNING", healthy=False)
    c.edit(command="three", update=FIRST | {"batchSize": 1})
    c.confirm_kills()
    assert c.commands() == {"good": 3, "three": 1}


def test_no_task_falls_back_while_mesos_is_away():
    c = serving(**FIRST)
    c.edit(command="two")
    c.tell(ev.Disconnected("gone"))
    c.wait(60_000)
    assert c.phases("w") == ["running", "queued"] and not stopping(c)


def test_a_service_that_is_deleted_while_its_extra_task_waits_leaves_nothing_behind():
    c = serving(**FIRST)
    c.edit(command="two")
    c.do(Delete, "w")
    c.confirm_kills()
    c.wait(60_000)
    assert not c.s.runs and not c.offer()


def test_stopping_a_task_that_is_starting_leaves_the_allowance_to_one_that_serves():
    c = serving(2, more=CHECKED, batchSize=2)
    c.update(c.instance("w", "0"), "RUNNING", healthy=False)
    c.edit(command="two")
    assert stopping(c) == ["0", "1"]


@pytest.mark.parametrize(("instances", "stopped"), [(1, ["0"]), (2, [])])
def test_stop_first_stops_a_task_only_if_group_by_would_let_its_successor_land(instances, stopped):
    c = serving(instances, more={"constraints": [["hostname", "GROUP_BY"]]})
    c.add(agent("b"))
    c.submit({**W, "name": "hog", "cpus": 4})
    assert c.start("b")
    c.edit(command="two")
    assert stopping(c) == stopped


def test_no_task_falls_back_on_an_agent_that_would_not_take_its_successor():
    c = serving(**FIRST)
    c.add(agent("b"))
    c.do(SetEligibility, "a", False)
    c.edit(command="two")
    c.wait(60_000)
    assert c.phases("w") == ["running", "queued"] and not stopping(c)
