"""Tells the words that belong to a number, as in "5 red apples", from the prose around a sum."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice, takewhile

from mathvote.answers.units import Unit, read_unit
from mathvote.marking.working import words
from mathvote.marking.working.tokens import Kind, Token

_MOST_WORDS = 4
_LONGEST_VARIABLE = 3
_TAKES_A_LABEL = (Kind.NUMBER, Kind.CLOSE, Kind.PERCENT, Kind.BANG)
_OPENS_LABEL = (Kind.WORD, Kind.OPEN, Kind.DIVIDE)
_SHORT_NAMES = {"c": "cents"}


def with_labels(found: Iterable[Token], text: str) -> list[Token]:
    """The tokens of `text`, with each number's words and currency made into labels after it."""
    tokens, result = list(found), list[Token]()
    place = 0
    while place < len(tokens):
        token, before = tokens[place], result[-1] if result else None
        after = tokens[place + 1] if place + 1 < len(tokens) else None
        taken = 1
        if token.kind is Kind.CURRENCY and after and after.kind is Kind.NUMBER:
            result += [replace(after, start=token.start), _as_label(token, token.text, after.end)]
            taken = 2
        elif token.kind is Kind.CURRENCY:  # A lone dollar sign opens or closes LaTeX.
            if token.text != "$" and before and before.kind is Kind.NUMBER:
                result.append(replace(token, kind=Kind.LABEL))
        elif before and before.kind in (*_TAKES_A_LABEL, Kind.LABEL) and token.kind in _OPENS_LABEL:
            label, taken = _label_at(tokens[place : place + 4 * _MOST_WORDS], before, text)
            result.append(label)
        else:
            result.append(token)
        place += taken
    return list(_joined(result))


def unit_of(label: Token) -> Unit | None:
    """The unit that a label begins with, or None for a counted noun."""
    names = label.text.lstrip("(").split()[:_MOST_WORDS]
    openings = (" ".join(names[:count]) for count in range(len(names), 0, -1))
    return next(filter(None, (read_unit(_SHORT_NAMES.get(each, each)) for each in openings)), None)


def words_of(token: Token) -> list[str]:
    """The words of a label or of a word, in lower case."""
    return token.text.lower().translate(str.maketrans("()/", "   ")).split()


def _as_label(token: Token, text: str, end: int) -> Token:
    return replace(token, kind=Kind.LABEL, text=text, end=end)


def _label_at(tokens: list[Token], before: Token, text: str) -> tuple[Token, int]:
    """The label that `tokens` begin with and its count of tokens, or else their first token."""
    first, kinds = tokens[0], [each.kind for each in tokens]
    if first.kind is Kind.OPEN:  # A remark, as in "140 (for breakfast) + 35".
        count = 2 + len(list(takewhile(lambda kind: kind is Kind.WORD, kinds[1:])))
        if count == 2 or kinds[count - 1 : count] != [Kind.CLOSE]:
            return first, 1
    else:
        count = _count_words(tokens)
        if not count:
            return first, 1
    if before.kind is Kind.LABEL and before.text[0].isalpha() and first.kind is Kind.WORD:
        return first, 1  # The label is over, and this is prose.
    label = _as_label(first, text[first.start : tokens[count - 1].end], tokens[count - 1].end)
    names = words_of(label)
    is_attached = first.start == before.end and first.kind is Kind.WORD
    is_short = len(names[0]) <= (_LONGEST_VARIABLE if is_attached else len(names) == 1)
    is_variable = is_short and names[0].isascii() and names[0] not in words.SCALES
    is_unit = unit_of(label) is not None
    unfollowed = words.UNFOLLOWED.intersection(names[is_unit:])
    if (is_variable and not is_unit) or unfollowed or "x" in names:
        return replace(label, kind=Kind.UNKNOWN), count
    return label, count


def _count_words(tokens: list[Token]) -> int:
    """How many of the tokens make up words such as "km/h", "cm^2" or "red apples"."""
    count = 0
    for _ in range(_MOST_WORDS):
        match list(islice(tokens, count, count + 2)):
            case [Token(kind=Kind.WORD), *_]:
                count += 1
            case [Token(text="/"), Token(kind=Kind.WORD)]:
                count += 2
            case [Token(kind=Kind.POWER), Token(text="2" | "3")] if count:
                count += 2
            case _:
                break
    return count


def _joined(tokens: list[Token]) -> Iterable[Token]:
    """The tokens, with a JOIN wherever a larger unit is followed by a smaller one."""
    for place, token in enumerate(tokens):
        yield token
        match tokens[place : place + 3]:
            case [Token(kind=Kind.LABEL), Token(kind=Kind.NUMBER), Token(kind=Kind.LABEL) as label]:
                large, small = unit_of(token), unit_of(label)
                is_whole = words_of(token)[1:] in ([], ["and"])
                if is_whole and large and small and large.family == small.family and large != small:
                    yield Token(Kind.JOIN, "", token.end, token.end)
