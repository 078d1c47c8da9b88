"""`kairos job submit --wait`. The server judges each service; this only watches and reports."""

from collections.abc import Sequence
from functools import partial

from kairos.cli.client import Client, Message, poll
from kairos.cli.groups import wants_json
from kairos.cli.terminal.failures import ApiError
from kairos.cli.terminal.printing import note, say
from kairos.cli.terminal.progress import progress_bar


def await_services(client: Client, results: Sequence[Message]) -> list[Message]:
    """They all go on at once on the server, so watching them in turn takes no longer."""
    verdicts = []
    for result in results:
        if result["type"] in ("service", "system") and result["change"] != "deleted":
            name = result["name"]
            try:
                succeeded, state, message = _follow(client, name, result["version"])
            except KeyboardInterrupt:
                note("The server goes on with what was submitted.")
                raise
            verdicts.append(
                {"name": name, "succeeded": succeeded, "state": state, "message": message}
            )
            if not wants_json():
                (say if succeeded else note)(f"{name} is {state}. {message}")
    return verdicts


def _follow(client: Client, name: str, version: int) -> tuple[bool, str, str]:
    """It ends because the server gives up on whatever takes longer than `update.timeout`."""
    told = ""
    with progress_bar() as advance:
        for detail in poll(partial(_read, client, name)):
            if "service" not in detail or detail["summary"]["version"] < version:
                break
            status, summary = detail["service"], detail["summary"]
            state, message = status["state"], status["message"]
            if status["targetVersion"] > version:
                return False, "superseded", f"Version {status['targetVersion']} came meanwhile."
            if state == "stopped":  # That is a success only if it is what the file asks for.
                asked = detail["job"].get("disabled") or detail["job"].get("instances") == 0
                return bool(asked), state, message
            if state not in ("starting", "updating"):
                return state == "healthy", state, message
            line = f"{name}: {message}"
            if advance and state == "updating":
                advance(line, detail["rollout"]["replaced"], detail["rollout"]["total"])
            elif advance:
                advance(line, summary["healthy"], summary["wanted"])
            elif line != told:
                note(line)
            told = line
    return False, "gone", "It was deleted meanwhile, or given another type."


def _read(client: Client, name: str) -> Message:
    try:
        return client.call("GetJob", name=name)
    except ApiError as error:
        if error.code != "NOT_FOUND":
            raise
        return {}
