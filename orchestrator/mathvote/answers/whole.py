"""Reads normalized text that is an answer and nothing else. It never reads a part of the text."""

import re

from mathvote.answers.formulas import has_variable, is_formula
from mathvote.answers.notation import DEFAULT_NOTATION, Notation, trim
from mathvote.answers.parts import Parts, split_parts
from mathvote.answers.spelled import with_digits
from mathvote.answers.units import unit_end
from mathvote.answers.values import find_values, spell_out_units, written_in_full
from mathvote.domain.answer import MAX_TEXT, Answer

NO_SOLUTION = Answer.text("no solution")
IN_A_BASE = re.compile(
    r"""  # 52_8; 1A_{16}; 101 (base 2); 0x1A
    (?: (?P<digits>[\dA-F]{1,64}) (?: _\{?(?P<base>\d\d?)\}?
      | \ \(?(?:in\ )?base\ (?P<named>\d\d?)\)? )?
      | 0(?P<prefix>[xbo])(?P<prefixed>[\dA-F]{1,64}) )
    """,
    re.VERBOSE | re.IGNORECASE,
)

_NO_SOLUTION = re.compile(
    r"""
    (?: [a-z]{1,20}\  ){0,5}? no\ (?:real\ )?(?:solutions?|roots?) (?:\ [a-z]{1,20}){0,4}
    | (?:the\ )?empty\ ?set | \\emptyset | \\varnothing | ∅ | \\?\{\ ?\\?\} | keine\ lösung | 无解
    """,
    re.VERBOSE | re.IGNORECASE,
)
_HEDGE = re.compile(
    r"""
    (?: (?: that | approximately | approx\.? | about | around | roughly | exactly | equal\ to
              | a\ total\ of | the\ (?:point|pair|interval|set|number) | etwa
              | ca\. )\ | [≈~=+约]\ ? )*+
    """,
    re.VERBOSE | re.IGNORECASE,
)
_OPTION = re.compile(
    r"""  # Option 2, Maria; (C) 84; C) 84
    (?: (?P<named> (?i:option|choice)\ \(?\w\)? ) (?!\w) | (?P<bracketed>\([A-J]\))
      | (?P<letter>[A-J])[).:](?=\ |$) )
    (?! .* (?: \([A-J]\) | (?i:option|choice)\ \w\b ) )
    """,
    re.VERBOSE,
)
_NAME = re.compile(r"[^\W\d]\w*(?:_\{\w+\})?(?: [^\W\d]+){0,4}")
_EQUALS = re.compile(r" ?(?<![<>!=])[=≈] ?")
_ORDINAL_ENDING = re.compile(r"(?:st|nd|rd|th)?")
# So that an answer's text, which is written with points, reads back the same.
CANONICAL = Notation(comma_separates=True)


def read_whole(text: str, notation: Notation = DEFAULT_NOTATION) -> Answer | None:
    """A value, a formula, an option, or several parts. None for anything else, such as a name."""
    text = _without_hedge(spell_out_units(trim(text)))
    if not 0 < len(text) <= MAX_TEXT:
        return None
    if _NO_SOLUTION.fullmatch(text):
        return NO_SOLUTION
    if option := _OPTION.match(text):
        return Answer.text(option["named"] or option["bracketed"] or f"({option['letter']})")
    if not re.search(r"\d", text):
        text = with_digits(text)
    if value := _read_value(text, notation):
        return value
    if parts := split_parts(text, notation):
        return _read_parts(parts, notation) or (_read_formula(text) if parts.brackets else None)
    return _read_equation(text, notation) or _read_formula(text)


def _without_hedge(text: str) -> str:
    hedge = _HEDGE.match(text)
    return text[hedge.end() :] if hedge else text


def _read_value(text: str, notation: Notation) -> Answer | None:
    numeral = IN_A_BASE.fullmatch(text)
    if numeral and not text.isdecimal():
        is_marked = numeral["base"] or numeral["named"] or numeral["prefix"]
        if notation.other_base or (is_marked and text[0].isdecimal()):
            return Answer.text(text)
    values = find_values(text, notation)
    if len(values) == 1 and values[0].start == 0 and _ORDINAL_ENDING.fullmatch(text, values[0].end):
        return values[0].answer
    return None


def _read_parts(split: Parts, notation: Notation) -> Answer | None:
    pieces = []
    for label, text in split.parts:
        text = _without_hedge(text)
        inner = split_parts(text, notation)
        if inner and inner.brackets and not split.brackets:
            answer = _read_parts(inner, notation)
        else:
            answer = _read_value(text, notation) or _read_formula(text)
        if answer is None:
            return None
        pieces.append(f"{label} = " * bool(label) + written_in_full(answer))
    written = split.brackets[:1] + ", ".join(pieces) + split.brackets[1:]
    return Answer.text(written) if len(written) <= MAX_TEXT else None


def _read_equation(text: str, notation: Notation) -> Answer | None:
    """The result of "x = 8" or "5 + 3 = 8". None for an equation that is itself the answer."""
    first, *others = _EQUALS.split(text)
    if not others or (len(first) == 1 and notation.wants_equation):
        return None
    last = _without_hedge(others[-1])
    result = _read_value(last, notation) or _read_formula(last)
    is_named = _NAME.fullmatch(first) is not None
    if result is None or not (is_named or not has_variable(first)):
        return None
    if len(first) == 1 and is_formula(result.written) and has_variable(result.written):
        return None  # y = 2x + 3
    return result


def _read_formula(text: str) -> Answer | None:
    """A unit may follow it, as in 9\\pi cm^2."""
    for space in re.finditer(r" (?=[A-Za-z]{2}|m\b)|(?=°)", text):
        formula, unit = text[: space.start()], text[space.end() :]
        is_unit = unit_end(text, space.end()) == len(text) or re.fullmatch(r"(?:\w+ )?units", unit)
        if is_unit and is_formula(formula) and not has_variable(formula):
            return Answer.text(formula).with_unit(unit)
    return Answer.text(text) if is_formula(text) else None
