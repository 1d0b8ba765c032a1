"""Compares formulas that hold a sum, an integral or a limit.

It runs in the executor, since there is no bound on the work that they can take.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import math_verify
import sympy

_AS_LATEX = {"π": r"\pi ", "∞": r"\infty ", "×": r"\times ", "·": r"\cdot ", "**": "^"}
_DIGITS = 60
# By default the library drops what may be a unit, and so reads 10ab as 10.
_AS_WRITTEN = math_verify.LatexExtractionConfig(
    normalization_config=replace(
        math_verify.LatexExtractionConfig().normalization_config, units=False
    )
)


def main(pairs: Sequence[tuple[str, str]]) -> None:
    """Prints a word for each pair of texts: "equal", "unequal" or "unreadable"."""
    logging.disable()
    for first, second in pairs:
        try:
            print("equal" if _same(_read(first), _read(second)) else "unequal", flush=True)
        except Exception:
            print("unreadable", flush=True)


def _read(text: str) -> Any:
    for sign, latex in _AS_LATEX.items():
        text = text.replace(sign, latex)
    boxed = f"\\boxed{{{text}}}"
    return math_verify.parse(boxed, [_AS_WRITTEN], "no_fallback", parsing_timeout=None)[0].doit()


def _same(first: Any, second: Any) -> bool:
    """The library's own test rounds to some places, and so finds all tiny numbers equal."""
    if first.is_number and second.is_number:
        one, other = sympy.N(first, _DIGITS), sympy.N(second, _DIGITS)
        return bool(one == other or abs(one - other) <= 1e-40 * abs(one))
    return bool(sympy.simplify(first - second) == 0)
