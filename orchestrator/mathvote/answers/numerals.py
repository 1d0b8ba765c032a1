"""Finds numbers in text, however they are written."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from mathvote.domain.answer import Answer

_PLAIN = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)} | {
    ord("，"): ", ",  # It separates clauses, never thousands.
    ord("⁄"): "/",
    0x3000: " ",
    **dict.fromkeys(map(ord, "−–"), "-"),
    **dict.fromkeys(map(ord, "\u00a0\u2009\u202f"), " "),
    **{ord(c): " " + unicodedata.normalize("NFKC", c).replace("⁄", "/") for c in "½⅓⅔¼¾⅕⅛⅜⅝⅞"},
}
_LATEX = (
    (re.compile(r"\{([,.])\}"), r"\1"),
    (re.compile(r"(?<=\d),\\!\s?"), ","),
    (re.compile(r"\\[,;!]|\\ "), " "),
    (re.compile(r"\\([%$])"), r"\1"),
    (re.compile(r"\\[dt]frac"), r"\\frac"),
    (re.compile(r"(?<=\d)\s?(?=\\frac\s?\{?\d+\}?\s?\{?\d+\}?)"), " "),
    (re.compile(r"\\frac ?(?:\{(-?\d+)\}|(\d)) ?(?:\{(\d+)\}|(\d))"), r"\1\2/\3\4"),
    (re.compile(r"\\(?:text\w{0,2}|mathrm|mathbf|mbox)\{([^{}]*)\}"), r" \1 "),
    (re.compile(r"\^\{?\\circ\}?"), "°"),
    (re.compile(r"\\[()\[\]]|\\left|\\right"), ""),
)

# Only in a sum of money is 4k surely no algebra.
MONEY_IN_K = re.compile(
    r"([$€£¥]\d[\d.]{0,9})k\b(?! ?[-+*/=^$\\])|(\d)k(?= (?:dollars|euros|pounds|rupees))", re.I
)

SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
SCALES |= {"millionen": 6, "milliarden": 9, "万": 4, "亿": 8}

_NUMERAL = re.compile(
    r"""
    (?<![A-Za-z_\d.])
    (?P<minus>(?<![)%])-[$€£¥]?)?
    (?: (?:(?P<whole>\d+)\ (?:and\ )?(?=\d{1,3}/\d{1,3}\b))?
        (?P<top>\d+)\ ?/\ ?(?P<bottom>0*[1-9]\d*)(?![.,]?\d)
      | (?P<digits>
            \d{1,3}(?:[ ']\d{3})+(?![\d/])(?:[.,]\d+)?
          | \d+(?:[.,]\d+)*
          | \.\d+ )
        (?: e(?P<exponent>[-+]?\d{1,4})\b
          | \ ?(?:[x×*·]|\\times|\\cdot)\ ?10\^\{?(?P<power>-?\d{1,4})\}? )?
    )
    (?: \ ?(?P<percent>%|percent\b|per\ cent\b|prozent\b)
      | \ ?(?P<scale>SCALES)(?![a-z]) )?
    """.replace("SCALES", "|".join(SCALES)),
    re.VERBOSE | re.IGNORECASE,
)
_GROUPED = r"[1-9]\d{0,2}(?:%s\d{3})+|[1-9]\d?(?:%s\d\d)+%s\d{3}"
# A float that was printed in full has at least this many digits.
_FLOAT_PRINTOUT = 16

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen \
fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())}
_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8}
_WORD = "|".join([*_WORDS, *(scale for scale in SCALES if scale.isascii())])
_SPELLED = re.compile(
    r"(?P<minus>minus |negative )?"
    rf"(?P<words>(?:{'|'.join(_WORDS)})\b(?:[ -](?:and )?(?:{_WORD})\b)*)"
    rf"(?P<and_a_half> and a half)?(?:[ -](?P<part>{'|'.join(_PARTS)})s?\b)?",
    re.IGNORECASE,
)


class Numeral(NamedTuple):
    answer: Answer
    start: int
    end: int


class Notation(NamedTuple):
    """What the question says about how its answer is written.

    Attributes:
        decimal_comma: 1.234 is a thousand and more, and 1,234 is one and a bit.
        given_scale: The blank is followed by this power of ten, as in "_____ million".
        k_is_thousand: The question writes money as $4k, so 48k is a number.
    """

    decimal_comma: bool = False
    given_scale: int = 0
    k_is_thousand: bool = False


PLAIN = Notation()


def simplify(text: str) -> str:
    """Replaces look-alike characters, and the LaTeX that only lays a number out."""
    text = text.translate(_PLAIN)
    for pattern, replacement in _LATEX:
        text = pattern.sub(replacement, text)
    return MONEY_IN_K.sub(r"\1\2 thousand", text)


def find_numerals(text: str, notation: Notation = PLAIN) -> Iterator[Numeral]:
    """The numbers written with digits in simplified `text`."""
    for match in _NUMERAL.finditer(text):
        try:
            yield Numeral(_value(match, notation), *match.span())
        except ValueError:
            continue  # A list such as 1,2,3, a date, or too many digits.


def read_spelled(text: str) -> Answer | None:
    """The number in English words with which `text` starts."""
    match = _SPELLED.match(text[:200])
    if match is None:
        return None
    total, group = 0, 0
    for word in re.findall(r"\w+", match["words"].lower()):
        if word == "hundred":
            group *= 100
        elif word in SCALES:
            total, group = total + group * 10 ** SCALES[word], 0
        else:
            group += _WORDS.get(word, 0)
    value = Fraction(total + group) + (Fraction(1, 2) if match["and_a_half"] else 0)
    value /= _PARTS.get((match["part"] or "").lower(), 1)
    return Answer.exact(-value if match["minus"] else value)


def _value(match: re.Match[str], notation: Notation) -> Answer:
    sign = -1 if match["minus"] else 1
    power = int(match["exponent"] or match["power"] or 0)
    if match["scale"]:
        power += SCALES[match["scale"].lower()] - notation.given_scale
    if match["top"]:
        fraction = int(match["whole"] or 0) + Fraction(int(match["top"]), int(match["bottom"]))
        answer = Answer.exact(sign * fraction * Fraction(10) ** power)
    else:
        digits = _without_separators(match["digits"], notation.decimal_comma)
        number = Decimal(f"{'-' if sign < 0 else ''}{digits}e{power}")
        answer = Answer.decimal(number)
        if not answer.places:
            answer = Answer.exact(int(number))
        elif len(number.as_tuple().digits) >= _FLOAT_PRINTOUT:
            answer = Answer.from_float(number)
    return Answer(answer.kind, f"{answer.written}%") if match["percent"] else answer


def _without_separators(digits: str, decimal_comma: bool) -> str:
    digits = re.sub("[ ']", "", digits)
    marks = re.findall("[.,]", digits)
    if not marks:
        return digits
    last = marks[-1]
    groups_thousands = len(marks) > 1 or (last == ".") == decimal_comma
    if groups_thousands and re.fullmatch(_GROUPED.replace("%s", re.escape(last)), digits):
        return digits.replace(last, "")
    whole, _, places = digits.rpartition(last)
    other = "," if last == "." else "."
    if len(marks) > 1 and not re.fullmatch(_GROUPED.replace("%s", re.escape(other)), whole):
        raise ValueError(f"{digits} is not one number")
    return f"{whole.replace(other, '')}.{places}"
