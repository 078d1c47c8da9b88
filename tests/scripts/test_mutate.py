from mutation_lab.mutants import shuffled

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
