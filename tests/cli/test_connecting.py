"""Finding the server and the command, and what is said when either is not found."""

import json
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote

import pytest

from kairos.cli import agents, client, completion
from kairos.cli.jobs import listing
from kairos.core.queries.status import Activity, Use, Verdict
from kairos.model.jobs.spec import JobType
from mesos_lab import free_port
from tests.support.cli import Cli
from tests.support.native import job, serving

LOGIN = "ann:p@ss/w#rd é"


@pytest.fixture
def unanswered():
    """A port that is ours, and refuses connections until the test listens on it."""
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        yield ours, f"127.0.0.1:{ours.getsockname()[1]}"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """Its https URL, and its certificate."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    folder, port = tmp_path_factory.mktemp("guarded"), free_port()
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=here "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    tls = ("--ssl_cert_file", folder / "cert.pem", "--ssl_key_file", folder / "key.pem")
    with serving(folder / "state", "--http_credentials", LOGIN, "--https_port", port, *tls):
        yield f"https://127.0.0.1:{port}", str(folder / "cert.pem")


def test_common_options_go_anywhere_and_beat_the_environment(guarded, unanswered):
    url, certificate = guarded
    cli = Cli(unanswered[1], KAIROS_CREDENTIALS="ann:stale")
    options = ["--url", url, "--credentials", LOGIN, "--ca_file", certificate, "--json"]
    for at in range(3):
        words = ["job", "list"]
        assert cli(*words[:at], *options, *words[at:]).stdout == "[]\n"


def test_credentials_come_from_the_environment_or_the_url(guarded):
    url, certificate = guarded
    Cli(url, KAIROS_CREDENTIALS=LOGIN, KAIROS_CA_FILE=certificate)("job", "list")
    for login in (LOGIN, quote(LOGIN, safe=":")):
        Cli(url.replace("//", f"//{login}@") + "/", KAIROS_CA_FILE=certificate)("job", "list")


def test_each_failure_is_one_line_without_the_password(guarded, unanswered):
    url, certificate = guarded
    trusting = ("--ca-file", certificate)
    wrong = url.replace("//", "//ann:hunter2@")
    for args, words in [
        ((url, *trusting), "needs --credentials"),
        ((wrong, *trusting), "did not accept the credentials"),
        ((wrong,), "--ca-file"),
        ((wrong, "--ca-file", __file__), "Cannot read PEM"),
        ((wrong.replace("https", "http"),), "Lost the connection"),
        ((f"ann:hunter2@{unanswered[1]}",), f"Cannot reach Kairos at http://{unanswered[1]}: conn"),
        (("http://ann:hunter2",), "must look like"),
        ((url, "--credentials", "hunter2"), "USER:PASSWORD"),
    ]:
        result = Cli()("job", "list", "--url", *args, status=1)
        (line,) = result.output.splitlines()
        assert words in line and "hunter2" not in line


def test_a_silent_server_is_given_up_on(unanswered, monkeypatch):
    monkeypatch.setattr(client, "ANSWER_SECONDS", 0.2)
    unanswered[0].listen()
    error = json.loads(Cli(unanswered[1])("job", "list", "--json", status=1).stderr)
    assert error["code"] == "UNAVAILABLE" and "did not answer" in error["message"]


def test_following_gives_up_on_a_server_that_stays_away(unanswered, monkeypatch):
    monkeypatch.setattr(client, "PATIENCE_SECONDS", 0.1)
    with pytest.raises(client.Unavailable):
        next(client.poll(lambda: client.Client(unanswered[1]).call("GetCluster")))


@pytest.mark.parametrize(("status", "words"), [(200, "as Kairos does"), (404, "status 404")])
def test_another_program_on_the_port_is_recognised(status, words):
    class Page(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(b"<html>")

    with HTTPServer(("127.0.0.1", 0), Page) as other:
        threading.Thread(target=other.handle_request, daemon=True).start()
        assert words in Cli(f"127.0.0.1:{other.server_port}")("job", "list", status=1).stderr


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["jobs"], "did you mean job?"),
        (["submit"], "did you mean job submit?"),
        (["job", "histroy"], "did you mean history?"),
        (["job", "kill", "x", "--run", ""], "empty"),
        (["job", "history", ""], "empty"),
        (["job", "list", "--url", ""], "empty"),
        (["job", "restart", "x", "--timeout", "5"], "--timeout"),
        (["--credentials", "a:b", "serve", "--help"], "for client commands"),
    ],
)
def test_a_mistyped_command_line_is_explained(cli, args, words):
    assert words in cli(*args, status=2).stderr


def test_the_shell_completes_commands_and_job_names(cli, name, unanswered, monkeypatch):
    monkeypatch.setattr(completion, "_SECONDS", 60)
    cli.submit(job(f"{name}-a"), job(f"{name}-b"), job(f"not-{name}"))

    def completed(url, *words):
        line = {"COMP_WORDS": " ".join(["kairos", *words]), "COMP_CWORD": str(len(words))}
        result = Cli(url, _KAIROS_COMPLETE="bash_complete", **line)()
        return [item.removeprefix("plain,") for item in result.output.split()]

    url = cli.env["KAIROS_URL"]
    assert completed(url, "job", "r") == ["run", "restart", "rollout", "revert"]
    assert completed(unanswered[1], "--url", url, "job", "why", name) == [f"{name}-a", f"{name}-b"]
    assert completed(unanswered[1], "job", "why", name) == []
    assert "_KAIROS_COMPLETE=zsh_complete" in cli("completion", "zsh").stdout


def test_the_filters_offer_the_servers_own_words():
    assert set(listing.ACTIVITIES) == set(Activity)
    assert set(listing.TYPES) == set(JobType)
    assert set(listing.VERDICTS) == set(Verdict)
    assert set(agents.STATES) == set(Use)


def test_client_commands_import_no_server_code(server, name):
    script = """
import sys
from kairos.cli.main import kairos
for args in (["-h"], ["job", "-h"], ["job", "submit", "-"], ["job", "run", sys.argv[2], "--wait"]):
    kairos(["--url", sys.argv[1], *args], standalone_mode=False)
print(*sys.modules)
"""
    command = [sys.executable, "-c", script, server.url, name]
    done = subprocess.run(command, input=json.dumps(job(name)), capture_output=True, text=True)
    modules = set(done.stdout.splitlines()[-1].split())
    assert "kairos.cli.jobs.logs" in modules, done.stderr
    heavy = {"aiohttp", "asyncio", "grpc", "google.protobuf", "rich", "tenacity", "yaml"}
    ours = {f"kairos.{part}" for part in ("api", "core", "drivers", "runtime", "server", "store")}
    assert not modules & (heavy | ours)
