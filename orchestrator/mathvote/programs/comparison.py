"""Compares expressions. It runs in the executor, since algebra on a model's text has no bound."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import math_verify
import sympy
from sympy.parsing import sympy_parser

_RULES = (
    *sympy_parser.standard_transformations,
    sympy_parser.implicit_multiplication,
    sympy_parser.convert_xor,
    sympy_parser.rationalize,
)
_AS_LATEX = {"π": r"\pi ", "∞": r"\infty ", "°": "", "≤": r"\le ", "≥": r"\ge ", "≠": r"\ne "}
_AS_LATEX |= {"<=": r"\le ", ">=": r"\ge ", "±": r"\pm ", "∪": r"\cup ", "∈": r"\in "}
_AS_LATEX |= {"×": r"\times ", "·": r"\cdot ", "÷": r"\div "}
_ROOT_SIGN = re.compile(r"√ ?(\d+|[a-z])|√ ?\(([^()]*)\)")
_PYTHON = re.compile(r"\*|[a-z]{3}(?:\.\w?open)?\(|(?:\b|(?<=\d))(?:pi|oo|I)\b|&|\^\(")
_NOT_MATHEMATICS = re.compile(r"__|[\"']|\.(?!\d|\w?open\()")
_DIGITS = 60
# By default the library drops what may be a unit, and so reads 10ab as 10.
_AS_WRITTEN = math_verify.LatexExtractionConfig(
    normalization_config=replace(
        math_verify.LatexExtractionConfig().normalization_config, units=False
    )
)


def main(pairs: Sequence[tuple[str, str, str]], places: int | None) -> None:
    """Prints a word for each pair: the kind of its first answer, and the text of both.

    `places` is the rounding that the question asks for.
    """
    logging.disable()
    for kind, first, second in pairs:
        try:
            if kind == "text":
                equal = _same(_read(first), _read(second))
            else:
                equal = _has_value(_read(second), first.removesuffix("%"), places)
            print("equal" if equal else "unequal", flush=True)
        except Exception:
            print("unreadable", flush=True)


def _read(text: str) -> Any:
    r"""A program prints `2*sqrt(3)`, and a person writes `2\sqrt{3}` or `2√3`."""
    if (
        not re.search(r"[\\√π∞≤≥≠±]", text)
        and _PYTHON.search(text)
        and not _NOT_MATHEMATICS.search(text)
    ):
        sides = [
            sympy_parser.parse_expr(side, transformations=_RULES)
            for side in re.split("(?<![<>])=", text)
        ]
        if isinstance(sides[0], sympy.And | sympy.Or | sympy.Set):
            return sides[0]
        if isinstance(sides[0], tuple) and not text.startswith("("):
            return sympy.FiniteSet(*sides[0])
        text = " = ".join(map(sympy.latex, sides))
    text = _ROOT_SIGN.sub(r"\\sqrt{\1\2}", text)
    for sign, latex in _AS_LATEX.items():
        text = text.replace(sign, latex)
    found = math_verify.parse(
        f"\\boxed{{{text}}}", [_AS_WRITTEN], "no_fallback", parsing_timeout=None
    )[0]
    imaginary = {s: sympy.I for s in getattr(found, "free_symbols", ()) if s.name == "i"}
    return found.subs(imaginary) if imaginary else found


def _same(first: Any, second: Any) -> bool:
    both = (first, second)
    if all(isinstance(each, sympy.Expr) and each.is_number for each in both):
        # The library rounds to some places, and so finds all tiny numbers equal.
        one, other = (sympy.N(each.doit(), _DIGITS) for each in both)
        tolerance = 1e-11 if any(each.has(sympy.Float) for each in both) else 1e-40
        return bool(one == other or abs(one - other) <= tolerance * abs(one))
    if all(isinstance(each, sympy.Equality) for each in both):
        # The library takes x = 4 for y = 4.
        ratio = sympy.simplify((first.lhs - first.rhs) / (second.lhs - second.rhs))
        return bool(ratio.is_number and ratio.is_nonzero)
    if all(map(_is_range, both)) and not all(isinstance(each, sympy.Set) for each in both):
        names = {symbol.name for each in both for symbol in each.free_symbols}
        if len(names) == 1:
            return bool(_as_set(first) == _as_set(second))
    # The library keeps a tuple's order only when it is on the left, so ask both ways.
    return all(
        math_verify.verify(a, b, timeout_seconds=None, float_rounding=12)
        for a, b in (both, both[::-1])
    )


def _is_range(value: Any) -> bool:
    is_inequality = isinstance(value, sympy.Rel) and not isinstance(value, sympy.Equality)
    return is_inequality or isinstance(value, sympy.And | sympy.Or | sympy.Interval | sympy.Union)


def _as_set(value: Any) -> Any:
    value = sympy.nsimplify(value.doit(), rational=True)
    if isinstance(value, sympy.And):
        return sympy.Intersection(*map(_as_set, value.args))
    return value if isinstance(value, sympy.Set) else value.as_set()


def _has_value(expression: Any, digits: str, asked_places: int | None) -> bool:
    """Whether the expression is the number, or rounds to it."""
    if isinstance(expression, sympy.Equality) and expression.lhs.is_Symbol:
        expression = expression.rhs
    if not isinstance(expression, sympy.Expr):
        return False
    number = sympy.Rational(digits)
    gap = abs(sympy.N(expression.doit() - number, _DIGITS))
    places = len(digits.partition(".")[2])
    if asked_places is not None and places <= max(asked_places, 0):
        return bool(gap <= sympy.Rational(10) ** -asked_places / 2)
    if places >= 2 and number:
        return bool(gap <= sympy.Rational(1, 2 * 10**places))
    return bool(gap <= 1e-30 * (abs(number) or 1e-60))
