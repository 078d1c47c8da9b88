"""How the API's messages read, where more than one command shows them."""

from collections.abc import Callable, Sequence
from datetime import datetime

from kairos.cli.client import Message

from .printing import below, print_table, say
from .text import now, relative, span

RESOURCES = {"cpus": "cpus", "mem": "MB mem", "disk": "MB disk", "gpus": "gpus"}


def moment(time: str) -> int:
    return round(datetime.fromisoformat(time).timestamp() * 1000)


def ago(time: str, present: int) -> str:
    return relative(moment(time), present) if time else ""


def clock(time: str) -> str:
    return time[:19].replace("T", " ")


def when(time: str) -> str:
    return f"{clock(time)} UTC ({ago(time, now())})" if time else ""


def amount(number: float) -> str:
    return f"{number:,.12g}"


def resources_among(totals: Sequence[Message | None]) -> list[str]:
    """GPUs are worth showing only where there are some."""
    gpus = any(total and total["gpus"] for total in totals)
    return [name for name in RESOURCES if gpus or name != "gpus"]


def usage(holder: Message, name: str) -> str:
    """Of an agent, or of the whole cluster."""
    total = amount(holder["total"][name]) if "total" in holder else "?"
    return f"{amount(holder['used'][name])}/{total}"


def usages(holder: Message) -> str:
    names = resources_among([holder.get("total")])
    return ", ".join(f"{usage(holder, name)} {RESOURCES[name]}" for name in names)


def resources(size: Message) -> str:
    return ", ".join(f"{amount(size[k])} {unit}" for k, unit in RESOURCES.items() if size.get(k))


def trigger(summary: Message) -> str:
    """What makes a job run."""
    if summary["parents"]:
        return f"after {', '.join(summary['parents'])}"
    return f"{summary['schedule']} {summary['scheduleTimeZone']}".rstrip()


def run_state(run: Message) -> str:
    state: str = run["outcome"] or ("stopping" if run["stop"] else run["phase"])
    return "unhealthy" if state == "running" and run.get("healthy") is False else state


def _is_plain_success(run: Message) -> bool:
    """Its message would only repeat the outcome."""
    return run["outcome"] == "succeeded" and not run["leftBehind"]


def run_line(run: Message) -> str:
    where = f" on {run['hostname']}" if run["hostname"] else ""
    took = f" after {span(run['durationMs'])}" if "durationMs" in run else ""
    until = f" until {when(run['deadline'])}" if run["phase"] == "delayed" else ""
    why = f": {run['message']}" if run["message"] and not _is_plain_success(run) else ""
    return f"{run_state(run)}{where}{took}{until}{why}"


def rollout_line(rollout: Message) -> str:
    skipped = f", {rollout['skipped']:,} skipped" if rollout["skipped"] else ""
    tally = f"{rollout['replaced']:,} of {rollout['total']:,} replaced{skipped}"
    return f"{rollout['kind']} {rollout['phase']}: {tally}. {rollout['message']}".rstrip(" ")


def print_runs(runs: Sequence[Message], *, of_many_jobs: bool = False) -> None:
    present = now()
    # A column that would say nothing is left out.
    optional: dict[str, Callable[[Message], str]] = {
        "JOB": lambda run: run["job"] * of_many_jobs,
        "SLOT": lambda run: run["slot"],
        "SHARD": lambda run: str(run.get("shard", "")),
        "PEAK MB": lambda run: f"{run['peakMemory'] / 2**20:,.0f}" * bool(run["peakMemory"]),
    }
    extra = {heading: cell for heading, cell in optional.items() if any(map(cell, runs))}

    def row(run: Message) -> tuple[str, ...]:
        took = run.get("durationMs")
        if run["started"] and not run["ended"]:
            took = present - moment(run["started"])
        message = "" if _is_plain_success(run) and run["launched"] else run["message"]
        return (
            run["id"],
            run_state(run),
            ago(run["started"] or run["ended"] or run["queued"] or run["due"], present),
            "" if took is None else span(took),
            str(run["attempt"] + 1),
            f"{run['version']}{' (outdated)' if run['outdated'] else ''}",
            run["hostname"],
            *(cell(run) for cell in extra.values()),
            message,
        )

    headings = ("RUN", "OUTCOME", "WHEN", "TOOK", "TRY", "VER", "HOST", *extra, "MESSAGE")
    print_table(headings, map(row, runs), below)


def print_differences(differences: Sequence[Message]) -> None:
    for each in differences:
        before, after = each["before"], each["after"]
        if not before:
            say(f"  + {each['field']}: {after}", colour="green")
        elif not after:
            say(f"  - {each['field']}: {before}", colour="red")
        else:
            say(f"  ~ {each['field']}: {before} => {after}", colour="yellow")
