"""How answers to one question are written, and one spelling for what can be written many ways."""

import re
import unicodedata
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Notation:
    """What a question says about how to read its answer.

    Attributes:
        decimal_comma: 1.234 is a thousand and more, and 1,234 is one and a bit.
        comma_separates: The question is in English, so 3,4 is two numbers.
        given_scale: The answer is wanted in this power of ten, as in "_____ million".
        k_is_thousand: The question writes money as $4k, so 48k is a number.
        algebraic: The answer is an expression, so the m of 5m is no unit.
        other_base: The answer may be in another base, so 2C is one numeral.
        wants_equation: The answer is an equation, so x = 4 is not just 4.
    """

    decimal_comma: bool = False
    comma_separates: bool = False
    given_scale: int = 0
    k_is_thousand: bool = False
    algebraic: bool = False
    other_base: bool = False
    wants_equation: bool = False


DEFAULT_NOTATION = Notation()

_LOOK_ALIKES = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)} | {
    ord("，"): ", ",  # It separates clauses, never thousands.
    ord("、"): ", ",
    ord("⁄"): "/",
    ord("…"): "...",
    ord("℃"): "°C",
    ord("℉"): "°F",
    ord("º"): "°",
    ord("″"): '"',
    ord("\r"): "\n",
    **dict.fromkeys(map(ord, "′’"), "'"),
    **dict.fromkeys(map(ord, "−–"), "-"),
    **dict.fromkeys(map(ord, "\t\u00a0\u2009\u202f\u3000"), " "),
    **{ord(c): f"_{unicodedata.digit(c)}" for c in "₀₁₂₃₄₅₆₇₈₉"},
    **{ord(c): " " + unicodedata.normalize("NFKC", c).replace("⁄", "/") for c in "½⅓⅔¼¾⅕⅛⅜⅝⅞"},
}
_SUPERSCRIPTS = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_RAISED_DIGITS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")
_BOLD = r"""  # **57**, and not the powers in 2**3 + 4**2
    (?<![A-Za-z0-9)]) \*\* (?=\S) ([^*\n]{1,300}+) (?<=\S) \*\* (?![0-9(])
"""
_INLINE_MATH = r"""  # $2k$ or $ 2 + 3 $, and not the prices in "$4 and $3"
    (?<!\\) \$ (?: (?=\S) ((?:\\\$|[^$\n]){1,600}+) (?<=\S)
                 | (\ (?:\\\w++|[^$\na-z]|\b[a-z]\b){1,600}+) (?<=\ ) ) \$ (?!\ ?\d)
"""
_SHORT_FRACTION = r"""  # \frac43, \dfrac 59 or \frac{270}7
    \\[dt]?frac \ ? (?: \{(-?[\d,]{1,40})\} | (\d) ) \ ? (?: \{([\d,]{1,40})\} | (\d) )
"""
_FRACTION_OF_NUMBERS = r"""  # \frac{3}{4} where 3/4 means the same: not in \frac{9}{2}\pi
    (?<![/^÷]) (?<![/÷]\ ) (?<!\\div) (?<!\\div\ )
    \\frac \{(-?[\d,]{1,40})\} \{([\d,]{1,40})\}
    (?! \ ?(?: [\^(√π\d] | \\(?!times|cdot|\\|end|%)[a-z] | [a-fi-knp-z]\b ) | [a-z] )
"""
# Each pattern, in this order, and what replaces it.
_REWRITES = tuple(
    (re.compile(pattern, re.VERBOSE), replacement)
    for pattern, replacement in (
        (r"\ {2,}", " "),
        (r"\ ?\n\s*", "\n"),
        (_BOLD, r"\1"),
        (r"\$\$ | (?<!\\)\\[()\[\]] | \\(?:left|right|displaystyle)\b", ""),
        (_INLINE_MATH, r"\1\2"),
        (r"\{([,.])\}", r"\1"),
        (r"(?<=\d),\\!\ ?", ","),
        (r"(?<!\\)\\(?:[,;:!\ ]|q?quad\b)", " "),
        (r"\\([%$])", r"\1"),
        (r"\\(?:text\w{0,2}|math(?:rm|bf)|mbox)\ ?\{([^{}]{0,300}+)\}", r" \1 "),
        (r"\ ?\^\ ?(?:\{\ ?\\circ\ ?\}|\\circ\b) | \ ?\\degree\b", "°"),
        (r"\\(?:fbox|framebox|boxed)\ ?\{", r"\\boxed{"),
        (r"\\[lc]?dots\b", "..."),
        (r"\\approx\b", "≈"),
        (_SHORT_FRACTION, r"\\frac{\1\2}{\3\4}"),
        (r"\\[dt]frac", r"\\frac"),
        (r"(?<=\d)(?=\\frac\{\d)", " "),
        (_FRACTION_OF_NUMBERS, r"\1/\2"),
        (r"\ {2,}", " "),
        (r"\ (?=\^)", ""),
    )
)


def normalize(text: str) -> str:
    """Replaces look-alike characters, and drops spacing, bold type and mere LaTeX layout."""
    text = _SUPERSCRIPTS.sub(_as_power, text.translate(_LOOK_ALIKES))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text


def trim(text: str) -> str:
    """The text without the quotes, emphasis and punctuation around it."""
    text = text.strip(" \n*_`“”:,;")
    if text.startswith('"'):
        text = text.rstrip(".").strip('"')
    return text if text.endswith("...") else text.rstrip(".。 *")


def _as_power(superscripts: re.Match[str]) -> str:
    digits = superscripts[0].translate(_RAISED_DIGITS)
    return f"^{digits}" if len(digits) == 1 else f"^{{{digits}}}"
