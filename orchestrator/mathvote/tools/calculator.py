"""Evaluates arithmetic exactly, in bounded time and memory. It is a parser, never `eval`."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

MAX_LENGTH = 1_000
MAX_DEPTH = 32
MAX_DIGITS = 1_000

_MAX_BITS = math.ceil(MAX_DIGITS * math.log2(10))
_TOKEN = re.compile(r"\d+\.?\d*(?:e[-+]?\d{1,3}\b)?|\.\d+|(?:math\.)?[^\W\d]\w*|\*\*|//|\S")
_SPELLINGS = {"×": "*", "·": "*", "÷": "/", "^": "**", "[": "(", "]": ")", "{": "(", "}": ")"}


class CalculatorError(Exception):
    """The text is not arithmetic."""


class Undefined(CalculatorError):
    """The arithmetic has no value, as after a division by zero."""


class TooLarge(CalculatorError):
    """A bound was passed."""


@dataclass(frozen=True)
class Quantity:
    """A number. It is inexact once a root or pi has entered it.

    Given `rate: 15%`, models write both `price * rate` and `price * rate / 100`, and mean the
    same. So a quantity counts the percentages and the literal 100s among its factors (negative
    for divisors), and a 100 that only repeats a percent sign's work is undone.
    """

    value: Fraction
    exact: bool = True
    percents: int = 0
    hundreds: int = 0

    def __post_init__(self) -> None:
        if _bits(self.value) > _MAX_BITS:
            raise TooLarge(f"a number has more than {MAX_DIGITS} digits")


def percentage(face_value: Fraction) -> Quantity:
    return Quantity(face_value / 100, percents=1)


def calculate(formula: str, look_up: Callable[[str], Quantity | None]) -> Quantity:
    """`look_up` gives the value of a symbol, or None."""
    if len(formula) > MAX_LENGTH:
        raise TooLarge(f"the formula is longer than {MAX_LENGTH} characters")
    try:
        return _Parser(formula, look_up).whole()
    except ZeroDivisionError:
        raise Undefined("division by zero") from None
    except OverflowError:
        raise TooLarge("a number is too large for a fractional power") from None


class _Parser:
    def __init__(self, formula: str, look_up: Callable[[str], Quantity | None]) -> None:
        self._tokens = [_SPELLINGS.get(token, token) for token in _TOKEN.findall(formula)][::-1]
        self._look_up = look_up
        self._depth = 0

    def whole(self) -> Quantity:
        result = self._sum()
        if self._tokens:
            raise CalculatorError(f"{self._peek()!r} is out of place")
        return result

    def _peek(self, ahead: int = 0) -> str:
        return self._tokens[-1 - ahead] if len(self._tokens) > ahead else ""

    def _take(self, *choices: str) -> str:
        return self._tokens.pop() if self._peek() in choices else ""

    def _sum(self) -> Quantity:
        left = self._product()
        while sign := self._take("+", "-"):
            right = self._product()
            left = _add(left, right if sign == "+" else replace(right, value=-right.value))
        return left

    def _product(self) -> Quantity:
        left = self._signed()
        while True:
            if self._peek() == "x" and self._look_up("x") is None:
                self._tokens[-1] = "*"
            operator = self._take("*", "/", "//", "%", "mod")
            if not operator and self._peek() != "(" and not self._peek().isidentifier():
                return left
            left = _combine(operator or "*", left, self._signed())

    def _signed(self) -> Quantity:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise TooLarge(f"the formula is nested more than {MAX_DEPTH} deep")
        if sign := self._take("+", "-"):
            result = self._signed()
            result = replace(result, value=-result.value) if sign == "-" else result
        else:
            result = self._operand()
            if self._peek() == "%" and not re.match(r"[\w(.]", self._peek(1)):
                self._tokens.pop()
                if not result.percents:
                    result = replace(percentage(result.value), exact=result.exact)
            if self._take("**"):
                result = _power(result, self._signed())
        self._depth -= 1
        return result

    def _operand(self) -> Quantity:
        if not self._tokens:
            raise CalculatorError("the formula ends too early")
        if self._peek() == "(":
            first, *others = self._arguments()
            if others:
                raise CalculatorError("',' is out of place")
            return first
        token = self._tokens.pop().removeprefix("math.")
        if re.match(r"\.?\d", token):
            value = Fraction(token)
            return Quantity(value, hundreds={Fraction(100): 1, Fraction(1, 100): -1}.get(value, 0))
        if self._peek() == "(" and token.lower() in _FUNCTIONS:
            return _call(token.lower(), self._arguments())
        if not token.isidentifier():
            raise CalculatorError(f"{token!r} is out of place")
        if (symbol := self._look_up(token)) is not None:
            return symbol
        if token in ("pi", "π"):
            return Quantity(Fraction(math.pi), exact=False)
        raise CalculatorError(f"the symbol {token} has no value")

    def _arguments(self) -> list[Quantity]:
        self._take("(")
        arguments = [self._sum()]
        while self._take(","):
            arguments.append(self._sum())
        if not self._take(")"):
            raise CalculatorError("a bracket is not closed")
        return arguments


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _add(left: Quantity, right: Quantity) -> Quantity:
    # In 100 - rate, the 100 is 100%.
    if left.percents == 1 and right.hundreds == 1 and abs(right.value) == 100:
        right = percentage(right.value)
    if right.percents == 1 and left.hundreds == 1 and abs(left.value) == 100:
        left = percentage(left.value)
    percents = left.percents if left.percents == right.percents else 0
    return Quantity(left.value + right.value, left.exact and right.exact, percents)


def _combine(operator: str, left: Quantity, right: Quantity) -> Quantity:
    exact = left.exact and right.exact
    if operator == "//":
        return Quantity(Fraction(left.value // right.value), exact)
    if operator in ("%", "mod"):
        return Quantity(left.value % right.value, exact)
    power = 1 if operator == "*" else -1
    value = left.value * right.value**power
    percents, hundreds = (
        left.percents + power * right.percents,
        left.hundreds + power * right.hundreds,
    )
    while percents * hundreds < 0:
        step = 1 if percents > 0 else -1
        value, percents, hundreds = value * Fraction(100) ** step, percents - step, hundreds + step
    return Quantity(value, exact, percents, hundreds)


def _power(base: Quantity, exponent: Quantity) -> Quantity:
    top, bottom = exponent.value.as_integer_ratio()
    exact = base.exact and exponent.exact
    if bottom == 1:
        if (_bits(base.value) - 1) * abs(top) > _MAX_BITS:
            raise TooLarge(f"a power has more than {MAX_DIGITS} digits")
        return Quantity(base.value**top, exact)
    if base.value < 0:
        raise Undefined("a root of a negative number")
    if bottom <= _MAX_BITS:
        root = Fraction(*(round(part ** (1 / bottom)) for part in base.value.as_integer_ratio()))
        if root**bottom == base.value:
            return _power(Quantity(root, exact), Quantity(Fraction(top)))
    return Quantity(Fraction(float(base.value) ** float(exponent.value)), exact=False)


def _round(value: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Half away from zero, as at school."""
    unit = _power(Quantity(Fraction(10)), Quantity(Fraction(-int(places)))).value
    return math.floor(abs(value) / unit + Fraction(1, 2)) * unit * (-1 if value < 0 else 1)


_FUNCTIONS: dict[str, Callable[..., Fraction | int]] = {
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
    "int": math.trunc,
    "max": lambda *values: max(values),
    "min": lambda *values: min(values),
    "round": _round,
    "sqrt": lambda value: value,  # `_call` takes the root, which may be inexact.
    "sum": lambda *values: sum(values),
}


def _call(name: str, arguments: list[Quantity]) -> Quantity:
    try:
        value = Fraction(_FUNCTIONS[name](*(argument.value for argument in arguments)))
    except TypeError:
        raise CalculatorError(f"{name} does not take {len(arguments)} arguments") from None
    result = Quantity(value, all(argument.exact for argument in arguments))
    return _power(result, Quantity(Fraction(1, 2))) if name == "sqrt" else result
