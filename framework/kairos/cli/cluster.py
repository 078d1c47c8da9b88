"""`kairos cluster`."""

import click

from kairos.cli.terminal.printing import (
    note,
    print_fields,
    print_json,
    print_table,
    report,
    say,
    warn,
)
from kairos.cli.terminal.text import counted
from kairos.model.time.durations import SECOND, parse_duration

from .agents import STATES
from .client import Message, connect
from .groups import Duration, Group, wants_json
from .terminal import formats

_OFFER_COLUMNS = {
    "mostQueued": "QUEUED",
    "reviveRequests": "REQUESTS",
    "revives": "REVIVES",
    "received": "OFFERS",
    "used": "USED",
    "declined": "DECLINED",
    "kept": "KEPT",
}

cluster = Group("cluster", help="Inspect the cluster and Kairos's offers, or pause batch work.")


@cluster.command()
def status() -> None:
    """Sum up the connection, agents, jobs and offers."""
    found = connect().call("GetCluster")
    if wants_json():
        return print_json(found)
    agents, counters = found["agents"], found["counters"]
    uses = ", ".join(f"{agents[state]:,} {state}" for state in STATES)
    offers = {word: counters.get(f"offers_{word}", 0) for word in ("received", "used", "declined")}
    revives = (
        f"{counters.get('revive_requests', 0):,} requested, {counters.get('revives', 0):,} sent"
    )
    if found["reviveRequested"]:
        revives += f"; the next goes out {formats.when(found['nextReviveAllowed']) or 'now'}"
    activities = _tally(found["jobsByActivity"])
    print_fields(
        [
            ("Kairos", f"{found['version']} on {found['leader']}"),
            ("Master", f"{found['master']} {'(connected)' if found['connected'] else '(away)'}"),
            ("Trouble", found["trouble"]),
            ("Paused", _until(found["pause"]) if found["pause"]["paused"] else ""),
            ("Framework", found["frameworkId"]),
            ("Agents", f"{agents['registered']:,} registered: {uses}"),
            ("In use", formats.usages(found)),
            ("Jobs", f"{found['jobs']:,}: {activities}" if activities else "none"),
            ("Runs", _tally(found["runsByPhase"]) or "none"),
            (
                "Offers",
                f"{_tally(offers) or 'none'}{'; suppressed' if found['suppressed'] else ''}",
            ),
            ("Revives", revives),
            ("Spare offers", ", ".join(found["spareAgents"])),
            ("Holds", _holds(found)),
            (
                "Notifications",
                "off: no channel is set" if found.get("noNotificationChannel") else "",
            ),
        ]
    )
    if found.get("lowDisk"):
        warn(found["lowDisk"])
    if found["inventoryClosed"]:
        warn(f"Agents are known only from offers: {found['inventoryClosed']}")
    for name, cause in found["notImported"].items():
        warn(f"Chronos's job {name} was not imported: {cause}")
    return None


@cluster.command()
@click.option("--for", "duration", type=Duration(), help="Resume by itself after this long.")
def pause(duration: str | None) -> None:
    """Launch no batch work. Tasks and services go on, and waiting runs are kept."""
    found = connect().call("PauseCluster", duration=duration)
    report(found, f"Batch work is paused {_until(found)}.")


@cluster.command()
def resume() -> None:
    """End a pause. The runs that were kept go now."""
    report(connect().call("ResumeCluster"), "Batch work is not paused.")


@cluster.command()
def wishlist() -> None:
    """List the cheapest new nodes that would clear the queue."""
    found = connect().call("GetWishlist")
    if wants_json():
        return print_json(found)
    if not found["configured"]:
        return say("The server knows no node sizes. Start it with --node_sizes FILE.")
    if found["wishes"]:
        rows = (
            (w["name"], f"{w['nodes']:,}", formats.amount(w["price"]), formats.resources(w["size"]))
            for w in found["wishes"]
        )
        print_table(("SIZE", "NODES", "PRICE EACH", "RESOURCES"), rows)
        cost = formats.amount(found["price"])
        say("", f"They would take {counted(found['runs'], 'waiting run')}, at a price of {cost}.")
    if found["unhelped"]:
        say(f"No size could take {counted(found['unhelped'], 'waiting run')}.")
    elif not found["wishes"]:
        say("No run is waiting for a node.")
    return None


@cluster.command()
@click.option("--since", type=Duration(), default="10m", help="How far back, up to 1h. [10m]")
def offers(since: str) -> None:
    """Show offers and revives, second by second."""
    timeline = connect().call("GetOfferTimeline", seconds=max(1, parse_duration(since) // SECOND))
    if wants_json():
        return print_json(timeline)
    if not timeline["samples"]:
        return note(f"Nothing has happened in the last {since}.")
    rows = (
        (
            formats.clock(sample["time"]),
            *(str(sample[key] or "") for key in _OFFER_COLUMNS),
            "suppressed" if sample["suppressed"] else "taking offers",
        )
        for sample in timeline["samples"]
    )
    return print_table(("TIME (UTC)", *_OFFER_COLUMNS.values(), "THEN"), rows)


def _until(pause: Message) -> str:
    end = (
        f"until {formats.when(pause['until'])}"
        if pause["until"]
        else "until `kairos cluster resume`"
    )
    return f"{end}; {counted(pause['waiting'], 'run')} waiting"


def _holds(found: Message) -> str:
    named = [f"{hold['hostname']} for {hold['job']}" for hold in found["holds"][:5]]
    more = found["holdCount"] - len(named)
    return ", ".join(named) + (f" and {more:,} more" if more else "")


def _tally(counts: Message) -> str:
    return ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
