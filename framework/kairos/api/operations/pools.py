"""Limits or pauses batch work."""

from kairos.api.messages import api, given
from kairos.core.commands.pool_commands import DeletePool, PauseCluster, ResumeCluster, SetPool
from kairos.core.runs import pool_table
from kairos.core.runs.pool_table import Gated, Pauses, Places
from kairos.core.state.tables import View
from kairos.core.teams.callers import Caller
from kairos.model.errors import Invalid
from kairos.model.jobs.readers import identifier
from kairos.runtime.runtime import Runtime

from . import arguments, views


class Pools:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def set_pool(self, request: api.SetPoolRequest, caller: Caller) -> api.Pool:
        name = arguments.parsed(identifier, arguments.required(request.name, "name"), "name")
        if (size := given(request.size)) is None:
            raise Invalid("is required", "size")
        if size < 0:
            raise Invalid("must not be negative", "size")
        return await self._runtime.reply(SetPool(caller, name, size), lambda s, _: _pool(s, name))

    async def list_pools(self, _: api.ListPoolsRequest, caller: Caller) -> api.ListPoolsResponse:
        s = self._runtime.view()
        names = sorted(s.of(pool_table.Pools).rows)
        return api.ListPoolsResponse(pools=[_pool(s, name) for name in names])

    async def delete_pool(self, request: api.DeletePoolRequest, caller: Caller) -> api.Pool:
        name = arguments.required(request.name, "name")
        return await self._runtime.reply(DeletePool(caller, name), lambda s, _: _pool(s, name))

    async def pause_cluster(self, request: api.PauseClusterRequest, caller: Caller) -> api.Pause:
        duration = arguments.duration(request.duration, "duration", 0)
        if request.duration and not duration:
            raise Invalid("must be above 0. Leave it out to pause until resumed", "duration")
        return await self._runtime.reply(PauseCluster(caller, duration), lambda s, _: pause(s))

    async def resume_cluster(self, _: api.ResumeClusterRequest, caller: Caller) -> api.Pause:
        return await self._runtime.reply(ResumeCluster(caller), lambda s, _: pause(s))


def pause(s: View) -> api.Pause:
    if (current := s.of(Pauses).current) is None:
        return api.Pause()
    since, until, gated = views.time(current.since), views.time(current.until), s.of(Gated)
    waiting = len(gated) + len({run.id for run in gated.recalled})
    return api.Pause(paused=True, since=since, until=until, waiting=waiting)


def _pool(s: View, name: str) -> api.Pool:
    return api.Pool(
        name=name,
        size=s.of(pool_table.Pools).size(name),
        used=len(s.of(Places).taken.get(name, ())),
        waiting=s.of(Gated).count_for(name),
    )
