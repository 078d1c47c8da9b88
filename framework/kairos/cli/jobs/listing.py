"""`kairos job list`, `show` and `why`."""

from functools import cache

import click
import msgspec

from kairos.cli.client import Message, connect
from kairos.cli.completion import job_argument
from kairos.cli.groups import Command, filter_option, wants_json
from kairos.cli.terminal import formats
from kairos.cli.terminal.printing import cut, note, print_fields, print_json, print_table, say
from kairos.cli.terminal.text import counted, now

ACTIVITIES = (
    *("running", "queued", "retrying", "idle", "finished"),
    *("disabled", "blocked", "crash-looping", "degraded", "unhealthy", "unsatisfiable"),
)
TYPES = ("batch", "service", "system", "sysbatch")
VERDICTS = ("success", "failure", "fresh")
_SUMMED_UP = ("name", "type", "schedule", "scheduleTimeZone", "parents", *formats.RESOURCES)
_RECENT_RUNS = 5


@click.command("list", cls=Command)
@click.option("--search", metavar="TEXT", help="In the name, command, description or owner.")
@click.option("--team", multiple=True, help="Only this team's jobs.")
@filter_option("--state", words=ACTIVITIES)
@filter_option("--type", "kind", words=TYPES)
@filter_option("--outcome", words=VERDICTS)
@click.option("--limit", type=click.IntRange(0), default=0, metavar="N", help="Only the first N.")
def list_jobs(
    search: str | None,
    team: list[str],
    state: list[str],
    kind: list[str],
    outcome: list[str],
    limit: int,
) -> None:
    """List jobs, with their last result and next run."""
    filters = {"search": search, "activity": state, "type": kind, "lastOutcome": outcome}
    filters["team"] = team
    jobs = connect().collect("ListJobs", "jobs", limit, omitTotals=True, **filters)
    if wants_json():
        return print_json(jobs)
    if not jobs:
        none = "There are no jobs. Add some with 'kairos job submit'."
        return note("No job matches." if any(filters.values()) else none)
    present = now()
    ago = cache(lambda time: formats.ago(time, present))
    teams = any(job["team"] for job in jobs)
    rows = (
        (
            job["name"],
            *([job["team"]] if teams else ()),
            job["type"],
            job["activity"],
            _tasks(job),
            _verdict(job),
            ago(job["lastRun"]),
            ago(job["nextRun"]),
            formats.trigger(job),
        )
        for job in jobs
    )
    headings = ("TYPE", "STATE", "TASKS", "OUTCOME", "LAST RUN", "NEXT RUN", "SCHEDULE")
    return print_table(("NAME", *(["TEAM"] if teams else ()), *headings), rows, cut)


@click.command(cls=Command)
@job_argument
def show(name: str) -> None:
    """Show a job's settings, state and latest runs."""
    client = connect()
    detail = client.call("GetJob", name=name)
    if wants_json():
        return print_json(detail)
    job, summary = detail.get("masked") or detail["job"], detail["summary"]
    more = detail["childCount"] - len(detail["children"])
    errors = f"{detail['errorCount']:,}"
    if detail["lastError"]:
        errors += f", last at {formats.when(detail['lastError'])}"
    successes = f"{detail['successCount']:,}"
    if detail["lastSuccess"]:
        successes += f", last at {formats.when(detail['lastSuccess'])}"
    print_fields(
        [
            ("Name", summary["name"]),
            ("Type", summary["type"]),
            ("State", summary["activity"]),
            ("Tasks", _tasks(summary)),
            ("Service", detail["service"]["message"] if "service" in detail else ""),
            ("Version", f"{summary['version']}, from {formats.when(detail['submitted'])}"),
            ("Schedule", formats.trigger(summary)),
            ("Next run", formats.when(summary["nextRun"])),
            ("Runs left", detail.get("remainingRuns")),
            ("Children", ", ".join(detail["children"]) + (f" and {more:,} more" if more else "")),
            ("Resources", formats.resources(job)),
            ("Successes", successes),
            ("Failures", errors),
            ("Last error", detail["lastErrorMessage"]),
            ("Rollout", formats.rollout_line(detail["rollout"]) if "rollout" in detail else ""),
        ]
    )
    say("")
    print_fields((key, _setting(key, value)) for key, value in job.items() if key not in _SUMMED_UP)
    if runs := client.collect("ListRuns", "runs", _RECENT_RUNS, name=name):
        say("")
        formats.print_runs(runs)
    return None


@click.command(cls=Command)
@job_argument
def why(name: str) -> None:
    """Say why a job is not running."""
    explanation = connect().call("ExplainJob", name=name)
    if wants_json():
        return print_json(explanation)
    summary = explanation["summary"]
    say(f"{summary['name']} is {summary['activity']}.")
    say(*(f"  {reason['message']}" for reason in explanation["reasons"]))
    if stages := explanation["funnel"]:
        say("")
        rows = ((each["test"], counted(each["agents"], "agent"), each["detail"]) for each in stages)
        print_table(("TEST", "LEFT", "DETAIL"), rows)
    return None


def _tasks(summary: Message) -> str:
    """A service's tasks count only while they serve."""
    up = summary["healthy" if summary["type"] in ("service", "system") else "running"]
    return f"{up}/{summary['wanted']}" if summary["wanted"] else ""


def _verdict(summary: Message) -> str:
    return "" if summary["lastOutcome"] == "fresh" else summary["lastOutcome"]


def _setting(key: str, value: object) -> str:
    if key == "environmentVariables" and isinstance(value, list):
        # Values are often secrets, and this page is often pasted. --json has them.
        return ", ".join(f"{variable['name']}=..." for variable in value)
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
