"""Parses normalized text into a typed value: all of the text, or none of it."""

import contextlib
import functools
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from mathvote.answers import vocabulary
from mathvote.answers.building import MOST_PARTS, ValueBuilder, headed_parts
from mathvote.answers.grammar import Unreadable, parse_tokens
from mathvote.answers.notation import DEFAULT_NOTATION, Notation, trim
from mathvote.answers.sentences import before_headings, split_headed
from mathvote.answers.spelled import foreign_number, with_digits
from mathvote.answers.tokens import Token, tokenize
from mathvote.answers.values import NO_SOLUTION, Number, Numeral, Option, Set, Text, Truth, Value
from mathvote.domain.answer import MAX_TEXT

_TRUTHS = dict.fromkeys(
    ("yes", "true", "ja", "oui", "sí", "wahr", "vrai", "是", "对", "正确"), True
)
_TRUTHS |= dict.fromkeys(
    ("no", "false", "nein", "non", "falsch", "faux", "否", "不是", "错"), False
)
_NO_SOLUTION = re.compile(
    r"""
    (?: [a-z]{1,20}\  ){0,5}? no\ (?:real\ )?(?:solutions?|roots?) (?:\ [a-z]{1,20}){0,4}
    | (?:the\ )?empty\ ?set | keine\ lösung | 无解
    """,
    re.VERBOSE | re.IGNORECASE,
)
_ALL_REALS = re.compile(
    r"(?i)(?:the set of )?(?:all|any) real(?:s| numbers?| values)(?: (?:of )?\w)?"
)
_HEDGE = re.compile(
    r"""
    (?: (?: that | approximately | approx\.? | about | around | roughly | exactly | equal\ to
          | a\ total\ of | the\ (?:point|pair|interval|set|number) | etwa | ca\. )[ ]
      | (?:=>|->|[≈~=→⇒∴约])\ ? )*+
    """,
    re.VERBOSE | re.IGNORECASE,
)
# These say where a formula holds, and exclude nothing.
_DOMAIN = re.compile(
    r"""  # for all real x; where c is any constant; k ∈ ℤ
    (?: ,\ ? | \ | (?=\() ) \(?
    (?: (?:where|with|for(?:\ (?:all|every|any|some|an?))?|\\forall|∀) \ ? )?
    (?: (?: (?:arbitrary|real|positive|natural|constants?|integers?|numbers?)\  ){1,4} LETTERS
      | LETTERS \ (?:is|are)\ (?:(?:an?|any|some|arbitrary|real)\ ){0,3}
        (?:constant|integer|real\ number)s?
      | [a-zA-Z](?:,[a-zA-Z]){0,2} \ ?(?:\\in|∈)\ ?(?:\\mathbb\{[ZNR]\}|[ℤℕℝZNR])
        (?:[\^_]\{?[*+]\}?)?
      | (?<=all\ ) LETTERS | respectively ) \ ?\)? $
    """.replace("LETTERS", r"[a-zA-Z](?:(?:,\ ?|\ and\ )[a-zA-Z]){0,2}"),
    re.VERBOSE,
)
_OPTION = re.compile(
    r"""  # Option 2, Maria; (C) 84; C) 84
    (?: (?i:option|choice)\ \(?(?P<named>\w)\)? (?!\w) | \((?P<bracketed>[A-J]|[a-j](?=\)$))\)
      | (?P<letter>[A-J])(?:\)|[.:](?=\ |$)) )
    (?! \ ?[*/^=(] | .* (?: \([A-J]\) | \b[A-J]\) | (?i:option|choice)\ \w\b ) )
    """,
    re.VERBOSE,
)
_IN_A_BASE = re.compile(
    r"""  # 52_8; 1A_{16}; 101 (base 2); 0x1A
    (?: (?P<digits>[\dA-F]{1,64}(?:\.\d+)?)
        (?: _\{?\ ?(?P<base>\d\d?)\ ?\}? | \ \(?(?:in\ )?base\ (?P<named>\d\d?)\)? )?
      | 0(?P<prefix>[xbo])(?P<prefixed>[\dA-F]{1,64}) )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PREFIXED_BASES = {"x": 16, "o": 8, "b": 2}
_LONE_PART = re.compile(r"\(?(?P<label>[a-h])\) (?P<value>-?[\d$£€][^()]*)")
_NUMBERED = re.compile("|".join(sorted(vocabulary.NUMBERED)))
_MAY_HAVE_LABELS = re.compile(r"\D*[=≈:]|\D*+.*?(?:[;和或]|,(?!\d{3})| (?:and|or|und|oder) )")
_MAY_HAVE_A_DOMAIN = re.compile(r"for (?:a|ev|some)|where |with [a-z]\b|\\in|∈|respectively")
_LONGEST_LABEL = 6
_IDLE_BRACES = re.compile(r"(?<!\\mathbb)\{(\w|\d+)\}")


class Found(NamedTuple):
    """Mathematics within a sentence, and its place. `value` is None if it does not parse."""

    value: Value | None
    start: int
    end: int


@functools.lru_cache(maxsize=4_096)
def parse(text: str, notation: Notation = DEFAULT_NOTATION) -> Value | None:
    """The value that the text is. None for anything else, such as a name or a sentence."""
    text = trim(text)
    text = text[hedge.end() :] if (hedge := _HEDGE.match(text)) else text
    if not 0 < len(text) <= MAX_TEXT:
        return None
    if text.isdecimal() and len(text) <= vocabulary.LONGEST_NUMBER:
        return Number(Fraction(int(text)), text=text)
    if value := _phrase(text, notation):
        return value
    if lone := _LONE_PART.fullmatch(text):
        return headed_parts([(lone["label"], parse(lone["value"], notation))])
    if (
        text.startswith(("(", "a", "i"))
        and len(headed := split_headed(text)) > 1
        and not before_headings(text)
    ):
        return headed_parts([(label, parse(each, notation)) for label, each in headed])
    if not re.search(r"\d", text):
        text = (len(text) > 3 and foreign_number(text.lower())) or with_digits(text)
    if _MAY_HAVE_A_DOMAIN.search(text):
        text = _DOMAIN.sub("", _DOMAIN.sub("", text))
    tokens = _unless_prose(tokenize(text, notation), _MAY_HAVE_LABELS.match(text) is not None)
    return _value(_with_labels(tokens, text), text, notation)


def parse_or_text(text: str, notation: Notation = DEFAULT_NOTATION) -> Value:
    """As `parse`, but what is of no other type is text."""
    return parse(text, notation) or _names(trim(text)) or as_text(text)


def _names(text: str) -> Set | None:
    """A list of single words, such as "Ida, Bo and Eli"."""
    names = re.split(r",? and |, ?", text) if len(text) <= MAX_TEXT else []
    if 1 < len(names) <= MOST_PARTS and all(map(str.isalpha, names)):
        return Set(tuple(parse(each) or as_text(each) for each in names), text=text)
    return None


def as_text(text: str) -> Text:
    text = " ".join(trim(text)[:MAX_TEXT].split()) or "?"
    words = [
        (getattr(token.meaning, "text", None) or str(token.meaning)).casefold()
        for token in tokenize(_IDLE_BRACES.sub(r" \1 ", text), Notation(comma_separates=True))
        if token.meaning != "."
    ]
    has_article = len(words) > 1 and words[0] in ("the", "a", "an") and len(words[1]) > 2
    needs_algebra = not vocabulary.NEEDS_ALGEBRA.isdisjoint(words)
    return Text(tuple(words[has_article:]), needs_algebra, text=text)


def find_values(text: str, notation: Notation = DEFAULT_NOTATION) -> list[Found]:
    """Each stretch of mathematics between the words of a sentence that has a number in it."""
    found = []
    for before, run in _runs(tokenize(text, notation, skips_prose=True)):
        has_number = any(each.kind in ("NUMBER", "WHOLE") or each.meaning == "pi" for each in run)
        if has_number and not (before in vocabulary.NUMBERED and len(run) <= 3):
            # After a word, "- 42" may be a dash or a minus.
            is_unclear = before and text.startswith("- ", run[0].start) and before[0].isalpha()
            value = None if is_unclear else _value(run, text, notation)
            found.append(Found(value, run[0].start, run[-1].end))
        elif not run and before[:1].isdecimal():  # A date.
            found.append(Found(None, text.find(before), text.find(before) + len(before)))
    return found


def has_value(text: str) -> bool:
    return bool(re.search(r"\d", text)) and (not _NUMBERED.search(text) or bool(find_values(text)))


def _value(tokens: Sequence[Token], text: str, notation: Notation) -> Value | None:
    with contextlib.suppress(Unreadable):
        value = ValueBuilder(text, notation, tokens).value(parse_tokens(tokens))
        return value if len(value.text) <= MAX_TEXT else None
    return None


def _phrase(text: str, notation: Notation) -> Value | None:
    """The values that are a fixed form of words or digits, and no formula."""
    if (truth := _TRUTHS.get(text.lower())) is not None:
        return Truth(truth, text=text)
    if _NO_SOLUTION.fullmatch(text):
        return NO_SOLUTION
    if _ALL_REALS.fullmatch(text):
        return replace(vocabulary.REAL_NUMBERS, text=text)
    if option := _OPTION.match(text):
        key = option["named"] or option["bracketed"] or option["letter"]
        rest = trim(text[option.end() :])
        # Reading on into a second option would only repeat this work.
        content = None if _OPTION.match(rest) else parse(rest, notation)
        return Option(key.lower(), content, text=option[0] if option["named"] else f"({key})")
    if not text.isdecimal() and (numeral := _IN_A_BASE.fullmatch(text)):
        base = int(numeral["base"] or numeral["named"] or 0)
        base = base or _PREFIXED_BASES.get((numeral["prefix"] or "").lower(), 0)
        if (notation.other_base and "." not in text) or (base and text[0].isdecimal()):
            digits = (numeral["digits"] or numeral["prefixed"]).lower().lstrip("0")
            return Numeral(digits, base or None, text=text)
    return None


def _unless_prose(tokens: Iterable[Token], may_have_labels: bool) -> list[Token]:
    """The tokens, or none as soon as there is a word that cannot be in a label."""
    taken, room = [], _LONGEST_LABEL * may_have_labels
    for token in tokens:
        if token.kind == "WORD" and room <= 0:
            return []
        taken.append(token)
        room = _LONGEST_LABEL if token.kind == "SEPARATOR" else (room - 1) * _may_name(token)
    return taken


def _with_labels(tokens: list[Token], text: str) -> list[Token]:
    """Makes a label of the words that open a part: "area = 21", or in a list "Tom has 5"."""
    merged: list[Token] = []
    for token in tokens:  # ", and" is one separator.
        if merged and token.kind == merged[-1].kind == "SEPARATOR" and merged[-1].meaning == ",":
            merged.pop()
        if (
            token.meaning != "matrix"
            or token.kind != "CLOSE"
            or merged[-1:] == []
            or merged[-1].meaning != "row"
        ):
            merged.append(token)
        else:
            merged[-1] = token
    if not any(token.kind == "WORD" for token in merged):
        return merged
    pieces = [list(each) for _, each in itertools.groupby(merged, lambda t: t.kind == "SEPARATOR")]
    depths = itertools.accumulate((t.kind == "OPEN") - (t.kind == "CLOSE") for t in merged)
    is_listed = any(t.kind == "SEPARATOR" and not n for t, n in zip(merged, depths, strict=True))
    return [token for piece in pieces for token in _labelled(piece, text, is_listed)]


def _labelled(piece: list[Token], text: str, is_listed: bool) -> list[Token]:
    count = next((n for n, each in enumerate(piece) if not _may_name(each)), 0)
    if not 0 < count <= _LONGEST_LABEL:
        return piece
    has_sign = piece[count].meaning in ("=", "≈", ":")
    while not has_sign and count and piece[count - 1].kind != "WORD":
        count -= 1
    if not any(each.kind == "WORD" for each in piece[:count]):
        return piece
    words = text[piece[0].start : piece[count - 1].end].split()
    if not has_sign and not (is_listed and vocabulary.NOT_LABELS.isdisjoint(map(str.lower, words))):
        return piece
    label = " ".join(word for word in words if word.lower() not in vocabulary.FILLERS)
    rest = piece[count + has_sign :]
    return [Token("LABEL", label, piece[0].start, piece[count - 1].end), *rest]


def _may_name(token: Token) -> bool:
    if token.kind == "WORD":
        return str(token.meaning)[0].isalpha() or token.meaning == "∠"
    return token.kind in ("SYMBOL", "SUBSCRIPT")


def _runs(tokens: Iterable[Token]) -> Iterator[tuple[str, list[Token]]]:
    """The tokens between words, each run with the word before it. A list is several runs."""
    before, depth = "", 0
    run: list[Token] = []
    for token in [*tokens, Token("WORD", "", 0, 0)]:
        depth = max(depth + (token.kind == "OPEN") - (token.kind == "CLOSE"), 0)
        if token.kind == "WORD" or (token.kind == "SEPARATOR" and not depth):
            yield before, run and _without_punctuation(run)
            before, run, depth = str(token.meaning), [], 0
        else:
            run.append(token)


def _without_punctuation(run: list[Token]) -> list[Token]:
    """Drops what belongs to the sentence: a colon, a dash, or a bracket around words."""
    surplus = sum((each.kind == "OPEN") - (each.kind == "CLOSE") for each in run)
    start, end = 0, len(run)
    while start < end and (
        run[start].meaning in (":", ",", "=", "≈", "and", "or", ")")
        or (surplus > 0 and run[start].meaning == "(")
    ):
        surplus -= (run[start].kind == "OPEN") - (run[start].kind == "CLOSE")
        start += 1
    while start < end and (
        run[end - 1].meaning in (":", ",", "-", "and", "or", "(")
        or (surplus < 0 and run[end - 1].meaning == ")")
    ):
        surplus -= (run[end - 1].kind == "OPEN") - (run[end - 1].kind == "CLOSE")
        end -= 1
    return run[start:end]
