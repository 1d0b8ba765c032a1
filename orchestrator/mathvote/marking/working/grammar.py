"""The grammar of one side of an equals sign, and every value that such a side may have."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import lark

from mathvote.answers.conversion import convert
from mathvote.answers.units import Unit
from mathvote.marking.calculator import CalculatorError, Number, factorial, power
from mathvote.marking.working import words
from mathvote.marking.working.labels import unit_of, words_of
from mathvote.marking.working.tokens import Kind, Token

# A chain is flat, because its operators bind differently from one reading to the next.
_GRAMMAR = """
    chain: signed ((PLUS | MINUS | TIMES | DIVIDE | COLON | OF | MODULO) signed | factor)*
    ?signed: raised{amount} | MINUS signed -> negated
    ?factor: raised{enclosed}
    ?raised{base}: base | base POWER signed -> raised
    ?amount: measure | amount JOIN measure -> joined
    ?measure: NUMBER -> number
            | enclosed
            | measure LABEL -> labelled
            | measure PERCENT -> percent
            | measure BANG -> factorial
    ?enclosed: group
             | FRACTION group group -> fraction
             | ROOT radicand -> root
    ?radicand: group | NUMBER -> number
    group: OPEN chain CLOSE
    %declare NUMBER PLUS MINUS TIMES DIVIDE COLON OF MODULO POWER ROOT PERCENT BANG FRACTION
    %declare OPEN CLOSE LABEL JOIN
"""
_MOST_READINGS = 48
# A bare number beside a unit may count a smaller one, of which so many make it: £2 - 45 = £1.55.
SMALL_CHANGE = {"money": 100, "time": 60, "length": 100, "mass": 1_000, "volume": 1_000}

Side = lark.Tree[Any]


class Unjudged(Exception):
    """The side has no value that the calculator can be sure of."""


@dataclass(frozen=True, slots=True)
class Value:
    """One reading of a side.

    Attributes:
        unit: What it is measured in, if that is one known unit.
        is_percentage: It was written as one: 20% has the number 0.2.
        divisor: What it was last divided by, which a remainder is a part of.
    """

    number: Fraction
    unit: Unit | None = None
    is_percentage: bool = False
    divisor: Fraction | None = None


def parse(tokens: Sequence[Token]) -> Side | None:
    """The tree of the tokens, or None if they are not one whole side."""
    parser = _parser().parse_interactive()
    try:
        for token in tokens:
            parser.feed_token(lark.Token(token.kind.name, token))
        side: Side = parser.feed_token(lark.Token("$END", ""))
    except lark.UnexpectedInput:
        return None
    return side


def values(side: Side, *, as_printed: bool = False, percent_at_face: bool = False) -> list[Value]:
    """Every value that the side may have, the likeliest first.

    Args:
        as_printed: It was copied from the question, so only the standard order of operations holds.
        percent_at_face: A percent sign may be no more than a label, as in 20% x 50 / 100.

    Raises:
        Unjudged: It has no value, or too many.
    """
    orders = (_standard,) if as_printed else (_standard, _left_to_right, _by_spacing)
    try:
        return _Readings(orders, percent_at_face).of(side)
    except (CalculatorError, ArithmeticError):
        raise Unjudged from None


class _GivenTokens(lark.lexer.Lexer):
    """Stands in for a lexer: `parse` feeds the tokens itself."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, *state: Any) -> Iterator[lark.Token]:
        return iter(())


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, start="chain", parser="lalr", lexer=_GivenTokens)


@dataclass(frozen=True, slots=True)
class _Operator:
    """A sign between two operands. `is_tight` if no space is beside it."""

    kind: Kind
    is_tight: bool
    is_written: bool = True


_Order = Callable[[_Operator], int]


def _standard(operator: _Operator) -> int:
    """How firmly an operator binds. The slash of 1/2 makes a fraction, which binds first."""
    if operator.kind in (Kind.PLUS, Kind.MINUS):
        return 0
    return 2 if operator.kind is Kind.DIVIDE and operator.is_tight else 1


def _left_to_right(operator: _Operator) -> int:
    """As it is said, or keyed into a simple calculator: 10 + 20 / 2 is a mean."""
    return 0


def _by_spacing(operator: _Operator) -> int:
    """What is written together belongs together: 60 / 2+3 is 12."""
    return 3 * operator.is_tight + min(_standard(operator), 1) + (not operator.is_written)


class _Readings:
    """Evaluates a tree. Each rule of the grammar has a method, which gives all its values."""

    def __init__(self, orders: Sequence[_Order], percent_at_face: bool) -> None:
        self._orders, self._percent_at_face = orders, percent_at_face

    def of(self, tree: Side) -> list[Value]:
        if tree.data == "chain":
            return self._chain(tree.children)
        parts = [self.of(c) if isinstance(c, lark.Tree) else c.value for c in tree.children]
        return _distinct(getattr(self, f"_{tree.data}")(*parts))

    def _chain(self, children: list[Any]) -> list[Value]:
        operands, operators = [self.of(children[0])], list[_Operator]()
        for place, (before, child) in enumerate(itertools.pairwise(children)):
            if isinstance(child, lark.Tree):
                if isinstance(before, lark.Tree):
                    operators.append(_Operator(Kind.TIMES, _is_tight(before, child), False))
                operands.append(self.of(child))
            else:
                after = children[place + 2]
                operators.append(_Operator(child.value.kind, _is_tight(before, after, child.value)))
        # Whoever writes two fractions in a sum means them as fractions.
        bars = sum(each.kind is Kind.DIVIDE and each.is_tight for each in operators)
        is_plain = len(operators) < 2 or (bars > 1 and not all(each.is_tight for each in operators))
        orders = self._orders[:1] if is_plain else self._orders
        return _distinct(each for order in orders for each in _fold(operands, operators, order))

    def _number(self, token: Token) -> Iterable[Value]:
        return map(Value, token.values)

    def _group(self, _open: Token, inside: list[Value], _close: Token) -> Iterable[Value]:
        return inside

    def _negated(self, _sign: Token, operand: list[Value]) -> Iterable[Value]:
        return (replace(each, number=-each.number) for each in operand)

    def _labelled(self, operand: list[Value], label: Token) -> Iterator[Value]:
        unit, scales = unit_of(label), words.SCALES.get(words_of(label)[0], ())
        for each, scale in itertools.product(operand, (Fraction(1), *scales)):
            yield replace(each, number=each.number * scale, unit=each.unit or unit)

    def _joined(self, large: list[Value], _join: Token, small: list[Value]) -> Iterator[Value]:
        for first, second in itertools.product(large, small):
            yield from _sums(first, second)
            yield from _sums(second, first)

    def _percent(self, operand: list[Value], _sign: Token) -> Iterator[Value]:
        yield from (Value(each.number / 100, is_percentage=True) for each in operand)
        if self._percent_at_face:
            yield from operand

    def _factorial(self, operand: list[Value], _sign: Token) -> Iterator[Value]:
        yield from operand  # It may be an exclamation.
        yield from (Value(Fraction(factorial(each.number))) for each in operand)

    def _raised(self, bases: list[Value], _sign: Token, exponents: list[Value]) -> Iterator[Value]:
        for base, exponent in itertools.product(bases, exponents):
            yield Value(power(Number(base.number), Number(exponent.number)).value)

    def _root(self, sign: Token, radicands: list[Value]) -> Iterable[Value]:
        return self._raised(radicands, sign, [Value(1 / sign.values[0])])

    def _fraction(self, _bar: Token, tops: list[Value], bottoms: list[Value]) -> Iterable[Value]:
        return _applied(_Operator(Kind.DIVIDE, True), tops, bottoms)


def _is_tight(before: Side, after: Side, *between: Token) -> bool:
    """Whether nothing but the tokens `between` parts two operands."""
    end = max(each.value.end for each in before.scan_values(bool))
    start = min(each.value.start for each in after.scan_values(bool))
    return bool(start - end <= sum(len(each.text) for each in between))


def _fold(operands: list[list[Value]], operators: list[_Operator], order: _Order) -> list[Value]:
    """Applies the operators, those that bind most firmly first, and equals from the left."""
    done, waiting = [operands[0]], list[_Operator]()
    for operator, operand in zip(operators, operands[1:], strict=True):
        while waiting and order(waiting[-1]) >= order(operator):
            done[-2:] = [_applied(waiting.pop(), *done[-2:])]
        waiting.append(operator)
        done.append(operand)
    while waiting:
        done[-2:] = [_applied(waiting.pop(), *done[-2:])]
    return done[0]


def _applied(operator: _Operator, lefts: list[Value], rights: list[Value]) -> list[Value]:
    pairs = itertools.product(lefts, rights)
    return _distinct(each for left, right in pairs for each in _results(operator, left, right))


def _results(operator: _Operator, left: Value, right: Value) -> Iterator[Value]:
    unit = None if left.unit and right.unit else left.unit or right.unit
    match operator.kind:
        case Kind.PLUS:
            yield from _sums(left, right)
        case Kind.MINUS:
            yield from _sums(left, replace(right, number=-right.number))
        case Kind.DIVIDE | Kind.COLON:
            yield Value(left.number / right.number, unit, divisor=right.number)
        case Kind.MODULO:
            yield Value(left.number % right.number)
        case _:
            yield Value(left.number * right.number, unit)
            if operator.kind is Kind.OF and left.number >= 1 and not left.is_percentage:
                yield from (left, Value(left.number / right.number))  # 3 of 12 are red.
            if not (operator.is_written or operator.is_tight):
                yield left  # The bracket may be a remark: 20 (4 x 5) + 3.


def _sums(left: Value, right: Value) -> Iterator[Value]:
    addends = {right.number}
    if left.unit and right.unit and left.unit != right.unit:
        addends = convert(right.number, right.unit, left.unit)
        if not addends:
            raise Unjudged
    are_percentages = left.is_percentage and right.is_percentage
    for addend in addends:
        yield Value(left.number + addend, left.unit or right.unit, are_percentages)
    for large, small in ((left, right), (right, left)):
        if large.unit and not small.unit and (count := SMALL_CHANGE.get(large.unit.family)):
            yield Value(large.number + small.number / count, large.unit)
    if right.is_percentage and not left.is_percentage:  # 80 + 10% = 88
        yield Value(left.number * (1 + right.number), left.unit)


def _distinct(found: Iterable[Value]) -> list[Value]:
    distinct = list(dict.fromkeys(found))
    if len(distinct) > _MOST_READINGS:
        raise Unjudged
    return distinct
