"""`kairos pool`."""

import click

from kairos.cli.terminal.printing import note, print_json, print_table, report
from kairos.cli.terminal.text import counted

from .client import connect
from .groups import Group, wants_json

pool = Group("pool", help="Limit how many runs may use something at once.")


@pool.command("set")
@click.argument("name")
@click.argument("size", type=click.IntRange(0, 2**31 - 1))
def set_size(name: str, size: int) -> None:
    """Create a pool, or change its size. Size 0 pauses it.

    At most SIZE runs of the jobs that name it in `pools` are then queued or on agents.
    """
    found = connect().call("SetPool", name=name, size=size)
    done = f"Pool {name} has {counted(size, 'place')}." if size else f"Pool {name} is paused."
    over = " Tasks that have started go on." if found["used"] > size else ""
    report(found, done + over)


@pool.command("list")
def list_pools() -> None:
    """List the pools, with the runs that use each and wait for it."""
    found = connect().call("ListPools")
    if wants_json():
        return print_json(found)
    if not found["pools"]:
        return note("There are no pools. Create one with `kairos pool set NAME SIZE`.")
    rows = (
        (each["name"], *(f"{each[key]:,}" for key in ("size", "used", "waiting")))
        for each in found["pools"]
    )
    return print_table(("NAME", "SIZE", "IN USE", "WAITING"), rows)


@pool.command()
@click.argument("name")
def delete(name: str) -> None:
    """Delete a pool that no job names."""
    report(connect().call("DeletePool", name=name), f"Deleted pool {name}.")
