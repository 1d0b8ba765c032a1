"""How answers to a question are written, and the removal of differences that are mere layout."""

import re
import unicodedata
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Notation:
    """What a question says about how to read its answer.

    Attributes:
        decimal_comma: 1.234 is a thousand and more, and 1,234 is one and a bit.
        comma_separates: 3,4 is two numbers, unless a unit follows it.
        given_scale: The word in which the answer is counted, as in "_____ million".
        k_is_thousand: The question writes money as $4k, so 48k is a number.
        algebraic: The answer is an expression, so the m of 5m is no unit.
        variables: The letters that the question uses as variables. They are no units either.
        other_base: The answer may be in another base, so 2C is one numeral.
        wants_equation: The answer is an equation, so x = 4 is not just 4.
        wants_share: The answer is a fraction or a chance, so "1 out of 8" is one number.
        wants_ratio: The answer is a ratio, so 12:30 is no time.
        prefers_exact: Of "9π ≈ 28.27", the exact value counts.
    """

    decimal_comma: bool = False
    comma_separates: bool = False
    given_scale: str = ""
    k_is_thousand: bool = False
    algebraic: bool = False
    variables: frozenset[str] = frozenset()
    other_base: bool = False
    wants_equation: bool = False
    wants_share: bool = False
    wants_ratio: bool = False
    prefers_exact: bool = False


DEFAULT_NOTATION = Notation()

_VULGAR_FRACTIONS = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
_LOOK_ALIKES = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)} | {
    ord("，"): ", ",  # It separates clauses, never thousands.
    ord("、"): ", ",
    **dict.fromkeys(map(ord, "⁄∕"), "/"),
    **dict.fromkeys(map(ord, "º˚"), "°"),
    ord("∶"): ":",
    ord("µ"): "μ",
    ord("\u2126"): "Ω",
    ord("…"): "...",
    ord("℃"): "°C",
    ord("℉"): "°F",
    ord("″"): '"',
    ord("\r"): "\n",
    **dict.fromkeys(map(ord, "′’"), "'"),
    **dict.fromkeys(map(ord, "‐‑‒–−﹘﹣⁃˗➖₋"), "-"),
    **dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"), ""),
    **dict.fromkeys(map(ord, "\t\u00a0\u2002\u2003\u2007\u2009\u200a\u202f\u3000"), " "),
    **{ord(c): f" {unicodedata.digit(c)}," for c in "①②③④⑤⑥⑦⑧⑨"},
    **{ord(c): f"_{unicodedata.digit(c)}" for c in "₀₁₂₃₄₅₆₇₈₉"},
    **{ord(c): " " + unicodedata.normalize("NFKC", c).replace("⁄", "/") for c in _VULGAR_FRACTIONS},
}
_SUPERSCRIPTS = re.compile("[⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹ⁿˣ]+")
_RAISED_DIGITS = str.maketrans("⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹ⁿˣ", "+-0123456789nx")
# A string literal that was not raw makes a tab of the \t in \text, and so on.
_ESCAPES = {"\t": "t", "\f": "f", "\b": "b", "\r": "r"}
_SWALLOWED = re.compile(r"\t(?=ext\{|imes\b)|\f(?=rac)|\x08(?=oxed\{|egin\{)|\r(?=ight\b)")
_BOLD = r"""  # **57**, and not the powers in 2**3 + 4**2
    (?<![A-Za-z0-9)]) \*\* (?=\S) ([^*\n]{1,300}+) (?<=\S) \*\* (?![0-9(])
"""
_INLINE_MATH = r"""  # $2k$ or $ 2 + 3 $, and not the prices in "$4 and $3"
    (?<!\\) \$ (?: (?=\S) ((?:\\\$|[^$\n]){1,600}+) (?<=\S)
                 | (\ (?:\\\w++|[^$\na-z]|\b[a-z]\b){1,600}+) (?<=\ ) ) \$ (?!\ ?\d)
"""
_SHORT_FRACTION = r"""  # \frac43, \dfrac 59 or \frac{270}7
    \\[cdt]?frac \ ? (?: \{(-?[\d,]{1,40})\} | (\d) ) \ ? (?: \{([\d,]{1,40})\} | (\d) )
"""
_FRACTION_OF_NUMBERS = r"""  # \frac{3}{4} where 3/4 means the same: not in \frac{9}{2}\pi
    (?<![/^÷√\]]) (?<![/÷]\ ) (?<!\\sqrt) (?<!\\sqrt\ ) (?<!\\div) (?<!\\div\ )
    \\frac \{(-?[\d,]{1,40})\} \{([\d,]{1,40})\}
    (?! \ ?(?: [\^(√π\d] | \\(?!times|cdot|\\|end|%)[a-z] | [a-fi-knp-z]\b ) | [a-z] )
"""
_SYSTEM = r"""  # Equations under a brace, as against the cases of a function after an equals sign.
    (?<!=) (?<!=\ ) (?<!\\\{) (?:\\\{\ ?)? \\begin\{(cases|array|aligned)\} (?:\{[lcr]{1,4}\})?
    (?P<rows> [^=]{1,40}= .{1,400}? ) (?:\\\\\ ?)? \\end\{\1\}
"""


def _as_list(system: re.Match[str]) -> str:
    rows = (row.replace("&", "").strip(" ,") for row in system["rows"].split("\\\\"))
    return ", ".join(row[1:-1] if re.fullmatch(r"\{[^{}]*\}", row) else row for row in rows)


_TYPEFACES = r"text\w{0,2}|textnormal|math(?:rm|bf|it|sf)|mbox|operatorname|boldsymbol|vec"
# In this order: some text that each pattern needs, the pattern, and what replaces it.
_REWRITES = tuple(
    (cue, re.compile(pattern, re.VERBOSE), replacement)
    for cue, pattern, replacement in (
        ("  ", r"\ {2,}", " "),
        ("\n", r"\ ?\n\s*", "\n"),
        ("matrix}", r"\n(?=[^{]{0,600}\\end\{\w?matrix)", " "),
        ("**", _BOLD, r"\1"),
        ("—", r"(?: ^ | (?<=[\s=(\[{$]) ) — (?=[\d$])", "-"),  # Between words it is a pause.
        ("<sup>", r"<sup>([^<>]{1,60})</sup>", r"^{\1}"),
        ("<sub>", r"<sub>([^<>]{1,60})</sub>", r"_{\1}"),
        ("$$", r"\$\$", ""),
        ("\\", r"\\(?: (?<!\\\\)[()\[\]] | (?:left|right)(?:\.|\b) )", ""),
        ("\\", r"\\(?:[bB]igg?[lr]?|displaystyle|limits)\b", ""),
        ("~", r"(?<=[\w{}])~(?=[A-Za-z\\])", " "),
        ("$", _INLINE_MATH, r"\1\2"),
        ("{", r"\{([,.])\}", r"\1"),
        ("\\!", r"(?<=\d),\\!\ ?", ","),
        ("\\", r"\\(?<!\\\\)(?:[,;:!\ ]|q?quad\b)", " "),
        ("\\", r"\\([%$])", r"\1"),
        ("\\", rf"\\(?:{_TYPEFACES})\ ?\{{([^{{}}]{{0,300}}+)\}}", r" \1 "),
        ("^", r"\ ?\^\ ?(?:\{\ ?\\circ\ ?\}|\\circ\b) | (?<=\d)\^(?:o\b|\{o\})", "°"),
        ("\\degree", r"\ ?\\degree\b", "°"),
        ("box", r"\\(?:fbox|framebox|boxed)\ ?\{", r"\\boxed{"),
        ("choose", r"\{([^{}]{1,40})\\choose([^{}]{1,40})\}", r"\\binom{\1}{\2}"),
        ("cases}", _SYSTEM, _as_list),
        ("array}", _SYSTEM, _as_list),
        ("aligned}", _SYSTEM, _as_list),
        ("\\Omega", r"\\Omega\b", "Ω"),
        ("dots", r"\\[lc]?dots\b", "..."),
        ("\\approx", r"\\approx\b", "≈"),
        ("frac", _SHORT_FRACTION, r"\\frac{\1\2}{\3\4}"),
        ("frac", r"\\[cdt]frac", r"\\frac"),
        ("frac", r"(?<=\d)(?=\\frac\{\d)", " "),
        ("frac", _FRACTION_OF_NUMBERS, r"\1/\2"),
        ("  ", r"\ {2,}", " "),
        (" ^", r"\ (?=\^)", ""),
    )
)


def normalize(text: str) -> str:
    """Replaces look-alike characters, and drops spacing, bold type and mere LaTeX layout."""
    if "\t" in text or "\r" in text or "\f" in text or "\b" in text:
        text = _SWALLOWED.sub(lambda found: "\\" + _ESCAPES[found[0]], text)
    if not text.isascii() or "\t" in text or "\r" in text:
        text = _SUPERSCRIPTS.sub(_as_power, text.translate(_LOOK_ALIKES))
    for cue, pattern, replacement in _REWRITES:
        if cue in text:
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
