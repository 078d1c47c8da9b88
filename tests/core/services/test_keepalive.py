import pytest

from kairos.core.agents import eligibility
from kairos.core.jobs import versions
from kairos.core.placement.queue import Queue
from kairos.core.placement.revives import Revives
from kairos.core.ports import events as ev
from kairos.core.ports.calls import Suppress
from kairos.core.ports.notices import NoticeKind
from kairos.core.ports.output import Count
from kairos.core.queries import status
from kairos.core.scheduler import Scheduler
from kairos.core.services.rollouts import Rollouts
from tests.support.bench import Bench, agent

WEB = {"name": "web", "type": "service"}
DAEMON = {"name": "daemon", "type": "system"}


def crash(bench, after=5_000):
    """Returns how long the instance is then held back."""
    (run,) = bench.start()
    bench.wait(after)
    bench.update(run, "FAILED", message="Command exited with status 1")
    return bench.live("web")[0].timer_at - bench.now


def hosts(bench, name):
    return sorted(run.hostname for run in bench.live(name))


def test_the_back_off_keeps_growing_though_the_task_reaches_running():
    bench = Bench()
    bench.submit(WEB)
    for longest in (1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300):
        wait = crash(bench)
        assert longest * 750 <= wait <= longest * 1000
        bench.restart()
        bench.wait(wait)
    assert bench.news() == [(NoticeKind.CRASH_LOOPING, "web")]


def test_a_crash_loop_shows_its_error_and_asks_for_no_offers():
    bench = Bench()
    bench.submit({**WEB, "backoff": {"initial": "1m"}})
    for _ in range(2):
        bench.wait(crash(bench))
    wait = crash(bench)
    requests = bench.counts[Count.REVIVE_REQUESTS]
    bench.wait(wait - 1)
    assert bench.s.of(Revives).suppressed and bench.counts[Count.REVIVE_REQUESTS] == requests
    (reason,) = bench.explain("web").reasons
    assert (reason.code, reason.until) == ("crash_looping", bench.now + 1)
    assert "exited with status 1" in reason.message
    assert status.activity(bench.s, bench.s.jobs["web"]) == "crash-looping"


def test_only_a_stable_run_or_a_new_version_resets_the_back_off():
    bench = Bench()
    bench.submit(WEB)
    for _ in range(4):
        bench.wait(crash(bench))
    assert crash(bench, after=300_000) <= 1_000
    assert (NoticeKind.RECOVERED, "web") in bench.news()
    bench.submit({**WEB, "description": "the same task"})
    assert bench.phases("web") == ["delayed"]
    bench.submit({**WEB, "command": "fixed"})
    assert [(run.phase, run.attempt) for run in bench.live("web")] == [("queued", 0)]


def test_a_clean_exit_and_a_failed_health_check_are_failures_of_a_service():
    bench = Bench()
    bench.submit(WEB)
    bench.finish("web")
    bench.wait(1_000)
    bench.finish("web", "KILLED", healthy=False)
    assert bench.outcomes("web") == ["failed", "failed"]


def test_scaling_and_disabling_touch_only_the_instances_concerned():
    bench = Bench()
    bench.submit({**WEB, "instances": 3})
    first, *_ = bench.start()
    bench.submit({**WEB, "instances": 1})
    assert [run.instance for run in bench.confirm_kills()] == ["1", "2"]
    bench.submit({**WEB, "instances": 2})
    assert [run.instance for run in bench.start()] == ["1"] and not first.stop
    bench.disable("web")
    assert len(bench.confirm_kills()) == 2 and not bench.live("web")


def test_a_system_job_follows_the_agents_that_match():
    bench = Bench(agents=[agent("a", role="db"), agent("b")])
    bench.submit({**DAEMON, "constraints": [["role", "EQUALS", "db"]]})
    bench.start()
    bench.wait(60_000)
    revives = len(bench.revives)
    bench.add(agent("c", role="db"))
    assert len(bench.revives) == revives + 1
    bench.start()
    assert hosts(bench, "daemon") == ["a", "c"]
    bench.add(agent("d", role="db"))
    bench.tell(ev.Inventory([], ["d"]))
    assert not bench.s.of(Queue)


def test_without_an_inventory_system_jobs_are_placed_from_offers_and_nothing_is_cancelled():
    bench = Bench(agents=[])
    bench.tell(ev.InventoryClosed("403"))
    bench.submit(DAEMON, {"name": "huge", "cpus": 999})
    bench.agents = {name: agent(name) for name in "ab"}
    bench.start()
    bench.wait(3_600_000)
    assert hosts(bench, "daemon") == ["a", "b"] and bench.phases("huge") == ["queued"]
    bench.calls.clear()
    bench.do(versions.delete, ["huge"])
    assert not bench.sent(Suppress)


def test_an_ineligible_agent_keeps_its_old_system_task_until_it_is_eligible():
    bench = Bench(agents=["a", "b"])
    bench.submit(DAEMON)
    on_a, _ = bench.start()
    bench.do(eligibility.make_ineligible, "a")
    bench.submit({**DAEMON, "command": "v2"})
    assert [run.hostname for run in bench.confirm_kills()] == ["b"]
    bench.start()
    bench.wait(5_000)
    rollout = bench.s.of(Rollouts).rows["daemon"]
    assert (rollout.phase, rollout.replaced, rollout.notes) == (
        "done",
        1,
        ("a: the agent is ineligible",),
    )
    assert not on_a.stop and bench.why("daemon") == ["running", "outdated"]
    bench.restart()
    bench.do(eligibility.make_eligible, "a")
    assert [run.id for run in bench.confirm_kills()] == [on_a.id]
    assert [(run.hostname, run.version) for run in bench.start()] == [("a", 2)]


def test_a_drain_moves_services_lets_batch_finish_and_stops_system_tasks_last():
    bench = Bench(agents=["a", "b"])
    bench.submit(WEB, DAEMON, {"name": "batch", "retries": 0})
    bench.start("a")
    bench.do(eligibility.drain, "a", 60_000)
    assert [run.job for run in bench.confirm_kills()] == ["web"]
    bench.start()
    bench.update(*bench.live("batch"), "FINISHED")
    assert [run.job for run in bench.confirm_kills()] == ["daemon"]
    assert hosts(bench, "web") == hosts(bench, "daemon") == ["b"]
    assert not any(job.status.error_count for job in bench.s.jobs.values())


def test_a_batch_run_that_outlasts_a_drain_starts_again_elsewhere():
    bench = Bench(agents=["a", "b"])
    bench.submit({"name": "batch", "retries": 0})
    bench.start("a")
    bench.do(eligibility.drain, "a", 60_000)
    bench.restart(after=60_000)
    assert bench.confirm_kills()
    assert [(run.hostname, run.attempt) for run in bench.offer()] == [("b", 0)]


def fail_jobs_on(bench, host, names):
    for name in names:
        bench.submit({"name": name, "retries": 0})
        for run in bench.start(host):
            bench.update(run, "FAILED")


def test_an_agent_where_many_jobs_fail_rests_and_returns_but_only_a_share_may():
    bench = Bench(agents="abcd")
    fail_jobs_on(bench, "a", "vwxyz")
    fail_jobs_on(bench, "b", "VWXYZ")
    assert status.census(bench.s) == {"disabled": 1, "available": 3}
    bench.submit({"name": "next"})
    assert not bench.offer("a")
    bench.wait(300_000)
    assert bench.offer("a")
    assert status.census(bench.s) == {"assigned": 1, "available": 3}


def test_one_bad_job_never_rests_an_agent():
    bench = Bench(agents="abcd")
    bench.submit({**WEB, "instances": 20})
    for _ in range(3):
        for run in bench.start("a"):
            bench.update(run, "FAILED")
        bench.wait(10_000)
    assert status.census(bench.s) == {"available": 4}


def test_an_unsatisfiable_service_asks_for_offers_again_once_the_inventory_closes():
    bench = Bench()
    bench.submit({**WEB, "cpus": 99})
    bench.wait(600_000)
    assert bench.why("web") == ["unsatisfiable"] and not bench.live("web")
    bench.tell(ev.InventoryClosed("403"))
    assert bench.phases("web") == ["queued"]


@pytest.mark.parametrize("edits", [[{"command": "fixed"}], [{"disabled": True}, {}]])
def test_a_service_that_was_mended_stops_counting_as_failed(edits):
    bench = Bench()
    bench.submit(WEB)
    for _ in range(3):
        bench.wait(crash(bench))
    for edit in edits:
        bench.submit({**WEB, **edit})
    bench.start()
    bench.wait(300_000)
    assert status.verdict(bench.s.jobs["web"]) == "success"
    for _ in range(3):
        bench.finish("web", "FAILED")
        bench.wait(10_000)
    assert bench.news().count((NoticeKind.CRASH_LOOPING, "web")) == 2


def test_a_crash_loop_that_was_scaled_away_is_reported_again_when_it_returns():
    bench = Bench()
    for _ in range(2):
        bench.submit(WEB)
        for _ in range(3):
            bench.wait(crash(bench))
        bench.submit({**WEB, "instances": 0})
    assert bench.news() == [(NoticeKind.CRASH_LOOPING, "web")] * 2


def test_a_crash_loop_is_still_named_while_its_next_attempt_runs():
    bench = Bench()
    bench.submit(WEB)
    for _ in range(3):
        bench.wait(crash(bench))
    bench.start()
    assert "crash_looping" in bench.why("web")


def test_a_service_stays_unsatisfiable_while_the_agents_have_yet_to_be_listed():
    bench = Bench()
    bench.submit({**WEB, "cpus": 99})
    bench.wait(600_000)
    bench.core = Scheduler(bench.policy)
    bench.core.load(dict(bench.stored), bench.now)
    bench.tell(ev.Subscribed("framework", "master"))
    bench.offer()
    assert bench.why("web") == ["unsatisfiable"] and not bench.live("web")
