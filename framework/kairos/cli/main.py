"""The `kairos` command."""

import click

from kairos import __version__

from .groups import Group

kairos = Group(
    "kairos",
    help="A job scheduler for Apache Mesos.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    members={
        "serve": "serve:serve",
        "job": "main:job",
        "agent": "agents:agent",
        "cluster": "cluster:cluster",
        "pool": "pools:pool",
        "user": "teams:user",
        "secret": "teams:secret",
        "audit": "teams:audit",
        "events": "events:events",
        "schedule": "schedule:schedule",
        "state": "state:state",
        "completion": "completion:completion",
    },
)
click.version_option(__version__, message="%(prog)s %(version)s")(kairos)

job = Group(
    "job",
    help="Submit, inspect and steer jobs.",
    members={
        "submit": "jobs.submit:submit",
        "list": "jobs.listing:list_jobs",
        "show": "jobs.listing:show",
        "why": "jobs.listing:why",
        "history": "jobs.history:history",
        "logs": "jobs.logs:logs",
        "run": "jobs.run:run",
        "grid": "jobs.grid:grid",
        "backfill": "jobs.backfill:backfill",
        "kill": "jobs.actions:kill",
        "restart": "jobs.restart:restart",
        "rollout": "jobs.restart:rollout",
        "scale": "jobs.scale:scale",
        "endpoints": "jobs.endpoints:endpoints",
        "enable": "jobs.actions:enable",
        "disable": "jobs.actions:disable",
        "mark-success": "jobs.run:mark_success",
        "delete": "jobs.actions:delete",
        "revert": "jobs.revert:revert",
        "export": "jobs.export:export",
        "convert": "jobs.convert:convert",
    },
)


def main() -> None:
    kairos(prog_name="kairos")
