"""Lists agents, and takes them in and out of use."""

from operator import attrgetter
from typing import Any

from kairos.api.messages import api, given
from kairos.core.agents import eligibility
from kairos.core.commands.agent_commands import Drain, SetEligibility
from kairos.core.commands.command import Command
from kairos.core.queries import status
from kairos.core.state.agent_table import Agent, Bar
from kairos.core.state.tables import View
from kairos.core.teams.callers import Caller
from kairos.model.errors import Invalid, NotFound
from kairos.model.resources import Size
from kairos.model.text.wording import quoted
from kairos.report.turns import in_slices
from kairos.runtime.runtime import Runtime

from . import agent_rows, arguments, views
from .agent_rows import Account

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
        total, others, reserved = 0, Size(), Size()
        account = await Account.ask(self._runtime) if request.ask_mesos else Account()
        async for some in in_slices(sorted(self._runtime.view().agents.values(), key=order)):
            s = self._runtime.view()
            for agent in some:
                if theirs := account.others(s, agent):
                    others, reserved = (
                        others.plus(theirs),
                        reserved.plus(agent_rows.reserved(agent)),
                    )
                if (
                    (not states or status.use(s, agent) in states)
                    and (not standings or agent_rows.eligibility(s, agent) in standings)
                    and (not search or _matches(agent, search))
                ):
                    total += 1
                    if len(rows) <= size and order(agent) > last:
                        rows.append(agent_rows.row(s, agent, account))
        token = " ".join(order(rows[size - 1])) if len(rows) > size else ""
        reply = api.ListAgentsResponse(agents=rows[:size], next_page_token=token, total=total)
        if account.in_use is not None:
            reply.others, reply.reserved = views.resources(others), views.resources(reserved)
        return reply

    async def get_agent(self, request: api.GetAgentRequest, caller: Caller) -> api.AgentDetail:
        account = await Account.ask(self._runtime)
        s, name = self._runtime.view(), arguments.required(request.hostname, "hostname")
        # An agent that came back under a new id stands beside its old self for a while.
        namesakes = s.agents.by_hostname.get(name, {}).values()
        agent = s.agents.get(name) or max(namesakes, key=attrgetter("active"), default=None)
        row = agent_rows.row(s, agent, account) if agent else agent_rows.unlisted(s, name)
        if row is None:
            raise NotFound(f"Agent {quoted(name)} not found")
        runs = [views.run(s, run) for run in s.runs.on_agent.get(row.id, {}).values()]
        return api.AgentDetail(agent=row, runs=runs)

    async def set_eligibility(self, request: api.SetEligibilityRequest, caller: Caller) -> api.Host:
        if given(request.eligible) is None:
            raise Invalid("is required", "eligible")
        command = SetEligibility(caller, request.hostname, bool(request.eligible))
        return await self._change(command, request.hostname)

    async def drain_agent(self, request: api.DrainAgentRequest, caller: Caller) -> api.Host:
        deadline = arguments.duration(request.deadline, "deadline", eligibility.DRAIN_DEADLINE)
        return await self._change(Drain(caller, request.hostname, deadline), request.hostname)

    async def _change(self, command: Command[Any], hostname: str) -> api.Host:
        if len(arguments.required(hostname, "hostname")) > _MAX_HOSTNAME_LENGTH:
            raise Invalid(f"is longer than {_MAX_HOSTNAME_LENGTH} characters", "hostname")

        def show(s: View, warnings: list[str] | None) -> api.Host:
            host = views.host(s, hostname, s.agents.cordons.get(hostname))
            host.warnings = warnings or []
            return host

        return await self._runtime.reply(command, show)


def _matches(agent: Agent, search: str) -> bool:
    if search.startswith("hostname:"):  # Otherwise left out, or "host" would find every agent.
        return agent.hostname.lower().startswith(search.removeprefix("hostname:"))
    pairs = [
        f"{name}:{agent_rows.attribute_text(value)}" for name, value in agent.attributes.items()
    ]
    text = "\0".join([agent.hostname, agent.id, *pairs]).lower()
    return search in text.replace("\0hostname:", "\0")
