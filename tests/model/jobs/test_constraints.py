import pytest
import re2

from kairos.model.errors import Invalid
from kairos.model.jobs.constraints import Constraint, Operator, pattern
from kairos.model.jobs.spec import Spec
from kairos.v1.job_pb2 import Job

AGENT = {"text": "r1", "number": 1.0, "set": frozenset({"a", "b"}), "ranges": None}


def constraint(text):
    attribute, operator, *value = text.split()
    return Constraint(attribute, Operator(operator), *value)


@pytest.mark.parametrize(
    ("text", "admitted"),
    [
        ("text EQUALS r1", True),
        ("text EQUALS R1", False),
        ("number EQUALS 1", True),
        ("number EQUALS 1.0", True),
        ("set EQUALS a", False),
        ("text LIKE r[0-9]", True),
        ("text LIKE r", False),
        (r"number LIKE 1\.0", True),
        ("set LIKE b", True),
        ("text UNLIKE r", True),
        ("number UNLIKE 1", False),
        ("set UNLIKE b", False),
        ("set UNLIKE c", True),
        ("text CLUSTER r2", False),
        ("text UNIQUE", True),
    ],
)
def test_admission(text, admitted):
    assert constraint(text).admits(AGENT) is admitted
    assert str(constraint(text)) == text


@pytest.mark.parametrize("operator", Operator)
@pytest.mark.parametrize("attribute", ["absent", "ranges"])
def test_an_absent_attribute_or_ranges_fail_every_operator(attribute, operator):
    assert not Constraint(attribute, operator, "1").admits(AGENT)


@pytest.mark.parametrize(
    ("text", "spreads", "exact"),
    [
        ("a EQUALS x", False, True),
        ("a LIKE x-1", False, True),
        ("a LIKE x.1", False, False),
        ("a UNLIKE x", False, False),
        ("a CLUSTER x", False, True),
        ("a CLUSTER", True, False),
        ("a UNIQUE", True, False),
        ("a GROUP_BY", True, False),
        ("a MAX_PER 2", True, False),
    ],
)
def test_kinds(text, spreads, exact):
    assert (constraint(text).spreads, constraint(text).exact) == (spreads, exact)


def test_a_pattern_that_would_backtrack_for_ever_gets_its_answer():
    assert not pattern("(a+)+b").compile()("a" * 5000)


@pytest.mark.parametrize("text", ["(", "(?!a)b", r"(a)\1", "(a{1000}){1000}"])
def test_patterns_outside_re2_are_refused(text):
    with pytest.raises(Invalid, match="not an RE2 pattern"):
        pattern(text).compile()


def test_however_many_patterns_are_in_use_each_is_compiled_once(monkeypatch):
    rules = [{"attribute": "h", "operator": "LIKE", "value": f"n{n}-.*"} for n in range(5000)]
    shapes = [Spec.of(Job(constraints=[rule])).shape for rule in rules]
    compiled, compile_ = [], re2.compile
    monkeypatch.setattr(re2, "compile", lambda *args: compiled.append(1) or compile_(*args))
    for host in ("n7-a", "n8-a"):
        assert sum(shape.admits({"h": host}) for shape in shapes) == 1
    assert len(compiled) == len(shapes)
