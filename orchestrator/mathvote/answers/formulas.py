"""Turns the part of a parse tree that is a formula into a term."""

import re
from dataclasses import dataclass

from mathvote.answers.grammar import Node, Unreadable
from mathvote.answers.numerals import fraction
from mathvote.answers.terms import Term
from mathvote.answers.values import Number, as_term

_ENCLOSURES = {"()": None, "[]": None, "{}": None, "||": "abs", "⌊⌋": "floor", "⌈⌉": "ceil"}
_INVERSES = ("sin", "cos", "tan", "cot")
# C_5^2 counts combinations, and A_5^2 arrangements.
_COUNTING = re.compile(r"([CA])_([3-9n]|\d\d\d?)")
_MINUS_ONE = -Term.of(1)


def plain_fraction(node: Node) -> Number | None:
    r"""The number, if the node is \frac{3}{4}, or 2\frac{3}{4}."""
    whole = 0
    if node.kind == "adjacent" and len(node.children) == 2:
        whole, node = _whole_number(node.children[0]) or 0, node.children[1]
        if not whole:
            return None
    if node.kind != "fraction" or node.children[0].meaning != "fraction":
        return None
    top, bottom = (_whole_number(each) for each in node.children[1:])
    return fraction(whole, top, bottom) if top is not None and bottom else None


def _whole_number(node: Node) -> int | None:
    if node.kind == "group" and node.children[0].meaning == "{":
        node = node.children[1]
    is_whole = node.kind == "NUMBER" and node.meaning.form == "whole"
    return int(node.meaning.value) if is_whole and not node.meaning.is_percentage else None


@dataclass
class FormulaReader:
    """Reads terms from the tree of `text`.

    Attributes:
        other_way: Take the less usual reading of 1/2x, C/2π and a logarithm with no base.
        is_ambiguous: Set once one of those is met.
    """

    text: str
    other_way: bool = False
    is_ambiguous: bool = False

    def term(self, node: Node) -> Term:
        """Raises Unreadable if the node is no formula."""
        first, *others = node.children or (node,)
        match node.kind:
            case "NUMBER":
                return as_term(node.meaning) or Term.of(0)
            case "SYMBOL":
                return Term.symbol(node.meaning)
            case "sum":
                pairs = zip(others[::2], others[1::2], strict=True)
                addends = [_signed(sign.meaning, self.term(each)) for sign, each in pairs]
                return Term.joined("add", [self.term(first), *addends])
            case "signed":
                return _signed(first.meaning, self.term(others[0]))
            case "product":
                return self._product(first, others)
            case "adjacent":
                return self._adjacent(list(node.children))
            case "power":
                exponent = self.term(others[1])
                if first.kind == "SYMBOL" and (count := _COUNTING.fullmatch(first.meaning)):
                    size = Term.of(int(count[2])) if count[2].isdecimal() else Term.symbol(count[2])
                    ways = Term("binomial", (size, exponent))
                    return ways if count[1] == "C" else ways * Term("factorial", (exponent,))
                return Term("power", (self.term(first), exponent))
            case "postfix":
                return _with_postfix(self.term(first), others[0].meaning)
            case "fraction":
                top, bottom = map(self.term, others)
                return (
                    top / bottom if first.meaning == "fraction" else Term("binomial", (top, bottom))
                )
            case "root":
                index = first.meaning
                degree = Term.of(int(index)) if index.isdecimal() else Term.symbol(index)
                return Term("root", (self.term(others[0]), degree))
            case "group" if (brackets := first.meaning + others[1].meaning) in _ENCLOSURES:
                inner, function = self.term(others[0]), _ENCLOSURES[brackets]
                return Term(function, (inner,)) if function else inner
            case "quantity" if [each.meaning for each in others] == ["°"]:
                return _with_postfix(self.term(first), "degrees")
        raise Unreadable

    def _product(self, first: Node, others: list[Node]) -> Term:
        factors = [self.term(first)]
        for operator, node in zip(others[::2], others[1::2], strict=True):
            term = self.term(node)
            if operator.meaning == "mod":
                if "mod" in factors[0].operators:
                    raise Unreadable
                factors = [Term("mod", (Term.joined("multiply", factors), term))]
            elif operator.meaning == "*":
                factors.append(term)
            elif node.kind == "adjacent" and term.operator == "multiply":
                # C/2π divides by both, and x/2 y only by the first.
                is_spaced = node.children[0].end < node.children[1].start
                self.is_ambiguous = True
                count = 1 if is_spaced != self.other_way else len(term.operands)
                divisor = Term.joined("multiply", list(term.operands[:count]))
                factors += [Term("invert", (divisor,)), *term.operands[count:]]
            else:
                factors.append(Term("invert", (term,)))
        return Term.joined("multiply", factors)

    def _adjacent(self, nodes: list[Node]) -> Term:
        factors = []
        while nodes:
            node = nodes.pop(0)
            following = nodes[0] if nodes else None
            if _function(node):
                factors.append(self._call(node, nodes))
            elif following and (name := _function_name(node, following)):
                factors.append(Term.symbol(name))
                nodes.pop(0)
            elif following and (
                mixed := plain_fraction(Node("adjacent", None, 0, 0, (node, following)))
            ):
                factors.append(Term.of(mixed.value))
                nodes.pop(0)
            elif (
                following
                and node.kind in ("NUMBER", "SYMBOL")
                and _base(following).kind == "NUMBER"
            ):
                raise Unreadable  # 3 4, or x2.
            elif following and self._is_open_fraction(node, following):
                top, bottom = map(Term.of, node.meaning.fraction)
                return Term.joined("multiply", [*factors, top / (bottom * self._adjacent(nodes))])
            else:
                factors.append(self.term(node))
        return Term.joined("multiply", factors)

    def _is_open_fraction(self, node: Node, following: Node) -> bool:
        """Whether to read 1/2x as 1/(2x)."""
        if node.kind != "NUMBER" or node.meaning.form != "fraction" or node.end < following.start:
            return False
        self.is_ambiguous = True
        return self.other_way

    def _call(self, head: Node, nodes: list[Node]) -> Term:
        """Takes the function's argument off `nodes`: a bracket, or all up to the next function."""
        if not nodes:
            raise Unreadable
        power = self.term(head.children[2]) if head.kind == "power" else None
        head = _base(head)
        if _base(nodes[0]).kind == "group":
            argument = nodes.pop(0)
            if argument.kind == "power":  # sin(x)^2
                power, argument = self.term(argument.children[2]), argument.children[0]
            inner = argument.children[1] if argument.kind == "group" else argument
            if argument.kind == "group" and argument.children[0].meaning == "|":
                inner = argument
            listed = inner.children[::2] if inner.kind == "listing" else (inner,)
            arguments = [self.term(each) for each in listed]
        else:
            count = next((n for n, each in enumerate(nodes) if _function(each)), len(nodes))
            if not count:
                raise Unreadable
            arguments = [self._adjacent(nodes[:count])]
            del nodes[:count]
        name = _function(head) or ""
        if power == _MINUS_ONE and name in _INVERSES:
            name, power = f"a{name}", None
        if name in ("log", "lg", "ln"):
            name, arguments = "log", [*arguments, self._base_of(head)][:2]
        term = Term(name, tuple(arguments))
        return Term("power", (term, power)) if power else term

    def _base_of(self, logarithm: Node) -> Term:
        if logarithm.kind == "based":
            return self.term(logarithm.children[2])
        is_natural = logarithm.meaning == "ln"
        if logarithm.meaning == "log":  # Programs mean the natural one, and schools the common one.
            self.is_ambiguous = True
            is_natural = self.text.startswith("log(", logarithm.start) != self.other_way
        return Term.symbol("e") if is_natural else Term.of(10)


def _base(node: Node) -> Node:
    return node.children[0] if node.kind == "power" else node


def _function(node: Node) -> str | None:
    node = _base(node)
    node = node.children[0] if node.kind == "based" else node
    return str(node.meaning) if node.kind == "FUNCTION" else None


def _function_name(letter: Node, bracket: Node) -> str | None:
    """f(x) and g(2) are names, and no products."""
    if letter.kind != "SYMBOL" or bracket.kind != "group" or bracket.children[0].meaning != "(":
        return None
    inner = bracket.children[1]
    if inner.kind == "SYMBOL" and letter.meaning != "pi":
        return f"{letter.meaning}({inner.meaning})"
    if inner.kind == "NUMBER" and letter.meaning[0] in "fghFGP":
        return f"{letter.meaning}({inner.meaning.text})"
    return None


def _signed(sign: str, term: Term) -> Term:
    if sign in "±∓":
        return Term("plus_minus", (term if sign == "±" else -term,))
    return -term if sign == "-" else term


def _with_postfix(term: Term, name: str) -> Term:
    if name in ("squared", "cubed"):
        return Term("power", (term, Term.of(2 if name == "squared" else 3)))
    if name == "degrees":
        return term * Term.symbol("pi") / Term.of(180)
    if name == "factorial" and term.operator == "factorial":
        raise Unreadable  # 5!! is no factorial of a factorial.
    return term / Term.of(100) if name == "percent" else Term("factorial", (term,))
