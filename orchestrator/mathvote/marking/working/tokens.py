"""Splits a line of working, in plain text or LaTeX, into numbers, signs and words."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum, auto
from fractions import Fraction

from mathvote.marking.working import words


class Kind(StrEnum):
    """What a token is. The grammar has a terminal for each kind down to MODULO."""

    NUMBER = auto()
    PLUS = auto()
    MINUS = auto()
    TIMES = auto()
    DIVIDE = auto()
    COLON = auto()
    OF = auto()
    POWER = auto()
    ROOT = auto()
    PERCENT = auto()
    BANG = auto()
    FRACTION = auto()
    OPEN = auto()
    CLOSE = auto()
    LABEL = auto()  # What a number counts or measures.
    JOIN = auto()  # Between the parts of "1 hour 15 minutes".
    REMAINDER = auto()
    CARRY = auto()
    MODULO = auto()
    EQUALS = auto()
    CURRENCY = auto()
    WORD = auto()
    PAUSE = auto()  # A comma or the like, which ends a sum.
    STOP = auto()  # The end of a sentence.
    UNKNOWN = auto()  # Mathematics that the calculator does not follow, such as a variable.


@dataclass(frozen=True, slots=True)
class Token:
    """A piece of a line.

    Attributes:
        start: Where it begins in the plain text of the line.
        end: Where it ends there.
        values: All that a number may mean, the likeliest first. For a root, its index.
        places: How many decimal places a number may have been rounded to.
    """

    kind: Kind
    text: str
    start: int
    end: int
    values: tuple[Fraction, ...] = ()
    places: int = 0


_FRACTIONS = "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅐⅛⅜⅝⅞⅑⅒"
_LOOK_ALIKES = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)} | {
    **dict.fromkeys(map(ord, "−–—‐‑‒➖"), "-"),
    **dict.fromkeys(map(ord, "×✕✖∗⨯"), "×"),
    **dict.fromkeys(map(ord, "⋅∙•"), "·"),
    **dict.fromkeys(map(ord, "⁄∕"), "/"),
    **dict.fromkeys(map(ord, "，、"), ", "),
    **dict.fromkeys(map(ord, "\t\u00a0\u2009\u202f\u3000"), " "),
    **{ord(c): " " + unicodedata.normalize("NFKC", c).replace("⁄", "/") for c in _FRACTIONS},
    ord("："): ": ",
    ord("∶"): ":",
    ord("’"): "'",
    ord("…"): "...",
}
_RAISED = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+(?![⁻⁰¹²³⁴⁵⁶⁷⁸⁹]*√)")
_LOWERED = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
# Layout that says nothing about the arithmetic, and LaTeX's names for plain signs, in this order.
_MARKUP = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"<<[^<>]{0,200}+>>", ""),  # GSM8K's notes for a calculator
        (r"(?<=[\d)])( ?)\*\*\1(?=[\d(])", "^"),
        (r"\*\*|`|\$\$|&(?==)|\\(?:left|right|displaystyle|boxed|mathbf)\b|\\!", ""),
        (r"\\\\|\\q?quad\b|\\(?:begin|end)\{\w{1,20}\*?\}", ", "),
        (r"\\[()\[\],;: ]", " "),
        (r"\\(?:text\w{0,2}|mathrm|mbox) ?\{([^{}]{0,200}+)\}", r" \1 "),
        (r"\{([,.])\}|\\([%$])", r"\1\2"),
        (r"\^ ?\{? ?\\circ\b(?:\})?", "°"),
        (r"\\times\b|\\times(?=\d)|\\cdot(?!s)", "×"),
        (r"\\div(?![a-z])", "÷"),
        (r"(?<=\d) ?\\[dt]?frac ?\{(\d{1,9})\}\{(\d{1,9})\}", r" \1/\2"),
        (r" {2,}", " "),
        (r"(?i)\b(step ?\d{1,3})(?: (?=\d)|\.(?=\d++ ?[-+*/x×÷]))", r"\1: "),
    )
)
_IN_WORDS = "|".join(sorted(words.OPERATORS, key=len, reverse=True))
_OPERAND_AHEAD = r"(?=\ ?(?:[$£€¥₹]\ ?)?[-.]?(?:[\d(√]|\\frac))"
_TOKEN = re.compile(
    rf"""
      (?P<unknown>   \d\d?:\d\d(?!\d) (?::\d\d)?                   # a time of day
                   | \^\ ?\d++/\d++                                # 8^2/3
                   | \d[\d.]*+(?:e[-+]?\d++|\(\d++\)(?<=\.\(\d\))) # 1e5 and 0.(3)
                   | [<>!=~]= | =[<>/] | \d{{41,}}+ )
    | (?P<number>    (?:\d{{1,9}}\ (?:and\ )?\d{{1,4}}/\d{{1,4}}(?![\d/^]|[.,]\d))  # 1 1/2
                   | \d{{1,3}}(?:[\ ']\d{{3}}){{1,5}}+(?![\d/])(?:[.,]\d{{1,20}})?  # 1 200
                   | \d{{1,20}}·\d{{1,20}}+(?![·^.,])                        # 2·5
                   | (?:\d{{1,40}}+|(?<![\w.])(?=\.\d))(?:[.,]\d{{1,40}}+){{0,6}}+ )
    | (?P<pi>        π | \\pi\b | (?<![a-z])pi\b )
    | (?P<remainder> [,(]?\ ?(?:with\ (?:a\ )?)?
                     (?:remainder(?:\ of)?|rem\.?|reste?|r\.?|余)\ ?(?=\d)
                   | \.{{3,6}}(?=\d) )
    | (?P<carry>     [,(]?\ ?(?:and\ )?carry(?:\ the)?\ (?=\d) )
    | (?P<modulo>    [,(]?\ ?\\?[pb]?mod(?:ulo)?\ ?\{{?(?=\d) )
    | (?P<root>      [√∛∜] | \\?sqrt(?:\[\d\])? )
    | (?P<fraction>  \\[dt]?frac )
    | (?P<percent>   % | per\ ?cent\b | prozent\b )
    | (?P<equals>    = | equals{_OPERAND_AHEAD} )
    | (?P<in_words>  (?-x:{_IN_WORDS}) {_OPERAND_AHEAD} )
    | (?P<times>     [*×·] | x{_OPERAND_AHEAD}(?!\ ?-)(?!(?<=\dx)\() | (?<=\ )x(?=\ -\d) )
    | (?P<pause>     (?<!\ ):(?=\ |$) | (?<=[a-z]): | :(?!\ ?[\d($£€])
                   | [,;"“”] | -> | [→⇒] )
    | (?P<stop>      \.(?!\.) | [。?\n] | !(?<![\d)]!) )
    | (?P<word>      [a-zÀ-ÖØ-öø-ÿА-я]++(?:['.-](?<![^a-z][a-z]-)[a-z]++)*+ | [一-鿿]++ | [°¢] )
    | (?P<command>   \\[a-z]++ | \.{{2,}}+ )
    | (?P<sign>      \S )
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_SIGNS = {
    "+": Kind.PLUS,
    "-": Kind.MINUS,
    "*": Kind.TIMES,
    "/": Kind.DIVIDE,
    "÷": Kind.DIVIDE,
    ":": Kind.COLON,
    "of": Kind.OF,
    "^": Kind.POWER,
    "!": Kind.BANG,
    **dict.fromkeys("([{", Kind.OPEN),
    **dict.fromkeys(")]}", Kind.CLOSE),
    **dict.fromkeys("$£€¥₹", Kind.CURRENCY),
    **dict.fromkeys("✓✔✅", Kind.PAUSE),
}
_PI = (Fraction(math.pi), *map(Fraction, ("3.14", "3.142", "3.1416", "22/7", "3")))
# A decimal with several places may stand for a fraction that has one of these denominators.
_RECURRING = (3, 6, 7, 9, 11, 12)


def plain_text(line: str) -> str:
    """The line without markup, and with one spelling for signs that look alike."""
    text = line.translate(_LOOK_ALIKES)
    text = _RAISED.sub(lambda raised: f"^{raised[0].translate(_LOWERED)}", text)
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    return text.strip()


def split(text: str, *, decimal_comma: bool) -> Iterator[Token]:
    """The tokens of a plain text. With `decimal_comma`, 1.200 is most likely twelve hundred."""
    for match in _TOKEN.finditer(text):
        written = match[0].lower()
        token = Token(Kind.UNKNOWN, match[0], *match.span())
        match match.lastgroup:
            case "number":
                yield _number(token, decimal_comma)
            case "pi":
                yield replace(token, kind=Kind.NUMBER, values=_PI)
            case "root":
                index = {"∛": "3", "∜": "4"}.get(written) or written.strip("\\sqrt[]√") or "2"
                yield replace(token, kind=Kind.ROOT, values=(Fraction(index),))
            case "in_words":
                yield replace(token, kind=_SIGNS[words.OPERATORS[written]])
            case "sign" | "command":
                yield replace(token, kind=_SIGNS.get(written, Kind.UNKNOWN))
            case name:
                yield replace(token, kind=Kind(str(name)))


def _number(token: Token, decimal_comma: bool) -> Token:
    """The token with every value that its digits may have."""
    text, places = token.text.lower(), 0
    if "/" in text:
        whole, *_, part = text.split()
        top, bottom = map(int, part.split("/"))
        if not bottom:
            return token
        values = [int(whole) + Fraction(top, bottom)]
    elif "·" in text:
        first, second = text.split("·")
        values = [Fraction(int(first) * int(second)), Fraction(f"{first}.{second}")]
    else:
        decimals = _as_decimals(text, decimal_comma)
        if not decimals:
            return token
        places = len(decimals[0].partition(".")[2])
        values = [*map(Fraction, decimals), *_unrounded(Fraction(decimals[0]), places)]
    return replace(token, kind=Kind.NUMBER, values=tuple(dict.fromkeys(values)), places=places)


def _as_decimals(text: str, decimal_comma: bool) -> list[str]:
    """Digits with separators, such as 1,200 or 1 200,5, as plain decimals: the likeliest first."""
    groups, marks = re.split(r"\D", text), re.findall(r"\D", text)
    if not marks:
        return [text]
    whole, decimal = "".join(groups), f"{''.join(groups[:-1]) or 0}.{groups[-1]}"
    is_grouped = len(groups[-1]) == 3 and groups[0] not in ("", "0") and len(set(marks)) == 1
    if marks[-1] in " '":  # It may also be two numbers side by side.
        return [whole, groups[0], "".join(groups[1:])]
    if len(marks) > 1 and marks[-1] == marks[-2]:
        return [whole] if is_grouped else []
    if is_grouped:
        is_decimal_mark = (marks[-1] == ",") == decimal_comma
        return [decimal, whole] if is_decimal_mark else [whole, decimal]
    return [decimal, *groups] if marks == [","] and not decimal_comma else [decimal]


def _unrounded(value: Fraction, places: int) -> Iterator[Fraction]:
    """What a decimal may be short for: a third for 0.33, and pi for 3.14."""
    if places > 1 or (places == 1 and value > 10):
        nearest = (Fraction(round(value * bottom), bottom) for bottom in _RECURRING[: places**3])
        for each in (*nearest, _PI[0]):
            if 0 < abs(each - value) * 10**places < 1 and 10**places % each.denominator:
                yield each
