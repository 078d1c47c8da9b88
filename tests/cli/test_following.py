"""The commands that follow something: a run, its log, a rollout, events."""

import json
import signal

import pytest

from kairos.cli.jobs import logs
from tests.support.cli import Cli
from tests.support.native import job, serving
from tests.support.transports import until


def running(cli, name, count=1):
    until(lambda: len(cli.json("job", "history", name, "--phase", "running")) == count)


def read_until(stream, words):
    return next(line for line in stream if words in line)


def test_wait_follows_retries_to_a_success(cli, name, tmp_path):
    cli.submit(job(name, f"test -e {tmp_path}/tried || ! touch {tmp_path}/tried"))
    run = cli.json("job", "run", name, "--wait")
    assert (run["outcome"], run["attempt"]) == ("succeeded", 1)


def test_wait_exits_with_the_last_attempts_status(cli, name):
    cli.submit(job(name, "exit 7", retries=1))
    result = cli("job", "run", name, "--wait", status=7)
    last, _ = cli.json("job", "history", name)
    assert result.stdout.startswith(f"Run {last['id']} failed on ")
    assert f"--stderr --run {last['id']}" in result.stderr


@pytest.mark.parametrize("status", [0, 4])
def test_wait_follows_a_sysbatch_round_and_its_key_finds_it_again(cli, name, status):
    cli.submit(job(name, f"exit {status}", type="sysbatch", schedule="0 0 29 2 *", retries=0))
    first = cli.json("job", "run", name, "--wait", "--key", "k", status=status)
    assert cli.json("job", "run", name, "--key", "k", status=status) == first


def test_a_skipped_or_killed_run_is_a_failure(cli, name):
    cli.submit(job(name, "sleep 60", overlap="skip"))
    with cli.spawn("job", "run", name, "--wait") as waiting:
        running(cli, name)
        assert " skipped: " in cli("job", "run", name, status=1).stdout
        cli("job", "kill", name)
        assert b" killed on " in waiting.communicate()[0]
    assert waiting.returncode != 0


def test_a_piped_log_is_the_tasks_own_bytes(cli, name, monkeypatch):
    monkeypatch.setattr(logs, "_CHUNK", 3)
    cli.submit(job(name, r"printf 'é\377\033[1m\r\n\000'; printf oops >&2"))
    cli("job", "run", name, "--wait")
    assert cli("job", "logs", name).stdout_bytes == b"\xc3\xa9\xff\x1b[1m\r\n\x00"
    assert cli("job", "logs", name, "--stderr").stdout == "oops"
    pieces = cli("job", "logs", name, "--json").stdout.splitlines()
    assert "".join(json.loads(piece)["text"] for piece in pieces) == "é\\xff\x1b[1m\r\n\0"


@pytest.mark.parametrize("end", ["", "\n"])
def test_tail_counts_lines_across_chunks(cli, name, monkeypatch, end):
    monkeypatch.setattr(logs, "_TAIL_CHUNK", 4)
    text = "one\n\nthe third\nfour" + end
    cli.submit(job(name, f"printf '{text}'"))
    cli("job", "run", name, "--wait")
    lines = text.splitlines(keepends=True)
    for count in range(6):
        wanted = "".join(lines[max(0, len(lines) - count) :])
        assert cli("job", "logs", name, "--tail", count).stdout == wanted


def test_follow_reads_the_new_run_as_it_writes_and_ends_with_it(cli, name, tmp_path):
    gate = tmp_path / "gate"
    cli.submit(job(name, "echo old"))
    old = cli.json("job", "run", name, "--wait")
    cli.submit(job(name, f"echo one; until test -e {gate}; do sleep 0.02; done; echo two"))
    cli("job", "run", name)
    with cli.spawn("job", "logs", name, "--follow") as following:
        assert following.stdout.readline() == b"one\n"
        gate.touch()
        assert following.stdout.read() == b"two\n"
    assert following.returncode == 0
    assert cli("job", "logs", name, "--run", old["id"], "-f").stdout == "old\n"


def test_a_reader_that_goes_away_causes_no_noise(cli, name):
    cli.submit(job(name, "seq 500000"))
    cli("job", "run", name, "--wait")
    with cli.spawn("job", "logs", name) as process:
        assert process.stdout.readline() == b"1\n"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_restart_is_followed_to_its_end(cli, name):
    cli.submit(job(name, "sleep 60", type="service", instances=2, update={"minHealthy": "0s"}))
    running(cli, name, 2)
    result = cli("job", "restart", name, "--batch_wait", "100ms")
    assert result.stdout == f"{name}: restart done: 2 of 2 replaced.\n"
    assert "\x1b" not in result.output
    shown = cli.on_terminal("job", "restart", name, "--batch-wait", "1s")
    assert "━".encode() in shown and b"2 of 2 replaced" in shown
    cli("job", "delete", name)


def test_a_restart_that_runs_out_of_time_fails(cli, name):
    check = {"command": "false", "grace": "1h"}
    cli.submit(job(name, "sleep 60", type="service", healthCheck=check))
    running(cli, name)
    # Long enough for the new task to be launched, or the rollout would be called blocked.
    result = cli("job", "restart", name, "--timeout", "10s", status=1)
    assert "within 10s" in result.stdout
    assert cli("job", "rollout", name, status=1).stdout == result.stdout
    cli("job", "delete", name)


def test_a_restart_reports_the_tasks_that_it_skipped(cli, name):
    cli.submit(job(name, "sleep 60", type="system"))
    running(cli, name)
    host = cli.json("agent", "list")[0]["hostname"]
    cli("agent", "ineligible", host)
    try:
        result = cli("job", "restart", name, "--reschedule")
    finally:
        cli("agent", "eligible", host)
    assert result.stdout.splitlines() == [
        f"{name}: reschedule done: 0 of 1 replaced, 1 skipped.",
        f"  Skipped {host}: the agent is ineligible",
    ]
    cli("job", "delete", name)


def test_an_interrupt_leaves_a_rollout_going_and_a_cancel_fails_its_watchers(cli, name):
    cli.submit(job(name, "sleep 60", type="service", instances=2, update={"minHealthy": "0s"}))
    running(cli, name, 2)
    assert cli.json("job", "restart", name, "--batch-wait", "1h", "--detach")["phase"] == "running"
    with cli.spawn("job", "rollout", name) as first, cli.spawn("job", "rollout", name) as second:
        try:
            for watcher in (first, second):
                read_until(watcher.stderr, b"1 of 2 replaced")
            first.send_signal(signal.SIGINT)
            assert first.stderr.read().startswith(b"The rollout goes on.")
        finally:
            cli("job", "restart", name, "--cancel")
        assert b"restart cancelled" in second.stdout.read()
    assert (first.returncode, second.returncode) == (130, 1)
    cli("job", "delete", name)


def test_following_outlasts_a_restart_of_the_server(tmp_path):
    with serving(tmp_path) as server:
        cli = Cli(server.url)
        cli.submit(job("patient"))
        host = cli.json("agent", "list")[0]["hostname"]
        cli("agent", "ineligible", host)
        with cli.spawn("events") as events, cli.spawn("job", "run", "patient", "--wait") as waiting:
            try:
                read_until(events.stderr, b"Watching")
                read_until(waiting.stderr, b"Attempt 1")
                server.stop()
                read_until(waiting.stderr, b"Trying again")
                server.start().wait_ready()
                read_until(events.stdout, b"reset")
                cli("agent", "eligible", host)
                assert b" succeeded on " in waiting.stdout.read()
                assert b":patient:" in read_until(events.stdout, b" succeeded on ")
                assert waiting.wait() == 0
            finally:
                waiting.kill()
                events.send_signal(signal.SIGINT)
            assert b"Traceback" not in events.stderr.read()
        assert events.returncode == 130
