"""What the shape of a term says: whether it is factorised, expanded or simplified."""

import itertools
import math
from collections import Counter
from fractions import Fraction

from mathvote.answers.evaluation import are_equal, constant_ratio, real_value
from mathvote.answers.terms import Term

_LARGEST_FACTOR, _HIGHEST_POWER, _MOST_TERMS = 1_000, 12, 20


def occurrences(term: Term) -> int:
    """How often a variable is written."""
    variables = term.variables
    return sum(each.name in variables for each in term.walk())


def has_arithmetic(term: Term) -> bool:
    """Whether it holds a sum or a product of plain numbers that is not worked out."""
    for each in term.walk():
        parts = _factors(each) if each.operator == "multiply" else each.operands
        numbers = [part for part in map(_unsigned, parts) if part.operator == "number"]
        if each.operator in ("add", "multiply") and len(numbers) > 1:
            return True
    return False


def is_product_of_primes(term: Term) -> bool:
    bases = [each.operands[0] if each.operator == "power" else each for each in _factors(term)]
    return all(each.operator == "number" and _is_prime(each.number) for each in bases)


def is_factorised(term: Term, key: Term) -> bool:
    """Whether it has every factor of the key's, up to sign, or more factors than the key."""
    own, wanted = _variable_factors(term), _variable_factors(key)
    if len(own) != len(wanted):
        return len(own) > len(wanted)
    return all(any(are_equal(a, b) or are_equal(a, -b) for b in wanted) for a in own[:_MOST_TERMS])


def is_expanded(term: Term) -> bool:
    return not any(
        _unsigned(operand).operator == "add" and operand.variables
        for each in term.walk()
        if each.operator in ("multiply", "power", "negate")
        for operand in each.operands[: 1 if each.operator == "power" else None]
    )


def has_root_below(term: Term) -> bool:
    return any(each.operator == "invert" and "root" in each.operators for each in term.walk())


def is_simplified(term: Term, key: Term) -> bool:
    """Whether nothing is left to collect, cancel or take out of a root, that the key has done."""
    tests = (has_arithmetic, _has_like_terms, _has_repeated_factor, _can_cancel, _has_loose_root)
    if any(test(term) and not test(key) for test in tests):
        return False
    is_quotient = any(each.operator == "invert" and each.variables for each in term.walk())
    is_plain = is_expanded(term) or _unsigned(term).operator != "add"
    return occurrences(term) <= occurrences(key) or (is_plain and not is_quotient)


def _unsigned(term: Term) -> Term:
    while term.operator == "negate":
        term = term.operands[0]
    return term


def _factors(term: Term) -> list[Term]:
    term = _unsigned(term)
    if term.operator != "multiply":
        return [term]
    return [each for operand in term.operands for each in _factors(operand)]


def _variable_factors(term: Term) -> list[Term]:
    """Each factor that holds a variable, as often as its power says."""
    found = []
    for each in _factors(term):
        base, exponent = each.operands if each.operator == "power" else (each, Term.of(1))
        is_counted = exponent.number.denominator == 1 and 0 < exponent.number <= _HIGHEST_POWER
        if each.variables:
            found += [base] * int(exponent.number) if is_counted else [each]
    return found


def _has_like_terms(term: Term) -> bool:
    sums = (each.operands[:_MOST_TERMS] for each in term.walk() if each.operator == "add")
    return any(_are_alike(*pair) for addends in sums for pair in itertools.combinations(addends, 2))


def _are_alike(first: Term, second: Term) -> bool:
    """3x and 5x are, and so are √2 and 3√2."""
    if first.variables != second.variables:
        return False
    if first.variables:
        return constant_ratio(first, second) is not None
    return _irrational_part(first) == _irrational_part(second)


def _irrational_part(term: Term) -> list[str]:
    factors = (each for each in _factors(term) if each.symbols or each.operators & {"root", "log"})
    return sorted(each.shape for each in factors) if term.operators <= _PLAIN else [term.shape]


_PLAIN = {"number", "symbol", "multiply", "negate", "invert", "power", "root", "log", "add"}


def _has_repeated_factor(term: Term) -> bool:
    """As x^2 × x^3, x^5/x^2 and (x^2)^3 have."""
    for each in term.walk():
        if each.operator == "power" and each.operands[0].operator in ("power", "multiply"):
            return True
        if each.operator == "power" and has_arithmetic(each.operands[1]):
            return True
        if each.operator == "multiply":
            names = Counter(base.name for base in _bases(each) if base.name)
            if max(names.values(), default=0) > 1:
                return True
    return False


def _bases(term: Term) -> list[Term]:
    bases = []
    for each in _factors(term):
        is_wrapped = each.operator in ("invert", "power")
        bases += _bases(each.operands[0]) if is_wrapped else [each]
    return bases


def _can_cancel(term: Term) -> bool:
    """Whether whole numbers above and below a fraction's line share a factor, as in 6x/8."""
    for each in term.walk():
        factors = _factors(each) if each.operator == "multiply" else []
        below = [
            f for part in factors if part.operator == "invert" for f in _factors(part.operands[0])
        ]
        if (
            below
            and math.gcd(math.prod(map(_content, factors)), math.prod(map(_content, below))) > 1
        ):
            return True
    return False


def _content(term: Term) -> int:
    """The whole number that is plainly a factor of the term."""
    if term.operator == "add":
        return math.gcd(*(math.prod(map(_content, _factors(each))) for each in term.operands))
    return (
        term.number.numerator if term.operator == "number" and term.number.denominator == 1 else 1
    )


def _has_loose_root(term: Term) -> bool:
    """Whether a root holds a whole power, as √50 does, or multiplies another root."""
    for each in term.walk():
        if each.operator == "multiply" and sum(f.operator == "root" for f in _factors(each)) > 1:
            return True
        if each.operator == "root" and each.operands[1].number.denominator == 1:
            radicand, index = each.operands[0], int(each.operands[1].number)
            value = real_value(radicand) if not radicand.operators & {"root", "symbol"} else None
            whole = value.real.numerator if value else math.prod(map(_content, _factors(radicand)))
            if 1 < index <= _HIGHEST_POWER and any(
                whole % factor**index == 0 for factor in range(2, _LARGEST_FACTOR)
            ):
                return True
    return False


def _is_prime(number: Fraction) -> bool:
    """A number with no factor below a thousand passes for one."""
    whole = number.numerator
    factors = range(2, min(math.isqrt(whole) + 1, _LARGEST_FACTOR))
    return number.denominator == 1 and whole > 1 and all(whole % each for each in factors)
