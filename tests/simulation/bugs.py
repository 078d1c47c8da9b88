"""Bugs to plant in Kairos, each with the scenario that must catch it and the complaint expected.

A check that no bug can make fail proves nothing, so every check has one here.
"""

from contextlib import suppress
from typing import NamedTuple
from unittest import mock

from msgspec.structs import replace

from kairos.core.agents import eligibility
from kairos.core.placement import filling, holds, revives, spares, spread, turns
from kairos.core.ports.events import TaskState
from kairos.core.queries import status
from kairos.core.runs import kills, reconciliation, retries, task_status
from kairos.core.runs.pool_table import Gated, Pauses, Pools
from kairos.core.services import batches, moves, reconciler, rollouts, scaling
from kairos.core.services.desired import Desires, RolloutPhase
from kairos.core.services.instances import Service
from kairos.core.state import run_table
from kairos.core.state.cell_table import CellTable
from kairos.core.triggers import backfills, dependencies, joins, schedules
from kairos.model.jobs.fields import UpdateOrder
from kairos.model.jobs.spec import Shape
from kairos.model.run import Outcome
from kairos.model.time.times import END_OF_TIME
from kairos.runtime.term import Term
from kairos.store.base import Deposed
from tests.simulation.process import Store


class Bug(NamedTuple):
    plant: object  # Takes pytest's `monkeypatch`.
    scenario: str
    complaint: str


BUGS = {}


def caught(scenario, complaint):
    return lambda plant: BUGS.setdefault(plant.__name__, Bug(plant, scenario, complaint))


def nothing(*_, **__):
    return None


def wrap(patch, owner, name, wrapper):
    """`wrapper` gets the real function before its arguments."""
    real = getattr(owner, name)
    patch.setattr(owner, name, lambda *given, **named: wrapper(real, *given, **named))


# The runtime


@caught("churn", "before it was stored")
def calls_leave_before_the_commit(patch):
    def hasty(advance, term):
        wait, take = advance(term), term.core.take

        def take_and_send():
            output = take()
            term._driver.send(output.calls)
            output.calls.clear()
            return output

        vars(term.core).setdefault("take", take_and_send)
        return wait

    wrap(patch, Term, "_advance", hasty)


@caught("churn", "acknowledged")
def replies_leave_before_the_commit(patch):
    def hasty(step_soon, term):
        for waiting in term._waiting:
            waiting.done() or waiting.set_result(None)
        step_soon(term)

    wrap(patch, Term, "_step_soon", hasty)


@caught("churn", "a former leader subscribed")
def a_former_leader_is_not_fenced(patch):
    async def unfenced(commit, store, changes):
        with suppress(Deposed):
            await commit(store, changes)

    wrap(patch, Store, "commit", unfenced)


# Offers and placement


@caught("queue", "too close")
def the_revive_interval_is_ignored(patch):
    patch.setattr(
        revives, "start_interval", lambda s: setattr(s.of(revives.Revives), "in_flight", False)
    )


@caught("queue", "no revive is coming")
def new_work_asks_for_no_revive(patch):
    def forgetful(decide, s, **options):
        pace = s.of(revives.Revives)
        pace.requested, pace.repeat_at = pace.forced, s.now + 10**9
        decide(s, **options)

    wrap(patch, revives, "decide", forgetful)


@caught("queue", "kept too long")
def a_spare_offer_is_kept_for_ever(patch):
    patch.setattr(spares, "next_release", nothing)


@caught("queue", "too many offers are kept")
def the_neighbours_are_forgotten(patch):
    patch.setattr(spares, "_share", lambda s: 1)


@caught("edits", "a busy Kairos kept no offer")
def kairos_is_never_busy_when_it_registers(patch):
    patch.setattr(revives, "_is_busy", lambda s: False)


@caught("edits", "an idle Kairos kept")
def kairos_is_always_busy_when_it_registers(patch):
    patch.setattr(revives, "_is_busy", lambda s: True)


@caught("queue", "launched ahead of")
def priority_is_reversed(patch):
    def reverse(level_of, job, run):
        level = level_of(job, run)
        return level._replace(demotion=-level.demotion)

    wrap(patch, turns, "level_of", reverse)


@caught("queue", "took the turn of")
def nobody_takes_turns(patch):
    wrap(patch, turns.Turns, "remove", lambda remove, queue, run, **_: remove(queue, run))


@caught("holds", "the large run starves")
def nothing_is_ever_held(patch):
    patch.setattr(holds, "defend", nothing)


@caught("holds", "keeps short runs off")
def no_run_fills_in(patch):
    patch.setattr(holds, "lets_in", nothing)


@caught("holds", "too many agents are held")
def any_number_of_agents_is_held(patch):
    patch.setattr(holds, "_most_holds", lambda s: 100)


@caught("crowd", "took the room of")
def one_stuck_service_ends_all_waiting(patch):
    def impatient(stops_at, own, room, rank):
        return not own._given_up and stops_at(own, room, rank)

    wrap(patch, filling.Filling, "_stops_at", impatient)


@caught("crowd", "doubled up")
def services_behind_a_stuck_one_double_up(patch):
    patch.setattr(filling.Filling, "_stuck", lambda own: list(own.deferred))


@caught("crowd", "took the room of")
def a_held_agent_ignores_priority(patch):
    patch.setattr(filling, "groupby", lambda lines, _: [(None, lines)])


@caught("crowd", "doubled up on a0")
def a_held_agent_ignores_spreading(patch):
    def unevenly(fill_in, *given):
        with mock.patch.object(filling, "_spreads_evenly", nothing):
            fill_in(*given)

    wrap(patch, filling.Filling, "_fill_in", unevenly)


@caught("queue", "overfills")
def pools_have_no_limit(patch):
    patch.setattr(Pools, "free", lambda *_: 1)


@caught("queue", "waits at an open gate")
def a_larger_pool_lets_nobody_in(patch):
    patch.setattr(Gated, "stir", nothing)


@caught("queue", "during a pause")
def a_pause_leaves_the_queue_alone(patch):
    patch.setattr(Pauses, "recall", nothing)


@caught("queue", "breaks the constraint")
def spread_constraints_are_ignored(patch):
    patch.setattr(spread, "allows", lambda *_: True)


@caught("queue", "breaks a constraint")
def fixed_constraints_are_ignored(patch):
    patch.setattr(Shape, "admits", lambda *_: True)


# Runs


@caught("churn", "are wanted|outlive")
def kills_are_not_repeated(patch):
    def once(begin, s, task_id, agent_id):
        begin(s, task_id, agent_id)
        kills._repeat.cancel(s, task_id)

    wrap(patch, kills, "begin", once)


@caught("churn", "lost or doubled a slot")
def missed_slots_leave_no_record(patch):
    patch.setattr(schedules, "_miss", nothing)


@caught("edits", "before its first slot")
def a_job_with_no_slots_left_takes_a_schedule_as_a_new_job_does(patch):
    def as_new(carry_on, settings, now, spec, status):
        spent = status.next_slot is None or status.used_up
        (schedules.begin if spent else carry_on)(settings, now, spec, status)

    wrap(patch, schedules, "carry_on", as_new)


@caught("edits", "no slot followed")
def an_edit_to_run_once_now_waits(patch):
    def never_now(settings, now, spec, status):
        status.anchor = status.last_slot or now
        status.next_slot = spec.schedule.after(now, status.anchor)

    patch.setattr(schedules, "carry_on", never_now)


@caught("churn", "runs beside|twice|never started")
def an_unreachable_task_is_taken_as_never_started(patch):
    patch.setattr(task_status, "_may_be_alive", nothing)
    patch.setitem(task_status._OUTCOMES, TaskState.UNREACHABLE, Outcome.DROPPED)


@caught("churn", "is still unreachable")
def nobody_asks_about_a_task_whose_agent_is_back(patch):
    patch.setattr(reconciliation, "watch_silent", nothing)


@caught("churn", "but rebuilt")
def an_ended_task_keeps_its_room(patch):
    patch.setattr(run_table, "unfile", nothing)


@caught("queue", "was failed, and then came None")
def failures_are_not_retried(patch):
    wrap(patch, retries, "retry", lambda retry, *given: given[-1] != "failed" and retry(*given))


# Pipelines


@caught("pipelines", "the grid shows")
def a_killed_rerun_forgets_earlier_results(patch):
    patch.setattr(dependencies, "expect_no_more", nothing)


@caught("pipelines", "did not follow its parents")
def children_are_never_triggered(patch):
    patch.setattr(dependencies, "on_success", nothing)


@caught("pipelines", "ran without its parents|ran twice")
def joins_ignore_their_ancestor(patch):
    def any_success_will_do(s, child, cell):
        parents = (s.jobs[name] for name in child.spec.parents)
        ever = (s.of(CellTable).of(job).until(END_OF_TIME) for job in parents)
        return [cell] if all(any(it.outcome == "succeeded" for it in each) for each in ever) else []

    patch.setattr(joins, "_join_family", any_success_will_do)


@caught("pipelines", "the child ran for")
def a_join_of_strangers_keeps_their_successes(patch):
    patch.setattr(joins.Successes, "drop", nothing)


@caught("pipelines", r"y is out of step: it ran for \[\d")
def peers_pair_their_parents_each_alone(patch):
    patch.setattr(joins, "_rivals", nothing)


@caught("pipelines", r"y is out of step: it ran for \[\]")
def a_job_waits_for_its_peers_for_ever(patch):
    wrap(patch, joins.Successes, "put", lambda put, own, it: put(own, replace(it, held=False)))


@caught("pipelines", "ran twice|without its parents")
def a_rerun_joins_with_old_results(patch):
    def only_the_job(expect, s, job, context, sources, whole):
        s.of(CellTable).keep(job)
        s.of(CellTable).open(job, context, sources)

    wrap(patch, dependencies, "expect", only_the_job)


@caught("pipelines", "was not asked to")
def a_backfill_repeats_what_has_succeeded(patch):
    def everything(work_for, s, backfill, *rest):
        return work_for(s, replace(backfill, everything=True), *rest)

    wrap(patch, backfills, "work_for", everything)


@caught("pipelines", "too many slots at once")
def a_backfill_starts_every_slot_at_once(patch):
    wrap(patch, backfills, "start", lambda start, s, plan: start(s, replace(plan, parallel=99)))


@caught("holds", "a backfill delays live work")
def a_backfill_ranks_as_live_work(patch):
    wrap(patch, turns, "level_of", lambda real, *given: real(*given)._replace(backfill=False))


# Services


@caught("services", "never settled .drained: ..a")
def drains_do_nothing(patch):
    patch.setattr(eligibility, "advance_drain", nothing)
    patch.setattr(moves, "must_leave", nothing)


@caught("services", "tasks up")
def a_batch_takes_every_task(patch):
    patch.setattr(moves, "batch_size", lambda *_: 100)


@caught("services", "tasks up")
def tasks_that_are_down_already_are_not_counted(patch):
    patch.setattr(moves, "allowance", lambda *_: 100)


@caught("services", "tasks up")
def start_first_stops_first(patch):
    patch.setattr(moves, "order", lambda *_: UpdateOrder.STOP_FIRST)


@caught("services", "had proved itself")
def min_healthy_is_ignored(patch):
    patch.setattr(Service, "steady", lambda own, each: own.job.serves(own.newest[each]))


@caught("services", "killed too soon")
def stop_delay_is_ignored(patch):
    patch.setattr(kills, "_stop_delay", lambda *_: 0)


@caught("services", "never settled")
def replacements_get_the_version_that_failed(patch):
    patch.setattr(moves, "version_for", lambda service, *_: service.job.version)


@caught("services", "is untrue|a bad version ended")
def a_failed_rollout_is_called_done(patch):
    wrap(
        patch, rollouts, "finish", lambda real, s, own, _, why: real(s, own, RolloutPhase.DONE, why)
    )


@caught("services", "broken|broke a constraint")
def group_by_is_ignored_for_services(patch):
    patch.setattr(spread, "_fewest", lambda *_: 100)


@caught("services", "it is stable, and never ran")
def every_update_that_is_done_makes_its_version_stable(patch):
    def credulous(succeed, s, service):
        succeed(s, service)
        s.of(Desires).edit(service.desired).stable = service.job.version

    wrap(patch, rollouts, "succeed", credulous)


@caught("services", "a false cure")
def an_update_is_done_once_its_runs_are_queued(patch):
    patch.setattr(batches, "_is_down", nothing)


# System jobs


@caught("services", "needless tasks|daemon.* never ended")
def a_system_job_returns_to_the_agents_that_its_update_is_leaving(patch):
    patch.setattr(scaling, "_is_being_left", nothing)


@caught("services", "the system job never settled")
def the_end_of_a_rollout_brings_a_system_job_to_no_new_agent(patch):
    patch.setattr(rollouts, "scaling", mock.Mock())


@caught("services", "the system job never settled")
def a_system_job_ignores_agents_that_come_back(patch):
    wrap(patch, reconciler, "on_agents", lambda on_agents, s, _: on_agents(s, []))


@caught("services", "stopped for a version that fits nowhere")
def an_update_does_not_wait_for_the_list_of_agents(patch):
    patch.setattr(batches, "_awaits_agents", nothing)


@caught("services", "stopped for a version that fits nowhere")
def an_ineligible_agent_is_home_enough_for_a_system_job(patch):
    def lenient(misfit, s, service):
        why = misfit(s, service)
        return "" if service.job.spec.type == "system" and "eligible" in why else why

    wrap(patch, rollouts, "misfit", lenient)


@caught("services", "it is done, and never ran")
def an_update_to_other_agents_is_done_before_it_has_run_there(patch):
    patch.setattr(batches, "_lacks_a_trial", nothing)


@caught("services", "stopped on an ineligible agent")
def an_update_skips_no_agent(patch):
    patch.setattr(rollouts, "obstacle", lambda *_: ("", False))


@caught("services", "agents were without a task")
def a_system_job_is_updated_everywhere_at_once(patch):
    def whole(size_of_batch, service):
        return 100 if service.job.spec.type == "system" else size_of_batch(service)

    wrap(patch, moves, "size_of_batch", whole)


# Answers


@caught("queue", "miscounted")
def revives_are_not_counted(patch):
    patch.setattr(revives, "on_revived", revives.start_interval)


@caught("churn", "Agent.* has")
def every_agent_is_called_available(patch):
    patch.setattr(status, "use", lambda *_: status.Use.AVAILABLE)


@caught("why", "why should give")
def why_blames_every_parent(patch):
    patch.setattr(joins, "awaited", nothing)
