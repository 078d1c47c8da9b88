"""The key file that the flags select, and what a backup's secrets need of it."""

from collections.abc import Mapping

from kairos.core.state.storage import decode
from kairos.core.teams.secrets import Secret
from kairos.runtime.vault import Vault

from . import stores
from .reading import Flags


def make_vault(flags: Flags) -> Vault:
    """A key that one scheduler made for itself would be of no use to its standbys."""
    if flags.secret_key_file or stores.uses_zookeeper(flags):
        return Vault(flags.secret_key_file)
    return Vault(stores.state_dir(flags) / "secret.key", may_create=True)


def keys_needed(records: Mapping[str, bytes]) -> list[str]:
    """For each secret among the stored records, the id of the key that opens it."""
    found = (decode(key, records[key]) for key in records if key.startswith(f"{Secret.prefix}/"))
    return [each.key_id for each in found if isinstance(each, Secret)]
