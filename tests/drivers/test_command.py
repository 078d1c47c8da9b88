import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kairos.drivers.command import checked_port, command_of
from kairos.model.errors import Invalid
from tests.support.drivers import run_of, spec_of

IMAGE = {"image": "busybox"}


def command(run=None, **job):
    spec = spec_of(**job)
    return command_of(run_of(spec, **run or {}), spec.message)


def shell_output(line):
    return subprocess.run(["sh", "-c", line], capture_output=True, check=True).stdout.decode()


def test_a_jobs_own_arguments_are_shell_text():
    made = command(command="echo", arguments=["a", "$((1 + 2))"])
    assert shell_output(made.value) == "a 3\n"


def test_without_a_shell_the_program_name_is_left_alone():
    made = command(command="/bin/ls", shell=False, arguments=["ls", "-l"])
    assert made[:3] == ("/bin/ls", False, ["ls", "-l"])


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.text(" \n;&|$`'\"\\*#~(a"), min_size=1, max_size=4))
def test_a_runs_arguments_replace_the_jobs_and_stay_text(words):
    made = command({"arguments": shlex.join(words)}, command="printf '%s,'", arguments=["own"])
    assert shell_output(made.value) == "".join(f"{word}," for word in words)


@pytest.mark.parametrize(
    ("job", "argv"),
    [
        ({"command": "/bin/ls", "arguments": ["ls", "own"]}, ["ls", "-a", "b c"]),
        ({"command": "/bin/ls"}, ["/bin/ls", "-a", "b c"]),
        ({"command": "ls", "container": {"type": "MESOS", **IMAGE}}, ["ls", "-a", "b c"]),
        ({"command": "ls", "container": IMAGE}, ["-a", "b c"]),
        ({"command": "", "container": {"type": "MESOS", **IMAGE}}, ["-a", "b c"]),
    ],
)
def test_a_runs_first_argument_is_not_lost_as_the_program_name(job, argv):
    assert command({"arguments": "-a 'b c'"}, shell=False, **job).arguments == argv


def test_empty_arguments_for_a_run_remove_the_jobs():
    assert command({"arguments": ""}, command="echo", arguments=["own"]).value == "echo"


def test_an_unclosed_quote_is_refused():
    with pytest.raises(Invalid, match="arguments: cannot be split"):
        command({"arguments": "it's"})


def test_no_command_means_the_images_entry_point():
    assert command(command="", container=IMAGE, arguments=["-v"])[:3] == ("", False, ["-v"])


def test_a_url_is_fetched_and_run():
    made = command(command="https://example.test/bin/$go.sh now", shell=False, uris=["/other"])
    assert made[:3] == (r'"./\$go.sh" now', True, [])
    assert [(each.uri, each.executable) for each in made.fetch] == [
        ("https://example.test/bin/$go.sh", True)
    ]


@pytest.mark.parametrize("line", ["httpd -f", "ftp example.test", "http GET http://example.test/"])
def test_a_command_that_only_starts_like_a_url_is_a_command(line):
    made = command(command=line)
    assert (made.value, made.fetch) == (line, [])


def test_archives_are_extracted_unless_the_job_says_not():
    made = command(fetch=[{"uri": "/a"}, {"uri": "/b", "extract": False}], uris=["/c"])
    assert [(each.uri, each.extract) for each in made.fetch] == [
        ("/a", True),
        ("/b", False),
        ("/c", True),
    ]


def test_the_environment_is_chronoss_and_its_built_ins_win():
    own = [{"name": "HOST", "value": "mine"}, {"name": "EMPTY", "value": ""}]
    run = {"hostname": "node", "due": 5, "attempt": 2, "ports": (31000, 80), "instance": "3"}
    made = command(run, type="service", owner="ops@example.test", environmentVariables=own)
    task_id = made.environment["mesos_task_id"]
    assert task_id.startswith("job.")
    assert made.environment == {
        "mesos_task_id": task_id,
        "MESOS_TASK_ID": task_id,
        "HOST": "node",
        "CHRONOS_JOB_NAME": "job",
        "CHRONOS_JOB_OWNER": "ops@example.test",
        "CHRONOS_JOB_RUN_TIME": "5",
        "CHRONOS_JOB_RUN_ATTEMPT": "2",
        "CHRONOS_RESOURCE_CPU": "0.1",
        "CHRONOS_RESOURCE_MEM": "32.0",
        "CHRONOS_RESOURCE_DISK": "8.0",
        "PORT": "31000",
        "PORT0": "31000",
        "PORT1": "80",
        "PORTS": "31000,80",
        "KAIROS_INSTANCE": "3",
        "EMPTY": "",
    }


def test_a_health_check_finds_its_port():
    spec = spec_of(ports=[0, 0], healthCheck={"portIndex": 1})
    assert checked_port(spec.fields.health_check, run_of(spec, ports=(7, 8))) == 8


def test_a_jobs_own_port_variable_wins():
    own = [{"name": "PORT", "value": "8080"}]
    made = command({"ports": (31000,)}, environmentVariables=own).environment
    assert (made["PORT"], made["PORT0"]) == ("8080", "31000")
