"""Compares expressions. It runs in the executor, since algebra on a model's text has no bound."""

import logging
import re
from collections.abc import Sequence
from typing import Any

import math_verify
import sympy
from sympy.parsing import sympy_parser

RULES = (
    *sympy_parser.standard_transformations,
    sympy_parser.implicit_multiplication,
    sympy_parser.convert_xor,
    sympy_parser.rationalize,
)


def read(text: str) -> Any:
    """A program prints `2*sqrt(3)`, and a person writes `2\\sqrt{3}` or `2√3`."""
    text = re.sub(r"√ ?(\d+|[a-z])|√ ?\(([^()]*)\)", r"\\sqrt{\1\2}", text)
    text = text.replace("π", r"\pi ").replace("∞", r"\infty ").replace("°", "")
    is_python = "\\" not in text and re.search(r"\*|[a-z]{3}\(|\b(?:pi|oo|I)\b", text)
    if is_python and not re.search(r"__|[\"']|\.[^\d]", text):
        text = sympy.latex(sympy_parser.parse_expr(text, transformations=RULES))
    config = [math_verify.LatexExtractionConfig()]
    found = math_verify.parse(f"\\boxed{{{text}}}", config, "no_fallback", parsing_timeout=None)
    imaginary = {s: sympy.I for s in getattr(found[0], "free_symbols", ()) if s.name == "i"}
    return found[0].subs(imaginary) if imaginary else found[0]


def equal(kind: str, first: str, second: str) -> bool:
    expression = read(second)
    if kind == "text":
        other = read(first)
        # The library keeps a tuple's order only when it is on the left, so ask both ways.
        return all(
            math_verify.verify(a, b, timeout_seconds=None, float_rounding=12)
            for a, b in ((other, expression), (expression, other))
        )
    value = getattr(expression, "rhs", expression).doit()
    digits = first.removesuffix("%")
    places = len(digits.partition(".")[2]) if kind == "decimal" else 0
    gap = abs(sympy.N(value - sympy.Rational(digits), 40))
    if places >= 2 and sympy.Rational(digits):
        return bool(gap <= sympy.Rational(1, 2 * 10**places))
    return bool(gap <= 1e-30 * (abs(sympy.Rational(digits)) or 1e-60))


def main(pairs: Sequence[tuple[str, str, str]]) -> None:
    """Prints a word for each pair."""
    logging.disable()
    for pair in pairs:
        try:
            print("equal" if equal(*pair) else "unequal")
        except Exception:
            print("unreadable")
