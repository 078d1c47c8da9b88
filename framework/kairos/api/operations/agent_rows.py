"""An agent as the API shows it: what the core knows, and what only the master can say."""

from collections.abc import Mapping
from functools import reduce
from typing import NamedTuple, Self

from kairos.api.messages import api, maybe
from kairos.core.agents.eligibility import rest_over
from kairos.core.ports.events import Window
from kairos.core.queries import status
from kairos.core.state.agent_table import Agent
from kairos.core.state.tables import View
from kairos.model.jobs.constraints import Attribute, spellings
from kairos.model.resources import Size
from kairos.model.run import Phase
from kairos.runtime.runtime import Runtime

from . import views

_NOTHING = Size()


class Account(NamedTuple):
    """The master's. It changes too often for the core to follow, so it is asked for when needed."""

    in_use: Mapping[str, Size] | None = None  # By all frameworks. None if that is not known.
    maintenance: Mapping[str, Window] | None = None  # By hostname, in lower case.

    @classmethod
    async def ask(cls, runtime: Runtime) -> Self:
        return cls(await runtime.driver.in_use(), await runtime.driver.maintenance())

    def others(self, s: View, agent: Agent) -> Size | None:
        if self.in_use is None:
            return None
        # The master's figure is a moment old, so it may lack a task that we have just launched.
        rest = self.in_use.get(agent.id, _NOTHING).minus(s.runs.used(agent.id))
        return Size(*(max(0, amount) for amount in rest))

    def window(self, s: View, agent: Agent) -> Window | None:
        known = self.maintenance
        # The agent's own window came with its last offer, and an idle Kairos gets none.
        window = agent.window if known is None else known.get(agent.hostname.lower())
        return window if window and (window.end is None or window.end > s.now) else None


def reserved(agent: Agent) -> Size:
    return reduce(Size.plus, (size for _, size in agent.reserved), _NOTHING)


def eligibility(s: View, agent: Agent) -> str:
    return s.agents.barred(agent) or "eligible"


def attribute_text(value: Attribute) -> str:
    return spellings(value)[-1] if isinstance(value, str | float) else ",".join(sorted(value or ()))


def row(s: View, agent: Agent, account: Account) -> api.Agent:
    cordon = s.agents.cordons.get(agent.hostname)
    others, window = account.others(s, agent), account.window(s, agent)
    return api.Agent(
        id=agent.id,
        hostname=agent.hostname,
        state=status.use(s, agent),
        eligibility=eligibility(s, agent),
        drain_by=views.time(cordon.drain_by if cordon else 0),
        total=maybe(views.resources(agent.total) if agent.total else None),
        used=views.resources(s.runs.used(agent.id)),
        tasks=len(s.runs.on_agent.get(agent.id, ())),
        attributes={name: attribute_text(value) for name, value in agent.attributes.items()},
        last_offer=views.time(agent.offered),
        others=maybe(views.resources(others) if others else None),
        reserved=maybe(views.resources(reserved(agent)) if agent.reserved else None),
        cordoned=cordon is not None,
        withheld=_withheld(agent),
        resting_until=views.time(rest_over.due(s, agent.id) if agent.resting else 0),
        maintenance_start=views.time(window.start if window else 0),
        maintenance_end=views.time(window.end if window else 0),
        namesakes=max(0, len(s.agents.by_hostname.get(agent.hostname, ())) - 1),
    )


def unlisted(s: View, agent_id: str) -> api.Agent | None:
    """Mesos takes an unreachable agent off its list, while we may still wait for tasks there."""
    runs = s.runs.on_agent.get(agent_id)
    if not runs or not any(run.phase is Phase.UNREACHABLE for run in runs.values()):
        return None
    first = next(iter(runs.values()))
    return api.Agent(
        id=agent_id,
        hostname=first.hostname,
        state=status.Use.DISABLED,
        eligibility="unreachable",
        used=views.resources(s.runs.used(agent_id)),
        tasks=len(runs),
    )


def _withheld(agent: Agent) -> str:
    return (
        "draining" if agent.draining else agent.excluded or ("" if agent.active else "deactivated")
    )
