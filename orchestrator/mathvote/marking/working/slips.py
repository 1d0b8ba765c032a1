"""Finds the calculations in a line that cannot be right, and says what each really gives."""

import functools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise

from mathvote.answers.question import Question
from mathvote.domain.answer import Answer
from mathvote.marking.working import grammar, words
from mathvote.marking.working.claims import Claim
from mathvote.marking.working.grammar import Unjudged, Value
from mathvote.marking.working.labels import unit_of, with_labels, words_of
from mathvote.marking.working.sides import Side, left_of, right_of
from mathvote.marking.working.tokens import Kind, Token, plain_text, split

_MOST_CLAIMS = 40
_SHOWN_PLACES = 8
_QUESTION_TAIL = 1_000
_DISOWNING_PHRASE = re.compile(
    r"\bbase[ -]?(?:\d|two|five|eight)|\bnot (?:true|right|correct)|[✗✘❌≠]", re.IGNORECASE
)
# A carry or a modulus that is not written just after a result may still apply to it.
_WRAPPING = re.compile(r"\b(?:carr(?:y|ie)|mod(?:ulo)?(?![a-z])|übertrag)", re.IGNORECASE)


@dataclass(frozen=True)
class Slip:
    """A calculation that does not come out as written."""

    formula: str
    value: str
    written: str

    def __str__(self) -> str:
        return f"{self.formula} gives {self.value}, not {self.written}"


def find_slips(line: str, question: Question) -> Iterator[Slip]:
    """Each calculation in a line of working that is wrong under every ordinary reading."""
    if not any(sign in line for sign in ("=", "＝", "equals")):
        return
    text, decimal_comma = plain_text(line), question.notation.decimal_comma
    tokens = with_labels(split(text, decimal_comma=decimal_comma), text)
    said = {name for t in tokens if t.kind in (Kind.WORD, Kind.LABEL) for name in words_of(t)}
    if not said.isdisjoint(words.DISOWNED) or _DISOWNING_PHRASE.search(text):
        return
    is_rough = question.rounding is not None or not said.isdisjoint(words.ROUGHLY)
    wraps_round = _WRAPPING.search(text) is not None
    signs = [place for place, token in enumerate(tokens) if token.kind is Kind.EQUALS]
    for place in signs[:_MOST_CLAIMS]:
        try:
            claim = Claim(left_of(tokens, place), right_of(tokens, place), is_rough)
            if wraps_round and not (claim.right.ending or claim.left.sides[0].having(Kind.MODULO)):
                continue
            if not claim.may_hold(as_printed=_is_copied(claim.left.sides[0], question)):
                yield _described(claim, text)
        except Unjudged:
            continue


def slips_by_line(lines: Sequence[str], question: Question) -> Iterator[tuple[int, Slip]]:
    """The slips of a working, each with its line, from 1."""
    for number, (before, line) in enumerate(pairwise(["", *lines]), start=1):
        found = list(find_slips(line, question))
        # A line that opens with a minus sign may carry on from the number that ends the last.
        if found and line.lstrip()[0] in "-−–" and before.rstrip()[-1:].isdigit():
            carried_on = f"{before.rpartition('=')[2]} {line}"
            found = found if any(find_slips(carried_on, question)) else []
        yield from ((number, slip) for slip in found)


def _is_copied(side: Side, question: Question) -> bool:
    """Whether the question is this very sum, and holds no other number."""
    if side.having(Kind.LABEL, Kind.PERCENT, Kind.COLON):
        return False
    outline, numbers = _outline_of_question(question[-_QUESTION_TAIL:])
    is_fraction = len(side.tokens) == 3 and side.tokens[1].text == "/"
    has_all = numbers == len(side.having(Kind.NUMBER))
    return has_all and not is_fraction and _outline(side.tokens) in outline


@functools.lru_cache(maxsize=64)
def _outline_of_question(question: str) -> tuple[str, int]:
    """Its outline, and how many numbers it has."""
    tokens = list(split(plain_text(question), decimal_comma=False))
    return _outline(tokens), sum(each.kind is Kind.NUMBER for each in tokens)


def _outline(tokens: Iterable[Token]) -> str:
    """The numbers and the kinds of the rest, which are the same however a sum is typed."""
    return f" {' '.join(each.text if each.values else each.kind for each in tokens)} "


def _described(claim: Claim, text: str) -> Slip:
    """The slip, under its likeliest reading."""
    left, right = claim.left.sides[0], claim.right.sides[0]
    value = grammar.values(left.tree)[0]
    written = _text_of(right, text)
    match claim.right.ending:
        case (Kind.REMAINDER, remainder) if value.divisor:
            whole = math.floor(value.number)
            shown = f"{whole} r {_shown((value.number - whole) * value.divisor)}"
            written += f" r {_shown(remainder)}"
        case (Kind.MODULO, modulus):
            shown = _shown(value.number % modulus)
        case (Kind.CARRY, carried):
            shown, written = _shown(value.number), f"{written} carry {_shown(carried)}"
        case _:
            shown = _in_the_form_of(right, value, left)
    return Slip(_text_of(left, text), shown, written)


def _in_the_form_of(right: Side, value: Value, left: Side) -> str:
    """The value as a percentage or fraction if the result is one, with its unit if that differs."""
    if right.having(Kind.PERCENT) and (value.is_percentage or value.number < 1):
        return f"{_shown(value.number * 100)}%"
    has_decimals = any(each.places for each in (*left.tokens, *right.tokens))
    if has_decimals:
        shown = _as_decimal(value.number)
    else:
        shown = _shown(value.number, as_fraction=bool(right.having(Kind.DIVIDE, Kind.FRACTION)))
    if value.unit and right.units - {value.unit}:
        label = next(each for each in left.having(Kind.LABEL) if unit_of(each) == value.unit)
        return f"{shown} {label.text}"
    return shown


def _text_of(side: Side, text: str) -> str:
    """The side as it is written, without the prose that follows its last number."""
    tokens = list(side.tokens)
    while tokens[-1].kind is Kind.LABEL and (" " in tokens[-1].text or not unit_of(tokens[-1])):
        tokens.pop()
    return text[tokens[0].start : max(each.end for each in tokens)]


def _as_decimal(number: Fraction) -> str:
    return str(Answer.exact(round(number, _SHOWN_PLACES) or number))


def _shown(number: Fraction, as_fraction: bool = False) -> str:
    if number.denominator > 10**6:
        return _as_decimal(number)
    return str(number) if as_fraction else str(Answer.exact(number))
