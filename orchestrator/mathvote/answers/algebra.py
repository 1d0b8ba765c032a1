"""Whether two formulas, equations or inequalities say the same. None means that it is in doubt."""

import itertools
import re
from collections.abc import Sequence

from mathvote.answers.evaluation import are_equal, constant_ratio
from mathvote.answers.question import Question
from mathvote.answers.terms import Term
from mathvote.answers.units import read_unit
from mathvote.answers.values import Equation, Expression, Inequality, Interval, Span, as_term

_ZERO, _ONE = Term.of(0), Term.of(1)
_MOST_PARAMETERS = 3
_FUNCTION = re.compile(r"(.+)\((\D)\)")


def same_terms(first: Term, second: Term, question: Question) -> bool | None:
    if (outcome := are_equal(first, second)) is not False or first.variables == second.variables:
        return outcome
    names = first.variables | second.variables
    cased = {name: Term.symbol(name.lower()) for name in names if name.lower() != name}
    # X may stand for x, unless the question or either formula tells them apart.
    is_distinct = any(
        {name, name.lower()} <= each
        for name in cased
        for each in (first.variables, second.variables, question.notation.variables)
    )
    if cased and not is_distinct and are_equal(first.substituted(cased), second.substituted(cased)):
        return True
    if _differ_in_a_parameter(first, second, question):
        return True
    if (first.variables and second.variables) or question.notation.algebraic:
        return False
    # The letters of "12 ea" may be a unit that we do not know.
    formula, number = (first, second) if first.variables else (second, first)
    coefficient, *letters = formula.split("multiply")
    word = "".join(each.name or "?" for each in letters)
    is_labelled = (
        word.isalpha() and (len(word) > 1 or read_unit(word)) and not coefficient.variables
    )
    return None if is_labelled and are_equal(coefficient, number) else False


def _differ_in_a_parameter(first: Term, second: Term, question: Question) -> bool:
    """x + c is x + k, and 2kπ is 2nπ, where the question has neither letter."""
    own, others = (sorted(a.variables - b.variables) for a, b in ((first, second), (second, first)))
    if not (question and 0 < len(own) == len(others) <= _MOST_PARAMETERS):
        return False
    names = {name[0] for name in (*own, *others)}
    is_general = first.variables & second.variables or "pi" in first.symbols
    if not is_general or not names.isdisjoint({*question.letters, *"xyzrh"}):
        return False
    return any(
        are_equal(first.substituted(dict(zip(own, map(Term.symbol, order), strict=True))), second)
        for order in itertools.permutations(others)
    )


def is_not_zero(terms: Sequence[Term]) -> bool:
    return not all(are_equal(each, _ZERO) for each in terms)


def same_equation(first: Equation, second: Equation) -> bool | None:
    """One is a multiple of the other, or is the other solved for a variable."""
    if constant_ratio(first.left - first.right, second.left - second.right):
        return True
    for solved, other in ((first, second), (second, first)):
        name, difference = solved.left.name, other.left - other.right
        is_solved = name in difference.variables and name not in solved.right.variables
        if is_solved and are_equal(difference.substituted({name: solved.right}), _ZERO):
            return _is_linear(difference, name) or None  # y = x is only half of y² = x².
    has_quotient = any(
        each.operator == "invert" and each.variables
        for equation in (first, second)
        for each in (equation.left - equation.right).walk()
    )
    is_general = not (first.left.name or second.left.name)
    return None if has_quotient and is_general else False


def _is_linear(term: Term, name: str) -> bool:
    symbol = Term.symbol(name)
    above, below = (term.substituted({name: each}) for each in (symbol + _ONE, symbol - _ONE))
    return bool(are_equal(above + below, term + term)) and not are_equal(above, below)


def stands_for(term: Term, equation: Equation) -> bool | None:
    """True if the equation says y = `term`. In doubt if the term is a side, or another subject."""
    difference = equation.left - equation.right
    others = difference.variables - term.variables
    if len(others) == 1 and term.variables:
        solves = are_equal(difference.substituted({min(others): term}), _ZERO)
        return solves and ((others == {"y"} and _is_linear(difference, "y")) or None)
    is_a_side = any(
        each.variables and are_equal(term, each) for each in (equation.left, equation.right)
    )
    return None if is_a_side or constant_ratio(term, difference) else False


def same_inequality(first: Inequality, second: Inequality) -> bool | None:
    """Each gap in one is a positive multiple of that in the other."""
    if first.strict != second.strict:
        return False
    for place in range(len(first.strict)):
        one, other = (each.terms[place + 1] - each.terms[place] for each in (first, second))
        ratio = constant_ratio(one, other)
        if ratio is None or ratio.real < 0:
            operators = one.operators | other.operators
            return False if ratio or not operators & {"power", "abs", "root", "log"} else None
    return True


def as_inequality(interval: Interval) -> Inequality | None:
    if len(interval.spans) != 1 or not interval.variable:
        return None
    (span,) = interval.spans
    low, high = (as_term(end) if end else None for end in (span.low, span.high))
    terms = filter(None, (low, Term.symbol(interval.variable), high))
    strict = [not span.has_low] * bool(low) + [not span.has_high] * bool(high)
    return Inequality(tuple(terms), tuple(strict), text=interval.text)


def as_interval(inequality: Inequality, like: Interval) -> Interval | None:
    """x ≥ a as [a, ∞). Its variable is the letter that the ends of `like` do not hold."""
    ends = (end and as_term(end) for span in like.spans for end in (span.low, span.high))
    known = {name for end in ends if end for name in end.variables}
    places = [n for n, each in enumerate(inequality.terms) if each.name and each.name not in known]
    if len(places) != 1 or len(inequality.terms) != 2:
        return None
    end = Expression(inequality.terms[1 - places[0]], text=inequality.text)
    is_closed = not inequality.strict[0]
    span = Span(end, None, has_low=is_closed) if places[0] else Span(None, end, has_high=is_closed)
    return Interval((span,), text=inequality.text)


def with_argument_of(term: Term, name: str, other_name: str) -> Term | None:
    """The body of f(n) as that of f(x). None if the names are not one function's."""
    one, other = _FUNCTION.fullmatch(name), _FUNCTION.fullmatch(other_name)
    if one and other and one[1] == other[1] and other[2] not in term.variables:
        return term.substituted({one[2]: Term.symbol(other[2])})
    return None
