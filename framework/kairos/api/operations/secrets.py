"""Sets, lists and deletes secrets. Nothing here can return a value."""

from kairos.api.messages import api
from kairos.core.commands.team_commands import DeleteSecret, RekeySecrets, SetSecret
from kairos.core.teams.callers import Caller, Right
from kairos.core.teams.secrets import Secret, Secrets
from kairos.model.errors import Invalid
from kairos.report.turns import collect
from kairos.runtime.runtime import Runtime

from . import arguments, views

MAX_SECRET_BYTES = 32 * 1024


class SecretOperations:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def set_secret(self, request: api.SetSecretRequest, caller: Caller) -> api.Secret:
        team, name = _identity(request, caller)
        if len(arguments.required(request.value, "value").encode()) > MAX_SECRET_BYTES:
            raise Invalid(f"is longer than {MAX_SECRET_BYTES:,} bytes", "value")
        if "\0" in request.value:
            raise Invalid("has a NUL character, which no variable can hold", "value")
        vault = self._runtime.vault
        vault.prepare_to_set(self._runtime.view(), team, name)
        command = SetSecret(caller, team, name, *vault.seal(request.value))
        return _shown(await self._runtime.execute(command), vault.key_ids())

    async def list_secrets(
        self, _: api.ListSecretsRequest, caller: Caller
    ) -> api.ListSecretsResponse:
        return self._listed(caller)

    async def delete_secret(self, request: api.DeleteSecretRequest, caller: Caller) -> api.Secret:
        deleted = await self._runtime.execute(DeleteSecret(caller, *_identity(request, caller)))
        return _shown(deleted, self._runtime.vault.key_ids())

    async def rekey_secrets(
        self, _: api.RekeySecretsRequest, caller: Caller
    ) -> api.ListSecretsResponse:
        vault, secrets = self._runtime.vault, list(self._runtime.view().of(Secrets).rows.values())
        resealed = await collect((each, *vault.seal(vault.open(each))) for each in secrets)
        await self._runtime.execute(RekeySecrets(caller, resealed))
        return self._listed(caller)

    def _listed(self, caller: Caller) -> api.ListSecretsResponse:
        rows = self._runtime.view().of(Secrets).rows
        keys = self._runtime.vault.key_ids() if rows else frozenset()
        readable = [rows[key] for key in sorted(rows) if caller.reads(rows[key].team)]
        return api.ListSecretsResponse(secrets=[_shown(each, keys) for each in readable])


def _identity(
    request: api.SetSecretRequest | api.DeleteSecretRequest, caller: Caller
) -> tuple[str, str]:
    team = arguments.identifier(request.team, "team") if request.team else caller.own_team
    caller.require(Right.WRITE, team)
    return team, arguments.identifier(request.name, "name")


def _shown(secret: Secret, keys: frozenset[str]) -> api.Secret:
    return api.Secret(
        name=secret.name,
        team=secret.team,
        updated=views.time(secret.updated),
        updated_by=secret.by,
        readable=secret.key_id in keys,
    )
