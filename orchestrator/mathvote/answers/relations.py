"""What a chain of values with =, <, ∈ and the like between them says."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from mathvote.answers.evaluation import TooLarge, are_equal, real_value
from mathvote.answers.grammar import Unreadable
from mathvote.answers.intervals import complement, is_infinite, span_between, spans_of
from mathvote.answers.notation import Notation
from mathvote.answers.terms import Term
from mathvote.answers.values import (
    Equation,
    Expression,
    Inequality,
    Interval,
    Number,
    Parts,
    Quantity,
    Set,
    Span,
    Tuple,
    Value,
    as_term,
)


def relation(values: list[Value], signs: list[str], text: str, notation: Notation) -> Value:
    """Raises Unreadable if the chain is no answer."""
    if set(signs) <= {"=", "≈"}:
        return _equality(values, signs, text, notation)
    if set(signs) <= {">", "≥"}:
        values, signs = values[::-1], ["<" if sign == ">" else "≤" for sign in reversed(signs)]
    if set(signs) <= {"<", "≤"}:
        return _inequality(values, signs, text)
    name, last = name_of(values[0]), values[-1]
    if name and signs == ["≠"]:
        return Interval(complement((Span(last, last, True, True),)), name, text=text)
    if name and signs == ["∈"]:
        if isinstance(last, Set):
            return Parts((name,), (last,), text=text)
        return Interval(spans_of(last), name, text=text)
    raise Unreadable


def name_of(value: Value) -> str | None:
    """The name, if the value is just one, such as x, a_n, f(x) or the segment AB."""
    if not isinstance(value, Expression):
        return None
    if value.text.isalpha() and value.text.isupper():
        return value.text
    is_name = value.term.operator == "symbol" and value.term.name not in ("pi", "infinity")
    return value.term.name if is_name else None


def has_variables(value: Value) -> bool:
    return isinstance(value, Expression) and bool(value.term.variables)


def _equality(values: list[Value], signs: list[str], text: str, notation: Notation) -> Value:
    first, last = values[0], values[-1]
    if isinstance(first, Tuple) and isinstance(last, Tuple):  # (x, y) = (5, 4)
        names = tuple(name_of(each) or "" for each in first.items)
        if all(names) and len(names) == len(last.items):
            return Parts(names, last.items, text=text)
    if isinstance(first, Tuple) and isinstance(last, Set):
        return last
    if len(values) == 2 and name_of(last) and not name_of(first):  # 4 = x
        values = [last, first]
    count = next((n for n, each in enumerate(values[:-1]) if not name_of(each)), len(values) - 1)
    if count:  # x = 2 + 3 = 5, or x = y = 2
        names = tuple(name_of(each) or "" for each in values[:count])
        return Parts(names, (_result(values[count:], signs[count:], notation),) * count, text=text)
    left, right = as_term(first), as_term(last)
    if not (has_variables(first) or has_variables(last)) or _is_identity(left, right):
        return _result(values, signs, notation)
    if left is None or right is None or len(values) > 2:
        raise Unreadable
    return Equation(left, right, text=text)


def _is_identity(left: Term | None, right: Term | None) -> bool:
    try:
        return bool(left and right and are_equal(left, right))
    except TooLarge:
        return False


def _result(values: Sequence[Value], signs: Sequence[str], notation: Notation) -> Value:
    """Which of the equal values is the answer: as a rule the last."""
    *earlier, last = values
    if notation.prefers_exact and signs and signs[-1] == "≈":
        exact = earlier[-1]
        if isinstance(last, Quantity) and isinstance(exact, Number | Expression):
            if _is_near(exact, last.amount):
                return replace(last, amount=exact, text=f"{exact.text} {last.unit}")
        elif _is_near(exact, last):
            return exact
    first = values[0]
    if isinstance(first, Number) and first.form == "whole" and isinstance(last, Expression):
        is_a_check = not notation.algebraic and _is_identity(as_term(first), last.term)
        return first if is_a_check else last  # 84 = 12 × 7
    return last


def _is_near(exact: Value, rounded: Value) -> bool:
    term = as_term(exact)
    result = term and real_value(term)
    if not (result and isinstance(rounded, Number)):
        return False
    return abs(result.real - rounded.value) < Fraction(10) ** -rounded.places


def _inequality(values: list[Value], signs: list[str], text: str) -> Value:
    unknown = [n for n, each in enumerate(values) if has_variables(each)]
    name = name_of(values[unknown[0]]) if len(unknown) == 1 else None
    if len(values) == 3 and (middle := name_of(values[1])) and (name or len(unknown) > 1):
        if not all(map(name_of, values)):
            brackets = "(["[signs[0] == "≤"] + ")]"[signs[1] == "≤"]
            return Interval((span_between(values[0], values[2], brackets),), middle, text=text)
    elif len(values) == 2 and name:
        end, is_closed = values[1 - unknown[0]], signs[0] == "≤"
        span = (
            Span(end, None, has_low=is_closed)
            if unknown[0]
            else Span(None, end, has_high=is_closed)
        )
        return Interval((Span(None, None) if is_infinite(end) else span,), name, text=text)
    terms = tuple(filter(None, map(as_term, values)))
    if len(terms) < len(values):
        raise Unreadable
    return Inequality(terms, tuple(sign == "<" for sign in signs), text=text)
