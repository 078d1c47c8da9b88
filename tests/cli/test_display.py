import json
import re

import pytest

from kairos.cli.terminal import text
from kairos.cli.terminal.printing import print_table
from tests.support.native import job

HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b31m\u202e[bold]<b>x</b>\rover"


def cells(line):
    return re.split(r"  +", line)


def test_the_list_shows_outcome_and_next_run(cli, name):
    cli.submit(job(name, "false", retries=0), job(f"{name}-child", parents=[name]))
    cli("job", "run", name, "--wait", status=1)
    headings, *lines = cli("job", "list", "--search", name).stdout.splitlines()
    parent, child = (dict(zip(cells(headings), cells(line), strict=True)) for line in lines)
    assert (parent["NAME"], parent["STATE"], parent["OUTCOME"]) == (name, "idle", "failure")
    assert re.fullmatch(r"now|\w+ ago", parent["LAST RUN"])
    assert re.fullmatch(r"in \d+d", parent["NEXT RUN"])
    assert (child["OUTCOME"], child["SCHEDULE"]) == ("-", f"after {name}")
    failed = cli.json("job", "list", "--search", name, "--outcome", "Failure,success")
    assert [each["name"] for each in failed] == [name]


def test_history_shows_what_each_version_changed(cli, name):
    cli.submit(job(name))
    cli.submit(job(name, mem=2))
    second, change, first = cli("job", "history", name, "--diff").stdout.splitlines()
    assert (second[:9], change, first[:9]) == ("Version 2", "  ~ mem: 1 => 2", "Version 1")
    assert cells(cli("job", "history", name, "--versions").stdout.splitlines()[1])[::2] == [
        "2",
        "mem",
    ]


def test_why_gives_the_reason_and_the_funnel(cli, name):
    cli.submit(job(name, cpus=9000))
    cli("job", "run", name)
    lines = cli("job", "why", name).stdout.splitlines()
    assert "9000 cpus" in lines[1]
    assert cells(lines[-1])[:2] == ["cpus in total", "0 agents"]
    cli("job", "delete", name)


def test_show_keeps_the_values_of_variables_to_itself(cli, name):
    cli.submit(job(name, environmentVariables=[{"name": "TOKEN", "value": "hunter2"}]))
    shown = cli("job", "show", name).stdout
    assert "TOKEN" in shown and "hunter2" not in shown


def test_the_cluster_and_its_agent_are_shown(cli, name):
    cli.submit(job(name))
    cli("job", "run", name, "--wait")
    (agent,) = cli.json("agent", "list")
    assert cells(cli("agent", "list").stdout.splitlines()[1])[0] == agent["hostname"]
    assert agent["id"] in cli("agent", "show", agent["hostname"]).stdout
    counts = re.search(
        r"1 registered: (\d) available, (\d) occupied, (\d) assigned, (\d) disabled",
        cli("cluster", "status").stdout,
    )
    assert sum(map(int, counts.groups())) == 1
    assert cli("cluster", "offers", "--since", "1h").stdout.count("\n") > 1
    assert "--node_sizes" in cli("cluster", "wishlist").stdout


def test_users_text_never_reaches_the_terminal_as_commands(cli, name):
    cli.submit(job(name))
    hostile = job(name, f"printf %s '{HOSTILE}'", description=HOSTILE, **{HOSTILE: 1})
    results = [cli.submit(hostile, flags=["--dry-run"]), cli.submit(hostile)]
    cli("job", "run", name, "--wait")
    for args in (["show"], ["show", "--json"], ["history", "--diff"], ["logs", "--json"]):
        results.append(cli("job", *args, name))
    results.append(cli("job", "show", HOSTILE, status=1))
    results.append(cli("agent", "drain", HOSTILE, status=1))
    for shown in (
        *(each.output for each in results),
        cli.on_terminal("job", "logs", name).decode(),
    ):
        assert "[bold]<b>x</b>" in shown
        assert re.sub("\r?\n", "", shown).isprintable()
    assert json.loads(results[3].stdout)["job"]["description"] == HOSTILE


def test_colour_and_cutting_are_for_terminals(cli, name):
    parent = name + "-" * 60
    cli.submit(job(parent, disabled=True), job(f"{name}-child", parents=[parent]))
    args = ("job", "list", "--search", name)
    piped = cli(*args).stdout
    assert "\x1b" not in piped and f"after {parent}" in piped
    shown = cli.on_terminal(*args, columns=150)
    assert b"\x1b[33mdisabled" in shown and b"---..." in shown
    cli.env["NO_COLOR"] = "1"
    assert b"\x1b" not in cli.on_terminal(*args)


def test_columns_line_up_under_wide_and_combining_characters(capsys):
    print_table(("A", "B"), [("日本", "1"), ("e\u0301", "2"), ("a\n", "3")])
    assert capsys.readouterr().out == "A     B\n日本  1\ne\u0301     2\na\\n   3\n"


@pytest.mark.parametrize(
    ("ms", "words"),
    [
        (-999, "now"),
        (59_999, "in 59s"),
        (-61_000, "1m1s ago"),
        (3_659_000, "in 1h"),
        (90_000_000, "in 1d1h"),
        (-(10**10), "115d ago"),
    ],
)
def test_times_are_relative_in_two_units(ms, words):
    assert text.relative(ms, 0) == words


def test_a_runs_message_goes_below_it_on_a_narrow_terminal(cli, name):
    cli.submit(job(name, "exit 3", retries=0))
    cli("job", "run", name, "--wait", status=3)
    shown = cli.on_terminal("job", "history", name, columns=80)
    assert shown.endswith(b"\r\n  Command exited with status 3\r\n")
