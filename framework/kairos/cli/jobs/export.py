"""`kairos job export`: jobs in a form that `job submit` takes back."""

from typing import Any

import click

from kairos.cli.client import Message, connect
from kairos.cli.completion import job_names
from kairos.cli.groups import Command, wants_json
from kairos.cli.terminal.printing import print_document, print_json, warn
from kairos.cli.terminal.text import plain_lines


@click.command(cls=Command)
@click.argument("names", metavar="[NAME]...", nargs=-1, shell_complete=job_names)
@click.option(
    "--format",
    "form",
    type=click.Choice(["json", "yaml"], case_sensitive=False),
    default="json",
    help="[json]",
)
@click.option("--team", multiple=True, help="Only this team's jobs.")
def export(names: tuple[str, ...], form: str, team: list[str]) -> None:
    """Print jobs as a file that 'job submit' takes.

    Without names: every job, with its counters, what is left of its schedule, and what scale,
    disable and enable have set, to move to another server. With names: those jobs as they were
    submitted, to edit.
    """
    if form == "yaml" and wants_json():
        raise click.UsageError("Choose one of --json and --format yaml.")
    if names and team:
        raise click.UsageError("Give either names or --team.")
    client = connect()
    if names:
        jobs = [_as_submitted(client.call("GetJob", name=name)) for name in dict.fromkeys(names)]
    else:
        jobs = []
        for page in client.pages("ExportJobs", team=team):
            jobs += page["jobs"]
    if form == "yaml":
        print_yaml(jobs)
    else:
        print_json(jobs)


def _as_submitted(detail: Message) -> Message:
    from kairos.model.jobs.review import review  # It loads protobuf, which is slow.

    job: Message = detail["job"]
    in_force = []
    if detail.get("instancesOverride") not in (None, job.get("instances", 1)):
        in_force.append(f"scaled to {detail['instancesOverride']:,}")
    if detail.get("disabledOverride") not in (None, job.get("disabled", False)):
        in_force.append("disabled" if detail["disabledOverride"] else "enabled")
    if in_force:
        warn(
            f"{job['name']} has been {' and '.join(in_force)} by a command, which this file "
            "leaves out. An export without names includes it."
        )
    if review(job).problems:
        # What only a job from Chronos may have is taken from an export, which this field marks.
        # At 0 it changes no counter.
        return job | {"successCount": 0}
    return job


def print_yaml(jobs: list[Message]) -> None:
    import yaml  # Slow to load.

    def represent(dumper: Any, text: str) -> Any:
        # Only in double quotes can a character that a terminal would act on be escaped.
        style = '"' if plain_lines(text) != text else "|" if "\n" in text else None
        return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)

    dumper: Any = type("Dumper", (getattr(yaml, "CSafeDumper", yaml.SafeDumper),), {})
    dumper.add_representer(str, represent)
    documents: list[Any] = jobs or [[]]
    # One document to a job, so that the emitter never holds more than one.
    text = yaml.dump_all(documents, Dumper=dumper, sort_keys=False, allow_unicode=True, width=2**30)
    print_document(text)
