"""Tells a formula from prose. Only the executor ever works one out."""

import re

_FUNCTIONS = "sqrt|cbrt|a?(?:sin|cos|tan)h?|cot|sec|csc|log|exp|abs|mod"
_FUNCTIONS += "|inf|Interval|[LR]?open|Union|Matrix"
_LATEX_NAME = re.compile(r"\\(?:begin|end)\{\w+\}|\\[a-zA-Z]+")
# Letters that touch a digit, as in 7xyz, are a product.
_WORD = re.compile(
    rf"(?<![^\W_])(?!(?:{_FUNCTIONS})\b)(?:[^\W\d_]{{3,}}|is|of|to|in|on|at|by|it|he)\b"
)
_SIGN = re.compile(
    r"""
    \\[a-zA-Z] | [√π∞±<>≤≥≠∪∈=^] | sqrt | \bpi\b | \*\*
    | (?:[\d)]|(?<![A-Za-z])[A-Za-z]{1,2}) \ ?[-+*/×÷·]\ ? (?:[\d(]|[A-Za-z]{1,2}\b)  # p - q
    # 7xy; 2(a+b); f(x)
    | \d[A-Za-z]{1,3}\b | [\d)]\ ?\(\ ?[-\w]+\ ?[-+] | [a-z]\(
    | ^-[A-Za-z]$ | \d! | \d_\{?\d | \b-?oo\b
    """,
    re.VERBOSE,
)
_CONSTANT = re.compile(rf"\b(?:{_FUNCTIONS}|pi)\b|(?<=\d)e(?=[-+]?\d)|(?<=\d )x(?= \$?\d)")


def is_formula(text: str) -> bool:
    """Whether algebra could find the text equal to one that is written differently."""
    return _SIGN.search(text) is not None and not _WORD.search(_LATEX_NAME.sub(" ", text))


def has_variable(text: str) -> bool:
    return re.search(r"[A-Za-z]", _CONSTANT.sub("", _LATEX_NAME.sub(" ", text))) is not None
