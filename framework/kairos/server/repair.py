"""Changes to the state that are made with the scheduler stopped."""

import msgspec

from kairos.core import keys
from kairos.model.records import Framework
from kairos.store.backup import _lead_unopposed
from kairos.store.base import Store, StoreUnusable


async def forget_framework(store: Store) -> str:
    """Opens and closes `store`. Returns the id that it held, if any."""
    key = keys.key_of(Framework())
    try:
        await store.open()
        await _lead_unopposed(store)
        if (value := (await store.load()).get(key)) is None:
            return ""
        framework = keys.decode(key, value)
        assert isinstance(framework, Framework)
        await store.commit({key: keys.encode(msgspec.structs.replace(framework, id=""))})
    except msgspec.DecodeError:
        raise StoreUnusable("The framework's record is damaged. Restore a backup.") from None
    finally:
        await store.close()
    return framework.id
