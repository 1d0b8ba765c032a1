"""Finds the values in normalized text: quantities, compound ones, remainders, times and ranges."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from mathvote.answers.notation import DEFAULT_NOTATION, Notation
from mathvote.answers.numerals import Numeral, find_numerals
from mathvote.answers.units import rate_end, read_unit, unit_end
from mathvote.domain.answer import MAX_TEXT, Answer

TIME_OR_RATIO = re.compile(
    r"""
    (?<![\w.]) (?: \d{1,12}(?:\.\d{1,6})? (?:(?::|\ :\ )\d{1,12}(?:\.\d{1,6})?){1,9}
      (?:\ ?[ap]\.?m\b)?
                 | \d\d?\ ?[ap]\.?m\b                        # 12:30, 3 : 4, or 3 pm
                 | \d{4}-\d\d-\d\d | \d\d?/\d\d?/\d{2,4} )   # A date.
    """,
    re.VERBOSE | re.IGNORECASE,
)
REMAINDER = re.compile(
    r"""  # 3 R 4; 3 r4; 3 with a remainder of 4; 3 Rest 4
    (?<![\w.,]) (?P<quotient>\d{1,30})
    (?: \ ?r\.?\ ? | (?:\ [a-z]{2,20}s)?,?\ (?:(?:with|and)\ (?:a\ )?)?
      (?:remainder|rem\.?|rest)\ (?:of\ |is\ )?
      | \ ?余\ ? )
    (?P<remainder>\d{1,30}) (?![\w/]|\.\d)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_RANGE = re.compile(
    r"^(?:(?:from )?[\d.]{1,20} to [\d.]{1,20}|between [\d.]{1,20} and [\d.]{1,20})\b", re.I
)
_FEET_AND_INCHES = re.compile(r"""(?<![\w.])(\d{1,3}) ?' ?(\d\d?(?:\.\d+)?)(?![\d.]) ?(?:"|'')?""")
_MINUTES_AS_M = re.compile(r"(?<=\dh) ?(\d\d?) ?m\b")
# A number that one of these touches is a part of a formula, and no value by itself.
_OPERATOR_BEFORE = re.compile(
    r"(?:[+*/×÷·^_√±<>≤≥≠]|[\^_]\{|\\[a-z]+[{(]?|[a-z]{2}\(|\}\{|[\d)]\(|[\d)] [-x]|\b[b-z] -) ?$"
)
_OPERATOR_AFTER = re.compile(
    r"""
    \ ?(?: [+*/×÷·^_√π±<>≤≥≠] | \\[a-z] | pi\b | sqrt | [-x]\ ?[\d$(] | -\ ?[a-z]\b )
    | \( | \)\ ?[*/×÷^(] | (?!(?:st|nd|rd|th)\b)[A-Za-z]{1,3}(?![A-Za-z]) | !(?=\ ?[\d(*/])
    """,
    re.VERBOSE,
)
# A number after one of these only tells which is meant.
_NUMBERED = re.compile(r"\b(?:[Ss]tatement|[Oo]ption|[Ee]quation|Step|Case|Part|Figure) \(?$")
_IN_AS_A_WORD = re.compile(r"in (?!tall|long|wide|high|deep|and\b|or\b|by\b)\S", re.IGNORECASE)
_NOUN = re.compile(
    r" ([^\W\d_]{3,30})(?= ?(?:[.,;!]|and\b|or\b|$))|([个棵只本人件张辆条名次块岁页])"
)
_NOT_NOUNS = re.compile(
    r"total|overall|altogether|left|remaining|more|less|fewer|each|now|today|exactly|approximately"
    r"|respectively|and|here|too|only|again|instead|daily|weekly|monthly|yearly|squared|cubed",
    re.IGNORECASE,
)
_JOINS_A_COMPOUND = re.compile(r"\.?,? ?(?:and |und )?")
_LOOK_BEHIND = 16


class Value(NamedTuple):
    """A value and its place. `answer` is None for digits that are only a part of something."""

    answer: Answer | None
    start: int
    end: int


def find_values(text: str, notation: Notation = DEFAULT_NOTATION) -> list[Value]:
    """Every value, in order. Each digit of the text is in one, but for "Step 3" and the like."""
    values = list(_written_as_text(text))
    covered = bytearray(len(text) + 1)
    for _, start, end in values:
        covered[start:end] = b"\1" * (end - start)
    quantities = [
        each for each in _quantities(text, notation) if 1 not in covered[each.start : each.end]
    ]
    values += _joined(quantities, text)
    for _, start, end in values:
        covered[start:end] = b"\1" * (end - start)
    values += [Value(None, *m.span()) for m in re.finditer(r"\d+", text) if not covered[m.start()]]
    values = [each for each in values if not _NUMBERED.search(_before(text, each.start))]
    return sorted(values, key=lambda value: value.start)


def read_compound(text: str) -> list[Answer]:
    """The quantities of an answer such as "2 hours 15 minutes", or else nothing."""
    found = list(_quantities(text, DEFAULT_NOTATION))
    joined = list(_joined(found, text)) if len(found) > 1 else []
    if len(joined) == 1 and (joined[0].start, joined[0].end) == (0, len(text)):
        return [value.answer for value in found if value.answer]
    return []


def spell_out_units(text: str) -> str:
    """Rewrites 5'4" and 2h 15m, whose marks mean something else when they stand alone."""
    return _MINUTES_AS_M.sub(r" \1 min", _FEET_AND_INCHES.sub(r"\1 ft \2 in", text))


def written_in_full(answer: Answer) -> str:
    """The answer and its unit, as text that reads back the same: "8.70 m"."""
    return _beside(answer.written, answer.unit or "")


def with_unit(answer: Answer) -> str:
    """The answer as it is printed, and its unit: "8.7 m", "$18", "75°"."""
    return _beside(str(answer), answer.unit or "")


def _beside(number: str, unit: str) -> str:
    if unit[:1] in ("$", "€", "£", "¥", "₹"):
        return f"{'-' * number.startswith('-')}{unit[0]}{number.removeprefix('-')}{unit[1:]}"
    return f"{number} {unit}" if unit[:1].isalpha() else number + unit


def _before(text: str, place: int) -> str:
    return text[max(place - _LOOK_BEHIND, 0) : place]


def _written_as_text(text: str) -> Iterator[Value]:
    for match in REMAINDER.finditer(text):
        yield Value(Answer.text(f"{match['quotient']} R {match['remainder']}"), *match.span())
    for match in (*TIME_OR_RATIO.finditer(text), *_RANGE.finditer(text)):
        yield Value(Answer.text(match[0]), *match.span())


def _quantities(text: str, notation: Notation) -> Iterator[Value]:
    end = 0
    for numeral in find_numerals(text, notation):
        if numeral.start >= end:  # Or it is the 2 of cm^2.
            value = _quantity(numeral, text, notation)
            end = value.end
            yield value


def _quantity(numeral: Numeral, text: str, notation: Notation) -> Value:
    answer, start, end = numeral
    after = end + (text[end : end + 1] in (" ", "-"))
    stop = after if answer.is_percentage else unit_end(text, after)
    is_variable = notation.algebraic and stop - after <= 2 and text[after:stop].isalpha()
    if stop > after and not is_variable and not _IN_AS_A_WORD.match(text, after):
        # The sign of "$5 dollars" or "$0.50 cents" says it all.
        answer, end = answer.with_unit(answer.unit or text[after:stop]), stop
    elif answer.unit:
        answer, end = (
            answer.with_unit(answer.unit + text[end : rate_end(text, end)]),
            rate_end(text, end),
        )
    elif _OPERATOR_AFTER.match(text, end):
        return Value(None, start, end)
    elif (noun := _NOUN.match(text, end)) and not _NOT_NOUNS.fullmatch(noun[1] or ""):
        answer, end = (
            answer.with_unit(None if answer.is_percentage else noun[1] or noun[2]),
            noun.end(),
        )
    is_operand = _OPERATOR_BEFORE.search(_before(text, start)) or (
        text[end : end + 1] not in ("", "(") and answer.unit and _OPERATOR_AFTER.match(text, end)
    )
    return Value(None if is_operand else answer, start, end)


def _joined(quantities: list[Value], text: str) -> Iterator[Value]:
    """Makes one value of each run of quantities in ever smaller units."""
    run: list[Value] = []
    for value in quantities:
        if run and not _continues(run[-1], value, text):
            yield _compound(run)
            run = []
        run.append(value)
    if run:
        yield _compound(run)


def _continues(first: Value, second: Value, text: str) -> bool:
    if not (first.answer and second.answer and first.answer.written.lstrip("-").isdecimal()):
        return False
    larger, smaller = read_unit(first.answer.unit), read_unit(second.answer.unit)
    if not (larger and smaller and _JOINS_A_COMPOUND.fullmatch(text, first.end, second.start)):
        return False
    if larger.family == "money" or "GBP" in larger.names:
        if any(f"{currency}_cent" in smaller.names for currency in larger.names):
            return True
        if larger.family == "money":
            return False
    is_simple = (larger.power, smaller.power, larger.per) == (1, 1, None)
    is_smaller = larger.family == smaller.family != "temperature" and larger.rank < smaller.rank
    return is_simple and is_smaller and not second.answer.written.startswith("-")


def _compound(run: list[Value]) -> Value:
    answers = [value.answer for value in run if value.answer]
    if len(run) == 1:
        return run[0]
    start, end, unit = run[0].start, run[-1].end, read_unit(answers[-1].unit)
    if unit and unit.family == "money" and re.fullmatch(r"\d\d?", answers[1].written):
        amount = Decimal(f"{answers[0].written}.{answers[1].written:0>2}")
        return Value(Answer.decimal(amount).with_unit(answers[0].unit), start, end)
    written = " ".join(map(written_in_full, answers))
    return Value(Answer.text(written) if len(written) <= MAX_TEXT else None, start, end)
