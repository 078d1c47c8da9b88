import dataclasses
import re
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner

from kairos.cli.serve import serve
from kairos.core.settings import Settings
from kairos.model.errors import Invalid
from kairos.server import addresses, configuration, stores
from kairos.server.flags import FLAGS, IGNORED, REFUSED
from kairos.server.reading import Flags

CHRONOS_FLAGS = """
    master user hostname mesos_framework_name mesos_role mesos_checkpoint failover_timeout webui_url
    mesos_authentication_principal mesos_authentication_secret_file mesos_task_cpu mesos_task_mem
    mesos_task_disk reconciliation_interval failure_retry disable_after_failures task_epsilon
    schedule_horizon leader_max_idle_time revive_offers_for_new_jobs decline_offer_duration
    min_revive_offers_interval zk_hosts zk_path zk_timeout zk_auth mail_server mail_from mail_user
    mail_password mail_ssl slack_url mattermost_url raven_dsn cluster_name http_notification_url
    http_notification_credentials graphite_host_port graphite_group_prefix
    graphite_reporting_interval cassandra_contact_points cassandra_port cassandra_keyspace
    cassandra_table cassandra_stat_count_table cassandra_consistency cassandra_ttl cassandra_user
    cassandra_password job_history_limit http_port http_address https_port assets_path
    http_credentials http_realm ssl_keystore_path ssl_keystore_password https_address disable_http
    http_compression disable_http_compression
"""
OWN = {*FLAGS, *(flag.negation for flag in FLAGS.values() if flag.negation)}


def read(line="", **environment):
    return Flags(line.split(), environment)


def test_every_chronos_flag_is_understood():
    assert set(CHRONOS_FLAGS.split()) <= {*OWN, *IGNORED, *REFUSED}


def test_the_reference_and_help_list_every_flag():
    page = (Path(__file__).parents[2] / "docs/flags.md").read_text()
    rows = "".join(re.findall(r"^\| (`--.*?) \|", page, re.MULTILINE))
    assert set(re.findall(r"--(\w+)", rows)) == {*OWN, *IGNORED, *REFUSED}
    assert set(re.findall(r"--(\w+)", CliRunner().invoke(serve, ["--help"]).output)) >= OWN


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("--http-port 1", "http_port", 1),
        ("--http_port=1 --http-port=2", "http_port", 2),
        ("--failover_timeout 90", "failover_timeout", 90_000),
        ("--failure_retry 90", "failure_retry", 90),
        ("--failure_retry 1m30s", "failure_retry", 90_000),
        ("--task_epsilon 0.5", "task_epsilon", 500),
        ("--allow_unauthenticated --http_port 1", "allow_unauthenticated", True),
        ("--allow_unauthenticated false", "allow_unauthenticated", False),
        ("--revive_offers_for_new_jobs=false", "revive_offers_for_new_jobs", False),
        ("--disable-http-compression", "http_compression", False),
        ("--zk_hosts zk://a:1,b:2/mesos", "zk_hosts", "a:1,b:2"),
        ("--http_credentials me:a=b:c", "http_credentials", "me:a=b:c"),
        ("--http_address [::1]", "http_address", "::1"),
        ("--allowed_hosts https://A.example/,b:81", "allowed_hosts", ("a.example", "b:81")),
    ],
)
def test_values_as_people_type_them(line, name, value):
    assert getattr(read(line), name) == value


def test_the_command_line_beats_kairos_variables_which_beat_older_ones():
    environment = {}
    for prefix in ("MESOSPHERE", "CHRONOS", "KAIROS"):
        environment[f"{prefix}_HTTP_CREDENTIALS"] = f"{prefix}:x\n"
        assert read(**environment).http_credentials == f"{prefix}:x"
    assert read("--http_credentials a:b", **environment).http_credentials == "a:b"
    off = {"CHRONOS_DISABLE_REVIVE_OFFERS_FOR_NEW_JOBS": ""}
    assert not read(**off).revive_offers_for_new_jobs
    assert read("--revive_offers_for_new_jobs", **off).revive_offers_for_new_jobs


def test_variables_that_set_nothing():
    flags = read(
        CHRONOS_JOB_NAME="outer",
        CHRONOS_RESOURCE_MEM="64",
        KAIROS_INSTANCE="0",
        KAIROS_URL="elsewhere",
        KAIROS_CREDENTIALS="a:b",
        KAIROS_ALLOW_UNAUTHENTICATED="",
        CHRONOS_SLACK_URL="",
    )
    assert (flags.given, flags.warnings) == ({}, [])
    assert read(CHRONOS_JOB_HISTORY_LIMIT="9").job_history_limit == 9


@pytest.mark.parametrize(
    ("line", "environment", "warning"),
    [
        ("--cassandra_password hunter2", {}, "--cassandra_password is ignored: run history"),
        ("", {"KAIROS_HTTP_CREDENTIAL": "a:hunter2"}, "did you mean --http_credentials?"),
        ("--master m:1 --failover_timeout 0", {}, "Mesos kills every task"),
        ("--master zk://a:hunter2@m:1/mesos", {}, "give --zk_hosts"),
        ("--master m:1 --local_cpus 2", {}, "--local_cpus is ignored"),
        ("--zk_hosts zk:1", {}, "Anyone who can reach ZooKeeper"),
        ("--master m:1 --zk_path /a", {}, "the same --zk_auth"),
    ],
)
def test_harmless_mistakes_get_a_warning(line, environment, warning):
    [said] = configuration.cautions(read(line, **environment))
    assert warning in said
    assert "hunter2" not in said


def test_a_closed_zookeeper_gets_no_warning():
    assert not configuration.cautions(read("--zk_hosts zk:1", KAIROS_ZK_AUTH="a:hunter2"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--http_credentails=a:hunter2", "did you mean --http_credentials?"),
        ("--http_credentials hunter2", "--http_credentials: must be USER:PASSWORD"),
        ("--http_credentials a:my hunter2", "stray word after --http_credentials"),
        ("--mail_password --hunter2", "--mail_password: needs a value"),
        ("-d 5", "one-letter"),
        ("--http_port 70000", "from 0 to 65,535"),
        ("--unreachable_grace 30", "with a unit"),
        ("--reconciliation_interval 0", "more than 0"),
        ("--ssl_keystore_password hunter2", "--ssl_cert_file"),
        ("--disable_http", "needs --ssl_cert_file and --ssl_key_file"),
        ("--mail_server smtp:25", "needs --mail_from"),
        ("--mail_server smtp:25 --mail_from a@b --mail_password hunter2", "needs --mail_user"),
        ("--mail_server a:hunter2@smtp:25", "no credentials"),
        ("--slack_url hooks/hunter2", "https://"),
        ("--zk_hosts zk://a:hunter2@zk:1/x", "--zk_auth"),
        ("--zk_auth a:hunter2", "needs --zk_hosts or --zk_path"),
        ("--mesos_authentication_secret_file hunter2", "cannot read the file"),
        ("--mesos_authentication_principal me", "needs --master"),
    ],
)
def test_other_mistakes_are_refused_without_showing_secrets(line, message, tmp_path):
    with pytest.raises(Invalid, match=re.escape(message)) as refusal:
        flags = read(line, KAIROS_STATE_DIR=str(tmp_path))
        stores.make_store(flags)
        configuration.make_driver(flags, "")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("variable", ["KAIROS_HTTP_CREDENTIALS", "MESOSPHERE_KEYSTORE_PATH"])
def test_a_security_variable_is_not_silently_dropped(variable):
    with pytest.raises(Invalid, match=variable):
        read(**{variable: "" if "CRED" in variable else "store.jks"})


@pytest.mark.parametrize("content", ["sé cret", "sé cret\n", "\ufeffsé cret\r\n\r\n"])
def test_secret_files_as_editors_save_them(content, tmp_path):
    (tmp_path / "secret").write_bytes(content.encode())
    line = f"--mesos_authentication_secret_file {tmp_path}/secret"
    flags = read(f"{line} --mesos_authentication_principal me")
    assert flags.mesos_authentication_secret_file == "sé cret"
    with pytest.raises(Invalid, match="needs --mesos_authentication_principal"):
        read(line)


def test_offer_defaults_depend_on_the_master_and_on_reviving():
    def policy(line=""):
        return dataclasses.replace(configuration.make_policy(read(line)), default_account="")

    assert policy("--master m:1") == Settings()
    assert policy() == Settings(min_revive_interval=0)
    off = "--master m:1 --disable_revive_offers_for_new_jobs"
    assert policy(off) == Settings(False, decline_duration=5000)
    assert (
        configuration.make_policy(read(f"{off} --decline_offer_duration 7")).decline_duration == 7
    )


def test_every_field_of_the_policy_has_a_flag(tmp_path):
    (tmp_path / "sizes.yaml").write_bytes(b"\xef\xbb\xbfsmall:\r\n  cpus: 2\r\n  mem: 512\r\n")
    line = f"--disable_revive_offers_for_new_jobs --node_sizes {tmp_path}/sizes.yaml --user tasks"
    line += " --slack_url http://127.0.0.1/hook"
    for flag in FLAGS.values():
        if sample := {"DURATION": "7ms", "N": "7", "NUMBER": "7", "SHARE": "1"}.get(
            flag.kind.placeholder.partition("|")[0]
        ):
            line += f" --{flag.name} {sample}"
    policy = configuration.make_policy(read(line))
    for field in dataclasses.fields(Settings):
        assert getattr(policy, field.name) != field.default, field.name
    assert policy.node_sizes[0].name == "small"


@contextmanager
def listening(line):
    flags = read(f"--http_port 0 {line}")
    listeners = addresses.open_listeners(flags)
    try:
        yield flags, listeners
    finally:
        for listener in listeners:
            listener.socket.close()


@pytest.mark.parametrize(
    ("line", "url"),
    [
        ("--hostname one", "http://127.0.0.1"),
        ("--hostname one --http_address 0.0.0.0 --http_credentials a:b", "http://one"),
        ("--hostname one --http_address 0.0.0.0 --allow_unauthenticated", "http://one"),
        ("--hostname one {tls}", "https://one"),
        ("{tls} --disable_http", "https://127.0.0.1"),
    ],
)
def test_the_advertised_url(line, url, pem):
    tls = "--https_port 0 --ssl_cert_file {} --ssl_key_file {}".format(*pem)
    with listening(line.format(tls=tls)) as (flags, listeners):
        assert addresses.advertised_url(flags, listeners) == f"{url}:{listeners[-1].port}"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--http_address 0.0.0.0", "--http_credentials"),
        ("--ssl_cert_file {0} --ssl_key_file {1} --https_address 0.0.0.0 --disable_http", "Anyone"),
        ("--ssl_cert_file {1} --ssl_key_file {0}", "the key that fits"),
        ("--ssl_ca_file {1}", "no PEM certificate"),
    ],
)
def test_unsafe_or_broken_listening_is_refused(line, message, pem):
    with pytest.raises(Invalid, match=message), listening(line.format(*pem)):
        pass
