"""A service's sets are kept up one change at a time, and must equal a sorting of all its runs."""

import random
from collections import Counter, defaultdict
from contextlib import suppress

import pytest

from kairos.core.commands.agent_commands import Drain, SetEligibility
from kairos.core.commands.service_commands import CancelRollout, Restart, Scale
from kairos.core.placement.spread import Spread
from kairos.core.services.instances import Services
from kairos.model.errors import NotNow
from kairos.model.run import PLACED, Phase, Stop
from tests.support import bench
from tests.support.cluster import WEB, Cluster


def sorted_anew(c):
    job, by_instance = c.job, defaultdict(list)
    for run in sorted(job.runs.values(), key=lambda run: run.serial):
        by_instance[run.instance].append(run)
    sets = defaultdict(set)
    for instance, runs in by_instance.items():
        new, staying = runs[-1], [run for run in runs if not run.stop]
        sets["staying"] |= {run.id for run in staying[-1:] if run.phase in PLACED}
        sets["previous"] |= {run.instance for run in runs[1:]}
        if all(run.stop is Stop.UNWANTED for run in runs):
            sets["retiring"].add(instance)
            continue
        cordon = c.s.agents.cordons.get(new.hostname)
        tests = {
            "unready": not job.serves(new),
            "unhealthy": new.healthy is False and not new.stop,
            "looping": new.attempt >= 3,
            "outdated": any(map(job.outdated, [new, *staying])),
            "leaving": cordon and cordon.drain_by and new.phase in PLACED and not new.stop,
            "serving": any(map(job.serves, runs)),
        }
        for name in filter(tests.get, tests):
            sets[name].add(instance)
    return sets


def check(c):
    own, spread, sets = c.s.of(Services).by_name["w"], c.s.of(Spread), sorted_anew(c)
    for name in ("retiring", "unready", "unhealthy", "looping", "outdated", "leaving", "previous"):
        assert set(getattr(own, name)) == sets[name], name
    assert own.serving == len(sets["serving"])
    assert set(own.warming) <= own.newest.keys() - sets["unready"] - sets["retiring"]
    assert all(c.now < since + own.min_healthy for since in own.warming.values())
    assert spread.outgoing == c.ids() - sets["staying"]
    hosts = Counter(c.s.runs[each].agent_id for each in sets["staying"])
    assert spread.on_agent.get("w", {}) == hosts
    assert all(run.attempt >= 0 for run in c.live("w"))
    if progress := own.progress:
        parts = [*progress.remaining, *progress.replaced, *progress.skipped]
        assert len(parts) == len(set(parts)) == c.rollout.total
        assert c.rollout.replaced == len(progress.replaced)
        old = [run for run in c.live("w") if own.is_old(run)]
        assert {run.instance for run in old if run.started and not run.stop} <= {
            *progress.remaining,
            *progress.skipped,
        }
        assert progress.remaining.keys() <= {*own.batch, *(run.instance for run in old)}


def meddle(c, pick):
    tasks = [run for run in c.live("w") if run.phase is Phase.RUNNING]
    actions = [
        lambda: c.edit(command=pick.choice(["good", "two", "three", "sick", "crash"])),
        lambda: c.edit(command=pick.choice(["two", "three"])),
        lambda: c.do(Scale, "w", pick.randrange(1, 5)),
        lambda: c.do(Restart, "w", reschedule=pick.random() < 0.5),
        lambda: c.do(CancelRollout, "w"),
        lambda: c.do(Drain, "a"),
        lambda: c.do(SetEligibility, "a", True),
        c.restart,
    ]
    if tasks:
        actions += [
            lambda: c.update(pick.choice(tasks), "RUNNING", healthy=pick.random() < 0.3),
            lambda: c.update(pick.choice(tasks), "FAILED"),
        ]
    with suppress(NotNow):
        pick.choice(actions)()


@pytest.mark.parametrize("seed", range(16))
def test_whatever_happens_the_sets_are_true_and_the_service_can_be_mended(seed, monkeypatch):
    monkeypatch.setattr(bench, "indexes_equal_a_rebuild", lambda *_: None)  # Ten times the cost.
    pick = random.Random(seed)
    update = {"order": ["start-first", "start-first", "stop-first"][seed % 3], "minHealthy": "1s"}
    update |= {"batchSize": pick.choice([1, 2]), "stopDelay": "1s", "timeout": "8s"}
    c = Cluster({**WEB, "instances": 3, "update": update}, "abc", rest_after_failures=0)
    for _ in range(30):
        meddle(c, pick)
        check(c)
        for _ in range(pick.choice([0, 1, 2, 3, 8])):
            c.tick()
            check(c)
    c.edit(command="mended")
    c.until(lambda: c.condition == "healthy" and not any(r.stop for r in c.live("w")), 60_000)
    assert c.commands() == {"mended": c.job.instances}
