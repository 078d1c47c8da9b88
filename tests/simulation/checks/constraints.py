"""Constraints hold, by the table in docs/jobs.md."""

import re
from collections import Counter

from kairos.core.ports import calls
from kairos.model.run import PLACED

SPREADING = ("UNIQUE", "MAX_PER", "CLUSTER", "GROUP_BY")


def spreads(job):
    return any(rule[1] in SPREADING for rule in job.get("constraints", ()))


def suits(job, agent):
    """By the constraints that look at one agent alone."""
    for name, operator, *value in job.get("constraints", ()):
        found = agent.attributes.get(name)
        if found is None or (operator == "EQUALS" and found != value[0]):
            return False
        if operator.endswith("LIKE") and bool(re.fullmatch(value[0], found)) != (
            operator == "LIKE"
        ):
            return False
    return True


def broken(job, hosts, agents):
    """The first constraint that tasks on `hosts` break together. `agents` are all that may."""
    for rule in job.get("constraints", ()):
        name, operator, *value = rule
        counts = Counter(agent.attributes[name] for agent in hosts)
        most = max(counts.values(), default=0)
        fewest = min(counts[agent.attributes[name]] for agent in agents if suits(job, agent))
        if (
            (operator == "UNIQUE" and most > 1)
            or (operator == "MAX_PER" and most > int(value[0]))
            or (operator == "CLUSTER" and len(counts) > 1)
            or (operator == "GROUP_BY" and most > fewest + 1)
        ):
            return rule
    return None


class ConstraintsHoldAtLaunch:
    """For batch jobs, by name. A task counts for as long as it is stored as on an agent."""

    def __init__(self, world, jobs):
        self.world, self.jobs = world, jobs
        self.just_ended = []

    def on_stored(self, changes):
        self.just_ended = [run for _, run in changes if run.launched and run.ended]

    def on_sent(self, call):
        agents = self.world.mesos.agents
        for task in call.launches if isinstance(call, calls.Accept) else ():
            job, here = self.jobs[task.job], agents[call.offers[0].agent_id]
            assert suits(job, here), f"{task.id} breaks a constraint on {here.id}"
            placed = [run for run in self.world.unended.values() if run.phase in PLACED]
            hosts = [agents[run.agent_id] for run in placed if run.job == task.job]
            rule = broken(job, hosts, agents.values())
            if rule and rule[1] == "GROUP_BY":
                # Tasks that end unbalance the groups, and a launch need only go to the smallest.
                gone = [agents[run.agent_id] for run in self.just_ended if run.job == task.job]
                sizes = Counter(agent.attributes[rule[0]] for agent in hosts + gone)
                smallest = min(sizes[agent.attributes[rule[0]]] for agent in agents.values())
                ours = sum(each.attributes[rule[0]] == here.attributes[rule[0]] for each in hosts)
                rule = rule if ours > smallest + 1 else None
            assert not rule, f"{task.id} breaks the constraint {rule} on {here.id}"
