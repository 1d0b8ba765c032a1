"""Whether an answer with the right value is also in an acceptable form.

Form counts where the question asks for one, and where the answer only repeats the question.
"""

import math
import re
from collections.abc import Iterator
from fractions import Fraction

from mathvote.answers.amounts import amounts_of
from mathvote.answers.forms import Form
from mathvote.answers.outcomes import Outcome, all_of
from mathvote.answers.question import Question
from mathvote.answers.terms import Term
from mathvote.answers.units import read_unit
from mathvote.answers.values import (
    Equation,
    Expression,
    Inequality,
    Interval,
    Number,
    Parts,
    Quantity,
    Ratio,
    Value,
    as_term,
    items_of,
    unlabelled,
)
from mathvote.marking import shapes

# Rounding is the whole task, so its zeros count: "Round 2.497 to two decimal places."
_ROUNDING_TASK = re.compile(
    r"(?i)\W*(?:round|write|express|give|what is) (?:the number )?[-$£€]?\d"
)


def is_in_form(answer: Value, key: Value, question: Question) -> Outcome:
    """Takes an answer whose value matches the key's."""
    if answer == key and isinstance(answer, Number) and not (question.forms or question.rounding):
        return True
    if Form.SOLVED in question.forms and _is_unsolved(answer, key):
        return False
    answer, key = unlabelled(answer), unlabelled(key)
    if parts := items_of(answer):
        return all_of(_is_part_in_form(each, question) for each in parts)
    if isinstance(answer, Inequality) and isinstance(key, Interval):
        return not question or key.variable is None  # 2x > 6 is not solved yet.
    if isinstance(answer, Ratio):
        return Form.SIMPLEST not in question.forms or _is_simplest_ratio(answer) or answer == key
    if not _has_asked_unit(answer, key, question):
        return False
    answer, key = (each.amount if isinstance(each, Quantity) else each for each in (answer, key))
    if isinstance(answer, Number):
        return all(_number_rules(answer, key, question))
    if isinstance(answer, Expression) and (right := as_term(key)):
        is_key = answer.term.shape == right.shape
        return is_key or all(_expression_rules(answer.term, key, right, question))
    return True


def _is_unsolved(answer: Value, key: Value) -> bool:
    """Whether the key names a variable, and the answer is an equation with another subject."""
    if not isinstance(key, Parts) or len(key.items) > 1:
        return False
    if not isinstance(answer, Parts) or len(answer.items) > 1:
        return isinstance(answer, Equation)
    term = as_term(answer.items[0])
    return term is not None and key.labels[0] in term.variables


def _is_part_in_form(part: Value, question: Question) -> bool:
    return not (isinstance(part, Number) and Form.SIMPLEST in question.forms) or _is_reduced(part)


def _is_simplest_ratio(ratio: Ratio) -> bool:
    numbers = [each.value for each in ratio.items if isinstance(each, Number)]
    if len(numbers) < len(ratio.items):
        return not any(isinstance(each, Quantity) for each in ratio.items)
    is_whole = all(each.denominator == 1 for each in numbers)
    return is_whole and math.gcd(*(each.numerator for each in numbers)) == 1


def _has_asked_unit(answer: Value, key: Value, question: Question) -> bool:
    """False for 2.5 km, where the task is to turn 2.5 km into metres."""
    if Form.UNIT in question.forms and isinstance(key, Quantity) and key.rest:
        return (
            not isinstance(answer, Quantity) or bool(answer.rest) or " and " not in question.request
        )
    asked = read_unit(question.unit)
    if not isinstance(answer, Quantity):
        is_in_pi = isinstance(answer, Expression) and "pi" in answer.term.symbols
        return not (is_in_pi and asked and asked.family == "degrees" and isinstance(key, Quantity))
    own = read_unit(answer.unit)
    if not (own and asked) or (set(own.names) & set(asked.names) and not answer.rest):
        return True
    if answer == key:
        return True
    is_repeat = any(
        isinstance(each, Quantity) and (read_unit(each.unit), each.amount) == (own, answer.amount)
        for each in question.stated
    )
    return not (is_repeat or Form.UNIT in question.forms)


def _is_reduced(number: Number) -> bool:
    if number.fraction is None:
        return True
    top, bottom = number.fraction
    return math.gcd(top, bottom) == 1 < bottom and (number.form != "mixed" or top < bottom)


def _number_rules(answer: Number, key: Value, question: Question) -> Iterator[bool]:
    forms, form = question.forms, answer.form
    if form is None:
        return
    is_whole = form == "whole" and not answer.is_percentage
    is_fraction = form in ("fraction", "mixed") and not answer.is_percentage
    if Form.SIMPLEST in forms:
        yield _is_reduced(answer)
        if isinstance(key, Number) and key.fraction and Form.DECIMAL not in forms:
            yield is_fraction or is_whole or answer.is_percentage == key.is_percentage is True
    if Form.FRACTION in forms:
        yield is_fraction or is_whole
    if Form.IMPROPER in forms:
        yield form == "fraction"
    if Form.MIXED in forms and abs(answer.value) >= 1:
        yield is_whole or (form == "mixed" and Fraction(*answer.fraction or (0, 1)) < 1)
    if Form.DECIMAL in forms:
        yield not (is_fraction or answer.is_percentage)
    if Form.PERCENTAGE in forms and not answer.is_percentage:
        is_share = (
            isinstance(key, Number)
            and key.is_percentage
            and abs(answer.value) * 10 < abs(key.value)
        )
        yield not is_share
    if Form.SCIENTIFIC in forms:
        yield _is_standard_form(answer, key, question)
    if isinstance(key, Expression) and not _is_exact(answer, key):
        yield not forms & {Form.EXACT, Form.SIMPLEST, Form.RATIONALISED} or bool(question.rounding)
    elif Form.EXACT in forms and not question.rounding:
        yield _is_exact(answer, key) or (isinstance(key, Number) and key.form == "decimal")
    if isinstance(key, Expression) and forms & {Form.PRIME_FACTORS, Form.POWER}:
        yield False
    rounding = question.rounding
    if rounding and form in ("whole", "decimal") and _ROUNDING_TASK.match(question.request):
        yield (
            answer.places == max(rounding.places_for(answer.value or Fraction(1)), 0)
            or answer == key
        )
    if form == "fraction" and isinstance(key, Number) and key.form == "whole":
        yield not _is_stated(as_term(answer), question)  # 12/4, for "Work out 12 ÷ 4."


def _is_standard_form(answer: Number, key: Value, question: Question) -> bool:
    if any(isinstance(each, Number) and each.form == "scientific" for each in question.stated):
        # In America the standard form of 4.7 × 10^4 is 47,000.
        if (
            isinstance(key, Number)
            and key.form != "scientific"
            and "scientific" not in question.request
        ):
            return answer.form != "scientific"
    elif "scientific" not in question.request and not (
        isinstance(key, Number) and key.form == "scientific"
    ):
        return True
    return answer.form == "scientific" and 1 <= abs(answer.leading) < 10


def _is_exact(answer: Number, key: Value) -> bool:
    return any(one.equals(other) for one in amounts_of(answer) for other in amounts_of(key))


def _is_stated(term: Term | None, question: Question) -> bool:
    stated = (as_term(unlabelled(each)) for each in question.stated)
    return term is not None and any(each and each.shape == term.shape for each in stated)


def _expression_rules(answer: Term, key: Value, right: Term, question: Question) -> Iterator[bool]:
    forms = question.forms
    yield not _is_stated(answer, question)
    if Form.PRIME_FACTORS in forms:
        yield shapes.is_product_of_primes(answer)
    elif Form.POWER in forms:
        yield answer.operator == "power" and not shapes.has_arithmetic(answer.operands[1])
    elif isinstance(key, Number):
        # It is left as a sum to work out, where working it out is the task.
        is_task = any(
            isinstance(each, Expression) and _is_exact(key, each) for each in question.stated
        )
        is_rounded_key = key.form == "decimal" and not _is_exact(key, Expression(answer, text=""))
        kinds = {
            Form.SIMPLEST,
            Form.FRACTION,
            Form.MIXED,
            Form.IMPROPER,
            Form.DECIMAL,
            Form.SCIENTIFIC,
        }
        yield not (is_task or (forms & kinds and not is_rounded_key))
    elif Form.FACTORISED in forms:
        yield shapes.is_factorised(answer, right)
    elif Form.COMPLETED_SQUARE in forms:
        yield shapes.occurrences(answer) <= shapes.occurrences(right)
    else:
        if Form.EXPANDED in forms:
            yield shapes.is_expanded(answer) or not shapes.is_expanded(right)
        if Form.RATIONALISED in forms:
            yield not shapes.has_root_below(answer)
        if Form.SIMPLEST in forms:
            yield shapes.is_simplified(answer, right)
