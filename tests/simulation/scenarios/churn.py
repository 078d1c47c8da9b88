"""Jobs of every type, while an operator does anything at all. Then a calm, and a clear-out."""

from collections import Counter
from dataclasses import replace

from google.protobuf.json_format import MessageToDict

from kairos.core.settings import Settings
from kairos.model.errors import Refused
from kairos.model.resources import NodeSize, Size
from kairos.model.time.times import format_time
from tests.simulation.checks import accounts, safety, watch_always
from tests.simulation.clock import EPOCH
from tests.simulation.mesos import FOR_EVER, Agent

BRISK = Settings(
    failure_retry=3_000,
    reconciliation_interval=60_000,
    unreachable_grace=20_000,
    unsatisfiable_grace=15_000,
    kill_timeout=120_000,
    rest_after_failures=2,
    rest_duration=20_000,
)
NODES = (NodeSize("big", Size.of(16, 8192, 9000), 2.0, {"rack": "r1"}),)
SETTINGS = [
    BRISK,
    replace(BRISK, history_per_job=4, history_total=30),
    replace(BRISK, node_sizes=NODES, max_nodes=3, max_price=1.0),
    replace(BRISK, revive_for_new_jobs=False, decline_duration=5_000),
    replace(BRISK, min_revive_interval=0),
    replace(BRISK, unreachable_grace=300_000, reconciliation_interval=600_000),
]
FIRST_SLOT = EPOCH + 2_000
PERIODS = {"quick": 7, "slow": 11, "failing": 13, "root": 17, "huge": 29}
CHILDREN = {"left": ["root"], "right": ["root"], "join": ["left", "right"]}
CHANGING = ["web", "daemon", "sweep", "once", "after", "told", "shifting"]
OVERLAPS = ["queue", "skip", "replace", "allow"]
TOO_BIG = 1e6
OUTLIVE_JOBS = {"framework", "audit", "deleted", "pool", "pause"}  # Kinds of stored record.


def play(world, seconds=60, but=()):
    random = world.random
    agents = [Agent.of(f"a{n}", 8, rack=f"r{n % 2}") for n in range(4)]
    world.begin(random.choice(SETTINGS), agents, but)
    world.mesos.loses_launches = True
    steady = _steady_jobs(random)
    watch_always(world)
    alone = {job["name"] for job in steady if job.get("overlap") != "allow"}
    world.watch(safety.NoOverlap(world, alone))
    world.call("SetPool", name="pool", size=2)
    world.submit(*steady)
    promised = []
    while world.time < seconds * 1000:
        world.run_for(random.randrange(1_500))
        if random.random() < 0.1:
            accounts.answers_match_the_store(world)
        _operate(world, promised)

    last = _calm_down(world)
    assert {job.name for job in _jobs(world)} >= set(promised), "an acknowledged job was lost"
    if world.settings.history_per_job >= 100:  # A short one can drop a run before it is stored.
        for name, period in PERIODS.items():
            safety.every_slot_has_one_outcome(world, name, FIRST_SLOT, period * 1000, last)
        for job in steady:
            safety.no_attempt_ran_twice(world, job["name"])
            safety.results_are_true(world, job["name"])
    _everything_can_be_freed(world)


def _steady_jobs(random):
    def scheduled(name, command, **more):
        schedule = f"R/{format_time(FIRST_SLOT)}/PT{PERIODS[name]}S"
        return {"name": name, "command": command, "cpus": 1, "schedule": schedule, **more}

    return [
        scheduled("quick", "0.2 ok", jitter=random.choice(["0s", "3s"])),
        scheduled("slow", "25 ok", overlap=random.choice(OVERLAPS)),
        scheduled("failing", "1 fail", retries=1, epsilon="PT5S"),
        scheduled("root", "1 ok", highPriority=True),
        scheduled("huge", "1 ok", cpus=100),
        *({"name": name, "command": "2 ok", "parents": up} for name, up in CHILDREN.items()),
    ]


def _changing_job(random):
    """These are edited, deleted and created again at random."""
    command = random.choice([FOR_EVER, FOR_EVER, "999999 ok", "3 fail"])
    common = {"cpus": 1, "mem": random.choice([64, 128, 128, TOO_BIG])}
    common["priority"] = random.choice([0, 0, 9])
    common["disabled"] = random.random() < 0.1
    rules = random.choice([[], [["hostname", "UNIQUE"]], [["rack", "GROUP_BY", "2"]]])
    on_rack = random.choice([[], [["rack", "EQUALS", "r1"]]])
    service = {"type": "service", "instances": random.randrange(4), "constraints": rules}
    service["healthCheck"] = random.choice([None, None, {"command": "true"}, {"command": "false"}])
    service["ports"] = random.choice([[], [0]])
    kept = {"command": command, "update": {"timeout": "1m"}}
    overlap = random.choice(OVERLAPS)
    batch = {"pools": random.choice([[], ["pool"]]), "overlap": overlap}
    batch["alert"] = random.choice([None, {"succeedWithin": "9s", "slowerThan": "2x"}])
    shards = {"instances": random.choice([None, None, 3])}
    follows = {"parents": random.choice([["once"], ["sweep"], ["told"], ["once", "sweep"]])}
    sweep = {"type": "sysbatch", "schedule": "R//PT20S", "constraints": on_rack, **batch}
    job = common | random.choice(
        [
            {"name": "web", **kept, **service},
            {"name": "daemon", **kept, "type": "system", "constraints": on_rack},
            {"name": "sweep", "command": random.choice(["4 ok", "1 fail"]), **sweep},
            {
                "name": "once",
                "command": random.choice(["9 ok", "30 ok", "1 fail"]),
                **batch,
                **shards,
            },
            {"name": "after", "command": "1 ok", **follows, **shards},
            {"name": "told", "command": "6 ok", "async": True, **batch},
        ]
    )
    return job | {"name": "shifting"} if random.random() < 0.15 else job  # It changes its type.


def _operate(world, promised):
    """The operator does not wait for an answer, so requests overlap each other and the faults."""
    random = world.random
    name, changing = random.choice([*CHANGING, "slow"]), random.choice(CHANGING)
    host, far = random.choice(list(world.mesos.agents)), random.random() < 0.5
    fresh = {"name": f"kept{world.time}", "command": "1 ok", "schedule": "R0//P1D"}
    past = {"first": format_time(world.wall - 90_000), "last": format_time(world.wall - 1_000)}
    pipeline = random.choice(["sweep", "after"])
    told = [run.id for run in world.runs_of("told")] or ["none"]
    method, fields = random.choice(
        [
            *[("SubmitJobs", {"jobs": [{"job": _changing_job(random)}]})] * 9,
            ("SubmitJobs", {"jobs": [{"job": fresh}]}),
            ("RunJob", {"name": random.choice(["once", "left", "told"])}),
            ("RunJob", {"name": changing, "arguments": "own", "noChildren": far}),
            ("MarkSuccess", {"name": changing}),
            ("StartBackfill", {"name": pipeline, "parallel": 2, "all": far, **past}),
            random.choice([("CancelBackfill", {"name": pipeline}), ("GetGrid", {"name": name})]),
            ("RevertJob", {"name": changing}),
            ("KillJob", {"name": name}),
            ("DeleteJob", {"name": changing}),
            ("DisableJob" if far else "EnableJob", {"name": changing}),
            ("ReportResult", {"runId": random.choice(told), "status": int(far)}),
            ("RestartJob", {"name": name, "reschedule": far, "timeout": "30s"}),
            random.choice(
                [
                    ("SetPool", {"name": "pool", "size": random.randrange(3)}),
                    ("PauseCluster", {"duration": "8s"}),
                ]
            ),
            ("CancelRollout", {"name": name}),
            ("SetEligibility", {"hostname": host, "eligible": False}),
            ("DrainAgent", {"hostname": host, "deadline": "5s"}),
            *[("SetEligibility", {"hostname": host, "eligible": True})] * 2,
            (random.choice(["GetCluster", "GetWishlist"]), {}),
        ]
    )

    def on_reply(reply):
        if isinstance(reply, Refused):
            return
        if fields == {"jobs": [{"job": fresh}]}:
            promised.append(fresh["name"])
        elif method == "GetCluster":
            n = reply.agents
            assert n.registered == n.available + n.occupied + n.assigned + n.disabled

    world.ask(method, on_reply, **fields)


def _jobs(world):
    return world.call("ListJobs", omitTotals=True).jobs


def _calm_down(world):
    """Once the faults stop, all work must finish and every service must be whole."""
    world.calm()
    world.run_for(world.disturbed - world.time + 5_000)
    for host in world.mesos.agents:
        world.call("SetEligibility", hostname=host, eligible=True)
    world.call("SetPool", name="pool", size=2)
    last = world.wall - 5_000  # Less the longest jitter.
    details = [world.call("GetJob", name=job.name) for job in _jobs(world)]
    wanted = {}
    for job, summary, service in ((each.job, each.summary, each.service) for each in details):
        too_big = job.mem == TOO_BIG
        doomed = "fail" in job.command or job.health_check.command == "false"
        if job.type in ("service", "system") and not (summary.disabled or too_big or doomed):
            racks = [each.value for each in job.constraints if each.operator == "EQUALS"]
            instances = job.instances if job.HasField("instances") else 1
            wanted[job.name] = instances if job.type == "service" else 2 if racks else 4
            if "cancelled" in service.message:  # The version before it may suit other agents.
                world.submit(MessageToDict(job))
        elif too_big or job.type or job.name in PERIODS:
            world.call("DisableJob", name=job.name)

    def settled():
        stored = Counter(run.job for run in world.unended.values())
        live = Counter(task.job for task in world.mesos.live_tasks())
        return stored == live == Counter(wanted)

    def complaint():
        return f"{wanted} are wanted, and there are {list(world.unended.values())}"

    def nothing_rolls():
        rollouts = (world.call("GetJob", name=name).rollout for name in wanted)
        return not any(each and each.phase == "running" for each in rollouts)

    world.wait_for(lambda: settled() and nothing_rolls(), 420_000, complaint)
    return last


def _everything_can_be_freed(world):
    world.mesos.deaf_until = world.time + 1_000  # The first kills are lost.
    world.submit({"name": "last", "command": "1 ok", "schedule": "R0//P1D"}, prune=True)
    world.call("DeleteJob", name="last")
    world.wait_for(lambda: not world.mesos.live_tasks(), 40_000, "tasks outlive their jobs")
    world.wait_for(lambda: not world.unended, 40_000, "runs outlive their jobs")
    idle = world.settings.revive_for_new_jobs
    world.wait_for(lambda: world.mesos.suppressed == idle, 10_000, "an idle Kairos takes offers")
    assert not world.call("ListRuns").runs, "history outlives its jobs"
    left = [key for key in world.stored if key.partition("/")[0] not in OUTLIVE_JOBS]
    assert not left, f"{left} are left in the store"
