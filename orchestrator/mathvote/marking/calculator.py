"""Evaluates the Math Tool's formulas exactly, in bounded time and memory, and never by `eval`."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

from mathvote.answers.rounding import round_half_up

MAX_LENGTH = 1_000
MAX_DEPTH = 32
MAX_DIGITS = 1_000

_MAX_BITS = math.ceil(MAX_DIGITS * math.log2(10))
_LARGEST_FACTORIAL = 449
_TOKEN = re.compile(r"\d+\.?\d*(?:e[-+]?\d{1,3}\b)?|\.\d+|(?:math\.)?[^\W\d]\w*|\*\*|//|\S")
_SPELLINGS = {"×": "*", "·": "*", "÷": "/", "^": "**", "[": "(", "]": ")", "{": "(", "}": ")"}


class CalculatorError(Exception):
    """The text is not arithmetic."""


class Undefined(CalculatorError):
    """The arithmetic has no value, as after a division by zero."""


class TooLarge(CalculatorError):
    """The formula, or a number in it, is past one of the calculator's bounds."""


@dataclass(frozen=True)
class Number:
    """A value in a formula. A percentage is its number over 100, unless the formula divides it by
    100 itself: given `rate: 15%`, `price * rate` and `price * rate / 100` are the same.

    Attributes:
        exact: False once a root or pi has entered it.
        to_face: For each percentage among its factors, what turns that into its face value.
        hundredths: How often the formula has divided it by 100, with no percentage to take that up.
        literal: It is a percentage, or is made of the formula's own digits.
    """

    value: Fraction
    exact: bool = True
    to_face: tuple[Fraction, ...] = ()
    hundredths: int = 0
    literal: bool = False

    def __post_init__(self) -> None:
        if _bits(self.value) > _MAX_BITS:
            raise TooLarge(f"a number has more than {MAX_DIGITS} digits")


LookUp = Callable[[str], Number | None]
# Takes the two operands and the result.
OnStep = Callable[[Fraction, Fraction, Fraction], None]


def percentage(face_value: Fraction) -> Number:
    """The number that a percentage stands for: 15 gives 0.15."""
    return Number(face_value / 100, to_face=(Fraction(100),), literal=True)


def calculate(formula: str, look_up: LookUp, on_step: OnStep = lambda *step: None) -> Number:
    """The value of a formula, in which `look_up` gives each symbol's value, or None.

    `on_step` is given each sum, difference, product and quotient on the way.

    Raises:
        CalculatorError: The formula is malformed, has no value, or passes a bound.
    """
    if len(formula) > MAX_LENGTH:
        raise TooLarge(f"the formula is longer than {MAX_LENGTH} characters")
    try:
        return _Parser(formula, look_up, on_step).whole()
    except ZeroDivisionError:
        raise Undefined("division by zero") from None
    except OverflowError:
        raise TooLarge("a number is too large for a fractional power") from None


class _Parser:
    """Recursive descent, with one method for each level of precedence."""

    def __init__(self, formula: str, look_up: LookUp, on_step: OnStep) -> None:
        self._tokens = [_SPELLINGS.get(token, token) for token in _TOKEN.findall(formula)][::-1]
        self._look_up, self._on_step = look_up, on_step
        self._depth = 0

    def whole(self) -> Number:
        result = self._sum()
        if self._tokens:
            raise CalculatorError(f"{self._peek()!r} is out of place")
        return result

    def _peek(self, ahead: int = 0) -> str:
        return self._tokens[-1 - ahead] if len(self._tokens) > ahead else ""

    def _take(self, *choices: str) -> str:
        return self._tokens.pop() if self._peek() in choices else ""

    def _sum(self) -> Number:
        left = self._product()
        while sign := self._take("+", "-"):
            right = self._product()
            total = _add(left, right if sign == "+" else _negated(right))
            self._on_step(left.value, right.value, total.value)
            left = total
        return left

    def _product(self) -> Number:
        left = self._signed()
        while True:
            if self._peek() == "x" and self._look_up("x") is None:
                self._tokens[-1] = "*"
            operator = self._take("*", "/", "//", "%", "mod")
            if not operator and self._peek() != "(" and not self._peek().isidentifier():
                return left
            right = self._signed()
            result = _combine(operator or "*", left, right)
            self._on_step(left.value, right.value, result.value)
            left = result

    def _signed(self) -> Number:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise TooLarge(f"the formula is nested more than {MAX_DEPTH} deep")
        if sign := self._take("+", "-"):
            result = self._signed()
            result = _negated(result) if sign == "-" else result
        else:
            result = self._operand()
            if self._take("!"):
                result = Number(Fraction(factorial(result.value)), result.exact)
            if self._peek() == "%" and not re.match(r"[\w(.]", self._peek(1)):
                self._tokens.pop()
                if not result.to_face:
                    result = replace(percentage(result.value), exact=result.exact)
            if self._take("**"):
                result = power(result, self._signed())
        self._depth -= 1
        return result

    def _operand(self) -> Number:
        if not self._tokens:
            raise CalculatorError("the formula ends too early")
        if self._peek() == "(":
            first, *others = self._arguments()
            if others:
                raise CalculatorError("',' is out of place")
            return first
        token = self._tokens.pop().removeprefix("math.")
        if re.match(r"\.?\d", token):
            return Number(Fraction(token), literal=True)
        if self._peek() == "(" and token.lower() in _FUNCTIONS:
            return _call(token.lower(), self._arguments())
        if not token.isidentifier():
            raise CalculatorError(f"{token!r} is out of place")
        if (symbol := self._look_up(token)) is not None:
            return symbol
        if token in ("pi", "π"):
            return Number(Fraction(math.pi), exact=False)
        raise CalculatorError(f"the symbol {token} has no value")

    def _arguments(self) -> list[Number]:
        self._take("(")
        arguments = [self._sum()]
        while self._take(","):
            arguments.append(self._sum())
        if not self._take(")"):
            raise CalculatorError("a bracket is not closed")
        return arguments


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _negated(number: Number) -> Number:
    return replace(number, value=-number.value)


def _add(left: Number, right: Number) -> Number:
    total = Number(left.value + right.value, left.exact and right.exact)
    are_literal = left.literal and right.literal
    # 15% + 5% is a percentage. So is 100 - 15%, if the formula goes on to divide it by 100.
    faces = [
        each.value * each.to_face[0] if each.to_face else each.value
        for each in (left, right)
        if each.to_face or (are_literal and abs(each.value) == 100)
    ]
    if len(faces) == 2 and (left.to_face or right.to_face) and total.value:
        return replace(total, to_face=(sum(faces) / total.value,), literal=are_literal)
    return replace(total, literal=are_literal)


def _combine(operator: str, left: Number, right: Number) -> Number:
    exact = left.exact and right.exact
    if operator == "//":
        return Number(Fraction(left.value // right.value), exact)
    if operator in ("%", "mod"):
        return Number(left.value % right.value, exact)
    if operator == "/":  # A percentage that divides is not itself divided by 100.
        right = Number(1 / right.value, right.exact, literal=right.literal and not right.to_face)
    value, to_face = left.value * right.value, left.to_face + right.to_face
    hundredths = _hundredths(left) + _hundredths(right)
    if taken := min(hundredths, len(to_face)):
        value *= math.prod(to_face[:taken])
    literal = left.literal and right.literal and not to_face
    return Number(value, exact, to_face[taken:], hundredths - taken, literal)


def _hundredths(number: Number) -> int:
    is_one = number.literal and not number.to_face and number.value == Fraction(1, 100)
    return max(number.hundredths, is_one)


def factorial(value: Fraction) -> int:
    """The factorial of a whole number. Raises CalculatorError if it has none, or is too large."""
    if value.denominator != 1 or value < 0:
        raise Undefined("a factorial of a fraction or a negative number")
    if value > _LARGEST_FACTORIAL:
        raise TooLarge(f"a factorial has more than {MAX_DIGITS} digits")
    return math.factorial(int(value))


def power(base: Number, exponent: Number) -> Number:
    """A power or a root, exact where it can be. Raises CalculatorError if it is out of bounds."""
    top, bottom = exponent.value.as_integer_ratio()
    exact = base.exact and exponent.exact
    if bottom == 1:
        if (_bits(base.value) - 1) * abs(top) > _MAX_BITS:
            raise TooLarge(f"a power has more than {MAX_DIGITS} digits")
        return Number(base.value**top, exact)
    if base.value < 0:
        raise Undefined("a root of a negative number")
    if bottom <= _MAX_BITS:
        root = Fraction(*(round(part ** (1 / bottom)) for part in base.value.as_integer_ratio()))
        if root**bottom == base.value:
            return power(Number(root, exact), Number(Fraction(top)))
    return Number(Fraction(float(base.value) ** float(exponent.value)), exact=False)


def _round(value: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Half away from zero, as at school."""
    unit = power(Number(Fraction(10)), Number(Fraction(-int(places)))).value
    return round_half_up(value / unit) * unit


_FUNCTIONS: dict[str, Callable[..., Fraction | int]] = {
    "abs": abs,
    "ceil": math.ceil,
    "comb": lambda n, k: factorial(n) // (factorial(k) * factorial(n - k)),
    "factorial": factorial,
    "floor": math.floor,
    "int": math.trunc,
    "max": lambda *values: max(values),
    "min": lambda *values: min(values),
    "round": _round,
    "sqrt": lambda value: value,  # `_call` takes the root, which may be inexact.
    "sum": lambda *values: sum(values),
}


def _call(name: str, arguments: list[Number]) -> Number:
    try:
        value = Fraction(_FUNCTIONS[name](*(argument.value for argument in arguments)))
    except TypeError:
        raise CalculatorError(f"{name} does not take {len(arguments)} arguments") from None
    result = Number(value, all(argument.exact for argument in arguments))
    return power(result, Number(Fraction(1, 2))) if name == "sqrt" else result
