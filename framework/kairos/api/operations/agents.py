"""Lists agents, and takes them in and out of use."""

from operator import attrgetter

from kairos.api.messages import api, given, maybe
from kairos.core.agents import eligibility
from kairos.core.commands.agent_commands import Drain, SetEligibility
from kairos.core.queries import status
from kairos.core.state.agent_table import Agent, Bar
from kairos.core.state.tables import View
from kairos.core.teams.callers import Caller
from kairos.model.errors import Invalid, NotFound
from kairos.model.jobs.constraints import Attribute, spellings
from kairos.model.text.wording import quoted
from kairos.report.turns import in_slices
from kairos.runtime.runtime import Runtime

from . import arguments, views

_ELIGIBILITIES = ("eligible", *Bar)
_MAX_HOSTNAME_LENGTH = 255


class Agents:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    async def list_agents(
        self, request: api.ListAgentsRequest, caller: Caller
    ) -> api.ListAgentsResponse:
        size, search = arguments.page_size(request.page_size), request.search.strip().lower()
        states = arguments.words(request.state, status.Use, "state")
        standings = arguments.words(request.eligibility, _ELIGIBILITIES, "eligibility")
        last = request.page_token.partition(" ")[::2]
        order = attrgetter("hostname", "id")
        rows: list[api.Agent] = []
        total = 0
        async for some in in_slices(sorted(self._runtime.view().agents.values(), key=order)):
            s = self._runtime.view()
            for agent in some:
                if (
                    (not states or status.use(s, agent) in states)
                    and (not standings or _eligibility(s, agent) in standings)
                    and (not search or _matches(agent, search))
                ):
                    total += 1
                    if len(rows) <= size and order(agent) > last:
                        rows.append(_row(s, agent))
        token = " ".join(order(rows[size - 1])) if len(rows) > size else ""
        return api.ListAgentsResponse(agents=rows[:size], next_page_token=token, total=total)

    async def get_agent(self, request: api.GetAgentRequest, caller: Caller) -> api.AgentDetail:
        s, name = self._runtime.view(), arguments.required(request.hostname, "hostname")
        # An agent that came back under a new id stands beside its old self for a while.
        namesakes = s.agents.by_hostname.get(name, {}).values()
        agent = s.agents.get(name) or max(namesakes, key=attrgetter("active"), default=None)
        if agent is None:
            raise NotFound(f"Agent {quoted(name)} not found")
        runs = [views.run(s, run) for run in s.runs.on_agent.get(agent.id, {}).values()]
        return api.AgentDetail(agent=_row(s, agent), runs=runs)

    async def set_eligibility(self, request: api.SetEligibilityRequest, caller: Caller) -> api.Host:
        if given(request.eligible) is None:
            raise Invalid("is required", "eligible")
        return await self._change(SetEligibility(caller, request.hostname, bool(request.eligible)))

    async def drain_agent(self, request: api.DrainAgentRequest, caller: Caller) -> api.Host:
        deadline = arguments.duration(request.deadline, "deadline", eligibility.DRAIN_DEADLINE)
        return await self._change(Drain(caller, request.hostname, deadline))

    async def _change(self, command: SetEligibility | Drain) -> api.Host:
        hostname = arguments.required(command.hostname, "hostname")
        if len(hostname) > _MAX_HOSTNAME_LENGTH:
            raise Invalid(f"is longer than {_MAX_HOSTNAME_LENGTH} characters", "hostname")
        return await self._runtime.reply(
            command, lambda s, _: views.host(s, hostname, s.agents.cordons.get(hostname))
        )


def _row(s: View, agent: Agent) -> api.Agent:
    cordon = s.agents.cordons.get(agent.hostname)
    return api.Agent(
        id=agent.id,
        hostname=agent.hostname,
        state=status.use(s, agent),
        eligibility=_eligibility(s, agent),
        drain_by=views.time(cordon.drain_by if cordon else 0),
        total=maybe(views.resources(agent.total) if agent.total else None),
        used=views.resources(s.runs.used(agent.id)),
        tasks=len(s.runs.on_agent.get(agent.id, ())),
        attributes={name: _text(value) for name, value in agent.attributes.items()},
        last_offer=views.time(agent.offered),
    )


def _eligibility(s: View, agent: Agent) -> str:
    return s.agents.barred(agent) or "eligible"


def _matches(agent: Agent, search: str) -> bool:
    if search.startswith("hostname:"):  # Otherwise left out, or "host" would find every agent.
        return agent.hostname.lower().startswith(search.removeprefix("hostname:"))
    pairs = [f"{name}:{_text(value)}" for name, value in agent.attributes.items()]
    text = "\0".join([agent.hostname, agent.id, *pairs]).lower()
    return search in text.replace("\0hostname:", "\0")


def _text(value: Attribute) -> str:
    return spellings(value)[-1] if isinstance(value, str | float) else ",".join(sorted(value or ()))
