"""The manual states the core's own defaults and limits. Most are too large for a test to reach."""

import re
from pathlib import Path

import pytest

from kairos.core.agents import eligibility, inventory
from kairos.core.jobs import limits
from kairos.core.placement import holds
from kairos.core.queries import grid
from kairos.core.runs import pools
from kairos.core.settings import Settings
from kairos.core.state import cell_table, graph, history_table, notice_table
from kairos.core.teams import deleted_jobs, trail, users
from kairos.core.triggers import backfills, requests
from kairos.model.time.durations import DAY, MINUTE, format_duration

DOCS = Path(__file__).parents[2] / "docs"
MIB = 2**20
DURATIONS = {
    "decline_duration": "decline_offer_duration",
    "min_revive_interval": "min_revive_offers_interval",
} | {
    name: name
    for name in [
        *("hold_after", "task_epsilon", "failure_retry", "reconciliation_interval"),
        *("unreachable_grace", "launch_timeout", "kill_timeout", "maintenance_lead"),
        *("unsatisfiable_grace", "rest_duration"),
    ]
}
NUMBERS = [
    *("spare_offers", "disable_after_failures", "rest_after_failures", "rest_max_share"),
    *("history_per_job", "history_total"),
]


def default_of(flag):
    rows = (line.split("|") for line in (DOCS / "flags.md").read_text().splitlines())
    (cells,) = (row for row in rows if row[1:2] == [f" `--{flag}` "])
    return re.search(r"[\w.]+", cells[3])[0]


def test_the_settings_default_to_what_the_flags_say():
    own = Settings()
    said = {name: default_of(flag) for name, flag in DURATIONS.items()}
    assert said == {name: format_duration(getattr(own, name)) for name in DURATIONS}
    assert [default_of(name) for name in NUMBERS] == [str(getattr(own, name)) for name in NUMBERS]


def whole(amount, unit):
    count, rest = divmod(amount, unit)
    return amount / unit if rest else count


@pytest.mark.parametrize(
    ("page", "words"),
    [
        ("agents", f"--deadline {format_duration(eligibility.DRAIN_DEADLINE)}]"),
        ("agents", f"fail within {whole(eligibility._FAILURE_MEMORY, MINUTE)} min"),
        ("agents", f"for {whole(inventory.SETTLING, 1_000)} s after"),
        ("api", f"latest {requests.KEPT_KEYS:,} keys"),
        ("notifications", f"latest {whole(notice_table.MAX_BYTES, MIB)} MiB"),
        ("pipelines", f"{cell_table.MAX_SLOTS:,}, and {backfills.MAX_PARALLEL:,} at a time"),
        ("pipelines", f"Its last {cell_table._KEPT},"),
        ("pipelines", f"and {cell_table._KEPT_CUSTOM} rows marked"),
        ("pipelines", f"its share of {cell_table._KEPT_IN_ALL:,} "),
        ("pipelines", f"and at least {cell_table._KEPT_AT_LEAST}."),
        ("pipelines", f"The {grid.MAX_STEPS} nearest"),
        ("pipelines", f"the first {graph.MAX_SOURCES} by name"),
        ("pipelines", f"The first {graph._MAX_PEERS} by name"),
        ("pipelines", f" {requests.MAX_WAITING:,} for each job"),
        ("queue", f" {holds._AGENTS_COMPARED} agents are compared"),
        ("queue", f"more than {pools.MOST_POOLS:,} pools"),
        ("queue", f"up to {limits.MOST_NEW_TASKS:,} tasks"),
        ("runs", f"up to {history_table.MAX_UNREPORTED:,} runs"),
        ("runs", f"latest {history_table.MAX_TAILS:,} failures"),
        ("teams", f"can be {users.MAX_USERS:,} users"),
        ("teams", f"latest {whole(trail.KEPT_BYTES, MIB)} MiB"),
        ("teams", f"back for {whole(deleted_jobs.KEPT_FOR, DAY)} days"),
        ("teams", f"keeps {whole(deleted_jobs.KEPT_BYTES, MIB)} MiB"),
    ],
    ids=lambda text: re.sub(r"[^a-zA-Z]+", " ", text).strip(),
)
def test_a_limit_is_the_one_that_the_manual_gives(page, words):
    assert words in " ".join((DOCS / f"{page}.md").read_text().split())
