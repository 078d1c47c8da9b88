"""One simulated life: a mixed load under random faults and operator actions, then a calm."""

from collections import Counter
from dataclasses import replace

from kairos.core.agents import eligibility
from kairos.core.jobs import submission
from kairos.core.queries import status, why, wishlist
from kairos.core.services import rollouts
from kairos.core.settings import Settings
from kairos.core.state import storage
from kairos.core.triggers import requests
from kairos.model.jobs.intake import JobDefaults, read_job
from kairos.model.jobs.spec import JobType, Submission
from kairos.model.resources import NodeSize, Size
from kairos.model.run import Phase
from kairos.model.time.times import format_time
from tests.simulation import checks
from tests.simulation.mesos import Agent
from tests.simulation.world import EPOCH, World

POLICY = Settings(
    failure_retry=3_000,
    reconciliation_interval=60_000,
    unreachable_grace=20_000,
    unsatisfiable_grace=15_000,
    kill_timeout=120_000,
    rest_after_failures=2,
    rest_duration=20_000,
    history_per_job=8,
    history_total=60,
)
NODES = (NodeSize("big", Size.of(16, 8192, 9000), 2.0, {"rack": "r1"}),)
POLICIES = [
    POLICY,
    POLICY,
    replace(POLICY, node_sizes=NODES, max_nodes=3, max_price=1.0),
    replace(POLICY, revive_for_new_jobs=False, decline_duration=5_000),
    replace(POLICY, min_revive_interval=0),
]
FIRST_SLOT = EPOCH + 2_000
PERIODS = {"quick": 7, "slow": 11, "failing": 13, "root": 17, "huge": 29}
CHILDREN = {"left": ["root"], "right": ["root"], "join": ["left", "right"]}
FOR_EVER = "1000000 ok"


def submit(*documents):
    submissions = [read_job({"cpus": 1, **each}, JobDefaults()) for each in documents]
    return lambda s: submission.submit(s, submissions)


def steady_jobs(random):
    def scheduled(name, command, **more):
        schedule = f"R/{format_time(FIRST_SLOT)}/PT{PERIODS[name]}S"
        return {"name": name, "command": command, "schedule": schedule, **more}

    return [
        scheduled("quick", "0.2 ok", jitter=random.choice(["0s", "3s"])),
        scheduled("slow", "25 ok", overlap=random.choice(["queue", "skip", "replace", "allow"])),
        scheduled("failing", "1 fail", retries=1, epsilon="PT5S"),
        scheduled("root", "1 ok", highPriority=True),
        scheduled("huge", "1 ok", cpus=100),
        *({"name": name, "command": "2 ok", "parents": up} for name, up in CHILDREN.items()),
    ]


def changing_job(random):
    """These are edited, deleted and created again at random."""
    command = random.choice([FOR_EVER, FOR_EVER, "999999 ok", "3 fail"])
    common = {"mem": random.choice([64, 128, 128, 1e6]), "disabled": random.random() < 0.1}
    rules = random.choice([[], [["hostname", "UNIQUE"]], [["rack", "GROUP_BY", "2"]]])
    on_rack = random.choice([[], [["rack", "EQUALS", "r1"]]])
    service = {"type": "service", "instances": random.randrange(4), "constraints": rules}
    service["healthCheck"] = random.choice([None, None, {"command": "true"}, {"command": "false"}])
    overlap = random.choice(["queue", "skip", "replace", "allow"])
    sweep = {"type": "sysbatch", "schedule": "R//PT20S", "constraints": on_rack, "overlap": overlap}
    job = common | random.choice(
        [
            {"name": "web", "command": command, **service},
            {"name": "daemon", "command": command, "type": "system", "constraints": on_rack},
            {"name": "sweep", "command": random.choice(["4 ok", "1 fail"]), **sweep},
            {"name": "once", "command": random.choice(["9 ok", "30 ok", "1 fail"])},
            {"name": "after", "command": "1 ok", "parents": random.choice([["once"], ["sweep"]])},
            {"name": "told", "command": "6 ok", "async": True, "overlap": overlap},
        ]
    )
    return job | {"name": "shifting"} if random.random() < 0.15 else job  # It changes its type.


def report(random, s):
    if job := s.jobs.get("told"):
        for run in random.choices(known := [*job.history, *job.runs.values()], k=bool(known)):
            requests.report(s, run.id, random.randrange(2))


def prune(name, s):
    kept = [Submission(job.spec) for job in s.jobs.values() if job.name != name]
    submission.submit(s, kept, prune=True)


def operate(world):
    random = world.random
    name = random.choice(["web", "daemon", "sweep", "once", "after", "told", "shifting", "slow"])
    changing = name if name != "slow" else "web"
    host = random.choice(list(world.mesos.agents))
    far = random.random() < 0.5

    def promise_job(plans):
        world.promises.append(lambda s: s.job(plans[0].name))

    def promise_run(run):
        assert run.serial in world.ledger, "a run was acknowledged before it was stored"

    fresh = {"name": f"kept{world.time}", "command": "1 ok", "schedule": "R0//P1D"}
    world.command(
        *random.choice(
            [
                *[(submit(changing_job(random)),)] * 5,
                (submit(fresh), promise_job),
                (
                    lambda s: requests.run_now(s, random.choice(["once", "left", "told"])),
                    promise_run,
                ),
                (lambda s: requests.kill(s, name, waiting_too=far),),
                (lambda s: submission.delete(s, [changing]) if far else prune(changing, s),),
                (lambda s: submission.set_disabled(s, changing, far),),
                (lambda s: report(random, s),),
                (lambda s: rollouts.restart(s, name, reschedule=far, timeout=30_000),),
                (lambda s: rollouts.cancel(s, name),),
                (lambda s: eligibility.make_ineligible(s, host),),
                (lambda s: eligibility.drain(s, host, 5_000),),
                *[(lambda s: eligibility.make_eligible(s, host),)] * 2,
                (look,),
            ]
        )
    )


def look(s):
    assert status.census(s).total() == len(s.fleet.agents)
    wishlist.wishlist(s)
    for job in s.jobs.values():
        assert why.explain(s, job).reasons, f"nothing explains {job.name}"
        status.activity(s, job)


def break_something(world):
    random, mesos = world.random, world.mesos
    agent, duration = random.choice(list(mesos.agents.values())), random.randrange(40_000)
    match random.randrange(5):
        case 0:
            world.crash(duration)
        case 1:
            mesos.closed = random.random() < 0.4
            world.disconnect(duration // 4)
        case 2:
            mesos.epoch += 1
            for each in mesos.agents.values():
                each.filters.clear()
            world.disconnect(duration // 4)
        case 3:
            mesos.partition(agent)
            world.later(duration, mesos.heal, agent)
        case 4:
            world.jump(random.randrange(-60_000, 60_000))


def simulate(seed, seconds=150, crash_at=None, faulty=True):
    agents = [
        Agent(f"a{n}", Size.of(8, 4096, 9000), {"hostname": f"a{n}", "rack": f"r{n % 2}"})
        for n in range(4)
    ]
    world = World(seed, POLICIES[seed % len(POLICIES)], agents, crash_at)
    random, world.faulty = world.random, faulty
    steady = steady_jobs(random)
    while not any(key.startswith("standing/") for key in world.stored):
        world.command(submit(*steady))
        world.run_for(10)
    first = {name: first_slot(world, name) for name in PERIODS}
    while world.time < seconds * 1000:
        world.run_for(random.randrange(4_000))
        (break_something if world.unlucky(0.2) else operate)(world)

    calm_down(world)
    for name, period in PERIODS.items():
        checks.every_slot_has_one_outcome(world, name, first[name], period * 1000)
    for name in (*PERIODS, *CHILDREN):
        checks.no_attempt_ran_twice(world, name)
        checks.results_are_true(world, name)
    checks.revives_keep_their_spacing(world)
    everything_can_be_freed(world)
    return world


def first_slot(world, name):
    """Where a crash delayed the submission, the schedule began later."""
    stored = [run.due for run in world.ledger.values() if run.job == name]
    key = f"standing/{name}"
    return min(stored, default=storage.decode(key, world.stored[key]).next_slot)


def calm_down(world):
    """Once the faults stop, all work must finish and every service must be whole."""
    world.faulty, world.calm = False, True
    world.run_for(45_000)
    for host in world.mesos.agents:
        world.command(lambda s, host=host: eligibility.make_eligible(s, host))
    s = world.core.state
    for job in list(s.jobs.values()):
        # Without a list of agents, a run that is too big waits until someone withdraws it.
        too_big = world.mesos.closed and job.spec.message.mem == 1e6
        if too_big or job.name in PERIODS or job.spec.type is JobType.SYSBATCH:
            world.command(lambda s, name=job.name: submission.set_disabled(s, name, True))
    world.run_for(420_000)
    look(s)
    assert not s.rolling, "a rollout never ended"
    live = Counter(task.job for task in world.mesos.live_tasks())
    assert {task.id for task in world.mesos.live_tasks()} <= set(s.runs), "a stray task lives on"
    for job in s.jobs.values():
        message = job.spec.message
        doomed = "fail" in message.command or message.health_check.command == "false"
        if not job.spec.type.kept_alive:
            assert not job.runs, f"{job.name} still has {list(job.runs.values())}"
        elif job.enabled and message.mem < 1e6 and not doomed:
            agents = [
                each
                for each in world.mesos.agents.values()
                if job.spec.shape.admits(each.attributes)
            ]
            wanted = len(agents) if message.type == "system" else message.instances
            wanted = (
                1 if message.type == "service" and not message.HasField("instances") else wanted
            )
            assert len(job.runs) == wanted, f"{job.name} has {len(job.runs)} of {wanted}"
            if not job.update_stopped:
                assert all(run.phase is Phase.RUNNING for run in job.runs.values())
                assert not any(map(job.outdated, job.runs.values())), f"{job.name} is outdated"
                assert live[job.name] == wanted


def everything_can_be_freed(world):
    world.promises.clear()
    world.command(lambda s: submission.delete(s, list(s.jobs)))
    world.mesos.deaf_until = world.time + 1_000  # The first kills are lost.
    world.run_for(40_000)
    s = world.core.state
    assert not world.mesos.live_tasks(), "tasks outlive their jobs"
    assert not (s.runs or s.on_agent or s.kills or s.queue), "runs outlive their jobs"
    assert not (s.history or s.slots.times)
    assert world.mesos.suppressed == world.policy.revive_for_new_jobs
    assert list(world.stored) == ["framework/"]
