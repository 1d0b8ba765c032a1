"""Reads a value as one of another type, where it can mean that too: (2, 6) as an interval."""

import re
from fractions import Fraction

from mathvote.answers import algebra
from mathvote.answers.grammar import Unreadable
from mathvote.answers.intervals import spans_of
from mathvote.answers.notation import Notation
from mathvote.answers.parsing import parse
from mathvote.answers.question import Question
from mathvote.answers.relations import has_variables
from mathvote.answers.terms import Term
from mathvote.answers.values import (
    Equation,
    Expression,
    Inequality,
    Interval,
    Matrix,
    Number,
    Numeral,
    Option,
    Parts,
    Quantity,
    Ratio,
    Set,
    Text,
    TimeOfDay,
    Tuple,
    Value,
    as_term,
    items_of,
)

_NOTHING = ("none", "does not exist", "do not exist", "dne", "empty", "impossible")
_LONGEST_PRODUCT = 3


def recast(value: Value, like: Value, question: Question) -> Value:
    """The value in the type of `like`, if it can mean that too. Otherwise the value itself."""
    text = value.text
    match value, like:
        case Parts(labels=(label,), items=(item,)), Equation() if term := as_algebra(item):
            return Equation(Term.symbol(label), term, text=text)
        case Parts(items=(_,)), Parts():
            return value
        case Parts(items=(item,)), _ if not _needs_its_label(value, question):
            return item
        case Set(items=(item,)), _ if not isinstance(like, Set):
            return item
        case Number() | Expression(), Set(items=(_, _, *_)) if question.wants_solutions:
            return Set((value,), text=text)
        case Tuple(items=(_, _)) | Set(has_braces=True, items=(_, *_)), Interval():
            try:
                return Interval(spans_of(value), text=text)
            except Unreadable:
                return value
        case Interval(), Inequality() if inequality := algebra.as_inequality(value):
            return inequality
        case Inequality(), Interval(variable=None) if interval := algebra.as_interval(value, like):
            return interval
        case Text(words=words), Set(items=()) if " ".join(words) in _NOTHING:
            return like
        case Text() | Expression(), Set(items=(_, _, *_)) if re.fullmatch("[A-J]{2,10}", text):
            return Set(tuple(Option(each.lower(), text=each) for each in text), text=text)
        case Tuple(items=items), Matrix(rows=rows):
            if all(isinstance(each, Tuple) for each in items):
                return Matrix(tuple(map(items_of, items)), text=text)
            return Matrix((items,) if len(rows) == 1 else tuple(zip(items)), text=text)
        case Quantity(rest=(_, *_)), Tuple():  # As a program gives 2 hours 15 minutes.
            return Tuple(tuple(each.amount for each in (value, *value.rest)), text=text)
        case Inequality(terms=terms), Set() if all(each.name for each in terms):  # b < a < c
            return Tuple(tuple(Expression(each, text=each.name) for each in terms), text=text)
        case TimeOfDay(hour, minute), Ratio() if text.replace(":", "").isdecimal():
            return Ratio(tuple(Number(Fraction(n), text=str(n)) for n in (hour, minute)), text=text)
        case Number(form="whole"), TimeOfDay(is_dial=False) if 0 < value.value < 24:
            return TimeOfDay(int(value.value), 0, value.value <= 12, text=text)
        case Number() | Expression() | Text() | Quantity(), Numeral() if text.replace(
            " ", ""
        ).isalnum():
            return Numeral(text.replace(" ", "").lower().lstrip("0"), None, text=text)
        case Quantity() | Text(), Expression() if has_variables(like) and (
            term := as_algebra(value)
        ):
            return Expression(term, text=text)
    return value


def _needs_its_label(value: Parts, question: Question) -> bool:
    """Whether it is an equation such as x = 4, of which the 4 alone says too little."""
    is_constant = isinstance(value.items[0], Number)
    return question.notation.wants_equation and len(value.labels[0]) == 1 and is_constant


def as_algebra(value: Value) -> Term | None:
    """A term, taking the letters of "5 m" or "ab" as variables."""
    if isinstance(value, Text) and value.text.isalpha() and len(value.text) <= _LONGEST_PRODUCT:
        return Term.joined("multiply", [Term.symbol(letter) for letter in value.text])
    if not isinstance(value, Quantity):
        return as_term(value)
    formula = parse(f"{value.amount.text} {value.unit}", Notation(variables=frozenset(value.unit)))
    return as_term(formula) if formula and not value.rest else None
