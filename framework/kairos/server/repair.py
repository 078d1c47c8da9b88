"""Changes to the state that are made with the scheduler stopped."""

from collections.abc import Callable

import msgspec

from kairos.core.state import migrations, storage
from kairos.core.state.framework_table import Framework
from kairos.store.backup import lead_unopposed
from kairos.store.base import FORMAT, Store, not_understood


async def forget_framework(make_store: Callable[[], Store]) -> str:
    """Returns the id that the state held, if any."""
    probe = make_store()  # Opening to write would create a state at a mistyped path.
    await probe.open(read_only=True)
    await probe.close()
    store, key = make_store(), storage.key_of(Framework())
    try:
        await store.open()
        await lead_unopposed(store)
        stored = await store.load()
        changes = migrations.migrate(stored, store.format)  # We can write only the present format.
        if (value := stored.get(key)) is None:
            return ""
        framework = storage.decode(key, value)
        assert isinstance(framework, Framework)
        if framework.id:
            changes[key] = storage.encode(msgspec.structs.replace(framework, id=""))
            await store.commit(changes, format=FORMAT)
    except msgspec.DecodeError as error:
        raise not_understood(error) from None
    finally:
        await store.close()
    return framework.id
