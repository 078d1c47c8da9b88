"""The `kairos` command."""

import click

from kairos import __version__

from .commands import Group

kairos = Group(
    "kairos",
    help="A job scheduler for Apache Mesos.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    members={
        "serve": "serve:serve",
        "job": "main:job",
        "agent": "agents:agent",
        "cluster": "cluster:cluster",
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
        "submit": "submit:submit",
        "list": "job_views:list_jobs",
        "show": "job_views:show",
        "why": "job_views:why",
        "history": "history:history",
        "logs": "logs:logs",
        "run": "run:run",
        "kill": "job_actions:kill",
        "restart": "rollouts:restart",
        "rollout": "rollouts:rollout",
        "enable": "job_actions:enable",
        "disable": "job_actions:disable",
        "mark-success": "job_actions:mark_success",
        "delete": "job_actions:delete",
        "export": "export:export",
    },
)


def main() -> None:
    kairos(prog_name="kairos")
