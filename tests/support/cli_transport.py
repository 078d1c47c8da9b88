"""The native API by way of the kairos command: each call is the command that a user would type."""

import base64
import json
import re
import tempfile
from contextlib import contextmanager
from pathlib import Path

from kairos.model.run import Phase
from tests.support.cli import Cli
from tests.support.transports import Refusal, Transport

# The words of the command, where a {field} is an argument; and the key of a reply that is a list.
_COMMANDS = {
    "GetJob": ("job show {name}", None),
    "ListJobs": ("job list", "jobs"),
    "DeleteJob": ("job delete {name}", None),
    "EnableJob": ("job enable {name}", None),
    "DisableJob": ("job disable {name}", None),
    "ListVersions": ("job history {name} --versions", "versions"),
    "ExplainJob": ("job why {name}", None),
    "PreviewSchedule": ("schedule {schedule}", "times"),
    "RunJob": ("job run {name}", None),
    "KillJob": ("job kill {name}", None),
    "MarkSuccess": ("job mark-success {name}", None),
    "ListRuns": ("job history {name}", "runs"),
    "ReadLog": ("job logs {name}", None),
    "RestartJob": ("job restart {name} --detach", None),
    "GetRollout": ("job rollout {name} --detach", None),
    "CancelRollout": ("job restart {name} --cancel", None),
    "ListAgents": ("agent list", "agents"),
    "GetAgent": ("agent show {hostname}", None),
    "SetEligibility": ("agent {eligible} {hostname}", None),
    "DrainAgent": ("agent drain {hostname}", None),
    "GetCluster": ("cluster status", None),
    "GetWishlist": ("cluster wishlist", None),
    "GetOfferTimeline": ("cluster offers", None),
}
_RENAMED = {
    "activity": "state",
    "lastOutcome": "outcome",
    "idempotencyKey": "key",
    "runId": "run",
    "name": "job",
}


class CommandLine(Transport):
    def __init__(self, cli):
        self._cli = cli

    def call(self, method, **fields):
        if method == "SubmitJobs":
            return self._submit(**fields)
        if fields.pop("live", False):
            fields["phase"] = [phase for phase in Phase if phase is not Phase.ENDED]
        if "eligible" in fields:
            fields["eligible"] = "eligible" if fields["eligible"] else "ineligible"
        command, key = _COMMANDS[method]
        words = [fields.pop(word[1:-1]) if "{" in word else word for word in command.split()]
        reply = self._run(*words, *_options(fields))
        if method == "ReadLog":
            return {"data": base64.b64encode(reply["text"].encode()).decode()}
        return {key: reply} if key else reply

    @contextmanager
    def watch(self, **fields):
        def events():
            yield from map(json.loads, process.stdout)
            raise Refusal(**json.loads(process.stderr.readlines()[-1]))

        with self._cli.spawn("events", *_options(fields), "--json") as process:
            try:
                yield events()
            finally:
                process.kill()

    def _submit(self, jobs, **fields):
        files = {} if jobs else {"jobs.json": []}
        for entry in jobs:
            files.setdefault(entry.get("origin", "jobs.json"), []).append(entry["job"])
            if "ifVersion" in entry:
                fields["ifVersion"] = entry["ifVersion"]
        with tempfile.TemporaryDirectory() as folder:
            for name, documents in files.items():
                Path(folder, name).write_text(json.dumps(documents))
            return self._run("job", "submit", folder, *_options(fields))

    def _run(self, *words):
        result = self._cli(*words, "--json", status=None)
        if result.exit_code:
            raise Refusal(**json.loads(result.stderr))
        return json.loads(result.stdout)


@contextmanager
def over_cli(server, credentials=None):
    credentials = server.credentials if credentials is None else credentials
    yield CommandLine(Cli(server.url, KAIROS_CREDENTIALS=credentials))


def _options(fields):
    for field, value in fields.items():
        option = "--" + re.sub("(?=[A-Z])", "-", _RENAMED.get(field, field)).lower()
        if value is True:
            yield option
        else:
            yield f"{option}={','.join(value) if isinstance(value, list) else value}"
