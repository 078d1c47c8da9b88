"""Why a job is not running, as a stable code and a sentence."""

from enum import StrEnum
from typing import NamedTuple


class Why(StrEnum):
    RUNNING = "running"
    LAUNCHING = "launching"
    STOPPING = "stopping"
    UNREACHABLE = "unreachable"
    UNREPORTED = "unreported"
    OUTDATED = "outdated"
    UNHEALTHY = "unhealthy"
    DEGRADED = "degraded"
    UPDATING = "updating"
    DRAINING = "draining"
    NOT_DUE = "not_due"
    ON_DEMAND = "on_demand"
    FINISHED = "finished"
    PARENTS = "waiting_for_parents"
    SLOT_MISSING = "slot_missing"
    BACKFILL = "backfill"
    PARENT_DELETED = "parent_deleted"
    DISABLED = "disabled"
    SET_ASIDE = "set_aside"
    NO_INSTANCES = "no_instances"
    OVERLAP = "overlap"
    PREDECESSOR = "predecessor"
    PAUSED = "paused"
    POOL = "pool"
    HOLDING = "holding"  # An agent is held for it.
    HELD_BACK = "held_back"  # Agents are held for other runs.
    BEHIND = "behind"
    RETRY = "retry"
    BACKOFF = "backoff"
    CRASH_LOOPING = "crash_looping"
    UNSATISFIABLE = "unsatisfiable"
    NO_AGENT = "no_agent"
    REVIVE_INTERVAL = "revive_interval"
    NO_OFFER = "no_offer"
    DISCONNECTED = "disconnected"
    TAKEOVER = "takeover"
    LAST_RUN_FAILED = "last_run_failed"


class Reason(NamedTuple):
    code: Why
    message: str
    until: int = 0  # When it ends by itself, if that is known.
