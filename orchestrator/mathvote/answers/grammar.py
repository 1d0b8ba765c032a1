"""The grammar of an answer, over the tokens of `tokens.py`. Parsing takes linear time."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import lark
from lark.lexer import Lexer

from mathvote.answers.tokens import Token

# A function is an atom: which of the factors after it are its argument is settled in `parsing`.
_GRAMMAR = """
?listing:  item (SEPARATOR item)*
?item:     relation | LABEL relation -> labelled
?relation: ratio (RELATION ratio)*
?ratio:    union (COLON union)*
?union:    measure (SET_OPERATOR measure)*
?measure:  sum | WHOLE
         | sum UNIT (NUMBER UNIT)*                      -> quantity
         | sum REMAINDER sum                            -> remainder
?sum:      product (SIGN product)*
?product:  signed (OPERATOR signed)*
?signed:   SIGN signed | adjacent
?adjacent: power+
?power:    postfix | postfix CARET exponent
?exponent: SIGN exponent -> signed | power
?postfix:  atom | postfix POSTFIX
?atom:     NUMBER | SYMBOL | FUNCTION
         | FUNCTION SUBSCRIPT atom                      -> based
         | FRACTION atom atom                           -> fraction
         | ROOT atom                                    -> root
         | OPEN listing CLOSE                           -> group
         | OPEN listing SUCH_THAT listing CLOSE         -> builder

%declare SEPARATOR LABEL RELATION COLON SET_OPERATOR WHOLE UNIT NUMBER REMAINDER SIGN OPERATOR CARET
%declare POSTFIX SYMBOL FUNCTION SUBSCRIPT FRACTION ROOT OPEN CLOSE SUCH_THAT
"""
_DEEPEST = 40


class Unreadable(Exception):
    """The text is not an answer of any type."""


class Node(NamedTuple):
    """A rule of the grammar with its children, or a token with its meaning."""

    kind: str
    meaning: Any
    start: int
    end: int
    children: tuple["Node", ...] = ()


def parse_tokens(tokens: Sequence[Token]) -> Node:
    """Raises Unreadable unless the tokens, all of them, make one answer."""
    if not tokens or any(token.kind == "WORD" for token in tokens):
        raise Unreadable
    if len(tokens) == 1:
        return Node(*tokens[0])
    if [token.kind for token in tokens] == ["NUMBER", "UNIT"]:  # As most answers are.
        number, unit = (Node(*token) for token in tokens)
        return Node("quantity", None, number.start, unit.end, (number, unit))
    try:
        return _node(_parser().parse(tokens), tokens, _DEEPEST)
    except lark.UnexpectedInput:
        raise Unreadable from None


class _Prepared(Lexer):
    """Hands the parser tokens that are cut already. Each carries only its place in the list."""

    def __init__(self, _: object) -> None:
        pass

    def lex(self, tokens: Sequence[Token]) -> Iterator[lark.Token]:  # type: ignore[override]
        return (lark.Token(token.kind, "", place) for place, token in enumerate(tokens))


@functools.cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, start="listing", parser="lalr", lexer=_Prepared)


def _node(tree: Any, tokens: Sequence[Token], depth: int) -> Node:
    if isinstance(tree, lark.Token):
        return Node(*tokens[tree.start_pos or 0])
    if not depth:
        raise Unreadable
    children = tuple(_node(child, tokens, depth - 1) for child in tree.children)
    return Node(str(tree.data), None, children[0].start, children[-1].end, children)
