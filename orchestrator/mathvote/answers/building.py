"""Turns a parse tree into a typed value."""

import functools
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from mathvote.answers import intervals
from mathvote.answers.formulas import FormulaReader, plain_fraction
from mathvote.answers.grammar import Node, Unreadable
from mathvote.answers.notation import Notation
from mathvote.answers.numerals import as_decimal, negated
from mathvote.answers.relations import has_variables, name_of, relation
from mathvote.answers.tokens import Token
from mathvote.answers.units import continues, read_unit
from mathvote.answers.values import (
    Equation,
    Expression,
    Interval,
    Matrix,
    Number,
    Parts,
    Quantity,
    Ratio,
    Set,
    Tuple,
    Value,
    items_of,
    unlabelled,
)

MOST_PARTS = 50

_SYMPY_INTERVALS = {
    "Interval": "[]",
    "Interval.open": "()",
    "Interval.Lopen": "(]",
    "Interval.Ropen": "[)",
}
_CURRENCY_SIGNS = set("$€£¥₹")
_MOST_SIGN_CHOICES = 3


def beside(amount: str, unit: str) -> str:
    """An amount with its unit, where that is usually written: "8.7 m", "-$18", "75°"."""
    if unit[:1] in _CURRENCY_SIGNS:
        return f"{'-' * amount.startswith('-')}{unit[0]}{amount.removeprefix('-')}{unit[1:]}"
    return f"{amount} {unit}" if unit[:1].isalpha() else amount + unit


def headed_parts(parts: Sequence[tuple[str, Value | None]]) -> Parts | None:
    """The answer "(a) 21, (b) 20" from its letters and values. None if one is missing."""
    items = tuple(value for _, value in parts if value)
    if len(items) < len(parts):
        return None
    labels = tuple(f"({label})" for label, _ in parts)
    text = ", ".join(f"{label} {item.text}" for label, item in zip(labels, items, strict=True))
    return Parts(labels, items, text=text)


@dataclass(frozen=True)
class ValueBuilder:
    """Builds values from the tree of `text`. Each method raises Unreadable if there is none."""

    text: str
    notation: Notation
    tokens: Sequence[Token]

    def value(self, node: Node) -> Value:
        operands = node.children[::2]
        signs = [each.meaning for each in node.children[1::2]]
        match node.kind:
            case "NUMBER" | "WHOLE":
                known: Value = node.meaning
                return known
            case "listing":
                return self._listing(node)
            case "labelled":
                label, item = node.children[0].meaning, unlabelled(self.value(node.children[1]))
                text = f"{label} = {item.text}" if label else item.text
                return Parts((label,), (item,), text=text)
            case "relation":
                return relation(self._values(operands), signs, self._source(node), self.notation)
            case "ratio":
                items = self._values(operands)
                if any(not isinstance(each, Number | Expression | Quantity) for each in items):
                    raise Unreadable
                if name := len(items) == 2 and not has_variables(items[1]) and name_of(items[0]):
                    return Parts((name,), (items[1],), text=f"{name} = {items[1].text}")
                return Ratio(tuple(items), "to" in signs, text=self._source(node))
            case "union":
                return Interval(self._combined(operands, signs), text=self._source(node))
            case "quantity":
                return self._quantity(node)
            case "remainder":
                quotient, remainder = self._values(operands)
                return Tuple((quotient, remainder), "R", text=f"{quotient.text} R {remainder.text}")
            case "group":
                return self._group(node)
            case "builder":
                return self._set_builder(node)
        return self._formula(node)

    def _values(self, nodes: Sequence[Node]) -> list[Value]:
        if len(nodes) > MOST_PARTS:
            raise Unreadable
        return [self.value(each) for each in nodes]

    def _source(self, node: Node) -> str:
        """The node's text, with a point as the decimal mark."""
        pieces, place = [], node.start
        for token in self.tokens if self.notation.decimal_comma or "," in self.text else ():
            if token.kind == "NUMBER" and node.start <= token.start < node.end:
                written = self.text[token.start : token.end]
                if written[0].isdecimal() and ("," in written or "." in written):
                    pieces += [self.text[place : token.start], token.meaning.text]
                    place = token.end
        return "".join(pieces) + self.text[place : node.end]

    def _formula(self, node: Node) -> Value:
        if number := plain_fraction(node):
            return number
        first, *others = node.children or (node,)
        if node.kind == "signed" and first.meaning in "+-":
            inner = others[0].meaning if others[0].kind == "NUMBER" else plain_fraction(others[0])
            if isinstance(inner, Number):
                return negated(inner) if first.meaning == "-" else inner
        is_named = node.kind == "adjacent" and [e.kind for e in node.children] == [
            "SYMBOL",
            "group",
        ]
        if is_named and first.meaning[0].isupper() and others[0].children[1].kind == "listing":
            return self.value(others[0])  # The point M(8, -1).
        text, reader = self._source(node), FormulaReader(self.text)
        term = reader.term(node)
        if "plus_minus" in term.operators:
            ways = (
                Expression(term.with_sign(sign == "+"), text=re.sub(r"±|\\pm|\+/?-", sign, text))
                for sign in "+-"
            )
            return Set(tuple(ways), has_braces=True, is_of_signs=True, text=text)
        other = FormulaReader(self.text, other_way=True).term(node) if reader.is_ambiguous else None
        return Expression(term, other, text=text)

    def _quantity(self, node: Node) -> Value:
        pieces = []
        for amount, unit in zip(self._values(node.children[::2]), node.children[1::2], strict=True):
            if not isinstance(amount, Number | Expression) or unit.meaning[
                0
            ] in _CURRENCY_SIGNS & set(amount.text):
                raise Unreadable
            pieces.append(Quantity(amount, unit.meaning, text=beside(amount.text, unit.meaning)))
        for pair in itertools.pairwise(pieces):
            larger, smaller = (read_unit(each.unit) for each in pair)
            if not (larger and smaller and continues(larger, smaller)):
                raise Unreadable
        first, *rest = pieces
        smallest = read_unit(pieces[-1].unit)
        if rest and smallest and smallest.family == "money":  # 3 dollars and 5 cents
            whole, cents = first.amount, rest[0].amount
            if isinstance(whole, Number) and isinstance(cents, Number) and not cents.places:
                value = whole.value + cents.value / (-100 if whole.value < 0 else 100)
                places = max(whole.places, 2)
                total = Number(value, "decimal", places, text=as_decimal(value, places))
                return Quantity(total, first.unit, text=beside(total.text, first.unit))
        return replace(first, rest=tuple(rest), text=" ".join(each.text for each in pieces))

    def _listing(self, node: Node) -> Value:
        items = self._values(node.children[::2])
        separators = {each.meaning for each in node.children[1::2]}
        if "row" in separators:
            raise Unreadable
        has_interval = any(isinstance(each, Interval) for each in items)
        if has_interval and (interval := _one_interval(items, separators, self._source(node))):
            return interval
        is_of_equations = any(isinstance(each, Equation) for each in items) or (
            self.notation.wants_equation and all(isinstance(each, Parts) for each in items)
        )
        if is_of_equations:  # The lines x = 1 and 3x + 4y = 5.
            return Set(tuple(items), is_either=True, text=self._source(node))
        labels: list[str] = []
        values: list[Value] = []
        for item in items:
            labels += item.labels if isinstance(item, Parts) else [""]
            values += item.items if isinstance(item, Parts) else [item]
        # x = 7 or x = -1 and x_1 = 6, x_2 = -2 are sets of solutions.
        names = {re.sub(r"^(.)_\d$", r"\1", label) for label in labels if label}
        if not names or (len(names) == 1 and (len(min(names)) == 1 or "(" in min(names))):
            text = ", ".join(each.text for each in values)
            flat = [each for value in values for each in _choices(value)]
            is_either = "or" in separators or bool(names) or all(map(items_of, flat))
            return Set(tuple(flat), is_either=is_either, text=text)
        size = len(set(labels))
        if size < len(labels) and all(labels) and labels == labels[:size] * (len(labels) // size):
            groups = (
                _parts(labels[:size], values[n : n + size]) for n in range(0, len(labels), size)
            )
            return Set(
                tuple(groups), is_either=True, text=_parts(labels, values).text
            )  # x = 1, y = 2 or x = 3, y = 4
        return _parts(labels, values)

    def _group(self, node: Node) -> Value:
        opening, inner, closing = node.children
        brackets, text = opening.meaning + closing.meaning, self._source(node)
        listed = inner.children[::2] if inner.kind == "listing" else (inner,)
        if brackets == "matrixmatrix":
            return self._matrix(inner, text)
        if opening.meaning[0].isalpha() and closing.meaning == ")":
            return self._constructed(opening.meaning, listed, text)
        if brackets == "\\{\\}" or (brackets == "{}" and len(listed) > 1):
            content = self.value(inner)
            if isinstance(content, Parts | Interval):
                return content
            items = content.items if isinstance(content, Set) else (content,)
            return Set(items, has_braces=True, text=text)
        if len(listed) == 1:
            if brackets in ("()", "[]", "{}") and not isinstance(
                content := self.value(inner), Expression
            ):
                return content
            return self._formula(node)
        values = self._values(listed)
        if all(isinstance(each, Parts) for each in values) or inner.children[1].meaning != ",":
            return self.value(inner)
        text = f"{opening.meaning}{', '.join(each.text for each in values)}{closing.meaning}"
        is_interval = brackets in ("(]", "[)") or any(map(intervals.is_infinite, values))
        if is_interval and len(values) == 2:
            return Interval((intervals.span_between(values[0], values[1], brackets),), text=text)
        if brackets not in ("()", "[]", "⟨⟩"):
            raise Unreadable
        if brackets == "[]" and all(
            isinstance(each, Tuple) and each.brackets == "[]" for each in values
        ):
            return Matrix(
                tuple(each.items for each in values if isinstance(each, Tuple)), text=text
            )
        choices = [_choices(each) for each in values]
        if 0 < sum(len(each) > 1 for each in choices) <= _MOST_SIGN_CHOICES:  # (±3, 0)
            points = (Tuple(each, text=text) for each in itertools.product(*choices))
            return Set(tuple(points), has_braces=True, is_of_signs=True, text=self._source(node))
        return Tuple(tuple(values), "[]" if brackets == "[]" else "()", text=text)

    def _matrix(self, inner: Node, text: str) -> Matrix:
        children = inner.children if inner.kind == "listing" else (inner,)
        rows: list[list[Node]] = [[children[0]]]
        for separator, cell in zip(children[1::2], children[2::2], strict=True):
            if separator.meaning == "row":
                rows.append([])
            rows[-1].append(cell)
        return Matrix(tuple(tuple(self._values(row)) for row in rows), text=text)

    def _constructed(self, name: str, arguments: Sequence[Node], text: str) -> Value:
        """What a program prints for one of sympy's objects."""
        values = self._values(arguments)
        match name, values:
            case "Union", _:
                return Interval(self._combined(arguments, ["∪"] * len(arguments[1:])), text=text)
            case "Eq", [_, _]:
                return relation(values, ["="], text, self.notation)
            case "Matrix", [Matrix(rows=rows)]:
                return Matrix(rows, text=text)
            case "Matrix", [Tuple(items=column)]:
                return Matrix(tuple((each,) for each in column), text=text)
            case _, [low, high] if name in _SYMPY_INTERVALS:
                return Interval(
                    (intervals.span_between(low, high, _SYMPY_INTERVALS[name]),), text=text
                )
        raise Unreadable

    def _combined(self, operands: Sequence[Node], signs: Sequence[str]) -> intervals.Spans:
        spans, *others = (intervals.spans_of(each) for each in self._values(operands))
        for sign, other in zip(signs, others, strict=True):
            if sign == "∪":
                spans = intervals.union((*spans, *other))
            else:
                spans = intervals.intersection(
                    spans, other if sign == "∩" else intervals.complement(other)
                )
        return spans

    def _set_builder(self, node: Node) -> Value:
        head, condition = self.value(node.children[1]), self.value(node.children[3])
        if isinstance(head, Interval) and isinstance(condition, Interval):  # x ∈ ℝ
            spans = intervals.intersection(head.spans, condition.spans)
            return Interval(spans, condition.variable, text=self._source(node))
        if name_of(head) and isinstance(condition, Interval | Set):
            return replace(condition, text=self._source(node))
        raise Unreadable


def _parts(labels: Sequence[str], values: Sequence[Value]) -> Parts:
    pairs = zip(labels, values, strict=True)
    text = ", ".join(f"{label} = {each.text}" if label else each.text for label, each in pairs)
    return Parts(tuple(labels), tuple(values), text=text)


def _choices(value: Value) -> tuple[Value, ...]:
    """Both values of one with a ±, and otherwise the value itself."""
    return value.items if isinstance(value, Set) and value.is_of_signs else (value,)


def _one_interval(items: Sequence[Value], separators: set[str], text: str) -> Interval | None:
    """The set that conditions on one variable make: x < 2 or x > 5; x > 1 and x ≠ 3."""
    sets: list[intervals.Spans] = []
    names: set[str | None] = set()
    for item in items:
        if isinstance(item, Parts) and len(item.items) == 1:
            names.add(item.labels[0])
            item = Set(item.items, has_braces=True, text=item.text)
        elif isinstance(item, Interval):
            names.add(item.variable)
        elif not isinstance(item, Tuple):
            return None
        sets.append(intervals.spans_of(item))
    if len(names - {None}) > 1:
        return None
    name = min(filter(None, names), default=None)
    if name and "or" not in separators and (both := functools.reduce(intervals.intersection, sets)):
        return Interval(both, name, text=text)
    return Interval(intervals.union(itertools.chain(*sets)), name, text=text)
