"""Splits an answer in several parts: a list, a tuple, or named values."""

import re
from typing import NamedTuple

from mathvote.answers.notation import Notation, trim
from mathvote.answers.values import find_values

MOST_PARTS = 50

_BRACKETED = re.compile(r"(?P<open>[(\[]|\\?\{)(?P<inside>.*?)(?P<close>[)\]]|\\?\})", re.DOTALL)
_SEPARATOR_OR_BRACKET = re.compile(
    r"(?P<open>[(\[{])|(?P<close>[)\]}])|[,;]? (?:and|or|und|oder|&(?! \()) |[,;] ?|[和或]"
)
_LABELLED = re.compile(
    r"""  # x_1 = 6; mean: 5; the area is 21; (a) 12
    (?: (?P<name> [^\W\d]\w{0,30}(?:_\{\d\})?(?:\ [^\W\d]{1,30}){0,4} ) \ ?[=:≈]\ ?
      | \(?[a-h]\)\ (?=\S)
      | (?P<words> (?:[^\W\d_][^\W\d]{0,30}(?:'s)?\ ){1,5} ) (?=[-$€£]{0,2}\d) )
    (?P<value> [^=]+ )
    """,
    re.VERBOSE,
)
# These words change the value that follows them, or make it a mere circumstance.
_NO_LABEL = re.compile(
    r"\b(?:after|before|as|in|on|at|for|over|under|if|when|since|with|than|not|negative|minus|about"
    r"|approximately|roughly|which|so|between|from|by|rs|fr|usd|eur|gbp|chf|inr)\b",
    re.IGNORECASE,
)
_FILLER = re.compile(r"\b(?:the|an?(?= )|is|are|was|has|have|gets?|of|equals)\b", re.I)


class Part(NamedTuple):
    label: str
    text: str


class Parts(NamedTuple):
    """`brackets` is the pair around the parts, such as "(]", or empty."""

    brackets: str
    parts: list[Part]


def split_parts(text: str, notation: Notation) -> Parts | None:
    """None if the text is one piece. A separator inside a value or brackets does not count."""
    outer = _BRACKETED.fullmatch(text)
    if outer and (pieces := _pieces(_spaced(outer["inside"]), notation)):
        brackets = (outer["open"] + outer["close"]).replace("\\", "")
    else:
        brackets, pieces = "", _pieces(text, notation)
    if not 2 <= len(pieces) <= MOST_PARTS or not all(pieces):
        return None
    parts = [_labelled(piece) for piece in pieces]
    # x = 7 or x = -1 and x_1 = 6, x_2 = -2 are sets of solutions.
    names = {re.sub(r"(?<=^[a-z])_?\{?\d\}?$", "", part.label) for part in parts if part.label}
    if len(names) == 1 and len(names.pop()) == 1:
        parts = [Part("", part.text) for part in parts]
    return Parts(brackets, parts)


def _spaced(inside: str) -> str:
    """In (12,102) the comma separates, unless something else does."""
    has_separator = re.search(r", |;", inside)
    return inside if has_separator else inside.replace(",", ", ")


def _pieces(text: str, notation: Notation) -> list[str]:
    """Nothing if the brackets do not pair up."""
    within = {
        place
        for value in find_values(text, notation)
        if value.answer or not re.fullmatch(r"\d+", text[value.start : value.end])
        for place in range(value.start, value.end)
    }
    pieces, start, depth = [], 0, 0
    for match in _SEPARATOR_OR_BRACKET.finditer(text):
        is_heading = re.search(
            r"(?:^|[^(\w] )[a-h]$", text[max(match.start() - 3, 0) : match.start()]
        )
        if match["open"]:
            depth += 1
        elif match["close"]:
            if depth == 0 and not is_heading:
                return []
            depth = max(depth - 1, 0)
        elif depth == 0 and match.start() not in within:
            pieces.append(trim(text[start : match.start()]))
            start = match.end()
    return [*pieces, trim(text[start:])]


def _labelled(piece: str) -> Part:
    match = _LABELLED.fullmatch(piece)
    if match is None or (match["words"] and _NO_LABEL.search(match["words"])):
        return Part("", piece)
    return Part(
        " ".join(_FILLER.sub("", match["name"] or match["words"] or "").split()), match["value"]
    )
