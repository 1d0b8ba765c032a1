"""Finds the two sides of an equals sign in a sentence, in each way that they may be meant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise, takewhile

from mathvote.answers.units import Unit
from mathvote.marking.working import grammar, words
from mathvote.marking.working.grammar import Unjudged
from mathvote.marking.working.labels import unit_of, words_of
from mathvote.marking.working.tokens import Kind, Token

Tokens = Sequence[Token]

_LONGEST_SIDE = 64
_NEARBY = 12
_SUMS = (Kind.PLUS, Kind.MINUS)
_OPERATORS = (*_SUMS, Kind.TIMES, Kind.DIVIDE, Kind.COLON, Kind.OF, Kind.MODULO)
_CALCULATIONS = (*_OPERATORS, Kind.POWER, Kind.ROOT, Kind.FRACTION, Kind.BANG)
_BOUNDARIES = (Kind.WORD, Kind.PAUSE, Kind.STOP, Kind.EQUALS, Kind.UNKNOWN)
_ENDS_OF_PROSE = (Kind.OF, Kind.COLON, Kind.MINUS, Kind.OPEN)
_BULLETS = ("*", "·", "-", ">", "#")


@dataclass(frozen=True)
class Side:
    """Tokens that make one whole expression."""

    tokens: Tokens
    tree: grammar.Side

    @classmethod
    def of(cls, tokens: Tokens) -> "Side | None":
        tree = grammar.parse(tokens)
        return None if tree is None else cls(tokens, tree)

    def having(self, *kinds: Kind) -> list[Token]:
        return [each for each in self.tokens if each.kind in kinds]

    @cached_property
    def is_calculation(self) -> bool:
        """Whether it does something, and is not just an amount such as -5 or 3 boxes."""
        after_sign = self.tokens[self.tokens[0].kind is Kind.MINUS :]
        has_product = len(self.having(Kind.NUMBER)) > 1 + len(self.having(Kind.JOIN))
        return has_product or any(each.kind in _CALCULATIONS for each in after_sign)

    @cached_property
    def units(self) -> frozenset[Unit]:
        return frozenset(filter(None, map(unit_of, self.having(Kind.LABEL))))

    @cached_property
    def families(self) -> frozenset[str]:
        """What its units measure: length and time, for km/h."""
        parts = [*self.units, *(unit.per for unit in self.units)]
        return frozenset(unit.family for unit in parts if unit)

    @cached_property
    def nouns(self) -> frozenset[str]:
        """What it counts, roughly in the singular."""
        labels = (words_of(each) for each in self.having(Kind.LABEL) if not unit_of(each))
        return frozenset(names[0].removesuffix("s").removesuffix("e") for names in labels)

    @cached_property
    def terms(self) -> list[Tokens]:
        """The tokens between its plus and minus signs."""
        signs = [n for n, each in enumerate(self.tokens) if each.kind in _SUMS and n]
        ends = zip([-1, *signs], [*signs, len(self.tokens)], strict=True)
        return [self.tokens[start + 1 : end] for start, end in ends]


@dataclass(frozen=True)
class Found:
    """The ways to read what stands on one side of an equals sign.

    Attributes:
        sides: Each stretch that may be meant, the likeliest first.
        neighbour: The nearest number in the prose beyond, which the writer may be counting in.
        ending: The token and number that follow a result, as in "r 2" or "(mod 12)".
    """

    sides: list[Side]
    neighbour: Fraction | None = None
    ending: tuple[Kind, Fraction] | None = None


def side_before(tokens: Tokens, equals: int) -> Side:
    """The longest expression that ends at an equals sign. Raises Unjudged if there is none."""
    start = equals
    while start and tokens[start - 1].kind not in _BOUNDARIES:
        start -= 1
        if equals - start > _LONGEST_SIDE:
            raise Unjudged
    sides = (Side.of(tokens[place:equals]) for place in range(start, equals))
    return _first_of(sides)


def side_after(tokens: Tokens, equals: int) -> Side:
    """The longest expression that begins after an equals sign. Raises Unjudged if there is none."""
    start = end = equals + 1
    while end < len(tokens) and tokens[end].kind not in (*_BOUNDARIES, Kind.MODULO):
        end += 1
        if end - start > _LONGEST_SIDE:
            raise Unjudged
    sides = (Side.of(tokens[start:place]) for place in range(end, start, -1))
    return _first_of(sides)


def _first_of(sides: Iterator[Side | None]) -> Side:
    for side in filter(None, sides):
        return side
    raise Unjudged


def left_of(tokens: Tokens, equals: int) -> Found:
    """What stands before the equals sign at that place. Raises Unjudged if it is not all known."""
    side = side_before(tokens, equals)
    start = equals - len(side.tokens)
    before = tokens[max(start - _NEARBY, 0) : start]
    if _runs_into(before, side.tokens[0]):
        raise Unjudged
    sides: list[Side | None] = [side]
    for place, is_likely in _later_starts(side.tokens, before):
        sides.insert(0 if is_likely else len(sides), Side.of(side.tokens[place:]))
    sides += map(Side.of, _regrouped(next(filter(None, sides)).tokens))
    if len(before) > 1 and before[-1].text == ":" and before[-2].kind is Kind.NUMBER:
        divided = [*before[:-1], replace(before[-1], kind=Kind.COLON), *side.tokens]  # 24: 2 + 2
        sides.append(side_before(divided, len(divided)))
    return Found(list(filter(None, sides)), _nearest_number(before[::-1]))


def right_of(tokens: Tokens, equals: int) -> Found:
    """What stands after the equals sign at that place. Raises Unjudged if it is not all known."""
    side = side_after(tokens, equals)
    end = equals + 1 + len(side.tokens)
    after = tokens[end : end + _NEARBY]
    match after:
        case [Token(kind=Kind.REMAINDER | Kind.CARRY | Kind.MODULO) as word, number, *rest]:
            if number.kind is not Kind.NUMBER or (rest and rest[0].kind in _CALCULATIONS):
                raise Unjudged
            return Found([side], ending=(word.kind, number.values[0]))
    if _runs_on(side.tokens[-1], after):
        raise Unjudged
    is_running = bool(after) and after[0].kind is Kind.EQUALS
    parts = (Side.of(each) for each in _other_rights(side.tokens, is_running))
    return Found([side, *filter(None, parts)], _nearest_number(after))


def _runs_into(before: Tokens, first: Token) -> bool:
    """Whether what comes before a left side may be a part of it: a variable, or "half of"."""
    while before and before[-1].kind is Kind.OPEN and before[-1].end == first.start:
        before, first = before[:-1], before[-1]
    if not before:
        return False
    last = before[-1]
    match last.kind:
        case Kind.PAUSE:  # A comma may be inside a number, "14, 400", or a call, "max(3, 4 + 1)".
            kinds = [each.kind for each in before[-3:-1]]
            is_thousands = kinds == [Kind.WORD, Kind.NUMBER] and len(first.text) == 3
            return last.text == "," and (is_thousands or kinds == [Kind.OPEN, Kind.NUMBER])
        case Kind.STOP | Kind.EQUALS | Kind.COLON:
            return False
        case Kind.OF:
            return not any(each.text.lower() in words.PLAIN_BEFORE_OF for each in before[-2:])
        case Kind.WORD | Kind.LABEL:
            return _prose_runs_into(before, first)
        case Kind.TIMES | Kind.PLUS | Kind.MINUS | Kind.UNKNOWN:
            return len(before) > 1 or last.text not in _BULLETS
        case Kind.CLOSE:  # A label, such as "b)" or "Q2)".
            return len(before) > 3 or any(each.kind in _CALCULATIONS for each in before)
    return True


def _prose_runs_into(before: Tokens, first: Token) -> bool:
    """Whether the words before a left side act on it, or are themselves a term of the sum."""
    prose = list(takewhile(lambda each: each.kind in (Kind.WORD, Kind.LABEL), reversed(before)))
    recent = [name for each in reversed(prose[:2]) for name in words_of(each)][-2:]
    earlier, last = before[: len(before) - len(prose)], before[-1]
    is_in_formula = len(earlier) > 1 and earlier[-1].kind in (Kind.PLUS, Kind.TIMES, Kind.DIVIDE)
    is_variable = len(recent[-1]) == 1 and recent[-1].isascii() and recent[-1] not in "ai"
    is_function = first.kind is Kind.OPEN and last.end == first.start and last.text.isascii()
    is_minuend = first.kind is Kind.MINUS and (len(before) > 1 or recent[-1] not in words.HEADINGS)
    # One word between two numbers may be an operator in any language: "5 less 3 + 1 = 3".
    is_between = last.kind is Kind.LABEL and last.text.isalpha() and last.text not in ("is", "so")
    is_acting = is_between or not words.UNFOLLOWED.isdisjoint(recent)
    return is_in_formula or is_variable or is_function or is_minuend or is_acting


def _later_starts(tokens: Tokens, before: Tokens) -> Iterator[tuple[int, bool]]:
    """Where a left side may begin, past a bullet, a label or prose, and whether it is likely."""
    first = tokens[0]
    signs = [n for n, each in enumerate(tokens) if each.kind in _CALCULATIONS]
    if first.kind is Kind.MINUS:
        is_spaced = first.end < tokens[1].start
        if is_spaced or not any(
            a.kind in _OPERATORS and b.kind is Kind.MINUS for a, b in pairwise(tokens)
        ):
            yield 1, is_spaced
    elif signs[:1] == [1] and tokens[1].kind in (Kind.MINUS, Kind.COLON):
        is_named = bool(before) and before[-1].text.lower() in words.LABELS
        if is_named or len(signs) > 1:
            yield 2, is_named
    if first.kind is Kind.OPEN and len(tokens) > 3 and tokens[2].kind is Kind.CLOSE:
        yield 3, False
    # Words after a number may be prose that leads to the sum: "4 pots for a total of 4 x 45".
    for place, (label, after) in enumerate(pairwise(tokens), start=1):
        start = place + (after.kind is not Kind.OPEN)
        is_word = label.kind is Kind.LABEL and label.text[0].isalpha()
        if is_word and after.kind in _ENDS_OF_PROSE and signs and signs[-1] > start:
            yield start, after.kind is not Kind.MINUS


def _regrouped(tokens: Tokens) -> Iterator[Tokens]:
    """A left side with brackets that typing may have lost: √9 + 16, 3√27 and 7.5/1/2."""

    def bracketed(start: int) -> Tokens:
        opening = replace(tokens[start], kind=Kind.OPEN, end=tokens[start].start)
        return [*tokens[:start], opening, *tokens[start:], replace(tokens[-1], kind=Kind.CLOSE)]

    for place, (root, after) in enumerate(pairwise(tokens), start=1):
        if root.kind is Kind.ROOT and after.kind is not Kind.OPEN:
            yield bracketed(place)
    if len(tokens) > 2 and tokens[0].text in ("3", "4", "5") and tokens[1].text == "√":
        yield [replace(tokens[1], values=tokens[0].values), *tokens[2:]]
    if [each.text for each in tokens[-4::2]] == ["/", "/"]:
        yield bracketed(len(tokens) - 3)


def _runs_on(last: Token, after: Tokens) -> bool:
    """Whether what follows a right side may be a part of it: a variable, or "and 3 eggs"."""
    if not after or after[0].text.startswith(".."):  # 0.333... is only cut short.
        return False
    if after[0].kind in (*_CALCULATIONS, Kind.UNKNOWN) or after[0].text == "?":
        return True
    names = words_of(last) if last.kind is Kind.LABEL else []
    is_open = len(names) < 2 or names[-1] in words.CONNECTIVES
    if after[0].text == "," and names and len(after) > 2 and after[2].kind is Kind.LABEL:
        after = after[1:]  # 1 hour, 40 minutes
    begins_a_sum = any(each.kind in _OPERATORS for each in after[1:3])
    return is_open and after[0].kind is Kind.NUMBER and not begins_a_sum


def _other_rights(tokens: Tokens, is_running: bool) -> Iterator[Tokens]:
    """After a running equals sign, the result is only a part of what follows: 12 x 7 = 84 - 4."""
    cuts = [n for n, each in enumerate(tokens) if each.kind in (*_OPERATORS, Kind.OPEN) and n]
    if not is_running and len(cuts) == 1 and _is_fraction_bar(tokens, cuts[0]):
        return
    yield from (tokens[:cut] for cut in cuts[:4])
    if is_running:
        yield from (tokens[cut + 1 :] for cut in cuts[-2:])
        yield from [[each] for each in tokens if each.kind is Kind.NUMBER][:4]


def _is_fraction_bar(tokens: Tokens, place: int) -> bool:
    return tokens[place].text == "/" and tokens[place - 1].end == tokens[place].start


def _nearest_number(tokens: Tokens) -> Fraction | None:
    for each in tokens:
        if each.kind in (Kind.STOP, Kind.EQUALS):
            break
        if each.kind is Kind.NUMBER:
            return each.values[0]
    return None
