"""`kairos agent`."""

import click

from kairos.cli.terminal.printing import (
    cut,
    note,
    print_fields,
    print_json,
    print_table,
    report,
    say,
    warn,
)
from kairos.cli.terminal.text import counted

from .client import Message, connect
from .completion import hostname_argument
from .groups import Duration, Group, filter_option, wants_json
from .terminal import formats

STATES = ("available", "occupied", "assigned", "disabled")
ELIGIBILITIES = ("eligible", "ineligible", "draining", "resting", "deactivated")

agent = Group("agent", help="Inspect agents, and take them out of use.")


@agent.command("list")
@click.option("--search", metavar="TEXT", help="In the hostname, id or an attribute (name:value).")
@filter_option("--state", words=STATES)
@filter_option("--eligibility", words=ELIGIBILITIES)
def list_agents(search: str | None, state: list[str], eligibility: list[str]) -> None:
    """List agents, with what Kairos's tasks use of each."""
    agents = connect().collect(
        "ListAgents", "agents", search=search, state=state, eligibility=eligibility
    )
    if wants_json():
        return print_json(agents)
    if not agents:
        return note("No agent matches." if search or state or eligibility else "No agent is known.")
    names = formats.resources_among([each.get("total") for each in agents])
    rows = (
        (
            *(each["hostname"], each["state"], each["eligibility"], str(each["tasks"])),
            *(formats.usage(each, name) for name in names),
            _attributes(each),
        )
        for each in agents
    )
    sizes = (f"{name.upper()}{' (MB)' if name in ('mem', 'disk') else ''}" for name in names)
    headings = ("HOSTNAME", "STATE", "ELIGIBILITY", "TASKS", *sizes, "ATTRIBUTES")
    return print_table(headings, rows, cut)


@agent.command()
@hostname_argument
def show(hostname: str) -> None:
    """Show an agent and its tasks. Its id will do for HOSTNAME."""
    detail = connect().call("GetAgent", hostname=hostname)
    if wants_json():
        return print_json(detail)
    found = detail["agent"]
    print_fields(
        [
            ("Hostname", found["hostname"]),
            ("Id", found["id"]),
            ("State", found["state"]),
            ("Eligibility", found["eligibility"]),
            ("Drain by", formats.when(found["drainBy"])),
            ("In use", formats.usages(found)),
            ("Attributes", _attributes(found)),
            ("Last offer", formats.when(found["lastOffer"])),
        ]
    )
    if detail["runs"]:
        say("")
        formats.print_runs(detail["runs"])
    return None


@agent.command()
@hostname_argument
def eligible(hostname: str) -> None:
    """Let an agent take new tasks again."""
    host = connect().call("SetEligibility", hostname=hostname, eligible=True)
    report(host, f"{hostname} is eligible.")


@agent.command()
@hostname_argument
def ineligible(hostname: str) -> None:
    """Give an agent no new tasks. It keeps those it has."""
    host = connect().call("SetEligibility", hostname=hostname, eligible=False)
    report(host, f"{hostname} is ineligible. It keeps {counted(host['tasks'], 'task')}.")


@agent.command()
@hostname_argument
@click.option("--deadline", type=Duration(), help="When whatever is left is stopped. [1h]")
def drain(hostname: str, deadline: str | None) -> None:
    """Make an agent ineligible and move its tasks away.

    Services move in batches, batch runs may finish, and system tasks go last. A service's task
    that has nowhere to go stays until the deadline.
    """
    host = connect().call("DrainAgent", hostname=hostname, deadline=deadline)
    for warning in host["warnings"]:
        warn(warning)
    left = f"{counted(host['tasks'], 'task')} must leave by {formats.when(host['drainBy'])}."
    report(host, f"{hostname} is draining. {left if host['tasks'] else 'It has no tasks.'}")


def _attributes(found: Message) -> str:
    return " ".join(f"{name}:{value}" for name, value in sorted(found["attributes"].items()))
