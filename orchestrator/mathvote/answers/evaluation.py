"""Works out a term with a fixed bound on the work, and so tells whether two terms are equal.

Arithmetic is exact for as long as it can be, and then keeps at least 60 digits. Terms with
variables are compared at fixed points, so the outcome is the same in every process.
"""

import functools
import math
import threading
import zlib
from fractions import Fraction
from typing import Any, NamedTuple

from mathvote.answers.terms import Term

_DIGITS, _GUARD_DIGITS, _MOST_DIGITS = 60, 15, 500
_MOST_BITS = 40_000
# For one term at one point: the bits of all exact results, and the digits of all others.
_BIT_BUDGET, _DIGIT_BUDGET = 200_000, 6_000
_LARGEST_FACTORIAL, _LARGEST_ARGUMENT = 3_000, 10**6
_SIMPLEST_DENOMINATOR = 10**12

_ANALYTIC = "sin cos tan cot sec csc asin acos atan acot sinh cosh tanh exp ln"
_STEPWISE = {"floor", "ceil", "factorial", "binomial", "mod", "gcd", "lcm"}
_COUNTERS = {"n", "k", "m", "N"}

_local = threading.local()


class TooLarge(Exception):
    """The term cannot be worked out within the bound."""


class Undefined(Exception):
    """The term has no value, as 1/0 has none."""


class Point(NamedTuple):
    """Each variable gets a value of its own from `low` up to `high`."""

    low: int
    high: int
    is_whole: bool = False
    has_signs: bool = False

    def value_of(self, name: str) -> Fraction:
        seed = zlib.crc32(f"{self.low} {name * 3} {self.high}".encode()) ** 2 >> 16
        if self.is_whole:
            return Fraction(self.low + seed % (self.high - self.low))
        value = self.low + (self.high - self.low) * Fraction(seed % 9_972 + 1, 9_973)
        return -value if self.has_signs and seed // 9_972 % 2 else value


_POSITIVE = (Point(1, 3), Point(0, 1), Point(4, 9), Point(11, 40), Point(2_500, 9_000))
_SIGNED = (Point(-3, -1), Point(-40, -5), *(Point(n, n + 3, has_signs=True) for n in range(4)))
_WHOLE = tuple(Point(low, low + 7, is_whole=True) for low in range(2, 38, 3))


class Result(NamedTuple):
    """A complex number, each of whose parts is within `error` of the truth."""

    real: Fraction
    imaginary: Fraction = Fraction()
    error: Fraction = Fraction()

    def equals(self, other: "Result") -> bool:
        gap = max(abs(self.real - other.real), abs(self.imaginary - other.imaginary))
        return gap <= self.error + other.error


def evaluate(term: Term, point: Point = _POSITIVE[0]) -> Result:
    """Raises TooLarge or Undefined."""
    result = _evaluate(term, point)
    if isinstance(result, Result):
        return result
    raise result


def real_value(term: Term) -> Result | None:
    """The value of a term with no variables, if that is real and within the bound."""
    result = None if term.variables else _evaluate(term, _POSITIVE[0])
    return result if isinstance(result, Result) and not result.imaginary else None


def are_equal(first: Term, second: Term) -> bool | None:
    """None if that depends on what the variables may be. Raises TooLarge if it cannot be told."""
    if first.shape == second.shape:
        return True
    if "infinity" in first.symbols | second.symbols:
        return False
    variables, operators = first.variables | second.variables, first.operators | second.operators
    if not variables:
        try:
            return evaluate(first).equals(evaluate(second)) and _cancel(first, second, _POSITIVE[0])
        except Undefined:
            return False
    positive = _agree_at(_POSITIVE, first, second)
    if positive is not True or operators & _STEPWISE:
        # ⌈n/2⌉ is ⌊(n + 1)/2⌋, and cos(nπ) is (-1)^n, if n counts something.
        if not (operators & _STEPWISE or variables <= _COUNTERS) and positive is False:
            return False
        whole = _agree_at(_WHOLE, first, second)
        if whole is None and positive is None:
            raise TooLarge
        if whole is False or (whole is None and positive is False):
            return False
        if not positive:
            return True if positive is None or variables <= _COUNTERS else None
    if operators & {"root", "abs", "power", "max", "min"} and (
        _agree_at(_SIGNED, first, second) is False
    ):
        return False if "abs" in operators else None  # √(x²) is x if x is a length.
    return True


def constant_ratio(first: Term, second: Term) -> Result | None:
    """The number by which the second term is multiplied to give the first, if there is one."""
    results = (_evaluate(first / second, point) for point in (*_POSITIVE, *_SIGNED[:2]))
    defined = (each for each in results if isinstance(each, Result))
    ratio, other = next(defined, None), next(defined, None)
    if ratio is None or other is None or ratio.equals(Result(Fraction())):
        return None
    return ratio if ratio.equals(other) and all(map(ratio.equals, defined)) else None


def _agree_at(points: tuple[Point, ...], first: Term, second: Term) -> bool | None:
    """None if fewer than two of the points tell anything."""
    agreed = 0
    for point in points:
        one, other = _evaluate(first, point), _evaluate(second, point)
        if not (isinstance(one, Result) and isinstance(other, Result)):
            continue
        if one.equals(other) and (one.error == other.error or _cancel(first, second, point)):
            agreed += 1
        elif "i" in first.symbols | second.symbols or not (one.imaginary or other.imaginary):
            return False
    return True if agreed > 1 else None


def _cancel(first: Term, second: Term, point: Point) -> bool:
    """Looks again at terms that seem equal, since one may need more digits than the other had."""
    difference = _evaluate(first - second, point)
    return not isinstance(difference, Result) or difference.equals(Result(Fraction()))


@functools.lru_cache(maxsize=2_048)
def _evaluate(term: Term, point: Point) -> Result | type[TooLarge | Undefined]:
    try:
        run = _Run(point, _DIGITS)
        value = run.value(term)
        if not isinstance(value, Fraction) and run.spread > _GUARD_DIGITS // 2:
            # Numbers of very different sizes met, so small ones need more digits to count.
            run = _Run(point, _DIGITS + 2 * run.spread)
            value = run.value(term)
        return run.result(value)
    except (TooLarge, OverflowError):
        return TooLarge
    except (Undefined, ZeroDivisionError, ValueError, TypeError):
        return Undefined


class _Run:
    """One working out. A value is a Fraction while it is exact, and then one of mpmath's."""

    def __init__(self, point: Point, digits: int) -> None:
        if digits > _MOST_DIGITS:
            raise TooLarge
        self._point, self._digits = point, digits
        self._bits_left, self._digits_left = _BIT_BUDGET, _DIGIT_BUDGET
        self._largest = 0
        self.spread = 0
        """The most powers of ten by which a value on the way differed from 1."""

    @functools.cached_property
    def _mp(self) -> Any:
        # The precision is part of a context's state, so each thread has its own.
        if not hasattr(_local, "context"):
            import mpmath

            _local.context = mpmath.MPContext()
        _local.context.dps = self._digits
        return _local.context

    def result(self, value: Any) -> Result:
        if isinstance(value, Fraction):
            return Result(value)
        error = Fraction(10) ** (self._largest + _GUARD_DIGITS - self._digits)
        real, imaginary = (self._as_fraction(part, error) for part in (value.real, value.imag))
        return Result(real, imaginary, error)

    def value(self, term: Term) -> Any:
        return self._counted(self._apply(term, [self.value(each) for each in term.operands]))

    def _apply(self, term: Term, values: list[Any]) -> Any:
        match term.operator:
            case "number":
                return term.number
            case "symbol":
                return self._symbol(term.name)
            case "add":
                return functools.reduce(lambda a, b: self._counted(a + b), self._alike(values))
            case "multiply":
                return functools.reduce(lambda a, b: self._counted(a * b), self._alike(values))
            case "negate":
                return -values[0]
            case "invert":
                if not isinstance(values[0], Fraction) and self._is_noise(values[0]):
                    raise Undefined
                return 1 / values[0]
            case "abs":
                return abs(values[0])
            case "max" | "min":
                return (max if term.operator == "max" else min)(self._alike(values))
            case "power":
                return self._power(*values)
            case "root":
                return self._power(values[0], 1 / values[1])
            case "log":
                return self._analytic("ln", values[0]) / self._analytic("ln", values[1])
            case name if name in _STEPWISE:
                return Fraction(_stepwise(name, [self._snapped(each) for each in values]))
            case name if name in _ANALYTIC.split():
                return self._analytic(name, *values)
        raise Undefined

    def _symbol(self, name: str) -> Any:
        if name in ("pi", "e", "i"):
            return +getattr(self._mp, "j" if name == "i" else name)
        if name == "infinity":
            raise Undefined
        return self._point.value_of(name)

    def _power(self, base: Any, exponent: Any) -> Any:
        if isinstance(base, Fraction) and isinstance(exponent, Fraction):
            if exponent.denominator == 1:
                if (_bits(base) - 1) * abs(exponent) > _MOST_BITS:
                    raise TooLarge
                return base**exponent
            if base < 0 and exponent.denominator % 2:  # The cube root of -8 is -2, as at school.
                return (-1) ** (exponent.numerator % 2) * self._power(-base, exponent)
        if abs(exponent) > _LARGEST_ARGUMENT:
            raise TooLarge
        self._spend_digits()
        return self._mp.power(self._inexact(base), self._inexact(exponent))

    def _analytic(self, name: str, value: Any) -> Any:
        if name != "ln" and abs(value) > _LARGEST_ARGUMENT:
            raise TooLarge
        self._spend_digits()
        return getattr(self._mp, name)(self._inexact(value))

    def _spend_digits(self) -> None:
        self._digits_left -= self._digits
        if self._digits_left < 0:
            raise TooLarge

    def _counted(self, value: Any) -> Any:
        if isinstance(value, Fraction):
            self._bits_left -= (bits := _bits(value))
            if bits > _MOST_BITS or self._bits_left < 0:
                raise TooLarge
            return value
        if not self._mp.isfinite(value):
            raise Undefined
        size = int(self._mp.mag(value) * math.log10(2)) if value else 0
        if abs(size) > _MOST_DIGITS:
            raise TooLarge
        self._largest, self.spread = max(self._largest, size), max(self.spread, abs(size))
        return value

    def _alike(self, values: list[Any]) -> list[Any]:
        is_exact = all(isinstance(each, Fraction) for each in values)
        return values if is_exact else [self._inexact(each) for each in values]

    def _inexact(self, value: Any) -> Any:
        if isinstance(value, Fraction):
            return self._counted(self._mp.mpf(value.numerator) / value.denominator)
        return value

    def _is_noise(self, value: Any) -> bool:
        """Whether the value is what rounding left of a zero, such as sin π."""
        return self._digits > _DIGITS and abs(value) < self._mp.mpf(10) ** (5 - self._digits)

    def _snapped(self, value: Any) -> Fraction:
        result = self.result(value)
        if result.imaginary:
            raise Undefined
        return result.real

    def _as_fraction(self, value: Any, error: Fraction) -> Fraction:
        """The simple fraction within `error` of the value, if there is one: √4 is just 2."""
        mantissa, exponent = self._mp.frexp(value)
        bits = self._mp.prec
        close = int(self._mp.ldexp(mantissa, bits)) * Fraction(2) ** (exponent - bits)
        simple = Fraction(round(close * _SIMPLEST_DENOMINATOR), _SIMPLEST_DENOMINATOR)
        return simple if abs(simple - close) <= error else close


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _stepwise(name: str, values: list[Fraction]) -> Fraction | int:
    if name in ("floor", "ceil"):
        return (math.floor if name == "floor" else math.ceil)(*values)
    if name == "mod":
        dividend, divisor = values
        return dividend % divisor
    if any(each.denominator != 1 for each in values):
        raise Undefined
    whole = [each.numerator for each in values]
    if name == "gcd":
        return math.gcd(*whole)
    if name == "lcm":
        return math.lcm(*whole)
    if whole[0] > _LARGEST_FACTORIAL:
        raise TooLarge
    return math.factorial(*whole) if name == "factorial" else math.comb(*whole)
