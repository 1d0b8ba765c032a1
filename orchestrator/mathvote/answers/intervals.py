"""Sets of real numbers, as unions of spans."""

import itertools
import math
from collections.abc import Iterable
from fractions import Fraction

from mathvote.answers.evaluation import real_value
from mathvote.answers.grammar import Unreadable
from mathvote.answers.terms import Term
from mathvote.answers.values import Interval, Quantity, Set, Span, Tuple, Value, as_term

Spans = tuple[Span, ...]

_INFINITY = Term.symbol("infinity")
_MOST_SPANS = 20


def is_infinite(value: Value) -> bool:
    return as_term(value) in (_INFINITY, -_INFINITY)


def span_between(low: Value, high: Value, brackets: str) -> Span:
    """The span that interval notation means, with brackets such as "(]"."""
    if as_term(low) == _INFINITY or as_term(high) == -_INFINITY:
        raise Unreadable
    first, last = (None if is_infinite(each) else each for each in (low, high))
    return Span(first, last, bool(first) and brackets[0] == "[", bool(last) and brackets[1] == "]")


def spans_of(value: Value) -> Spans:
    """Raises Unreadable if the value is no set of numbers."""
    match value:
        case Interval():
            return value.spans
        case Tuple(items=(low, high), brackets="()" | "[]"):
            return (span_between(low, high, value.brackets),)
        case Set(has_braces=True):
            return tuple(Span(each, each, True, True) for each in value.items)
    raise Unreadable


def union(spans: Iterable[Span]) -> Spans:
    """The spans in order, and joined where they meet. With an unknown end they stay as given."""
    spans = tuple(spans)
    if len(spans) > _MOST_SPANS:
        raise Unreadable
    try:
        joined: list[Span] = []
        for span in sorted(spans, key=_start):
            (low, is_open), (high, is_closed) = _start(span), _end(joined[-1] if joined else span)
            if not joined or low > high or (low == high and is_open and not is_closed):
                joined.append(span)
            elif _end(span) > _end(joined[-1]):
                joined[-1] = joined[-1]._replace(high=span.high, has_high=span.has_high)
    except Unreadable:
        return spans
    return tuple(joined)


def intersection(first: Spans, second: Spans) -> Spans:
    """Raises Unreadable if an end is no known number."""
    found = []
    for pair in itertools.product(first, second):
        later, earlier = max(pair, key=_start), min(pair, key=_end)
        span = Span(later.low, earlier.high, later.has_low, earlier.has_high)
        low, high = _start(span)[0], _end(span)[0]
        if low < high or (low == high and span.has_low and span.has_high):
            found.append(span)
    return union(found)


def complement(spans: Spans) -> Spans:
    rest: Spans = (Span(None, None),)
    for span in spans:
        below = [Span(None, span.low, False, not span.has_low)] if span.low else []
        above = [Span(span.high, None, not span.has_high, False)] if span.high else []
        rest = intersection(rest, (*below, *above)) if len(spans) > 1 else (*below, *above)
    return rest


def _start(span: Span) -> tuple[Fraction | float, bool]:
    return _position(span.low) if span.low else -math.inf, not span.has_low


def _end(span: Span) -> tuple[Fraction | float, bool]:
    return _position(span.high) if span.high else math.inf, span.has_high


def _position(end: Value) -> Fraction:
    term = as_term(end.amount if isinstance(end, Quantity) else end)
    if term is None or (result := real_value(term)) is None:
        raise Unreadable
    return result.real
