from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Job(_message.Message):
    __slots__ = ("name", "command", "shell", "epsilon", "executor", "executor_flags", "task_info_data", "retries", "owner", "owner_name", "description", "is_async", "success_count", "error_count", "last_success", "last_error", "errors_since_last_success", "cpus", "disk", "mem", "disabled", "soft_error", "data_processing_job_type", "fetch", "uris", "environment_variables", "arguments", "high_priority", "run_as_user", "concurrent", "max_completion_time", "container", "constraints", "parents", "schedule", "schedule_time_zone", "type", "instances", "gpus", "ports", "labels", "overlap", "jitter", "kill_grace", "unreachable_grace", "health_check", "backoff", "update", "fired", "priority", "team", "pools", "params", "alert")
    class LabelsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class ParamsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    SHELL_FIELD_NUMBER: _ClassVar[int]
    EPSILON_FIELD_NUMBER: _ClassVar[int]
    EXECUTOR_FIELD_NUMBER: _ClassVar[int]
    EXECUTOR_FLAGS_FIELD_NUMBER: _ClassVar[int]
    TASK_INFO_DATA_FIELD_NUMBER: _ClassVar[int]
    RETRIES_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    OWNER_NAME_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    IS_ASYNC_FIELD_NUMBER: _ClassVar[int]
    SUCCESS_COUNT_FIELD_NUMBER: _ClassVar[int]
    ERROR_COUNT_FIELD_NUMBER: _ClassVar[int]
    LAST_SUCCESS_FIELD_NUMBER: _ClassVar[int]
    LAST_ERROR_FIELD_NUMBER: _ClassVar[int]
    ERRORS_SINCE_LAST_SUCCESS_FIELD_NUMBER: _ClassVar[int]
    CPUS_FIELD_NUMBER: _ClassVar[int]
    DISK_FIELD_NUMBER: _ClassVar[int]
    MEM_FIELD_NUMBER: _ClassVar[int]
    DISABLED_FIELD_NUMBER: _ClassVar[int]
    SOFT_ERROR_FIELD_NUMBER: _ClassVar[int]
    DATA_PROCESSING_JOB_TYPE_FIELD_NUMBER: _ClassVar[int]
    FETCH_FIELD_NUMBER: _ClassVar[int]
    URIS_FIELD_NUMBER: _ClassVar[int]
    ENVIRONMENT_VARIABLES_FIELD_NUMBER: _ClassVar[int]
    ARGUMENTS_FIELD_NUMBER: _ClassVar[int]
    HIGH_PRIORITY_FIELD_NUMBER: _ClassVar[int]
    RUN_AS_USER_FIELD_NUMBER: _ClassVar[int]
    CONCURRENT_FIELD_NUMBER: _ClassVar[int]
    MAX_COMPLETION_TIME_FIELD_NUMBER: _ClassVar[int]
    CONTAINER_FIELD_NUMBER: _ClassVar[int]
    CONSTRAINTS_FIELD_NUMBER: _ClassVar[int]
    PARENTS_FIELD_NUMBER: _ClassVar[int]
    SCHEDULE_FIELD_NUMBER: _ClassVar[int]
    SCHEDULE_TIME_ZONE_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    INSTANCES_FIELD_NUMBER: _ClassVar[int]
    GPUS_FIELD_NUMBER: _ClassVar[int]
    PORTS_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    OVERLAP_FIELD_NUMBER: _ClassVar[int]
    JITTER_FIELD_NUMBER: _ClassVar[int]
    KILL_GRACE_FIELD_NUMBER: _ClassVar[int]
    UNREACHABLE_GRACE_FIELD_NUMBER: _ClassVar[int]
    HEALTH_CHECK_FIELD_NUMBER: _ClassVar[int]
    BACKOFF_FIELD_NUMBER: _ClassVar[int]
    UPDATE_FIELD_NUMBER: _ClassVar[int]
    FIRED_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_FIELD_NUMBER: _ClassVar[int]
    TEAM_FIELD_NUMBER: _ClassVar[int]
    POOLS_FIELD_NUMBER: _ClassVar[int]
    PARAMS_FIELD_NUMBER: _ClassVar[int]
    ALERT_FIELD_NUMBER: _ClassVar[int]
    name: str
    command: str
    shell: bool
    epsilon: str
    executor: str
    executor_flags: str
    task_info_data: str
    retries: int
    owner: str
    owner_name: str
    description: str
    is_async: bool
    success_count: int
    error_count: int
    last_success: str
    last_error: str
    errors_since_last_success: int
    cpus: float
    disk: float
    mem: float
    disabled: bool
    soft_error: bool
    data_processing_job_type: bool
    fetch: _containers.RepeatedCompositeFieldContainer[Fetch]
    uris: _containers.RepeatedScalarFieldContainer[str]
    environment_variables: _containers.RepeatedCompositeFieldContainer[Variable]
    arguments: _containers.RepeatedScalarFieldContainer[str]
    high_priority: bool
    run_as_user: str
    concurrent: bool
    max_completion_time: int
    container: Container
    constraints: _containers.RepeatedCompositeFieldContainer[Constraint]
    parents: _containers.RepeatedScalarFieldContainer[str]
    schedule: str
    schedule_time_zone: str
    type: str
    instances: int
    gpus: int
    ports: _containers.RepeatedScalarFieldContainer[int]
    labels: _containers.ScalarMap[str, str]
    overlap: str
    jitter: str
    kill_grace: str
    unreachable_grace: str
    health_check: HealthCheck
    backoff: Backoff
    update: UpdatePolicy
    fired: int
    priority: int
    team: str
    pools: _containers.RepeatedScalarFieldContainer[str]
    params: _containers.ScalarMap[str, str]
    alert: Alert
    def __init__(self, name: _Optional[str] = ..., command: _Optional[str] = ..., shell: _Optional[bool] = ..., epsilon: _Optional[str] = ..., executor: _Optional[str] = ..., executor_flags: _Optional[str] = ..., task_info_data: _Optional[str] = ..., retries: _Optional[int] = ..., owner: _Optional[str] = ..., owner_name: _Optional[str] = ..., description: _Optional[str] = ..., is_async: _Optional[bool] = ..., success_count: _Optional[int] = ..., error_count: _Optional[int] = ..., last_success: _Optional[str] = ..., last_error: _Optional[str] = ..., errors_since_last_success: _Optional[int] = ..., cpus: _Optional[float] = ..., disk: _Optional[float] = ..., mem: _Optional[float] = ..., disabled: _Optional[bool] = ..., soft_error: _Optional[bool] = ..., data_processing_job_type: _Optional[bool] = ..., fetch: _Optional[_Iterable[_Union[Fetch, _Mapping]]] = ..., uris: _Optional[_Iterable[str]] = ..., environment_variables: _Optional[_Iterable[_Union[Variable, _Mapping]]] = ..., arguments: _Optional[_Iterable[str]] = ..., high_priority: _Optional[bool] = ..., run_as_user: _Optional[str] = ..., concurrent: _Optional[bool] = ..., max_completion_time: _Optional[int] = ..., container: _Optional[_Union[Container, _Mapping]] = ..., constraints: _Optional[_Iterable[_Union[Constraint, _Mapping]]] = ..., parents: _Optional[_Iterable[str]] = ..., schedule: _Optional[str] = ..., schedule_time_zone: _Optional[str] = ..., type: _Optional[str] = ..., instances: _Optional[int] = ..., gpus: _Optional[int] = ..., ports: _Optional[_Iterable[int]] = ..., labels: _Optional[_Mapping[str, str]] = ..., overlap: _Optional[str] = ..., jitter: _Optional[str] = ..., kill_grace: _Optional[str] = ..., unreachable_grace: _Optional[str] = ..., health_check: _Optional[_Union[HealthCheck, _Mapping]] = ..., backoff: _Optional[_Union[Backoff, _Mapping]] = ..., update: _Optional[_Union[UpdatePolicy, _Mapping]] = ..., fired: _Optional[int] = ..., priority: _Optional[int] = ..., team: _Optional[str] = ..., pools: _Optional[_Iterable[str]] = ..., params: _Optional[_Mapping[str, str]] = ..., alert: _Optional[_Union[Alert, _Mapping]] = ...) -> None: ...

class Fetch(_message.Message):
    __slots__ = ("uri", "executable", "cache", "extract", "output_file")
    URI_FIELD_NUMBER: _ClassVar[int]
    EXECUTABLE_FIELD_NUMBER: _ClassVar[int]
    CACHE_FIELD_NUMBER: _ClassVar[int]
    EXTRACT_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FILE_FIELD_NUMBER: _ClassVar[int]
    uri: str
    executable: bool
    cache: bool
    extract: bool
    output_file: str
    def __init__(self, uri: _Optional[str] = ..., executable: _Optional[bool] = ..., cache: _Optional[bool] = ..., extract: _Optional[bool] = ..., output_file: _Optional[str] = ...) -> None: ...

class Variable(_message.Message):
    __slots__ = ("name", "value", "secret")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    SECRET_FIELD_NUMBER: _ClassVar[int]
    name: str
    value: str
    secret: str
    def __init__(self, name: _Optional[str] = ..., value: _Optional[str] = ..., secret: _Optional[str] = ...) -> None: ...

class Pair(_message.Message):
    __slots__ = ("key", "value")
    KEY_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    key: str
    value: str
    def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...

class Constraint(_message.Message):
    __slots__ = ("attribute", "operator", "value")
    ATTRIBUTE_FIELD_NUMBER: _ClassVar[int]
    OPERATOR_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    attribute: str
    operator: str
    value: str
    def __init__(self, attribute: _Optional[str] = ..., operator: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...

class Container(_message.Message):
    __slots__ = ("type", "image", "network", "network_name", "network_infos", "volumes", "force_pull_image", "parameters")
    TYPE_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    NETWORK_NAME_FIELD_NUMBER: _ClassVar[int]
    NETWORK_INFOS_FIELD_NUMBER: _ClassVar[int]
    VOLUMES_FIELD_NUMBER: _ClassVar[int]
    FORCE_PULL_IMAGE_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    type: str
    image: str
    network: str
    network_name: str
    network_infos: _containers.RepeatedCompositeFieldContainer[Network]
    volumes: _containers.RepeatedCompositeFieldContainer[Volume]
    force_pull_image: bool
    parameters: _containers.RepeatedCompositeFieldContainer[Pair]
    def __init__(self, type: _Optional[str] = ..., image: _Optional[str] = ..., network: _Optional[str] = ..., network_name: _Optional[str] = ..., network_infos: _Optional[_Iterable[_Union[Network, _Mapping]]] = ..., volumes: _Optional[_Iterable[_Union[Volume, _Mapping]]] = ..., force_pull_image: _Optional[bool] = ..., parameters: _Optional[_Iterable[_Union[Pair, _Mapping]]] = ...) -> None: ...

class Network(_message.Message):
    __slots__ = ("name", "protocol", "labels", "port_mappings")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    PORT_MAPPINGS_FIELD_NUMBER: _ClassVar[int]
    name: str
    protocol: str
    labels: _containers.RepeatedCompositeFieldContainer[Pair]
    port_mappings: _containers.RepeatedCompositeFieldContainer[PortMapping]
    def __init__(self, name: _Optional[str] = ..., protocol: _Optional[str] = ..., labels: _Optional[_Iterable[_Union[Pair, _Mapping]]] = ..., port_mappings: _Optional[_Iterable[_Union[PortMapping, _Mapping]]] = ...) -> None: ...

class PortMapping(_message.Message):
    __slots__ = ("host_port", "container_port", "protocol")
    HOST_PORT_FIELD_NUMBER: _ClassVar[int]
    CONTAINER_PORT_FIELD_NUMBER: _ClassVar[int]
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    host_port: int
    container_port: int
    protocol: str
    def __init__(self, host_port: _Optional[int] = ..., container_port: _Optional[int] = ..., protocol: _Optional[str] = ...) -> None: ...

class Volume(_message.Message):
    __slots__ = ("container_path", "host_path", "mode", "external")
    CONTAINER_PATH_FIELD_NUMBER: _ClassVar[int]
    HOST_PATH_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    EXTERNAL_FIELD_NUMBER: _ClassVar[int]
    container_path: str
    host_path: str
    mode: str
    external: ExternalVolume
    def __init__(self, container_path: _Optional[str] = ..., host_path: _Optional[str] = ..., mode: _Optional[str] = ..., external: _Optional[_Union[ExternalVolume, _Mapping]] = ...) -> None: ...

class ExternalVolume(_message.Message):
    __slots__ = ("name", "provider", "options")
    NAME_FIELD_NUMBER: _ClassVar[int]
    PROVIDER_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    name: str
    provider: str
    options: _containers.RepeatedCompositeFieldContainer[Pair]
    def __init__(self, name: _Optional[str] = ..., provider: _Optional[str] = ..., options: _Optional[_Iterable[_Union[Pair, _Mapping]]] = ...) -> None: ...

class HealthCheck(_message.Message):
    __slots__ = ("protocol", "command", "path", "port_index", "port", "delay", "interval", "timeout", "grace", "max_failures")
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    PORT_INDEX_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    DELAY_FIELD_NUMBER: _ClassVar[int]
    INTERVAL_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    GRACE_FIELD_NUMBER: _ClassVar[int]
    MAX_FAILURES_FIELD_NUMBER: _ClassVar[int]
    protocol: str
    command: str
    path: str
    port_index: int
    port: int
    delay: str
    interval: str
    timeout: str
    grace: str
    max_failures: int
    def __init__(self, protocol: _Optional[str] = ..., command: _Optional[str] = ..., path: _Optional[str] = ..., port_index: _Optional[int] = ..., port: _Optional[int] = ..., delay: _Optional[str] = ..., interval: _Optional[str] = ..., timeout: _Optional[str] = ..., grace: _Optional[str] = ..., max_failures: _Optional[int] = ...) -> None: ...

class Backoff(_message.Message):
    __slots__ = ("initial", "factor", "max", "reset_after")
    INITIAL_FIELD_NUMBER: _ClassVar[int]
    FACTOR_FIELD_NUMBER: _ClassVar[int]
    MAX_FIELD_NUMBER: _ClassVar[int]
    RESET_AFTER_FIELD_NUMBER: _ClassVar[int]
    initial: str
    factor: float
    max: str
    reset_after: str
    def __init__(self, initial: _Optional[str] = ..., factor: _Optional[float] = ..., max: _Optional[str] = ..., reset_after: _Optional[str] = ...) -> None: ...

class UpdatePolicy(_message.Message):
    __slots__ = ("batch_size", "batch_wait", "min_healthy", "timeout", "order", "stop_delay", "revert")
    BATCH_SIZE_FIELD_NUMBER: _ClassVar[int]
    BATCH_WAIT_FIELD_NUMBER: _ClassVar[int]
    MIN_HEALTHY_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    STOP_DELAY_FIELD_NUMBER: _ClassVar[int]
    REVERT_FIELD_NUMBER: _ClassVar[int]
    batch_size: str
    batch_wait: str
    min_healthy: str
    timeout: str
    order: str
    stop_delay: str
    revert: bool
    def __init__(self, batch_size: _Optional[str] = ..., batch_wait: _Optional[str] = ..., min_healthy: _Optional[str] = ..., timeout: _Optional[str] = ..., order: _Optional[str] = ..., stop_delay: _Optional[str] = ..., revert: _Optional[bool] = ...) -> None: ...

class Alert(_message.Message):
    __slots__ = ("succeed_within", "slower_than")
    SUCCEED_WITHIN_FIELD_NUMBER: _ClassVar[int]
    SLOWER_THAN_FIELD_NUMBER: _ClassVar[int]
    succeed_within: str
    slower_than: str
    def __init__(self, succeed_within: _Optional[str] = ..., slower_than: _Optional[str] = ...) -> None: ...
