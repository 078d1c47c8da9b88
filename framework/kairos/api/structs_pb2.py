# Generated from kairos/v1/api.proto by scripts/generate-protos. Do not edit.
"""The native API's messages as msgspec structs. See `kairos.api.messages`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Annotated

import msgspec
from msgspec import UNSET, UnsetType

from kairos.v1 import job_pb2

Int32 = Annotated[int, msgspec.Meta(ge=-(2**31), le=2**31 - 1)]
Int64 = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


class Message(msgspec.Struct, rename="camel", forbid_unknown_fields=True, gc=False):
    pass


class JobRequest(Message):
    name: str = ""


class EditJobRequest(Message):
    name: str = ""
    if_version: Int64 | UnsetType = UNSET
    if_incarnation: Int64 | UnsetType = UNSET


class SubmitJobsRequest(Message):
    jobs: Sequence[Submission] = ()
    dry_run: bool = False
    prune: bool = False
    brief: bool = False
    team: str = ""


class Submission(Message):
    job: object = UNSET
    origin: str = ""
    if_version: Int64 | UnsetType = UNSET
    if_incarnation: Int64 | UnsetType = UNSET


class CheckJobRequest(Message):
    job: object = UNSET


class CheckJobResponse(Message):
    job: job_pb2.Job | UnsetType = UNSET
    problems: Sequence[Problem] = ()
    warnings: Sequence[str] = ()


class Problem(Message):
    field: str = ""
    message: str = ""


class SubmitJobsResponse(Message):
    results: Sequence[SubmitResult] = ()
    created: Int32 = 0
    updated: Int32 = 0
    unchanged: Int32 = 0
    deleted: Int32 = 0


class SubmitResult(Message):
    name: str = ""
    origin: str = ""
    change: str = ""
    differences: Sequence[Difference] = ()
    next_run: str = ""
    warnings: Sequence[str] = ()
    version: Int64 = 0
    type: str = ""


class Difference(Message):
    field: str = ""
    before: str = ""
    after: str = ""


class JobSummary(Message):
    name: str = ""
    type: str = ""
    version: Int64 = 0
    activity: str = ""
    last_outcome: str = ""
    last_run: str = ""
    next_run: str = ""
    schedule: str = ""
    schedule_time_zone: str = ""
    parents: Sequence[str] = ()
    disabled: bool = False
    running: Int32 = 0
    wanted: Int32 = 0
    healthy: Int32 = 0
    outdated: Int32 = 0
    incarnation: Int64 = 0
    team: str = ""


class JobDetail(Message):
    job: job_pb2.Job | UnsetType = UNSET
    summary: JobSummary | UnsetType = UNSET
    submitted: str = ""
    success_count: Int64 = 0
    error_count: Int64 = 0
    errors_since_last_success: Int64 = 0
    last_success: str = ""
    last_error: str = ""
    last_error_message: str = ""
    remaining_runs: Int64 | UnsetType = UNSET
    children: Sequence[str] = ()
    child_count: Int32 = 0
    rollout: Rollout | UnsetType = UNSET
    instances_override: Int32 | UnsetType = UNSET
    disabled_override: bool | UnsetType = UNSET
    masked: job_pb2.Job | UnsetType = UNSET
    service: ServiceStatus | UnsetType = UNSET


class ListJobsRequest(Message):
    search: str = ""
    activity: Sequence[str] = ()
    type: Sequence[str] = ()
    last_outcome: Sequence[str] = ()
    page_size: Int32 = 0
    page_token: str = ""
    omit_totals: bool = False
    team: Sequence[str] = ()


class ListJobsResponse(Message):
    jobs: Sequence[JobSummary] = ()
    next_page_token: str = ""
    total: Int32 = 0
    counts: Mapping[str, Int32] = {}
    teams: Sequence[str] = ()


class ExportJobsRequest(Message):
    page_size: Int32 = 0
    page_token: str = ""
    team: Sequence[str] = ()


class ExportJobsResponse(Message):
    jobs: Sequence[job_pb2.Job] = ()
    next_page_token: str = ""


class DeleteJobResponse(Message):
    stopped: Int32 = 0
    blocked: Sequence[str] = ()


class ListVersionsResponse(Message):
    versions: Sequence[JobVersion] = ()


class JobVersion(Message):
    version: Int64 = 0
    submitted: str = ""
    job: job_pb2.Job | UnsetType = UNSET
    differences: Sequence[Difference] = ()


class Explanation(Message):
    summary: JobSummary | UnsetType = UNSET
    reasons: Sequence[Reason] = ()
    funnel: Sequence[Stage] = ()


class Reason(Message):
    code: str = ""
    message: str = ""
    until: str = ""


class Stage(Message):
    test: str = ""
    agents: Int32 = 0
    detail: str = ""


class GetGraphRequest(Message):
    name: str = ""
    depth: Int32 = 0
    max_nodes: Int32 = 0


class Graph(Message):
    nodes: Sequence[GraphNode] = ()
    edges: Sequence[GraphEdge] = ()
    truncated: bool = False


class GraphNode(Message):
    name: str = ""
    level: Int32 = 0
    activity: str = ""
    last_outcome: str = ""
    last_run_outcome: str = ""


class GraphEdge(Message):
    parent: str = ""
    child: str = ""
    awaited: bool = False


class PreviewScheduleRequest(Message):
    schedule: str = ""
    zone: str = ""
    after: str = ""
    count: Int32 = 0


class PreviewScheduleResponse(Message):
    times: Sequence[str] = ()


class Run(Message):
    id: str = ""
    job: str = ""
    version: Int64 = 0
    outdated: bool = False
    trigger: str = ""
    phase: str = ""
    outcome: str = ""
    message: str = ""
    exit_code: Int64 | UnsetType = UNSET
    attempt: Int32 = 0
    origin: Int64 = 0
    instance: str = ""
    arguments: str | UnsetType = UNSET
    slots: Int64 = 0
    due: str = ""
    queued: str = ""
    launched: str = ""
    started: str = ""
    ended: str = ""
    deadline: str = ""
    duration_ms: Int64 | UnsetType = UNSET
    agent_id: str = ""
    hostname: str = ""
    resources: Resources | UnsetType = UNSET
    ports: Sequence[Int32] = ()
    healthy: bool | UnsetType = UNSET
    stop: str = ""
    peak_memory: Int64 = 0
    left_behind: bool = False
    slot: str = ""
    params: Mapping[str, str] = {}
    shard: Int32 | UnsetType = UNSET
    backfill: Int64 = 0
    serving: bool = False
    team: str = ""
    type: str = ""


class Resources(Message):
    cpus: float = 0.0
    mem: float = 0.0
    disk: float = 0.0
    gpus: float = 0.0


class RunJobRequest(Message):
    name: str = ""
    arguments: str | UnsetType = UNSET
    idempotency_key: str = ""
    slot: str = ""
    params: Mapping[str, str] = {}
    no_children: bool = False


class MarkSuccessRequest(Message):
    name: str = ""
    slot: str = ""


class KillJobRequest(Message):
    name: str = ""
    run_id: str = ""


class KillJobResponse(Message):
    run_ids: Sequence[str] = ()


class ListRunsRequest(Message):
    name: str = ""
    phase: Sequence[str] = ()
    outcome: Sequence[str] = ()
    hostname: str = ""
    live: bool = False
    page_size: Int32 = 0
    page_token: str = ""
    origin: Int64 = 0
    since: str = ""


class ListRunsResponse(Message):
    runs: Sequence[Run] = ()
    next_page_token: str = ""
    total: Int32 = 0


class GetRunRequest(Message):
    run_id: str = ""


class ReadLogRequest(Message):
    name: str = ""
    run_id: str = ""
    stream: str = ""
    offset: Int64 = 0
    length: Int32 = 0


class LogChunk(Message):
    run_id: str = ""
    data: bytes = b""
    offset: Int64 = 0
    next_offset: Int64 = 0
    size: Int64 = 0
    ended: bool = False
    kept: bool = False


class GetGridRequest(Message):
    name: str = ""
    first: str = ""
    last: str = ""
    page_size: Int32 = 0
    page_token: str = ""


class Grid(Message):
    steps: Sequence[str] = ()
    rows: Sequence[GridRow] = ()
    next_page_token: str = ""
    truncated: bool = False
    backfill: Backfill | UnsetType = UNSET
    teams: Sequence[str] = ()
    types: Sequence[str] = ()


class GridRow(Message):
    slot: str = ""
    custom: bool = False
    cells: Sequence[GridCell] = ()


class GridCell(Message):
    state: str = ""
    run_id: str = ""
    detail: str = ""


class StartBackfillRequest(Message):
    name: str = ""
    first: str = ""
    last: str = ""
    parallel: Int32 = 0
    all: bool = False
    dry_run: bool = False


class Backfill(Message):
    job: str = ""
    id: Int64 = 0
    phase: str = ""
    first: str = ""
    last: str = ""
    parallel: Int32 = 0
    all: bool = False
    total: Int32 = 0
    succeeded: Int32 = 0
    failed: Int32 = 0
    left_out: Int32 = 0
    under_way: Sequence[str] = ()
    failed_slots: Sequence[str] = ()
    plan: Sequence[PlannedSlot] = ()
    began: str = ""
    ended: str = ""
    message: str = ""


class PlannedSlot(Message):
    slot: str = ""
    steps: Sequence[str] = ()


class ServiceStatus(Message):
    state: str = ""
    message: str = ""
    target_version: Int64 = 0
    stable_version: Int64 = 0
    order: str = ""


class ScaleJobRequest(Message):
    name: str = ""
    instances: Int32 | UnsetType = UNSET


class ListEndpointsRequest(Message):
    name: str = ""
    port_index: Int32 = 0


class Endpoints(Message):
    addresses: Sequence[str] = ()


class RestartJobRequest(Message):
    name: str = ""
    reschedule: bool = False
    batch_size: str = ""
    batch_wait: str = ""
    timeout: str = ""


class Rollout(Message):
    job: str = ""
    id: Int64 = 0
    kind: str = ""
    phase: str = ""
    version: Int64 = 0
    total: Int32 = 0
    replaced: Int32 = 0
    skipped: Int32 = 0
    notes: Sequence[str] = ()
    batch_size: Int32 = 0
    began: str = ""
    deadline: str = ""
    ended: str = ""
    message: str = ""


class Agent(Message):
    id: str = ""
    hostname: str = ""
    state: str = ""
    eligibility: str = ""
    drain_by: str = ""
    total: Resources | UnsetType = UNSET
    used: Resources | UnsetType = UNSET
    tasks: Int32 = 0
    attributes: Mapping[str, str] = {}
    last_offer: str = ""
    others: Resources | UnsetType = UNSET
    reserved: Resources | UnsetType = UNSET
    cordoned: bool = False
    withheld: str = ""
    resting_until: str = ""
    maintenance_start: str = ""
    maintenance_end: str = ""
    namesakes: Int32 = 0


class ListAgentsRequest(Message):
    search: str = ""
    state: Sequence[str] = ()
    eligibility: Sequence[str] = ()
    page_size: Int32 = 0
    page_token: str = ""
    ask_mesos: bool = False


class ListAgentsResponse(Message):
    agents: Sequence[Agent] = ()
    next_page_token: str = ""
    total: Int32 = 0
    others: Resources | UnsetType = UNSET
    reserved: Resources | UnsetType = UNSET


class GetAgentRequest(Message):
    hostname: str = ""


class AgentDetail(Message):
    agent: Agent | UnsetType = UNSET
    runs: Sequence[Run] = ()


class SetEligibilityRequest(Message):
    hostname: str = ""
    eligible: bool | UnsetType = UNSET


class DrainAgentRequest(Message):
    hostname: str = ""
    deadline: str = ""


class Host(Message):
    hostname: str = ""
    eligibility: str = ""
    drain_by: str = ""
    tasks: Int32 = 0
    warnings: Sequence[str] = ()


class GetClusterRequest(Message):
    pass


class Cluster(Message):
    version: str = ""
    now: str = ""
    leader: str = ""
    connected: bool = False
    trouble: str = ""
    master: str = ""
    framework_id: str = ""
    agents: AgentCounts | UnsetType = UNSET
    total: Resources | UnsetType = UNSET
    used: Resources | UnsetType = UNSET
    jobs: Int32 = 0
    jobs_by_activity: Mapping[str, Int32] = {}
    runs_by_phase: Mapping[str, Int32] = {}
    inventory_closed: str = ""
    not_imported: Mapping[str, str] = {}
    suppressed: bool = False
    revive_requested: bool = False
    next_revive_allowed: str = ""
    counters: Mapping[str, Int64] = {}
    pause: Pause | UnsetType = UNSET
    spare_agents: Sequence[str] = ()
    holds: Sequence[Hold] = ()
    hold_count: Int32 = 0
    others: Resources | UnsetType = UNSET
    reserved: Resources | UnsetType = UNSET
    no_notification_channel: bool = False
    low_disk: str = ""


class AgentCounts(Message):
    registered: Int32 = 0
    available: Int32 = 0
    occupied: Int32 = 0
    assigned: Int32 = 0
    disabled: Int32 = 0


class Hold(Message):
    run_id: str = ""
    job: str = ""
    agent_id: str = ""
    hostname: str = ""


class PauseClusterRequest(Message):
    duration: str = ""


class ResumeClusterRequest(Message):
    pass


class Pause(Message):
    paused: bool = False
    since: str = ""
    until: str = ""
    waiting: Int32 = 0


class Pool(Message):
    name: str = ""
    size: Int32 = 0
    used: Int32 = 0
    waiting: Int32 = 0


class SetPoolRequest(Message):
    name: str = ""
    size: Int32 | UnsetType = UNSET


class ListPoolsRequest(Message):
    pass


class ListPoolsResponse(Message):
    pools: Sequence[Pool] = ()


class DeletePoolRequest(Message):
    name: str = ""


class GetWishlistRequest(Message):
    pass


class Wishlist(Message):
    wishes: Sequence[Wish] = ()
    price: float = 0.0
    runs: Int32 = 0
    unhelped: Int32 = 0
    configured: bool = False


class Wish(Message):
    name: str = ""
    nodes: Int32 = 0
    size: Resources | UnsetType = UNSET
    price: float = 0.0


class GetOfferTimelineRequest(Message):
    seconds: Int32 = 0


class OfferTimeline(Message):
    samples: Sequence[OfferSample] = ()
    now: str = ""


class OfferSample(Message):
    time: str = ""
    received: Int32 = 0
    used: Int32 = 0
    declined: Int32 = 0
    revive_requests: Int32 = 0
    revives: Int32 = 0
    suppresses: Int32 = 0
    suppressed: bool = False
    queued: Int32 = 0
    most_queued: Int32 = 0
    kept: Int32 = 0


class GetCallerRequest(Message):
    pass


class User(Message):
    name: str = ""
    admin: bool = False
    read: Sequence[str] = ()
    run: Sequence[str] = ()
    write: Sequence[str] = ()
    run_as: Sequence[str] = ()
    max_priority: Int32 = 0


class AddUserResponse(Message):
    token: str = ""
    warnings: Sequence[str] = ()


class ListUsersRequest(Message):
    pass


class ListUsersResponse(Message):
    users: Sequence[User] = ()


class DeleteUserRequest(Message):
    name: str = ""


class ListAuditRequest(Message):
    name: str = ""
    user: str = ""
    since: str = ""
    page_size: Int32 = 0
    page_token: str = ""


class ListAuditResponse(Message):
    entries: Sequence[AuditEntry] = ()
    next_page_token: str = ""


class AuditEntry(Message):
    time: str = ""
    user: str = ""
    address: str = ""
    action: str = ""
    team: str = ""
    jobs: Sequence[str] = ()
    detail: str = ""


class RevertJobRequest(Message):
    name: str = ""
    version: Int64 = 0
    dry_run: bool = False


class ListDeletedJobsRequest(Message):
    page_size: Int32 = 0
    page_token: str = ""


class ListDeletedJobsResponse(Message):
    jobs: Sequence[DeletedJob] = ()
    next_page_token: str = ""


class DeletedJob(Message):
    name: str = ""
    team: str = ""
    version: Int64 = 0
    deleted: str = ""
    deleted_by: str = ""


class Secret(Message):
    name: str = ""
    team: str = ""
    updated: str = ""
    updated_by: str = ""
    readable: bool = False


class SetSecretRequest(Message):
    name: str = ""
    team: str = ""
    value: str = ""


class ListSecretsRequest(Message):
    pass


class ListSecretsResponse(Message):
    secrets: Sequence[Secret] = ()


class DeleteSecretRequest(Message):
    name: str = ""
    team: str = ""


class RekeySecretsRequest(Message):
    pass


class WatchEventsRequest(Message):
    cursor: str = ""
    name: str = ""


class Event(Message):
    kind: str = ""
    cursor: str = ""
    time: str = ""
    name: str = ""
    deleted: bool = False
    job: JobSummary | UnsetType = UNSET
    run: Run | UnsetType = UNSET
    rollout: Rollout | UnsetType = UNSET
    host: Host | UnsetType = UNSET
    message: str = ""
