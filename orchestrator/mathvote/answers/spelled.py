"""Numbers in English words."""

import re
from fractions import Fraction

from mathvote.answers.numerals import SCALES

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_SMALL.split())}
_VALUES |= {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6}
_PARTS |= {"seventh": 7, "eighth": 8, "ninth": 9, "tenth": 10}

_BELOW_HUNDRED = "(?:(?:{tens})(?:[ -](?:{digits})\\b)?|{small})\\b".format(
    tens="|".join(_TENS.split()),
    digits="|".join(_SMALL.split()[1:10]),
    small="|".join(_SMALL.split()),
)
_SPELLED = re.compile(
    rf"""  # one hundred and five; two and a half; two thirds
    \b (?P<words> (?-x:{_BELOW_HUNDRED})
        (?: [\ -](?:hundred|thousand|million|billion|trillion)\b
            (?: \ (?:and\ )? (?-x:{_BELOW_HUNDRED}) )? ){{0,8}} )
    (?: (?P<and_a_half>\ and\ a\ half\b) | [\ -](?P<part>{"|".join(_PARTS)})s?\b )?
    """,
    re.VERBOSE | re.IGNORECASE,
)


def with_digits(text: str) -> str:
    """The text with each spelled number in digits."""
    return _SPELLED.sub(lambda match: str(_value(match)), text)


def _value(match: re.Match[str]) -> Fraction:
    total, group = 0, 0
    for word in re.findall(r"\w+", match["words"].lower()):
        if word == "hundred":
            group *= 100
        elif word in SCALES:
            total, group = total + group * 10 ** SCALES[word], 0
        else:
            group += _VALUES.get(word, 0)
    value = Fraction(total + group) + (Fraction(1, 2) if match["and_a_half"] else 0)
    return value / _PARTS.get((match["part"] or "").lower(), 1)
