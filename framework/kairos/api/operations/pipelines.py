"""A pipeline's grid, and backfills."""

import re
from functools import partial
from itertools import compress, islice

from kairos.api.messages import api, maybe
from kairos.core.commands.run_commands import CancelBackfill, StartBackfill
from kairos.core.queries.grid import Grid
from kairos.core.state.job_table import Job
from kairos.core.state.tables import View
from kairos.core.teams.callers import Caller
from kairos.core.triggers import backfills, slots
from kairos.model.context import format_slot
from kairos.model.errors import Invalid
from kairos.model.pipeline_records import Backfill
from kairos.model.slots import parse_span
from kairos.model.time.schedule import parse_schedule
from kairos.model.time.times import END_OF_TIME
from kairos.model.time.zones import offset_at
from kairos.report.turns import collect
from kairos.runtime.runtime import Runtime

from . import arguments, views
from .catalog import Catalog

_MAX_CELLS = 10_000  # On one page.
_PLANNED_STEPS = 20
_TOKEN = re.compile(r"(\d{1,18})\.(\d{1,18})", re.ASCII)


class Pipelines:
    def __init__(self, runtime: Runtime, catalog: Catalog) -> None:
        self._runtime, self._find = runtime, catalog.find

    async def get_grid(self, request: api.GetGridRequest, caller: Caller) -> api.Grid:
        s = self._runtime.view()
        job = self._find(s, request.name)
        if job.spec.type.kept_alive:
            raise Invalid(f"'{job.name}' is a {job.spec.type} job, which has no slots", "name")
        zone = slots.zone(s, job)
        first = parse_span(request.first, zone, "first").first if request.first else 0
        last = parse_span(request.last, zone, "last").last if request.last else END_OF_TIME
        if first > last:
            raise Invalid("The range is reversed: its start is after its end.")
        before = (last + 1, 0)
        if request.page_token:
            if not (token := _TOKEN.fullmatch(request.page_token)):
                raise Invalid("is not one that this method gave", "pageToken")
            before = min(before, (int(token[1]), int(token[2])))
        grid = Grid(s, job)
        size = min(arguments.page_size(request.page_size), _MAX_CELLS // len(grid.steps))
        rows = list(islice(grid.rows(first, before), size + 1))
        readable = [caller.reads(s.jobs[name].spec.team) for name in grid.steps]
        specs = [s.jobs[name].spec for name in compress(grid.steps, readable)]
        backfill = s.of(backfills.Backfills).rows.get(job.name)
        return api.Grid(
            steps=[each.name for each in specs],
            teams=[each.team for each in specs],
            types=[each.type for each in specs],
            rows=[
                api.GridRow(
                    slot=row.text,
                    custom=bool(row.variant),
                    cells=[
                        api.GridCell(state=state, run_id=run_id, detail=detail)
                        for state, run_id, detail in compress(grid.squares(row), readable)
                    ],
                )
                for row in rows[:size]
            ],
            next_page_token="{}.{}".format(*rows[size - 1].key) if len(rows) > size else "",
            truncated=grid.truncated,
            backfill=maybe(_shown(s, backfill) if backfill else None),
        )

    async def start_backfill(
        self, request: api.StartBackfillRequest, caller: Caller
    ) -> api.Backfill:
        s = self._runtime.view()
        command = StartBackfill(
            caller,
            self._find(s, request.name).name,
            arguments.required(request.first, "first"),
            arguments.required(request.last, "last"),
            request.parallel or 1,
            request.all,
        )
        if not request.dry_run:
            return await self._runtime.reply(command, _shown)
        planned = command.plan(s)
        reply = _shown(s, planned)
        steps = backfills.steps_of(s, s.jobs[planned.job])
        reply.plan = await collect(
            map(partial(self._plan, caller, planned, steps), backfills.remaining(planned))
        )
        reply.left_out = planned.total - len(reply.plan)
        return reply

    async def get_backfill(self, request: api.JobRequest, caller: Caller) -> api.Backfill:
        s = self._runtime.view()
        return _shown(s, backfills.latest(s, self._find(s, request.name)))

    async def cancel_backfill(self, request: api.JobRequest, caller: Caller) -> api.Backfill:
        name = self._find(self._runtime.view(), request.name).name
        return await self._runtime.reply(CancelBackfill(caller, name), _shown)

    def _plan(
        self, caller: Caller, backfill: Backfill, steps: list[Job], slot: int
    ) -> api.PlannedSlot | None:
        context, needed = backfills.work_for(self._runtime.view(), backfill, slot, steps)
        first = list(islice(needed, _PLANNED_STEPS))
        names = [step.name for step in first if caller.reads(step.spec.team)]
        return api.PlannedSlot(slot=context.text, steps=names) if first else None


def _shown(_: View, backfill: Backfill) -> api.Backfill:
    zone = parse_schedule(backfill.schedule, backfill.zone).zone

    def text(slot: int) -> str:
        return format_slot(slot, offset_at(zone, slot))

    return api.Backfill(
        job=backfill.job,
        id=backfill.serial,
        phase=backfill.phase,
        first=text(backfill.first),
        last=text(backfill.last),
        parallel=backfill.parallel,
        all=backfill.everything,
        total=backfill.total,
        succeeded=backfill.succeeded,
        failed=backfill.failed,
        left_out=backfill.left_out,
        under_way=list(map(text, backfill.under_way)),
        failed_slots=list(map(text, backfill.failed_slots)),
        began=views.time(backfill.began),
        ended=views.time(backfill.ended),
        message=backfill.message,
    )
