from pathlib import Path

from mutation_lab.mutants import Mutant, shuffled
from mutation_lab.trials import in_order

SOURCE = """\
class Point(Struct, gc=False):
    x: int | None


def near(a: int | None, b) -> bool | None:
    return (
        a
        < b
    )
"""


def test_only_what_decides_is_mutated(tmp_path):
    (tmp_path / "point.py").write_text(SOURCE)
    (mutant,) = shuffled(tmp_path, 0)
    assert (mutant.line, mutant.lines) == (8, range(6, 10))
    assert "< b" not in mutant.source()
    assert shuffled(tmp_path, 0) == [mutant]


def at(line):
    return Mutant(Path("core/runs/kills.py"), line, range(line, line + 1), "", 0)


def test_the_tests_that_are_about_a_file_go_before_quicker_ones_that_pass_through_it():
    seconds = {"passer": 0.01, "other": 0.01, "about": 0.02, "slow": 1.0, "far": 0.001}
    by_line = {"1": [""], "5": ["passer", "other", "about", "slow"], "9": ["about", "slow"]}
    assert in_order(at(5), by_line, seconds) == ["about", "passer", "other", "slow"]
    assert in_order(at(9), by_line, seconds) == ["about", "slow"]
    assert in_order(at(1), by_line, seconds) == ["about", "passer", "other", "slow", "far"]


def test_a_files_own_folder_of_tests_has_most_of_the_turns():
    own, other = ([f"core/{name}/test_it.py::{n}" for n in range(5)] for name in ("runs", "jobs"))
    seconds = dict.fromkeys(other + own, 1.0)
    assert in_order(at(5), {"5": other + own}, seconds)[:6] == [*own[:3], other[0], *own[3:]]


def test_the_cases_of_one_test_do_not_all_go_before_another_test():
    seconds = {"many[1]": 1.0, "many[2]": 1.0, "many[3]": 1.0, "one": 2.5}
    assert in_order(at(5), {"5": list(seconds)}, seconds).index("one") == 2
