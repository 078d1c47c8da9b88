"""Draws mutants with Cosmic Ray's operators.

It draws a place first, and then one of the changes possible there. An arithmetic operator has
eleven replacements, most of them absurd, and would otherwise crowd out the conditions.
"""

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from cosmic_ray.ast import ast_nodes, get_ast
from cosmic_ray.mutating import mutate_code
from cosmic_ray.operators.provider import OperatorProvider

_PROVIDER = OperatorProvider()
# The first two need arguments. Between enums, `is` and `==` mean the same.
_UNUSED = ("VariableInserter", "VariableReplacer", "_Eq_Is", "_Is_Eq")
_UNUSED_TOO = ("_NotEq_IsNot", "_IsNot_NotEq")
_OPERATORS = {
    name: _PROVIDER[name]() for name in _PROVIDER if not name.endswith(_UNUSED + _UNUSED_TOO)
}
# Options of classes and of `zip` that decide nothing: they save memory, or guard against slips.
_INERT_OPTIONS = {"gc", "slots", "frozen", "strict", "omit_defaults", "maxsize"}


class Mutant(NamedTuple):
    path: Path
    line: int
    lines: range  # Of its statement. A test that runs none of them cannot notice it.
    operator: str
    occurrence: int

    def source(self) -> str:
        return str(mutate_code(self.path.read_text(), _OPERATORS[self.operator], self.occurrence))

    def __str__(self) -> str:
        before, after = self.path.read_text().splitlines(), self.source().splitlines()
        old, new = next(pair for pair in zip(before, after, strict=False) if pair[0] != pair[1])
        return f"{self.path}:{self.line}\n  - {old.strip()}\n  + {new.strip()}"


def shuffled(folder: Path, seed: int) -> list[Mutant]:
    """One mutant for each place. An edit to one file leaves the order of the others' as it was."""
    drawn = []
    for path in sorted(folder.rglob("*.py")):
        chance = random.Random(f"{seed} {path.relative_to(folder)}")
        drawn += [(chance.random(), chance.choice(place)) for place in _places(path)]
    return [mutant for _, mutant in sorted(drawn, key=lambda pair: pair[0])]


def _places(path: Path) -> Iterator[list[Mutant]]:
    places: dict[object, list[Mutant]] = defaultdict(list)
    nodes = list(ast_nodes(get_ast(path.read_text())))
    for name, operator in _OPERATORS.items():
        found = ((node, span) for node in nodes for span in operator.mutation_positions(node))
        for occurrence, (node, span) in enumerate(found):
            if not _inert(node):
                line = span[0][0]
                places[span].append(Mutant(path, line, _statement(node, line), name, occurrence))
    return iter(places.values())


def _inert(node: Any) -> bool:
    """Whether it is part of a type annotation, or one of the options that decide nothing."""
    while parent := node.parent:
        before = node.get_previous_sibling()
        if parent.type in ("tfpdef", "annassign", "funcdef") and before in (":", "->"):
            return bool(parent.type != "funcdef" or before == "->")
        if parent.type == "argument" and before == "=":
            return parent.children[0].value in _INERT_OPTIONS
        node = parent
    return False


def _statement(node: Any, line: int) -> range:
    """The simple statement that holds the node, or the head of the compound one."""
    while node.parent.type not in ("suite", "file_input"):
        node = node.parent
    bodies = [child for child in node.children if child.type == "suite"]
    last = next((each.start_pos[0] for each in bodies if each.start_pos[0] >= line), None)
    first = max((each.end_pos[0] for each in bodies if each.end_pos[0] <= line), default=0)
    return range(first or node.start_pos[0], (last or max(line, node.end_pos[0] - 1)) + 1)
