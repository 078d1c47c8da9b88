from kairos.v1 import job_pb2 as _job_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class JobRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class EditJobRequest(_message.Message):
    __slots__ = ("name", "if_version", "if_incarnation")
    NAME_FIELD_NUMBER: _ClassVar[int]
    IF_VERSION_FIELD_NUMBER: _ClassVar[int]
    IF_INCARNATION_FIELD_NUMBER: _ClassVar[int]
    name: str
    if_version: int
    if_incarnation: int
    def __init__(self, name: _Optional[str] = ..., if_version: _Optional[int] = ..., if_incarnation: _Optional[int] = ...) -> None: ...

class SubmitJobsRequest(_message.Message):
    __slots__ = ("jobs", "dry_run", "prune", "brief", "team")
    JOBS_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    PRUNE_FIELD_NUMBER: _ClassVar[int]
    BRIEF_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    jobs: _containers.RepeatedCompositeFieldContainer[Submission]
    dry_run: bool
    prune: bool
    brief: bool
    team: str
    def __init__(self, jobs: _Optional[_Iterable[_Union[Submission, _Mapping]]] = ..., dry_run: _Optional[bool] = ..., prune: _Optional[bool] = ..., brief: _Optional[bool] = ..., team: _Optional[str] = ...) -> None: ...

class Submission(_message.Message):
    __slots__ = ("job", "origin", "if_version", "if_incarnation")
    JOB_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    IF_VERSION_FIELD_NUMBER: _ClassVar[int]
    IF_INCARNATION_FIELD_NUMBER: _ClassVar[int]
    job: _job_pb2.Job
    origin: str
    if_version: int
    if_incarnation: int
    def __init__(self, job: _Optional[_Union[_job_pb2.Job, _Mapping]] = ..., origin: _Optional[str] = ..., if_version: _Optional[int] = ..., if_incarnation: _Optional[int] = ...) -> None: ...

class CheckJobRequest(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: _job_pb2.Job
    def __init__(self, job: _Optional[_Union[_job_pb2.Job, _Mapping]] = ...) -> None: ...

class CheckJobResponse(_message.Message):
    __slots__ = ("job", "problems", "warnings")
    JOB_FIELD_NUMBER: _ClassVar[int]
    PROBLEMS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    job: _job_pb2.Job
    problems: _containers.RepeatedCompositeFieldContainer[Problem]
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, job: _Optional[_Union[_job_pb2.Job, _Mapping]] = ..., problems: _Optional[_Iterable[_Union[Problem, _Mapping]]] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class Problem(_message.Message):
    __slots__ = ("field", "message")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    field: str
    message: str
    def __init__(self, field: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class SubmitJobsResponse(_message.Message):
    __slots__ = ("results", "created", "updated", "unchanged", "deleted")
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    CREATED_FIELD_NUMBER: _ClassVar[int]
    UPDATED_FIELD_NUMBER: _ClassVar[int]
    UNCHANGED_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[SubmitResult]
    created: int
    updated: int
    unchanged: int
    deleted: int
    def __init__(self, results: _Optional[_Iterable[_Union[SubmitResult, _Mapping]]] = ..., created: _Optional[int] = ..., updated: _Optional[int] = ..., unchanged: _Optional[int] = ..., deleted: _Optional[int] = ...) -> None: ...

class SubmitResult(_message.Message):
    __slots__ = ("name", "origin", "change", "differences", "next_run", "warnings", "version", "type")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    DIFFERENCES_FIELD_NUMBER: _ClassVar[int]
    NEXT_RUN_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    name: str
    origin: str
    change: str
    differences: _containers.RepeatedCompositeFieldContainer[Difference]
    next_run: str
    warnings: _containers.RepeatedScalarFieldContainer[str]
    version: int
    type: str
    def __init__(self, name: _Optional[str] = ..., origin: _Optional[str] = ..., change: _Optional[str] = ..., differences: _Optional[_Iterable[_Union[Difference, _Mapping]]] = ..., next_run: _Optional[str] = ..., warnings: _Optional[_Iterable[str]] = ..., version: _Optional[int] = ..., type: _Optional[str] = ...) -> None: ...

class Difference(_message.Message):
    __slots__ = ("field", "before", "after")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    field: str
    before: str
    after: str
    def __init__(self, field: _Optional[str] = ..., before: _Optional[str] = ..., after: _Optional[str] = ...) -> None: ...

class JobSummary(_message.Message):
    __slots__ = ("name", "type", "version", "activity", "last_outcome", "last_run", "next_run", "schedule", "schedule_time_zone", "parents", "disabled", "running", "wanted", "healthy", "outdated", "incarnation", "team")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    ACTIVITY_FIELD_NUMBER: _ClassVar[int]
    LAST_OUTCOME_FIELD_NUMBER: _ClassVar[int]
    LAST_RUN_FIELD_NUMBER: _ClassVar[int]
    NEXT_RUN_FIELD_NUMBER: _ClassVar[int]
    SCHEDULE_FIELD_NUMBER: _ClassVar[int]
    SCHEDULE_TIME_ZONE_FIELD_NUMBER: _ClassVar[int]
    PARENTS_FIELD_NUMBER: _ClassVar[int]
    DISABLED_FIELD_NUMBER: _ClassVar[int]
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    WANTED_FIELD_NUMBER: _ClassVar[int]
    HEALTHY_FIELD_NUMBER: _ClassVar[int]
    OUTDATED_FIELD_NUMBER: _ClassVar[int]
    INCARNATION_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    name: str
    type: str
    version: int
    activity: str
    last_outcome: str
    last_run: str
    next_run: str
    schedule: str
    schedule_time_zone: str
    parents: _containers.RepeatedScalarFieldContainer[str]
    disabled: bool
    running: int
    wanted: int
    healthy: int
    outdated: int
    incarnation: int
    team: str
    def __init__(self, name: _Optional[str] = ..., type: _Optional[str] = ..., version: _Optional[int] = ..., activity: _Optional[str] = ..., last_outcome: _Optional[str] = ..., last_run: _Optional[str] = ..., next_run: _Optional[str] = ..., schedule: _Optional[str] = ..., schedule_time_zone: _Optional[str] = ..., parents: _Optional[_Iterable[str]] = ..., disabled: _Optional[bool] = ..., running: _Optional[int] = ..., wanted: _Optional[int] = ..., healthy: _Optional[int] = ..., outdated: _Optional[int] = ..., incarnation: _Optional[int] = ..., team: _Optional[str] = ...) -> None: ...

class JobDetail(_message.Message):
    __slots__ = ("job", "summary", "submitted", "success_count", "error_count", "errors_since_last_success", "last_success", "last_error", "last_error_message", "remaining_runs", "children", "child_count", "rollout", "instances_override", "disabled_override", "masked", "service")
    JOB_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    SUBMITTED_FIELD_NUMBER: _ClassVar[int]
    SUCCESS_COUNT_FIELD_NUMBER: _ClassVar[int]
    ERROR_COUNT_FIELD_NUMBER: _ClassVar[int]
    ERRORS_SINCE_LAST_SUCCESS_FIELD_NUMBER: _ClassVar[int]
    LAST_SUCCESS_FIELD_NUMBER: _ClassVar[int]
    LAST_ERROR_FIELD_NUMBER: _ClassVar[int]
    LAST_ERROR_MESSAGE_FIELD_NUMBER: _ClassVar[int]
    REMAINING_RUNS_FIELD_NUMBER: _ClassVar[int]
    CHILDREN_FIELD_NUMBER: _ClassVar[int]
    CHILD_COUNT_FIELD_NUMBER: _ClassVar[int]
    ROLLOUT_FIELD_NUMBER: _ClassVar[int]
    INSTANCES_OVERRIDE_FIELD_NUMBER: _ClassVar[int]
    DISABLED_OVERRIDE_FIELD_NUMBER: _ClassVar[int]
    MASKED_FIELD_NUMBER: _ClassVar[int]
    SERVICE_FIELD_NUMBER: _ClassVar[int]
    job: _job_pb2.Job
    summary: JobSummary
    submitted: str
    success_count: int
    error_count: int
    errors_since_last_success: int
    last_success: str
    last_error: str
    last_error_message: str
    remaining_runs: int
    children: _containers.RepeatedScalarFieldContainer[str]
    child_count: int
    rollout: Rollout
    instances_override: int
    disabled_override: bool
    masked: _job_pb2.Job
    service: ServiceStatus
    def __init__(self, job: _Optional[_Union[_job_pb2.Job, _Mapping]] = ..., summary: _Optional[_Union[JobSummary, _Mapping]] = ..., submitted: _Optional[str] = ..., success_count: _Optional[int] = ..., error_count: _Optional[int] = ..., errors_since_last_success: _Optional[int] = ..., last_success: _Optional[str] = ..., last_error: _Optional[str] = ..., last_error_message: _Optional[str] = ..., remaining_runs: _Optional[int] = ..., children: _Optional[_Iterable[str]] = ..., child_count: _Optional[int] = ..., rollout: _Optional[_Union[Rollout, _Mapping]] = ..., instances_override: _Optional[int] = ..., disabled_override: _Optional[bool] = ..., masked: _Optional[_Union[_job_pb2.Job, _Mapping]] = ..., service: _Optional[_Union[ServiceStatus, _Mapping]] = ...) -> None: ...

class ListJobsRequest(_message.Message):
    __slots__ = ("search", "activity", "type", "last_outcome", "page_size", "page_token", "omit_totals", "team")
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    ACTIVITY_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    LAST_OUTCOME_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    OMIT_TOTALS_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    search: str
    activity: _containers.RepeatedScalarFieldContainer[str]
    type: _containers.RepeatedScalarFieldContainer[str]
    last_outcome: _containers.RepeatedScalarFieldContainer[str]
    page_size: int
    page_token: str
    omit_totals: bool
    team: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, search: _Optional[str] = ..., activity: _Optional[_Iterable[str]] = ..., type: _Optional[_Iterable[str]] = ..., last_outcome: _Optional[_Iterable[str]] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., omit_totals: _Optional[bool] = ..., team: _Optional[_Iterable[str]] = ...) -> None: ...

class ListJobsResponse(_message.Message):
    __slots__ = ("jobs", "next_page_token", "total", "counts", "teams")
    class CountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    JOBS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    TEAMS_FIELD_NUMBER: _ClassVar[int]
    jobs: _containers.RepeatedCompositeFieldContainer[JobSummary]
    next_page_token: str
    total: int
    counts: _containers.ScalarMap[str, int]
    teams: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, jobs: _Optional[_Iterable[_Union[JobSummary, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., total: _Optional[int] = ..., counts: _Optional[_Mapping[str, int]] = ..., teams: _Optional[_Iterable[str]] = ...) -> None: ...

class ExportJobsRequest(_message.Message):
    __slots__ = ("page_size", "page_token", "team")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    team: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., team: _Optional[_Iterable[str]] = ...) -> None: ...

class ExportJobsResponse(_message.Message):
    __slots__ = ("jobs", "next_page_token")
    JOBS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    jobs: _containers.RepeatedCompositeFieldContainer[_job_pb2.Job]
    next_page_token: str
    def __init__(self, jobs: _Optional[_Iterable[_Union[_job_pb2.Job, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class DeleteJobResponse(_message.Message):
    __slots__ = ("stopped", "blocked")
    STOPPED_FIELD_NUMBER: _ClassVar[int]
    BLOCKED_FIELD_NUMBER: _ClassVar[int]
    stopped: int
    blocked: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, stopped: _Optional[int] = ..., blocked: _Optional[_Iterable[str]] = ...) -> None: ...

class ListVersionsResponse(_message.Message):
    __slots__ = ("versions",)
    VERSIONS_FIELD_NUMBER: _ClassVar[int]
    versions: _containers.RepeatedCompositeFieldContainer[JobVersion]
    def __init__(self, versions: _Optional[_Iterable[_Union[JobVersion, _Mapping]]] = ...) -> None: ...

class JobVersion(_message.Message):
    __slots__ = ("version", "submitted", "job", "differences")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    SUBMITTED_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    DIFFERENCES_FIELD_NUMBER: _ClassVar[int]
    version: int
    submitted: str
    job: _job_pb2.Job
    differences: _containers.RepeatedCompositeFieldContainer[Difference]
    def __init__(self, version: _Optional[int] = ..., submitted: _Optional[str] = ..., job: _Optional[_Union[_job_pb2.Job, _Mapping]] = ..., differences: _Optional[_Iterable[_Union[Difference, _Mapping]]] = ...) -> None: ...

class Explanation(_message.Message):
    __slots__ = ("summary", "reasons", "funnel")
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    FUNNEL_FIELD_NUMBER: _ClassVar[int]
    summary: JobSummary
    reasons: _containers.RepeatedCompositeFieldContainer[Reason]
    funnel: _containers.RepeatedCompositeFieldContainer[Stage]
    def __init__(self, summary: _Optional[_Union[JobSummary, _Mapping]] = ..., reasons: _Optional[_Iterable[_Union[Reason, _Mapping]]] = ..., funnel: _Optional[_Iterable[_Union[Stage, _Mapping]]] = ...) -> None: ...

class Reason(_message.Message):
    __slots__ = ("code", "message", "until")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    code: str
    message: str
    until: str
    def __init__(self, code: _Optional[str] = ..., message: _Optional[str] = ..., until: _Optional[str] = ...) -> None: ...

class Stage(_message.Message):
    __slots__ = ("test", "agents", "detail")
    TEST_FIELD_NUMBER: _ClassVar[int]
    AGENTS_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    test: str
    agents: int
    detail: str
    def __init__(self, test: _Optional[str] = ..., agents: _Optional[int] = ..., detail: _Optional[str] = ...) -> None: ...

class GetGraphRequest(_message.Message):
    __slots__ = ("name", "depth", "max_nodes")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    MAX_NODES_FIELD_NUMBER: _ClassVar[int]
    name: str
    depth: int
    max_nodes: int
    def __init__(self, name: _Optional[str] = ..., depth: _Optional[int] = ..., max_nodes: _Optional[int] = ...) -> None: ...

class Graph(_message.Message):
    __slots__ = ("nodes", "edges", "truncated")
    NODES_FIELD_NUMBER: _ClassVar[int]
    EDGES_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedCompositeFieldContainer[GraphNode]
    edges: _containers.RepeatedCompositeFieldContainer[GraphEdge]
    truncated: bool
    def __init__(self, nodes: _Optional[_Iterable[_Union[GraphNode, _Mapping]]] = ..., edges: _Optional[_Iterable[_Union[GraphEdge, _Mapping]]] = ..., truncated: _Optional[bool] = ...) -> None: ...

class GraphNode(_message.Message):
    __slots__ = ("name", "level", "activity", "last_outcome", "last_run_outcome")
    NAME_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    ACTIVITY_FIELD_NUMBER: _ClassVar[int]
    LAST_OUTCOME_FIELD_NUMBER: _ClassVar[int]
    LAST_RUN_OUTCOME_FIELD_NUMBER: _ClassVar[int]
    name: str
    level: int
    activity: str
    last_outcome: str
    last_run_outcome: str
    def __init__(self, name: _Optional[str] = ..., level: _Optional[int] = ..., activity: _Optional[str] = ..., last_outcome: _Optional[str] = ..., last_run_outcome: _Optional[str] = ...) -> None: ...

class GraphEdge(_message.Message):
    __slots__ = ("parent", "child", "awaited")
    PARENT_FIELD_NUMBER: _ClassVar[int]
    CHILD_FIELD_NUMBER: _ClassVar[int]
    AWAITED_FIELD_NUMBER: _ClassVar[int]
    parent: str
    child: str
    awaited: bool
    def __init__(self, parent: _Optional[str] = ..., child: _Optional[str] = ..., awaited: _Optional[bool] = ...) -> None: ...

class PreviewScheduleRequest(_message.Message):
    __slots__ = ("schedule", "zone", "after", "count")
    SCHEDULE_FIELD_NUMBER: _ClassVar[int]
    ZONE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    schedule: str
    zone: str
    after: str
    count: int
    def __init__(self, schedule: _Optional[str] = ..., zone: _Optional[str] = ..., after: _Optional[str] = ..., count: _Optional[int] = ...) -> None: ...

class PreviewScheduleResponse(_message.Message):
    __slots__ = ("times",)
    TIMES_FIELD_NUMBER: _ClassVar[int]
    times: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, times: _Optional[_Iterable[str]] = ...) -> None: ...

class Run(_message.Message):
    __slots__ = ("id", "job", "version", "outdated", "trigger", "phase", "outcome", "message", "exit_code", "attempt", "origin", "instance", "arguments", "slots", "due", "queued", "launched", "started", "ended", "deadline", "duration_ms", "agent_id", "hostname", "resources", "ports", "healthy", "stop", "peak_memory", "left_behind", "slot", "params", "shard", "backfill", "serving", "team", "type")
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    OUTDATED_FIELD_NUMBER: _ClassVar[int]
    TRIGGER_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    EXIT_CODE_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    INSTANCE_FIELD_NUMBER: _ClassVar[int]
    ARGUMENTS_FIELD_NUMBER: _ClassVar[int]
    SLOTS_FIELD_NUMBER: _ClassVar[int]
    DUE_FIELD_NUMBER: _ClassVar[int]
    QUEUED_FIELD_NUMBER: _ClassVar[int]
    LAUNCHED_FIELD_NUMBER: _ClassVar[int]
    STARTED_FIELD_NUMBER: _ClassVar[int]
    ENDED_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    DURATION_MS_FIELD_NUMBER: _ClassVar[int]
    AGENT_ID_FIELD_NUMBER: _ClassVar[int]
    HOSTNAME_FIELD_NUMBER: _ClassVar[int]
    RESOURCES_FIELD_NUMBER: _ClassVar[int]
    PORTS_FIELD_NUMBER: _ClassVar[int]
    HEALTHY_FIELD_NUMBER: _ClassVar[int]
    STOP_FIELD_NUMBER: _ClassVar[int]
    PEAK_MEMORY_FIELD_NUMBER: _ClassVar[int]
    LEFT_BEHIND_FIELD_NUMBER: _ClassVar[int]
    SLOT_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    SHARD_FIELD_NUMBER: _ClassVar[int]
    BACKFILL_FIELD_NUMBER: _ClassVar[int]
    SERVING_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    id: str
    job: str
    version: int
    outdated: bool
    trigger: str
    phase: str
    outcome: str
    message: str
    exit_code: int
    attempt: int
    origin: int
    instance: str
    arguments: str
    slots: int
    due: str
    queued: str
    launched: str
    started: str
    ended: str
    deadline: str
    duration_ms: int
    agent_id: str
    hostname: str
    resources: Resources
    ports: _containers.RepeatedScalarFieldContainer[int]
    healthy: bool
    stop: str
    peak_memory: int
    left_behind: bool
    slot: str
    params: _containers.ScalarMap[str, str]
    shard: int
    backfill: int
    serving: bool
    team: str
    type: str
    def __init__(self, id: _Optional[str] = ..., job: _Optional[str] = ..., version: _Optional[int] = ..., outdated: _Optional[bool] = ..., trigger: _Optional[str] = ..., phase: _Optional[str] = ..., outcome: _Optional[str] = ..., message: _Optional[str] = ..., exit_code: _Optional[int] = ..., attempt: _Optional[int] = ..., origin: _Optional[int] = ..., instance: _Optional[str] = ..., arguments: _Optional[str] = ..., slots: _Optional[int] = ..., due: _Optional[str] = ..., queued: _Optional[str] = ..., launched: _Optional[str] = ..., started: _Optional[str] = ..., ended: _Optional[str] = ..., deadline: _Optional[str] = ..., duration_ms: _Optional[int] = ..., agent_id: _Optional[str] = ..., hostname: _Optional[str] = ..., resources: _Optional[_Union[Resources, _Mapping]] = ..., ports: _Optional[_Iterable[int]] = ..., healthy: _Optional[bool] = ..., stop: _Optional[str] = ..., peak_memory: _Optional[int] = ..., left_behind: _Optional[bool] = ..., slot: _Optional[str] = ..., params: _Optional[_Mapping[str, str]] = ..., shard: _Optional[int] = ..., backfill: _Optional[int] = ..., serving: _Optional[bool] = ..., team: _Optional[str] = ..., type: _Optional[str] = ...) -> None: ...

class Resources(_message.Message):
    __slots__ = ("cpus", "mem", "disk", "gpus")
    CPUS_FIELD_NUMBER: _ClassVar[int]
    MEM_FIELD_NUMBER: _ClassVar[int]
    DISK_FIELD_NUMBER: _ClassVar[int]
    GPUS_FIELD_NUMBER: _ClassVar[int]
    cpus: float
    mem: float
    disk: float
    gpus: float
    def __init__(self, cpus: _Optional[float] = ..., mem: _Optional[float] = ..., disk: _Optional[float] = ..., gpus: _Optional[float] = ...) -> None: ...

class RunJobRequest(_message.Message):
    __slots__ = ("name", "arguments", "idempotency_key", "slot", "params", "no_children")
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    ARGUMENTS_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    SLOT_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    NO_CHILDREN_FIELD_NUMBER: _ClassVar[int]
    name: str
    arguments: str
    idempotency_key: str
    slot: str
    params: _containers.ScalarMap[str, str]
    no_children: bool
    def __init__(self, name: _Optional[str] = ..., arguments: _Optional[str] = ..., idempotency_key: _Optional[str] = ..., slot: _Optional[str] = ..., params: _Optional[_Mapping[str, str]] = ..., no_children: _Optional[bool] = ...) -> None: ...

class MarkSuccessRequest(_message.Message):
    __slots__ = ("name", "slot")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SLOT_FIELD_NUMBER: _ClassVar[int]
    name: str
    slot: str
    def __init__(self, name: _Optional[str] = ..., slot: _Optional[str] = ...) -> None: ...

class KillJobRequest(_message.Message):
    __slots__ = ("name", "run_id")
    NAME_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    name: str
    run_id: str
    def __init__(self, name: _Optional[str] = ..., run_id: _Optional[str] = ...) -> None: ...

class KillJobResponse(_message.Message):
    __slots__ = ("run_ids",)
    RUN_IDS_FIELD_NUMBER: _ClassVar[int]
    run_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, run_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class ListRunsRequest(_message.Message):
    __slots__ = ("name", "phase", "outcome", "hostname", "live", "page_size", "page_token", "origin", "since")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    HOSTNAME_FIELD_NUMBER: _ClassVar[int]
    LIVE_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    name: str
    phase: _containers.RepeatedScalarFieldContainer[str]
    outcome: _containers.RepeatedScalarFieldContainer[str]
    hostname: str
    live: bool
    page_size: int
    page_token: str
    origin: int
    since: str
    def __init__(self, name: _Optional[str] = ..., phase: _Optional[_Iterable[str]] = ..., outcome: _Optional[_Iterable[str]] = ..., hostname: _Optional[str] = ..., live: _Optional[bool] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., origin: _Optional[int] = ..., since: _Optional[str] = ...) -> None: ...

class ListRunsResponse(_message.Message):
    __slots__ = ("runs", "next_page_token", "total")
    RUNS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    runs: _containers.RepeatedCompositeFieldContainer[Run]
    next_page_token: str
    total: int
    def __init__(self, runs: _Optional[_Iterable[_Union[Run, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., total: _Optional[int] = ...) -> None: ...

class GetRunRequest(_message.Message):
    __slots__ = ("run_id",)
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    def __init__(self, run_id: _Optional[str] = ...) -> None: ...

class ReadLogRequest(_message.Message):
    __slots__ = ("name", "run_id", "stream", "offset", "length")
    NAME_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    LENGTH_FIELD_NUMBER: _ClassVar[int]
    name: str
    run_id: str
    stream: str
    offset: int
    length: int
    def __init__(self, name: _Optional[str] = ..., run_id: _Optional[str] = ..., stream: _Optional[str] = ..., offset: _Optional[int] = ..., length: _Optional[int] = ...) -> None: ...

class LogChunk(_message.Message):
    __slots__ = ("run_id", "data", "offset", "next_offset", "size", "ended", "kept")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    NEXT_OFFSET_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    ENDED_FIELD_NUMBER: _ClassVar[int]
    KEPT_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    data: bytes
    offset: int
    next_offset: int
    size: int
    ended: bool
    kept: bool
    def __init__(self, run_id: _Optional[str] = ..., data: _Optional[bytes] = ..., offset: _Optional[int] = ..., next_offset: _Optional[int] = ..., size: _Optional[int] = ..., ended: _Optional[bool] = ..., kept: _Optional[bool] = ...) -> None: ...

class GetGridRequest(_message.Message):
    __slots__ = ("name", "first", "last", "page_size", "page_token")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    name: str
    first: str
    last: str
    page_size: int
    page_token: str
    def __init__(self, name: _Optional[str] = ..., first: _Optional[str] = ..., last: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class Grid(_message.Message):
    __slots__ = ("steps", "rows", "next_page_token", "truncated", "backfill", "teams", "types")
    STEPS_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    BACKFILL_FIELD_NUMBER: _ClassVar[int]
    TEAMS_FIELD_NUMBER: _ClassVar[int]
    TYPES_FIELD_NUMBER: _ClassVar[int]
    steps: _containers.RepeatedScalarFieldContainer[str]
    rows: _containers.RepeatedCompositeFieldContainer[GridRow]
    next_page_token: str
    truncated: bool
    backfill: Backfill
    teams: _containers.RepeatedScalarFieldContainer[str]
    types: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, steps: _Optional[_Iterable[str]] = ..., rows: _Optional[_Iterable[_Union[GridRow, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., truncated: _Optional[bool] = ..., backfill: _Optional[_Union[Backfill, _Mapping]] = ..., teams: _Optional[_Iterable[str]] = ..., types: _Optional[_Iterable[str]] = ...) -> None: ...

class GridRow(_message.Message):
    __slots__ = ("slot", "custom", "cells")
    SLOT_FIELD_NUMBER: _ClassVar[int]
    CUSTOM_FIELD_NUMBER: _ClassVar[int]
    CELLS_FIELD_NUMBER: _ClassVar[int]
    slot: str
    custom: bool
    cells: _containers.RepeatedCompositeFieldContainer[GridCell]
    def __init__(self, slot: _Optional[str] = ..., custom: _Optional[bool] = ..., cells: _Optional[_Iterable[_Union[GridCell, _Mapping]]] = ...) -> None: ...

class GridCell(_message.Message):
    __slots__ = ("state", "run_id", "detail")
    STATE_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    state: str
    run_id: str
    detail: str
    def __init__(self, state: _Optional[str] = ..., run_id: _Optional[str] = ..., detail: _Optional[str] = ...) -> None: ...

class StartBackfillRequest(_message.Message):
    __slots__ = ("name", "first", "last", "parallel", "all", "dry_run")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    PARALLEL_FIELD_NUMBER: _ClassVar[int]
    ALL_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    name: str
    first: str
    last: str
    parallel: int
    all: bool
    dry_run: bool
    def __init__(self, name: _Optional[str] = ..., first: _Optional[str] = ..., last: _Optional[str] = ..., parallel: _Optional[int] = ..., all: _Optional[bool] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class Backfill(_message.Message):
    __slots__ = ("job", "id", "phase", "first", "last", "parallel", "all", "total", "succeeded", "failed", "left_out", "under_way", "failed_slots", "plan", "began", "ended", "message")
    JOB_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    PARALLEL_FIELD_NUMBER: _ClassVar[int]
    ALL_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    SUCCEEDED_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    UNDER_WAY_FIELD_NUMBER: _ClassVar[int]
    FAILED_SLOTS_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    BEGAN_FIELD_NUMBER: _ClassVar[int]
    ENDED_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    job: str
    id: int
    phase: str
    first: str
    last: str
    parallel: int
    all: bool
    total: int
    succeeded: int
    failed: int
    left_out: int
    under_way: _containers.RepeatedScalarFieldContainer[str]
    failed_slots: _containers.RepeatedScalarFieldContainer[str]
    plan: _containers.RepeatedCompositeFieldContainer[PlannedSlot]
    began: str
    ended: str
    message: str
    def __init__(self, job: _Optional[str] = ..., id: _Optional[int] = ..., phase: _Optional[str] = ..., first: _Optional[str] = ..., last: _Optional[str] = ..., parallel: _Optional[int] = ..., all: _Optional[bool] = ..., total: _Optional[int] = ..., succeeded: _Optional[int] = ..., failed: _Optional[int] = ..., left_out: _Optional[int] = ..., under_way: _Optional[_Iterable[str]] = ..., failed_slots: _Optional[_Iterable[str]] = ..., plan: _Optional[_Iterable[_Union[PlannedSlot, _Mapping]]] = ..., began: _Optional[str] = ..., ended: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class PlannedSlot(_message.Message):
    __slots__ = ("slot", "steps")
    SLOT_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    slot: str
    steps: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, slot: _Optional[str] = ..., steps: _Optional[_Iterable[str]] = ...) -> None: ...

class ServiceStatus(_message.Message):
    __slots__ = ("state", "message", "target_version", "stable_version", "order")
    STATE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    TARGET_VERSION_FIELD_NUMBER: _ClassVar[int]
    STABLE_VERSION_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    state: str
    message: str
    target_version: int
    stable_version: int
    order: str
    def __init__(self, state: _Optional[str] = ..., message: _Optional[str] = ..., target_version: _Optional[int] = ..., stable_version: _Optional[int] = ..., order: _Optional[str] = ...) -> None: ...

class ScaleJobRequest(_message.Message):
    __slots__ = ("name", "instances")
    NAME_FIELD_NUMBER: _ClassVar[int]
    INSTANCES_FIELD_NUMBER: _ClassVar[int]
    name: str
    instances: int
    def __init__(self, name: _Optional[str] = ..., instances: _Optional[int] = ...) -> None: ...

class ListEndpointsRequest(_message.Message):
    __slots__ = ("name", "port_index")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PORT_INDEX_FIELD_NUMBER: _ClassVar[int]
    name: str
    port_index: int
    def __init__(self, name: _Optional[str] = ..., port_index: _Optional[int] = ...) -> None: ...

class Endpoints(_message.Message):
    __slots__ = ("addresses",)
    ADDRESSES_FIELD_NUMBER: _ClassVar[int]
    addresses: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, addresses: _Optional[_Iterable[str]] = ...) -> None: ...

class RestartJobRequest(_message.Message):
    __slots__ = ("name", "reschedule", "batch_size", "batch_wait", "timeout")
    NAME_FIELD_NUMBER: _ClassVar[int]
    RESCHEDULE_FIELD_NUMBER: _ClassVar[int]
    BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    BATCH_WAIT_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    name: str
    reschedule: bool
    batch_size: str
    batch_wait: str
    timeout: str
    def __init__(self, name: _Optional[str] = ..., reschedule: _Optional[bool] = ..., batch_size: _Optional[str] = ..., batch_wait: _Optional[str] = ..., timeout: _Optional[str] = ...) -> None: ...

class Rollout(_message.Message):
    __slots__ = ("job", "id", "kind", "phase", "version", "total", "replaced", "skipped", "notes", "batch_size", "began", "deadline", "ended", "message")
    JOB_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    PHASE_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    REPLACED_FIELD_NUMBER: _ClassVar[int]
    SKIPPED_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    BEGAN_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    ENDED_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    job: str
    id: int
    kind: str
    phase: str
    version: int
    total: int
    replaced: int
    skipped: int
    notes: _containers.RepeatedScalarFieldContainer[str]
    batch_size: int
    began: str
    deadline: str
    ended: str
    message: str
    def __init__(self, job: _Optional[str] = ..., id: _Optional[int] = ..., kind: _Optional[str] = ..., phase: _Optional[str] = ..., version: _Optional[int] = ..., total: _Optional[int] = ..., replaced: _Optional[int] = ..., skipped: _Optional[int] = ..., notes: _Optional[_Iterable[str]] = ..., batch_size: _Optional[int] = ..., began: _Optional[str] = ..., deadline: _Optional[str] = ..., ended: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class Agent(_message.Message):
    __slots__ = ("id", "hostname", "state", "eligibility", "drain_by", "total", "used", "tasks", "attributes", "last_offer", "others", "reserved", "cordoned", "withheld", "resting_until", "maintenance_start", "maintenance_end", "namesakes")
    class AttributesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    HOSTNAME_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    ELIGIBILITY_FIELD_NUMBER: _ClassVar[int]
    DRAIN_BY_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    USED_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
    LAST_OFFER_FIELD_NUMBER: _ClassVar[int]
    OTHERS_FIELD_NUMBER: _ClassVar[int]
    RESERVED_FIELD_NUMBER: _ClassVar[int]
    CORDONED_FIELD_NUMBER: _ClassVar[int]
    WITHHELD_FIELD_NUMBER: _ClassVar[int]
    RESTING_UNTIL_FIELD_NUMBER: _ClassVar[int]
    MAINTENANCE_START_FIELD_NUMBER: _ClassVar[int]
    MAINTENANCE_END_FIELD_NUMBER: _ClassVar[int]
    NAMESAKES_FIELD_NUMBER: _ClassVar[int]
    id: str
    hostname: str
    state: str
    eligibility: str
    drain_by: str
    total: Resources
    used: Resources
    tasks: int
    attributes: _containers.ScalarMap[str, str]
    last_offer: str
    others: Resources
    reserved: Resources
    cordoned: bool
    withheld: str
    resting_until: str
    maintenance_start: str
    maintenance_end: str
    namesakes: int
    def __init__(self, id: _Optional[str] = ..., hostname: _Optional[str] = ..., state: _Optional[str] = ..., eligibility: _Optional[str] = ..., drain_by: _Optional[str] = ..., total: _Optional[_Union[Resources, _Mapping]] = ..., used: _Optional[_Union[Resources, _Mapping]] = ..., tasks: _Optional[int] = ..., attributes: _Optional[_Mapping[str, str]] = ..., last_offer: _Optional[str] = ..., others: _Optional[_Union[Resources, _Mapping]] = ..., reserved: _Optional[_Union[Resources, _Mapping]] = ..., cordoned: _Optional[bool] = ..., withheld: _Optional[str] = ..., resting_until: _Optional[str] = ..., maintenance_start: _Optional[str] = ..., maintenance_end: _Optional[str] = ..., namesakes: _Optional[int] = ...) -> None: ...

class ListAgentsRequest(_message.Message):
    __slots__ = ("search", "state", "eligibility", "page_size", "page_token", "ask_mesos")
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    ELIGIBILITY_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    ASK_MESOS_FIELD_NUMBER: _ClassVar[int]
    search: str
    state: _containers.RepeatedScalarFieldContainer[str]
    eligibility: _containers.RepeatedScalarFieldContainer[str]
    page_size: int
    page_token: str
    ask_mesos: bool
    def __init__(self, search: _Optional[str] = ..., state: _Optional[_Iterable[str]] = ..., eligibility: _Optional[_Iterable[str]] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ..., ask_mesos: _Optional[bool] = ...) -> None: ...

class ListAgentsResponse(_message.Message):
    __slots__ = ("agents", "next_page_token", "total", "others", "reserved")
    AGENTS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    OTHERS_FIELD_NUMBER: _ClassVar[int]
    RESERVED_FIELD_NUMBER: _ClassVar[int]
    agents: _containers.RepeatedCompositeFieldContainer[Agent]
    next_page_token: str
    total: int
    others: Resources
    reserved: Resources
    def __init__(self, agents: _Optional[_Iterable[_Union[Agent, _Mapping]]] = ..., next_page_token: _Optional[str] = ..., total: _Optional[int] = ..., others: _Optional[_Union[Resources, _Mapping]] = ..., reserved: _Optional[_Union[Resources, _Mapping]] = ...) -> None: ...

class GetAgentRequest(_message.Message):
    __slots__ = ("hostname",)
    HOSTNAME_FIELD_NUMBER: _ClassVar[int]
    hostname: str
    def __init__(self, hostname: _Optional[str] = ...) -> None: ...

class AgentDetail(_message.Message):
    __slots__ = ("agent", "runs")
    AGENT_FIELD_NUMBER: _ClassVar[int]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    agent: Agent
    runs: _containers.RepeatedCompositeFieldContainer[Run]
    def __init__(self, agent: _Optional[_Union[Agent, _Mapping]] = ..., runs: _Optional[_Iterable[_Union[Run, _Mapping]]] = ...) -> None: ...

class SetEligibilityRequest(_message.Message):
    __slots__ = ("hostname", "eligible")
    HOSTNAME_FIELD_NUMBER: _ClassVar[int]
    ELIGIBLE_FIELD_NUMBER: _ClassVar[int]
    hostname: str
    eligible: bool
    def __init__(self, hostname: _Optional[str] = ..., eligible: _Optional[bool] = ...) -> None: ...

class DrainAgentRequest(_message.Message):
    __slots__ = ("hostname", "deadline")
    HOSTNAME_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    hostname: str
    deadline: str
    def __init__(self, hostname: _Optional[str] = ..., deadline: _Optional[str] = ...) -> None: ...

class Host(_message.Message):
    __slots__ = ("hostname", "eligibility", "drain_by", "tasks", "warnings")
    HOSTNAME_FIELD_NUMBER: _ClassVar[int]
    ELIGIBILITY_FIELD_NUMBER: _ClassVar[int]
    DRAIN_BY_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    hostname: str
    eligibility: str
    drain_by: str
    tasks: int
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, hostname: _Optional[str] = ..., eligibility: _Optional[str] = ..., drain_by: _Optional[str] = ..., tasks: _Optional[int] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class GetClusterRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Cluster(_message.Message):
    __slots__ = ("version", "now", "leader", "connected", "trouble", "master", "framework_id", "agents", "total", "used", "jobs", "jobs_by_activity", "runs_by_phase", "inventory_closed", "not_imported", "suppressed", "revive_requested", "next_revive_allowed", "counters", "pause", "spare_agents", "holds", "hold_count", "others", "reserved", "no_notification_channel", "low_disk")
    class JobsByActivityEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class RunsByPhaseEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    class NotImportedEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class CountersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    VERSION_FIELD_NUMBER: _ClassVar[int]
    NOW_FIELD_NUMBER: _ClassVar[int]
    LEADER_FIELD_NUMBER: _ClassVar[int]
    CONNECTED_FIELD_NUMBER: _ClassVar[int]
    TROUBLE_FIELD_NUMBER: _ClassVar[int]
    MASTER_FIELD_NUMBER: _ClassVar[int]
    FRAMEWORK_ID_FIELD_NUMBER: _ClassVar[int]
    AGENTS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    USED_FIELD_NUMBER: _ClassVar[int]
    JOBS_FIELD_NUMBER: _ClassVar[int]
    JOBS_BY_ACTIVITY_FIELD_NUMBER: _ClassVar[int]
    RUNS_BY_PHASE_FIELD_NUMBER: _ClassVar[int]
    INVENTORY_CLOSED_FIELD_NUMBER: _ClassVar[int]
    NOT_IMPORTED_FIELD_NUMBER: _ClassVar[int]
    SUPPRESSED_FIELD_NUMBER: _ClassVar[int]
    REVIVE_REQUESTED_FIELD_NUMBER: _ClassVar[int]
    NEXT_REVIVE_ALLOWED_FIELD_NUMBER: _ClassVar[int]
    COUNTERS_FIELD_NUMBER: _ClassVar[int]
    PAUSE_FIELD_NUMBER: _ClassVar[int]
    SPARE_AGENTS_FIELD_NUMBER: _ClassVar[int]
    HOLDS_FIELD_NUMBER: _ClassVar[int]
    HOLD_COUNT_FIELD_NUMBER: _ClassVar[int]
    OTHERS_FIELD_NUMBER: _ClassVar[int]
    RESERVED_FIELD_NUMBER: _ClassVar[int]
    NO_NOTIFICATION_CHANNEL_FIELD_NUMBER: _ClassVar[int]
    LOW_DISK_FIELD_NUMBER: _ClassVar[int]
    version: str
    now: str
    leader: str
    connected: bool
    trouble: str
    master: str
    framework_id: str
    agents: AgentCounts
    total: Resources
    used: Resources
    jobs: int
    jobs_by_activity: _containers.ScalarMap[str, int]
    runs_by_phase: _containers.ScalarMap[str, int]
    inventory_closed: str
    not_imported: _containers.ScalarMap[str, str]
    suppressed: bool
    revive_requested: bool
    next_revive_allowed: str
    counters: _containers.ScalarMap[str, int]
    pause: Pause
    spare_agents: _containers.RepeatedScalarFieldContainer[str]
    holds: _containers.RepeatedCompositeFieldContainer[Hold]
    hold_count: int
    others: Resources
    reserved: Resources
    no_notification_channel: bool
    low_disk: str
    def __init__(self, version: _Optional[str] = ..., now: _Optional[str] = ..., leader: _Optional[str] = ..., connected: _Optional[bool] = ..., trouble: _Optional[str] = ..., master: _Optional[str] = ..., framework_id: _Optional[str] = ..., agents: _Optional[_Union[AgentCounts, _Mapping]] = ..., total: _Optional[_Union[Resources, _Mapping]] = ..., used: _Optional[_Union[Resources, _Mapping]] = ..., jobs: _Optional[int] = ..., jobs_by_activity: _Optional[_Mapping[str, int]] = ..., runs_by_phase: _Optional[_Mapping[str, int]] = ..., inventory_closed: _Optional[str] = ..., not_imported: _Optional[_Mapping[str, str]] = ..., suppressed: _Optional[bool] = ..., revive_requested: _Optional[bool] = ..., next_revive_allowed: _Optional[str] = ..., counters: _Optional[_Mapping[str, int]] = ..., pause: _Optional[_Union[Pause, _Mapping]] = ..., spare_agents: _Optional[_Iterable[str]] = ..., holds: _Optional[_Iterable[_Union[Hold, _Mapping]]] = ..., hold_count: _Optional[int] = ..., others: _Optional[_Union[Resources, _Mapping]] = ..., reserved: _Optional[_Union[Resources, _Mapping]] = ..., no_notification_channel: _Optional[bool] = ..., low_disk: _Optional[str] = ...) -> None: ...

class AgentCounts(_message.Message):
    __slots__ = ("registered", "available", "occupied", "assigned", "disabled")
    REGISTERED_FIELD_NUMBER: _ClassVar[int]
    AVAILABLE_FIELD_NUMBER: _ClassVar[int]
    OCCUPIED_FIELD_NUMBER: _ClassVar[int]
    ASSIGNED_FIELD_NUMBER: _ClassVar[int]
    DISABLED_FIELD_NUMBER: _ClassVar[int]
    registered: int
    available: int
    occupied: int
    assigned: int
    disabled: int
    def __init__(self, registered: _Optional[int] = ..., available: _Optional[int] = ..., occupied: _Optional[int] = ..., assigned: _Optional[int] = ..., disabled: _Optional[int] = ...) -> None: ...

class Hold(_message.Message):
    __slots__ = ("run_id", "job", "agent_id", "hostname")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    AGENT_ID_FIELD_NUMBER: _ClassVar[int]
    HOSTNAME_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    job: str
    agent_id: str
    hostname: str
    def __init__(self, run_id: _Optional[str] = ..., job: _Optional[str] = ..., agent_id: _Optional[str] = ..., hostname: _Optional[str] = ...) -> None: ...

class PauseClusterRequest(_message.Message):
    __slots__ = ("duration",)
    DURATION_FIELD_NUMBER: _ClassVar[int]
    duration: str
    def __init__(self, duration: _Optional[str] = ...) -> None: ...

class ResumeClusterRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Pause(_message.Message):
    __slots__ = ("paused", "since", "until", "waiting")
    PAUSED_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    paused: bool
    since: str
    until: str
    waiting: int
    def __init__(self, paused: _Optional[bool] = ..., since: _Optional[str] = ..., until: _Optional[str] = ..., waiting: _Optional[int] = ...) -> None: ...

class Pool(_message.Message):
    __slots__ = ("name", "size", "used", "waiting")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    USED_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    name: str
    size: int
    used: int
    waiting: int
    def __init__(self, name: _Optional[str] = ..., size: _Optional[int] = ..., used: _Optional[int] = ..., waiting: _Optional[int] = ...) -> None: ...

class SetPoolRequest(_message.Message):
    __slots__ = ("name", "size")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    name: str
    size: int
    def __init__(self, name: _Optional[str] = ..., size: _Optional[int] = ...) -> None: ...

class ListPoolsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListPoolsResponse(_message.Message):
    __slots__ = ("pools",)
    POOLS_FIELD_NUMBER: _ClassVar[int]
    pools: _containers.RepeatedCompositeFieldContainer[Pool]
    def __init__(self, pools: _Optional[_Iterable[_Union[Pool, _Mapping]]] = ...) -> None: ...

class DeletePoolRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class GetWishlistRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Wishlist(_message.Message):
    __slots__ = ("wishes", "price", "runs", "unhelped", "configured")
    WISHES_FIELD_NUMBER: _ClassVar[int]
    PRICE_FIELD_NUMBER: _ClassVar[int]
    RUNS_FIELD_NUMBER: _ClassVar[int]
    UNHELPED_FIELD_NUMBER: _ClassVar[int]
    CONFIGURED_FIELD_NUMBER: _ClassVar[int]
    wishes: _containers.RepeatedCompositeFieldContainer[Wish]
    price: float
    runs: int
    unhelped: int
    configured: bool
    def __init__(self, wishes: _Optional[_Iterable[_Union[Wish, _Mapping]]] = ..., price: _Optional[float] = ..., runs: _Optional[int] = ..., unhelped: _Optional[int] = ..., configured: _Optional[bool] = ...) -> None: ...

class Wish(_message.Message):
    __slots__ = ("name", "nodes", "size", "price")
    NAME_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    PRICE_FIELD_NUMBER: _ClassVar[int]
    name: str
    nodes: int
    size: Resources
    price: float
    def __init__(self, name: _Optional[str] = ..., nodes: _Optional[int] = ..., size: _Optional[_Union[Resources, _Mapping]] = ..., price: _Optional[float] = ...) -> None: ...

class GetOfferTimelineRequest(_message.Message):
    __slots__ = ("seconds",)
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    seconds: int
    def __init__(self, seconds: _Optional[int] = ...) -> None: ...

class OfferTimeline(_message.Message):
    __slots__ = ("samples", "now")
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    NOW_FIELD_NUMBER: _ClassVar[int]
    samples: _containers.RepeatedCompositeFieldContainer[OfferSample]
    now: str
    def __init__(self, samples: _Optional[_Iterable[_Union[OfferSample, _Mapping]]] = ..., now: _Optional[str] = ...) -> None: ...

class OfferSample(_message.Message):
    __slots__ = ("time", "received", "used", "declined", "revive_requests", "revives", "suppresses", "suppressed", "queued", "most_queued", "kept")
    TIME_FIELD_NUMBER: _ClassVar[int]
    RECEIVED_FIELD_NUMBER: _ClassVar[int]
    USED_FIELD_NUMBER: _ClassVar[int]
    DECLINED_FIELD_NUMBER: _ClassVar[int]
    REVIVE_REQUESTS_FIELD_NUMBER: _ClassVar[int]
    REVIVES_FIELD_NUMBER: _ClassVar[int]
    SUPPRESSES_FIELD_NUMBER: _ClassVar[int]
    SUPPRESSED_FIELD_NUMBER: _ClassVar[int]
    QUEUED_FIELD_NUMBER: _ClassVar[int]
    MOST_QUEUED_FIELD_NUMBER: _ClassVar[int]
    KEPT_FIELD_NUMBER: _ClassVar[int]
    time: str
    received: int
    used: int
    declined: int
    revive_requests: int
    revives: int
    suppresses: int
    suppressed: bool
    queued: int
    most_queued: int
    kept: int
    def __init__(self, time: _Optional[str] = ..., received: _Optional[int] = ..., used: _Optional[int] = ..., declined: _Optional[int] = ..., revive_requests: _Optional[int] = ..., revives: _Optional[int] = ..., suppresses: _Optional[int] = ..., suppressed: _Optional[bool] = ..., queued: _Optional[int] = ..., most_queued: _Optional[int] = ..., kept: _Optional[int] = ...) -> None: ...

class GetCallerRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class User(_message.Message):
    __slots__ = ("name", "admin", "read", "run", "write", "run_as", "max_priority")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ADMIN_FIELD_NUMBER: _ClassVar[int]
    READ_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    WRITE_FIELD_NUMBER: _ClassVar[int]
    RUN_AS_FIELD_NUMBER: _ClassVar[int]
    MAX_PRIORITY_FIELD_NUMBER: _ClassVar[int]
    name: str
    admin: bool
    read: _containers.RepeatedScalarFieldContainer[str]
    run: _containers.RepeatedScalarFieldContainer[str]
    write: _containers.RepeatedScalarFieldContainer[str]
    run_as: _containers.RepeatedScalarFieldContainer[str]
    max_priority: int
    def __init__(self, name: _Optional[str] = ..., admin: _Optional[bool] = ..., read: _Optional[_Iterable[str]] = ..., run: _Optional[_Iterable[str]] = ..., write: _Optional[_Iterable[str]] = ..., run_as: _Optional[_Iterable[str]] = ..., max_priority: _Optional[int] = ...) -> None: ...

class AddUserResponse(_message.Message):
    __slots__ = ("token", "warnings")
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    WARNINGS_FIELD_NUMBER: _ClassVar[int]
    token: str
    warnings: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, token: _Optional[str] = ..., warnings: _Optional[_Iterable[str]] = ...) -> None: ...

class ListUsersRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListUsersResponse(_message.Message):
    __slots__ = ("users",)
    USERS_FIELD_NUMBER: _ClassVar[int]
    users: _containers.RepeatedCompositeFieldContainer[User]
    def __init__(self, users: _Optional[_Iterable[_Union[User, _Mapping]]] = ...) -> None: ...

class DeleteUserRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class ListAuditRequest(_message.Message):
    __slots__ = ("name", "user", "since", "page_size", "page_token")
    NAME_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    SINCE_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    name: str
    user: str
    since: str
    page_size: int
    page_token: str
    def __init__(self, name: _Optional[str] = ..., user: _Optional[str] = ..., since: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListAuditResponse(_message.Message):
    __slots__ = ("entries", "next_page_token")
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[AuditEntry]
    next_page_token: str
    def __init__(self, entries: _Optional[_Iterable[_Union[AuditEntry, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class AuditEntry(_message.Message):
    __slots__ = ("time", "user", "address", "action", "team", "jobs", "detail")
    TIME_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    JOBS_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    time: str
    user: str
    address: str
    action: str
    team: str
    jobs: _containers.RepeatedScalarFieldContainer[str]
    detail: str
    def __init__(self, time: _Optional[str] = ..., user: _Optional[str] = ..., address: _Optional[str] = ..., action: _Optional[str] = ..., team: _Optional[str] = ..., jobs: _Optional[_Iterable[str]] = ..., detail: _Optional[str] = ...) -> None: ...

class RevertJobRequest(_message.Message):
    __slots__ = ("name", "version", "dry_run")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    name: str
    version: int
    dry_run: bool
    def __init__(self, name: _Optional[str] = ..., version: _Optional[int] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class ListDeletedJobsRequest(_message.Message):
    __slots__ = ("page_size", "page_token")
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    page_size: int
    page_token: str
    def __init__(self, page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListDeletedJobsResponse(_message.Message):
    __slots__ = ("jobs", "next_page_token")
    JOBS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    jobs: _containers.RepeatedCompositeFieldContainer[DeletedJob]
    next_page_token: str
    def __init__(self, jobs: _Optional[_Iterable[_Union[DeletedJob, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class DeletedJob(_message.Message):
    __slots__ = ("name", "team", "version", "deleted", "deleted_by")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    DELETED_BY_FIELD_NUMBER: _ClassVar[int]
    name: str
    team: str
    version: int
    deleted: str
    deleted_by: str
    def __init__(self, name: _Optional[str] = ..., team: _Optional[str] = ..., version: _Optional[int] = ..., deleted: _Optional[str] = ..., deleted_by: _Optional[str] = ...) -> None: ...

class Secret(_message.Message):
    __slots__ = ("name", "team", "updated", "updated_by", "readable")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    UPDATED_FIELD_NUMBER: _ClassVar[int]
    UPDATED_BY_FIELD_NUMBER: _ClassVar[int]
    READABLE_FIELD_NUMBER: _ClassVar[int]
    name: str
    team: str
    updated: str
    updated_by: str
    readable: bool
    def __init__(self, name: _Optional[str] = ..., team: _Optional[str] = ..., updated: _Optional[str] = ..., updated_by: _Optional[str] = ..., readable: _Optional[bool] = ...) -> None: ...

class SetSecretRequest(_message.Message):
    __slots__ = ("name", "team", "value")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    name: str
    team: str
    value: str
    def __init__(self, name: _Optional[str] = ..., team: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...

class ListSecretsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListSecretsResponse(_message.Message):
    __slots__ = ("secrets",)
    SECRETS_FIELD_NUMBER: _ClassVar[int]
    secrets: _containers.RepeatedCompositeFieldContainer[Secret]
    def __init__(self, secrets: _Optional[_Iterable[_Union[Secret, _Mapping]]] = ...) -> None: ...

class DeleteSecretRequest(_message.Message):
    __slots__ = ("name", "team")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    name: str
    team: str
    def __init__(self, name: _Optional[str] = ..., team: _Optional[str] = ...) -> None: ...

class RekeySecretsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class WatchEventsRequest(_message.Message):
    __slots__ = ("cursor", "name")
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    cursor: str
    name: str
    def __init__(self, cursor: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class Event(_message.Message):
    __slots__ = ("kind", "cursor", "time", "name", "deleted", "job", "run", "rollout", "host", "message")
    KIND_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    ROLLOUT_FIELD_NUMBER: _ClassVar[int]
    HOST_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    kind: str
    cursor: str
    time: str
    name: str
    deleted: bool
    job: JobSummary
    run: Run
    rollout: Rollout
    host: Host
    message: str
    def __init__(self, kind: _Optional[str] = ..., cursor: _Optional[str] = ..., time: _Optional[str] = ..., name: _Optional[str] = ..., deleted: _Optional[bool] = ..., job: _Optional[_Union[JobSummary, _Mapping]] = ..., run: _Optional[_Union[Run, _Mapping]] = ..., rollout: _Optional[_Union[Rollout, _Mapping]] = ..., host: _Optional[_Union[Host, _Mapping]] = ..., message: _Optional[str] = ...) -> None: ...
