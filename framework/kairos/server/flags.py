"""Every flag of `kairos serve`. docs/flags.md says the same at more length."""

from typing import Any, NamedTuple

from kairos.core.settings import Settings
from kairos.model.jobs.intake import JobDefaults
from kairos.model.time.durations import DAY, MINUTE, SECOND

from . import kinds as k
from .kinds import Kind, choice, duration, text


class Flag(NamedTuple):
    name: str
    kind: Kind
    default: Any
    help: str
    negation: str = ""  # Another flag, which turns this one off.


_P, _J = Settings(), JobDefaults()
_NAME = text("NAME")

# fmt: off
STORE = (
    Flag("state_dir", k.DIRECTORY, None,
         "Holds the SQLite state and the embedded agent's sandboxes. Default: your data directory"),
    Flag("zk_hosts", k.ZK_HOSTS, "localhost:2181", "Keep the state in ZooKeeper, on these servers"),
    Flag("zk_path", text("PATH"), "/chronos/state", "Keep the state in ZooKeeper, under this node"),
    Flag("zk_timeout", duration("ms", zero=False), 10 * SECOND, "The ZooKeeper session's timeout"),
    Flag("zk_auth", k.USER_PASSWORD, None, "The only identity that may use the state in ZooKeeper"),
)

GROUPS: dict[str, tuple[Flag, ...]] = {
    "Mesos": (
        Flag("master", text("MASTER"), "local",
             "HOST:PORT[,...], zk://HOSTS/PATH, or local for the embedded agent"),
        Flag("user", _NAME, None, "Runs jobs that set no runAsUser. Default: Kairos's own user"),
        Flag("hostname", k.HOST, None, "The name others reach Kairos by. Default: this machine's"),
        Flag("mesos_framework_name", _NAME, "chronos", "The framework's name in Mesos"),
        Flag("mesos_role", text("ROLE"), "*", "The role to take offers for"),
        Flag("mesos_checkpoint", k.SWITCH, True, "Tasks survive a restart of their agent. Always"),
        Flag("failover_timeout", duration("s"), 7 * DAY, "How long tasks outlive Kairos's absence"),
        Flag("webui_url", k.URL, None, "For links to the web UI. Default: Kairos's own URL"),
        Flag("mesos_driver", choice("http", "pymesos"), "http", "The client that talks to Mesos"),
        Flag("mesos_authentication_principal", _NAME, "", "The framework's principal"),
        Flag("mesos_authentication_secret_file", k.SECRET_FILE, "", "Holds the principal's secret"),
        Flag("mesos_operator_principal", _NAME, "",
             "For the operator and agent APIs, if they do not take the framework's principal"),
        Flag("mesos_operator_secret_file", k.SECRET_FILE, "", "Holds that principal's secret"),
        Flag("mesos_ca_file", k.FILE, None, "Use https, and trust these PEM certificates"),
    ),
    "Embedded agent": (
        Flag("local_cpus", k.CORES, None, "Cores to offer. Default: the machine's"),
        Flag("local_mem", k.MEGABYTES, None, "Memory to offer. Default: most of the machine's"),
        Flag("local_disk", k.MEGABYTES, None, "Disk to offer. Default: most of the file system"),
    ),
    "State": (
        *STORE,
        Flag("secret_key_file", k.FILE, None,
             "The keys that encrypt secrets. Default: secret.key, made beside the SQLite state"),
    ),
    "Listening": (
        Flag("http_address", k.HOST, "127.0.0.1", "Any but loopback needs --http_credentials"),
        Flag("http_port", k.PORT, 8080, "0 picks a free port"),
        Flag("grpc_port", k.PORT, None, "0 turns gRPC off. Default: the HTTP port plus 1000"),
        Flag("http_credentials", k.USER_PASSWORD, None, "Require HTTP Basic, of gRPC too"),
        Flag("http_realm", _NAME, "Mesosphere", "The realm that a browser is told"),
        Flag("allow_unauthenticated", k.SWITCH, False,
             "Let anyone who can reach the address run commands"),
        Flag("allowed_hosts", k.HOSTS, (), "Further names that Kairos goes by, such as a proxy's"),
        Flag("ssl_cert_file", k.FILE, None, "A PEM certificate chain. Turns TLS on"),
        Flag("ssl_key_file", k.FILE, None, "Its unencrypted PEM key"),
        Flag("ssl_ca_file", k.FILE, None, "PEM certificates by which a standby trusts the leader"),
        Flag("https_address", k.HOST, None, "Default: --http_address"),
        Flag("https_port", k.PORT, 8443, "0 picks a free port"),
        Flag("disable_http", k.SWITCH, False, "Serve only HTTPS"),
        Flag("http_compression", k.SWITCH, None,
             "Compress large replies. Default: only for other machines",
             "disable_http_compression"),
    ),
    "Offers": (
        Flag("revive_offers_for_new_jobs", k.SWITCH, _P.revive_for_new_jobs,
             "Take offers only while runs wait. Without it, jobs can starve",
             "disable_revive_offers_for_new_jobs"),
        Flag("decline_offer_duration", duration("ms"), None,
             "How long unused offers stay away. Default: 1h, or 5s without reviving"),
        Flag("min_revive_offers_interval", duration("ms"), None,
             "The least time between revives. Default: 5s, or 0 on the embedded agent"),
        Flag("spare_offers", k.COUNT, _P.spare_offers,
             "How many agents' offers to keep in hand while a revive would have to wait"),
        Flag("hold_after", duration(), _P.hold_after,
             "How long later runs may pass a queued one, before an agent is held for it"),
    ),
    "Jobs": (
        Flag("mesos_task_cpu", k.CORES, _J.cpus, "For a job that sets no cpus"),
        Flag("mesos_task_mem", k.MEGABYTES, _J.mem, "For a job that sets no mem"),
        Flag("mesos_task_disk", k.DISK, _J.disk, "For a job that sets no disk"),
        Flag("task_epsilon", duration("s"), _P.task_epsilon, "For a job that sets no epsilon"),
        Flag("failure_retry", duration("ms"), _P.failure_retry, "The wait before a retry"),
        Flag("disable_after_failures", k.COUNT, _P.disable_after_failures,
             "Disable a job after this many failed runs in a row. 0 is never"),
        Flag("history_per_job", k.POSITIVE, _P.history_per_job, "Ended runs kept for each job"),
        Flag("history_total", k.POSITIVE, _P.history_total, "Ended runs kept in all"),
        Flag("job_history_limit", k.COUNT, 5, "Entries in Chronos's taskStatHistory"),
    ),
    "Tasks and agents": (
        Flag("reconciliation_interval", duration("s", zero=False), _P.reconciliation_interval,
             "How often tasks are checked against the master"),
        Flag("unreachable_grace", duration(), _P.unreachable_grace,
             "The wait for a lost task, for a job that sets no unreachableGrace"),
        Flag("launch_timeout", duration(zero=False), _P.launch_timeout,
             "How long a task may take to start, pulling its image included"),
        Flag("kill_timeout", duration(zero=False), _P.kill_timeout,
             "How long after its killGrace a killed task's run is closed"),
        Flag("maintenance_lead", duration(), _P.maintenance_lead,
             "How long before a maintenance window its agent gets no new tasks"),
        Flag("rest_after_failures", k.COUNT, _P.rest_after_failures,
             "Rest an agent once this many different jobs fail on it in a row. 0 is never"),
        Flag("rest_duration", duration(zero=False), _P.rest_duration, "How long an agent rests"),
        Flag("rest_max_share", k.SHARE, _P.rest_max_share,
             "The largest share of agents that may rest at once, from 0 to 1"),
    ),
    "Jobs that can never fit": (
        Flag("unsatisfiable_grace", duration(), _P.unsatisfiable_grace,
             "How long a run that fits no agent waits before it is cancelled"),
        Flag("node_sizes", k.NODE_SIZES, (), "JSON or YAML: the machines an autoscaler could add"),
        Flag("max_nodes", k.POSITIVE, None, "Cancel a job that needs more nodes than this"),
        Flag("max_price", k.NUMBER, None, "Cancel a job whose nodes would cost more than this"),
    ),
    "Notifications": (
        Flag("cluster_name", _NAME, "", "Starts each subject"),
        Flag("mail_server", k.HOST_PORT, "", "The SMTP server"),
        Flag("mail_from", text("ADDRESS"), "", "The sender"),
        Flag("mail_user", _NAME, "", "The SMTP login"),
        Flag("mail_password", k.PASSWORD, "", "Its password"),
        Flag("mail_ssl", k.SWITCH, False, "Use TLS from the start of the connection"),
        Flag("slack_url", k.URL, "", "A Slack webhook"),
        Flag("mattermost_url", k.URL, "", "A Mattermost webhook"),
        Flag("http_notification_url", k.URL, "", "Is sent each notification as JSON"),
        Flag("http_notification_credentials", k.USER_PASSWORD, "", "HTTP Basic for that URL"),
        Flag("raven_dsn", k.URL, "", "A Sentry DSN"),
    ),
    "Metrics and logs": (
        Flag("graphite_host_port", k.HOST_PORT, "", "Send metrics to this Graphite"),
        Flag("graphite_group_prefix", text("PREFIX"), "", "Starts each metric's path"),
        Flag("graphite_reporting_interval", duration("s", zero=False), MINUTE, "How often to send"),
        Flag("log_level", choice("debug", "info", "warning", "error"), "info",
             "debug adds a line for each request"),
    ),
}
# fmt: on

FLAGS = {flag.name: flag for group in GROUPS.values() for flag in group}

# Chronos's flags that mean nothing here, with what to do instead.
_CASSANDRA = "contact_points port keyspace table stat_count_table consistency ttl user password"
IGNORED = {
    **dict.fromkeys(
        (f"cassandra_{name}" for name in _CASSANDRA.split()),
        "run history is kept with the state; see --history_per_job",
    ),
    "schedule_horizon": "each run starts when it is due, without polling; remove the flag",
    "leader_max_idle_time": "a silent leader is replaced after --zk_timeout",
    "assets_path": "the web UI is built in; serve your own files from another web server",
}
REFUSED = dict.fromkeys(
    ("ssl_keystore_path", "ssl_keystore_password"),
    "Kairos cannot read a Java keystore. Convert it to PEM (keytool -importkeystore "
    "-deststoretype PKCS12, then openssl pkcs12 -nodes), and give --ssl_cert_file and "
    "--ssl_key_file instead",
)

# Each of these would do nothing, or half of something, without the others that it names.
NEEDS = {
    "mesos_authentication_secret_file": ("mesos_authentication_principal",),
    "mesos_operator_principal": ("mesos_operator_secret_file",),
    "mesos_operator_secret_file": ("mesos_operator_principal",),
    "ssl_cert_file": ("ssl_key_file",),
    "ssl_key_file": ("ssl_cert_file",),
    "https_address": ("ssl_cert_file", "ssl_key_file"),
    "https_port": ("ssl_cert_file", "ssl_key_file"),
    "disable_http": ("ssl_cert_file", "ssl_key_file"),
    "mail_server": ("mail_from",),
    "mail_from": ("mail_server",),
    "mail_user": ("mail_password", "mail_server"),
    "mail_password": ("mail_user", "mail_server"),
    "mail_ssl": ("mail_server",),
    "http_notification_credentials": ("http_notification_url",),
    "max_price": ("node_sizes",),
}
