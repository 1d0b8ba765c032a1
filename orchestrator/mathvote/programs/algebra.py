"""Solves the Math Tool's equations. It runs in the executor, since algebra has no bound."""

import re
from collections.abc import Sequence
from typing import Any

import sympy
from sympy.parsing import sympy_parser

_RULES = (
    *sympy_parser.standard_transformations,
    sympy_parser.implicit_multiplication,
    sympy_parser.convert_xor,
    sympy_parser.rationalize,
)
_KNOWN_NAMES = {
    "abs": sympy.Abs,
    "ceil": sympy.ceiling,
    "floor": sympy.floor,
    "max": sympy.Max,
    "min": sympy.Min,
    "sqrt": sympy.sqrt,
    "pi": sympy.pi,
}
_NAME = re.compile(r"[^\W\d]\w*")
_OPERATORS = str.maketrans("×÷·[]", "*/*()")


class Unsolved(Exception):
    """The equations are well formed, and give no answer."""


def main(equations: Sequence[tuple[str, str]], pattern: str, every_root: bool = False) -> Any:
    """Returns the value of the formula `pattern`, given the two sides of each equation.

    With `every_root`, the question is itself an equation: a negative root counts, and so does none.
    """
    symbols: dict[str, str] = {}

    def rename(name: re.Match[str]) -> str:
        """A name is the model's own, even if Python or sympy reserves it, as `from` or E."""
        if name[0] in _KNOWN_NAMES:
            return name[0]
        return symbols.setdefault(name[0], f" v{len(symbols)}")

    def read(text: str) -> Any:
        text = _NAME.sub(rename, text.translate(_OPERATORS))
        return sympy_parser.parse_expr(text.strip(), dict(_KNOWN_NAMES), _RULES)

    facts = [read(left) - read(right) for left, right in equations]
    wanted = read(pattern)
    solutions = sympy.solve(facts, dict=True)
    if not solutions and every_root and any(sympy.simplify(fact) != 0 for fact in facts):
        return "no solution"
    if not solutions:
        raise Unsolved("the equations have no solution")
    values = {sympy.simplify(wanted.subs(solution)) for solution in solutions}
    if any(value.free_symbols for value in values):
        raise Unsolved("the equations leave the answer open")
    # A word problem means the real root, and of two real roots the positive one.
    values = {value for value in values if value.is_real} or values
    if not every_root:
        values = {value for value in values if value.is_positive} or values
    return ", ".join(sorted(map(str, values))) if len(values) > 1 else values.pop()
