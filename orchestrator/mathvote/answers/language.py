"""The language in which a question is written."""

import re
from typing import NamedTuple

import pycld2

_DECIMAL_COMMA = """af az be bg bs ca cs da de el es et eu fi fr gl hr hu hy id is it ka kk lt lv mk
nl no pl pt ro ru sk sl sq sr sv tr uk uz vi"""
_DECIMAL_POINT = "ar bn en fa gu hi iw ja kn ko ml mr ms ne pa sw ta te th tl ur zh"
# Words, and neither LaTeX commands nor the letters of a formula.
_WORD = re.compile(r"(?<![\\\w])[^\W\d_]{2,}|[^\W\d_\x00-\u2e7f]+")
_LONGEST_SAMPLE = 600
# The library's guess at less text than this is often wrong, unless the script gives it away.
_FEWEST_WORDS = 3


class Language(NamedTuple):
    """A language's ISO 639-1 code and its name in English."""

    code: str
    name: str

    @property
    def has_decimal_comma(self) -> bool:
        return self.code in _DECIMAL_COMMA.split()


def detect_language(text: str) -> Language | None:
    """None if the text has too few words to tell."""
    words = _WORD.findall(text[-_LONGEST_SAMPLE:])
    sample = " ".join(words)
    if len(words) < _FEWEST_WORDS and sample.isascii():
        return None
    try:
        *_, ((name, code, *_), *_) = pycld2.detect(sample, isPlainText=True, bestEffort=True)
    except pycld2.error:
        return None
    code = code.partition("-")[0]
    if code not in (*_DECIMAL_COMMA.split(), *_DECIMAL_POINT.split()):
        return None
    return Language(
        *{"iw": ("he", "Hebrew"), "zh": ("zh", "Chinese")}.get(code, (code, name.title()))
    )
