import pytest

from kairos.model.jobs.constraints import Constraint, Operator
from kairos.model.jobs.pattern_search import Values

HOSTS = [f"node-{n}" for n in range(450)] + ["", "gpu-é", "A.b"]


@pytest.mark.parametrize(
    "pattern",
    [
        "node-7",
        "node-4..",
        "^node-333$",
        ".*-é",
        "ode-1",
        "x|node-449",
        "",
        "[^x]*9",
        "none.*",
        r"\Anode-250\z",
        r"\QA.b",
        "(?i)a.B",
        "(?-m)^node-150$",
    ],
)
def test_the_search_finds_what_trying_each_value_would(pattern):
    like = Constraint("hostname", Operator.LIKE, pattern)
    expected = [host for host in HOSTS if like.admits({"hostname": host})]
    assert list(Values(HOSTS).matching(like)) == expected
