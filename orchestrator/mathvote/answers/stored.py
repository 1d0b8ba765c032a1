"""Turns a typed value into an `Answer`, which is how it is stored and sent, and back again."""

from dataclasses import replace

from mathvote.answers.building import beside
from mathvote.answers.notation import Notation, normalize
from mathvote.answers.numerals import number_as_answer
from mathvote.answers.parsing import parse, parse_or_text
from mathvote.answers.relations import has_variables
from mathvote.answers.values import Expression, Number, NumberForm, Parts, Quantity, Value
from mathvote.domain.answer import MAX_UNIT, Answer


def to_answer(value: Value, notation: Notation) -> Answer:
    """A lone label is dropped, unless it makes an equation: "x = 8" is stored as 8."""
    if isinstance(value, Parts) and len(value.items) == 1:
        (label,), (item,) = value.labels, value.items
        is_symbol = len(label) == 1 or "(" in label[1:]
        if not (is_symbol and (notation.wants_equation or has_variables(item))):
            return to_answer(item, notation)
    if isinstance(value, Number):
        return number_as_answer(value)
    if isinstance(value, Quantity) and not value.rest:
        return to_answer(value.amount, notation).with_unit(value.unit[:MAX_UNIT])
    return Answer.text(value.text)


def to_value(answer: Answer, notation: Notation) -> Value:
    """`notation` is the question's. Stored text has decimal points, and its scales are applied."""
    value = _number(answer)
    if value is None:
        stored = replace(notation, decimal_comma=False, comma_separates=True, given_scale="")
        read = parse_or_text(normalize(answer.written), stored)
        if not (answer.unit and isinstance(read, Number | Expression)):
            return read
        return Quantity(read, answer.unit, text=beside(read.text, answer.unit))
    return (
        Quantity(value, answer.unit, text=beside(value.text, answer.unit)) if answer.unit else value
    )


def _number(answer: Answer) -> Number | None:
    if answer.value is None:
        return None
    spelled = parse(answer.spelling) if answer.spelling else None
    if isinstance(spelled, Number) and spelled.value == answer.value:
        return spelled
    form: NumberForm | None = "decimal" if answer.places else None
    form = form or ("whole" if answer.value.denominator == 1 else None)
    return Number(answer.value, form, answer.places, answer.is_percentage, text=answer.written)
