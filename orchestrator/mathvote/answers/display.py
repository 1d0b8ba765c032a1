"""Writes an answer for people to read."""

from collections.abc import Iterable
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from mathvote.answers.agreement import Agreement
from mathvote.answers.building import beside
from mathvote.answers.forms import Form
from mathvote.answers.numerals import as_decimal, fraction, negated, number_as_answer
from mathvote.answers.question import Question
from mathvote.answers.stored import to_value
from mathvote.answers.units import read_unit
from mathvote.answers.values import Number
from mathvote.domain.answer import Answer

# A float such as 0.333333333333 stands for a fraction with at most this denominator.
_LARGEST_DENOMINATOR, _FLOAT_PLACES = 10_000, 9
_MOST_DIGITS = 100


def display(answer: Answer, question: Question, others: Iterable[Answer | None] = ()) -> str:
    """The answer in the form that the question asks for, or else as the tools wrote it.

    `others` are the attempts' answers. A program's 2.75 is shown as another tool's 2 3/4.
    """
    if answer.value is None:
        return with_unit(answer)
    shown = _as_asked(answer, question) or _as_written(answer, question, filter(None, others))
    text, unit = shown.spelling or str(shown), read_unit(answer.unit)
    if shown.kind == "decimal" and not shown.spelling:
        text = shown.written
    if unit and unit.family == "money" and not shown.spelling and _is_main_currency(unit.names[0]):
        cents = answer.value * 100
        if cents.denominator == 1 and cents % 100 and not question.rounding:
            text = as_decimal(answer.value, 2)
    return beside(text, answer.unit or "")


def in_asked_form(answer: Answer, question: Question) -> Answer:
    """A tool's number as the fraction, percentage or rounding that the question asks for."""
    return _as_asked(answer, question) or answer


def with_unit(answer: Answer) -> str:
    """The answer as it is printed, and its unit: "8.7 m", "$18", "75°"."""
    return beside(str(answer), answer.unit or "")


def written_in_full(answer: Answer) -> str:
    """The answer and its unit, as text that reads back the same: "8.70 m"."""
    return beside(answer.spelling or answer.written, answer.unit or "")


def _is_main_currency(name: str) -> bool:
    return not name.endswith("_cent") and name != "JPY"


def _as_written(answer: Answer, question: Question, others: Iterable[Answer]) -> Answer:
    """Of the answers with the very same value, the one whose form says the most."""
    agreement = Agreement(question)
    alike = [answer] + [each for each in others if agreement.holds(answer, each)]
    for other in alike:
        is_share = other.is_percentage and other.value and other.value / 100 == answer.value
        if other.is_percentage and not answer.unit and (other.value == answer.value or is_share):
            return other
    for other in alike:
        number = to_value(other.with_unit(None), question.notation)
        is_reduced = isinstance(number, Number) and (
            not number.fraction or Fraction(*number.fraction).denominator == number.fraction[1] > 1
        )
        if other.spelling and other.value == answer.value and is_reduced:
            return other
    return replace(answer, spelling=None)


def _as_asked(answer: Answer, question: Question) -> Answer | None:
    value, forms = answer.value, question.forms
    if not value or len(answer.written) > _MOST_DIGITS:
        return None
    number = None
    if answer.is_percentage and forms & {Form.FRACTION, Form.DECIMAL, Form.MIXED, Form.IMPROPER}:
        answer = Answer.exact(value := value / 100)
    if Form.SCIENTIFIC in forms and "/" not in str(answer) and not answer.is_percentage:
        number = _scientific(value)
    elif Form.PERCENTAGE in forms and not answer.unit and (abs(value) > 1 or answer.is_percentage):
        # Below that, a bare 0.5 may be 50% or half a percent.
        written = answer.written.removesuffix("%") + "%"
        return _with_places(Answer(answer.kind, written), question)
    elif question.rounding:
        return _with_places(replace(answer, spelling=None), question)
    elif Form.DECIMAL in forms and "/" not in str(answer):
        return Answer("decimal", str(answer), answer.unit)
    elif forms & {Form.FRACTION, Form.MIXED, Form.IMPROPER} or (
        Form.SIMPLEST in forms and not answer.is_percentage and "/" in question
    ):
        if answer.places >= _FLOAT_PLACES:
            simple = value.limit_denominator(_LARGEST_DENOMINATOR)
            value = simple if abs(simple - value) < Fraction(1, 10**_FLOAT_PLACES) else value
        if value.denominator > 1 and (
            answer.kind == "exact" or value.denominator <= _LARGEST_DENOMINATOR
        ):
            whole = int(abs(value)) if Form.MIXED in forms else 0
            number = fraction(whole, *(abs(value) - whole).as_integer_ratio())
            number = negated(number) if value < 0 else number
    return number_as_answer(number).with_unit(answer.unit) if number else None


def _with_places(answer: Answer, question: Question) -> Answer:
    """2.5 is shown as 2.50 if two places are asked for."""
    rounding, value = question.rounding, answer.value
    places = rounding.places_for(value) if rounding and value else 0
    if not value or places <= 0 or (value * 10**places).denominator > 1:
        return answer
    return Answer("decimal", as_decimal(value, places) + "%" * answer.is_percentage, answer.unit)


def _scientific(value: Fraction) -> Number:
    digits = Decimal(str(Answer.exact(value)))
    power = digits.adjusted()
    leading = str(Answer.exact(value / Fraction(10) ** power))
    places = len(leading.partition(".")[2]) - power
    return Number(
        value, "scientific", places, leading=Fraction(leading), text=f"{leading} × 10^{power}"
    )
