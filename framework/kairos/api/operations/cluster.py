"""The cluster as a whole, and the questions that need no job."""

import time
from collections import Counter
from operator import attrgetter

import kairos
from kairos.api.messages import api
from kairos.core.placement.holds import Hold, Holds
from kairos.core.placement.revives import Revives
from kairos.core.placement.spares import Spares
from kairos.core.ports.output import Count
from kairos.core.queries import status
from kairos.core.queries.wishlist import wishlist
from kairos.core.state.tables import View
from kairos.core.teams.callers import Caller, Right
from kairos.core.teams.deleted_jobs import team_of
from kairos.core.triggers import schedules
from kairos.model.job_status import JobStatus
from kairos.model.jobs.spec import Spec
from kairos.model.node_sizes import ANY_DISK
from kairos.model.resources import NodeSize, Size
from kairos.model.run import Phase
from kairos.model.time.schedule import read_schedule
from kairos.model.time.times import parse_time
from kairos.report.disk import Disk
from kairos.report.turns import in_slices
from kairos.runtime.runtime import Runtime
from kairos.v1 import job_pb2

from . import arguments, pools, views
from .catalog import Catalog, Filter
from .timeline import Timeline


class Cluster:
    def __init__(
        self, runtime: Runtime, catalog: Catalog, timeline: Timeline, hostname: str, disk: Disk
    ) -> None:
        self._hostname, self._disk = hostname, disk
        self._runtime, self._catalog, self._timeline = runtime, catalog, timeline

    async def get_cluster(self, _: api.GetClusterRequest, caller: Caller) -> api.Cluster:
        teams = caller.teams(Right.READ)
        activities = await self._catalog.tally(Filter(teams=teams))
        used, phases = Size(), Counter[Phase]()
        async for runs in in_slices(list(self._runtime.view().runs.values()), 5_000):
            if teams is not None:
                s = self._runtime.view()
                runs = [run for run in runs if team_of(s, run.job) in teams]
            phases.update(map(attrgetter("phase"), runs))
            sizes = Counter(run.size for run in runs if run.launched and not run.ended)
            used = used.plus(_sum(sizes))
        s = self._runtime.view()
        census = status.census(s)
        totals = {size: len(agents) for size, agents in s.agents.by_total.items() if size}
        holds = [
            hold for hold in s.of(Holds).by_agent.values() if caller.reads(team_of(s, hold.run.job))
        ]
        pause = pools.pause(s)
        if pause.paused and teams is not None:
            pause.waiting = phases[Phase.GATED]
        return api.Cluster(
            version=kairos.__version__,
            now=views.time(s.now),
            leader=self._hostname,
            connected=s.link.subscribed,
            trouble=self._runtime.health().reason,
            master=s.link.master,
            framework_id=s.framework.id,
            agents=api.AgentCounts(
                registered=len(s.agents), **{use.value: n for use, n in census.items()}
            ),
            total=views.resources(_sum(Counter(totals))),
            used=views.resources(used),
            jobs=sum(activities.values()),
            jobs_by_activity=activities,
            runs_by_phase={each.value: phases[each] for each in Phase if each is not Phase.ENDED},
            inventory_closed=s.agents.closed,
            not_imported=(teams is None and s.framework.not_imported) or {},
            suppressed=s.of(Revives).suppressed,
            revive_requested=s.of(Revives).requested,
            next_revive_allowed=views.time(
                s.of(Revives).allowed if s.of(Revives).allowed > s.now else 0
            ),
            pause=pause,
            low_disk=self._disk.warning,
            no_notification_channel=not s.settings.notifies,
            spare_agents=[
                kept.offers[0].hostname for kept in s.of(Spares).kept.values() if teams is None
            ],
            holds=[_hold(s, hold) for hold in holds[:100]],
            hold_count=len(holds),
            counters={count.value: self._timeline.totals[count] for count in Count},
        )

    async def get_wishlist(self, _: api.GetWishlistRequest, caller: Caller) -> api.Wishlist:
        s = self._runtime.view()
        wishes, runs, unhelped = wishlist(s)
        return api.Wishlist(
            wishes=[
                api.Wish(name=node.name, nodes=n, size=_resources(node), price=node.price)
                for node, n in wishes
            ],
            price=round(sum((node.price * n for node, n in wishes), 0.0), 9),
            runs=runs,
            unhelped=unhelped,
            configured=bool(s.settings.node_sizes),
        )

    async def preview_schedule(
        self, request: api.PreviewScheduleRequest, caller: Caller
    ) -> api.PreviewScheduleResponse:
        count = arguments.bounded(request.count, "count", 5, 1_000)
        schedule = read_schedule(arguments.required(request.schedule, "schedule"), request.zone)
        after = time.time_ns() // 1_000_000
        if request.after:
            after = arguments.parsed(parse_time, request.after, "after")
        times: list[str] = []
        spec = Spec.of(job_pb2.Job(schedule=request.schedule, schedule_time_zone=request.zone))
        past = JobStatus("", 0, last_slot=after)
        schedules.begin(self._runtime.policy, after, spec, past)
        slot = past.next_slot
        async for turn in in_slices(range(count), 50):
            for _ in turn:
                if slot is not None and len(times) != schedule.repeats:
                    times.append(views.time(slot))
                    slot = schedule.after(slot, after)
        return api.PreviewScheduleResponse(times=times)


def _hold(s: View, hold: Hold) -> api.Hold:
    agent = s.agents.get(hold.agent_id)
    hostname = agent.hostname if agent else ""
    return api.Hold(run_id=hold.run.id, job=hold.run.job, agent_id=hold.agent_id, hostname=hostname)


def _resources(node: NodeSize) -> api.Resources:
    return views.resources(node.size._replace(disk=0) if node.size.disk == ANY_DISK else node.size)


def _sum(sizes: Counter[tuple[int, int, int, int]]) -> Size:
    return Size(*(sum(size[i] * n for size, n in sizes.items()) for i in range(len(Size._fields))))
