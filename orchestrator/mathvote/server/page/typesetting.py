"""Finds the mathematics in a text, and gives it as MathML that the page builds node by node.

Only known elements and their text are passed on, so nothing that a model writes becomes markup.
"""

import html
import re
import time
from typing import Any
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

MAX_TEXT = 4_000

_LONGEST_FORMULA, _MOST_FORMULAS = 300, 40
_SECONDS_ON_CREDIT = 5
_ELEMENTS = frozenset(
    [
        "math",
        "mrow",
        "mi",
        "mn",
        "mo",
        "mtext",
        "mspace",
        "mfrac",
        "msqrt",
        "mroot",
        "msup",
        "msub",
        "msubsup",
        "mover",
        "munder",
        "munderover",
        "mtable",
        "mtr",
        "mtd",
    ]
)
_NUMBER = r"\d{1,15}(?:[.,]\d{1,15}){0,4}"
_TERM = rf"\({{0,3}}-?{_NUMBER}%?\){{0,3}}"
_FORMULA = re.compile(
    rf"""
      \$\$ (?P<display>.{{1,300}}?) \$\$ | \\\[ (?P<bracketed>.{{1,300}}?) \\\]
    | \\\( (?P<inline>.{{1,300}}?) \\\)
    | \$ (?P<dollars>[^$\s] (?:[^$\n]{{0,200}}?[^$\s])?) \$ (?!\d)           # $x^2$, not $5 and $6
    | (?P<bare> \\(?:[dt]?frac|sqrt|boxed)
        (?:\{{ (?:[^{{}}]|\{{[^{{}}]{{0,60}}\}}){{0,60}} \}}){{1,2}} )
    | (?<![\w$./:-]) (?!\d+/\d+/\d|\d+-\d)                                  # No date and no range.
      (?P<plain> (?:{_TERM}|[a-z](?=\^)) (?:\ ?[-+*/×÷^=]\ ?{_TERM}){{1,20}} ) (?![\w:/])
    """,
    re.VERBOSE | re.DOTALL,
)
_PLAIN_AS_LATEX = (
    (re.compile(r"(?<![\d.,^])(\d+)/(\d+)(?![.,]?\d|\^)"), r"\\frac{\1}{\2}"),
    (re.compile(r"\^ ?(-?[\d.]+)"), r"^{\1}"),
    (re.compile(r"[*×]"), r"\\times "),
    (re.compile(r"[/÷]"), r"\\div "),
    (re.compile(r"%"), r"\\%"),
    (re.compile(r"\d+(?:,\d+)+(?:\.\d+)?"), r"\\text{\g<0>}"),
)


class Typesetter:
    """It counts against no quota, so past a tenth of the time it leaves text as it is."""

    def __init__(self) -> None:
        self._rested_at = 0.0

    def typeset(self, text: str) -> list[Any]:
        started = time.monotonic()
        if self._rested_at > started + _SECONDS_ON_CREDIT:
            return [text]
        pieces = typeset(text)
        self._rested_at = max(self._rested_at, started) + 10 * (time.monotonic() - started)
        return pieces


def typeset(text: str) -> list[Any]:
    """The text in pieces. Each is a string, or an element as a list: its name, then its pieces."""
    pieces: list[Any] = []
    done = 0
    for _, found in zip(range(_MOST_FORMULAS), _FORMULA.finditer(text), strict=False):
        latex = found[found.lastgroup or 0]
        for pattern, replacement in _PLAIN_AS_LATEX if found["plain"] else ():
            latex = pattern.sub(replacement, latex)
        try:
            formula = _as_list(convert_to_element(latex[:_LONGEST_FORMULA]))
        except Exception:  # The converter has an error of its own for each way to be malformed.
            continue
        pieces += [text[done : found.start()], formula]
        done = found.end()
    return [*pieces, text[done:]]


def _as_list(element: Element) -> list[Any]:
    name = element.tag if element.tag in _ELEMENTS else "mrow"
    text = [html.unescape(element.text)] if element.text else []
    return [name, *text, *map(_as_list, element)]
